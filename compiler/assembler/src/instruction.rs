//! An instruction's bytes, and the field in them that an expression will fill.

use wavekit_formats::object::RelocationKind;
use wavekit_isa::syntax::Cursor;
use wavekit_isa::{Dialect, Immediate, Inst, Parsed, Register, SymbolKind, encode, parse_with};

use super::kernel::{NEXT_FREE_SGPR, NEXT_FREE_VGPR};
use super::{Assembler, Expression, Field, Fixup, Result, problem};

impl Assembler {
    pub(super) fn instruction(&mut self, line: Cursor) -> Result<()> {
        let (dialect, Parsed { inst, symbol }) = self.parse(line)?;
        let value = symbol.map(|expression| self.look_up_symbols(expression));
        let mut bytes = Vec::new();
        encode(dialect, &inst)
            .or_else(|error| problem(line.at(), error.to_string()))?
            .write_to(&mut bytes);
        let start = self.emit(&bytes, line.at())?;
        inst.operations()
            .for_each(|operation| self.count_registers(&operation));
        if let Some(value) = value {
            // The field is in the last word, which for a branch is the only one.
            let offset = start + bytes.len() as u64 - 4;
            self.fixups.push(Fixup {
                section: self.section,
                offset,
                field: field_for(&inst, &value),
                value,
            });
        }
        Ok(())
    }

    fn parse(&self, line: Cursor) -> Result<(Dialect, Parsed)> {
        let constants = &|name: &str| self.symbols.constant_named(name);
        let parse = |dialect| parse_with(dialect, line, constants).map(|parsed| (dialect, parsed));
        if let Some(dialect) = self.snippet_dialect {
            return parse(dialect);
        }
        // A file states its wave size only after the code, but the width of the masks shows it.
        let processor = self.object.target.processor();
        parse(processor.into()).or_else(|error| {
            parse(Dialect {
                processor,
                wave_size: 64,
            })
            .or(Err(error))
        })
    }

    fn count_registers(&mut self, inst: &Inst) {
        for operand in inst
            .results()
            .iter()
            .chain(inst.sources())
            .filter(|operand| !operand.is_accumulator())
        {
            let end = operand.registers().end;
            if operand.is_vector() {
                self.symbols.raise(
                    &mut self.object,
                    NEXT_FREE_VGPR,
                    (end - Register::V0.0).into(),
                );
            } else if u32::from(end) <= self.object.target.processor().addressable_sgprs() {
                self.symbols
                    .raise(&mut self.object, NEXT_FREE_SGPR, end.into());
            }
        }
    }
}

fn field_for(inst: &Inst, value: &Expression) -> Field {
    match value.suffix {
        Some(SymbolKind::Abs32Lo) => Field::Relocation(RelocationKind::Abs32Lo),
        Some(SymbolKind::Abs32Hi) => Field::Relocation(RelocationKind::Abs32Hi),
        Some(SymbolKind::Rel32Lo) => Field::Relocation(RelocationKind::Rel32Lo),
        Some(SymbolKind::Rel32Hi) => Field::Relocation(RelocationKind::Rel32Hi),
        Some(SymbolKind::GotPcRel32Lo) => Field::Relocation(RelocationKind::GotPcRel32Lo),
        Some(SymbolKind::GotPcRel32Hi) => Field::Relocation(RelocationKind::GotPcRel32Hi),
        _ if inst.opcode.info().immediate == Some(Immediate::Branch) => Field::Branch,
        // Such as the `(target - here) >> 32` of a far branch.
        _ if value.symbols().count() > 1 => Field::Data(4),
        _ => Field::Literal,
    }
}
