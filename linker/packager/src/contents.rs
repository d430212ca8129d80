//! What an entry holds, and where its bytes go.

use std::fmt;
use std::ops::AddAssign;

use object::LittleEndian as LE;
use object::elf;
use object::read::elf::SectionHeader as _;
use wavekit_formats::code_object::{parse_device_elf, version_number};
use wavekit_formats::elf_file::Elf;
use wavekit_formats::fat::{Entry, Label, Magic};
use wavekit_formats::metadata::{self, Kernel, Outline};
use wavekit_formats::{FormatError, Metadata};

/// What kind of file an entry holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum EntryKind {
    /// SPIR-V, which a runtime compiles as it loads.
    Spirv,
    /// LLVM bitcode.
    Bitcode,
    /// Machine code that is linked, and so can be loaded.
    CodeObject,
    /// Something for another maker's device.
    Other,
    /// Machine code that is not yet linked.
    RelocatableObject,
}

impl EntryKind {
    /// The usual one for such a file, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            EntryKind::CodeObject => "hsaco",
            EntryKind::RelocatableObject => "o",
            EntryKind::Bitcode => "bc",
            EntryKind::Spirv => "spv",
            EntryKind::Other => "bin",
        }
    }
}

impl fmt::Display for EntryKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            EntryKind::CodeObject => "code object",
            EntryKind::RelocatableObject => "relocatable object",
            EntryKind::Bitcode => "bitcode",
            EntryKind::Spirv => "SPIR-V",
            EntryKind::Other => "other",
        })
    }
}

pub enum Contents<'a> {
    /// Of any version and for any processor.
    CodeObject(Elf<'a>),
    Bitcode,
    Spirv,
    Other,
}

impl<'a> Contents<'a> {
    pub fn of(entry: &Entry<'a>) -> Result<Contents<'a>, FormatError> {
        Ok(match Magic::of(entry.bytes) {
            Magic::Bitcode => Contents::Bitcode,
            Magic::Spirv => Contents::Spirv,
            _ if !entry.label.is_for_amd_gpus() || entry.label == Label::Spirv => Contents::Other,
            _ => Contents::CodeObject(parse_device_elf(entry.bytes)?),
        })
    }

    pub fn kind(&self) -> EntryKind {
        match self {
            Contents::CodeObject(file) if file.is_linked() => EntryKind::CodeObject,
            Contents::CodeObject(_) => EntryKind::RelocatableObject,
            Contents::Bitcode => EntryKind::Bitcode,
            Contents::Spirv => EntryKind::Spirv,
            Contents::Other => EntryKind::Other,
        }
    }

    pub fn elf(&self) -> Option<&Elf<'a>> {
        if let Contents::CodeObject(file) = self {
            Some(file)
        } else {
            None
        }
    }

    pub fn version(&self) -> Option<u32> {
        self.elf().map(version_number)
    }

    /// `None` where the kernels cannot be seen: v2 has its metadata in another form.
    pub fn count_kernels(&self) -> Result<Option<usize>, FormatError> {
        self.elf()
            .filter(|file| version_number(file) > 2)
            .map(metadata::count_kernels)
            .transpose()
    }

    pub fn kernels(&self) -> Result<Vec<Kernel>, FormatError> {
        Ok(self
            .elf()
            .map(Metadata::of)
            .transpose()?
            .flatten()
            .unwrap_or_default()
            .kernels)
    }

    /// Several times as fast as [`Contents::kernels`].
    pub fn kernels_without_arguments(&self) -> Result<Vec<Kernel>, FormatError> {
        Ok(self
            .elf()
            .map(Outline::of)
            .transpose()?
            .unwrap_or_default()
            .metadata
            .kernels)
    }

    pub fn sizes(&self, entry: &Entry) -> Result<Sizes, FormatError> {
        let mut sizes = Sizes::default();
        let total = entry.bytes.len() as u64;
        match self {
            Contents::CodeObject(file) => {
                for section in file.sections.iter().skip(1) {
                    let has = |flag: elf::SectionFlags| section.sh_flags(LE).0 & flag.0 != 0;
                    let part = match section.sh_type(LE) {
                        _ if is_debug_section(file.name(section)?) => &mut sizes.debug,
                        elf::SHT_NOTE => &mut sizes.metadata,
                        elf::SHT_SYMTAB
                        | elf::SHT_DYNSYM
                        | elf::SHT_STRTAB
                        | elf::SHT_HASH
                        | elf::SHT_GNU_HASH => &mut sizes.symbols,
                        _ if has(elf::SHF_EXECINSTR) => &mut sizes.code,
                        elf::SHT_PROGBITS if has(elf::SHF_ALLOC) => &mut sizes.data,
                        _ => continue,
                    };
                    *part += file.data(section).len() as u64;
                }
            }
            Contents::Bitcode | Contents::Spirv => sizes.uncompiled = total,
            Contents::Other => {}
        }
        sizes.other = total - sizes.total();
        Ok(sizes)
    }
}

/// DWARF, compressed or not, and its relocations.
pub(crate) fn is_debug_section(name: &[u8]) -> bool {
    let name = name.strip_prefix(b".rela").unwrap_or(name);
    name.starts_with(b".debug") || name.starts_with(b".zdebug")
}

/// Bytes, by what they are for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sizes {
    /// Instructions.
    pub code: u64,
    /// Constants, variables and kernel descriptors.
    pub data: u64,
    /// DWARF and its relocations.
    pub debug: u64,
    /// The notes that describe the kernels.
    pub metadata: u64,
    /// Symbol, string and hash tables.
    pub symbols: u64,
    /// Bitcode and SPIR-V.
    pub uncompiled: u64,
    /// Headers, relocations and padding.
    pub other: u64,
}

impl Sizes {
    /// All of them.
    pub fn total(&self) -> u64 {
        self.code
            + self.data
            + self.debug
            + self.metadata
            + self.symbols
            + self.uncompiled
            + self.other
    }
}

impl AddAssign for Sizes {
    fn add_assign(&mut self, other: Sizes) {
        self.code += other.code;
        self.data += other.data;
        self.debug += other.debug;
        self.metadata += other.metadata;
        self.symbols += other.symbols;
        self.uncompiled += other.uncompiled;
        self.other += other.other;
    }
}
