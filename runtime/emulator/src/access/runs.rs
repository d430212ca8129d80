//! The common access: of whole words, where neighbouring lanes have consecutive addresses or share one.

use super::Transfer;
use crate::lanes::{HALF, LANES, Row, all_ones_if, for_halves, throughout};
use crate::op::{Flow, Op, Routine, vectorised};
use crate::wave::{Group, Wave};
use std::hint::black_box;

/// The fewest lanes that are worth moving together.
pub const SHORT: usize = 8;

/// An access whose runs of `RUN` lanes are each active or inactive as a whole.
pub struct Runs<const RUN: usize> {
    lanes: u64,
    /// Otherwise each run's lanes have consecutive words.
    is_shared: bool,
    /// Of each active run's first word.
    places: [*mut u8; LANES / SHORT],
}

impl<const RUN: usize> Runs<RUN> {
    /// `locate` gets a run's first offset and the bytes that it spans, and may refuse them.
    #[inline(always)]
    pub fn find(
        transfer: &Transfer,
        offsets: &Row,
        lanes: u64,
        locate: impl Fn(u32, u32) -> Option<*mut u8>,
    ) -> Option<Self> {
        let whole = (1 << RUN) - 1;
        if (lanes & (u64::MAX / whole)) * whole != lanes {
            return None;
        }
        let is_shared = !Self::goes_by::<4>(offsets, lanes);
        if is_shared && (transfer.writes() || !Self::goes_by::<0>(offsets, lanes)) {
            return None;
        }
        let span = (u32::from(transfer.words) - 1) * transfer.stride + if is_shared { 4 } else { 4 * RUN as u32 };
        let (mut places, mut is_whole) = ([std::ptr::null_mut(); LANES / SHORT], true);
        for_runs::<RUN>(
            lanes,
            #[inline(always)]
            |run| match offsets[run * RUN].checked_add(span).and(locate(offsets[run * RUN], span)) {
                Some(place) => places[run] = place,
                None => is_whole = false,
            },
        );
        is_whole.then_some(Runs { lanes, is_shared, places })
    }

    /// Whether the offsets rise by `STEP` within each run.
    #[inline(always)]
    fn goes_by<const STEP: usize>(offsets: &Row, lanes: u64) -> bool {
        // If the compiler sees that a run's first lane is compared with itself, it leaves that out of its vectors.
        let (opaque, mut strays) = (black_box(offsets), 0);
        for_runs::<RUN>(
            lanes,
            #[inline(always)]
            |run| {
                let (first, offsets) = (opaque[run * RUN], &offsets.as_chunks::<RUN>().0[run]);
                for (lane, &offset) in offsets.iter().enumerate() {
                    strays |= all_ones_if(offset.wrapping_sub((lane * STEP) as u32) != first);
                }
            },
        );
        strays == 0
    }

    /// # Safety
    /// What `locate` gave must be valid for the access.
    #[inline(always)]
    pub unsafe fn transfer(&self, transfer: &Transfer, wave: &mut Wave) {
        let first = usize::from(transfer.result.unwrap_or(transfer.data[0]));
        for (word, row) in wave.rows[first..][..transfer.words.into()].iter_mut().enumerate() {
            let values = row.as_chunks_mut::<RUN>().0;
            let at = |run: usize| self.places[run].wrapping_add(word * transfer.stride as usize).cast::<[u32; RUN]>();
            // SAFETY: each run touches exactly the words that its lanes name.
            unsafe {
                if self.is_shared {
                    for_runs::<RUN>(self.lanes, |run| values[run] = [at(run).cast::<u32>().read_unaligned(); RUN]);
                } else if transfer.writes() {
                    for_runs::<RUN>(self.lanes, |run| at(run).write_unaligned(values[run]));
                } else {
                    for_runs::<RUN>(self.lanes, |run| values[run] = at(run).read_unaligned());
                }
            }
        }
    }
}

#[inline(always)]
fn for_runs<const RUN: usize>(lanes: u64, mut work: impl FnMut(usize)) {
    for_halves(
        lanes,
        #[inline(always)]
        |half, active| {
            for run in 0..HALF / RUN {
                if active >> (run * RUN) & 1 != 0 {
                    work(half * HALF / RUN + run);
                }
            }
        },
    );
}

/// Performs the op's access if it is in runs that `locate` accepts, and says whether it was.
///
/// # Safety
/// What `locate` gives must be valid for the access.
#[inline(always)]
unsafe fn attempt(wave: &mut Wave, op: &Op, locate: impl Fn(u32, u32) -> Option<*mut u8>) -> bool {
    let (transfer, offsets, lanes) = (&op.transfer, &wave.read_rows(&op.src[0])[0], wave.exec());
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
    let Some(range) = group.view.hint(op.origin.pc, op.transfer.writes()) else { return false };
    let locate = |offset: u32, span: u32| {
        let address = base.wrapping_add(op.parameter).wrapping_add(offset.into());
        range.holds(address, span.into()).then(|| range.host(address))
    };
    // SAFETY: each run lies within a range that allows the access, and that its owner keeps valid.
    unsafe { attempt(wave, op, locate) }
}

/// Bytes from a line to the one that is prefetched. Later groups mostly go on where this one ends, which the CPU does
/// not foresee through the ops in between.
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

/// The commonest access of all: a word for each lane of a full wave, at consecutive addresses. Says whether it was that.
///
/// The address is 64 bits wide if there is no `base`.
#[inline(always)]
fn attempt_line(wave: &mut Wave, op: &Op, group: &Group, base: Option<u64>) -> bool {
    #[inline(always)]
    fn of<const SIZE: usize>(wave: &mut Wave, op: &Op, group: &Group, base: Option<u64>) -> Option<()> {
        let (rows @ [low, high], transfer) = (wave.read_rows(&op.src[0]), &op.transfer);
        // Hidden from the compiler for the reason in `goes_by`.
        let ([first, segment], mut strays) = (black_box(rows).each_ref().map(|row| row[0]), 0);
        for lane in 0..SIZE {
            strays |= low[lane].wrapping_sub(4 * lane as u32) ^ first | base.map_or(high[lane] ^ segment, |_| 0);
        }
        first.checked_add(4 * SIZE as u32).filter(|_| strays == 0)?;
        let address = base.unwrap_or(u64::from(segment) << 32).wrapping_add(op.parameter).wrapping_add(first.into());
        let range = group.view.hint(op.origin.pc, transfer.writes())?;
        let place = range.holds(address, 4 * SIZE as u64).then(|| range.host(address).cast::<[u32; SIZE]>())?;
        prefetch(place.wrapping_byte_add(AHEAD));
        let values = wave.rows[usize::from(transfer.result.unwrap_or(transfer.data[0]))].first_chunk_mut()?;
        // SAFETY: the words lie within a range that allows the access, and that its owner keeps valid.
        unsafe { if transfer.writes() { place.write_unaligned(*values) } else { *values = place.read_unaligned() } };
        Some(())
    }
    op.transfer.words == 1
        && wave.exec() == wave.all_lanes
        && if wave.is_wide() { of::<LANES>(wave, op, group, base) } else { of::<HALF>(wave, op, group, base) }.is_some()
}

// These are for transfers of words that nobody watches. They leave all but runs to the routine of the same name.

pub const GLOBAL_FROM_BASE: Routine = vectorised!(|wave, op, group| {
    let base = wave.read64(&op.src[1]);
    let is_done = attempt_line(wave, op, group, Some(base)) || attempt_global(wave, op, group, base);
    if is_done { Flow::Next } else { op.run_instead(super::GLOBAL_FROM_BASE, wave, group) }
});

pub const FLAT: Routine = vectorised!(|wave, op, group| {
    if attempt_line(wave, op, group, None) {
        return Flow::Next;
    }
    let high = &wave.read_rows(&op.src[0])[1];
    let segment = high[wave.first_active_lane()];
    let is_done = throughout(wave.exec(), |lane| high[lane] == segment)
        && attempt_global(wave, op, group, u64::from(segment) << 32);
    if is_done { Flow::Next } else { op.run_instead(super::FLAT, wave, group) }
});

pub const LDS: Routine = vectorised!(|wave, op, group| {
    let (host, size) = (group.lds.as_mut_ptr().cast::<u8>(), size_of_val(&group.lds[..]));
    let locate = |offset: u32, span: u32| {
        let offset = offset.wrapping_add(op.parameter as u32) as usize;
        (offset + span as usize <= size).then(|| host.wrapping_add(offset))
    };
    // SAFETY: each run lies within the LDS.
    let is_done = unsafe { attempt(wave, op, locate) };
    if is_done { Flow::Next } else { op.run_instead(super::LDS, wave, group) }
});
