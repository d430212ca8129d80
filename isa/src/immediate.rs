//! The fields packed into `simm16`.

use crate::{Generation, Inst, Opcode};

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
    pub const NONE: WaitCount = WaitCount { vm: u8::MAX, exp: u8::MAX, lgkm: u8::MAX };
    pub const ALL: WaitCount = WaitCount { vm: 0, exp: 0, lgkm: 0 };

    /// The largest value of each field.
    pub fn limits(generation: Generation) -> WaitCount {
        let vm = if generation >= Generation::Gfx9 { 63 } else { 15 };
        WaitCount { vm, exp: 7, lgkm: if generation >= Generation::Gfx10 { 63 } else { 15 } }
    }

    /// A wait that satisfies both.
    #[must_use]
    pub fn min(self, other: WaitCount) -> WaitCount {
        WaitCount { vm: self.vm.min(other.vm), exp: self.exp.min(other.exp), lgkm: self.lgkm.min(other.lgkm) }
    }

    pub fn to_simm16(self, generation: Generation) -> u16 {
        let count = self.min(WaitCount::limits(generation));
        let [vm, exp, lgkm] = [count.vm, count.exp, count.lgkm].map(u16::from);
        if generation >= Generation::Gfx11 {
            vm << 10 | lgkm << 4 | exp
        } else {
            (vm >> 4) << 14 | lgkm << 8 | exp << 4 | vm & 15
        }
    }

    /// A field at its limit comes back as in [`WaitCount::NONE`].
    pub fn from_simm16(generation: Generation, bits: u16) -> WaitCount {
        let (vm, exp, lgkm) = if generation >= Generation::Gfx11 {
            (bits >> 10, bits, bits >> 4)
        } else {
            ((bits >> 14) << 4 | bits & 15, bits >> 4, bits >> 8)
        };
        let field = |bits: u16, limit: u8| if bits as u8 & limit == limit { u8::MAX } else { bits as u8 & limit };
        let limits = WaitCount::limits(generation);
        WaitCount { vm: field(vm, limits.vm), exp: field(exp, limits.exp), lgkm: field(lgkm, limits.lgkm) }
    }

    pub fn to_inst(self, generation: Generation) -> Inst {
        Inst::with_simm16(Opcode::s_waitcnt, self.to_simm16(generation))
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

    pub(crate) const NAMED: [(&str, u8); 12] = [
        ("HW_REG_MODE", Self::MODE),
        ("HW_REG_STATUS", Self::STATUS),
        ("HW_REG_TRAPSTS", Self::TRAP_STATUS),
        ("HW_REG_HW_ID", Self::HW_ID),
        ("HW_REG_GPR_ALLOC", 5),
        ("HW_REG_LDS_ALLOC", 6),
        ("HW_REG_IB_STS", 7),
        ("HW_REG_SH_MEM_BASES", Self::MEMORY_BASES),
        ("HW_REG_TBA_LO", 16),
        ("HW_REG_TBA_HI", 17),
        ("HW_REG_TMA_LO", 18),
        ("HW_REG_TMA_HI", 19),
    ];

    pub fn to_simm16(self) -> u16 {
        u16::from(self.register & 63) | u16::from(self.offset & 31) << 6 | u16::from(self.width.wrapping_sub(1)) << 11
    }

    pub fn from_simm16(bits: u16) -> HardwareField {
        HardwareField { register: bits as u8 & 63, offset: (bits >> 6) as u8 & 31, width: (bits >> 11) as u8 + 1 }
    }
}

/// The messages of `s_sendmsg` that take no operation.
pub(crate) const MESSAGES: [(&str, u16); 8] = [
    ("MSG_INTERRUPT", 1),
    ("MSG_SAVEWAVE", 4),
    ("MSG_STALL_WAVE_GEN", 5),
    ("MSG_HALT_WAVES", 6),
    ("MSG_ORDERED_PS_DONE", 7),
    ("MSG_EARLY_PRIM_DEALLOC", 8),
    ("MSG_GS_ALLOC_REQ", 9),
    ("MSG_GET_DOORBELL", 10),
];

/// The operands that `gpr_idx(...)` can name, with their bits.
pub(crate) const INDEXED_OPERANDS: [(&str, u16); 4] = [("SRC0", 1), ("SRC1", 2), ("SRC2", 4), ("DST", 8)];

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
        let mask = |shift: u16| (offset >> shift) as u8 & 31;
        match offset >> 8 {
            0x80 => Some(Swizzle::Quad(offset as u8)),
            ..0x80 => Some(Swizzle::Masks { and: mask(0), or: mask(5), xor: mask(10) }),
            _ => None,
        }
    }

    pub fn to_offset(self) -> u16 {
        match self {
            Swizzle::Quad(lanes) => 0x8000 | u16::from(lanes),
            Swizzle::Masks { and, or, xor } => u16::from(and) | u16::from(or) << 5 | u16::from(xor) << 10,
        }
    }
}
