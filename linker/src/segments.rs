//! Gives each section of the output its place in the file and its address.
//!
//! There are three segments: read-only (with the headers and the note, at address 0), code, and
//! writable. They are packed in the file, and each lies a page further from its file offset than
//! the last, so they share no page in memory.

use object::elf;
use object::write::elf::{ProgramHeader, SectionHeader};
use wavekit_formats::elf_writer::{self, ENCODER, ElfWriter, segment_of};
use wavekit_formats::object::SectionKind;

use crate::output::{Listed, Program, Stage};
use crate::relocate::GOT_ENTRY_SIZE;

/// The program headers of a file that has no code.
const SEGMENTS_WITHOUT_CODE: usize = 4;
const PAGE_SIZE: u64 = 4096;
const DYNAMIC_ENTRIES: usize = 9;

/// The indices of the sections that the linker makes itself.
pub struct Tables {
    pub note: u32,
    pub dynsym: u32,
    pub dynstr: u32,
    pub hash: u32,
    pub relocations: Option<u32>,
    pub dynamic: u32,
    pub got: Option<u32>,
}

/// The file, while its sections are being placed.
pub struct Placer<'p> {
    program: &'p Program<'p>,
    stage: Stage,
    pub writer: ElfWriter,
    page_size: u64,
    pub segments: Vec<ProgramHeader>,
    /// The section index of each of the program's output sections.
    pub indices: Vec<u32>,
}

impl<'p> Placer<'p> {
    pub fn new(program: &'p Program<'p>, stage: Stage) -> Placer<'p> {
        let layout = &program.layout;
        let has_code = layout.iter().any(|output| output.kind == SectionKind::Code);
        let program_headers = SEGMENTS_WITHOUT_CODE + usize::from(has_code);
        let aligns = layout.iter().map(|output| output.align);
        Placer {
            program,
            stage,
            writer: ElfWriter::new(program_headers),
            page_size: aligns.fold(PAGE_SIZE, u64::max),
            segments: Vec::new(),
            indices: vec![0; layout.len()],
        }
    }

    pub fn place_all(&mut self, note: &[&[u8]], exports: &[Listed], hashes: &[u8]) -> Tables {
        let needs = &self.program.needs;
        let sized = |header: SectionHeader, sh_size| SectionHeader { sh_size, ..header };

        self.start_segment(elf::PF_R);
        let note_size = note.iter().map(|part| part.len() as u64).sum();
        let header = elf_writer::section_header(SectionKind::Note, 4);
        let note = self.place(".note", sized(header, note_size));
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
        let header = ENCODER.hash_section_header(dynsym);
        let hash = self.place(".hash", sized(header, hashes.len() as u64));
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
                    sh_size: if self.stage.wants(output) {
                        output.size
                    } else {
                        0
                    },
                    ..elf_writer::section_header(kind, output.align)
                };
                self.indices[index] = self.place(&output.name, header);
            }
        }
    }

    fn place_unless_empty(&mut self, name: &str, header: SectionHeader) -> Option<u32> {
        (header.sh_size > 0).then(|| self.place(name, header))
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
