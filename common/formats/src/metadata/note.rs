//! Finds the metadata in an ELF file. ld.lld leaves a note for each of its inputs, so there may be
//! many.

use object::LittleEndian as LE;
use object::read::elf::SectionHeader as _;

use crate::elf_file::{Elf, NOTE_OWNER, NT_AMDGPU_METADATA, SectionHeader};
use crate::{At, FormatError, Metadata};

impl Metadata {
    /// All of a file's notes as one.
    pub fn of(file: &Elf) -> Result<Option<Metadata>, FormatError> {
        let mut merged: Option<Metadata> = None;
        for section in file.sections.iter() {
            for note in notes(file, section)? {
                let metadata = parse(file, note)?;
                match &mut merged {
                    Some(merged) => merged.append(metadata),
                    None => merged = Some(metadata),
                }
            }
        }
        Ok(merged)
    }
}

/// Reads only the first bytes of a note in which the kernels come first, as they do in every
/// compiler's.
pub fn count_kernels(file: &Elf) -> Result<usize, FormatError> {
    let stated_count = |mut note: &[u8]| {
        rmp::decode::read_map_len(&mut note).ok()?;
        let (key, mut rest) = rmp::decode::read_str_from_slice(note).ok()?;
        let count = rmp::decode::read_array_len(&mut rest).ok()? as usize;
        (key == "amdhsa.kernels" && count <= rest.len()).then_some(count)
    };
    let mut count = 0;
    for section in file.sections.iter() {
        for note in notes(file, section)? {
            count += match stated_count(note) {
                Some(count) => count,
                None => parse(file, note)?.kernels.len(),
            };
        }
    }
    Ok(count)
}

fn parse(file: &Elf, note: &[u8]) -> Result<Metadata, FormatError> {
    Metadata::from_msgpack(note).map_err(|error| locate(file, note, error))
}

pub(super) fn locate(file: &Elf, note: &[u8], error: FormatError) -> FormatError {
    error.within(format_args!("the note at byte {}", file.offset_of(note)))
}

pub(crate) fn notes<'a>(
    file: &Elf<'a>,
    section: &SectionHeader,
) -> Result<Vec<&'a [u8]>, FormatError> {
    let mut contents = Vec::new();
    for note in section
        .notes(LE, file.bytes)
        .at(file.offset_of(section))?
        .into_iter()
        .flatten()
    {
        let note = note.at(section.sh_offset(LE))?;
        if note.name() == NOTE_OWNER && note.n_type(LE) == NT_AMDGPU_METADATA {
            contents.push(note.desc());
        }
    }
    Ok(contents)
}
