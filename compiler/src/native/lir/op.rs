//! The operations of the low-level IR. Their text is derived, so a new one prints and parses as it
//! is declared.

use cranelift_entity::entity_impl;
use serde::{Deserialize, Serialize};
use wavekit_ir::{Global, Predicate};
use wavekit_isa::{Atomic, DppControl, Flags, Format, Inst, Opcode, Register, Select};

use super::memory::{Coherence, ExactAccess, Marker, Memory, Segment};
use super::notation::{self, is_default};
use crate::native::abi::{Input, Inputs};

/// A variable in private memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct FrameObject(u32);
entity_impl!(FrameObject, "object");

/// A matrix or dot product, of two factors and an addend. After those come a sparse product's
/// indices, or the scales of the factors.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub(crate) struct MatrixOrDot {
    #[serde(with = "notation::opcode")]
    pub opcode: Opcode,
    /// A bit for each factor whose integers have a sign.
    #[serde(default, skip_serializing_if = "is_default")]
    pub signed: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    pub clamps: bool,
    /// 16-bit sums lie in the high halves of their words.
    #[serde(default, skip_serializing_if = "is_default")]
    pub high_halves: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub broadcast: [u8; 3],
    /// Which byte of each further argument holds its scale.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scale_bytes: [u8; 2],
}

impl MatrixOrDot {
    /// The place of the addend among the node's arguments.
    pub const ADDEND: usize = 2;

    pub fn new(opcode: Opcode) -> Self {
        Self {
            opcode,
            signed: 0,
            clamps: false,
            high_halves: false,
            broadcast: [0; 3],
            scale_bytes: [0; 2],
        }
    }

    pub fn is_matrix(self) -> bool {
        self.opcode.info().format == Format::Mfma || self.opcode.info().has(Flags::MATRIX)
    }

    /// Without operands.
    pub fn instruction(self) -> Inst {
        let neg = self.signed;
        let op_sel = u8::from(self.high_halves) << 2;
        let mut inst = Inst {
            neg,
            op_sel,
            clamp: self.clamps,
            broadcast: self.broadcast,
            ..Inst::new(self.opcode, &[], &[])
        };
        if self.opcode.info().is_scaled_mfma() {
            inst.set_scale_bytes(self.scale_bytes);
        }
        inst
    }
}

/// A vector instruction with fields that few others have. After its sources comes the old value of
/// its result, if it writes only a part of that.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub(crate) struct Special {
    #[serde(with = "notation::opcode")]
    pub opcode: Opcode,
    /// The byte or half that a conversion reads, and the one that it writes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub source_part: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    pub result_part: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    pub truth_table: u8,
}

impl Special {
    pub fn new(opcode: Opcode) -> Self {
        Self {
            opcode,
            source_part: 0,
            result_part: 0,
            truth_table: 0,
        }
    }
}

/// What a vector instruction does to its sources and its result on the way. The masks have a bit
/// for each source.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub(crate) struct Modifiers {
    #[serde(default, skip_serializing_if = "is_default")]
    pub negated: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    pub absolute: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    pub parts: [Select; 2],
    #[serde(default, skip_serializing_if = "is_default")]
    pub sign_extended: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    pub high_halves: u8,
    /// The sources of `v_fma_mix_f32` that are halves.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mixed_halves: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    pub clamps: bool,
}

/// What a node does. A list in brackets names its arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub(crate) enum Op {
    // These are blockless.
    Constant(u64),
    Undefined,
    /// The address of an object in private memory.
    Frame(FrameObject),
    /// Where the arguments of a call go that do not fit in registers.
    StackTop,

    /// A block's. The entry block's are `Input` and `Argument` instead.
    Parameter,
    Input(Input),
    /// The word that the caller passed in this VGPR.
    Argument(u8),
    /// The word of this number among those that arrive in SGPRs: a function's `inreg` arguments, or
    /// the start of a kernel's.
    ScalarArgument(u8),

    // On words or pairs. A shift's amount is a word.
    Add,
    Sub,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Compare(Predicate),
    // On words or truth values.
    And,
    Or,
    Xor,
    // On words.
    Mul,
    MulHigh,
    MulHighSigned,
    /// The whole product of two words, as a pair.
    MulWide,
    MulWideSigned,
    Min,
    Max,
    MinSigned,
    MaxSigned,
    /// Extends the sign of this many low bits.
    SignExtend(u8),
    CountOnes,
    /// Gives -1 for 0, as does `TrailingZeros`.
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    /// (condition, if true, if false)
    Select,
    /// An instruction that only the vector unit has, on the sources of its row.
    Vector(#[serde(with = "notation::opcode")] Opcode),
    /// The same, with modifiers.
    Modified(#[serde(with = "notation::opcode")] Opcode, Modifiers),
    MatrixOrDot(MatrixOrDot),
    Special(Special),
    /// An instruction that only the scalar unit has. Its argument must be uniform.
    Scalar(#[serde(with = "notation::opcode")] Opcode),
    /// What a special scalar register holds.
    Register(Register),
    /// Where the function returns to.
    ReturnAddress,
    /// Some bits of a word, moved down and extended.
    Bits {
        start: u8,
        count: u8,
        is_signed: bool,
    },

    /// Its argument. See `Function::replace_with_copy`.
    Copy,
    /// Joins its arguments, lowest first.
    Collect,
    /// The words of its argument from this one on.
    Extract(u8),
    /// A further result of the node that is its argument, which it follows in the block.
    Result(u8),
    /// Its argument, for use outside this many of the loops around it. See `opt::loop_exit_values`.
    LoopExitValue(u32),
    /// (words, index): the word at a run-time index.
    ReadIndexed,
    /// (words, index, word)
    WriteIndexed,
    /// The address of a symbol.
    Address(Global),
    /// The high half of a segment's flat addresses. Where no register has it, the argument leads to
    /// it.
    Aperture(Segment),
    /// Its argument, as a flat address that leads into global memory.
    FromGlobal,
    /// Its argument, as a number that says nothing about any segment.
    Opaque,
    /// The lane's address of the stack's end, which `GrowStack` moves to its uniform argument.
    StackEnd,
    GrowStack,

    /// (address)
    Load(Memory),
    /// (address, data)
    Store(Memory),
    /// (address, data)
    Atomic(Atomic, Memory),
    /// (address, new, expected)
    CompareSwap(Memory),
    Exact(ExactAccess),
    Marker(Marker),

    ReadFirstLane,
    /// (word, lane)
    ReadLane,
    /// (word, lane, old)
    WriteLane,
    /// (word, word for the inactive lanes). Only a `WholeWave` sees the second.
    SetInactive,
    /// Its argument, worked out with all lanes active. See `isel::whole_wave`.
    WholeWave,
    /// The mask of the active lanes in which its argument is true.
    Ballot,
    /// A DS instruction that moves words between lanes, with its offset.
    Permute(#[serde(with = "notation::opcode")] Opcode, u16),
    /// (old, source, selectors...): one of the `v_permlane` instructions, with its `op_sel`.
    PermuteLanes(#[serde(with = "notation::opcode")] Opcode, u8),
    /// (first, second): one that exchanges lanes of two words. `Result(1)` is the second.
    SwapLanes(#[serde(with = "notation::opcode")] Opcode, u8),
    /// (old, source)
    Dpp {
        control: DppControl,
        row_mask: u8,
        bank_mask: u8,
        bound_ctrl: bool,
    },
    /// A scalar instruction with an effect, and its immediate. An argument beyond its sources goes
    /// in M0.
    Effect(#[serde(with = "notation::opcode")] Opcode, u16),
    /// Writes caches back or empties them.
    Cache(#[serde(with = "notation::opcode")] Opcode, Coherence),
    /// Takes the inputs that it passes on, the argument words, and an indirect call's target. The
    /// `Result`s are words.
    Call {
        target: Option<Global>,
        inputs: Inputs,
        /// How many of the argument words, from the first, go in SGPRs.
        #[serde(default, skip_serializing_if = "is_default")]
        scalar_words: u8,
    },
    /// An index into `Function::assembly`. The outputs are `Result`s.
    Asm(u32),
}

impl Op {
    /// Whether its node stands in no block. Each user makes the value afresh, or holds it as an
    /// operand.
    pub fn is_blockless(self) -> bool {
        matches!(
            self,
            Op::Constant(_) | Op::Undefined | Op::Frame(_) | Op::StackTop
        )
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        match self {
            Op::Load(memory) => memory.is_ordered,
            Op::Store(_)
            | Op::Atomic(..)
            | Op::CompareSwap(_)
            | Op::Effect(..)
            | Op::Call { .. }
            | Op::Asm(_) => true,
            Op::StackEnd | Op::GrowStack | Op::Cache(..) | Op::Marker(_) => true,
            Op::Exact(access) => !access.only_loads(),
            _ => false,
        }
    }

    /// Whether its result depends on which lanes are active.
    pub fn crosses_lanes(self) -> bool {
        match self {
            Op::MatrixOrDot(product) => product.is_matrix(),
            Op::ReadFirstLane | Op::ReadLane | Op::WriteLane | Op::Ballot => true,
            Op::SetInactive | Op::WholeWave => true,
            _ => matches!(
                self,
                Op::Permute(..) | Op::PermuteLanes(..) | Op::SwapLanes(..) | Op::Dpp { .. }
            ),
        }
    }

    /// Whether the order of its two arguments does not matter.
    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(
            self,
            Add | And | Or | Xor | Min | Max | MinSigned | MaxSigned
        ) || matches!(
            self,
            Mul | MulHigh | MulHighSigned | MulWide | MulWideSigned
        )
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned)
    }

    /// The access that it makes, if it is a load, a store or an atomic.
    pub fn memory(self) -> Option<Memory> {
        match self {
            Op::Load(memory)
            | Op::Store(memory)
            | Op::Atomic(_, memory)
            | Op::CompareSwap(memory) => Some(memory),
            Op::Exact(access) => Some(access.memory()),
            _ => None,
        }
    }

    /// Whether `Result` nodes may follow it, as for the carry of an addition.
    pub fn has_more_results(self) -> bool {
        matches!(self, Op::Vector(opcode) if opcode.info().results().len() > 1)
            || matches!(self, Op::SwapLanes(..))
    }

    /// Whether it may change how floats are rounded and flushed.
    pub fn sets_mode(self) -> bool {
        matches!(
            self,
            Op::Effect(Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32, _) | Op::Asm(_)
        )
    }
}
