//! What writing a relocatable object and writing a linked one have in common.

use object::write::elf::{
    Encoder, FileHeader, FileHeaderLayout, ProgramHeader, Rel, SectionHeader, Sym,
};
use object::{LittleEndian, elf};
use wavekit_isa::{CodeObjectVersion, Target};

use crate::elf_file::{
    ABI_VERSION_BIAS, NOTE_OWNER, NT_AMDGPU_METADATA, OS_ABI_AMDHSA, SHN_AMDGPU_LDS,
};
use crate::object::{
    Binding, Place, RelocationKind, SectionId, SectionKind, Symbol, SymbolKind, Visibility,
};

pub static ENCODER: std::sync::LazyLock<Encoder<LittleEndian>> =
    std::sync::LazyLock::new(|| Encoder::new(LittleEndian, true, elf::EM_AMDGPU));

/// Lays sections out one after another, and adds the headers last.
pub struct ElfWriter {
    /// Made only when something is written, so that a file that is laid out first is never moved.
    bytes: Vec<u8>,
    /// Up to the end of the last section.
    size: u64,
    /// Without the null section, so the first has index 1.
    sections: Vec<SectionHeader>,
    section_names: Strings,
}

impl ElfWriter {
    pub fn new(segment_count: usize) -> ElfWriter {
        let headers =
            ENCODER.file_header_size() + ENCODER.program_header_size() * segment_count as u64;
        ElfWriter {
            bytes: Vec::new(),
            size: headers,
            sections: Vec::new(),
            section_names: Strings::default(),
        }
    }

    /// The index that the next section will get.
    pub fn next_index(&self) -> u32 {
        self.sections.len() as u32 + 1
    }

    /// Adds a section of `header.sh_size` zeros to be filled in later, and returns its index.
    pub fn reserve(&mut self, name: &str, mut header: SectionHeader) -> u32 {
        header.sh_name = self.section_names.push(name);
        header.sh_offset = self.size.next_multiple_of(header.sh_addralign.max(1));
        if header.sh_type != elf::SHT_NOBITS {
            self.size = header.sh_offset + header.sh_size;
        }
        self.sections.push(header);
        self.sections.len() as u32
    }

    /// Adds a section and returns its index. One that takes no room in the file keeps the size in
    /// its header.
    pub fn add(&mut self, name: &str, header: SectionHeader, data: &[u8]) -> u32 {
        let sh_size = if header.sh_type == elf::SHT_NOBITS {
            header.sh_size
        } else {
            data.len() as u64
        };
        let index = self.reserve(name, SectionHeader { sh_size, ..header });
        self.data_mut(index).copy_from_slice(data);
        index
    }

    pub fn add_symbol_table(&mut self, table: &SymbolTable) {
        let header = SectionHeader {
            sh_size: table.entries().len() as u64,
            ..ENCODER.symtab_section_header(self.next_index() + 1, table.local_count)
        };
        let entries = self.reserve(".symtab", header);
        self.add(".strtab", ENCODER.strtab_section_header(), table.names());
        self.data_mut(entries).copy_from_slice(table.entries());
    }

    pub fn header_mut(&mut self, index: u32) -> &mut SectionHeader {
        &mut self.sections[index as usize - 1]
    }

    pub fn data_mut(&mut self, index: u32) -> &mut [u8] {
        self.make_room();
        let header = &self.sections[index as usize - 1];
        if header.sh_type == elf::SHT_NOBITS {
            return &mut [];
        }
        &mut self.bytes[header.sh_offset as usize..][..header.sh_size as usize]
    }

    /// The data of every section by its index, for filling several at once.
    pub fn all_data_mut(&mut self) -> Vec<&mut [u8]> {
        self.make_room();
        let mut rest = &mut self.bytes[..];
        let mut end = 0;
        let mut all: Vec<&mut [u8]> = vec![&mut []];
        for header in &self.sections {
            if header.sh_type == elf::SHT_NOBITS {
                all.push(&mut []);
                continue;
            }
            let (data, after) =
                rest[(header.sh_offset - end) as usize..].split_at_mut(header.sh_size as usize);
            all.push(data);
            rest = after;
            end = header.sh_offset + header.sh_size;
        }
        all
    }

    fn make_room(&mut self) {
        /// For what [`ElfWriter::finish`] adds to a file of a few dozen sections.
        const ROOM_FOR_HEADERS: usize = 4096;
        if self.bytes.is_empty() {
            self.bytes = vec![0; self.size as usize + ROOM_FOR_HEADERS];
        }
        self.bytes.resize(self.size as usize, 0);
    }

    /// The section headers go last, because HIP is given no length and takes their end for the
    /// file's.
    pub fn finish(
        mut self,
        e_type: elf::FileType,
        target: Target,
        version: CodeObjectVersion,
        segments: &[ProgramHeader],
    ) -> Vec<u8> {
        const NAME: &str = ".shstrtab";
        let names = [&self.section_names.0, NAME.as_bytes(), &[0]].concat();
        let shstrtab_index = self.add(NAME, ENCODER.strtab_section_header(), &names);
        self.bytes.resize(self.bytes.len().next_multiple_of(8), 0);
        let layout = FileHeaderLayout {
            e_phoff: if segments.is_empty() {
                0
            } else {
                ENCODER.file_header_size()
            },
            segment_num: segments.len() as u32,
            e_shoff: self.bytes.len() as u64,
            section_num: self.next_index(),
            shstrtab_index,
        };
        ENCODER.null_section_header(&mut self.bytes, &layout);
        for section in &self.sections {
            ENCODER.section_header(&mut self.bytes, section);
        }

        let header = FileHeader {
            os_abi: OS_ABI_AMDHSA,
            abi_version: (version.number() - ABI_VERSION_BIAS) as u8,
            e_type,
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: elf::FileFlags(target.elf_flags(version)),
        };
        let mut start = Vec::new();
        ENCODER
            .file_header(&mut start, &header, &layout)
            .expect("there is a section table");
        for segment in segments {
            ENCODER.program_header(&mut start, segment);
        }
        self.bytes[..start.len()].copy_from_slice(&start);
        self.bytes
    }
}

struct Strings(Vec<u8>);

impl Default for Strings {
    fn default() -> Strings {
        Strings(vec![0])
    }
}

impl Strings {
    fn push(&mut self, string: &str) -> u32 {
        if string.is_empty() {
            return 0;
        }
        let offset = self.0.len() as u32;
        self.0.extend(string.as_bytes());
        self.0.push(0);
        offset
    }
}

/// A symbol table with its strings. Local symbols must be pushed first.
pub struct SymbolTable {
    entries: Vec<u8>,
    names: Strings,
    local_count: u32,
}

impl Default for SymbolTable {
    fn default() -> SymbolTable {
        SymbolTable {
            entries: vec![0; ENCODER.sym_size() as usize],
            names: Strings::default(),
            local_count: 1,
        }
    }
}

impl SymbolTable {
    /// Returns the symbol's index.
    pub fn push(&mut self, symbol: &Symbol, section_index: impl Fn(SectionId) -> u32) -> u32 {
        let (section, st_shndx, st_value) = match symbol.place {
            Place::Undefined => (None, elf::SHN_UNDEF, 0),
            Place::Section { section, offset } => {
                (Some(section_index(section)), elf::SHN_UNDEF, offset)
            }
            Place::Absolute(value) => (None, elf::SHN_ABS, value),
            Place::Common { align } => (None, elf::SHN_COMMON, align),
            Place::Lds { align } => (None, SHN_AMDGPU_LDS, align),
        };
        let binding = match symbol.binding {
            Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        };
        let kind = match symbol.kind {
            SymbolKind::Untyped => elf::STT_NOTYPE,
            SymbolKind::Object => elf::STT_OBJECT,
            SymbolKind::Function => elf::STT_FUNC,
            SymbolKind::Section => elf::STT_SECTION,
            SymbolKind::File => elf::STT_FILE,
        };
        let visibility = match symbol.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Protected => elf::STV_PROTECTED,
            Visibility::Hidden => elf::STV_HIDDEN,
        };
        let index = (self.entries.len() as u64 / ENCODER.sym_size()) as u32;
        if symbol.binding == Binding::Local {
            self.local_count += 1;
        }
        let st_name = self.names.push(&symbol.name);
        let st_info = elf::SymbolInfo::new(binding, kind);
        let entry = Sym {
            section,
            st_name,
            st_info,
            st_other: visibility.into(),
            st_shndx,
            st_value,
            st_size: symbol.size,
        };
        ENCODER.symbol(&mut self.entries, &entry);
        index
    }

    pub fn entries(&self) -> &[u8] {
        &self.entries
    }

    pub fn names(&self) -> &[u8] {
        &self.names.0
    }
}

pub fn section_header(kind: SectionKind, align: u64) -> SectionHeader {
    let writable = elf::SHF_ALLOC | elf::SHF_WRITE;
    let (sh_type, sh_flags) = match kind {
        SectionKind::Code => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR),
        SectionKind::ReadOnly => (elf::SHT_PROGBITS, elf::SHF_ALLOC),
        SectionKind::Data => (elf::SHT_PROGBITS, writable),
        SectionKind::Zeroed => (elf::SHT_NOBITS, writable),
        SectionKind::InitArray => (elf::SHT_INIT_ARRAY, writable),
        SectionKind::FiniArray => (elf::SHT_FINI_ARRAY, writable),
        SectionKind::Note => (elf::SHT_NOTE, elf::SHF_ALLOC),
        SectionKind::Unloaded => (elf::SHT_PROGBITS, elf::SectionFlags(0)),
        SectionKind::UnloadedStrings => (elf::SHT_PROGBITS, elf::SHF_MERGE | elf::SHF_STRINGS),
    };
    let sh_entsize = if kind == SectionKind::UnloadedStrings {
        1
    } else {
        0
    };
    SectionHeader {
        sh_type,
        sh_flags,
        sh_addralign: align,
        sh_entsize,
        ..SectionHeader::default()
    }
}

pub fn write_relocation(
    table: &mut Vec<u8>,
    offset: u64,
    kind: RelocationKind,
    symbol: u32,
    addend: i64,
) {
    let entry = Rel {
        r_offset: offset,
        r_sym: symbol,
        r_type: elf::RelocationType(kind as u32),
        r_addend: addend,
    };
    ENCODER.relocation(table, true, &entry);
}

/// The contents of the `.note` section, around encoded metadata.
pub fn note(content: &[u8]) -> Vec<u8> {
    let (start, end) = around_note(content.len());
    [&start, content, end].concat()
}

/// What the `.note` section has before and after so many bytes of metadata.
pub fn around_note(size: usize) -> (Vec<u8>, &'static [u8]) {
    let header = [
        NOTE_OWNER.len() as u32 + 1,
        size as u32,
        NT_AMDGPU_METADATA.0,
    ]
    .map(u32::to_le_bytes);
    let start = [header.as_flattened(), NOTE_OWNER, &[0, 0]].concat();
    (start, &[0; 4][..size.next_multiple_of(4) - size])
}

/// A segment over just this section.
pub fn segment_of(
    section: &SectionHeader,
    p_type: elf::ProgramType,
    p_flags: elf::ProgramFlags,
) -> ProgramHeader {
    ProgramHeader {
        p_type,
        p_flags,
        p_offset: section.sh_offset,
        p_vaddr: section.sh_addr,
        p_paddr: section.sh_addr,
        p_filesz: section.sh_size,
        p_memsz: section.sh_size,
        p_align: section.sh_addralign,
    }
}
