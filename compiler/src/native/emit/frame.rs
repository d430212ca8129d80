//! The layout of a function's frame in private memory.
//!
//! From its base up it holds: arguments that came on the stack, objects, spilled VGPRs and AGPRs,
//! and saved ones. Spilled and saved SGPRs go in the lanes of VGPRs. Those are written whichever lanes are
//! active, so they are saved for all.

use wavekit_isa::Operand;

use crate::native::abi::STACK_ALIGN;
use crate::native::mir::{Function, RegClass};
use crate::native::regalloc::Allocation;

pub(super) struct Frame {
    pub bytes: u32,
    /// Where the slots of spilled AGPRs start.
    pub accumulators_at: u32,
    /// Where the saved VGPRs start.
    pub saves_at: u32,
    /// The register that offsets count from at this point of the code.
    pub base: Operand,
}

impl Frame {
    pub fn new(function: &Function, allocation: &Allocation) -> Self {
        let vector_slots =
            allocation.slots[RegClass::Vector].words - allocation.spill_agprs.len() as u32;
        let accumulators_at = function.frame_bytes + 4 * vector_slots;
        let saves_at = accumulators_at + 4 * allocation.slots[RegClass::Accumulator].words;
        let for_lanes = if function.kernel.is_some() {
            0
        } else {
            allocation.in_all_lanes().count()
        };
        let end = saves_at + 4 * (for_lanes + allocation.saved_vectors(function).count()) as u32;
        let bytes = if !function.extends_stack() {
            end
        } else {
            end.next_multiple_of(STACK_ALIGN)
        };
        Self {
            bytes,
            accumulators_at,
            saves_at,
            base: function.frame_base(),
        }
    }
}
