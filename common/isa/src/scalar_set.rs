//! Sets of scalar registers.

use std::ops::{BitAnd, BitOr, BitOrAssign, Range, Sub, SubAssign};

use crate::{Operand, Register};

/// Some of the 128 scalar registers that can be written: the SGPRs, VCC, M0, EXEC and the like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ScalarSet(u128);

impl ScalarSet {
    pub const EMPTY: ScalarSet = ScalarSet(0);
    pub const ALL: ScalarSet = ScalarSet(u128::MAX);
    pub const VCC: ScalarSet = ScalarSet::of_range(Register::VCC.0..Register::VCC.0 + 2);
    pub const EXEC: ScalarSet = ScalarSet::of_range(Register::EXEC.0..Register::EXEC.0 + 2);
    /// Those that instructions compute with: the numbered SGPRs and VCC.
    pub const GENERAL: ScalarSet = ScalarSet::of_range(0..Register::VCC.0 + 2);

    /// At most 127 registers, numbered as [`Register`] does. It is empty for those of another kind.
    #[inline]
    pub const fn of_range(registers: Range<u16>) -> ScalarSet {
        if registers.start >= u128::BITS as u16 {
            return ScalarSet::EMPTY;
        }
        ScalarSet(((1 << (registers.end - registers.start)) - 1) << registers.start)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self == ScalarSet::EMPTY
    }

    #[inline]
    pub fn intersects(self, other: ScalarSet) -> bool {
        !(self & other).is_empty()
    }

    /// With the other register of each aligned pair.
    #[must_use]
    pub fn whole_pairs(self) -> ScalarSet {
        const EVEN_BITS: u128 = u128::MAX / 3;
        let pairs = (self.0 | self.0 >> 1) & EVEN_BITS;
        ScalarSet(pairs | pairs << 1)
    }
}

impl FromIterator<Operand> for ScalarSet {
    #[inline]
    fn from_iter<T: IntoIterator<Item = Operand>>(operands: T) -> ScalarSet {
        operands.into_iter().fold(ScalarSet::EMPTY, |set, operand| {
            set | ScalarSet::of_range(operand.registers())
        })
    }
}

impl BitOr for ScalarSet {
    type Output = ScalarSet;

    #[inline]
    fn bitor(self, other: ScalarSet) -> ScalarSet {
        ScalarSet(self.0 | other.0)
    }
}

impl BitAnd for ScalarSet {
    type Output = ScalarSet;

    #[inline]
    fn bitand(self, other: ScalarSet) -> ScalarSet {
        ScalarSet(self.0 & other.0)
    }
}

impl Sub for ScalarSet {
    type Output = ScalarSet;

    #[inline]
    fn sub(self, other: ScalarSet) -> ScalarSet {
        ScalarSet(self.0 & !other.0)
    }
}

impl BitOrAssign for ScalarSet {
    #[inline]
    fn bitor_assign(&mut self, other: ScalarSet) {
        *self = *self | other;
    }
}

impl SubAssign for ScalarSet {
    #[inline]
    fn sub_assign(&mut self, other: ScalarSet) {
        *self = *self - other;
    }
}
