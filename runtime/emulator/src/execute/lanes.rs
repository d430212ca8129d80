//! Turns what an instruction does in one lane into a loop over all of them.
//!
//! `lanes!(|a: f32, b: f32| a + b)` is the whole of `v_add_f32`. The types of the arguments say how
//! to read the op's sources, in order, and the type of the result says what to write: one row, two
//! rows, a mask, or rows and a mask.
//!
//! Results are gathered in a local array before any register is written. The loop then provably
//! does not overwrite its own inputs, which is what lets the compiler vectorise it and keep the
//! array in the CPU's registers.

use super::op::Op;
use crate::state::row::{HALF, Half, Row, all_ones_if, assume_written, for_halves, half_has_lane};
use crate::state::{Flow, Mode, TEMPORARY_ROWS, Wave};
use crate::uop::{Operation, VectorOp};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// A type that a lane's function can take.
pub trait Input {
    /// What is looked up once for a wave.
    type View: Copy;
    fn view(wave: &Wave, op: &Op, index: usize) -> Self::View;

    /// # Safety
    /// The wave and the op must still have the rows that they had for `view`, and nothing may be
    /// writing them.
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

/// A 64-bit value as its low and its high word. Working on these spares interleaving two rows and
/// parting them again.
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
        half_has_lane((mask >> (HALF * half)) as u32, lane)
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
    Mode: |wave, _, _| wave.mode;
}

/// The lane's number. Like `Mode` it uses no source, and so goes last among the arguments.
#[derive(Clone, Copy)]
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
    output: PhantomData<T>,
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
            Results {
                low: assume_written(low),
                high: assume_written(high),
                flags: assume_written(flags),
                output: PhantomData,
            }
        }
    }

    /// Writes the active lanes, or all of a temporary. A mask gets 0 for inactive lanes.
    #[inline(always)]
    pub fn write(
        wave: &mut Wave,
        op: &Op,
        pack: impl Fn(&Half) -> u32,
        of: impl Fn(usize) -> Self,
    ) -> Flow {
        let exec = wave.exec();
        let mut mask = 0;
        let rows = (T::WORDS > 0).then(|| wave.result_rows(op.dst));
        for_halves(
            if T::WORDS > 0 && op.dst < TEMPORARY_ROWS {
                wave.all_lanes
            } else {
                exec
            },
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
            // Negating a whole mask is cheaper than negating each lane.
            let is_negated = T::WORDS == 0
                && matches!(
                    op.operation,
                    Operation::Vector(VectorOp::Compare {
                        is_negated: true,
                        ..
                    })
                );
            wave.set_mask(op.mask_dst, if is_negated { !mask } else { mask } & exec);
        }
        Flow::Next
    }
}

macro_rules! lane_loop {
    ($wave:ident, $op:ident, $pack:path, $kind:ident($($pattern:tt)*) => $($function:tt)*) => {{
        $crate::execute::op::fields!($op, $kind($($pattern)*));
        $crate::execute::lanes::lane_loop!($wave, $op, $pack, $($function)*)
    }};
    ($wave:ident, $op:ident, $pack:path, |$($name:ident: $ty:ty),*| $body:expr) => {{
        use $crate::execute::lanes::{Input, Results};
        let mut indices = 0..;
        $(let $name = <$ty as Input>::view($wave, $op, indices.next().unwrap_or_default());)*
        Results::write($wave, $op, |flags| $pack(flags), #[inline(always)] |half| {
            Results::compute(
                #[inline(always)]
                |lane| {
                    $(
                        // SAFETY: the wave keeps its rows, and results are written only after all
                        // lanes have been read.
                        let $name = unsafe { <$ty as Input>::get($name, half, lane) };
                    )*
                    $body
                },
            )
        })
    }};
}

/// A routine from one lane's function. A pattern before it binds the fields of the operation:
/// `lanes!(Modifier(Extract(field)) => |a: u32| field.extract(a))`.
macro_rules! lanes {
    ($($function:tt)*) => {
        $crate::execute::op::vectorised!(pack, |wave, op, _| {
            $crate::execute::lanes::lane_loop!(wave, op, pack, $($function)*)
        })
    };
}

/// As `lanes!`, compiled only for the baseline: for what is seldom run or cannot be vectorised.
macro_rules! lanes_baseline {
    ($($function:tt)*) => {
        $crate::execute::op::baseline!(|wave, op, _| {
            $crate::execute::lanes::lane_loop!(wave, op, $crate::state::row::pack, $($function)*)
        })
    };
}

pub(super) use {lane_loop, lanes, lanes_baseline};
