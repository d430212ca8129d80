//! The shape of a hazard rule: one instruction opens a window on some registers, and certain others may not come
//! until it has closed.

use wavekit_isa::Opcode;

use crate::step::{Half, Span, Spans};
use crate::wave::{Aged, join, start};
use crate::{Hardware, Remedy, Step, Violation};

pub(crate) struct Rule {
    pub name: &'static str,
    pub holds_on: fn(&Hardware) -> bool,
    /// Adds the registers on which an instruction opens windows: [`Span::NONE`] for one that is about no register.
    pub opens: fn(&Step, &mut Spans),
    pub closes: Closes,
}

pub(crate) enum Closes {
    /// With time: each instruction is a wait state, and `s_nop N` is N + 1.
    After {
        longest: u8,
        /// The wait states that a later instruction needs, or 0.
        needed: fn(&Hardware, &Window, &Step) -> u8,
        /// Whether the window outlasts a later instruction. It may note something in the stage.
        lasts: fn(&mut Window, &Step) -> bool,
    },
    /// Only with certain instructions.
    With { remedy: &'static str, forbids: fn(&Window, &Step) -> bool, lasts: fn(&mut Window, &Step) -> bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Window {
    /// An index into the hardware's rules.
    rule: u8,
    pub span: Span,
    /// Where the instruction that opened it writes half a register.
    pub half: Option<Half>,
    /// Of the instruction that opened it.
    pub opcode: Opcode,
    /// The hardware register that it named, if any.
    pub hardware_register: u8,
    /// How far a hazard of more than two instructions has come. It starts at 0.
    pub stage: u8,
    /// The registers of another of those instructions.
    pub second: Span,
    pub second_half: Option<Half>,
}

/// The age of each is in wait states.
#[derive(Clone, Debug, Default)]
pub(crate) struct Windows(Vec<Aged<Window>>);

impl Windows {
    pub fn run(&mut self, hardware: &Hardware, step: &Step, report: &mut impl FnMut(Violation)) {
        let wait_states = hardware.wait_states(step);
        self.0.retain_mut(|Aged { what: window, age, origin }| {
            let (since_llvm, rule) = hardware.rules[usize::from(window.rule)];
            let remedy = match rule.closes {
                Closes::After { longest, needed, lasts } => match needed(hardware, window, step) {
                    needed if needed > *age => Remedy::WaitStates { needed, present: *age },
                    _ => {
                        *age += wait_states;
                        return *age < longest && lasts(window, step);
                    }
                },
                Closes::With { remedy, forbids, .. } if forbids(window, step) => Remedy::Instruction(remedy),
                Closes::With { lasts, .. } => return lasts(window, step),
            };
            report(Violation { rule: rule.name, since_llvm, earlier: *origin, remedy });
            false
        });
        let mut spans = Spans::new();
        for (index, (_, rule)) in (0..).zip(&hardware.rules) {
            (rule.opens)(step, &mut spans);
            while let Some(span) = spans.pop() {
                let (half, hardware_register) = (step.result_half(), step.hardware_register());
                let what = Window {
                    rule: index,
                    span,
                    half,
                    opcode: step.opcode(),
                    hardware_register,
                    stage: 0,
                    second: Span::NONE,
                    second_half: None,
                };
                start(&mut self.0, what, step.address);
            }
        }
    }

    pub fn join(&mut self, other: &Windows) -> bool {
        join(&mut self.0, &other.0)
    }
}
