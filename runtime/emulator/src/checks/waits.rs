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
use crate::state::row::keep_lanes;
use crate::state::{Location, Mode, Wave};
use crate::uop::IndexedOperand;
use std::ops::Range;
use wavekit_isa::{Access, Counter, Features, Format, Opcode, Order, Queue, Register, Unit};

/// The counters that guard registers which have yet to be written.
const COUNTERS: [Counter; 3] = [Counter::Load, Counter::Lds, Counter::Scalar];

/// No wait lets more accesses than this stay outstanding.
const OLDEST_AGE: u8 = 64;

/// In the order of [`COUNTERS`].
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Waits([Outstanding; 3]);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Outstanding {
    /// At most one for each set of registers, and one for the last write to LDS.
    pending: Vec<Pending>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Pending {
    /// If it finishes in order, how many later accesses do so too.
    age: Option<u8>,
    registers: Range<u16>,
    writes_lds: bool,
    pc: u64,
}

impl Outstanding {
    /// `is_awaited` says whether the result depends on this counter.
    fn begin(&mut self, facts: &InstFacts, pc: u64, order: Order, is_awaited: bool) {
        let is_in_order = order != Order::Any;
        if is_in_order {
            for age in self
                .pending
                .iter_mut()
                .filter_map(|older| older.age.as_mut())
            {
                *age = OLDEST_AGE.min(*age + 1);
            }
        }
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
                age: is_in_order.then_some(0),
                registers,
                writes_lds,
                pc,
            });
        }
    }

    /// A count of N covers all but the last N that finish in order. Only 0 covers the others.
    fn wait(&mut self, count: u8) {
        self.pending
            .retain(|pending| pending.age.unwrap_or(0) < count);
    }
}

/// Counts one wave's loads, with whatever shares their counter and finishes in order.
#[derive(Clone, Copy, Default)]
pub struct Loads {
    pub begun: u64,
    /// How many of those a wait has covered.
    pub finished: u64,
}

impl Loads {
    /// Takes an instruction that is about to run.
    #[inline]
    pub fn count(&mut self, wave: &Wave, facts: &InstFacts) {
        if let Some(count) = facts.wait.and_then(|wait| wait.count(Counter::Load)) {
            self.finished = self.finished.max(self.begun.saturating_sub(count.into()));
        }
        if let Some(counted) = order_in(&facts.queues, Counter::Load)
            && order_in(actual_queues(wave, facts), Counter::Load).unwrap_or(counted) != Order::Any
        {
            self.begun += 1;
        }
    }

    /// A wave does not end before its accesses have.
    pub fn end(&mut self) {
        self.finished = self.begun;
    }
}

impl Waits {
    pub fn check(&mut self, reporter: &mut Reporter, wave: &Wave, facts: &InstFacts) {
        self.check_barrier(reporter, wave, facts);
        for &used in &facts.uses {
            self.check_use(reporter, wave, facts, used);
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
    let is_pending_in_order = pending.age.is_some() || counter == Counter::Load;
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

/// Whether it is a flat access that is about to run, and none of its addresses leads to LDS.
#[inline]
pub fn avoids_lds(wave: &Wave, facts: &InstFacts) -> bool {
    facts.info.format == Format::Flat && {
        let high = &wave.rows[usize::from(Location::of(facts.inst.src[0]).index()) + 1];
        let is_elsewhere = |lane: usize| high[lane] != (LDS_APERTURE >> 32) as u32;
        keep_lanes(wave.exec(), is_elsewhere) == wave.exec()
    }
}

/// The queues of an instruction that is about to run, given where its addresses lead.
#[inline]
fn actual_queues<'a>(wave: &Wave, facts: &'a InstFacts) -> &'a [Queue] {
    if avoids_lds(wave, facts) {
        &facts.queues_without_lds
    } else {
        &facts.queues
    }
}
