//! Moves data between registers and host memory whose addresses have been checked.
//!
//! Kernels may race with each other here, as they do on a GPU. So memory is only ever reached through raw pointers,
//! values are plain integers, and an aligned value of up to eight bytes is moved in one access.

use super::runs::{Runs, SHORT};
use super::{Outcome, atomic};
use crate::FaultKind;
use crate::lanes::{HALF, LANES, Row, keep_lanes, lanes_of};
use crate::wave::Wave;
use wavekit_isa::{Access, Element};

/// What a memory instruction does at each lane's address.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub access: Access,
    /// Words loaded or stored, or in an atomic's value.
    pub words: u8,
    /// Bytes from one word to the next.
    pub stride: u32,
    /// The first row to write, if any.
    pub result: Option<u16>,
    /// The first rows of what is stored. A compare-and-swap has the new value and then the expected one.
    pub data: [u16; 2],
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned(u64);

impl Transfer {
    pub const NONE: Transfer =
        Transfer { access: Access::Load(Element::Dwords), words: 0, stride: 4, result: None, data: [0; 2] };

    /// Bytes moved for each lane.
    #[inline(always)]
    pub fn size(&self) -> u32 {
        match self.access {
            Access::Load(Element::U8 | Element::I8) | Access::Store(Element::U8) => 1,
            Access::Load(Element::U16 | Element::I16) | Access::Store(Element::U16) => 2,
            _ => 4 * u32::from(self.words),
        }
    }

    /// Bytes from a lane's first to its last, inclusive.
    #[inline(always)]
    pub fn span(&self) -> u32 {
        (u32::from(self.words) - 1) * self.stride + self.size().min(4)
    }

    #[inline(always)]
    pub fn writes(&self) -> bool {
        !matches!(self.access, Access::Load(_))
    }

    #[inline(always)]
    pub fn is_atomic(&self) -> bool {
        matches!(self.access, Access::Atomic(_))
    }

    #[inline(always)]
    pub fn is_of_words(&self) -> bool {
        matches!(self.access, Access::Load(Element::Dwords) | Access::Store(Element::Dwords))
    }

    /// The same work as transfers of one word, each with its distance from the first. An atomic stays whole.
    pub fn pieces(self) -> impl Iterator<Item = (u32, Transfer)> {
        let words = if self.is_atomic() { self.words } else { 1 };
        (0..u16::from(self.words / words)).map(move |word| {
            let (result, data) = (self.result.map(|row| row + word), self.data.map(|row| row + word));
            (self.stride * u32::from(word), Transfer { words, stride: 4, result, data, ..self })
        })
    }

    pub fn clear_results(&self, wave: &mut Wave, lanes: u64) {
        for row in self.result.iter().flat_map(|&first| first..first + u16::from(self.words)) {
            lanes_of(lanes).for_each(|lane| wave.rows[usize::from(row)][lane] = 0);
        }
    }

    /// Performs the access for `lanes`. Memory is `shared` if other threads may be using it.
    ///
    /// # Safety
    /// For each of `lanes`, [`span`](Self::span) bytes at `host` plus its offset must be valid for the access.
    #[inline(always)]
    pub unsafe fn run(&self, wave: &mut Wave, host: *mut u8, offsets: &Row, lanes: u64, shared: bool) -> Outcome {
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
    unsafe fn by_lanes(&self, wave: &mut Wave, host: *mut u8, offsets: &Row, lanes: u64, shared: bool) -> Outcome {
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
            let is_aligned = |lane: usize| (host.addr() as u32).wrapping_add(offsets[lane]) & (size - 1) == 0;
            return match lanes & !keep_lanes(lanes, is_aligned) {
                bad @ 1.. => super::fault(bad, |_| FaultKind::MisalignedAtomic { size }),
                0 => {
                    // SAFETY: the places are valid by the caller's promise, and aligned.
                    unsafe { atomic::update_lanes(operation, self, wave, host, offsets, lanes, shared) };
                    Ok(())
                }
            };
        }
        let first = usize::from(self.result.unwrap_or(self.data[0]));
        // SAFETY: every access below is within the span of one of `lanes`.
        unsafe {
            match (self.access, &mut wave.rows[first..][..self.words.into()]) {
                (Access::Load(Element::U8), [row]) => each(lanes, |lane| row[lane] = at(lane).read().into()),
                (Access::Load(Element::I8), [row]) => each(lanes, |lane| row[lane] = at(lane).read() as i8 as u32),
                (Access::Load(Element::U16), [row]) => {
                    each(lanes, |lane| row[lane] = at(lane).cast::<u16>().read_unaligned().into());
                }
                (Access::Load(Element::I16), [row]) => {
                    each(lanes, |lane| row[lane] = at(lane).cast::<i16>().read_unaligned() as u32);
                }
                (Access::Store(Element::U8), [row]) => each(lanes, |lane| at(lane).write(row[lane] as u8)),
                (Access::Store(Element::U16), [row]) => {
                    each(lanes, |lane| at(lane).cast::<u16>().write_unaligned(row[lane] as u16));
                }
                (Access::Load(_), [low, high]) if self.stride == 4 => each(lanes, |lane| {
                    let Unaligned(value) = at(lane).cast::<Unaligned>().read_volatile();
                    (low[lane], high[lane]) = (value as u32, (value >> 32) as u32);
                }),
                (_, [low, high]) if self.stride == 4 => each(lanes, |lane| {
                    let value = u64::from(high[lane]) << 32 | u64::from(low[lane]);
                    at(lane).cast::<Unaligned>().write_volatile(Unaligned(value));
                }),
                (access, rows) => {
                    for (word, row) in rows.iter_mut().enumerate() {
                        let at = |lane| at(lane).add(word * self.stride as usize).cast::<u32>();
                        match access {
                            Access::Load(_) => each(lanes, |lane| row[lane] = at(lane).read_unaligned()),
                            _ => each(lanes, |lane| at(lane).write_unaligned(row[lane])),
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
