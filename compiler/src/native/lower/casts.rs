//! Conversions between integers, floats and pointers.

use wavekit_isa::Opcode::*;

use super::floats::{FLOOR, TRUNC};
use super::{Lowering, Parts};
use crate::native::abi::Input;
use crate::native::lir::{Op, Segment, Value, Width, low_mask};
use wavekit_ir::Float::{self, Brain, Double, Half, Single};
use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{self as ir, Cast, FloatPredicate, Predicate, Space, Type};

impl Lowering<'_> {
    pub(super) fn cast(&mut self, cast: Cast, operand: ir::Value, to: Type) -> Result<Parts> {
        let types = self.types;
        let from = self.type_of(operand);
        let from_bits = types.element_bits(from);
        let to_bits = types.element_bits(to);
        if cast == Cast::Bitcast && from_bits != to_bits {
            let parts = self.parts(operand)?;
            let words = self.pack(from, &parts);
            return Ok(self.unpack(to, &words));
        }
        self.for_each_element(to, &[operand], |this, operands| {
            let value = operands[0];
            Ok(match cast {
                Cast::FpTrunc | Cast::FpExt => {
                    this.convert_float(value, this.float_of(from), this.float_of(to))
                }
                Cast::FpToUi | Cast::FpToSi => {
                    this.float_to_integer(value, this.float_of(from), to_bits, cast == Cast::FpToSi)
                }
                Cast::UiToFp | Cast::SiToFp => {
                    this.integer_to_float(value, from_bits, this.float_of(to), cast == Cast::SiToFp)
                }
                Cast::PtrToInt if this.space_of(from) == Space::FLAT => {
                    let number = this.b.emit(Op::Opaque, Width::PAIR, &[value]);
                    this.resize(number, from_bits, to_bits, false)
                }
                Cast::AddrSpace => {
                    this.change_space(value, this.space_of(from), this.space_of(to))?
                }
                _ => this.resize(value, from_bits, to_bits, cast == Cast::SExt),
            })
        })
    }

    pub(super) fn convert_float(&mut self, value: Value, from: Float, to: Float) -> Value {
        match (from, to) {
            _ if from == to => value,
            (Half, Single) => self.b.vector(v_cvt_f32_f16, &[value]),
            (Brain, Single) => self.b.with(Op::ShiftLeft, value, 16),
            (Double, Single) => self.b.vector(v_cvt_f32_f64, &[value]),
            (Single, Half) => self.b.vector(v_cvt_f16_f32, &[value]),
            (Single, Double) => self.b.vector(v_cvt_f64_f32, &[value]),
            (Single, _) if self.machine.has(v_cvt_pk_bf16_f32) => {
                self.b.vector(v_cvt_pk_bf16_f32, &[value, value])
            }
            (Single, _) => self.single_to_bfloat(value),
            _ => {
                let single = if from == Double {
                    self.round_to_odd_single(value)
                } else {
                    self.convert_float(value, from, Single)
                };
                self.convert_float(single, Single, to)
            }
        }
    }

    fn single_to_bfloat(&mut self, value: Value) -> Value {
        let high = self.b.with(Op::ShiftRight, value, 16);
        let is_odd = self.b.with(Op::And, high, 1);
        let bias = self.b.with(Op::Add, is_odd, 0x7fff);
        let rounded = self.b.add(value, bias);
        let quiet = self.b.with(Op::Or, value, 0x40_0000);
        let is_nan = self.compare_floats(FloatPredicate::Uno, Single, value, value);
        let chosen = self.b.select(is_nan, quiet, rounded);
        self.b.with(Op::ShiftRight, chosen, 16)
    }

    /// Truncates and keeps any lost bit in the last place, so that rounding once more gives what
    /// rounding once would.
    fn round_to_odd_single(&mut self, value: Value) -> Value {
        let nearest = self.b.vector(v_cvt_f32_f64, &[value]);
        let back = self.b.vector(v_cvt_f64_f32, &[nearest]);
        let [size, rounded_size] = [value, back].map(|double| self.absolute_float(64, double));
        let went_up = self.compare_floats(FloatPredicate::Ogt, Double, rounded_size, size);
        let is_inexact = self.compare_floats(FloatPredicate::One, Double, back, value);
        let step = self.b.select_words(went_up, u32::MAX, 0);
        let sticky = self.b.select_words(is_inexact, 1, 0);
        let truncated = self.b.add(nearest, step);
        self.b.or(truncated, sticky)
    }

    pub(super) fn float_to_integer(
        &mut self,
        value: Value,
        float: Float,
        bits: u32,
        is_signed: bool,
    ) -> Value {
        let (from_single, from_double) = if is_signed {
            (v_cvt_i32_f32, v_cvt_i32_f64)
        } else {
            (v_cvt_u32_f32, v_cvt_u32_f64)
        };
        if bits <= 32 {
            let value = if float == Double {
                value
            } else {
                self.convert_float(value, float, Single)
            };
            let word = self.b.vector(
                if float == Double {
                    from_double
                } else {
                    from_single
                },
                &[value],
            );
            return self.resize(word, 32, bits, false);
        }
        if bits > 64 {
            return self.float_to_wide_integer(value, float, bits);
        }
        if float != Double {
            return self.single_to_pair(value, float, is_signed);
        }
        // In f64 the split into a high word and a non-negative rest is exact.
        let [down, back] =
            [2f64.powi(-32), -(2f64.powi(32))].map(|factor| self.float_constant(Double, factor));
        let whole = self.float_op(TRUNC, Double, &[value]);
        let high = self.b.vector(v_mul_f64, &[whole, down]);
        let high = self.float_op(FLOOR, Double, &[high]);
        let low = self.b.vector(v_fma_f64, &[high, back, whole]);
        let words = [
            self.b.vector(v_cvt_u32_f64, &[low]),
            self.b.vector(from_double, &[high]),
        ];
        self.b.collect(&words)
    }

    /// In f32 the split into two words is exact only for a number that is not negative.
    fn single_to_pair(&mut self, value: Value, float: Float, is_signed: bool) -> Value {
        let value = self.convert_float(value, float, Single);
        let [down, back] =
            [2f64.powi(-32), -(2f64.powi(32))].map(|factor| self.float_constant(Single, factor));
        let whole = self.b.vector(v_trunc_f32, &[value]);
        let size = if is_signed {
            self.absolute_float(32, whole)
        } else {
            whole
        };
        let high = self.b.vector(v_mul_f32, &[size, down]);
        let high = self.b.vector(v_floor_f32, &[high]);
        let low = self.b.vector(v_fma_f32, &[high, back, size]);
        let words = [low, high].map(|word| self.b.vector(v_cvt_u32_f32, &[word]));
        let size = self.b.collect(&words);
        if !is_signed {
            return size;
        }
        let sign = self.b.with(Op::ShiftRightSigned, whole, 31);
        let sign = self.b.collect(&[sign, sign]);
        let inverted = self.b.xor(size, sign);
        self.b.sub(inverted, sign)
    }

    /// Shifts the digits to where the exponent puts them.
    fn float_to_wide_integer(&mut self, value: Value, float: Float, bits: u32) -> Value {
        let value = self.convert_float(value, float, Double);
        let size = self.absolute_float(64, value);
        let bound = self.b.word(64);
        let exponent = self.exponent_of(Double, size);
        let excess = self.b.sub(exponent, bound);
        let excess = self.b.with(Op::MaxSigned, excess, 0);
        let down = self.b.negate(excess);
        let top = self.scale_by_power_of_two(Double, size, down);
        let top = self.float_to_integer(top, Double, 64, false);
        let top = self.resize(top, 64, bits, false);
        let size = self.shift(Op::ShiftLeft, bits, top, excess);
        let is_negative = self.is_negative(64, value);
        self.negate_where(is_negative, size)
    }

    /// Converts the top 64 significant bits, with all lower ones gathered in the last.
    fn wide_integer_to_float(
        &mut self,
        value: Value,
        bits: u32,
        float: Float,
        is_signed: bool,
    ) -> Value {
        let is_negative = if is_signed {
            self.is_negative(bits, value)
        } else {
            self.b.truth(false)
        };
        let size = self.negate_where(is_negative, value);
        let size = self.extend(size, bits, false);
        let bits = bits.next_multiple_of(32);
        let zeros = self.count_bits(Op::LeadingZeros, bits, size);
        let normalized = self.shift(Op::ShiftLeft, bits, size, zeros);
        let words = self.b.words(normalized);
        let (low, top) = words.split_at(words.len() - 2);
        let lost = low[1..]
            .iter()
            .fold(low[0], |all, &word| self.b.or(all, word));
        let sticky = self.b.with(Op::Min, lost, 1);
        let top = [self.b.or(top[0], sticky), top[1]];
        let top = self.b.collect(&top);
        let wide = if float == Single { Single } else { Double };
        let below = self.b.word(bits - 64);
        let top = self.integer_to_float(top, 64, wide, false);
        let exponent = self.b.sub(below, zeros);
        let size = self.scale_by_power_of_two(wide, top, exponent);
        let negated = self.negate_float(wide.bits(), size);
        let result = self.b.select(is_negative, negated, size);
        self.convert_float(result, wide, float)
    }

    /// `llvm.fptosi.sat` and `llvm.fptoui.sat`, for 2 to 64 bits.
    pub(super) fn float_to_bounded_integer(
        &mut self,
        value: Value,
        float: Float,
        bits: u32,
        is_signed: bool,
    ) -> Value {
        let wide = if float == Double { Double } else { Single };
        let value = self.convert_float(value, float, wide);
        let digits = if is_signed { bits - 1 } else { bits };
        let most = low_mask(digits);
        let limit = 2f64.powi(digits as i32);
        let (least, floor) = if is_signed { (!most, -limit) } else { (0, 0.0) };
        let mut result = self.float_to_integer(value, wide, bits, is_signed);
        let cases = [
            (FloatPredicate::Oge, limit, most),
            (FloatPredicate::Ole, floor, least),
            (FloatPredicate::Uno, 0.0, 0),
        ];
        for (predicate, bound, answer) in cases {
            let holds = self.compare_with(predicate, wide, value, bound);
            let answer = self.b.constant(Width::of_bits(bits), answer);
            result = self.b.select(holds, answer, result);
        }
        result
    }

    fn integer_to_float(
        &mut self,
        value: Value,
        bits: u32,
        float: Float,
        is_signed: bool,
    ) -> Value {
        if bits > 64 {
            return self.wide_integer_to_float(value, bits, float, is_signed);
        }
        let value = self.extend(value, bits, is_signed);
        let (to_single, to_double) = if is_signed {
            (v_cvt_f32_i32, v_cvt_f64_i32)
        } else {
            (v_cvt_f32_u32, v_cvt_f64_u32)
        };
        // Going through f32 is harmless for f16, which overflows before f32 has to round. bf16 goes
        // through f64.
        if matches!(float, Double | Brain) {
            let words = self.b.words(value);
            let up = self.b.word(32);
            let mut double = self.b.vector(to_double, &[words[words.len() - 1]]);
            if let [low, _] = words[..] {
                let terms = [
                    self.b.vector(v_ldexp_f64, &[double, up]),
                    self.b.vector(v_cvt_f64_u32, &[low]),
                ];
                double = self.b.vector(v_add_f64, &terms);
            }
            return self.convert_float(double, Double, float);
        }
        let single = if bits <= 32 {
            self.b.vector(to_single, &[value])
        } else if is_signed {
            let sign = self.b.with(Op::ShiftRightSigned, value, 63);
            let size = self.negate_if(value, sign);
            let size = self.pair_to_single(size);
            let sign = self.b.extract(sign, 1);
            self.copy_sign(32, size, sign)
        } else {
            self.pair_to_single(value)
        };
        self.convert_float(single, Single, float)
    }

    /// Converts the top 32 significant bits, with all lower ones gathered in the last.
    fn pair_to_single(&mut self, value: Value) -> Value {
        let high = self.b.extract(value, 1);
        let zeros = self.count_bits(Op::LeadingZeros, 32, high);
        let normalized = self.b.shl(value, zeros);
        let (low, high) = self.b.halves(normalized);
        let sticky = self.b.with(Op::Min, low, 1);
        let top = self.b.or(high, sticky);
        let up = self.b.word(32);
        let arguments = [self.b.vector(v_cvt_f32_u32, &[top]), self.b.sub(up, zeros)];
        self.b.vector(v_ldexp_f32, &arguments)
    }

    pub(super) fn space_of(&self, ty: Type) -> Space {
        self.types.space(ty).expect("the type was verified")
    }

    pub(super) fn aperture(&mut self, space: Space) -> Result<Value> {
        let segment = if space == Space::LOCAL {
            Segment::Local
        } else {
            Segment::Private
        };
        let input = Input::with_apertures(self.plan.options.code_object_version);
        let pointer = (!self.machine.has_aperture_registers())
            .then(|| self.input(input))
            .transpose()?;
        Ok(self
            .b
            .emit(Op::Aperture(segment), Width::WORD, pointer.as_slice()))
    }

    /// The 64 bits for which a 32-bit constant pointer stands.
    pub(super) fn whole_address(&mut self, low: Value) -> Result<Value> {
        const KEY: &str = "amdgpu-32bit-address-high-bits";
        let Some(text) = self.instance.function.attributes.get(KEY) else {
            return Ok(self.b.pad(low, Width::PAIR));
        };
        let Some(high) =
            wavekit_isa::syntax::integer(text).and_then(|high| u32::try_from(high).ok())
        else {
            return invalid(
                self.location(),
                format!("the attribute \"{KEY}\" is {text:?}, but must be a 32-bit number"),
            );
        };
        let high = self.b.word(high);
        Ok(self.b.collect(&[low, high]))
    }

    pub(super) fn change_space(&mut self, pointer: Value, from: Space, to: Space) -> Result<Value> {
        let is_global = |space: Space| {
            matches!(
                space,
                Space::FLAT | Space::GLOBAL | Space::CONSTANT | Space::CONSTANT_32BIT
            ) || space.0 > Space::STRIDED_BUFFER.0
        };
        let converted = match (from, to) {
            (Space::GLOBAL | Space::CONSTANT, Space::FLAT) => {
                return Ok(self.b.emit(Op::FromGlobal, Width::PAIR, &[pointer]));
            }
            (Space::FLAT, Space::GLOBAL | Space::CONSTANT)
                if let Some((Segment::Global, address)) = self.b.segment_address(pointer) =>
            {
                return Ok(address);
            }
            (Space::CONSTANT_32BIT, Space::FLAT | Space::GLOBAL | Space::CONSTANT) => {
                return self.whole_address(pointer);
            }
            _ if is_global(from) && is_global(to) => {
                return Ok(self.resize(pointer, from.pointer_bits(), to.pointer_bits(), false));
            }
            (Space::RESOURCE, Space::BUFFER | Space::STRIDED_BUFFER) => {
                return Ok(self.buffer_pointer(pointer, to));
            }
            _ if self.b.function[pointer].op == Op::Undefined => {
                return Ok(self.b.undefined(Width::of_bits(to.pointer_bits())));
            }
            _ if self.b.function.constant(pointer) == Some(from.null_address()) => {
                let width = Width::of_bits(to.pointer_bits());
                return Ok(self.b.constant(width, to.null_address()));
            }
            (Space::LOCAL | Space::PRIVATE, Space::FLAT) => {
                let high = self.aperture(from)?;
                self.b.collect(&[pointer, high])
            }
            (Space::FLAT, Space::LOCAL | Space::PRIVATE) => self.b.extract(pointer, 0),
            _ => {
                return self
                    .unsupported(format!("a cast from address space {} to {}", from.0, to.0));
            }
        };
        if self.b.width(pointer) == Width::WORD && self.b.significant_bits(pointer) < 32 {
            return Ok(converted);
        }
        let null = self.b.constant(self.b.width(converted), to.null_address());
        let is_valid = self
            .b
            .with(Op::Compare(Predicate::Ne), pointer, from.null_address());
        Ok(self.b.select(is_valid, converted, null))
    }
}
