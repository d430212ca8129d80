//! What the encodings need to know about a processor.

use crate::{Format, Generation, Processor};

/// The processor's instructions are not in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("wavekit knows the instructions of {}, but not those of {}", KNOWN.map(Processor::name).join(", "), .0.name())]
pub struct UnknownInstructionSet(pub Processor);

/// The other GFX9 processors add instructions, and give some of these opcodes another meaning.
const KNOWN: [Processor; 4] = [Processor::GFX900, Processor::GFX902, Processor::GFX909, Processor::GFX90C];

/// Succeeds if the table holds the instructions of `processor`.
pub fn check_instruction_set(processor: Processor) -> Result<(), UnknownInstructionSet> {
    Dialect::of(processor).map(drop)
}

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub generation: Generation,
    pub wave_size: u32,
    /// How many different scalar values a vector instruction can read.
    pub constant_bus: usize,
}

impl Dialect {
    #[inline]
    pub fn of(processor: Processor) -> Result<Dialect, UnknownInstructionSet> {
        if !KNOWN.contains(&processor) {
            return Err(UnknownInstructionSet(processor));
        }
        Ok(Dialect { generation: processor.generation(), wave_size: 64, constant_bus: 1 })
    }
}

/// Where the short vector formats lie among the VOP3 opcodes.
pub(crate) const VOP3_BASES: [(Format, u16); 3] = [(Format::Vopc, 0), (Format::Vop2, 0x100), (Format::Vop1, 0x140)];

/// Source codes that stand for a following word.
pub(crate) const SDWA_CODE: u32 = 249;
pub(crate) const DPP_CODE: u32 = 250;
pub(crate) const LITERAL_CODE: u32 = 255;
/// The scalar address field of GLOBAL and SCRATCH when it is `off`.
pub(crate) const NO_SCALAR_ADDRESS: u32 = 0x7f;
