//! MIR, the machine IR: a wave's program in SSA form, with the processor's own instructions.
//!
//! It has two sets of edges. For an `if` and `else` on a divergent condition they are:
//!
//! ```text
//! a lane:     entry -> then -> join     or     entry -> else -> join
//! the wave:   entry -> then -> else -> join
//! ```
//!
//! Scalar registers belong to the wave, so they follow its edges. Vector registers are written only
//! in active lanes, so they follow a lane's, and two values that no single lane needs together can
//! share a register. Each class of registers has its own block parameters, and no edge is ever
//! critical.

mod accumulators;
mod class;
mod dead_code;
mod fold_dpp;
mod liveness;
mod print;
mod schedule;
mod set;
mod split;
mod verify;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;
use wavekit_isa::{Flags, Format, Inst, Opcode, Operand, Register};

pub(crate) use self::accumulators::move_sums_to_accumulators;
pub(crate) use self::class::{EdgeKind, PerClass, PerEdgeKind, RegClass};
pub(crate) use self::dead_code::remove_dead_code;
pub(crate) use self::fold_dpp::fold_dpp;
pub(crate) use self::liveness::Liveness;
pub(crate) use self::print::Detail;
pub(crate) use self::schedule::{obey_hints, schedule};
pub(crate) use self::set::RegisterSet;
pub(crate) use self::split::{read_parts_from_tuples, split_tuples};
pub(crate) use self::verify::verify;
use crate::native::abi::Input;
use crate::native::lir::{Assembly, Marker, MemoryEffect};
use crate::native::machine::Machine;
use wavekit_ir::graph::Edges;
use wavekit_ir::{Global, Location};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct VReg(u32);
entity_impl!(VReg, "%");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Block(u32);
entity_impl!(Block, "block");

#[derive(Clone, Copy)]
pub(crate) struct VRegData {
    pub class: RegClass,
    pub words: u8,
}

/// Some neighbouring words of a virtual register.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Slice {
    pub vreg: VReg,
    pub offset: u8,
    pub words: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    VReg(Slice),
    Constant {
        bits: u64,
        words: u8,
    },
    /// A register that is never allocated, such as EXEC; or no operand at all.
    Fixed(Operand),
    Undefined {
        words: u8,
    },
}

impl Source {
    pub const OFF: Source = Source::Fixed(Operand::Off);

    pub fn word(bits: u32) -> Source {
        Source::Constant {
            bits: bits.into(),
            words: 1,
        }
    }

    pub fn pair(bits: u64) -> Source {
        Source::Constant { bits, words: 2 }
    }

    pub fn words(self) -> u8 {
        match self {
            Source::VReg(Slice { words, .. })
            | Source::Constant { words, .. }
            | Source::Undefined { words } => words,
            Source::Fixed(operand) => operand.registers().len() as u8,
        }
    }

    pub fn part(self, offset: u8, words: u8) -> Source {
        match self {
            Source::VReg(slice) => Source::VReg(Slice {
                offset: slice.offset + offset,
                words,
                ..slice
            }),
            Source::Constant { bits, .. } if words == 1 => {
                Source::word((bits >> (32 * offset)) as u32)
            }
            Source::Undefined { .. } => Source::Undefined { words },
            _ => self,
        }
    }

    pub fn slice(self) -> Option<Slice> {
        if let Source::VReg(slice) = self {
            Some(slice)
        } else {
            None
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Constraint {
    Any,
    Fixed(Register),
    /// A use that must be in the registers of this result, from this word of it on.
    InResult {
        result: u8,
        word: u8,
    },
    /// A result that is the only source's registers from this word on.
    InSource(u8),
    /// A result that is written before all sources have been read.
    Early,
}

#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub slice: Slice,
    /// The index among the instruction's sources; in a `Collect`, the word where the part goes.
    pub field: u8,
    pub constraint: Constraint,
    /// The virtual register is dead after this instruction.
    pub is_last: bool,
    /// Where the allocator put the slice.
    pub at: Register,
}

impl Use {
    /// The field of a use that is no source, but the old value of a result that is only partly
    /// written.
    pub const NO_FIELD: usize = u8::MAX as usize;

    pub fn new(slice: Slice, field: usize, constraint: Constraint) -> Self {
        Self {
            slice,
            field: field as u8,
            constraint,
            is_last: false,
            at: Register(0),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Def {
    pub vreg: VReg,
    pub constraint: Constraint,
    pub is_dead: bool,
    pub at: Register,
}

impl Def {
    pub fn new(vreg: VReg, constraint: Constraint) -> Self {
        Self {
            vreg,
            constraint,
            is_dead: false,
            at: Register(0),
        }
    }
}

/// One word of storage.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Storage {
    Register(Register),
    /// A word of a spilled virtual register's home: private memory, or for a scalar a lane of a
    /// VGPR.
    Slot(VReg, u8),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    Storage(Storage),
    Constant(u32),
}

#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub to: Storage,
    pub from: Origin,
}

pub(crate) enum Kind {
    /// Its results are the definitions, in order, and the uses fill the sources that are still
    /// `Off`.
    Machine(Inst),
    /// Defines what the function is started with.
    Start,
    /// Joins its uses and these constant words into one result. Any other word is undefined.
    Collect(SmallVec<[(u8, u32); 2]>),
    /// Gives the parts of its source names of their own.
    Split,
    /// The address of a symbol, or of its entry in the global offset table.
    Address {
        global: Global,
        is_in_table: bool,
    },
    /// (words, index)
    ReadIndexed,
    /// (words, index, word)
    WriteIndexed,
    /// The first use is the target. A foreign callee may be LLVM's code.
    Call {
        is_foreign: bool,
    },
    Return,
    /// An index into `Function::assembly`.
    Asm(u32),
    Marker(Marker),
    /// Moves that happen all at once, in one register class. Only the allocator makes these.
    Moves(RegClass, Vec<Move>),
}

pub(crate) struct Instruction {
    pub kind: Kind,
    pub defs: SmallVec<[Def; 1]>,
    pub uses: SmallVec<[Use; 3]>,
    /// It stays even if its results are unused.
    pub has_effect: bool,
    /// For an access to memory, or a fence.
    pub memory: Option<MemoryEffect>,
    /// Where it comes from, or the default if from nowhere in particular.
    pub location: Location,
}

impl Instruction {
    /// Those of its row in the instruction table.
    pub fn flags(&self) -> Flags {
        match &self.kind {
            Kind::Machine(inst) => inst.opcode.info().flags,
            Kind::Address { .. } => Flags::WRITES_SCC,
            _ => Flags::empty(),
        }
    }

    pub fn is_mfma(&self) -> bool {
        matches!(self.kind, Kind::Machine(inst) if inst.opcode.info().format == Format::Mfma)
    }

    pub fn new(kind: Kind) -> Self {
        let has_effect = matches!(
            kind,
            Kind::Start
                | Kind::Call { .. }
                | Kind::Return
                | Kind::Asm(_)
                | Kind::Marker(_)
                | Kind::Moves(..)
        );
        Self {
            kind,
            defs: SmallVec::new(),
            uses: SmallVec::new(),
            has_effect,
            memory: None,
            location: Location::default(),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    pub vreg: VReg,
    /// None for one that arrives in its spill slot.
    pub at: Option<Register>,
}

#[derive(Default)]
pub(crate) struct BlockData {
    pub parameters: PerClass<Vec<Parameter>>,
    pub instructions: Vec<Instruction>,
    /// The branch that takes the wave to its first successor, if it has two.
    pub condition: Option<Opcode>,
    pub successors: PerEdgeKind<Edges<Block>>,
    /// For the parameters of the only successor.
    pub arguments: PerClass<Vec<Source>>,
    /// The innermost loop around it, as an index into `Function::loops`.
    pub innermost_loop: Option<u32>,
}

impl BlockData {
    /// Puts each instruction before the one at its index. The indices must not fall.
    pub fn insert_all(&mut self, new: Vec<(usize, Instruction)>) {
        if new.len() <= 2 {
            return new
                .into_iter()
                .rev()
                .for_each(|(index, instruction)| self.instructions.insert(index, instruction));
        }
        let mut old = std::mem::take(&mut self.instructions).into_iter();
        let mut done = 0;
        self.instructions.reserve(old.len() + new.len());
        for (index, instruction) in new {
            self.instructions.extend(
                old.by_ref()
                    .take(index - std::mem::replace(&mut done, index)),
            );
            self.instructions.push(instruction);
        }
        self.instructions.extend(old);
    }
}

pub(crate) struct Loop {
    pub header: Block,
    pub latch: Block,
    pub outer: Option<u32>,
}

/// The registers that a kernel asks the hardware to fill.
#[derive(Clone, Default)]
pub(crate) struct KernelSetup {
    pub inputs: Vec<Input>,
    pub flat_scratch_init: Option<Register>,
    /// The SGPRs that get the first words of the arguments.
    pub preloaded: std::ops::Range<u16>,
    /// The SGPRs that the dispatch fills, as opposed to those that differ from group to group.
    pub user_sgprs: u16,
    /// The SGPR after all others, which gets the wave's scratch offset if the kernel has any.
    pub scratch_offset: u16,
}

/// Blocks are in the order that they are laid out in, where only a latch leads backwards.
#[derive(Default)]
pub(crate) struct Function {
    pub machine: Machine,
    pub vregs: PrimaryMap<VReg, VRegData>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub loops: Vec<Loop>,
    pub assembly: Vec<Assembly>,
    pub kernel: Option<KernelSetup>,
    /// The frame's arguments and objects, which spill slots follow.
    pub frame_bytes: u32,
    pub outgoing_bytes: u32,
    /// What it calls, with None where that is not known until the code is linked or run.
    pub callees: Vec<Option<Global>>,
    /// The VGPRs that any of those may change. The allocator works this out before it starts.
    pub vgprs_changed_by_calls: RegisterSet,
    /// It allocates room on the stack as it runs.
    pub grows_stack: bool,
    pub has_whole_wave_code: bool,
    /// An access that faults may be issued again.
    pub may_replay: bool,
}

impl Function {
    pub const ENTRY: Block = Block(0);

    pub fn whole(&self, vreg: VReg) -> Slice {
        Slice {
            vreg,
            offset: 0,
            words: self.vregs[vreg].words,
        }
    }

    pub fn predecessors(&self, edges: EdgeKind) -> SecondaryMap<Block, Edges<Block>> {
        let mut predecessors =
            SecondaryMap::<Block, Edges<Block>>::with_capacity(self.blocks.len());
        for (block, data) in &self.blocks {
            data.successors[edges]
                .iter()
                .for_each(|&next| predecessors[next].push(block));
        }
        predecessors
    }

    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = &Loop> {
        let find = |index: Option<u32>| self.loops.get(index? as usize);
        std::iter::successors(find(self.blocks[block].innermost_loop), move |inner| {
            find(inner.outer)
        })
    }

    /// Whether it is a kernel that calls nothing, so that no convention concerns its registers.
    pub fn is_lone_kernel(&self) -> bool {
        self.kernel.is_some() && self.callees.is_empty()
    }

    /// Whether anything lies on the stack beyond its frame.
    pub fn extends_stack(&self) -> bool {
        self.grows_stack || !self.callees.is_empty()
    }

    /// The register that frame offsets count from. In a kernel they count from 0.
    pub fn frame_base(&self) -> Operand {
        match (&self.kernel, !self.extends_stack()) {
            (Some(_), _) => Operand::b32(0),
            (None, true) => crate::native::abi::STACK_POINTER,
            (None, false) => crate::native::abi::FRAME_POINTER,
        }
    }
}
