//! Fields of bits, and sets that have a bit for each operand.

/// Some bits of an instruction, counted through all its words. A field that a layout lacks has no
/// width.
#[derive(Clone, Copy, Default)]
pub(crate) struct Field {
    lowest: u8,
    width: u8,
}

pub(crate) const NONE: Field = Field {
    lowest: 0,
    width: 0,
};

pub(crate) const fn bits(lowest: u8, width: u8) -> Field {
    Field { lowest, width }
}

pub(crate) const fn bit(position: u8) -> Field {
    bits(position, 1)
}

impl Field {
    pub fn exists(self) -> bool {
        self.width > 0
    }

    pub fn width(self) -> u8 {
        self.width
    }

    #[inline]
    pub fn get(self, words: u128) -> u32 {
        (words >> self.lowest) as u32 & ((1 << self.width) - 1)
    }

    pub fn get_signed(self, words: u128) -> i32 {
        if self.exists() {
            (self.get(words) << (32 - self.width)) as i32 >> (32 - self.width)
        } else {
            0
        }
    }

    pub fn is_set(self, words: u128) -> bool {
        self.get(words) != 0
    }

    #[inline]
    pub fn put(self, value: impl Into<u32>) -> u128 {
        u128::from(value.into() & ((1 << self.width) - 1)) << self.lowest
    }
}

pub(crate) fn has_bit(bits: u8, index: usize) -> bool {
    bits >> index & 1 != 0
}

/// The bit at `index` if `is_set`, and otherwise none.
pub(crate) fn bit_if(is_set: bool, index: usize) -> u8 {
    if is_set { 1 << index } else { 0 }
}
