//! Our device library: OpenCL's functions for enqueueing kernels and printing, in ROCm's layout, as IR text.
//!
//! It supplies what a module leaves undefined. So that it can be taken apart and pasted into any module, its files
//! hold only declarations of one line and definitions that end with `}` on a line of its own, and have no named
//! types, attribute groups or metadata. Its own helpers have a dot in their names, and nothing calls the others.

use std::collections::HashSet;

use wavekit_isa::{CodeObjectVersion, Generation};

use crate::Options;

const COMMON: &str = concat!(
    include_str!("intrinsics.ll"),
    include_str!("fields.ll"),
    include_str!("printf.ll"),
    include_str!("ranges.ll"),
    include_str!("work_items.ll")
);
/// These take flat pointers.
const ENQUEUE: &str = concat!(include_str!("events.ll"), include_str!("commands.ll"), include_str!("kernels.ll"));

/// The whole library, as it suits `module`. On GFX6 a module that enqueues still compiles, and the linker refuses it.
pub(crate) fn text(module: &str, options: &Options) -> String {
    let version = options.code_object_version;
    let enqueue = if options.target.processor().generation() == Generation::Gfx6 { "" } else { ENQUEUE };
    let hidden =
        if version < CodeObjectVersion::V5 { include_str!("hidden_v4.ll") } else { include_str!("hidden_v5.ll") };
    let pointer =
        if module.contains("_for_ndrange_impl(ptr addrspace(5)") { "ptr addrspace(5) %range" } else { "ptr %range" };
    [COMMON, enqueue, hidden, &include_str!("sub_groups.ll").replace("ptr %range", pointer)].concat()
}

/// A module as LLVM prints it, with a definition in place of each declaration that the library has one for.
pub(crate) fn supply(module: &str, options: &Options) -> String {
    let library = text(module, options);
    let mut unused = functions(&library);
    let mut take = |name: &str| {
        let index = unused.iter().position(|function| name_in(function) == Some(name))?;
        Some(unused.swap_remove(index))
    };
    let (mut result, mut added, mut declared) = (String::new(), Vec::new(), HashSet::new());
    for line in module.split_inclusive('\n') {
        let name = line.strip_prefix("declare ").and_then(name_in);
        declared.extend(name);
        match name.filter(|name| !name.contains('.')).and_then(&mut take) {
            Some(function) => added.push(function),
            None => result.push_str(line),
        }
    }
    while let Some(function) = added.pop() {
        result.push_str(function);
        let callees = function.lines().skip(1).filter_map(name_in);
        added.extend(callees.filter(|name| !declared.contains(name)).filter_map(&mut take));
    }
    result
}

/// The text of each declaration and definition.
fn functions(library: &str) -> Vec<&str> {
    let each = |start: &'static str, end: &'static str| {
        let rests = library.match_indices(start).map(|(at, _)| &library[at..]);
        rests.filter_map(move |rest| Some(&rest[..rest.find(end)? + end.len()]))
    };
    each("declare ", "\n").chain(each("define internal ", "\n}\n")).collect()
}

/// The first function that the text names.
fn name_in(text: &str) -> Option<&str> {
    Some(text.split_once('@')?.1.split_once('(')?.0)
}
