//! Reloads spilled VGPRs in batches, so that the wave waits for memory once for each.

use smallvec::SmallVec;

use super::Walk;
use crate::native::mir::{Constraint, Instruction, Kind, RegClass, Use, VReg};
use crate::native::regalloc::OutOfRegisters;

/// How many instructions a batch looks ahead.
const REACH: usize = 64;

impl Walk<'_> {
    /// If the first of `upcoming` uses a spilled value: that, and those that the next ones use.
    pub(super) fn reloads_for(&self, upcoming: &[Instruction]) -> SmallVec<[VReg; 8]> {
        let mut batch = SmallVec::new();
        if self.class != RegClass::Vector || self.outcome.is_spilled.is_empty() {
            return batch;
        }
        let mut room = self.budget.end() / 4;
        // Calls and assembly have their own demands on the registers.
        let is_plain = |instruction: &&Instruction| {
            matches!(
                instruction.kind,
                Kind::Machine(_) | Kind::Collect(_) | Kind::Split
            )
        };
        for instruction in upcoming.iter().take(REACH).take_while(is_plain) {
            for vreg in instruction.uses.iter().map(|used| used.slice.vreg) {
                let is_in_slot = self.outcome.is_spilled[vreg] && self.places[vreg].is_none();
                if is_in_slot && !batch.contains(&vreg) {
                    let Some(left) = room.checked_sub(self.words(vreg).into()) else {
                        return batch;
                    };
                    room = left;
                    batch.push(vreg);
                }
            }
            if batch.is_empty() {
                break;
            }
        }
        batch
    }

    /// Returns the moves for that.
    pub(super) fn reload(&mut self, vreg: VReg) -> Result<Option<Instruction>, OutOfRegisters> {
        let mut user = Instruction::new(Kind::Split);
        user.uses
            .push(Use::new(self.function.whole(vreg), 0, Constraint::Any));
        self.instruction(&mut user)
    }
}
