//! Integer division, which the hardware lacks.
//!
//! A float reciprocal, rounded down, gives an estimate of 2^N / divisor. Newton steps in integers refine it until the
//! quotient that it yields is at most 2 too small, and two conditional steps mend that.

use wavekit_isa::Opcode::*;

use super::Lowering;
use crate::native::ir::Predicate;
use crate::native::lir::{Op, Value, Width};
use crate::native::problem::Result;

impl Lowering<'_> {
    /// The quotient and the remainder.
    pub(super) fn divide(&mut self, bits: u32, a: Value, b: Value, is_signed: bool) -> Result<(Value, Value)> {
        if bits > 64 {
            return self.unsupported(format!("division of {bits}-bit integers"));
        }
        let [a, b] = [a, b].map(|value| self.extend(value, bits, is_signed));
        if !is_signed {
            return Ok(self.divide_unsigned(a, b));
        }
        let top = u64::from(self.b.width(a).bits() - 1);
        let [sign_a, sign_b] = [a, b].map(|value| self.b.with(Op::ShiftRightSigned, value, top));
        let (a, b) = (self.negate_if(a, sign_a), self.negate_if(b, sign_b));
        let (quotient, remainder) = self.divide_unsigned(a, b);
        let sign = self.b.xor(sign_a, sign_b);
        Ok((self.negate_if(quotient, sign), self.negate_if(remainder, sign_a)))
    }

    /// `sign` is all ones or all zeros.
    pub(super) fn negate_if(&mut self, value: Value, sign: Value) -> Value {
        let flipped = self.b.xor(value, sign);
        self.b.sub(flipped, sign)
    }

    fn divide_unsigned(&mut self, a: Value, b: Value) -> (Value, Value) {
        let width = self.b.width(a);
        let constant = self.b.function.constant(b).filter(|&divisor| divisor > 0);
        if let Some(divisor) = constant.filter(|divisor| divisor.is_power_of_two()) {
            return (self.b.with(Op::ShiftRight, a, divisor.ilog2().into()), self.b.with(Op::And, a, divisor - 1));
        }
        if width == Width::PAIR && self.b.significant_bits(a).max(self.b.significant_bits(b)) <= 32 {
            let (a, b) = (self.b.extract(a, 0), self.b.extract(b, 0));
            let (quotient, remainder) = self.divide_unsigned(a, b);
            return (self.b.pad(quotient, width), self.b.pad(remainder, width));
        }
        let mut quotient = match constant {
            Some(divisor) => self.divide_by_constant(a, divisor),
            None => {
                let reciprocal = self.reciprocal(b);
                self.multiply_high(a, reciprocal)
            }
        };
        let product = self.multiply(quotient, b);
        let mut remainder = self.b.sub(a, product);
        for _ in 0..if constant.is_some() { 0 } else { 2 } {
            let is_short = self.b.compare(Predicate::Uge, remainder, b);
            let (more, less) = (self.b.with(Op::Add, quotient, 1), self.b.sub(remainder, b));
            (quotient, remainder) = (self.b.select(is_short, more, quotient), self.b.select(is_short, less, remainder));
        }
        (quotient, remainder)
    }

    /// Granlund and Montgomery's method (1994), in the form that is exact for every divisor.
    fn divide_by_constant(&mut self, a: Value, divisor: u64) -> Value {
        let (width, log) = (self.b.width(a), divisor.ilog2() + 1);
        let magic = (((1u128 << log) - u128::from(divisor)) << width.bits()) / u128::from(divisor) + 1;
        let magic = self.b.constant(width, magic as u64);
        let high = self.multiply_high(a, magic);
        let rest = self.b.sub(a, high);
        let half = self.b.with(Op::ShiftRight, rest, 1);
        let sum = self.b.add(high, half);
        self.b.with(Op::ShiftRight, sum, (log - 1).into())
    }

    fn multiply_high(&mut self, a: Value, b: Value) -> Value {
        if self.b.width(a) == Width::WORD {
            return self.b.mul_high(a, b);
        }
        let (a, b) = (self.b.words(a), self.b.words(b));
        let product = self.multiply_words(&a, &b, 4);
        self.b.collect(&product[2..])
    }

    fn reciprocal(&mut self, divisor: Value) -> Value {
        const WORD: f32 = 4_294_967_296.0;
        let words = self.b.words(divisor);
        let low = self.b.vector(v_cvt_f32_u32, &[words[0]]);
        let mut estimate = if let Some(&high) = words.get(1) {
            // The first scale is a few steps below 2^64.
            let [scale, up, down, back] =
                [f32::from_bits(0x5f7f_fffc), WORD, 1.0 / WORD, -WORD].map(|x| self.single(x));
            let high = self.b.vector(v_cvt_f32_u32, &[high]);
            let whole = self.b.vector(v_fma_f32, &[high, up, low]);
            let inverse = self.b.vector(v_rcp_f32, &[whole]);
            let scaled = self.b.vector(v_mul_f32, &[scale, inverse]);
            let high = self.b.vector(v_mul_f32, &[down, scaled]);
            let high = self.b.vector(v_trunc_f32, &[high]);
            let low = self.b.vector(v_fma_f32, &[high, back, scaled]);
            let words = [low, high].map(|float| self.b.vector(v_cvt_u32_f32, &[float]));
            self.b.collect(&words)
        } else {
            let (inverse, scale) = (self.b.vector(v_rcp_iflag_f32, &[low]), self.single(WORD - 512.0));
            let scaled = self.b.vector(v_mul_f32, &[scale, inverse]);
            self.b.vector(v_cvt_u32_f32, &[scaled])
        };
        let negated = self.b.negate(divisor);
        for _ in &words {
            let error = self.multiply(negated, estimate);
            let step = self.multiply_high(estimate, error);
            estimate = self.b.add(estimate, step);
        }
        estimate
    }
}
