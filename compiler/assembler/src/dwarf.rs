//! DWARF's table of the source line that each address comes from, written by `gimli`.
//!
//! The assembler fills it from `.file` and `.loc`, and the compiler from its own locations.

use std::collections::{BTreeMap, HashMap, HashSet};

use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, FileId, LineProgram, LineString, RelocateWriter,
    RelocationTarget, Sections,
};
use gimli::{Encoding, LineEncoding, LittleEndian};
use wavekit_formats::Object;
use wavekit_formats::object::{
    Binding, Place, Relocation, RelocationKind, SectionId, SectionKind, Symbol,
};

/// Why writing cannot fail: it goes to memory, and has only forms that every version knows.
const WRITABLE: &str = "a line table can be written";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceFile {
    pub folder: Vec<u8>,
    pub name: Vec<u8>,
}

/// Where the code from one address on comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    /// A key of [`LineTable::files`].
    pub file: u32,
    /// 0 for code that belongs to no line.
    pub line: u32,
    pub column: u32,
    pub is_statement: bool,
    pub starts_basic_block: bool,
    pub ends_prologue: bool,
    pub starts_epilogue: bool,
    pub discriminator: u32,
}

impl Row {
    pub fn new(file: u32, line: u32, column: u32) -> Row {
        Row {
            file,
            line,
            column,
            is_statement: true,
            starts_basic_block: false,
            ends_prologue: false,
            starts_epilogue: false,
            discriminator: 0,
        }
    }
}

#[derive(Default)]
pub struct LineTable {
    /// The numbers are kept, since other debug information may use them. Only DWARF 5 has a file 0.
    pub files: BTreeMap<u32, SourceFile>,
    rows: BTreeMap<SectionId, Vec<(u64, Row)>>,
}

impl LineTable {
    /// A section's rows come in the order of their offsets.
    pub fn add_row(&mut self, section: SectionId, offset: u64, row: Row) {
        self.rows.entry(section).or_default().push((offset, row));
    }

    /// Adds the table to `.debug_line`, for an object that has its own `.debug_info` or needs none.
    pub fn write(&self, object: &mut Object) {
        if self.files.is_empty() {
            return;
        }
        let program = self.program(object);
        let mut strings = DwarfUnit::new(program.encoding());
        let mut sections = Sections::new(SectionWriter::new());
        program
            .write(
                &mut sections.debug_line,
                program.encoding(),
                &mut strings.line_strings,
                &mut strings.strings,
            )
            .expect(WRITABLE);
        add_sections(object, &sections);
    }

    /// Also adds the compilation unit by which a debugger finds the table. It covers all of `code`.
    pub fn write_with_unit(&self, object: &mut Object, code: SectionId) {
        let Some(first) = self.files.values().next() else {
            return;
        };
        let program = self.program(object);
        let mut dwarf = DwarfUnit::new(program.encoding());
        dwarf.unit.line_program = program;
        let root = dwarf.unit.root();
        let unit = dwarf.unit.get_mut(root);
        unit.set(
            gimli::DW_AT_name,
            AttributeValue::String(c_string(&first.name)),
        );
        unit.set(gimli::DW_AT_low_pc, AttributeValue::Address(start_of(code)));
        unit.set(
            gimli::DW_AT_high_pc,
            AttributeValue::Udata(object[code].size()),
        );
        let mut sections = Sections::new(SectionWriter::new());
        dwarf.write(&mut sections).expect(WRITABLE);
        add_sections(object, &sections);
    }

    fn program(&self, object: &Object) -> LineProgram {
        let file_zero = self.files.get(&0);
        let version = if file_zero.is_some() { 5 } else { 4 };
        let encoding = Encoding {
            format: gimli::Format::Dwarf32,
            version,
            address_size: 8,
        };
        let SourceFile { folder, name } = file_zero.cloned().unwrap_or_default();
        let [folder, name] = [folder, name].map(|text| LineString::String(c_string(&text)));
        let mut program =
            LineProgram::new(encoding, LineEncoding::default(), folder, None, name, None);
        let file_ids = self.add_files(&mut program);
        for (&section, rows) in &self.rows {
            program.begin_sequence(Some(start_of(section)));
            for &(offset, row) in rows {
                let next = program.row();
                next.address_offset = offset;
                next.file = file_ids[&row.file];
                next.line = row.line.into();
                next.column = row.column.into();
                next.is_statement = row.is_statement;
                next.basic_block = row.starts_basic_block;
                next.prologue_end = row.ends_prologue;
                next.epilogue_begin = row.starts_epilogue;
                next.discriminator = row.discriminator.into();
                program.generate_row();
            }
            program.end_sequence(object[section].size());
        }
        program
    }

    /// `gimli` numbers the files as they come, and merges equal ones. So a gap is filled with a
    /// nameless file, and a file that comes again has its folder spelt differently.
    fn add_files(&self, program: &mut LineProgram) -> BTreeMap<u32, FileId> {
        let mut ids: BTreeMap<u32, FileId> =
            (0..).zip(program.files().map(|(id, ..)| id)).collect();
        let mut taken: HashSet<FileId> = ids.values().copied().collect();
        let mut spellings: HashMap<SourceFile, u32> = HashMap::new();
        let last = self.files.keys().copied().max().unwrap_or(0);
        for number in 1..=last {
            let file = self.files.get(&number).cloned().unwrap_or_default();
            let spelling = spellings.entry(file.clone()).or_default();
            while !ids.contains_key(&number) {
                let folder =
                    program.add_directory(LineString::String(respell(&file.folder, *spelling)));
                let id = program.add_file(LineString::String(c_string(&file.name)), folder, None);
                if taken.insert(id) {
                    ids.insert(number, id);
                }
                *spelling += 1;
            }
        }
        ids
    }
}

/// The `nth` way to write a folder: `a`, `a/`, `a/.`, `a//`, and so on.
fn respell(folder: &[u8], mut nth: u32) -> Vec<u8> {
    let mut text = c_string(folder);
    while nth > 0 {
        nth -= 1;
        text.extend_from_slice(if nth.is_multiple_of(2) { b"/" } else { b"/." });
        nth /= 2;
    }
    text
}

/// In DWARF a zero byte ends a string, and an empty string ends a list.
fn c_string(text: &[u8]) -> Vec<u8> {
    if text.is_empty() {
        return b".".to_vec();
    }
    text.split(|&byte| byte == 0)
        .collect::<Vec<_>>()
        .join(&b"\\0"[..])
}

/// Each of the symbols that `gimli` sees is the start of a section.
fn start_of(section: SectionId) -> Address {
    Address::Symbol {
        symbol: section.0 as usize,
        addend: 0,
    }
}

#[derive(Clone)]
struct SectionWriter {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<gimli::write::Relocation>,
}

impl SectionWriter {
    fn new() -> SectionWriter {
        SectionWriter {
            bytes: EndianVec::new(LittleEndian),
            relocations: Vec::new(),
        }
    }
}

impl RelocateWriter for SectionWriter {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: gimli::write::Relocation) {
        self.relocations.push(relocation);
    }
}

/// Appends each section that has bytes to the object's section of that name.
fn add_sections(object: &mut Object, sections: &Sections<SectionWriter>) {
    let mut written = Vec::new();
    let Ok(()) = sections.for_each(|id, writer| {
        if !writer.bytes.slice().is_empty() {
            let section = section_named(object, id.name());
            written.push((
                id,
                writer,
                section,
                object[section].append(writer.bytes.slice(), 1),
            ));
        }
        Ok::<(), std::convert::Infallible>(())
    });
    for &(_, writer, section, start) in &written {
        for relocation in &writer.relocations {
            let place = match relocation.target {
                RelocationTarget::Symbol(index) => Place::Section {
                    section: SectionId(index as u32),
                    offset: 0,
                },
                RelocationTarget::Section(target) => {
                    let &(.., section, offset) = written
                        .iter()
                        .find(|(id, ..)| *id == target)
                        .expect(WRITABLE);
                    Place::Section { section, offset }
                }
            };
            let symbol = object.add_symbol(Symbol {
                name: ".L".into(),
                place,
                binding: Binding::Local,
                ..Symbol::default()
            });
            let kind = if relocation.size == 8 {
                RelocationKind::Abs64
            } else {
                RelocationKind::Abs32
            };
            let offset = start + relocation.offset as u64;
            object[section].relocations.push(Relocation {
                offset,
                kind,
                symbol,
                addend: relocation.addend,
            });
        }
    }
}

fn section_named(object: &mut Object, name: &'static str) -> SectionId {
    match object
        .sections
        .iter()
        .position(|section| section.name == name && section.kind == SectionKind::Unloaded)
    {
        Some(index) => SectionId(index as u32),
        None => object.add_section(name, SectionKind::Unloaded),
    }
}
