//! What a micro-op does. Whatever is known when it is translated is a field of its operation.

use super::{BitField, Components, FloatConversion, MatrixProduct, MemoryOp};
use crate::fault::FaultKind;
use wavekit_isa::{Condition, Opcode, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    Vector(VectorOp),
    Modifier(ModifierOp),
    CrossLane(CrossLaneOp),
    Convert(Box<FloatConversion>),
    /// The sources are A, B and C.
    Matrix(Box<MatrixProduct>),
    Memory(MemoryOp),
    Scalar(ScalarOp),
    Control(ControlOp),
}

/// Arithmetic in each lane by itself. An opcode stands for the bare function of that instruction,
/// on whole words and without modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorOp {
    /// Rounds to nearest.
    Float(Opcode),
    /// Rounds as MODE says for the type `mode_of`.
    RoundedFloat {
        opcode: Opcode,
        mode_of: Type,
    },
    Integer(Opcode),
    SaturatingInteger(Opcode),
    /// A 64-bit shift of the only source.
    ShiftByConstant {
        opcode: Opcode,
        by: u32,
    },
    /// Bit `4a + 2b + c` of this is the result where the sources have the bits a, b and c.
    TruthTable(u8),
    /// With a carry as the mask. The first source may be a scalar pair.
    Add64,
    /// Gives only a mask.
    Compare {
        relation: Relation,
        ty: Compared,
        is_negated: bool,
    },
    /// Whether the first source is in one of the classes of float that the second lists.
    Classify(Type),
    IntegerDot(IntegerDot),
    FloatDot(Opcode),
    /// Takes an angle beyond 256 turns for 0.
    LimitTurns,
    /// Copies a scalar to every lane.
    Broadcast {
        is_pair: bool,
    },
    /// From 32 bits to 64.
    ZeroExtend,
    /// Adds a 64-bit address, the base of a buffer descriptor, and a scalar offset.
    AddBufferBase,
    /// The LDS address in this field of a scalar, plus so many bytes for each lane before this.
    LdsAddress {
        field: BitField,
        lane_stride: u32,
    },
    /// From an element as it lies in a formatted buffer. The second source is the descriptor.
    Unpack(Components),
    /// The reverse.
    Pack(Components),
}

impl VectorOp {
    pub const MOVE: VectorOp = VectorOp::Integer(Opcode::v_mov_b32);
    pub const MOVE_64: VectorOp = VectorOp::Integer(Opcode::v_mov_b64);
    /// The second source where the third, a mask, has the lane, and otherwise the first.
    pub const SELECT: VectorOp = VectorOp::Integer(Opcode::v_cndmask_b32);
}

/// All sixteen conditions come from these, by swapping the sources and negating the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Never,
    Equal,
    Less,
    /// This and the rest are only for floats.
    LessOrEqual,
    LessOrGreater,
    Ordered,
}

/// What a comparison takes its sources for. Only the scalar ALU compares f16 without widening it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compared {
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

/// Multiplies the parts of two words, and adds the products to a third.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntegerDot {
    pub part_bits: u32,
    /// Of the two factors and the sum.
    pub is_signed: [bool; 3],
    pub saturates: bool,
}

/// The steps before and after a vector instruction's own work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModifierOp {
    Extract(BitField),
    ExtractSigned(BitField),
    /// Puts the first source in this field of the second.
    Insert(BitField),
    /// Puts the source in this field, with its sign above and zeros below.
    InsertSigned(BitField),
    /// Makes a word of two halves of the source.
    PickHalves {
        low: BitField,
        high: BitField,
    },
    /// `abs` and `neg` on a word.
    Sign(SignBits),
    /// Likewise, on the upper word of two.
    Sign64(SignBits),
    /// From f16 to f32.
    Widen,
    /// From f32 to f16, rounding to nearest.
    Narrow,
    /// From f32 to f16, rounding and overflowing as MODE says.
    NarrowByMode,
    /// Turns a denormal into zero.
    Flush(Type),
    /// To the range from 0 to 1.
    Clamp(Type),
    /// Reads two rows, further on by M0's index if M0 indexes this operand.
    ReadIndexed(IndexedOperand),
    /// Writes one row, further on by M0's index if M0 indexes the result.
    WriteIndexed,
    /// Reads the row that lies as many after the first source as the second says.
    ReadRelative,
    /// Writes the row that lies as many after the result as the second source says.
    WriteRelative,
}

/// Bits to clear, and then bits to flip.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SignBits {
    pub clear: u32,
    pub flip: u32,
}

/// An operand that M0 can index, after `s_set_gpr_idx_on`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexedOperand {
    Source(usize),
    Result,
}

impl IndexedOperand {
    /// The field of M0 that holds the index.
    pub const M0_INDEX: BitField = BitField::new(0, 8);
    /// The field of M0 that has a bit for each operand, in the order of [`Self::position`].
    pub const M0_OPERANDS: BitField = BitField::new(12, 4);

    pub fn position(self) -> usize {
        match self {
            IndexedOperand::Source(position) => position,
            IndexedOperand::Result => 3,
        }
    }
}

/// Moves values between lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CrossLaneOp {
    ReadFirstLane,
    /// The second source is the lane.
    ReadLane,
    WriteLane,
    /// Each lane reads the first source in the lane that the second names, or else gets 0. The mask
    /// has the lanes that the instruction goes on to write: those of `enabled` that had a lane to
    /// read, or with `writes_zeros` all of `enabled`.
    Shuffle {
        reads_inactive: bool,
        writes_zeros: bool,
        enabled: u64,
    },
    /// Each lane reads the first source in the lane whose byte address is the second plus
    /// `offset`. It reaches only its own part of the wave, which has `reach` lanes.
    BackwardPermute {
        offset: u32,
        reach: u32,
        reads_inactive: bool,
    },
    /// Likewise, but each lane writes to the one that it names.
    ForwardPermute {
        offset: u32,
        reach: u32,
    },
    /// The lanes that `v_permlane16` reads, from sixteen 4-bit selectors in two scalars.
    LanesFromSelectors {
        crosses_rows: bool,
    },
    /// Likewise, from a selector in each lane.
    LanesFromVector {
        crosses_rows: bool,
    },
    Transpose(Transposition),
}

/// Each lane has loaded part of a row of a matrix, and gets part of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transposition {
    pub element_bits: u8,
    /// So many neighbouring lanes have one matrix, which has a column for each of them.
    pub columns: u8,
    pub loaded_words: u8,
    /// If that is half as many, the upper half of the wave has loaded nothing, and gets the later
    /// rows.
    pub result_words: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarOp {
    /// The sources are the instruction's, then its immediate, then its result if it reads that.
    Alu(Opcode),
    /// Sets SCC.
    Compare {
        condition: Condition,
        ty: Compared,
    },
    /// Unlike `s_and`, this leaves SCC alone.
    AndMasks,
    /// Gives 0 or 1, as a pair.
    ReadFlag(Flag),
    Extract(BitField),
    /// Puts the first source in this field of the second.
    Insert(BitField),
    ReadClock {
        tick_nanoseconds: u64,
    },
    /// Moves words from M0 registers after the source. Beyond `sgprs`, s0 is read.
    ReadRelative {
        words: u16,
        sgprs: u16,
    },
    /// Moves words to M0 registers after the result. Beyond `sgprs`, nothing is written.
    WriteRelative {
        words: u16,
        sgprs: u16,
    },
}

impl ScalarOp {
    pub const MOVE_32: ScalarOp = ScalarOp::Alu(Opcode::s_mov_b32);
    pub const MOVE_64: ScalarOp = ScalarOp::Alu(Opcode::s_mov_b64);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Scc,
    VccIsZero,
    ExecIsZero,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ControlOp {
    Jump {
        target: u64,
    },
    /// Jumps if the flag has this value.
    Branch {
        flag: Flag,
        value: bool,
        target: u64,
    },
    /// Jumps to the address in the source, and leaves `next` in the result.
    JumpIndirect {
        next: u64,
    },
    /// Puts the source in a field of MODE. Code is translated for one mode, so this is a jump too.
    SetMode {
        field: BitField,
        next: u64,
    },
    Barrier {
        next: u64,
    },
    /// Says that the wave has come to the group's barrier, and may set SCC if it is the first.
    Signal {
        tells_if_first: bool,
    },
    /// Gives the other waves of the group a turn.
    Yield {
        next: u64,
    },
    End,
    Fault(Box<FaultKind>),
    /// Hands M0 to the host.
    Interrupt,
    /// Orders this thread's accesses for the host's other threads.
    Fence,
    /// Faults if an LDS address, which is the source plus `offset`, is not below M0.
    CheckLdsLimit {
        offset: u32,
    },
    /// Does nothing. In observed code it comes before the micro-ops of the instruction with this
    /// number.
    StartInstruction(u32),
}

impl Operation {
    /// Where it may jump, if that is known before it runs.
    pub fn target(&self) -> Option<u64> {
        let Operation::Control(control) = self else {
            return None;
        };
        match *control {
            ControlOp::Jump { target } | ControlOp::Branch { target, .. } => Some(target),
            ControlOp::Barrier { next } | ControlOp::Yield { next } => Some(next),
            _ => None,
        }
    }

    /// How many rows it writes, if it carries the data of a memory access.
    pub fn carried_words(&self) -> u8 {
        match self {
            Operation::Vector(VectorOp::Unpack(components)) => components.words(),
            Operation::Vector(VectorOp::Pack(_)) => Components::ELEMENT_WORDS,
            Operation::CrossLane(CrossLaneOp::Transpose(transposition)) => {
                transposition.result_words
            }
            _ => 1,
        }
    }

    /// Whether it never falls through.
    pub fn is_terminator(&self) -> bool {
        use ControlOp::*;
        matches!(
            self,
            Operation::Control(
                Jump { .. }
                    | JumpIndirect { .. }
                    | SetMode { .. }
                    | Barrier { .. }
                    | Yield { .. }
                    | End
                    | Fault(_)
            )
        )
    }
}

macro_rules! operations_from {
    ($($kind:ident($ty:ty)),*) => { $(
        impl From<$ty> for Operation {
            fn from(operation: $ty) -> Operation {
                Operation::$kind(operation)
            }
        }
    )* };
}

operations_from!(
    Vector(VectorOp),
    Modifier(ModifierOp),
    CrossLane(CrossLaneOp),
    Memory(MemoryOp),
    Scalar(ScalarOp),
    Control(ControlOp)
);
