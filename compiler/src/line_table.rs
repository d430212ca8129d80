//! DWARF's table of the source line that each address comes from: the section `.debug_line`.

use std::collections::BTreeMap;

use wavekit_formats::object::SectionId;

// DWARF's standard opcodes, and the number of operands of each.
const COPY: u8 = 1;
const ADVANCE_PC: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const SET_FILE: u8 = 4;
const SET_COLUMN: u8 = 5;
const NEGATE_STMT: u8 = 6;
pub const SET_BASIC_BLOCK: u8 = 7;
pub const SET_PROLOGUE_END: u8 = 10;
pub const SET_EPILOGUE_BEGIN: u8 = 11;
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];

// Extended opcodes, each behind a zero and a length.
const END_SEQUENCE: u8 = 1;
const SET_ADDRESS: u8 = 2;
pub const SET_DISCRIMINATOR: u8 = 4;

pub fn leb128(mut value: i128, signed: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    while !(if signed { -64..64 } else { 0..128 }).contains(&value) {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8 & 0x7f);
    bytes
}

pub fn extended(opcode: u8, operand: &[u8]) -> Vec<u8> {
    [&[0, operand.len() as u8 + 1, opcode], operand].concat()
}

#[derive(Default)]
pub struct LineTable {
    /// The folder and name of each file. Only DWARF 5 has a file 0.
    pub files: BTreeMap<i64, [Vec<u8>; 2]>,
    /// Of the rows to come.
    pub is_not_statement: bool,
    sequences: BTreeMap<SectionId, Sequence>,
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

impl LineTable {
    /// A section's rows come in the order of their addresses. `flags` are opcodes.
    pub fn add_row(&mut self, (section, address): (SectionId, u64), [file, line, column]: [i64; 3], flags: &[u8]) {
        let sequence = self.sequences.entry(section).or_default();
        sequence.advance_to(address);
        sequence.push(ADVANCE_LINE, line - 1 - sequence.lines_advanced);
        sequence.lines_advanced = line - 1;
        sequence.push(SET_FILE, file);
        sequence.push(SET_COLUMN, column);
        sequence.program.extend(flags);
        if std::mem::replace(&mut sequence.is_not_statement, self.is_not_statement) != self.is_not_statement {
            sequence.program.push(NEGATE_STMT);
        }
        sequence.program.push(COPY);
    }

    /// The bytes, and where in them the address of each section must go.
    pub fn encode(self, size_of: impl Fn(SectionId) -> u64) -> (Vec<u8>, Vec<(u64, SectionId)>) {
        let (mut unit, mut addresses) = ([vec![0; 4], self.header()].concat(), Vec::new());
        for (section, mut sequence) in self.sequences {
            unit.extend(extended(SET_ADDRESS, &[0; 8]));
            addresses.push((unit.len() as u64 - 8, section));
            sequence.advance_to(size_of(section));
            unit.extend(sequence.program.into_iter().chain(extended(END_SEQUENCE, &[])));
        }
        let length = unit.len() as u32 - 4;
        unit[..4].copy_from_slice(&length.to_le_bytes());
        (unit, addresses)
    }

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
