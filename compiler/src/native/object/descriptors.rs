//! What a kernel needs in order to run, its callees included, as a descriptor and as metadata.

use cranelift_entity::SecondaryMap;
use wavekit_formats::KernelDescriptor;
use wavekit_formats::metadata::{Kernel, KernelKind};
use wavekit_isa::{CodeObjectVersion, Features};

use crate::attributes::{DenormalModes, KernelLimits, group_size};
use crate::module_passes::enqueue::handle_name;
use crate::native::abi::Input;
use crate::native::compiled::{Compiled, Registers};
use crate::native::kernel::{ArgumentLayout, describe_arguments, type_hint_name};
use crate::native::limits;
use crate::native::machine::Machine;
use crate::native::mir::KernelSetup;
use crate::native::plan::ModulePlan;
use wavekit_ir::Global;
use wavekit_ir::error::{Result, invalid};

/// Before version 5 a kernel cannot ask the runtime for a stack, so it takes what LLVM does.
const ASSUMED_STACK_BYTES: u64 = 16384;

#[derive(Clone, Copy, Default)]
struct Needs {
    registers: Registers,
    /// The deepest chain of frames, counting each function of a cycle once.
    stack_bytes: u64,
    /// It may recurse, allocate as it runs, or call code that we cannot see.
    is_stack_unbounded: bool,
    calls_unknown_code: bool,
}

/// What each function needs together with all that it calls directly.
fn accumulate_needs(functions: &[Compiled]) -> SecondaryMap<Global, Needs> {
    let mut index_of = SecondaryMap::<Global, Option<usize>>::new();
    functions
        .iter()
        .enumerate()
        .for_each(|(index, function)| index_of[function.global] = Some(index));
    let mut needs = SecondaryMap::<Global, Needs>::new();
    let mut is_done = vec![None; functions.len()];
    let mut stack: Vec<(usize, bool)> = (0..functions.len()).map(|index| (index, false)).collect();
    while let Some((index, is_leaving)) = stack.pop() {
        let function = &functions[index];
        let callees = function.callees.iter().map(|callee| index_of[(*callee)?]);
        if !is_leaving {
            if is_done[index].is_none() {
                is_done[index] = Some(false);
                stack.push((index, true));
                stack.extend(callees.flatten().map(|callee| (callee, false)));
            }
            continue;
        }
        let mut own = Needs {
            registers: function.registers,
            stack_bytes: function.outgoing_bytes.into(),
            is_stack_unbounded: function.grows_stack,
            ..Needs::default()
        };
        for callee in callees {
            let known = callee
                .filter(|&callee| is_done[callee] == Some(true))
                .map(|callee| needs[functions[callee].global]);
            let callee = known.unwrap_or(Needs {
                is_stack_unbounded: true,
                calls_unknown_code: callee.is_none(),
                ..Needs::default()
            });
            own.registers = own.registers.max(callee.registers);
            own.stack_bytes = own.stack_bytes.max(callee.stack_bytes);
            own.is_stack_unbounded |= callee.is_stack_unbounded;
            own.calls_unknown_code |= callee.calls_unknown_code;
        }
        own.stack_bytes += u64::from(function.frame_bytes);
        needs[function.global] = own;
        is_done[index] = Some(true);
    }
    needs
}

pub(super) fn describe_kernels(
    plan: &ModulePlan,
    functions: &[Compiled],
) -> Result<Vec<(Global, KernelDescriptor, Kernel)>> {
    let all_needs = accumulate_needs(functions);
    let mut kernels = Vec::new();
    for (function, setup) in functions
        .iter()
        .filter_map(|function| Some((function, function.kernel.as_ref()?)))
    {
        let global = function.global;
        let mut needs = all_needs[function.global];
        if needs.is_stack_unbounded {
            // Cycles and pointers hide some callees from the sums above.
            for callee in plan
                .reachable_from(global)
                .into_iter()
                .skip(1)
                .map(|callee| all_needs[callee])
            {
                needs.registers = needs.registers.max(callee.registers);
                needs.stack_bytes = needs
                    .stack_bytes
                    .max(u64::from(function.frame_bytes) + callee.stack_bytes);
                needs.calls_unknown_code |= callee.calls_unknown_code;
            }
        }
        if needs.calls_unknown_code {
            // Nothing says what another object's function uses, so grant what LLVM lets one use by
            // default.
            needs.registers = needs.registers.max(Registers {
                vgprs: 64,
                agprs: 0,
                sgprs: plan.machine.sgprs().into(),
                uses_vcc: true,
            });
        }
        if needs.is_stack_unbounded && plan.options.code_object_version < CodeObjectVersion::V5 {
            needs.stack_bytes += ASSUMED_STACK_BYTES;
        }
        if needs.stack_bytes > limits::FRAME_BYTES {
            let message = format!(
                "this kernel needs {} bytes of private memory, but a work-item can have {}",
                needs.stack_bytes,
                limits::FRAME_BYTES
            );
            return invalid(plan.module.globals[global].location, message);
        }
        let mut kernel = metadata(plan, function, needs)?;
        let descriptor = descriptor(plan, function, setup, needs, &kernel);
        kernel.max_flat_workgroup_size = largest_group(plan, global, descriptor.next_free_vgpr)?;
        kernel.vgpr_count = descriptor.next_free_vgpr;
        kernel.sgpr_count = descriptor.sgpr_count(plan.options.target);
        kernels.push((global, descriptor, kernel));
    }
    Ok(kernels)
}

/// Assembly can take more VGPRs than the largest group has. Smaller groups still run, so the
/// runtime is told to refuse only the others.
fn largest_group(plan: &ModulePlan, kernel: Global, vgprs: u32) -> Result<u32> {
    let machine = plan.machine;
    let data = &plan.module.globals[kernel];
    let source = data.function().expect("a kernel is a function");
    let limits = KernelLimits::read(plan.module, kernel, source)?;
    let most = |size| {
        let budget = machine.budget_for_group(size);
        let is_unified = machine.processor.has_unified_registers();
        u32::from(if is_unified {
            budget.total
        } else {
            budget.vgprs
        })
    };
    let least = limits.min_group_size.min(limits.max_group_size);
    match (least..=limits.max_group_size)
        .rev()
        .find(|&size| vgprs <= most(size))
    {
        Some(size) => Ok(size),
        None => invalid(
            data.location,
            format!(
                "this kernel uses {vgprs} VGPRs, but a work-group of {least} can have {}",
                most(least)
            ),
        ),
    }
}

/// How much of a kernel's code the hardware fetches before the first wave needs it.
fn prefetched_lines(machine: Machine, function: &Compiled) -> u32 {
    const LINE_BYTES: usize = 128;
    /// What the field holds on GFX11.
    const MOST_LINES: usize = 63;
    if !machine.has_feature(Features::PREFETCH_SIZE) {
        return 0;
    }
    function
        .listing
        .bytes
        .len()
        .div_ceil(LINE_BYTES)
        .min(MOST_LINES) as u32
}

fn descriptor(
    plan: &ModulePlan,
    function: &Compiled,
    setup: &KernelSetup,
    needs: Needs,
    kernel: &Kernel,
) -> KernelDescriptor {
    let has = |input| setup.inputs.contains(&input);
    let source = plan.module.globals[function.global]
        .function()
        .expect("a kernel is a function");
    let modes = DenormalModes::read(source);
    let has_scratch =
        function.frame_bytes > 0 || function.grows_stack || !function.callees.is_empty();
    let machine = plan.machine;
    let registers = needs.registers;
    let last_axis = if has(Input::WorkItemZ) {
        2
    } else {
        has(Input::WorkItemY).into()
    };
    let vgprs = registers
        .vgprs
        .max(if machine.processor.has_packed_item_ids() {
            1
        } else {
            last_axis + 1
        });
    let accum_offset = vgprs.next_multiple_of(4);
    let defaults = KernelDescriptor::new(machine.processor);
    KernelDescriptor {
        group_segment_fixed_size: kernel.group_segment_fixed_size,
        private_segment_fixed_size: kernel.private_segment_fixed_size,
        kernarg_size: kernel.kernarg_segment_size,
        user_sgpr_count: machine
            .needs_sixteen_sgprs()
            .then_some(setup.user_sgprs.into()),
        inst_pref_size: prefetched_lines(machine, function),
        wavefront_size32: machine.wave_size == 32,
        workgroup_processor_mode: machine.has_feature(Features::WORKGROUP_PROCESSORS)
            && !machine.cu_mode,
        user_sgpr_private_segment_buffer: machine.has_scratch_resource(),
        user_sgpr_dispatch_ptr: has(Input::DispatchPointer),
        user_sgpr_queue_ptr: has(Input::QueuePointer),
        user_sgpr_kernarg_segment_ptr: has(Input::Arguments),
        user_sgpr_dispatch_id: has(Input::DispatchId),
        user_sgpr_flat_scratch_init: setup.flat_scratch_init.is_some(),
        user_sgpr_kernarg_preload_length: setup.preloaded.len() as u32,
        uses_dynamic_stack: kernel.uses_dynamic_stack == Some(true),
        enable_private_segment: has_scratch,
        system_sgpr_workgroup_id_x: has(Input::GroupX),
        system_sgpr_workgroup_id_y: has(Input::GroupY),
        system_sgpr_workgroup_id_z: has(Input::GroupZ),
        system_vgpr_workitem_id: last_axis,
        float_denorm_mode_32: modes.single,
        float_denorm_mode_16_64: modes.other,
        ieee_mode: defaults.ieee_mode && source.attributes.get("amdgpu-ieee") != Some("false"),
        dx10_clamp: defaults.dx10_clamp
            && source.attributes.get("amdgpu-dx10-clamp") != Some("false"),
        accum_offset: if machine.processor.has_unified_registers() {
            accum_offset
        } else {
            defaults.accum_offset
        },
        next_free_vgpr: match machine.processor.has_unified_registers() && registers.agprs > 0 {
            true => accum_offset + registers.agprs,
            false => vgprs.max(registers.agprs),
        },
        next_free_sgpr: needs.registers.sgprs.max(u32::from(if has_scratch {
            setup.scratch_offset + 1
        } else {
            setup.scratch_offset
        })),
        reserve_vcc: needs.registers.uses_vcc,
        reserve_flat_scratch: setup.flat_scratch_init.is_some(),
        ..defaults
    }
}

/// All but the register counts, and the size of group that depends on them.
fn metadata(plan: &ModulePlan, function: &Compiled, needs: Needs) -> Result<Kernel> {
    let module = plan.module;
    let global = function.global;
    let version = plan.options.code_object_version;
    let data = &module.globals[global];
    let name = module.symbol_name(global);
    let source = data.function().expect("a kernel is a function");
    let limits = KernelLimits::read(module, global, source)?;
    let layout = ArgumentLayout::new(module, global, source)?;
    let (args, kernarg_segment_size) = describe_arguments(plan, global, source, &layout);
    let has_hidden = args.len() > layout.slots.len();
    let language_version = module
        .named_nodes("opencl.ocl.version")
        .first()
        .and_then(|&node| {
            Some([
                module.node_bits(node, 0)? as u32,
                module.node_bits(node, 1)? as u32,
            ])
        });
    let type_hint = data.attachment("vec_type_hint").and_then(|node| {
        Some(type_hint_name(
            &module.types,
            module.constants[module.node_constant(node, 0)?].ty,
            module.node_bits(node, 1)? != 0,
        ))
    });
    let kinds = [
        ("device-init", KernelKind::Init),
        ("device-fini", KernelKind::Fini),
    ];
    let is_uniform = source
        .attributes
        .get("uniform-work-group-size")
        .is_some_and(|value| value != "false");
    let has_mode = plan.machine.has_feature(Features::WORKGROUP_PROCESSORS)
        && version >= CodeObjectVersion::V5;
    let pairs_units = has_mode.then_some(u32::from(!plan.machine.cu_mode));
    Ok(Kernel {
        agpr_count: plan
            .machine
            .processor
            .has_accumulators()
            .then_some(needs.registers.agprs),
        args,
        device_enqueue_symbol: handle_name(module, global).map(str::to_owned),
        group_segment_fixed_size: plan.lds.static_size(global),
        kernarg_segment_align: layout.align.max(if has_hidden { 8 } else { 4 }),
        kernarg_segment_size,
        kind: kinds
            .into_iter()
            .find(|(attribute, _)| source.attributes.has(attribute))
            .map(|(_, kind)| kind),
        language: language_version.map(|_| "OpenCL C".to_owned()),
        language_version,
        max_num_workgroups_x: limits.max_groups.map(|counts| counts[0]),
        max_num_workgroups_y: limits.max_groups.map(|counts| counts[1]),
        max_num_workgroups_z: limits.max_groups.map(|counts| counts[2]),
        symbol: format!("{name}.kd"),
        name,
        private_segment_fixed_size: needs.stack_bytes as u32,
        reqd_workgroup_size: limits.required_group_size,
        sgpr_spill_count: Some(function.spilled_sgprs),
        uniform_work_group_size: (is_uniform && version >= CodeObjectVersion::V5).then_some(1),
        uses_dynamic_stack: (version >= CodeObjectVersion::V5).then_some(needs.is_stack_unbounded),
        vec_type_hint: type_hint,
        vgpr_spill_count: Some(function.spilled_vgprs),
        wavefront_size: plan.machine.wave_size,
        workgroup_size_hint: group_size(module, global, "work_group_size_hint"),
        other: pairs_units
            .map(|pairs| (".workgroup_processor_mode".to_owned(), pairs.into()))
            .into_iter()
            .collect(),
        ..Kernel::default()
    })
}
