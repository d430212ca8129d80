//! The shape of a hazard rule: one instruction opens a window on some registers, and certain others
//! may not come until it has closed.
//!
//! ```text
//! v_readfirstlane_b32 s4, v0      opens a window on s4 for `valu-sgpr-to-lane-select`
//! s_nop 1                         two wait states pass
//! v_readlane_b32 s0, v1, s4       needs four, and is reported
//! ```

use wavekit_isa::{Hazard, Opcode, Processor};

use super::Step;
use super::step::{Half, Span, Spans};

pub(super) struct Rule {
    /// It also says on which processors the rule holds.
    pub hazard: Hazard,
    /// Adds the registers on which an instruction opens windows: [`Span::NONE`] for one that is
    /// about no register.
    pub opens: fn(&Step, &mut Spans),
    pub closes: Closes,
}

pub(super) enum Closes {
    /// With time: each instruction is a wait state, and `s_nop N` is N + 1.
    After {
        longest: u8,
        /// The wait states that a later instruction needs, or 0.
        needed: fn(Processor, &Window, &Step) -> u8,
        /// Whether the window outlasts a later instruction. It may note something in the window.
        lasts: fn(&mut Window, &Step) -> bool,
    },
    /// Only with certain instructions.
    With {
        remedy: &'static str,
        forbids: fn(&Window, &Step) -> bool,
        lasts: fn(&mut Window, &Step) -> bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Window {
    /// An index into the hardware's rules.
    pub rule: u8,
    pub span: Span,
    /// Where the instruction that opened it writes half a register.
    pub half: Option<Half>,
    /// Of the instruction that opened it.
    pub opcode: Opcode,
    /// Those that it takes, if it is an MFMA.
    pub passes: u8,
    /// The hardware register that it named, if any.
    pub hardware_register: u8,
    /// For a hazard of three instructions, whether the second has come.
    pub is_armed: bool,
    /// How many instructions have come since, of those that the rule counts.
    pub passed: u8,
    /// The registers of a second result, for a hazard that needs two.
    pub second: Span,
    pub second_half: Option<Half>,
}
