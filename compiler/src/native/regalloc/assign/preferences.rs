//! Chooses among the free places of a value that has no hint, so as to save work later.

use smallvec::SmallVec;
use wavekit_isa::{Features, Opcode, Unit};

use super::Walk;
use crate::native::mir::{Instruction, Kind, RegClass, RegisterSet, VReg};

/// Wide tuples start at multiples of this, and small values fill up the runs that are broken
/// already. That leaves fewer gaps which nothing fits.
const RUN: u8 = 4;

/// Each choice looks at all of them.
const MOST_PROMISES: usize = 32;

#[derive(Default)]
pub(super) struct Preferences {
    /// The tuples that are being put together, each with the place that its first part has chosen.
    promises: SmallVec<[(VReg, RegisterSet); 8]>,
    /// What the current run of loads reads. A load into one of those needs a nop before it. See
    /// `emit::hazards::clauses`.
    clause_sources: RegisterSet,
    clause_unit: Option<Unit>,
    /// The result of the last vector instruction, if the next one could issue together with it.
    unpaired: Option<u16>,
}

impl Preferences {
    pub fn promised(&self) -> RegisterSet {
        let places = self.promises.iter().map(|&(_, place)| place);
        places.fold(RegisterSet::EMPTY, |all, place| all | place)
    }
}

fn opcode_of(instruction: &Instruction) -> Option<Opcode> {
    match instruction.kind {
        Kind::Machine(inst) => Some(inst.opcode),
        _ => None,
    }
}

/// Those of `places` that are in each of `preferred`, as far as any is.
fn narrowed(places: RegisterSet, preferred: &[RegisterSet]) -> RegisterSet {
    let narrow = |places: RegisterSet, &preferred: &RegisterSet| match places & preferred {
        RegisterSet::EMPTY => places,
        fewer => fewer,
    };
    preferred.iter().fold(places, narrow)
}

impl Walk<'_> {
    /// Where a value of this many words had best start, within `free`.
    pub(super) fn preferred_place(&self, words: u8, free: RegisterSet) -> Option<u16> {
        let outside = |avoided: RegisterSet| self.starts(free - avoided, words);
        let whole_runs = free.starts(RUN, RUN);
        let packed = match self.class {
            RegClass::Scalar => free,
            _ if words >= RUN => whole_runs,
            _ => free - whole_runs.spread(RUN),
        };
        let even = (!RegisterSet::EMPTY).starts(1, 2);
        let pairable = match self.preferences.unpaired {
            Some(other) if other % 2 == 0 => !even,
            Some(_) => even,
            None => free,
        };
        let cheap = narrowed(
            self.starts(free, words),
            &[
                outside(self.costly_to_use()),
                outside(self.preferences.promised()),
            ],
        );
        // The rest is not worth many more registers.
        let lowest_end = cheap.first()? + u16::from(words);
        let end = self.outcome.changed.end().max(lowest_end + u16::from(RUN));
        let preferred = [
            outside(!RegisterSet::range(0..end.min(RegisterSet::SIZE))),
            outside(self.preferences.clause_sources),
            pairable,
            packed,
        ];
        narrowed(cheap, &preferred).first()
    }

    pub(super) fn clause_sources(&self) -> RegisterSet {
        self.preferences.clause_sources
    }

    /// Before the results of `instruction` get their places.
    pub(super) fn note_sources(&mut self, instruction: &Instruction) {
        let Some(opcode) = opcode_of(instruction) else {
            return;
        };
        if !opcode.has_dual_form() && opcode != Opcode::v_fma_f32 {
            let is_vector = opcode.info().unit() == Unit::VectorAlu;
            self.preferences.unpaired.take_if(|_| is_vector);
        }
        if !self.function.may_replay {
            return;
        }
        let unit = opcode.info().unit();
        if self.preferences.clause_unit.replace(unit) != Some(unit) {
            self.preferences.clause_sources = RegisterSet::EMPTY;
        }
        if matches!(unit, Unit::ScalarMemory | Unit::VectorMemory) {
            for slice in instruction.uses.iter().map(|used| used.slice) {
                if let Some(first) = self.places[slice.vreg] {
                    self.preferences.clause_sources |=
                        RegisterSet::run(first + u16::from(slice.offset), slice.words);
                }
            }
        }
    }

    pub(super) fn note_result(&mut self, instruction: &Instruction, vreg: VReg, first: u16) {
        let may_pair = |opcode: Opcode| opcode.has_dual_form() || opcode == Opcode::v_fma_f32;
        if self.class == RegClass::Vector
            && self.machine.has_feature(Features::VOPD)
            && opcode_of(instruction).is_some_and(may_pair)
        {
            let unpaired = &mut self.preferences.unpaired;
            let is_paired = unpaired.is_some_and(|other| other % 2 != first % 2);
            *unpaired = (!is_paired).then_some(first);
        }
        self.preferences
            .promises
            .retain(|(tuple, _)| *tuple != vreg);
        let mut tuples = self.hints.chain(vreg).skip(1);
        if let Some((tuple, word)) =
            tuples.find(|&(outer, _)| self.hints.filled_at(outer).is_some())
            && let Some(start) = first.checked_add_signed(-word)
            && start + u16::from(self.words(tuple)) <= RegisterSet::SIZE
            && self
                .preferences
                .promises
                .iter()
                .all(|&(other, _)| other != tuple)
            && self.preferences.promises.len() < MOST_PROMISES
        {
            let place = RegisterSet::run(start, self.words(tuple));
            self.preferences.promises.push((tuple, place));
        }
    }
}
