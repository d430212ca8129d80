//! Instructions that move values between lanes.

use crate::lanes::{LANES, Row, lanes_of, mask_where};
use crate::op::{Flow, Op, Routine, plain};
use crate::wave::Wave;
use wavekit_isa::{Dpp, DppControl, Swizzle};

/// In a table of source lanes: there is none.
const NO_LANE: u32 = LANES as u32;

pub const READ_FIRST_LANE: Routine = plain!(|wave, op, _| {
    wave.set_scalar(op.dst, wave.read_rows(&op.src[0])[0][wave.first_active_lane()]);
    Flow::Next
});

pub const READ_LANE: Routine = plain!(|wave, op, _| {
    wave.set_scalar(op.dst, wave.read_rows(&op.src[0])[0][wave.read32(&op.src[1]) as usize % wave.size()]);
    Flow::Next
});

pub const WRITE_LANE: Routine = plain!(|wave, op, _| {
    let (value, lane) = (wave.read32(&op.src[0]), wave.read32(&op.src[1]) as usize % wave.size());
    wave.rows[usize::from(op.dst)][lane] = value;
    Flow::Next
});

/// Each lane reads the first source in the lane that `from` names, or 0 if that is not `readable`. Returns which did read.
#[inline(always)]
fn gather(wave: &mut Wave, op: &Op, from: &Row, readable: u64) -> u64 {
    let values = &wave.read_rows(&op.src[0])[0];
    let reads = |lane: usize| readable.unbounded_shr(from[lane]) & 1 != 0;
    let gathered = Row::from_fn(|lane| if reads(lane) { values[from[lane] as usize % LANES] } else { 0 });
    let readers = mask_where(reads);
    wave.write_row(op.dst, &gathered);
    readers
}

/// The second source is a table of lanes. The mask that results has the lanes that may be written: those in
/// `parameter` that had a lane to read, or that are also in the third source.
fn shuffle(wave: &mut Wave, op: &Op, readable: u64) -> Flow {
    let from = wave.read_rows(&op.src[1])[0];
    let readers = gather(wave, op, &from, readable);
    wave.set_mask(op.mask_dst, (readers | op.src[2].value) & op.parameter);
    Flow::Next
}

pub const SHUFFLE: Routine = plain!(|wave, op, _| shuffle(wave, op, wave.exec()));
/// Reads inactive lanes too.
pub const SHUFFLE_ANY: Routine = plain!(|wave, op, _| shuffle(wave, op, wave.all_lanes));

/// The lanes that byte addresses in the second source name, after adding `parameter`. Each lane reaches only those of
/// its own part of the wave, whose size is the third source.
fn addressed_lanes(wave: &Wave, op: &Op) -> Row {
    let (addresses, within) = (&wave.read_rows(&op.src[1])[0], op.src[2].value as u32 - 1);
    Row::from_fn(|lane| (addresses[lane].wrapping_add(op.parameter as u32) / 4) & within | lane as u32 & !within)
}

pub const BACKWARD_PERMUTE: Routine = plain!(|wave, op, _| {
    gather(wave, op, &addressed_lanes(wave, op), wave.exec());
    Flow::Next
});

pub const BACKWARD_PERMUTE_ANY: Routine = plain!(|wave, op, _| {
    gather(wave, op, &addressed_lanes(wave, op), wave.all_lanes);
    Flow::Next
});

pub const FORWARD_PERMUTE: Routine = plain!(|wave, op, _| {
    let (to, values) = (addressed_lanes(wave, op), &wave.read_rows(&op.src[0])[0]);
    let mut scattered = Row::splat(0);
    for lane in lanes_of(wave.exec()) {
        scattered[to[lane] as usize] = values[lane];
    }
    wave.write_row(op.dst, &scattered);
    Flow::Next
});

fn within_quad(lane: u32, pattern: u8) -> u32 {
    lane & !3 | u32::from(pattern) >> (lane % 4 * 2) & 3
}

pub fn dpp_lanes(control: DppControl) -> Row {
    Row::from_fn(|lane| {
        let lane = lane as u32;
        let in_row = |place: u32| if place < 16 { lane & !15 | place } else { NO_LANE };
        match control {
            DppControl::QuadPerm(pattern) => within_quad(lane, pattern),
            DppControl::RowShl(by) => in_row(lane % 16 + u32::from(by)),
            DppControl::RowShr(by) => in_row((lane % 16).wrapping_sub(by.into())),
            DppControl::RowRor(by) => in_row(lane.wrapping_sub(by.into()) % 16),
            DppControl::WaveShl => lane + 1,
            DppControl::WaveRol => (lane + 1) % NO_LANE,
            DppControl::WaveShr => lane.checked_sub(1).unwrap_or(NO_LANE),
            DppControl::WaveRor => lane.wrapping_sub(1) % NO_LANE,
            DppControl::RowMirror => lane ^ 15,
            DppControl::RowHalfMirror => lane ^ 7,
            DppControl::RowShare(place) => in_row(place.into()),
            DppControl::RowXmask(mask) => lane ^ u32::from(mask),
            DppControl::Eight([low, middle, high]) => {
                lane & !7 | u32::from_le_bytes([low, middle, high, 0]) >> (lane % 8 * 3) & 7
            }
            DppControl::RowBcast15 => (lane & !15).checked_sub(1).unwrap_or(NO_LANE),
            DppControl::RowBcast31 => (lane & !31).checked_sub(1).unwrap_or(NO_LANE),
        }
    })
}

/// The lanes that the row and bank masks let through.
pub fn dpp_enabled(dpp: Dpp) -> u64 {
    mask_where(|lane| (dpp.row_mask >> (lane / 16)) & (dpp.bank_mask >> (lane / 4 % 4)) & 1 != 0)
}

pub fn swizzle_lanes(swizzle: Swizzle) -> Row {
    Row::from_fn(|lane| match swizzle {
        Swizzle::Quad(pattern) => within_quad(lane as u32, pattern),
        Swizzle::Masks { and, or, xor } => u32::from(lane as u8 & 32 | (lane as u8 & and | or) ^ xor),
    })
}
