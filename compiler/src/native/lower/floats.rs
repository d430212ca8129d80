//! Floating-point arithmetic. bf16 has no instructions and is computed in f32, and so is f16 before
//! GFX8.

use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{Faults, Features, HardwareField};

use super::Lowering;
use crate::attributes::DenormalModes;
use crate::native::lir::{Op, Value, Width, low_mask};
use wavekit_ir::{Float, FloatBinary, FloatPredicate, Instruction, Predicate, Type};

/// One operation for f16, f32 and f64.
pub(super) type FloatOpcodes = [Opcode; 3];

pub(super) const ADD: FloatOpcodes = [v_add_f16, v_add_f32, v_add_f64];
pub(super) const MUL: FloatOpcodes = [v_mul_f16, v_mul_f32, v_mul_f64];
pub(super) const FMA: FloatOpcodes = [v_fma_f16, v_fma_f32, v_fma_f64];
pub(super) const MIN: FloatOpcodes = [v_min_f16, v_min_f32, v_min_f64];
pub(super) const MAX: FloatOpcodes = [v_max_f16, v_max_f32, v_max_f64];
pub(super) const RCP: FloatOpcodes = [v_rcp_f16, v_rcp_f32, v_rcp_f64];
pub(super) const TRUNC: FloatOpcodes = [v_trunc_f16, v_trunc_f32, v_trunc_f64];
pub(super) const FLOOR: FloatOpcodes = [v_floor_f16, v_floor_f32, v_floor_f64];
pub(super) const CEIL: FloatOpcodes = [v_ceil_f16, v_ceil_f32, v_ceil_f64];
pub(super) const ROUND_TO_EVEN: FloatOpcodes = [v_rndne_f16, v_rndne_f32, v_rndne_f64];
pub(super) const CLASS: FloatOpcodes = [v_cmp_class_f16, v_cmp_class_f32, v_cmp_class_f64];
pub(super) const MANTISSA: FloatOpcodes = [v_frexp_mant_f16, v_frexp_mant_f32, v_frexp_mant_f64];
pub(super) const FIXUP: FloatOpcodes = [v_div_fixup_f16, v_div_fixup_f32, v_div_fixup_f64];

/// By `FloatPredicate`, without `false` and `true`.
const COMPARISONS: [FloatOpcodes; 14] = [
    [v_cmp_eq_f16, v_cmp_eq_f32, v_cmp_eq_f64],
    [v_cmp_gt_f16, v_cmp_gt_f32, v_cmp_gt_f64],
    [v_cmp_ge_f16, v_cmp_ge_f32, v_cmp_ge_f64],
    [v_cmp_lt_f16, v_cmp_lt_f32, v_cmp_lt_f64],
    [v_cmp_le_f16, v_cmp_le_f32, v_cmp_le_f64],
    [v_cmp_lg_f16, v_cmp_lg_f32, v_cmp_lg_f64],
    [v_cmp_o_f16, v_cmp_o_f32, v_cmp_o_f64],
    [v_cmp_u_f16, v_cmp_u_f32, v_cmp_u_f64],
    [v_cmp_nlg_f16, v_cmp_nlg_f32, v_cmp_nlg_f64],
    [v_cmp_nle_f16, v_cmp_nle_f32, v_cmp_nle_f64],
    [v_cmp_nlt_f16, v_cmp_nlt_f32, v_cmp_nlt_f64],
    [v_cmp_nge_f16, v_cmp_nge_f32, v_cmp_nge_f64],
    [v_cmp_ngt_f16, v_cmp_ngt_f32, v_cmp_ngt_f64],
    [v_cmp_neq_f16, v_cmp_neq_f32, v_cmp_neq_f64],
];

fn opcode_for(family: FloatOpcodes, float: Float) -> Opcode {
    match float {
        Float::Half => family[0],
        Float::Brain | Float::Single => family[1],
        Float::Double => family[2],
    }
}

impl Lowering<'_> {
    pub(super) fn float_of(&self, ty: Type) -> Float {
        self.types.float(ty).expect("the type was verified")
    }

    pub(super) fn single(&mut self, value: f32) -> Value {
        self.b.word(value.to_bits())
    }

    pub(super) fn float_constant(&mut self, float: Float, value: f64) -> Value {
        self.b
            .constant(Width::of_bits(float.bits()), float.encode(value))
    }

    /// Applies the member of `family` that suits `float`.
    pub(super) fn float_op(
        &mut self,
        family: FloatOpcodes,
        float: Float,
        arguments: &[Value],
    ) -> Value {
        let wide = match float {
            // Before GFX9 these let a denormal through in any mode.
            Float::Single
                if (family == MIN || family == MAX)
                    && !self.machine.has_feature(Features::MIN_MAX_DENORMAL_MODE)
                    && self.denormals.single != DenormalModes::KEEP =>
            {
                let arguments = [self.single(1.0), self.b.vector(family[1], arguments)];
                return self.b.vector(v_mul_f32, &arguments);
            }
            Float::Double if !self.machine.has(v_floor_f64) => {
                return self.early_double_op(family, arguments);
            }
            _ if self.has_instructions_on(float) => {
                return self.b.vector(opcode_for(family, float), arguments);
            }
            Float::Half if family == CLASS => {
                let same_class = self.single_of_same_class(arguments[0]);
                return self.b.vector(v_cmp_class_f32, &[same_class, arguments[1]]);
            }
            // In f32 the sum would be rounded twice.
            Float::Half if family == FMA => Float::Double,
            _ => Float::Single,
        };
        let opcode = opcode_for(family, wide);
        let mut arguments = arguments.to_vec();
        for (argument, _) in arguments
            .iter_mut()
            .zip(opcode.info().sources())
            .filter(|(_, ty)| ty.is_float())
        {
            *argument = self.convert_float(*argument, float, wide);
        }
        let result = self.b.vector(opcode, &arguments);
        if opcode.info().results()[0].is_float() {
            self.convert_float(result, wide, float)
        } else {
            result
        }
    }

    fn has_instructions_on(&self, float: Float) -> bool {
        float != Float::Brain
            && (float != Float::Half || self.machine.has_feature(Features::HALF_ARITHMETIC))
    }

    /// Converting would make a denormal f16 normal, and a signalling NaN quiet.
    fn single_of_same_class(&mut self, half: Value) -> Value {
        let size = self.absolute_float(16, half);
        let sign = self.b.with(Op::ShiftLeft, half, 16);
        let is_special = self.b.with(Op::Compare(Predicate::Uge), size, 0x7c00);
        let moved = self.b.with(Op::ShiftLeft, size, 13);
        let filling = self.b.select_words(is_special, 0x7f80_0000, 0);
        let size = self.b.or(moved, filling);
        self.copy_sign(32, size, sign)
    }

    /// GFX6 cannot round an f64 to a whole number.
    fn early_double_op(&mut self, family: FloatOpcodes, arguments: &[Value]) -> Value {
        if self.machine.has(family[2]) {
            return self.b.vector(family[2], arguments);
        }
        let float = Float::Double;
        let value = arguments[0];
        let size = self.absolute_float(64, value);
        let large = self.float_constant(float, 2f64.powi(52));
        // A sum this large has no bits left for a fraction.
        let sum = self.b.vector(v_add_f64, &[size, large]);
        let nearest = self.add_floats(float, sum, large, true, false);
        let has_fraction = self.compare_floats(FloatPredicate::Olt, float, size, large);
        let mut whole = self.b.select(has_fraction, nearest, size);
        if family != ROUND_TO_EVEN {
            let mut exact = size;
            if family != TRUNC {
                exact = value;
                whole = self.copy_sign(64, whole, value);
            }
            let (predicate, step) = if family == CEIL {
                (FloatPredicate::Olt, 1.0)
            } else {
                (FloatPredicate::Ogt, -1.0)
            };
            let went_too_far = self.compare_floats(predicate, float, whole, exact);
            let step = self.float_constant(float, step);
            let back = self.b.vector(v_add_f64, &[whole, step]);
            whole = self.b.select(went_too_far, back, whole);
        }
        self.copy_sign(64, whole, value)
    }

    /// Selection recognises this and `absolute_float` as operand modifiers.
    pub(super) fn negate_float(&mut self, bits: u32, value: Value) -> Value {
        self.b.with(Op::Xor, value, 1 << (bits - 1))
    }

    pub(super) fn absolute_float(&mut self, bits: u32, value: Value) -> Value {
        self.b.with(Op::And, value, low_mask(bits - 1))
    }

    pub(super) fn copy_sign(&mut self, bits: u32, magnitude: Value, sign: Value) -> Value {
        let mut words = self.b.words(magnitude);
        let top = (bits - 1) / 32;
        let keep = self.b.word(low_mask((bits - 1) % 32) as u32);
        let sign = self.b.extract(sign, top as u8);
        words[top as usize] = self.b.vector(v_bfi_b32, &[keep, words[top as usize], sign]);
        self.b.collect(&words)
    }

    pub(super) fn compare_floats(
        &mut self,
        predicate: FloatPredicate,
        float: Float,
        a: Value,
        b: Value,
    ) -> Value {
        match predicate {
            FloatPredicate::False | FloatPredicate::True => {
                self.b.truth(predicate == FloatPredicate::True)
            }
            _ => self.float_op(COMPARISONS[predicate as usize - 1], float, &[a, b]),
        }
    }

    pub(super) fn compare_with(
        &mut self,
        predicate: FloatPredicate,
        float: Float,
        value: Value,
        bound: f64,
    ) -> Value {
        let bound = self.float_constant(float, bound);
        self.compare_floats(predicate, float, value, bound)
    }

    /// The error that an operation may make, in units of the last place.
    pub(super) fn allowed_error(&self, instruction: &Instruction) -> f32 {
        let stated = instruction
            .accuracy
            .and_then(|node| self.module.node_bits(node, 0));
        if instruction.flags.approximate {
            f32::INFINITY
        } else {
            f32::from_bits(stated.unwrap_or(0) as u32)
        }
    }

    pub(super) fn float_binary(
        &mut self,
        op: FloatBinary,
        instruction: &Instruction,
        a: Value,
        b: Value,
    ) -> Value {
        let float = self.float_of(instruction.ty);
        let may_fuse = instruction.flags.contract;
        match op {
            FloatBinary::Add | FloatBinary::Sub => {
                self.add_floats(float, a, b, op == FloatBinary::Sub, may_fuse)
            }
            FloatBinary::Mul => self.multiply_floats(float, a, b, may_fuse),
            FloatBinary::Div => self.divide_floats(float, a, b, self.allowed_error(instruction)),
            FloatBinary::Rem => self.remainder(float, a, b),
        }
    }

    pub(super) fn multiply_floats(
        &mut self,
        float: Float,
        a: Value,
        b: Value,
        may_fuse: bool,
    ) -> Value {
        let product = self.float_op(MUL, float, &[a, b]);
        self.note_product(product, may_fuse)
    }

    /// Equal products are one value, so each of them must allow fusing.
    pub(super) fn note_product(&mut self, product: Value, may_fuse: bool) -> Value {
        *self.contractible.entry(product).or_insert(true) &= may_fuse;
        product
    }

    /// C's `fmod`. Each step takes away the largest multiple of `b` by a power of two that fits,
    /// which is exact.
    fn remainder(&mut self, float: Float, a: Value, b: Value) -> Value {
        let wide = if float == Float::Double {
            float
        } else {
            Float::Single
        };
        let [a, b] = [a, b].map(|value| self.convert_float(value, float, wide));
        let [size, step] = [a, b].map(|value| self.absolute_float(wide.bits(), value));
        let is_finite = self.compare_with(FloatPredicate::Olt, wide, size, f64::INFINITY);
        let divides = self.compare_with(FloatPredicate::Ogt, wide, step, 0.0);
        let is_defined = self.b.and(is_finite, divides);
        let nan = self.float_constant(wide, f64::NAN);
        let size = self.b.select(is_defined, size, nan);
        let exponent = self.exponent_of(wide, step);
        let has_more = |this: &mut Self, [rest]: [Value; 1]| {
            this.compare_floats(FloatPredicate::Oge, wide, rest, step)
        };
        let [rest] = self.repeat_while([size], has_more, |this, [rest]| {
            let own = this.exponent_of(wide, rest);
            let distance = this.b.sub(own, exponent);
            let nearer = this.b.with(Op::Sub, distance, 1);
            let [large, small] =
                [distance, nearer].map(|distance| this.scale_by_power_of_two(wide, step, distance));
            let fits = this.compare_floats(FloatPredicate::Ole, wide, large, rest);
            let multiple = this.b.select(fits, large, small);
            [this.add_floats(wide, rest, multiple, true, false)]
        });
        let result = self.copy_sign(wide.bits(), rest, a);
        self.convert_float(result, wide, float)
    }

    /// `exponent` is a signed word.
    pub(super) fn integer_power(&mut self, float: Float, base: Value, exponent: Value) -> Value {
        let one = self.float_constant(float, 1.0);
        let count = self.absolute(32, exponent);
        let step = |this: &mut Self, [power, square, count]: [Value; 3]| {
            let is_odd = this.resize(count, 32, 1, false);
            let more = this.float_op(MUL, float, &[power, square]);
            [
                this.b.select(is_odd, more, power),
                this.float_op(MUL, float, &[square, square]),
                this.b.with(Op::ShiftRight, count, 1),
            ]
        };
        let has_more = |this: &mut Self, [.., count]: [Value; 3]| {
            this.b.with(Op::Compare(Predicate::Ne), count, 0)
        };
        let [power, ..] = match self.b.function.constant(count) {
            Some(known) => (0..64 - known.leading_zeros())
                .fold([one, base, count], |state, _| step(self, state)),
            None => self.repeat_while([one, base, count], has_more, step),
        };
        let is_negative = self.is_negative(32, exponent);
        let inverse = self.divide_floats(float, one, power, 0.0);
        self.b.select(is_negative, inverse, power)
    }

    /// Those of a product by `opcode` that may be fused into a sum. A word does not say what it
    /// holds, so without the opcode a cast could lie between the two.
    pub(super) fn factors(&self, value: Value, opcode: Opcode) -> Option<[Value; 2]> {
        let node = &self.b.function[value];
        node.arguments[..].try_into().ok().filter(|_| {
            node.op == Op::Vector(opcode) && self.contractible.get(&value) == Some(&true)
        })
    }

    pub(super) fn add_floats(
        &mut self,
        float: Float,
        a: Value,
        b: Value,
        subtracts: bool,
        may_fuse: bool,
    ) -> Value {
        let signed = |this: &mut Self, value| {
            if subtracts {
                this.negate_float(float.bits(), value)
            } else {
                value
            }
        };
        let factors = |value| {
            self.factors(value, opcode_for(MUL, float))
                .filter(|_| may_fuse && float != Float::Brain)
        };
        match (factors(a), factors(b), float) {
            (Some(factors), ..) => {
                let addend = signed(self, b);
                self.float_op(FMA, float, &[factors[0], factors[1], addend])
            }
            (_, Some(factors), _) => {
                let first = signed(self, factors[0]);
                self.float_op(FMA, float, &[first, factors[1], a])
            }
            (.., Float::Single) if subtracts => self.b.vector(v_sub_f32, &[a, b]),
            _ => {
                let b = signed(self, b);
                self.float_op(ADD, float, &[a, b])
            }
        }
    }

    /// `c - a * b`, rounded once.
    pub(super) fn residual(&mut self, float: Float, a: Value, b: Value, c: Value) -> Value {
        let a = self.negate_float(float.bits(), a);
        self.float_op(FMA, float, &[a, b, c])
    }

    pub(super) fn divide_floats(
        &mut self,
        float: Float,
        a: Value,
        b: Value,
        allowed_error: f32,
    ) -> Value {
        match float {
            _ if !self.has_instructions_on(float) => {
                let [a, b] = [a, b].map(|value| self.convert_float(value, float, Float::Single));
                let quotient = self.divide_floats(Float::Single, a, b, allowed_error);
                self.convert_float(quotient, Float::Single, float)
            }
            // No f16 is near the ends of f32's range, so one refinement needs no scaling.
            Float::Half => {
                let [wide_a, wide_b] = [a, b].map(|value| self.b.vector(v_cvt_f32_f16, &[value]));
                let inverse = self.b.vector(v_rcp_f32, &[wide_b]);
                let quotient = self.b.vector(v_mul_f32, &[wide_a, inverse]);
                let error = self.residual(Float::Single, wide_b, quotient, wide_a);
                let quotient = self.b.vector(v_fma_f32, &[error, inverse, quotient]);
                let quotient = self.b.vector(v_cvt_f16_f32, &[quotient]);
                self.b.vector(v_div_fixup_f16, &[quotient, b, a])
            }
            Float::Single if allowed_error == f32::INFINITY => {
                let inverse = self.b.vector(v_rcp_f32, &[b]);
                if a == self.single(1.0) {
                    inverse
                } else {
                    self.b.vector(v_mul_f32, &[a, inverse])
                }
            }
            // The reciprocal handles no denormals, so divide the mantissas alone.
            Float::Single if allowed_error >= 2.5 => {
                let [top, bottom] = [a, b].map(|value| self.mantissa_of(float, value));
                let [up, down] = [a, b].map(|value| self.b.vector(v_frexp_exp_i32_f32, &[value]));
                let inverse = self.b.vector(v_rcp_f32, &[bottom]);
                let exponent = self.b.sub(up, down);
                let quotient = self.b.vector(v_mul_f32, &[top, inverse]);
                self.b.vector(v_ldexp_f32, &[quotient, exponent])
            }
            _ => self.divide_exactly(float, a, b),
        }
    }

    /// The sequence that the `v_div_*` instructions were made for.
    fn divide_exactly(&mut self, float: Float, a: Value, b: Value) -> Value {
        let (bottom, _) = self.scale_for_division(float, b, b, a);
        let (top, mut is_scaled) = self.scale_for_division(float, a, b, a);
        if float == Float::Double && self.machine.has_fault(Faults::DIV_SCALE_FLAG) {
            // The instruction's own answer is wrong there. It should say whether just one of the
            // two has changed.
            let [top_stays, bottom_stays] = [[a, top], [b, bottom]].map(|pair| {
                let [before, after] = pair.map(|value| self.b.extract(value, 1));
                self.b.compare(Predicate::Eq, before, after)
            });
            is_scaled = self.b.xor(top_stays, bottom_stays);
        }
        let one = self.float_constant(float, 1.0);
        let mut inverse = self.float_op(RCP, float, &[bottom]);
        // The residuals may be denormal even when the quotient is not.
        let (offset, mode) = if float == Float::Single {
            (4, self.denormals.single)
        } else {
            (6, self.denormals.other)
        };
        let field = HardwareField {
            register: HardwareField::MODE,
            offset,
            width: 2,
        }
        .to_simm16();
        let restore = match (self.denormals.is_dynamic && !self.root.is_kernel, mode) {
            (true, _) => Some((s_setreg_b32, self.b.effect(s_getreg_b32, field, &[]))),
            (_, DenormalModes::KEEP) => None,
            _ => Some((s_setreg_imm32_b32, self.b.word(mode))),
        };
        if restore.is_some() {
            let keep = self.b.word(DenormalModes::KEEP);
            self.b.effect(s_setreg_imm32_b32, field, &[keep]);
        }
        for _ in 0..float.bits() / 32 {
            let error = self.residual(float, bottom, inverse, one);
            inverse = self.float_op(FMA, float, &[error, inverse, inverse]);
        }
        let mut quotient = self.float_op(MUL, float, &[top, inverse]);
        let mut error = self.residual(float, bottom, quotient, top);
        if float == Float::Single {
            quotient = self.float_op(FMA, float, &[error, inverse, quotient]);
            error = self.residual(float, bottom, quotient, top);
        }
        if let Some((opcode, mode)) = restore {
            self.b.effect(opcode, field, &[mode]);
        }
        let fmas = if float == Float::Single {
            v_div_fmas_f32
        } else {
            v_div_fmas_f64
        };
        let quotient = self.b.vector(fmas, &[error, inverse, quotient, is_scaled]);
        self.float_op(FIXUP, float, &[quotient, b, a])
    }

    /// Scales `chosen`, which is one of the other two, and says whether the quotient must be scaled
    /// back.
    pub(super) fn scale_for_division(
        &mut self,
        float: Float,
        chosen: Value,
        bottom: Value,
        top: Value,
    ) -> (Value, Value) {
        let opcode = if float == Float::Single {
            v_div_scale_f32
        } else {
            v_div_scale_f64
        };
        let scaled = self.b.vector(opcode, &[chosen, bottom, top]);
        (scaled, self.b.emit(Op::Result(1), Width::Bool, &[scaled]))
    }

    /// `llvm.minimum` and `llvm.maximum`, which unlike the instructions let a NaN win.
    pub(super) fn extremum_or_nan(
        &mut self,
        family: FloatOpcodes,
        float: Float,
        a: Value,
        b: Value,
    ) -> Value {
        let number = self.float_op(family, float, &[a, b]);
        let nan = self.float_constant(float, f64::NAN);
        let has_nan = self.compare_floats(FloatPredicate::Uno, float, a, b);
        self.b.select(has_nan, nan, number)
    }

    /// Rounds halves away from zero.
    pub(super) fn round(&mut self, float: Float, value: Value) -> Value {
        let whole = self.float_op(TRUNC, float, &[value]);
        let fraction = self.add_floats(float, value, whole, true, false);
        let fraction = self.absolute_float(float.bits(), fraction);
        let goes_up = self.compare_with(FloatPredicate::Oge, float, fraction, 0.5);
        let [one, zero] = [1.0, 0.0].map(|step| self.float_constant(float, step));
        let step = self.b.select(goes_up, one, zero);
        let step = self.copy_sign(float.bits(), step, value);
        self.float_op(ADD, float, &[whole, step])
    }

    /// `exponent` is a signed word.
    pub(super) fn scale_by_power_of_two(
        &mut self,
        float: Float,
        value: Value,
        mut exponent: Value,
    ) -> Value {
        if float == Float::Half {
            exponent = self.b.with(Op::MaxSigned, exponent, i16::MIN as u64);
            exponent = self.b.with(Op::MinSigned, exponent, i16::MAX as u64);
        }
        self.float_op(
            [v_ldexp_f16, v_ldexp_f32, v_ldexp_f64],
            float,
            &[value, exponent],
        )
    }

    /// The exponent of `frexp`, as a signed word.
    pub(super) fn exponent_of(&mut self, float: Float, value: Value) -> Value {
        let exponent = self.float_op(
            [
                v_frexp_exp_i16_f16,
                v_frexp_exp_i32_f32,
                v_frexp_exp_i32_f64,
            ],
            float,
            &[value],
        );
        let exponent = self.extend(exponent, if float == Float::Half { 16 } else { 32 }, true);
        let zero = self.b.word(0);
        self.only_if_finite(float, value, exponent, zero)
    }

    pub(super) fn mantissa_of(&mut self, float: Float, value: Value) -> Value {
        let mantissa = self.float_op(MANTISSA, float, &[value]);
        self.only_if_finite(float, value, mantissa, value)
    }

    /// GFX6 takes an infinity or a NaN apart like any number.
    fn only_if_finite(
        &mut self,
        float: Float,
        value: Value,
        part: Value,
        otherwise: Value,
    ) -> Value {
        if !self.machine.has_fault(Faults::FREXP_OF_NON_FINITE) {
            return part;
        }
        let size = self.absolute_float(float.bits(), value);
        let is_finite = self.compare_with(FloatPredicate::Olt, float, size, f64::INFINITY);
        self.b.select(is_finite, part, otherwise)
    }
}
