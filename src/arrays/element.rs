//! The types of an array's numbers, in memory and in text.

use std::fmt::{self, Display, LowerExp};
use std::str::FromStr;

use bytemuck::Pod;
use half::f16;
use npyz::{AutoSerialize, DType};
use wavekit_formats::NumberType;

use super::error::Error;

/// A Rust type that has an [`ElementType`].
pub trait Element: Pod {
    /// That type.
    const TYPE: ElementType;
}

macro_rules! element_types {
    ($($variant:ident $type:ident),*) => {
        /// The type of an array's numbers. In text it is spelled as in Rust.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ElementType {
            $(#[doc = concat!("`", stringify!($type), "`.")] $variant,)*
        }

        $(impl Element for $type {
            const TYPE: ElementType = ElementType::$variant;
        })*

        impl ElementType {
            pub(super) const ALL: &[ElementType] = &[$(ElementType::$variant),*];

            /// In bytes.
            pub fn size(self) -> usize {
                match self {
                    $(ElementType::$variant => size_of::<$type>(),)*
                }
            }

            pub(super) fn number_type(self) -> NumberType {
                match self {
                    $(ElementType::$variant => NumberType::$variant,)*
                }
            }

            pub(super) fn npy_type(self) -> DType {
                match self {
                    $(ElementType::$variant => $type::default_dtype(),)*
                }
            }

            /// Adds the bytes of one number to `bytes`, unless `word` is none of this type.
            pub(super) fn parse_number(self, word: &str, bytes: &mut Vec<u8>) -> Option<()> {
                match self {
                    $(ElementType::$variant => bytes.extend(bytemuck::bytes_of(&<$type as Text>::parse(word)?)),)*
                }
                Some(())
            }

            pub(super) fn print_number(self, bytes: &[u8], f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(ElementType::$variant => bytemuck::pod_read_unaligned::<$type>(bytes).print(f),)*
                }
            }
        }
    };
}

element_types!(U8 u8, U16 u16, U32 u32, U64 u64, I8 i8, I16 i16, I32 i32, I64 i64, F16 f16, F32 f32, F64 f64);

impl Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number_type().fmt(f)
    }
}

impl FromStr for ElementType {
    type Err = Error;

    fn from_str(name: &str) -> Result<ElementType, Error> {
        let unknown = || {
            Error::new(format!(
                "`{name}` is not a type; there are i8 to i64, u8 to u64, f16, f32 and f64"
            ))
        };
        ElementType::ALL
            .iter()
            .copied()
            .find(|element| element.to_string() == name)
            .ok_or_else(unknown)
    }
}

/// A number in text.
trait Text: Sized {
    fn parse(word: &str) -> Option<Self>;
    fn print(self, f: &mut fmt::Formatter<'_>) -> fmt::Result;
}

macro_rules! integers {
    ($($type:ident)*) => {$(
        impl Text for $type {
            fn parse(word: &str) -> Option<Self> {
                match word.to_ascii_lowercase().split_once("0x") {
                    Some((sign @ ("" | "-" | "+"), digits)) => Self::from_str_radix(&[sign, digits].concat(), 16).ok(),
                    _ => word.parse().ok(),
                }
            }

            fn print(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{self}")
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 i8 i16 i32 i64);

macro_rules! floats {
    ($($type:ident by $parse:expr;)*) => {$(
        impl Text for $type {
            fn parse(word: &str) -> Option<Self> {
                // A number that is too large is a mistake, not a way to spell infinity.
                $parse(word).filter(|value: &Self| !value.is_infinite() || !word.contains(|c: char| c.is_ascii_digit()))
            }

            fn print(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                print_float(self, f)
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

/// The shortest text that reads back the same, an f16 as an f32, with an exponent where there would
/// be many zeros.
fn print_float<T: Display + LowerExp + Into<f64> + Copy>(
    value: T,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    match value.into().abs() {
        magnitude if magnitude.is_nan() => write!(f, "nan"),
        0.0 | 1e-5..1e16 => write!(f, "{value}"),
        _ => write!(f, "{value:e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_round_once() {
        // 1.00048828125 lies halfway between two halves.
        assert_eq!(parse_half("1.00048828125").unwrap().to_bits(), 0x3c00);
        assert_eq!(parse_half("1.00048828125001").unwrap().to_bits(), 0x3c01);
    }
}
