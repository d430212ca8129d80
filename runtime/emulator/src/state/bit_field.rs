//! Neighbouring bits of a 32-bit register.

use std::fmt;
use wavekit_isa::Select;

/// `width` bits, from bit `offset` up. The width is from 1 to 32.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct BitField {
    pub offset: u32,
    pub width: u32,
}

impl BitField {
    pub const LOW_HALF: BitField = BitField::new(0, 16);
    pub const HIGH_HALF: BitField = BitField::new(16, 16);

    pub const fn new(offset: u32, width: u32) -> BitField {
        BitField { offset, width }
    }

    pub const fn half(is_high: bool) -> BitField {
        if is_high {
            BitField::HIGH_HALF
        } else {
            BitField::LOW_HALF
        }
    }

    #[inline(always)]
    const fn unused_bits(self) -> u32 {
        32u32.wrapping_sub(self.width)
    }

    #[inline(always)]
    pub const fn mask(self) -> u32 {
        u32::MAX
            .wrapping_shr(self.unused_bits())
            .wrapping_shl(self.offset)
    }

    #[inline(always)]
    pub const fn extract(self, word: u32) -> u32 {
        word.wrapping_shr(self.offset) & u32::MAX.wrapping_shr(self.unused_bits())
    }

    /// Copies the highest of the low `width` bits of `value` to those above.
    #[inline(always)]
    pub const fn sign_extend(self, value: u32) -> u32 {
        (value as i32)
            .wrapping_shl(self.unused_bits())
            .wrapping_shr(self.unused_bits()) as u32
    }

    /// `word`, with the low bits of `value` in this field.
    #[inline(always)]
    pub const fn insert(self, word: u32, value: u32) -> u32 {
        value.wrapping_shl(self.offset) & self.mask() | word & !self.mask()
    }
}

impl From<Select> for BitField {
    fn from(select: Select) -> BitField {
        let (offset, width) = select.bit_range();
        BitField { offset, width }
    }
}

impl fmt::Debug for BitField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "bits {}..{}", self.offset, self.offset + self.width)
    }
}
