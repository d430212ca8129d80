//! Turns the meaning of an instruction for one lane into a loop over all of them.
//!
//! Results are gathered in a local row before any register is written. The loop then provably does not overwrite its
//! own inputs, which is what lets the compiler vectorise it and keep the row in the CPU's registers.

use crate::mode::Mode;
use crate::op::{Flow, Op};
use crate::wave::Wave;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

pub const LANES: usize = 64;

/// One word for each lane.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Row(pub [u32; LANES]);

impl Row {
    #[inline(always)]
    pub const fn splat(value: u32) -> Row {
        Row([value; LANES])
    }

    #[inline(always)]
    pub fn from_fn(value: impl Fn(usize) -> u32) -> Row {
        let mut row = UNWRITTEN;
        for (lane, slot) in row.iter_mut().enumerate() {
            slot.write(value(lane));
        }
        // SAFETY: the loop wrote every lane.
        unsafe { written(row) }
    }
}

/// The compiler does not always see that zeroing a row first would be in vain.
const UNWRITTEN: [MaybeUninit<u32>; LANES] = [MaybeUninit::uninit(); LANES];

/// # Safety
/// Every lane must have been written.
#[inline(always)]
unsafe fn written(row: [MaybeUninit<u32>; LANES]) -> Row {
    // SAFETY: the two have the same layout, and the caller promises the rest.
    unsafe { std::mem::transmute(row) }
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

/// Each lane's bit in the low and in the high word of a mask. Working in words keeps eight lanes to a vector.
const BITS: [Row; 2] = {
    let mut bits = [Row::splat(0); 2];
    let mut lane = 0;
    while lane < LANES {
        bits[lane / 32].0[lane] = 1 << (lane % 32);
        lane += 1;
    }
    bits
};

#[inline(always)]
fn has_lane(mask: u64, lane: usize) -> bool {
    (mask as u32 & BITS[0][lane]) | ((mask >> 32) as u32 & BITS[1][lane]) != 0
}

#[inline(always)]
fn all_ones_if(condition: bool) -> u32 {
    u32::from(condition).wrapping_neg()
}

/// All ones in the lanes of `mask`.
#[inline(always)]
pub fn spread(mask: u64) -> Row {
    Row::from_fn(|lane| all_ones_if(has_lane(mask, lane)))
}

/// The lanes for which `holds` is true.
#[inline(always)]
pub fn mask_where(holds: impl Fn(usize) -> bool) -> u64 {
    pack(&Row::from_fn(|lane| all_ones_if(holds(lane))))
}

/// Whether `holds` is true for every lane. This is cheaper than finding out for which.
#[inline(always)]
pub fn every_lane(holds: impl Fn(usize) -> bool) -> bool {
    let mut failures = 0;
    for lane in 0..LANES {
        failures |= all_ones_if(!holds(lane));
    }
    failures == 0
}

/// The lanes among `lanes` for which `holds` is true, where that is expected of all.
#[inline(always)]
pub fn keep_lanes(lanes: u64, holds: impl Fn(usize) -> bool) -> u64 {
    if every_lane(&holds) { lanes } else { lanes & mask_where(holds) }
}

/// As [`pack`], which takes three times the instructions.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
pub fn pack_avx2(flags: &Row) -> u64 {
    use std::arch::x86_64::*;
    let [a, b, c, d, e, f, g, h]: [__m256i; 8] = bytemuck::cast(flags.0);
    let half = |a, b, c, d| {
        // Packing works within each 128 bits, and so leaves the groups of four lanes out of order.
        let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
        _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))) as u32
    };
    u64::from(half(e, f, g, h)) << 32 | u64::from(half(a, b, c, d))
}

/// The inverse of [`spread`].
#[inline(always)]
pub fn pack(flags: &Row) -> u64 {
    let (mut low, mut high) = (0, 0);
    for lane in 0..LANES {
        low |= flags[lane] & BITS[0][lane];
        high |= flags[lane] & BITS[1][lane];
    }
    u64::from(high) << 32 | u64::from(low)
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
    /// What is looked up once for the whole wave.
    type View<'a>: Copy;
    fn view<'a>(wave: &'a Wave, op: &'a Op, index: usize) -> Self::View<'a>;
    fn get(view: Self::View<'_>, lane: usize) -> Self;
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
            type View<'a> = &'a [Row; 2];

            #[inline(always)]
            fn view<'a>(wave: &'a Wave, op: &'a Op, index: usize) -> &'a [Row; 2] {
                wave.read_rows(&op.src[index])
            }

            #[inline(always)]
            fn get([low, high]: &[Row; 2], lane: usize) -> $ty {
                $from(u64::from(low[lane]) | if $words == 2 { u64::from(high[lane]) << 32 } else { 0 })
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
    type View<'a> = u64;

    #[inline(always)]
    fn view(wave: &Wave, op: &Op, index: usize) -> u64 {
        wave.read_mask(&op.src[index])
    }

    #[inline(always)]
    fn get(mask: u64, lane: usize) -> bool {
        has_lane(mask, lane)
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
            type View<'a> = $ty;

            #[inline(always)]
            fn view($wave: &Wave, $op: &Op, $index: usize) -> $ty {
                $value
            }

            #[inline(always)]
            fn get(view: $ty, _: usize) -> $ty {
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
    type View<'a> = ();

    #[inline(always)]
    fn view(_: &Wave, _: &Op, _: usize) {}

    #[inline(always)]
    fn get((): (), lane: usize) -> LaneIndex {
        LaneIndex(lane as u32)
    }
}

pub struct Results<T> {
    low: Row,
    high: Row,
    flags: Row,
    output: std::marker::PhantomData<T>,
}

impl<T: Output> Results<T> {
    #[inline(always)]
    pub fn compute(function: impl Fn(usize) -> T) -> Results<T> {
        let (mut low, mut high, mut flags) = (UNWRITTEN, UNWRITTEN, UNWRITTEN);
        for lane in 0..LANES {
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

    /// Writes the active lanes. A mask gets 0 for the others, and a bare mask is first inverted by `parameter`.
    #[inline(always)]
    pub fn write(&self, wave: &mut Wave, op: &Op, pack: impl Fn(&Row) -> u64) -> Flow {
        if T::WORDS > 0 {
            wave.write_row(op.dst, &self.low);
        }
        if T::WORDS > 1 {
            wave.write_row(op.dst + 1, &self.high);
        }
        if T::HAS_FLAG {
            let inversion = if T::WORDS == 0 { op.parameter } else { 0 };
            wave.set_mask(op.mask_dst, (pack(&self.flags) ^ inversion) & wave.exec());
        }
        Flow::Next
    }
}

macro_rules! lane_loop {
    ($wave:ident, $op:ident, $pack:path, |$($name:ident: $ty:ty),*| $body:expr) => {{
        use $crate::lanes::{Input, Results};
        let mut indices = 0..;
        $(let $name = <$ty as Input>::view($wave, $op, indices.next().unwrap_or_default());)*
        let results = Results::compute(
            #[inline(always)]
            |lane| {
                $(let $name = <$ty as Input>::get($name, lane);)*
                $body
            },
        );
        results.write($wave, $op, |flags| $pack(flags))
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
        $crate::op::Routine::plain(|wave, op, _| $crate::lanes::lane_loop!(wave, op, $crate::lanes::pack, $($function)*))
    };
}

pub(crate) use {lane_loop, lanes, rare};
