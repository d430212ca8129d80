//! Places LDS variables.
//!
//! A function's code serves every kernel, so the variables that functions use get one address for
//! the whole module, from 0. Each kernel reserves as much of that as it can reach, then come its
//! own variables, and then the dynamic part.
//!
//! A module that has been through LLVM's own placing says where its variables are, by
//! `!absolute_symbol`, and how much each kernel has, by `"amdgpu-lds-size"`. Those come before all
//! that is placed here.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ModulePlan;
use crate::attributes::KernelLimits;
use crate::native::abi::BARRIER_NUMBER_SHIFT;
use wavekit_ir::error::{Result, invalid, unsupported};
use wavekit_ir::{ConstantKind, Function, Global, Module, Space, Type};

#[derive(Default)]
pub(crate) struct LdsLayout {
    shared: FxHashMap<Global, u32>,
    barriers: FxHashMap<Global, u32>,
    /// By kernel and variable.
    own: FxHashMap<(Global, Global), u32>,
    /// By kernel.
    sizes: FxHashMap<Global, Size>,
}

struct Size {
    static_bytes: u32,
    has_dynamic_part: bool,
}

struct Variable {
    global: Global,
    /// 0 for an external array, whose size the launch gives.
    size: u64,
    align: u64,
    /// Whether the module gives its address.
    is_absolute: bool,
}

impl LdsLayout {
    pub fn new(plan: &ModulePlan) -> Result<Self> {
        let module = plan.module;
        let mut layout = Self::default();
        let is_reserving =
            |(_, function): (_, &Function)| function.attributes.has("amdgpu-lds-size");
        if !module
            .globals
            .values()
            .any(|data| data.space == Space::LOCAL)
            && !module.definitions().any(is_reserving)
        {
            return Ok(layout);
        }
        layout.number_barriers(module)?;
        let is_kernel = |global: &Global| {
            module.globals[*global]
                .function()
                .is_some_and(|function| function.is_kernel)
        };
        let kernels = plan.functions().map(|(global, _)| global).filter(is_kernel);
        let kernels: Vec<(Global, Vec<Global>)> = kernels
            .map(|kernel| (kernel, plan.reachable_from(kernel)))
            .collect();
        // What is inlined everywhere is part of its kernels.
        let reached: FxHashSet<Global> = kernels
            .iter()
            .flat_map(|(_, functions)| functions)
            .copied()
            .collect();
        let outlined = reached
            .into_iter()
            .filter(|global| !is_kernel(global) && plan.info[*global].is_called_out_of_line());
        let outlined: FxHashSet<Global> = outlined
            .flat_map(|function| plan.reachable_from(function))
            .collect();

        let most = u64::from(plan.machine.processor.lds_size());
        let mut end = layout.adopt_stated_addresses(module, most)?;
        for &(kernel, _) in &kernels {
            let (reserved, _) = stated_size(module, kernel)?;
            end = end.max(reserved);
        }
        let shared = variables_of(module, most, outlined)?;
        for variable in shared
            .iter()
            .filter(|variable| variable.size > 0 && !variable.is_absolute)
        {
            layout
                .shared
                .insert(variable.global, place(&mut end, variable));
            if end > most {
                return too_large(
                    module,
                    most,
                    variable.global,
                    "the module's functions need",
                    end,
                );
            }
        }
        let mut share_dynamic_part = Vec::new();
        for (kernel, functions) in kernels {
            let variables = variables_of(module, most, functions)?;
            let shared_end = |variable: &Variable| {
                Some(u64::from(*layout.shared.get(&variable.global)?) + variable.size)
            };
            let mut end = variables.iter().filter_map(shared_end).max().unwrap_or(0);
            let (reserved, allowed) = stated_size(module, kernel)?;
            end = end.max(reserved);
            for variable in variables
                .iter()
                .filter(|variable| !layout.shared.contains_key(&variable.global))
            {
                layout
                    .own
                    .insert((kernel, variable.global), place(&mut end, variable));
            }
            if end > most {
                return too_large(module, most, kernel, "this kernel needs", end);
            }
            if end > allowed {
                let message = format!(
                    "this kernel needs {end} bytes of LDS, but its \"amdgpu-lds-size\" allows {allowed}"
                );
                return invalid(module.globals[kernel].location, message);
            }
            let mut dynamic: Vec<Variable> = variables
                .into_iter()
                .filter(|variable| variable.size == 0)
                .collect();
            layout.sizes.insert(
                kernel,
                Size {
                    static_bytes: end as u32,
                    has_dynamic_part: !dynamic.is_empty(),
                },
            );
            dynamic.retain(|variable| !variable.is_absolute);
            if shared
                .iter()
                .any(|variable| dynamic.iter().any(|other| other.global == variable.global))
            {
                share_dynamic_part.push((kernel, dynamic));
            }
        }
        // Where functions use the dynamic part, it must start at the same place in all their
        // kernels.
        let start = share_dynamic_part
            .iter()
            .map(|(kernel, _)| layout.sizes[kernel].static_bytes)
            .max()
            .unwrap_or(end as u32);
        let dynamic = || {
            shared
                .iter()
                .filter(|variable| variable.size == 0 && !variable.is_absolute)
        };
        let all = dynamic().chain(
            share_dynamic_part
                .iter()
                .flat_map(|(_, variables)| variables),
        );
        let start =
            start.next_multiple_of(all.map(|variable| variable.align as u32).max().unwrap_or(1));
        layout
            .shared
            .extend(dynamic().map(|variable| (variable.global, start)));
        for (kernel, variables) in share_dynamic_part {
            layout.sizes.insert(
                kernel,
                Size {
                    static_bytes: start,
                    has_dynamic_part: true,
                },
            );
            layout.own.extend(
                variables
                    .into_iter()
                    .map(|variable| ((kernel, variable.global), start)),
            );
        }
        Ok(layout)
    }

    /// A named barrier takes no room. Its address only carries its number, which counts from 1.
    fn number_barriers(&mut self, module: &Module) -> Result<()> {
        const FIRST_ADDRESS: u64 = 0x80_2000 | 1 << BARRIER_NUMBER_SHIFT;
        const MOST: u64 = 16;
        let mut bytes = 0;
        for &global in &module.order {
            let data = &module.globals[global];
            let is_barrier = |ty: &Type| module.types.holds_named_barriers(*ty);
            let Some(ty) = data
                .variable()
                .map(|variable| variable.ty)
                .filter(is_barrier)
            else {
                continue;
            };
            let address = module
                .absolute_address(global)
                .unwrap_or(FIRST_ADDRESS + bytes);
            self.barriers.insert(global, address as u32);
            bytes += module.types.size(ty);
            if bytes >> BARRIER_NUMBER_SHIFT > MOST {
                let message = format!("a module can have at most {MOST} named barriers");
                return invalid(data.location, message);
            }
        }
        Ok(())
    }

    /// Returns where the last of those variables ends.
    fn adopt_stated_addresses(&mut self, module: &Module, most: u64) -> Result<u64> {
        let mut end = 0;
        for (global, data) in module.globals.iter().filter(|(global, data)| {
            data.space == Space::LOCAL && !self.barriers.contains_key(global)
        }) {
            let Some(variable) = data
                .variable()
                .filter(|_| data.attachment("absolute_symbol").is_some())
            else {
                continue;
            };
            let Some(address) = module.absolute_address(global) else {
                return unsupported(
                    data.location,
                    "`!absolute_symbol` with a range of addresses in LDS",
                );
            };
            let align = data
                .align
                .map_or(module.types.align(variable.ty), u64::from);
            if !address.is_multiple_of(align) {
                return invalid(
                    data.location,
                    format!("its address, {address}, is not a multiple of its alignment, {align}"),
                );
            }
            end = address
                .saturating_add(module.types.size(variable.ty))
                .max(end);
            if end > most {
                return too_large(module, most, global, "this address needs", end);
            }
            self.shared.insert(global, address as u32);
        }
        Ok(end)
    }

    /// The address of `variable` in the code of `function`. It has none in code that no kernel of
    /// this module calls.
    pub fn address(&self, function: Global, variable: Global) -> Option<u32> {
        self.own
            .get(&(function, variable))
            .or(self.shared.get(&variable))
            .or(self.barriers.get(&variable))
            .copied()
    }

    pub fn static_size(&self, kernel: Global) -> u32 {
        self.sizes.get(&kernel).map_or(0, |size| size.static_bytes)
    }

    pub fn has_dynamic_part(&self, kernel: Global) -> bool {
        self.sizes
            .get(&kernel)
            .is_some_and(|size| size.has_dynamic_part)
    }
}

/// The bytes that a kernel reserves from address 0, and the most that it may have.
fn stated_size(module: &Module, kernel: Global) -> Result<(u64, u64)> {
    let function = module.globals[kernel]
        .function()
        .expect("a kernel is a function");
    let limits = KernelLimits::read(module, kernel, function)?;
    Ok((limits.min_lds.into(), limits.max_lds.into()))
}

fn too_large<T>(module: &Module, most: u64, at: Global, subject: &str, bytes: u64) -> Result<T> {
    invalid(
        module.globals[at].location,
        format!("{subject} {bytes} bytes of LDS, but a work-group has {most}"),
    )
}

fn place(end: &mut u64, variable: &Variable) -> u32 {
    let start = end.next_multiple_of(variable.align);
    *end = start + variable.size;
    start as u32
}

/// The LDS variables that these functions mention: the most aligned first, to waste least, and the
/// dynamic ones last.
fn variables_of(
    module: &Module,
    most: u64,
    functions: impl IntoIterator<Item = Global>,
) -> Result<Vec<Variable>> {
    let mut used = FxHashSet::default();
    for function in functions {
        module.visit_references(function, &mut |global| {
            used.extend((module.globals[global].space == Space::LOCAL).then_some(global))
        });
    }
    let mut variables = Vec::new();
    for &global in module.order.iter().filter(|global| used.contains(global)) {
        let data = &module.globals[global];
        let Some(variable) = data.variable() else {
            return unsupported(data.location, "an alias in LDS");
        };
        if module.types.holds_named_barriers(variable.ty) {
            continue;
        }
        let size = module.types.size(variable.ty);
        match variable
            .initializer
            .map(|initializer| &module.constants[initializer].kind)
        {
            // As in LLVM, one that is only declared gets its room here too.
            None | Some(ConstantKind::Undefined) => {}
            Some(_) => {
                return invalid(
                    data.location,
                    "LDS starts with unknown contents, so the initialiser must be `undef` or `poison`",
                );
            }
        }
        let align = data
            .align
            .map_or(module.types.align(variable.ty), u64::from);
        if align > most {
            return too_large(module, most, global, "this alignment needs", align);
        }
        variables.push(Variable {
            global,
            size,
            align,
            is_absolute: module.absolute_address(global).is_some(),
        });
    }
    variables.sort_by_key(|variable| (variable.size == 0, std::cmp::Reverse(variable.align)));
    Ok(variables)
}
