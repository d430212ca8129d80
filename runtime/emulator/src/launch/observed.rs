//! Runs the turn of a wave that an [`Observer`] watches.

use super::Launch;
use super::code::Code;
use super::observer::{Instruction, Observer, WaveContext};
use super::worker::Worker;
use crate::execute::Op;
use crate::state::{Flow, Mode};
use crate::uop::{ControlOp, Operation, Uop};
use std::cell::OnceCell;
use wavekit_isa::Inst;

/// An instruction of observed code.
struct Observed<Facts> {
    inst: Inst,
    mode: Mode,
    op_count: usize,
    facts: OnceCell<Facts>,
}

/// All instructions of one worker's observed code.
pub struct Instructions<Facts>(Vec<Observed<Facts>>);

impl<Facts> Instructions<Facts> {
    pub fn new() -> Instructions<Facts> {
        Instructions(Vec::new())
    }

    /// Adds an instruction, and gives the micro-op that must come before its own.
    pub fn start(&mut self, inst: Inst, mode: Mode, op_count: usize) -> Uop {
        self.0.push(Observed {
            inst,
            mode,
            op_count,
            facts: OnceCell::new(),
        });
        Uop::new(ControlOp::StartInstruction(self.0.len() as u32 - 1), [])
    }
}

impl<Facts> Code<Facts> {
    /// Runs a wave until it leaves its superblock, and gives the op that made it. If it has no
    /// instructions `left` before that, it gives the op to go on at, with [`Flow::Next`].
    #[inline(always)]
    fn run_superblock(
        &self,
        observer: &mut impl Observer<Facts = Facts>,
        context: &mut WaveContext,
        left: &mut u64,
    ) -> (usize, Flow) {
        let mut at = context.wave.next_op;
        while *left > 0 {
            *left -= 1;
            let (ops_run, flow) = match self.instruction(at, observer) {
                Some(instruction) if observer.skips(instruction.facts) => {
                    run_skipped(context, instruction.ops)
                }
                Some(instruction) => run_observed(observer, context, &instruction),
                None => (0, self.ops[at].run(context.wave, context.group)),
            };
            if flow != Flow::Next {
                return (at + ops_run, flow);
            }
            at += 1 + ops_run;
        }
        (at, Flow::Next)
    }

    /// The instruction of observed code that starts at this op. There is none at a fault, or at the
    /// jump after a superblock that was cut off.
    #[inline(always)]
    fn instruction(
        &self,
        at: usize,
        observer: &impl Observer<Facts = Facts>,
    ) -> Option<Instruction<'_, Facts>> {
        let Op {
            operation: Operation::Control(ControlOp::StartInstruction(number)),
            pc,
            ..
        } = self.ops[at]
        else {
            return None;
        };
        let Observed {
            inst,
            mode,
            op_count,
            facts,
        } = &self.observed.0[number as usize];
        let facts = facts.get_or_init(|| observer.describe(pc, inst, *mode));
        Some(Instruction {
            pc,
            facts,
            ops: &self.ops[at + 1..][..*op_count],
        })
    }
}

impl<Facts> Worker<Facts> {
    /// Runs one wave for at most `length` instructions.
    #[inline(never)]
    pub(super) fn take_observed_turn(
        &mut self,
        launch: &Launch,
        observer: &mut impl Observer<Facts = Facts>,
        index: usize,
        length: u64,
    ) {
        let mut context = WaveContext {
            index,
            wave: &mut self.waves[index],
            group: &mut self.group,
        };
        observer.start_turn(index);
        let mut left = length;
        let mut last = (0, Flow::Next);
        while left > 0 {
            let (at, flow) = self.code.run_superblock(observer, &mut context, &mut left);
            if flow == Flow::Next {
                context.wave.next_op = at;
                break;
            }
            let op = &self.code.ops[at];
            self.executed += u64::from(op.count);
            last = (op.pc, flow);
            if !self.code.follow(launch, context.wave, at, flow) {
                break;
            }
        }
        observer.end_turn(last.0, last.1);
    }
}

/// Runs ops until one does not fall through. Gives how many ran, and the last flow.
#[inline(always)]
fn run_skipped(context: &mut WaveContext, ops: &[Op]) -> (usize, Flow) {
    for (index, op) in ops.iter().enumerate() {
        let flow = op.run(context.wave, context.group);
        if flow != Flow::Next {
            return (index + 1, flow);
        }
    }
    (ops.len(), Flow::Next)
}

/// Likewise, and shows the observer each step.
#[inline(never)]
fn run_observed<O: Observer>(
    observer: &mut O,
    context: &mut WaveContext,
    instruction: &Instruction<O::Facts>,
) -> (usize, Flow) {
    observer.before_instruction(context, instruction);
    let mut ops_run = 0;
    let mut flow = Flow::Next;
    for op in instruction.ops {
        ops_run += 1;
        observer.before_op(context, instruction.facts, op);
        flow = op.run(context.wave, context.group);
        let verdict = match context
            .group
            .accesses
            .take_if(|accesses| !accesses.is_empty())
        {
            Some(mut accesses) => {
                let verdict = observer.after_op(context, instruction, op, &accesses);
                accesses.clear();
                context.group.accesses = Some(accesses);
                verdict
            }
            None => observer.after_op(context, instruction, op, &[]),
        };
        if let (Flow::Next, Err(kind)) = (flow, verdict) {
            flow = context.group.fail(context.wave.first_active_lane(), kind);
        }
        if flow != Flow::Next {
            break;
        }
    }
    observer.after_instruction(context, instruction, flow);
    (ops_run, flow)
}
