//! Finds each spilled virtual register its slot.
//!
//! A parameter shares one with its arguments where it can, since a move from slot to slot is a load,
//! a wait and a store. Those that share a slot in this way are a *web*.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::Slots;
use super::places::Outcome;
use crate::native::mir::{Function, Kind, Liveness, Origin, RegClass, Storage, VReg};

/// Each new member is compared with all others.
const LARGEST_WEB: usize = 16;

#[derive(Default)]
struct Webs {
    leaders: FxHashMap<VReg, VReg>,
    members: FxHashMap<VReg, Vec<VReg>>,
}

impl Webs {
    fn find(function: &Function, class: RegClass, outcome: &Outcome, liveness: &Liveness) -> Self {
        let mut webs = Self::default();
        // The way round a loop counts most, and comes after the way in.
        for data in function.blocks.values().rev() {
            let [next] = data.successors[class.edges()][..] else {
                continue;
            };
            let parameters = &function.blocks[next].parameters[class];
            for (argument, parameter) in data.arguments[class].iter().zip(parameters) {
                if let Some(slice) = argument.slice()
                    && slice == function.whole(slice.vreg)
                    && outcome.is_spilled[slice.vreg]
                    && parameter.at.is_none()
                {
                    let interfere = |a, b| liveness.interfere(function, class, a, b);
                    webs.join(parameter.vreg, slice.vreg, interfere);
                }
            }
        }
        webs
    }

    fn leader(&self, vreg: VReg) -> VReg {
        *self.leaders.get(&vreg).unwrap_or(&vreg)
    }

    fn join(&mut self, a: VReg, b: VReg, interfere: impl Fn(VReg, VReg) -> bool) {
        let leaders = [a, b].map(|vreg| self.leader(vreg));
        let [mut members, others] =
            leaders.map(|leader| self.members.get(&leader).cloned().unwrap_or(vec![leader]));
        let clashes = |&member: &VReg| others.iter().any(|&other| interfere(member, other));
        if leaders[0] == leaders[1]
            || members.len() + others.len() > LARGEST_WEB
            || members.iter().any(clashes)
        {
            return;
        }
        self.leaders
            .extend(others.iter().map(|&other| (other, leaders[0])));
        members.extend(others);
        self.members.remove(&leaders[1]);
        self.members.insert(leaders[0], members);
    }

    /// Makes each move name the leaders' slots, and drops those that then go nowhere.
    fn rename(&self, function: &mut Function) {
        let renamed = |storage| match storage {
            Storage::Slot(vreg, word) => Storage::Slot(self.leader(vreg), word),
            Storage::Register(_) => storage,
        };
        let blocks = function.blocks.values_mut();
        for instruction in blocks.flat_map(|data| &mut data.instructions) {
            if let Kind::Moves(_, moves) = &mut instruction.kind {
                moves.retain_mut(|step| {
                    step.to = renamed(step.to);
                    if let Origin::Storage(from) = &mut step.from {
                        *from = renamed(*from);
                    }
                    step.from != Origin::Storage(step.to)
                });
            }
        }
    }
}

pub(super) fn assign_slots(
    function: &mut Function,
    class: RegClass,
    outcome: &Outcome,
    liveness: &Liveness,
) -> Slots {
    let webs = Webs::find(function, class, outcome, liveness);
    webs.rename(function);
    let mut slots = share_slots(function, class, outcome, liveness, &webs);
    for (&member, &leader) in &webs.leaders {
        slots.first_words[member] = slots.first_words[leader];
    }
    slots
}

/// Two webs share a slot if one is done with, in layout order, before the other
/// starts.
fn share_slots(
    function: &Function,
    class: RegClass,
    outcome: &Outcome,
    liveness: &Liveness,
    webs: &Webs,
) -> Slots {
    let mut spans = FxHashMap::<VReg, (u32, u32)>::default();
    let mut position = 0;
    // The first and the last position at which each slot is used.
    let mut touch = |vreg: VReg, position: u32| {
        spans
            .entry(vreg)
            .and_modify(|(_, last)| *last = position)
            .or_insert((position, position));
    };
    for (block, data) in &function.blocks {
        // A value may pass through a parameter with no move on either side.
        for parameter in data.parameters[class]
            .iter()
            .filter(|parameter| parameter.at.is_none())
        {
            touch(webs.leader(parameter.vreg), position);
        }
        for instruction in &data.instructions {
            position += 1;
            let Kind::Moves(_, moves) = &instruction.kind else {
                continue;
            };
            for place in moves
                .iter()
                .flat_map(|step| [Origin::Storage(step.to), step.from])
            {
                if let Origin::Storage(Storage::Slot(vreg, _)) = place
                    && outcome.is_spilled[vreg]
                {
                    touch(vreg, position);
                }
            }
        }
        // What is live at the end of a latch is needed throughout its loop.
        let live_out = data.successors[class.edges()]
            .iter()
            .filter(|&&next| next <= block)
            .flat_map(|&header| &liveness.live_in[header]);
        // So is one that goes round in its slot.
        let carried = data.arguments[class].iter().filter(|_| {
            data.successors[class.edges()]
                .iter()
                .any(|&next| next <= block)
        });
        let carried = carried.filter_map(|argument| Some(argument.slice()?.vreg));
        live_out
            .copied()
            .chain(carried)
            .filter(|&vreg| outcome.is_spilled[vreg])
            .for_each(|vreg| touch(webs.leader(vreg), position));
    }
    let mut spans: Vec<_> = spans
        .into_iter()
        .map(|(vreg, (start, end))| (start, end, vreg))
        .collect();
    spans.sort_unstable();

    let mut slots = Slots::default();
    // For each size, the slots so far: the position until which each is taken, and its first word.
    let mut by_size = FxHashMap::<u8, BinaryHeap<Reverse<(u32, u32)>>>::default();
    for (start, end, vreg) in spans {
        let words = function.vregs[vreg].words;
        let taken = by_size.entry(words).or_default();
        let reused = taken
            .peek()
            .is_some_and(|Reverse((until, _))| *until < start)
            .then(|| taken.pop())
            .flatten();
        let first = reused.map_or(slots.words, |Reverse((_, first))| first);
        taken.push(Reverse((end, first)));
        slots.first_words[vreg] = first;
        slots.words = slots.words.max(first + u32::from(words));
        slots.spilled_words += u32::from(words);
    }
    slots
}
