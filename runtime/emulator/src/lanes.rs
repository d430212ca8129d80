//! Turns the meaning of an instruction for one lane into a loop over all of them.
//!
//! A wave is worked on in halves of 32 lanes, and a half without an active lane is passed over. So a wave of 32 costs
//! half as much as one of 64.
//!
//! Results are gathered in a local array before any register is written. The loop then provably does not overwrite its
//! own inputs, which is what lets the compiler vectorise it and keep the array in the CPU's registers.

use crate::mode::Mode;
use crate::op::{Flow, Op};
use crate::wave::{TEMPORARY_ROWS, Wave};
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

pub const LANES: usize = 64;
pub const HALF: usize = LANES / 2;

pub type Half = [u32; HALF];

/// One word for each lane.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Row(pub [u32; LANES]);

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
            _ => words_from_fn(|lane| old[lane] ^ (old[lane] ^ values[lane]) & all_ones_if(has_lane(active, lane))),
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
    unsafe { written(words) }
}

/// # Safety
/// Every lane must have been written.
#[inline(always)]
unsafe fn written<const N: usize>(words: [MaybeUninit<u32>; N]) -> [u32; N] {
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
fn has_lane(mask: u32, lane: usize) -> bool {
    mask & BITS[lane] != 0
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

/// Whether `holds` is true throughout the halves that have some of `lanes`. This is cheaper than finding out where.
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
    if throughout(lanes, &holds) { lanes } else { lanes & mask_where(holds) }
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

/// As [`pack`], which takes three times the instructions.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
pub fn pack_avx2(flags: &Half) -> u32 {
    use std::arch::x86_64::*;
    let [a, b, c, d]: [__m256i; 4] = bytemuck::cast(*flags);
    // Packing works within each 128 bits, and so leaves the groups of four lanes out of order.
    let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
    _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))) as u32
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
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// A type that a lane's function can take.
pub trait Input {
    /// What is looked up once for a wave.
    type View: Copy;
    fn view(wave: &Wave, op: &Op, index: usize) -> Self::View;

    /// # Safety
    /// The wave and the op must still have the rows that they had for `view`, and nothing may be writing them.
    unsafe fn get(view: Self::View, half: usize, lane: usize) -> Self;
}

/// A type that a lane's function can give: up to two words, and perhaps a bit of a mask.
pub trait Output: Copy {
    const WORDS: u16;
    const HAS_FLAG: bool = false;
    fn bits(self) -> u64;

    #[inline(always)]
    fn flag(self) -> bool {
        false
    }
}

macro_rules! values {
    ($($ty:ty: $words:literal, $from:expr, $to:expr;)*) => { $(
        impl Input for $ty {
            type View = *const [Row; 2];

            #[inline(always)]
            fn view(wave: &Wave, op: &Op, index: usize) -> *const [Row; 2] {
                wave.source_rows(&op.src[index])
            }

            #[inline(always)]
            unsafe fn get(rows: *const [Row; 2], half: usize, lane: usize) -> $ty {
                // SAFETY: the caller promises that the rows are there and at rest.
                let [low, high] = unsafe { &*rows };
                let word = |row: &Row| u64::from(row.half(half)[lane]);
                $from(word(low) | if $words == 2 { word(high) << 32 } else { 0 })
            }
        }

        impl Output for $ty {
            const WORDS: u16 = $words;

            #[inline(always)]
            fn bits(self) -> u64 {
                $to(self)
            }
        }
    )* };
}

values! {
    u16: 1, |bits| bits as u16, u64::from;
    i16: 1, |bits| bits as i16, |value| u64::from(value as u16);
    u32: 1, |bits| bits as u32, u64::from;
    i32: 1, |bits| bits as i32, |value| u64::from(value as u32);
    f32: 1, |bits| f32::from_bits(bits as u32), |value: f32| u64::from(value.to_bits());
    u64: 2, u64::from, u64::from;
    i64: 2, u64::cast_signed, i64::cast_unsigned;
    Words: 2, |bits| Words(bits as u32, (bits >> 32) as u32), |Words(low, high)| u64::from(high) << 32 | u64::from(low);
    f64: 2, f64::from_bits, f64::to_bits;
}

/// A 64-bit value as its low and its high word. Working on these spares interleaving two rows and parting them again.
#[derive(Clone, Copy)]
pub struct Words(pub u32, pub u32);

/// The lane's bit of a mask.
impl Input for bool {
    type View = u64;

    #[inline(always)]
    fn view(wave: &Wave, op: &Op, index: usize) -> u64 {
        wave.read_mask(&op.src[index])
    }

    #[inline(always)]
    unsafe fn get(mask: u64, half: usize, lane: usize) -> bool {
        has_lane((mask >> (HALF * half)) as u32, lane)
    }
}

impl Output for bool {
    const WORDS: u16 = 0;
    const HAS_FLAG: bool = true;

    #[inline(always)]
    fn bits(self) -> u64 {
        0
    }

    #[inline(always)]
    fn flag(self) -> bool {
        self
    }
}

impl<T: Output> Output for (T, bool) {
    const WORDS: u16 = T::WORDS;
    const HAS_FLAG: bool = true;

    #[inline(always)]
    fn bits(self) -> u64 {
        self.0.bits()
    }

    #[inline(always)]
    fn flag(self) -> bool {
        self.1
    }
}

/// A scalar source.
#[derive(Clone, Copy)]
pub struct Uniform<T>(pub T);

/// The op's `parameter`, as its two words. Like `Mode` and `LaneIndex` it uses no source, and so goes last.
#[derive(Clone, Copy)]
pub struct Parameters(pub u32, pub u32);

macro_rules! uniform_inputs {
    ($($ty:ty: |$wave:pat_param, $op:pat_param, $index:pat_param| $value:expr;)*) => { $(
        impl Input for $ty {
            type View = $ty;

            #[inline(always)]
            fn view($wave: &Wave, $op: &Op, $index: usize) -> $ty {
                $value
            }

            #[inline(always)]
            unsafe fn get(view: $ty, _: usize, _: usize) -> $ty {
                view
            }
        }
    )* };
}

uniform_inputs! {
    Uniform<u32>: |wave, op, index| Uniform(wave.read32(&op.src[index]));
    Uniform<u64>: |wave, op, index| Uniform(wave.read64(&op.src[index]));
    Parameters: |_, op, _| Parameters(op.parameter as u32, (op.parameter >> 32) as u32);
    Mode: |wave, _, _| wave.mode;
}

pub struct LaneIndex(pub u32);

impl Input for LaneIndex {
    type View = ();

    #[inline(always)]
    fn view(_: &Wave, _: &Op, _: usize) {}

    #[inline(always)]
    unsafe fn get((): (), half: usize, lane: usize) -> LaneIndex {
        LaneIndex((half * HALF + lane) as u32)
    }
}

/// Of one half.
pub struct Results<T> {
    low: Half,
    high: Half,
    flags: Half,
    output: std::marker::PhantomData<T>,
}

impl<T: Output> Results<T> {
    #[inline(always)]
    pub fn compute(function: impl Fn(usize) -> T) -> Results<T> {
        let [mut low, mut high, mut flags] = [[MaybeUninit::uninit(); HALF]; 3];
        for lane in 0..HALF {
            let output = function(lane);
            low[lane].write(output.bits() as u32);
            high[lane].write((output.bits() >> 32) as u32);
            flags[lane].write(all_ones_if(output.flag()));
        }
        // SAFETY: the loop wrote every lane of all three.
        unsafe {
            Results { low: written(low), high: written(high), flags: written(flags), output: std::marker::PhantomData }
        }
    }

    /// Writes the active lanes, or all of a temporary. A mask gets 0 for inactive lanes, and a bare mask is first
    /// inverted by `parameter`.
    #[inline(always)]
    pub fn write(wave: &mut Wave, op: &Op, pack: impl Fn(&Half) -> u32, of: impl Fn(usize) -> Self) -> Flow {
        let (exec, mut mask) = (wave.exec(), 0);
        let rows = (T::WORDS > 0).then(|| wave.result_rows(op.dst));
        for_halves(
            if T::WORDS > 0 && op.dst < TEMPORARY_ROWS { wave.all_lanes } else { exec },
            #[inline(always)]
            |half, active| {
                let results = of(half);
                if let Some(rows) = rows {
                    // SAFETY: they are the wave's, and `of` keeps no reference to its sources.
                    let [low, high] = unsafe { &mut *rows };
                    low.write_half(half, &results.low, active);
                    if T::WORDS > 1 {
                        high.write_half(half, &results.high, active);
                    }
                }
                if T::HAS_FLAG {
                    mask |= u64::from(pack(&results.flags)) << (HALF * half);
                }
            },
        );
        if T::HAS_FLAG {
            let inversion = if T::WORDS == 0 { op.parameter } else { 0 };
            wave.set_mask(op.mask_dst, (mask ^ inversion) & exec);
        }
        Flow::Next
    }
}

macro_rules! lane_loop {
    ($wave:ident, $op:ident, $pack:path, |$($name:ident: $ty:ty),*| $body:expr) => {{
        use $crate::lanes::{Input, Results};
        let mut indices = 0..;
        $(let $name = <$ty as Input>::view($wave, $op, indices.next().unwrap_or_default());)*
        Results::write($wave, $op, |flags| $pack(flags), #[inline(always)] |half| {
            Results::compute(
                #[inline(always)]
                |lane| {
                    $(
                        // SAFETY: the wave keeps its rows, and results are written only after all lanes have been read.
                        let $name = unsafe { <$ty as Input>::get($name, half, lane) };
                    )*
                    $body
                },
            )
        })
    }};
}

/// A routine from one lane's function, as `lanes!(|a: f32, b: f32| a + b)`. Its arguments are the op's sources.
macro_rules! lanes {
    ($($function:tt)*) => {
        $crate::op::vectorised!(pack, |wave, op, _| $crate::lanes::lane_loop!(wave, op, pack, $($function)*))
    };
}

/// As `lanes!`, compiled only once: for what is seldom run or cannot be vectorised.
macro_rules! rare {
    ($($function:tt)*) => {
        $crate::op::plain!(|wave, op, _| $crate::lanes::lane_loop!(wave, op, $crate::lanes::pack, $($function)*))
    };
}

pub(crate) use {lane_loop, lanes, rare};
