//! Inserts `s_nop` where GFX9 does not notice by itself that one instruction depends on another.
//!
//! Each instruction in between counts as one wait state, and `s_nop N` as N + 1. This runs last, since removing or
//! moving any instruction could reopen a hazard.

use cranelift_entity::SecondaryMap;
use wavekit_isa::Opcode::*;
use wavekit_isa::{Access, Flags, Form, Format, HardwareField, Inst, Operand, Setting, Target};

use super::{Code, Line};
use crate::native::graph::Edges;
use crate::native::mir::Block;

/// No hazard needs more wait states than this.
const LONGEST: u32 = 5;

fn overlaps(a: Operand, b: Operand) -> bool {
    let (a, b) = (a.registers(), b.registers());
    a.start < b.end && b.start < a.end
}

fn writes(inst: &Inst, operand: Operand) -> bool {
    let is_implied = operand == Operand::EXEC && inst.opcode.info().has(Flags::WRITES_EXEC);
    let is_swapped = inst.opcode == v_swap_b32 && overlaps(inst.src[0], operand);
    is_implied || is_swapped || inst.dst.iter().any(|&result| overlaps(result, operand))
}

/// The wait states that must lie between the two.
fn wait_states(earlier: &Inst, later: &Inst) -> u32 {
    let (before, after) = (earlier.opcode.info(), later.opcode.info());
    let writes_source =
        |test: fn(Operand) -> bool| later.src.iter().any(|&source| test(source) && writes(earlier, source));
    match before.format {
        format if format.is_vector_alu() => match later.opcode {
            _ if after.format.is_vector_memory() && writes_source(Operand::is_scalar_register) => 5,
            v_readlane_b32 | v_writelane_b32 if writes(earlier, later.src[1]) => 4,
            v_div_fmas_f32 | v_div_fmas_f64 if writes(earlier, Operand::VCC) => 4,
            _ if matches!(later.form, Form::Dpp(_)) && writes(earlier, Operand::EXEC) => 5,
            // DPP reads its result too, for the lanes that it does not write.
            _ if matches!(later.form, Form::Dpp(_))
                && (writes_source(Operand::is_vector) || writes(earlier, later.dst[0])) =>
            {
                2
            }
            _ => 0,
        },
        // Data of more than 64 bits is still being read a cycle after the store was issued.
        format if format.is_vector_memory() && !matches!(before.access, Some(Access::Load(_))) => {
            let data = earlier.data()[0];
            u32::from(after.format.is_vector_alu() && data.registers().len() > 2 && writes(later, data))
        }
        _ => match (earlier.opcode, later.opcode) {
            (s_setreg_b32 | s_setreg_imm32_b32, s_getreg_b32 | s_setreg_b32 | s_setreg_imm32_b32) => {
                let register = |inst: &Inst| HardwareField::from_simm16(inst.simm16).register;
                2 * u32::from(register(earlier) == register(later))
            }
            // The move before this wrote a register that is known only at run time.
            (s_set_gpr_idx_off, _) => u32::from(matches!(later.form, Form::Dpp(_))),
            _ => u32::from(after.has(Flags::READS_M0) && writes(earlier, Operand::M0)),
        },
    }
}

/// Whether `wait_states` can be more than 0 for this instruction with more than one other before it.
fn looks_far_back(inst: &Inst) -> bool {
    inst.opcode.info().format.is_vector_memory()
        || matches!(inst.form, Form::Dpp(_))
        || matches!(
            inst.opcode,
            v_readlane_b32
                | v_writelane_b32
                | v_div_fmas_f32
                | v_div_fmas_f64
                | s_getreg_b32
                | s_setreg_b32
                | s_setreg_imm32_b32
        )
}

/// The wait states that `later` still lacks after `lines`, when `passed` lie between their end and it.
fn missing_after(context: &Context, block: Block, lines: &[Line], later: &Inst, mut passed: u32, depth: u32) -> u32 {
    let (reach, mut missing) = (if looks_far_back(later) { LONGEST } else { 1 }, 0);
    for earlier in lines.iter().rev().flat_map(|line| line.insts().iter().rev()) {
        if passed >= reach {
            return missing;
        }
        missing = missing.max(wait_states(earlier, later).saturating_sub(passed));
        passed += 1 + if earlier.opcode == s_nop { u32::from(earlier.simm16) } else { 0 };
    }
    // Each way here either has a line or a branch in every other block, so the search soon ends.
    let sources = context.predecessors[block].iter().filter(|_| passed < reach && depth < 2 * LONGEST);
    let through = |&from: &Block| {
        let data = &context.code.blocks[from];
        let lines = if from == context.block { context.original } else { &data.lines };
        missing_after(context, from, lines, later, passed + u32::from(data.condition.is_some()), depth + 1)
    };
    sources.map(through).fold(missing, u32::max)
}

struct Context<'a> {
    code: &'a Code,
    predecessors: &'a SecondaryMap<Block, Edges<Block>>,
    /// The block that is being rewritten, with its lines as they were.
    block: Block,
    original: &'a [Line],
}

/// With XNACK, a run of memory instructions of one kind may be replayed as a whole. So none of them may overwrite
/// what any of them reads.
fn would_spoil_clause(before: &[Line], lines: &[Line], later: &Inst) -> bool {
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
    has_results
        && (!matches!(later.opcode.info().access, Some(Access::Load(_)))
            || clause().nth(15).is_some()
            || clashes(later, later)
            || clause().any(|inst| clashes(inst, later) || clashes(later, inst) || clashes(inst, inst)))
}

pub(crate) fn insert_nops(code: &mut Code, target: Target) {
    let (predecessors, may_replay) = (code.predecessors(), matches!(target.xnack(), Setting::Any | Setting::On));
    let mut previous: Option<Block> = None;
    for block in code.blocks.keys() {
        let original = std::mem::take(&mut code.blocks[block].lines);
        let context = Context { code, predecessors: &predecessors, block, original: &original };
        // A clause goes on past a label.
        let before = previous
            .map(|previous| &code.blocks[previous])
            .filter(|data| data.condition.is_none())
            .map_or(&[][..], |data| &data.lines);
        let mut lines = Vec::with_capacity(original.len());
        for line in &original {
            let lacking = |(passed, inst): (u32, &Inst)| missing_after(&context, block, &lines, inst, passed, 0);
            let mut missing = (0..LONGEST).zip(line.insts()).map(lacking).max().unwrap_or(0);
            if may_replay && line.insts().first().is_some_and(|first| would_spoil_clause(before, &lines, first)) {
                missing = missing.max(1);
            }
            lines.extend((missing > 0).then(|| Line::One(Inst::with_simm16(s_nop, missing as u16 - 1), 0)));
            lines.push(line.clone());
        }
        previous = Some(block).filter(|_| !lines.is_empty()).or(previous);
        code.blocks[block].lines = lines;
    }
}
