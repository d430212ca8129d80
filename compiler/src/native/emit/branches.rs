//! Tidies the wave's control flow now that it is known which blocks are empty.
//!
//! Every edge got a block in case it needed moves, and every side of a branch its own lanes. Most
//! need neither:
//!
//! ```text
//!     s_mov_b64 s[0:1], exec
//!     s_and_b64 exec, exec, vcc                   s_and_saveexec_b64 s[0:1], vcc
//!     s_cbranch_execz skip            becomes     v_mov_b32 v0, 1
//!     v_mov_b32 v0, 1                             s_mov_b64 exec, s[0:1]
//! skip:
//!     s_mov_b64 exec, s[0:1]
//! ```

use cranelift_entity::{EntityRef, SecondaryMap};
use wavekit_isa::Opcode::*;
use wavekit_isa::{Flags, Implicit, Inst, Operand, Register, ScalarSet};

use super::{AsmFunction, AsmItem, CodeBlock};
use crate::native::machine::Machine;
use crate::native::mir::{Block, Function};

/// Running this many vector instructions without lanes costs no more than branching around them.
const SHORT_BLOCK: usize = 8;

pub(crate) fn simplify_branches(code: &mut AsmFunction) {
    if code.blocks.len() == 1 {
        return;
    }
    // Removing a guard's branch makes its lanes unused, which can empty the block that worked them
    // out.
    for round in 0..3 {
        let size = |code: &AsmFunction| {
            code.blocks
                .values()
                .map(|data| data.successors.len())
                .sum::<usize>()
        };
        let before = size(code);
        bypass_empty_blocks(code);
        run_short_blocks_unguarded(code);
        if round > 0 && size(code) == before {
            break;
        }
        remove_unused_masks(code);
    }
    bypass_empty_blocks(code);
    code.blocks
        .values_mut()
        .for_each(|block| fuse_saving_and_setting(code.machine, block));
}

/// Unreachable blocks are left without lines and successors.
fn bypass_empty_blocks(code: &mut AsmFunction) {
    let mut destinations = SecondaryMap::<Block, Option<Block>>::new();
    for (block, data) in code.blocks.iter_mut().rev() {
        data.successors
            .iter_mut()
            .for_each(|next| *next = destinations[*next].unwrap_or(*next));
        if let [taken, other] = data.successors[..]
            && taken == other
        {
            data.condition = None;
            data.successors.pop();
        }
        if let ([], &[next]) = (&data.lines[..], &data.successors[..]) {
            destinations[block] = Some(next);
        }
    }
    let mut is_reached = SecondaryMap::<Block, bool>::new();
    for block in wavekit_ir::graph::reverse_postorder(Function::ENTRY, |block| {
        code.blocks[block].successors.clone()
    }) {
        is_reached[block] = true;
    }
    code.blocks
        .iter_mut()
        .filter(|&(block, _)| !is_reached[block])
        .for_each(|(_, data)| *data = CodeBlock::default());
}

fn run_short_blocks_unguarded(code: &mut AsmFunction) {
    let is_harmless = |line: &AsmItem| match line {
        AsmItem::One(inst, _) => {
            let info = inst.opcode.info();
            info.format.is_vector_alu()
                && info.has(Flags::READS_EXEC)
                && info.matrix.is_none()
                && inst.results().iter().all(|result| result.is_vector())
        }
        AsmItem::Bundle(..) | AsmItem::Marker(_) => false,
    };
    for guard in code.blocks.keys() {
        let (Some(s_cbranch_execz), &[skip, body]) = (
            code.blocks[guard].condition,
            &code.blocks[guard].successors[..],
        ) else {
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

/// SCC has no number among the scalar registers, so it borrows that of NULL, which holds nothing.
const SCC: ScalarSet = ScalarSet::of_range(Register::NULL.0..Register::NULL.0 + 1);

/// M0, and `flat_scratch` in either of its places. Instructions read these without saying so.
fn read_silently() -> ScalarSet {
    ScalarSet::from_iter([Operand::M0, Operand::register(Register::FLAT_SCRATCH, 4)])
}

/// The scalar registers among some operands and among the implicit ones of these kinds.
fn scalars(named: &[Operand], implicit: Implicit) -> ScalarSet {
    let mut set: ScalarSet = named.iter().copied().collect();
    for (kind, registers) in [
        (Implicit::SCC, SCC),
        (Implicit::VCC, ScalarSet::VCC),
        (Implicit::EXEC, ScalarSet::EXEC),
    ] {
        if implicit.contains(kind) {
            set |= registers;
        }
    }
    set
}

fn read_by(inst: &Inst) -> ScalarSet {
    let implicit = inst.opcode.info().implicit_reads();
    let read = scalars(&inst.src, implicit);
    if implicit.contains(Implicit::TIED) {
        read | ScalarSet::from_iter([inst.dst[0]])
    } else {
        read
    }
}

/// Steps `live` back over a line. Says whether the line is needed.
fn step_back(line: &AsmItem, live: &mut ScalarSet) -> bool {
    let inst = match line {
        AsmItem::Bundle(group, _) if !group.is_assembly => {
            group
                .insts
                .iter()
                .rev()
                .for_each(|&inst| _ = step_back(&AsmItem::inserted(inst), live));
            return true;
        }
        AsmItem::One(inst, _) if !matches!(inst.opcode, s_swappc_b64 | s_setpc_b64 | s_trap) => {
            inst
        }
        _ => {
            *live = ScalarSet::ALL - SCC;
            return true;
        }
    };
    let written = scalars(&inst.dst, inst.opcode.info().implicit_writes());
    let may_be_on_masks = matches!(inst.opcode, s_mov_b64 | s_and_b64 | s_andn2_b64 | s_or_b64)
        || matches!(inst.opcode, s_mov_b32 | s_and_b32 | s_andn2_b32 | s_or_b32);
    if may_be_on_masks && !written.intersects(*live | read_silently()) {
        return false;
    }
    *live = (*live - written) | read_by(inst);
    // The hardware ignores EXEC here, but it is how a debugger or a check tells which work-items
    // have arrived.
    if matches!(inst.opcode, s_barrier | s_barrier_signal | s_barrier_wait) {
        *live |= ScalarSet::EXEC;
    }
    true
}

fn remove_unused_masks(code: &mut AsmFunction) {
    let mut live_in = SecondaryMap::<Block, ScalarSet>::new();
    let live_out = |data: &CodeBlock, live_in: &SecondaryMap<Block, ScalarSet>| {
        let branch = data.condition.map_or(ScalarSet::EMPTY, |branch| {
            scalars(&[], branch.info().implicit_reads())
        });
        data.successors
            .iter()
            .fold(branch, |live, &next| live | live_in[next])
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
            data.lines
                .iter()
                .rev()
                .for_each(|line| _ = step_back(line, &mut live));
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
    let [.., AsmItem::One(save, _), AsmItem::One(set, location)] = &block.lines[..] else {
        return;
    };
    let ways = [
        (s_and_b64, s_and_saveexec_b64),
        (s_andn2_b64, s_andn1_saveexec_b64),
    ];
    let Some((_, opcode)) = ways
        .into_iter()
        .find(|way| machine.on_masks(way.0) == set.opcode)
    else {
        return;
    };
    let opcode = machine.on_masks(opcode);
    let saved = save.dst[0];
    let mask = set.src[1];
    let location = *location;
    let is_on_exec = [save.src[0], set.dst[0], set.src[0]] == [machine.dialect().exec(); 3];
    if save.opcode == machine.on_masks(s_mov_b64)
        && is_on_exec
        && saved != mask
        && machine.has(opcode)
    {
        block.lines.truncate(block.lines.len() - 2);
        block
            .lines
            .push(AsmItem::One(Inst::new(opcode, &[saved], &[mask]), location));
    }
}
