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
mod liveness;
mod places;
mod reserved;

use cranelift_entity::SecondaryMap;

use crate::native::mir::{Function, PerClass, RegClass, RegisterSet, VReg};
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
    /// Two registers of each class that hold no value, for the moves that need a stop on their way.
    pub spare: PerClass<[u16; 2]>,
    /// The VGPRs whose lanes hold spilled SGPRs, and after those the saved ones.
    pub lane_registers: Vec<u16>,
    /// The registers that the function changes, by itself or through its calls.
    pub changed: PerClass<RegisterSet>,
}

/// The VGPRs that a call of each function may change, where that is known to be less than the
/// convention allows.
pub(crate) type KnownClobbers = SecondaryMap<Global, Option<RegisterSet>>;

pub(crate) fn allocate(
    function: &mut Function,
    vgpr_budget: u16,
    known: &KnownClobbers,
) -> Result<Allocation, OutOfRegisters> {
    function.vgprs_changed_by_calls = reserved::vgprs_changed_by_calls(function, known);
    let mut allocation = Allocation::default();
    let allowed = reserved::reserve_scalars(function, &mut allocation)?;
    allocate_class(function, RegClass::Scalar, allowed, &mut allocation)?;
    let allowed = reserved::reserve_vectors(function, vgpr_budget, &mut allocation)?;
    allocate_class(function, RegClass::Vector, allowed, &mut allocation)?;
    reserved::lower_vectors(function, &mut allocation);
    Ok(allocation)
}

fn allocate_class(
    function: &mut Function,
    class: RegClass,
    allowed: RegisterSet,
    allocation: &mut Allocation,
) -> Result<(), OutOfRegisters> {
    let liveness = liveness::Liveness::compute(function, class);
    let outcome = assign::assign_registers(function, class, allowed, &liveness)?;
    allocation.changed[class] = outcome.changed;
    edges::connect_blocks(function, class, &outcome);
    allocation.slots[class] = edges::spill(function, class, &outcome, &liveness);
    Ok(())
}

/// Proves that each use finds its value in the registers that it was given.
pub(crate) fn verify(function: &Function, allocation: &Allocation) -> Result<(), String> {
    for class in [RegClass::Scalar, RegClass::Vector] {
        check::check(function, class, &allocation.slots[class])
            .map_err(|problem| format!("{class:?} registers: {problem}"))?;
    }
    Ok(())
}
