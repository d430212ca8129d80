//! Micro-ops: the form that code takes between decoding and running.
//!
//! One machine instruction can do many things: pick bytes out of its sources, negate them, read
//! from other lanes, compute, clamp, and merge the result into half a register. A micro-op does one
//! of these. Most instructions become one, and the others pass values along in temporaries:
//!
//! ```text
//! v_add_f32_e64 v1, -v2, s4 clamp
//!     t0 = Sign(clear 0x0, flip 0x80000000) v2
//!     t0 = v_add_f32 t0, splat(s4)
//!     v1 = Clamp(F32) t0
//! ```
//!
//! Micro-ops are plain data. They do not depend on an encoding, and what the MODE register changes
//! about denormals is already spelt out in them. `translate` makes them, a pass such as
//! `translate::fusion` may rewrite them, and `execute` gives each one a function to run.

mod conversion;
mod matrix;
mod memory;
mod operation;
mod print;

pub use crate::state::{BitField, Location};
pub use conversion::{Components, FloatConversion, Formatting};
pub use matrix::{Factor, MatrixProduct, Piece, Place, Scale, SparseIndices, SumLayout};
pub use memory::{Addressing, MemoryOp, Transfer};
pub use operation::{
    Compared, ControlOp, CrossLaneOp, Flag, IndexedOperand, IntegerDot, ModifierOp, Operation,
    Relation, ScalarOp, SignBits, Transposition, VectorOp,
};

use crate::state::row::Row;
use arrayvec::ArrayVec;
use std::sync::Arc;
use wavekit_isa::{Dialect, Inst, Operand};

/// One step of an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uop {
    pub operation: Operation,
    pub sources: ArrayVec<Source, 3>,
    /// The first of the words that it writes. A register is written in the active lanes, and a
    /// temporary in all. A memory access names its registers in its [`Transfer`] instead.
    pub result: Option<Location>,
    /// The scalar, or in wave64 the pair, that takes a bit from each lane, such as a carry.
    pub mask_result: Option<u16>,
    /// Whether it only carries the data of a memory access between a register and a temporary.
    pub carries_memory_data: bool,
}

impl Uop {
    /// One without results.
    pub fn new(operation: impl Into<Operation>, sources: impl IntoIterator<Item = Source>) -> Uop {
        Uop {
            operation: operation.into(),
            sources: sources.into_iter().collect(),
            result: None,
            mask_result: None,
            carries_memory_data: false,
        }
    }
}

/// A value that a micro-op reads. A 64-bit value goes on in the next row or scalar.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Register(Location),
    /// A scalar register, or a pair, as the same value in every lane.
    Splat {
        scalar: u16,
        is_pair: bool,
    },
    Constant(u64),
    /// A constant with a value for each lane.
    Table(Arc<Row>),
}

impl Source {
    pub fn row(index: u16) -> Source {
        Source::Register(Location::Row(index))
    }

    pub fn scalar(index: u16) -> Source {
        Source::Register(Location::Scalar(index))
    }

    /// For an operand that is a register.
    pub fn of(operand: Operand) -> Source {
        Source::Register(Location::of(operand))
    }
}

impl From<Location> for Source {
    fn from(location: Location) -> Source {
        Source::Register(location)
    }
}

/// The micro-ops of one instruction.
#[derive(Clone, Debug)]
pub struct Translated {
    pub pc: u64,
    /// `None` if it cannot run. Then its only micro-op is [`ControlOp::Fault`].
    pub inst: Option<Inst>,
    pub uops: Vec<Uop>,
}

/// Code with one entry and any number of exits. It runs from wherever a wave arrives, past
/// conditional branches, to the first instruction that cannot fall through.
#[derive(Clone, Debug)]
pub struct Superblock {
    pub dialect: Dialect,
    pub instructions: Vec<Translated>,
    /// Where the code goes on, if the superblock was cut off before such an instruction.
    pub continues_at: Option<u64>,
}
