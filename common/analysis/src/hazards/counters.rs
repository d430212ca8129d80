//! Which registers and LDS memory operations still hold, and which waits free them.
//!
//! A counter says only how many operations are outstanding. So a wait for N proves that one has
//! finished if N is 0, or if at least N later ones cannot have overtaken it:
//!
//! ```text
//! ds_read_b32 v0, v9          holds v0, and has one later operation in its queue
//! ds_read_b32 v1, v9          holds v1, and has none
//! s_waitcnt lgkmcnt(1)        frees v0 alone
//! ```

use wavekit_isa::{Counter, Faults, Flags, Hazard, Opcode, Order, Queue, Unit};

use super::aged::{Aged, join, start};
use super::step::{Half, Span};
use super::{Hardware, OLDEST_LLVM, Remedy, Step, Violation};

const ORDERED_LOADS: Queue = Queue {
    counter: Counter::Load,
    order: Order::Issue,
};
/// Where flat loads count while they may be in LDS.
const UNORDERED_LOADS: Queue = Queue {
    counter: Counter::Load,
    order: Order::Any,
};

/// No counter holds more.
const OLDEST_AGE: u8 = 64;

/// What an outstanding operation has yet to write, or for `Export` to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Hold {
    queue: Queue,
    place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Place {
    Registers(Span, Option<Half>),
    /// With the first work-item's address, if that is known.
    Lds(Option<u32>),
}

/// The age of each is the number of later operations in its queue.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Counters(Vec<Aged<Hold>>);

impl Counters {
    /// What a caller may have left outstanding.
    pub fn of_caller(hardware: &Hardware) -> Counters {
        let mut held = vec![
            (Counter::Load, Span::VECTORS),
            (Counter::Lds, Span::VECTORS),
            (Counter::Scalar, Span::SGPRS),
        ];
        if hardware.counters.stores_read_late() {
            held.push((Counter::Export, Span::VECTORS));
        }
        let unknown = |(counter, span)| {
            let queue = Queue {
                counter: hardware.counters.actual(counter),
                order: Order::Any,
            };
            Aged {
                what: Hold {
                    queue,
                    place: Place::Registers(span, None),
                },
                age: 0,
                origin: None,
            }
        };
        Counters(held.into_iter().map(unknown).collect())
    }

    pub fn run(&mut self, hardware: &Hardware, step: &Step, report: &mut impl FnMut(Violation)) {
        let queues = hardware
            .counters
            .queues(&step.inst, hardware.flat_reaches_lds);
        if self.0.is_empty() && queues.is_empty() {
            return;
        }
        let wait = hardware.counters.decode(&step.inst);
        self.0.retain_mut(|held| {
            let queue = held.what.queue;
            if wait
                .and_then(|wait| wait.count(queue.counter))
                .is_some_and(|count| count <= sufficient_count(held))
            {
                return false;
            }
            let is_in_line = queue.order != Order::Any && queues.contains(&queue);
            // A flat load is out of order only if it goes to LDS, and its hold on that counter
            // stands for this case.
            let follows_flat = queue == UNORDERED_LOADS && held.origin.is_some();
            let finishes_later = match queues[..] {
                [ORDERED_LOADS] if follows_flat => true,
                [_] => is_in_line,
                _ => false,
            };
            if let Some(rule) = broken_rule(hardware, step, held, finishes_later) {
                report(Violation {
                    since_llvm: since_llvm(step, held.what),
                    ..violation(rule, hardware, held)
                });
                // One missing wait is one finding, however many instructions use the register.
                return false;
            }
            // LLVM takes even a flat load to have finished once the counter cannot hold the later
            // ones.
            if is_in_line
                || follows_flat && queues.iter().any(|later| later.counter == Counter::Load)
            {
                held.age += 1;
            }
            held.age < hardware.counters.limit(queue.counter)
        });
        for &queue in &queues {
            let registers = step.inst.held_in(queue.counter);
            let registers =
                registers.map(|held| Place::Registers(Span::of(held), step.result_half()));
            let lds = step
                .info
                .has(Flags::TO_LDS)
                .then_some(Place::Lds(step.lds.addresses[0]));
            for place in registers.chain(lds) {
                start(&mut self.0, Hold { queue, place }, step.address);
            }
        }
    }

    pub fn leave(&self, hardware: &Hardware, report: &mut impl FnMut(Violation)) {
        // An asynchronous load into LDS may be the caller's to wait for.
        let is_own_result = |held: &&Aged<Hold>| {
            held.origin.is_some() && matches!(held.what.place, Place::Registers(..))
        };
        for held in self.0.iter().filter(is_own_result) {
            report(violation(Hazard::ReturnBeforeWait, hardware, held));
        }
    }

    /// Passes an instruction that may be in any queue.
    pub fn pass_unknown(&mut self) {
        for held in self
            .0
            .iter_mut()
            .filter(|held| held.what.queue.order != Order::Any)
        {
            held.age = (held.age + 1).min(OLDEST_AGE);
        }
    }

    pub fn join(&mut self, other: &Counters) -> bool {
        join(&mut self.0, &other.0)
    }
}

/// The largest count that proves the operation finished.
fn sufficient_count(held: &Aged<Hold>) -> u8 {
    if held.what.queue.order == Order::Any {
        0
    } else {
        held.age
    }
}

fn violation(rule: Hazard, hardware: &Hardware, held: &Aged<Hold>) -> Violation {
    let name = hardware.counters.name(held.what.queue.counter);
    let remedy = Remedy::Counter {
        name,
        count: sufficient_count(held),
    };
    Violation {
        rule,
        since_llvm: OLDEST_LLVM,
        earlier: held.origin,
        remedy,
    }
}

/// A load into one half of a register may write the other too, which LLVM learnt late.
fn since_llvm(step: &Step, hold: Hold) -> u32 {
    let Place::Registers(span, half) = hold.place else {
        return OLDEST_LLVM;
    };
    let is_other_half = half
        .zip(step.result_half())
        .is_some_and(|(first, second)| first != second);
    if is_other_half && !step.reads(span) {
        22
    } else {
        OLDEST_LLVM
    }
}

/// `finishes_later` says that the step can only finish after the operation that holds the
/// registers.
fn broken_rule(
    hardware: &Hardware,
    step: &Step,
    held: &Aged<Hold>,
    finishes_later: bool,
) -> Option<Hazard> {
    let Hold { queue, place } = held.what;
    let (span, half) = match place {
        Place::Registers(span, half) => (span, half),
        Place::Lds(address) => {
            let is_needed = step.unit == Unit::Lds && step.lds.needs(address);
            return is_needed.then_some(Hazard::LdsBeforeWait);
        }
    };
    if queue.counter == Counter::Export {
        return step.writes(span).then_some(Hazard::OverwriteStoreData);
    }
    // A function that only returns or passes the call on leaves the waiting to others.
    if held.origin.is_none() && step.opcode() == Opcode::s_setpc_b64 {
        return None;
    }
    if step.reads_part(span, half) {
        return Some(Hazard::UseBeforeWait);
    }
    if step.writes(span) {
        let may_write_first = queue.counter == Counter::Load
            && hardware
                .dialect
                .processor
                .has_fault(Faults::UNORDERED_LOAD_WRITES);
        if !finishes_later || may_write_first {
            return Some(Hazard::OverwriteBeforeWait);
        }
    }
    let tests_vcc = matches!(
        step.opcode(),
        Opcode::s_cbranch_vccz | Opcode::s_cbranch_vccnz
    );
    Some(Hazard::VcczDuringScalarLoad)
        .filter(|&hazard| tests_vcc && span.is_scalar() && hardware.dialect.has_hazard(hazard))
}
