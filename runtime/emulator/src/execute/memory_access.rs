//! The record of a memory access, for an observer.

use crate::state::row::{
    HALF, LANES, Row, all_ones_if, first_lane, for_halves, half_has_lane, lanes_of, pack,
};
use crate::uop::Transfer;
use std::ops::Range;
use wavekit_isa::Access;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    /// Within the range of the table that starts at `range`.
    Device {
        range: u64,
        is_writable: bool,
    },
    Lds,
    /// Past the LDS that the hardware has allocated, where loads give 0.
    BeyondLds,
    Private,
    /// Outside the range of a buffer descriptor, where loads give 0.
    Nowhere {
        /// The bytes in that range, from the access's base.
        range: u32,
    },
}

/// What some lanes of one micro-op did in one space. Lanes that went elsewhere have their own.
pub struct MemoryAccess {
    pub space: Space,
    pub transfer: Transfer,
    /// What the offsets count from.
    pub base: u64,
    pub offsets: Row,
    pub lanes: u64,
    pub shape: Shape,
    /// The lanes that store what is there already. It is 0 where no lanes can overlap.
    pub unchanged: u64,
    /// A scalar access has one lane, and its transfer names SGPRs.
    pub is_scalar: bool,
    /// The low bits that a scalar access has dropped from its address.
    pub dropped_bytes: u8,
}

const MOST_RUNS: u32 = 20;

/// How the lanes' offsets lie, so that a check can take a whole wave at once.
///
/// A *run* is neighbouring lanes whose bytes are back to back, or who all have the same ones.
#[derive(Clone, Copy)]
pub struct Shape {
    /// Of the active lanes' offsets.
    pub lowest: u32,
    pub highest: u32,
    /// The first lane of each run.
    pub starts: u64,
    /// Bytes from one lane of a run to the next, which may be 0.
    pub step: u32,
}

/// Some neighbouring lanes.
#[derive(Clone, Copy)]
pub struct Run {
    pub first_lane: usize,
    pub lanes: u32,
}

/// Those of `lanes` that hold `value`.
#[inline(always)]
fn lanes_with(row: &Row, value: u32, lanes: u64) -> u64 {
    let mut found = 0;
    for_halves(
        lanes,
        #[inline(always)]
        |half, _| {
            let mut flags = *row.half(half);
            for flag in &mut flags {
                *flag = all_ones_if(*flag == value);
            }
            found |= u64::from(pack(&flags)) << (HALF * half);
        },
    );
    found & lanes
}

impl Shape {
    /// Of lanes that each take `size` bytes.
    #[inline(always)]
    fn of(offsets: &Row, lanes: u64, size: u32) -> Shape {
        let first = first_lane(lanes);
        let mut shape = Shape {
            lowest: offsets[first],
            highest: offsets[first],
            starts: lanes,
            step: size,
        };
        if lanes.count_ones() <= 1 {
            return shape;
        }
        let mut previous = Row::splat(0);
        previous[1..].copy_from_slice(&offsets[..LANES - 1]);
        let neighbours = lanes & lanes << 1;
        let steps = Row::from_fn(
            #[inline(always)]
            |lane| offsets[lane].wrapping_sub(previous[lane]),
        );
        let following = lanes_with(&steps, size, neighbours);
        shape.starts = lanes & !following;
        if shape.starts.is_power_of_two() {
            shape.highest = offsets[lanes.ilog2() as usize];
            if shape.lowest <= shape.highest {
                return shape;
            }
        }
        let repeating = lanes_with(&steps, 0, neighbours);
        if repeating.count_ones() > following.count_ones() {
            shape.starts = lanes & !repeating;
            shape.step = 0;
        }
        // Lanes that are nearly all by themselves are quicker to take one by one.
        if shape.starts.count_ones() > MOST_RUNS {
            shape.starts = lanes;
            shape.step = size;
        }
        for_halves(
            lanes,
            #[inline(always)]
            |half, active| {
                let offsets = offsets.half(half);
                for (lane, &offset) in offsets.iter().enumerate().take(HALF) {
                    let is_active = all_ones_if(half_has_lane(active, lane));
                    shape.lowest = shape.lowest.min(offset | !is_active);
                    shape.highest = shape.highest.max(offset & is_active);
                }
            },
        );
        shape
    }

    /// The runs of an access by `lanes`, lowest lane first.
    #[inline(always)]
    pub fn runs(self, lanes: u64) -> impl Iterator<Item = Run> {
        let continuing = (lanes & !self.starts) >> 1;
        lanes_of(self.starts).map(move |first_lane| Run {
            first_lane,
            lanes: (continuing >> first_lane).trailing_ones() + 1,
        })
    }

    /// How many bytes a run reaches, where each lane takes `size`.
    #[inline(always)]
    pub fn bytes_of(self, run: Run, size: u32) -> u32 {
        (run.lanes - 1) * self.step + size
    }
}

/// The bytes of one lane are in one piece, or in one for each word if those lie apart.
#[derive(Clone, Copy)]
pub struct Pieces {
    pub count: u32,
    /// In bytes.
    pub size: u32,
    pub stride: u32,
}

impl Pieces {
    #[inline(always)]
    pub fn of(transfer: &Transfer) -> Pieces {
        let size = transfer.size();
        if transfer.words == 1 || transfer.stride == 4 {
            Pieces {
                count: 1,
                size,
                stride: 0,
            }
        } else {
            Pieces {
                count: transfer.words.into(),
                size: 4,
                stride: transfer.stride,
            }
        }
    }
}

/// The part of an access that belongs to one register.
#[derive(Clone, Copy)]
pub struct Word {
    /// Among the registers of the data.
    pub index: u16,
    /// In bytes, from the lane's address.
    pub offset: u32,
    pub size: u32,
}

impl MemoryAccess {
    /// It is inlined so that it has the vector instructions of its caller.
    #[inline(always)]
    pub(super) fn new(
        space: Space,
        transfer: &Transfer,
        base: u64,
        offsets: &Row,
        lanes: u64,
    ) -> MemoryAccess {
        MemoryAccess {
            space,
            transfer: *transfer,
            base,
            offsets: *offsets,
            lanes,
            shape: Shape::of(offsets, lanes, Pieces::of(transfer).size),
            unchanged: 0,
            is_scalar: false,
            dropped_bytes: 0,
        }
    }

    /// Finds the lanes whose store will change nothing.
    ///
    /// # Safety
    /// As for [`Transfer::run`].
    #[inline(always)]
    pub(super) unsafe fn find_unchanged_lanes(&mut self, rows: &[Row], host: *const u8) {
        if !matches!(self.transfer.access, Access::Store(_)) || self.is_one_block() {
            return;
        }
        self.unchanged = self.lanes;
        for word in self.words() {
            let values = &rows[usize::from(self.transfer.data[0] + word.index)];
            for lane in lanes_of(self.unchanged) {
                let place = host.wrapping_add(self.offsets[lane] as usize + word.offset as usize);
                // SAFETY: these are the bytes that the store will write.
                let is_changed = unsafe {
                    match word.size {
                        1 => place.read() != values[lane] as u8,
                        2 => place.cast::<u16>().read_unaligned() != values[lane] as u16,
                        _ => place.cast::<u32>().read_unaligned() != values[lane],
                    }
                };
                self.unchanged &= !(u64::from(is_changed) << lane);
            }
        }
    }

    /// Whether its lanes are one run, in which each has bytes of its own.
    #[inline(always)]
    pub fn is_one_block(&self) -> bool {
        self.shape.starts.is_power_of_two() && self.shape.step != 0
    }

    /// From the lowest byte that it reaches to the highest.
    #[inline]
    pub fn hull(&self) -> Range<u64> {
        let at = |offset: u32| self.base.wrapping_add(offset.into());
        at(self.shape.lowest)..at(self.shape.highest).wrapping_add(self.transfer.span().into())
    }

    /// Whether `holds` is true of the address and the bytes of each piece of each run.
    #[inline(always)]
    pub fn all_runs(&self, mut holds: impl FnMut(u64, u32) -> bool) -> bool {
        let pieces = Pieces::of(&self.transfer);
        for run in self.shape.runs(self.lanes) {
            let address = self.address(run.first_lane);
            let bytes = self.shape.bytes_of(run, pieces.size);
            for piece in 0..pieces.count {
                if !holds(address.wrapping_add((piece * pieces.stride).into()), bytes) {
                    return false;
                }
            }
        }
        true
    }

    #[inline]
    pub fn address(&self, lane: usize) -> u64 {
        self.base.wrapping_add(self.offsets[lane].into())
    }

    #[inline]
    pub fn words(&self) -> impl Iterator<Item = Word> + use<> {
        let stride = self.transfer.stride;
        let size = self.transfer.size().min(4);
        (0..u16::from(self.transfer.words)).map(move |index| Word {
            index,
            offset: u32::from(index) * stride,
            size,
        })
    }
}
