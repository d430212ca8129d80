//! Vector instructions that are several plain ones, or that read their sources in a way of their own.

use super::vector::{RESULT, half, has};
use super::{Step, Translated, index, table, unsupported};
use crate::alu::{cross_lane, dot, integer, matrix, modifiers};
use crate::lanes::{LaneIndex, Parameters, Row, Uniform, rare};
use crate::op::Source;
use wavekit_isa::{Flags, Form, Format, Inst, Omod, Opcode, Operand, Register, Select, Type};

impl Step<'_> {
    /// Instructions that all read their sources before any of them writes.
    pub(super) fn together(&mut self, parts: &[Inst]) -> Translated {
        let mut values = Vec::new();
        for part in parts {
            values.push(match self.dot(part)? {
                Some(value) => value,
                None => self.compute(part, false, &mut None)?,
            });
        }
        // The last can go straight to its register.
        for (position, (value, part)) in values.into_iter().zip(parts).rev().enumerate() {
            let value = if position == 0 { value } else { self.then(integer::MOVE, [value], 0) };
            self.write(value, part.dst[0]);
        }
        Ok(())
    }

    /// Two operations on f32, each of which takes one register of every pair.
    pub(super) fn packed_floats(&mut self, inst: &Inst) -> Translated {
        let word = |operand: Operand, is_high: bool| match operand {
            Operand::Register { first, .. } if first.is_read_only() => operand,
            Operand::Register { first, .. } => Operand::register(Register(first.0 + u16::from(is_high)), 1),
            _ if is_high => Operand::Literal((operand.constant_bits(Type::F32).unwrap_or(0) >> 32) as u32),
            _ => operand,
        };
        let part = |is_high: bool| {
            let (op_sel, neg) = if is_high { (inst.op_sel_hi, inst.neg_hi) } else { (inst.op_sel, inst.neg) };
            let (result, own) = ([word(inst.dst[0], is_high)], usize::from(is_high));
            let sources = [0, 1, 2].map(|position| word(inst.src[position], has(op_sel, position)));
            let plain =
                |opcode, count| Inst { neg, clamp: inst.clamp, ..Inst::new(opcode, &result, &sources[..count]) };
            match inst.opcode {
                Opcode::v_pk_add_f32 => plain(Opcode::v_add_f32, 2),
                Opcode::v_pk_mul_f32 => plain(Opcode::v_mul_f32, 2),
                Opcode::v_pk_fma_f32 => plain(Opcode::v_fma_f32, 3),
                _ => Inst::new(Opcode::v_mov_b32, &result, &[word(inst.src[own], has(inst.op_sel, own))]),
            }
        };
        self.together(&[part(false), part(true)])
    }

    /// The result of a dot product in a temporary, if the instruction is one.
    pub(super) fn dot(&mut self, inst: &Inst) -> Translated<Option<Source>> {
        let Some((routine, parameter)) = dot::routine(inst.opcode, inst.neg, inst.clamp) else { return Ok(None) };
        if matches!(inst.form, Form::Dpp(_)) || inst.omod != Omod::None {
            return unsupported("dot products with DPP or an output modifier");
        }
        let (info, mut sources) = (self.info(inst), Vec::new());
        let is_float = inst.opcode.name().ends_with("f16");
        for (position, (&operand, &ty)) in inst.src.iter().zip(info.sources()).enumerate() {
            let mut value = self.vector_source(operand, ty, position)?;
            let is_pair = position < 2 && inst.opcode.name().starts_with("v_dot2");
            let halves = [inst.op_sel, inst.op_sel_hi].map(|bits| has(bits, position));
            if is_pair && info.format == Format::Vop3p && halves != [false, true] {
                let chosen = rare!(|a: u32, by: Parameters| a >> by.0 & 0xffff | a >> by.1 << 16);
                value = self.then(chosen, [value], u64::from(halves[1]) << 36 | u64::from(halves[0]) << 4);
            } else if ty.is_half() && halves[0] {
                value = self.then(modifiers::EXTRACT, [value], modifiers::part(Select::Word1));
            }
            let neg_hi = if info.format == Format::Vop3p { inst.neg_hi } else { inst.neg };
            let signs = |low: u8, high: u8| match ty {
                Type::F32 => u64::from(has(low, position)) << 31,
                _ => u64::from(has(low, position)) << 15 | u64::from(has(high, position)) << 31,
            };
            if let (true, bits @ 1..) = (is_float, signs(inst.neg, neg_hi) << 32 | signs(inst.abs, inst.abs)) {
                value = self.then(modifiers::SIGN_32, [value], bits);
            }
            sources.push(value);
        }
        if info.has(Flags::READS_RESULT) {
            sources.push(self.vector_source(inst.dst[0], Type::B32, RESULT)?);
        }
        let value = self.then(routine, sources, parameter);
        Ok(Some(if inst.clamp && info.results() == [Type::F32] {
            self.then(modifiers::CLAMP_32, [value], 0)
        } else {
            value
        }))
    }

    pub(super) fn matrix_product(&mut self, inst: &Inst) -> Translated {
        let Some(product) = matrix::Product::new(self.dialect, inst) else { return unsupported(self.info(inst).name) };
        let sum = self.vector_source(inst.src[2], product.sum_type(), 2)?;
        self.emit(matrix::PRODUCT, [Source::at(index(inst.src[0])), Source::at(index(inst.src[1])), sum]).dst =
            index(inst.dst[0]);
        Ok(())
    }

    pub(super) fn permute_lanes(&mut self, inst: &Inst) -> Translated {
        use Opcode::*;
        let other_row = if matches!(inst.opcode, v_permlanex16_b32 | v_permlanex16_var_b32) { 16 } else { 0 };
        let lanes = match inst.opcode {
            v_permlane64_b32 if self.dialect.wave_size == 32 => return Ok(()),
            v_permlane64_b32 => table(Row::from_fn(|lane| lane as u32 ^ 32)),
            v_permlane16_b32 | v_permlanex16_b32 => {
                let selectors =
                    [self.scalar_source(inst.src[1], Type::B32)?, self.scalar_source(inst.src[2], Type::B32)?];
                let routine = rare!(|low: Uniform<u32>, high: Uniform<u32>, lane: LaneIndex, row: Parameters| {
                    (lane.0 & !15 ^ row.0) | (if lane.0 & 8 == 0 { low.0 } else { high.0 }) >> (lane.0 % 8 * 4) & 15
                });
                let dst = self.temporary();
                let op = self.emit(routine, selectors);
                (op.dst, op.parameter) = (dst, other_row);
                Source::at(dst)
            }
            _ => {
                let routine = rare!(|from: u32, lane: LaneIndex, row: Parameters| (lane.0 & !15 ^ row.0) | from & 15);
                self.then(routine, [Source::at(index(inst.src[1]))], other_row)
            }
        };
        let fetches_inactive = has(inst.op_sel, 0) || inst.opcode == v_permlane64_b32;
        let (value, written) =
            self.shuffle(Source::at(index(inst.src[0])), lanes, fetches_inactive, has(inst.op_sel, 1), u64::MAX);
        self.emit(integer::SELECT, [Source::at(index(inst.dst[0])), value, written]).dst = index(inst.dst[0]);
        Ok(())
    }

    /// Gives what each lane read from the one that `lanes` names, and the mask of those among `enabled` that may be written.
    pub(super) fn shuffle(
        &mut self,
        value: Source,
        lanes: Source,
        fetches_inactive: bool,
        is_bounded: bool,
        enabled: u64,
    ) -> (Source, Source) {
        let routine = if fetches_inactive { cross_lane::SHUFFLE_ANY } else { cross_lane::SHUFFLE };
        let (always, mask_dst) = (Source::constant(if is_bounded { u64::MAX } else { 0 }), self.temporary_scalar());
        let value = self.then(routine, [value, lanes, always], enabled);
        self.set_mask_result(mask_dst);
        (value, Source::at(mask_dst))
    }

    /// M0 is added to the number of the source, the result or both.
    pub(super) fn move_relative(&mut self, inst: &Inst) -> Translated {
        let m0 = Source::at(Register::M0.0);
        let mut value = self.vector_source(inst.src[0], Type::B32, 0)?;
        if inst.opcode != Opcode::v_movreld_b32 {
            value = self.then(modifiers::READ_RELATIVE, [value, m0.clone()], 0);
        }
        let by = if inst.opcode == Opcode::v_movrels_b32 { Source::constant(0) } else { m0 };
        self.emit(modifiers::WRITE_RELATIVE, [value, by]).dst = index(inst.dst[0]);
        Ok(())
    }

    pub(super) fn swap_halves(&mut self, inst: &Inst) {
        let places = [(inst.src[0], 0), (inst.dst[0], RESULT)];
        let places =
            places.map(|(operand, position)| (index(operand), modifiers::part(half(has(inst.op_sel, position)))));
        let values = places.map(|(row, part)| self.then(modifiers::EXTRACT, [Source::at(row)], part));
        for ((row, part), value) in places.into_iter().rev().zip(values) {
            let op = self.emit(modifiers::INSERT, [value, Source::at(row)]);
            (op.dst, op.parameter) = (row, part);
        }
    }

    /// Runs a scalar float instruction as the vector one that means the same, if it is one. They share every mode.
    pub(super) fn scalar_float(&mut self, inst: &Inst) -> Translated<bool> {
        let Some(opcode) = crate::alu::float::vector_twin(inst.opcode) else { return Ok(false) };
        let op_sel = u8::from(inst.opcode == Opcode::s_cvt_hi_f32_f16);
        let value = self.compute(&Inst { opcode, op_sel, ..*inst }, false, &mut None)?;
        self.emit(cross_lane::READ_LANE, [value, Source::constant(0)]).dst = index(inst.dst[0]);
        Ok(true)
    }
}
