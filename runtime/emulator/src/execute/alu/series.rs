//! The exponential, the logarithm and the sine, without branches so that they vectorise.
//!
//! Each reduces its argument and sums a Taylor series in f64, to about 35 bits. Nothing is fused,
//! so every CPU gives the same.

use super::real::Real;
use std::f64::consts::{LN_2, SQRT_2, TAU};

/// Adding this leaves the nearest integer in the low bits of the significand.
const SHIFTER: f64 = (3u64 << 51) as f64;

/// The coefficients of `e^(factor * x)`, from that of 1.
const fn exponential<const N: usize>(factor: f64) -> [f64; N] {
    let mut terms = [1.0; N];
    let mut power = 1;
    while power < N {
        terms[power] = terms[power - 1] * factor / power as f64;
        power += 1;
    }
    terms
}

/// The coefficients come from that of 1.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let mut sum = coefficients[N - 1];
    for power in (0..N - 1).rev() {
        sum = sum * x + coefficients[power];
    }
    sum
}

#[inline(always)]
pub fn exp2(a: f32) -> f32 {
    /// Beyond this the result is 0 or infinite.
    const LIMIT: f32 = 200.0;
    let power = f64::from(a.clamp(-LIMIT, LIMIT));
    let shifted = power + SHIFTER;
    let fraction = power - (shifted - SHIFTER);
    let scale =
        f64::from_bits((shifted.to_bits() << f64::FRACTION_BITS).wrapping_add(1f64.to_bits()));
    let value = polynomial(fraction, const { exponential::<10>(LN_2) }) * scale;
    if a.is_nan() {
        a.with_quiet_bit()
    } else {
        value as f32
    }
}

/// `a` must not be denormal.
#[inline(always)]
pub fn log2(a: f32) -> f32 {
    /// Of `atanh(x) / x`, in the square of x.
    const ODD_RECIPROCALS: [f64; 7] = [
        1.0,
        1.0 / 3.0,
        0.2,
        1.0 / 7.0,
        1.0 / 9.0,
        1.0 / 11.0,
        1.0 / 13.0,
    ];
    let is_high = a.with_exponent(f32::BIAS).abs() > SQRT_2 as f32;
    let exponent = if is_high { f32::BIAS - 1 } else { f32::BIAS };
    let near_one = f64::from(a.with_exponent(exponent));
    let ratio = (near_one - 1.0) / (near_one + 1.0);
    let rest = ratio * polynomial(ratio * ratio, ODD_RECIPROCALS) * (2.0 / LN_2);
    let value = (f64::from(a.exponent().wrapping_sub(exponent)) + rest) as f32;
    if a == 0.0 {
        f32::NEG_INFINITY
    } else if a < 0.0 {
        <f32 as Real>::NAN
    } else if a.is_finite() {
        value
    } else {
        a.quieted()
    }
}

/// The sine of `turns + phase` whole turns.
#[inline(always)]
pub fn sine(turns: f32, phase: f64) -> f32 {
    /// Of `sin(TAU * x) / x`, in the square of x.
    const ODD_TERMS: [f64; 8] = {
        let [_, a, _, b, _, c, _, d, _, e, _, f, _, g, _, h] = exponential(TAU);
        [a, -b, c, -d, e, -f, g, -h]
    };
    let turns = f64::from(turns - turns.trunc()) + phase;
    // Reducing to a quarter turn either way first makes the zeros exact.
    let shifted = 2.0 * turns + SHIFTER;
    let rest = turns - (shifted - SHIFTER) / 2.0;
    let sine = rest * polynomial(rest * rest, ODD_TERMS);
    let is_even_half = shifted.to_bits().is_multiple_of(2);
    (if is_even_half { sine } else { 0.0 - sine }) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Within a little more than half a unit in the last place.
    #[track_caller]
    fn assert_near(input: f32, got: f32, exact: f64) {
        let nearest = exact as f32;
        let unit = f64::from(nearest.abs().next_up() - nearest.abs());
        let is_same = got == nearest || got.is_nan() && nearest.is_nan();
        let is_near = (f64::from(got) - exact).abs() <= 0.501 * unit;
        assert!(is_same || is_near, "{input:e} gave {got:e}, not {exact:e}");
    }

    #[test]
    fn they_agree_with_libm() {
        let edges = [
            0.0,
            -0.0,
            1.0,
            0.25,
            128.0,
            f32::INFINITY,
            f32::NEG_INFINITY,
        ];
        for a in (0..=u32::MAX)
            .step_by(20_011)
            .map(f32::from_bits)
            .chain(edges)
        {
            assert_near(a, exp2(a), libm::exp2(a.into()));
            assert_near(a, log2(a.flushed()), libm::log2(a.flushed().into()));
            let turns = f64::from(a) % 1.0;
            if turns % 0.25 != 0.0 {
                assert_near(a, sine(a, 0.0), libm::sin(TAU * turns));
                assert_near(a, sine(a, 0.25), libm::cos(TAU * turns));
            }
        }
    }
}
