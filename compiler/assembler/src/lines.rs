//! `.file` and `.loc`, from which an assembler has to make `.debug_line`.
//!
//! The rest of the debug information arrives as plain data and refers to files by number, so the
//! numbers are kept.

use wavekit_isa::syntax::Cursor;

use super::dwarf::{Row, SourceFile};
use super::{Assembler, Result, problem};

const MAX_FILES: i64 = 1 << 16;

impl Assembler {
    /// `.file NUMBER ["FOLDER"] "NAME" [md5 SUM]`, or `.file "NAME"`, which only names the source.
    pub(super) fn file_directive(&mut self, line: &mut Cursor) -> Result<()> {
        if line.rest().starts_with('"') {
            return line.string().map(drop);
        }
        let number = self.integer(line, 0..=MAX_FILES)?;
        let first = line.string()?;
        let file = if line.rest().starts_with('"') {
            SourceFile {
                folder: first,
                name: line.string()?,
            }
        } else {
            SourceFile {
                folder: Vec::new(),
                name: first,
            }
        };
        self.line_table.files.insert(number as u32, file);
        // The checksum is optional in DWARF, and is left out.
        if line.eat("md5") {
            line.name()?;
        }
        Ok(())
    }

    /// `.loc FILE LINE [COLUMN] [FLAG]...`
    pub(super) fn loc_directive(&mut self, line: &mut Cursor) -> Result<()> {
        let at = line.at();
        let file = self.word(line)?;
        let mut row = Row::new(file, self.word(line)?, 0);
        if !self.line_table.files.contains_key(&file) {
            return problem(at, format!("there is no `.file {file}` before this"));
        }
        if line
            .rest()
            .starts_with(|first: char| first.is_ascii_digit())
        {
            row.column = self.word(line)?;
        }
        while !line.at_end() {
            match (line.at(), &*line.name()?) {
                (_, "basic_block") => row.starts_basic_block = true,
                (_, "prologue_end") => row.ends_prologue = true,
                (_, "epilogue_begin") => row.starts_epilogue = true,
                (_, "is_stmt") => self.is_statement = self.integer(line, 0..=1)? == 1,
                (_, "discriminator") => row.discriminator = self.word(line)?,
                (at, other) => return problem(at, format!("`{other}` is not supported in `.loc`")),
            }
        }
        let (section, offset) = self.here();
        self.line_table.add_row(
            section,
            offset,
            Row {
                is_statement: self.is_statement,
                ..row
            },
        );
        Ok(())
    }

    fn word(&mut self, line: &mut Cursor) -> Result<u32> {
        Ok(self.integer(line, 0..=u32::MAX.into())? as u32)
    }
}
