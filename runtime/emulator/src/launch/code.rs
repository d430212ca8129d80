//! One worker's translated code.
//!
//! All ops lie in one list, a superblock after another, so a wave's place in the code is an index.
//! A jump looks its target up once, and then keeps that index as its `link`.

use super::Launch;
use super::observer::{Instruction, Observer};
use crate::execute::{Binder, Op, SimdLevel};
use crate::state::{Flow, Mode, Status, Wave};
use crate::translate::{self, Machine};
use crate::uop::{ControlOp, Operation, Superblock, Translated, Uop};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use wavekit_isa::Inst;

/// All that a translation depends on, beside the code itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    pc: u64,
    mode: Mode,
    machine: Machine,
    is_observed: bool,
}

/// An instruction of observed code.
struct Observed<Facts> {
    inst: Inst,
    mode: Mode,
    op_count: usize,
    facts: OnceCell<Facts>,
}

pub struct Code<Facts> {
    pub ops: Vec<Op>,
    /// Whether the code that is asked for from now on will be observed.
    pub is_observed: bool,
    superblocks: FxHashMap<Key, u32>,
    observed: Vec<Observed<Facts>>,
    binder: Binder,
}

impl<Facts> Code<Facts> {
    pub fn new(simd_level: SimdLevel) -> Code<Facts> {
        Code {
            ops: Vec::new(),
            is_observed: false,
            superblocks: FxHashMap::default(),
            observed: Vec::new(),
            binder: Binder::new(simd_level),
        }
    }

    /// The first op of the superblock at `pc`, which is translated if it is new.
    #[inline(never)]
    pub fn superblock(&mut self, launch: &Launch, pc: u64, mode: Mode) -> u32 {
        let key = Key {
            pc,
            mode,
            machine: launch.machine,
            is_observed: self.is_observed,
        };
        if let Some(&first) = self.superblocks.get(&key) {
            return first;
        }
        let is_known = |pc| self.superblocks.contains_key(&Key { pc, ..key });
        let mut block = translate::superblock(&launch.memory, pc, mode, launch.machine, is_known);
        if !self.is_observed {
            translate::fuse_additions(&mut block);
        }
        let first = self.ops.len() as u32;
        self.superblocks.insert(key, first);
        self.append(block, mode);
        first
    }

    fn append(&mut self, block: Superblock, mode: Mode) {
        let length = block.instructions.len() as u16;
        for (count, Translated { pc, inst, uops }) in (1..).zip(block.instructions) {
            let start = inst.filter(|_| self.is_observed).map(|inst| {
                self.observed.push(Observed {
                    inst,
                    mode,
                    op_count: uops.len(),
                    facts: OnceCell::new(),
                });
                Uop::new(
                    ControlOp::StartInstruction(self.observed.len() as u32 - 1),
                    [],
                )
            });
            let jump = block
                .continues_at
                .filter(|_| count == length)
                .map(|target| Uop::new(ControlOp::Jump { target }, []));
            for uop in start.into_iter().chain(uops).chain(jump) {
                self.ops
                    .push(self.binder.bind(uop, pc, count, self.is_observed));
            }
        }
    }

    /// The instruction of observed code that starts at this op. There is none at a fault, or at the
    /// jump after a superblock that was cut off.
    #[inline(always)]
    pub fn instruction(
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
        } = &self.observed[number as usize];
        let facts = facts.get_or_init(|| observer.describe(pc, inst, *mode));
        Some(Instruction {
            pc,
            facts,
            ops: &self.ops[at + 1..][..*op_count],
        })
    }

    /// Takes a wave to where the op at `at` has sent it. Says whether its turn can go on.
    #[inline(always)]
    pub fn follow(&mut self, launch: &Launch, wave: &mut Wave, at: usize, flow: Flow) -> bool {
        let op = &self.ops[at];
        wave.next_op = match (flow, op.link) {
            (Flow::End | Flow::Fault, _) => at,
            (_, Some(link)) => link as usize,
            _ => match op.operation.target() {
                Some(target) => {
                    let link = self.superblock(launch, target, wave.mode);
                    self.ops[at].link = Some(link);
                    link as usize
                }
                None => self.superblock(launch, wave.pc, wave.mode) as usize,
            },
        };
        match flow {
            Flow::Barrier => wave.status = Status::AtBarrier,
            Flow::End => wave.status = Status::Ended,
            _ => {}
        }
        matches!(flow, Flow::Next | Flow::Jump | Flow::JumpToPc)
    }
}
