//! Shrinks `.hip_fatbin` in an executable or a shared library.
//!
//! Host code reaches its data by distances, so no address can change. The file can, though: the
//! segment is cut in two at the end of the new bundles, and the pages between the halves are left
//! out of the file and of memory.
//!
//! ```text
//! before   | headers | notes, tables  .rela.plt | ... | .hip_fatbin ................... .eh_frame | .data
//! after    | headers + 1 | notes, tables |      | ... | .hip_fatbin  .rela.plt |      | .eh_frame | .data
//! ```
//!
//! The second half needs a program header. `strip` cannot cope with the table being moved, so it
//! grows where it is. Behind it lie notes and the dynamic linker's tables, which only headers point
//! at. They shift along, and the last goes into the room that the bundles gave up. Moving the first
//! instead would be less work, but core dumps look for the build id in the first page, and patchelf
//! breaks a file that has a gap there.

use std::collections::BTreeSet;

use object::read::elf::{
    FileHeader as _, ProgramHeader as _, Rela as _, SectionHeader as _, Sym as _,
};
use object::{LittleEndian as LE, U64, elf, pod};
use wavekit_formats::elf_file::{Elf, SectionHeader, SegmentHeader};
use wavekit_formats::{FormatError, Pieces};

use super::Run;
use super::patched::Patched;
use super::sections::{edit_symbols, move_symbols};
use crate::error::Cause;

/// Holds the records that the program hands to HIP: two words of magic, a bundle's address, and a
/// zero.
const RECORD_SECTION: &[u8] = b".hipFatBinSegment";

/// No system has larger pages than this.
const MAX_PAGE_SIZE: u64 = 1 << 30;

/// The tags that hold the address of a table that can lie anywhere.
const MOVABLE_TABLES: [elf::DynamicTag; 10] = [
    elf::DT_HASH,
    elf::DT_GNU_HASH,
    elf::DT_SYMTAB,
    elf::DT_STRTAB,
    elf::DT_VERSYM,
    elf::DT_VERDEF,
    elf::DT_VERNEED,
    elf::DT_RELA,
    elf::DT_RELR,
    elf::DT_JMPREL,
];

/// A section that goes somewhere else. Its offset counts in the file before the cut.
#[derive(Clone, Copy)]
struct Relocated {
    index: usize,
    /// Whether it leaves the neighbourhood of the program headers.
    is_far: bool,
    offset: u64,
    address: u64,
}

pub(super) fn rewrite<'a>(file: &Elf<'a>, index: usize, run: Run<'a>) -> Result<Pieces<'a>, Cause> {
    let fatbin = section(file, index);
    let start = fatbin.sh_offset(LE);
    let address = fatbin.sh_addr(LE);
    let old_end = start + fatbin.sh_size(LE);
    if run.pieces.size() > fatbin.sh_size(LE) {
        return Err(Cause::Layout(
            "its bundles would grow, and there is no room for that".to_string(),
        ));
    }
    let mut segments = file.segments()?.to_vec();
    let home = check_layout(file, index, &segments)?;

    let mut patched = Patched::new(file);
    redirect_records(&mut patched, fatbin, &run)?;
    move_symbols(&mut patched, index, address, &run)?;
    patched.edit(fatbin, |fatbin| fatbin.sh_size.set(LE, run.pieces.size()));

    // Later segments keep their place within a page.
    let loads = segments
        .iter()
        .filter(|segment| segment.p_type(LE) == elf::PT_LOAD);
    let page = loads
        .map(|segment| segment.p_align(LE))
        .fold(4096, u64::max)
        .min(MAX_PAGE_SIZE);
    let home_end = segments[home].p_offset(LE) + segments[home].p_filesz(LE);
    let has_tail = home_end > old_end || segments[home].p_memsz(LE) > segments[home].p_filesz(LE);
    let mut used_end = start + run.pieces.size();
    let mut relocated = Vec::new();
    if has_tail && old_end - used_end >= page {
        relocated = make_room(file, &segments, &mut used_end, address.wrapping_sub(start))?;
    }
    let cut = old_end.saturating_sub(used_end) / page * page;
    if cut == 0 {
        relocated.clear();
    }

    for moved in &relocated {
        relocate(&mut patched, &mut segments, moved)?;
    }
    if cut > 0 {
        shorten(&mut segments, home, used_end, has_tail.then_some(old_end));
        close_gap(&mut patched, &mut segments, old_end, cut);
    }
    let (far, near): (Vec<_>, Vec<_>) = relocated.iter().partition(|moved| moved.is_far);
    let with_sections =
        |mut pieces: Pieces<'a>, origin: u64, moved: Vec<&Relocated>, patched: &Patched<'a>| {
            for moved in moved {
                pieces.pad_to(moved.offset - origin);
                pieces.append(patched.part(file.data(section(file, moved.index))));
            }
            pieces
        };
    let table_start = file.header.e_phoff(LE);
    let mut front = with_sections(
        Pieces::of(pod::bytes_of_slice(&segments).to_vec()),
        table_start,
        near,
        &patched,
    );
    let middle = with_sections(run.pieces, start, far, &patched);
    // What has moved leaves zeros behind.
    let vacated = relocated.iter().map(|moved| section(file, moved.index));
    front.pad_to(
        vacated
            .map(|old| old.sh_offset(LE) + old.sh_size(LE) - table_start)
            .max()
            .unwrap_or(0),
    );
    patched.overwrite(table_start, front.to_vec());

    let mut whole = patched.range(0..start);
    whole.append(middle);
    whole.pad_to(old_end - cut);
    whole.append(patched.range(old_end..file.bytes.len() as u64));
    Ok(whole)
}

fn section<'a>(file: &Elf<'a>, index: usize) -> &'a SectionHeader {
    &file.sections.iter().as_slice()[index]
}

/// Makes sure that the bundles lie in one segment and share their bytes with nothing, and returns
/// that segment.
fn check_layout(file: &Elf, index: usize, segments: &[SegmentHeader]) -> Result<usize, Cause> {
    let fatbin = section(file, index);
    let start = fatbin.sh_offset(LE);
    let end = fatbin.sh_offset(LE) + fatbin.sh_size(LE);
    let damaged = |at: u64, what: &str| Err(FormatError::damaged(at, what).into());
    let overlaps =
        |offset: u64, size: u64| size > 0 && offset < end && offset.saturating_add(size) > start;
    let tables = [
        (0, size_of_val(file.header)),
        (
            file.header.e_phoff(LE),
            size_of_val(segments) + size_of::<SegmentHeader>(),
        ),
        (
            file.header.e_shoff(LE),
            size_of_val(file.sections.iter().as_slice()),
        ),
    ];
    let others = file
        .sections
        .enumerate()
        .filter(|(other, _)| other.0 != index);
    let mut taken = others
        .map(|(_, other)| (other.sh_offset(LE), file.data(other).len()))
        .chain(tables);
    if taken.any(|(offset, size)| overlaps(offset, size as u64)) {
        return damaged(start, "the bundles overlap something else");
    }
    let is_sound = |segment: &SegmentHeader| {
        segment
            .p_offset(LE)
            .checked_add(segment.p_filesz(LE))
            .is_some_and(|end| end <= file.bytes.len() as u64)
            && segment
                .p_vaddr(LE)
                .max(segment.p_paddr(LE))
                .max(segment.p_memsz(LE))
                < 1 << 62
            && (segment.p_type(LE) != elf::PT_LOAD || segment.p_memsz(LE) >= segment.p_filesz(LE))
    };
    if let Some(position) = segments.iter().position(|segment| !is_sound(segment)) {
        return damaged(
            file.offset_of(&file.segments()?[position]),
            "a segment lies outside the file or memory",
        );
    }
    let mut homes = segments
        .iter()
        .enumerate()
        .filter(|(_, home)| overlaps(home.p_offset(LE), home.p_filesz(LE)));
    match (homes.next(), homes.next()) {
        (Some((position, home)), None)
            if home.p_type(LE) == elf::PT_LOAD
                && home.p_offset(LE) <= start
                && home.p_offset(LE) + home.p_filesz(LE) >= end
                && home.p_vaddr(LE) + (start - home.p_offset(LE)) == fatbin.sh_addr(LE) =>
        {
            Ok(position)
        }
        _ => Err(Cause::Layout(
            "its device code does not lie within one segment".to_string(),
        )),
    }
}

/// A record's address is in the record itself, in a relocation's addend, or in a symbol, which is
/// moved elsewhere.
fn redirect_records(patched: &mut Patched, fatbin: &SectionHeader, run: &Run) -> Result<(), Cause> {
    let file = patched.file;
    let address = fatbin.sh_addr(LE);
    let Some((_, records)) = file.sections.section_by_name(LE, RECORD_SECTION) else {
        return Err(Cause::Layout(
            "its device code is not registered as HIP's is, and so cannot be moved".to_string(),
        ));
    };
    let mut referred = BTreeSet::new();
    let mut follow = |old: u64| {
        let moved = run.move_from(old.wrapping_sub(address))?;
        referred.insert(moved.old);
        Some(address + moved.new)
    };
    for word in file.table::<U64<LE>>(records)?.iter().skip(1).step_by(3) {
        if let Some(new) = follow(word.get(LE)) {
            patched.edit(word, |word| word.set(LE, new));
        }
    }
    for table in file
        .sections
        .iter()
        .filter(|table| table.sh_type(LE) == elf::SHT_RELA)
    {
        let symbols = file
            .sections
            .section(table.link(LE))
            .ok()
            .map(|symbols| file.table::<elf::Sym64<LE>>(symbols));
        let symbols = symbols.transpose()?.unwrap_or_default();
        for relocation in file.table::<elf::Rela64<LE>>(table)? {
            let symbol = symbols
                .get(relocation.r_sym(LE, false) as usize)
                .filter(|symbol| !symbol.is_undefined(LE));
            let addend = relocation.r_addend(LE) as u64;
            match symbol {
                Some(symbol) if addend == 0 => _ = follow(symbol.st_value(LE)),
                None if relocation.r_sym(LE, false) == 0 => {
                    if let Some(new) = follow(addend) {
                        patched.edit(relocation, |relocation| {
                            relocation.r_addend.set(LE, new as i64)
                        });
                    }
                }
                _ => {}
            }
        }
    }
    match run
        .moves
        .iter()
        .find(|moved| moved.new != moved.old && !referred.contains(&moved.old))
    {
        None => Ok(()),
        Some(moved) => {
            let offset = fatbin.sh_offset(LE) + moved.old;
            Err(Cause::Layout(format!(
                "the bundle at byte {offset} must move, and what refers to it was not found"
            )))
        }
    }
}

/// Plans where the sections behind the program headers go, so that one more fits. Those that leave
/// are put at `free`, where an address is `bias` more than an offset.
fn make_room(
    file: &Elf,
    segments: &[SegmentHeader],
    free: &mut u64,
    bias: u64,
) -> Result<Vec<Relocated>, Cause> {
    const STEP: u64 = size_of::<SegmentHeader>() as u64;
    let no_room = || {
        Cause::Layout(
            "it needs one more program header, and what follows those cannot move".to_string(),
        )
    };
    let table_start = file.header.e_phoff(LE);
    let table_end = table_start + size_of_val(segments) as u64;
    let holds_table = |segment: &&SegmentHeader| {
        segment.p_type(LE) == elf::PT_LOAD
            && table_start.wrapping_sub(segment.p_offset(LE)) < segment.p_filesz(LE)
    };
    let segment = segments
        .iter()
        .find(holds_table)
        .filter(|_| segments.len() + 1 < elf::PN_XNUM.into());
    let mut limit = segment
        .map(|segment| segment.p_offset(LE) + segment.p_filesz(LE))
        .ok_or_else(no_room)?;

    let mut behind: Vec<_> = file
        .sections
        .enumerate()
        .filter(|(_, next)| !file.data(next).is_empty())
        .collect();
    behind.retain(|(_, next)| next.sh_offset(LE) >= table_end);
    behind.sort_by_key(|(_, next)| next.sh_offset(LE));
    let tables: Vec<u64> = movable_tables(file)?
        .map(|entry| entry.d_val.get(LE))
        .collect();
    let is_table = |section: &SectionHeader| tables.contains(&section.sh_addr(LE));
    let needed_end = |shifted: &[(usize, &SectionHeader)]| {
        shifted
            .last()
            .map_or(table_end, |(_, last)| last.sh_offset(LE) + last.sh_size(LE))
            + STEP
    };
    let mut shifted = Vec::new();
    for (index, next) in behind {
        let can_shift =
            is_table(next) || next.sh_type(LE) == elf::SHT_NOTE || file.name(next)? == b".interp";
        if next.sh_offset(LE) >= needed_end(&shifted).min(limit)
            || !can_shift
            || next.sh_addralign(LE) > 8
        {
            limit = limit.min(next.sh_offset(LE));
            break;
        }
        shifted.push((index.0, next));
    }

    let mut relocated = Vec::new();
    while needed_end(&shifted) > limit {
        let (index, table) = shifted
            .pop()
            .filter(|(_, last)| is_table(last))
            .ok_or_else(no_room)?;
        let offset = free.next_multiple_of(8);
        relocated.push(Relocated {
            index,
            is_far: true,
            offset,
            address: offset.wrapping_add(bias),
        });
        *free = offset + table.sh_size(LE);
    }
    relocated.extend(shifted.into_iter().map(|(index, section)| Relocated {
        index,
        is_far: false,
        offset: section.sh_offset(LE) + STEP,
        address: section.sh_addr(LE).wrapping_add(STEP),
    }));
    Ok(relocated)
}

fn movable_tables<'a>(
    file: &Elf<'a>,
) -> Result<impl Iterator<Item = &'a elf::Dyn64<LE>>, FormatError> {
    let dynamic = file
        .sections
        .iter()
        .find(|section| section.sh_type(LE) == elf::SHT_DYNAMIC);
    let entries = dynamic
        .map(|dynamic| file.table::<elf::Dyn64<LE>>(dynamic))
        .transpose()?
        .unwrap_or_default();
    let value = |tag| {
        entries
            .iter()
            .find(|entry| entry.d_tag.get(LE) == tag)
            .map(|entry| entry.d_val.get(LE))
    };
    // Some linkers count the PLT's relocations among the others, and then the two tables cannot be
    // parted.
    let distance = value(elf::DT_JMPREL)
        .zip(value(elf::DT_RELA))
        .map(|(plt, others)| plt.wrapping_sub(others));
    let are_joined = distance
        .zip(value(elf::DT_RELASZ))
        .is_some_and(|(distance, size)| distance < size);
    let is_movable = move |tag| {
        MOVABLE_TABLES.contains(&tag)
            && !(are_joined && [elf::DT_RELA, elf::DT_JMPREL].contains(&tag))
    };
    Ok(entries
        .iter()
        .filter(move |entry| is_movable(entry.d_tag.get(LE))))
}

/// Points all that knows a section's place at the new one.
fn relocate(
    patched: &mut Patched,
    segments: &mut [SegmentHeader],
    moved: &Relocated,
) -> Result<(), FormatError> {
    let file = patched.file;
    let Relocated {
        index,
        offset,
        address,
        ..
    } = *moved;
    let old = section(&file, index);
    patched.edit(old, |section| {
        section.sh_offset.set(LE, offset);
        section.sh_addr.set(LE, address);
    });
    for entry in movable_tables(&file)?.filter(|entry| entry.d_val.get(LE) == old.sh_addr(LE)) {
        patched.edit(entry, |entry| entry.d_val.set(LE, address));
    }
    for (segment, before) in segments.iter_mut().zip(file.segments()?) {
        if matches!(
            before.p_type(LE),
            elf::PT_NOTE | elf::PT_INTERP | elf::PT_GNU_PROPERTY
        ) && before.p_offset(LE) == old.sh_offset(LE)
        {
            segment.p_offset.set(LE, offset);
            segment.p_vaddr.set(LE, address);
            segment.p_paddr.set(LE, address);
        }
    }
    let distance = address.wrapping_sub(old.sh_addr(LE));
    edit_symbols(patched, index, |symbol| {
        symbol
            .st_value
            .set(LE, symbol.st_value(LE).wrapping_add(distance))
    })
}

/// Ends a segment at `end`, and gives what it held from `tail` on a segment of its own.
fn shorten(segments: &mut Vec<SegmentHeader>, home: usize, end: u64, tail: Option<u64>) {
    let whole = segments[home];
    let resize = |segment: &mut SegmentHeader, size| {
        segment.p_filesz.set(LE, size);
        segment.p_memsz.set(LE, size);
    };
    resize(&mut segments[home], end - whole.p_offset(LE));
    let Some(tail) = tail else { return };
    let skipped = tail - whole.p_offset(LE);
    let mut second = whole;
    for field in [
        &mut second.p_offset,
        &mut second.p_vaddr,
        &mut second.p_paddr,
    ] {
        field.set(LE, field.get(LE) + skipped);
    }
    for field in [&mut second.p_filesz, &mut second.p_memsz] {
        field.set(LE, field.get(LE) - skipped);
    }
    segments.insert(home + 1, second);
    let table_size = size_of_val(segments.as_slice()) as u64;
    segments
        .iter_mut()
        .filter(|table| table.p_type(LE) == elf::PT_PHDR)
        .for_each(|table| resize(table, table_size));
}

/// Brings all that lies from `from` on `cut` bytes nearer to the start of the file.
fn close_gap(patched: &mut Patched, segments: &mut [SegmentHeader], from: u64, cut: u64) {
    let shift = |offset: &mut U64<LE>| {
        offset.set(
            LE,
            offset.get(LE) - if offset.get(LE) >= from { cut } else { 0 },
        )
    };
    let file = patched.file;
    segments
        .iter_mut()
        .for_each(|segment| shift(&mut segment.p_offset));
    file.sections
        .iter()
        .for_each(|section| patched.edit(section, |section| shift(&mut section.sh_offset)));
    patched.edit(file.header, |header| {
        shift(&mut header.e_phoff);
        shift(&mut header.e_shoff);
        header.e_phnum.set(LE, segments.len() as u16);
    });
}
