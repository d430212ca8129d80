//! The registers that are kept from the allocator, and those that calls and assembly destroy.

use std::sync::LazyLock;

use wavekit_isa::Register;

use super::{Allocation, KnownClobbers, OutOfRegisters};
use crate::native::abi::{
    FRAME_POINTER, SCRATCH_RESOURCE, STACK_POINTER, must_preserve, survives_call,
};
use crate::native::mir::{Constraint, Function, Kind, PerClass, RegClass, RegisterSet};

fn registers_where(test: fn(Register) -> bool) -> PerClass<RegisterSet> {
    let mut sets = PerClass::default();
    for class in [RegClass::Scalar, RegClass::Vector] {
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
        Kind::Call { is_foreign: true } => !saved_by_any_callee(class),
        Kind::Call { is_foreign: false } => !callee_saved(class),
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
pub(super) fn callee_saved(class: RegClass) -> RegisterSet {
    static SETS: LazyLock<PerClass<RegisterSet>> = LazyLock::new(|| registers_where(must_preserve));
    SETS[class]
}

/// Those that a function from any compiler restores, which are fewer.
fn saved_by_any_callee(class: RegClass) -> RegisterSet {
    static SETS: LazyLock<PerClass<RegisterSet>> = LazyLock::new(|| registers_where(survives_call));
    SETS[class]
}

pub(super) fn vgprs_changed_by_calls(function: &Function, known: &KnownClobbers) -> RegisterSet {
    let changed_by = |callee: &Option<_>| callee.and_then(|callee| known[callee]);
    let each = function
        .callees
        .iter()
        .map(|callee| changed_by(callee).unwrap_or_else(|| !saved_by_any_callee(RegClass::Vector)));
    each.fold(RegisterSet::EMPTY, |all, changed| all | changed)
}

/// What none of the function's calls changes.
pub(super) fn outlasting_calls(function: &Function, class: RegClass) -> RegisterSet {
    if class == RegClass::Vector {
        !function.vgprs_changed_by_calls
    } else {
        saved_by_any_callee(class)
    }
}

/// The registers that assembly or the calling convention names.
fn named_registers(function: &Function, class: RegClass) -> RegisterSet {
    let clobbered = function.assembly.iter().flat_map(|asm| &asm.clobbers);
    let clobbered = clobbered
        .filter(|&&register| RegClass::of(register) == class)
        .map(|register| register.index());
    fixed_operands(function, class) | clobbered.collect()
}

fn fixed_operands(function: &Function, class: RegClass) -> RegisterSet {
    let mut named = RegisterSet::EMPTY;
    if function.assembly.is_empty() && function.callees.is_empty() && function.kernel.is_some() {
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
    let first = (RegisterSet::range(20..30) - operands)
        .starts(2, 2)
        .iter()
        .last()
        .ok_or(OutOfRegisters(RegClass::Scalar))?;
    allocation.spare[RegClass::Scalar] = [first, first + 1];
    Ok(allowed - RegisterSet::run(first, 2))
}

impl Allocation {
    /// The registers that a function must give back as it found them. A kernel has none.
    pub fn saved(&self, function: &Function, class: RegClass) -> RegisterSet {
        let mut changed = self.changed[class];
        if class == RegClass::Scalar {
            // The stack pointer is restored by arithmetic.
            changed = (changed & RegisterSet::range(0..function.machine.sgprs()))
                - RegisterSet::range(STACK_POINTER.registers());
            if function.extends_stack() {
                changed |= RegisterSet::range(FRAME_POINTER.registers());
            }
        }
        if function.kernel.is_some() {
            RegisterSet::EMPTY
        } else {
            changed & callee_saved(class)
        }
    }

    /// The VGPRs that a call of the function may change.
    pub fn clobbered_vgprs(&self, function: &Function) -> RegisterSet {
        (self.changed[RegClass::Vector] | function.vgprs_changed_by_calls)
            - callee_saved(RegClass::Vector)
    }
}

/// Sets aside the highest registers of the budget, so that there are sure to be some.
pub(super) fn reserve_vectors(
    function: &Function,
    budget: u16,
    allocation: &mut Allocation,
) -> Result<RegisterSet, OutOfRegisters> {
    // The first VGPRs that a call preserves are v40 to v47, so a wish for more waves than that
    // allows is not met.
    let budget = if function.kernel.is_some() && function.callees.is_empty() {
        budget
    } else {
        budget.max(48)
    };
    let lanes = allocation.slots[RegClass::Scalar].words
        + allocation.saved(function, RegClass::Scalar).iter().count() as u32;
    let mut allowed = RegisterSet::range(0..budget);
    let named = named_registers(function, RegClass::Vector);
    let mut reserve = |fit: RegisterSet| {
        let register = ((allowed - named) & fit)
            .iter()
            .last()
            .ok_or(OutOfRegisters(RegClass::Vector))?;
        allowed -= RegisterSet::run(register, 1);
        Ok(register)
    };
    allocation.lane_registers = (0..lanes.div_ceil(function.machine.wave_size))
        .map(|_| reserve(outlasting_calls(function, RegClass::Vector)))
        .collect::<Result<_, _>>()?;
    allocation.spare[RegClass::Vector] =
        [reserve(!RegisterSet::EMPTY)?, reserve(!RegisterSet::EMPTY)?];
    Ok(allowed)
}

/// Trades the registers that were set aside for the lowest that turned out to be unused.
pub(super) fn lower_vectors(function: &Function, allocation: &mut Allocation) {
    let mut unused =
        !(allocation.changed[RegClass::Vector] | named_registers(function, RegClass::Vector));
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
        .for_each(|register| *register = take(outlasting_calls(function, RegClass::Vector)));
    allocation.spare[RegClass::Vector] = [(); 2].map(|()| take(!RegisterSet::EMPTY));
    // Only moves to and from slots use the spare ones.
    if allocation.slots[RegClass::Vector].words > 0 {
        allocation.changed[RegClass::Vector] |=
            allocation.spare[RegClass::Vector].into_iter().collect();
    }
}
