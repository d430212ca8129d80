//! The directives that any ELF assembler has: sections, symbols and data.

use gimli::leb128::write::Leb128;
use wavekit_formats::object::{
    Binding, Group, Place, SectionId, SectionKind, Symbol, SymbolId, SymbolKind, Visibility,
};
use wavekit_isa::syntax::Cursor;

use super::evaluate::Time;
use super::symbols::Assigned;
use super::{Assembler, Field, Fixup, Result, problem};

const MAX_ALIGN_LOG: i64 = 21;

impl Assembler {
    pub(super) fn directive(&mut self, name: &str, at: usize, line: &mut Cursor) -> Result<()> {
        match name {
            ".text" | ".data" | ".bss" | ".rodata" => {
                self.section = self.section_named(name, kind_by_name(name), None, 0)
            }
            ".section" => self.section_directive(line)?,

            ".globl" | ".global" => self.mark(line, |symbol| symbol.binding = Binding::Global)?,
            ".weak" => self.mark(line, |symbol| symbol.binding = Binding::Weak)?,
            ".hidden" | ".internal" => {
                self.mark(line, |symbol| symbol.visibility = Visibility::Hidden)?
            }
            ".protected" => self.mark(line, |symbol| symbol.visibility = Visibility::Protected)?,
            ".local" => self.local(line)?,
            ".type" => self.symbol_type(line)?,
            ".size" => {
                let symbol = self.symbol_then_comma(line)?;
                let size = self.expression(line)?;
                self.sizes.push((symbol, size));
            }
            ".set" | ".equ" => {
                let at = line.at();
                let name = line.name()?;
                line.expect(",")?;
                self.assign(&name, at, line)?;
            }
            ".comm" | ".lcomm" | ".amdgpu_lds" => self.common(name, line)?,

            ".byte" => self.data(line, 1)?,
            ".short" | ".hword" | ".2byte" => self.data(line, 2)?,
            ".long" | ".int" | ".4byte" => self.data(line, 4)?,
            ".quad" | ".8byte" => self.data(line, 8)?,
            ".float" | ".single" => self.floats(line, |word| {
                Some(word.parse::<f32>().ok()?.to_le_bytes().into())
            })?,
            ".double" => self.floats(line, |word| {
                Some(word.parse::<f64>().ok()?.to_le_bytes().into())
            })?,
            ".ascii" => self.list(line, |_, line| line.string())?,
            ".asciz" | ".string" => {
                self.list(line, |_, line| Ok([line.string()?, vec![0]].concat()))?
            }
            ".uleb128" => self.list(line, |this, line| {
                Ok(Leb128::unsigned(this.any_integer(line)? as u64)
                    .bytes()
                    .into())
            })?,
            ".sleb128" => self.list(line, |this, line| {
                Ok(Leb128::signed(this.any_integer(line)?).bytes().into())
            })?,
            ".zero" | ".space" | ".skip" => {
                let count = self.integer(line, 0..=i64::MAX)?;
                let byte = self.optional(line, -128..=255)?.unwrap_or(0);
                self.repeat(&[byte as u8], count as u64, at)?;
            }
            ".fill" => {
                let count = self.integer(line, 0..=i64::MAX)?;
                let size = self.optional(line, 1..=8)?.unwrap_or(1);
                let value = self
                    .optional(line, i32::MIN.into()..=u32::MAX.into())?
                    .unwrap_or(0);
                self.repeat(
                    &u64::from(value as u32).to_le_bytes()[..size as usize],
                    count as u64,
                    at,
                )?;
            }
            ".p2align" | ".p2alignl" => {
                let align = 1 << self.integer(line, 0..=MAX_ALIGN_LOG)?;
                self.align(line, align, if name == ".p2alignl" { 4 } else { 1 })?;
            }
            ".align" | ".balign" => {
                let align = self.alignment(line)?;
                self.align(line, align, 1)?;
            }

            ".ident" => self.ident(line)?,
            ".file" => self.file_directive(line)?,
            ".loc" => self.loc_directive(line)?,
            // Hints for optimisations that our linker does not make, and the frame brackets that
            // LLVM leaves empty.
            ".addrsig" | ".addrsig_sym" | ".no_dead_strip" | ".cfi_sections" | ".cfi_startproc"
            | ".cfi_endproc" => {
                line.take(line.rest().len());
            }
            _ => self.target_directive(name, at, line)?,
        }
        Ok(())
    }

    pub(super) fn section_named(
        &mut self,
        name: &str,
        kind: SectionKind,
        group: Option<SymbolId>,
        unique: i64,
    ) -> SectionId {
        *self
            .sections
            .entry((name.to_string(), group, unique))
            .or_insert_with(|| {
                let section = self.object.add_section(name.to_string(), kind);
                if let Some(signature) = group {
                    match self
                        .object
                        .groups
                        .iter_mut()
                        .rfind(|group| group.signature == signature)
                    {
                        Some(group) => group.sections.push(section),
                        None => self.object.groups.push(Group {
                            signature,
                            sections: vec![section],
                        }),
                    }
                }
                section
            })
    }

    /// `.section NAME[, "FLAGS"[, @TYPE[, ENTRY_SIZE][, LINKED_SYMBOL][, GROUP, comdat][, unique,
    /// N]]]`
    fn section_directive(&mut self, line: &mut Cursor) -> Result<()> {
        let name = line.name_of(|character| character != ',' && !character.is_whitespace())?;
        let mut kind = kind_by_name(&name);
        let mut group = None;
        let mut unique = 0;
        if line.eat(",") {
            let at = line.at();
            let flags = line.quoted()?;
            if let Some(flag) = flags.chars().find(|&flag| !"awxMSGoR".contains(flag)) {
                return problem(at, format!("the section flag `{flag}` is not supported"));
            }
            let at = line.at();
            let section_type = if line.eat(",") {
                type_name(line)?
            } else {
                String::new()
            };
            kind = match section_type.as_str() {
                "" if !matches!(kind, SectionKind::Unloaded | SectionKind::ReadOnly) => kind,
                "nobits" => SectionKind::Zeroed,
                "init_array" => SectionKind::InitArray,
                "fini_array" => SectionKind::FiniArray,
                "note" if flags.contains('a') => SectionKind::Note,
                "" | "progbits" | "note" => kind_by_flags(&flags, kind),
                _ => {
                    return problem(
                        at,
                        format!("the section type `{section_type}` is not supported"),
                    );
                }
            };
            // Merging and link order only let a linker save room.
            for _ in flags.matches(['M', 'o']) {
                line.expect(",")?;
                line.name()?;
            }
            if flags.contains('G') {
                line.expect(",")?;
                group = Some(self.symbol_then_comma(line)?);
                line.expect("comdat")?;
            }
            if line.eat(",") {
                line.expect("unique").and_then(|()| line.expect(","))?;
                unique = self.integer(line, 0..=u32::MAX.into())? + 1;
            }
        }
        self.section = self.section_named(&name, kind, group, unique);
        Ok(())
    }

    fn mark(&mut self, line: &mut Cursor, change: fn(&mut Symbol)) -> Result<()> {
        loop {
            let symbol = self.symbols.named(&mut self.object, &line.name()?);
            change(&mut self.object[symbol]);
            if !line.eat(",") {
                return Ok(());
            }
        }
    }

    fn local(&mut self, line: &mut Cursor) -> Result<()> {
        let symbol = self.symbols.named(&mut self.object, &line.name()?);
        self.object[symbol].binding = Binding::Local;
        self.symbols.declared_local.insert(symbol);
        Ok(())
    }

    fn symbol_then_comma(&mut self, line: &mut Cursor) -> Result<SymbolId> {
        let symbol = self.symbols.named(&mut self.object, &line.name()?);
        line.expect(",").map(|()| symbol)
    }

    fn symbol_type(&mut self, line: &mut Cursor) -> Result<()> {
        let symbol = self.symbol_then_comma(line)?;
        self.object[symbol].kind = match (line.at(), type_name(line)?.as_str()) {
            (_, "function") => SymbolKind::Function,
            (_, "object") => SymbolKind::Object,
            (_, "notype") => SymbolKind::Untyped,
            (at, other) => {
                return problem(at, format!("the symbol type `{other}` is not supported"));
            }
        };
        Ok(())
    }

    pub(super) fn assign(&mut self, name: &str, at: usize, line: &mut Cursor) -> Result<()> {
        let expression = self.expression(line)?;
        let mut symbol = self.symbols.named(&mut self.object, name);
        if self.symbols.constant(symbol).is_none() {
            symbol = self.symbols.undefined(&mut self.object, name, at)?;
        }
        // What cannot be worked out yet is tried again at the end, and reported then.
        let value = self.evaluate(&expression, Time::Reading, 0);
        self.symbols.assigned.insert(
            symbol,
            value.map_or(Assigned::Pending(expression), Assigned::Known),
        );
        Ok(())
    }

    /// `NAME, SIZE[, ALIGNMENT]` of data that the linker places, or of zeroed data if the name is
    /// local.
    fn common(&mut self, directive: &str, line: &mut Cursor) -> Result<()> {
        let at = line.at();
        let name = line.name()?;
        let symbol = self.symbols.undefined(&mut self.object, &name, at)?;
        line.expect(",")?;
        let size = self.integer(line, 0..=u32::MAX.into())? as u64;
        let is_lds = directive == ".amdgpu_lds";
        let align = match is_lds {
            true if line.eat(",") => self.alignment(line)?,
            true => 4,
            // Unlike on most targets, this is a logarithm.
            false => 1 << self.optional(line, 0..=MAX_ALIGN_LOG)?.unwrap_or(0),
        };
        let is_local = directive == ".lcomm" || self.symbols.declared_local.contains(&symbol);
        self.object[symbol].place = if is_lds {
            Place::Lds { align }
        } else if is_local {
            let section = self.section_named(".bss", SectionKind::Zeroed, None, 0);
            if self.object[section].kind != SectionKind::Zeroed {
                return problem(at, "`.bss` was declared to hold data");
            }
            Place::Section {
                section,
                offset: self.object[section].append_zeros(size, align),
            }
        } else {
            Place::Common { align }
        };
        let symbol = &mut self.object[symbol];
        symbol.size = size;
        symbol.kind = SymbolKind::Object;
        if !is_local && symbol.binding == Binding::Local {
            symbol.binding = Binding::Global;
        }
        Ok(())
    }

    /// Emits what `item` makes of each entry of a list with commas.
    fn list(
        &mut self,
        line: &mut Cursor,
        item: impl Fn(&mut Self, &mut Cursor) -> Result<Vec<u8>>,
    ) -> Result<()> {
        loop {
            let at = line.at();
            let bytes = item(self, line)?;
            self.emit(&bytes, at)?;
            if !line.eat(",") {
                return Ok(());
            }
        }
    }

    fn data(&mut self, line: &mut Cursor, size: usize) -> Result<()> {
        self.list(line, |this, line| {
            let value = this.expression(line)?;
            if value.as_integer().is_some() || this.object[this.section].kind == SectionKind::Zeroed
            {
                return constant_bytes(this.constant(&value, Time::Reading)?, size, value.at);
            }
            let (section, offset) = this.here();
            this.fixups.push(Fixup {
                section,
                offset,
                field: Field::Data(size),
                value,
            });
            Ok(vec![0; size])
        })
    }

    fn floats(&mut self, line: &mut Cursor, parse: fn(&str) -> Option<Vec<u8>>) -> Result<()> {
        self.list(line, |_, line| {
            let at = line.at();
            parse(line.take_while(|character| character != ',').trim())
                .map_or_else(|| problem(at, "expected a number"), Ok)
        })
    }

    fn any_integer(&mut self, line: &mut Cursor) -> Result<i64> {
        self.integer(line, i64::MIN..=i64::MAX)
    }

    fn optional(
        &mut self,
        line: &mut Cursor,
        range: std::ops::RangeInclusive<i64>,
    ) -> Result<Option<i64>> {
        line.eat(",").then(|| self.integer(line, range)).transpose()
    }

    fn alignment(&mut self, line: &mut Cursor) -> Result<u64> {
        let at = line.at();
        let align = self.integer(line, 1..=1 << MAX_ALIGN_LOG)? as u64;
        if align.is_power_of_two() {
            Ok(align)
        } else {
            problem(at, "an alignment must be a power of two")
        }
    }

    /// Pads with the value that follows, which has `fill_size` bytes, or else with zeros or
    /// `s_nop`.
    fn align(&mut self, line: &mut Cursor, align: u64, fill_size: usize) -> Result<()> {
        let at = line.at();
        let size = self.here().1;
        let fill = self
            .optional(line, i32::MIN.into()..=u32::MAX.into())?
            .unwrap_or(0);
        let pattern = constant_bytes(fill, fill_size, at)?.into_iter().cycle();
        let mut padding: Vec<u8> = pattern
            .take((size.next_multiple_of(align) - size) as usize)
            .collect();
        if fill == 0 && self.object[self.section].kind == SectionKind::Code {
            wavekit_formats::object::fill_with_nops(&mut padding);
        }
        self.emit(&padding, at)?;
        self.object[self.section].append_zeros(0, align);
        Ok(())
    }

    fn ident(&mut self, line: &mut Cursor) -> Result<()> {
        let section = self.section_named(".comment", SectionKind::UnloadedStrings, None, 0);
        let outer = std::mem::replace(&mut self.section, section);
        let start = if self.here().1 == 0 {
            vec![0]
        } else {
            Vec::new()
        };
        self.emit(&[start, line.string()?, vec![0]].concat(), line.at())?;
        self.section = outer;
        Ok(())
    }
}

/// Such as `@progbits`.
fn type_name(line: &mut Cursor) -> Result<String> {
    _ = line.eat("@") || line.eat("%");
    Ok(line.name()?.into_owned())
}

fn kind_by_name(name: &str) -> SectionKind {
    match name.split('.').nth(1) {
        _ if !name.starts_with('.') => SectionKind::Unloaded,
        Some("text") => SectionKind::Code,
        Some("rodata") => SectionKind::ReadOnly,
        Some("data") => SectionKind::Data,
        Some("bss") => SectionKind::Zeroed,
        Some("init_array") => SectionKind::InitArray,
        Some("fini_array") => SectionKind::FiniArray,
        _ => SectionKind::Unloaded,
    }
}

/// The flags add to those that the name implies.
fn kind_by_flags(flags: &str, by_name: SectionKind) -> SectionKind {
    match flags.contains('a') || by_name.is_loaded() {
        true if flags.contains('x') || by_name == SectionKind::Code => SectionKind::Code,
        true if flags.contains('w') || by_name.is_writable() => SectionKind::Data,
        true => SectionKind::ReadOnly,
        false if flags.contains('M') && flags.contains('S') => SectionKind::UnloadedStrings,
        false => SectionKind::Unloaded,
    }
}

/// The value must fit, either signed or unsigned.
pub fn constant_bytes(value: i64, size: usize, at: usize) -> Result<Vec<u8>> {
    let bits = 8 * size as u32;
    if !(-(1i128 << (bits - 1))..1 << bits).contains(&value.into()) {
        return problem(at, format!("{value} does not fit in {bits} bits"));
    }
    Ok(value.to_le_bytes()[..size].to_vec())
}
