//! Inserts what the hardware needs between instructions that depend on each other: before GFX10 mostly `s_nop`.
//!
//! Each instruction in between counts as one wait state, and `s_nop N` as N + 1. Nothing is removed or moved after
//! this, since that could reopen a hazard.

use cranelift_entity::SecondaryMap;
use wavekit_isa::Opcode::*;
use wavekit_isa::{Access, Format, Generation, Inst, Operand, Setting, Target};

use super::dependencies::cure_dependencies;
use super::effects::writes;
use super::wait_states::{LONGEST, LONGEST_WITH_PRODUCTS, around_products, is_product, reach, wait_states};
use super::{AsmFunction, AsmItem};
use crate::native::mir::Block;
use wavekit_ir::graph::Edges;

/// The most wait states that one `s_nop` gives.
const NOP_STATES: u32 = 8;

pub(crate) fn cure_hazards(code: &mut AsmFunction, target: Target, is_kernel: bool) {
    let (machine, may_replay) = (code.machine, matches!(target.xnack(), Setting::Any | Setting::On));
    if machine.generation() >= Generation::Gfx10 {
        cure_dependencies(code, is_kernel);
    }
    if machine.generation() < Generation::Gfx10 || may_replay {
        insert_nops(code, may_replay);
    }
}

/// The wait states that `later` still lacks after `lines`, when `passed` lie between their end and it.
fn missing_after(context: &Context, block: Block, lines: &[AsmItem], later: &Inst, mut passed: u32, depth: u32) -> u32 {
    let machine = context.code.machine;
    let (reach, mut missing) = (if context.has_products { LONGEST_WITH_PRODUCTS } else { reach(machine, later) }, 0);
    for earlier in lines.iter().rev().flat_map(|line| line.insts().iter().rev()) {
        if passed >= reach {
            return missing;
        }
        let for_products = if context.has_products { around_products(machine, earlier, later) } else { 0 };
        missing = missing.max(wait_states(machine, earlier, later).max(for_products).saturating_sub(passed));
        passed += 1 + if earlier.opcode == s_nop { u32::from(earlier.simm16) } else { 0 };
    }
    // Each way here either has a line or a branch in every other block, so the search soon ends.
    let sources = context.predecessors[block].iter().filter(|_| passed < reach && depth < 2 * reach.max(LONGEST));
    let through = |&from: &Block| {
        let data = &context.code.blocks[from];
        let lines = if from == context.block { context.original } else { &data.lines };
        missing_after(context, from, lines, later, passed + u32::from(data.condition.is_some()), depth + 1)
    };
    sources.map(through).fold(missing, u32::max)
}

struct Context<'a> {
    code: &'a AsmFunction,
    predecessors: &'a SecondaryMap<Block, Edges<Block>>,
    /// The block that is being rewritten, with its lines as they were.
    block: Block,
    original: &'a [AsmItem],
    has_products: bool,
}

/// With XNACK, a run of memory instructions of one kind may be replayed as a whole. So none of them may overwrite
/// what any of them reads.
fn would_spoil_clause(before: &[AsmItem], lines: &[AsmItem], later: &Inst) -> bool {
    let kind = |inst: &Inst| match inst.opcode.info().format {
        Format::Smem => 1,
        format => 2 * u8::from(format.is_vector_memory()),
    };
    if kind(later) == 0 {
        return false;
    }
    let clause = || {
        before
            .iter()
            .chain(lines)
            .rev()
            .flat_map(|line| line.insts().iter().rev())
            .take_while(|inst| kind(inst) == kind(later))
    };
    // A store must not join loads, whose replay could then read what it wrote. Long clauses are simply cut.
    let has_results = clause().take(16).any(|inst| inst.dst[0] != Operand::Off);
    let clashes = |a: &Inst, b: &Inst| b.src.iter().any(|&source| writes(a, source));
    // Stores can only open a clause, and its first load has not been compared with them.
    let stores = || clause().filter(|inst| inst.dst[0] == Operand::Off);
    has_results
        && (!matches!(later.opcode.info().access, Some(Access::Load(_)))
            || clause().nth(15).is_some()
            || clashes(later, later)
            || clause().any(|inst| clashes(inst, later) || clashes(later, inst) || clashes(inst, inst))
            || stores().any(|store| clause().any(|inst| clashes(inst, store))))
}

fn insert_nops(code: &mut AsmFunction, may_replay: bool) {
    let (predecessors, machine) = (code.predecessors(), code.machine);
    let mut insts = code.blocks.values().flat_map(|data| &data.lines).flat_map(AsmItem::insts);
    let has_products = machine.processor.has_accumulators() && insts.any(is_product);
    let watched = match has_products {
        true => LONGEST_WITH_PRODUCTS,
        false => LONGEST * u32::from(machine.generation() < Generation::Gfx10),
    };
    let mut previous: Option<Block> = None;
    for block in code.blocks.keys() {
        let original = std::mem::take(&mut code.blocks[block].lines);
        let context = Context { code, predecessors: &predecessors, block, original: &original, has_products };
        // A clause goes on past a label.
        let before = previous
            .map(|previous| &code.blocks[previous])
            .filter(|data| data.condition.is_none())
            .map_or(&[][..], |data| &data.lines);
        let mut lines = Vec::with_capacity(original.len());
        for line in &original {
            let lacking = |(passed, inst): (u32, &Inst)| missing_after(&context, block, &lines, inst, passed, 0);
            let mut missing = (0..watched).zip(line.insts()).map(lacking).max().unwrap_or(0);
            if may_replay && line.insts().first().is_some_and(|first| would_spoil_clause(before, &lines, first)) {
                missing = missing.max(1);
            }
            let states = (0..missing).step_by(NOP_STATES as usize).map(|done| (missing - done).min(NOP_STATES));
            lines.extend(states.map(|states| AsmItem::inserted(Inst::with_simm16(s_nop, states as u16 - 1))));
            lines.push(line.clone());
        }
        previous = Some(block).filter(|_| !lines.is_empty()).or(previous);
        code.blocks[block].lines = lines;
    }
}
