//! Registers and constants.

use crate::{Generation, InstructionSet, Type};

/// A register by its number as a source: SGPRs from 0, then the named ones, VGPRs from 256 and
/// AGPRs from 512.
///
/// M0 and NULL have GFX10's numbers everywhere. What 102 to 111 are depends on the instruction set.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct Register(pub u16);

impl Register {
    /// In GFX8 and GFX9; see [`InstructionSet::flat_scratch`].
    pub const FLAT_SCRATCH: Register = Register(102);

    pub const VCC: Register = Register(106);
    /// From GFX9 on.
    pub const TTMP0: Register = Register(108);
    pub const M0: Register = Register(124);
    /// From GFX10 on. It reads as 0 at any width, and forgets what is written.
    pub const NULL: Register = Register(125);
    pub const EXEC: Register = Register(126);
    // The rest can only be read.
    pub const SHARED_BASE: Register = Register(235);
    pub const SHARED_LIMIT: Register = Register(236);
    pub const PRIVATE_BASE: Register = Register(237);
    pub const PRIVATE_LIMIT: Register = Register(238);
    pub const EXITING_WAVE_ID: Register = Register(239);
    pub const VCCZ: Register = Register(251);
    pub const EXECZ: Register = Register(252);
    pub const SCC: Register = Register(253);
    pub const V0: Register = Register(256);
    pub const A0: Register = Register(512);

    pub const fn sgpr(index: u16) -> Register {
        Register(index)
    }

    pub const fn vgpr(index: u16) -> Register {
        Register(Register::V0.0 + index)
    }

    /// A VGPR or an AGPR.
    pub const fn is_vector(self) -> bool {
        self.0 >= Register::V0.0
    }

    pub const fn is_accumulator(self) -> bool {
        self.0 >= Register::A0.0
    }

    pub const fn is_read_only(self) -> bool {
        self.0 >= 128 && !self.is_vector()
    }

    /// The even one of the pair that it belongs to.
    pub const fn pair(self) -> Register {
        Register(self.0 - self.0 % 2)
    }

    /// The number within its own file: 3 for both `s3` and `v3`.
    pub const fn index(self) -> u16 {
        self.0 % Register::V0.0
    }
}

impl InstructionSet {
    /// The pair `flat_scratch`, where it is among the scalar registers.
    pub const fn flat_scratch(self) -> Option<Register> {
        match self.generation() {
            Generation::Gfx7 => Some(Register(104)),
            Generation::Gfx8 | Generation::Gfx9 => Some(Register::FLAT_SCRATCH),
            _ => None,
        }
    }

    /// Pairs whose halves are written with `_lo` and `_hi`.
    pub(crate) fn named_pairs(self) -> impl Iterator<Item = (&'static str, Register)> + Clone {
        let generation = self.generation();
        let at = |is_there: bool, number| is_there.then_some(Register(number));
        let pairs = [
            ("vcc", Some(Register::VCC)),
            ("exec", Some(Register::EXEC)),
            ("flat_scratch", self.flat_scratch()),
            (
                "xnack_mask",
                at(
                    matches!(generation, Generation::Gfx8 | Generation::Gfx9),
                    104,
                ),
            ),
            ("tba", at(generation < Generation::Gfx9, 108)),
            ("tma", at(generation < Generation::Gfx9, 110)),
        ];
        pairs
            .into_iter()
            .filter_map(|(name, register)| Some((name, register?)))
    }

    /// The register files that are written with numbers: prefix, first register and size.
    pub(crate) fn files(self) -> [(&'static str, Register, u16); 4] {
        let temporaries = if self.generation() < Generation::Gfx9 {
            12
        } else {
            16
        };
        let accumulators = if self == InstructionSet::Gfx908 || self.has_unified_registers() {
            256
        } else {
            0
        };
        [
            ("v", Register::V0, 256),
            ("s", Register(0), self.sgprs()),
            ("ttmp", Register(Register::M0.0 - temporaries), temporaries),
            ("a", Register::A0, accumulators),
        ]
    }
}

/// Values that are printed with the prefix `src_`, and have whatever width their reader wants.
pub(crate) const READ_ONLY: [(&str, Register); 8] = [
    ("shared_base", Register::SHARED_BASE),
    ("shared_limit", Register::SHARED_LIMIT),
    ("private_base", Register::PRIVATE_BASE),
    ("private_limit", Register::PRIVATE_LIMIT),
    ("pops_exiting_wave_id", Register::EXITING_WAVE_ID),
    ("vccz", Register::VCCZ),
    ("execz", Register::EXECZ),
    ("scc", Register::SCC),
];

/// A constant that fits in the source field itself: an integer from -16 to 64, or one of nine
/// floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inline(u8);

/// The inline floats in the order of their codes: text, and bits as f16, f32 and f64.
const FLOATS: [(&str, u16, u32, u64); 9] = [
    ("0.5", 0x3800, 0.5f32.to_bits(), 0.5f64.to_bits()),
    ("-0.5", 0xb800, (-0.5f32).to_bits(), (-0.5f64).to_bits()),
    ("1.0", 0x3c00, 1f32.to_bits(), 1f64.to_bits()),
    ("-1.0", 0xbc00, (-1f32).to_bits(), (-1f64).to_bits()),
    ("2.0", 0x4000, 2f32.to_bits(), 2f64.to_bits()),
    ("-2.0", 0xc000, (-2f32).to_bits(), (-2f64).to_bits()),
    ("4.0", 0x4400, 4f32.to_bits(), 4f64.to_bits()),
    ("-4.0", 0xc400, (-4f32).to_bits(), (-4f64).to_bits()),
    ("0.15915494", 0x3118, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882),
];
const FIRST_FLOAT: u8 = 240;

impl Inline {
    pub(crate) const TURNS_PER_RADIAN: Inline = Inline(248);

    pub const fn integer(value: i64) -> Option<Inline> {
        match value {
            0..=64 => Some(Inline(128 + value as u8)),
            -16..0 => Some(Inline((192 - value) as u8)),
            _ => None,
        }
    }

    /// The inline constant, if any, that an operand of type `ty` reads as `bits`. Bits beyond the
    /// type are ignored.
    pub fn from_bits(bits: u64, ty: Type) -> Option<Inline> {
        let unused = 64 - value_width(ty);
        if let Some(integer) = Inline::integer((bits << unused) as i64 >> unused) {
            return Some(integer);
        }
        // A 16-bit integer operand sees the low half of the f32, which is of no use.
        let mut floats = (FIRST_FLOAT..FIRST_FLOAT + FLOATS.len() as u8)
            .map(Inline)
            .filter(|_| ty != Type::B16);
        floats.find(|float| float.bits(ty) << unused == bits << unused)
    }

    /// What an operand of type `ty` reads, extended to 64 bits by its sign if it is an integer.
    pub fn bits(self, ty: Type) -> u64 {
        match self.0 {
            ..=192 => u64::from(self.0 - 128),
            193..FIRST_FLOAT => (192 - i64::from(self.0)) as u64,
            _ => {
                let (_, half, single, double) = FLOATS[usize::from(self.0 - FIRST_FLOAT)];
                match ty {
                    Type::F16 | Type::PackedF16 => half.into(),
                    Type::SplatF16 => u64::from(half) << 16 | u64::from(half),
                    Type::BF16 | Type::PackedBF16 => (single >> 16).into(),
                    _ if value_width(ty) == 64 => double,
                    _ => single.into(),
                }
            }
        }
    }

    pub(crate) fn code(self) -> u8 {
        self.0
    }

    pub(crate) fn from_code(code: u16) -> Option<Inline> {
        matches!(code, 128..=208 | 240..=248).then_some(Inline(code as u8))
    }

    /// The float that its 32-bit spelling reads back as.
    pub(crate) fn printed_value(self) -> Option<f64> {
        self.float_text(Type::F32)?.parse().ok()
    }

    pub(crate) fn float_text(self, ty: Type) -> Option<&'static str> {
        let (text, ..) = FLOATS[usize::from(self.0.checked_sub(FIRST_FLOAT)?)];
        Some(
            if self == Inline::TURNS_PER_RADIAN && value_width(ty) == 64 {
                "0.15915494309189532"
            } else {
                text
            },
        )
    }
}

/// How many bits of a constant an operand of this type uses.
pub(crate) fn value_width(ty: Type) -> u32 {
    match ty {
        Type::B16 | Type::F16 | Type::BF16 | Type::Literal16 => 16,
        Type::B64 | Type::I64 | Type::F64 | Type::Mask => 64,
        _ => 32,
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    /// An unused place, or an address that is written `off`.
    #[default]
    Off,
    /// `count` consecutive registers.
    Register {
        first: Register,
        count: u8,
    },
    Inline(Inline),
    /// The word that follows the instruction. An f64 operand takes it as its high half.
    Literal(u32),
}

impl Operand {
    pub const VCC: Operand = Operand::register(Register::VCC, 2);
    pub const VCC_LO: Operand = Operand::sgpr(Register::VCC.0, 1);
    pub const EXEC: Operand = Operand::register(Register::EXEC, 2);
    pub const M0: Operand = Operand::register(Register::M0, 1);
    pub const NULL: Operand = Operand::register(Register::NULL, 1);

    pub const fn register(first: Register, count: u8) -> Operand {
        Operand::Register { first, count }
    }

    pub const fn sgpr(first: u16, count: u8) -> Operand {
        Operand::register(Register::sgpr(first), count)
    }

    pub const fn vgpr(first: u16, count: u8) -> Operand {
        Operand::register(Register::vgpr(first), count)
    }

    /// A constant for any 32-bit operand: inline if it can be, else a literal.
    pub fn b32(bits: u32) -> Operand {
        Inline::from_bits(bits.into(), Type::B32).map_or(Operand::Literal(bits), Operand::Inline)
    }

    /// The constant that an operand of type `ty` reads as `bits`: inline if it can be, else a
    /// literal. `None` for a 64-bit value that no literal gives.
    pub fn constant(bits: u64, ty: Type) -> Option<Operand> {
        if let Some(inline) = Inline::from_bits(bits, ty).filter(|_| !ty.is_literal()) {
            return Some(Operand::Inline(inline));
        }
        let literal = Operand::Literal(match (ty, value_width(ty)) {
            (Type::F64, _) => (bits >> 32) as u32,
            (_, 16) => u32::from(bits as u16),
            _ => bits as u32,
        });
        (value_width(ty) < 64 || literal.constant_bits(ty) == Some(bits)).then_some(literal)
    }

    /// What an operand of type `ty` reads, if this is a constant.
    pub fn constant_bits(self, ty: Type) -> Option<u64> {
        match (self, ty) {
            (Operand::Inline(inline), _) => Some(inline.bits(ty)),
            (Operand::Literal(word), Type::F64) => Some(u64::from(word) << 32),
            (Operand::Literal(word), Type::I64) => Some(word as i32 as u64),
            (Operand::Literal(word), _) => Some(word.into()),
            _ => None,
        }
    }

    /// The numbers of the registers named, as in [`Register`]. Empty for a constant, and for NULL.
    #[inline]
    pub fn registers(self) -> std::ops::Range<u16> {
        match self {
            Operand::Register { first, count } if first != Register::NULL => {
                first.0..first.0.saturating_add(count.into())
            }
            _ => 0..0,
        }
    }

    /// Whether the two have a register in common.
    #[inline]
    pub fn overlaps(self, other: Operand) -> bool {
        let own = self.registers();
        let other = other.registers();
        own.start < other.end && other.start < own.end
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Operand::Register { first, .. } if first.is_vector())
    }

    pub fn is_accumulator(self) -> bool {
        matches!(self, Operand::Register { first, .. } if first.is_accumulator())
    }

    pub fn is_null(self) -> bool {
        matches!(
            self,
            Operand::Register {
                first: Register::NULL,
                ..
            }
        )
    }

    pub fn is_scalar_register(self) -> bool {
        matches!(self, Operand::Register { first, .. } if !first.is_vector())
    }
}
