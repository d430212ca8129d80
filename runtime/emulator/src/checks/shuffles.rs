//! Finds the lanes whose shuffle reads a lane that takes no part in it. What they get is marked like
//! a value that was never written.
//!
//! `v_readlane_b32` ignores EXEC, and compilers rely on that for two things. They keep spilt scalars
//! in the lanes of a VGPR, which `v_writelane_b32` has put there. And they read the result of code
//! that ran in *whole-wave mode*, with all lanes switched on. Neither is a mistake.

use super::facts::InstFacts;
use crate::execute::{Op, readers_of_inactive_lanes};
use crate::state::Wave;
use crate::uop::{CrossLaneOp, Operation};

/// The state of one wave.
#[derive(Default)]
pub struct Shuffles {
    /// The rows that have had single lanes written.
    spill_rows: Vec<u16>,
    has_enabled_all_lanes: bool,
    /// Of the current instruction.
    readers: u64,
}

impl Shuffles {
    pub fn restart(&mut self) {
        self.spill_rows.clear();
        self.has_enabled_all_lanes = false;
        self.readers = 0;
    }

    #[inline]
    pub fn before_instruction(&mut self, facts: &InstFacts) {
        self.has_enabled_all_lanes |= facts.enables_all_lanes;
    }

    /// For each op of an instruction that crosses lanes.
    pub fn before_op(&mut self, wave: &Wave, op: &Op) {
        match op.operation {
            Operation::CrossLane(CrossLaneOp::WriteLane) if !self.spill_rows.contains(&op.dst) => {
                self.spill_rows.push(op.dst)
            }
            Operation::CrossLane(CrossLaneOp::ReadLane)
                if self.has_enabled_all_lanes || self.spill_rows.contains(&op.src[0].index) => {}
            _ => self.readers |= readers_of_inactive_lanes(wave, op),
        }
    }

    /// The lanes that have read an inactive one, in the instruction that has just run.
    pub fn take_readers(&mut self) -> u64 {
        std::mem::take(&mut self.readers)
    }
}
