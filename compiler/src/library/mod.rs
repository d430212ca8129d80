//! Our device library: OpenCL's functions for enqueueing kernels and printing, in ROCm's layout, as
//! IR text.
//!
//! It supplies what a module leaves undefined. Its own helpers are internal, and nothing in it
//! calls the others, but for `__printf_alloc`. So a module may define any of those itself.

use wavekit_ir::{Module, Space};
use wavekit_isa::{CodeObjectVersion, Features};

use crate::Options;

const COMMON: &str = concat!(
    include_str!("intrinsics.ll"),
    include_str!("fields.ll"),
    include_str!("printf.ll"),
    include_str!("ranges.ll"),
    include_str!("work_items.ll")
);
/// These take flat pointers.
const ENQUEUE: &str = concat!(
    include_str!("events.ll"),
    include_str!("commands.ll"),
    include_str!("kernels.ll")
);

pub(crate) const BEGIN_RECORD: &str = "__wavekit_printf_begin";
/// Those from which `printf` can take a string.
pub(crate) const STRING_SPACES: [Space; 5] = [
    Space::FLAT,
    Space::GLOBAL,
    Space::LOCAL,
    Space::CONSTANT,
    Space::PRIVATE,
];

pub(crate) fn string_copier(space: Space) -> String {
    format!("__wavekit_copy_string_p{}", space.0)
}

/// The library as it suits `user`. On GFX6 a module that enqueues still compiles, and the linker
/// refuses it.
pub(crate) fn module_for(user: &Module, options: &Options) -> Module {
    let mut text = COMMON.to_owned();
    if options.target.processor().has(Features::FLAT_ADDRESSING) {
        text += ENQUEUE;
    }
    text += match options.code_object_version < CodeObjectVersion::V5 {
        true => include_str!("hidden_v4.ll"),
        false => include_str!("hidden_v5.ll"),
    };
    let range = if passes_private_ranges(user) {
        "ptr addrspace(5) %range"
    } else {
        "ptr %range"
    };
    text += &include_str!("sub_groups.ll").replace("ptr %range", range);
    for space in STRING_SPACES
        .into_iter()
        .filter(|&space| user.global_named(&string_copier(space)).is_some())
    {
        text += &include_str!("copy_string.ll").replace("SPACE", &space.0.to_string());
    }
    wavekit_ir::text::parse("wavekit's device library", &text).expect("the library is valid")
}

/// Versions of clang differ in the pointer that they pass to the queries about sub-groups.
fn passes_private_ranges(user: &Module) -> bool {
    let queries = user
        .undefined()
        .filter(|data| data.name.ends_with("_for_ndrange_impl"));
    let mut ranges = queries.filter_map(|data| data.function()?.parameters.first());
    ranges.any(|range| user.types.space(range.ty) == Some(Space::PRIVATE))
}
