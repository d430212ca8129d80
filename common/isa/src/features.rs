//! What a processor can do, and what it gets wrong, by name.
//!
//! Code for a generic processor runs on each of its members. So it may use only the features that all of them have,
//! and must work around the faults of any.

bitflags::bitflags! {
    /// What some processors have, where the instruction table does not say it.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u32 {
        /// An access can be replayed after a page fault.
        const XNACK = 1 << 0;
        const SRAMECC = 1 << 1;
        /// Accumulation registers (AGPRs), for the matrix instructions.
        const ACCUMULATORS = 1 << 2;
        /// VGPRs and AGPRs are cut from one file.
        const UNIFIED_REGISTERS = 1 << 3;
        /// The hardware sets up flat scratch, so kernels get no scratch buffer descriptor.
        const ARCHITECTED_SCRATCH = 1 << 4;
        /// The mixed-precision multiply-adds round twice. Elsewhere their opcodes are those of the fused ones.
        const MAD_MIX = 1 << 5;
        /// Matrix products of floats with a 10-bit fraction.
        const XF32 = 1 << 6;
        /// 8-bit floats without infinities or a negative zero.
        const FP8_FNUZ = 1 << 7;
        /// 8-bit floats as the Open Compute Project defines them, under the same opcodes.
        const FP8_OCP = 1 << 8;
        /// Below system scope, every atomic works on fine-grained memory, even that of the host or another device.
        const AGENT_SCOPE_REMOTE_ATOMICS = 1 << 9;
        /// An atomic f32 sum in global memory keeps denormals.
        const ATOMIC_F32_DENORMALS = 1 << 10;
        /// Both operations of a VOPD pair can read one VGPR through the same port.
        const VOPD_SHARED_SOURCE = 1 << 11;
    }
}

bitflags::bitflags! {
    /// Hardware faults and missing interlocks that code must work around. `docs/hazards.md` has the rules.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Faults: u32 {
        /// Waves start wrongly unless the descriptor asks for exactly 96 SGPRs.
        const SGPR_INIT = 1 << 0;
        /// A wave of 32 starts wrongly unless 16 SGPRs are filled.
        const USER_SGPR_INIT = 1 << 1;
        /// `s_trap 2` does nothing while the wave is privileged.
        const PRIVILEGED_TRAP = 1 << 2;
        /// Every store must have system scope.
        const STORE_SCOPE = 1 << 3;
        /// A float atomic in global memory cannot return the old value.
        const FLOAT_ATOMIC_RESULT = 1 << 4;
        /// A 64-bit shift misreads its amount from the last VGPR that the wave was granted.
        const SHIFT64_LAST_VGPR = 1 << 5;
        /// Transcendental results, partly written registers and SGPRs reach the next VALU instruction late.
        const VALU_FORWARDING = 1 << 6;
        /// A store of more than 8 bytes reads its data a cycle later than it does elsewhere.
        const LATE_STORE_DATA = 1 << 7;
        /// Most MFMA results take longer than on gfx942.
        const LATE_MFMA_RESULT = 1 << 8;
        /// A dot product cannot take `op_sel`.
        const DOT_OP_SEL = 1 << 9;
        /// `v_permlane` may run under the EXEC from before a `v_cmpx`.
        const CMPX_PERMLANE = 1 << 10;
        /// Nothing holds back an instruction that reads a transcendental result.
        const TRANSCENDENTAL_USE = 1 << 11;
        /// `v_mad_u64_u32` and `v_mad_i64_i32` go wrong if their result overlaps a source.
        const MAD64_OVERLAP = 1 << 12;
        /// In wave64, a write can be missed if its SGPRs have been read as a lane mask.
        const MASK_WRITE = 1 << 13;
        /// In wave64, two fresh results are forwarded wrongly if EXEC changed between them.
        const PARTIAL_FORWARDING = 1 << 14;
        /// A VOPD pair may not wait for a fresh source if the other operation's, in the same place, has its parity.
        const VOPD_PARITY = 1 << 15;
        /// A write can be missed if the VALU has ever read that pair of SGPRs.
        const SGPR_WRITE = 1 << 16;
    }
}

/// The features and faults of one processor.
#[derive(Clone, Copy)]
pub(crate) struct Traits {
    pub features: Features,
    pub faults: Faults,
}

impl Traits {
    pub const NONE: Traits = Traits { features: Features::empty(), faults: Faults::empty() };

    pub const fn with(self, other: Traits) -> Traits {
        Traits { features: self.features.union(other.features), faults: self.faults.union(other.faults) }
    }

    /// What code must assume in order to run on both.
    pub const fn common_with(self, other: Traits) -> Traits {
        Traits { features: self.features.intersection(other.features), faults: self.faults.union(other.faults) }
    }
}

macro_rules! traits {
    ($($name:ident = $($base:ident)? [$($feature:ident)*] faults [$($fault:ident)*];)*) => {$(
        pub const $name: Traits = Traits {
            features: Features::empty()$(.union(Features::$feature))*,
            faults: Faults::empty()$(.union(Faults::$fault))*,
        }$(.with($base))?;
    )*};
}

/// The words that a processor's row is written in.
pub(crate) mod words {
    use super::{Faults, Features, Traits};

    traits! {
        XNACK = [XNACK] faults [];
        SRAMECC = [SRAMECC] faults [];
        MAD_MIX = [MAD_MIX] faults [];
        SGPR_INIT = [] faults [SGPR_INIT];
        USER_SGPR_INIT = [] faults [USER_SGPR_INIT];
        STORE_SCOPE = [] faults [STORE_SCOPE];

        CDNA = [XNACK SRAMECC ACCUMULATORS] faults [];
        CDNA1 = CDNA [] faults [FLOAT_ATOMIC_RESULT];
        CDNA2 = CDNA [UNIFIED_REGISTERS] faults [SHIFT64_LAST_VGPR];
        CDNA3_AND_4 = CDNA [UNIFIED_REGISTERS ARCHITECTED_SCRATCH AGENT_SCOPE_REMOTE_ATOMICS ATOMIC_F32_DENORMALS]
            faults [VALU_FORWARDING LATE_STORE_DATA DOT_OP_SEL];
        CDNA3 = CDNA3_AND_4 [XF32 FP8_FNUZ] faults [];
        CDNA4 = CDNA3_AND_4 [FP8_OCP] faults [LATE_MFMA_RESULT];

        RDNA1 = [XNACK] faults [CMPX_PERMLANE];
        GFX11 = [ARCHITECTED_SCRATCH ATOMIC_F32_DENORMALS]
            faults [CMPX_PERMLANE MASK_WRITE PARTIAL_FORWARDING VOPD_PARITY];
        RDNA3 = GFX11 [] faults [TRANSCENDENTAL_USE MAD64_OVERLAP PRIVILEGED_TRAP];
        GFX12 = [ARCHITECTED_SCRATCH ATOMIC_F32_DENORMALS AGENT_SCOPE_REMOTE_ATOMICS FP8_OCP VOPD_SHARED_SOURCE]
            faults [CMPX_PERMLANE];
        RDNA4 = GFX12 [] faults [SGPR_WRITE];
    }
}
