//! Which instructions a processor has, and what their encodings need to know about it.

use std::fmt;

use crate::{
    Generation, Hazard, Info, Inline, InstructionSet, Opcode, Operand, Processor, Register, Type,
};

/// The processor's instructions are not in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("wavekit does not know the instructions of {}", .0.name())]
pub struct UnknownInstructionSet(pub Processor);

/// Succeeds if the table holds the instructions of `processor`.
pub fn check_instruction_set(processor: Processor) -> Result<(), UnknownInstructionSet> {
    Dialect::from(processor).set().map(drop)
}

/// A processor and a wave size, which together decide what machine words mean. A processor alone
/// converts to one with its default wave size.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Dialect {
    pub processor: Processor,
    /// 64, or from GFX10 on also 32.
    pub wave_size: u32,
}

impl From<Processor> for Dialect {
    #[inline]
    fn from(processor: Processor) -> Dialect {
        Dialect {
            processor,
            wave_size: processor.default_wave_size(),
        }
    }
}

impl fmt::Debug for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (wave{})", self.processor, self.wave_size)
    }
}

impl Dialect {
    #[inline]
    pub fn set(self) -> Result<InstructionSet, UnknownInstructionSet> {
        self.processor
            .instruction_set()
            .ok_or(UnknownInstructionSet(self.processor))
    }

    #[inline]
    pub fn generation(self) -> Generation {
        self.processor.generation()
    }

    /// The operation as this processor has it, with its name, format, operands and limits there.
    #[inline]
    pub fn info(self, opcode: Opcode) -> Option<&'static Info> {
        let info = opcode.info_in(self.processor.instruction_set()?)?;
        (info.needs.is_empty() || self.processor.has(info.needs)).then_some(info)
    }

    /// Like [`Dialect::info`], but gives the plain row of an operation that does not exist here.
    #[inline]
    pub fn info_or_general(self, opcode: Opcode) -> &'static Info {
        self.info(opcode).unwrap_or(opcode.info())
    }

    #[inline]
    pub fn has(self, opcode: Opcode) -> bool {
        self.info(opcode).is_some()
    }

    /// Whether it holds in this wave size. Some also [need replay](Hazard::needs_replay).
    #[inline]
    pub fn has_hazard(self, hazard: Hazard) -> bool {
        self.processor.hazards().contains(hazard)
            && hazard
                .wave_size()
                .is_none_or(|lanes| lanes == self.wave_size)
    }

    /// As a mask of this wave size.
    pub fn vcc(self) -> Operand {
        Operand::register(Register::VCC, Type::Mask.dwords(self.wave_size))
    }

    /// As a mask of this wave size.
    pub fn exec(self) -> Operand {
        Operand::register(Register::EXEC, Type::Mask.dwords(self.wave_size))
    }

    /// Whether it can stand in a source field. Before GFX8, 1/(2π) cannot.
    pub fn has_inline(self, inline: Inline) -> bool {
        inline != Inline::TURNS_PER_RADIAN || self.generation() >= Generation::Gfx8
    }
}

/// Source codes that stand for a following word.
pub(crate) const DPP8_CODE: u32 = 233;
pub(crate) const DPP8_INACTIVE_CODE: u32 = 234;
pub(crate) const SDWA_CODE: u32 = 249;
pub(crate) const DPP_CODE: u32 = 250;
pub(crate) const LITERAL_CODE: u32 = 255;

/// Turns a register's number into its code, or back. GFX11 swapped M0 and NULL.
#[inline]
pub(crate) fn renumber(generation: Generation, code: u32) -> u32 {
    let m0 = u32::from(Register::M0.0);
    let null = u32::from(Register::NULL.0);
    match code {
        _ if generation < Generation::Gfx11 => code,
        _ if code == m0 => null,
        _ if code == null => m0,
        _ => code,
    }
}
