//! Finds the accesses to LDS that are sure to need what a load into LDS brings.
//!
//! A pipelined loop reads one part of LDS while loads fill another, so an outstanding load alone
//! proves nothing. Either of two things does:
//!
//! - Nothing else can be in LDS: no path has written it, or waited for a load into it.
//! - The load and the access have the same address in the group's [first lane](super::first_lane).
//!
//! This notes those facts in each step. The [counters](super::counters) then say whether the load
//! is still outstanding.

use std::collections::BTreeSet;

use wavekit_isa::{Access, Counter, Element, Flags, Format, Opcode, Operand, Type, Unit};

use super::first_lane::FirstLane;
use super::listing::{Block, Line, LineKind, Listing};
use super::step::LdsUse;
use super::{Hardware, Step};

/// What LDS may hold. Where paths meet, the greater counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Contents {
    Nothing,
    /// Nothing but what loads are bringing.
    OnTheirWay,
    #[default]
    Anything,
}

/// The default knows nothing.
#[derive(Clone, Default)]
struct State {
    lane: FirstLane,
    contents: Contents,
}

struct Flow<'a> {
    hardware: &'a Hardware,
    blocks: &'a [Block],
    /// Whether other waves may have filled LDS by the time of a barrier.
    barriers_fill: bool,
}

/// Control may enter at each of `roots`, which start with the first block.
pub(super) fn note_uses(
    hardware: &Hardware,
    listing: &mut Listing,
    blocks: &[Block],
    roots: &[usize],
    is_kernel: bool,
) {
    let mut steps = listing.lines.iter().filter_map(Line::step);
    if !steps.any(|step| step.info.has(Flags::TO_LDS)) {
        return;
    }
    let mut starts = vec![None; blocks.len()];
    for &root in roots {
        starts[root] = Some(State::default());
    }
    if is_kernel {
        starts[0] = Some(State {
            lane: FirstLane::of_kernel(),
            contents: Contents::Nothing,
        });
    }
    let mut flow = Flow {
        hardware,
        blocks,
        barriers_fill: false,
    };
    flow.settle(&listing.lines, &mut starts);
    // The waves of a group may meet from different barriers, so what holds at one may at any.
    flow.barriers_fill = flow.note(&mut listing.lines, &starts);
    if flow.barriers_fill {
        flow.settle(&listing.lines, &mut starts);
        flow.note(&mut listing.lines, &starts);
    }
}

impl Flow<'_> {
    /// Weakens the state at the start of each block until it holds on every path.
    fn settle(&self, lines: &[Line], starts: &mut [Option<State>]) {
        let mut stale: BTreeSet<usize> = (0..starts.len()).collect();
        let mut last = 0;
        while let Some(&index) = stale.range(last..).next().or(stale.first()) {
            stale.remove(&index);
            last = index + 1;
            let Some(mut state) = starts[index].clone() else {
                continue;
            };
            let block = &self.blocks[index];
            for line in &lines[block.lines.clone()] {
                self.run(line, &mut state);
            }
            for successor in block.next.into_iter().chain(block.target) {
                let has_changed = match &mut starts[successor] {
                    Some(start) => start.join(&state),
                    unreached => unreached.replace(state.clone()).is_none(),
                };
                stale.extend(has_changed.then_some(successor));
            }
        }
    }

    /// Also tells whether a wave may come to a barrier with something in LDS.
    fn note(&self, lines: &mut [Line], starts: &[Option<State>]) -> bool {
        let mut is_filled_at_barrier = false;
        for (block, start) in self.blocks.iter().zip(starts) {
            let mut state = start.clone().unwrap_or_default();
            for line in &mut lines[block.lines.clone()] {
                if let LineKind::Step(step) = &mut line.kind {
                    step.lds = state.use_by(step);
                    is_filled_at_barrier |=
                        step.opcode() == Opcode::s_barrier && state.contents == Contents::Anything;
                }
                self.run(line, &mut state);
            }
        }
        is_filled_at_barrier
    }

    fn run(&self, line: &Line, state: &mut State) {
        let Some(step) = line.step() else {
            *state = State::default();
            return;
        };
        state.lane.run(step);
        let wait = self.hardware.counters.decode(&step.inst);
        let count = wait.and_then(|wait| wait.count(Counter::Load));
        let may_end_load = state.contents == Contents::OnTheirWay
            && count.is_some_and(|count| count < self.hardware.counters.limit(Counter::Load));
        let may_write = step.stores() && matches!(step.info.format, Format::Ds | Format::Flat);
        let others_may_write =
            step.is_call() || self.barriers_fill && step.opcode() == Opcode::s_barrier;
        if may_end_load || may_write || others_may_write {
            state.contents = Contents::Anything;
        } else if step.info.has(Flags::TO_LDS) {
            state.contents = state.contents.max(Contents::OnTheirWay);
        }
    }
}

impl State {
    fn join(&mut self, other: &State) -> bool {
        let has_more = other.contents > self.contents;
        self.contents = self.contents.max(other.contents);
        self.lane.join(&other.lane) || has_more
    }

    fn use_by(&self, step: &Step) -> LdsUse {
        let inst = &step.inst;
        let address = |base: Operand, offset: u32| {
            let base = self.lane.value(base).filter(|_| self.lane.is_active)?;
            Some(base.wrapping_add(offset))
        };
        if step.info.has(Flags::TO_LDS) {
            return LdsUse {
                addresses: [address(Operand::M0, inst.offset as u32), None],
                ..LdsUse::default()
            };
        }
        let (Unit::Lds, false, Some(access)) = (step.unit, inst.gds, step.info.access) else {
            return LdsUse::default();
        };
        let size = bytes_at_each_address(step, access);
        let base = inst.source_of_type(Type::Address);
        let addresses = if step.info.has(Flags::TWO_ADDRESSES) {
            let stride = if step.info.has(Flags::STRIDE_64) {
                64
            } else {
                1
            };
            [inst.offset as u32, inst.offset1.into()]
                .map(|elements| address(base, elements * stride * u32::from(size)))
        } else {
            [address(base, inst.offset as u32), None]
        };
        LdsUse {
            addresses,
            size,
            reads_unfilled: self.contents != Contents::Anything
                && !matches!(access, Access::Store(_)),
        }
    }
}

fn bytes_at_each_address(step: &Step, access: Access) -> u8 {
    let bytes = |operand: Operand| 4 * operand.registers().len() as u8;
    match access {
        Access::Load(Element::U8 | Element::I8) | Access::Store(Element::U8 | Element::I8) => 1,
        Access::Load(Element::U16 | Element::I16) | Access::Store(Element::U16 | Element::I16) => 2,
        Access::Load(_) if step.info.has(Flags::TWO_ADDRESSES) => bytes(step.inst.dst[0]) / 2,
        Access::Load(_) => bytes(step.inst.dst[0]),
        _ => bytes(step.inst.data()[0]),
    }
}
