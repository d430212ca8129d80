//! Merges the inputs' metadata into one note, since AMD's runtime can lose the kernels of a second.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use wavekit_formats::Metadata;
use wavekit_formats::metadata::Outline;
use wavekit_formats::object::{Place, SymbolId};
use wavekit_isa::{CodeObjectVersion, Target};

use crate::Error;
use crate::files::File;
use crate::symbols::{SymbolRef, Symbols};

/// Returns the metadata, and the descriptor of each of its kernels.
pub fn merge<'a>(
    files: &mut [File<'a>],
    symbols: &Symbols,
    target: Target,
    version: CodeObjectVersion,
) -> Result<(Outline<'a>, Vec<SymbolRef>), Error> {
    let mut merged = Metadata::new(target, version);
    merged.kernels.reserve(files.iter().map(|file| file.outline.arguments.len()).sum());
    let (mut descriptors, mut merged_arguments) = (Vec::new(), Vec::new());
    let mut formats = Formats::default();
    for (index, file) in files.iter_mut().enumerate() {
        let Outline { mut metadata, arguments } = std::mem::take(&mut file.outline);
        let defined = (0..).map(SymbolId).zip(&file.object.symbols);
        let defined: FxHashMap<&str, SymbolId> = defined
            .filter(|(_, symbol)| !arguments.is_empty() && matches!(symbol.place, Place::Section { .. }))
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
            let descriptor = SymbolRef { file: index, symbol };
            if symbols.definition(descriptor) == descriptor && file.place(symbol).is_some() {
                merged.kernels.push(kernel);
                merged_arguments.push(arguments);
                descriptors.push(descriptor);
            }
        }
        for format in metadata.printf.drain(..) {
            if formats.is_new(file.name, &format)? {
                merged.printf.push(format);
            }
        }
        merged.append(metadata);
    }
    Ok((Outline { metadata: merged, arguments: merged_arguments }, descriptors))
}

/// The `printf` formats by id, each with its file.
#[derive(Default)]
struct Formats<'a>(FxHashMap<String, (&'a str, String)>);

impl<'a> Formats<'a> {
    /// The ids are constants in the code, so two formats with one id cannot be told apart and are refused.
    fn is_new(&mut self, file: &'a str, format: &str) -> Result<bool, Error> {
        // HIP's formats all have the id 0, and go by a hash of their text.
        let id = format.split_once(':').map(|(id, _)| id).filter(|&id| id != "0").unwrap_or(format);
        match self.0.entry(id.to_string()) {
            Entry::Vacant(entry) => {
                entry.insert((file, format.to_string()));
                Ok(true)
            }
            Entry::Occupied(entry) if entry.get().1 == format => Ok(false),
            Entry::Occupied(entry) => {
                let sides = [(entry.get().0, format!("`{}`", entry.get().1)), (file, format!("`{format}`"))];
                Err(Error::clash(format!("printf format {id}"), sides))
            }
        }
    }
}
