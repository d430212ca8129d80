//! Finds races between the lanes of one wave.
//!
//! Lanes run in step, so each instruction is ordered after the one before, and warp-synchronous
//! code relies on that. Only lanes that store to the same bytes with one instruction can race:
//!
//! ```text
//! last[0] = id;       they store different values
//! bins[id % 4]++;     they store the same value, and all updates but one are lost
//! found[0] = 1;       no race
//! ```

use super::log::stored_word;
use crate::execute::{MemoryAccess, Pieces};
use crate::state::Wave;
use crate::state::row::{LANES, first_lane, has_lane, lanes_of};
use arrayvec::ArrayVec;

/// Some lanes of a store that overlap others.
#[derive(Clone, Copy)]
pub struct Overlap {
    pub lanes: u64,
    /// One that the lowest of them overlaps.
    pub other_lane: usize,
}

#[derive(Default)]
pub struct Overlaps {
    /// Those that change what was there.
    pub changing: Option<Overlap>,
    pub with_other_values: Option<Overlap>,
}

fn add(overlap: &mut Option<Overlap>, lane: usize, other_lane: usize) {
    let overlap = overlap.get_or_insert(Overlap {
        lanes: 0,
        other_lane,
    });
    if lane < first_lane(overlap.lanes) {
        overlap.other_lane = other_lane;
    }
    overlap.lanes |= 1 << lane;
}

/// A quick test that is true of most stores whose lanes do not overlap.
#[inline]
pub fn are_apart(access: &MemoryAccess) -> bool {
    let size = Pieces::of(&access.transfer).size;
    access.is_one_block()
        || access.shape.step != 0 && (runs_ascend(access, size) || have_own_elements(access, size))
}

fn runs_ascend(access: &MemoryAccess, size: u32) -> bool {
    let mut end = 0;
    access.shape.runs(access.lanes).all(|run| {
        let start = u64::from(access.offsets[run.first_lane]);
        std::mem::replace(
            &mut end,
            start + u64::from(access.shape.bytes_of(run, size)),
        ) <= start
    })
}

/// Whether the offsets are different multiples of `size`, from the lowest on.
fn have_own_elements(access: &MemoryAccess, size: u32) -> bool {
    const SLOTS: usize = 1 << 10;
    const SCRAMBLER: u32 = 0x9e37_79b1;
    // A hash table of lanes, each plus 1.
    let mut table = [0u8; SLOTS];
    size.is_power_of_two()
        && lanes_of(access.lanes).all(|lane| {
            let offset = access.offsets[lane];
            let mut slot = (offset.wrapping_mul(SCRAMBLER) >> (u32::BITS - SLOTS.ilog2())) as usize;
            while let Some(other) = table[slot].checked_sub(1) {
                if access.offsets[usize::from(other)] == offset {
                    return false;
                }
                slot = (slot + 1) % SLOTS;
            }
            table[slot] = lane as u8 + 1;
            (offset - access.shape.lowest) & (size - 1) == 0
        })
}

/// Compares each lane of a store with the one before it, in the order of their addresses.
pub fn overlaps(access: &MemoryAccess, wave: &Wave) -> Overlaps {
    let pieces = Pieces::of(&access.transfer);
    let mut sorted: ArrayVec<(u32, usize), LANES> = lanes_of(access.lanes)
        .map(|lane| (access.offsets[lane], lane))
        .collect();
    sorted.sort_unstable();
    let word = |lane: usize, index: u32| stored_word(wave, access, lane, index as usize);
    let byte = |lane: usize, index: u32| word(lane, index / 4).to_le_bytes()[index as usize % 4];
    let mut found = Overlaps::default();
    for &[(other_offset, other), (offset, lane)] in sorted.array_windows() {
        let distance = offset - other_offset;
        if distance >= pieces.size {
            continue;
        }
        if !has_lane(access.unchanged, lane) {
            add(&mut found.changing, lane, other);
        }
        let differs = if distance == 0 && pieces.size >= 4 {
            (0..access.transfer.words.into()).any(|index| word(lane, index) != word(other, index))
        } else {
            let firsts = (0..pieces.count).map(|piece| piece * pieces.size);
            let mut shared = firsts.flat_map(|first| first..first + pieces.size - distance);
            shared.any(|index| byte(lane, index) != byte(other, index + distance))
        };
        if differs {
            add(&mut found.with_other_values, lane, other);
        }
    }
    found
}
