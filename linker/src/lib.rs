//! Relocatable objects to a code object, and code objects to a bundle.
//!
//! A code object is a shared library that can refer to nothing outside itself and whose symbols are
//! never replaced. So every reference is bound here, and all that is left for a loader is to add
//! the load address.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![forbid(unsafe_code)]

mod archives;
mod calls;
mod conventions;
mod error;
mod files;
mod fill;
mod handles;
pub mod host;
mod kernels;
mod layout;
mod lds;
mod metadata;
mod output;
mod printf;
mod references;
mod relocate;
mod resources;
mod segments;
mod symbols;
mod threads;
mod unused;

pub use error::{Error, Warning};
use wavekit_formats::CodeObject;
use wavekit_formats::fat::bundle;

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

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Drops the sections that nothing leads to.
    pub gc_sections: bool,
    /// The names of the archives of which every member is linked, needed or not.
    pub whole_archives: Vec<String>,
    /// Leaves the linker's memory unfreed, which saves time in a process that is about to end.
    pub leaks: bool,
}

pub fn link(inputs: &[Input], options: &Options) -> Result<Linked, Error> {
    let mut warnings = Vec::new();
    let parts = archives::select(inputs, &options.whole_archives)?;
    let mut files = files::read(&parts)?;
    let (target, version) = files::common_target(&files)?;
    files::discard_repeated_groups(&mut files);
    handles::rename_clashing_blocks(&mut files);

    let mut symbols = symbols::resolve(&files)?;
    symbols.place_commons(&mut files);
    symbols.define_array_bounds(&mut files);
    let (mut outline, descriptors) = metadata::merge(&mut files, &symbols, target, version)?;
    let handles = handles::define(
        &mut files,
        &mut symbols,
        &outline.metadata.kernels,
        &descriptors,
        &mut warnings,
    )?;
    if options.gc_sections {
        unused::discard(&mut files, &symbols, &descriptors);
    }
    let compiled_lds = outline
        .metadata
        .kernels
        .iter()
        .map(|kernel| kernel.group_segment_fixed_size)
        .collect();
    lds::place(
        &mut files,
        &mut symbols,
        &mut outline,
        &descriptors,
        target.processor(),
    )?;
    conventions::check(&files, &symbols)?;

    let kernels = &outline.metadata.kernels;
    let (crossing, planned) = threads::join(
        files.len(),
        || resources::kernels_that_cross(&files, &symbols, kernels, &descriptors),
        || Ok((relocate::scan(&files, &symbols)?, layout::gather(&files)?)),
    );
    let (needs, layout) = planned?;
    let mut program = output::Program {
        files,
        symbols,
        needs,
        layout,
        outline,
        descriptors,
        compiled_lds,
        target,
        version,
    };
    if !crossing.is_empty() {
        resources::raise(&mut program, &crossing, &mut warnings)?;
        printf::add_buffers(&mut program, &crossing);
    }
    let kernels = &program.outline.metadata.kernels;
    handles::store_sizes(&mut program.files, &handles, kernels);
    let bytes = output::write(&program)?;
    if options.leaks {
        std::mem::forget(program);
    }
    Ok(Linked { bytes, warnings })
}

/// Makes a fat binary. Each entry is labelled with the target that its own header states.
pub fn bundle(inputs: &[Input]) -> Result<Vec<u8>, Error> {
    let mut entries = Vec::new();
    for input in inputs {
        let file =
            CodeObject::parse(input.bytes).map_err(|error| Error::in_file(input.name, error))?;
        if !file.is_linked() {
            return Err(Error::NotLinked {
                file: input.name.to_string(),
            });
        }
        if let Some(earlier) = entries
            .iter()
            .position(|&(target, _)| target == file.target())
        {
            let files = [inputs[earlier].name, input.name].map(String::from);
            return Err(Error::RepeatedTarget {
                target: file.target(),
                files,
            });
        }
        entries.push((file.target(), input.bytes));
    }
    Ok(bundle::write(&entries)
        .map_err(|error| Error::in_file("the bundle", error))?
        .to_vec())
}
