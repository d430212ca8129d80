//! NumPy's `.npy` files.

use npyz::{DType, Endianness, NpyHeader, Order, WriterBuilder};

use super::array::Array;
use super::element::ElementType;
use super::error::Error;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
const NOT_NPY: &str = "not a .npy file, or a truncated one";

/// The header's parser takes exponential time in the depth of brackets. An array of numbers has
/// two.
const MAX_BRACKETS: usize = 8;

impl Array {
    /// Reads a `.npy` file of integers or floats, in either byte order, by rows or by columns.
    pub fn from_npy(mut file: &[u8]) -> Result<Array, Error> {
        if file.is_empty() {
            return Err(Error::new("the file is empty"));
        }
        let text = header_text(file).ok_or_else(|| Error::new(NOT_NPY))?;
        if text.iter().filter(|byte| b"{[(".contains(byte)).count() > MAX_BRACKETS {
            return Err(Error::new(
                "its elements are records, but only integers and floats can be passed",
            ));
        }
        let header = NpyHeader::from_reader(&mut file)
            .map_err(|error| Error::new(format!("{NOT_NPY}: {error}")))?;
        let element = element_type(&header.dtype())?;
        let size = header
            .shape()
            .iter()
            .fold(element.size() as u64, |size, &extent| {
                size.saturating_mul(extent)
            });
        let Some(data) = usize::try_from(size).ok().and_then(|size| file.get(..size)) else {
            let left = file.len();
            return Err(Error::new(format!(
                "the file is truncated: it should hold {size} bytes of data, not {left}"
            )));
        };

        let mut bytes = match header.order() {
            Order::C => data.to_vec(),
            Order::Fortran => by_rows(data, element.size(), header.shape()),
        };
        if matches!(header.dtype(), DType::Plain(plain) if plain.endianness() == Endianness::Big) {
            bytes
                .chunks_exact_mut(element.size())
                .for_each(<[u8]>::reverse);
        }
        Ok(Array {
            element,
            shape: header.shape().to_vec(),
            bytes,
        })
    }

    /// The bytes of a `.npy` file.
    pub fn to_npy(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let options = npyz::WriteOptions::new_header_only()
            .dtype(self.element.npy_type())
            .shape(&self.shape);
        options
            .writer(&mut file)
            .write_header_only()
            .expect("a vector takes whatever is written");
        file.extend(&self.bytes);
        file
    }
}

fn element_type(dtype: &DType) -> Result<ElementType, Error> {
    let without_byte_order = |dtype: &DType| match dtype {
        DType::Plain(plain) => Some((plain.type_char(), plain.size_field())),
        _ => None,
    };
    let is_same = |element: &ElementType| {
        without_byte_order(&element.npy_type()) == without_byte_order(dtype)
    };
    ElementType::ALL.iter().copied().find(is_same).ok_or_else(|| {
        let found = dtype.descr();
        Error::new(format!("its elements are {found}, but only integers and floats of up to 64 bits can be passed"))
    })
}

/// After the magic come two bytes of version, and the text's length in 2 bytes (version 1) or 4.
fn header_text(file: &[u8]) -> Option<&[u8]> {
    match *file.strip_prefix(MAGIC)? {
        [1, _, a, b, ref rest @ ..] => rest.get(..u16::from_le_bytes([a, b]).into()),
        [_, _, a, b, c, d, ref rest @ ..] => rest.get(..u32::from_le_bytes([a, b, c, d]) as usize),
        _ => None,
    }
}

/// Reorders elements whose first index changes fastest, so that the last does.
fn by_rows(bytes: &[u8], size: usize, shape: &[u64]) -> Vec<u8> {
    let extents: Vec<usize> = shape
        .iter()
        .map(|&extent| extent as usize)
        .filter(|&extent| extent > 1)
        .collect();
    let element = |position: usize| {
        let step = |(rest, from): (usize, usize), &extent: &usize| {
            (rest / extent, from * extent + rest % extent)
        };
        let (_, from) = extents.iter().rev().fold((position, 0), step);
        &bytes[from * size..][..size]
    };
    (0..bytes.len() / size).flat_map(element).copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_become_rows() {
        assert_eq!(
            by_rows(&[0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11], 1, &[2, 3, 1, 2]),
            Vec::from_iter(0..12)
        );
    }
}
