//! What the walk leaves to be done: the moves on edges, and the stores and slots of spilled virtual
//! registers.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use wavekit_isa::Register;

use super::Slots;
use super::liveness::Liveness;
use super::places::{Outcome, location, moves_between};
use crate::native::mir::{
    Function, Instruction, Kind, Move, Origin, RegClass, Source, Storage, VReg,
};

/// Ends each block with the moves that take its values to where its successor expects them.
pub(super) fn connect_blocks(function: &mut Function, class: RegClass, outcome: &Outcome) {
    let mut places = SecondaryMap::<VReg, Option<u16>>::new();
    for block in function.blocks.keys() {
        // A successor beside others has no other predecessor, and took over this one's places.
        let [next] = function.blocks[block].successors[class.edges()][..] else {
            continue;
        };
        outcome.exits[block]
            .iter()
            .for_each(|&(vreg, first)| places[vreg] = Some(first));
        let mut moves = Vec::new();
        for &(vreg, first) in &outcome.entries[next] {
            moves.extend(moves_between(
                class,
                function.whole(vreg),
                places[vreg],
                vreg,
                Some(first),
            ));
        }
        for (&argument, parameter) in function.blocks[block].arguments[class]
            .iter()
            .zip(&function.blocks[next].parameters[class])
        {
            let first = parameter.at.map(Register::index);
            match argument {
                Source::VReg(slice) => moves.extend(moves_between(
                    class,
                    slice,
                    places[slice.vreg],
                    parameter.vreg,
                    first,
                )),
                Source::Constant { bits, words } => moves.extend((0..words).map(|word| Move {
                    to: location(class, parameter.vreg, first, word),
                    from: Origin::Constant((bits >> (32 * word)) as u32),
                })),
                Source::Undefined { .. } => {}
                Source::Fixed(_) => unreachable!("special registers are copied before an edge"),
            }
        }
        outcome.exits[block]
            .iter()
            .for_each(|&(vreg, _)| places[vreg] = None);
        if !moves.is_empty() {
            function.blocks[block]
                .instructions
                .push(Instruction::new(Kind::Moves(class, moves)));
        }
    }
}

/// Stores each spilled virtual register right after its definition, and finds it a slot.
pub(super) fn spill(
    function: &mut Function,
    class: RegClass,
    outcome: &Outcome,
    liveness: &Liveness,
) -> Slots {
    if outcome.is_spilled.is_empty() {
        return Slots::default();
    }
    for block in function.blocks.keys() {
        let instructions = std::mem::take(&mut function.blocks[block].instructions);
        let store = |defined: &mut dyn Iterator<Item = (VReg, Register)>| {
            let spilled = defined.filter(|&(vreg, _)| outcome.is_spilled[vreg]);
            let moves: Vec<_> = spilled
                .flat_map(|(vreg, at)| {
                    moves_between(class, function.whole(vreg), Some(at.index()), vreg, None)
                })
                .collect();
            (!moves.is_empty()).then(|| Instruction::new(Kind::Moves(class, moves)))
        };
        let parameters = &function.blocks[block].parameters[class];
        let mut stored = Vec::from_iter(store(
            &mut parameters
                .iter()
                .filter_map(|parameter| Some((parameter.vreg, parameter.at?))),
        ));
        for instruction in instructions {
            let stores = store(&mut instruction.defs.iter().map(|def| (def.vreg, def.at)));
            stored.extend([instruction].into_iter().chain(stores));
        }
        function.blocks[block].instructions = stored;
    }
    share_slots(function, class, outcome, liveness)
}

/// Two virtual registers share a slot if one is done with, in layout order, before the other
/// starts.
fn share_slots(
    function: &Function,
    class: RegClass,
    outcome: &Outcome,
    liveness: &Liveness,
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
        live_out
            .filter(|&&vreg| outcome.is_spilled[vreg])
            .for_each(|&vreg| touch(vreg, position));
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
