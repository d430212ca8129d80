//! The fields packed into `simm16`.

use std::ops::RangeInclusive;

use crate::bits::{Field, NONE, bits};
use crate::{Access, Generation, Inst, InstructionSet, Opcode};

/// What `s_waitcnt` waits for: until at most this many operations of each kind are outstanding.
///
/// A count that is too large for its field means no wait, since the counter cannot get that high.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitCount {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl WaitCount {
    pub const NONE: WaitCount = WaitCount {
        vm: u8::MAX,
        exp: u8::MAX,
        lgkm: u8::MAX,
    };
    pub const ALL: WaitCount = WaitCount {
        vm: 0,
        exp: 0,
        lgkm: 0,
    };

    /// The largest value of each field.
    pub fn limits(generation: Generation) -> WaitCount {
        let vm = if generation >= Generation::Gfx9 {
            63
        } else {
            15
        };
        WaitCount {
            vm,
            exp: 7,
            lgkm: if generation >= Generation::Gfx10 {
                63
            } else {
                15
            },
        }
    }

    /// A wait that satisfies both.
    #[must_use]
    pub fn min(self, other: WaitCount) -> WaitCount {
        WaitCount {
            vm: self.vm.min(other.vm),
            exp: self.exp.min(other.exp),
            lgkm: self.lgkm.min(other.lgkm),
        }
    }

    pub fn to_simm16(self, generation: Generation) -> u16 {
        let count = self.min(WaitCount::limits(generation));
        let fields = WaitFields::of(generation);
        let vm =
            fields.vm_low.put(count.vm) | fields.vm_high.put(count.vm >> WaitFields::VM_LOW_BITS);
        (vm | fields.exp.put(count.exp) | fields.lgkm.put(count.lgkm)) as u16
    }

    /// A field at its limit comes back as in [`WaitCount::NONE`].
    pub fn from_simm16(generation: Generation, simm16: u16) -> WaitCount {
        let fields = WaitFields::of(generation);
        let get = |field: Field| field.get(simm16.into()) as u8;
        let below = |count: u8, limit: u8| if count == limit { u8::MAX } else { count };
        let limits = WaitCount::limits(generation);
        WaitCount {
            vm: below(
                get(fields.vm_low) | get(fields.vm_high) << WaitFields::VM_LOW_BITS,
                limits.vm,
            ),
            exp: below(get(fields.exp), limits.exp),
            lgkm: below(get(fields.lgkm), limits.lgkm),
        }
    }

    pub fn to_inst(self, generation: Generation) -> Inst {
        Inst::with_simm16(Opcode::s_waitcnt, self.to_simm16(generation))
    }
}

/// Where the counts lie in `simm16`. GFX9 widened `vm` by a second field.
struct WaitFields {
    vm_low: Field,
    vm_high: Field,
    exp: Field,
    lgkm: Field,
}

impl WaitFields {
    const VM_LOW_BITS: u8 = 4;

    fn of(generation: Generation) -> WaitFields {
        let oldest = WaitFields {
            vm_low: bits(0, Self::VM_LOW_BITS),
            vm_high: NONE,
            exp: bits(4, 3),
            lgkm: bits(8, 4),
        };
        match generation {
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => oldest,
            Generation::Gfx9 => WaitFields {
                vm_high: bits(14, 2),
                ..oldest
            },
            Generation::Gfx10 => WaitFields {
                vm_high: bits(14, 2),
                lgkm: bits(8, 6),
                ..oldest
            },
            Generation::Gfx11 | Generation::Gfx12 => WaitFields {
                vm_low: bits(10, Self::VM_LOW_BITS),
                vm_high: bits(14, 2),
                exp: bits(0, 3),
                lgkm: bits(4, 6),
            },
        }
    }
}

/// The bits of a hardware register that `s_getreg_b32` and `s_setreg_b32` reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HardwareField {
    pub register: u8,
    pub offset: u8,
    /// From 1 to 32.
    pub width: u8,
}

impl HardwareField {
    pub const MODE: u8 = 1;
    pub const STATUS: u8 = 2;
    pub const TRAP_STATUS: u8 = 3;
    pub const HW_ID: u8 = 4;
    pub const MEMORY_BASES: u8 = 15;

    pub const XCC_ID: u8 = 20;
    /// From GFX10 on.
    pub const FLAT_SCRATCH_LOW: u8 = 20;
    pub const FLAT_SCRATCH_HIGH: u8 = 21;
    pub const HW_ID1: u8 = 23;
    pub const HW_ID2: u8 = 24;
    pub const SHADER_CYCLES: u8 = 29;
    pub const SHADER_CYCLES_HIGH: u8 = 30;

    const REGISTER: Field = bits(0, 6);
    const OFFSET: Field = bits(6, 5);
    /// The width less one.
    const LAST_BIT: Field = bits(11, 5);

    pub(crate) fn names(set: InstructionSet) -> Vec<(&'static str, u8)> {
        use InstructionSet::*;
        #[rustfmt::skip]
        let names = [
            ("HW_REG_MODE", Self::MODE, Gfx6..=Gfx1150),
            ("HW_REG_STATUS", Self::STATUS, Gfx6..=Gfx1150),
            ("HW_REG_TRAPSTS", Self::TRAP_STATUS, Gfx6..=Gfx1150),
            ("HW_REG_HW_ID", Self::HW_ID, Gfx6..=Gfx950),
            ("HW_REG_GPR_ALLOC", 5, Gfx6..=Gfx1150),
            ("HW_REG_LDS_ALLOC", 6, Gfx6..=Gfx1150),
            ("HW_REG_IB_STS", 7, Gfx6..=Gfx12),
            ("HW_REG_SH_MEM_BASES", Self::MEMORY_BASES, Gfx900..=Gfx1150),
            ("HW_REG_TBA_LO", 16, Gfx900..=Gfx1030),
            ("HW_REG_TBA_HI", 17, Gfx900..=Gfx1030),
            ("HW_REG_TMA_LO", 18, Gfx900..=Gfx1030),
            ("HW_REG_TMA_HI", 19, Gfx900..=Gfx1030),
            ("HW_REG_XCC_ID", Self::XCC_ID, Gfx942..=Gfx950),
            ("HW_REG_SQ_PERF_SNAPSHOT_DATA", 21, Gfx942..=Gfx950),
            ("HW_REG_SQ_PERF_SNAPSHOT_DATA1", 22, Gfx942..=Gfx950),
            ("HW_REG_SQ_PERF_SNAPSHOT_PC_LO", 23, Gfx942..=Gfx950),
            ("HW_REG_SQ_PERF_SNAPSHOT_PC_HI", 24, Gfx942..=Gfx950),
            ("HW_REG_FLAT_SCR_LO", Self::FLAT_SCRATCH_LOW, Gfx1010..=Gfx1150),
            ("HW_REG_FLAT_SCR_HI", Self::FLAT_SCRATCH_HIGH, Gfx1010..=Gfx1150),
            ("HW_REG_XNACK_MASK", 22, Gfx1010..=Gfx1011),
            ("HW_REG_HW_ID1", Self::HW_ID1, Gfx1010..=Gfx1150),
            ("HW_REG_HW_ID", Self::HW_ID1, Gfx1010..=Gfx1030),
            ("HW_REG_HW_ID2", Self::HW_ID2, Gfx1010..=Gfx1150),
            ("HW_REG_POPS_PACKER", 25, Gfx1010..=Gfx1030),
            ("HW_REG_SHADER_CYCLES", Self::SHADER_CYCLES, Gfx1030..=Gfx1150),
            ("HW_REG_PERF_SNAPSHOT_PC_LO", 18, Gfx1100..=Gfx1150),
            ("HW_REG_PERF_SNAPSHOT_PC_HI", 19, Gfx1100..=Gfx1150),
            ("HW_REG_PERF_SNAPSHOT_DATA", 27, Gfx1100..=Gfx1150),
            ("HW_REG_WAVE_MODE", Self::MODE, Gfx12..=Gfx12),
            ("HW_REG_WAVE_STATUS", Self::STATUS, Gfx12..=Gfx12),
            ("HW_REG_WAVE_STATE_PRIV", 4, Gfx12..=Gfx12),
            ("HW_REG_WAVE_GPR_ALLOC", 5, Gfx12..=Gfx12),
            ("HW_REG_WAVE_LDS_ALLOC", 6, Gfx12..=Gfx12),
            ("HW_REG_PERF_SNAPSHOT_DATA", 10, Gfx12..=Gfx12),
            ("HW_REG_PERF_SNAPSHOT_PC_LO", 11, Gfx12..=Gfx12),
            ("HW_REG_PERF_SNAPSHOT_PC_HI", 12, Gfx12..=Gfx12),
            ("HW_REG_PERF_SNAPSHOT_DATA1", 15, Gfx12..=Gfx12),
            ("HW_REG_PERF_SNAPSHOT_DATA2", 16, Gfx12..=Gfx12),
            ("HW_REG_WAVE_EXCP_FLAG_PRIV", 17, Gfx12..=Gfx12),
            ("HW_REG_WAVE_EXCP_FLAG_USER", 18, Gfx12..=Gfx12),
            ("HW_REG_WAVE_TRAP_CTRL", 19, Gfx12..=Gfx12),
            ("HW_REG_WAVE_SCRATCH_BASE_LO", Self::FLAT_SCRATCH_LOW, Gfx12..=Gfx12),
            ("HW_REG_WAVE_SCRATCH_BASE_HI", Self::FLAT_SCRATCH_HIGH, Gfx12..=Gfx12),
            ("HW_REG_WAVE_HW_ID1", Self::HW_ID1, Gfx12..=Gfx12),
            ("HW_REG_WAVE_HW_ID2", Self::HW_ID2, Gfx12..=Gfx12),
            ("HW_REG_WAVE_SCHED_MODE", 26, Gfx12..=Gfx12),
            ("HW_REG_SHADER_CYCLES_LO", Self::SHADER_CYCLES, Gfx12..=Gfx12),
            ("HW_REG_SHADER_CYCLES_HI", Self::SHADER_CYCLES_HIGH, Gfx12..=Gfx12),
            ("HW_REG_WAVE_DVGPR_ALLOC_LO", 31, Gfx12..=Gfx12),
            ("HW_REG_WAVE_DVGPR_ALLOC_HI", 32, Gfx12..=Gfx12),
        ];
        names_in(set, names)
    }

    /// By its name, from which GFX12's may leave out `WAVE_`.
    pub(crate) fn register_named(set: InstructionSet, name: &str) -> Option<u8> {
        let is_meant = |known: &str| known == name || known.replace("WAVE_", "") == name;
        let found = Self::names(set)
            .into_iter()
            .find(|(known, _)| is_meant(known));
        found.map(|(_, register)| register)
    }

    pub fn to_simm16(self) -> u16 {
        (Self::REGISTER.put(self.register)
            | Self::OFFSET.put(self.offset)
            | Self::LAST_BIT.put(self.width.wrapping_sub(1))) as u16
    }

    pub fn from_simm16(simm16: u16) -> HardwareField {
        let get = |field: Field| field.get(simm16.into()) as u8;
        HardwareField {
            register: get(Self::REGISTER),
            offset: get(Self::OFFSET),
            width: get(Self::LAST_BIT) + 1,
        }
    }
}

fn names_in<T>(
    set: InstructionSet,
    names: impl IntoIterator<Item = (&'static str, T, RangeInclusive<InstructionSet>)>,
) -> Vec<(&'static str, T)> {
    names
        .into_iter()
        .filter(|(_, _, sets)| sets.contains(&set))
        .map(|(name, value, _)| (name, value))
        .collect()
}

/// The messages of `s_sendmsg` that take no operation.
pub(crate) fn messages(set: InstructionSet) -> Vec<(&'static str, u16)> {
    use InstructionSet::*;
    let names = [
        ("MSG_INTERRUPT", 1, Gfx6..=Gfx12),
        ("MSG_DEALLOC_VGPRS", 3, Gfx1100..=Gfx12),
        ("MSG_SAVEWAVE", 4, Gfx8..=Gfx1030),
        ("MSG_STALL_WAVE_GEN", 5, Gfx900..=Gfx1150),
        ("MSG_HALT_WAVES", 6, Gfx900..=Gfx1150),
        ("MSG_ORDERED_PS_DONE", 7, Gfx900..=Gfx1030),
        ("MSG_EARLY_PRIM_DEALLOC", 8, Gfx900..=Gfx1030),
        ("MSG_GS_ALLOC_REQ", 9, Gfx900..=Gfx12),
        ("MSG_GET_DOORBELL", 10, Gfx900..=Gfx1030),
        ("MSG_RTN_GET_DOORBELL", 128, Gfx1100..=Gfx12),
        ("MSG_RTN_GET_DDID", 129, Gfx1100..=Gfx12),
        ("MSG_RTN_GET_TMA", 130, Gfx1100..=Gfx12),
        ("MSG_RTN_GET_REALTIME", 131, Gfx1100..=Gfx12),
        ("MSG_RTN_SAVE_WAVE", 132, Gfx1100..=Gfx12),
        ("MSG_RTN_GET_TBA", 133, Gfx1100..=Gfx12),
        ("MSG_RTN_GET_TBA_TO_PC", 134, Gfx1100..=Gfx12),
        ("MSG_RTN_GET_SE_AID_ID", 135, Gfx12..=Gfx12),
        ("MSG_HS_TESSFACTOR", 2, Gfx1100..=Gfx12),
        ("MSG_GET_DDID", 11, Gfx1010..=Gfx1030),
    ];
    names_in(set, names)
}

/// Those that take one of [`MESSAGE_OPERATIONS`].
pub(crate) fn messages_with_operations(set: InstructionSet) -> Vec<(&'static str, u16)> {
    use InstructionSet::*;
    let names = [
        ("MSG_GS", 2, Gfx6..=Gfx1030),
        ("MSG_GS_DONE", 3, Gfx6..=Gfx1030),
        ("MSG_SYSMSG", 15, Gfx6..=Gfx12),
    ];
    names_in(set, names)
}

pub(crate) const MESSAGE_OPERATIONS: [(&str, u16); 8] = [
    ("GS_OP_NOP", 0),
    ("GS_OP_CUT", 1),
    ("GS_OP_EMIT", 2),
    ("GS_OP_EMIT_CUT", 3),
    ("SYSMSG_OP_ECC_ERR_INTERRUPT", 1),
    ("SYSMSG_OP_REG_RD", 2),
    ("SYSMSG_OP_HOST_TRAP_ACK", 3),
    ("SYSMSG_OP_TTRACE_PC", 4),
];

bitflags::bitflags! {
    /// The counters that `s_waitcnt_depctr` can wait to be 0. GFX12 calls it `s_wait_alu`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct AluWait: u16 {
        /// `sa_sdst`: the SALU's writes of SGPRs.
        const SALU_SGPRS = 0x0001;
        /// `va_vcc`
        const VALU_VCC = 0x0002;
        /// `vm_vsrc`: the reads of registers by vector memory and LDS.
        const MEMORY_SOURCES = 0x001c;
        /// `va_sdst`: the VALU's writes of SGPRs other than VCC.
        const VALU_SGPRS = 0x0e00;
        /// `va_vdst`
        const VALU_VGPRS = 0xf000;
    }
}

impl AluWait {
    /// What `inst` waits for.
    #[inline]
    pub fn of(inst: &Inst) -> AluWait {
        match inst.opcode {
            Opcode::s_waitcnt_depctr => AluWait::all()
                .iter()
                .filter(|field| inst.simm16 & field.bits() == 0)
                .collect(),
            _ => AluWait::empty(),
        }
    }

    pub fn to_inst(self) -> Inst {
        Inst::with_simm16(Opcode::s_waitcnt_depctr, !self.bits())
    }
}

/// The earlier instruction for which `s_delay_alu` holds one back. A number says how many of that
/// kind back it lies, from 1 for the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AluDelay {
    /// Up to 4.
    Valu(u16),
    /// Up to 3.
    Transcendental(u16),
    /// A scalar instruction just before.
    SaluCycle,
}

impl AluDelay {
    /// How many instructions can lie between the two that one `s_delay_alu` speaks for.
    pub const MOST_BETWEEN: usize = 4;

    /// Its index in `DELAYS`.
    fn code(self) -> u16 {
        match self {
            AluDelay::Valu(back) => back,
            AluDelay::Transcendental(back) => 4 + back,
            AluDelay::SaluCycle => 9,
        }
    }

    /// The `s_delay_alu` that holds back the instruction after it.
    pub fn to_inst(self) -> Inst {
        Inst::with_simm16(Opcode::s_delay_alu, self.code())
    }

    /// Has such an `s_delay_alu` also hold back a later instruction, with `between` others between
    /// the two.
    pub fn add_to(self, delay: &mut Inst, between: usize) {
        let [_, (_, skip_shift, ..), (_, second_shift, ..)] = DELAY_FIELDS;
        delay.simm16 |= (between as u16 + 1) << skip_shift | self.code() << second_shift;
    }
}

/// The instructions that an `s_delay_alu` holds back for a VALU result, counted from 0 for the one
/// after it.
pub fn delayed_for_valu(simm16: u16) -> impl Iterator<Item = usize> {
    let [first, skipped, second] =
        DELAY_FIELDS.map(|(_, lowest, width, _)| simm16 >> lowest & ((1 << width) - 1));
    let delays = [(0, first), (usize::from(skipped), second)];
    delays
        .into_iter()
        .filter(|(_, delay)| VALU_DELAYS.contains(delay))
        .map(|(position, _)| position)
}

/// The fields of `s_waitcnt_depctr`, each with its lowest bit and width. All ones is no wait.
pub(crate) const DEPENDENCIES: [(&str, u16, u16); 7] = [
    ("depctr_hold_cnt", 7, 1),
    ("depctr_sa_sdst", 0, 1),
    ("depctr_va_vdst", 12, 4),
    ("depctr_va_sdst", 9, 3),
    ("depctr_va_ssrc", 8, 1),
    ("depctr_va_vcc", 1, 1),
    ("depctr_vm_vsrc", 2, 3),
];

pub(crate) fn dependencies(set: InstructionSet) -> &'static [(&'static str, u16, u16)] {
    let [_hold_cnt, oldest @ ..] = &DEPENDENCIES;
    if set < InstructionSet::Gfx1030 {
        oldest
    } else {
        &DEPENDENCIES
    }
}

/// The numbers of those in `DELAYS` that wait for the VALU.
const VALU_DELAYS: RangeInclusive<u16> = 1..=8;

const DELAYS: &[&str] = &[
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];

/// The fields of `s_delay_alu`, each with its lowest bit, its width and the names of its values.
pub(crate) const DELAY_FIELDS: [(&str, u16, u16, &[&str]); 3] = [
    ("instid0", 0, 4, DELAYS),
    (
        "instskip",
        4,
        3,
        &["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"],
    ),
    ("instid1", 7, 4, DELAYS),
];

pub(crate) const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];

/// GFX12's temporal hints by number, after their prefix. An empty one has no name.
pub(crate) fn temporal_hints(
    access: Option<Access>,
    scope: u8,
) -> (&'static str, [&'static str; 8]) {
    let third = |name| if scope == 3 { "BYPASS" } else { name };
    match access {
        Some(Access::Atomic(_)) => (
            "TH_ATOMIC_",
            [
                "RT",
                "RETURN",
                "NT",
                "NT_RETURN",
                "CASCADE_RT",
                "",
                "CASCADE_NT",
                "",
            ],
        ),
        Some(Access::Store(_)) => (
            "TH_STORE_",
            [
                "RT",
                "NT",
                "HT",
                third("WB"),
                "NT_RT",
                "RT_NT",
                "NT_HT",
                "NT_WB",
            ],
        ),
        _ => (
            "TH_LOAD_",
            ["RT", "NT", "HT", third("LU"), "NT_RT", "RT_NT", "NT_HT", ""],
        ),
    }
}

/// The operands that `gpr_idx(...)` can name, with their bits.
pub(crate) const INDEXED_OPERANDS: [(&str, u16); 4] =
    [("SRC0", 1), ("SRC1", 2), ("SRC2", 4), ("DST", 8)];

/// The pattern of `ds_swizzle_b32`, which is its offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Swizzle {
    /// Two bits for each lane of a quad.
    Quad(u8),
    /// Within 32 lanes, each reads lane `((lane & and) | or) ^ xor`.
    Masks { and: u8, or: u8, xor: u8 },
}

impl Swizzle {
    /// `None` for the rotating and FFT patterns.
    pub fn from_offset(offset: u16) -> Option<Swizzle> {
        let mask = |lowest| bits(lowest, 5).get(offset.into()) as u8;
        match offset >> 8 {
            0x80 => Some(Swizzle::Quad(offset as u8)),
            ..0x80 => Some(Swizzle::Masks {
                and: mask(0),
                or: mask(5),
                xor: mask(10),
            }),
            _ => None,
        }
    }

    pub(crate) fn to_offset(self) -> u16 {
        match self {
            Swizzle::Quad(lanes) => 0x8000 | u16::from(lanes),
            Swizzle::Masks { and, or, xor } => {
                u16::from(and) | u16::from(or) << 5 | u16::from(xor) << 10
            }
        }
    }
}

/// The patterns that GFX9 added.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LaterSwizzle {
    Fft(u8),
    /// To the left if `direction` is 0, and to the right if it is 1.
    Rotate {
        direction: u8,
        lanes: u8,
    },
}

impl LaterSwizzle {
    const MASK: Field = bits(0, 5);
    const LANES: Field = bits(5, 5);
    const DIRECTION: Field = bits(10, 1);

    pub fn from_offset(offset: u16) -> Option<LaterSwizzle> {
        let get = |field: Field| field.get(offset.into()) as u8;
        let rotate = LaterSwizzle::Rotate {
            direction: get(Self::DIRECTION),
            lanes: get(Self::LANES),
        };
        [LaterSwizzle::Fft(get(Self::MASK)), rotate]
            .into_iter()
            .find(|pattern| pattern.to_offset() == offset)
    }

    pub fn to_offset(self) -> u16 {
        match self {
            LaterSwizzle::Fft(mask) => 0xe000 | Self::MASK.put(mask) as u16,
            LaterSwizzle::Rotate { direction, lanes } => {
                0xc000 | (Self::DIRECTION.put(direction) | Self::LANES.put(lanes)) as u16
            }
        }
    }
}
