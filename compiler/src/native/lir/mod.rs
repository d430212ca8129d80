//! LIR, the low-level IR: one work-item's program in SSA form, on machine words.
//!
//! There are no vectors, aggregates or odd integers here, and a word does not say what it holds.
//! This function returns the larger of its arguments:
//!
//! ```text
//! block0(%0: b32 = Argument(0), %1: b32 = Argument(1)):
//!   %2: bool = Compare(Ugt) %0, %1
//!   branch %2, block1, block2
//! block1:
//!   jump block3(%0)
//! block2:
//!   jump block3(%1)
//! block3(%3: b32):
//!   return %3
//! ```
//!
//! Each [`Value`] is the result of one [`Node`]. Blocks take parameters where LLVM has phis. Only a
//! jump passes arguments, and each target of a branch has no other predecessor, so no edge is ever
//! critical.
//!
//! [`Builder`] writes new code, and `edit` has the helpers that change code in place.

mod aliasing;
mod assembly;
mod builder;
mod edit;
mod fold;
mod hints;
mod known_bits;
mod memory;
mod notation;
mod op;
mod parse;
mod print;
mod segments;
mod verify;
mod width;

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};
use wavekit_ir::Location;
use wavekit_ir::graph::{Dominators, Edges};

pub(crate) use self::aliasing::{AliasClasses, MemoryEffect, MemoryOrder, OBJECTS};
pub(crate) use self::assembly::{AsmOutput, AsmPlace, Assembly};
pub(crate) use self::builder::Builder;
pub(crate) use self::edit::{ClonedRegion, Replacements};
pub(crate) use self::fold::evaluate;
pub(crate) use self::hints::{InstructionKinds, ScheduleHint, Unrolling};
pub(crate) use self::known_bits::{KnownBits, shifted};
pub(crate) use self::memory::{
    Coherence, ExactAccess, Marker, Memory, Segment, SubWord, TwoOffsets,
};
pub(crate) use self::op::{FrameObject, MatrixOrDot, Modifiers, Op, Special};
pub(crate) use self::parse::parse;
pub(crate) use self::verify::{verify, verify_order};
pub(crate) use self::width::{Width, low_mask};
use crate::native::machine::Machine;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Value(u32);
entity_impl!(Value, "%");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Block(u32);
entity_impl!(Block, "block");

pub(crate) type Arguments = SmallVec<[Value; 4]>;

#[derive(Clone)]
pub(crate) struct Node {
    pub op: Op,
    pub width: Width,
    pub known: KnownBits,
    pub no_wrap: NoWrap,
    /// That of the LLVM instruction that it comes from.
    pub location: Location,
    pub arguments: Arguments,
}

/// What arithmetic on words promises, wherever its result matters: LLVM's `nsw` and `nuw`. An `Or`
/// with both is a sum.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct NoWrap {
    pub signed: bool,
    pub unsigned: bool,
}

impl NoWrap {
    pub const BOTH: Self = Self {
        signed: true,
        unsigned: true,
    };
}

#[derive(Clone, Default)]
pub(crate) enum Terminator {
    #[default]
    Unreachable,
    Jump(Block, Arguments),
    /// To the first block if the value is true, and otherwise to the second.
    Branch(Value, Block, Block),
    Return(Arguments),
}

impl Terminator {
    pub fn arguments(&self) -> &[Value] {
        match self {
            Terminator::Unreachable => &[],
            Terminator::Jump(_, arguments) | Terminator::Return(arguments) => arguments,
            Terminator::Branch(condition, ..) => std::slice::from_ref(condition),
        }
    }

    pub fn arguments_mut(&mut self) -> &mut [Value] {
        match self {
            Terminator::Unreachable => &mut [],
            Terminator::Jump(_, arguments) | Terminator::Return(arguments) => arguments,
            Terminator::Branch(condition, ..) => std::slice::from_mut(condition),
        }
    }

    pub fn targets_mut(&mut self) -> SmallVec<[&mut Block; 2]> {
        match self {
            Terminator::Jump(target, _) => smallvec![target],
            Terminator::Branch(_, then, otherwise) => smallvec![then, otherwise],
            _ => SmallVec::new(),
        }
    }

    pub fn targets(&self) -> Edges<Block> {
        match *self {
            Terminator::Jump(target, _) => smallvec![target],
            Terminator::Branch(_, then, otherwise) => smallvec![then, otherwise],
            _ => Edges::new(),
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct BlockData {
    pub parameters: Vec<Value>,
    pub body: Vec<Value>,
    pub terminator: Terminator,
    pub terminator_location: Location,
    /// If it is a loop's header.
    pub unrolling: Unrolling,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct FrameObjectData {
    pub size: u32,
    pub align: u32,
    /// Where the caller put it, if it is an argument.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub incoming_offset: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Function {
    pub machine: Machine,
    /// Those that stand in no block and are not blockless are dead.
    pub nodes: PrimaryMap<Value, Node>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub frame: PrimaryMap<FrameObject, FrameObjectData>,
    /// Bytes at the start of the frame that hold arguments.
    pub incoming_bytes: u32,
    /// Bytes above the frame that calls use for arguments.
    pub outgoing_bytes: u32,
    pub assembly: Vec<Assembly>,
    /// It allocates room on the stack as it runs.
    pub grows_stack: bool,
    /// The location of new nodes.
    pub location: Location,
    /// Some node may change how floats are rounded and flushed.
    sets_mode: bool,
    blockless: FxHashMap<(Blockless, Width), Value>,
}

/// The blockless operations, which hash faster in this form than as an `Op`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Blockless {
    Constant(u64),
    Undefined,
    Frame(FrameObject),
    StackTop,
}

impl Function {
    pub const ENTRY: Block = Block(0);

    pub fn new(machine: Machine) -> Self {
        Self {
            machine,
            ..Self::default()
        }
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// A node that the caller is to put in a block.
    pub fn add_node(&mut self, op: Op, width: Width, arguments: &[Value]) -> Value {
        let known = KnownBits::of(self, op, width, arguments);
        self.nodes.push(Node {
            op,
            width,
            known,
            no_wrap: NoWrap::default(),
            location: self.location,
            arguments: Arguments::from_slice(arguments),
        })
    }

    /// Whether `op` gives the same result in any block where its arguments are known.
    pub fn is_movable(&self, op: Op) -> bool {
        match op {
            Op::Vector(_) | Op::Modified(..) | Op::MatrixOrDot(_) | Op::Special(_) => {
                !self.sets_mode && !op.crosses_lanes()
            }
            Op::Load(memory) => memory.segment == Segment::Constant,
            Op::Result(_) | Op::LoopExitValue(_) | Op::Exact(_) => false,
            _ => !op.has_effect() && !op.crosses_lanes(),
        }
    }

    pub fn append(&mut self, block: Block, op: Op, width: Width, arguments: &[Value]) -> Value {
        let value = self.add_node(op, width, arguments);
        self[block].body.push(value);
        value
    }

    pub fn add_parameter(&mut self, block: Block, width: Width) -> Value {
        let value = self.add_node(Op::Parameter, width, &[]);
        self[block].parameters.push(value);
        value
    }

    /// The one node for an operation that belongs to no block.
    pub fn intern(&mut self, op: Op, width: Width) -> Value {
        let key = match op {
            Op::Constant(bits) => Blockless::Constant(bits),
            Op::Undefined => Blockless::Undefined,
            Op::Frame(object) => Blockless::Frame(object),
            Op::StackTop => Blockless::StackTop,
            _ => panic!("{op:?} belongs in a block"),
        };
        if let Some(&value) = self.blockless.get(&(key, width)) {
            return value;
        }
        let value = self.add_node(op, width, &[]);
        self.blockless.insert((key, width), value);
        value
    }

    /// The number that `value` is, if it is a constant.
    pub fn constant(&self, value: Value) -> Option<u64> {
        if let Op::Constant(bits) = self[value].op {
            Some(bits)
        } else {
            None
        }
    }

    /// The first argument and the constant second one, if `value` is that kind of `op`.
    pub fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let node = &self[value];
        if node.op == op {
            Some((node.arguments[0], self.constant(node.arguments[1])?))
        } else {
            None
        }
    }

    pub fn dominators(&self) -> Dominators<Block> {
        Dominators::new(Self::ENTRY, |block| self[block].terminator.targets())
    }

    /// A block's parameters, then its body.
    pub fn values_of(&self, block: Block) -> impl Iterator<Item = Value> {
        self[block]
            .parameters
            .iter()
            .chain(&self[block].body)
            .copied()
    }

    /// What a block's nodes and its terminator use, once for each use.
    pub fn uses_in(&self, block: Block) -> impl Iterator<Item = Value> {
        let by_nodes = self[block]
            .body
            .iter()
            .flat_map(|&value| &self[value].arguments);
        by_nodes.chain(self[block].terminator.arguments()).copied()
    }

    /// Takes every node out, for a pass that writes the function anew.
    pub fn take_nodes(&mut self) -> PrimaryMap<Value, Node> {
        self.blockless.clear();
        let fresh = PrimaryMap::with_capacity(self.nodes.len());
        std::mem::replace(&mut self.nodes, fresh)
    }
}

impl Index<Value> for Function {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
