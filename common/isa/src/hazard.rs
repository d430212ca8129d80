//! The hazards, by the names that the compiler, the checker and `docs/hazards.md` share.
//!
//! This table says only what each is and where it holds. The compiler cures them and the checker
//! finds them, each in its own way, so that one can judge the other.
//!
//! A row with `from` or `to` holds for every processor of those generations. The others are given
//! to single processors in `processor.rs`.

use std::fmt;

use crate::Generation;
use crate::generation::optional;

macro_rules! hazards {
    ($($(#[$doc:meta])* $id:ident $name:literal $(from $from:ident)? $(to $to:ident)? $(in wave $lanes:literal)?;)*) => {
        /// A way in which one instruction can come too soon after another.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Hazard { $($(#[$doc])* $id),* }

        impl Hazard {
            pub const ALL: &[Hazard] = &[$(Hazard::$id),*];

            pub const fn name(self) -> &'static str {
                match self { $(Hazard::$id => $name),* }
            }

            /// The wave size that it needs, if it needs one.
            #[inline]
            pub(crate) const fn wave_size(self) -> Option<u32> {
                match self { $(Hazard::$id => optional!($($lanes)?)),* }
            }
        }

        impl HazardSet {
            /// Those that every processor of `generation` has.
            pub(crate) const fn of(generation: Generation) -> HazardSet {
                let mut set = HazardSet::EMPTY;
                $(if generation.is_within(optional!($(Generation::$from)?), optional!($(Generation::$to)?)) {
                    set = set.with(Hazard::$id);
                })*
                set
            }
        }
    };
}

hazards! {
    // Cured by a wait on a counter.

    /// A register is read that a load may not have written yet.
    UseBeforeWait "use-before-wait" from Gfx6;
    /// Such a register is written.
    OverwriteBeforeWait "overwrite-before-wait" from Gfx6;
    /// A register is written that a store or a GDS access has yet to read.
    OverwriteStoreData "overwrite-store-data" from Gfx6;
    /// LDS is used that a load into it may not have filled yet.
    LdsBeforeWait "lds-before-wait" from Gfx6 to Gfx10;
    /// A branch tests VCC while a scalar load is outstanding.
    VcczDuringScalarLoad "vccz-during-scalar-load" to Gfx7;
    /// A function returns with a load outstanding.
    ReturnBeforeWait "return-before-wait" from Gfx6;

    // Cured by wait states.

    /// The VALU writes an SGPR, and a scalar load reads it.
    ValuSgprToSmem "valu-sgpr-to-smem" to Gfx6;
    /// The SALU writes an SGPR, and `s_buffer_load` reads it.
    SaluToScalarBufferLoad "salu-to-scalar-buffer-load" to Gfx6;
    /// The VALU writes an SGPR, and a vector memory access reads it.
    ValuSgprToVmem "valu-sgpr-to-vmem" from Gfx8 to Gfx9;
    /// The VALU writes an SGPR, which then selects a lane.
    ValuSgprToLaneSelect "valu-sgpr-to-lane-select" to Gfx9;
    /// The VALU writes VCC, and `v_div_fmas` reads it.
    ValuVccToDivFmas "valu-vcc-to-div-fmas" to Gfx9;
    /// The VALU writes a VGPR, and DPP reads it.
    ValuVgprToDpp "valu-vgpr-to-dpp" from Gfx8 to Gfx9;
    /// The VALU writes EXEC, and DPP follows.
    ValuExecToDpp "valu-exec-to-dpp" from Gfx8 to Gfx9;
    /// `s_setreg` writes a hardware register, which is then used.
    Setreg "setreg" to Gfx9;
    /// The SALU writes M0, and a message, GDS, an indexed move or a load into LDS reads it.
    SaluM0 "salu-m0" from Gfx8 to Gfx9;
    /// The VALU overwrites the data of a store of more than 8 bytes.
    WideStoreData "wide-store-data" from Gfx7 to Gfx9;
    /// In a run of scalar loads that may be replayed, one overwrites a source.
    ScalarClauseReplay "scalar-clause-replay" from Gfx6;
    /// The same in a run of vector loads.
    VectorClauseReplay "vector-clause-replay" to Gfx9;
    /// Another kind of VALU instruction reads a transcendental result.
    TranscendentalToValu "transcendental-to-valu";
    /// The VALU writes part of a VGPR, and then uses the register.
    PartialWriteToValu "partial-write-to-valu";
    /// The VALU writes an SGPR, and then reads it.
    ValuSgprToValu "valu-sgpr-to-valu";
    /// The VALU writes a VGPR, and one of its lanes is read.
    ValuVgprToReadlane "valu-vgpr-to-readlane";
    /// The VALU writes EXEC, and a lane is read or written.
    ValuExecToLaneAccess "valu-exec-to-lane-access";
    /// The VALU writes a VGPR, whose lanes are then swapped with another's.
    ValuVgprToLaneSwap "valu-vgpr-to-lane-swap";
    /// A comparison writes EXEC, and lanes are swapped.
    CmpxToLaneSwap "cmpx-to-lane-swap";

    // Around CDNA's matrix and dot products. Wait states cure these too.

    /// The VALU writes EXEC, and an MFMA follows.
    ValuExecToMfma "valu-exec-to-mfma";
    /// The VALU writes a VGPR or an AGPR, and an MFMA reads it.
    ValuVgprToMfma "valu-vgpr-to-mfma";
    /// The result of an MFMA is read or overwritten.
    MfmaResult "mfma-result";
    /// The addend of an MFMA is overwritten.
    MfmaAddendOverwritten "mfma-addend-overwritten";
    /// Memory or LDS reads the result of `v_accvgpr_read`.
    AccvgprReadToMemory "accvgpr-read-to-memory";
    /// Memory or LDS reads a VALU result, with only a `v_accvgpr` move between them.
    ValuAccvgprMemory "valu-accvgpr-memory";
    /// Memory or LDS reads a VALU result, with only an f64 MFMA between them.
    ValuDgemmMemory "valu-dgemm-memory";
    /// An f64 FMA follows an f64 MFMA.
    DgemmToFmaF64 "dgemm-to-fma-f64";
    /// The result of a dot product is used.
    DotResult "dot-result";

    // Cured only by another choice of registers.

    /// A 64-bit shift takes its amount from the last VGPR that the wave was granted.
    Shift64LastVgpr "shift64-last-vgpr";
    /// A VOPD pair reads a fresh VGPR, and its other operation one of the same parity.
    VopdParity "vopd-parity" from Gfx11 to Gfx11 in wave 32;

    // Cured by a certain instruction in between.

    /// The SALU or a scalar load overwrites an SGPR that vector memory or LDS has yet to read.
    VmemSgprOverwritten "vmem-sgpr-overwritten";
    /// The VALU overwrites an SGPR that a scalar load has yet to read.
    SmemSgprOverwritten "smem-sgpr-overwritten";
    /// The VALU overwrites EXEC, which another unit has yet to read.
    ExecReadToCmpx "exec-read-to-cmpx";
    /// An LDS access and a vector memory access have a branch between them.
    LdsBranchVmem "lds-branch-vmem";
    /// `s_denorm_mode` follows a float atomic.
    FloatAtomicToDenormMode "float-atomic-to-denorm-mode" from Gfx10 to Gfx10;
    /// `v_permlane` follows `v_cmpx`, and may run under the old EXEC.
    CmpxToPermlane "cmpx-to-permlane" from Gfx11;
    /// The VALU reads a transcendental result, and nothing holds it back.
    TranscendentalResult "transcendental-result";
    /// SGPRs that the VALU has read as a lane mask are written, and then read.
    MaskOverwritten "mask-overwritten" from Gfx11 to Gfx11 in wave 64;
    /// One of a pair of SGPRs that the VALU has ever read is written, and then read.
    SgprOverwritten "sgpr-overwritten";
    /// The VALU reads two fresh results between which EXEC changed.
    PartialForwarding "partial-forwarding" from Gfx11 to Gfx11 in wave 64;
    /// The message that frees the VGPRs does not follow an `s_nop`.
    DeallocWithoutNop "dealloc-without-nop" from Gfx11;
    /// A WMMA takes the result of the one before as a factor, or as a sparse one's indices.
    WmmaResult "wmma-result" from Gfx11;
}

impl Hazard {
    /// Whether a wait on a counter cures it.
    pub fn is_missing_wait(self) -> bool {
        use Hazard::*;
        matches!(
            self,
            UseBeforeWait
                | OverwriteBeforeWait
                | OverwriteStoreData
                | LdsBeforeWait
                | VcczDuringScalarLoad
                | ReturnBeforeWait
        )
    }

    /// Whether it holds only while accesses may be replayed (XNACK).
    pub fn needs_replay(self) -> bool {
        matches!(
            self,
            Hazard::ScalarClauseReplay | Hazard::VectorClauseReplay
        )
    }
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A bit for each [`Hazard`].
#[derive(Clone, Copy)]
pub(crate) struct HazardSet(u64);

const _: () = assert!(Hazard::ALL.len() <= u64::BITS as usize);

impl HazardSet {
    pub const EMPTY: HazardSet = HazardSet(0);

    pub const fn with(self, hazard: Hazard) -> HazardSet {
        HazardSet(self.0 | 1 << hazard as u32)
    }

    pub const fn union(self, other: HazardSet) -> HazardSet {
        HazardSet(self.0 | other.0)
    }

    #[inline]
    pub const fn contains(self, hazard: Hazard) -> bool {
        self.0 == self.with(hazard).0
    }
}
