//! Inserts the wait states that `gcn` and `mfma` ask for, and ends the clauses that must end.
//!
//! For each instruction it looks back along every path, until so many wait states have passed that
//! no rule can need more. What is still missing on the worst path becomes `s_nop`.

use cranelift_entity::SecondaryMap;
use wavekit_ir::graph::Edges;
use wavekit_isa::Opcode::s_nop;
use wavekit_isa::{Features, Inst};

use super::clauses::would_spoil_clause;
use super::{gcn, mfma};
use crate::native::emit::{AsmFunction, AsmItem};
use crate::native::mir::Block;

/// The most wait states that one `s_nop` gives on every processor.
const NOP_STATES: u32 = 8;

pub(super) fn insert_nops(code: &mut AsmFunction, may_replay: bool) {
    let machine = code.machine;
    let predecessors = code.predecessors();
    let mut insts = code
        .blocks
        .values()
        .flat_map(|data| &data.lines)
        .flat_map(AsmItem::insts);
    let has_products = machine.processor.has_accumulators() && insts.any(mfma::is_mfma_or_dot);
    // How far into a bundle the instructions before it can matter.
    let longest = if has_products {
        mfma::LONGEST
    } else if machine.has_feature(Features::INTERLOCKS) {
        0
    } else {
        gcn::LONGEST
    };
    let mut previous: Option<Block> = None;
    for block in code.blocks.keys() {
        let original = std::mem::take(&mut code.blocks[block].lines);
        let search = Search {
            code,
            predecessors: &predecessors,
            block,
            original: &original,
            has_products,
        };
        // A clause goes on past a label.
        let falls_in = previous
            .map(|previous| &code.blocks[previous])
            .filter(|data| data.condition.is_none());
        let before_label = falls_in.map_or(&[][..], |data| &data.lines);
        let mut lines = Vec::with_capacity(original.len());
        for line in &original {
            let missing_for = |(passed, inst)| search.missing_after(block, &lines, inst, passed, 0);
            let mut missing = (0..longest)
                .zip(line.insts())
                .map(missing_for)
                .max()
                .unwrap_or(0);
            if may_replay
                && let Some(first) = line.insts().first()
                && would_spoil_clause(backwards(&lines).chain(backwards(before_label)), first)
            {
                missing = missing.max(1);
            }
            while missing > 0 {
                let states = missing.min(NOP_STATES);
                lines.push(AsmItem::inserted(Inst::with_simm16(
                    s_nop,
                    states as u16 - 1,
                )));
                missing -= states;
            }
            lines.push(line.clone());
        }
        if !lines.is_empty() {
            previous = Some(block);
        }
        code.blocks[block].lines = lines;
    }
}

fn backwards(lines: &[AsmItem]) -> impl Iterator<Item = &Inst> + Clone {
    lines
        .iter()
        .rev()
        .flat_map(|line| line.insts().iter().rev())
}

struct Search<'a> {
    code: &'a AsmFunction,
    predecessors: &'a SecondaryMap<Block, Edges<Block>>,
    /// The block that is being rewritten, with its lines as they were.
    block: Block,
    original: &'a [AsmItem],
    has_products: bool,
}

impl Search<'_> {
    /// The wait states that `later` still lacks after `lines`, which start `block`, when `passed`
    /// lie between their end and it. `depth` counts the blocks that the search has gone back.
    fn missing_after(
        &self,
        block: Block,
        lines: &[AsmItem],
        later: &Inst,
        mut passed: u32,
        depth: u32,
    ) -> u32 {
        let machine = self.code.machine;
        let longest = if self.has_products {
            mfma::LONGEST
        } else {
            gcn::longest_before(machine, later)
        };
        let mut missing = 0;
        for earlier in backwards(lines) {
            if passed >= longest {
                return missing;
            }
            let mut needed = gcn::wait_states(machine, earlier, later);
            if self.has_products {
                needed = needed.max(mfma::wait_states(machine, earlier, later));
            }
            missing = missing.max(needed.saturating_sub(passed));
            passed += if earlier.opcode == s_nop {
                u32::from(earlier.simm16) + 1
            } else {
                1
            };
        }
        // Each way here has a line or a branch in every other block, so the search soon ends.
        if passed >= longest || depth >= 2 * longest.max(gcn::LONGEST) {
            return missing;
        }
        let through = |&from: &Block| {
            let data = &self.code.blocks[from];
            let lines = if from == self.block {
                self.original
            } else {
                &data.lines
            };
            let with_branch = if data.condition.is_some() {
                passed + 1
            } else {
                passed
            };
            self.missing_after(from, lines, later, with_branch, depth + 1)
        };
        self.predecessors[block]
            .iter()
            .map(through)
            .fold(missing, u32::max)
    }
}
