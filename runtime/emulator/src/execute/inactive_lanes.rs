//! Tells an observer which lanes of a shuffle would read a lane that takes no part in it.

use super::alu::cross_lane::{addressed_lanes, named_lane};
use super::op::Op;
use crate::state::Wave;
use crate::state::row::{has_lane, mask_where};
use crate::uop::{CrossLaneOp, Operation};

/// Of an op that is about to run. One that reads a lane into a scalar gives the first active lane.
/// Ops that are told to read inactive lanes give none.
pub fn readers_of_inactive_lanes(wave: &Wave, op: &Op) -> u64 {
    let inactive = wave.all_lanes & !wave.exec();
    let (sources, readers) = match op.operation {
        _ if inactive == 0 || wave.exec() == 0 => return 0,
        Operation::CrossLane(CrossLaneOp::ReadLane) if has_lane(inactive, named_lane(wave, op)) => {
            return 1 << wave.first_active_lane();
        }
        Operation::CrossLane(CrossLaneOp::Shuffle {
            reads_inactive: false,
            enabled,
            ..
        }) => (wave.read_rows(&op.src[1])[0], enabled),
        Operation::CrossLane(CrossLaneOp::BackwardPermute {
            offset,
            reach,
            reads_inactive: false,
        }) => (addressed_lanes(wave, op, offset, reach), u64::MAX),
        _ => return 0,
    };
    wave.exec() & readers & mask_where(|lane| inactive.unbounded_shr(sources[lane]) & 1 != 0)
}
