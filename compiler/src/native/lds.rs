//! Places LDS variables.
//!
//! A function's code serves every kernel, so the variables that functions use get one address for the whole module,
//! from 0. Each kernel reserves as much of that as it can reach, then come its own variables, and then the dynamic part.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ir::{ConstantKind, Global, Module, Space};
use super::problem::{Result, invalid, unsupported};
use super::program::Program;

#[derive(Default)]
pub(crate) struct LdsLayout {
    shared: FxHashMap<Global, u32>,
    /// By kernel and variable.
    own: FxHashMap<(Global, Global), u32>,
    /// By kernel: its static bytes, and whether a dynamic part follows.
    sizes: FxHashMap<Global, (u32, bool)>,
}

struct Variable {
    global: Global,
    /// 0 for an external array, whose size the launch gives.
    size: u64,
    align: u64,
}

impl LdsLayout {
    pub fn new(program: &Program) -> Result<Self> {
        let (module, mut layout) = (program.module, Self::default());
        if !module.globals.values().any(|data| data.space == Space::LOCAL) {
            return Ok(layout);
        }
        let is_kernel = |global: &Global| module.globals[*global].function().is_some_and(|function| function.is_kernel);
        let kernels = program.functions().map(|(global, _)| global).filter(is_kernel);
        let kernels: Vec<(Global, Vec<Global>)> =
            kernels.map(|kernel| (kernel, program.reachable_from(kernel))).collect();
        // What is inlined everywhere is part of its kernels.
        let reached: FxHashSet<Global> = kernels.iter().flat_map(|(_, functions)| functions).copied().collect();
        let outlined =
            reached.into_iter().filter(|global| !is_kernel(global) && program.facts[*global].is_called_out_of_line());
        let outlined: FxHashSet<Global> = outlined.flat_map(|function| program.reachable_from(function)).collect();

        let (mut end, most) = (0, u64::from(program.machine.processor.lds_size()));
        let shared = variables_of(module, most, outlined)?;
        for variable in shared.iter().filter(|variable| variable.size > 0) {
            layout.shared.insert(variable.global, place(&mut end, variable));
            if end > most {
                return too_large(module, most, variable.global, "the module's functions need", end);
            }
        }
        let mut share_dynamic_part = Vec::new();
        for (kernel, functions) in kernels {
            let variables = variables_of(module, most, functions)?;
            let shared_end =
                |variable: &Variable| Some(u64::from(*layout.shared.get(&variable.global)?) + variable.size);
            let mut end = variables.iter().filter_map(shared_end).max().unwrap_or(0);
            for variable in variables.iter().filter(|variable| !layout.shared.contains_key(&variable.global)) {
                layout.own.insert((kernel, variable.global), place(&mut end, variable));
            }
            if end > most {
                return too_large(module, most, kernel, "this kernel needs", end);
            }
            let dynamic: Vec<Variable> = variables.into_iter().filter(|variable| variable.size == 0).collect();
            layout.sizes.insert(kernel, (end as u32, !dynamic.is_empty()));
            if shared.iter().any(|variable| dynamic.iter().any(|other| other.global == variable.global)) {
                share_dynamic_part.push((kernel, dynamic));
            }
        }
        // Where functions use the dynamic part, it must start at the same place in all their kernels.
        let start = share_dynamic_part.iter().map(|(kernel, _)| layout.sizes[kernel].0).max().unwrap_or(end as u32);
        let dynamic = || shared.iter().filter(|variable| variable.size == 0);
        let all = dynamic().chain(share_dynamic_part.iter().flat_map(|(_, variables)| variables));
        let start = start.next_multiple_of(all.map(|variable| variable.align as u32).max().unwrap_or(1));
        layout.shared.extend(dynamic().map(|variable| (variable.global, start)));
        for (kernel, variables) in share_dynamic_part {
            layout.sizes.insert(kernel, (start, true));
            layout.own.extend(variables.into_iter().map(|variable| ((kernel, variable.global), start)));
        }
        Ok(layout)
    }

    /// The address of `variable` in the code of `function`. It has none in code that no kernel of this module calls.
    pub fn address(&self, function: Global, variable: Global) -> Option<u32> {
        self.own.get(&(function, variable)).or(self.shared.get(&variable)).copied()
    }

    pub fn static_size(&self, kernel: Global) -> u32 {
        self.sizes.get(&kernel).map_or(0, |size| size.0)
    }

    pub fn has_dynamic_part(&self, kernel: Global) -> bool {
        self.sizes.get(&kernel).is_some_and(|size| size.1)
    }
}

fn too_large<T>(module: &Module, most: u64, at: Global, subject: &str, bytes: u64) -> Result<T> {
    invalid(module.globals[at].offset, format!("{subject} {bytes} bytes of LDS, but a work-group has {most}"))
}

fn place(end: &mut u64, variable: &Variable) -> u32 {
    let start = end.next_multiple_of(variable.align);
    *end = start + variable.size;
    start as u32
}

/// The LDS variables that these functions mention: the most aligned first, to waste least, and the dynamic ones last.
fn variables_of(module: &Module, most: u64, functions: impl IntoIterator<Item = Global>) -> Result<Vec<Variable>> {
    let mut used = std::collections::BTreeSet::new();
    for function in functions {
        module.visit_references(function, &mut |global| {
            used.extend((module.globals[global].space == Space::LOCAL).then_some(global))
        });
    }
    let mut variables = Vec::new();
    for global in used {
        let data = &module.globals[global];
        let Some(variable) = data.variable() else { return unsupported(data.offset, "an alias in LDS") };
        let size = module.types.size(variable.ty);
        match variable.initializer.map(|initializer| &module.constants[initializer].kind) {
            None if size > 0 => return unsupported(data.offset, "an LDS variable that another object defines"),
            None | Some(ConstantKind::Undefined) => {}
            Some(_) => {
                return invalid(
                    data.offset,
                    "LDS starts with unknown contents, so the initialiser must be `undef` or `poison`",
                );
            }
        }
        let align = data.align.map_or(module.types.align(variable.ty), u64::from);
        if align > most {
            return too_large(module, most, global, "this alignment needs", align);
        }
        variables.push(Variable { global, size, align });
    }
    variables.sort_by_key(|variable| (variable.size == 0, std::cmp::Reverse(variable.align)));
    Ok(variables)
}
