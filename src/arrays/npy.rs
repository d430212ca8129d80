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
    ///
    /// It also reads what `ml_dtypes` saves. Such a file tells only `bfloat16` and `float8_e5m2`
    /// from other types, so the other 8-bit floats come as `u8`: see [`Array::view`].
    pub fn from_npy(file: &[u8]) -> Result<Array, Error> {
        if file.is_empty() {
            return Err(Error::new("the file is empty"));
        }
        let (text, file_data) = split_header(file).ok_or_else(|| Error::new(NOT_NPY))?;
        if text.iter().filter(|byte| b"{[(".contains(byte)).count() > MAX_BRACKETS {
            return Err(Error::new(
                "its elements are records, but only integers and floats can be passed",
            ));
        }
        let mut header = file[..file.len() - file_data.len()].to_vec();
        let is_e5m2 = rename_e5m2(&mut header);
        let header = NpyHeader::from_reader(&header[..])
            .map_err(|error| Error::new(format!("{NOT_NPY}: {error}")))?;
        let element = if is_e5m2 {
            ElementType::F8E5M2
        } else {
            element_type(&header.dtype())?
        };
        let size = header
            .shape()
            .iter()
            .fold(element.size() as u64, |size, &extent| {
                size.saturating_mul(extent)
            });
        let Some(data) = usize::try_from(size)
            .ok()
            .and_then(|size| file_data.get(..size))
        else {
            let left = file_data.len();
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

    /// The bytes of a `.npy` file. numpy loads the types that it lacks as plain bytes, for
    /// `view(ml_dtypes.bfloat16)` and the like.
    pub fn to_npy(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let options = npyz::WriteOptions::new_header_only()
            .dtype(npy_type(self.element))
            .shape(&self.shape);
        options
            .writer(&mut file)
            .write_header_only()
            .expect("a vector takes whatever is written");
        file.extend(&self.bytes);
        file
    }
}

fn npy_type(element: ElementType) -> DType {
    DType::Plain(element.npy_name().parse().expect("numpy has such a type"))
}

/// `ml_dtypes` saves `float8_e5m2` under a name that no reader takes, not even numpy. This puts
/// another in its place, and says whether it was there.
fn rename_e5m2(header: &mut [u8]) -> bool {
    const SAVED: &[u8] = b"'<f1'";
    let start = header.windows(SAVED.len()).position(|word| word == SAVED);
    if let Some(start) = start {
        header[start..][..SAVED.len()].copy_from_slice(b"'|u1'");
    }
    start.is_some()
}

fn element_type(dtype: &DType) -> Result<ElementType, Error> {
    let without_byte_order = |dtype: &DType| match dtype {
        DType::Plain(plain) => Some((plain.type_char(), plain.size_field())),
        _ => None,
    };
    let is_same = |&element: &ElementType| {
        without_byte_order(&npy_type(element)) == without_byte_order(dtype)
    };
    // All 8-bit floats have the same name.
    if is_same(&ElementType::F8E4M3Fn) {
        return Ok(ElementType::U8);
    }
    ElementType::ALL.iter().copied().find(is_same).ok_or_else(|| {
        let found = dtype.descr();
        Error::new(format!("its elements are {found}, but only integers and floats of up to 64 bits can be passed"))
    })
}

/// The header's text, and the data. After the magic come two bytes of version, and the text's
/// length in 2 bytes (version 1) or 4.
fn split_header(file: &[u8]) -> Option<(&[u8], &[u8])> {
    match *file.strip_prefix(MAGIC)? {
        [1, _, a, b, ref rest @ ..] => rest.split_at_checked(u16::from_le_bytes([a, b]).into()),
        [_, _, a, b, c, d, ref rest @ ..] => {
            rest.split_at_checked(u32::from_le_bytes([a, b, c, d]) as usize)
        }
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

    /// A file of one element, as numpy writes it.
    fn saved(name: &str, data: &[u8]) -> Vec<u8> {
        let text = format!("{{'descr': '{name}', 'fortran_order': False, 'shape': (1,), }}\n");
        [MAGIC, &[1, 0, text.len() as u8, 0], text.as_bytes(), data].concat()
    }

    #[test]
    fn what_ml_dtypes_and_torch_save_is_read() {
        use ElementType::*;
        for (name, data, found, meant) in [
            ("<V2", &[0xc0, 0x3f][..], Bf16, Bf16),
            ("<i2", &[0xc0, 0x3f], I16, Bf16),
            ("<f1", &[0x3e], F8E5M2, F8E5M2),
            ("<V1", &[0x3c], U8, F8E4M3Fn),
            ("|u1", &[0x44], U8, F8E4M3Fnuz),
        ] {
            let array = Array::from_npy(&saved(name, data)).unwrap();
            assert_eq!(array.element(), found);
            let array = array.view(meant).unwrap();
            assert_eq!(array.to_string(), "1.5", "{name}");
            let again = Array::from_npy(&array.to_npy()).unwrap();
            assert_eq!(again.view(meant).unwrap(), array);
        }
        let halves = Array::from_npy(&saved("<f2", &[0, 0])).unwrap();
        assert!(halves.view(Bf16).is_err());
    }

    #[test]
    fn columns_become_rows() {
        assert_eq!(
            by_rows(&[0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11], 1, &[2, 3, 1, 2]),
            Vec::from_iter(0..12)
        );
    }
}
