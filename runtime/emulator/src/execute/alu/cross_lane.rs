//! Micro-ops that move values between lanes.

use crate::execute::lanes::{LaneIndex, Uniform, lanes_baseline};
use crate::execute::op::{Op, Routine, baseline, fields};
use crate::state::row::{HALF, LANES, Row, lanes_of, mask_where, put_bits};
use crate::state::{Flow, Wave};
use crate::uop::CrossLaneOp::{self, *};
use crate::uop::Transposition;

pub fn routine(operation: CrossLaneOp) -> Routine {
    match operation {
        ReadFirstLane => baseline!(|wave, op, _| {
            wave.set_scalar(
                op.dst,
                wave.read_rows(&op.src[0])[0][wave.first_active_lane()],
            );
            Flow::Next
        }),
        ReadLane => baseline!(|wave, op, _| {
            wave.set_scalar(op.dst, wave.read_rows(&op.src[0])[0][named_lane(wave, op)]);
            Flow::Next
        }),
        WriteLane => baseline!(|wave, op, _| {
            let lane = named_lane(wave, op);
            wave.rows[usize::from(op.dst)][lane] = wave.read32(&op.src[0]);
            Flow::Next
        }),
        Shuffle { .. } => baseline!(|wave, op, _| {
            fields!(
                op,
                CrossLane(Shuffle {
                    reads_inactive,
                    writes_zeros,
                    enabled
                })
            );
            let from = wave.read_rows(&op.src[1])[0];
            let readers = gather(wave, op, &from, reads_inactive);
            wave.set_mask(
                op.mask_dst,
                if writes_zeros {
                    enabled
                } else {
                    readers & enabled
                },
            );
            Flow::Next
        }),
        BackwardPermute { .. } => baseline!(|wave, op, _| {
            fields!(
                op,
                CrossLane(BackwardPermute {
                    offset,
                    reach,
                    reads_inactive
                })
            );
            gather(
                wave,
                op,
                &addressed_lanes(wave, op, offset, reach),
                reads_inactive,
            );
            Flow::Next
        }),
        ForwardPermute { .. } => baseline!(|wave, op, _| {
            fields!(op, CrossLane(ForwardPermute { offset, reach }));
            let to = addressed_lanes(wave, op, offset, reach);
            let values = &wave.read_rows(&op.src[0])[0];
            let mut scattered = Row::splat(0);
            for lane in lanes_of(wave.exec()) {
                scattered[to[lane] as usize] = values[lane];
            }
            wave.write_row(op.dst, &scattered);
            Flow::Next
        }),
        LanesFromSelectors { .. } => {
            lanes_baseline!(CrossLane(LanesFromSelectors { crosses_rows }) =>
                |low: Uniform<u32>, high: Uniform<u32>, lane: LaneIndex| {
                    let selectors = if lane.0 % 16 < 8 { low.0 } else { high.0 };
                    lane_in_row(lane, selectors >> (lane.0 % 8 * 4), crosses_rows)
                }
            )
        }
        LanesFromVector { .. } => lanes_baseline!(CrossLane(LanesFromVector { crosses_rows }) =>
            |selector: u32, lane: LaneIndex| lane_in_row(lane, selector, crosses_rows)
        ),
        Transpose(_) => baseline!(|wave, op, _| {
            fields!(op, CrossLane(Transpose(transposition)));
            transpose(wave, op, transposition);
            Flow::Next
        }),
    }
}

/// What neighbouring lanes have loaded, end to end, is the matrix row by row.
fn transpose(wave: &mut Wave, op: &Op, transposition: Transposition) {
    let bits = usize::from(transposition.element_bits);
    let columns = usize::from(transposition.columns);
    let loaded = 32 * usize::from(transposition.loaded_words) / bits;
    let kept = 32 * usize::from(transposition.result_words) / bits;
    let loading_lanes = if kept < loaded { HALF } else { LANES };
    let mut results = [Row::splat(0); 4];
    for lane in 0..wave.size() {
        let column = lane % columns;
        let first_lane = lane % loading_lanes - column;
        let first_row = lane / loading_lanes * kept;
        let from_lane = first_lane + column / loaded;
        let from_bit = column % loaded * bits;
        let lanes_in_row = columns / loaded;
        for item in 0..kept {
            let value = wave.read_bits(
                &op.src[0],
                from_lane + (first_row + item) * lanes_in_row,
                from_bit,
            );
            put_bits(&mut results, lane, item * bits, bits, value);
        }
    }
    wave.write_rows(op.dst, &results[..transposition.result_words.into()]);
}

#[inline(always)]
pub fn named_lane(wave: &Wave, op: &Op) -> usize {
    wave.read32(&op.src[1]) as usize % wave.size()
}

/// The lane that `selector` picks among the 16 around `lane`, or among their neighbours.
#[inline(always)]
fn lane_in_row(lane: LaneIndex, selector: u32, crosses_rows: bool) -> u32 {
    let own_row = lane.0 / 16;
    let row = if crosses_rows { own_row ^ 1 } else { own_row };
    16 * row + selector % 16
}

/// Each lane reads the first source in the lane that `from` names, or gets 0 if that cannot be
/// read. Gives the lanes that did read.
#[inline(always)]
fn gather(wave: &mut Wave, op: &Op, from: &Row, reads_inactive: bool) -> u64 {
    let readable = if reads_inactive {
        wave.all_lanes
    } else {
        wave.exec()
    };
    let values = &wave.read_rows(&op.src[0])[0];
    let reads = |lane: usize| readable.unbounded_shr(from[lane]) & 1 != 0;
    let gathered = Row::from_fn(|lane| {
        if reads(lane) {
            values[from[lane] as usize % LANES]
        } else {
            0
        }
    });
    let readers = mask_where(reads);
    wave.write_row(op.dst, &gathered);
    readers
}

/// The lanes that the byte addresses in the second source name. `reach` is a power of two.
pub fn addressed_lanes(wave: &Wave, op: &Op, offset: u32, reach: u32) -> Row {
    let addresses = &wave.read_rows(&op.src[1])[0];
    let within_part = reach - 1;
    Row::from_fn(|lane| {
        (addresses[lane].wrapping_add(offset) / 4) & within_part | lane as u32 & !within_part
    })
}
