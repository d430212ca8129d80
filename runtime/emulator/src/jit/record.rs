//! Runs one wave in the interpreter, and compiles the path that it takes.

use super::builder::Builder;
use super::context::{Outcome, run_op};
use super::dead::remove_dead_nodes;
use super::entry::{Entry, Lanes, Site, Speculation, Traces};
use super::ir::{Exit, Extension, Node, Test};
use super::liveness::{Live, Liveness};
use super::lower::Lowering;
use super::x86::assemble;
use crate::execute::{Binder, Group, Op, SimdLevel};
use crate::memory::Memory;
use crate::state::{Flow, Wave};
use crate::translate;
use crate::uop::{ControlOp, Operation, Uop};
use memmap2::{Mmap, MmapMut};
use std::cell::RefCell;
use std::ptr;
use std::rc::Rc;

/// Traces may overlap, so their length bounds how often one instruction is compiled.
const MOST_INSTRUCTIONS: u32 = 256;
const MOST_NODES: usize = 16_384;

/// Machine code, with the ops that it calls.
pub struct Trace {
    pages: Mmap,
    start: usize,
    _ops: Vec<Rc<Op>>,
}

// SAFETY: the ops are no longer counted or changed, and none has the cell of a splat.
unsafe impl Send for Trace {}
// SAFETY: as above.
unsafe impl Sync for Trace {}

impl Trace {
    pub fn code(&self) -> *const u8 {
        &self.pages[self.start]
    }
}

pub struct Recorder<'a, 'w> {
    pub traces: &'a Traces,
    pub simd_level: SimdLevel,
    pub memory: &'w Memory,
    pub wave: &'w mut Wave,
    pub group: &'w mut Group,
}

/// The state of a recording.
struct Recording<'a, 'w, 'b> {
    recorder: Recorder<'a, 'w>,
    builder: &'b Builder,
    lowering: Lowering<'b>,
    liveness: RefCell<Liveness<'w>>,
    binder: Binder,
    ops: Vec<Rc<Op>>,
    site: Site,
    /// Instructions so far, with the current one.
    count: u32,
    is_compilable: bool,
}

/// Where the wave goes after an instruction.
enum Step<'a> {
    To(u64),
    Out(Option<&'a Entry>),
}

impl<'a> Recorder<'a, '_> {
    /// There is no trace if the host refuses to run it, or if it is beyond the compiler.
    pub fn record(self, extension: Extension, site: Site) -> (Option<Trace>, Outcome<'a>) {
        let builder = Builder::new(extension);
        let traces = self.traces;
        let mut recording = Recording {
            binder: Binder::new(self.simd_level),
            liveness: RefCell::new(Liveness::new(self.memory, site)),
            recorder: self,
            builder: &builder,
            lowering: Lowering::new(&builder, traces, site),
            ops: Vec::new(),
            site,
            count: 0,
            is_compilable: true,
        };
        let next = recording.follow();
        let Recording {
            ops,
            count,
            is_compilable,
            ..
        } = recording;
        let instructions = count.into();
        let trace = is_compilable.then(|| compile(builder, ops)).flatten();
        (trace, Outcome { instructions, next })
    }
}

fn compile(builder: Builder, ops: Vec<Rc<Op>>) -> Option<Trace> {
    let mut program = builder.finish();
    remove_dead_nodes(&mut program);
    let assembled = assemble(&program)?;
    let mut pages = MmapMut::map_anon(assembled.bytes.len()).ok()?;
    pages.copy_from_slice(&assembled.bytes);
    Some(Trace {
        pages: pages.make_exec().ok()?,
        start: assembled.start,
        _ops: ops,
    })
}

impl<'a: 'b, 'b> Recording<'a, '_, 'b> {
    /// Gives the entry that the wave has come to.
    fn follow(&mut self) -> Option<&'a Entry> {
        let mut pc = self.site.pc;
        if self.site.lanes == Lanes::Some {
            let all_lanes = Site {
                lanes: Lanes::All,
                ..self.site
            };
            let has_all_lanes = self.lowering.has_all_lanes();
            self.leave(Some(has_all_lanes), Flow::Next, all_lanes);
        }
        loop {
            let next = match self.instruction(pc) {
                Step::To(next) => next,
                Step::Out(entry) => return entry,
            };
            self.settle_lanes(next);
            // A jump back closes a loop, whose start gets a trace of its own.
            if next <= pc || self.count == MOST_INSTRUCTIONS || self.builder.length() > MOST_NODES {
                return Some(self.leave(None, Flow::Next, self.site_at(next)));
            }
            pc = next;
        }
    }

    fn instruction(&mut self, pc: u64) -> Step<'a> {
        let Site { mode, machine, .. } = self.site;
        let (translated, next) = translate::instruction(self.recorder.memory, pc, mode, machine);
        let mut site = self.site_at(pc);
        if self.count == 0 {
            site.speculation = self.site.speculation;
        }
        self.lowering
            .start_instruction(site, self.count, &translated.uops);
        self.count += 1;
        for uop in &translated.uops {
            if let Some(step) = self.uop(pc, next, uop) {
                return step;
            }
        }
        Step::To(next)
    }

    /// `None` if it falls through.
    fn uop(&mut self, pc: u64, next: u64, uop: &Uop) -> Option<Step<'a>> {
        let mut stop = |flow: Flow, next: u64| {
            self.recorder.wave.flow = flow;
            Some(Step::Out(Some(self.leave(None, flow, self.site_at(next)))))
        };
        match uop.operation {
            Operation::Control(ControlOp::Jump { target }) => return Some(Step::To(target)),
            Operation::Control(ControlOp::Barrier { next }) => return stop(Flow::Barrier, next),
            Operation::Control(ControlOp::Yield { next }) => return stop(Flow::Yield, next),
            Operation::Control(ControlOp::End) => {
                self.recorder.wave.flow = Flow::End;
                self.builder
                    .push(Node::Leave(None, self.exit(Flow::End), Live::NOTHING));
                return Some(Step::Out(None));
            }
            Operation::Control(ControlOp::Branch {
                flag,
                value,
                target,
            }) => {
                let is_set = self.recorder.wave.flag(flag);
                let [taken, other] = if is_set == value {
                    [target, next]
                } else {
                    [next, target]
                };
                if let Some(test) = self.lowering.flag(flag) {
                    let differs = if is_set { !test } else { test };
                    self.leave(Some(differs), Flow::Next, self.site_at(other));
                }
                return Some(Step::To(taken));
            }
            _ => {}
        }

        let is_compiled = self.lowering.uop(uop, self.recorder.wave).is_some();
        let op = self.binder.bind(uop.clone(), pc, 0, false);
        let leaves = run_op(self.recorder.wave, &op, self.recorder.group);
        if !is_compiled {
            self.call(pc, uop);
        }
        if leaves {
            // A wave that faults shows nothing of the usual path.
            self.is_compilable &= uop.operation.is_terminator();
            self.builder
                .push(Node::Leave(None, self.exit(Flow::Next), Live::EVERYTHING));
            return Some(Step::Out(None));
        }
        None
    }

    fn call(&mut self, pc: u64, uop: &Uop) {
        let Some(uop) = self.lowering.prepare_call(uop) else {
            self.is_compilable = false;
            return;
        };
        // The patterns that have shortcuts would have been compiled.
        let op = Rc::new(self.binder.bind(uop.clone(), pc, 0, true));
        let exit = self.exit(Flow::Next);
        self.builder.push(Node::Call(Rc::as_ptr(&op), exit));
        self.ops.push(op);
        self.lowering.finish_call(&uop);
    }

    /// If an instruction has changed EXEC and this wave has all its lanes, so must the others.
    fn settle_lanes(&mut self, next: u64) {
        if self.lowering.take_exec_change() && Lanes::of(self.recorder.wave) == Lanes::All {
            let has_all_lanes = self.lowering.has_all_lanes();
            self.leave(Some(!has_all_lanes), Flow::Next, self.site_at(next));
            self.lowering.assume_all_lanes();
        }
    }

    fn site_at(&self, pc: u64) -> Site {
        Site {
            pc,
            lanes: self.lowering.lanes(),
            speculation: Speculation::Patterns,
            ..self.site
        }
    }

    fn exit(&self, flow: Flow) -> Exit {
        Exit {
            count: self.count,
            flow,
            target: None,
        }
    }

    fn leave(&self, test: Option<Test>, flow: Flow, site: Site) -> &'a Entry {
        let entry = self.recorder.traces.borrow(site);
        let exit = Exit {
            target: Some(ptr::from_ref(entry)),
            ..self.exit(flow)
        };
        if test.is_none_or(|test| self.builder.verdict(test) != Some(false)) {
            let live = self.liveness.borrow_mut().at(site.pc);
            self.builder.push(Node::Leave(test, exit, live));
        }
        entry
    }
}
