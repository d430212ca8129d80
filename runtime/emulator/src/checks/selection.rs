//! The kinds of mistake to look for.

use super::allocator::Allocator;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

bitflags::bitflags! {
    /// A set of the emulator's checks, for mistakes that a GPU would let pass. Join them with `|`,
    /// or parse a list of their names such as `bounds,race`, or `all`.
    #[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct Checks: u32 {
        /// An access outside its buffer, the group's LDS or the work-item's private memory, or a
        /// write to constants.
        const BOUNDS = 1 << 0;
        /// Two work-items that reach the same bytes in no set order, where one of them writes.
        const RACE = 1 << 1;
        /// A value from memory that was never written or from an inactive lane, which reaches an
        /// address, a branch or global memory.
        const UNINIT = 1 << 2;
        /// A barrier that not all work-items of the group reach together.
        const BARRIER = 1 << 3;
        /// A register or LDS that is used before the wait for its load.
        const WAITS = 1 << 4;
        /// Two instructions that are closer together than the hardware allows.
        const HAZARDS = 1 << 5;
        /// Device memory that is never freed. It is not part of [`Checks::ALL`].
        const LEAKS = 1 << 6;
        /// An access whose address is no multiple of its size. It is not part of [`Checks::ALL`].
        const MISALIGNED = 1 << 7;
    }
}

impl Checks {
    /// No check.
    pub const NONE: Checks = Checks::empty();
    /// Every check for what is always a mistake, with those that later releases add.
    pub const ALL: Checks = Checks::all().difference(Checks::ON_REQUEST);
    /// These report what a correct program may do.
    const ON_REQUEST: Checks = Checks::LEAKS.union(Checks::MISALIGNED);

    /// Each of these checks, with the name that users know it by.
    fn named(self) -> impl Iterator<Item = (String, Checks)> {
        self.iter_names()
            .map(|(name, check)| (name.to_lowercase(), check))
    }
}

/// A name that is not that of a check.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no check `{0}`; give `all`, or some of {all}", all = Checks::all())]
pub struct UnknownCheck(String);

impl FromStr for Checks {
    type Err = UnknownCheck;

    fn from_str(list: &str) -> Result<Checks, UnknownCheck> {
        let parse = |word: &str| match word {
            "all" => Ok(Checks::ALL),
            "none" => Ok(Checks::NONE),
            _ => {
                let found = Checks::all().named().find(|(name, _)| name == word);
                found
                    .map(|(_, check)| check)
                    .ok_or_else(|| UnknownCheck(word.to_owned()))
            }
        };
        list.split(',').map(str::trim).map(parse).collect()
    }
}

/// Shows the list that parses to it.
impl fmt::Display for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(self.named().map(|(name, _)| name));
        if names.is_empty() {
            f.pad("none")
        } else {
            f.pad(&names.join(","))
        }
    }
}

impl fmt::Debug for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What the checks must know of a kernel's language and libraries.
#[derive(Clone, Debug, Default)]
pub struct Conventions {
    pub barrier_rule: BarrierRule,
    /// Where ROCm's `malloc` keeps its tables, if the kernel may call it.
    pub heap_table: Option<Range<u64>>,
    /// Whether the kernel leaves the edges of its data to the ranges of its buffer descriptors.
    pub relies_on_ranges: bool,
    pub lds: Layout,
    /// From the start of a work-item's private memory, where the kernel's own frame lies.
    pub private: Layout,
    /// If the calls of `malloc` are to be followed.
    pub allocator: Option<Allocator>,
}

/// What is known of the arrays in LDS or in private memory. Bytes that are neither in an array nor
/// in a gap may be used for anything. Neither list needs an order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub arrays: Vec<Array>,
    /// Bytes that no access may reach. One that does has overrun the nearest array.
    pub gaps: Vec<Range<u32>>,
}

/// A variable in LDS or in private memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    pub name: String,
    pub bytes: Range<u32>,
}

/// Which work-items of a group must come to a barrier. That depends on the kernel's language.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BarrierRule {
    /// As in OpenCL C.
    AllWorkItems,
    /// Those that have not returned, as in HIP and on the hardware.
    #[default]
    RunningWorkItems,
}
