//! `.file` and `.loc`, from which an assembler has to make `.debug_line`.
//!
//! The rest of the debug information arrives as plain data and refers to files by number, so the numbers are kept.

use wavekit_formats::object::SectionKind;

use super::expression::Expression;
use super::line::Line;
use super::{Assembler, Field, Fixup, Result, problem, symbols};
use crate::line_table::{SET_BASIC_BLOCK, SET_DISCRIMINATOR, SET_EPILOGUE_BEGIN, SET_PROLOGUE_END, extended, leb128};

const MAX_FILES: i64 = 1 << 16;

impl Assembler {
    /// `.file NUMBER ["FOLDER"] "NAME" [md5 SUM]`, or `.file "NAME"`, which only names the source.
    pub(super) fn file_directive(&mut self, line: &mut Line) -> Result<()> {
        if line.rest().starts_with('"') {
            return line.string().map(drop);
        }
        let number = self.integer(line, 0..=MAX_FILES)?;
        let first = line.string()?;
        let entry = if line.rest().starts_with('"') { [first, line.string()?] } else { [Vec::new(), first] };
        self.line_table.files.insert(number, entry);
        // The checksum is optional in DWARF, and is left out.
        if line.eat("md5") {
            line.name()?;
        }
        Ok(())
    }

    /// `.loc FILE LINE [COLUMN] [FLAG]...`
    pub(super) fn loc_directive(&mut self, line: &mut Line) -> Result<()> {
        let number = |this: &mut Self, line: &mut Line| this.integer(line, 0..=u32::MAX.into());
        let (at, file, source_line) = (line.at(), number(self, line)?, number(self, line)?);
        if !self.line_table.files.contains_key(&file) {
            return problem(at, format!("there is no `.file {file}` before this"));
        }
        let column =
            if line.rest().starts_with(|first: char| first.is_ascii_digit()) { number(self, line)? } else { 0 };
        let mut flags = Vec::new();
        while !line.is_empty() {
            match (line.at(), &*line.name()?) {
                (_, "basic_block") => flags.push(SET_BASIC_BLOCK),
                (_, "prologue_end") => flags.push(SET_PROLOGUE_END),
                (_, "epilogue_begin") => flags.push(SET_EPILOGUE_BEGIN),
                (_, "is_stmt") => self.line_table.is_not_statement = self.integer(line, 0..=1)? == 0,
                (_, "discriminator") => {
                    flags.extend(extended(SET_DISCRIMINATOR, &leb128(number(self, line)?.into(), false)))
                }
                (at, other) => return problem(at, format!("`{other}` is not supported in `.loc`")),
            }
        }
        let here = self.here();
        self.line_table.add_row(here, [file, source_line, column], &flags);
        Ok(())
    }

    pub(super) fn finish_line_table(&mut self) -> Result<()> {
        let table = std::mem::take(&mut self.line_table);
        if table.files.is_empty() {
            return Ok(());
        }
        self.section = self.section_named(".debug_line", SectionKind::Unloaded, None, 0);
        let (start, (unit, addresses)) = (self.here().1, table.encode(|section| self.object[section].size()));
        for (offset, section) in addresses {
            let value = Expression::sum(symbols::anonymous(&mut self.object, (section, 0)), 0, 0);
            self.fixups.push(Fixup { section: self.section, offset: start + offset, field: Field::Data(8), value });
        }
        self.emit(&unit, 0).map(drop)
    }
}
