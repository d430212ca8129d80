//! Shortens the instructions that save and set EXEC, and removes those whose masks nothing reads.

use cranelift_entity::{EntityRef, SecondaryMap};
use wavekit_isa::Opcode::*;
use wavekit_isa::{Implicit, Inst, Operand, Register, ScalarSet};

use super::effects::results;
use super::{AsmFunction, AsmItem, CodeBlock};
use crate::native::machine::Machine;
use crate::native::mir::Block;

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

pub(super) fn remove_unused_masks(code: &mut AsmFunction) {
    let machine = code.machine;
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
        let mut kept: Vec<AsmItem> = Vec::with_capacity(data.lines.len());
        // What is live after the last of `kept`.
        let mut live_later = live;
        while let Some(line) = data.lines.pop() {
            if let (AsmItem::One(first, _), Some(AsmItem::One(second, _))) =
                (&line, kept.last_mut())
                && let Some(both) = as_one(machine, first, second, live_later)
            {
                *second = both;
                live = live_later;
                step_back(&AsmItem::inserted(both), &mut live);
                continue;
            }
            let before = live;
            if step_back(&line, &mut live) {
                live_later = before;
                kept.push(line);
            }
        }
        kept.reverse();
        data.lines = kept;
    }
}

/// One instruction for two neighbours, of which the second sets EXEC. `live` holds after them.
fn as_one(machine: Machine, first: &Inst, second: &Inst, live: ScalarSet) -> Option<Inst> {
    let exec = machine.dialect().exec();
    if second.dst[0] != exec {
        return None;
    }
    let is_move = |inst: &Inst| inst.opcode == machine.on_masks(s_mov_b64);
    let is_logic = |inst: &Inst| {
        let opcodes = [s_and_b64, s_andn2_b64, s_or_b64];
        opcodes
            .map(|opcode| machine.on_masks(opcode))
            .contains(&inst.opcode)
    };
    let mask = first.dst[0];
    let is_passed_on = second.src[0] == mask && mask != exec;
    if is_logic(first)
        && is_move(second)
        && is_passed_on
        && !live.intersects(ScalarSet::from_iter([mask]))
    {
        return Some(Inst::new(first.opcode, &[exec], &first.src[..2]));
    }
    let restores = is_move(first) && mask == exec && first.src[0].is_scalar_register();
    (restores && is_logic(second) && second.src[0] == exec && second.src[1] != exec)
        .then(|| Inst::new(second.opcode, &[exec], &[first.src[0], second.src[1]]))
}

/// After one `if` has restored EXEC, the next need not save it in the same registers again.
pub(super) fn remove_repeated_saves(machine: Machine, block: &mut CodeBlock) {
    let exec = machine.dialect().exec();
    let mut copy = None;
    block.lines.retain(|line| {
        let AsmItem::One(inst, _) = line else {
            copy = None;
            return true;
        };
        let is_move = inst.opcode == machine.on_masks(s_mov_b64);
        if is_move && inst.src[0] == exec && Some(inst.dst[0]) == copy {
            return false;
        }
        copy.take_if(|&mut copy| {
            inst.opcode == s_swappc_b64
                || results(inst).any(|result| result.overlaps(copy) || result.overlaps(exec))
        });
        if is_move && inst.dst[0] == exec {
            copy = Some(inst.src[0]);
        }
        true
    });
}

pub(super) fn fuse_saving_and_setting(machine: Machine, block: &mut CodeBlock) {
    let exec = machine.dialect().exec();
    // The lanes of an `else` can as well be worked out from the saved ones, afterwards.
    if let [
        ..,
        AsmItem::One(save, _),
        AsmItem::One(others, _),
        AsmItem::One(set, _),
    ] = &block.lines[..]
        && [s_and_b64, s_andn2_b64]
            .map(|opcode| machine.on_masks(opcode))
            .contains(&others.opcode)
        && others.src[..2] == set.src[..2]
        && [save.dst[0], set.src[1], exec]
            .iter()
            .all(|other| !other.overlaps(others.dst[0]))
        && let Some(both) = saving_and_setting(machine, save, set)
    {
        let others = Inst::new(
            others.opcode,
            &others.dst[..1],
            &[save.dst[0], others.src[1]],
        );
        replace_end(block, 3, &[both, others]);
    } else if let [.., AsmItem::One(save, _), AsmItem::One(set, _)] = &block.lines[..]
        && let Some(both) = saving_and_setting(machine, save, set)
    {
        replace_end(block, 2, &[both]);
    }
}

/// The new instructions come from where the last one did.
fn replace_end(block: &mut CodeBlock, count: usize, new: &[Inst]) {
    if let Some(&AsmItem::One(_, location)) = block.lines.last() {
        block.lines.truncate(block.lines.len() - count);
        block
            .lines
            .extend(new.iter().map(|&inst| AsmItem::One(inst, location)));
    }
}

fn saving_and_setting(machine: Machine, save: &Inst, set: &Inst) -> Option<Inst> {
    let ways = [
        (s_and_b64, s_and_saveexec_b64),
        (s_andn2_b64, s_andn1_saveexec_b64),
    ];
    let (_, opcode) = ways
        .into_iter()
        .find(|way| machine.on_masks(way.0) == set.opcode)?;
    let opcode = machine.on_masks(opcode);
    let saved = save.dst[0];
    let mask = set.src[1];
    let is_on_exec = [save.src[0], set.dst[0], set.src[0]] == [machine.dialect().exec(); 3];
    let is_move = save.opcode == machine.on_masks(s_mov_b64);
    (is_move && is_on_exec && saved != mask && machine.has(opcode))
        .then(|| Inst::new(opcode, &[saved], &[mask]))
}
