//! The layout of a function's frame in private memory.
//!
//! From its base up it holds: arguments that came on the stack, objects, spilled VGPRs and saved
//! VGPRs. Spilled and saved SGPRs go in the lanes of VGPRs. Those are written whichever lanes are
//! active, so they are saved for all.

use wavekit_isa::Operand;

use crate::native::abi::STACK_ALIGN;
use crate::native::mir::{Function, RegClass};
use crate::native::regalloc::Allocation;

pub(super) struct Frame {
    pub bytes: u32,
    /// Where the saved VGPRs start.
    pub saves_at: u32,
    /// The register that offsets count from at this point of the code.
    pub base: Operand,
}

impl Frame {
    pub fn new(function: &Function, allocation: &Allocation) -> Self {
        let saves_at = function.frame_bytes + 4 * allocation.slots[RegClass::Vector].words;
        let for_lanes = if function.kernel.is_some() {
            0
        } else {
            allocation.lane_registers.len()
        };
        let end = saves_at
            + 4 * (for_lanes + allocation.saved(function, RegClass::Vector).iter().count()) as u32;
        let bytes = if !function.extends_stack() {
            end
        } else {
            end.next_multiple_of(STACK_ALIGN)
        };
        Self {
            bytes,
            saves_at,
            base: function.frame_base(),
        }
    }
}
