//! Which rules hold for a piece of code.

use wavekit_isa::{Dialect, Hazard, Opcode, Operand, Target, UnknownInstructionSet, WaitCounters};

use super::rule::Rule;
use super::sgprs::Copies;
use super::{Step, rules};

/// A processor in the modes that decide which rules hold.
pub struct Hardware {
    pub(super) dialect: Dialect,
    pub(super) counters: WaitCounters,
    /// Whether a flat address may lie in LDS.
    pub(super) flat_reaches_lds: bool,
    /// Each with the first version of LLVM that obeys it.
    pub(super) rules: Vec<(u32, &'static Rule)>,
    pub(super) copies: Option<Copies>,
    /// The VGPR from which a 64-bit shift cannot take its amount.
    pub(super) unfit_for_shifts: Option<Operand>,
}

impl Hardware {
    pub fn new(target: Target, wave_size: u32) -> Result<Hardware, UnknownInstructionSet> {
        let processor = target.processor();
        let dialect = Dialect {
            processor,
            wave_size,
        };
        dialect.set()?;
        let holds = |hazard: Hazard| {
            dialect.has_hazard(hazard) && (!hazard.needs_replay() || target.may_replay())
        };
        Ok(Hardware {
            dialect,
            counters: processor.wait_counters(),
            // Where flat instructions also serve for global memory, the code does not show which
            // is meant.
            flat_reaches_lds: dialect.has(Opcode::global_load_dword),
            rules: rules::for_faults_of(processor)
                .filter(|(_, rule)| holds(rule.hazard))
                .collect(),
            copies: Copies::on(dialect),
            unfit_for_shifts: None,
        })
    }

    /// For kernels whose work-groups may be spread over compute units, and so have no LDS.
    #[must_use]
    pub fn with_split_groups(self) -> Hardware {
        Hardware {
            flat_reaches_lds: false,
            ..self
        }
    }

    /// For a kernel whose waves are granted this many VGPRs.
    #[must_use]
    pub fn with_vgprs(self, granted: u16) -> Hardware {
        let last = granted
            .checked_sub(1)
            .filter(|&last| last < 256)
            .map(|last| Operand::vgpr(last, 1));
        Hardware {
            unfit_for_shifts: last.filter(|_| self.dialect.has_hazard(Hazard::Shift64LastVgpr)),
            ..self
        }
    }

    /// Without the rules that this version of LLVM does not obey yet.
    #[must_use]
    pub fn with_rules_of_llvm(mut self, version: u32) -> Hardware {
        self.rules.retain(|&(since_llvm, _)| since_llvm <= version);
        self.copies = self.copies.filter(|copies| copies.since_llvm() <= version);
        self
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// How many wait states the instruction counts as.
    pub(super) fn wait_states(&self, step: &Step) -> u8 {
        if step.opcode() != Opcode::s_nop {
            return 1;
        }
        step.inst.simm16 as u8 % self.dialect.processor.longest_nop() + 1
    }
}
