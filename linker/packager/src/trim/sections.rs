//! Removes or replaces sections that no segment holds: those of a relocatable object, and debug
//! information.
//!
//! What is loaded stays where it is, byte for byte. Symbols keep their indices, so relocations need
//! no change.

use std::collections::BTreeMap;

use object::read::elf::{
    FileHeader as _, ProgramHeader as _, Rela as _, SectionHeader as _, Sym as _,
};
use object::{LittleEndian as LE, U32, elf, pod};
use wavekit_formats::elf_file::{Elf, Header, SectionHeader};
use wavekit_formats::{FormatError, Pieces};

use super::Run;
use super::patched::Patched;

pub enum Change<'a> {
    Remove,
    Replace(Pieces<'a>),
}

/// An object's sections are copied before use, so more than this would only waste room.
const MAX_FILE_ALIGN: u64 = 4096;

/// `changes` are by section index.
pub fn rewrite<'a>(
    file: &Elf<'a>,
    changes: BTreeMap<usize, Change<'a>>,
) -> Result<Pieces<'a>, FormatError> {
    rewrite_with_runs(file, changes, Vec::new())
}

/// Also gives sections new bundles, and points what referred to the old ones at those.
pub(super) fn rewrite_with_runs<'a>(
    file: &Elf<'a>,
    mut changes: BTreeMap<usize, Change<'a>>,
    runs: Vec<(usize, Run<'a>)>,
) -> Result<Pieces<'a>, FormatError> {
    let mut patched = Patched::new(file);
    for (index, run) in runs {
        follow_moves(&mut patched, index, &run)?;
        changes.insert(index, Change::Replace(run.pieces));
    }
    let mut headers: Vec<SectionHeader> = file.sections.iter().copied().collect();
    let mut count = 0;
    let new_indices: Vec<Option<u32>> = (0..headers.len())
        .map(|index| {
            (!matches!(changes.get(&index), Some(Change::Remove)))
                .then(|| count += 1)
                .map(|()| count - 1)
        })
        .collect();
    let mut header = *file.header;
    if count as usize != headers.len() {
        renumber(
            &mut patched,
            &mut header,
            &mut headers,
            &new_indices,
            &mut changes,
        )?;
    }

    let segments = file.segments()?;
    let ends = segments
        .iter()
        .map(|segment| segment.p_offset(LE).saturating_add(segment.p_filesz(LE)));
    let table_end = if segments.is_empty() {
        0
    } else {
        header.e_phoff(LE) + size_of_val(segments) as u64
    };
    let fixed_end = ends.fold(table_end.max(size_of::<Header>() as u64), u64::max);
    if fixed_end > file.bytes.len() as u64 {
        return Err(FormatError::damaged(
            header.e_phoff(LE),
            "a segment ends after the file",
        ));
    }
    let mut body = patched.range(size_of::<Header>() as u64..fixed_end);
    let mut order: Vec<usize> = (1..headers.len())
        .filter(|&index| new_indices[index].is_some())
        .collect();
    order.sort_by_key(|&index| headers[index].sh_offset(LE));
    let pad = |body: &mut Pieces, align: u64| {
        let offset = (body.size() + size_of::<Header>() as u64)
            .next_multiple_of(align.clamp(1, MAX_FILE_ALIGN));
        body.pad_to(offset - size_of::<Header>() as u64);
        offset
    };
    for index in order {
        let section = &mut headers[index];
        let contents = match changes.remove(&index) {
            Some(Change::Replace(pieces)) => pieces,
            _ if section.sh_offset(LE) < fixed_end && !segments.is_empty() => continue,
            _ if section.sh_type(LE) == elf::SHT_NOBITS && !segments.is_empty() => continue,
            _ => patched.part(file.data(section)),
        };
        section
            .sh_offset
            .set(LE, pad(&mut body, section.sh_addralign(LE)));
        if section.sh_type(LE) != elf::SHT_NOBITS {
            section.sh_size.set(LE, contents.size());
        }
        body.append(contents);
    }

    // The table goes last, because HIP is given no length and takes its end for the file's.
    header.e_shoff.set(LE, pad(&mut body, 8));
    let kept: Vec<_> = headers
        .iter()
        .zip(&new_indices)
        .filter_map(|(&section, index)| index.map(|_| section))
        .collect();
    let mut whole = Pieces::of(pod::bytes_of(&header).to_vec());
    whole.append(body);
    whole.push(pod::bytes_of_slice(&kept).to_vec());
    Ok(whole)
}

/// Updates all that names a section by its index. A symbol of a section that is gone becomes a
/// nameless zero.
fn renumber<'a>(
    patched: &mut Patched<'a>,
    header: &mut Header,
    headers: &mut [SectionHeader],
    new_indices: &[Option<u32>],
    changes: &mut BTreeMap<usize, Change<'a>>,
) -> Result<(), FormatError> {
    if headers.len() >= elf::SHN_LORESERVE.into() {
        return Err(FormatError::Unsupported(format!(
            "removing one of {} sections",
            headers.len()
        )));
    }
    let new_index = |old: u32| new_indices.get(old as usize).copied().flatten();
    for (index, section) in headers
        .iter_mut()
        .enumerate()
        .filter(|(index, _)| new_indices[*index].is_some())
    {
        section
            .sh_link
            .set(LE, new_index(section.sh_link(LE)).unwrap_or(0));
        if section.has_info_link(LE) {
            section
                .sh_info
                .set(LE, new_index(section.sh_info(LE)).unwrap_or(0));
        }
        match section.sh_type(LE) {
            elf::SHT_SYMTAB | elf::SHT_DYNSYM => {
                for symbol in patched.file.table::<elf::Sym64<LE>>(section)? {
                    let old = symbol.st_shndx(LE).0;
                    patched.edit(symbol, |symbol| match new_index(old.into()) {
                        _ if old >= elf::SHN_LORESERVE => {}
                        Some(new) => symbol.st_shndx.set(LE, elf::SymbolSection(new as u16)),
                        None => {
                            let st_info = elf::SymbolInfo::new(symbol.st_bind(), elf::STT_NOTYPE);
                            *symbol = elf::Sym64 {
                                st_info,
                                ..Default::default()
                            };
                            symbol.st_shndx.set(LE, elf::SHN_ABS);
                        }
                    });
                }
            }
            elf::SHT_GROUP => {
                let words = patched
                    .file
                    .table::<U32<LE>>(section)?
                    .iter()
                    .map(|word| word.get(LE));
                let members = words
                    .clone()
                    .take(1)
                    .chain(words.skip(1).filter_map(new_index));
                changes.insert(
                    index,
                    Change::Replace(Pieces::of(
                        members.flat_map(u32::to_le_bytes).collect::<Vec<_>>(),
                    )),
                );
            }
            _ => {}
        }
    }
    header
        .e_shnum
        .set(LE, new_indices.iter().flatten().count() as u16);
    let names = new_index(header.e_shstrndx(LE).0.into()).unwrap_or(0);
    header.e_shstrndx.set(LE, elf::SymbolSection(names as u16));
    Ok(())
}

/// In an object, a bundle is referred to by a symbol, or by its section and an addend.
fn follow_moves(patched: &mut Patched, index: usize, run: &Run) -> Result<(), FormatError> {
    let file = patched.file;
    move_symbols(patched, index, 0, run)?;
    for section in file
        .sections
        .iter()
        .filter(|section| section.sh_type(LE) == elf::SHT_RELA)
    {
        let Ok(table) = file.sections.section(section.link(LE)) else {
            continue;
        };
        let symbols = file.table::<elf::Sym64<LE>>(table)?;
        for relocation in file.table::<elf::Rela64<LE>>(section)? {
            let symbol = symbols.get(relocation.r_sym(LE, false) as usize);
            if symbol
                .is_some_and(|symbol| is_in(symbol, index) && symbol.st_type() == elf::STT_SECTION)
            {
                let inside = || {
                    FormatError::damaged(
                        file.offset_of(relocation),
                        "a relocation points into a bundle",
                    )
                };
                let moved = run
                    .move_from(relocation.r_addend(LE) as u64)
                    .ok_or_else(inside)?;
                patched.edit(relocation, |relocation| {
                    relocation.r_addend.set(LE, moved.new as i64)
                });
            }
        }
    }
    Ok(())
}

/// Points the symbols of the bundles, in a section at `address`, at the new ones.
pub(super) fn move_symbols(
    patched: &mut Patched,
    index: usize,
    address: u64,
    run: &Run,
) -> Result<(), FormatError> {
    edit_symbols(patched, index, |symbol| {
        let moved = run.move_from(symbol.st_value(LE).wrapping_sub(address));
        // One that is not at a bundle can only mark the section's end.
        let (offset, size) = moved.map_or((run.pieces.size(), 0), |moved| (moved.new, moved.size));
        symbol.st_value.set(LE, address + offset);
        if symbol.st_size(LE) > 0 {
            symbol.st_size.set(LE, size);
        }
    })
}

/// Changes each symbol of one section, in both tables.
pub(super) fn edit_symbols(
    patched: &mut Patched,
    index: usize,
    change: impl Fn(&mut elf::Sym64<LE>),
) -> Result<(), FormatError> {
    let file = patched.file;
    for table in file
        .sections
        .iter()
        .filter(|table| matches!(table.sh_type(LE), elf::SHT_SYMTAB | elf::SHT_DYNSYM))
    {
        for symbol in file
            .table::<elf::Sym64<LE>>(table)?
            .iter()
            .filter(|symbol| is_in(symbol, index))
        {
            patched.edit(symbol, &change);
        }
    }
    Ok(())
}

fn is_in(symbol: &elf::Sym64<LE>, index: usize) -> bool {
    usize::from(symbol.st_shndx(LE).0) == index
}
