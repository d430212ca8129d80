//! Inline assembly, which stays text until registers are allocated.

use serde::{Deserialize, Serialize};
use wavekit_ir::Location;
use wavekit_isa::Register;

/// Where an operand of inline assembly must be.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum AsmPlace {
    Scalar,
    Vector,
    Accumulator,
    Fixed(Register),
    /// A register that is not ours to allocate, such as M0, SCC or the stack pointer. The operand
    /// is in other SGPRs, and is copied to and from this one around the text.
    Special(Register),
    /// An output that the text does not see. It keeps this register's value meanwhile.
    Saved(Register),
    Immediate(i64),
    /// The name of the global with this number.
    Symbol(u32),
    /// In the register of this output.
    Tied(u8),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct AsmOutput {
    pub place: AsmPlace,
    pub words: u8,
    /// It is written before all inputs have been read.
    pub is_early: bool,
}

impl AsmOutput {
    pub fn is_vector(self) -> bool {
        matches!(self.place, AsmPlace::Vector | AsmPlace::Accumulator)
            || matches!(self.place, AsmPlace::Fixed(register) if register.is_vector())
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Assembly {
    pub template: String,
    pub outputs: Vec<AsmOutput>,
    /// One for each argument of the node.
    pub inputs: Vec<AsmPlace>,
    pub clobbers: Vec<Register>,
    /// As they were written. The text can refer to them like operands.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clobber_names: Vec<String>,
    #[serde(skip)]
    pub location: Location,
}
