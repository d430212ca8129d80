//! Gives everything an address and writes the file.
//!
//! There are three segments: read-only (with the headers and the note, at address 0), code, and
//! writable. They are packed in the file, and each lies a page further from its file offset than
//! the last, so they share no page in memory.

use object::elf;
use object::write::elf::{ProgramHeader, SectionHeader};
use wavekit_formats::elf_writer::{self, ENCODER, ElfWriter, SymbolTable, segment_of};
use wavekit_formats::metadata::Outline;
use wavekit_formats::object::{
    Binding, Place, SectionId, SectionKind, Symbol, SymbolId, SymbolKind, Visibility,
    fill_with_nops,
};
use wavekit_isa::{CodeObjectVersion, Target};

use crate::Error;
use crate::files::File;
use crate::layout::OutputSection;
use crate::relocate::{GOT_ENTRY_SIZE, Needs, Relocator};
use crate::symbols::{SymbolRef, Symbols};

pub struct Program<'a> {
    pub files: Vec<File<'a>>,
    pub symbols: Symbols<'a>,
    pub needs: Needs,
    pub layout: Vec<OutputSection>,
    pub outline: Outline<'a>,
    /// That of each of the metadata's kernels.
    pub descriptors: Vec<SymbolRef>,
    /// The static LDS that each kernel had before the linker placed any.
    pub compiled_lds: Vec<u32>,
    pub target: Target,
    pub version: CodeObjectVersion,
}

/// The program headers of a file that has no code.
const SEGMENTS_WITHOUT_CODE: usize = 4;
const PAGE_SIZE: u64 = 4096;
const DYNAMIC_ENTRIES: usize = 9;

/// The indices of the sections that the linker makes itself.
struct Tables {
    note: u32,
    dynsym: u32,
    dynstr: u32,
    hash: u32,
    relocations: Option<u32>,
    dynamic: u32,
    got: Option<u32>,
}

/// The file, while its sections are being placed.
struct Placer<'p> {
    program: &'p Program<'p>,
    writer: ElfWriter,
    page_size: u64,
    segments: Vec<ProgramHeader>,
    /// The section index of each of the program's output sections.
    indices: Vec<u32>,
}

pub fn write<'p>(program: &'p Program<'p>) -> Result<Vec<u8>, Error> {
    let (locals, exports) = listed_symbols(program);
    let has_code = program
        .layout
        .iter()
        .any(|output| output.kind == SectionKind::Code);
    let mut placer = Placer {
        program,
        writer: ElfWriter::new(if has_code {
            SEGMENTS_WITHOUT_CODE + 1
        } else {
            SEGMENTS_WITHOUT_CODE
        }),
        page_size: program
            .layout
            .iter()
            .map(|output| output.align)
            .fold(PAGE_SIZE, u64::max),
        segments: Vec::new(),
        indices: vec![0; program.layout.len()],
    };
    let tables = placer.place_all(&exports);
    let Placer {
        mut writer,
        mut segments,
        indices,
        ..
    } = placer;

    let mut addresses: Vec<Vec<u64>> = program
        .files
        .iter()
        .map(|file| vec![0; file.object.sections.len()])
        .collect();
    let mut homes: Vec<Vec<u32>> = addresses
        .iter()
        .map(|sections| vec![0; sections.len()])
        .collect();
    for (output, &index) in program.layout.iter().zip(&indices) {
        for piece in &output.pieces {
            addresses[piece.file][piece.section.0 as usize] =
                writer.header_mut(index).sh_addr + piece.offset;
            homes[piece.file][piece.section.0 as usize] = index;
        }
    }
    let placed = |(file, mut symbol): Listed<'p>| {
        if let Place::Section {
            section: SectionId(id),
            offset,
        } = symbol.place
        {
            let offset = addresses[file][id as usize] + offset;
            symbol.place = Place::Section {
                section: SectionId(homes[file][id as usize]),
                offset,
            };
        }
        symbol
    };
    let [locals, exports]: [Vec<Symbol>; 2] =
        [locals, exports].map(|symbols| symbols.into_iter().map(placed).collect());

    let anchor =
        exports
            .iter()
            .zip(1..)
            .find_map(|(symbol, index)| match (symbol.kind, symbol.place) {
                (SymbolKind::Function | SymbolKind::Object, Place::Section { offset, .. }) => {
                    Some((index, offset))
                }
                _ => None,
            });
    let mut relocator = Relocator {
        files: &program.files,
        symbols: &program.symbols,
        needs: &program.needs,
        addresses: &addresses,
        got_address: tables.got.map_or(0, |got| writer.header_mut(got).sh_addr),
        anchor,
        dynamic: Vec::new(),
    };
    if let Some(got) = tables.got {
        relocator.fill_got(writer.data_mut(got));
    }
    for (output, &index) in program
        .layout
        .iter()
        .zip(&indices)
        .filter(|(output, _)| output.kind != SectionKind::Zeroed)
    {
        copy_pieces(output, writer.data_mut(index), &mut relocator)?;
    }
    if let Some(relocations) = tables.relocations {
        writer
            .data_mut(relocations)
            .copy_from_slice(&relocator.dynamic);
    }

    let dynsym = symbol_table(&exports);
    writer
        .data_mut(tables.dynsym)
        .copy_from_slice(dynsym.entries());
    writer
        .data_mut(tables.dynstr)
        .copy_from_slice(dynsym.names());
    write_dynamic(&mut writer, &tables);
    writer.add_symbol_table(&symbol_table(locals.iter().chain(&exports)));

    segments.push(segment_of(
        writer.header_mut(tables.dynamic),
        elf::PT_DYNAMIC,
        elf::PF_R | elf::PF_W,
    ));
    segments.push(segment_of(
        writer.header_mut(tables.note),
        elf::PT_NOTE,
        elf::PF_R,
    ));
    Ok(writer.finish(elf::ET_DYN, program.target, program.version, &segments))
}

/// A symbol, and the input whose sections it refers to.
type Listed<'p> = (usize, Symbol<'p>);

/// The local symbols, among which are the hidden ones, and those that are exported.
fn listed_symbols<'p>(program: &Program<'p>) -> (Vec<Listed<'p>>, Vec<Listed<'p>>) {
    let is_listed = |reference: SymbolRef| {
        let symbol = reference.get(&program.files);
        matches!(
            program.files[reference.file].place(reference.symbol),
            Some(Place::Section { .. } | Place::Absolute(_))
        ) && !symbol.name.is_empty()
            && !matches!(symbol.kind, SymbolKind::Section | SymbolKind::File)
    };
    let mut locals = Vec::new();
    let mut exports = Vec::new();
    for (index, file) in program.files.iter().enumerate() {
        for (id, symbol) in (0..).map(SymbolId).zip(&file.object.symbols) {
            if symbol.binding == Binding::Local
                && is_listed(SymbolRef {
                    file: index,
                    symbol: id,
                })
            {
                locals.push((index, symbol.clone()));
            }
        }
    }
    for global in program.symbols.globals() {
        let Some(definition) = global
            .definition
            .filter(|&definition| is_listed(definition))
        else {
            continue;
        };
        let symbol = Symbol {
            visibility: global.visibility,
            ..definition.get(&program.files).clone()
        };
        match global.visibility {
            Visibility::Hidden => locals.push((
                definition.file,
                Symbol {
                    binding: Binding::Local,
                    ..symbol
                },
            )),
            _ => exports.push((definition.file, symbol)),
        }
    }
    (locals, exports)
}

impl Placer<'_> {
    fn place_all(&mut self, exports: &[Listed]) -> Tables {
        let needs = &self.program.needs;
        let sized = |header: SectionHeader, sh_size| SectionHeader { sh_size, ..header };

        self.start_segment(elf::PF_R);
        let note = elf_writer::note(&self.program.outline.to_msgpack());
        let note = self.place_data(
            ".note",
            elf_writer::section_header(SectionKind::Note, 4),
            &note,
        );
        let symbol_count = exports.len() as u32 + 1;
        let header = ENCODER.dynsym_section_header(self.writer.next_index() + 1, 1);
        let dynsym = self.place(
            ".dynsym",
            sized(header, u64::from(symbol_count) * ENCODER.sym_size()),
        );
        let names_size = exports
            .iter()
            .map(|(_, symbol)| symbol.name.len() as u64 + 1)
            .sum::<u64>()
            + 1;
        let dynstr = self.place(
            ".dynstr",
            sized(ENCODER.dynstr_section_header(), names_size),
        );
        let mut hashes = Vec::new();
        ENCODER.hash_table(&mut hashes, symbol_count, symbol_count, |index| {
            Some(elf::hash(
                exports[index.checked_sub(1)? as usize].1.name.as_bytes(),
            ))
        });
        let hash = self.place_data(".hash", ENCODER.hash_section_header(dynsym), &hashes);
        let header = SectionHeader {
            sh_flags: elf::SHF_ALLOC,
            sh_link: dynsym,
            ..ENCODER.relocation_section_header(true)
        };
        let relocations = self.place_unless_empty(
            ".rela.dyn",
            sized(header, needs.dynamic_count * ENCODER.rel_size(true)),
        );
        self.place_outputs(&[SectionKind::Note, SectionKind::ReadOnly]);

        if self
            .program
            .layout
            .iter()
            .any(|output| output.kind == SectionKind::Code)
        {
            self.start_segment(elf::PF_R | elf::PF_X);
            self.place_outputs(&[SectionKind::Code]);
        }

        self.start_segment(elf::PF_R | elf::PF_W);
        let header = ENCODER.dynamic_section_header(dynstr);
        let dynamic = self.place(
            ".dynamic",
            sized(header, DYNAMIC_ENTRIES as u64 * ENCODER.dyn_size()),
        );
        let got = self.place_unless_empty(
            ".got",
            sized(
                elf_writer::section_header(SectionKind::Data, GOT_ENTRY_SIZE),
                needs.got_size(),
            ),
        );
        self.place_outputs(&[
            SectionKind::InitArray,
            SectionKind::FiniArray,
            SectionKind::Data,
            SectionKind::Zeroed,
        ]);

        self.place_outputs(&[SectionKind::Unloaded, SectionKind::UnloadedStrings]);
        Tables {
            note,
            dynsym,
            dynstr,
            hash,
            relocations,
            dynamic,
            got,
        }
    }

    fn start_segment(&mut self, p_flags: elf::ProgramFlags) {
        let empty = segment_of(&SectionHeader::default(), elf::PT_LOAD, p_flags);
        self.segments.push(ProgramHeader {
            p_align: self.page_size,
            ..empty
        });
    }

    fn place_outputs(&mut self, kinds: &[SectionKind]) {
        for &kind in kinds {
            for (index, output) in self
                .program
                .layout
                .iter()
                .enumerate()
                .filter(|(_, output)| output.kind == kind)
            {
                let header = SectionHeader {
                    sh_size: output.size,
                    ..elf_writer::section_header(kind, output.align)
                };
                self.indices[index] = self.place(&output.name, header);
            }
        }
    }

    fn place_unless_empty(&mut self, name: &str, header: SectionHeader) -> Option<u32> {
        (header.sh_size > 0).then(|| self.place(name, header))
    }

    fn place_data(&mut self, name: &str, header: SectionHeader, data: &[u8]) -> u32 {
        let index = self.place(
            name,
            SectionHeader {
                sh_size: data.len() as u64,
                ..header
            },
        );
        self.writer.data_mut(index).copy_from_slice(data);
        index
    }

    /// Reserves room for a section and, if it is loaded, stretches the last segment over it.
    fn place(&mut self, name: &str, header: SectionHeader) -> u32 {
        let index = self.writer.reserve(name, header);
        let header = self.writer.header_mut(index);
        if header.sh_flags.0 & elf::SHF_ALLOC.0 == 0 {
            return index;
        }
        let segment_index = self.segments.len() - 1;
        let segment = &mut self.segments[segment_index];
        header.sh_addr = header.sh_offset + segment_index as u64 * self.page_size;
        if segment_index > 0 && segment.p_vaddr == 0 {
            segment.p_offset = header.sh_offset;
            segment.p_vaddr = header.sh_addr;
            segment.p_paddr = header.sh_addr;
        }
        segment.p_memsz = header.sh_addr + header.sh_size - segment.p_vaddr;
        if header.sh_type != elf::SHT_NOBITS {
            segment.p_filesz = segment.p_memsz;
        }
        index
    }
}

fn copy_pieces(
    output: &OutputSection,
    data: &mut [u8],
    relocator: &mut Relocator,
) -> Result<(), Error> {
    let mut end = 0;
    for piece in &output.pieces {
        let start = piece.offset as usize;
        let source = &relocator.files[piece.file].object[piece.section].data;
        if output.kind == SectionKind::Code {
            fill_with_nops(&mut data[end..start]);
        }
        end = start + source.len();
        data[start..end].copy_from_slice(source);
        relocator.relocate(piece.file, piece.section, &mut data[start..end])?;
    }
    Ok(())
}

fn symbol_table<'s>(symbols: impl IntoIterator<Item = &'s Symbol<'s>>) -> SymbolTable {
    let mut table = SymbolTable::default();
    for symbol in symbols {
        table.push(symbol, |section| section.0);
    }
    table
}

/// The entries that are left over stay zero, which ends the list.
fn write_dynamic(writer: &mut ElfWriter, tables: &Tables) {
    let [dynsym, dynstr, hash] =
        [tables.dynsym, tables.dynstr, tables.hash].map(|index| writer.header_mut(index).clone());
    let mut entries = vec![
        (elf::DT_SYMTAB, dynsym.sh_addr),
        (elf::DT_SYMENT, dynsym.sh_entsize),
        (elf::DT_STRTAB, dynstr.sh_addr),
        (elf::DT_STRSZ, dynstr.sh_size),
        (elf::DT_HASH, hash.sh_addr),
    ];
    if let Some(table) = tables.relocations.map(|index| writer.header_mut(index)) {
        entries.extend([
            (elf::DT_RELA, table.sh_addr),
            (elf::DT_RELASZ, table.sh_size),
            (elf::DT_RELAENT, table.sh_entsize),
        ]);
    }
    let bytes: Vec<u8> = entries
        .iter()
        .flat_map(|(tag, value)| [tag.0.to_le_bytes(), value.to_le_bytes()])
        .flatten()
        .collect();
    writer.data_mut(tables.dynamic)[..bytes.len()].copy_from_slice(&bytes);
}
