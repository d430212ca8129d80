//! The registers that are kept from the allocator, and those that calls and assembly destroy.

use std::sync::LazyLock;

use wavekit_isa::Register;

use super::{Allocation, KnownClobbers, OutOfRegisters};
use crate::native::abi::{
    FRAME_POINTER, SCRATCH_RESOURCE, STACK_POINTER, must_preserve, survives_call,
};
use crate::native::mir::{
    Constraint, Function, Instruction, Kind, PerClass, RegClass, RegisterSet, VReg,
};

fn registers_where(test: fn(Register) -> bool) -> PerClass<RegisterSet> {
    let mut sets = PerClass::default();
    for class in RegClass::ALL {
        sets[class] = (0..RegisterSet::SIZE)
            .filter(|&index| test(class.register(index)))
            .collect();
    }
    sets
}

/// What an instruction destroys apart from its results.
pub(super) fn clobbers(function: &Function, kind: &Kind, class: RegClass) -> RegisterSet {
    match *kind {
        Kind::Call { .. } if class == RegClass::Vector => function.vgprs_changed_by_calls,
        Kind::Call { .. } if class == RegClass::WholeWave => RegisterSet::EMPTY,
        Kind::Call { is_foreign: true } => !saved_by_any_callee(function, class),
        Kind::Call { is_foreign: false } => !callee_saved(function, class),
        Kind::Asm(index) => {
            let clobbers = function.assembly[index as usize].clobbers.iter();
            clobbers
                .filter(|&&register| RegClass::of(register) == class)
                .map(|register| register.index())
                .collect()
        }
        _ => RegisterSet::EMPTY,
    }
}

/// The registers of `class` that our functions restore for their callers.
pub(super) fn callee_saved(function: &Function, class: RegClass) -> RegisterSet {
    static SETS: LazyLock<PerClass<RegisterSet>> = LazyLock::new(|| registers_where(must_preserve));
    unless_own_file(function, class, SETS[class])
}

/// Those that a function from any compiler restores, which are fewer.
fn saved_by_any_callee(function: &Function, class: RegClass) -> RegisterSet {
    static SETS: LazyLock<PerClass<RegisterSet>> = LazyLock::new(|| registers_where(survives_call));
    unless_own_file(function, class, SETS[class])
}

/// Where AGPRs have a file of their own, no call preserves any.
fn unless_own_file(function: &Function, class: RegClass, saved: RegisterSet) -> RegisterSet {
    if class == RegClass::Accumulator && !function.machine.processor.has_unified_registers() {
        RegisterSet::EMPTY
    } else {
        saved
    }
}

/// Whether any value is in AGPRs, or any assembly destroys some.
pub(super) fn has_accumulators(function: &Function) -> bool {
    let mut vregs = function.vregs.values();
    let mut clobbered = function.assembly.iter().flat_map(|asm| &asm.clobbers);
    function.machine.processor.has_accumulators()
        && (vregs.any(|data| data.class == RegClass::Accumulator)
            || clobbered.any(|register| register.is_accumulator()))
}

pub(super) fn vgprs_changed_by_calls(function: &Function, known: &KnownClobbers) -> RegisterSet {
    let changed_by = |callee: &Option<_>| callee.and_then(|callee| known[callee]);
    let each = function.callees.iter().map(|callee| {
        changed_by(callee).unwrap_or_else(|| !saved_by_any_callee(function, RegClass::Vector))
    });
    each.fold(RegisterSet::EMPTY, |all, changed| all | changed)
}

/// What none of the function's calls changes.
pub(super) fn outlasting_calls(function: &Function, class: RegClass) -> RegisterSet {
    if class == RegClass::Vector {
        !function.vgprs_changed_by_calls
    } else {
        saved_by_any_callee(function, class)
    }
}

fn clobbered_by_assembly(function: &Function, class: RegClass) -> RegisterSet {
    let clobbered = function.assembly.iter().flat_map(|asm| &asm.clobbers);
    clobbered
        .filter(|&&register| RegClass::of(register) == class)
        .map(|register| register.index())
        .collect()
}

/// The registers that assembly or the calling convention names.
pub(super) fn named_registers(function: &Function, class: RegClass) -> RegisterSet {
    fixed_operands(function, class) | clobbered_by_assembly(function, class)
}

/// The most VGPRs that one piece of assembly takes for itself.
fn widest_demand(function: &Function) -> u16 {
    let is_vector = |vreg: VReg| function.vregs[vreg].class == RegClass::Vector;
    let demand = |instruction: &Instruction| {
        let Kind::Asm(_) = instruction.kind else {
            return 0;
        };
        let used = instruction.uses.iter().map(|used| used.slice.vreg);
        let operands = used.chain(instruction.defs.iter().map(|def| def.vreg));
        let words = operands
            .filter(|&vreg| is_vector(vreg))
            .map(|vreg| u16::from(function.vregs[vreg].words));
        let clobbered = clobbers(function, &instruction.kind, RegClass::Vector);
        // An operand may be placed so that the gap before it is just too small for the next.
        let gap = words.clone().max().unwrap_or(0);
        words.fold(clobbered.iter().count() as u16 + gap, u16::saturating_add)
    };
    if function.assembly.is_empty() {
        return 0;
    }
    let instructions = function.blocks.values().flat_map(|data| &data.instructions);
    instructions.map(demand).max().unwrap_or(0)
}

fn fixed_operands(function: &Function, class: RegClass) -> RegisterSet {
    let mut named = RegisterSet::EMPTY;
    if function.assembly.is_empty() && function.is_lone_kernel() {
        return named;
    }
    for instruction in function
        .blocks
        .values()
        .flat_map(|block| &block.instructions)
    {
        let defs = instruction
            .defs
            .iter()
            .map(|def| (def.constraint, function.vregs[def.vreg].words));
        for (constraint, words) in instruction
            .uses
            .iter()
            .map(|used| (used.constraint, used.slice.words))
            .chain(defs)
        {
            if let Constraint::Fixed(register) = constraint
                && RegClass::of(register) == class
            {
                named |= RegisterSet::run(register.index(), words);
            }
        }
    }
    named
}

pub(super) fn reserve_scalars(
    function: &Function,
    allocation: &mut Allocation,
) -> Result<RegisterSet, OutOfRegisters> {
    let mut allowed = RegisterSet::range(0..function.machine.sgprs());
    if function.machine.has_scratch_resource() {
        allowed -= RegisterSet::range(SCRATCH_RESOURCE.registers());
    }
    if function.kernel.is_none() || function.extends_stack() {
        allowed -=
            RegisterSet::range(STACK_POINTER.registers().start..FRAME_POINTER.registers().end);
    }
    // No value lives in the spare pair across an instruction, so only an operand could clash with
    // it. It lies above all that a wave starts with.
    let operands = fixed_operands(function, RegClass::Scalar);
    let last_pair = |range| {
        (RegisterSet::range(range) - operands)
            .starts(2, 2)
            .iter()
            .last()
    };
    // Arguments can fill the usual ones. A function must then save the pair for its caller.
    let first = last_pair(20..30)
        .or_else(|| last_pair(34..48))
        .ok_or(OutOfRegisters(RegClass::Scalar))?;
    allocation.changed[RegClass::Scalar] = RegisterSet::run(first, 2);
    allocation.spare[RegClass::Scalar] = [first, first + 1];
    Ok(allowed - RegisterSet::run(first, 2))
}

impl Allocation {
    /// The registers that a function must give back as it found them. A kernel has none.
    pub fn saved(&self, function: &Function, class: RegClass) -> RegisterSet {
        if function.kernel.is_some() {
            return RegisterSet::EMPTY;
        }
        let mut changed = self.changed[class];
        if class == RegClass::Scalar {
            // The stack pointer is restored by arithmetic.
            let ours = RegisterSet::range(0..function.machine.sgprs());
            changed = (changed & (ours | clobbered_by_assembly(function, class)))
                - RegisterSet::range(STACK_POINTER.registers());
            if function.extends_stack() {
                changed |= RegisterSet::range(FRAME_POINTER.registers());
            }
        }
        changed & callee_saved(function, class)
    }

    /// The VGPRs that it writes whichever lanes are active, and so must save for all of them.
    pub fn in_all_lanes(&self) -> impl Iterator<Item = u16> {
        let for_sgprs = self.lane_registers.iter().copied();
        for_sgprs.chain(self.changed[RegClass::WholeWave].iter())
    }

    /// The VGPRs and AGPRs that it must give back.
    pub fn saved_vectors(&self, function: &Function) -> impl Iterator<Item = Register> + use<> {
        let of_class = |class: RegClass| {
            let saved = self.saved(function, class).iter();
            saved.map(move |index| class.register(index))
        };
        of_class(RegClass::Vector).chain(of_class(RegClass::Accumulator))
    }

    /// The VGPRs that a call of the function may change.
    pub fn clobbered_vgprs(&self, function: &Function) -> RegisterSet {
        (self.changed[RegClass::Vector] | function.vgprs_changed_by_calls)
            - callee_saved(function, RegClass::Vector)
    }
}

/// Two spare VGPRs, and two that the alignment of tuples may waste.
const SPARE_AND_GAPS: u16 = 4;

/// Sets aside the highest registers of the budget, so that there are sure to be some.
pub(super) fn reserve_vectors(
    function: &Function,
    budget: u16,
    allocation: &mut Allocation,
) -> Result<RegisterSet, OutOfRegisters> {
    // The first VGPRs that a call preserves are v40 to v47, so a wish for more waves than that
    // allows is not met.
    let budget = if function.is_lone_kernel() {
        budget
    } else {
        budget.max(48)
    };
    let lanes = allocation.slots[RegClass::Scalar].words
        + allocation.saved(function, RegClass::Scalar).iter().count() as u32;
    let lane_count = lanes.div_ceil(function.machine.wave_size);
    // Nor is one that leaves no room beside what assembly takes.
    let least = widest_demand(function).saturating_add(lane_count as u16 + SPARE_AND_GAPS);
    let budget = budget.max(least).min(RegisterSet::SIZE);
    let mut allowed = RegisterSet::range(0..budget) - allocation.changed[RegClass::WholeWave];
    let mut reserve = |fit: RegisterSet| {
        let register = (allowed & fit).iter().last();
        let register = register.ok_or(OutOfRegisters(RegClass::Vector))?;
        allowed -= RegisterSet::run(register, 1);
        Ok(register)
    };
    let (for_lanes, for_spares) = suitable_for_reserving(function);
    allocation.lane_registers = (0..lane_count)
        .map(|_| reserve(for_lanes))
        .collect::<Result<_, _>>()?;
    allocation.spare[RegClass::Vector] = [reserve(for_spares)?, reserve(for_spares)?];
    Ok(allowed)
}

/// The VGPRs whose lanes can hold SGPRs, and those that can be spare. A spare one holds nothing
/// across an instruction, so it may well be clobbered.
fn suitable_for_reserving(function: &Function) -> (RegisterSet, RegisterSet) {
    let class = RegClass::Vector;
    let operands = fixed_operands(function, class);
    let lasting = outlasting_calls(function, class) - clobbered_by_assembly(function, class);
    (lasting - operands, !operands)
}

/// Trades the registers that were set aside for the lowest that turned out to be unused.
pub(super) fn lower_vectors(function: &Function, allocation: &mut Allocation) {
    let (for_lanes, for_spares) = suitable_for_reserving(function);
    let mut unused =
        !(allocation.changed[RegClass::Vector] | allocation.changed[RegClass::WholeWave]);
    // One that assembly clobbers counts as used, and may be all that there is.
    unused |= allocation.spare[RegClass::Vector].into_iter().collect();
    let mut take = |fit: RegisterSet| {
        let register = (unused & fit)
            .first()
            .expect("those that were set aside are unused");
        unused -= RegisterSet::run(register, 1);
        register
    };
    allocation
        .lane_registers
        .iter_mut()
        .for_each(|register| *register = take(for_lanes));
    allocation.spare[RegClass::Vector] = [(); 2].map(|()| take(for_spares));
    // Only moves to and from slots and AGPRs use the spare ones.
    if allocation.slots[RegClass::Vector].words > 0
        || allocation.changed[RegClass::Accumulator] != RegisterSet::EMPTY
    {
        allocation.changed[RegClass::Vector] |=
            allocation.spare[RegClass::Vector].into_iter().collect();
    }
}
