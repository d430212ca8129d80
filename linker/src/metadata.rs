//! Merges the inputs' metadata into one note, since AMD's runtime can lose the kernels of a second.

use rustc_hash::FxHashMap;
use wavekit_formats::Metadata;
use wavekit_formats::metadata::Outline;
use wavekit_formats::object::{Place, SymbolId};
use wavekit_isa::{CodeObjectVersion, Target};

use crate::files::File;
use crate::symbols::{SymbolRef, Symbols};
use crate::{Error, printf};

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
    for (index, file) in files.iter_mut().enumerate() {
        let Outline {
            mut metadata,
            arguments,
        } = std::mem::take(&mut file.outline);
        let defined = (0..).map(SymbolId).zip(&file.object.symbols);
        let defined: FxHashMap<&str, SymbolId> = defined
            .filter(|(_, symbol)| {
                !arguments.is_empty() && matches!(symbol.place, Place::Section { .. })
            })
            .map(|(id, symbol)| (&*symbol.name, id))
            .collect();
        for (kernel, arguments) in metadata.kernels.drain(..).zip(arguments) {
            let Some(&symbol) = defined.get(kernel.symbol.as_str()) else {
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
