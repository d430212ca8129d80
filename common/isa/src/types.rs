//! The types of operands.

/// What an operand holds. `B` types are integers or plain bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    B16,
    B32,
    B64,
    /// Differs from `B64` only in that a literal is extended by its sign.
    I64,
    B96,
    B128,
    B192,
    B256,
    B512,
    B1024,
    F16,
    BF16,
    F32,
    F64,
    PackedB16,
    PackedF16,
    PackedBF16,
    /// Two f16, where an inline float stands in both halves rather than in the low one.
    SplatF16,
    PackedF32,
    /// A matrix spread over the wave: so many bits a lane in wave32, and half as many in wave64.
    Tile64,
    Tile128,
    Tile256,
    /// One AGPR.
    Accumulator,
    /// One bit per lane, in scalar registers.
    Mask,
    /// An operand of a vector instruction that cannot be a VGPR.
    Scalar32,
    /// An operand of a vector instruction that must be a VGPR.
    Vector32,
    /// A half-precision number that always follows the instruction as a literal.
    Literal16,
    /// A word that always follows the instruction as a literal.
    Literal32,
    /// Each lane's address, index or offset. The instruction's other fields decide how many VGPRs
    /// it takes.
    Address,
    /// A 64-bit address in SGPRs.
    Base,
    /// A buffer descriptor in four SGPRs.
    Resource,
    /// A scalar byte offset.
    Offset,
}

impl Type {
    /// Registers taken in a wave of `wave_size` lanes. `Address` counts as one.
    #[inline]
    pub const fn dwords(self, wave_size: u32) -> u8 {
        match self {
            Type::B64 | Type::I64 | Type::F64 | Type::PackedF32 | Type::Base => 2,
            Type::B96 => 3,
            Type::B128 | Type::Resource => 4,
            Type::B192 => 6,
            Type::B256 => 8,
            Type::B512 => 16,
            Type::B1024 => 32,
            Type::Tile64 => (64 / wave_size) as u8,
            Type::Tile128 => (128 / wave_size) as u8,
            Type::Tile256 => (256 / wave_size) as u8,
            Type::Mask => (wave_size / 32) as u8,
            _ => 1,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(
            self,
            Type::F16 | Type::F32 | Type::F64 | Type::PackedF16 | Type::SplatF16 | Type::PackedF32
        )
    }

    /// Whether it takes half a register.
    pub const fn is_half(self) -> bool {
        matches!(self, Type::B16 | Type::F16 | Type::BF16)
    }

    pub const fn is_literal(self) -> bool {
        matches!(self, Type::Literal16 | Type::Literal32)
    }

    /// Whether a memory instruction uses this operand to find its address, as opposed to storing
    /// it.
    pub const fn is_addressing(self) -> bool {
        matches!(
            self,
            Type::Address | Type::Base | Type::Resource | Type::Offset
        )
    }
}
