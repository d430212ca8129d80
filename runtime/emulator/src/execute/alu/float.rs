//! Vector instructions on floats, rounding to nearest.
//!
//! An f16 source arrives widened to f32, and an f16 result is narrowed afterwards, so most f16
//! instructions share the routine of the f32 instruction. Rounding twice does no harm there, since
//! f32 has more than twice the digits.

use super::exact::narrow;
use super::real::{self, Real, flushed_half, widen};
use super::series::{exp2, log2, sine};
use crate::execute::lanes::{lanes, lanes_baseline};
use crate::execute::op::Routine;
use crate::state::{BitField, Mode};
use half::f16;
use rustc_apfloat::Round;
use wavekit_isa::Opcode;

const F16_BELOW_ONE: f32 = 1.0 - 1.0 / 2048.0;

pub const LIMIT_TURNS: Routine =
    lanes_baseline!(|turns: f32| if turns.abs() > 256.0 && turns.is_finite() {
        0.0
    } else {
        turns
    });

/// `translate::equivalents` maps the other float instructions to these.
pub fn routine(opcode: Opcode) -> Option<Routine> {
    use Opcode::*;
    Some(match opcode {
        v_add_f32 => lanes!(|a: f32, b: f32| a + b),
        v_add_f64 => lanes!(|a: f64, b: f64| a + b),
        v_sub_f32 => lanes!(|a: f32, b: f32| a - b),
        v_subrev_f32 => lanes!(|a: f32, b: f32| b - a),
        v_mul_f32 => lanes!(|a: f32, b: f32| a * b),
        v_mul_f64 => lanes!(|a: f64, b: f64| a * b),
        v_mul_legacy_f32 => lanes_baseline!(|a: f32, b: f32| legacy_product(a, b)),
        v_fma_f32 => lanes!(|a: f32, b: f32, c: f32| a.mul_add(b, c)),
        v_fma_f64 => lanes!(|a: f64, b: f64, c: f64| a.mul_add(b, c)),
        v_fma_f16 => lanes!(|a: f32, b: f32, c: f32| round_to_odd(
            f64::from(a) * f64::from(b) + f64::from(c)
        )),
        v_fma_legacy_f32 => {
            lanes_baseline!(|a: f32, b: f32, c: f32| if a == 0.0 || b == 0.0 {
                0.0 + c
            } else {
                a.mul_add(b, c)
            })
        }
        // `mad` rounds its product, and has no denormals in any mode.
        v_mad_f32 => lanes!(
            |a: f32, b: f32, c: f32| ((a.flushed() * b.flushed()).flushed() + c.flushed())
                .flushed()
        ),
        v_mad_legacy_f32 => {
            lanes_baseline!(
                |a: f32, b: f32, c: f32| (legacy_product(a.flushed(), b.flushed()).flushed()
                    + c.flushed())
                .flushed()
            )
        }
        v_mad_f16 => lanes_baseline!(|a: f32, b: f32, c: f32| {
            let half = |value: f32| flushed_half(widen(f16::from_f32(value).to_bits().into()));
            half(half(half(a) * half(b)) + half(c))
        }),

        v_min_f32 => lanes!(|a: f32, b: f32, mode: Mode| real::min(a, b, mode)),
        v_min_f64 => lanes!(|a: f64, b: f64, mode: Mode| real::min(a, b, mode)),
        v_max_f32 => lanes!(|a: f32, b: f32, mode: Mode| real::max(a, b, mode)),
        v_max_f64 => lanes!(|a: f64, b: f64, mode: Mode| real::max(a, b, mode)),
        v_min3_f32 => {
            lanes!(|a: f32, b: f32, c: f32, mode: Mode| real::min(real::min(a, b, mode), c, mode))
        }
        v_max3_f32 => {
            lanes!(|a: f32, b: f32, c: f32, mode: Mode| real::max(real::max(a, b, mode), c, mode))
        }
        v_med3_f32 => lanes!(|a: f32, b: f32, c: f32, mode: Mode| real::median(a, b, c, mode)),
        v_minmax_f32 => {
            lanes!(|a: f32, b: f32, c: f32, mode: Mode| real::max(real::min(a, b, mode), c, mode))
        }
        v_maxmin_f32 => {
            lanes!(|a: f32, b: f32, c: f32, mode: Mode| real::min(real::max(a, b, mode), c, mode))
        }
        v_min_legacy_f32 => lanes_baseline!(|a: f32, b: f32| if a < b { a } else { b }),
        v_max_legacy_f32 => lanes_baseline!(|a: f32, b: f32| if a >= b { a } else { b }),
        v_minimum_f32 => lanes_baseline!(|a: f32, b: f32| real::minimum(a, b)),
        v_maximum_f32 => lanes_baseline!(|a: f32, b: f32| real::maximum(a, b)),
        v_minimum_f64 => lanes_baseline!(|a: f64, b: f64| real::minimum(a, b)),
        v_maximum_f64 => lanes_baseline!(|a: f64, b: f64| real::maximum(a, b)),
        v_minimum3_f32 => {
            lanes_baseline!(|a: f32, b: f32, c: f32| real::minimum(real::minimum(a, b), c))
        }
        v_maximum3_f32 => {
            lanes_baseline!(|a: f32, b: f32, c: f32| real::maximum(real::maximum(a, b), c))
        }
        v_minimummaximum_f32 => {
            lanes_baseline!(|a: f32, b: f32, c: f32| real::maximum(real::minimum(a, b), c))
        }
        v_maximumminimum_f32 => {
            lanes_baseline!(|a: f32, b: f32, c: f32| real::minimum(real::maximum(a, b), c))
        }

        v_floor_f32 => lanes!(|a: f32| a.floor()),
        v_floor_f64 => lanes!(|a: f64| a.floor()),
        v_ceil_f32 => lanes!(|a: f32| a.ceil()),
        v_ceil_f64 => lanes!(|a: f64| a.ceil()),
        v_trunc_f32 => lanes!(|a: f32| a.trunc()),
        v_trunc_f64 => lanes!(|a: f64| a.trunc()),
        v_rndne_f32 => lanes!(|a: f32| a.round_ties_even()),
        v_rndne_f64 => lanes!(|a: f64| a.round_ties_even()),
        v_fract_f16 => lanes_baseline!(|a: f32| real::fraction(a, F16_BELOW_ONE)),
        v_fract_f32 => lanes!(|a: f32| real::fraction(a, f32::BELOW_ONE)),
        v_fract_f64 => lanes!(|a: f64| real::fraction(a, f64::BELOW_ONE)),
        v_frexp_mant_f32 => lanes!(|a: f32| real::split(a).0),
        v_frexp_mant_f64 => lanes!(|a: f64| real::split(a).0),
        v_frexp_exp_i16_f16 => lanes_baseline!(|a: f32| real::split(a).1 as i16),
        v_frexp_exp_i32_f32 => lanes!(|a: f32| real::split(a).1),
        v_frexp_exp_i32_f64 => lanes!(|a: f64| real::split(a).1),
        v_ldexp_f16 => {
            lanes_baseline!(|a: f32, power: i16| a * f32::power_of_two(power.clamp(-64, 64).into()))
        }
        v_ldexp_f32 => lanes!(|a: f32, power: i32| (f64::from(a)
            * f64::power_of_two(power.clamp(-400, 400)))
            as f32),
        v_ldexp_f64 => lanes_baseline!(|a: f64, power: i32| libm::scalbn(a, power)),

        // In f32 these five have no denormals in any mode.
        v_rcp_f32 => lanes!(|a: f32| a.flushed().recip().flushed()),
        v_sqrt_f32 => lanes!(|a: f32| a.flushed().sqrt()),
        v_rsq_f32 => lanes!(|a: f32| f64::from(a.flushed()).sqrt().recip() as f32),
        v_exp_f32 => lanes!(|a: f32| exp2(a).flushed()),
        v_log_f32 => lanes!(|a: f32| log2(a.flushed())),
        v_sin_f32 => lanes!(|turns: f32| if turns == 0.0 {
            turns
        } else {
            sine(turns, 0.0)
        }),
        v_cos_f32 => lanes!(|turns: f32| sine(turns, 0.25)),
        v_rcp_f64 => lanes!(|a: f64| estimate(a.recip())),
        v_sqrt_f64 => lanes!(|a: f64| estimate(a.sqrt())),
        v_rsq_f64 => lanes!(|a: f64| estimate(a.sqrt().recip())),
        // In place of an infinity, these give the largest number or zero.
        v_rcp_clamp_f32 => {
            lanes_baseline!(|a: f32| a.flushed().recip().flushed().clamp(f32::MIN, f32::MAX))
        }
        v_rsq_clamp_f32 => {
            lanes_baseline!(
                |a: f32| (f64::from(a.flushed()).sqrt().recip() as f32).clamp(f32::MIN, f32::MAX)
            )
        }
        v_log_clamp_f32 => lanes_baseline!(|a: f32| log2(a.flushed()).clamp(f32::MIN, f32::MAX)),
        v_rcp_clamp_f64 => lanes_baseline!(|a: f64| estimate(a.recip()).clamp(f64::MIN, f64::MAX)),
        v_rsq_clamp_f64 => {
            lanes_baseline!(|a: f64| estimate(a.sqrt().recip()).clamp(f64::MIN, f64::MAX))
        }
        v_rcp_legacy_f32 => lanes_baseline!(|a: f32| if a.is_tiny() {
            0f32.copysign(a)
        } else {
            a.recip().flushed()
        }),
        v_rsq_legacy_f32 => {
            lanes_baseline!(|a: f32| if a.is_tiny() {
                0f32.copysign(a)
            } else {
                f64::from(a).sqrt().recip() as f32
            })
        }
        v_trig_preop_f64 => {
            lanes_baseline!(|a: f64, segment: u32| two_over_pi_segment(a.exponent(), segment % 32))
        }

        v_cvt_f32_f16 => lanes!(|a: f32| a.quieted()),
        v_cvt_f32_f64 => lanes!(|a: f64| a as f32),
        v_cvt_f64_f32 => lanes!(|a: f32| f64::from(a)),
        v_cvt_f16_i16 => lanes_baseline!(|a: i16| f32::from(a)),
        v_cvt_f16_u16 => lanes_baseline!(|a: u16| f32::from(a)),
        v_cvt_f32_i32 => lanes!(|a: i32| a as f32),
        v_cvt_f32_u32 => lanes!(|a: u32| a as f32),
        v_cvt_f64_i32 => lanes!(|a: i32| f64::from(a)),
        v_cvt_f64_u32 => lanes!(|a: u32| f64::from(a)),
        v_cvt_f32_ubyte0 => lanes!(|a: u32| f32::from(a as u8)),
        v_cvt_f32_ubyte1 => lanes!(|a: u32| f32::from((a >> 8) as u8)),
        v_cvt_f32_ubyte2 => lanes!(|a: u32| f32::from((a >> 16) as u8)),
        v_cvt_f32_ubyte3 => lanes!(|a: u32| f32::from((a >> 24) as u8)),
        v_cvt_off_f32_i4 => lanes_baseline!(|a: i32| (a << 28 >> 28) as f32 / 16.0),
        v_cvt_i16_f16 => lanes_baseline!(|a: f32| a as i16),
        v_cvt_u16_f16 => lanes_baseline!(|a: f32| a as u16),
        v_cvt_i32_f32 => {
            lanes!(|a: f32| (truncate(a.into(), i32::MIN.into(), i32::MAX.into())) as i32)
        }
        v_cvt_u32_f32 => lanes!(|a: f32| truncate(a.into(), 0.0, u32::MAX.into())),
        v_cvt_i32_f64 => lanes!(|a: f64| truncate(a, i32::MIN.into(), i32::MAX.into()) as i32),
        v_cvt_u32_f64 => lanes!(|a: f64| truncate(a, 0.0, u32::MAX.into())),
        v_cvt_flr_i32_f32 => lanes_baseline!(|a: f32| a.floor() as i32),
        v_cvt_rpi_i32_f32 => lanes_baseline!(|a: f32| (a + 0.5).floor() as i32),
        v_cvt_norm_i16_f16 => lanes_baseline!(|a: f32| signed_norm(a)),
        v_cvt_norm_u16_f16 => lanes_baseline!(|a: f32| unsigned_norm(a)),
        v_cvt_pknorm_i16_f32 => {
            lanes_baseline!(|a: f32, b: f32| signed_norm(a) | signed_norm(b) << 16)
        }
        v_cvt_pknorm_u16_f32 => {
            lanes_baseline!(|a: f32, b: f32| unsigned_norm(a) | unsigned_norm(b) << 16)
        }
        v_cvt_pk_i16_f32 => {
            lanes_baseline!(
                |a: f32, b: f32| u32::from(a as i16 as u16) | u32::from(b as i16 as u16) << 16
            )
        }
        v_cvt_pk_u16_f32 => {
            lanes_baseline!(|a: f32, b: f32| u32::from(a as u16) | u32::from(b as u16) << 16)
        }
        v_cvt_pkrtz_f16_f32 => {
            lanes_baseline!(
                |a: f32, b: f32| narrow(a, Round::TowardZero) | narrow(b, Round::TowardZero) << 16
            )
        }
        v_pack_b32_f16 => lanes_baseline!(|a: f32, b: f32| {
            u32::from(f16::from_f32(a).to_bits()) | u32::from(f16::from_f32(b).to_bits()) << 16
        }),
        v_cvt_pk_u8_f32 => lanes_baseline!(|a: f32, byte: u32, old: u32| {
            BitField::new(byte % 4 * 8, 8).insert(old, (a.round_ties_even() as u8).into())
        }),

        v_cubeid_f32 => lanes_baseline!(|x: f32, y: f32, z: f32| cube(x, y, z)[0]),
        v_cubesc_f32 => lanes_baseline!(|x: f32, y: f32, z: f32| cube(x, y, z)[1]),
        v_cubetc_f32 => lanes_baseline!(|x: f32, y: f32, z: f32| cube(x, y, z)[2]),
        v_cubema_f32 => lanes_baseline!(|x: f32, y: f32, z: f32| 2.0 * cube(x, y, z)[3]),
        _ => return None,
    })
}

/// Zero times anything is zero.
fn legacy_product(a: f32, b: f32) -> f32 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

/// Narrows to f32 so that rounding the result again, to f16, is the same as rounding `a` once.
#[inline(always)]
fn round_to_odd(a: f64) -> f32 {
    const LOST: u64 = (1 << 29) - 1;
    let sticky = if a.to_bits() & LOST == 0 { 0 } else { LOST + 1 };
    f64::from_bits(a.to_bits() & !LOST | sticky) as f32
}

/// The low word of `a` as an integer within the limits, or 0 for NaN. Rust's `as` means the same
/// but stays scalar.
#[inline(always)]
fn truncate(a: f64, least: f64, most: f64) -> u32 {
    // Adding this leaves an integer in the low bits of the significand.
    const SHIFTER: f64 = (3u64 << 51) as f64;
    let limited = if a.is_nan() {
        0.0
    } else {
        a.clamp(least, most)
    };
    (limited.trunc() + SHIFTER).to_bits() as u32
}

/// The f64 reciprocal and roots are good to about half their digits, and code must refine them.
#[inline(always)]
fn estimate(exact: f64) -> f64 {
    const DROPPED_BITS: u32 = 24;
    if exact.is_tiny() {
        exact
    } else {
        f64::from_bits(exact.to_bits() >> DROPPED_BITS << DROPPED_BITS)
    }
}

fn signed_norm(a: f32) -> u32 {
    u32::from((f64::from(a.clamp(-1.0, 1.0)) * 32767.0).round_ties_even() as i16 as u16)
}

fn unsigned_norm(a: f32) -> u32 {
    u32::from((f64::from(a) * 65535.0).round_ties_even() as u16)
}

/// The face of a cube map that a direction points at, the two coordinates on it, and the major
/// axis.
fn cube(x: f32, y: f32, z: f32) -> [f32; 4] {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 {
            [5.0, -x, -y, z]
        } else {
            [4.0, x, -y, z]
        }
    } else if y.abs() >= x.abs() {
        if y < 0.0 {
            [3.0, x, -z, y]
        } else {
            [2.0, x, z, y]
        }
    } else if x < 0.0 {
        [1.0, z, -y, x]
    } else {
        [0.0, -z, -y, x]
    }
}

/// 53 bits of 2/π, from the first that matters when reducing an angle with this exponent.
fn two_over_pi_segment(exponent: i32, segment: u32) -> f64 {
    /// The first 1,201 bits after the point.
    const BITS: [u64; 19] = [
        0xa2f9_836e_4e44_1529,
        0xfc27_57d1_f534_ddc0,
        0xdb62_9599_3c43_9041,
        0xfe51_63ab_debb_c561,
        0xb724_6e3a_424d_d2e0,
        0x0649_2eea_09d1_921c,
        0xfe1d_eb1c_b129_a73e,
        0xe882_35f5_2ebb_4484,
        0xe99c_7026_b45f_7e41,
        0x3991_d639_8353_39f4,
        0x9c84_5f8b_bdf9_283b,
        0x1ff8_97ff_de05_980f,
        0xef2f_118b_5a0a_6d1f,
        0x6d36_7ecf_27cb_09b7,
        0x4f46_3f66_9e5f_ea2d,
        0x7527_bac7_ebe5_f17b,
        0x3d07_39f7_8a52_92ea,
        0x6bfb_5fb1_1f8d_5d08,
        0x5603_3046_fc7b_0000,
    ];
    let skipped = segment as usize * 53 + (exponent - 1077).max(0) as usize;
    let word = |index: usize| u128::from(BITS.get(index).copied().unwrap_or(0));
    let bits = (word(skipped / 64) << 64 | word(skipped / 64 + 1)) << (skipped % 64) >> (128 - 53);
    // For huge angles the result is scaled up, so that it does not underflow.
    libm::scalbn(
        bits as f64,
        -53 - skipped as i32 + if exponent >= 1968 { 128 } else { 0 },
    )
}
