//! An ELF file to an [`Object`] in which every index and offset has been checked.

use object::read::elf::{Rela as _, SectionHeader as _};
use object::{LittleEndian as LE, elf};

use super::{
    Group, Object, Place, Relocation, RelocationKind, Section, SectionId, SectionKind, SymbolId,
};
use crate::bytes::text;
use crate::elf_file::Elf;
use crate::{At, CodeObject, FormatError, metadata};

/// No real section asks for more than a huge page.
const MAX_ALIGN: u64 = 2 << 20;

impl<'a> Object<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Object<'a>, FormatError> {
        Object::read(&CodeObject::parse(bytes)?)
    }

    /// Symbol ids are the file's own. Section ids are not, since tables, groups and the metadata
    /// are left out.
    pub fn read(file: &CodeObject<'a>) -> Result<Object<'a>, FormatError> {
        let object = Object::read_without_metadata(file)?;
        Ok(Object {
            metadata: file.metadata()?,
            ..object
        })
    }

    pub fn read_without_metadata(file: &CodeObject<'a>) -> Result<Object<'a>, FormatError> {
        if file.is_linked() {
            return Err(FormatError::Unsupported(
                "linking a code object that is already linked".to_string(),
            ));
        }
        let elf = file.elf();
        let mut object = Object::new(file.target(), file.version());
        let mut ids = Vec::with_capacity(elf.sections.len());
        for header in elf.sections.iter() {
            let section = read_section(elf, header)?;
            ids.push(
                section
                    .is_some()
                    .then_some(SectionId(object.sections.len() as u32)),
            );
            object.sections.extend(section);
        }
        let kept = |index: u32| ids.get(index as usize).copied().flatten();

        object.symbols = file.symbols()?;
        let table = elf
            .sections
            .iter()
            .find(|header| header.sh_type(LE) == elf::SHT_SYMTAB);
        let positions =
            (table.map_or(0, |table| table.sh_offset(LE))..).step_by(size_of::<elf::Sym64<LE>>());
        for (symbol, at) in object.symbols.iter_mut().zip(positions) {
            symbol.place = match symbol.place {
                Place::Section { section, offset } => match kept(section.0) {
                    Some(section) if offset <= object.sections[section.0 as usize].size() => {
                        Place::Section { section, offset }
                    }
                    Some(_) => {
                        return Err(FormatError::damaged(
                            at,
                            format_args!("`{}` lies outside its section", symbol.name),
                        ));
                    }
                    None => Place::Undefined,
                },
                Place::Common { align } => Place::Common {
                    align: checked_align(align, &symbol.name, at)?,
                },
                place => place,
            };
        }

        for header in elf.sections.iter() {
            let at = elf.offset_of(header);
            if let Some((table, _)) = header.rela(LE, elf.bytes).at(at)? {
                if let Some(section) = kept(header.sh_info(LE)) {
                    read_relocations(elf, &mut object, section, table)?;
                }
            } else if let Some((elf::GRP_COMDAT, members)) = header.group(LE, elf.bytes).at(at)? {
                let signature = checked_symbol(&object, header.sh_info(LE), at)?;
                let sections = members
                    .iter()
                    .filter_map(|member| kept(member.get(LE)))
                    .collect();
                object.groups.push(Group {
                    signature,
                    sections,
                });
            }
        }
        Ok(object)
    }
}

fn read_section<'a>(
    file: &Elf<'a>,
    header: &elf::SectionHeader64<LE>,
) -> Result<Option<Section<'a>>, FormatError> {
    let name = text(file.name(header)?);
    let has = |flag: elf::SectionFlags| header.sh_flags(LE).0 & flag.0 != 0;
    let unsupported = |what| {
        Err(FormatError::Unsupported(format!(
            "{what}, as in `{}`,",
            name.escape_debug()
        )))
    };
    let kind = match header.sh_type(LE) {
        _ if has(elf::SHF_EXCLUDE) => return Ok(None),
        _ if has(elf::SHF_COMPRESSED) => return unsupported("a compressed section"),
        elf::SHT_REL | elf::SHT_CREL => {
            return unsupported("a relocation table of another kind than RELA");
        }
        elf::SHT_NOBITS if has(elf::SHF_ALLOC) => SectionKind::Zeroed,
        elf::SHT_INIT_ARRAY => SectionKind::InitArray,
        elf::SHT_FINI_ARRAY => SectionKind::FiniArray,
        elf::SHT_NOTE if !has(elf::SHF_ALLOC) => SectionKind::Unloaded,
        elf::SHT_NOTE if metadata::notes(file, header)?.is_empty() => SectionKind::Note,
        elf::SHT_PROGBITS if !has(elf::SHF_ALLOC) && has(elf::SHF_STRINGS) => {
            SectionKind::UnloadedStrings
        }
        elf::SHT_PROGBITS if !has(elf::SHF_ALLOC) => SectionKind::Unloaded,
        elf::SHT_PROGBITS if has(elf::SHF_EXECINSTR) => SectionKind::Code,
        elf::SHT_PROGBITS if has(elf::SHF_WRITE) => SectionKind::Data,
        elf::SHT_PROGBITS => SectionKind::ReadOnly,
        _ => return Ok(None),
    };
    Ok(Some(Section {
        kind,
        align: checked_align(header.sh_addralign(LE), &name, file.offset_of(header))?,
        data: file.data(header).into(),
        zeros: if kind == SectionKind::Zeroed {
            header.sh_size(LE)
        } else {
            0
        },
        relocations: Vec::new(),
        is_retained: has(elf::SHF_GNU_RETAIN),
        name,
    }))
}

fn read_relocations(
    file: &Elf,
    object: &mut Object,
    section: SectionId,
    table: &[elf::Rela64<LE>],
) -> Result<(), FormatError> {
    object[section].relocations.reserve_exact(table.len());
    for entry in table
        .iter()
        .filter(|entry| entry.r_type(LE, false).0 != RelocationKind::None as u32)
    {
        let number = entry.r_type(LE, false).0;
        let kind =
            RelocationKind::from_number(number).filter(|&kind| kind != RelocationKind::Relative64);
        let kind =
            kind.ok_or_else(|| FormatError::Unsupported(format!("relocation type {number}")))?;
        let at = file.offset_of(entry);
        let symbol = checked_symbol(object, entry.r_sym(LE, false), at)?;
        let section = &mut object[section];
        let offset = entry.r_offset(LE);
        if offset.saturating_add(kind.size() as u64) > section.data.len() as u64 {
            return Err(FormatError::damaged(
                at,
                format_args!(
                    "a relocation at {offset:#x} lies outside `{}`",
                    section.name
                ),
            ));
        }
        section.relocations.push(Relocation {
            offset,
            kind,
            symbol,
            addend: entry.r_addend(LE),
        });
    }
    Ok(())
}

fn checked_symbol(object: &Object, index: u32, at: u64) -> Result<SymbolId, FormatError> {
    let exists = (index as usize) < object.symbols.len();
    exists
        .then_some(SymbolId(index))
        .ok_or_else(|| FormatError::damaged(at, format_args!("there is no symbol {index}")))
}

fn checked_align(align: u64, name: &str, at: u64) -> Result<u64, FormatError> {
    let align = align.max(1);
    let valid = align.is_power_of_two() && align <= MAX_ALIGN;
    valid.then_some(align).ok_or_else(|| {
        FormatError::damaged(
            at,
            format_args!("`{name}` asks for an alignment of {align}"),
        )
    })
}
