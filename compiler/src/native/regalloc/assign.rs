//! The walk that gives virtual registers their registers.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;
use wavekit_isa::Register;

use super::OutOfRegisters;
use super::edges::{moves_between, place_of};
use super::hints::Hints;
use super::liveness::Liveness;
use super::reserved::{callee_saved, clobbers, outlasting_calls};
use crate::native::machine::Machine;
use crate::native::mir::{Block, Constraint, Function, Instruction, Kind, Loop, RegClass, RegisterSet, Source, VReg};

/// The virtual registers that are in registers at some point, with the first register of each.
pub(super) type Snapshot = Vec<(VReg, u16)>;

#[derive(Default)]
pub(super) struct Outcome {
    /// Without the block's parameters.
    pub entries: SecondaryMap<Block, Snapshot>,
    pub exits: SecondaryMap<Block, Snapshot>,
    pub is_spilled: SecondaryMap<VReg, bool>,
    pub changed: RegisterSet,
}

pub(super) fn assign_registers(
    function: &mut Function,
    class: RegClass,
    budget: RegisterSet,
    liveness: &Liveness,
) -> Result<Outcome, OutOfRegisters> {
    let machine = function.machine;
    let is_thrifty = class == RegClass::Vector && function.callees.is_empty() && function.assembly.is_empty();
    let ceiling = if is_thrifty { machine.vgprs_at_same_occupancy(liveness.peak) as u16 } else { RegisterSet::SIZE };
    let mut walk = Walk {
        hints: Hints::collect(function, class),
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
        // Guards and the like lie on no lane's way.
        if block != Function::ENTRY && liveness.predecessors[block].is_empty() {
            continue;
        }
        walk.enter(block);
        let (mut instructions, mut moves) = (std::mem::take(&mut walk.function.blocks[block].instructions), Vec::new());
        for (index, instruction) in instructions.iter_mut().enumerate() {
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
    /// Temporaries that have changed place, with the one that they had before the instruction.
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
        let mut vregs: SmallVec<_> =
            (registers & self.occupied).iter().map(|register| self.occupants[usize::from(register)].unwrap()).collect();
        vregs.dedup();
        vregs
    }

    fn snapshot(&self) -> Snapshot {
        self.occupants_of(self.occupied).into_iter().filter_map(|vreg| Some((vreg, self.places[vreg]?))).collect()
    }

    fn enter(&mut self, block: Block) {
        (self.block, self.position, self.step) = (block, self.liveness.positions[block].0, Step::default());
        self.occupants_of(self.occupied).into_iter().for_each(|vreg| self.release(vreg));
        // The shortest predecessor sets the places, since it is often empty and then needs no code at all.
        let earlier = self.liveness.predecessors[block].iter().copied().filter(|&from| from < block);
        let Some(model) = earlier.min_by_key(|&from| self.function.blocks[from].instructions.len()) else { return };
        let inherited = std::mem::take(&mut self.outcome.exits[model]);
        for &(vreg, first) in
            inherited.iter().filter(|(vreg, _)| self.liveness.live_in[block].binary_search(vreg).is_ok())
        {
            self.assign(vreg, first);
        }
        let wish = |argument: &Source| {
            let slice = argument.slice()?;
            Some(place_of(&inherited, slice.vreg)? + u16::from(slice.offset))
        };
        let wishes: Vec<Option<u16>> =
            self.function.blocks[model].arguments[self.class.edges()].iter().map(wish).collect();
        self.outcome.exits[model] = inherited;

        // Those that can stay where their argument is go first.
        let mut parameters = std::mem::take(&mut self.function.blocks[block].parameters[self.class.edges()]);
        for only_as_wished in [true, false] {
            for (parameter, &wish) in parameters.iter_mut().zip(&wishes).filter(|(parameter, _)| parameter.at.is_none())
            {
                let vreg = parameter.vreg;
                let first = match only_as_wished {
                    true => wish.filter(|&wish| self.find_free(vreg, &[wish], RegisterSet::EMPTY) == Some(wish)),
                    false => self.take(vreg, &[], RegisterSet::EMPTY).ok(),
                };
                if let Some(first) = first {
                    self.assign(vreg, first);
                    self.hints.note_placed(vreg, first);
                    self.step.pinned |= RegisterSet::run(first, self.words(vreg));
                    parameter.at = Some(self.class.register(first));
                }
            }
        }
        let live_in = &self.liveness.live_in[block];
        self.outcome.entries[block] =
            self.snapshot().into_iter().filter(|(vreg, _)| live_in.binary_search(vreg).is_ok()).collect();
        for parameter in &parameters {
            if parameter.at.is_none() {
                self.outcome.is_spilled[parameter.vreg] = true;
            } else if self.liveness.uses_of(parameter.vreg).is_empty() {
                self.release(parameter.vreg);
            }
        }
        self.function.blocks[block].parameters[self.class.edges()] = parameters;
    }

    /// A free place for `vreg`, counting `reusable` registers as free.
    fn find_free(&self, vreg: VReg, wishes: &[u16], reusable: RegisterSet) -> Option<u16> {
        let (words, suits_vcc) = (self.words(vreg), self.hints.suits_vcc(vreg));
        let vcc =
            if suits_vcc { RegisterSet::run(Register::VCC.0, self.machine.mask_words()) } else { RegisterSet::EMPTY };
        let mut free = (self.allowed | vcc) - (self.occupied - reusable) - self.step.forbidden;
        let starts = |free: RegisterSet, words| free.starts(words, self.class.alignment(self.machine, words));
        if self.liveness.crosses_call[vreg] {
            let safe = free & outlasting_calls(self.function, self.class);
            free = if starts(safe, words).first().is_some() { safe } else { free };
        }
        let fitting = starts(free, words);
        let mut wishes =
            wishes.iter().copied().chain(self.hints.registers(vreg)).chain(suits_vcc.then_some(Register::VCC.0));
        if let Some(wish) = wishes.find(|&wish| fitting.contains(wish)) {
            return Some(wish);
        }
        // The first part of a tuple picks a place where the others will fit beside it.
        let (tuple, word) = self.hints.chain(vreg).max_by_key(|&(outer, _)| self.words(outer))?;
        let beside = (self.words(tuple) > words).then(|| {
            let in_place = (fitting & reusable).iter().find(|&first| self.clears_in_time(tuple, first, word, free));
            in_place.or_else(|| starts(free, self.words(tuple)).first()?.checked_add_signed(word))
        });
        let beside = beside.flatten();
        // A function pays to save each preserved register that it uses.
        let unsaved = || match self.function.kernel {
            Some(_) => None,
            None => starts(free - (callee_saved(self.class) - self.outcome.changed), words).first(),
        };
        beside.filter(|&first| fitting.contains(first)).or_else(unsaved).or(fitting.first())
    }

    /// Whether `tuple` can have its `word` in `register`, because what is in the way of the others dies before they come.
    fn clears_in_time(&self, tuple: VReg, register: u16, word: i16, free: RegisterSet) -> bool {
        let (Some(first), Some(positions)) = (register.checked_add_signed(-word), self.hints.filled_at(tuple)) else {
            return false;
        };
        let dies_by = |register: u16, position: u32| {
            let occupant = self.occupants.get(usize::from(register)).filter(|_| self.occupied.contains(register));
            occupant.is_some_and(|occupant| {
                self.liveness.next_use(occupant.unwrap(), position + 1).is_none()
                    && self.liveness.next_use(occupant.unwrap(), self.position).is_some()
            })
        };
        first.is_multiple_of(self.class.alignment(self.machine, self.words(tuple)).into())
            && (first..)
                .zip(positions)
                .all(|(register, &position)| free.contains(register) || dies_by(register, position))
    }

    /// A place for `vreg` whose values, as few as can be, all fit elsewhere.
    fn find_clearable(&self, vreg: VReg, reusable: RegisterSet) -> Option<u16> {
        let (words, open) = (self.words(vreg), self.allowed - self.step.forbidden);
        let displaced_words = |first: u16| {
            let window = RegisterSet::run(first, words);
            let (mut free, displaced) = (open - self.occupied - window, self.occupants_of(window - reusable));
            for &other in &displaced {
                free -= RegisterSet::run(free.starts(self.words(other), 1).first()?, self.words(other));
            }
            Some((displaced.iter().map(|&other| u32::from(self.words(other))).sum::<u32>(), first))
        };
        let starts = (open - (self.step.pinned - reusable)).starts(words, self.class.alignment(self.machine, words));
        Some(starts.iter().filter_map(displaced_words).min()?.1)
    }

    /// A place for `vreg`, cleared of other values if need be.
    fn take(&mut self, vreg: VReg, wishes: &[u16], reusable: RegisterSet) -> Result<u16, OutOfRegisters> {
        loop {
            if let Some(first) = self.find_free(vreg, wishes, reusable) {
                return Ok(first);
            } else if self.allowed == self.budget {
                break;
            } else if let Some(first) = self.find_clearable(vreg, reusable) {
                return Ok(self.clear_for(vreg, first, reusable));
            }
            let next = (self.budget - self.allowed).first().map_or(0, u32::from) + 1;
            self.allowed = self.budget & RegisterSet::range(0..self.machine.vgprs_at_same_occupancy(next) as u16);
        }
        let (words, candidates) =
            (self.words(vreg), self.allowed - self.step.forbidden - (self.step.pinned - reusable));
        let soonest_use = |first: u16| {
            let occupants = self.occupants_of(RegisterSet::run(first, words) - reusable);
            (occupants.iter().map(|&other| self.distance_to_use(other)).min(), std::cmp::Reverse(occupants.len()))
        };
        let starts = candidates.starts(words, self.class.alignment(self.machine, words));
        let first = starts.iter().max_by_key(|&first| soonest_use(first)).ok_or(OutOfRegisters(self.class))?;
        Ok(self.clear_for(vreg, first, reusable))
    }

    fn clear_for(&mut self, vreg: VReg, first: u16, reusable: RegisterSet) -> u16 {
        let (window, forbidden) = (RegisterSet::run(first, self.words(vreg)) - reusable, self.step.forbidden);
        self.step.forbidden |= window;
        self.clear(window);
        self.step.forbidden = forbidden;
        first
    }

    /// Moves the values in these forbidden registers elsewhere, and spills those for which there is no room.
    fn clear(&mut self, registers: RegisterSet) {
        let mut vregs = self.occupants_of(registers);
        vregs.sort_by_cached_key(|&vreg| self.distance_to_use(vreg));
        for &vreg in &vregs {
            self.note_moved(vreg);
            self.release(vreg);
        }
        for vreg in vregs {
            let mut place = self.find_free(vreg, &[], RegisterSet::EMPTY);
            if place.is_none() && std::mem::replace(&mut self.allowed, self.budget) != self.budget {
                place = self.find_free(vreg, &[], RegisterSet::EMPTY);
            }
            match place {
                Some(first) => self.assign(vreg, first),
                None => self.spill(vreg),
            }
        }
    }

    fn note_moved(&mut self, vreg: VReg) {
        if self.step.moved.iter().all(|&(other, _)| other != vreg) {
            self.step.moved.push((vreg, self.places[vreg]));
        }
    }

    fn spill(&mut self, vreg: VReg) {
        self.outcome.is_spilled[vreg] = true;
        // A loop that does not use it would otherwise load it on every round, just to have it back for the header.
        let is_unused = |around: &&Loop| {
            let (start, end) = (self.liveness.positions[around.header].0, self.liveness.positions[around.latch].1);
            self.liveness.next_use(vreg, start).is_none_or(|at| at > end)
        };
        if let Some(outermost) = self.function.loops_around(self.block).take_while(is_unused).last() {
            for block in (outermost.header.index()..=self.block.index()).map(Block::new) {
                self.outcome.entries[block].retain(|&(other, _)| other != vreg);
                self.outcome.exits[block].retain(|&(other, _)| other != vreg);
            }
        }
    }

    /// Roughly how many instructions run before `vreg` is needed. Each loop that ends first counts as very many.
    fn distance_to_use(&self, vreg: VReg) -> u64 {
        const LOOP: u64 = 1 << 32;
        let (next, mut loops_left) = (self.liveness.next_use(vreg, self.position), 0);
        for around in self.function.loops_around(self.block) {
            let (start, end) = (self.liveness.positions[around.header].0, self.liveness.positions[around.latch].1);
            match self.liveness.next_use(vreg, start) {
                _ if next.is_some_and(|at| at <= end) => break,
                Some(at) if at <= end => return loops_left + u64::from(end - self.position + at - start),
                _ => loops_left += LOOP,
            }
        }
        loops_left + u64::from(next.unwrap_or(u32::MAX) - self.position)
    }

    /// Whether it is more than sources that are in registers and at most one result, which may go anywhere.
    fn is_constrained(&self, instruction: &Instruction) -> bool {
        let is_ours = |vreg: VReg| self.function.vregs[vreg].class == self.class;
        let mut uses = instruction.uses.iter().filter(|used| is_ours(used.slice.vreg));
        let mut defs = instruction.defs.iter().filter(|def| is_ours(def.vreg));
        uses.any(|used| used.constraint != Constraint::Any || self.places[used.slice.vreg].is_none())
            || defs.next().is_some_and(|def| def.constraint != Constraint::Any)
            || defs.next().is_some()
    }

    /// The short way through `instruction`, for nearly all of them.
    fn plain_instruction(&mut self, instruction: &mut Instruction) -> Result<Option<Instruction>, OutOfRegisters> {
        let (mut pinned, mut dying) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
        for used in &mut instruction.uses {
            let Some(first) = self.places[used.slice.vreg] else { continue };
            let registers = RegisterSet::run(first, self.words(used.slice.vreg));
            used.at = self.class.register(first + u16::from(used.slice.offset));
            pinned |= registers;
            dying |= if used.is_last { registers } else { RegisterSet::EMPTY };
        }
        let (result, mut moves) =
            (instruction.defs.iter().position(|def| self.function.vregs[def.vreg].class == self.class), None);
        if let Some(index) = result {
            (self.step.forbidden, self.step.pinned) = (RegisterSet::EMPTY, pinned);
            self.step.moved.clear();
            instruction.defs[index].at = self.class.register(self.take(instruction.defs[index].vreg, &[], dying)?);
            moves = self.gather_moves(instruction, &[]);
        }
        self.move_past(instruction);
        Ok(moves)
    }

    /// Frees the sources that die, and enters the results.
    fn move_past(&mut self, instruction: &Instruction) {
        instruction.uses.iter().filter(|used| used.is_last).for_each(|used| self.release(used.slice.vreg));
        for def in &instruction.defs {
            if self.function.vregs[def.vreg].class == self.class {
                self.assign(def.vreg, def.at.index());
                self.hints.note_placed(def.vreg, def.at.index());
                if def.is_dead {
                    self.release(def.vreg);
                }
            }
        }
    }

    /// Returns the moves that must come before the instruction.
    fn instruction(&mut self, instruction: &mut Instruction) -> Result<Option<Instruction>, OutOfRegisters> {
        let (class, vregs) = (self.class, &self.function.vregs);
        if let (Kind::Machine(_), false) = (&instruction.kind, self.is_constrained(instruction)) {
            return self.plain_instruction(instruction);
        }
        let uses: SmallVec<[usize; 4]> =
            (0..instruction.uses.len()).filter(|&n| vregs[instruction.uses[n].slice.vreg].class == class).collect();
        let defs: SmallVec<[usize; 2]> =
            (0..instruction.defs.len()).filter(|&n| vregs[instruction.defs[n].vreg].class == class).collect();
        let clobbered = clobbers(self.function, &instruction.kind, class);
        if uses.is_empty() && defs.is_empty() && clobbered == RegisterSet::EMPTY {
            return Ok(None);
        }
        self.step = Step { forbidden: clobbered, ..Step::default() };
        // What a call destroys counts only where our own caller would expect otherwise.
        self.outcome.changed |=
            if matches!(instruction.kind, Kind::Call { .. }) { clobbered & callee_saved(class) } else { clobbered };

        // A source with a constraint is copied to its place, so the virtual register itself can be anywhere, or die at once.
        let (mut copies, mut in_place) = (SmallVec::<[(usize, Option<u16>); 4]>::new(), SmallVec::<[VReg; 4]>::new());
        for &index in &uses {
            let used = instruction.uses[index];
            match used.constraint {
                Constraint::Fixed(register) => {
                    self.step.forbidden |= RegisterSet::run(register.index(), used.slice.words)
                }
                Constraint::InResult { .. } => {}
                _ => {
                    in_place.push(used.slice.vreg);
                    continue;
                }
            }
            copies.push((index, self.places[used.slice.vreg]));
        }
        for used in copies.iter().map(|&(index, _)| instruction.uses[index]) {
            if used.is_last && !in_place.contains(&used.slice.vreg) {
                self.release(used.slice.vreg);
            }
        }
        for def in defs.iter().map(|&index| instruction.defs[index]) {
            if let Constraint::Fixed(register) = def.constraint {
                self.step.forbidden |= RegisterSet::run(register.index(), self.words(def.vreg));
            }
        }
        if self.step.forbidden & self.occupied != RegisterSet::EMPTY {
            self.clear(self.step.forbidden);
        }
        self.load_sources(&in_place)?;

        let mut dying = RegisterSet::EMPTY;
        for &index in &uses {
            let used = &mut instruction.uses[index];
            if let Some(first) = self.places[used.slice.vreg].filter(|_| used.constraint == Constraint::Any) {
                used.at = class.register(first + u16::from(used.slice.offset));
                if used.is_last {
                    dying |= RegisterSet::run(first, self.words(used.slice.vreg));
                }
            }
        }
        for &index in &defs {
            self.place_result(instruction, index, &copies, dying)?;
        }
        let moves = self.gather_moves(instruction, &copies);
        self.move_past(instruction);
        Ok(moves)
    }

    /// Pins these virtual registers, bringing back those that are spilled.
    fn load_sources(&mut self, vregs: &[VReg]) -> Result<(), OutOfRegisters> {
        for are_resident in [true, false] {
            for &vreg in vregs {
                let first = match self.places[vreg] {
                    Some(first) => first,
                    None if are_resident => continue,
                    None => {
                        self.note_moved(vreg);
                        let first = self.take(vreg, &[], RegisterSet::EMPTY)?;
                        self.assign(vreg, first);
                        first
                    }
                };
                self.step.pinned |= RegisterSet::run(first, self.words(vreg));
            }
        }
        Ok(())
    }

    fn place_result(
        &mut self,
        instruction: &mut Instruction,
        index: usize,
        copies: &[(usize, Option<u16>)],
        dying: RegisterSet,
    ) -> Result<(), OutOfRegisters> {
        let def = instruction.defs[index];
        // Each part that is copied in would like to stay where it is.
        let (mut wishes, mut is_early) = (SmallVec::<[u16; 4]>::new(), def.constraint == Constraint::Early);
        for &(used, origin) in copies {
            let used = instruction.uses[used];
            if let Constraint::InResult { result, word } = used.constraint
                && usize::from(result) == index
            {
                wishes.extend(origin.and_then(|first| (first + u16::from(used.slice.offset)).checked_sub(word.into())));
                is_early = true;
            }
        }
        let first = match def.constraint {
            Constraint::Fixed(register) => register.index(),
            Constraint::InSource(word) => instruction.uses[0].at.index() + u16::from(word),
            _ => self.take(def.vreg, &wishes, if is_early { RegisterSet::EMPTY } else { dying })?,
        };
        self.step.forbidden |= RegisterSet::run(first, self.words(def.vreg));
        instruction.defs[index].at = self.class.register(first);
        Ok(())
    }

    fn gather_moves(&mut self, instruction: &mut Instruction, copies: &[(usize, Option<u16>)]) -> Option<Instruction> {
        let mut moves = Vec::new();
        for &(vreg, origin) in &self.step.moved {
            if let Some(first) = self.places[vreg] {
                let slice = self.function.whole(vreg);
                moves.extend(moves_between(self.class, slice, origin, vreg, Some(first)));
            }
        }
        for &(index, origin) in copies {
            let used = &mut instruction.uses[index];
            used.at = match used.constraint {
                Constraint::InResult { result, word } => {
                    Register(instruction.defs[usize::from(result)].at.0 + u16::from(word))
                }
                Constraint::Fixed(register) => register,
                _ => unreachable!("only constrained sources are copied"),
            };
            self.outcome.changed |= RegisterSet::run(used.at.index(), used.slice.words);
            moves.extend(moves_between(self.class, used.slice, origin, used.slice.vreg, Some(used.at.index())));
        }
        (!moves.is_empty()).then(|| Instruction::new(Kind::Moves(self.class, moves)))
    }
}
