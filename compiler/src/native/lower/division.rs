//! Integer division, which the hardware lacks.
//!
//! A float reciprocal, rounded down, gives an estimate of 2^N / divisor. Newton steps in integers
//! refine it until the quotient that it yields is at most 2 too small, and two conditional steps
//! mend that.

use wavekit_isa::Opcode::*;

use super::Lowering;
use crate::native::lir::{Op, Value, Width};
use wavekit_ir::Predicate;

/// A number of `width` bits and a shift by which the high half of its product with any dividend of
/// `bits` bits is the quotient, if there are such (Granlund and Montgomery, 1994).
fn multiplier(divisor: u64, bits: u32, width: u32) -> Option<(u64, u64)> {
    (0..=divisor.ilog2()).find_map(|shift| {
        let power = 1u128 << (width + shift);
        let divisor = u128::from(divisor);
        let magic = power.div_ceil(divisor);
        (magic >> width == 0 && magic * divisor - power <= power >> bits)
            .then_some((magic as u64, shift.into()))
    })
}

impl Lowering<'_> {
    /// The quotient and the remainder.
    pub(super) fn divide(
        &mut self,
        bits: u32,
        a: Value,
        b: Value,
        is_signed: bool,
    ) -> (Value, Value) {
        let [a, b] = [a, b].map(|value| self.extend(value, bits, is_signed));
        let width = self.b.width(a);
        if width.words() > 2 {
            return self.divide_bit_by_bit(a, b, is_signed);
        }
        if !is_signed || self.b.significant_bits(a).max(self.b.significant_bits(b)) < width.bits() {
            return self.divide_unsigned(a, b);
        }
        if let Some(divisor) = self
            .b
            .function
            .constant(b)
            .filter(|divisor| (2..1 << 31).contains(divisor))
            && (width == Width::WORD || divisor.is_power_of_two())
        {
            let quotient = self.divide_signed_by_constant(a, divisor);
            let product = self.multiply(quotient, b);
            return (quotient, self.b.sub(a, product));
        }
        let top = u64::from(self.b.width(a).bits() - 1);
        let [sign_a, sign_b] = [a, b].map(|value| self.b.with(Op::ShiftRightSigned, value, top));
        let [a, b] = [(a, sign_a), (b, sign_b)].map(|(value, sign)| {
            if self.b.signed_bits(value) > 32 {
                return self.negate_if(value, sign);
            }
            // Its size fits a word, so the division may be one of words.
            let [low, sign] = [value, sign].map(|value| self.b.extract(value, 0));
            let size = self.negate_if(low, sign);
            self.b.pad(size, width)
        });
        let (quotient, remainder) = self.divide_unsigned(a, b);
        let sign = self.b.xor(sign_a, sign_b);
        (
            self.negate_if(quotient, sign),
            self.negate_if(remainder, sign_a),
        )
    }

    /// The dividend is shifted out into the remainder, and the quotient in behind it.
    fn divide_bit_by_bit(&mut self, a: Value, b: Value, is_signed: bool) -> (Value, Value) {
        let width = self.b.width(a);
        let bits = width.bits();
        let zero = self.b.constant(width, 0);
        let one = self.b.constant(width, 1);
        let signs = [a, b].map(|value| {
            if is_signed {
                self.is_negative(bits, value)
            } else {
                self.b.truth(false)
            }
        });
        let a = self.negate_where(signs[0], a);
        let b = self.negate_where(signs[1], b);
        let zeros = self.count_bits(Op::LeadingZeros, bits, a);
        let all = self.b.word(bits);
        let start = [self.shift(Op::ShiftLeft, bits, a, zeros), zero, zeros];
        let has_more =
            |this: &mut Self, [.., done]: [Value; 3]| this.b.compare(Predicate::Ult, done, all);
        let [quotient, remainder, _] =
            self.repeat_while(start, has_more, |this, [digits, remainder, done]| {
                let next = this.is_negative(bits, digits);
                let overflows = this.is_negative(bits, remainder);
                let [digits, remainder] =
                    [digits, remainder].map(|value| this.shift(Op::ShiftLeft, bits, value, one));
                let next = this.b.select(next, one, zero);
                let remainder = this.b.or(remainder, next);
                let fits = this.compare_integers(Predicate::Uge, bits, remainder, b);
                let fits = this.b.or(fits, overflows);
                let digit = this.b.select(fits, one, zero);
                let less = this.subtract(remainder, b);
                [
                    this.b.or(digits, digit),
                    this.b.select(fits, less, remainder),
                    this.b.with(Op::Add, done, 1),
                ]
            });
        let differ = self.b.xor(signs[0], signs[1]);
        (
            self.negate_where(differ, quotient),
            self.negate_where(signs[0], remainder),
        )
    }

    pub(super) fn negate_where(&mut self, condition: Value, value: Value) -> Value {
        let zero = self.b.constant(self.b.width(value), 0);
        let negated = self.subtract(zero, value);
        self.b.select(condition, negated, value)
    }

    /// For a word, or for a pair and a power of two.
    fn divide_signed_by_constant(&mut self, a: Value, divisor: u64) -> Value {
        let top = u64::from(self.b.width(a).bits() - 1);
        let log = u64::from((divisor - 1).ilog2() + 1);
        let sign = self.b.with(Op::ShiftRightSigned, a, top);
        if divisor.is_power_of_two() {
            let bias = self.b.with(Op::And, sign, divisor - 1);
            let biased = self.b.add(a, bias);
            return self.b.with(Op::ShiftRightSigned, biased, log);
        }
        let (magic, shift) =
            multiplier(divisor, 31, 32).expect("one more bit than the dividend has is enough");
        let mut high = self.b.with(Op::MulHighSigned, a, magic);
        if magic >= 1 << 31 {
            high = self.b.add(high, a);
        }
        let floor = self.b.with(Op::ShiftRightSigned, high, shift);
        self.b.sub(floor, sign)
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
            return (
                self.b.with(Op::ShiftRight, a, divisor.ilog2().into()),
                self.b.with(Op::And, a, divisor - 1),
            );
        }
        if width == Width::PAIR && self.b.significant_bits(a).max(self.b.significant_bits(b)) <= 32
        {
            let a = self.b.extract(a, 0);
            let b = self.b.extract(b, 0);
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
            let more = self.b.with(Op::Add, quotient, 1);
            let less = self.b.sub(remainder, b);
            quotient = self.b.select(is_short, more, quotient);
            remainder = self.b.select(is_short, less, remainder);
        }
        (quotient, remainder)
    }

    fn divide_by_constant(&mut self, a: Value, divisor: u64) -> Value {
        let width = self.b.width(a);
        let log = divisor.ilog2() + 1;
        if let Some((magic, shift)) = multiplier(divisor, self.b.significant_bits(a), width.bits())
        {
            let magic = self.b.constant(width, magic);
            let high = self.multiply_high(a, magic);
            return self.b.with(Op::ShiftRight, high, shift);
        }
        // The multiplier needs one more bit, whose share is added separately.
        let magic =
            (((1u128 << log) - u128::from(divisor)) << width.bits()) / u128::from(divisor) + 1;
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
        let a = self.b.words(a);
        let b = self.b.words(b);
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
            let inverse = self.b.vector(v_rcp_iflag_f32, &[low]);
            let scale = self.single(WORD - 512.0);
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
