//! Gathers the inputs' sections into those of the output.

use rustc_hash::FxHashMap;
use wavekit_formats::code_object::MAX_IMAGE_SIZE;
use wavekit_formats::object::{Section, SectionId, SectionKind};

use crate::Error;
use crate::files::File;

/// Constructors run in the order of the number that ends their section's name, which is below this.
const DEFAULT_PRIORITY: i64 = 1 << 16;
pub const FIRST_PRIORITY: i64 = -1;
pub const LAST_PRIORITY: i64 = DEFAULT_PRIORITY + 1;

pub struct OutputSection {
    pub name: String,
    pub kind: SectionKind,
    pub align: u64,
    pub size: u64,
    pub pieces: Vec<Piece>,
}

/// An input section within an output section.
pub struct Piece {
    pub file: usize,
    pub section: SectionId,
    pub offset: u64,
    pub size: u64,
}

/// Loaded sections are gathered by their kind, and the others by their name.
fn output_name<'s>(section: &'s Section) -> &'s str {
    match section.kind {
        SectionKind::Code => ".text",
        SectionKind::ReadOnly => ".rodata",
        SectionKind::Data => ".data",
        SectionKind::Zeroed => ".bss",
        SectionKind::InitArray => ".init_array",
        SectionKind::FiniArray => ".fini_array",
        SectionKind::Note | SectionKind::Unloaded | SectionKind::UnloadedStrings => &section.name,
    }
}

pub fn gather(files: &[File]) -> Result<Vec<OutputSection>, Error> {
    let mut outputs: Vec<OutputSection> = Vec::new();
    let mut indices = FxHashMap::default();
    for (index, file) in files.iter().enumerate() {
        for (id, section) in file.kept_sections() {
            let name = output_name(section);
            let kind = section.kind;
            let output = *indices.entry((name, kind)).or_insert_with(|| {
                outputs.push(OutputSection {
                    name: name.to_string(),
                    kind,
                    align: 1,
                    size: 0,
                    pieces: Vec::new(),
                });
                outputs.len() - 1
            });
            outputs[output].pieces.push(Piece {
                file: index,
                section: id,
                offset: 0,
                size: section.size(),
            });
        }
    }

    let mut room = MAX_IMAGE_SIZE;
    for output in &mut outputs {
        if matches!(output.kind, SectionKind::InitArray | SectionKind::FiniArray) {
            output
                .pieces
                .sort_by_key(|piece| priority(&files[piece.file].object[piece.section].name));
        }
        for piece in &mut output.pieces {
            let section = &files[piece.file].object[piece.section];
            piece.offset = output.size.next_multiple_of(section.align);
            output.align = output.align.max(section.align);
            output.size = piece.offset.saturating_add(piece.size);
            if output.size > room {
                return Err(Error::TooLarge {
                    limit: MAX_IMAGE_SIZE,
                });
            }
        }
        room -= output.size;
    }
    Ok(outputs)
}

fn priority(name: &str) -> i64 {
    name.rsplit('.')
        .next()
        .and_then(|suffix| suffix.parse().ok())
        .unwrap_or(DEFAULT_PRIORITY)
}
