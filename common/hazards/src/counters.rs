//! The wait counters: which registers memory operations still hold, and which waits free them.
//!
//! A counter says only how many operations are outstanding. So a wait for N proves that one has finished if N is 0, or
//! if at least N later ones cannot have overtaken it.

use arrayvec::ArrayVec;
use wavekit_isa::{Format, Generation, Opcode, WaitCount};

use crate::step::{Half, Span, Unit};
use crate::wave::{Aged, join, start};
use crate::{Hardware, OLDEST_LLVM, Remedy, Step, Violation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Counter {
    Vector,
    Lds,
    /// The same as `Lds` before GFX12.
    Scalar,
    /// Counts operations that have yet to read their registers.
    Export,
}

impl Counter {
    fn name(self, generation: Generation) -> &'static str {
        match (self, generation >= Generation::Gfx12) {
            (Counter::Vector, false) => "vmcnt",
            (Counter::Lds | Counter::Scalar, false) => "lgkmcnt",
            (Counter::Vector, true) => "loadcnt",
            (Counter::Lds, true) => "dscnt",
            (Counter::Scalar, true) => "kmcnt",
            (Counter::Export, _) => "expcnt",
        }
    }

    /// The most that can be outstanding.
    fn limit(self, generation: Generation) -> u8 {
        let limits = WaitCount::limits(generation);
        match self {
            Counter::Vector => limits.vm,
            Counter::Lds | Counter::Scalar => limits.lgkm,
            Counter::Export => limits.exp,
        }
    }
}

/// Among the operations of one counter, those that finish in the order of their issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Usual,
    Gds,
    Any,
}

type Queue = (Counter, Order);

/// Registers that an outstanding operation has yet to write, or for `Export` to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Hold {
    queue: Queue,
    span: Span,
    half: Option<Half>,
}

/// The age of each is the number of later operations in its queue.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counters(Vec<Aged<Hold>>);

impl Counters {
    pub fn of_caller(hardware: &Hardware) -> Counters {
        let mut held =
            vec![(Counter::Vector, Span::VECTORS), (Counter::Lds, Span::VECTORS), (Counter::Scalar, Span::SGPRS)];
        held.extend((hardware.generation() == Generation::Gfx6).then_some((Counter::Export, Span::VECTORS)));
        let unknown = |(counter, span)| Aged {
            what: Hold { queue: (counter, Order::Any), span, half: None },
            age: 0,
            origin: None,
        };
        Counters(held.into_iter().map(unknown).collect())
    }

    pub fn run(&mut self, hardware: &Hardware, step: &Step, report: &mut impl FnMut(Violation)) {
        let (generation, queues) = (hardware.generation(), queues(hardware, step));
        let waits = if step.is_salu() { waits(generation, step) } else { None };
        self.0.retain_mut(|held| {
            let queue @ (counter, order) = held.what.queue;
            if waits.is_some_and(|waits| waits[counter as usize] <= sufficient_count(held)) {
                return false;
            }
            let is_in_line = order != Order::Any && queues.contains(&queue);
            // A flat load is out of order only if it goes to LDS, and its hold on that counter stands for this case.
            let follows_flat = queue == (Counter::Vector, Order::Any) && held.origin.is_some();
            let finishes_later = match queues[..] {
                [(Counter::Vector, Order::Usual)] if follows_flat => true,
                [_] => is_in_line,
                _ => false,
            };
            if let Some(rule) = broken_rule(generation, step, held, finishes_later) {
                // A load into one half of a register may write the other too, which LLVM learnt late.
                let is_other_half =
                    held.what.half.zip(step.result_half()).is_some_and(|(first, second)| first != second);
                let since_llvm = if is_other_half && !step.reads(held.what.span) { 22 } else { OLDEST_LLVM };
                report(Violation { since_llvm, ..violation(rule, generation, held) });
                // One missing wait is one finding, however many instructions use the register.
                return false;
            }
            // LLVM takes even a flat load to have finished once the counter cannot hold the later ones.
            if is_in_line || follows_flat && queues.iter().any(|&(counter, _)| counter == Counter::Vector) {
                held.age += 1;
            }
            held.age < counter.limit(generation)
        });
        for &queue in &queues {
            let spans = if queue.0 == Counter::Export { locked(step) } else { step.writes.iter().copied().collect() };
            for span in spans {
                start(&mut self.0, Hold { queue, span, half: step.result_half() }, step.address);
            }
        }
    }

    pub fn leave(&self, hardware: &Hardware, report: &mut impl FnMut(Violation)) {
        for held in self.0.iter().filter(|held| held.origin.is_some()) {
            report(violation("return-before-wait", hardware.generation(), held));
        }
    }

    /// It may be in any queue.
    pub fn pass_unknown(&mut self) {
        for held in self.0.iter_mut().filter(|held| held.what.queue.1 != Order::Any) {
            held.age = (held.age + 1).min(64);
        }
    }

    pub fn join(&mut self, other: &Counters) -> bool {
        join(&mut self.0, &other.0)
    }
}

/// The largest count that proves the operation finished.
fn sufficient_count(held: &Aged<Hold>) -> u8 {
    if held.what.queue.1 == Order::Any { 0 } else { held.age }
}

fn violation(rule: &'static str, generation: Generation, held: &Aged<Hold>) -> Violation {
    let (counter, _) = held.what.queue;
    Violation {
        rule,
        since_llvm: OLDEST_LLVM,
        earlier: held.origin,
        remedy: Remedy::Counter { name: counter.name(generation), count: sufficient_count(held) },
    }
}

/// `finishes_later` says that the step can only finish after the operation that holds the registers.
fn broken_rule(generation: Generation, step: &Step, held: &Aged<Hold>, finishes_later: bool) -> Option<&'static str> {
    let Hold { queue: (counter, _), span, half } = held.what;
    // GFX12's vector loads are counted in order, but may write their registers out of it.
    let writes_in_order = finishes_later && (counter != Counter::Vector || generation < Generation::Gfx12);
    let tests_vcc = matches!(step.opcode(), Opcode::s_cbranch_vccz | Opcode::s_cbranch_vccnz);
    match counter {
        Counter::Export => step.writes(span).then_some("overwrite-store-data"),
        // A function that only returns or passes the call on leaves the waiting to others.
        _ if held.origin.is_none() && step.opcode() == Opcode::s_setpc_b64 => None,
        _ if step.reads_part(span, half) => Some("use-before-wait"),
        _ if step.writes(span) && !writes_in_order => Some("overwrite-before-wait"),
        Counter::Scalar if tests_vcc && generation <= Generation::Gfx7 => Some("vccz-during-scalar-load"),
        _ => None,
    }
}

/// The registers that an operation reads late.
fn locked(step: &Step) -> ArrayVec<Span, 4> {
    match step.unit {
        Unit::Lds => step.reads.iter().copied().collect(),
        _ => [Span::of(step.inst.data()[0])].into_iter().collect(),
    }
}

fn queues(hardware: &Hardware, step: &Step) -> ArrayVec<Queue, 2> {
    let generation = hardware.generation();
    let mut queues = ArrayVec::new();
    match step.unit {
        Unit::VectorAlu => {}
        Unit::ScalarAlu
            if !matches!(
                step.opcode(),
                Opcode::s_sendmsg_rtn_b32 | Opcode::s_sendmsg_rtn_b64 | Opcode::s_get_barrier_state
            ) => {}
        Unit::ScalarAlu | Unit::ScalarMemory => queues.push((Counter::Scalar, Order::Any)),
        Unit::Lds if step.inst.gds => queues.extend([(Counter::Lds, Order::Gds), (Counter::Export, Order::Gds)]),
        Unit::Lds => queues.push((Counter::Lds, Order::Usual)),
        Unit::VectorMemory => {
            let is_flat = step.info.format == Format::Flat && hardware.flat_reaches_lds;
            let order = if is_flat && generation < Generation::Gfx10 { Order::Any } else { Order::Usual };
            // From GFX10 on, what returns nothing has a counter of its own, which guards no register.
            if generation < Generation::Gfx10 || !step.writes.is_empty() || step.opcode() == Opcode::global_inv {
                queues.push((Counter::Vector, order));
            }
            queues.extend(is_flat.then_some((Counter::Lds, order)));
            queues.extend((generation == Generation::Gfx6 && step.stores()).then_some((Counter::Export, Order::Usual)));
        }
    }
    queues
}

/// How many operations a wait leaves outstanding, by counter.
fn waits(generation: Generation, step: &Step) -> Option<[u8; 4]> {
    const ANY: u8 = u8::MAX;
    let [low, high] = step.inst.simm16.to_le_bytes().map(|byte| byte & 63);
    Some(match step.opcode() {
        Opcode::s_waitcnt if generation < Generation::Gfx12 => {
            let WaitCount { vm, exp, lgkm } = WaitCount::from_simm16(generation, step.inst.simm16);
            [vm, lgkm, lgkm, exp]
        }
        Opcode::s_waitcnt | Opcode::s_wait_idle => [0; 4],
        Opcode::s_waitcnt_vmcnt | Opcode::s_wait_loadcnt => [low, ANY, ANY, ANY],
        Opcode::s_waitcnt_lgkmcnt => [ANY, low, low, ANY],
        Opcode::s_waitcnt_expcnt | Opcode::s_wait_expcnt => [ANY, ANY, ANY, low],
        Opcode::s_wait_dscnt | Opcode::s_wait_storecnt_dscnt => [ANY, low, ANY, ANY],
        Opcode::s_wait_kmcnt => [ANY, ANY, low, ANY],
        Opcode::s_wait_loadcnt_dscnt => [high, low, ANY, ANY],
        _ => return None,
    })
}
