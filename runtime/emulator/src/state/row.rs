//! A row is one vector register: a word for each lane. A lane mask is a `u64` with a bit for each.
//!
//! A wave is worked on in halves of 32 lanes, and a half without an active lane is skipped. So a
//! wave of 32 costs half as much as one of 64.

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

pub const LANES: usize = 64;
pub const HALF: usize = LANES / 2;

pub type Half = [u32; HALF];

/// One word for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(64))]
pub struct Row(pub [u32; LANES]);

// SAFETY: it is only words, and as large as a multiple of its alignment.
unsafe impl bytemuck::Zeroable for Row {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Row {}

impl Row {
    #[inline(always)]
    pub const fn splat(value: u32) -> Row {
        Row([value; LANES])
    }

    #[inline(always)]
    pub fn from_fn(value: impl Fn(usize) -> u32) -> Row {
        Row(words_from_fn(value))
    }

    #[inline(always)]
    pub fn half(&self, half: usize) -> &Half {
        &self.as_chunks().0[half % 2]
    }

    /// Writes the `active` lanes of one half.
    #[inline(always)]
    pub fn write_half(&mut self, half: usize, values: &Half, active: u32) {
        let old: &mut Half = &mut self.as_chunks_mut().0[half % 2];
        *old = match active {
            u32::MAX => *values,
            // A choice between the two would become a masked store, which is slow on some CPUs.
            _ => words_from_fn(|lane| {
                old[lane] ^ (old[lane] ^ values[lane]) & all_ones_if(half_has_lane(active, lane))
            }),
        };
    }
}

/// The compiler does not always see that zeroing an array first would be in vain.
#[inline(always)]
fn words_from_fn<const N: usize>(value: impl Fn(usize) -> u32) -> [u32; N] {
    let mut words = [MaybeUninit::uninit(); N];
    for (lane, slot) in words.iter_mut().enumerate() {
        slot.write(value(lane));
    }
    // SAFETY: the loop wrote every lane.
    unsafe { assume_written(words) }
}

/// # Safety
/// Every lane must have been written.
#[inline(always)]
pub unsafe fn assume_written<const N: usize>(words: [MaybeUninit<u32>; N]) -> [u32; N] {
    // SAFETY: the two have the same layout, and the caller promises the rest.
    unsafe { std::mem::transmute_copy(&words) }
}

impl Deref for Row {
    type Target = [u32; LANES];

    #[inline(always)]
    fn deref(&self) -> &[u32; LANES] {
        &self.0
    }
}

impl DerefMut for Row {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u32; LANES] {
        &mut self.0
    }
}

/// Each lane's bit in its half of a mask. Working in words keeps the most lanes to a vector.
const BITS: Half = {
    let mut bits = [0; HALF];
    let mut lane = 0;
    while lane < HALF {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

#[inline(always)]
pub fn half_has_lane(mask: u32, lane: usize) -> bool {
    mask & BITS[lane] != 0
}

#[inline(always)]
pub fn has_lane(mask: u64, lane: usize) -> bool {
    mask >> lane & 1 != 0
}

/// The lowest lane of a mask, or lane 0 if it is empty.
#[inline(always)]
pub fn first_lane(mask: u64) -> usize {
    mask.trailing_zeros() as usize % LANES
}

#[inline(always)]
pub fn all_ones_if(condition: bool) -> u32 {
    u32::from(condition).wrapping_neg()
}

/// Calls `work` with the number of each half that has some of `lanes`, and with those.
#[inline(always)]
pub fn for_halves(lanes: u64, mut work: impl FnMut(usize, u32)) {
    for half in 0..2 {
        if let active @ 1.. = (lanes >> (HALF * half)) as u32 {
            work(half, active);
        }
    }
}

/// The lanes for which `holds` is true.
#[inline(always)]
pub fn mask_where(holds: impl Fn(usize) -> bool) -> u64 {
    let flags = Row::from_fn(|lane| all_ones_if(holds(lane)));
    u64::from(pack(flags.half(1))) << HALF | u64::from(pack(flags.half(0)))
}

/// Whether `holds` is true throughout the halves that have some of `lanes`. This is cheaper than
/// finding out where.
#[inline(always)]
pub fn throughout(lanes: u64, holds: impl Fn(usize) -> bool) -> bool {
    let mut failures = 0;
    for_halves(
        lanes,
        #[inline(always)]
        |half, _| {
            for lane in 0..HALF {
                failures |= all_ones_if(!holds(half * HALF + lane));
            }
        },
    );
    failures == 0
}

/// The lanes among `lanes` for which `holds` is true, where that is expected of all.
#[inline(always)]
pub fn keep_lanes(lanes: u64, holds: impl Fn(usize) -> bool) -> u64 {
    if throughout(lanes, &holds) {
        lanes
    } else {
        lanes & mask_where(holds)
    }
}

/// The mask of the lanes that are all ones. The others must be 0.
#[inline(always)]
pub fn pack(flags: &Half) -> u32 {
    let mut mask = 0;
    for lane in 0..HALF {
        mask |= flags[lane] & BITS[lane];
    }
    mask
}

/// As [`pack`], in a third of the instructions.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
pub fn pack_avx2(flags: &Half) -> u32 {
    use std::arch::x86_64::*;
    let [a, b, c, d]: [__m256i; 4] = bytemuck::cast(*flags);
    // Packing works within each 128 bits, and so leaves the groups of four lanes out of order.
    let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
    _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(
        bytes,
        _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7),
    )) as u32
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512dq")]
#[inline]
pub fn pack_avx512(flags: &Half) -> u32 {
    use std::arch::x86_64::*;
    let [low, high]: [__m512i; 2] = bytemuck::cast(*flags);
    u32::from(_mm512_movepi32_mask(high)) << 16 | u32::from(_mm512_movepi32_mask(low))
}

/// The lanes of `mask`, lowest first.
#[inline(always)]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first_lane(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Puts `width` bits of `value` into one lane of rows that are 0 there, from `first_bit` on.
#[inline(always)]
pub fn put_bits(rows: &mut [Row], lane: usize, first_bit: usize, width: usize, value: u32) {
    let bits = (u64::from(value) % (1 << width)) << (first_bit % 32);
    rows[first_bit / 32][lane] |= bits as u32;
    if first_bit % 32 + width > 32 {
        rows[first_bit / 32 + 1][lane] |= (bits >> 32) as u32;
    }
}
