//! What the checks find.

use super::selection::Checks;
use crate::fault::{Fault, FaultKind, Site};

/// The first time that one instruction failed one check.
#[derive(Clone, Debug)]
pub struct Finding {
    pub mistake: Mistake,
    pub site: Site,
    /// The first byte of its access.
    pub place: Option<Place>,
    pub earlier: Option<Earlier>,
    /// How often: in work-items where each can be at fault by itself, and otherwise in waves.
    pub count: u64,
    /// Unwritten bytes went to global memory unchanged, which is no mistake if they are the padding
    /// of a struct.
    pub copied: Option<Copied>,
}

/// The other instruction that takes part in a finding. Each [`Mistake`] says which that is.
#[derive(Clone, Debug)]
pub struct Earlier {
    pub site: Site,
    pub place: Option<Place>,
}

/// What a check found to be wrong.
///
/// Some mistakes involve another instruction or work-item. Each kind says what that *other site*
/// is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mistake {
    /// An access is not within a buffer, a variable, the group's LDS or the private memory.
    #[non_exhaustive]
    OutOfBounds {
        /// What it does.
        access: AccessKind,
        /// Its bytes, for each work-item.
        size: u32,
        /// The memory that it is aimed at.
        memory: AddressSpace,
    },
    /// An access falls between the arrays of LDS or of private memory.
    #[non_exhaustive]
    OutsideArray {
        /// What it does.
        access: AccessKind,
        /// Its bytes, for each work-item.
        size: u32,
        /// The memory that it is aimed at.
        memory: AddressSpace,
        /// The name of the nearest array.
        array: String,
        /// The bytes of that array.
        array_size: u32,
    },
    /// A buffer instruction reaches just outside the range of its descriptor, and so does nothing.
    #[non_exhaustive]
    OutsideRange {
        /// What it does.
        access: AccessKind,
        /// Its bytes, for each work-item.
        size: u32,
    },
    /// A store or an atomic goes to a constant.
    #[non_exhaustive]
    WriteToConstant {
        /// What it does.
        access: AccessKind,
        /// Its bytes, for each work-item.
        size: u32,
    },
    /// An access is so far out of bounds that it stopped the launch.
    #[non_exhaustive]
    BadAccess {
        /// A read, or a write. An atomic counts as a write.
        access: AccessKind,
        /// The memory that it is aimed at.
        memory: AddressSpace,
        #[doc(hidden)]
        fault: FaultKind,
    },
    /// A load ran past the end of a buffer or variable, and the extra bytes were used. The other
    /// site is the load.
    #[non_exhaustive]
    ValuePastEnd {
        /// What they were used for.
        sink: Sink,
    },
    /// Two waves access the same bytes in no set order. The other site is the earlier access.
    #[non_exhaustive]
    Race {
        /// What the later access does.
        access: AccessKind,
        /// Its bytes, for each work-item.
        size: u32,
        /// What the earlier access did.
        other_access: AccessKind,
        /// Where the bytes are.
        memory: AddressSpace,
        /// Whether both waves are of one work-group.
        is_within_group: bool,
    },
    /// Lanes of one wave store to the same bytes with one instruction. The other site is a second
    /// of those work-items.
    #[non_exhaustive]
    LaneRace {
        /// The bytes of the store, for each work-item.
        size: u32,
        /// Where the bytes are.
        memory: AddressSpace,
        /// Each stores what it has computed from the old value, and the other site is at the load
        /// of that. Otherwise they store different values.
        loses_updates: bool,
    },
    /// A value is used that was read from a lane which took no part in the shuffle. The other site
    /// is the shuffle.
    #[non_exhaustive]
    InactiveLane {
        /// What it was used for.
        sink: Sink,
    },
    /// The address of an access is no multiple of its size.
    #[non_exhaustive]
    Misaligned {
        /// What it does.
        access: AccessKind,
        /// Its bytes, for each work-item.
        size: u32,
        /// What the address should be a multiple of.
        alignment: u32,
    },
    /// Launches or copies in different streams access the same bytes, and nothing orders them. The
    /// other site is the other access.
    #[non_exhaustive]
    StreamRace {
        /// What this access does.
        access: AccessKind,
        /// What the other one does.
        other_access: AccessKind,
    },
    /// Device memory is never freed. The site is where it was allocated.
    #[non_exhaustive]
    Leak {
        /// Of all that is left of what the site has allocated. It is not known for a kernel's
        /// `malloc`, whose size the compiler may have folded away.
        bytes: Option<u64>,
    },
    /// A value from memory that was never written is used. The other site is its load.
    #[non_exhaustive]
    Uninitialized {
        /// Where the value came from.
        memory: AddressSpace,
        /// What it was used for.
        sink: Sink,
    },
    /// Only some work-items of a group reach a barrier. The other site is one that does not.
    #[non_exhaustive]
    DivergentBarrier {
        /// How many reach it.
        arrived: u32,
        /// How many the group has.
        group_size: u32,
        /// What became of the other one.
        absence: Absence,
    },
    /// A register is used while a load may still write it. The other site is the load.
    #[non_exhaustive]
    MissingWait {
        /// Its name, such as `v3`.
        register: String,
        /// Whether it is overwritten, and not read.
        is_overwritten: bool,
        /// The wait that is missing, such as `s_waitcnt vmcnt`.
        wait: String,
    },
    /// A wave comes to a barrier before it has waited for a write to LDS. The other site is the
    /// write.
    #[non_exhaustive]
    MissingWaitAtBarrier {},
    /// LDS is accessed while a load may still be filling it. The other site is the load.
    #[non_exhaustive]
    LdsStillFilling {
        /// What the access does.
        access: AccessKind,
        /// Whether the load is by another wave, which must wait for it before a barrier.
        is_by_other_wave: bool,
    },
    /// An instruction comes too soon after the one at the other site.
    #[non_exhaustive]
    Hazard {
        /// The rule's name in `docs/hazards.md`, such as `valu-sgpr-to-vmem`.
        rule: &'static str,
        /// Whether a wait on a counter cures it.
        is_missing_wait: bool,
        /// What must come between the two, for people to read.
        remedy: String,
    },
}

impl Mistake {
    #[doc(hidden)]
    pub fn stream_race(access: AccessKind, other_access: AccessKind) -> Mistake {
        Mistake::StreamRace {
            access,
            other_access,
        }
    }

    #[doc(hidden)]
    pub fn leak(bytes: Option<u64>) -> Mistake {
        Mistake::Leak { bytes }
    }

    /// The one check that finds it.
    pub fn check(&self) -> Checks {
        match self {
            Mistake::OutOfBounds { .. }
            | Mistake::OutsideArray { .. }
            | Mistake::OutsideRange { .. }
            | Mistake::WriteToConstant { .. }
            | Mistake::BadAccess { .. }
            | Mistake::ValuePastEnd { .. } => Checks::BOUNDS,
            Mistake::Race { .. } | Mistake::LaneRace { .. } => Checks::RACE,
            Mistake::Misaligned { .. } => Checks::MISALIGNED,
            Mistake::Uninitialized { .. } | Mistake::InactiveLane { .. } => Checks::UNINIT,
            Mistake::StreamRace { .. } => Checks::RACE,
            Mistake::Leak { .. } => Checks::LEAKS,
            Mistake::DivergentBarrier { .. } => Checks::BARRIER,
            Mistake::MissingWait { .. }
            | Mistake::MissingWaitAtBarrier {}
            | Mistake::LdsStillFilling { .. } => Checks::WAITS,
            Mistake::Hazard {
                is_missing_wait: true,
                ..
            } => Checks::WAITS,
            Mistake::Hazard { .. } => Checks::HAZARDS,
        }
    }
}

impl Finding {
    /// A fault as a finding of the check of bounds, if it is about bounds.
    pub fn of_fault(fault: &Fault) -> Option<Finding> {
        let (is_write, memory) = match fault.kind {
            FaultKind::Unmapped { is_write, .. } => (is_write, AddressSpace::Global),
            FaultKind::ReadOnly { .. } => (true, AddressSpace::Global),
            FaultKind::OutsideLds { is_write, .. } => (is_write, AddressSpace::Lds),
            FaultKind::OutsideScratch { is_write, .. } => (is_write, AddressSpace::Private),
            _ => return None,
        };
        let access = if is_write {
            AccessKind::Write
        } else {
            AccessKind::Read
        };
        Some(Finding {
            mistake: Mistake::BadAccess {
                access,
                memory,
                fault: fault.kind.clone(),
            },
            site: Site::clone(fault.site.as_ref()?),
            place: fault.kind.address().map(Place::Device),
            earlier: None,
            count: 1,
            copied: None,
        })
    }
}

/// What an access does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    /// A load.
    Read,
    /// A store.
    Write,
    /// A read-modify-write.
    Atomic,
}

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AddressSpace {
    /// Device memory: buffers, variables and constants.
    Global,
    /// The memory that a work-group shares.
    Lds,
    /// A work-item's own memory.
    Private,
}

/// What a value that should not have been used has reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sink {
    /// It decides a branch.
    Branch,
    /// It is part of an address.
    Address,
    /// It is stored in global memory.
    GlobalMemory,
    /// An atomic has carried it into the new value of global memory.
    AtomicUpdate,
    /// It is stored in LDS.
    Lds,
}

/// Why a work-item is not at a barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Absence {
    /// It took a branch around the barrier.
    BranchedAround,
    /// It has come to the end of the kernel.
    Ended,
    /// It waits at another barrier.
    AtAnotherBarrier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Copied {
    /// Each byte of a store that is narrower than those that copy structs.
    Alone,
    /// Beside written bytes, or in a store of the widest kind.
    LikePadding,
}

/// A byte of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// At this address of device memory.
    Device(u64),
    /// In the work-group's LDS.
    Lds {
        /// From the start. An offset before the start has wrapped around.
        offset: u32,
        /// The bytes that the group has.
        size: u32,
    },
    /// In the work-item's private memory.
    Private {
        /// From the start. An offset before the start has wrapped around.
        offset: u32,
        /// The bytes that the work-item has.
        size: u32,
    },
}

impl Place {
    /// The kind of memory that it is in.
    pub fn address_space(self) -> AddressSpace {
        match self {
            Place::Device(_) => AddressSpace::Global,
            Place::Lds { .. } => AddressSpace::Lds,
            Place::Private { .. } => AddressSpace::Private,
        }
    }
}
