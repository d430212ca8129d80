//! What the walk leaves to be done: the moves on edges, and the stores and slots of spilled temporaries.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use wavekit_isa::Register;

use super::Slots;
use super::liveness::Liveness;
use super::walk::{Outcome, Snapshot};
use crate::native::mir::{File, Function, Instruction, Kind, Move, Origin, Slice, Source, Storage, Temp};

pub(super) fn place_of(snapshot: &Snapshot, temp: Temp) -> Option<u16> {
    snapshot.iter().find(|&&(other, _)| other == temp).map(|&(_, first)| first)
}

/// A word of a temporary that is in registers from `first` on, or else in its slot.
pub(super) fn location(file: File, temp: Temp, first: Option<u16>, word: u8) -> Storage {
    first.map_or(Storage::Slot(temp, word), |first| Storage::Register(file.register(first + u16::from(word))))
}

/// The moves that take `slice` from where its temporary is to the place of `target`.
pub(super) fn moves_between(
    file: File,
    slice: Slice,
    from: Option<u16>,
    target: Temp,
    to: Option<u16>,
) -> impl Iterator<Item = Move> {
    let ends = (0..slice.words)
        .map(move |word| (location(file, target, to, word), location(file, slice.temp, from, slice.offset + word)));
    ends.filter(|(to, from)| to != from).map(|(to, from)| Move { to, from: Origin::Storage(from) })
}

pub(super) fn connect_blocks(function: &mut Function, file: File, outcome: &Outcome) {
    let mut places = SecondaryMap::<Temp, Option<u16>>::new();
    for block in function.blocks.keys() {
        // A successor beside others has no other predecessor, and took over this one's places.
        let [next] = function.blocks[block].successors[file][..] else { continue };
        outcome.exits[block].iter().for_each(|&(temp, first)| places[temp] = Some(first));
        let mut moves = Vec::new();
        for &(temp, first) in &outcome.entries[next] {
            moves.extend(moves_between(file, function.whole(temp), places[temp], temp, Some(first)));
        }
        for (&argument, parameter) in
            function.blocks[block].arguments[file].iter().zip(&function.blocks[next].parameters[file])
        {
            let first = parameter.at.map(Register::index);
            match argument {
                Source::Temp(slice) => {
                    moves.extend(moves_between(file, slice, places[slice.temp], parameter.temp, first))
                }
                Source::Constant { bits, words } => moves.extend((0..words).map(|word| Move {
                    to: location(file, parameter.temp, first, word),
                    from: Origin::Constant((bits >> (32 * word)) as u32),
                })),
                Source::Undefined { .. } => {}
                Source::Fixed(_) => unreachable!("special registers are copied before an edge"),
            }
        }
        outcome.exits[block].iter().for_each(|&(temp, _)| places[temp] = None);
        if !moves.is_empty() {
            function.blocks[block].instructions.push(Instruction::new(Kind::Moves(file, moves)));
        }
    }
}

/// Stores each spilled temporary right after its definition, and finds it a slot.
pub(super) fn spill(function: &mut Function, file: File, outcome: &Outcome, liveness: &Liveness) -> Slots {
    if outcome.is_spilled.is_empty() {
        return Slots::default();
    }
    for block in function.blocks.keys() {
        let instructions = std::mem::take(&mut function.blocks[block].instructions);
        let store = |defined: &mut dyn Iterator<Item = (Temp, Register)>| {
            let spilled = defined.filter(|&(temp, _)| outcome.is_spilled[temp]);
            let moves: Vec<_> = spilled
                .flat_map(|(temp, at)| moves_between(file, function.whole(temp), Some(at.index()), temp, None))
                .collect();
            (!moves.is_empty()).then(|| Instruction::new(Kind::Moves(file, moves)))
        };
        let parameters = &function.blocks[block].parameters[file];
        let mut stored =
            Vec::from_iter(store(&mut parameters.iter().filter_map(|parameter| Some((parameter.temp, parameter.at?)))));
        for instruction in instructions {
            let stores = store(&mut instruction.defs.iter().map(|def| (def.temp, def.at)));
            stored.extend([instruction].into_iter().chain(stores));
        }
        function.blocks[block].instructions = stored;
    }
    share_slots(function, file, outcome, liveness)
}

/// Temporaries share a slot if one is done with, in layout order, before the other starts.
fn share_slots(function: &Function, file: File, outcome: &Outcome, liveness: &Liveness) -> Slots {
    let (mut spans, mut position) = (FxHashMap::<Temp, (u32, u32)>::default(), 0);
    let mut touch = |temp: Temp, position: u32| spans.entry(temp).or_insert((position, position)).1 = position;
    for (block, data) in &function.blocks {
        for instruction in &data.instructions {
            position += 1;
            let Kind::Moves(_, moves) = &instruction.kind else { continue };
            for place in moves.iter().flat_map(|step| [Origin::Storage(step.to), step.from]) {
                if let Origin::Storage(Storage::Slot(temp, _)) = place
                    && outcome.is_spilled[temp]
                {
                    touch(temp, position);
                }
            }
        }
        // What is live at the end of a latch is needed throughout its loop.
        let live_out =
            data.successors[file].iter().filter(|&&next| next <= block).flat_map(|&header| &liveness.live_in[header]);
        live_out.filter(|&&temp| outcome.is_spilled[temp]).for_each(|&temp| touch(temp, position));
    }
    let mut spans: Vec<_> = spans.into_iter().map(|(temp, (start, end))| (start, end, temp)).collect();
    spans.sort_unstable();

    let mut slots = Slots::default();
    let mut by_size = FxHashMap::<u8, BinaryHeap<Reverse<(u32, u32)>>>::default();
    for (start, end, temp) in spans {
        let words = function.temps[temp].words;
        let taken = by_size.entry(words).or_default();
        let reused = taken.peek().is_some_and(|Reverse((until, _))| *until < start).then(|| taken.pop()).flatten();
        let first = reused.map_or(slots.words, |Reverse((_, first))| first);
        taken.push(Reverse((end, first)));
        (slots.first_words[temp], slots.words) = (first, slots.words.max(first + u32::from(words)));
        slots.spilled_words += u32::from(words);
    }
    slots
}
