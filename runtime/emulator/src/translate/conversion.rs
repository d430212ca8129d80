//! Conversions to and from small floats, which the instruction table describes in full.

use super::translator::{Translation, Translator, has_bit, unsupported};
use super::vector::Computed;
use crate::state::{BitField, Location, Mode};
use crate::uop::{FloatConversion, ModifierOp, Operation, SignBits, Source, VectorOp};
use wavekit_isa::{Conversion, Flags, Form, Inst, Number, Omod, Type};

impl Translator {
    pub(super) fn conversion(&mut self, inst: &Inst, conversion: Conversion) -> Translation {
        let info = self.info(inst);
        let Some((from, to)) = self
            .float_format(conversion.from)
            .zip(self.float_format(conversion.to))
        else {
            return unsupported(info.name);
        };
        let others = (info.flags & (Flags::STOCHASTIC | Flags::BLOCK_SCALES))
            .iter()
            .count();
        let value_sources = info.sources().len() - others;
        let operation = Operation::Convert(Box::new(FloatConversion {
            from,
            to,
            count: conversion.count,
            value_sources: value_sources as u8,
            is_stochastic: info.has(Flags::STOCHASTIC),
            is_scaled: info.has(Flags::BLOCK_SCALES),
            saturates: conversion.to != Number::F32 && self.mode.contains(Mode::FP16_OVERFLOW),
        }));

        let mut sources = Vec::new();
        let mut enabled = None;
        for (position, &ty) in info.sources().iter().enumerate() {
            if ty.dwords(64) > 2 && !inst.src[position].is_vector() {
                return unsupported(format_args!("{} of anything but VGPRs", info.name));
            }
            let mut value = self.source_at(inst, position, ty)?;
            if let (Form::Dpp(dpp), 0) = (inst.form, position) {
                let shuffled = self.dpp(dpp, value, ty);
                value = shuffled.value.into();
                enabled = Some(shuffled.enabled);
            }
            // Neither random bits nor a scale have a sign that counts.
            if position < value_sources {
                value = self.value_to_convert(inst, conversion, position, value)?;
            }
            sources.push(value);
        }

        if conversion.result_bits() > 64 {
            self.emit_to(Location::of(inst.dst[0]), operation, sources);
            return Ok(());
        }
        let mut value = self.then(operation, sources);
        if conversion.to == Number::F32 {
            for word in 0..conversion.count.into() {
                self.finish_float(inst, Type::F32, value.plus(word));
            }
            // The instruction's last micro-op must write the whole of its result.
            if conversion.count == 2 && self.last_uop().result != Some(value) {
                value = self.then(VectorOp::MOVE_64, [value.into()]);
            }
        }
        self.write_result(inst, Computed { value, enabled })
    }

    /// Applies the modifiers of a source that holds values.
    fn value_to_convert(
        &mut self,
        inst: &Inst,
        conversion: Conversion,
        position: usize,
        mut value: Source,
    ) -> Translation<Source> {
        let info = self.info(inst);
        let ty = info.sources()[position];
        if let part @ 1.. = u32::from(inst.source_part(info)) {
            let bits = conversion.source_bits() as u32;
            value = self
                .then(
                    ModifierOp::Extract(BitField::new(part * bits, bits)),
                    [value],
                )
                .into();
        }
        let [abs, neg] = [inst.abs, inst.neg].map(|modifier| has_bit(modifier, position));
        if abs || neg {
            let sign = match ty {
                Type::F32 => 1 << 31,
                Type::F16 | Type::BF16 => 1 << 15,
                _ => return unsupported("`neg` and `abs` on packed values that are converted"),
            };
            let bits = SignBits {
                clear: if abs { sign } else { 0 },
                flip: if neg { sign } else { 0 },
            };
            value = self.then(ModifierOp::Sign(bits), [value]).into();
        }
        if ty == Type::F32 && self.mode.flushes_inputs(ty) {
            value = self.then(ModifierOp::Flush(ty), [value]).into();
        }
        // Scaling and clamping before the values are rounded comes to the same.
        if ty == Type::F32 && (inst.clamp || inst.omod != Omod::None) {
            let copy = self.then(VectorOp::MOVE, [value]);
            value = self.finish_float(inst, ty, copy).into();
        }
        Ok(value)
    }
}
