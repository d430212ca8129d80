//! Vector instructions on floats.

use super::Lowering;
use super::chunks::{Words, chunks, rule_out};
use crate::jit::x86::{Doubles, FloatRelation, Floats, Mask, Rounding, Vector};
use crate::uop::{Relation, Source, Uop};
use rustc_apfloat::Round;
use wavekit_isa::{Opcode, Register, Type};

pub const SIGN: u32 = 1 << 31;

/// The word of a float that has its sign and exponent.
#[derive(Clone, Copy)]
struct Layout {
    fraction_bits: u32,
    bias: u32,
    /// Within this many powers of two from 1, no quotient needs scaling.
    moderate_powers: u32,
}

const SINGLE: Layout = Layout {
    fraction_bits: 23,
    bias: 127,
    moderate_powers: 47,
};
const DOUBLE: Layout = Layout {
    fraction_bits: 20,
    bias: 1023,
    moderate_powers: 383,
};

impl Layout {
    const fn exponent_mask(self) -> u32 {
        !SIGN >> self.fraction_bits << self.fraction_bits
    }

    fn is_tiny(self, word: Vector) -> Mask {
        (word & self.exponent_mask()).equals(word.like(0))
    }

    /// Whether its exponent is more than so many powers from that of 1.
    fn is_beyond(self, powers: u32, word: Vector) -> Mask {
        let above_least =
            (word & self.exponent_mask()) - ((self.bias - powers) << self.fraction_bits);
        word.like((2 * powers) << self.fraction_bits)
            .is_below(above_least)
    }

    /// Whether `v_div_scale` and `v_div_fixup` have work to do.
    fn is_extreme<'a>(self, denominator: Vector<'a>, numerator: Vector<'a>) -> Mask<'a> {
        self.is_beyond(self.moderate_powers, denominator)
            | self.is_beyond(self.moderate_powers, numerator)
    }

    fn is_abnormal_power(self, power: Vector) -> Mask {
        power
            .like(2 * self.bias - 1)
            .is_below(power + (self.bias - 1))
    }

    fn power_of_two(self, power: Vector) -> Vector {
        (power + self.bias) << self.fraction_bits
    }

    /// Of a normal number, from a half to 1.
    fn mantissa(self, word: Vector) -> Vector {
        word & !self.exponent_mask() | (self.bias - 1) << self.fraction_bits
    }

    fn exponent(self, word: Vector) -> Vector {
        ((word & !SIGN) >> self.fraction_bits) - (self.bias - 1)
    }

    /// Whether the float is in one of the classes of `v_cmp_class`. `word` must have its lowest
    /// bit set if any lower word has one.
    fn is_in<'a>(self, word: Vector<'a>, classes: Vector<'a>) -> Mask<'a> {
        const POSITIVE_ZERO: u32 = 6;
        let magnitude = word & !SIGN;
        let is_above = |limit: u32| word.like(limit).is_less(magnitude);
        let limits = [0, (1 << self.fraction_bits) - 1, self.exponent_mask() - 1];
        let steps_from_zero = limits.into_iter().fold(word.like(0), |steps, limit| {
            steps.incremented(is_above(limit))
        });
        // The negative classes run the other way, from just below.
        let number = (steps_from_zero ^ word.shift_right_signed(word.like(31))) + POSITIVE_ZERO;
        let nan = word >> (self.fraction_bits - 1) & 1;
        let class = is_above(self.exponent_mask()).select(nan, number);
        (classes.shift_right(class) & 1).equals(word.like(1))
    }
}

/// With a denormal turned into zero.
pub fn flushed(a: Floats) -> Floats {
    Floats(SINGLE.is_tiny(a.0).select(a.0 & SIGN, a.0))
}

pub fn is_nan(a: Floats) -> Mask {
    a.is(FloatRelation::Unordered, a)
}

/// Of two that are not NaN. The two orders differ only for zeros.
fn min<'a>(a: Floats<'a>, b: Floats<'a>) -> Floats<'a> {
    Floats(a.min_or(b).0 | b.min_or(a).0)
}

fn max<'a>(a: Floats<'a>, b: Floats<'a>) -> Floats<'a> {
    Floats(a.max_or(b).0 & b.max_or(a).0)
}

/// Drops the bits that the f64 reciprocal and roots do not give.
fn estimate(exact: Doubles) -> Words {
    const KEPT: u32 = 0xff00_0000;
    let [low, high] = exact.words();
    [DOUBLE.is_tiny(high).select(low, low & KEPT), high]
}

fn at_least<'a>(a: Floats<'a>, limit: f32) -> Mask<'a> {
    a.like(limit).is(FloatRelation::LessOrEqual, a)
}

impl Lowering<'_> {
    #[rustfmt::skip]
    pub(super) fn float(&mut self, opcode: Opcode, uop: &Uop) -> Option<()> {
        use Opcode::*;
        type F<'a> = Floats<'a>;
        type D<'a> = Doubles<'a>;
        type V<'a> = Vector<'a>;
        const TWO_TO_31: f32 = (1u32 << 31) as f32;
        macro_rules! each {
            ($($function:tt)*) => { chunks!(self, uop, $($function)*) };
        }
        macro_rules! unless {
            ($($function:tt)*) => { rule_out!(self, uop, $($function)*)? };
        }

        match opcode {
            v_min_f32 | v_max_f32 => unless!(|a: F, b: F| a.is(FloatRelation::Unordered, b)),
            v_min3_f32 | v_max3_f32 | v_med3_f32 => {
                unless!(|a: F, b: F, c: F| a.is(FloatRelation::Unordered, b) | is_nan(c))
            }
            v_ldexp_f32 => unless!(|_a: V, power: V| SINGLE.is_abnormal_power(power)),
            v_ldexp_f64 => unless!(|_a: V, power: V| DOUBLE.is_abnormal_power(power)),
            v_frexp_mant_f32 | v_frexp_exp_i32_f32 => unless!(|a: V| SINGLE.is_beyond(SINGLE.bias - 1, a)),
            v_frexp_mant_f64 | v_frexp_exp_i32_f64 => unless!(|a: Words| DOUBLE.is_beyond(DOUBLE.bias - 1, a[1])),
            v_div_scale_f32 => unless!(|_a: V, b: V, c: V| SINGLE.is_extreme(b, c)),
            v_div_scale_f64 => unless!(|_a: V, b: Words, c: Words| DOUBLE.is_extreme(b[1], c[1])),
            v_div_fixup_f32 => unless!(|a: F, b: V, c: V| is_nan(a) | SINGLE.is_extreme(b, c)),
            v_div_fixup_f64 => {
                unless!(|a: Words, b: Words, c: Words| DOUBLE.is_beyond(DOUBLE.bias - 1, a[1]) | DOUBLE.is_extreme(b[1], c[1]))
            }
            v_div_fmas_f32 => self.rule_out_scaling(Type::F32)?,
            v_div_fmas_f64 => self.rule_out_scaling(Type::F64)?,
            _ => {}
        }

        let no_lanes = self.builder.lanes_where(|_| false);
        match opcode {
            v_add_f32 => each!(|a: F, b: F| a + b),
            v_add_f64 => each!(|a: D, b: D| a + b),
            v_sub_f32 => each!(|a: F, b: F| a - b),
            v_subrev_f32 => each!(|a: F, b: F| b - a),
            v_mul_f32 => each!(|a: F, b: F| a * b),
            v_mul_f64 => each!(|a: D, b: D| a * b),
            v_fma_f32 | v_div_fmas_f32 => each!(|a: F, b: F, c: F| a.mul_add(b, c)),
            v_fma_f64 | v_div_fmas_f64 => each!(|a: D, b: D, c: D| a.mul_add(b, c)),
            v_mad_f32 => each!(|a: F, b: F, c: F| flushed(flushed(flushed(a) * flushed(b)) + flushed(c))),

            v_min_f32 => each!(|a: F, b: F| min(a, b)),
            v_max_f32 => each!(|a: F, b: F| max(a, b)),
            v_min3_f32 => each!(|a: F, b: F, c: F| min(min(a, b), c)),
            v_max3_f32 => each!(|a: F, b: F, c: F| max(max(a, b), c)),
            v_med3_f32 => each!(|a: F, b: F, c: F| max(min(a, b), min(max(a, b), c))),

            v_floor_f32 => each!(|a: F| a.round(Rounding::Down)),
            v_floor_f64 => each!(|a: D| a.round(Rounding::Down)),
            v_ceil_f32 => each!(|a: F| a.round(Rounding::Up)),
            v_ceil_f64 => each!(|a: D| a.round(Rounding::Up)),
            v_trunc_f32 => each!(|a: F| a.round(Rounding::TowardZero)),
            v_trunc_f64 => each!(|a: D| a.round(Rounding::TowardZero)),
            v_rndne_f32 => each!(|a: F| a.round(Rounding::Nearest)),
            v_rndne_f64 => each!(|a: D| a.round(Rounding::Nearest)),
            v_ldexp_f32 => each!(|a: F, power: V| a * Floats(SINGLE.power_of_two(power))),
            v_ldexp_f64 => each!(|a: D, power: V| a * D::of([power.like(0), DOUBLE.power_of_two(power)])),
            v_frexp_mant_f32 => each!(|a: V| SINGLE.mantissa(a)),
            v_frexp_mant_f64 => each!(|a: Words| [a[0], DOUBLE.mantissa(a[1])]),
            v_frexp_exp_i32_f32 => each!(|a: V| SINGLE.exponent(a)),
            v_frexp_exp_i32_f64 => each!(|a: Words| DOUBLE.exponent(a[1])),

            v_rcp_f32 => each!(|a: F| flushed(a.like(1.0) / flushed(a))),
            v_sqrt_f32 => each!(|a: F| flushed(a).sqrt()),
            v_rsq_f32 => each!(|a: F| {
                let wide = flushed(a).to_doubles();
                (wide.like(1.0) / wide.sqrt()).to_floats()
            }),
            v_rcp_f64 => each!(|a: D| estimate(a.like(1.0) / a)),
            v_sqrt_f64 => each!(|a: D| estimate(a.sqrt())),
            v_rsq_f64 => each!(|a: D| estimate(a.like(1.0) / a.sqrt())),
            v_div_scale_f32 => each!(|a: F| (a * a.like(1.0), no_lanes)),
            v_div_scale_f64 => each!(|a: D| (a * a.like(1.0), no_lanes)),
            v_div_fixup_f32 => each!(|a: V, b: V, c: V| a & !SIGN | (b ^ c) & SIGN),
            v_div_fixup_f64 => each!(|a: Words, b: Words, c: Words| [a[0], a[1] & !SIGN | (b[1] ^ c[1]) & SIGN]),

            // A product makes a NaN quiet, and changes nothing else.
            v_cvt_f32_f16 => each!(|a: F| a * a.like(1.0)),
            v_cvt_f32_f64 => each!(|a: D| a.to_floats()),
            v_cvt_f64_f32 => each!(|a: F| a.to_doubles()),
            v_cvt_f32_i32 => each!(|a: V| F::from_signed(a)),
            v_cvt_f32_u32 => each!(|a: V| F::from_unsigned(a)),
            v_cvt_f64_i32 => each!(|a: V| D::from_signed(a)),
            v_cvt_f32_ubyte0 => each!(|a: V| F::from_signed(a & 0xff)),
            v_cvt_f32_ubyte1 => each!(|a: V| F::from_signed(a >> 8 & 0xff)),
            v_cvt_f32_ubyte2 => each!(|a: V| F::from_signed(a >> 16 & 0xff)),
            v_cvt_f32_ubyte3 => each!(|a: V| F::from_signed(a >> 24)),
            v_cvt_i32_f32 => each!(|a: F| {
                is_nan(a).select(a.0.like(0), a.truncated().decremented(at_least(a, TWO_TO_31)))
            }),
            v_cvt_u32_f32 => each!(|a: F| {
                let positive = a.max_or(a.like(0.0));
                let large = (positive - a.like(TWO_TO_31)).truncated() ^ SIGN;
                let fitting = at_least(positive, TWO_TO_31).select(large, positive.truncated());
                at_least(positive, 2.0 * TWO_TO_31).select(a.0.like(u32::MAX), fitting)
            }),
            _ => None,
        }
    }

    /// What is left of `v_div_fmas` is a plain fused product.
    fn rule_out_scaling(&mut self, ty: Type) -> Option<()> {
        (self.site.mode.rounding(ty) == Round::NearestTiesToEven).then_some(())?;
        let scaled = self.registers.mask_bits(&Source::scalar(Register::VCC.0));
        let test = (scaled & self.registers.exec()).equals(0);
        self.guard(test)
    }

    pub(super) fn compare_floats(
        &mut self,
        relation: Relation,
        is_double: bool,
        uop: &Uop,
    ) -> Option<()> {
        let relation = match relation {
            Relation::Never => return None,
            Relation::Equal => FloatRelation::Equal,
            Relation::Less => FloatRelation::Less,
            Relation::LessOrEqual => FloatRelation::LessOrEqual,
            Relation::LessOrGreater => FloatRelation::LessOrGreater,
            Relation::Ordered => FloatRelation::Ordered,
        };
        match is_double {
            true => chunks!(self, uop, |a: Doubles, b: Doubles| a.is(relation, b)),
            false => chunks!(self, uop, |a: Floats, b: Floats| a.is(relation, b)),
        }
    }

    pub(super) fn classify(&mut self, ty: Type, uop: &Uop) -> Option<()> {
        match ty {
            Type::F32 => chunks!(self, uop, |a: Vector, classes: Vector| SINGLE
                .is_in(a, classes)),
            Type::F64 => chunks!(self, uop, |a: Words, classes: Vector| {
                DOUBLE.is_in(a[1] | a[0].min(a[0].like(1)), classes)
            }),
            _ => None,
        }
    }
}
