//! Gaps in LDS.
//!
//! A kernel that has one variable there has it at offset 0. So all that a kernel can reach go into one
//! block, and kernels that share a variable share the block.

use std::collections::BTreeSet;

use wavekit_formats::CodeObject;
use wavekit_formats::demangle::demangled;
use wavekit_formats::interface::ArraySpace;
use wavekit_ir::text::Editor;
use wavekit_ir::{Global, Module, Space};

use super::{Array, Block, LEAST_ALIGN, Part, kernels};
use crate::{Error, Options};

/// A gap is as large as its array, within these bounds, and is halved until the block fits.
const SMALLEST_GAP: u64 = 256;
const LARGEST_GAP: u64 = 4096;
const MOST_HALVINGS: u32 = 6;

/// Kernels that share variables.
#[derive(Default)]
struct Group {
    kernels: Vec<Global>,
    variables: BTreeSet<Global>,
    /// Whether a launch may add LDS, and how that must be aligned.
    dynamic_align: Option<u64>,
}

pub fn set_apart(module: &Module, options: &Options, editor: &mut Editor) -> Vec<Array> {
    let mut arrays = Vec::new();
    for (number, group) in groups(module).into_iter().enumerate() {
        let is_alone = group.variables.len() + usize::from(group.dynamic_align.is_some()) < 2;
        if is_alone || group.variables.is_empty() || !can_move(module, &group, editor) {
            continue;
        }
        let parts = Vec::from_iter(
            group
                .variables
                .iter()
                .map(|&variable| part(module, variable)),
        );
        let Some(block) = room(module, options, &group).and_then(|room| fit(&parts, &group, room))
        else {
            continue;
        };
        let name = format!("@wavekit.lds.{number}");
        let align = parts
            .iter()
            .map(|part| part.align)
            .fold(LEAST_ALIGN, u64::max);
        editor.append(&format!(
            "{name} = internal addrspace(3) global [{} x i8] undef, align {align}",
            block.end
        ));
        for (&variable, bytes) in group.variables.iter().zip(&block.parts) {
            editor.replace_variable(
                variable,
                format!(
                    "getelementptr (i8, ptr addrspace(3) {name}, i32 {})",
                    bytes.start
                ),
            );
        }
        for &kernel in &group.kernels {
            arrays.extend(block.arrays(kernel, ArraySpace::Lds, 0, &parts));
        }
    }
    arrays
}

fn part(module: &Module, variable: Global) -> Part {
    let data = &module.globals[variable];
    let ty = data.variable().expect("it is in LDS").ty;
    // clang puts the function's name first: `f(int)::tile` in HIP, and `f.tile` in OpenCL C.
    let name = demangled(&data.name);
    let own = name
        .rsplit([':', '.'])
        .find(|piece| !piece.starts_with(|c: char| c.is_ascii_digit()));
    Part {
        name: own.filter(|own| !own.is_empty()).unwrap_or("?").to_owned(),
        size: module.types.size(ty),
        align: data.align.map_or(module.types.align(ty), u64::from),
    }
}

fn groups(module: &Module) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for kernel in kernels(module) {
        let mut group = group_of(module, kernel);
        let own = group.variables.clone();
        for other in groups.extract_if(.., |other| !other.variables.is_disjoint(&own)) {
            group.kernels.extend(other.kernels);
            group.variables.extend(other.variables);
            group.dynamic_align = group.dynamic_align.max(other.dynamic_align);
        }
        groups.push(group);
    }
    groups
}

fn group_of(module: &Module, kernel: Global) -> Group {
    let mut reached = BTreeSet::from([kernel]);
    let mut pending = vec![kernel];
    while let Some(user) = pending.pop() {
        module.visit_references(user, &mut |used| {
            pending.extend(reached.insert(used).then_some(used))
        });
    }
    let parameters = &module.globals[kernel]
        .body()
        .expect("it is defined")
        .parameters;
    let takes_lds =
        (parameters.iter()).any(|parameter| module.types.space(parameter.ty) == Some(Space::LOCAL));
    let mut group = Group {
        kernels: vec![kernel],
        dynamic_align: takes_lds.then_some(1),
        ..Group::default()
    };
    for global in reached {
        let data = &module.globals[global];
        if data.space == Space::LOCAL && data.variable().is_some() {
            match part(module, global) {
                Part { size: 0, align, .. } => {
                    group.dynamic_align = group.dynamic_align.max(Some(align))
                }
                _ => _ = group.variables.insert(global),
            }
        }
    }
    group
}

/// Whether any global but a function mentions this one. That includes the list `llvm.used`.
fn is_in_data(module: &Module, global: Global) -> bool {
    let mut is_found = false;
    for user in module
        .globals
        .keys()
        .filter(|&user| module.globals[user].function().is_none())
    {
        module.visit_references(user, &mut |used| is_found |= used == global);
    }
    is_found
}

/// Not if LLVM has placed them already, or if they are more than plain memory.
fn can_move(module: &Module, group: &Group, editor: &Editor) -> bool {
    let is_plain = |&variable: &Global| {
        let data = &module.globals[variable];
        data.is_defined()
            && editor.has_own_line(variable)
            && module.absolute_address(variable).is_none()
            && data
                .variable()
                .is_some_and(|variable| !module.types.holds_named_barriers(variable.ty))
            && !is_in_data(module, variable)
    };
    let is_placed = |&kernel: &Global| {
        (module.globals[kernel].body()).is_some_and(|body| body.attributes.has("amdgpu-lds-size"))
    };
    group.variables.iter().all(is_plain) && !group.kernels.iter().any(is_placed)
}

/// The bytes that the block may take, unless what launches add is not known.
fn room(module: &Module, options: &Options, group: &Group) -> Option<u64> {
    let is_launched_by_device = || {
        let mut is_found = false;
        for (user, _) in module
            .globals
            .iter()
            .filter(|(_, data)| !data.is_built_in())
        {
            module.visit_references(user, &mut |used| is_found |= group.kernels.contains(&used));
        }
        is_found
    };
    let added = match group.dynamic_align {
        None => options.dynamic_lds.unwrap_or(0),
        Some(_) => options.dynamic_lds.filter(|_| !is_launched_by_device())?,
    };
    options
        .target
        .processor()
        .lds_size()
        .checked_sub(added)
        .map(u64::from)
}

fn fit(parts: &[Part], group: &Group, room: u64) -> Option<Block> {
    if parts.iter().any(|part| part.size.max(part.align) > room) {
        return None;
    }
    let attempt = |halvings: u32| {
        let mut block = Block::new(0, parts, |part| {
            part.size.clamp(SMALLEST_GAP, LARGEST_GAP) >> halvings
        });
        block.end = block.end.next_multiple_of(group.dynamic_align.unwrap_or(1));
        block
    };
    (0..=MOST_HALVINGS)
        .map(attempt)
        .find(|block| block.end <= room)
}

/// Makes sure that the code generator has given each kernel its block and nothing else. The arrays of a
/// kernel that needs none of it after all are dropped.
pub fn confirm(module: &Module, object: &CodeObject, arrays: &mut Vec<Array>) -> Result<(), Error> {
    let metadata = object
        .metadata()
        .map_err(|error| Error::Unsupported(error.to_string()))?;
    let compiled = metadata.unwrap_or_default().kernels;
    for kernel in kernels(module) {
        let is_own = |array: &Array| array.kernel == kernel && array.space == ArraySpace::Lds;
        let Some(end) = arrays
            .iter()
            .filter(|array| is_own(array))
            .map(|array| array.with_gaps.end)
            .max()
        else {
            continue;
        };
        let name = module.symbol_name(kernel);
        match compiled
            .iter()
            .find(|kernel| kernel.name == name)
            .map(|kernel| kernel.group_segment_fixed_size)
        {
            Some(size) if size == end => {}
            None | Some(0) => arrays.retain(|array| !is_own(array)),
            Some(_) => {
                return Err(Error::Unsupported(format!(
                    "`{name}` has LDS that its IR does not show"
                )));
            }
        }
    }
    Ok(())
}
