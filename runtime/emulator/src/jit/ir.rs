//! A trace as x86 instructions on values that are assigned once, before registers are chosen.
//!
//! It is a straight list, which exits leave early. A wave's registers appear in it as [`Slot`]s.

use super::entry::Entry;
use super::liveness::Live;
use crate::execute::Op;
use crate::state::Flow;
use arrayvec::ArrayVec;
use iced_x86::Code;

/// The widest vector, in words.
pub const MOST_WORDS: usize = 16;

/// The vector instructions that code is made for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extension {
    Avx2,
    Avx512,
}

impl Extension {
    pub fn kind(self) -> Kind {
        self.choose([Kind::Ymm, Kind::Zmm])
    }

    /// The lanes of a *chunk*: the part of a row that one of the CPU's vectors holds.
    pub fn lanes(self) -> usize {
        self.kind().bytes() / 4
    }

    pub fn choose<T>(self, [avx2, avx512]: [T; 2]) -> T {
        match self {
            Extension::Avx2 => avx2,
            Extension::Avx512 => avx512,
        }
    }
}

/// A kind of the CPU's registers, or the low part of one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    B8,
    B32,
    B64,
    Xmm,
    Ymm,
    Zmm,
    Mask,
}

impl Kind {
    pub fn bytes(self) -> usize {
        match self {
            Kind::B8 => 1,
            Kind::B32 | Kind::Mask => 4,
            Kind::B64 => 8,
            Kind::Xmm => 16,
            Kind::Ymm => 32,
            Kind::Zmm => 64,
        }
    }
}

/// The result of a node. It may be seen as another kind of the same register, where the bits
/// above the result are 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    pub node: usize,
    pub kind: Kind,
}

impl Value {
    pub fn seen_as(self, kind: Kind) -> Value {
        Value { kind, ..self }
    }
}

/// A piece of a wave's state.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Scalar(u16),
    Scc,
    Chunk { row: u16, chunk: u8 },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    Value(Value),
    Immediate8(u8),
    /// A 64-bit instruction extends its sign.
    Immediate32(i32),
    /// The host's memory.
    Memory {
        base: Value,
        offset: i32,
    },
    /// Likewise, so many bytes further for each lane. It is an instruction's first operand.
    Indexed {
        base: Value,
        indices: Value,
        offset: i32,
    },
}

impl Operand {
    /// Its first one.
    pub fn value(self) -> Option<Value> {
        match self {
            Operand::Value(value)
            | Operand::Memory { base: value, .. }
            | Operand::Indexed { base: value, .. } => Some(value),
            _ => None,
        }
    }

    fn indices(self) -> Option<Value> {
        match self {
            Operand::Indexed { indices, .. } => Some(indices),
            _ => None,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub code: Code,
    /// Without the result.
    pub operands: ArrayVec<Operand, 4>,
    /// Whether the result takes the place of the first operand.
    pub is_destructive: bool,
    /// The position of the value that need not be in a register.
    pub in_memory: Option<usize>,
    /// Whether that one and the one before it may change places.
    pub commutes: bool,
    /// The lanes that it works on, in AVX-512 or with an indexed operand.
    pub mask: Option<Value>,
    /// Sets the flags first.
    pub test: Option<Test>,
}

impl Instruction {
    pub fn new(code: Code, operands: impl IntoIterator<Item = Operand>) -> Instruction {
        Instruction {
            code,
            operands: operands.into_iter().collect(),
            is_destructive: false,
            in_memory: None,
            commutes: false,
            mask: None,
            test: None,
        }
    }

    pub fn destructive(mut self) -> Instruction {
        self.is_destructive = true;
        self
    }

    pub fn in_memory(mut self, position: usize) -> Instruction {
        self.in_memory = Some(position);
        self
    }

    pub fn commuting(mut self, commutes: bool) -> Instruction {
        self.commutes = commutes;
        self
    }

    pub fn masked(mut self, mask: Value) -> Instruction {
        self.mask = Some(mask);
        self
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    Below,
    BelowOrEqual,
    Less,
    LessOrEqual,
}

/// An instruction that sets the flags, and what is asked of them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Test {
    pub code: Code,
    pub left: Value,
    pub right: Operand,
    pub comparison: Comparison,
    pub is_negated: bool,
}

impl Test {
    pub fn values(self) -> impl Iterator<Item = Value> {
        [Some(self.left), self.right.value()].into_iter().flatten()
    }
}

impl std::ops::Not for Test {
    type Output = Test;

    fn not(self) -> Test {
        Test {
            is_negated: !self.is_negated,
            ..self
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Write {
    pub slot: Slot,
    pub value: Value,
    /// The lanes to write, unless that is all.
    pub mask: Option<Value>,
}

impl Write {
    pub fn values(self) -> impl Iterator<Item = Value> {
        [Some(self.value), self.mask].into_iter().flatten()
    }
}

/// Where a wave goes when it leaves the trace.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Exit {
    /// Instructions that the wave has run in the trace.
    pub count: u32,
    /// With [`Flow::Next`], the wave's own is left as it is.
    pub flow: Flow,
    pub target: Option<*const Entry>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Node {
    Integer(u64),
    Vector([u32; MOST_WORDS]),
    /// The word at this offset in the [`Context`](super::context::Context).
    Context(usize),
    Read(Slot),
    /// It is left out unless its result is used.
    Compute(Instruction),
    /// 1 if the test holds, and otherwise 0.
    Flag(Test),
    /// It has no result.
    Effect(Instruction),
    Write(Write),
    /// The kernel reads this slot here, even if the trace knows its value already.
    Use(Slot),
    StartInstruction,
    /// Leaves if the test holds, or always.
    Leave(Option<Test>, Exit, Live),
    /// Leaves unless the test holds, to run the current instruction in a more general way. Before
    /// that it makes the writes that the trace itself has left out.
    Guard(Test, Exit, Vec<Write>),
    /// Runs the op's own function, and leaves if that does not fall through. No value outlives it.
    Call(*const Op, Exit),
    Removed,
}

impl Node {
    /// Calls `visit` with each value that it uses.
    pub fn for_values(&self, mut visit: impl FnMut(Value)) {
        match self {
            Node::Compute(instruction) | Node::Effect(instruction) => {
                let operands = instruction.operands.iter();
                operands
                    .flat_map(|operand| [operand.value(), operand.indices()])
                    .flatten()
                    .chain(instruction.mask)
                    .chain(instruction.test.into_iter().flat_map(Test::values))
                    .for_each(visit);
            }
            Node::Flag(test) | Node::Leave(Some(test), ..) => test.values().for_each(visit),
            Node::Write(write) => write.values().for_each(visit),
            Node::Guard(test, _, writes) => {
                test.values().for_each(&mut visit);
                for write in writes {
                    write.values().for_each(&mut visit);
                }
            }
            _ => {}
        }
    }
}

pub struct Program {
    pub extension: Extension,
    pub nodes: Vec<Node>,
    /// Of each node's result.
    pub kinds: Vec<Option<Kind>>,
}
