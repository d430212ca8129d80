//! Copies the contents of the output's sections into place, in stretches that threads can share out.

use wavekit_formats::object::{SectionKind, fill_with_nops};

use crate::Error;
use crate::layout::{OutputSection, Piece};
use crate::relocate::Relocator;

/// How many pieces or parts one job copies.
const JOB_LENGTH: usize = 128;

pub struct Job<'j> {
    destination: &'j mut [u8],
    source: Source<'j>,
}

enum Source<'j> {
    /// Bytes that follow one another.
    Parts(&'j [&'j [u8]]),
    /// Input sections, each with the padding before it.
    Pieces {
        pieces: &'j [Piece],
        /// The offset of the destination in the output section.
        start: u64,
        is_code: bool,
    },
}

/// The jobs that fill a section with these bytes.
pub fn with_parts<'j>(mut section: &'j mut [u8], parts: &'j [&'j [u8]]) -> Vec<Job<'j>> {
    let job = |parts: &'j [&'j [u8]]| Job {
        destination: take(&mut section, parts.iter().map(|part| part.len()).sum()),
        source: Source::Parts(parts),
    };
    parts.chunks(JOB_LENGTH).map(job).collect()
}

/// The jobs that fill a section with those of the inputs.
pub fn with_pieces<'j>(mut section: &'j mut [u8], output: &'j OutputSection) -> Vec<Job<'j>> {
    let mut start = 0;
    let job = |pieces: &'j [Piece]| {
        let end = pieces.last().map_or(start, |last| last.offset + last.size);
        Job {
            destination: take(&mut section, (end - start) as usize),
            source: Source::Pieces {
                pieces,
                start: std::mem::replace(&mut start, end),
                is_code: output.kind == SectionKind::Code,
            },
        }
    };
    output.pieces.chunks(JOB_LENGTH).map(job).collect()
}

fn take<'j>(rest: &mut &'j mut [u8], size: usize) -> &'j mut [u8] {
    rest.split_off_mut(..size)
        .expect("the section was sized for its contents")
}

impl Job<'_> {
    /// Returns the entries that it adds to `.rela.dyn`.
    pub fn run(self, relocator: &Relocator) -> Result<Vec<u8>, Error> {
        let mut rest = self.destination;
        let mut relocator = relocator.clone();
        match self.source {
            Source::Parts(parts) => {
                for part in parts {
                    take(&mut rest, part.len()).copy_from_slice(part);
                }
            }
            Source::Pieces {
                pieces,
                mut start,
                is_code,
            } => {
                for piece in pieces {
                    let padding = take(&mut rest, (piece.offset - start) as usize);
                    if is_code {
                        fill_with_nops(padding);
                    }
                    let data = take(&mut rest, piece.size as usize);
                    data.copy_from_slice(&relocator.files[piece.file].object[piece.section].data);
                    relocator.relocate(piece.file, piece.section, data)?;
                    start = piece.offset + piece.size;
                }
            }
        }
        Ok(relocator.dynamic)
    }
}
