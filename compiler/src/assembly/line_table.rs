//! `.file` and `.loc`, from which an assembler has to make `.debug_line`.
//!
//! The rest of the debug information arrives as plain data and refers to files by number, so the numbers are kept.

use std::collections::BTreeMap;

use wavekit_formats::object::{SectionId, SectionKind};

use super::directives::leb128;
use super::expression::Expression;
use super::line::Line;
use super::{Assembler, Field, Fixup, Result, problem, symbols};

const MAX_FILES: i64 = 1 << 16;

// DWARF's standard opcodes, and the number of operands of each.
const COPY: u8 = 1;
const ADVANCE_PC: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const SET_FILE: u8 = 4;
const SET_COLUMN: u8 = 5;
const NEGATE_STMT: u8 = 6;
const SET_BASIC_BLOCK: u8 = 7;
const SET_PROLOGUE_END: u8 = 10;
const SET_EPILOGUE_BEGIN: u8 = 11;
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];

// Extended opcodes, each behind a zero and a length.
const END_SEQUENCE: u8 = 1;
const SET_ADDRESS: u8 = 2;
const SET_DISCRIMINATOR: u8 = 4;

#[derive(Default)]
pub struct LineTable {
    /// The folder and name of each file. Only DWARF 5 has a file 0.
    files: BTreeMap<i64, [Vec<u8>; 2]>,
    sequences: BTreeMap<SectionId, Sequence>,
    is_not_statement: bool,
}

/// The rows of one section, as instructions for DWARF's state machine, and the state that they leave it in.
#[derive(Default)]
struct Sequence {
    program: Vec<u8>,
    address: u64,
    lines_advanced: i64,
    is_not_statement: bool,
}

impl Sequence {
    fn push(&mut self, opcode: u8, operand: i64) {
        self.program.push(opcode);
        self.program.extend(leb128(operand.into(), opcode == ADVANCE_LINE));
    }

    fn advance_to(&mut self, address: u64) {
        self.push(ADVANCE_PC, (address - self.address) as i64);
        self.address = address;
    }
}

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

        let (section, address) = self.here();
        let sequence = self.line_table.sequences.entry(section).or_default();
        sequence.advance_to(address);
        sequence.push(ADVANCE_LINE, source_line - 1 - sequence.lines_advanced);
        sequence.lines_advanced = source_line - 1;
        sequence.push(SET_FILE, file);
        sequence.push(SET_COLUMN, column);
        if sequence.is_not_statement != self.line_table.is_not_statement {
            sequence.is_not_statement = self.line_table.is_not_statement;
            flags.push(NEGATE_STMT);
        }
        sequence.program.extend(flags.into_iter().chain([COPY]));
        Ok(())
    }

    pub(super) fn finish_line_table(&mut self) -> Result<()> {
        let table = std::mem::take(&mut self.line_table);
        if table.files.is_empty() {
            return Ok(());
        }
        self.section = self.section_named(".debug_line", SectionKind::Unloaded, None, 0);
        let start = self.here().1;
        let mut unit = [vec![0; 4], table.header()].concat();
        for (section, mut sequence) in table.sequences {
            unit.extend(extended(SET_ADDRESS, &[0; 8]));
            let value = Expression::sum(symbols::anonymous(&mut self.object, (section, 0)), 0, 0);
            let offset = start + unit.len() as u64 - 8;
            self.fixups.push(Fixup { section: self.section, offset, field: Field::Data(8), value });
            sequence.advance_to(self.object[section].size());
            unit.extend(sequence.program.into_iter().chain(extended(END_SEQUENCE, &[])));
        }
        let length = unit.len() as u32 - 4;
        unit[..4].copy_from_slice(&length.to_le_bytes());
        self.emit(&unit, 0).map(drop)
    }
}

fn extended(opcode: u8, operand: &[u8]) -> Vec<u8> {
    [&[0, operand.len() as u8 + 1, opcode], operand].concat()
}

impl LineTable {
    /// From the version on. Each file gets a folder of its own, with its own number.
    fn header(&self) -> Vec<u8> {
        const PATH_AS_STRING: [u8; 2] = [0x01, 0x08];
        const FOLDER_AS_NUMBER: [u8; 2] = [0x02, 0x0f];
        let is_version_5 = self.files.contains_key(&0);
        let numbers = i64::from(!is_version_5)..=self.files.keys().copied().max().unwrap_or(0);
        let count = leb128(numbers.clone().count() as i128, false);
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        for number in numbers {
            let [folder, name] = self.files.get(&number).cloned().unwrap_or_default().map(|text| match text[..] {
                [] => b".\0".to_vec(),
                _ => [text, vec![0]].concat(),
            });
            folders.extend(folder);
            files.extend(name.into_iter().chain(leb128(number.into(), false)));
            files.extend(if is_version_5 { &[][..] } else { &[0, 0] });
        }
        let lists = match is_version_5 {
            true => {
                [&[1][..], &PATH_AS_STRING, &count, &folders, &[2], &PATH_AS_STRING, &FOLDER_AS_NUMBER, &count, &files]
                    .concat()
            }
            false => [&folders[..], &[0], &files, &[0]].concat(),
        };
        // The step of an address, operations in an instruction, `is_stmt`, and a range of special opcodes, unused.
        let settings = [1, 1, 1, 0, 1, OPERAND_COUNTS.len() as u8 + 1];
        let body = [&settings[..], &OPERAND_COUNTS, &lists].concat();
        let version: &[u8] = if is_version_5 { &[5, 0, 8, 0] } else { &[4, 0] };
        [version, &(body.len() as u32).to_le_bytes(), &body].concat()
    }
}
