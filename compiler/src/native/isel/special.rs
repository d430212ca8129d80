//! Matrix products, and the conversions that read or write a part of a register.

use smallvec::SmallVec;
use wavekit_isa::Inst;

use wavekit_isa::{Format, Operand};

use super::Selector;
use crate::native::lir::{MatrixOrDot, Op, Special, Value};
use crate::native::mir::{Constraint, Source};

impl Selector<'_> {
    pub(super) fn product(&mut self, product: MatrixOrDot, arguments: &[Value]) -> Source {
        let info = product.opcode.info();
        let addend = &self.lir[arguments[MatrixOrDot::ADDEND]];
        // gfx908 gets a constant addend wrong.
        let starts_at_zero = info.format == Format::Mfma
            && !info.is_sparse()
            && self.machine.processor.has_unified_registers()
            && addend.op == Op::Collect
            && addend
                .arguments
                .iter()
                .all(|&part| self.lir.constant(part) == Some(0));
        let mut sources = SmallVec::<[Source; 5]>::new();
        for (index, &argument) in arguments.iter().enumerate() {
            sources.push(match index {
                MatrixOrDot::ADDEND if starts_at_zero => Source::Fixed(Operand::b32(0)),
                _ => self.vector_value(argument),
            });
        }
        if product.opcode.info().is_sparse() {
            let addend = sources.remove(MatrixOrDot::ADDEND);
            self.emit(product.instruction(), &sources, 1);
            return self.start_result_as(addend);
        }
        let result = self.emit(product.instruction(), &sources, 1);
        // A matrix is written while the factors are still being read, and may overlap the addend
        // only exactly.
        if starts_at_zero {
            self.last().defs[0].constraint = Constraint::Early;
        } else if product.is_matrix() {
            self.last().uses[MatrixOrDot::ADDEND].constraint =
                Constraint::InResult { result: 0, word: 0 };
        }
        result
    }

    pub(super) fn special(&mut self, special: Special, arguments: &[Value]) -> Source {
        let info = self.machine.info(special.opcode);
        let (operands, old) = arguments.split_at(info.sources().len());
        let mut inst = Inst {
            truth_table: special.truth_table,
            ..Inst::new(special.opcode, &[], &[])
        };
        inst.set_source_part(info, special.source_part);
        inst.set_result_part(info, special.result_part);
        let mut sources = SmallVec::<[Source; 4]>::new();
        for (index, &operand) in operands.iter().enumerate() {
            // What a constant means for a small float differs from instruction to instruction.
            let is_scale = index > 0 && info.sources()[index] == wavekit_isa::Type::F32;
            sources.push(if is_scale || info.conversion.is_none() {
                self.source(operand)
            } else {
                self.vector_value(operand)
            });
        }
        let old = old.first().map(|&old| match self.source(old) {
            undefined @ Source::Undefined { .. } => undefined,
            source => self.vector(source),
        });
        let result = self.valu_with_modifiers(inst, &sources);
        if info.writes_result_early() {
            self.last().defs[0].constraint = Constraint::Early;
        }
        old.map_or(result, |old| self.start_result_as(old))
    }
}
