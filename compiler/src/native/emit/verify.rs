//! Checks the invariants of a function's plain instructions. A failure is a bug in a pass.

use wavekit_isa::{Opcode, encode};

use super::{AsmFunction, AsmItem};

impl AsmFunction {
    /// Checks that the processor can encode each instruction but the `placeholders`, and that each
    /// branch has its targets.
    pub fn verify(&self, placeholders: &[Opcode]) -> Result<(), String> {
        let dialect = self.machine.dialect();
        for (block, data) in &self.blocks {
            for inst in data
                .lines
                .iter()
                .flat_map(AsmItem::insts)
                .filter(|inst| !placeholders.contains(&inst.opcode))
            {
                encode(dialect, inst)
                    .map_err(|error| format!("in {block}, `{}`: {error}", inst.display(dialect)))?;
            }
            if data.condition.is_some() != (data.successors.len() == 2) {
                return Err(format!(
                    "{block} must have a condition exactly if it has two successors"
                ));
            } else if let Some(next) = data
                .successors
                .iter()
                .find(|&&next| !self.blocks.is_valid(next))
            {
                return Err(format!("{block} leads to {next}, which is not there"));
            }
        }
        Ok(())
    }
}
