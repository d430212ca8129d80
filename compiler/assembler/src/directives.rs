//! The directives that any ELF assembler has: symbols and data.

use gimli::leb128::write::Leb128;
use wavekit_formats::object::{
    Binding, Place, RelocationKind, SectionKind, Symbol, SymbolId, SymbolKind, Visibility,
};
use wavekit_isa::syntax::Cursor;

use super::evaluate::Time;
use super::instruction::field_with_suffix;
use super::sections::type_name;
use super::symbols::Assigned;
use super::{Assembler, Field, Fixup, Result, StatedRelocation, problem};

const MAX_ALIGN_LOG: i64 = 21;

/// What follows `.cfi_` in the directives that tell a debugger how to find a function's caller. They
/// change no code, and no table is written from them.
#[rustfmt::skip]
const FRAME_DIRECTIVES: [&str; 23] = [
    "sections", "startproc", "endproc", "def_cfa", "def_cfa_offset", "def_cfa_register", "adjust_cfa_offset",
    "offset", "rel_offset", "val_offset", "register", "restore", "undefined", "same_value", "remember_state",
    "restore_state", "return_column", "escape", "llvm_def_aspace_cfa", "llvm_register_pair",
    "llvm_vector_registers", "llvm_vector_offset", "llvm_vector_register_mask",
];

impl Assembler {
    pub(super) fn directive(&mut self, name: &str, at: usize, line: &mut Cursor) -> Result<()> {
        match name {
            ".text" | ".data" | ".bss" | ".rodata" | ".section" | ".pushsection"
            | ".popsection" | ".previous" => self.choose_section(name, at, line)?,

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
            // Whatever is not defined is taken to be elsewhere anyway.
            ".extern" => self.mark(line, |_| {})?,
            ".set" | ".equ" | ".equiv" => {
                let at = line.at();
                let symbol = line.name()?;
                if name == ".equiv" {
                    self.symbols.undefined(&mut self.object, &symbol, at)?;
                }
                line.expect(",")?;
                self.assign(&symbol, at, line)?;
            }
            ".comm" | ".lcomm" | ".amdgpu_lds" => self.common(name, line)?,

            ".byte" => self.data(line, 1)?,
            ".short" | ".hword" | ".value" | ".2byte" => self.data(line, 2)?,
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
            ".p2align" | ".p2alignw" | ".p2alignl" => {
                let align = 1 << self.integer(line, 0..=MAX_ALIGN_LOG)?;
                self.align(line, align, fill_size(name))?;
            }
            ".align" | ".balign" | ".balignw" | ".balignl" => {
                let align = self.alignment(line)?;
                self.align(line, align, fill_size(name))?;
            }
            ".org" => self.advance(line)?,
            ".reloc" => self.stated_relocation(line)?,

            ".ident" => self.ident(line)?,
            ".file" => self.file_directive(line)?,
            ".loc" => self.loc_directive(line)?,
            // Hints for optimisations that our linker does not make.
            ".addrsig" | ".addrsig_sym" | ".no_dead_strip" => _ = line.take_rest(),
            _ if name
                .strip_prefix(".cfi_")
                .is_some_and(|rest| FRAME_DIRECTIVES.contains(&rest)) =>
            {
                _ = line.take_rest()
            }
            _ => self.target_directive(name, at, line)?,
        }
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

    pub(super) fn symbol_then_comma(&mut self, line: &mut Cursor) -> Result<SymbolId> {
        let symbol = self.symbols.named(&mut self.object, &line.name()?);
        line.expect(",").map(|()| symbol)
    }

    fn symbol_type(&mut self, line: &mut Cursor) -> Result<()> {
        let symbol = self.symbols.named(&mut self.object, &line.name()?);
        line.eat(",");
        self.object[symbol].kind = match (line.at(), type_name(line)?.as_str()) {
            (_, "function" | "STT_FUNC") => SymbolKind::Function,
            (_, "object" | "STT_OBJECT") => SymbolKind::Object,
            (_, "notype" | "STT_NOTYPE") => SymbolKind::Untyped,
            (at, other) => {
                return problem(at, format!("the symbol type `{other}` is not supported"));
            }
        };
        Ok(())
    }

    pub(super) fn assign(&mut self, name: &str, at: usize, line: &mut Cursor) -> Result<()> {
        let expression = self.expression(line)?;
        let symbol = self.symbols.assignable(&mut self.object, name, at)?;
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
            let value = this.expression_with_suffix(line)?;
            let field = value.suffix.map_or(Field::Data(size), field_with_suffix);
            field.expect_size(size, value.at)?;
            if value.as_integer().is_some() || this.object[this.section].kind == SectionKind::Zeroed
            {
                return constant_bytes(this.constant(&value, Time::Reading)?, size, value.at);
            }
            let (section, offset) = this.here();
            this.fixups.push(Fixup {
                section,
                offset,
                field,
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

    pub(super) fn any_integer(&mut self, line: &mut Cursor) -> Result<i64> {
        self.integer(line, i64::MIN..=i64::MAX)
    }

    pub(super) fn optional(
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

    /// `.org OFFSET[, BYTE]` fills the section up to an offset.
    fn advance(&mut self, line: &mut Cursor) -> Result<()> {
        let target = self.expression(line)?;
        let value = self.evaluate(&target, Time::Reading, 0)?;
        let (here, size) = self.here();
        let start = match (
            value.plus.map(|label| self.object[label].place),
            value.minus,
        ) {
            (None, None) => 0,
            (Some(Place::Section { section, offset }), None) if section == here => offset,
            _ => return problem(target.at, "expected a number or a label of this section"),
        };
        let Some(count) = start
            .checked_add_signed(value.offset)
            .and_then(|end| end.checked_sub(size))
        else {
            return problem(target.at, "`.org` cannot go back");
        };
        let byte = self.optional(line, -128..=255)?.unwrap_or(0);
        self.repeat(&[byte as u8], count, target.at).map(drop)
    }

    /// `.reloc OFFSET, KIND[, VALUE]`
    fn stated_relocation(&mut self, line: &mut Cursor) -> Result<()> {
        let offset = self.expression(line)?;
        line.expect(",")?;
        let before = *line;
        let kind = match line.word() {
            "BFD_RELOC_NONE" => RelocationKind::None,
            "BFD_RELOC_32" => RelocationKind::Abs32,
            "BFD_RELOC_64" => RelocationKind::Abs64,
            name => RelocationKind::from_name(name)
                .ok_or_else(|| before.expected("a relocation such as R_AMDGPU_ABS32"))?,
        };
        let value = line.eat(",").then(|| self.expression(line)).transpose()?;
        self.relocations.push(StatedRelocation {
            section: self.section,
            offset,
            kind,
            value,
        });
        Ok(())
    }

    /// `[, [VALUE][, MOST]]` pads with a value of `fill_size` bytes, or else with zeros or `s_nop`.
    /// If that would take more than `MOST` bytes, it does not pad at all.
    fn align(&mut self, line: &mut Cursor, align: u64, fill_size: usize) -> Result<()> {
        let at = line.at();
        let size = self.here().1;
        let has_fill = line.eat(",") && !line.at_end() && !line.rest().starts_with(',');
        let fill = if has_fill {
            self.integer(line, i32::MIN.into()..=u32::MAX.into())?
        } else {
            0
        };
        let most = self.optional(line, 0..=i64::MAX)?.filter(|&most| most > 0);
        let section = &mut self.object[self.section];
        section.align = section.align.max(align);
        if most.is_some_and(|most| size.next_multiple_of(align) - size > most as u64) {
            return Ok(());
        }
        let pattern = constant_bytes(fill, fill_size, at)?.into_iter().cycle();
        let mut padding: Vec<u8> = pattern
            .take((size.next_multiple_of(align) - size) as usize)
            .collect();
        if fill == 0 && self.object[self.section].kind == SectionKind::Code {
            wavekit_formats::object::fill_with_nops(&mut padding);
        }
        self.emit(&padding, at).map(drop)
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

/// The bytes of the value that an alignment directive pads with.
fn fill_size(directive: &str) -> usize {
    match directive {
        ".p2alignw" | ".balignw" => 2,
        ".p2alignl" | ".balignl" => 4,
        _ => 1,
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
