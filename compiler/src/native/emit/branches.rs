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

use cranelift_entity::SecondaryMap;
use wavekit_isa::Flags;
use wavekit_isa::Opcode::*;

use super::masks::{fuse_saving_and_setting, remove_repeated_saves, remove_unused_masks};
use super::{AsmFunction, AsmItem, CodeBlock};
use crate::native::mir::{Block, Function};

/// Running this many vector instructions without lanes costs no more than branching around them.
const SHORT_BLOCK: usize = 8;
const MOST_ROUNDS: usize = 6;

pub(crate) fn simplify_branches(code: &mut AsmFunction) {
    if code.blocks.len() == 1 {
        return;
    }
    // Removing a guard's branch makes its lanes unused, which can empty the block that worked them
    // out.
    let machine = code.machine;
    let size = |code: &AsmFunction| -> usize {
        code.blocks.values().map(|data| data.successors.len()).sum()
    };
    for round in 0..MOST_ROUNDS {
        let before = size(code);
        bypass_empty_blocks(code);
        run_short_blocks_unguarded(code);
        join_straight_lines(code);
        if round > 0 && size(code) == before {
            break;
        }
        for block in code.blocks.values_mut() {
            remove_repeated_saves(machine, block);
        }
        remove_unused_masks(code);
    }
    bypass_empty_blocks(code);
    for block in code.blocks.values_mut() {
        fuse_saving_and_setting(machine, block);
    }
}

/// Appends a block to its only predecessor, if that leads nowhere else.
fn join_straight_lines(code: &mut AsmFunction) {
    let predecessors = code.predecessors();
    for block in code.blocks.keys() {
        while let [next] = code.blocks[block].successors[..]
            && next > block
            && predecessors[next].len() == 1
        {
            let mut next = std::mem::take(&mut code.blocks[next]);
            let data = &mut code.blocks[block];
            data.lines.append(&mut next.lines);
            data.condition = next.condition;
            data.successors = next.successors;
        }
    }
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
