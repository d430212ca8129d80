//! What f32 and f64 instructions have in common, written without branches so that it vectorises.

use crate::state::Mode;
use std::ops::{Div, Mul, Neg, Sub};

pub trait Real:
    Copy
    + PartialOrd
    + Neg<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    const ZERO: Self;
    const ONE: Self;
    const BELOW_ONE: Self;
    const INFINITY: Self;
    /// What the hardware gives for an invalid operation.
    const NAN: Self;
    const MIN_NORMAL: Self;
    /// Bits after the point.
    const FRACTION_BITS: i32;
    const BIAS: i32;

    fn abs(self) -> Self;
    fn floor(self) -> Self;
    fn is_nan(self) -> bool;
    fn is_negative(self) -> bool;
    fn is_signalling(self) -> bool;
    fn with_quiet_bit(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    /// The exponent field as it is stored.
    fn exponent(self) -> i32;
    fn with_exponent(self, exponent: i32) -> Self;

    #[inline(always)]
    fn power_of_two(power: i32) -> Self {
        Self::ONE.with_exponent(Self::BIAS.wrapping_add(power))
    }

    #[inline(always)]
    fn is_finite(self) -> bool {
        self.abs() < Self::INFINITY
    }

    #[inline(always)]
    fn is_tiny(self) -> bool {
        self.abs() < Self::MIN_NORMAL
    }

    #[inline(always)]
    fn flushed(self) -> Self {
        if self.is_tiny() {
            Self::ZERO.copysign(self)
        } else {
            self
        }
    }

    #[inline(always)]
    fn quieted(self) -> Self {
        if self.is_nan() {
            self.with_quiet_bit()
        } else {
            self
        }
    }
}

macro_rules! reals {
    ($($ty:ident $bits:ident),*) => { $(
        impl Real for $ty {
            const ZERO: $ty = 0.0;
            const ONE: $ty = 1.0;
            const BELOW_ONE: $ty = $ty::next_down(1.0);
            const INFINITY: $ty = $ty::INFINITY;
            const NAN: $ty = $ty::from_bits($bits::MAX << (Self::FRACTION_BITS - 1));
            const MIN_NORMAL: $ty = $ty::MIN_POSITIVE;
            const FRACTION_BITS: i32 = $ty::MANTISSA_DIGITS as i32 - 1;
            const BIAS: i32 = $ty::MAX_EXP - 1;

            #[inline(always)]
            fn abs(self) -> $ty {
                self.abs()
            }

            #[inline(always)]
            fn floor(self) -> $ty {
                self.floor()
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                self.is_nan()
            }

            #[inline(always)]
            fn is_negative(self) -> bool {
                self.is_sign_negative()
            }

            #[inline(always)]
            fn is_signalling(self) -> bool {
                self.is_nan() & (self.to_bits() & 1 << (Self::FRACTION_BITS - 1) == 0)
            }

            #[inline(always)]
            fn with_quiet_bit(self) -> $ty {
                $ty::from_bits(self.to_bits() | 1 << (Self::FRACTION_BITS - 1))
            }

            #[inline(always)]
            fn copysign(self, sign: $ty) -> $ty {
                self.copysign(sign)
            }

            #[inline(always)]
            fn exponent(self) -> i32 {
                (self.abs().to_bits() >> Self::FRACTION_BITS) as i32
            }

            #[inline(always)]
            fn with_exponent(self, exponent: i32) -> $ty {
                $ty::from_bits(self.to_bits() & !$ty::INFINITY.to_bits() | (exponent as $bits) << Self::FRACTION_BITS)
            }
        }
    )* };
}
reals!(f32 u32, f64 u64);

/// Chooses between `a` and `b`, where a quiet NaN always loses. In IEEE mode a signalling one wins.
#[inline(always)]
fn choose<T: Real>(a: T, b: T, prefers_a: bool, mode: Mode) -> T {
    let ieee = mode.intersects(Mode::IEEE);
    let takes_a = if ieee & b.is_signalling() {
        false
    } else {
        !a.is_nan() & (prefers_a | b.is_nan())
    };
    let chosen = if takes_a | (ieee & a.is_signalling()) {
        a
    } else {
        b
    };
    if mode.intersects(Mode::IEEE | Mode::QUIETS) {
        chosen.quieted()
    } else {
        chosen
    }
}

#[inline(always)]
pub fn min<T: Real>(a: T, b: T, mode: Mode) -> T {
    choose(a, b, (a < b) | ((a == b) & a.is_negative()), mode)
}

#[inline(always)]
pub fn max<T: Real>(a: T, b: T, mode: Mode) -> T {
    choose(a, b, (a > b) | ((a == b) & b.is_negative()), mode)
}

/// As [`min`], but any NaN wins.
#[inline(always)]
pub fn minimum<T: Real>(a: T, b: T) -> T {
    if a.is_nan() {
        a.with_quiet_bit()
    } else if b.is_nan() {
        b.with_quiet_bit()
    } else {
        min(a, b, Mode::empty())
    }
}

#[inline(always)]
pub fn maximum<T: Real>(a: T, b: T) -> T {
    -minimum(-a, -b)
}

#[inline(always)]
pub fn median<T: Real>(a: T, b: T, c: T, mode: Mode) -> T {
    let low = min(a, b, mode);
    let high = max(a, b, mode);
    if a.is_nan() | b.is_nan() | c.is_nan() {
        min(low, c, mode)
    } else {
        max(low, min(high, c, mode), mode)
    }
}

#[inline(always)]
pub fn clamp<T: Real>(a: T, mode: Mode) -> T {
    let at_least_zero = if (a > T::ZERO) | (a.is_nan() & !mode.intersects(Mode::DX10_CLAMP)) {
        a
    } else {
        T::ZERO
    };
    if at_least_zero > T::ONE {
        T::ONE
    } else {
        at_least_zero
    }
}

/// The part after the point, which is kept at or below `limit` where rounding would make it 1.
#[inline(always)]
pub fn fraction<T: Real>(a: T, limit: T) -> T {
    let fraction = a - a.floor();
    if fraction > limit { limit } else { fraction }
}

/// As C's `frexp`, with the exponent 0 for what is not finite.
#[inline(always)]
pub fn split<T: Real>(a: T) -> (T, i32) {
    let boost = if a.is_tiny() { T::FRACTION_BITS } else { 0 };
    let normal = a * T::power_of_two(boost);
    let exponent = normal
        .exponent()
        .wrapping_sub(T::BIAS - 1)
        .wrapping_sub(boost);
    if a.is_finite() & (a != T::ZERO) {
        (normal.with_exponent(T::BIAS - 1), exponent)
    } else {
        (a, 0)
    }
}

/// The bit that stands for `a` in the mask of `v_cmp_class`, where numbers below `min_normal` are
/// denormal.
#[inline(always)]
pub fn class<T: Real>(a: T, min_normal: T) -> u32 {
    const SIGNALLING_NAN: u32 = 1 << 0;
    const QUIET_NAN: u32 = 1 << 1;
    const NEGATIVE_ZERO: u32 = 1 << 5;
    const POSITIVE_ZERO: u32 = 1 << 6;
    // From the two zeros, the classes run outwards through denormal and normal to infinite.
    let steps_from_zero = if !a.is_finite() {
        3
    } else if a.abs() >= min_normal {
        2
    } else if a != T::ZERO {
        1
    } else {
        0
    };
    let number = if a.is_negative() {
        NEGATIVE_ZERO >> steps_from_zero
    } else {
        POSITIVE_ZERO << steps_from_zero
    };
    let nan = if a.is_signalling() {
        SIGNALLING_NAN
    } else {
        QUIET_NAN
    };
    if a.is_nan() { nan } else { number }
}

/// The parts of an f16.
pub const F16_SIGN: u32 = 0x8000;
pub const F16_EXPONENT: u32 = 0x7c00;
pub const F16_FRACTION: u32 = 0x03ff;

pub const SMALLEST_NORMAL_F16: f32 = 1.0 / 16384.0;

/// The f16 in the low half of `bits`. Unlike a conversion, this leaves a signalling NaN as it is.
#[inline(always)]
pub fn widen(bits: u32) -> f32 {
    const MORE_FRACTION_BITS: u32 = 13;
    const MORE_BIAS: u32 = (127 - 15) << f32::FRACTION_BITS;
    let magnitude = bits & (F16_EXPONENT | F16_FRACTION);
    let widened = if magnitude <= F16_FRACTION {
        (magnitude as i32 as f32 * f32::power_of_two(-24)).to_bits()
    } else if magnitude < F16_EXPONENT {
        (magnitude << MORE_FRACTION_BITS) + MORE_BIAS
    } else {
        magnitude << MORE_FRACTION_BITS | f32::INFINITY.to_bits()
    };
    f32::from_bits(widened | (bits & F16_SIGN) << 16)
}

/// Turns a widened f16 denormal into zero.
#[inline(always)]
pub fn flushed_half(a: f32) -> f32 {
    if a.abs() < SMALLEST_NORMAL_F16 {
        0f32.copysign(a)
    } else {
        a
    }
}
