//! LDS that objects share.
//!
//! A variable that `.amdgpu_lds` declares is left for the linker to place. A function's code serves
//! every kernel, so each gets one address, above the static LDS of all the kernels that reach any
//! of them.
//!
//! Compilers place the variables of HIP and OpenCL themselves. `calls` keeps other objects' kernels
//! away from those.

use rustc_hash::FxHashSet;
use wavekit_formats::metadata::{Outline, ValueKind};
use wavekit_formats::object::Place;
use wavekit_isa::Processor;

use crate::Error;
use crate::files::File;
use crate::kernels::{has_argument, may_call_anything, read_descriptor, write_descriptor};
use crate::references::References;
use crate::symbols::{SymbolRef, Symbols};

pub fn place(
    files: &mut [File],
    symbols: &mut Symbols,
    outline: &mut Outline,
    descriptors: &[SymbolRef],
    processor: Processor,
) -> Result<(), Error> {
    if !files
        .iter()
        .flat_map(|file| &file.object.symbols)
        .any(|symbol| matches!(symbol.place, Place::Lds { .. }))
    {
        return Ok(());
    }
    let kernels = &mut outline.metadata.kernels;
    let mut variables = Vec::new();
    let mut seen = FxHashSet::default();
    let references = References::new(files, symbols);
    let reaches = references.leading_to(|_, definition| {
        let Place::Lds { align } = definition.get(files).place else {
            return false;
        };
        variables.extend(
            seen.insert(definition)
                .then_some((definition, align.max(1))),
        );
        true
    });
    let is_user = |&index: &usize| {
        references
            .entry(descriptors[index])
            .is_some_and(|node| reaches[node])
            || may_call_anything(&kernels[index])
    };
    let users: Vec<usize> = (0..kernels.len()).filter(is_user).collect();

    // One without a size stands for the dynamic part, which follows the rest.
    variables.sort_by_key(|&(variable, align)| {
        (variable.get(files).size == 0, std::cmp::Reverse(align))
    });
    let Some(&(first, _)) = variables.first() else {
        return Ok(());
    };
    let mut end = users
        .iter()
        .map(|&index| kernels[index].group_segment_fixed_size.into())
        .max()
        .unwrap_or(0u64);
    for &(variable, align) in &variables {
        let symbol = &mut files[variable.file].object[variable.symbol];
        let address = end.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        end = address.saturating_add(symbol.size);
        if end > processor.lds_size().into() {
            return Err(Error::TooMuchLds {
                name: symbol.name.to_string(),
                end,
                processor,
            });
        }
        symbol.place = Place::Absolute(address);
        symbols.hide(variable);
    }
    for index in users {
        let kernel = &mut kernels[index];
        if has_argument(outline.arguments[index], &[ValueKind::HiddenDynamicLdsSize]) {
            return Err(Error::LdsInTheWay {
                name: first.get(files).name.to_string(),
                kernel: kernel.name.clone(),
            });
        }
        kernel.group_segment_fixed_size = end as u32;
        if let Some(mut descriptor) = read_descriptor(files, descriptors[index]) {
            descriptor.group_segment_fixed_size = end as u32;
            write_descriptor(files, descriptors[index], &descriptor);
        }
    }
    Ok(())
}
