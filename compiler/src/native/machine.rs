//! The facts about the target that passes ask for.

use wavekit_isa::{Dialect, Generation, Opcode, Processor};

#[derive(Clone, Copy)]
pub(crate) struct Machine {
    pub processor: Processor,
    pub wave_size: u32,
}

impl Machine {
    pub fn new(processor: Processor) -> Self {
        Self { processor, wave_size: processor.default_wave_size() }
    }

    pub fn generation(self) -> Generation {
        self.processor.generation()
    }

    pub fn has(self, opcode: Opcode) -> bool {
        Dialect::from(self.processor).has(opcode)
    }

    /// Whether one-word vector instructions can read a byte or half of a register (SDWA), an SGPR too.
    pub fn reads_register_parts(self) -> bool {
        matches!(self.generation(), Generation::Gfx9 | Generation::Gfx10)
    }

    /// How many SGPRs and literals one vector instruction can read.
    pub fn constant_bus(self) -> usize {
        if self.generation() >= Generation::Gfx10 { 2 } else { 1 }
    }

    /// The most VGPRs that cost no more waves than `used` do.
    pub fn vgprs_at_same_occupancy(self, used: u32) -> u32 {
        let waves = self.processor.waves_with_vgprs(used.max(1), self.wave_size).max(1);
        self.processor.vgprs_for_waves(waves, self.wave_size)
    }
}
