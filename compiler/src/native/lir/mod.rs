//! The low-level IR: one work-item's program in SSA form, on machine words.
//!
//! There are no vectors, aggregates or odd integers here, and a word does not say what it holds. Blocks take
//! parameters where LLVM has phis. Only a jump passes arguments, and both targets of a branch have no other
//! predecessor, so no edge is ever critical.

mod builder;
mod cleanup;
mod demand;
mod fold;
mod known_bits;
mod licm;
mod loads;
mod loops;
mod merge;
mod print;
mod promote;
mod rebuild;
mod schedule;
mod segments;
mod structure;
mod uniformity;
mod verify;
mod waterfall;

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use wavekit_isa::{Atomic, DppControl, Faults, Features, Flags, Format, Inst, Opcode, Register, Select};

pub(crate) use self::builder::Builder;
pub(crate) use self::cleanup::clean_up;
pub(crate) use self::demand::{Demands, demand_on, find_demands};
pub(crate) use self::known_bits::{KnownBits, shifted};
pub(crate) use self::licm::hoist_invariants;
pub(crate) use self::loads::{find_unwritten_loads, merge_scalar_loads, wait_for_scalar_loads};
pub(crate) use self::loops::Loops;
pub(crate) use self::merge::{merge_accesses, two_offsets};
pub(crate) use self::promote::promote_frame_objects;
pub(crate) use self::rebuild::simplify;
pub(crate) use self::schedule::schedule;
pub(crate) use self::structure::structure;
pub(crate) use self::uniformity::{Uniformity, UniformityInfo};
pub(crate) use self::verify::verify;
pub(crate) use self::waterfall::loop_over_divergent_operands;
use crate::native::abi::{Input, Inputs};
use crate::native::machine::Machine;
use wavekit_ir::graph::{Dominators, Edges};
use wavekit_ir::{Global, Location, Predicate, Scope};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Value(u32);
entity_impl!(Value, "%");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Block(u32);
entity_impl!(Block, "block");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FrameObject(u32);
entity_impl!(FrameObject, "object");

/// A number of 32-bit words, or a truth value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Width(pub u8);

impl Width {
    pub const NONE: Self = Self(0);
    pub const WORD: Self = Self(1);
    pub const PAIR: Self = Self(2);
    pub const BOOL: Self = Self(u8::MAX);

    pub fn of_bits(bits: u32) -> Self {
        if bits == 1 { Self::BOOL } else { Self(bits.div_ceil(32) as u8) }
    }

    pub fn bits(self) -> u32 {
        if self == Self::BOOL { 1 } else { 32 * u32::from(self.0) }
    }

    /// The value with every bit set.
    pub fn ones(self) -> u64 {
        low_mask(self.bits())
    }
}

pub(crate) fn low_mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits.min(64)).unwrap_or(0)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Segment {
    Flat,
    Global,
    /// Global memory that nothing writes while the kernel runs, so the scalar cache may serve it.
    Constant,
    Local,
    Private,
}

impl Segment {
    /// A bit for each kind of memory in which an access may meet a write.
    pub fn reach(self) -> u8 {
        match self {
            Segment::Flat => 7,
            Segment::Global => 1,
            Segment::Constant => 0,
            Segment::Local => 2,
            Segment::Private => 4,
        }
    }

    /// Whether one instruction can move this many bytes.
    pub fn takes(self, machine: Machine, bytes: u8, align: u8) -> bool {
        let most = match self {
            // From GFX7 on, HSA runs with unaligned access enabled for global memory.
            Segment::Global | Segment::Constant if machine.has_feature(Features::UNALIGNED_GLOBAL_ACCESS) => 16,
            _ if align < 4 => align,
            // It may lead to private memory, where GFX8 and earlier reach a word at a time.
            Segment::Flat if !machine.has_feature(Features::WIDE_FLAT_SCRATCH) => 4,
            // Or to LDS, where RDNA 1 gets a misaligned one wrong.
            Segment::Flat if machine.has_fault(Faults::MISALIGNED_FLAT_LDS) => align,
            // Two halves can be moved at once.
            Segment::Local => (2 * align).min(16),
            Segment::Private if machine.has_scratch_resource() => 4,
            _ => 16,
        };
        let has_triples = machine.has(Opcode::flat_load_dwordx3) && !matches!(self, Segment::Constant | Segment::Local);
        bytes <= most && (bytes.is_power_of_two() || bytes == 12 && has_triples)
    }
}

/// Who else must agree on what an access reads or writes, and so which caches it may stop at.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(crate) enum Coherence {
    #[default]
    Any,
    Group,
    Agent,
    System,
    Volatile,
}

impl Coherence {
    pub fn of(scope: Scope) -> Self {
        match scope {
            Scope::Thread | Scope::Wave => Self::Any,
            Scope::Group => Self::Group,
            Scope::Agent => Self::Agent,
            Scope::System => Self::System,
        }
    }
}

/// A matrix or dot product, of two factors and an addend.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Product {
    pub opcode: Opcode,
    /// A bit for each factor whose integers have a sign.
    pub signed: u8,
    pub clamps: bool,
    /// 16-bit sums lie in the high halves of their words.
    pub high_halves: bool,
    pub broadcast: [u8; 3],
}

impl Product {
    pub fn new(opcode: Opcode) -> Self {
        Self { opcode, signed: 0, clamps: false, high_halves: false, broadcast: [0; 3] }
    }

    pub fn is_matrix(self) -> bool {
        self.opcode.info().format == Format::Mfma || self.opcode.info().has(Flags::MATRIX)
    }

    /// Without operands.
    pub fn instruction(self) -> Inst {
        let (neg, op_sel) = (self.signed, u8::from(self.high_halves) << 2);
        Inst { neg, op_sel, clamp: self.clamps, broadcast: self.broadcast, ..Inst::new(self.opcode, &[], &[]) }
    }
}

/// One access that the hardware can make, at its first argument plus `offset`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Memory {
    pub segment: Segment,
    pub bytes: u8,
    pub align: u8,
    pub offset: i32,
    /// Volatile or atomic: it happens exactly as written.
    pub is_ordered: bool,
    pub coherence: Coherence,
    /// A load of global memory that the kernel cannot have written yet.
    pub is_unwritten: bool,
    /// A small load extends its sign, or a small store takes the high half of its word.
    pub is_signed_or_high: bool,
    /// In LDS, the distance between the two halves if they are apart.
    pub stride: u16,
}

impl Memory {
    pub fn suits_scalar_unit(self) -> bool {
        let is_stable = self.segment == Segment::Constant || self.is_unwritten;
        is_stable && self.bytes.is_power_of_two() && self.bytes >= 4 && self.align >= 4
    }

    pub fn part(self, start: u8, bytes: u8) -> Option<Self> {
        let align = 1 << (self.align | start).trailing_zeros();
        Some(Self { offset: self.offset.checked_add(start.into())?, bytes, align, ..self })
    }
}

/// What a vector instruction does to its sources and its result on the way. The masks have a bit for each source.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Modifiers {
    pub negated: u8,
    pub absolute: u8,
    pub parts: [Select; 2],
    pub sign_extended: u8,
    pub high_halves: u8,
    pub clamps: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Op {
    // These belong to no block, and are made afresh wherever they are used.
    Constant(u64),
    Undefined,
    Frame(FrameObject),
    /// Where the arguments of a call go that do not fit in registers.
    StackTop,

    /// A block's. The entry block's are `Input` and `Argument` instead.
    Parameter,
    Input(Input),
    /// The word that the caller passed in this VGPR.
    Argument(u8),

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
    Select,
    /// An instruction that only the vector unit has, on the sources of its row.
    Vector(Opcode),
    Modified(Opcode, Modifiers),
    Product(Product),
    /// Some bits of a word, moved down and extended.
    Bits {
        start: u8,
        count: u8,
        is_signed: bool,
    },

    /// Joins its arguments, lowest first.
    Collect,
    /// The words of its argument from this one on.
    Extract(u8),
    /// A further result of the node that is its argument, which it follows in the block.
    Result(u8),
    /// Its argument, for use outside this many of the loops around it. See `uniformity`.
    LoopExitValue(u32),
    /// (words, index): the word at a run-time index.
    ReadIndexed,
    /// (words, index, word)
    WriteIndexed,
    Address(Global),
    /// The high half of a segment's flat addresses. Where no register has it, the argument leads to it.
    Aperture(Segment),
    /// Its argument, as a flat address that leads into global memory.
    FromGlobal,
    /// Its argument, as a number that says nothing about any segment.
    Opaque,
    /// The lane's address of the stack's end, which `GrowStack` moves to its uniform argument.
    StackEnd,
    GrowStack,

    Load(Memory),
    Store(Memory),
    Atomic(Atomic, Memory),
    /// (address, new, expected)
    CompareSwap(Memory),

    ReadFirstLane,
    ReadLane,
    /// (word, lane, old)
    WriteLane,
    Ballot,
    /// A DS instruction that moves words between lanes, with its offset.
    Permute(Opcode, u16),
    /// (old, source, selectors...): one of the `v_permlane` instructions, with its `op_sel`.
    PermuteLanes(Opcode, u8),
    /// (old, source)
    Dpp {
        control: DppControl,
        row_mask: u8,
        bank_mask: u8,
        bound_ctrl: bool,
    },
    /// A scalar instruction with an effect, and its immediate. An argument beyond its sources goes in M0.
    Effect(Opcode, u16),
    /// Writes caches back or empties them.
    Cache(Opcode, Coherence),
    /// Takes the inputs that it passes on, the argument words, and an indirect call's target. The `Result`s are words.
    Call {
        target: Option<Global>,
        inputs: Inputs,
    },
    /// An index into `Function::assembly`. The outputs are `Result`s.
    Asm(u32),
}

impl Op {
    pub fn is_blockless(self) -> bool {
        matches!(self, Op::Constant(_) | Op::Undefined | Op::Frame(_) | Op::StackTop)
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        match self {
            Op::Load(memory) => memory.is_ordered,
            Op::Store(_) | Op::Atomic(..) | Op::CompareSwap(_) | Op::Effect(..) | Op::Call { .. } | Op::Asm(_) => true,
            Op::StackEnd | Op::GrowStack | Op::Cache(..) => true,
            _ => false,
        }
    }

    /// Whether its result depends on which lanes are active.
    pub fn crosses_lanes(self) -> bool {
        match self {
            Op::Product(product) => product.is_matrix(),
            Op::ReadFirstLane | Op::ReadLane | Op::WriteLane | Op::Ballot => true,
            _ => matches!(self, Op::Permute(..) | Op::PermuteLanes(..) | Op::Dpp { .. }),
        }
    }

    pub fn has_more_results(self) -> bool {
        matches!(self, Op::Vector(opcode) if opcode.info().results().len() > 1)
    }

    /// Whether it may change how floats are rounded and flushed.
    pub fn sets_mode(self) -> bool {
        matches!(self, Op::Effect(Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32, _) | Op::Asm(_))
    }
}

pub(crate) type Arguments = SmallVec<[Value; 4]>;

#[derive(Clone)]
pub(crate) struct Node {
    pub op: Op,
    pub width: Width,
    pub known: KnownBits,
    /// Where the instruction that it comes from stands in the text.
    pub location: Location,
    pub arguments: Arguments,
}

#[derive(Clone, Default)]
pub(crate) enum Terminator {
    #[default]
    Unreachable,
    Jump(Block, Arguments),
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
    /// Where the exit comes from in the text.
    pub exit_location: Location,
}

pub(crate) struct FrameObjectData {
    pub size: u32,
    pub align: u32,
    /// Where the caller put it, if it is an argument.
    pub incoming_offset: Option<u32>,
}

/// Where an operand of inline assembly must be.
#[derive(Clone, Copy, Debug)]
pub(crate) enum AsmPlace {
    Scalar,
    Vector,
    Fixed(Register),
    Immediate(i64),
    /// In the register of this output.
    Tied(u8),
}

#[derive(Clone, Copy)]
pub(crate) struct AsmOutput {
    pub place: AsmPlace,
    pub words: u8,
    pub is_early: bool,
}

impl AsmOutput {
    pub fn is_vector(self) -> bool {
        matches!(self.place, AsmPlace::Vector)
            || matches!(self.place, AsmPlace::Fixed(register) if register.is_vector())
    }
}

pub(crate) struct Assembly {
    pub template: String,
    pub outputs: Vec<AsmOutput>,
    /// One for each argument of the node.
    pub inputs: Vec<AsmPlace>,
    pub clobbers: Vec<Register>,
    pub location: Location,
}

#[derive(Default)]
pub(crate) struct Function {
    pub machine: Machine,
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
    sets_mode: bool,
    /// By their number, kind and width, which hash faster than an `Op`.
    floating: FxHashMap<(u64, u8, Width), Value>,
}

impl Function {
    pub const ENTRY: Block = Block(0);

    pub fn new(machine: Machine) -> Self {
        Self { machine, ..Self::default() }
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// A node that the caller is to put in a block.
    pub fn add_node(&mut self, op: Op, width: Width, arguments: &[Value]) -> Value {
        let known = KnownBits::of(self, op, width, arguments);
        self.nodes.push(Node { op, width, known, location: self.location, arguments: Arguments::from_slice(arguments) })
    }

    /// Puts each value before the node at its index. Those with one index keep their order.
    fn insert_all(&mut self, block: Block, mut values: Vec<(usize, Value)>) {
        if values.is_empty() {
            return;
        }
        values.sort_by_key(|&(index, _)| index);
        let (old, mut values) = (std::mem::take(&mut self[block].body), values.into_iter().peekable());
        for (index, value) in old.into_iter().enumerate() {
            self[block].body.extend(std::iter::from_fn(|| values.next_if(|&(at, _)| at == index)).map(|new| new.1));
            self[block].body.push(value);
        }
    }

    /// Whether `op` gives the same result in any block where its arguments are known.
    fn is_movable(&self, op: Op) -> bool {
        match op {
            Op::Vector(_) | Op::Modified(..) | Op::Product(_) => !self.sets_mode && !op.crosses_lanes(),
            Op::Load(memory) => memory.segment == Segment::Constant,
            Op::Result(_) | Op::LoopExitValue(_) => false,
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
            Op::Constant(bits) => (bits, 0, width),
            Op::Frame(object) => (object.0.into(), 1, width),
            _ => (0, 2 + u8::from(op == Op::StackTop), width),
        };
        if let Some(&value) = self.floating.get(&key) {
            return value;
        }
        let value = self.add_node(op, width, &[]);
        self.floating.insert(key, value);
        value
    }

    pub fn constant(&self, value: Value) -> Option<u64> {
        if let Op::Constant(bits) = self[value].op { Some(bits) } else { None }
    }

    /// The first argument and the constant second one, if `value` is that kind of `op`.
    pub fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let node = &self[value];
        if node.op == op { Some((node.arguments[0], self.constant(node.arguments[1])?)) } else { None }
    }

    pub fn dominators(&self) -> Dominators<Block> {
        Dominators::new(Self::ENTRY, |block| self[block].terminator.targets())
    }

    /// Keeps just these blocks, numbered in this order.
    fn reorder_blocks(&mut self, order: &[Block]) {
        let mut numbers = cranelift_entity::SecondaryMap::with_default(Self::ENTRY);
        let mut blocks = PrimaryMap::with_capacity(order.len());
        for &block in order {
            numbers[block] = blocks.push(std::mem::take(&mut self[block]));
        }
        for block in blocks.values_mut() {
            match &mut block.terminator {
                Terminator::Jump(target, _) => *target = numbers[*target],
                Terminator::Branch(_, then, otherwise) => (*then, *otherwise) = (numbers[*then], numbers[*otherwise]),
                _ => {}
            }
        }
        self.blocks = blocks;
    }
}

impl Index<Value> for Function {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value]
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
