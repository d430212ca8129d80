//! The only type that the low-level IR has: how large a value is.

use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Width {
    /// A truth value. A wave keeps it as a mask, with a bit for each lane.
    Bool,
    /// This many 32-bit words.
    Words(u8),
}

impl Width {
    /// That of a node without a result, such as a store.
    pub const NONE: Self = Self::Words(0);
    pub const WORD: Self = Self::Words(1);
    pub const PAIR: Self = Self::Words(2);

    pub fn of_bits(bits: u32) -> Self {
        if bits == 1 {
            Self::Bool
        } else {
            Self::Words(bits.div_ceil(32) as u8)
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Words(words) => 32 * u32::from(words),
        }
    }

    /// The fewest words that hold it.
    pub fn words(self) -> u8 {
        match self {
            Self::Bool => 1,
            Self::Words(words) => words,
        }
    }

    /// The value with every bit set.
    pub fn ones(self) -> u64 {
        low_mask(self.bits())
    }
}

impl fmt::Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Words(_) => write!(f, "b{}", self.bits()),
        }
    }
}

/// A number whose lowest `bits` bits are set.
pub(crate) fn low_mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits.min(64)).unwrap_or(0)
}
