//! The types of an array's numbers, in memory and in text.

use std::fmt::{self, Display, LowerExp};
use std::str::FromStr;

use bytemuck::Pod;
use half::{bf16, f16};
use wavekit_formats::{FloatFormat, NumberType};

use super::error::Error;

/// A Rust type that has an [`ElementType`].
pub trait Element: Pod {
    /// That type.
    const TYPE: ElementType;
}

macro_rules! element_types {
    (
        in Rust: $($variant:ident $type:ident $npy:literal),*;
        of 8 bits: $($small:ident $format:ident $elsewhere:literal),*;
    ) => {
        /// The type of an array's numbers. In text it is spelled in lower case, as `f32` or
        /// `f8e4m3fn`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ElementType {
            $(#[doc = concat!("`", stringify!($type), "`.")] $variant,)*
            $(#[doc = concat!("The 8-bit float that PyTorch calls `", $elsewhere, "`.")] $small,)*
        }

        $(impl Element for $type {
            const TYPE: ElementType = ElementType::$variant;
        })*

        /// The names that PyTorch and `ml_dtypes` have for the types that numpy lacks.
        const OTHER_NAMES: &[(&str, ElementType)] =
            &[("bfloat16", ElementType::Bf16), $(($elsewhere, ElementType::$small)),*];

        impl ElementType {
            pub(super) const ALL: &[ElementType] = &[$(ElementType::$variant,)* $(ElementType::$small),*];

            /// In bytes.
            pub fn size(self) -> usize {
                match self {
                    $(ElementType::$variant => size_of::<$type>(),)*
                    $(ElementType::$small)|* => 1,
                }
            }

            pub(super) fn number_type(self) -> NumberType {
                match self {
                    $(ElementType::$variant => NumberType::$variant,)*
                    $(ElementType::$small => NumberType::$small,)*
                }
            }

            /// What a `.npy` file calls it. `V` stands for bytes that numpy knows nothing about.
            pub(super) fn npy_name(self) -> &'static str {
                match self {
                    $(ElementType::$variant => $npy,)*
                    $(ElementType::$small)|* => "|V1",
                }
            }

            /// Adds the bytes of one number to `bytes`, unless `word` is none of this type.
            pub(super) fn parse_number(self, word: &str, bytes: &mut Vec<u8>) -> Option<()> {
                match self {
                    $(ElementType::$variant => bytes.extend(bytemuck::bytes_of(&<$type as Text>::parse(word)?)),)*
                    $(ElementType::$small => bytes.push(parse_narrow(FloatFormat::$format, word)? as u8),)*
                }
                Some(())
            }

            pub(super) fn print_number(self, bytes: &[u8], f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(ElementType::$variant => bytemuck::pod_read_unaligned::<$type>(bytes).print(f),)*
                    $(ElementType::$small => print_float(FloatFormat::$format.decode(bytes[0].into()) as f32, f),)*
                }
            }
        }
    };
}

element_types! {
    in Rust:
        U8 u8 "|u1", U16 u16 "<u2", U32 u32 "<u4", U64 u64 "<u8",
        I8 i8 "|i1", I16 i16 "<i2", I32 i32 "<i4", I64 i64 "<i8",
        F16 f16 "<f2", F32 f32 "<f4", F64 f64 "<f8", Bf16 bf16 "|V2";
    of 8 bits:
        F8E4M3Fn E4M3_FN "float8_e4m3fn", F8E5M2 E5M2 "float8_e5m2",
        F8E4M3Fnuz E4M3_FNUZ "float8_e4m3fnuz", F8E5M2Fnuz E5M2_FNUZ "float8_e5m2fnuz";
}

impl ElementType {
    /// Whether an array of this type can be taken for one of `other`, bit for bit. That is how
    /// PyTorch's users save the types that numpy lacks.
    pub(super) fn can_hold_bits_of(self, other: ElementType) -> bool {
        use ElementType::*;
        let numpy_lacks_it = OTHER_NAMES.iter().any(|&(_, element)| element == other);
        let is_integer = matches!(self, U8 | I8 | U16 | I16);
        self == other || numpy_lacks_it && is_integer && self.size() == other.size()
    }
}

impl Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number_type().fmt(f)
    }
}

impl FromStr for ElementType {
    type Err = Error;

    fn from_str(name: &str) -> Result<ElementType, Error> {
        let unknown = || {
            Error::new(match name {
                "fp8" => "fp8 has two encodings: say f8e4m3fnuz for gfx942, and otherwise f8e4m3fn"
                    .into(),
                "bf8" => {
                    "bf8 has two encodings: say f8e5m2fnuz for gfx942, and otherwise f8e5m2".into()
                }
                _ => format!(
                    "`{name}` is not a type; there are i8 to i64, u8 to u64, f16, bf16, f32, f64, f8e4m3fn, \
                     f8e5m2, f8e4m3fnuz and f8e5m2fnuz"
                ),
            })
        };
        let is_named = |&element: &ElementType| {
            element.to_string() == name || OTHER_NAMES.contains(&(name, element))
        };
        ElementType::ALL
            .iter()
            .copied()
            .find(is_named)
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
    f16 by |word| parse_narrow(FloatFormat::F16, word).map(|code| f16::from_bits(code as u16));
    bf16 by |word| parse_narrow(FloatFormat::BF16, word).map(|code| bf16::from_bits(code as u16));
    f32 by |word: &str| word.parse().ok();
    f64 by |word: &str| word.parse().ok();
}

/// The code of the nearest value, unless the format has nothing that large.
fn parse_narrow(format: FloatFormat, word: &str) -> Option<u32> {
    let value = <f64 as Text>::parse(word)?;
    let code = format.encode(value);
    let stored = format.decode(code);
    (stored.is_finite() || stored == value || value.is_nan()).then_some(code)
}

/// The shortest text that reads back the same, a narrower float as an f32, with an exponent where there would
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
        let parse = |word| parse_narrow(FloatFormat::F16, word);
        assert_eq!(parse("1.00048828125"), Some(0x3c00));
        assert_eq!(parse("1.00048828125001"), Some(0x3c01));
    }
}
