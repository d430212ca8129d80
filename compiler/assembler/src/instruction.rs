//! An instruction's bytes, and the field in them that an expression will fill.

use wavekit_formats::object::RelocationKind;
use wavekit_isa::syntax::Cursor;
use wavekit_isa::{Dialect, Immediate, Inst, Parsed, Register, SymbolKind, encode, parse_with};

use super::symbols::{NEXT_FREE_SGPR, NEXT_FREE_VGPR};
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
            let field = field_for(&inst, &value);
            field.expect_size(4, value.at)?;
            self.fixups.push(Fixup {
                section: self.section,
                offset,
                field,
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

/// The relocation that each `@` suffix asks for.
pub const SUFFIXES: [(SymbolKind, RelocationKind); 9] = [
    (SymbolKind::Abs32Lo, RelocationKind::Abs32Lo),
    (SymbolKind::Abs32Hi, RelocationKind::Abs32Hi),
    (SymbolKind::Rel32Lo, RelocationKind::Rel32Lo),
    (SymbolKind::Rel32Hi, RelocationKind::Rel32Hi),
    (SymbolKind::GotPcRel32Lo, RelocationKind::GotPcRel32Lo),
    (SymbolKind::GotPcRel32Hi, RelocationKind::GotPcRel32Hi),
    (SymbolKind::GotPcRel, RelocationKind::GotPcRel),
    (SymbolKind::Abs64, RelocationKind::Abs64),
    (SymbolKind::Rel64, RelocationKind::Rel64),
];

/// The relocation that fills an instruction's field with a symbol.
pub fn relocation_kind(kind: SymbolKind) -> RelocationKind {
    match kind {
        SymbolKind::Plain => RelocationKind::Rel32,
        SymbolKind::Branch => RelocationKind::Rel16,
        _ => {
            let pair = SUFFIXES.iter().find(|pair| pair.0 == kind);
            pair.expect("every other kind is a suffix").1
        }
    }
}

pub fn field_with_suffix(suffix: SymbolKind) -> Field {
    Field::Relocation(relocation_kind(suffix))
}

fn field_for(inst: &Inst, value: &Expression) -> Field {
    match value.suffix {
        Some(suffix) => field_with_suffix(suffix),
        _ if inst.opcode.info().immediate == Some(Immediate::Branch) => Field::Branch,
        // Such as the `(target - here) >> 32` of a far branch.
        _ if value.symbols().count() > 1 => Field::Data(4),
        _ => Field::Literal,
    }
}
