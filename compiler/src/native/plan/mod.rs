//! What compiling one function must know about the whole module: what is inlined, what is emitted,
//! what each call passes on, and how many registers each function may use.

mod assembly;
mod lds;

use cranelift_entity::SecondaryMap;

use self::assembly::ModuleAssembly;
pub(crate) use self::assembly::describe_error;
use self::lds::LdsLayout;
use super::abi::{Input, Inputs};
use super::machine::{Budget, Machine};
use crate::attributes::KernelLimits;
use crate::module_passes::constructors::is_list_section;
use crate::{OptLevel, Options};
use wavekit_ir::error::Result;
use wavekit_ir::{Cast, ConstantKind, Function, Global, Instruction, Module, Op, Space, Value};

/// A function of at most this many instructions costs less than calling it.
const SMALL_FUNCTION: usize = 40;
/// No function is copied once it has grown to this, which keeps nested inlining from exploding.
const LARGE_FUNCTION: usize = 20_000;
const INLINE_DEPTH: u32 = 48;

#[derive(Clone, Default)]
pub(crate) struct FunctionInfo {
    /// Functions of this module that it calls, once for each call.
    callees: Vec<Global>,
    calls_indirectly: bool,
    call_sites: u32,
    /// It has an `alloca` of a run-time size, or outside its entry block.
    pub grows_stack: bool,
    pub is_address_taken: bool,
    pub is_inlined: bool,
    pub is_emitted: bool,
    /// Only the code of this module can refer to it.
    pub is_only_called: bool,
    /// Functions are compiled by rising height, so that a caller knows which VGPRs its callees
    /// leave alone.
    pub height: u32,
    /// What it reads, itself or through its calls.
    pub inputs: Inputs,
    /// The registers with which every kernel that reaches it can be launched.
    pub budget: Budget,
}

impl FunctionInfo {
    pub fn is_called_out_of_line(&self) -> bool {
        !self.is_inlined || self.is_address_taken
    }
}

pub(crate) struct ModulePlan<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    pub machine: Machine,
    pub info: SecondaryMap<Global, FunctionInfo>,
    pub lds: LdsLayout,
    pub assembly: ModuleAssembly,
}

/// The function of this module that a call is sure to reach.
pub(crate) fn known_callee<'a>(
    module: &'a Module,
    call: &Instruction,
) -> Option<(Global, &'a Function)> {
    let global = module.global_of(call.callee()?)?;
    let data = &module.globals[global];
    Some((global, data.body().filter(|_| !data.is_replaceable())?))
}

/// What a call into code that we cannot see must pass.
pub(crate) fn inputs_of_unknown_call(caller: &Function, call: &Instruction) -> Inputs {
    let Op::Call(call) = &call.op else {
        return Inputs::default();
    };
    Inputs::all_except(|attribute| {
        caller.attributes.has(attribute) || call.attributes.has(attribute)
    })
}

/// Whether it makes a flat address of one in LDS or private memory, or asks whether it is such.
fn needs_apertures(module: &Module, instruction: &Instruction) -> bool {
    fn is_within(module: &Module, value: Value) -> bool {
        let Value::Constant(constant) = value else {
            return false;
        };
        match &module.constants[constant].kind {
            ConstantKind::Aggregate(members) => members
                .iter()
                .any(|&member| is_within(module, Value::Constant(member))),
            ConstantKind::Expression(expression) => needs_apertures(module, expression),
            _ => false,
        }
    }
    let callee = instruction
        .callee()
        .and_then(|callee| module.global_of(callee));
    let name = callee.map_or("", |callee| &module.globals[callee].name);
    name.starts_with("llvm.amdgcn.is.")
        || name.starts_with("llvm.amdgcn.addrspacecast.")
        || matches!(instruction.op, Op::Cast(Cast::AddrSpace))
            && module.types.space(instruction.ty) == Some(Space::FLAT)
        || matches!(&instruction.op, Op::Call(call) if call.fixed_arguments.is_some())
        || instruction
            .operands
            .iter()
            .any(|&operand| is_within(module, operand))
}

impl<'a> ModulePlan<'a> {
    pub fn analyze(module: &'a Module, machine: Machine, options: &'a Options) -> Result<Self> {
        let mut plan = Self {
            module,
            options,
            machine,
            info: SecondaryMap::new(),
            lds: LdsLayout::default(),
            assembly: ModuleAssembly::of(module, options.target)?,
        };
        for global in module.globals.keys() {
            plan.note_references(global);
        }
        let named = assembly::named_globals(module);
        for &global in &named {
            plan.info[global].is_address_taken = true;
        }
        let (callees_first, is_recursive) = plan.order_calls();
        plan.choose_inlining(&callees_first, &is_recursive);
        plan.propagate_inputs(&callees_first);
        if options.opt_level > OptLevel::O0 {
            plan.measure_heights(&callees_first);
        }
        plan.choose_emitted(named);
        plan.share_register_budgets()?;
        plan.lds = LdsLayout::new(&plan)?;
        Ok(plan)
    }

    pub fn functions(&self) -> impl Iterator<Item = (Global, &'a Function)> + use<'a> {
        let module = self.module;
        module
            .order
            .iter()
            .filter_map(|&global| Some((global, module.globals[global].body()?)))
    }

    /// `start` and every function of the module that may run within a call of it.
    pub fn reachable_from(&self, start: Global) -> Vec<Global> {
        let mut found = vec![start];
        let mut is_found = rustc_hash::FxHashSet::from_iter([start]);
        let mut next = 0;
        let mut follows_pointers = false;
        while let Some(&caller) = found.get(next) {
            let info = &self.info[caller];
            found.extend(
                info.callees
                    .iter()
                    .filter(|&&callee| is_found.insert(callee)),
            );
            if info.calls_indirectly && !std::mem::replace(&mut follows_pointers, true) {
                found.extend(
                    self.pointer_targets()
                        .filter(|&callee| is_found.insert(callee)),
                );
            }
            next += 1;
        }
        found
    }

    /// The functions that an indirect call may reach.
    pub fn pointer_targets(&self) -> impl Iterator<Item = Global> {
        let targets = self.functions().filter(|&(global, function)| {
            self.info[global].is_address_taken && !function.is_kernel
        });
        targets.map(|(global, _)| global)
    }

    fn note_references(&mut self, global: Global) {
        let module = self.module;
        let Some(function) = module.globals[global].function() else {
            return module
                .visit_references(global, &mut |used| self.info[used].is_address_taken = true);
        };
        let in_entry = function
            .blocks
            .get(Function::ENTRY)
            .map_or(0, |entry| entry.instructions.end);
        for (index, instruction) in function.instructions.iter().enumerate() {
            self.info[global].grows_stack |= matches!(instruction.op, Op::Alloca { .. })
                && (index >= in_entry || module.bits_of(instruction.operands[0]).is_none());
            let mut operands = &instruction.operands[..];
            if !self.machine.has_aperture_registers()
                && (needs_apertures(module, instruction)
                    || module.may_update_private_pair(function, instruction))
            {
                self.info[global]
                    .inputs
                    .insert(Input::with_apertures(self.options.code_object_version));
            }
            if let Some(target) = instruction.callee() {
                let name = module
                    .global_of(target)
                    .map(|callee| module.globals[callee].name.as_str());
                let inputs = &mut self.info[global].inputs;
                if let Some((callee, _)) = known_callee(module, instruction) {
                    self.info[global].callees.push(callee);
                    self.info[callee].call_sites += 1;
                    operands = &operands[..operands.len() - 1];
                } else if let Some(intrinsic) = name.and_then(|name| name.strip_prefix("llvm.")) {
                    intrinsic
                        .strip_prefix("amdgcn.")
                        .and_then(Input::read_by)
                        .into_iter()
                        .for_each(|input| inputs.insert(input));
                    if matches!(intrinsic, "trap" | "ubsantrap") && self.machine.traps_with_queue()
                    {
                        inputs.insert(Input::QueuePointer);
                    }
                    operands = &operands[..operands.len() - 1];
                } else {
                    *inputs = inputs.union(inputs_of_unknown_call(function, instruction));
                    // Another object's code can call back, too.
                    self.info[global].calls_indirectly = true;
                }
            }
            for &operand in operands {
                module.visit_globals(operand, &mut |used| self.info[used].is_address_taken = true);
            }
        }
    }

    /// Functions after their callees, and for each cycle of calls one function that breaks it.
    fn order_calls(&self) -> (Vec<Global>, SecondaryMap<Global, bool>) {
        let mut order = Vec::new();
        let mut is_recursive = SecondaryMap::new();
        let mut is_seen = SecondaryMap::<Global, bool>::new();
        let mut is_done = SecondaryMap::<Global, bool>::new();
        let mut stack: Vec<(Global, bool)> = self
            .functions()
            .map(|(global, _)| (global, false))
            .collect();
        while let Some((function, is_leaving)) = stack.pop() {
            if is_leaving {
                is_done[function] = true;
                order.push(function);
            } else if !std::mem::replace(&mut is_seen[function], true) {
                stack.push((function, true));
                for &callee in &self.info[function].callees {
                    is_recursive[callee] |= is_seen[callee] && !is_done[callee];
                    stack.push((callee, false));
                }
            }
        }
        (order, is_recursive)
    }

    fn choose_inlining(
        &mut self,
        callees_first: &[Global],
        is_recursive: &SecondaryMap<Global, bool>,
    ) {
        // What each function comes to with its inlined calls, and how deeply those nest.
        let mut expansions = SecondaryMap::<Global, (usize, u32)>::new();
        for &global in callees_first {
            let data = &self.module.globals[global];
            let info = &self.info[global];
            let function = data.function().expect("only functions are ordered");
            let inlined = info
                .callees
                .iter()
                .filter(|&&callee| self.info[callee].is_inlined)
                .map(|&callee| expansions[callee]);
            let size =
                function.instructions.len() + inlined.clone().map(|(size, _)| size).sum::<usize>();
            let depth = inlined.map(|(_, depth)| depth + 1).max().unwrap_or(0);
            expansions[global] = (size, depth);

            let is_only_use = info.call_sites == 1 && data.is_local() && !info.is_address_taken;
            let may_choose =
                self.options.opt_level > OptLevel::O0 && !function.attributes.has("noinline");
            // ROCm's `malloc` is such a function, and the check for leaks must see its calls.
            let is_cold = function.attributes.has("cold");
            // A kernel has no calling convention, so inlining is the only way to call one.
            let is_wanted = function.is_kernel
                || function.attributes.has("alwaysinline")
                || may_choose && (is_only_use && !is_cold || size <= SMALL_FUNCTION);
            let is_possible = !is_recursive[global]
                && !function.is_variadic
                && !info.grows_stack
                && depth < INLINE_DEPTH
                && (is_only_use || size < LARGE_FUNCTION);
            self.info[global].is_inlined = is_wanted && is_possible;
        }
        // A call that disagrees with its callee's type goes through the calling convention, as it
        // would in LLVM.
        for (_, caller) in self.functions() {
            for call in &caller.instructions {
                if let Some((global, callee)) = known_callee(self.module, call) {
                    let arguments = call.operands[..call.operands.len() - 1]
                        .iter()
                        .map(|&value| self.module.type_of(caller, value));
                    self.info[global].is_inlined &= call.ty == callee.result
                        && arguments.eq(callee.parameters.iter().map(|p| p.ty));
                }
            }
        }
    }

    fn propagate_inputs(&mut self, callees_first: &[Global]) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &caller in callees_first {
                let own = self.info[caller].inputs;
                let all = self.info[caller]
                    .callees
                    .iter()
                    .fold(own, |all, &callee| all.union(self.info[callee].inputs));
                self.info[caller].inputs = all;
                changed |= all != own;
            }
        }
    }

    fn measure_heights(&mut self, callees_first: &[Global]) {
        for &caller in callees_first {
            let callees = self.info[caller]
                .callees
                .iter()
                .map(|&callee| &self.info[callee]);
            let heights = callees.map(|callee| {
                if callee.is_inlined {
                    callee.height
                } else {
                    callee.height + 1
                }
            });
            self.info[caller].height = heights.max().unwrap_or(0);
        }
    }

    /// Keeps what other objects or assembly can see and what that refers to, without the functions that live on
    /// only inlined.
    fn choose_emitted(&mut self, named_by_assembly: Vec<Global>) {
        let module = self.module;
        let is_root = |&global: &Global| {
            let data = &module.globals[global];
            let is_listed = data.section.as_deref().is_some_and(is_list_section);
            data.is_defined()
                && (!data.is_local()
                    || is_listed
                    || data.function().is_some_and(|function| function.is_kernel))
        };
        let mut pending = named_by_assembly;
        pending.extend(module.order.iter().copied().filter(is_root));
        let mut is_reached = SecondaryMap::<Global, bool>::new();
        while let Some(global) = pending.pop() {
            if !std::mem::replace(&mut is_reached[global], true) {
                let info = &mut self.info[global];
                info.is_only_called = !info.is_address_taken && !is_root(&global);
                let is_absorbed = info.is_inlined && info.is_only_called;
                info.is_emitted = module.globals[global].is_defined() && !is_absorbed;
                module.visit_references(global, &mut |used| pending.push(used));
            }
        }
    }

    fn share_register_budgets(&mut self) -> Result<()> {
        for (global, function) in self.functions() {
            let limits = KernelLimits::read(self.module, global, function)?;
            let vgprs = limits.max_vgprs.min(256) as u16;
            let asked = Budget {
                vgprs,
                total: 2 * vgprs,
            };
            self.info[global].budget = asked
                .min(self.machine.budget_for_group(limits.max_group_size))
                .min(self.machine.budget_for_waves(limits.min_waves));
        }
        for (kernel, _) in self.functions().filter(|(_, function)| function.is_kernel) {
            for callee in self.reachable_from(kernel) {
                if !self.module.globals[callee]
                    .function()
                    .is_some_and(|function| function.is_kernel)
                {
                    self.info[callee].budget =
                        self.info[callee].budget.min(self.info[kernel].budget);
                }
            }
        }
        Ok(())
    }
}
