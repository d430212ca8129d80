//! The check that a loaded register is not used before its wait.
//!
//! The emulator finishes every access at once, so a missing wait would go unnoticed. This keeps a
//! list of the loads that the hardware could still be working on, and takes one off only when a
//! wait proves that it has finished. [`WaitCounters`](wavekit_isa::WaitCounters) says what counts
//! where, and in which order.
//!
//! Unlike the checker of `wavekit check`, this sees values. It knows whether a flat address leads
//! to LDS, and which registers M0 selects.

use super::facts::{InstFacts, RegisterUse};
use super::finding::Mistake;
use super::reporter::Reporter;
use super::selection::Checks;
use crate::execute::index_offset;
use crate::memory::LDS_APERTURE;
use crate::state::row::lanes_of;
use crate::state::{Location, Mode, Wave};
use crate::uop::IndexedOperand;
use std::ops::Range;
use wavekit_isa::{Access, Counter, Features, Format, Opcode, Order, Queue, Register, Unit};

/// The counters that guard registers which have yet to be written.
const COUNTERS: [Counter; 3] = [Counter::Load, Counter::Lds, Counter::Scalar];

/// In the order of [`COUNTERS`].
#[derive(Default)]
pub struct Waits([Outstanding; 3]);

#[derive(Default)]
struct Outstanding {
    /// How many accesses that finish in order have begun.
    begun: u64,
    /// How many of those a wait has covered.
    finished: u64,
    /// At most one for each set of registers, and one for the last write to LDS.
    pending: Vec<Pending>,
}

struct Pending {
    /// Its place among the accesses that finish in order, if it is one.
    place: Option<u64>,
    registers: Range<u16>,
    writes_lds: bool,
    pc: u64,
}

impl Outstanding {
    /// `is_awaited` says whether the result depends on this counter.
    fn begin(&mut self, facts: &InstFacts, pc: u64, order: Order, is_awaited: bool) {
        let place = (order != Order::Any).then(|| {
            self.begun += 1;
            self.begun
        });
        let registers = facts.inst.dst[0].registers();
        let writes_lds = facts.info.unit() == Unit::Lds
            && matches!(
                facts.info.access,
                Some(Access::Store(_) | Access::Atomic(_))
            );
        if is_awaited && (writes_lds || !registers.is_empty()) {
            self.pending
                .retain(|older| older.registers != registers || older.writes_lds != writes_lds);
            self.pending.push(Pending {
                place,
                registers,
                writes_lds,
                pc,
            });
        }
    }

    /// A count of N covers all but the last N that finish in order. Only 0 covers the others.
    fn wait(&mut self, count: u8) {
        self.finished = self.finished.max(self.begun.saturating_sub(count.into()));
        match count {
            0 => self.pending.clear(),
            _ => self.pending.retain(|pending| {
                pending
                    .place
                    .is_none_or(|place| self.begun - place < count.into())
            }),
        }
    }
}

impl Waits {
    /// How many of the wave's loads have begun, with whatever shares their counter.
    pub fn loads_begun(&self) -> u64 {
        let [loads, ..] = &self.0;
        loads.begun
    }

    /// How many of those a wait has covered.
    pub fn loads_finished(&self) -> u64 {
        let [loads, ..] = &self.0;
        loads.finished
    }

    /// A wave does not end before its accesses have.
    pub fn end(&mut self) {
        self.0
            .iter_mut()
            .for_each(|outstanding| outstanding.wait(0));
    }

    pub fn check(&mut self, reporter: &mut Reporter, wave: &Wave, facts: &InstFacts) {
        if self
            .0
            .iter()
            .any(|outstanding| !outstanding.pending.is_empty())
        {
            self.check_barrier(reporter, wave, facts);
            facts
                .uses
                .iter()
                .for_each(|&used| self.check_use(reporter, wave, facts, used));
        }
        if facts.wait.is_none() && facts.queues.is_empty() {
            return;
        }
        for (outstanding, counter) in self.0.iter_mut().zip(COUNTERS) {
            if let Some(count) = facts.wait.and_then(|wait| wait.count(counter)) {
                outstanding.wait(count);
            }
            // A flat access that does not lead to LDS still counts there, but its data arrives with
            // the other counter alone. ROCr's copy kernels rely on that.
            if let Some(counted) = order_in(&facts.queues, counter) {
                let awaited = order_in(actual_queues(wave, facts), counter);
                outstanding.begin(
                    facts,
                    reporter.pc,
                    awaited.unwrap_or(counted),
                    awaited.is_some(),
                );
            }
        }
    }

    /// Where a wave may come to a barrier with accesses outstanding, it is for a fence to wait.
    fn check_barrier(&mut self, reporter: &mut Reporter, wave: &Wave, facts: &InstFacts) {
        if facts.inst.opcode == Opcode::s_barrier
            && !facts.dialect.processor.has(Features::BARRIER_BACK_OFF)
        {
            let [_, lds, _] = &mut self.0;
            for pending in lds.pending.extract_if(.., |pending| pending.writes_lds) {
                let mistake = || Mistake::MissingWaitAtBarrier {};
                reporter.report_order(
                    Checks::WAITS,
                    wave.first_active_lane(),
                    Some(pending.pc),
                    mistake,
                );
            }
        }
    }

    /// What is reported stops being pending, so that one missing wait is one finding.
    fn check_use(
        &mut self,
        reporter: &mut Reporter,
        wave: &Wave,
        facts: &InstFacts,
        used: RegisterUse,
    ) {
        let RegisterUse { operand, role } = used;
        let is_overwritten = role == IndexedOperand::Result;
        let is_indexed =
            wave.mode.contains(Mode::GPR_INDEXING) && facts.info.unit() == Unit::VectorAlu;
        let offset = if is_indexed && operand.is_vector() {
            index_offset(wave, role)
        } else {
            0
        };
        let used = operand.registers().start + offset..operand.registers().end + offset;
        for (outstanding, counter) in self.0.iter_mut().zip(COUNTERS) {
            outstanding.pending.retain(|pending| {
                let first = used.start.max(pending.registers.start);
                let overlaps = first < used.end.min(pending.registers.end);
                if !overlaps || is_overwritten && finishes_later(wave, facts, counter, pending) {
                    return true;
                }
                reporter.report_order(
                    Checks::WAITS,
                    wave.first_active_lane(),
                    Some(pending.pc),
                    || {
                        let counters = facts.dialect.processor.wait_counters();
                        let prefix = if counters.have_own_waits() {
                            "s_wait_"
                        } else {
                            "s_waitcnt "
                        };
                        let wait = format!("{prefix}{}", counters.name(counter));
                        Mistake::MissingWait {
                            register: Register(first).to_string(),
                            is_overwritten,
                            wait,
                        }
                    },
                );
                false
            });
        }
    }
}

/// Whether this instruction is a load that is sure to finish after `pending`, and so may overwrite
/// the same registers.
fn finishes_later(wave: &Wave, facts: &InstFacts, counter: Counter, pending: &Pending) -> bool {
    // The lanes of a flat load that go to memory keep their order. Those that go to LDS are pending
    // in that counter too.
    let is_pending_in_order = pending.place.is_some() || counter == Counter::Load;
    let order =
        order_in(actual_queues(wave, facts), counter).or_else(|| order_in(&facts.queues, counter));
    is_pending_in_order && order == Some(Order::Issue)
}

fn order_in(queues: &[Queue], counter: Counter) -> Option<Order> {
    queues
        .iter()
        .find(|queue| queue.counter == counter)
        .map(|queue| queue.order)
}

/// The queues of an instruction that is about to run, given where its addresses lead.
fn actual_queues<'a>(wave: &Wave, facts: &'a InstFacts) -> &'a [Queue] {
    let reaches_lds = || {
        let high = &wave.rows[usize::from(Location::of(facts.inst.src[0]).index()) + 1];
        lanes_of(wave.exec()).any(|lane| u64::from(high[lane]) << 32 == LDS_APERTURE)
    };
    if facts.info.format == Format::Flat && !reaches_lds() {
        &facts.queues_without_lds
    } else {
        &facts.queues
    }
}
