//! Rules out the paths on which one scalar comparison has both results.
//!
//! Code written by hand or by Tensile may skip a load, and later skip its wait by the same test:
//!
//! ```text
//!     s_cmp_eq_u32 s5, 1
//!     s_cbranch_scc1 loaded
//!     buffer_load_dword v0, ...
//! loaded:
//!     s_cmp_eq_u32 s5, 1
//!     s_cbranch_scc1 done         taken only by waves that did not load
//!     s_waitcnt vmcnt(0)
//! done:
//! ```
//!
//! The graph has a path that loads and does not wait, but no wave takes it. So the walk keeps paths
//! apart by the outcome of the last comparison that may be made again, until its registers change.

use std::collections::HashMap;

use wavekit_isa::{Flags, Format, Opcode, Operand};

use super::Step;
use super::listing::{Block, Line, Listing};
use super::step::Span;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Comparison {
    opcode: Opcode,
    sources: [Operand; 2],
    constant: u16,
}

impl Comparison {
    fn of(step: &Step) -> Option<Comparison> {
        let compares = step.info.format == Format::Sopc || step.info.condition.is_some();
        let [left, right, ..] = step.inst.src;
        // Such as SCC itself, which changes without being named.
        let is_derived =
            |source| matches!(source, Operand::Register { first, .. } if first.is_read_only());
        (compares && !is_derived(left) && !is_derived(right)).then_some(Comparison {
            opcode: step.opcode(),
            sources: [left, right],
            constant: step.inst.simm16,
        })
    }

    fn is_unchanged_by(self, lines: &[Line]) -> bool {
        let keeps_sources = |step: &Step| {
            let writes_any = step.is_call() || step.info.has(Flags::INDEXED_BY_M0);
            !writes_any
                && !self
                    .sources
                    .iter()
                    .any(|&source| step.changes(Span::of(source)))
        };
        lines
            .iter()
            .all(|line| line.step().is_some_and(keeps_sources))
    }
}

/// What a path knows: that a comparison holds, or that it does not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Outcome {
    comparison: Comparison,
    holds: bool,
}

pub(super) struct Comparisons<'a> {
    listing: &'a Listing,
    blocks: &'a [Block],
    /// For each block that ends by branching on a comparison, the outcome with which it jumps.
    jumps_on: Vec<Option<Outcome>>,
    /// The last block that branches on each. Beyond it the outcome is of no use.
    last_uses: HashMap<Comparison, usize>,
}

impl<'a> Comparisons<'a> {
    pub fn new(listing: &'a Listing, blocks: &'a [Block]) -> Self {
        let jumps_on: Vec<_> = blocks
            .iter()
            .map(|block| jumps_on(&listing.lines[block.lines.clone()]))
            .collect();
        let last_uses = jumps_on
            .iter()
            .zip(0..)
            .filter_map(|(outcome, index)| Some(((*outcome)?.comparison, index)));
        Comparisons {
            listing,
            blocks,
            last_uses: last_uses.collect(),
            jumps_on,
        }
    }

    /// The blocks that can follow block `index` if `known` holds at its start, each with what is
    /// then known.
    pub fn successors(
        &self,
        index: usize,
        known: Option<Outcome>,
    ) -> impl Iterator<Item = (usize, Option<Outcome>)> {
        let block = &self.blocks[index];
        let known = known.filter(|known| {
            known
                .comparison
                .is_unchanged_by(&self.listing.lines[block.lines.clone()])
        });
        let if_jumping = self.jumps_on[index];
        let if_falling = if_jumping.map(|outcome| Outcome {
            holds: !outcome.holds,
            ..outcome
        });
        [(block.next, if_falling), (block.target, if_jumping)]
            .into_iter()
            .filter_map(move |(successor, learnt)| {
                let successor = successor?;
                if known.zip(learnt).is_some_and(|(old, new)| {
                    old.comparison == new.comparison && old.holds != new.holds
                }) {
                    return None;
                }
                let is_of_use = |outcome: &Outcome| {
                    self.last_uses[&outcome.comparison] >= successor.max(index + 1)
                };
                Some((
                    successor,
                    learnt.filter(is_of_use).or(known.filter(is_of_use)),
                ))
            })
    }
}

fn jumps_on(lines: &[Line]) -> Option<Outcome> {
    let holds = match lines.last()?.inst()?.opcode {
        Opcode::s_cbranch_scc0 => false,
        Opcode::s_cbranch_scc1 => true,
        _ => return None,
    };
    let setter = lines.iter().rposition(|line| {
        line.step()
            .is_some_and(|step| step.info.has(Flags::WRITES_SCC))
    })?;
    let comparison = Comparison::of(lines[setter].step()?)?;
    comparison
        .is_unchanged_by(&lines[setter..])
        .then_some(Outcome { comparison, holds })
}
