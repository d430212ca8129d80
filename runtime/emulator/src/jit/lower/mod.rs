//! Turns micro-ops into nodes.
//!
//! A function here gives `None` for a micro-op that it does not compile, before it has written
//! anything. The trace then calls the interpreter's function, which defines what each one does.
//!
//! Where the general case is rare and long, as with NaNs or scattered addresses, the code has a
//! *guard* instead. A wave that fails one starts that instruction again, in a trace that calls the
//! interpreter's function for it.

mod access;
mod chunks;
mod cross_lane;
mod float;
mod integer;
mod modifiers;
mod pattern;
mod private;
mod registers;
mod scalar;
mod scattered;

use super::builder::Builder;
use super::entry::{Lanes, Site, Speculation, Traces};
use super::ir::{Exit, Node, Test};
use super::x86::Mask;
use crate::state::{Flow, Location, TEMPORARY_ROWS, Wave};
use crate::uop::{ControlOp, Flag, ModifierOp, Operation, Source, Uop, VectorOp};
use registers::Registers;
use rustc_hash::FxHashSet;
use std::ptr;
use wavekit_isa::Register;

/// The last temporaries carry the splats of a call, a pair for each source.
const FIRST_SPLAT_ROW: u16 = TEMPORARY_ROWS - 6;

pub struct Lowering<'a> {
    builder: &'a Builder,
    traces: &'a Traces,
    registers: Registers<'a>,
    /// The tests that are known to hold.
    guarded: FxHashSet<Test>,

    /// Of the current instruction.
    site: Site,
    /// The instructions before it in the trace.
    count: u32,
    has_fence: bool,
    /// Whether its inactive lanes matter.
    crosses_lanes: bool,
    has_room_for_splats: bool,
}

impl<'a> Lowering<'a> {
    pub fn new(builder: &'a Builder, traces: &'a Traces, site: Site) -> Lowering<'a> {
        Lowering {
            builder,
            traces,
            registers: Registers::new(builder, site.machine.dialect.wave_size as usize, site.lanes),
            guarded: FxHashSet::default(),
            site,
            count: 0,
            has_fence: false,
            crosses_lanes: false,
            has_room_for_splats: true,
        }
    }

    /// `count` instructions come before it in the trace.
    pub fn start_instruction(&mut self, site: Site, count: u32, uops: &[Uop]) {
        self.builder.push(Node::StartInstruction);
        self.site = site;
        let is_access = uops
            .iter()
            .any(|uop| matches!(uop.operation, Operation::Memory(_)));
        if site.speculation == Speculation::Ranges && !is_access {
            self.site.speculation = Speculation::Nothing;
        }
        self.count = count;
        self.has_fence = uops
            .iter()
            .any(|uop| uop.operation == ControlOp::Fence.into());
        self.crosses_lanes = uops
            .iter()
            .any(|uop| matches!(uop.operation, Operation::CrossLane(_)));
        // A temporary is a pair of rows, or more only where there is no splat.
        let is_too_high = |row: u16| (FIRST_SPLAT_ROW - 1..TEMPORARY_ROWS).contains(&row);
        self.has_room_for_splats = !uops
            .iter()
            .any(|uop| matches!(uop.result, Some(Location::Row(row)) if is_too_high(row)));
        self.registers.start_instruction(self.crosses_lanes);
    }

    /// `wave` is about to run the micro-op, and shows what is usual.
    pub fn uop(&mut self, uop: &Uop, wave: &Wave) -> Option<()> {
        match uop.operation {
            Operation::Vector(operation) => self.vector(operation, uop),
            Operation::Modifier(operation) => self.modifier(operation, uop),
            Operation::CrossLane(operation) => self.cross_lane(operation, uop),
            Operation::Memory(ref operation) => self.access(operation, &uop.sources, wave),
            Operation::Scalar(operation) => self.scalar(operation, uop),
            Operation::Control(ControlOp::Fence) => {
                self.builder.fence();
                Some(())
            }
            Operation::Convert(_) | Operation::Matrix(_) | Operation::Control(_) => None,
        }
    }

    fn vector(&mut self, operation: VectorOp, uop: &Uop) -> Option<()> {
        match operation {
            VectorOp::Float(opcode) => self.float(opcode, uop),
            VectorOp::Integer(opcode) => self.integer(opcode, uop),
            VectorOp::ShiftByConstant { opcode, by } => self.shift_pair(opcode, by, uop),
            VectorOp::TruthTable(table) => self.truth_table(table, uop),
            VectorOp::Compare { relation, ty, .. } => self.compare(relation, ty, uop),
            VectorOp::Classify(ty) => self.classify(ty, uop),
            VectorOp::Broadcast { is_pair } => self.copy(is_pair, uop),
            _ => None,
        }
    }

    /// Puts the micro-op's sources where its own function finds them. Gives what to call, which
    /// has no splats, since threads could not share their rows.
    pub fn prepare_call(&mut self, uop: &Uop) -> Option<Uop> {
        let mut uop = uop.clone();
        for (source, row) in uop.sources.iter_mut().zip((FIRST_SPLAT_ROW..).step_by(2)) {
            if let Source::Splat { is_pair, .. } = *source {
                self.has_room_for_splats.then_some(())?;
                let mut copy = Uop::new(VectorOp::MOVE, [source.clone()]);
                copy.result = Some(Location::Row(row));
                self.copy(is_pair, &copy);
                *source = Source::row(row);
            }
        }
        self.registers.write_temporaries();
        Some(uop)
    }

    pub fn finish_call(&mut self, uop: &Uop) {
        let is_exec = |index: u16| index & !1 == Register::EXEC.0;
        let may_write_exec = match (&uop.operation, uop.result) {
            (Operation::Scalar(_), _) => true,
            (Operation::Memory(memory), _) => memory.addressing.is_scalar(),
            (_, Some(Location::Scalar(index))) => is_exec(index),
            _ => uop.mask_result.is_some_and(is_exec),
        };
        let writes_only_temporaries = matches!(uop.result, Some(Location::Row(..TEMPORARY_ROWS)))
            && uop.mask_result.is_none()
            && !matches!(
                uop.operation,
                Operation::Modifier(ModifierOp::WriteIndexed | ModifierOp::WriteRelative)
            );
        if !writes_only_temporaries {
            self.registers.has_written = true;
        }
        self.builder.forget();
        self.guarded.clear();
        self.registers.forget(may_write_exec);
    }

    /// The test of whether the flag is set. `None` if all waves here agree.
    pub fn flag(&mut self, flag: Flag) -> Option<Test> {
        let is_known = flag == Flag::ExecIsZero && self.lanes() == Lanes::All;
        (!is_known).then(|| self.registers.flag(flag))
    }

    pub fn lanes(&self) -> Lanes {
        self.registers.lanes
    }

    pub fn has_all_lanes(&mut self) -> Test {
        self.registers.exec().equals(u64::MAX)
    }

    pub fn assume_all_lanes(&mut self) {
        self.registers.assume_all_lanes();
    }

    /// Whether EXEC has been written since this was last asked.
    pub fn take_exec_change(&mut self) -> bool {
        std::mem::take(&mut self.registers.has_exec_changed)
    }

    /// Fails if the instruction can no longer be started again.
    fn guard(&mut self, test: Test) -> Option<()> {
        let speculation = match self.site.speculation {
            _ if self.registers.has_written => return None,
            Speculation::Patterns => Speculation::Ranges,
            Speculation::Ranges => Speculation::Nothing,
            Speculation::Nothing => return None,
        };
        let site = Site {
            speculation,
            ..self.site
        };
        if self.builder.verdict(test) != Some(true) && self.guarded.insert(test) {
            let exit = Exit {
                count: self.count,
                flow: Flow::Next,
                target: Some(ptr::from_ref(self.traces.borrow(site))),
            };
            // Whatever comes next depends on it.
            self.registers.exec();
            self.builder.push(Node::Guard(test, exit, Vec::new()));
        }
        Some(())
    }

    /// A guard against the lanes that `is_rare` gives for each chunk.
    fn rule_out(&mut self, mut is_rare: impl FnMut(&mut Self, usize) -> Mask<'a>) -> Option<()> {
        let chunks = (0..self.registers.chunks()).map(|chunk| {
            let rare = is_rare(self, chunk);
            match self.registers.active(chunk) {
                Some(active) if !self.crosses_lanes => rare & active,
                _ => rare,
            }
        });
        let any = chunks.reduce(|any, more| {
            if any.value == more.value {
                any
            } else {
                any | more
            }
        })?;
        self.guard(any.is_empty())
    }
}
