//! The passes that take one function from LLVM IR to machine code.

use wavekit_isa::Register;

use super::emit::{self, AsmFunction, Listing};
use super::lir::{self, UniformityInfo};
use super::mir::{self, KernelSetup, RegClass, RegisterSet};
use super::plan::ModulePlan;
use super::regalloc::{KnownClobbers, OutOfRegisters, allocate};
use super::{isel, limits, lower};
use crate::OptLevel;
use wavekit_ir::error::{Result, invalid, unsupported};
use wavekit_ir::{self as ir, Global};

pub(crate) fn compile_function<'a>(
    plan: &'a ModulePlan<'a>,
    global: Global,
    source: &'a ir::Function,
    known_clobbers: &KnownClobbers,
) -> Result<Compiled> {
    let (target, optimises) = (plan.options.target, plan.options.opt_level > OptLevel::O0);
    let (location, budget) = (plan.module.globals[global].location, plan.info[global].vgpr_budget);

    let mut function = lower::lower(plan, global, source)?;
    lir::clean_up(&mut function);
    lir::verify(&function, "lowering");
    if optimises {
        lir::promote_frame_objects(&mut function, u32::from(budget) / 4);
        lir::verify(&function, "promotion");
        if source.is_kernel {
            lir::find_unwritten_loads(&mut function);
        }
        lir::merge_accesses(&mut function);
        lir::simplify(&mut function);
        lir::verify(&function, "simplification");
    }
    isel::check_support(&function)?;
    let mut loops = lir::structure(&mut function);
    if optimises {
        lir::hoist_invariants(&mut function, &loops);
    }
    let analyze = |function: &mut lir::Function, loops: &lir::Loops| {
        let uniformity = (loops.depth() <= limits::CONTROL_NESTING).then(|| UniformityInfo::analyze(function, loops));
        let refuse =
            || unsupported(location, format!("loops or branches nested more than {} deep", limits::CONTROL_NESTING));
        uniformity.flatten().map_or_else(refuse, Ok)
    };
    let mut uniformity = analyze(&mut function, &loops)?;
    if lir::loop_over_divergent_operands(&mut function, &uniformity) {
        loops = lir::structure(&mut function);
        uniformity = analyze(&mut function, &loops)?;
    }
    lir::merge_scalar_loads(&mut function, &uniformity);
    isel::combine(&mut function, &mut uniformity);
    let mut spare_vgprs = None;
    if optimises {
        spare_vgprs = Some(lir::schedule(&mut function, &loops, &uniformity, budget));
        lir::wait_for_scalar_loads(&mut function, &uniformity);
    }
    lir::verify(&function, "scheduling");

    let mut function = isel::select(plan, global, function, &loops, &uniformity, spare_vgprs);
    mir::remove_dead_code(&mut function);
    mir::split_tuples(&mut function);
    mir::read_parts_from_tuples(&mut function);
    let allocation = match allocate(&mut function, budget, known_clobbers) {
        Ok(allocation) => allocation,
        Err(OutOfRegisters(RegClass::Scalar)) => {
            return invalid(location, "one instruction here needs more SGPRs than there are");
        }
        Err(OutOfRegisters(RegClass::Vector)) => {
            return invalid(
                location,
                format!(
                    "this function does not fit in the {budget} VGPRs that its work-group size and wave count allow"
                ),
            );
        }
    };

    let mut code = emit::expand(&function, &allocation)?;
    if u64::from(code.frame_bytes) > limits::FRAME_BYTES {
        return invalid(
            location,
            format!("this function's frame is larger than the {} bytes that a work-item can have", limits::FRAME_BYTES),
        );
    }
    emit::simplify_branches(&mut code);
    emit::move_shift_amounts(&mut code);
    emit::insert_waits(&mut code, source.is_kernel);
    // Before pairs hide their second halves.
    let registers = Registers::used_by(&code);
    if optimises {
        emit::pair_instructions(&mut code);
    }
    emit::cure_hazards(&mut code, target, source.is_kernel);
    if optimises {
        emit::insert_delays(&mut code);
    }
    let listing = emit::lay_out(&code, plan.options.debug_info);
    Ok(Compiled {
        global,
        registers: registers.with_far_jumps(&code, &listing),
        listing,
        clobbered_vgprs: allocation.clobbered_vgprs(&function),
        kernel: function.kernel,
        callees: function.callees,
        grows_stack: function.grows_stack,
        frame_bytes: code.frame_bytes,
        outgoing_bytes: function.outgoing_bytes,
        spilled_sgprs: allocation.slots[RegClass::Scalar].spilled_words,
        spilled_vgprs: allocation.slots[RegClass::Vector].spilled_words,
    })
}

pub(crate) struct Compiled {
    pub global: Global,
    pub listing: Listing,
    pub kernel: Option<KernelSetup>,
    /// None stands for a callee that is not known.
    pub callees: Vec<Option<Global>>,
    pub grows_stack: bool,
    pub registers: Registers,
    /// What a call of it may change.
    pub clobbered_vgprs: RegisterSet,
    pub frame_bytes: u32,
    pub outgoing_bytes: u32,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
}

/// One more than the highest register of each file.
#[derive(Clone, Copy, Default)]
pub(crate) struct Registers {
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    pub uses_vcc: bool,
}

impl Registers {
    fn used_by(code: &AsmFunction) -> Self {
        let operands = code.blocks.values().flat_map(|block| &block.lines).flat_map(emit::AsmItem::operands);
        let mut used = Self::default();
        for last in operands.filter_map(|operand| operand.registers().next_back()).map(Register) {
            match last {
                _ if last.is_accumulator() => used.agprs = used.agprs.max(u32::from(last.index()) + 1),
                _ if last.is_vector() => used.vgprs = used.vgprs.max(u32::from(last.index()) + 1),
                _ if last < Register::FLAT_SCRATCH => used.sgprs = used.sgprs.max(u32::from(last.0) + 1),
                _ => used.uses_vcc |= last.0 / 2 == Register::VCC.0 / 2,
            }
        }
        used
    }

    fn with_far_jumps(self, code: &AsmFunction, listing: &Listing) -> Self {
        let sgprs = if listing.has_far_jumps { u32::from(code.spare_pair) + 2 } else { 0 };
        self.max(Self { sgprs, ..Self::default() })
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            sgprs: self.sgprs.max(other.sgprs),
            uses_vcc: self.uses_vcc || other.uses_vcc,
        }
    }
}
