//! Relocatable objects to a code object, and code objects to a bundle.
//!
//! A code object is a shared library that can refer to nothing outside itself and whose symbols are never replaced.
//! So every reference is bound here, and all that is left for a loader is to add the load address.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![forbid(unsafe_code)]

mod conventions;
mod error;
mod files;
mod handles;
mod layout;
mod metadata;
mod output;
mod relocate;
mod symbols;

pub use error::{Error, Warning};
use wavekit_formats::CodeObject;
use wavekit_formats::fat::compressed::Compression;
use wavekit_formats::fat::{bundle, compressed};

#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// What messages call it.
    pub name: &'a str,
    pub bytes: &'a [u8],
}

#[derive(Clone, Debug)]
pub struct Linked {
    pub bytes: Vec<u8>,
    pub warnings: Vec<Warning>,
}

pub fn link(inputs: &[Input]) -> Result<Linked, Error> {
    let mut warnings = Vec::new();
    let mut files = files::read(inputs)?;
    let (target, version) = files::common_target(&files)?;
    files::discard_repeated_groups(&mut files);

    let mut symbols = symbols::resolve(&files)?;
    symbols.place_commons(&mut files);
    symbols.define_array_bounds(&mut files);
    let (metadata, descriptors) = metadata::merge(&mut files, &symbols, target, version)?;
    handles::define(&mut files, &mut symbols, &metadata.kernels, &descriptors, &mut warnings)?;
    warnings.extend(conventions::check(&files, &symbols));

    let needs = relocate::scan(&files, &symbols)?;
    let layout = layout::gather(&files)?;
    let bytes = output::write(&output::Program { files, symbols, needs, layout, metadata, target, version })?;
    Ok(Linked { bytes, warnings })
}

/// Makes a fat binary. Each entry is labelled with the target that its own header states.
pub fn bundle(inputs: &[Input], compression: Option<Compression>) -> Result<Vec<u8>, Error> {
    let mut entries = Vec::new();
    for input in inputs {
        let file = CodeObject::parse(input.bytes).map_err(|error| Error::in_file(input.name, error))?;
        if !file.is_linked() {
            return Err(Error::NotLinked { file: input.name.to_string() });
        }
        if let Some(earlier) = entries.iter().position(|&(target, _)| target == file.target()) {
            let files = [inputs[earlier].name, input.name].map(String::from);
            return Err(Error::RepeatedTarget { target: file.target(), files });
        }
        entries.push((file.target(), input.bytes));
    }
    let written = bundle::write(&entries).and_then(|plain| match compression {
        Some(compression) => compressed::write(&plain, compression),
        None => Ok(plain.to_vec()),
    });
    written.map_err(|error| Error::in_file("the bundle", error))
}
