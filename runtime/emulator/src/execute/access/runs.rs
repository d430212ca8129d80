//! The common access: of whole words, where neighbouring lanes have consecutive addresses or share
//! one. Such a *run* of lanes is moved as one block.

use crate::state::Wave;
use crate::state::row::{HALF, LANES, Row, all_ones_if, for_halves, half_has_lane};
use crate::uop::Transfer;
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
        // Spreading the first lane of each run over that run must give the mask back.
        let one_run: u64 = (1 << RUN) - 1;
        let first_lanes = u64::MAX / one_run;
        if (lanes & first_lanes) * one_run != lanes {
            return None;
        }
        let is_shared = !Self::goes_by::<4>(offsets, lanes);
        if is_shared && (transfer.writes() || !Self::goes_by::<0>(offsets, lanes)) {
            return None;
        }
        let span = (u32::from(transfer.words) - 1) * transfer.stride
            + if is_shared { 4 } else { 4 * RUN as u32 };
        let mut places = [std::ptr::null_mut(); LANES / SHORT];
        let mut is_whole = true;
        for_runs::<RUN>(
            lanes,
            #[inline(always)]
            |run| match offsets[run * RUN]
                .checked_add(span)
                .and(locate(offsets[run * RUN], span))
            {
                Some(place) => places[run] = place,
                None => is_whole = false,
            },
        );
        is_whole.then_some(Runs {
            lanes,
            is_shared,
            places,
        })
    }

    /// Whether the offsets rise by `STEP` within each run.
    #[inline(always)]
    fn goes_by<const STEP: usize>(offsets: &Row, lanes: u64) -> bool {
        // If the compiler sees that a run's first lane is compared with itself, it leaves that out
        // of its vectors.
        let opaque = black_box(offsets);
        let mut strays = 0;
        for_runs::<RUN>(
            lanes,
            #[inline(always)]
            |run| {
                let first = opaque[run * RUN];
                let offsets = &offsets.as_chunks::<RUN>().0[run];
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
        let first = transfer.first_register();
        for (word, row) in wave.rows[first..][..transfer.words.into()]
            .iter_mut()
            .enumerate()
        {
            let values = row.as_chunks_mut::<RUN>().0;
            let at = |run: usize| {
                self.places[run]
                    .wrapping_add(word * transfer.stride as usize)
                    .cast::<[u32; RUN]>()
            };
            // SAFETY: each run touches exactly the words that its lanes name.
            unsafe {
                if self.is_shared {
                    for_runs::<RUN>(self.lanes, |run| {
                        values[run] = [at(run).cast::<u32>().read_unaligned(); RUN]
                    });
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
                if half_has_lane(active, run * RUN) {
                    work(half * HALF / RUN + run);
                }
            }
        },
    );
}
