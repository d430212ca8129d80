//! What passes work on: a whole module, or one function in whichever form it has reached.

use wavekit_ir::error::{Result, invalid, unsupported};
use wavekit_ir::{self as ir, Global, Location, Module};
use wavekit_isa::Opcode;

use super::pass::Form;
use crate::Options;
use crate::module_passes::libraries;
use crate::native::analysis::{Loops, Uniformity, UniformityInfo};
use crate::native::compiled::{Compiled, Registers};
use crate::native::emit::{self, AsmFunction};
use crate::native::limits::{CONTROL_NESTING, FRAME_BYTES};
use crate::native::machine::Machine;
use crate::native::mir::RegClass;
use crate::native::plan::ModulePlan;
use crate::native::regalloc::{self, Allocation, KnownClobbers, OutOfRegisters};
use crate::native::{lir, lower, mir, opt};

pub(super) trait Unit {
    fn name(&self) -> String;
    fn options(&self) -> &Options;
    fn text(&self, form: Form) -> String;
    fn verify(&self, form: Form) -> std::result::Result<(), String>;
}

pub(crate) struct ModuleUnit<'a> {
    pub(super) module: &'a mut Module,
    pub(super) machine: Machine,
    options: &'a Options,
    /// What has been taken from libraries.
    supplied: Vec<Global>,
}

impl<'a> ModuleUnit<'a> {
    pub fn new(module: &'a mut Module, machine: Machine, options: &'a Options) -> Self {
        Self {
            module,
            machine,
            options,
            supplied: Vec::new(),
        }
    }

    pub(super) fn link_own_library(&mut self) -> Result<()> {
        self.supplied
            .extend(libraries::link_own(self.module, self.options)?);
        Ok(())
    }

    pub(super) fn link_rocm_libraries(&mut self) -> Result<()> {
        self.supplied.extend(libraries::link_rocm(
            self.module,
            self.machine.wave_size,
            self.options,
        )?);
        // A listing or a profile should show whose these are. One without a name gets its own later.
        for global in self.supplied.drain(..) {
            let name = &mut self.module.globals[global].name;
            if !name.is_empty() {
                name.insert_str(0, "wavekit.");
            }
        }
        Ok(())
    }
}

impl Unit for ModuleUnit<'_> {
    fn name(&self) -> String {
        "the module".to_owned()
    }

    fn options(&self) -> &Options {
        self.options
    }

    fn text(&self, _: Form) -> String {
        self.module.to_string()
    }

    /// Until `verify-module` has run, a fault may be the user's. That pass verifies the work of
    /// those before it.
    fn verify(&self, form: Form) -> std::result::Result<(), String> {
        if form == Form::ValidModule {
            ir::verify(self.module).map_err(|error| error.message)
        } else {
            Ok(())
        }
    }
}

/// The fields after `source` are empty until the pass that makes them has run.
pub(crate) struct FunctionUnit<'a> {
    pub(super) plan: &'a ModulePlan<'a>,
    known_clobbers: &'a KnownClobbers,
    pub(super) global: Global,
    pub(super) source: &'a ir::Function,
    pub(super) lir: lir::Function,
    pub(super) loops: Loops,
    pub(super) uniformity: UniformityInfo,
    /// What the scheduler left over. See `opt::schedule`.
    pub(super) spare_vgprs: Option<u8>,
    pub(super) mir: mir::Function,
    allocation: Allocation,
    pub(super) asm: AsmFunction,
    pub(super) registers: Option<Registers>,
}

impl<'a> FunctionUnit<'a> {
    pub fn new(
        plan: &'a ModulePlan<'a>,
        global: Global,
        source: &'a ir::Function,
        known_clobbers: &'a KnownClobbers,
    ) -> Self {
        Self {
            plan,
            known_clobbers,
            global,
            source,
            lir: lir::Function::default(),
            loops: Loops::default(),
            uniformity: UniformityInfo::default(),
            spare_vgprs: None,
            mir: mir::Function::default(),
            allocation: Allocation::default(),
            asm: AsmFunction::default(),
            registers: None,
        }
    }

    fn location(&self) -> Location {
        self.plan.module.globals[self.global].location
    }

    pub(super) fn vgpr_budget(&self) -> u16 {
        self.plan.info[self.global].budget.vgprs
    }

    pub(super) fn lower(&mut self) -> Result<()> {
        self.lir = lower::lower(self.plan, self.global, self.source)?;
        Ok(())
    }

    pub(super) fn promote_frame_objects(&mut self) {
        let indexed_words = u32::from(self.vgpr_budget()) / 4;
        opt::promote_frame_objects(&mut self.lir, indexed_words);
    }

    pub(super) fn canonicalize_loops(&mut self) -> Result<()> {
        self.loops = opt::canonicalize_loops(&mut self.lir);
        if self.loops.depth() > CONTROL_NESTING {
            self.refuse_nesting()
        } else {
            Ok(())
        }
    }

    pub(super) fn analyze_uniformity(&mut self) -> Result<()> {
        opt::insert_loop_exit_values(&mut self.lir, &self.loops);
        self.uniformity = UniformityInfo::analyze(&self.lir, &self.loops)
            .map_or_else(|| self.refuse_nesting(), Ok)?;
        Ok(())
    }

    fn refuse_nesting<T>(&self) -> Result<T> {
        unsupported(
            self.location(),
            format!("loops or branches nested more than {CONTROL_NESTING} deep"),
        )
    }

    pub(super) fn allocate_registers(&mut self) -> Result<()> {
        let budget = self.plan.info[self.global].budget;
        let message = match regalloc::allocate(&mut self.mir, budget, self.known_clobbers) {
            Ok(allocation) => {
                self.allocation = allocation;
                return Ok(());
            }
            Err(OutOfRegisters(RegClass::Scalar)) => {
                "one instruction here needs more SGPRs than there are".to_owned()
            }
            Err(OutOfRegisters(class)) => {
                let (count, name) = if class == RegClass::Vector {
                    (budget.vgprs, "VGPRs")
                } else {
                    (budget.total / 2, "AGPRs")
                };
                format!(
                    "this function does not fit in the {count} {name} that its work-group size and wave count allow"
                )
            }
        };
        invalid(self.location(), message)
    }

    pub(super) fn expand(&mut self) -> Result<()> {
        self.asm = emit::expand(self.plan, &self.mir, &self.allocation)?;
        if u64::from(self.asm.frame_bytes) > FRAME_BYTES {
            let message = format!(
                "this function's frame is larger than the {FRAME_BYTES} bytes that a work-item can have"
            );
            return invalid(self.location(), message);
        }
        Ok(())
    }

    /// Lays the code out and encodes it, once all passes have run.
    pub fn finish(self) -> Compiled {
        let listing = emit::lay_out(&self.asm, self.plan.options.debug_info);
        Compiled {
            global: self.global,
            registers: self
                .registers
                .expect("counting is required")
                .with_far_jumps(&self.asm, &listing),
            listing,
            clobbered_vgprs: self.allocation.clobbered_vgprs(&self.mir),
            kernel: self.mir.kernel,
            callees: self.mir.callees,
            grows_stack: self.mir.grows_stack,
            frame_bytes: self.asm.frame_bytes,
            outgoing_bytes: self.mir.outgoing_bytes,
            spilled_sgprs: self.allocation.slots[RegClass::Scalar].spilled_words,
            spilled_vgprs: self.allocation.slots[RegClass::Vector].spilled_words
                + self.allocation.slots[RegClass::Accumulator].spilled_words,
        }
    }

    fn symbol(&self, global: Global) -> String {
        format!("@{}", self.plan.module.globals[global].name)
    }

    /// The symbol that a node names by its number, and its uniformity if that is known and not
    /// scalar.
    fn remark_on(&self, value: lir::Value, form: Form) -> Option<String> {
        let symbol = match self.lir[value].op {
            lir::Op::Address(global)
            | lir::Op::Call {
                target: Some(global),
                ..
            } => Some(self.symbol(global)),
            _ => None,
        };
        let uniformity = match self.uniformity.values[value] {
            _ if form != Form::LirWithUniformity || self.lir[value].width == lir::Width::NONE => {
                None
            }
            Uniformity::Scalar => None,
            Uniformity::Vector => Some(format!("{value} is uniform in a VGPR")),
            Uniformity::Divergent => Some(format!("{value} is divergent")),
        };
        symbol
            .into_iter()
            .chain(uniformity)
            .reduce(|first, second| format!("{first}, {second}"))
    }
}

impl Unit for FunctionUnit<'_> {
    fn name(&self) -> String {
        self.symbol(self.global)
    }

    fn options(&self) -> &Options {
        self.plan.options
    }

    fn text(&self, form: Form) -> String {
        let symbol = |global| self.symbol(global);
        match form {
            Form::Module | Form::ValidModule => self.plan.module.to_string(),
            Form::Lir | Form::OrderedLir | Form::LirWithLoops | Form::LirWithUniformity => self
                .lir
                .display_with(|value| self.remark_on(value, form))
                .to_string(),
            Form::Mir => self
                .mir
                .display(mir::Detail::VirtualRegisters, &symbol)
                .to_string(),
            Form::AllocatedMir => self
                .mir
                .display(mir::Detail::Allocation, &symbol)
                .to_string(),
            Form::Asm | Form::AsmWithWaits => {
                let counts = self.registers.map(
                    |Registers {
                         vgprs,
                         agprs,
                         sgprs,
                         ..
                     }| {
                        format!("; VGPRs: {vgprs}, AGPRs: {agprs}, SGPRs: {sgprs}\n")
                    },
                );
                format!("{}{}", counts.unwrap_or_default(), self.asm.display())
            }
        }
    }

    fn verify(&self, form: Form) -> std::result::Result<(), String> {
        match form {
            Form::Module | Form::ValidModule => Ok(()),
            Form::Lir => lir::verify(&self.lir),
            Form::OrderedLir => {
                self.verify(Form::Lir)?;
                lir::verify_order(&self.lir)
            }
            Form::LirWithLoops => {
                self.verify(Form::OrderedLir)?;
                self.loops.verify(&self.lir)
            }
            Form::LirWithUniformity => {
                self.verify(Form::LirWithLoops)?;
                opt::verify_loop_exit_values(&self.lir, &self.loops)?;
                self.uniformity.verify(&self.lir)
            }
            Form::Mir => mir::verify(&self.mir),
            Form::AllocatedMir => regalloc::verify(&self.mir, &self.allocation),
            Form::Asm => self
                .asm
                .verify(&[Opcode::s_waitcnt, Opcode::s_wait_storecnt]),
            Form::AsmWithWaits => self.asm.verify(&[]),
        }
    }
}
