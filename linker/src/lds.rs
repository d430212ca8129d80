//! LDS that objects share.
//!
//! A variable that `.amdgpu_lds` declares is left for the linker to place. A function's code serves every kernel, so
//! each gets one address, above the static LDS of all the kernels that reach any of them.
//!
//! LLVM places the variables of HIP and OpenCL itself, and leaves no trace of them. A function that uses one is right
//! only for the kernels of its own object, so a call from another is reported as far as it can be seen.

use rustc_hash::{FxHashMap, FxHashSet};
use wavekit_formats::metadata::{Outline, ValueKind};
use wavekit_formats::object::Place;
use wavekit_isa::Processor;

use crate::files::File;
use crate::kernels::{has_argument, may_call_anything, read_descriptor, write_descriptor};
use crate::output::Program;
use crate::references::References;
use crate::symbols::{SymbolRef, Symbols};
use crate::usage::CallGraph;
use crate::{Error, Warning};

pub fn place(
    files: &mut [File],
    symbols: &mut Symbols,
    outline: &mut Outline,
    descriptors: &[SymbolRef],
    processor: Processor,
) -> Result<(), Error> {
    if !files.iter().flat_map(|file| &file.object.symbols).any(|symbol| matches!(symbol.place, Place::Lds { .. })) {
        return Ok(());
    }
    let kernels = &mut outline.metadata.kernels;
    let (mut variables, mut seen) = (Vec::new(), FxHashSet::default());
    let references = References::new(files, symbols);
    let reaches = references.leading_to(|_, definition| {
        let Place::Lds { align } = definition.get(files).place else { return false };
        variables.extend(seen.insert(definition).then_some((definition, align.max(1))));
        true
    });
    let is_user = |&index: &usize| {
        references.entry(descriptors[index]).is_some_and(|node| reaches[node]) || may_call_anything(&kernels[index])
    };
    let users: Vec<usize> = (0..kernels.len()).filter(is_user).collect();

    // One without a size stands for the dynamic part, which follows the rest.
    variables.sort_by_key(|&(variable, align)| (variable.get(files).size == 0, std::cmp::Reverse(align)));
    let Some(&(first, _)) = variables.first() else { return Ok(()) };
    let mut end = users.iter().map(|&index| kernels[index].group_segment_fixed_size.into()).max().unwrap_or(0u64);
    for &(variable, align) in &variables {
        let symbol = &mut files[variable.file].object[variable.symbol];
        let address = end.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        end = address.saturating_add(symbol.size);
        if end > processor.lds_size().into() {
            return Err(Error::TooMuchLds { name: symbol.name.to_string(), end, processor });
        }
        symbol.place = Place::Absolute(address);
        symbols.hide(variable);
    }
    for index in users {
        let kernel = &mut kernels[index];
        if has_argument(outline.arguments[index], &[ValueKind::HiddenDynamicLdsSize]) {
            return Err(Error::LdsInTheWay { name: first.get(files).name.to_string(), kernel: kernel.name.clone() });
        }
        kernel.group_segment_fixed_size = end as u32;
        if let Some(mut descriptor) = read_descriptor(files, descriptors[index]) {
            descriptor.group_segment_fixed_size = end as u32;
            write_descriptor(files, descriptors[index], &descriptor);
        }
    }
    Ok(())
}

/// Looks for a function that reaches LDS, and that is called both by a kernel of its own object that has static LDS
/// and by one of another. It may only follow a pointer, which is fine as long as the second kernel has any LDS.
pub fn check_calls(
    program: &Program,
    graph: &CallGraph,
    entries: &[u64],
    warnings: &mut Vec<Warning>,
) -> Result<(), Error> {
    let mut callers: FxHashMap<&str, bool> = FxHashMap::default();
    let mut strangers = Vec::new();
    for (index, (kernel, descriptor)) in program.outline.metadata.kernels.iter().zip(&program.descriptors).enumerate() {
        for function in graph.callees_with_lds(entries[index]) {
            match program.symbols.lookup(function).and_then(|global| global.definition) {
                Some(home) if home.file != descriptor.file => strangers.push((index, function, home.file)),
                _ => *callers.entry(function).or_default() |= kernel.group_segment_fixed_size > 0,
            }
        }
    }
    for (index, function, home) in strangers.into_iter().filter(|(_, function, _)| callers.get(function) == Some(&true))
    {
        let kernel = &program.outline.metadata.kernels[index];
        let dynamic = [ValueKind::DynamicSharedPointer, ValueKind::HiddenDynamicLdsSize];
        let has_lds = kernel.group_segment_fixed_size > 0 || has_argument(program.outline.arguments[index], &dynamic);
        let (kernel, function, file) =
            (kernel.name.clone(), function.to_string(), program.files[home].name.to_string());
        if !has_lds {
            return Err(Error::ForeignLds { kernel, function, file });
        }
        warnings.push(Warning::ForeignLds { kernel, function, file });
    }
    Ok(())
}
