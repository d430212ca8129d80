//! What is done once the whole text has been read.

use std::collections::HashMap;

use wavekit_formats::Object;
use wavekit_formats::object::{
    Binding, Place, Relocation, RelocationKind, SectionId, Symbol, SymbolId, SymbolKind, Visibility,
};

use super::directives::constant_bytes;
use super::evaluate::Time;
use super::symbols::{Assigned, Value, is_temporary};
use super::{Assembler, Field, Fixup, Result, StatedRelocation, problem};

impl Assembler {
    pub(super) fn finish(&mut self) -> Result<()> {
        self.line_table.write(&mut self.object);
        self.place_section_names();
        for descriptor in std::mem::take(&mut self.descriptors) {
            self.finish_descriptor(&descriptor)?;
        }
        for (symbol, size) in std::mem::take(&mut self.sizes) {
            self.object[symbol].size = self.constant(&size, Time::End)? as u64;
        }
        for symbol in (0..self.object.symbols.len() as u32).map(SymbolId) {
            self.place_assigned(symbol)?;
        }
        for fixup in std::mem::take(&mut self.fixups) {
            self.apply(&fixup)?;
        }
        for relocation in std::mem::take(&mut self.relocations) {
            self.add_stated(&relocation)?;
        }
        tidy_symbols(&mut self.object);
        Ok(())
    }

    fn add_stated(&mut self, stated: &StatedRelocation) -> Result<()> {
        let at = stated.offset.at;
        let field = self.evaluate(&stated.offset, Time::End, 0)?;
        let (section, start) = match (
            field.plus.map(|label| self.object[label].place),
            field.minus,
        ) {
            (None, None) => (stated.section, 0),
            (Some(Place::Section { section, offset }), None) => (section, offset),
            _ => return problem(at, "expected a number or a label of this file"),
        };
        let offset = start.wrapping_add_signed(field.offset);
        if offset.saturating_add(stated.kind.size() as u64) > self.object[section].data.len() as u64
        {
            return problem(
                at,
                format!(
                    "this lies outside the data of `{}`",
                    self.object[section].name
                ),
            );
        }
        let value = match &stated.value {
            Some(value) => self.evaluate(value, Time::End, 0)?,
            None => Value::constant(0),
        };
        if value.minus.is_some() {
            return problem(at, "no relocation can express this");
        }
        let symbol = value.plus.unwrap_or_else(|| {
            let zero = Symbol {
                place: Place::Absolute(0),
                binding: Binding::Local,
                ..Symbol::default()
            };
            self.object.add_symbol(zero)
        });
        self.object[section].relocations.push(Relocation {
            offset,
            kind: stated.kind,
            symbol,
            addend: value.offset,
        });
        Ok(())
    }

    /// A section's name stands for its start, unless it was defined as something else.
    fn place_section_names(&mut self) {
        for (section, index) in self.object.sections.iter().zip(0..) {
            if let Some(id) = self.symbols.find(&section.name)
                && let symbol = &mut self.object.symbols[id.0 as usize]
                && (symbol.place, symbol.binding) == (Place::Undefined, Binding::Local)
            {
                symbol.place = Place::Section {
                    section: SectionId(index),
                    offset: 0,
                };
                symbol.kind = SymbolKind::Section;
            }
        }
    }

    /// A symbol that was set becomes a constant, or another name for a place.
    fn place_assigned(&mut self, symbol: SymbolId) -> Result<()> {
        let at = match self.symbols.assigned.get(&symbol) {
            Some(Assigned::Pending(expression)) => expression.at,
            Some(_) => 0,
            None => return Ok(()),
        };
        let value = self.value_of(symbol, at, Time::End, 0)?;
        let base = value.plus.map(|base| self.object[base].clone());
        let symbol = &mut self.object[symbol];
        match (base, value.minus) {
            (None, None) => symbol.place = Place::Absolute(value.offset as u64),
            (
                Some(
                    base @ Symbol {
                        place: Place::Section { section, offset },
                        ..
                    },
                ),
                None,
            ) => {
                symbol.place = Place::Section {
                    section,
                    offset: offset.wrapping_add_signed(value.offset),
                };
                symbol.size = if symbol.size == 0 && value.offset == 0 {
                    base.size
                } else {
                    symbol.size
                };
                symbol.kind = if symbol.kind == SymbolKind::Untyped {
                    base.kind
                } else {
                    symbol.kind
                };
            }
            _ if symbol.binding == Binding::Local => {}
            _ => {
                return problem(
                    at,
                    format!(
                        "`{}` is global, but its value is not in this file",
                        symbol.name
                    ),
                );
            }
        }
        Ok(())
    }

    fn apply(&mut self, fixup: &Fixup) -> Result<()> {
        let at = fixup.value.at;
        let value = self.evaluate(&fixup.value, Time::End, 0)?;
        let Some(symbol) = value.plus else {
            return self.apply_constant(fixup, value);
        };
        let Symbol {
            place,
            binding,
            ref name,
            ..
        } = self.object[symbol];
        let is_branch = matches!(fixup.field, Field::Branch);
        if place == Place::Undefined
            && binding == Binding::Local
            && (is_branch || is_temporary(name))
        {
            return problem(at, format!("`{name}` is not defined"));
        }
        // Less a label of the field's own section, an address is relative to the field.
        let (kind, addend) = match (
            fixup.field,
            value.minus.map(|minus| self.object[minus].place),
        ) {
            (Field::Data(4), None) => (RelocationKind::Abs32, value.offset),
            (Field::Data(8), None) => (RelocationKind::Abs64, value.offset),
            (Field::Data(size @ (4 | 8)), Some(Place::Section { section, offset }))
                if section == fixup.section =>
            {
                let kind = if size == 4 {
                    RelocationKind::Rel32
                } else {
                    RelocationKind::Rel64
                };
                (
                    kind,
                    value
                        .offset
                        .wrapping_add(fixup.offset as i64 - offset as i64),
                )
            }
            (Field::Literal, None) => (RelocationKind::Rel32, value.offset),
            (Field::Branch, None) => (RelocationKind::Rel16, value.offset),
            (Field::Relocation(kind), None) => (kind, value.offset),
            _ => return problem(at, "no relocation can express this"),
        };
        match (fixup.field, place, binding) {
            (
                Field::Literal | Field::Branch,
                Place::Section { section, offset },
                Binding::Local,
            ) if section == fixup.section => {
                let distance = offset
                    .wrapping_add_signed(addend)
                    .wrapping_sub(fixup.offset);
                if (is_branch && !distance.is_multiple_of(4))
                    || !kind.store(self.field(fixup), distance)
                {
                    return problem(at, format!("a branch cannot go {} bytes", distance as i64));
                }
            }
            _ => {
                // As in LLVM, a branch leads to itself until the linker has filled it in.
                if is_branch && self.snippet_dialect.is_none() {
                    _ = kind.store(self.field(fixup), 0);
                }
                self.object[fixup.section].relocations.push(Relocation {
                    offset: fixup.offset,
                    kind,
                    symbol,
                    addend,
                });
            }
        }
        Ok(())
    }

    fn apply_constant(&mut self, fixup: &Fixup, value: Value) -> Result<()> {
        let at = fixup.value.at;
        let bytes = match (fixup.field, value.as_constant()) {
            (Field::Data(size), Some(value)) => constant_bytes(value, size, at)?,
            (Field::Literal, Some(value)) => constant_bytes(value, 4, at)?,
            (Field::Branch, Some(value)) => constant_bytes(value, 2, at)?,
            (Field::Relocation(RelocationKind::Abs32Lo), Some(value)) => {
                value.to_le_bytes()[..4].to_vec()
            }
            (Field::Relocation(RelocationKind::Abs32Hi), Some(value)) => {
                value.to_le_bytes()[4..].to_vec()
            }
            _ => return problem(at, "no relocation can express this"),
        };
        self.field(fixup)[..bytes.len()].copy_from_slice(&bytes);
        Ok(())
    }

    fn field(&mut self, fixup: &Fixup) -> &mut [u8] {
        &mut self.object[fixup.section].data.to_mut()[fixup.offset as usize..]
    }
}

/// Drops the temporary symbols, referring to their sections instead, and makes the undefined ones
/// global.
fn tidy_symbols(object: &mut Object) {
    let mut section_symbols = HashMap::new();
    let mut is_used = vec![false; object.symbols.len() + object.sections.len()];
    for section in &mut object.sections {
        for relocation in &mut section.relocations {
            let symbol = &object.symbols[relocation.symbol.0 as usize];
            // A GOT entry belongs to a symbol, so there an addend cannot stand in for one.
            if let Place::Section { section, offset } = symbol.place
                && symbol.binding == Binding::Local
                && !relocation.kind.uses_got()
            {
                relocation.addend = relocation.addend.wrapping_add(offset as i64);
                relocation.symbol = *section_symbols.entry(section).or_insert_with(|| {
                    let place = Place::Section { section, offset: 0 };
                    object.symbols.push(Symbol {
                        place,
                        kind: SymbolKind::Section,
                        binding: Binding::Local,
                        ..Symbol::default()
                    });
                    SymbolId(object.symbols.len() as u32 - 1)
                });
            }
            is_used[relocation.symbol.0 as usize] = true;
        }
    }
    for group in &object.groups {
        is_used[group.signature.0 as usize] = true;
        // A signature that names nothing else stays local, as a name for its group.
        let signature = &mut object.symbols[group.signature.0 as usize];
        if signature.place == Place::Undefined && signature.binding == Binding::Local {
            signature.place = Place::Section {
                section: group.sections[0],
                offset: 0,
            };
        }
    }

    let mut new_ids = Vec::new();
    for (mut symbol, is_used) in std::mem::take(&mut object.symbols).into_iter().zip(is_used) {
        new_ids.push(SymbolId(object.symbols.len() as u32));
        let is_only_mentioned =
            symbol.place == Place::Undefined && symbol.binding == Binding::Local;
        let is_own =
            is_only_mentioned || is_temporary(&symbol.name) || symbol.kind == SymbolKind::Section;
        if is_used
            || !is_own
            || (symbol.binding, symbol.visibility) != (Binding::Local, Visibility::Default)
        {
            symbol.binding = if is_only_mentioned {
                Binding::Global
            } else {
                symbol.binding
            };
            object.symbols.push(symbol);
        }
    }
    let relocations = object
        .sections
        .iter_mut()
        .flat_map(|section| &mut section.relocations);
    let signatures = object.groups.iter_mut().map(|group| &mut group.signature);
    for id in relocations
        .map(|relocation| &mut relocation.symbol)
        .chain(signatures)
    {
        *id = new_ids[id.0 as usize];
    }
}
