//! Read-modify-write operations.

use crate::state::Wave;
use crate::state::row::{Row, lanes_of};
use crate::uop::Transfer;
use half::{bf16, f16};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};
use wavekit_isa::Atomic;

pub trait Word: Copy {
    fn from_words(low: u32, high: u32) -> Self;
    fn bits(self) -> u64;
    /// What memory holds afterwards.
    fn apply(self, operation: Atomic, operands: [Self; 2]) -> Self;

    /// Applies the operation as one step for all threads, and returns the old value.
    ///
    /// # Safety
    /// `place` must be aligned, and valid to read and write.
    unsafe fn update(place: *mut Self, operation: Atomic, operands: [Self; 2]) -> Self;
}

#[inline(never)]
fn add_pairs(a: u32, b: u32, add: fn(u16, u16) -> u16) -> u32 {
    u32::from(add(a as u16, b as u16)) | u32::from(add((a >> 16) as u16, (b >> 16) as u16)) << 16
}

macro_rules! words {
    ($($ty:ident $signed:ident $float:ident $atomic:ident),*) => { $(
        impl Word for $ty {
            #[inline(always)]
            fn from_words(low: u32, high: u32) -> $ty {
                (u64::from(high) << 32 | u64::from(low)) as $ty
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                self as _
            }

            #[inline(always)]
            fn apply(self, operation: Atomic, [a, b]: [$ty; 2]) -> $ty {
                let float = $float::from_bits;
                let swap_if = |condition: bool| if condition { a } else { self };
                match operation {
                    Atomic::Swap => a,
                    Atomic::CompareSwap => swap_if(self == b),
                    Atomic::CompareSwapFloat => swap_if(float(self) == float(b)),
                    Atomic::Add => self.wrapping_add(a),
                    Atomic::AddFloat => (float(self) + float(a)).to_bits(),
                    Atomic::AddHalves => add_pairs(self as _, a as _, |a, b| (f16::from_bits(a) + f16::from_bits(b)).to_bits()).into(),
                    Atomic::AddBrainHalves => add_pairs(self as _, a as _, |a, b| (bf16::from_bits(a) + bf16::from_bits(b)).to_bits()).into(),
                    Atomic::SubClamp => self.saturating_sub(a),
                    Atomic::SubIfFits => self.checked_sub(a).unwrap_or(self),
                    Atomic::Sub => self.wrapping_sub(a),
                    Atomic::ReverseSub => a.wrapping_sub(self),
                    Atomic::MinSigned => swap_if((a as $signed) < self as $signed),
                    Atomic::MinUnsigned => self.min(a),
                    Atomic::MinFloat => float(self).min(float(a)).to_bits(),
                    Atomic::MaxSigned => swap_if(a as $signed > self as $signed),
                    Atomic::MaxUnsigned => self.max(a),
                    Atomic::MaxFloat => float(self).max(float(a)).to_bits(),
                    Atomic::And => self & a,
                    Atomic::Or => self | a,
                    Atomic::Xor => self ^ a,
                    Atomic::MaskOr => self & !a | b,
                    Atomic::Increment => if self >= a { 0 } else { self + 1 },
                    Atomic::Decrement => if self == 0 || self > a { a } else { self - 1 },
                    Atomic::OrderedAdd => unreachable!("translation refuses it"),
                    Atomic::Wrap => if self >= a { self - a } else { self.wrapping_add(b) },
                }
            }

            #[inline(always)]
            unsafe fn update(place: *mut $ty, operation: Atomic, operands: [$ty; 2]) -> $ty {
                // SAFETY: the caller promises validity and alignment.
                let place = unsafe { $atomic::from_ptr(place) };
                match operation {
                    Atomic::Add => place.fetch_add(operands[0], SeqCst),
                    _ => place.update(SeqCst, SeqCst, |old| old.apply(operation, operands)),
                }
            }
        }
    )* };
}
words!(u32 i32 f32 AtomicU32, u64 i64 f64 AtomicU64);

/// Performs an atomic for each of `lanes`, lowest first.
///
/// # Safety
/// For each of `lanes`, the value at `host` plus its offset must be aligned, and valid to read and
/// write.
pub(super) unsafe fn update_lanes(
    operation: Atomic,
    transfer: &Transfer,
    wave: &mut Wave,
    host: *mut u8,
    offsets: &Row,
    lanes: u64,
    shared: bool,
) {
    macro_rules! each_lane {
        ($ty:ty, $operation:expr) => {
            for lane in lanes_of(lanes) {
                let word = |row: u16| wave.rows[usize::from(row)][lane];
                let value = |row: u16| {
                    <$ty>::from_words(
                        word(row),
                        if size_of::<$ty>() > 4 {
                            word(row + 1)
                        } else {
                            0
                        },
                    )
                };
                let operands = [value(transfer.data[0]), value(transfer.data[1])];
                let place = host.wrapping_add(offsets[lane] as usize).cast::<$ty>();
                // SAFETY: the caller promises validity and alignment.
                let old = unsafe {
                    if shared {
                        <$ty>::update(place, $operation, operands)
                    } else {
                        place.replace(place.read().apply($operation, operands))
                    }
                };
                if let Some(first) = transfer.result {
                    for word in 0..size_of::<$ty>() / 4 {
                        wave.rows[usize::from(first) + word][lane] =
                            (old.bits() >> (32 * word)) as u32;
                    }
                }
            }
        };
    }
    match (transfer.words, operation) {
        (1, Atomic::Add) => each_lane!(u32, Atomic::Add),
        (1, _) => each_lane!(u32, operation),
        _ => each_lane!(u64, operation),
    }
}
