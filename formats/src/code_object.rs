//! A view of an AMDGPU ELF file, relocatable or linked.

use object::read::elf::{FileHeader as _, ProgramHeader as _, Rela as _, SectionHeader as _, SectionTable, Sym as _};
use object::{LittleEndian as LE, SectionIndex, elf};
use wavekit_isa::{CodeObjectVersion, Target};

use crate::error::slice;
use crate::object::{Binding, Place, RelocationKind, SectionId, Symbol, SymbolKind, Visibility};
use crate::{FormatError, Metadata};

pub(crate) const OS_ABI_AMDHSA: elf::OsAbi = elf::OsAbi(64);
/// The header's ABI version is the code object version less this.
pub(crate) const ABI_VERSION_BIAS: u32 = 2;
pub(crate) const NOTE_OWNER: &[u8] = b"AMDGPU";
pub(crate) const NT_AMDGPU_METADATA: elf::NoteType = elf::NoteType(32);
pub(crate) const SHN_AMDGPU_LDS: elf::SymbolSection = elf::SymbolSection(0xff00);

/// The most memory that a loaded code object may take, zeroed data included.
pub const MAX_IMAGE_SIZE: u64 = 16 << 30;

type Header = elf::FileHeader64<LE>;

pub struct CodeObject<'a> {
    bytes: &'a [u8],
    header: &'a Header,
    pub(crate) sections: SectionTable<'a, Header>,
    target: Target,
    version: CodeObjectVersion,
}

/// A part of the file that is loaded. Past its data it is zero.
#[derive(Clone, Copy, Debug)]
pub struct Segment<'a> {
    pub address: u64,
    pub size: u64,
    pub align: u64,
    pub data: &'a [u8],
    pub writable: bool,
}

/// A section that holds instructions.
#[derive(Clone, Copy, Debug)]
pub struct Code<'a> {
    pub section: SectionId,
    /// What the symbols count from: 0 in a relocatable object.
    pub address: u64,
    pub data: &'a [u8],
}

/// A field that the loader fills in.
#[derive(Clone, Debug)]
pub struct DynamicRelocation<'a> {
    pub address: u64,
    pub kind: RelocationKind,
    pub symbol: Option<Symbol<'a>>,
    pub addend: i64,
}

impl<'a> CodeObject<'a> {
    /// Checks the header and that the file is whole. The rest is read on demand.
    pub fn parse(bytes: &'a [u8]) -> Result<CodeObject<'a>, FormatError> {
        let header = parse_header(bytes)?;
        let version = u32::from(header.e_ident.abi_version) + ABI_VERSION_BIAS;
        let version = CodeObjectVersion::from_number(version)
            .ok_or_else(|| FormatError::Unsupported(format!("code object v{version}")))?;
        let target = Target::from_elf_flags(header.e_flags(LE).0, version)?;

        let table_size = u64::from(header.e_shnum(LE)) * size_of::<elf::SectionHeader64<LE>>() as u64;
        slice(bytes, header.e_shoff(LE), table_size, "its section table")?;
        let sections = header.sections(LE, bytes)?;
        for (index, section) in sections.enumerate() {
            if let Some((offset, size)) = section.file_range(LE) {
                slice(bytes, offset, size, format_args!("section {}", index.0))?;
            }
        }
        Ok(CodeObject { bytes, header, sections, target, version })
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    pub fn target(&self) -> Target {
        self.target
    }

    pub fn version(&self) -> CodeObjectVersion {
        self.version
    }

    pub fn is_linked(&self) -> bool {
        self.header.e_type(LE) != elf::ET_REL
    }

    /// All metadata notes as one. ld.lld leaves a note for each of its inputs.
    pub fn metadata(&self) -> Result<Option<Metadata>, FormatError> {
        let mut merged: Option<Metadata> = None;
        for section in self.sections.iter() {
            for note in self.metadata_notes(section)? {
                let metadata = Metadata::from_msgpack(note)?;
                match &mut merged {
                    Some(merged) => merged.append(metadata),
                    None => merged = Some(metadata),
                }
            }
        }
        Ok(merged)
    }

    pub(crate) fn metadata_notes(&self, section: &elf::SectionHeader64<LE>) -> Result<Vec<&'a [u8]>, FormatError> {
        let mut contents = Vec::new();
        for note in section.notes(LE, self.bytes)?.into_iter().flatten() {
            let note = note?;
            if note.name() == NOTE_OWNER && note.n_type(LE) == NT_AMDGPU_METADATA {
                contents.push(note.desc());
            }
        }
        Ok(contents)
    }

    /// The symbol table from its null entry on, or the dynamic one in a stripped file. Section ids are ELF's.
    pub fn symbols(&self) -> Result<Vec<Symbol<'a>>, FormatError> {
        let mut table = self.sections.symbols(LE, self.bytes, elf::SHT_SYMTAB)?;
        if table.is_empty() {
            table = self.sections.symbols(LE, self.bytes, elf::SHT_DYNSYM)?;
        }
        table.enumerate().map(|(index, entry)| read_symbol(&table, index, entry)).collect()
    }

    pub fn code(&self) -> Result<Vec<Code<'a>>, FormatError> {
        let executable =
            self.sections.enumerate().filter(|(_, header)| header.sh_flags(LE).0 & elf::SHF_EXECINSTR.0 != 0);
        let read = |(index, header): (SectionIndex, &elf::SectionHeader64<LE>)| {
            Ok(Code {
                section: SectionId(index.0 as u32),
                address: header.sh_addr(LE),
                data: header.data(LE, self.bytes)?,
            })
        };
        executable.map(read).collect()
    }

    /// The bytes that the file holds for one of [`CodeObject::symbols`].
    pub fn symbol_data(&self, symbol: &Symbol) -> Option<&'a [u8]> {
        let Place::Section { section, offset } = symbol.place else {
            return None;
        };
        let header = self.sections.section(SectionIndex(section.0 as usize)).ok()?;
        let data = header.data(LE, self.bytes).ok()?;
        data.get(offset.checked_sub(header.sh_addr(LE))? as usize..)?.get(..symbol.size as usize)
    }

    /// In ascending order, and within [`MAX_IMAGE_SIZE`].
    pub fn segments(&self) -> Result<Vec<Segment<'a>>, FormatError> {
        let mut segments = Vec::new();
        let mut end = 0;
        for header in
            self.header.program_headers(LE, self.bytes)?.iter().filter(|header| header.p_type(LE) == elf::PT_LOAD)
        {
            let (address, size) = (header.p_vaddr(LE), header.p_memsz(LE));
            let data = slice(self.bytes, header.p_offset(LE), header.p_filesz(LE), "a segment")?;
            if address < end || size < data.len() as u64 {
                return Err(FormatError::Damaged(format!("the segment at {address:#x} overlaps another")));
            }
            end = address.saturating_add(size);
            if end > MAX_IMAGE_SIZE {
                return Err(FormatError::Unsupported(format!("a code object that takes {end} bytes of memory")));
            }
            let writable = header.p_flags(LE).0 & elf::PF_W.0 != 0;
            segments.push(Segment { address, size, align: header.p_align(LE), data, writable });
        }
        Ok(segments)
    }

    pub fn dynamic_relocations(&self) -> Result<Vec<DynamicRelocation<'a>>, FormatError> {
        let mut relocations = Vec::new();
        // The tables that name a section are left over from linking.
        for header in self.sections.iter().filter(|header| header.sh_info(LE) == 0) {
            let Some((entries, link)) = header.rela(LE, self.bytes)? else {
                continue;
            };
            let table = self.sections.symbol_table_by_index(LE, self.bytes, link)?;
            for entry in entries {
                let number = entry.r_type(LE, false).0;
                let kind = RelocationKind::from_number(number).filter(|kind| !kind.is_relative());
                let symbol = entry.symbol(LE, false).map(|index| read_symbol(&table, index, table.symbol(index)?));
                relocations.push(DynamicRelocation {
                    address: entry.r_offset(LE),
                    kind: kind.ok_or_else(|| FormatError::Unsupported(format!("dynamic relocation type {number}")))?,
                    symbol: symbol.transpose()?,
                    addend: entry.r_addend(LE),
                });
            }
        }
        Ok(relocations)
    }
}

fn parse_header(bytes: &[u8]) -> Result<&Header, FormatError> {
    let foreign = |what| Err(FormatError::Foreign(what));
    match bytes {
        [] => return Err(FormatError::Empty),
        [b'B', b'C', 0xc0, 0xde, ..] => return foreign("it is LLVM bitcode, which must be compiled first"),
        _ if bytes.starts_with(b"!<arch>\n") => return foreign("it is an archive; name the objects in it instead"),
        _ if crate::bundle::is_bundle(bytes) => return foreign("it is a bundle"),
        _ if !elf::ELFMAG.starts_with(&bytes[..bytes.len().min(4)]) => return foreign("it is not an ELF file"),
        _ => slice(bytes, 0, size_of::<Header>() as u64, "its header")?,
    };
    match Header::parse(bytes) {
        Ok(header) if header.is_little_endian() && header.e_machine(LE) == elf::EM_AMDGPU => match header.e_type(LE) {
            _ if header.e_ident.os_abi != OS_ABI_AMDHSA => foreign("it was not built for amdgcn-amd-amdhsa"),
            elf::ET_REL | elf::ET_DYN => Ok(header),
            _ => foreign("it is neither a relocatable nor a shared object"),
        },
        _ => foreign("it is an ELF file for another machine"),
    }
}

fn read_symbol<'a>(
    table: &object::read::elf::SymbolTable<'a, Header>,
    index: object::SymbolIndex,
    entry: &elf::Sym64<LE>,
) -> Result<Symbol<'a>, FormatError> {
    let value = entry.st_value(LE);
    Ok(Symbol {
        name: String::from_utf8_lossy(table.symbol_name(LE, entry)?),
        place: match (table.symbol_section(LE, entry, index)?, entry.st_shndx(LE)) {
            (Some(section), _) => Place::Section { section: SectionId(section.0 as u32), offset: value },
            (None, elf::SHN_ABS) => Place::Absolute(value),
            (None, elf::SHN_COMMON) => Place::Common { align: value },
            (None, SHN_AMDGPU_LDS) => Place::Lds { align: value },
            // A relocation against the null symbol means the address 0.
            (None, _) if index.0 == 0 => Place::Absolute(0),
            (None, _) => Place::Undefined,
        },
        size: entry.st_size(LE),
        kind: match entry.st_type() {
            elf::STT_OBJECT | elf::STT_COMMON => SymbolKind::Object,
            elf::STT_FUNC => SymbolKind::Function,
            elf::STT_SECTION => SymbolKind::Section,
            elf::STT_FILE => SymbolKind::File,
            _ => SymbolKind::Untyped,
        },
        binding: match entry.st_bind() {
            elf::STB_LOCAL => Binding::Local,
            elf::STB_WEAK => Binding::Weak,
            _ => Binding::Global,
        },
        visibility: match entry.st_visibility() {
            elf::STV_DEFAULT => Visibility::Default,
            elf::STV_PROTECTED => Visibility::Protected,
            _ => Visibility::Hidden,
        },
    })
}
