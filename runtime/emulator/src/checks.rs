//! The kinds of mistake to look for, and what is found.

use crate::Site;
use std::fmt;
use std::ops::{BitOr, Range};
use std::str::FromStr;

/// A set of the emulator's checks, for mistakes that a GPU would let pass. Join them with `|`, or parse a list of their
/// names such as `bounds,race`, or `all`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Checks(u32);

impl Checks {
    /// No check.
    pub const NONE: Checks = Checks(0);
    /// An access outside its buffer, the group's LDS or the work-item's private memory, or a write to constants.
    pub const BOUNDS: Checks = Checks(1);
    /// Two waves that reach the same bytes in no set order, where one of them writes.
    pub const RACE: Checks = Checks(2);
    /// A value from memory that was never written, which reaches an address, a branch or global memory.
    pub const UNINIT: Checks = Checks(4);
    /// A barrier that not all work-items of the group reach together.
    pub const BARRIER: Checks = Checks(8);
    /// A register that is used before the wait for its load.
    pub const WAITS: Checks = Checks(16);
    /// Two instructions that are closer together than the hardware allows.
    pub const HAZARDS: Checks = Checks(32);
    /// Every check, with those that later releases add.
    pub const ALL: Checks = Checks(63);

    const NAMED: [(&str, Checks); 6] = [
        ("bounds", Checks::BOUNDS),
        ("race", Checks::RACE),
        ("uninit", Checks::UNINIT),
        ("barrier", Checks::BARRIER),
        ("waits", Checks::WAITS),
        ("hazards", Checks::HAZARDS),
    ];

    /// Whether all of `other` are among these.
    pub fn contains(self, other: Checks) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Checks {
    type Output = Checks;

    fn bitor(self, other: Checks) -> Checks {
        Checks(self.0 | other.0)
    }
}

/// A name that is not that of a check.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no check `{0}`; give `all`, or some of {all}", all = Checks::ALL)]
pub struct UnknownCheck(String);

impl FromStr for Checks {
    type Err = UnknownCheck;

    fn from_str(list: &str) -> Result<Checks, UnknownCheck> {
        list.split(',').map(str::trim).try_fold(Checks::NONE, |checks, word| {
            let mut named = Checks::NAMED.into_iter().chain([("all", Checks::ALL), ("none", Checks::NONE)]);
            Ok(checks | named.find(|(name, _)| *name == word).ok_or_else(|| UnknownCheck(word.to_owned()))?.1)
        })
    }
}

/// Shows the list that parses to it.
impl fmt::Display for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(Checks::NAMED.iter().filter(|named| self.contains(named.1)).map(|named| named.0));
        if names.is_empty() { f.pad("none") } else { f.pad(&names.join(",")) }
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

/// The first time that one instruction failed one check.
#[derive(Clone, Debug)]
pub struct Finding {
    pub check: Checks,
    pub summary: String,
    pub site: Site,
    pub place: Option<Place>,
    pub earlier: Option<Earlier>,
    /// How often: in work-items where each can be at fault by itself, and otherwise in waves.
    pub count: u64,
    /// Unwritten bytes went to global memory unchanged, which is no mistake if they are the padding of a struct.
    pub copied: Option<Copied>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Copied {
    /// Each byte of a store that is narrower than those that copy structs.
    Alone,
    /// Beside written bytes, or in a store of the widest kind.
    LikePadding,
}

/// The other instruction that takes part in a finding.
#[derive(Clone, Debug)]
pub struct Earlier {
    /// Words that lead up to its site.
    pub role: String,
    pub site: Site,
    pub place: Option<Place>,
}

/// The first byte of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Device(u64),
    Lds { offset: u32, size: u32 },
    Private { offset: u32, size: u32 },
}
