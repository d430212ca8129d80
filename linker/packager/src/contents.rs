//! What an entry holds, and where its bytes go.

use std::ops::AddAssign;

use object::LittleEndian as LE;
use object::elf;
use object::read::elf::SectionHeader as _;
use wavekit_formats::code_object::{parse_device_elf, version_number};
use wavekit_formats::elf_file::Elf;
use wavekit_formats::fat::{Entry, Label, Magic};
use wavekit_formats::metadata::{self, Kernel, Outline, Value};
use wavekit_formats::{FormatError, Metadata};
use wavekit_isa::{Demand, Occupancy, Processor};

pub enum Contents<'a> {
    /// Of any version and for any processor.
    CodeObject(Elf<'a>),
    Bitcode,
    Spirv,
    /// Something for another maker's device.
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

    pub fn kind(&self) -> &'static str {
        match self {
            Contents::CodeObject(file) if file.is_linked() => "code object",
            Contents::CodeObject(_) => "relocatable object",
            Contents::Bitcode => "bitcode",
            Contents::Spirv => "SPIR-V",
            Contents::Other => "other",
        }
    }

    pub fn elf(&self) -> Option<&Elf<'a>> {
        if let Contents::CodeObject(file) = self { Some(file) } else { None }
    }

    pub fn version(&self) -> Option<u32> {
        self.elf().map(version_number)
    }

    /// `None` where the kernels cannot be seen: v2 has its metadata in another form.
    pub fn count_kernels(&self) -> Result<Option<usize>, FormatError> {
        self.elf().filter(|file| version_number(file) > 2).map(metadata::count_kernels).transpose()
    }

    pub fn kernels(&self) -> Result<Vec<Kernel>, FormatError> {
        Ok(self.elf().map(Metadata::of).transpose()?.flatten().unwrap_or_default().kernels)
    }

    /// Several times as fast as [`Contents::kernels`].
    pub fn kernels_without_arguments(&self) -> Result<Vec<Kernel>, FormatError> {
        Ok(self.elf().map(Outline::of).transpose()?.unwrap_or_default().metadata.kernels)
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
                        elf::SHT_SYMTAB | elf::SHT_DYNSYM | elf::SHT_STRTAB | elf::SHT_HASH | elf::SHT_GNU_HASH => {
                            &mut sizes.symbols
                        }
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
pub struct Sizes {
    pub code: u64,
    pub data: u64,
    pub debug: u64,
    pub metadata: u64,
    pub symbols: u64,
    /// Bitcode and SPIR-V.
    pub uncompiled: u64,
    /// Headers, relocations and padding.
    pub other: u64,
}

impl Sizes {
    pub fn total(&self) -> u64 {
        self.code + self.data + self.debug + self.metadata + self.symbols + self.uncompiled + self.other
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

/// With groups of the largest size that the kernel allows, and only its static LDS.
pub fn occupancy(kernel: &Kernel, processor: Processor) -> Occupancy {
    let mode = kernel.other.get(".workgroup_processor_mode");
    processor.occupancy(Demand {
        vgprs: kernel.vgpr_count,
        sgprs: kernel.sgpr_count,
        lds_bytes: kernel.group_segment_fixed_size,
        group_size: kernel.largest_group_size(),
        wave_size: kernel.wavefront_size,
        cu_mode: mode.is_some_and(|mode| [Value::from(0), Value::from(false)].contains(mode)),
    })
}
