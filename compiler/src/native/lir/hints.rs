//! What the source asks of the optimiser.

use serde::{Deserialize, Serialize};

/// What the source asks of a loop. Of several wishes, the first here counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unrolling {
    Never,
    /// Only if no loop remains.
    OnlyFully,
    /// Into this many copies.
    By(u8),
    Wanted,
    #[default]
    Unspecified,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub(crate) enum ScheduleHint {
    /// `sched_barrier`: nothing moves across it. Its mask only permits, so it is not kept.
    Barrier,
    /// `sched_group_barrier`: so many instructions of these [`InstructionKinds`] come next.
    Group { kinds: u16, size: u16 },
    /// `iglp_opt`: LDS accesses and matrix products take turns.
    Interleave,
}

bitflags::bitflags! {
    /// As the masks of those intrinsics number them.
    #[derive(Clone, Copy)]
    pub(crate) struct InstructionKinds: u16 {
        const ALU = 1 << 0;
        const VALU = 1 << 1;
        const SALU = 1 << 2;
        const MATRIX = 1 << 3;
        const VMEM = 1 << 4;
        const VMEM_READ = 1 << 5;
        const VMEM_WRITE = 1 << 6;
        const LDS = 1 << 7;
        const LDS_READ = 1 << 8;
        const LDS_WRITE = 1 << 9;
        const TRANSCENDENTAL = 1 << 10;
    }
}
