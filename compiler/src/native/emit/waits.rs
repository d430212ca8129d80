//! Inserts a wait before a register is touched that a memory instruction has yet to write.
//!
//! Vector memory completes in order, and so does LDS, so a wait can leave the later accesses
//! outstanding:
//!
//! ```text
//! global_load_dword v0, ...       v0 is pending, with one later access
//! global_load_dword v1, ...       v1 is pending, with none
//! s_waitcnt vmcnt(1)              inserted
//! v_add_f32 v2, v0, v0
//! ```
//!
//! While an access is outstanding that may complete out of order, such as a scalar load, only 0 is
//! safe. [`WaitCounters`] says which those are.
//!
//! A load into LDS has no register. A [`Marker`] makes an imaginary one pending in its place, which
//! each later use of LDS reads, or a wait for a batch of such loads.
//!
//! Earlier passes ask for waits with `s_waitcnt` and `s_wait_storecnt`, whatever the processor.
//! Those become the waits that it has, and are dropped where nothing is outstanding.

use std::iter::once;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use wavekit_isa::Opcode::*;
use wavekit_isa::{
    Counter, Features, Flags, Format, Inst, Operand, Order, Unit, Wait, WaitCount, WaitCounters,
};

use super::{AsmFunction, AsmItem};
use crate::native::lir::Marker;
use crate::native::machine::Machine;
use crate::native::mir::{Block, Function};

/// The imaginary registers. Those of batches go from the latest to the oldest, and the last stands
/// for all older ones too.
const LDS: u16 = 1024;
const BATCHES: Range<u16> = 1025..1041;

/// `is_kernel` says that nothing is outstanding at the start.
pub(crate) fn insert_waits(code: &mut AsmFunction, is_kernel: bool) {
    let machine = code.machine;
    let mut entries = SecondaryMap::<Block, State>::new();
    if !is_kernel {
        entries[Function::ENTRY] = State::of_caller(machine.wait_counters());
    }
    let mut changed = code.blocks.len() > 1;
    while std::mem::take(&mut changed) {
        for (block, data) in code
            .blocks
            .iter()
            .filter(|(_, data)| !data.successors.is_empty())
        {
            let mut state = entries[block].clone();
            for line in &data.lines {
                state.step(machine, line);
            }
            for &next in &data.successors {
                let before = (next <= block).then(|| entries[next].clone());
                entries[next].join(&state);
                changed |= before.is_some_and(|before| before != entries[next]);
            }
        }
    }
    for (block, data) in code.blocks.iter_mut() {
        let mut state = std::mem::take(&mut entries[block]);
        let mut lines = Vec::with_capacity(data.lines.len() + 4);
        // Waits in a row become one.
        let mut owed = Wait::NONE;
        for line in data.lines.drain(..) {
            owed = owed.min(state.step(machine, &line));
            if asked_by(machine, &line).is_none() && !matches!(line, AsmItem::Marker(_)) {
                write_wait(
                    machine,
                    &mut lines,
                    std::mem::replace(&mut owed, Wait::NONE),
                );
                lines.push(line);
            }
        }
        write_wait(machine, &mut lines, owed);
        data.lines = lines;
    }
}

/// What a line waits for, if it is a wait that an earlier pass asked for.
fn asked_by(machine: Machine, line: &AsmItem) -> Option<Wait> {
    match line {
        AsmItem::One(
            Inst {
                opcode: s_waitcnt,
                simm16,
                ..
            },
            _,
        ) => Some(WaitCount::from_simm16(machine.generation(), *simm16).into()),
        AsmItem::One(inst, _) => machine.wait_counters().decode(inst),
        AsmItem::Bundle(..) | AsmItem::Marker(_) => None,
    }
}

fn may_use_lds(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    info.format == Format::Flat || info.format == Format::Ds && !info.has(Flags::MOVES_BITS)
}

/// A wait joins the one before it if no more than this much arithmetic lies between.
const MOST_BETWEEN_WAITS: usize = 2;

fn write_wait(machine: Machine, lines: &mut Vec<AsmItem>, wait: Wait) {
    if wait == Wait::NONE {
        return;
    }
    let counters = machine.wait_counters();
    let is_arithmetic = |line: &&AsmItem| matches!(line, AsmItem::One(inst, _) if inst.opcode.info().unit() == Unit::VectorAlu && inst.opcode.info().matrix.is_none());
    let recent = lines.iter().rev().take(MOST_BETWEEN_WAITS);
    let between = recent.take_while(is_arithmetic).count();
    if let Some(AsmItem::One(earlier, _)) = lines.iter_mut().nth_back(between)
        && let Some(before) = counters.decode(earlier)
        && Counter::ALL
            .into_iter()
            .all(|counter| before.count(counter).is_some() == wait.count(counter).is_some())
        && let [both] = counters.encode(before.min(wait))[..]
    {
        *earlier = both;
    } else {
        lines.extend(counters.encode(wait).into_iter().map(AsmItem::inserted));
    }
}

/// What may be outstanding at one place in the code, by counter.
#[derive(Clone, Default, PartialEq, Eq)]
struct State([Outstanding; Counter::COUNT]);

impl State {
    fn of(&mut self, counter: Counter) -> &mut Outstanding {
        &mut self.0[counter as usize]
    }

    /// A caller waits for nothing.
    fn of_caller(counters: WaitCounters) -> Self {
        let mut state = Self::default();
        for counter in Counter::ALL {
            state.of(counter).is_busy = counters.has(counter);
        }
        state
    }

    /// A callee waits when it starts and before it returns, but not for stores that have their own
    /// counter.
    fn after_call(counters: WaitCounters) -> Self {
        let mut state = Self::default();
        state.of(Counter::Store).is_busy = counters.has(Counter::Store);
        state
    }

    /// Steps over a line, and returns the wait that must come before it, or in its place if it is
    /// one.
    fn step(&mut self, machine: Machine, line: &AsmItem) -> Wait {
        let asked = asked_by(machine, line);
        let mut wait = asked.unwrap_or_else(|| self.needed_by(machine, line));
        let loads = self.of(Counter::Load);
        let awaited = match *line {
            AsmItem::Marker(marker) => loads.pass_marker(marker),
            _ if loads.pending.last().is_none_or(|last| last.register < LDS) => None,
            // A fence that waits for LDS means what is on its way there too.
            _ if asked.is_some_and(|wait| wait.count(Counter::Lds) == Some(0))
                || line.insts().iter().any(may_use_lds) =>
            {
                loads.count_for_registers(once(LDS..LDS + 1))
            }
            _ => None,
        };
        if let Some(count) = awaited {
            wait = wait.min(Wait::NONE.with(Counter::Load, count));
        }
        if wait != Wait::NONE {
            for counter in Counter::ALL {
                wait.set(
                    counter,
                    wait.count(counter)
                        .and_then(|count| self.of(counter).wait(count)),
                );
            }
        }
        for inst in line.insts() {
            self.start(machine.wait_counters(), inst);
        }
        wait
    }

    fn needed_by(&mut self, machine: Machine, line: &AsmItem) -> Wait {
        let is_barrier = matches!(
            line,
            AsmItem::One(
                Inst {
                    opcode: s_barrier,
                    ..
                },
                _
            )
        );
        if is_barrier && !machine.has_feature(Features::BARRIER_BACK_OFF) {
            return Wait::ALL;
        }
        let mut wait = Wait::NONE;
        for counter in [Counter::Load, Counter::Lds, Counter::Scalar] {
            wait.set(counter, self.of(counter).count_for(line.operands()));
        }
        wait.set(
            Counter::Export,
            self.of(Counter::Export).count_for(line.results()),
        );
        // A flat access holds up both counters, and only both together say that it is done.
        if self.of(Counter::Load).is_unordered
            && wait
                .count(Counter::Load)
                .or(wait.count(Counter::Lds))
                .is_some()
        {
            wait = wait.with(Counter::Load, 0).with(Counter::Lds, 0);
        }
        wait
    }

    fn start(&mut self, counters: WaitCounters, inst: &Inst) {
        if inst.opcode == s_swappc_b64 {
            *self = Self::after_call(counters);
        }
        let info = inst.opcode.info();
        let controls_cache = info.unit() == Unit::VectorMemory && info.access.is_none();
        for queue in counters.queues(inst, true) {
            let outstanding = self.of(queue.counter);
            if controls_cache {
                // It holds no register. A fence waits for a write-back, and on GFX12 for an
                // invalidation too.
                outstanding.is_busy |=
                    info.has(Flags::WRITES_BACK_CACHE) || counters.have_own_waits();
            } else {
                outstanding.start(
                    inst.held_in(queue.counter),
                    queue.order,
                    counters.limit(queue.counter),
                );
            }
        }
    }

    fn join(&mut self, other: &Self) {
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(known, new)| known.join(new));
    }
}

/// What may be outstanding in one counter.
#[derive(Clone, Default, PartialEq, Eq)]
struct Outstanding {
    /// Sorted, with one entry for a register.
    pending: SmallVec<[Pending; 16]>,
    is_busy: bool,
    is_unordered: bool,
}

/// A register that an access has yet to write.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pending {
    register: u16,
    /// The fewest accesses, on any path, that were started after that one.
    later: u8,
}

impl Outstanding {
    fn start(&mut self, held: impl Iterator<Item = Operand>, order: Order, limit: u8) {
        for pending in &mut self.pending {
            pending.later = (pending.later + 1).min(limit - 1);
        }
        for register in held.flat_map(Operand::registers) {
            self.hold(register);
        }
        self.is_busy = true;
        self.is_unordered |= order == Order::Any;
    }

    /// Makes the register pending until the latest access is complete.
    fn hold(&mut self, register: u16) {
        match self
            .pending
            .binary_search_by_key(&register, |pending| pending.register)
        {
            Ok(index) => self.pending[index].later = 0,
            Err(index) => self.pending.insert(index, Pending { register, later: 0 }),
        }
    }

    /// Returns the count that it needs.
    fn pass_marker(&mut self, marker: Marker) -> Option<u8> {
        let oldest = BATCHES.end - 1;
        match marker {
            _ if !self.is_busy => {}
            Marker::Hint(_) => {}
            Marker::BeforeLdsUse => self.hold(LDS),
            Marker::EndOfBatch => {
                let batches = self.pending.iter_mut();
                for batch in batches.filter(|pending| BATCHES.contains(&pending.register)) {
                    batch.register = (batch.register + 1).min(oldest);
                }
                self.pending.dedup_by_key(|pending| pending.register);
                self.hold(BATCHES.start);
            }
            Marker::WaitForBatches(spared) => {
                let first = BATCHES.start.saturating_add(spared).min(oldest);
                return self.count_for_registers(once(first..BATCHES.end));
            }
        }
        None
    }

    /// The largest count that frees these operands, if any of them is pending.
    fn count_for(&self, operands: impl Iterator<Item = Operand>) -> Option<u8> {
        if self.pending.is_empty() {
            return None;
        }
        self.count_for_registers(operands.map(Operand::registers))
    }

    fn count_for_registers(&self, runs: impl Iterator<Item = Range<u16>>) -> Option<u8> {
        let touched = runs.flat_map(|registers| {
            let first = self
                .pending
                .partition_point(|pending| pending.register < registers.start);
            self.pending[first..]
                .iter()
                .take_while(move |pending| pending.register < registers.end)
        });
        touched
            .map(|pending| if self.is_unordered { 0 } else { pending.later })
            .min()
    }

    /// Returns the count, unless there is nothing to wait for.
    fn wait(&mut self, count: u8) -> Option<u8> {
        let was_busy = self.is_busy;
        if count == 0 {
            *self = Self::default();
        } else if !self.is_unordered {
            self.pending.retain(|pending| pending.later < count);
        }
        was_busy.then_some(count)
    }

    fn join(&mut self, other: &Self) {
        if other.is_busy {
            self.pending.extend_from_slice(&other.pending);
            self.pending.sort_unstable();
            self.pending.dedup_by_key(|pending| pending.register);
            self.is_busy = true;
            self.is_unordered |= other.is_unordered;
        }
    }
}
