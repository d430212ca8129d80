//! What a processor can do, and what it gets wrong, by name.
//!
//! A row with `from` or `to` holds for every processor of those generations. The others are given
//! to single processors in `processor.rs`.

use crate::Generation;
use crate::generation::optional;

macro_rules! flag_table {
    ($(#[doc = $set_doc:literal])* $set:ident, numbered by $bit:ident {
        $($(#[doc = $doc:literal])* $name:ident $(from $from:ident)? $(to $to:ident)?;)*
    }) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum $bit { $($name),* }

        bitflags::bitflags! {
            $(#[doc = $set_doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub struct $set: u64 {
                $($(#[doc = $doc])* const $name = 1 << $bit::$name as u32;)*
            }
        }

        impl $set {
            /// Those that every processor of `generation` has.
            pub(crate) const fn of(generation: Generation) -> $set {
                let mut set = $set::empty();
                $(if generation.is_within(optional!($(Generation::$from)?), optional!($(Generation::$to)?)) {
                    set = set.union($set::$name);
                })*
                set
            }
        }
    };
}

flag_table! {
    /// What some processors have. Whether one has an instruction is for the instruction table to
    /// say: see [`Dialect::has`](crate::Dialect::has).
    Features, numbered by FeatureBit {
        // Waves and work-groups.

        /// A wave can have 32 lanes, and does unless its kernel asks for 64.
        WAVE32 from Gfx10;
        /// Compute units come in pairs, each with its own cache, and a work-group may span a pair.
        WORKGROUP_PROCESSORS;
        /// Work-groups can be launched in clusters, by a dispatch packet of another kind.
        CLUSTERS;
        /// A SIMD has slots for 20 waves, and hands out VGPRs in steps of half the usual size.
        TWENTY_WAVES;
        /// The hardware notices most dependences between instructions, so that code need not count
        /// wait states.
        INTERLOCKS from Gfx10;
        /// A wave may wait at a barrier while it has accesses outstanding.
        BARRIER_BACK_OFF from Gfx10;
        /// The descriptor can ask for loads that return in order, and for forward progress.
        ORDERING_MODES from Gfx10;
        /// The descriptor can ask for round-robin scheduling of waves.
        ROUND_ROBIN from Gfx12;
        /// The descriptor says how much code to prefetch.
        PREFETCH_SIZE from Gfx11;
        /// The trap handler finds the queue by itself, so kernels need not pass its address.
        TRAP_DOORBELL from Gfx9;
        /// A work-item's three coordinates share v0, at ten bits each.
        PACKED_ITEM_IDS from Gfx11;
        /// The ids of the work-group and the wave arrive in the trap handler's registers.
        ARCHITECTED_SGPRS from Gfx12;
        /// The first arguments of a kernel can arrive in SGPRs.
        KERNARG_PRELOAD;

        // Registers.

        /// Every wave has all SGPRs, whatever its descriptor asks for.
        ALL_SGPRS from Gfx10;
        /// A pair of SGPRs can be reserved for the mask of accesses to replay.
        XNACK_MASK from Gfx8;
        /// The register `null`, which discards a result.
        NULL_REGISTER from Gfx10;
        /// Accumulation registers (AGPRs), for the matrix instructions.
        ACCUMULATORS;
        /// VGPRs and AGPRs are cut from one file.
        UNIFIED_REGISTERS;
        /// The file of VGPRs is half as large again as usual.
        LARGE_VGPR_FILE;
        /// A wave can address 1,024 VGPRs.
        VGPRS_1024;
        /// The halves of a wave of 64 can share VGPRs.
        SHARED_VGPRS from Gfx10 to Gfx11;
        /// Each half of a VGPR is a register of its own.
        HALF_REGISTERS from Gfx11;
        /// A wave can give up its VGPRs before it ends, by a message.
        VGPR_DEALLOCATION from Gfx11;
        /// The hardware register `SHADER_CYCLES` counts clock cycles.
        SHADER_CYCLES from Gfx10;
        /// That count has 64 bits, in two hardware registers, and not 20.
        SHADER_CYCLES_HIGH from Gfx12;

        // Arithmetic.

        /// Instructions on 16-bit numbers.
        HALF_ARITHMETIC from Gfx8;
        /// SDWA can read part of an SGPR too.
        SCALAR_SDWA from Gfx9 to Gfx10;
        /// A VOP3 instruction can have a literal.
        VOP3_LITERAL from Gfx10;
        /// Most vector instructions can read two scalar values, and not one.
        WIDE_CONSTANT_BUS from Gfx10;
        /// Two vector instructions can issue as one in wave32.
        VOPD from Gfx11;
        /// Both operations of a VOPD pair can read one VGPR through the same port.
        VOPD_SHARED_SOURCE from Gfx12;
        /// The IEEE and DX10 clamp modes can be switched. Without this, both are always on.
        IEEE_MODE to Gfx11;
        /// A mode in which an f16 result that overflows becomes the largest finite one.
        FP16_OVERFLOW from Gfx9;
        /// Minimum, maximum and median flush denormals if the mode says so.
        MIN_MAX_DENORMAL_MODE from Gfx9;
        /// LLVM hands `v_sin` and `v_cos` their argument without reducing it first.
        TRIG_WITHOUT_REDUCTION from Gfx9;
        /// AMD's manual gives `v_sin` and `v_cos` a result beyond 256 turns.
        TRIG_FULL_RANGE from Gfx10;
        /// The mixed-precision multiply-adds round twice. Elsewhere their opcodes are those of the
        /// fused ones.
        MAD_MIX;
        /// Before gfx90a, f64 and the FMA of f32 are several times as quick as on the others.
        FAST_DOUBLES;
        /// Matrix products of floats with a 10-bit fraction.
        XF32;
        /// 8-bit floats without infinities or a negative zero.
        FP8_FNUZ;
        /// 8-bit floats as the Open Compute Project defines them, under the same opcodes.
        FP8_OCP from Gfx12;

        // Memory.

        /// An access can be replayed after a page fault.
        XNACK;
        /// On-chip memory can have error-correcting codes.
        SRAMECC;
        /// One 64-bit address can lead to global memory, LDS or private memory.
        FLAT_ADDRESSING from Gfx7;
        /// Global memory takes accesses at any alignment.
        UNALIGNED_GLOBAL_ACCESS from Gfx7;
        /// So does LDS.
        UNALIGNED_LDS_ACCESS from Gfx9;
        /// A flat access to private memory can be wider than a word.
        WIDE_FLAT_SCRATCH from Gfx9;
        /// Registers say where LDS and private memory lie among the flat addresses.
        APERTURE_REGISTERS from Gfx9;
        /// `flat_scratch` holds an address, and not a size and an offset.
        FLAT_SCRATCH_POINTER from Gfx9;
        /// `flat_scratch` is a pair of hardware registers, and not of SGPRs.
        HIDDEN_FLAT_SCRATCH from Gfx10;
        /// The hardware sets up flat scratch, so kernels get no scratch buffer descriptor.
        ARCHITECTED_SCRATCH from Gfx11;
        /// A private address is checked only after its offset is added, so the part that is in a
        /// register may be negative.
        NEGATIVE_SCRATCH_BASE from Gfx12;
        /// A buffer descriptor for scratch checks no range, with the same effect.
        UNCHECKED_SCRATCH_BUFFER from Gfx9;
        /// A work-group can have 64 KiB of LDS, and not 32.
        LDS_64K from Gfx7;
        LDS_160K;
        LDS_320K;
        /// M0 limits the addresses of LDS.
        LDS_LIMIT_IN_M0 to Gfx8;
        /// Below system scope, every atomic works on fine-grained memory, even that of the host or
        /// another device.
        AGENT_SCOPE_REMOTE_ATOMICS from Gfx12;
        /// An atomic f32 sum in global memory keeps denormals.
        ATOMIC_F32_DENORMALS from Gfx11;

        // How an access says which caches to pass. Without any of these it has only `glc`.

        /// `sc0` and `sc1` number its scope.
        SCOPE_BITS;
        /// It has a field for its scope.
        SCOPE_FIELD from Gfx12;
        /// `dlc` passes the cache that a shader array shares.
        DLC_PASSES_L1 from Gfx10 to Gfx10;
        /// `dlc` keeps its data out of the last-level cache.
        DLC_NO_ALLOCATE from Gfx11 to Gfx11;
    }
}

flag_table! {
    /// What some processors get wrong, and code must work around. A fault that is about the
    /// distance between instructions is a [`Hazard`](crate::Hazard), and is here only if it changes
    /// how far.
    Faults, numbered by FaultBit {
        /// Waves start wrongly unless the descriptor asks for exactly 96 SGPRs.
        SGPR_INIT;
        /// A wave of 32 starts wrongly unless 16 SGPRs are filled.
        USER_SGPR_INIT;
        /// `s_trap 2` does nothing while the wave is privileged.
        PRIVILEGED_TRAP;
        /// A branch over exactly 63 words goes wrong.
        BRANCH_OVER_63;
        /// `s_getpc_b64` leaves out the sign of its 48 bits.
        UNSIGNED_GETPC from Gfx12;

        /// The flag that `v_div_scale_f64` gives is wrong.
        DIV_SCALE_FLAG to Gfx6;
        /// `v_frexp` and `v_fract_f64` take an infinity or a NaN apart like any number.
        FREXP_OF_NON_FINITE to Gfx6;
        /// A dot product cannot take `op_sel`.
        DOT_OP_SEL;
        /// `v_mad_u64_u32` and `v_mad_i64_i32` go wrong if their result overlaps a source.
        MAD64_OVERLAP;

        /// An LDS access with an offset goes wrong if the address in its register is negative.
        NEGATIVE_LDS_BASE to Gfx6;
        /// A wide flat access goes wrong if it leads to LDS and is not aligned to its size.
        MISALIGNED_FLAT_LDS;
        /// `ds_permute` and `ds_bpermute` reach only their own half of a wave of 64.
        HALF_WAVE_PERMUTE from Gfx10 to Gfx11;
        /// Every store must have system scope.
        STORE_SCOPE;
        /// A store of system scope can overtake earlier accesses.
        SYSTEM_STORE_OVERTAKES from Gfx12;
        /// Vector loads are counted in order, but may write their registers out of it.
        UNORDERED_LOAD_WRITES from Gfx12;
        /// A float atomic in global memory cannot return the old value.
        FLOAT_ATOMIC_RESULT;

        /// `setreg` needs two wait states before any use of the register, even by `s_rfe`.
        LATE_SETREG from Gfx8 to Gfx9;
        /// `salu-m0` also holds for `s_movrel`, loads into LDS, and the LDS accesses that add the
        /// lane's id.
        LATE_M0_INDEX from Gfx9 to Gfx9;
        /// `wide-store-data` needs one more wait state.
        LATE_STORE_DATA;
        /// `mfma-result` needs more wait states before the result is an addend.
        LATE_MFMA_ADDEND;
        /// `mfma-result` mostly needs one more wait state than on gfx942.
        LATE_MFMA_RESULT;
    }
}
