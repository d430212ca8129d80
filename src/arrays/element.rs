//! The types of the numbers on the command line, in text, in memory and in `.npy` files.

use std::fmt::{Display, LowerExp};
use std::io::{self, Write};

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;
use half::f16;
use npyz::{AutoSerialize, DType, Endianness, NpyHeader, Order, WriterBuilder};
use wavekit_formats::NumberType;

pub struct ElementType {
    pub name: &'static str,
    pub number: NumberType,
    pub size: usize,
    parse: fn(&str, &mut Vec<u8>) -> Option<()>,
    print: fn(&[u8], &mut dyn Write) -> io::Result<()>,
    dtype: fn() -> DType,
}

macro_rules! element_types {
    ($($type:ident $number:ident),*) => {
        static TYPES: &[ElementType] = &[$(ElementType {
            name: stringify!($type),
            number: NumberType::$number,
            size: size_of::<$type>(),
            parse: |word, bytes| Some(bytes.extend(bytemuck::bytes_of(&<$type as Element>::parse(word)?))),
            print: |bytes, out| bytemuck::pod_read_unaligned::<$type>(bytes).print(out),
            dtype: <$type>::default_dtype,
        }),*];
    };
}

element_types!(u8 U8, u16 U16, u32 U32, u64 U64, i8 I8, i16 I16, i32 I32, i64 I64, f16 F16, f32 F32, f64 F64);

impl ElementType {
    pub fn bytes() -> &'static ElementType {
        &TYPES[0]
    }

    pub fn named(name: &str) -> Result<&'static ElementType> {
        let found = TYPES.iter().find(|element| element.name == name);
        found.with_context(|| format!("`{name}` is not a type; there are i8 to i64, u8 to u64, f16, f32 and f64"))
    }

    /// Reads numbers that are separated by commas.
    pub fn parse(&self, list: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for word in list.split(',').map(str::trim) {
            (self.parse)(word, &mut bytes).with_context(|| format!("`{word}` is not a value of {}", self.name))?;
        }
        Ok(bytes)
    }

    /// Writes the elements on one line.
    pub fn print(&self, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
        for (index, element) in bytes.chunks_exact(self.size).enumerate() {
            out.write_all(if index > 0 { b" " } else { b"" })?;
            (self.print)(element, out)?;
        }
        writeln!(out)
    }
}

trait Element: Pod {
    fn parse(word: &str) -> Option<Self>;
    fn print(self, out: &mut dyn Write) -> io::Result<()>;
}

macro_rules! integers {
    ($($type:ident)*) => {$(
        impl Element for $type {
            fn parse(word: &str) -> Option<Self> {
                match word.to_ascii_lowercase().split_once("0x") {
                    Some((sign @ ("" | "-" | "+"), digits)) => Self::from_str_radix(&[sign, digits].concat(), 16).ok(),
                    _ => word.parse().ok(),
                }
            }

            fn print(self, out: &mut dyn Write) -> io::Result<()> {
                write!(out, "{self}")
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 i8 i16 i32 i64);

macro_rules! floats {
    ($($type:ident by $parse:expr;)*) => {$(
        impl Element for $type {
            fn parse(word: &str) -> Option<Self> {
                // A number that is too large is a mistake, not a way to spell infinity.
                $parse(word).filter(|value: &Self| !value.is_infinite() || !word.contains(|c: char| c.is_ascii_digit()))
            }

            fn print(self, out: &mut dyn Write) -> io::Result<()> {
                print_float(self, out)
            }
        }
    )*};
}

floats! {
    f16 by parse_half;
    f32 by |word: &str| word.parse().ok();
    f64 by |word: &str| word.parse().ok();
}

fn parse_half(word: &str) -> Option<f16> {
    word.parse().ok().map(wavekit_isa::syntax::nearest_half)
}

/// The shortest text that reads back the same, an f16 as an f32, with an exponent where there would be many zeros.
fn print_float<T: Display + LowerExp + Into<f64> + Copy>(value: T, out: &mut dyn Write) -> io::Result<()> {
    match value.into().abs() {
        magnitude if magnitude.is_nan() => write!(out, "nan"),
        0.0 | 1e-5..1e16 => write!(out, "{value}"),
        _ => write!(out, "{value:e}"),
    }
}

/// The type and shape of a buffer's contents.
pub struct Layout {
    pub element: &'static ElementType,
    pub shape: Vec<u64>,
}

impl Layout {
    pub fn flat(element: &'static ElementType, size: usize) -> Layout {
        Layout { element, shape: vec![(size / element.size) as u64] }
    }

    /// Returns the elements too, little-endian.
    pub fn from_npy(mut file: &[u8]) -> Result<(Layout, Vec<u8>)> {
        ensure!(!file.is_empty(), "the file is empty");
        let brackets = header_text(file).context(NOT_NPY)?.iter().filter(|byte| b"{[(".contains(byte)).count();
        // The header's parser takes exponential time in their depth. An array of numbers has two.
        ensure!(brackets <= 8, "its elements are records, but only integers and floats can be passed");
        let header = NpyHeader::from_reader(&mut file).context(NOT_NPY)?;
        let kind = |dtype: DType| match dtype {
            DType::Plain(plain) => Some((plain.type_char(), plain.size_field())),
            _ => None,
        };
        let Some(element) = TYPES.iter().find(|element| kind((element.dtype)()) == kind(header.dtype())) else {
            bail!(
                "its elements are {}, but only integers and floats of up to 64 bits can be passed",
                header.dtype().descr()
            );
        };
        let size = header.shape().iter().fold(element.size as u64, |size, &extent| size.saturating_mul(extent));
        ensure!(
            size <= file.len() as u64,
            "the file is truncated: it should hold {size} bytes of data, not {}",
            file.len()
        );

        let mut bytes = match header.order() {
            Order::C => file[..size as usize].to_vec(),
            Order::Fortran => by_rows(&file[..size as usize], element.size, header.shape()),
        };
        if matches!(header.dtype(), DType::Plain(plain) if plain.endianness() == Endianness::Big) {
            bytes.chunks_exact_mut(element.size).for_each(<[u8]>::reverse);
        }
        Ok((Layout { element, shape: header.shape().to_vec() }, bytes))
    }

    pub fn to_npy(&self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let mut file = Vec::new();
        let options = npyz::WriteOptions::new_header_only().dtype((self.element.dtype)()).shape(&self.shape);
        options.writer(&mut file).write_header_only()?;
        file.extend(bytes);
        Ok(file)
    }
}

pub const NPY_MAGIC: &[u8] = b"\x93NUMPY";
const NOT_NPY: &str = "not a .npy file, or a truncated one";

fn header_text(file: &[u8]) -> Option<&[u8]> {
    match *file.strip_prefix(NPY_MAGIC)? {
        [1, _, a, b, ref rest @ ..] => rest.get(..u16::from_le_bytes([a, b]).into()),
        [_, _, a, b, c, d, ref rest @ ..] => rest.get(..u32::from_le_bytes([a, b, c, d]) as usize),
        _ => None,
    }
}

/// Reorders elements whose first index changes fastest, so that the last does.
fn by_rows(bytes: &[u8], size: usize, shape: &[u64]) -> Vec<u8> {
    let extents: Vec<usize> = shape.iter().map(|&extent| extent as usize).filter(|&extent| extent > 1).collect();
    let element = |position: usize| {
        let step = |(rest, from): (usize, usize), &extent: &usize| (rest / extent, from * extent + rest % extent);
        let (_, from) = extents.iter().rev().fold((position, 0), step);
        &bytes[from * size..][..size]
    };
    (0..bytes.len() / size).flat_map(element).copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn echo(name: &str, list: &str) -> Result<String> {
        let (element, mut out) = (ElementType::named(name)?, Vec::new());
        element.print(&element.parse(list)?, &mut out)?;
        Ok(String::from_utf8(out)?)
    }

    #[test]
    fn numbers_read_back() {
        assert_eq!(echo("i8", "-128, 0x7f,-0x10").unwrap(), "-128 127 -16\n");
        assert_eq!(echo("u64", "18446744073709551615").unwrap(), "18446744073709551615\n");
        assert_eq!(echo("f32", "1,-0,0.1,1e30,1e-40,-inf,NaN").unwrap(), "1 -0 0.1 1e30 1e-40 -inf nan\n");
    }

    #[test]
    fn what_does_not_fit_is_refused() {
        for (name, list) in
            [("i8", "128"), ("u8", "-1"), ("i32", "1.5"), ("f16", "70000"), ("f32", "1,,2"), ("int", "1")]
        {
            assert!(echo(name, list).is_err(), "{name}={list}");
        }
    }

    #[test]
    fn columns_become_rows() {
        assert_eq!(by_rows(&[0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11], 1, &[2, 3, 1, 2]), Vec::from_iter(0..12));
    }

    #[test]
    fn halves_round_once() {
        // 1.00048828125 lies halfway between two halves.
        assert_eq!(parse_half("1.00048828125").unwrap().to_bits(), 0x3c00);
        assert_eq!(parse_half("1.00048828125001").unwrap().to_bits(), 0x3c01);
    }
}
