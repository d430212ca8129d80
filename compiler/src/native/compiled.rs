//! What compiling one function gives, from which `object` writes the file.

use wavekit_ir::Global;
use wavekit_isa::Register;

use super::emit::{AsmFunction, AsmItem, Listing};
use super::mir::{KernelSetup, RegisterSet};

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
    pub fn used_by(code: &AsmFunction) -> Self {
        let operands = code
            .blocks
            .values()
            .flat_map(|block| &block.lines)
            .flat_map(AsmItem::operands);
        let mut used = Self::default();
        for last in operands
            .filter_map(|operand| operand.registers().next_back())
            .map(Register)
        {
            match last {
                _ if last.is_accumulator() => {
                    used.agprs = used.agprs.max(u32::from(last.index()) + 1)
                }
                _ if last.is_vector() => used.vgprs = used.vgprs.max(u32::from(last.index()) + 1),
                _ if u32::from(last.0) < code.machine.processor.addressable_sgprs() => {
                    used.sgprs = used.sgprs.max(u32::from(last.0) + 1)
                }
                _ => used.uses_vcc |= last.0 / 2 == Register::VCC.0 / 2,
            }
        }
        used
    }

    pub fn with_far_jumps(self, code: &AsmFunction, listing: &Listing) -> Self {
        let sgprs = if listing.has_far_jumps {
            u32::from(code.spare_pair) + 2
        } else {
            0
        };
        self.max(Self {
            sgprs,
            ..Self::default()
        })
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
