//! Register allocation, one register class at a time.
//!
//! The allocator walks the blocks in order, giving each result a register when it is defined and
//! taking it back after the last use. A value that is in the way is moved, or if there is no room
//! spilled: the one whose next use is furthest off. Since a virtual register never changes,
//! spilling costs one store after its definition, however often it happens. Where a block's
//! predecessors disagree about a value's place, moves on the edges settle it.
//!
//! VGPRs are first taken from as few as allow the most waves, and more are opened only when no
//! moves make room.
//!
//! Deciding spills in the same walk means that no alignment, fixed operand or clobber can leave the
//! allocator with a set of values that it was promised would fit but do not.

mod assign;
mod check;
mod edges;
mod hints;
mod places;
mod reserved;
mod slots;

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use crate::native::machine::Budget;
use crate::native::mir::{Function, Liveness, PerClass, RegClass, RegisterSet, VReg};
use wavekit_ir::Global;

/// The function needs more registers at one instruction than it may use.
pub(crate) struct OutOfRegisters(pub RegClass);

/// Where one class's spilled virtual registers live, in words.
#[derive(Default)]
pub(crate) struct Slots {
    pub first_words: SecondaryMap<VReg, u32>,
    pub words: u32,
    pub spilled_words: u32,
}

#[derive(Default)]
pub(crate) struct Allocation {
    pub slots: PerClass<Slots>,
    /// Two SGPRs and two VGPRs that hold no value, for the moves that need a stop on their way.
    pub spare: PerClass<[u16; 2]>,
    /// The VGPRs whose lanes hold spilled SGPRs, and after those the saved ones.
    pub lane_registers: Vec<u16>,
    /// The AGPRs that are the first slots of spilled VGPRs. The other slots are in the frame.
    pub spill_agprs: Range<u16>,
    /// The registers that the function changes, by itself or through its calls.
    pub changed: PerClass<RegisterSet>,
}

/// The VGPRs that a call of each function may change, where that is known to be less than the
/// convention allows.
pub(crate) type KnownClobbers = SecondaryMap<Global, Option<RegisterSet>>;

/// What the allocator needs beyond the values that are live at once, for gaps and copies.
const SLACK: u32 = 8;

/// Whether the sums of its matrix products must be in AGPRs, or would otherwise be spilled.
pub(crate) fn needs_accumulators(function: &mut Function, budget: Budget) -> bool {
    let mut instructions = function.blocks.values().flat_map(|data| &data.instructions);
    if !function.machine.processor.has_accumulators() || !instructions.any(|inst| inst.is_mfma()) {
        return false;
    }
    let has_room = budget.total >= 2 * budget.vgprs && function.is_lone_kernel();
    !function.machine.processor.has_unified_registers()
        || has_room
            && Liveness::compute(function, RegClass::Vector).peak + SLACK > budget.vgprs.into()
}

pub(crate) fn allocate(
    function: &mut Function,
    budget: Budget,
    known: &KnownClobbers,
) -> Result<Allocation, OutOfRegisters> {
    function.vgprs_changed_by_calls = reserved::vgprs_changed_by_calls(function, known);
    let mut allocation = Allocation::default();
    let allowed = reserved::reserve_scalars(function, &mut allocation)?;
    allocate_class(function, RegClass::Scalar, allowed, &mut allocation)?;
    if reserved::has_accumulators(function) {
        let allowed = RegisterSet::range(0..budget.total / 2);
        allocate_class(function, RegClass::Accumulator, allowed, &mut allocation)?;
    }
    if function.has_whole_wave_code {
        allocate_whole_wave(function, &mut allocation)?;
    }
    // Assembly that names AGPRs beyond their share costs waves, and not VGPRs.
    let agprs = allocation.changed[RegClass::Accumulator]
        .end()
        .min(budget.total / 2);
    // AGPRs start at a multiple of 4.
    let vgprs = budget.vgprs.min(budget.total - agprs.next_multiple_of(4));
    let allowed = reserved::reserve_vectors(function, vgprs, &mut allocation)?;
    allocate_class(function, RegClass::Vector, allowed, &mut allocation)?;
    if function.machine.processor.has_accumulators() && function.is_lone_kernel() {
        let end =
            (budget.total - vgprs.next_multiple_of(4).min(budget.total)).min(RegisterSet::SIZE);
        let wanted = u32::from(agprs) + allocation.slots[RegClass::Vector].words;
        allocation.spill_agprs = agprs..wanted.min(end.into()) as u16;
    }
    reserved::lower_vectors(function, &mut allocation);
    Ok(allocation)
}

/// Such values overwrite all lanes, so their VGPRs are kept from all others. None can be spilled,
/// since the way to a slot leads through those others.
fn allocate_whole_wave(
    function: &mut Function,
    allocation: &mut Allocation,
) -> Result<(), OutOfRegisters> {
    const ITEM_IDS: u16 = 3;
    let class = RegClass::WholeWave;
    let allowed = RegisterSet::range(ITEM_IDS..RegisterSet::SIZE)
        - reserved::named_registers(function, RegClass::Vector);
    allocate_class(function, class, allowed, allocation)?;
    if allocation.slots[class].words > 0 {
        return Err(OutOfRegisters(RegClass::Vector));
    }
    Ok(())
}

fn allocate_class(
    function: &mut Function,
    class: RegClass,
    allowed: RegisterSet,
    allocation: &mut Allocation,
) -> Result<(), OutOfRegisters> {
    let liveness = Liveness::compute(function, class);
    let outcome = assign::assign_registers(function, class, allowed, &liveness)?;
    allocation.changed[class] |= outcome.changed;
    edges::connect_blocks(function, class, &outcome);
    allocation.slots[class] = edges::spill(function, class, &outcome, &liveness);
    Ok(())
}

/// Proves that each use finds its value in the registers that it was given.
pub(crate) fn verify(function: &Function, allocation: &Allocation) -> Result<(), String> {
    for class in RegClass::ALL {
        check::check(function, class, &allocation.slots[class])
            .map_err(|problem| format!("{class:?} registers: {problem}"))?;
    }
    Ok(())
}
