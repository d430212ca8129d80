//! What the walk leaves to be done: the moves on edges, and the stores of spilled virtual
//! registers.

use cranelift_entity::SecondaryMap;
use wavekit_isa::Register;

use super::Slots;
use super::places::{Outcome, location, moves_between};
use crate::native::mir::Liveness;
use crate::native::mir::{Function, Instruction, Kind, Move, Origin, RegClass, Source, VReg};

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
    super::slots::assign_slots(function, class, outcome, liveness)
}
