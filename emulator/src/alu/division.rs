//! The three helpers around a correctly rounded division.
//!
//! `v_div_scale` moves numerator and denominator to where Newton's iteration can neither overflow nor go denormal, and
//! flags the lanes whose quotient that scaled. `v_div_fmas` is the iteration's last step, and undoes the scaling before
//! it rounds. `v_div_fixup` supplies the special cases.
//!
//! AMD's pseudocode has `v_div_fmas` always scale up, and one case of `v_div_scale` scale a huge denominator up. No
//! division would come out right that way, so the directions here are those that make it so.

use super::real::Real;
use super::rounding::{Exact, scaled_fma};
use crate::lanes::{LaneIndex, lane_loop, lanes, pack};
use crate::op::{Flow, Op, Routine, vectorised};
use crate::wave::Wave;
use wavekit_isa::Opcode;

trait Divided: Exact {
    const SCALE: i32;
    /// A difference of exponents from which the quotient counts as near overflow.
    const HUGE_QUOTIENT: i32;
    /// An exponent field up to which the numerator counts as tiny.
    const TINY_NUMERATOR: i32;
}

impl Divided for f32 {
    const SCALE: i32 = 64;
    const HUGE_QUOTIENT: i32 = 96;
    const TINY_NUMERATOR: i32 = 23;
}

impl Divided for f64 {
    const SCALE: i32 = 128;
    const HUGE_QUOTIENT: i32 = 768;
    const TINY_NUMERATOR: i32 = 53;
}

macro_rules! fmas {
    ($ty:ty) => {{
        #[inline(never)]
        fn scaled(wave: &mut Wave, op: &Op) -> Flow {
            let (flags, mode) = (wave.vcc(), wave.mode);
            lane_loop!(wave, op, pack, |a: $ty, b: $ty, quotient: $ty, lane: LaneIndex| {
                let power = if quotient.abs() >= 1.0 { <$ty>::SCALE } else { -<$ty>::SCALE };
                scaled_fma(a, b, quotient, if flags >> lane.0 & 1 == 0 { 0 } else { power }, mode)
            })
        }
        vectorised!(|wave, op, _| {
            let rounds_to_nearest = wave.mode.rounding(<$ty>::TYPE) == rustc_apfloat::Round::NearestTiesToEven;
            if wave.vcc() & wave.exec() != 0 || !rounds_to_nearest {
                return scaled(wave, op);
            }
            lane_loop!(wave, op, pack, |a: $ty, b: $ty, c: $ty| a.mul_add(b, c))
        })
    }};
}

pub fn routine(opcode: Opcode) -> Option<Routine> {
    Some(match opcode {
        Opcode::v_div_scale_f32 => lanes!(|a: f32, denominator: f32, numerator: f32| scale(a, denominator, numerator)),
        Opcode::v_div_scale_f64 => lanes!(|a: f64, denominator: f64, numerator: f64| scale(a, denominator, numerator)),
        Opcode::v_div_fmas_f32 => fmas!(f32),
        Opcode::v_div_fmas_f64 => fmas!(f64),
        Opcode::v_div_fixup_f32 => lanes!(|a: f32, denominator: f32, numerator: f32| fix(a, denominator, numerator)),
        Opcode::v_div_fixup_f64 => lanes!(|a: f64, denominator: f64, numerator: f64| fix(a, denominator, numerator)),
        _ => return None,
    })
}

/// Scales `value`, which is one of the other two.
#[inline(always)]
fn scale<T: Divided>(value: T, denominator: T, numerator: T) -> (T, bool) {
    let only = |which: T, power: i32| if value == which { power } else { 0 };
    let tiny_quotient = (numerator / denominator).is_tiny();
    let tiny_reciprocal = denominator.abs() * T::MIN_NORMAL > T::ONE;
    let (power, flag) = if numerator.exponent().wrapping_sub(denominator.exponent()) >= T::HUGE_QUOTIENT {
        (only(denominator, T::SCALE), true)
    } else if denominator.is_tiny() {
        (T::SCALE, false)
    } else if tiny_reciprocal {
        (if tiny_quotient { only(denominator, -T::SCALE) } else { -T::SCALE }, tiny_quotient)
    } else if tiny_quotient {
        (only(numerator, T::SCALE), true)
    } else {
        (if numerator.exponent() <= T::TINY_NUMERATOR { T::SCALE } else { 0 }, false)
    };
    if (numerator == T::ZERO) | (denominator == T::ZERO) {
        (T::NAN, false)
    } else {
        (value * T::power_of_two(power), flag)
    }
}

#[inline(always)]
fn fix<T: Real>(quotient: T, denominator: T, numerator: T) -> T {
    let is_infinite = (denominator == T::ZERO) | !numerator.is_finite();
    let is_zero = (numerator == T::ZERO) | !denominator.is_finite();
    let underflows = numerator.exponent().wrapping_sub(denominator.exponent()) < -T::BIAS - T::FRACTION_BITS;
    let magnitude = if is_zero | underflows {
        T::ZERO
    } else if is_infinite | quotient.is_nan() {
        T::INFINITY
    } else {
        quotient.abs()
    };
    let signed = if numerator.is_negative() == denominator.is_negative() { magnitude } else { -magnitude };
    if numerator.is_nan() {
        numerator.with_quiet_bit()
    } else if denominator.is_nan() {
        denominator.with_quiet_bit()
    } else if is_zero & is_infinite {
        T::NAN
    } else {
        signed
    }
}
