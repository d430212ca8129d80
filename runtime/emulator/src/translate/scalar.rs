//! Scalar arithmetic.

use super::equivalents::vector_equivalent;
use super::translator::{Translation, Translator};
use crate::execute::can_run;
use crate::state::Location;
use crate::uop::{Compared, CrossLaneOp, ScalarOp, Source};
use wavekit_isa::{Flags, Format, Inst, Opcode, Register, Type};

impl Translator {
    pub(super) fn scalar(&mut self, inst: &Inst) -> Translation {
        if let Some(opcode) = vector_equivalent(inst.opcode) {
            return self.scalar_float(inst, opcode);
        }
        let info = self.info(inst);
        let result = Location::of(inst.dst[0]);
        let mut sources = Vec::new();
        for (&operand, &ty) in inst.src.iter().zip(info.sources()) {
            sources.push(self.scalar_source(operand, ty)?);
        }
        if info.format == Format::Sopk {
            let is_unsigned = info.condition.is_some() && !info.has(Flags::SIGNED);
            sources.push(Source::Constant(if is_unsigned {
                inst.simm16.into()
            } else {
                inst.simm16 as i16 as u64
            }));
        }
        if info.has(Flags::READS_RESULT) {
            sources.push(result.into());
        }
        let alu = ScalarOp::Alu(inst.opcode);
        if info.has(Flags::RETURNS_NEW_EXEC) {
            let exec = Location::Scalar(Register::EXEC.0);
            sources.push(exec.into());
            self.emit_to(result, alu, sources);
            let copy = if info.results() == [Type::B64] {
                ScalarOp::MOVE_64
            } else {
                ScalarOp::MOVE_32
            };
            self.emit_to(exec, copy, [result.into()]);
        } else if can_run(alu) {
            self.emit(alu, sources).result = Some(result).filter(|_| !info.results().is_empty());
        } else if let Some(condition) = info.condition {
            let ty = match info.sources() {
                [Type::F16, _] => Compared::F16,
                [Type::F32, _] => Compared::F32,
                _ if info.has(Flags::SIGNED) => Compared::I32,
                _ => Compared::U32,
            };
            self.emit(ScalarOp::Compare { condition, ty }, sources);
        } else {
            self.control(
                inst,
                sources.into_iter().next().unwrap_or(Source::Constant(0)),
            )?;
        }
        Ok(())
    }

    /// Runs a float instruction with a scalar result as the vector one that means the same. The two
    /// share every mode.
    pub(super) fn scalar_float(&mut self, inst: &Inst, opcode: Opcode) -> Translation {
        let op_sel = if inst.opcode == Opcode::s_cvt_hi_f32_f16 {
            1
        } else {
            0
        };
        let value = self
            .compute(&Inst {
                opcode,
                op_sel,
                ..*inst
            })?
            .value;
        self.emit_to(
            Location::of(inst.dst[0]),
            CrossLaneOp::ReadLane,
            [value.into(), Source::Constant(0)],
        );
        Ok(())
    }
}
