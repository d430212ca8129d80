//! What the rules report.

use std::fmt;

use wavekit_isa::Hazard;

/// The oldest LLVM that the rules were compared with. A rule that it obeys counts as one that every
/// compiler does.
pub const OLDEST_LLVM: u32 = 19;

/// A rule that an instruction breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Violation {
    pub rule: Hazard,
    /// The first version of LLVM that obeys the rule in this case.
    pub since_llvm: u32,
    /// The address of the instruction that it follows too closely. `None` for one in the caller.
    pub earlier: Option<u64>,
    pub remedy: Remedy,
}

/// What must come between two instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    WaitStates {
        needed: u8,
        present: u8,
    },
    /// A wait until at most `count` operations are outstanding.
    Counter {
        name: &'static str,
        count: u8,
    },
    Instruction(&'static str),
    /// The instruction is wrong by itself, and needs this.
    Change(&'static str),
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Remedy::WaitStates { needed: 1, .. } => write!(f, "a wait state"),
            Remedy::WaitStates { needed, present } => {
                write!(f, "{needed} wait states, not {present},")
            }
            Remedy::Counter { name, count } => write!(f, "a wait for {name}({count})"),
            Remedy::Instruction(text) | Remedy::Change(text) => f.write_str(text),
        }
    }
}
