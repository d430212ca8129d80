//! Host objects whose device code is linked only with the program, as `-fgpu-rdc` makes them.
//!
//! Such an object carries bitcode for each target in a section that the host's linker drops. It
//! leaves undefined the fat binary that it registers with HIP, and HIP's handle for that. One more
//! object defines those for the whole program. The format is clang's.

use object::read::elf::ElfFile64;
use object::write::{self, StandardSection, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, LittleEndian, Object as _, ObjectSymbol as _,
    SectionKind, SymbolFlags, SymbolKind, SymbolScope, elf,
};
use wavekit_formats::elf_file::Elf;
use wavekit_formats::fat::{self, Form, Magic, bundle};
use wavekit_formats::{FormatError, archive};
use wavekit_isa::Target;

use crate::{Error, Input};

/// Each source adds its id to these.
const FAT_BINARY: &str = "__hip_fatbin";
const HANDLE: &str = "__hip_gpubin_handle";

/// HIP loads code objects from where they lie.
const PAGE_SIZE: u64 = 4096;

/// The bitcode of one source for one target.
pub struct Piece<'a> {
    pub name: String,
    pub target: Target,
    pub bytes: std::borrow::Cow<'a, [u8]>,
}

pub fn add_pieces(
    object: Input,
    host_triple: &str,
    pieces: &[(Target, Vec<u8>)],
) -> Result<Vec<u8>, Error> {
    let prefix = String::from_utf8_lossy(bundle::MAGIC);
    let names = (pieces.iter())
        .map(|(target, _)| format!("{prefix}hip-amdgcn-amd-amdhsa--{target}"))
        .chain([format!("{prefix}host-{host_triple}-")]);
    let names: Vec<String> = names.collect();
    // One zero stands for the object itself.
    let contents = pieces.iter().map(|(_, bytes)| &bytes[..]).chain([&[0][..]]);
    let sections: Vec<(&str, &[u8])> = names.iter().map(String::as_str).zip(contents).collect();
    let unsupported =
        |what: &str| Error::in_file(object.name, FormatError::Unsupported(what.to_owned()));
    if Magic::of(object.bytes) != Magic::HostElf {
        return Err(unsupported(
            "-fgpu-rdc with a host object that is not ELF, as with -flto,",
        ));
    }
    let file = Elf::parse(object.bytes).map_err(|error| Error::in_file(object.name, error))?;
    (file.with_sections(&sections, elf::SHF_EXCLUDE))
        .ok_or_else(|| unsupported("-fgpu-rdc with more than 65,000 sections"))
}

/// An object, or each member of an archive, with the name that messages call it.
pub fn members<'a>(input: Input<'a>) -> Result<Vec<(String, &'a [u8])>, Error> {
    if Magic::of(input.bytes) != Magic::Archive {
        return Ok(vec![(input.name.to_owned(), input.bytes)]);
    }
    let members =
        archive::members(input.bytes).map_err(|error| Error::in_file(input.name, error))?;
    let named =
        |member: archive::Member<'a>| (format!("{}({})", input.name, member.name), member.bytes);
    Ok(members.into_iter().map(named).collect())
}

/// Whether it is a relocatable object for the host.
pub fn is_object(bytes: &[u8]) -> bool {
    Magic::of(bytes) == Magic::HostElf && Elf::parse(bytes).is_ok_and(|file| !file.is_linked())
}

/// Those of one object. Any other file has none.
pub fn pieces<'a>(object: Input<'a>) -> Result<Vec<Piece<'a>>, Error> {
    if !is_object(object.bytes) {
        return Ok(Vec::new());
    }
    let in_file = |error| Error::in_file(object.name, error);
    let undefined = undefined_symbols(object.bytes);
    if undefined
        .iter()
        .filter(|symbol| symbol.starts_with(FAT_BINARY))
        .count()
        > 1
    {
        let what = "device code that `ld -r` has run together (link it with `wavekit cc -r`)";
        return Err(in_file(FormatError::Unsupported(what.to_owned())));
    }
    let mut pieces = Vec::new();
    for container in fat::scan(object.bytes).map_err(in_file)? {
        if container.form != Form::Sections {
            continue;
        }
        let opened = container.open().map_err(in_file)?;
        pieces.extend(opened.device_entries().filter_map(|entry| {
            Some(Piece {
                name: object.name.to_owned(),
                target: entry.label.target()?,
                bytes: opened.keep(&entry),
            })
        }));
    }
    Ok(pieces)
}

/// The symbols that a host object leaves undefined. Any other file has none.
pub fn undefined_symbols(object: &[u8]) -> Vec<&str> {
    let Ok(file) = ElfFile64::<LittleEndian>::parse(object) else {
        return Vec::new();
    };
    let undefined = file.symbols().filter(|symbol| symbol.is_undefined());
    undefined.filter_map(|symbol| symbol.name().ok()).collect()
}

/// The symbols of fat binaries that a host object has from [`fat_binary_object`].
pub fn fat_binaries_defined(object: &[u8]) -> Vec<&str> {
    let Ok(file) = ElfFile64::<LittleEndian>::parse(object) else {
        return Vec::new();
    };
    let defined = file
        .symbols()
        .filter(|symbol| symbol.is_global() && !symbol.is_undefined());
    let names = defined.filter_map(|symbol| symbol.name().ok());
    names.filter(|name| name.starts_with(FAT_BINARY)).collect()
}

/// Whether [`fat_binary_object`] is to define this symbol.
pub fn is_of_fat_binary(symbol: &str) -> bool {
    symbol.starts_with(FAT_BINARY) || symbol.starts_with(HANDLE)
}

/// An object for the same machine as `model`, in which all of `symbols` are one fat binary and its
/// handle.
pub fn fat_binary_object<'a>(
    model: &[u8],
    symbols: impl IntoIterator<Item = &'a str>,
    fat_binary: &[u8],
) -> Result<Vec<u8>, Error> {
    let architecture = ElfFile64::<LittleEndian>::parse(model)
        .map_or(Architecture::Unknown, |file| file.architecture());
    let mut object = write::Object::new(BinaryFormat::Elf, architecture, Endianness::Little);
    let contents = object.add_section(
        Vec::new(),
        fat::FATBIN_SECTION.into(),
        SectionKind::ReadOnlyData,
    );
    object.append_section_data(contents, fat_binary, PAGE_SIZE);
    let handle = object.section_id(StandardSection::UninitializedData);
    object.append_section_bss(handle, 8, 8);
    // Without it the host's linker makes the stack executable.
    object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Metadata);
    for name in symbols {
        object.add_symbol(write::Symbol {
            name: name.into(),
            value: 0,
            size: 0,
            kind: SymbolKind::Data,
            scope: SymbolScope::Linkage,
            weak: false,
            section: SymbolSection::Section(if name.starts_with(HANDLE) {
                handle
            } else {
                contents
            }),
            flags: SymbolFlags::None,
        });
    }
    let unsupported =
        |error: write::Error| FormatError::Unsupported(format!("this host's objects ({error})"));
    object
        .write()
        .map_err(|error| Error::in_file("the fat binary", unsupported(error)))
}
