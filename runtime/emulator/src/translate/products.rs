//! Dot products and sums of absolute differences.

use super::translator::{Translation, Translator, has_bit, unsupported};
use super::vector::Computed;
use crate::execute::can_run;
use crate::state::{BitField, Location};
use crate::uop::{IntegerDot, ModifierOp, SignBits, Source, VectorOp};
use wavekit_isa::{Flags, Form, Format, Inst, Omod, Opcode, Type};

/// The operation on whole registers, if the instruction is a dot product that can run.
pub fn dot_product(inst: &Inst) -> Option<VectorOp> {
    use Opcode::*;
    let part_bits = inst.opcode.info().dot?.factor.bits() as u32;
    let is_signed = match inst.opcode {
        v_dot2_i32_i16 | v_dot2c_i32_i16 | v_dot4_i32_i8 | v_dot4c_i32_i8 | v_dot8_i32_i4
        | v_dot8c_i32_i4 => [true; 3],
        v_dot2_u32_u16 | v_dot4_u32_u8 | v_dot8_u32_u4 => [false; 3],
        v_dot4_i32_iu8 | v_dot8_i32_iu4 => [has_bit(inst.neg, 0), has_bit(inst.neg, 1), true],
        opcode => return Some(VectorOp::FloatDot(opcode)).filter(|&dot| can_run(dot)),
    };
    Some(VectorOp::IntegerDot(IntegerDot {
        part_bits,
        is_signed,
        saturates: inst.clamp,
    }))
}

impl Translator {
    /// Gives the result in a temporary. `operation` is from [`dot_product`].
    pub(super) fn dot(&mut self, inst: &Inst, operation: VectorOp) -> Translation<Computed> {
        if inst.omod != Omod::None {
            return unsupported("dot products with an output modifier");
        }
        let info = self.info(inst);
        let is_float = matches!(operation, VectorOp::FloatDot(_));
        let has_pairs = info.dot.is_some_and(|shape| shape.length == 2);
        let is_vop3p = info.format == Format::Vop3p;
        let mut sources = Vec::new();
        let mut enabled = None;
        for (position, &ty) in info.sources().iter().enumerate() {
            let mut value = self.source_at(inst, position, ty)?;
            if let (Form::Dpp(dpp), 0) = (inst.form, position) {
                let shuffled = self.dpp(dpp, value, ty);
                value = shuffled.value.into();
                enabled = Some(shuffled.enabled);
            }
            let [low, high] = [inst.op_sel, inst.op_sel_hi]
                .map(|op_sel| BitField::half(has_bit(op_sel, position)));
            let is_factor = position < 2;
            if is_factor
                && has_pairs
                && is_vop3p
                && [low, high] != [BitField::LOW_HALF, BitField::HIGH_HALF]
            {
                value = self
                    .then(ModifierOp::PickHalves { low, high }, [value])
                    .into();
            } else if ty.is_half() && low == BitField::HIGH_HALF {
                value = self.then(ModifierOp::Extract(low), [value]).into();
            }
            let neg_hi = if is_vop3p { inst.neg_hi } else { inst.neg };
            // A sum of 8-bit floats has no high half, and `neg_hi` stands for `abs` there.
            let abs = if has_pairs { inst.abs } else { inst.neg_hi };
            let bits = SignBits {
                clear: sign_bits(ty, has_bit(abs, position), has_bit(abs, position)),
                flip: sign_bits(ty, has_bit(inst.neg, position), has_bit(neg_hi, position)),
            };
            if is_float && bits != (SignBits { clear: 0, flip: 0 }) {
                value = self.then(ModifierOp::Sign(bits), [value]).into();
            }
            sources.push(value);
        }
        if info.has(Flags::READS_RESULT) {
            sources.push(self.old_result(inst, Type::B32)?);
        }
        let mut value = self.then(operation, sources);
        if inst.clamp && info.results() == [Type::F32] {
            value = self.then(ModifierOp::Clamp(Type::F32), [value.into()]);
        }
        Ok(Computed { value, enabled })
    }

    /// `v_mqsad_u32_u8`, whose four results are too many for one micro-op.
    pub(super) fn quad_distances(&mut self, inst: &Inst) -> Translation {
        if inst.clamp {
            return unsupported("v_mqsad_u32_u8 with `clamp`");
        }
        let low = self.source_at(inst, 0, Type::B64)?;
        let reference = self.source_at(inst, 1, Type::B32)?;
        let high = match low {
            Source::Register(row) => row.plus(1).into(),
            Source::Constant(value) => Source::Constant(value >> 32),
            _ => unreachable!("a vector source is rows or a constant"),
        };
        let mut sums = Vec::new();
        for word in 0..4 {
            let window = self.temporary();
            let sources = [high.clone(), low.clone(), Source::Constant(word.into())];
            self.emit_to(window, VectorOp::Integer(Opcode::v_alignbyte_b32), sources);
            let sources = [
                window.into(),
                reference.clone(),
                Location::of(inst.src[2]).plus(word).into(),
            ];
            sums.push(self.then(VectorOp::Integer(Opcode::v_msad_u8), sources));
        }
        for (word, sum) in (0..).zip(sums) {
            self.emit_to(
                Location::of(inst.dst[0]).plus(word),
                VectorOp::MOVE,
                [sum.into()],
            );
        }
        Ok(())
    }
}

/// The sign of an f32 if `low`, or those of two halves.
fn sign_bits(ty: Type, low: bool, high: bool) -> u32 {
    let bit_if = |condition: bool, bit: u32| if condition { 1 << bit } else { 0 };
    if ty == Type::F32 {
        bit_if(low, 31)
    } else {
        bit_if(low, 15) | bit_if(high, 31)
    }
}
