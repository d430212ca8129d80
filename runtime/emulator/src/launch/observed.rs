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
        observer.start_turn();
        for _ in 0..length {
            let first = context.wave.next_op;
            let (at, flow) = match self.code.instruction(first, observer) {
                Some(instruction) => {
                    let (ops_run, flow) = run_observed(observer, &mut context, &instruction);
                    (first + ops_run, flow)
                }
                None => (first, self.code.ops[first].run(context.wave, context.group)),
            };
            if flow == Flow::Next {
                context.wave.next_op = at + 1;
                continue;
            }
            self.executed += u64::from(self.code.ops[at].count);
            if !self.code.follow(launch, context.wave, at, flow) {
                break;
            }
        }
        observer.end_turn();
    }
}

/// Runs an instruction's ops until one does not fall through. Gives how many ran, and the last
/// flow.
#[inline(always)]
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
        flow = op.run(context.wave, context.group);
        let mut accesses = context.group.accesses.take().unwrap_or_default();
        let verdict = observer.after_op(context, instruction, op, &accesses);
        accesses.clear();
        context.group.accesses = Some(accesses);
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
