//! Square roots, logarithms and exponentials, built on instructions that are good to one unit in
//! the last place and handle no f32 denormals.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use wavekit_isa::Features;
use wavekit_isa::Opcode::{self, *};

use super::Lowering;
use super::floats::{CLASS, FMA, MUL};
use crate::native::lir::{Op, Value};
use wavekit_ir::Float::{self, Double, Single};
use wavekit_ir::FloatPredicate::{Ogt, Ole, Olt};
use wavekit_ir::error::Result;

/// Both zeros and positive infinity, for `v_cmp_class`.
const OWN_SQUARE_ROOTS: u32 = 0x260;

impl Lowering<'_> {
    /// `name` is that of an intrinsic with one operand.
    pub(super) fn transcendental(
        &mut self,
        name: &str,
        float: Float,
        value: Value,
        allowed_error: f32,
    ) -> Result<Value> {
        if float == Double {
            return match name {
                "sqrt" => Ok(self.double_square_root(value)),
                _ => self.unsupported(format!(
                    "`llvm.{name}` on f64, which a device library must supply"
                )),
            };
        }
        let value = self.convert_float(value, float, Single);
        let result = match name {
            "sqrt" if allowed_error >= 1.0 || float != Single => {
                self.with_denormal_input(v_sqrt_f32, value)
            }
            "sqrt" => self.single_square_root(value),
            "log2" => self.with_denormal_input(v_log_f32, value),
            "log" => self.logarithm(value, LN_2),
            "log10" => self.logarithm(value, LOG10_2),
            "exp2" => self.power_of_two(value),
            "exp" => self.exponential(value, LOG2_E),
            "exp10" => self.exponential(value, LOG2_10),
            _ => {
                let per_turn = self.single(std::f32::consts::FRAC_1_PI / 2.0);
                let mut turns = self.b.vector(v_mul_f32, &[per_turn, value]);
                // Before GFX9 the instructions take only 256 turns.
                if !self.machine.has_feature(Features::TRIG_WITHOUT_REDUCTION) {
                    turns = self.b.vector(v_fract_f32, &[turns]);
                }
                self.b
                    .vector(if name == "sin" { v_sin_f32 } else { v_cos_f32 }, &[turns])
            }
        };
        Ok(self.convert_float(result, Single, float))
    }

    /// As LLVM's on this target, it serves for a base that is not negative.
    pub(super) fn power(&mut self, float: Float, base: Value, exponent: Value) -> Value {
        let [base, exponent] =
            [base, exponent].map(|value| self.convert_float(value, float, Single));
        let logarithm = self.with_denormal_input(v_log_f32, base);
        let product = self.b.vector(v_mul_legacy_f32, &[exponent, logarithm]);
        let result = self.power_of_two(product);
        self.convert_float(result, Single, float)
    }

    fn scale_if(&mut self, float: Float, condition: Value, value: Value, exponent: i32) -> Value {
        let exponent = self.b.select_words(condition, exponent as u32, 0);
        self.scale_by_power_of_two(float, value, exponent)
    }

    /// `v_sqrt_f32` or `v_log_f32`, with a denormal input scaled into range.
    fn with_denormal_input(&mut self, opcode: Opcode, value: Value) -> Value {
        if self.denormals.single & 1 == 0 {
            return self.b.vector(opcode, &[value]);
        }
        let is_tiny = self.compare_with(Olt, Single, value, f32::MIN_POSITIVE.into());
        let scaled = self.scale_if(Single, is_tiny, value, 32);
        let result = self.b.vector(opcode, &[scaled]);
        if opcode == v_sqrt_f32 {
            return self.scale_if(Single, is_tiny, result, -16);
        }
        let excess = self.b.select_words(is_tiny, 32f32.to_bits(), 0);
        self.b.vector(v_sub_f32, &[result, excess])
    }

    fn power_of_two(&mut self, value: Value) -> Value {
        if self.denormals.single & 2 == 0 {
            return self.b.vector(v_exp_f32, &[value]);
        }
        let is_tiny = self.compare_with(Olt, Single, value, -126.0);
        let raise = self.b.select_words(is_tiny, 64f32.to_bits(), 0);
        let raised = self.b.vector(v_add_f32, &[value, raise]);
        let result = self.b.vector(v_exp_f32, &[raised]);
        self.scale_if(Single, is_tiny, result, -64)
    }

    /// `value * factor` as a sum of two floats, the second far smaller.
    fn precise_product(&mut self, value: Value, factor: f64) -> (Value, Value) {
        let head = factor as f32;
        let [head, tail] = [head, (factor - f64::from(head)) as f32].map(|part| self.single(part));
        let product = self.b.vector(v_mul_f32, &[head, value]);
        let negated = self.negate_float(32, product);
        let error = self.b.vector(v_fma_f32, &[value, head, negated]);
        (product, self.b.vector(v_fma_f32, &[value, tail, error]))
    }

    fn logarithm(&mut self, value: Value, per_bit: f64) -> Value {
        let binary = self.with_denormal_input(v_log_f32, value);
        let (head, tail) = self.precise_product(binary, per_bit);
        let result = self.b.vector(v_add_f32, &[head, tail]);
        let size = self.absolute_float(32, binary);
        let is_finite = self.compare_with(Olt, Single, size, f64::INFINITY);
        self.b.select(is_finite, result, binary)
    }

    fn exponential(&mut self, value: Value, bits_per_unit: f64) -> Value {
        let (head, tail) = self.precise_product(value, bits_per_unit);
        let whole = self.b.vector(v_rndne_f32, &[head]);
        let fraction = self.b.vector(v_sub_f32, &[head, whole]);
        let fraction = self.b.vector(v_add_f32, &[fraction, tail]);
        let arguments = [
            self.b.vector(v_exp_f32, &[fraction]),
            self.b.vector(v_cvt_i32_f32, &[whole]),
        ];
        let mut result = self.b.vector(v_ldexp_f32, &arguments);
        // Far outside the range the fraction is meaningless.
        for (predicate, bits, limit) in [(Olt, -152.0, 0.0), (Ogt, 129.0, f32::INFINITY)] {
            let is_beyond = self.compare_with(predicate, Single, value, bits / bits_per_unit);
            let limit = self.single(limit);
            result = self.b.select(is_beyond, limit, result);
        }
        result
    }

    /// Scales a tiny input up, takes the `root`, and passes zeros and infinity through.
    fn scaled_square_root(
        &mut self,
        float: Float,
        value: Value,
        root: fn(&mut Self, Value) -> Value,
    ) -> Value {
        let (threshold, exponent) = if float == Single {
            (-96, 32)
        } else {
            (-767, 256)
        };
        let is_tiny = self.compare_with(Olt, float, value, 2f64.powi(threshold));
        let scaled = self.scale_if(float, is_tiny, value, exponent);
        let result = root(self, scaled);
        let result = self.scale_if(float, is_tiny, result, -exponent / 2);
        let classes = self.b.word(OWN_SQUARE_ROOTS);
        let is_own_root = self.float_op(CLASS, float, &[scaled, classes]);
        self.b.select(is_own_root, scaled, result)
    }

    /// Tries the estimate's two neighbours: the sign of a residual says on which side of a midpoint
    /// the root lies.
    fn single_square_root(&mut self, value: Value) -> Value {
        self.scaled_square_root(Single, value, |this, value| {
            let estimate = this.b.vector(v_sqrt_f32, &[value]);
            [(u64::MAX, Ole), (1, Ogt)]
                .into_iter()
                .fold(estimate, |root, (step, predicate)| {
                    let neighbour = this.b.with(Op::Add, estimate, step);
                    let residual = this.residual(Single, neighbour, estimate, value);
                    let is_better = this.compare_with(predicate, Single, residual, 0.0);
                    this.b.select(is_better, neighbour, root)
                })
        })
    }

    /// One step of Goldschmidt's iteration, then two of Newton's.
    fn double_square_root(&mut self, value: Value) -> Value {
        self.scaled_square_root(Double, value, |this, value| {
            let inverse = this.b.vector(v_rsq_f64, &[value]);
            let half = this.float_constant(Double, 0.5);
            let estimates =
                [value, half].map(|factor| this.float_op(MUL, Double, &[factor, inverse]));
            let error = this.residual(Double, estimates[1], estimates[0], half);
            let [mut root, half_inverse] =
                estimates.map(|estimate| this.float_op(FMA, Double, &[estimate, error, estimate]));
            for _ in 0..2 {
                let residual = this.residual(Double, root, root, value);
                root = this.float_op(FMA, Double, &[residual, half_inverse, root]);
            }
            root
        })
    }
}
