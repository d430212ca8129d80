//! The sets of features, faults and hazards that several processors share, which are the words in
//! which a processor's row is written. Each adds to what its generation has.

use crate::hazard::HazardSet;
use crate::{Faults, Features, Generation, Hazard};

/// The features, faults and hazards of one processor.
#[derive(Clone, Copy)]
pub(crate) struct Traits {
    pub features: Features,
    pub faults: Faults,
    pub hazards: HazardSet,
}

impl Traits {
    pub const NONE: Traits = Traits {
        features: Features::empty(),
        faults: Faults::empty(),
        hazards: HazardSet::EMPTY,
    };

    pub const fn of(generation: Generation) -> Traits {
        Traits {
            features: Features::of(generation),
            faults: Faults::of(generation),
            hazards: HazardSet::of(generation),
        }
    }

    pub const fn with(self, other: Traits) -> Traits {
        Traits {
            features: self.features.union(other.features),
            faults: self.faults.union(other.faults),
            hazards: self.hazards.union(other.hazards),
        }
    }

    /// What code must assume in order to run on both: it may use only the features that both
    /// have, and must work around the faults and hazards of either.
    pub const fn common_with(self, other: Traits) -> Traits {
        Traits {
            features: self.features.intersection(other.features),
            ..self.with(other)
        }
    }
}

macro_rules! traits {
    ($($name:ident = $($base:ident +)? {
        $(features: $($feature:ident)*;)? $(faults: $($fault:ident)*;)? $(hazards: $($hazard:ident)*;)?
    })*) => {$(
        pub(crate) const $name: Traits = Traits {
            features: Features::empty()$($(.union(Features::$feature))*)?,
            faults: Faults::empty()$($(.union(Faults::$fault))*)?,
            hazards: HazardSet::EMPTY$($(.with(Hazard::$hazard))*)?,
        }$(.with($base))?;
    )*};
}

traits! {
    XNACK = { features: XNACK; }
    SRAMECC = { features: SRAMECC; }
    FAST_DOUBLES = { features: FAST_DOUBLES; }
    MAD_MIX = { features: MAD_MIX; }
    LARGE_VGPR_FILE = { features: LARGE_VGPR_FILE; }
    SGPR_INIT = { faults: SGPR_INIT; }
    USER_SGPR_INIT = { faults: USER_SGPR_INIT; }
    STORE_SCOPE = { faults: STORE_SCOPE; }

    CDNA = {
        features: XNACK SRAMECC ACCUMULATORS;
        hazards: ValuExecToMfma ValuVgprToMfma MfmaResult MfmaAddendOverwritten;
    }
    CDNA1 = CDNA + {
        faults: FLOAT_ATOMIC_RESULT;
        hazards: AccvgprReadToMemory ValuAccvgprMemory;
    }
    FROM_CDNA2 = CDNA + {
        features: UNIFIED_REGISTERS PACKED_ITEM_IDS KERNARG_PRELOAD BARRIER_BACK_OFF;
        hazards: DgemmToFmaF64 DotResult;
    }
    CDNA2 = FROM_CDNA2 + { hazards: ValuDgemmMemory Shift64LastVgpr; }
    FROM_CDNA3 = FROM_CDNA2 + {
        features: ARCHITECTED_SCRATCH AGENT_SCOPE_REMOTE_ATOMICS ATOMIC_F32_DENORMALS SCOPE_BITS;
        faults: LATE_STORE_DATA LATE_MFMA_ADDEND DOT_OP_SEL;
        hazards: TranscendentalToValu PartialWriteToValu ValuSgprToValu ValuVgprToReadlane ValuExecToLaneAccess;
    }
    CDNA3 = FROM_CDNA3 + { features: XF32 FP8_FNUZ; }
    CDNA4 = FROM_CDNA3 + {
        features: FP8_OCP LDS_160K;
        faults: LATE_MFMA_RESULT;
        hazards: ValuVgprToLaneSwap CmpxToLaneSwap;
    }
    GFX125 = { features: XNACK SRAMECC LDS_320K VGPRS_1024 CLUSTERS; }

    RDNA = { features: WORKGROUP_PROCESSORS; }
    RDNA1 = RDNA + {
        features: XNACK TWENTY_WAVES;
        faults: MISALIGNED_FLAT_LDS BRANCH_OVER_63;
        hazards: VmemSgprOverwritten SmemSgprOverwritten ExecReadToCmpx LdsBranchVmem CmpxToPermlane;
    }
    RDNA3 = RDNA + {
        faults: MAD64_OVERLAP PRIVILEGED_TRAP;
        hazards: TranscendentalResult;
    }
    RDNA4 = RDNA + {
        features: LARGE_VGPR_FILE;
        hazards: SgprOverwritten;
    }
}
