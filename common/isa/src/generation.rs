//! The families of processors, by the encodings that they share.

/// A family of processors that share their instruction formats.
///
/// Code outside this crate compares generations only where the encoding itself is the point.
/// Otherwise it asks for a [feature](crate::Features), so that a new processor cannot fall into
/// an older one's branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

impl Generation {
    /// The SGPRs that can be named by their number.
    pub(crate) const fn sgprs(self) -> u16 {
        match self {
            Generation::Gfx6 | Generation::Gfx7 => 104,
            Generation::Gfx8 | Generation::Gfx9 => 102,
            _ => 106,
        }
    }

    /// For the tables that say `from Gfx8 to Gfx9`. A row that gives neither end means none.
    pub(crate) const fn is_within(self, from: Option<Generation>, to: Option<Generation>) -> bool {
        match (from, to) {
            (None, None) => false,
            (Some(from), None) => from as u8 <= self as u8,
            (None, Some(to)) => self as u8 <= to as u8,
            (Some(from), Some(to)) => from as u8 <= self as u8 && self as u8 <= to as u8,
        }
    }
}

/// `Some` of its argument, or `None` without one.
macro_rules! optional {
    () => {
        None
    };
    ($value:expr) => {
        Some($value)
    };
}
pub(crate) use optional;

/// The processors that have the same instructions, under the name of the first of them. Within a
/// generation the later ones mostly add to the earlier, so that the table can give ranges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InstructionSet {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx810,
    Gfx900,
    Gfx904,
    Gfx906,
    Gfx908,
    Gfx90a,
    Gfx942,
    Gfx950,
    Gfx1010,
    Gfx1011,
    Gfx1030,
    Gfx1100,
    Gfx1150,
    Gfx12,
}

impl InstructionSet {
    pub(crate) const COUNT: usize = InstructionSet::Gfx12 as usize + 1;

    pub const fn generation(self) -> Generation {
        use InstructionSet::*;
        match self {
            Gfx6 => Generation::Gfx6,
            Gfx7 => Generation::Gfx7,
            Gfx8 | Gfx810 => Generation::Gfx8,
            Gfx900 | Gfx904 | Gfx906 | Gfx908 | Gfx90a | Gfx942 | Gfx950 => Generation::Gfx9,
            Gfx1010 | Gfx1011 | Gfx1030 => Generation::Gfx10,
            Gfx1100 | Gfx1150 => Generation::Gfx11,
            Gfx12 => Generation::Gfx12,
        }
    }

    /// Whether memory instructions take AGPRs too, and every tuple of vector registers starts at an
    /// even one.
    pub const fn has_unified_registers(self) -> bool {
        matches!(self, InstructionSet::Gfx90a) || self.is_from_cdna3()
    }

    pub(crate) const fn is_from_cdna3(self) -> bool {
        matches!(self, InstructionSet::Gfx942 | InstructionSet::Gfx950)
    }

    /// The SGPRs that can be named by their number.
    pub const fn sgprs(self) -> u16 {
        self.generation().sgprs()
    }
}
