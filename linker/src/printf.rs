//! Gives the `printf` formats of all inputs ids of their own, and each kernel that can print a
//! buffer.
//!
//! Each object numbers its formats from 1. Those of wavekit's compilers can be moved, and go after
//! all that cannot.

use rustc_hash::FxHashMap;
use wavekit_formats::metadata::{Argument, ValueKind};
use wavekit_formats::object::Place;
use wavekit_formats::printf::FIRST_ID_SYMBOL;
use wavekit_isa::CodeObjectVersion;

use crate::Error;
use crate::files::File;
use crate::output::Program;
use crate::references::References;

/// The id and the rest. HIP's formats all have the id 0 and go by a hash of their text, so they
/// have none here.
fn split(format: &str) -> Option<(u32, &str)> {
    let (id, rest) = format.split_once(':')?;
    Some((id.parse().ok().filter(|&id| id > 0)?, rest))
}

fn last_id(file: &File) -> u32 {
    file.outline
        .metadata
        .printf
        .iter()
        .filter_map(|format| Some(split(format)?.0))
        .max()
        .unwrap_or(0)
}

/// The word from which the object's code counts its ids.
fn first_id<'f>(file: &'f mut File) -> Option<&'f mut [u8; 4]> {
    let symbol = file
        .object
        .symbols
        .iter()
        .find(|symbol| symbol.name == FIRST_ID_SYMBOL)?;
    let Place::Section { section, offset } = symbol.place else {
        return None;
    };
    file.object[section]
        .data
        .to_mut()
        .get_mut(offset as usize..)?
        .first_chunk_mut()
}

/// Returns the formats of all inputs, each once.
pub fn merge(files: &mut [File]) -> Result<Vec<String>, Error> {
    let mut printing: Vec<&mut File> = files
        .iter_mut()
        .filter(|file| !file.outline.metadata.printf.is_empty())
        .collect();
    let fixed = printing
        .iter_mut()
        .filter_map(|file| first_id(file).is_none().then(|| last_id(file)));
    let mut taken = fixed.max().unwrap_or(0);
    let mut merged = Vec::new();
    let mut owners: FxHashMap<u32, (&str, String)> = FxHashMap::default();
    for file in printing {
        let count = last_id(file);
        let mut shift = 0;
        if let Some(word) = first_id(file) {
            shift = taken;
            taken = taken.saturating_add(count);
            *word = shift.saturating_add(1).to_le_bytes();
        }
        file.prints = true;
        for format in std::mem::take(&mut file.outline.metadata.printf) {
            let Some((id, rest)) = split(&format) else {
                merged.push(format);
                continue;
            };
            let id = id.saturating_add(shift);
            let format = format!("{id}:{rest}");
            let (owner, known) = owners
                .entry(id)
                .or_insert_with(|| (file.name, format.clone()));
            if *known != format {
                return Err(Error::SharedFormatId {
                    id,
                    files: [*owner, file.name].map(String::from),
                });
            }
            merged.push(format);
        }
    }
    let mut seen = rustc_hash::FxHashSet::default();
    merged.retain(|format| seen.insert(format.clone()));
    Ok(merged)
}

/// A compiler lists the buffer among a kernel's hidden arguments only if its own object prints.
/// This adds it for those of the `crossing` kernels that may print in another.
pub fn add_buffers(program: &mut Program, crossing: &[usize]) {
    if program.outline.metadata.printf.is_empty() {
        return;
    }
    let references = References::new(&program.files, &program.symbols);
    let prints = references.leading_to(|_, definition| program.files[definition.file].prints);
    // Before version 5 it shares its place with the buffer for calls to the host, which the kernel
    // may need instead.
    let has_own_place = program.version >= CodeObjectVersion::V5;
    let after_global_offset = if has_own_place { 32 } else { 24 };
    for &kernel in crossing {
        let may_print = has_own_place
            || references
                .entry(program.descriptors[kernel])
                .is_some_and(|node| prints[node]);
        let mut arguments = program.outline.arguments[kernel]
            .unpack()
            .unwrap_or_default();
        let find = |kind: ValueKind| {
            arguments
                .iter()
                .find(|argument| argument.value_kind == kind)
        };
        if may_print
            && find(ValueKind::HiddenPrintfBuffer).is_none()
            && let Some(first) = find(ValueKind::HiddenGlobalOffsetX)
        {
            let offset = first.offset.saturating_add(after_global_offset);
            arguments.retain(|argument| argument.offset != offset);
            arguments.push(Argument {
                value_kind: ValueKind::HiddenPrintfBuffer,
                offset,
                size: 8,
                ..Argument::default()
            });
            arguments.sort_by_key(|argument| argument.offset);
            program.outline.metadata.kernels[kernel].args = arguments;
        }
    }
}
