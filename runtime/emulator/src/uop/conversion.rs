//! Micro-ops that convert between the formats of numbers.

use wavekit_formats::FloatFormat;
use wavekit_isa::{BufferFormat, Processor};

/// Converts floats that are packed from the low bits up. The sources are the values, then any
/// random bits, and then any scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatConversion {
    pub from: FloatFormat,
    pub to: FloatFormat,
    pub count: u8,
    /// If there are two, the values come from each in turn.
    pub value_sources: u8,
    pub is_stochastic: bool,
    /// Whether the exponent of an f32 divides what is narrowed, and multiplies what is widened.
    pub is_scaled: bool,
    /// Whether what is too large becomes the largest finite value.
    pub saturates: bool,
}

/// Where a formatted buffer access finds its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Formatting {
    pub processor: Processor,
    /// That of a typed access. The others follow their descriptor.
    pub typed: Option<BufferFormat>,
}

/// The registers of a formatted buffer access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Components {
    pub formatting: Formatting,
    pub count: u8,
    /// 32 or 16.
    pub bits: u8,
    /// The bits from one to the next. Most of GFX8 give even 16 bits a whole register.
    pub stride: u8,
}

impl Components {
    /// The most that an element in memory has.
    pub const ELEMENT_WORDS: u8 = 4;

    pub fn words(self) -> u8 {
        (self.count * self.stride).div_ceil(32)
    }
}
