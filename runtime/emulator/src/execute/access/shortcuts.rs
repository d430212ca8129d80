//! Quick routines for loads and stores of words whose lanes form [`Runs`]. They leave any other
//! pattern to the general routine of the same name, and record nothing for an observer.

use super::runs::{Runs, SHORT};
use super::vector;
use crate::execute::group::Group;
use crate::execute::op::{Op, Routine, vectorised};
use crate::state::row::{HALF, LANES, throughout};
use crate::state::{Flow, Wave};
use std::hint::black_box;

/// Performs the op's access if it is in runs that `locate` accepts, and says whether it was.
///
/// # Safety
/// What `locate` gives must be valid for the access.
#[inline(always)]
unsafe fn attempt(wave: &mut Wave, op: &Op, locate: impl Fn(u32, u32) -> Option<*mut u8>) -> bool {
    let transfer = &op.memory().transfer;
    let offsets = &wave.read_rows(&op.src[0])[0];
    let lanes = wave.exec();
    // SAFETY: the caller's promise is passed on.
    unsafe {
        if let Some(runs) = Runs::<HALF>::find(transfer, offsets, lanes, &locate) {
            runs.transfer(transfer, wave);
        } else if let Some(runs) = Runs::<SHORT>::find(transfer, offsets, lanes, &locate) {
            runs.transfer(transfer, wave);
        } else {
            return false;
        }
    }
    true
}

/// Only in the range that the instruction used last, which needs no search.
#[inline(always)]
fn attempt_global(wave: &mut Wave, op: &Op, group: &Group, base: u64) -> bool {
    let Some(range) = group.view.hint(op.pc, op.memory().transfer.writes()) else {
        return false;
    };
    let locate = |offset: u32, span: u32| {
        let address = base
            .wrapping_add_signed(op.memory().offset.into())
            .wrapping_add(offset.into());
        range
            .holds(address, span.into())
            .then(|| range.host(address))
    };
    // SAFETY: each run lies within a range that allows the access, and that its owner keeps valid.
    unsafe { attempt(wave, op, locate) }
}

/// Bytes from a line to the one that is prefetched. Later groups mostly go on where this one ends,
/// which the CPU does not foresee through the ops in between.
const AHEAD: usize = 8 * LANES;

#[inline(always)]
fn prefetch<T>(_place: *mut T) {
    #[cfg(target_arch = "x86_64")]
    for line in (0..size_of::<T>()).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch is a hint, and may name any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(_place.wrapping_byte_add(line).cast()) };
    }
}

/// The commonest access of all: a word for each lane of a full wave, at consecutive addresses. Says
/// whether it was that.
///
/// The address is 64 bits wide if there is no `base`.
#[inline(always)]
fn attempt_line(wave: &mut Wave, op: &Op, group: &Group, base: Option<u64>) -> bool {
    #[inline(always)]
    fn of<const SIZE: usize>(
        wave: &mut Wave,
        op: &Op,
        group: &Group,
        base: Option<u64>,
    ) -> Option<()> {
        let rows @ [low, high] = wave.read_rows(&op.src[0]);
        let transfer = &op.memory().transfer;
        // Hidden from the compiler for the reason in `Runs::goes_by`.
        let [first, segment] = black_box(rows).each_ref().map(|row| row[0]);
        let mut strays = 0;
        for lane in 0..SIZE {
            strays |= low[lane].wrapping_sub(4 * lane as u32) ^ first
                | base.map_or(high[lane] ^ segment, |_| 0);
        }
        first.checked_add(4 * SIZE as u32).filter(|_| strays == 0)?;
        let address = base
            .unwrap_or(u64::from(segment) << 32)
            .wrapping_add_signed(op.memory().offset.into())
            .wrapping_add(first.into());
        let range = group.view.hint(op.pc, transfer.writes())?;
        let place = range
            .holds(address, 4 * SIZE as u64)
            .then(|| range.host(address).cast::<[u32; SIZE]>())?;
        prefetch(place.wrapping_byte_add(AHEAD));
        let values = wave.rows[transfer.first_register()].first_chunk_mut()?;
        // SAFETY: the words lie within a range that allows the access, and that its owner keeps
        // valid.
        unsafe {
            if transfer.writes() {
                place.write_unaligned(*values)
            } else {
                *values = place.read_unaligned()
            }
        };
        Some(())
    }
    op.memory().transfer.words == 1
        && wave.exec() == wave.all_lanes
        && if wave.is_wave64() {
            of::<LANES>(wave, op, group, base)
        } else {
            of::<HALF>(wave, op, group, base)
        }
        .is_some()
}

pub const GLOBAL_FROM_BASE: Routine = vectorised!(|wave, op, group| {
    let base = wave.read64(&op.src[1]);
    let is_done =
        attempt_line(wave, op, group, Some(base)) || attempt_global(wave, op, group, base);
    if is_done {
        Flow::Next
    } else {
        op.run_instead(vector::GLOBAL_FROM_BASE, wave, group)
    }
});

pub const FLAT: Routine = vectorised!(|wave, op, group| {
    if attempt_line(wave, op, group, None) {
        return Flow::Next;
    }
    let high = &wave.read_rows(&op.src[0])[1];
    let segment = high[wave.first_active_lane()];
    let is_done = throughout(wave.exec(), |lane| high[lane] == segment)
        && attempt_global(wave, op, group, u64::from(segment) << 32);
    if is_done {
        Flow::Next
    } else {
        op.run_instead(vector::FLAT, wave, group)
    }
});

pub const LDS: Routine = vectorised!(|wave, op, group| {
    let host = group.lds.as_mut_ptr().cast::<u8>();
    let size = size_of_val(&group.lds[..]);
    let locate = |offset: u32, span: u32| {
        let offset = offset.wrapping_add(op.memory().offset as u32) as usize;
        (offset + span as usize <= size).then(|| host.wrapping_add(offset))
    };
    // SAFETY: each run lies within the LDS.
    let is_done = unsafe { attempt(wave, op, locate) };
    if is_done {
        Flow::Next
    } else {
        op.run_instead(vector::LDS, wave, group)
    }
});
