//! Moves data between registers and host memory whose addresses have been checked.
//!
//! Kernels may race with each other here, as they do on a GPU. So memory is only ever reached
//! through raw pointers, values are plain integers, and an aligned value of up to eight bytes is
//! moved in one access.

use super::atomic;
use super::runs::{Runs, SHORT};
use crate::execute::group::LaneFault;
use crate::fault::FaultKind;
use crate::state::Wave;
use crate::state::row::{HALF, LANES, Row, first_lane, keep_lanes, lanes_of};
use crate::uop::Transfer;
use wavekit_isa::{Access, Element};

pub type Outcome = Result<(), LaneFault>;

/// Fails in the first of `lanes`.
#[cold]
pub fn fault(lanes: u64, kind: impl FnOnce(usize) -> FaultKind) -> Outcome {
    let lane = first_lane(lanes);
    Err(LaneFault {
        kind: Box::new(kind(lane)),
        lane,
    })
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned(u64);

impl Transfer {
    pub(super) fn clear_results(&self, wave: &mut Wave, lanes: u64) {
        for row in self
            .result
            .iter()
            .flat_map(|&first| first..first + u16::from(self.words))
        {
            lanes_of(lanes).for_each(|lane| wave.rows[usize::from(row)][lane] = 0);
        }
    }

    /// Performs the access for `lanes`. Memory is `shared` if other threads may be using it.
    ///
    /// # Safety
    /// For each of `lanes`, [`span`](Self::span) bytes at `host` plus its offset must be valid for
    /// the access.
    #[inline(always)]
    pub(super) unsafe fn run(
        &self,
        wave: &mut Wave,
        host: *mut u8,
        offsets: &Row,
        lanes: u64,
        shared: bool,
    ) -> Outcome {
        let locate = |offset: u32, _| Some(host.wrapping_add(offset as usize));
        // SAFETY: the caller's promise is passed on.
        unsafe {
            if self.is_of_words()
                && let Some(runs) = Runs::<SHORT>::find(self, offsets, lanes, locate)
            {
                runs.transfer(self, wave);
                return Ok(());
            }
            self.by_lanes(wave, host, offsets, lanes, shared)
        }
    }

    /// # Safety
    /// As for [`run`](Self::run).
    #[inline(never)]
    unsafe fn by_lanes(
        &self,
        wave: &mut Wave,
        host: *mut u8,
        offsets: &Row,
        lanes: u64,
        shared: bool,
    ) -> Outcome {
        /// A full mask gets a counted loop, which unrolls.
        #[inline(always)]
        fn each(lanes: u64, action: impl FnMut(usize)) {
            match lanes.trailing_ones() as usize {
                LANES => (0..LANES).for_each(action),
                HALF if lanes >> HALF == 0 => (0..HALF).for_each(action),
                _ => lanes_of(lanes).for_each(action),
            }
        }
        let at = |lane: usize| host.wrapping_add(offsets[lane] as usize);
        if let Access::Atomic(operation) = self.access {
            let size = self.size();
            let is_aligned =
                |lane: usize| (host.addr() as u32).wrapping_add(offsets[lane]) & (size - 1) == 0;
            return match lanes & !keep_lanes(lanes, is_aligned) {
                bad @ 1.. => fault(bad, |_| FaultKind::MisalignedAtomic { size }),
                0 => {
                    // SAFETY: the places are valid by the caller's promise, and aligned.
                    unsafe {
                        atomic::update_lanes(operation, self, wave, host, offsets, lanes, shared)
                    };
                    Ok(())
                }
            };
        }
        let first = self.first_register();
        // SAFETY: every access below is within the span of one of `lanes`.
        unsafe {
            match (self.access, &mut wave.rows[first..][..self.words.into()]) {
                (Access::Load(Element::U8), [row]) => {
                    each(lanes, |lane| row[lane] = at(lane).read().into())
                }
                (Access::Load(Element::I8), [row]) => {
                    each(lanes, |lane| row[lane] = at(lane).read() as i8 as u32)
                }
                (Access::Load(Element::U16), [row]) => {
                    each(lanes, |lane| {
                        row[lane] = at(lane).cast::<u16>().read_unaligned().into()
                    });
                }
                (Access::Load(Element::I16), [row]) => {
                    each(lanes, |lane| {
                        row[lane] = at(lane).cast::<i16>().read_unaligned() as u32
                    });
                }
                (Access::Store(Element::U8), [row]) => {
                    each(lanes, |lane| at(lane).write(row[lane] as u8))
                }
                (Access::Store(Element::U16), [row]) => {
                    each(lanes, |lane| {
                        at(lane).cast::<u16>().write_unaligned(row[lane] as u16)
                    });
                }
                (Access::Load(_), [low, high]) if self.stride == 4 => each(lanes, |lane| {
                    let Unaligned(value) = at(lane).cast::<Unaligned>().read_volatile();
                    low[lane] = value as u32;
                    high[lane] = (value >> 32) as u32;
                }),
                (_, [low, high]) if self.stride == 4 => each(lanes, |lane| {
                    let value = u64::from(high[lane]) << 32 | u64::from(low[lane]);
                    at(lane)
                        .cast::<Unaligned>()
                        .write_volatile(Unaligned(value));
                }),
                (access, rows) => {
                    for (word, row) in rows.iter_mut().enumerate() {
                        let at = |lane| at(lane).add(word * self.stride as usize).cast::<u32>();
                        match access {
                            Access::Load(_) => {
                                each(lanes, |lane| row[lane] = at(lane).read_unaligned())
                            }
                            _ => each(lanes, |lane| at(lane).write_unaligned(row[lane])),
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
