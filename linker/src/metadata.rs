//! Merges the inputs' metadata into one note, since AMD's runtime can lose the kernels of a second.

use rustc_hash::FxHashMap;
use wavekit_formats::metadata::{EncodedKernel, Kernel, Outline};
use wavekit_formats::object::{Place, SymbolId};
use wavekit_formats::{Metadata, elf_writer};
use wavekit_isa::{CodeObjectVersion, Target};

use crate::files::File;
use crate::symbols::{SymbolRef, Symbols};
use crate::{Error, printf, threads};

/// Returns the metadata, and the descriptor of each of its kernels.
pub fn merge<'a>(
    files: &mut [File<'a>],
    symbols: &Symbols,
    target: Target,
    version: CodeObjectVersion,
) -> Result<(Outline<'a>, Vec<SymbolRef>), Error> {
    let mut merged = Metadata::new(target, version);
    merged
        .kernels
        .reserve(files.iter().map(|file| file.outline.arguments.len()).sum());
    let mut descriptors = Vec::new();
    let mut merged_arguments = Vec::new();
    merged.printf = printf::merge(files)?;
    let ids = threads::map(files.len(), &*files, descriptor_ids);
    for ((index, file), ids) in files.iter_mut().enumerate().zip(ids) {
        let Outline {
            mut metadata,
            arguments,
        } = std::mem::take(&mut file.outline);
        for ((kernel, arguments), id) in metadata.kernels.drain(..).zip(arguments).zip(ids) {
            let Some(symbol) = id else {
                return Err(Error::NoDescriptor {
                    file: file.name.to_string(),
                    kernel: kernel.name,
                    symbol: kernel.symbol,
                });
            };
            // A weak kernel, such as a template's, is described by the input whose copy was chosen.
            let descriptor = SymbolRef {
                file: index,
                symbol,
            };
            if symbols.definition(descriptor) == descriptor && file.place(symbol).is_some() {
                merged.kernels.push(kernel);
                merged_arguments.push(arguments);
                descriptors.push(descriptor);
            }
        }
        merged.append(metadata);
    }
    Ok((
        Outline {
            metadata: merged,
            arguments: merged_arguments,
        },
        descriptors,
    ))
}

/// The symbol that each of a file's kernels names as its descriptor, if the file defines it.
fn descriptor_ids(file: &File) -> Vec<Option<SymbolId>> {
    let kernels = &file.outline.metadata.kernels;
    if kernels.is_empty() {
        return Vec::new();
    }
    let mut defined = FxHashMap::default();
    defined.reserve(file.object.symbols.len());
    for (id, symbol) in (0..).map(SymbolId).zip(&file.object.symbols) {
        if let Place::Section { .. } = symbol.place {
            defined.insert(&*symbol.name, id);
        }
    }
    let id_of = |kernel: &Kernel| defined.get(kernel.symbol.as_str()).copied();
    kernels.iter().map(id_of).collect()
}

/// The contents of the `.note` section.
pub struct Note<'a> {
    start: Vec<u8>,
    kernels: Vec<EncodedKernel<'a>>,
    end: Vec<u8>,
}

impl<'a> Note<'a> {
    pub fn encode(outline: &Outline<'a>) -> Note<'a> {
        let count = outline.metadata.kernels.len();
        let kernels = threads::map(count, 0..count, |index| outline.encode_kernel(index));
        let (before, after) = outline.around_kernels();
        let parts = kernels.iter().flat_map(EncodedKernel::parts);
        let size = before.len() + parts.map(<[u8]>::len).sum::<usize>() + after.len();
        let (header, padding) = elf_writer::around_note(size);
        Note {
            start: [header, before].concat(),
            kernels,
            end: [&after, padding].concat(),
        }
    }

    pub fn parts(&self) -> Vec<&[u8]> {
        let mut parts = vec![&self.start[..]];
        parts.extend(self.kernels.iter().flat_map(EncodedKernel::parts));
        parts.push(&self.end);
        parts
    }
}
