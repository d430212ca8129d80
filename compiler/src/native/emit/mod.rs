//! From allocated machine IR to bytes: plain instructions first, then fewer branches, waits,
//! hazards and addresses.

mod asm;
mod branches;
mod clauses;
mod copies;
mod delay_alu;
mod effects;
mod expand;
mod forms;
mod frame;
mod hazards;
mod layout;
mod masks;
mod preload;
mod print;
mod prologue;
mod release;
mod verify;
mod vopd;
mod waits;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use wavekit_isa::{Inst, Opcode, Operand, SymbolRef};

pub(crate) use self::branches::simplify_branches;
pub(crate) use self::clauses::form_clauses;
pub(crate) use self::delay_alu::insert_delays;
pub(crate) use self::expand::expand;
pub(crate) use self::hazards::{cure_hazards, move_shift_amounts};
pub(crate) use self::layout::{Entry, Listing, lay_out};
pub(crate) use self::preload::add_preload_header;
pub(crate) use self::release::release_vgprs;
pub(crate) use self::vopd::pair_instructions;
pub(crate) use self::waits::insert_waits;
use crate::native::lir::Marker;
use crate::native::machine::Machine;
use crate::native::mir::Block;
use wavekit_ir::Location;
use wavekit_ir::graph::Edges;

/// Instructions between which nothing may be inserted.
#[derive(Clone)]
pub(crate) struct Bundle {
    pub insts: Vec<Inst>,
    /// Registers that it may read or write without naming them.
    pub touches: Vec<Operand>,
    /// What the linker fills in, each with the index of its instruction.
    pub symbols: Vec<(usize, SymbolRef)>,
    /// The user wrote it, so it may do anything.
    pub is_assembly: bool,
}

/// With where it comes from, or the default if it just goes with what is before it.
#[derive(Clone)]
pub(crate) enum AsmItem {
    One(Inst, Location),
    Bundle(Box<Bundle>, Location),
    /// Only until the waits are inserted.
    Marker(Marker),
}

impl AsmItem {
    /// An instruction that has no source of its own, such as a wait.
    fn inserted(inst: Inst) -> AsmItem {
        AsmItem::One(inst, Location::default())
    }

    fn group(insts: Vec<Inst>, touches: Vec<Operand>, location: Location) -> AsmItem {
        AsmItem::Bundle(
            Box::new(Bundle {
                insts,
                touches,
                symbols: Vec::new(),
                is_assembly: false,
            }),
            location,
        )
    }

    pub fn insts(&self) -> &[Inst] {
        match self {
            AsmItem::One(inst, _) => std::slice::from_ref(inst),
            AsmItem::Bundle(group, _) => &group.insts,
            AsmItem::Marker(_) => &[],
        }
    }

    /// Every register that it may write.
    fn results(&self) -> impl Iterator<Item = Operand> {
        let unnamed = if let AsmItem::Bundle(group, _) = self {
            &group.touches[..]
        } else {
            &[]
        };
        self.insts()
            .iter()
            .flat_map(effects::results)
            .chain(unnamed.iter().copied())
    }

    /// Every register that it may read or write, apart from those that the instruction table
    /// implies.
    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        let unnamed = if let AsmItem::Bundle(group, _) = self {
            &group.touches[..]
        } else {
            &[]
        };
        self.insts()
            .iter()
            .flat_map(|inst| inst.dst.iter().chain(&inst.src))
            .chain(unnamed)
            .copied()
    }
}

#[derive(Default)]
pub(crate) struct CodeBlock {
    pub lines: Vec<AsmItem>,
    /// The branch that leads to the first of two successors.
    pub condition: Option<Opcode>,
    pub successors: Edges<Block>,
}

#[derive(Default)]
pub(crate) struct AsmFunction {
    pub machine: Machine,
    pub blocks: PrimaryMap<Block, CodeBlock>,
    /// A pair of SGPRs that is free between blocks.
    pub spare_pair: u16,
    pub frame_bytes: u32,
}

impl AsmFunction {
    fn predecessors(&self) -> SecondaryMap<Block, Edges<Block>> {
        let mut predecessors = SecondaryMap::<Block, Edges<Block>>::new();
        for (block, data) in &self.blocks {
            data.successors
                .iter()
                .for_each(|&next| predecessors[next].push(block));
        }
        predecessors
    }
}
