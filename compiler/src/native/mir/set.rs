//! A set of the registers of one file.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not, Range, Sub, SubAssign};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct RegisterSet([u128; 2]);

impl RegisterSet {
    pub const SIZE: u16 = 256;
    pub const EMPTY: Self = Self([0; 2]);

    pub fn range(range: Range<u16>) -> Self {
        let below = |end: u16| {
            [end, end.saturating_sub(128)]
                .map(|bits| !u128::MAX.checked_shl(bits.into()).unwrap_or(0))
        };
        Self(below(range.end)) - Self(below(range.start))
    }

    /// Of at most 128 registers.
    pub fn run(first: u16, words: u8) -> Self {
        let bits = !u128::MAX.unbounded_shl(words.into());
        let first = u32::from(first);
        let high = if first < 128 {
            bits.unbounded_shr(128 - first)
        } else {
            bits.unbounded_shl(first - 128)
        };
        Self([bits.unbounded_shl(first), high])
    }

    pub fn contains(self, register: u16) -> bool {
        self.0
            .get(usize::from(register / 128))
            .is_some_and(|half| half >> (register % 128) & 1 == 1)
    }

    pub fn first(self) -> Option<u16> {
        match self.0 {
            [0, 0] => None,
            [0, high] => Some(128 + high.trailing_zeros() as u16),
            [low, _] => Some(low.trailing_zeros() as u16),
        }
    }

    /// One more than the highest member, or 0.
    pub fn end(self) -> u16 {
        match self.0 {
            [low, 0] => 128 - low.leading_zeros() as u16,
            [_, high] => Self::SIZE - high.leading_zeros() as u16,
        }
    }

    pub fn iter(mut self) -> impl Iterator<Item = u16> {
        std::iter::from_fn(move || {
            let first = self.first()?;
            let half = &mut self.0[usize::from(first / 128)];
            *half &= *half - 1;
            Some(first)
        })
    }

    /// The multiples of `align`, which is 1, 2 or 4, that start `words` members in a row.
    pub fn starts(self, words: u8, align: u8) -> Self {
        let multiples = [u128::MAX, u128::MAX / 3, u128::MAX / 15][usize::from(align / 2)];
        let mut starts = self;
        let mut covered = 1;
        while covered < words {
            let [low, high] = starts.0;
            let step = covered.min(words - covered);
            starts = starts & Self([low >> step | high << (128 - step), high >> step]);
            covered += step;
        }
        starts & Self([multiples; 2])
    }
}

impl RegisterSet {
    /// The runs of this many words that start at its registers. None may reach across a multiple of
    /// 128.
    pub fn spread(self, words: u8) -> Self {
        Self(
            self.0
                .map(|half| (0..words).fold(0, |all, word| all | half << word)),
        )
    }
}

impl FromIterator<u16> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = u16>>(registers: I) -> Self {
        registers
            .into_iter()
            .fold(Self::EMPTY, |set, register| set | Self::run(register, 1))
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self([self.0[0] & other.0[0], self.0[1] & other.0[1]])
    }
}

impl Not for RegisterSet {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(|half| !half))
    }
}

impl Sub for RegisterSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self & !other
    }
}

impl BitOrAssign for RegisterSet {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl SubAssign for RegisterSet {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

#[cfg(test)]
mod tests {
    use super::RegisterSet;

    #[test]
    fn runs_are_found_across_the_halves() {
        let free =
            RegisterSet::range(1..6) | RegisterSet::range(125..131) | RegisterSet::range(254..256);
        let starts = |words, align| free.starts(words, align).iter().collect::<Vec<_>>();
        assert_eq!(starts(5, 1), [1, 125, 126]);
        assert_eq!(starts(2, 2), [2, 4, 126, 128, 254]);
        assert_eq!(starts(3, 4), [128]);
    }
}
