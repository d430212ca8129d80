//! The windows that a wave has open, and how each instruction meets, ages and opens them.

use super::aged::{Aged, join, start};
use super::rule::{Closes, Window};
use super::step::{Span, Spans};
use super::{Hardware, Remedy, Step, Violation};

/// The age of each is in wait states.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Windows(Vec<Aged<Window>>);

impl Windows {
    pub fn run(&mut self, hardware: &Hardware, step: &Step, report: &mut impl FnMut(Violation)) {
        let wait_states = hardware.wait_states(step);
        self.0.retain_mut(
            |Aged {
                 what: window,
                 age,
                 origin,
             }| {
                let (since_llvm, rule) = hardware.rules[usize::from(window.rule)];
                let remedy = match rule.closes {
                    Closes::After {
                        longest,
                        needed,
                        lasts,
                    } => match needed(hardware.dialect.processor, window, step) {
                        needed if needed > *age => Remedy::WaitStates {
                            needed,
                            present: *age,
                        },
                        _ => {
                            *age += wait_states;
                            return *age < longest && lasts(window, step);
                        }
                    },
                    Closes::With {
                        remedy, forbids, ..
                    } if forbids(window, step) => Remedy::Instruction(remedy),
                    Closes::With { lasts, .. } => return lasts(window, step),
                };
                report(Violation {
                    rule: rule.hazard,
                    since_llvm,
                    earlier: *origin,
                    remedy,
                });
                false
            },
        );
        let mut spans = Spans::new();
        for (index, (_, rule)) in (0..).zip(&hardware.rules) {
            (rule.opens)(step, &mut spans);
            while let Some(span) = spans.pop() {
                let what = Window {
                    rule: index,
                    span,
                    half: step.result_half(),
                    opcode: step.opcode(),
                    passes: step.passes(),
                    hardware_register: step.hardware_register(),
                    is_armed: false,
                    passed: 0,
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
