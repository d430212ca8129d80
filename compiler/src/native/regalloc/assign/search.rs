//! Finds a place for one virtual register, moving or spilling others where there is none.

use cranelift_entity::EntityRef;
use wavekit_isa::Register;

use super::Walk;
use crate::native::mir::{Block, Loop, RegisterSet, VReg};
use crate::native::regalloc::OutOfRegisters;
use crate::native::regalloc::reserved::{callee_saved, outlasting_calls};

impl Walk<'_> {
    /// A free place for `vreg`, counting `reusable` registers as free. In order, it tries the
    /// `wishes`, the hints, VCC for a mask, a place that suits the tuple which `vreg` ends up in,
    /// and then the one that is preferred.
    pub(super) fn find_free(
        &self,
        vreg: VReg,
        wishes: &[u16],
        reusable: RegisterSet,
    ) -> Option<u16> {
        let words = self.words(vreg);
        let vcc = self.hints.suits_vcc(vreg).then_some(Register::VCC.0);
        let free = self.free_for(vreg, reusable);
        let fitting = self.starts(free, words);
        let mut wishes = wishes
            .iter()
            .copied()
            .chain(self.hints.registers(vreg))
            .chain(vcc);
        wishes
            .find(|&wish| fitting.contains(wish))
            .or_else(|| {
                self.place_in_tuple(vreg, free, fitting & reusable)
                    .filter(|&first| fitting.contains(first))
            })
            .or_else(|| self.preferred_place(words, free))
    }

    /// Where a value of this many words could start within `registers`.
    pub(super) fn starts(&self, registers: RegisterSet, words: u8) -> RegisterSet {
        registers.starts(words, self.class.alignment(self.machine, words))
    }

    /// The registers that `vreg` may have. If it lives across a call and fits in those that outlast
    /// calls, just those.
    fn free_for(&self, vreg: VReg, reusable: RegisterSet) -> RegisterSet {
        let mut allowed = self.allowed;
        if self.hints.suits_vcc(vreg) {
            allowed |= RegisterSet::run(Register::VCC.0, self.machine.mask_words());
        }
        let free = allowed - (self.occupied - reusable) - self.step.forbidden;
        if self.liveness.crosses_call[vreg] {
            let safe = free & outlasting_calls(self.function, self.class);
            if self.starts(safe, self.words(vreg)).first().is_some() {
                return safe;
            }
        }
        free
    }

    /// The first part of a tuple picks a place where the others will fit beside it, if it can among
    /// `preferred`.
    fn place_in_tuple(&self, vreg: VReg, free: RegisterSet, preferred: RegisterSet) -> Option<u16> {
        let (tuple, word) = self
            .hints
            .chain(vreg)
            .max_by_key(|&(outer, _)| self.words(outer))?;
        if self.words(tuple) <= self.words(vreg) {
            return None;
        }
        let free = free - self.preferences.promised() - self.clause_sources();
        let in_place = preferred
            .iter()
            .filter(|&first| free.contains(first))
            .find(|&first| self.clears_in_time(tuple, first, word, free));
        in_place.or_else(|| {
            self.preferred_place(self.words(tuple), free)?
                .checked_add_signed(word)
        })
    }

    /// The registers that a function would have to start saving for its caller. A kernel has none.
    pub(super) fn costly_to_use(&self) -> RegisterSet {
        match self.function.kernel {
            Some(_) => RegisterSet::EMPTY,
            None => callee_saved(self.function, self.class) - self.outcome.changed,
        }
    }

    /// Whether `tuple` can have its `word` in `register`, because what is in the way of the others
    /// dies before they come.
    fn clears_in_time(&self, tuple: VReg, register: u16, word: i16, free: RegisterSet) -> bool {
        let (Some(first), Some(positions)) = (
            register.checked_add_signed(-word),
            self.hints.filled_at(tuple),
        ) else {
            return false;
        };
        let dies_by = |register: u16, position: u32| {
            let occupant = self
                .occupants
                .get(usize::from(register))
                .filter(|_| self.occupied.contains(register));
            occupant.is_some_and(|occupant| {
                self.liveness
                    .next_use(occupant.unwrap(), position + 1)
                    .is_none()
                    && self
                        .liveness
                        .next_use(occupant.unwrap(), self.position)
                        .is_some()
            })
        };
        first.is_multiple_of(self.class.alignment(self.machine, self.words(tuple)).into())
            && (first..)
                .zip(positions)
                .all(|(register, &position)| free.contains(register) || dies_by(register, position))
    }

    /// A place for `vreg` whose values, as few as can be, all fit elsewhere.
    fn find_clearable(&self, vreg: VReg, reusable: RegisterSet) -> Option<u16> {
        let words = self.words(vreg);
        let open = self.allowed - self.step.forbidden;
        let displaced_words = |first: u16| {
            let window = RegisterSet::run(first, words);
            let mut free = open - self.occupied - window;
            let displaced = self.occupants_of(window - reusable);
            for &other in &displaced {
                free -= RegisterSet::run(
                    free.starts(self.words(other), 1).first()?,
                    self.words(other),
                );
            }
            Some((
                displaced
                    .iter()
                    .map(|&other| u32::from(self.words(other)))
                    .sum::<u32>(),
                first,
            ))
        };
        let starts = (open - (self.step.pinned - reusable))
            .starts(words, self.class.alignment(self.machine, words));
        Some(starts.iter().filter_map(displaced_words).min()?.1)
    }

    /// A place for `vreg`, cleared of other values if need be. While moves make room, no more of
    /// the budget is opened. Once all of it is open, the values whose next use is furthest off make
    /// way.
    pub(super) fn take(
        &mut self,
        vreg: VReg,
        wishes: &[u16],
        reusable: RegisterSet,
    ) -> Result<u16, OutOfRegisters> {
        loop {
            if let Some(first) = self.find_free(vreg, wishes, reusable) {
                return Ok(first);
            } else if self.allowed == self.budget {
                break;
            } else if let Some(first) = self.find_clearable(vreg, reusable) {
                return Ok(self.clear_for(vreg, first, reusable));
            }
            let next = (self.budget - self.allowed).first().map_or(0, u32::from) + 1;
            self.allowed = self.budget
                & RegisterSet::range(0..self.machine.vgprs_at_same_occupancy(next) as u16);
        }
        let words = self.words(vreg);
        let candidates = self.allowed - self.step.forbidden - (self.step.pinned - reusable);
        let soonest_use = |first: u16| {
            let occupants = self.occupants_of(RegisterSet::run(first, words) - reusable);
            (
                occupants
                    .iter()
                    .map(|&other| self.distance_to_use(other))
                    .min(),
                std::cmp::Reverse(occupants.len()),
            )
        };
        let starts = candidates.starts(words, self.class.alignment(self.machine, words));
        let first = starts
            .iter()
            .max_by_key(|&first| soonest_use(first))
            .ok_or(OutOfRegisters(self.class))?;
        Ok(self.clear_for(vreg, first, reusable))
    }

    /// Clears the place from `first` on, and returns that.
    fn clear_for(&mut self, vreg: VReg, first: u16, reusable: RegisterSet) -> u16 {
        let window = RegisterSet::run(first, self.words(vreg)) - reusable;
        let forbidden = self.step.forbidden;
        self.step.forbidden |= window;
        self.clear(window);
        self.step.forbidden = forbidden;
        first
    }

    /// Moves the values in these forbidden registers elsewhere, and spills those for which there is
    /// no room.
    pub(super) fn clear(&mut self, registers: RegisterSet) {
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

    pub(super) fn note_moved(&mut self, vreg: VReg) {
        if self.step.moved.iter().all(|&(other, _)| other != vreg) {
            self.step.moved.push((vreg, self.places[vreg]));
        }
    }

    fn spill(&mut self, vreg: VReg) {
        self.outcome.is_spilled[vreg] = true;
        // A loop that does not use it would otherwise load it on every iteration, just to have it
        // back for the header.
        let is_unused = |around: &&Loop| self.liveness.first_use_in(vreg, around).is_none();
        if let Some(outermost) = self
            .function
            .loops_around(self.block)
            .take_while(is_unused)
            .last()
        {
            for block in (outermost.header.index()..=self.block.index()).map(Block::new) {
                self.outcome.entries[block].retain(|&(other, _)| other != vreg);
                self.outcome.exits[block].retain(|&(other, _)| other != vreg);
            }
        }
    }

    /// Roughly how many instructions run before `vreg` is needed. Each loop that ends first counts
    /// as very many.
    fn distance_to_use(&self, vreg: VReg) -> u64 {
        const LOOP: u64 = 1 << 32;
        let next = self.liveness.next_use(vreg, self.position);
        let mut for_loops = 0;
        for around in self.function.loops_around(self.block) {
            let (start, end) = self.liveness.positions_of(around).into_inner();
            match self.liveness.first_use_in(vreg, around) {
                _ if next.is_some_and(|at| at <= end) => break,
                // It is needed on the next iteration.
                Some(at) => return for_loops + u64::from(end - self.position + at - start),
                None => for_loops += LOOP,
            }
        }
        for_loops + u64::from(next.unwrap_or(u32::MAX) - self.position)
    }
}
