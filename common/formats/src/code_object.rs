//! A view of an AMDGPU ELF file, relocatable or linked.

use std::borrow::Cow;
use std::ops::Range;

use object::read::elf::{
    FileHeader as _, ProgramHeader as _, Rela as _, SectionHeader as _, Sym as _,
};
use object::{LittleEndian as LE, SectionIndex, elf};
use rustc_hash::FxHashMap;
use wavekit_isa::{CodeObjectVersion, Target};

use crate::bytes::{slice, text};
use crate::elf_file::{ABI_VERSION_BIAS, Elf, Header, OS_ABI_AMDHSA, SHN_AMDGPU_LDS};
use crate::error::At;
use crate::fat::magic::Magic;
use crate::object::{Binding, Place, RelocationKind, SectionId, Symbol, SymbolKind, Visibility};
use crate::{FormatError, KernelDescriptor, Metadata};

/// The most memory that a loaded code object may take, zeroed data included.
pub const MAX_IMAGE_SIZE: u64 = 16 << 30;

pub struct CodeObject<'a> {
    elf: Elf<'a>,
    target: Target,
    version: CodeObjectVersion,
}

/// A part of the file that is loaded. Past its data it is zero.
#[derive(Clone, Copy, Debug)]
pub struct Segment<'a> {
    pub address: u64,
    pub size: u64,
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

impl Code<'_> {
    /// Cuts the section at its functions. The first begins where the section does, and may have no
    /// symbol.
    pub fn functions<'s, 'n>(
        &self,
        symbols: &'s [Symbol<'n>],
    ) -> Vec<(Option<&'s Symbol<'n>>, Range<usize>)> {
        let start_of = |symbol: &'s Symbol<'n>| match (symbol.place, symbol.kind) {
            (Place::Section { section, offset }, SymbolKind::Function | SymbolKind::Untyped)
                if section == self.section && !symbol.name.is_empty() =>
            {
                Some((offset.checked_sub(self.address)? as usize, Some(symbol)))
            }
            _ => None,
        };
        let size_of = |symbol: Option<&Symbol>| symbol.map_or(0, |symbol| symbol.size as usize);
        let mut starts: Vec<_> = symbols
            .iter()
            .filter_map(start_of)
            .filter(|&(start, _)| start < self.data.len())
            .collect();
        starts.sort_by_key(|&(start, symbol)| {
            (
                start,
                std::cmp::Reverse(size_of(symbol)),
                symbol.map(|symbol| &symbol.name),
            )
        });
        // A label within a function of known size does not begin another.
        let mut end = 0;
        starts.retain(|&(start, symbol)| {
            end = end.max(start.saturating_add(size_of(symbol)));
            size_of(symbol) > 0 || start >= end
        });
        if starts.first().is_none_or(|&(start, _)| start > 0) {
            starts.insert(0, (0, None));
        }
        let mut functions = Vec::with_capacity(starts.len());
        let mut places = starts.chunk_by(|a, b| a.0 == b.0).peekable();
        while let Some(aliases) = places.next() {
            let next = places.peek().map_or(self.data.len(), |next| next[0].0);
            for &(start, symbol) in aliases {
                let end = match size_of(symbol) {
                    0 => next,
                    size => start.saturating_add(size).min(next),
                };
                functions.push((symbol, start..end));
            }
        }
        functions
    }
}

/// A field that the loader fills in.
#[derive(Clone, Debug)]
pub struct DynamicRelocation<'a> {
    pub address: u64,
    pub kind: RelocationKind,
    pub symbol: Option<Symbol<'a>>,
    pub addend: i64,
}

/// Only kernels state their wave size. Other functions are taken to have the smallest of the file's
/// kernels.
pub struct WaveSizes<'a> {
    kernels: FxHashMap<Cow<'a, str>, u32>,
    others: u32,
}

impl WaveSizes<'_> {
    pub fn of(&self, function: &str) -> u32 {
        self.kernels.get(function).copied().unwrap_or(self.others)
    }

    pub fn is_kernel(&self, function: &str) -> bool {
        self.kernels.contains_key(function)
    }
}

impl<'a> CodeObject<'a> {
    /// Checks the header and that the file is whole. The rest is read on demand.
    pub fn parse(bytes: &'a [u8]) -> Result<CodeObject<'a>, FormatError> {
        let elf = parse_device_elf(bytes)?;
        let (target, version) = identify(&elf)?;
        Ok(CodeObject {
            elf,
            target,
            version,
        })
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.elf.bytes
    }

    pub fn elf(&self) -> &Elf<'a> {
        &self.elf
    }

    pub fn target(&self) -> Target {
        self.target
    }

    pub fn version(&self) -> CodeObjectVersion {
        self.version
    }

    pub fn is_linked(&self) -> bool {
        self.elf.is_linked()
    }

    pub fn metadata(&self) -> Result<Option<Metadata>, FormatError> {
        Metadata::of(&self.elf)
    }

    /// The symbol table from its null entry on, or the dynamic one in a stripped file. Section ids
    /// are ELF's.
    pub fn symbols(&self) -> Result<Vec<Symbol<'a>>, FormatError> {
        let of_type = |kind| {
            self.elf
                .sections
                .enumerate()
                .find(|(_, header)| header.sh_type(LE) == kind)
        };
        let Some((index, header)) = of_type(elf::SHT_SYMTAB).or_else(|| of_type(elf::SHT_DYNSYM))
        else {
            return Ok(Vec::new());
        };
        let start = header.sh_offset(LE);
        let table = self
            .elf
            .sections
            .symbol_table_by_index(LE, self.elf.bytes, index)
            .at(start)?;
        let mut symbols = Vec::with_capacity(table.len());
        for (index, entry) in table.enumerate() {
            symbols.push(read_symbol(&table, index, entry).at(self.elf.offset_of(entry))?);
        }
        Ok(symbols)
    }

    pub fn code(&self) -> Result<Vec<Code<'a>>, FormatError> {
        let executable = self
            .elf
            .sections
            .enumerate()
            .filter(|(_, header)| header.sh_flags(LE).0 & elf::SHF_EXECINSTR.0 != 0);
        let read = |(index, header): (SectionIndex, &elf::SectionHeader64<LE>)| {
            Ok(Code {
                section: SectionId(index.0 as u32),
                address: header.sh_addr(LE),
                data: self.elf.data(header),
            })
        };
        executable.map(read).collect()
    }

    /// The bytes that the file holds for one of [`CodeObject::symbols`].
    pub fn symbol_data(&self, symbol: &Symbol) -> Option<&'a [u8]> {
        let Place::Section { section, offset } = symbol.place else {
            return None;
        };
        let header = self
            .elf
            .sections
            .section(SectionIndex(section.0 as usize))
            .ok()?;
        let data = self.elf.data(header);
        data.get(offset.checked_sub(header.sh_addr(LE))? as usize..)?
            .get(..symbol.size as usize)
    }

    /// The descriptor that a symbol stands for, and in a linked file the address of its kernel's
    /// code.
    pub fn descriptor(&self, symbol: &Symbol) -> Option<(KernelDescriptor, u64)> {
        let Place::Section {
            offset: address, ..
        } = symbol.place
        else {
            return None;
        };
        let descriptor =
            KernelDescriptor::from_bytes(self.symbol_data(symbol)?.try_into().ok()?, self.target);
        let code = address.wrapping_add_signed(descriptor.entry_offset);
        Some((descriptor, code))
    }

    /// The wave size that each function's code was written for.
    pub fn wave_sizes(&self) -> Result<WaveSizes<'a>, FormatError> {
        Ok(self.wave_sizes_among(&self.symbols()?))
    }

    /// The same, for a caller that has read [`CodeObject::symbols`].
    pub fn wave_sizes_among(&self, symbols: &[Symbol<'a>]) -> WaveSizes<'a> {
        let size_of = |symbol: &Symbol<'a>| {
            let kernel = match &symbol.name {
                Cow::Borrowed(name) => Cow::Borrowed(name.strip_suffix(".kd")?),
                Cow::Owned(name) => Cow::Owned(name.strip_suffix(".kd")?.to_owned()),
            };
            Some((kernel, self.descriptor(symbol)?.0.wave_size()))
        };
        let kernels: Vec<_> = symbols.iter().filter_map(size_of).collect();
        let kernels = FxHashMap::from_iter(kernels);
        let others = kernels
            .values()
            .copied()
            .min()
            .unwrap_or(self.target.processor().default_wave_size());
        WaveSizes { kernels, others }
    }

    /// In ascending order, and within [`MAX_IMAGE_SIZE`].
    pub fn segments(&self) -> Result<Vec<Segment<'a>>, FormatError> {
        let mut segments = Vec::new();
        let mut end = 0;
        for header in self
            .elf
            .segments()?
            .iter()
            .filter(|header| header.p_type(LE) == elf::PT_LOAD)
        {
            let address = header.p_vaddr(LE);
            let size = header.p_memsz(LE);
            let data = slice(
                self.elf.bytes,
                header.p_offset(LE),
                header.p_filesz(LE),
                "a segment",
            )?;
            if address < end || size < data.len() as u64 {
                return Err(FormatError::damaged(
                    self.elf.offset_of(header),
                    "a segment overlaps another",
                ));
            }
            end = address.saturating_add(size);
            if end > MAX_IMAGE_SIZE {
                return Err(FormatError::Unsupported(format!(
                    "a code object that takes {end} bytes of memory"
                )));
            }
            let writable = header.p_flags(LE).0 & elf::PF_W.0 != 0;
            segments.push(Segment {
                address,
                size,
                data,
                writable,
            });
        }
        Ok(segments)
    }

    pub fn dynamic_relocations(&self) -> Result<Vec<DynamicRelocation<'a>>, FormatError> {
        let mut relocations = Vec::new();
        // The tables that name a section are left over from linking.
        for header in self
            .elf
            .sections
            .iter()
            .filter(|header| header.sh_info(LE) == 0)
        {
            let Some((entries, link)) = header
                .rela(LE, self.elf.bytes)
                .at(self.elf.offset_of(header))?
            else {
                continue;
            };
            let table = self
                .elf
                .sections
                .symbol_table_by_index(LE, self.elf.bytes, link)
                .at(self.elf.offset_of(header))?;
            for entry in entries {
                let number = entry.r_type(LE, false).0;
                let kind = RelocationKind::from_number(number)
                    .filter(|&kind| !kind.is_relative() && kind != RelocationKind::None);
                let symbol = entry
                    .symbol(LE, false)
                    .map(|index| read_symbol(&table, index, table.symbol(index)?));
                relocations.push(DynamicRelocation {
                    address: entry.r_offset(LE),
                    kind: kind.ok_or_else(|| {
                        FormatError::Unsupported(format!("dynamic relocation type {number}"))
                    })?,
                    symbol: symbol.transpose().at(self.elf.offset_of(entry))?,
                    addend: entry.r_addend(LE),
                });
            }
        }
        Ok(relocations)
    }
}

/// Any ELF file for AMD's GPUs under HSA, whatever its version and processor.
pub fn parse_device_elf(bytes: &[u8]) -> Result<Elf<'_>, FormatError> {
    let foreign = |what| Err(FormatError::Foreign(what));
    match Magic::of(bytes) {
        Magic::Empty => Err(FormatError::Empty),
        Magic::Bitcode => foreign("it is LLVM bitcode, which must be compiled first"),
        Magic::Spirv => foreign("it is SPIR-V"),
        Magic::Archive => foreign("it is an archive"),
        Magic::Bundle | Magic::CompressedBundle => foreign("it is a bundle"),
        Magic::OffloadBinary => foreign("it is an offload binary"),
        Magic::Windows => foreign("it is a Windows program, and only ELF files are read"),
        Magic::Unknown => foreign("it is not an ELF file"),
        Magic::HostElf => foreign("it is an ELF file for another machine"),
        Magic::DeviceElf => {
            let elf = Elf::parse(bytes)?;
            match elf.header.e_type(LE) {
                _ if elf.header.e_ident.os_abi != OS_ABI_AMDHSA => {
                    foreign("it was not built for amdgcn-amd-amdhsa")
                }
                elf::ET_REL | elf::ET_DYN => Ok(elf),
                _ => foreign("it is neither a relocatable nor a shared object"),
            }
        }
    }
}

/// The code object version that a header states, which may be older or newer than those that we
/// know.
pub fn version_number(elf: &Elf) -> u32 {
    u32::from(elf.header.e_ident.abi_version) + ABI_VERSION_BIAS
}

pub fn identify(elf: &Elf) -> Result<(Target, CodeObjectVersion), FormatError> {
    let number = version_number(elf);
    let version = CodeObjectVersion::from_number(number)
        .ok_or_else(|| FormatError::Unsupported(format!("code object v{number}")))?;
    Ok((
        Target::from_elf_flags(elf.header.e_flags(LE).0, version)?,
        version,
    ))
}

fn read_symbol<'a>(
    table: &object::read::elf::SymbolTable<'a, Header>,
    index: object::SymbolIndex,
    entry: &elf::Sym64<LE>,
) -> object::read::Result<Symbol<'a>> {
    let value = entry.st_value(LE);
    Ok(Symbol {
        name: text(table.symbol_name(LE, entry)?),
        place: match (table.symbol_section(LE, entry, index)?, entry.st_shndx(LE)) {
            (Some(section), _) => Place::Section {
                section: SectionId(section.0 as u32),
                offset: value,
            },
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
