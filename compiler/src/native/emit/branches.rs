//! Tidies the wave's control flow now that it is known which blocks are empty.
//!
//! Every edge got a block in case it needed moves, and every side of a branch its own lanes. Most need neither.

use cranelift_entity::{EntityRef, SecondaryMap};
use wavekit_isa::Opcode::*;
use wavekit_isa::{Flags, Inst, Operand, Register};

use super::effects::scalars;
use super::{AsmFunction, AsmItem, CodeBlock};
use crate::native::machine::Machine;
use crate::native::mir::{Block, Function};

/// Running this many vector instructions without lanes costs no more than branching around them.
const SHORT_BLOCK: usize = 8;

pub(crate) fn simplify_branches(code: &mut AsmFunction) {
    if code.blocks.len() == 1 {
        return;
    }
    // Removing a guard's branch makes its lanes unused, which can empty the block that worked them out.
    for round in 0..3 {
        let size = |code: &AsmFunction| code.blocks.values().map(|data| data.successors.len()).sum::<usize>();
        let before = size(code);
        bypass_empty_blocks(code);
        run_short_blocks_unguarded(code);
        if round > 0 && size(code) == before {
            break;
        }
        remove_unused_masks(code);
    }
    bypass_empty_blocks(code);
    code.blocks.values_mut().for_each(|block| fuse_saving_and_setting(code.machine, block));
}

/// Unreachable blocks are left without lines and successors.
fn bypass_empty_blocks(code: &mut AsmFunction) {
    let mut destinations = SecondaryMap::<Block, Option<Block>>::new();
    for (block, data) in code.blocks.iter_mut().rev() {
        data.successors.iter_mut().for_each(|next| *next = destinations[*next].unwrap_or(*next));
        if let [taken, other] = data.successors[..]
            && taken == other
        {
            (data.condition, _) = (None, data.successors.pop());
        }
        if let ([], &[next]) = (&data.lines[..], &data.successors[..]) {
            destinations[block] = Some(next);
        }
    }
    let mut is_reached = SecondaryMap::<Block, bool>::new();
    for block in wavekit_ir::graph::reverse_postorder(Function::ENTRY, |block| code.blocks[block].successors.clone()) {
        is_reached[block] = true;
    }
    code.blocks.iter_mut().filter(|&(block, _)| !is_reached[block]).for_each(|(_, data)| *data = CodeBlock::default());
}

fn run_short_blocks_unguarded(code: &mut AsmFunction) {
    let is_harmless = |line: &AsmItem| match line {
        AsmItem::One(inst, _) => {
            let info = inst.opcode.info();
            info.format.is_vector_alu()
                && info.has(Flags::READS_EXEC)
                && !info.has(Flags::MATRIX)
                && info.format != wavekit_isa::Format::Mfma
                && inst.results().iter().all(|result| result.is_vector())
        }
        AsmItem::Bundle(..) => false,
    };
    for guard in code.blocks.keys() {
        let (Some(s_cbranch_execz), &[skip, body]) = (code.blocks[guard].condition, &code.blocks[guard].successors[..])
        else {
            continue;
        };
        let data = &code.blocks[body];
        if skip > body
            && body > guard
            && data.successors[..] == [skip]
            && data.lines.len() <= SHORT_BLOCK
            && data.lines.iter().all(is_harmless)
        {
            code.blocks[guard].condition = None;
            code.blocks[guard].successors.remove(0);
        }
    }
}

/// Scalar registers by their number, with SCC in the place of one that does not exist.
type Scalars = u128;
const SCC: Scalars = 1 << 125;

fn implied(flags: Flags, [scc, exec, vcc]: [Flags; 3]) -> Scalars {
    let when = |flag: Flags, registers: Scalars| if flags.intersects(flag) { registers } else { 0 };
    when(scc, SCC) | when(exec, 3 << Register::EXEC.0) | when(vcc, 3 << Register::VCC.0)
}

/// M0, and `flat_scratch` in either of its places.
const READ_SILENTLY: Scalars = 1 << Register::M0.0 | 15 << Register::FLAT_SCRATCH.0;

const READS: [Flags; 3] = [Flags::READS_SCC, Flags::READS_EXEC, Flags::READS_VCC];

/// Steps `live` back over a line. Says whether the line is needed.
fn step_back(line: &AsmItem, live: &mut Scalars) -> bool {
    let inst = match line {
        AsmItem::Bundle(group, _) if !group.is_assembly => {
            group.insts.iter().rev().for_each(|&inst| _ = step_back(&AsmItem::inserted(inst), live));
            return true;
        }
        AsmItem::One(inst, _) if !matches!(inst.opcode, s_swappc_b64 | s_setpc_b64 | s_trap) => inst,
        _ => {
            *live = !SCC;
            return true;
        }
    };
    let flags = inst.opcode.info().flags;
    let written = scalars(inst.dst) | implied(flags, [Flags::WRITES_SCC, Flags::WRITES_EXEC, Flags::empty()]);
    let may_be_on_masks = matches!(inst.opcode, s_mov_b64 | s_and_b64 | s_andn2_b64 | s_or_b64)
        || matches!(inst.opcode, s_mov_b32 | s_and_b32 | s_andn2_b32 | s_or_b32);
    if may_be_on_masks && written & (*live | READ_SILENTLY) == 0 {
        return false;
    }
    *live = *live & !written | scalars(super::effects::sources(inst)) | implied(flags, READS);
    // The hardware ignores EXEC here, but it is how a debugger or a check tells which work-items have arrived.
    if matches!(inst.opcode, s_barrier | s_barrier_signal | s_barrier_wait) {
        *live |= scalars([Operand::EXEC]);
    }
    true
}

fn remove_unused_masks(code: &mut AsmFunction) {
    let mut live_in = SecondaryMap::<Block, Scalars>::new();
    let live_out = |data: &CodeBlock, live_in: &SecondaryMap<Block, Scalars>| {
        let branch = data.condition.map_or(0, |branch| implied(branch.info().flags, READS));
        data.successors.iter().fold(branch, |live, &next| live | live_in[next])
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut is_header = SecondaryMap::<Block, bool>::new();
        for (block, data) in code.blocks.iter().rev() {
            let mut live = live_out(data, &live_in);
            data.successors
                .iter()
                .filter(|next| next.index() <= block.index())
                .for_each(|&next| is_header[next] = true);
            data.lines.iter().rev().for_each(|line| _ = step_back(line, &mut live));
            changed |= std::mem::replace(&mut live_in[block], live) != live && is_header[block];
        }
    }
    for data in code.blocks.values_mut() {
        let mut live = live_out(data, &live_in);
        data.lines.reverse();
        data.lines.retain(|line| step_back(line, &mut live));
        data.lines.reverse();
    }
}

fn fuse_saving_and_setting(machine: Machine, block: &mut CodeBlock) {
    let [.., AsmItem::One(save, _), AsmItem::One(set, location)] = &block.lines[..] else { return };
    let ways = [(s_and_b64, s_and_saveexec_b64), (s_andn2_b64, s_andn1_saveexec_b64)];
    let Some((_, opcode)) = ways.into_iter().find(|way| machine.on_masks(way.0) == set.opcode) else { return };
    let (opcode, saved, mask, location) = (machine.on_masks(opcode), save.dst[0], set.src[1], *location);
    let is_on_exec = [save.src[0], set.dst[0], set.src[0]] == [machine.dialect().exec(); 3];
    if save.opcode == machine.on_masks(s_mov_b64) && is_on_exec && saved != mask && machine.has(opcode) {
        block.lines.truncate(block.lines.len() - 2);
        block.lines.push(AsmItem::One(Inst::new(opcode, &[saved], &[mask]), location));
    }
}
