//! The walk that gives virtual registers their registers.
//!
//! It goes through the blocks in order, and knows at each point which value is in which register.
//! Say that `%9 = collect %7, %8` needs an aligned pair, and the VGPRs stand like this:
//!
//! ```text
//! v0  v1  v2  v3
//! %7  %3  --  %8
//! ```
//!
//! No pair is free, so `%3` is moved to `v2`, and `%8` is copied to `v1`. Both become one `Moves`
//! before the instruction. With no room for `%3` it would be spilled instead. `hints` tries to make
//! all that needless, by giving `%8` the register beside `%7` in the first place.
//!
//! This file has the walk, and what it does at the start of a block. `search` finds and clears
//! places, `preferences` chooses among them, and `instruction` meets the constraints of one instruction.

mod instruction;
mod preferences;
mod reloads;
mod search;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use super::OutOfRegisters;
use super::hints::Hints;
use super::places::{Outcome, Snapshot, place_of};
use crate::native::machine::Machine;
use crate::native::mir::Liveness;
use crate::native::mir::{Block, Function, Parameter, RegClass, RegisterSet, Source, VReg};

pub(super) fn assign_registers(
    function: &mut Function,
    class: RegClass,
    budget: RegisterSet,
    liveness: &Liveness,
) -> Result<Outcome, OutOfRegisters> {
    let machine = function.machine;
    // A function that calls none starts with no more VGPRs than its peak needs, so as to allow the
    // most waves.
    let is_thrifty =
        class == RegClass::Vector && function.callees.is_empty() && function.assembly.is_empty();
    let ceiling = if is_thrifty {
        machine.vgprs_at_same_occupancy(liveness.peak) as u16
    } else {
        RegisterSet::SIZE
    };
    let mut walk = Walk {
        hints: Hints::collect(function, class),
        preferences: Default::default(),
        places: SecondaryMap::with_capacity(function.vregs.len()),
        function,
        class,
        machine,
        budget,
        allowed: budget & RegisterSet::range(0..ceiling),
        liveness,
        occupants: [None.into(); RegisterSet::SIZE as usize],
        occupied: RegisterSet::EMPTY,
        block: Function::ENTRY,
        position: 0,
        step: Step::default(),
        outcome: Outcome::default(),
    };
    for block in walk.function.blocks.keys() {
        // Some blocks, such as guards, lie only on the wave's way and on no lane's.
        if block != Function::ENTRY && liveness.predecessors[block].is_empty() {
            continue;
        }
        walk.enter(block);
        let mut instructions = std::mem::take(&mut walk.function.blocks[block].instructions);
        let mut moves = Vec::new();
        for index in 0..instructions.len() {
            for vreg in walk.reloads_for(&instructions[index..]) {
                moves.extend(walk.reload(vreg)?.map(|moves| (index, moves)));
            }
            let instruction = &mut instructions[index];
            moves.extend(walk.instruction(instruction)?.map(|moves| (index, moves)));
            walk.position += 1;
        }
        walk.function.blocks[block].instructions = instructions;
        walk.function.blocks[block].insert_all(moves);
        walk.outcome.exits[block] = walk.snapshot();
    }
    Ok(walk.outcome)
}

/// What holds while one instruction is given its registers.
#[derive(Default)]
struct Step {
    /// Taken by fixed operands, clobbers and results.
    forbidden: RegisterSet,
    /// Holding sources that must stay where they are.
    pinned: RegisterSet,
    /// Virtual registers that have changed place, with the one that they had before the
    /// instruction.
    moved: SmallVec<[(VReg, Option<u16>); 4]>,
}

struct Walk<'a> {
    function: &'a mut Function,
    class: RegClass,
    machine: Machine,
    budget: RegisterSet,
    /// The part of the budget that is open so far.
    allowed: RegisterSet,
    liveness: &'a Liveness,
    hints: Hints,
    preferences: preferences::Preferences,
    places: SecondaryMap<VReg, Option<u16>>,
    occupants: [PackedOption<VReg>; RegisterSet::SIZE as usize],
    occupied: RegisterSet,
    block: Block,
    position: u32,
    step: Step,
    outcome: Outcome,
}

impl Walk<'_> {
    fn words(&self, vreg: VReg) -> u8 {
        self.function.vregs[vreg].words
    }

    fn assign(&mut self, vreg: VReg, first: u16) {
        let words = self.words(vreg);
        self.places[vreg] = Some(first);
        self.occupants[usize::from(first)..][..usize::from(words)].fill(vreg.into());
        self.occupied |= RegisterSet::run(first, words);
        self.outcome.changed |= self.occupied;
    }

    fn release(&mut self, vreg: VReg) {
        if let Some(first) = self.places[vreg].take() {
            self.occupied -= RegisterSet::run(first, self.words(vreg));
        }
    }

    fn occupants_of(&self, registers: RegisterSet) -> SmallVec<[VReg; 8]> {
        let mut vregs: SmallVec<_> = (registers & self.occupied)
            .iter()
            .map(|register| self.occupants[usize::from(register)].unwrap())
            .collect();
        vregs.dedup();
        vregs
    }

    fn snapshot(&self) -> Snapshot {
        self.occupants_of(self.occupied)
            .into_iter()
            .filter_map(|vreg| Some((vreg, self.places[vreg]?)))
            .collect()
    }

    fn enter(&mut self, block: Block) {
        self.block = block;
        self.position = self.liveness.block_starts[block];
        self.step = Step::default();
        self.preferences = Default::default();
        self.occupants_of(self.occupied)
            .into_iter()
            .for_each(|vreg| self.release(vreg));
        // The shortest predecessor sets the places, since it is often empty and then needs no code
        // at all.
        let earlier = self.liveness.predecessors[block]
            .iter()
            .copied()
            .filter(|&from| from < block);
        let Some(model) = earlier.min_by_key(|&from| self.function.blocks[from].instructions.len())
        else {
            return;
        };
        let inherited = std::mem::take(&mut self.outcome.exits[model]);
        for &(vreg, first) in &inherited {
            if self.liveness.is_live_in(block, vreg) {
                self.assign(vreg, first);
            }
        }
        let place_of_argument = |argument: &Source| {
            let slice = argument.slice()?;
            Some(place_of(&inherited, slice.vreg)? + u16::from(slice.offset))
        };
        let arguments = &self.function.blocks[model].arguments[self.class];
        let wishes: Vec<Option<u16>> = arguments.iter().map(place_of_argument).collect();
        self.outcome.exits[model] = inherited;

        let mut parameters =
            std::mem::take(&mut self.function.blocks[block].parameters[self.class]);
        self.place_parameters(&mut parameters, &wishes);
        let mut entry = self.snapshot();
        entry.retain(|&(vreg, _)| self.liveness.is_live_in(block, vreg));
        self.outcome.entries[block] = entry;
        for parameter in &parameters {
            if parameter.at.is_none() {
                self.outcome.is_spilled[parameter.vreg] = true;
            } else if self.liveness.uses_of(parameter.vreg).is_empty() {
                self.release(parameter.vreg);
            }
        }
        self.function.blocks[block].parameters[self.class] = parameters;
    }

    /// Those that can stay where their argument is go first. One that finds no room arrives in its
    /// spill slot.
    fn place_parameters(&mut self, parameters: &mut [Parameter], wishes: &[Option<u16>]) {
        for (parameter, &wish) in parameters.iter_mut().zip(wishes) {
            if let Some(wish) = wish
                && self.find_free(parameter.vreg, &[wish], RegisterSet::EMPTY) == Some(wish)
            {
                self.place_parameter(parameter, wish);
            }
        }
        for parameter in parameters
            .iter_mut()
            .filter(|parameter| parameter.at.is_none())
        {
            if let Ok(first) = self.take(parameter.vreg, &[], RegisterSet::EMPTY) {
                self.place_parameter(parameter, first);
            }
        }
    }

    fn place_parameter(&mut self, parameter: &mut Parameter, first: u16) {
        self.assign(parameter.vreg, first);
        self.hints.note_placed(parameter.vreg, first);
        self.step.pinned |= RegisterSet::run(first, self.words(parameter.vreg));
        parameter.at = Some(self.class.register(first));
    }
}
