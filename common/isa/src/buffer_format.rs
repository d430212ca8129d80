//! How a formatted buffer access lays out and converts its components.
//!
//! Up to GFX9 a format's code is two fields, for the widths and for the kind of number. Later
//! generations number the pairs that they support, in that same order.

use crate::Generation;
use crate::bits::{Field, bits};

/// What the bits of a component mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum NumberFormat {
    /// From 0 to 1.
    Unorm,
    /// From -1 to 1.
    Snorm,
    /// An unsigned integer, as a float.
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Reserved,
    Float,
}

use NumberFormat::*;

/// In the order of their codes.
const NUMBERS: [(&str, NumberFormat); 8] = [
    ("UNORM", Unorm),
    ("SNORM", Snorm),
    ("USCALED", Uscaled),
    ("SSCALED", Sscaled),
    ("UINT", Uint),
    ("SINT", Sint),
    ("RESERVED_6", Reserved),
    ("FLOAT", Float),
];

const INTEGERS: &[NumberFormat] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint];
const ALL: &[NumberFormat] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float];
const WORDS: &[NumberFormat] = &[Uint, Sint, Float];

struct DataFormat {
    /// It gives the widths from the highest bits down.
    name: &'static str,
    /// From the lowest bits up.
    widths: &'static [u8],
    in_gfx10: &'static [NumberFormat],
    from_gfx11: &'static [NumberFormat],
}

const fn data(
    name: &'static str,
    widths: &'static [u8],
    numbers: &'static [NumberFormat],
) -> DataFormat {
    DataFormat {
        name,
        widths,
        in_gfx10: numbers,
        from_gfx11: numbers,
    }
}

/// In the order of their codes.
#[rustfmt::skip]
const DATA: [DataFormat; 16] = [
    data("INVALID", &[], &[Unorm]),
    data("8", &[8], INTEGERS),
    data("16", &[16], ALL),
    data("8_8", &[8, 8], INTEGERS),
    data("32", &[32], WORDS),
    data("16_16", &[16, 16], ALL),
    DataFormat { from_gfx11: &[Float], ..data("10_11_11", &[11, 11, 10], ALL) },
    DataFormat { from_gfx11: &[Float], ..data("11_11_10", &[10, 11, 11], ALL) },
    DataFormat { from_gfx11: &[Unorm, Snorm, Uint, Sint], ..data("10_10_10_2", &[2, 10, 10, 10], INTEGERS) },
    data("2_10_10_10", &[10, 10, 10, 2], INTEGERS),
    data("8_8_8_8", &[8, 8, 8, 8], INTEGERS),
    data("32_32", &[32, 32], WORDS),
    data("16_16_16_16", &[16, 16, 16, 16], ALL),
    data("32_32_32", &[32, 32, 32], WORDS),
    data("32_32_32_32", &[32, 32, 32, 32], WORDS),
    data("RESERVED_15", &[], &[]),
];

const DATA_FIELD: Field = bits(0, 4);
const NUMBER_FIELD: Field = bits(4, 3);

/// The widths of an element's components, and the kind of number that they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct BufferFormat {
    /// An index into `DATA`.
    data: u8,
    pub number: NumberFormat,
}

impl BufferFormat {
    /// In every generation, one byte from 0 to 1. Assembly leaves it out.
    pub const DEFAULT_CODE: u8 = 1;
    pub(crate) const DEFAULT: BufferFormat = BufferFormat {
        data: 1,
        number: Unorm,
    };
    pub const LAST_CODE: u8 = 127;

    /// From the two fields of the generations before GFX10.
    pub(crate) fn from_fields(data: u8, number: u8) -> BufferFormat {
        BufferFormat {
            data,
            number: NUMBERS[usize::from(number)].1,
        }
    }

    /// Those of `generation`, in the order of their codes.
    pub(crate) fn all(generation: Generation) -> impl Iterator<Item = BufferFormat> {
        (0..=Self::LAST_CODE).map_while(move |code| BufferFormat::from_code(generation, code))
    }

    /// `None` if `generation` has no format with that code.
    pub fn from_code(generation: Generation, code: u8) -> Option<BufferFormat> {
        if generation < Generation::Gfx10 {
            let [data, number] =
                [DATA_FIELD, NUMBER_FIELD].map(|field| field.get(code.into()) as u8);
            return Some(BufferFormat::from_fields(data, number));
        }
        let mut supported = (0..).zip(&DATA).flat_map(|(data, row)| {
            let numbers = if generation == Generation::Gfx10 {
                row.in_gfx10
            } else {
                row.from_gfx11
            };
            numbers
                .iter()
                .map(move |&number| BufferFormat { data, number })
        });
        supported.nth(code.into())
    }

    /// `None` if `generation` lacks it.
    pub fn code(self, generation: Generation) -> Option<u8> {
        BufferFormat::all(generation)
            .position(|format| format == self)
            .map(|code| code as u8)
    }

    /// The bits of each component, from the lowest up. An invalid format has none.
    pub fn widths(self) -> &'static [u8] {
        DATA[usize::from(self.data)].widths
    }

    /// The bytes of one element.
    pub fn size(self) -> usize {
        self.widths()
            .iter()
            .map(|&width| usize::from(width))
            .sum::<usize>()
            / 8
    }

    pub(crate) fn with_data(self, data: u8) -> BufferFormat {
        BufferFormat { data, ..self }
    }

    pub(crate) fn data_name(self) -> String {
        format!("BUF_DATA_FORMAT_{}", DATA[usize::from(self.data)].name)
    }

    pub(crate) fn number_name(self, generation: Generation) -> String {
        match self.number {
            Reserved if generation < Generation::Gfx8 => "BUF_NUM_FORMAT_SNORM_OGL".to_owned(),
            number => format!("BUF_NUM_FORMAT_{}", NUMBERS[number as usize].0),
        }
    }

    /// Its one name, from GFX10 on.
    pub(crate) fn unified_name(self) -> String {
        let data = DATA[usize::from(self.data)].name;
        match self.widths() {
            [] => format!("BUF_FMT_{data}"),
            _ => format!("BUF_FMT_{data}_{}", NUMBERS[self.number as usize].0),
        }
    }

    /// This format, with what `name` says of it changed.
    pub(crate) fn with_name(self, generation: Generation, name: &str) -> Option<BufferFormat> {
        let mut by_data = (0..DATA.len() as u8).map(|data| self.with_data(data));
        let mut by_number = NUMBERS
            .iter()
            .map(|&(_, number)| BufferFormat { number, ..self });
        let mut unified = BufferFormat::all(generation).filter(|_| generation >= Generation::Gfx10);
        (by_data.find(|format| format.data_name() == name))
            .or_else(|| by_number.find(|format| format.number_name(generation) == name))
            .or_else(|| unified.find(|format| format.unified_name() == name))
    }
}
