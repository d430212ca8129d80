//! The lane that each lane reads, under the fixed patterns of DPP and `ds_swizzle_b32`.
//!
//! A *quad* is 4 neighbouring lanes, and a *row* here is 16.

use crate::state::BitField;
use crate::state::row::{LANES, Row, mask_where};
use wavekit_isa::{Dpp, DppControl, Swizzle};

/// In a table of source lanes: there is none.
const NO_LANE: u32 = LANES as u32;

/// The first of the `size` neighbouring lanes that `lane` is among.
fn start_of(lane: u32, size: u32) -> u32 {
    lane - lane % size
}

/// `selectors` has `log2(size)` bits for each of `size` neighbouring lanes.
fn selected(lane: u32, selectors: u32, size: u32) -> u32 {
    start_of(lane, size) + (selectors >> (lane % size * size.ilog2())) % size
}

pub fn dpp_lanes(control: DppControl) -> Row {
    Row::from_fn(|lane| {
        let lane = lane as u32;
        let in_row = |place: u32| {
            if place < 16 {
                start_of(lane, 16) + place
            } else {
                NO_LANE
            }
        };
        match control {
            DppControl::QuadPerm(pattern) => selected(lane, pattern.into(), 4),
            DppControl::RowShl(by) => in_row(lane % 16 + u32::from(by)),
            DppControl::RowShr(by) => in_row((lane % 16).wrapping_sub(by.into())),
            DppControl::RowRor(by) => in_row(lane.wrapping_sub(by.into()) % 16),
            DppControl::WaveShl => lane + 1,
            DppControl::WaveRol => (lane + 1) % NO_LANE,
            DppControl::WaveShr => lane.checked_sub(1).unwrap_or(NO_LANE),
            DppControl::WaveRor => lane.wrapping_sub(1) % NO_LANE,
            DppControl::RowMirror => in_row(15 - lane % 16),
            DppControl::RowHalfMirror => start_of(lane, 8) + 7 - lane % 8,
            DppControl::RowShare(place) => in_row(place.into()),
            DppControl::RowXmask(mask) => lane ^ u32::from(mask),
            DppControl::Eight([low, middle, high]) => {
                selected(lane, u32::from_le_bytes([low, middle, high, 0]), 8)
            }
            DppControl::RowBcast15 => start_of(lane, 16).checked_sub(1).unwrap_or(NO_LANE),
            DppControl::RowBcast31 => start_of(lane, 32).checked_sub(1).unwrap_or(NO_LANE),
        }
    })
}

/// The lanes that the row and bank masks let through. A bank is a quad's place in its row.
pub fn dpp_enabled(dpp: Dpp) -> u64 {
    let has = |mask: u8, position: usize| mask >> position & 1 != 0;
    mask_where(|lane| has(dpp.row_mask, lane / 16) && has(dpp.bank_mask, lane / 4 % 4))
}

pub fn swizzle_lanes(swizzle: Swizzle) -> Row {
    Row::from_fn(|lane| match swizzle {
        Swizzle::Quad(pattern) => selected(lane as u32, pattern.into(), 4),
        Swizzle::Masks { and, or, xor } => {
            start_of(lane as u32, 32) | u32::from((lane as u8 & and | or) ^ xor)
        }
    })
}

/// The patterns of `ds_swizzle_b32` that GFX9 added. Both leave the bits of a lane's number alone
/// that a mask has, and stay within 32 lanes.
pub fn rotating_or_fft_lanes(offset: u16) -> Option<Row> {
    const FIRST_ROTATING: u16 = 0xc000;
    const FIRST_FFT: u16 = 0xe000;
    let field = |offset_in_word, width| BitField::new(offset_in_word, width).extract(offset.into());
    let kept = field(0, 5);
    let distance = field(5, 5);
    let is_to_right = field(10, 1) == 1;
    let moved = |lane: u32| match offset {
        FIRST_FFT.. => lane.reverse_bits() >> (u32::BITS - 5) >> kept.count_ones(),
        _ if is_to_right => lane.wrapping_sub(distance) & !kept,
        _ => (lane + distance) & !kept,
    };
    let source = |lane: u32| start_of(lane, 32) | lane & kept | (moved(lane % 32) % 32);
    (offset >= FIRST_ROTATING).then(|| Row::from_fn(|lane| source(lane as u32)))
}

/// Neighbouring runs of so many lanes read each other.
pub fn partner_lanes(run: usize) -> Row {
    Row::from_fn(|lane| (lane ^ run) as u32)
}
