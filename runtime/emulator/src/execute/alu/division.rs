//! The three helpers around a correctly rounded division.
//!
//! `v_div_scale` moves numerator and denominator to where Newton's iteration can neither overflow
//! nor go denormal, and flags the lanes whose quotient that scaled. `v_div_fmas` is the iteration's
//! last step, and undoes the scaling before it rounds. `v_div_fixup` supplies the special cases.
//!
//! The pseudocode in AMD's manuals does not give a right division. The rules here are those of
//! AMD's own emulator, rocjitsu, which were measured on gfx1100 and gfx1201: they look at exponent
//! fields alone.

use super::exact::{Exact, scaled_fma};
use super::real::Real;
use crate::execute::lanes::{LaneIndex, lane_loop, lanes};
use crate::execute::op::{Op, Routine, vectorised};
use crate::state::row::{has_lane, pack};
use crate::state::{Flow, Wave};
use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float, Round};
use wavekit_isa::Opcode;

trait Divided: Exact {
    const SCALE: i32;
    /// A difference of exponents from which the quotient counts as near overflow or underflow.
    const EXTREME_QUOTIENT: i32;
    /// An exponent field up to which the numerator counts as tiny.
    const TINY_NUMERATOR: i32;
}

impl Divided for f32 {
    const SCALE: i32 = 64;
    const EXTREME_QUOTIENT: i32 = 96;
    const TINY_NUMERATOR: i32 = 24;
}

impl Divided for f64 {
    const SCALE: i32 = 128;
    const EXTREME_QUOTIENT: i32 = 768;
    const TINY_NUMERATOR: i32 = 53;
}

macro_rules! fmas {
    ($ty:ty) => {{
        #[inline(never)]
        fn scaled(wave: &mut Wave, op: &Op) -> Flow {
            let flags = wave.vcc();
            let mode = wave.mode;
            lane_loop!(
                wave,
                op,
                pack,
                |a: $ty, b: $ty, quotient: $ty, lane: LaneIndex| {
                    let power = if quotient.exponent() > <$ty>::BIAS {
                        <$ty>::SCALE
                    } else {
                        -<$ty>::SCALE
                    };
                    scaled_fma(
                        a,
                        b,
                        quotient,
                        if has_lane(flags, lane.0 as usize) {
                            power
                        } else {
                            0
                        },
                        mode,
                    )
                }
            )
        }
        vectorised!(|wave, op, _| {
            let rounds_to_nearest = wave.mode.rounding(<$ty>::TYPE) == Round::NearestTiesToEven;
            if wave.vcc() & wave.exec() != 0 || !rounds_to_nearest {
                return scaled(wave, op);
            }
            lane_loop!(wave, op, pack, |a: $ty, b: $ty, c: $ty| a.mul_add(b, c))
        })
    }};
}

pub fn routine(opcode: Opcode) -> Option<Routine> {
    Some(match opcode {
        Opcode::v_div_scale_f32 => {
            lanes!(|a: f32, denominator: f32, numerator: f32| scale(a, denominator, numerator))
        }
        Opcode::v_div_scale_f64 => {
            lanes!(|a: f64, denominator: f64, numerator: f64| scale(a, denominator, numerator))
        }
        Opcode::v_div_fmas_f32 => fmas!(f32),
        Opcode::v_div_fmas_f64 => fmas!(f64),
        Opcode::v_div_fixup_f32 => {
            lanes!(|a: f32, denominator: f32, numerator: f32| fix(a, denominator, numerator))
        }
        Opcode::v_div_fixup_f64 => {
            lanes!(|a: f64, denominator: f64, numerator: f64| fix(a, denominator, numerator))
        }
        _ => return None,
    })
}

/// Scales `value`, which is one of the other two.
#[inline(always)]
fn scale<T: Divided>(value: T, denominator: T, numerator: T) -> (T, bool) {
    let is_denominator = value == denominator;
    let difference = numerator.exponent().wrapping_sub(denominator.exponent());
    let has_tiny_quotient = difference <= -T::EXTREME_QUOTIENT;
    let has_tiny_reciprocal = denominator.exponent() >= 2 * T::BIAS - 1;
    let (power, flag) = if difference >= T::EXTREME_QUOTIENT {
        (if is_denominator { T::SCALE } else { 0 }, true)
    } else if denominator.is_tiny() {
        (T::SCALE, false)
    } else if has_tiny_reciprocal {
        (
            if has_tiny_quotient & !is_denominator {
                0
            } else {
                -T::SCALE
            },
            has_tiny_quotient,
        )
    } else if has_tiny_quotient {
        (if is_denominator { 0 } else { T::SCALE }, true)
    } else {
        (
            if numerator.exponent() <= T::TINY_NUMERATOR {
                T::SCALE
            } else {
                0
            },
            false,
        )
    };
    let has_zero = (numerator == T::ZERO) | (denominator == T::ZERO);
    (
        if has_zero {
            T::NAN
        } else {
            value * T::power_of_two(power)
        },
        flag,
    )
}

#[inline(always)]
fn underflows<T: Real>(denominator: T, numerator: T) -> bool {
    numerator.exponent().wrapping_sub(denominator.exponent()) < -T::BIAS - T::FRACTION_BITS
}

/// `v_div_fixup` in any rounding mode, which decides what a quotient beyond the type's range
/// becomes.
#[inline(never)]
pub fn fix_rounded<T: Exact>(quotient: T, denominator: T, numerator: T, round: Round) -> T {
    let nearest = fix(quotient, denominator, numerator);
    let magnitude = match [denominator, numerator] {
        operands
            if operands
                .iter()
                .any(|&operand| operand == T::ZERO || !operand.is_finite()) =>
        {
            return nearest;
        }
        _ if underflows(denominator, numerator) => Quad::SMALLEST,
        _ if !nearest.is_finite() => Quad::largest(),
        _ => return nearest,
    };
    T::narrowed(
        if nearest.is_negative() {
            -magnitude
        } else {
            magnitude
        },
        round,
    )
}

#[inline(always)]
fn fix<T: Real>(quotient: T, denominator: T, numerator: T) -> T {
    let is_infinite = (denominator == T::ZERO) | !numerator.is_finite();
    let is_zero = (numerator == T::ZERO) | !denominator.is_finite();
    let magnitude = if is_zero | underflows(denominator, numerator) {
        T::ZERO
    } else if is_infinite | quotient.is_nan() {
        T::INFINITY
    } else {
        quotient.abs()
    };
    let signed = if numerator.is_negative() == denominator.is_negative() {
        magnitude
    } else {
        -magnitude
    };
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
