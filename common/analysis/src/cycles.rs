//! Estimates how long one wave takes with the hardware to itself.
//!
//! The wave starts its instructions in order. Each stalls until its sources are ready and its unit is
//! free, and a wait stalls until enough accesses have ended. The times are
//! [those of LLVM's models](wavekit_isa::Timing).

use std::collections::VecDeque;
use std::ops::Range;

use arrayvec::ArrayVec;
use wavekit_isa::{Counter, Dialect, Implicit, Inst, Operand, Pipe, Queue, Register, Timing, Wait};

/// To the last AGPR.
const REGISTERS: usize = Register::A0.0 as usize + 256;

/// What a [`Clock`] needs to know of an instruction.
pub struct Cost {
    timing: Timing,
    /// With how long before its start they must be ready.
    reads: Vec<(Range<usize>, u16)>,
    /// With how long after its start they are ready.
    writes: Vec<(Range<usize>, u16)>,
    queues: ArrayVec<Queue, 2>,
    wait: Option<Wait>,
}

impl Cost {
    pub fn new(dialect: Dialect, inst: &Inst) -> Cost {
        let counters = dialect.processor.wait_counters();
        let timing = dialect.timing(inst);
        // A load into half a register does not wait for the other half.
        let implicit = Implicit::all() - Implicit::KEPT_HALF;
        let indices = |operand: Operand| {
            let Range { start, end } = operand.registers();
            usize::from(start).min(REGISTERS)..usize::from(end).min(REGISTERS)
        };
        let mut reads = Vec::new();
        let mut writes = Vec::new();
        for part in inst.operations() {
            let info = dialect.info_or_general(part.opcode);
            let leads = std::iter::once(timing.lead).chain(std::iter::repeat(0));
            reads.extend(
                info.reads(&part, dialect.wave_size, implicit)
                    .map(indices)
                    .zip(leads),
            );
            let latencies = [timing.latency, timing.second_latency]
                .into_iter()
                .chain(std::iter::repeat(timing.latency));
            writes.extend(
                info.writes(&part, dialect.wave_size, implicit)
                    .map(indices)
                    .zip(latencies),
            );
        }
        reads.retain(|(registers, _)| !registers.is_empty());
        writes.retain(|(registers, _)| !registers.is_empty());
        Cost {
            timing,
            reads,
            writes,
            queues: counters.queues(inst, true),
            wait: counters.decode(inst),
        }
    }
}

/// One wave's time. Each method returns the cycles that it has added.
pub struct Clock {
    /// When the next instruction could start.
    now: u64,
    /// When all that has started will have ended.
    idle: u64,
    ready: Box<[u64; REGISTERS]>,
    /// When each is free.
    pipes: [u64; Pipe::COUNT],
    /// For each counter, when its operations end, in rising order.
    outstanding: [VecDeque<u64>; Counter::COUNT],
}

impl Default for Clock {
    fn default() -> Clock {
        Clock {
            now: 0,
            idle: 0,
            ready: Box::new([0; _]),
            pipes: [0; _],
            outstanding: Default::default(),
        }
    }
}

impl Clock {
    pub fn run(&mut self, cost: &Cost) -> u64 {
        let start = self.earliest_start(cost);
        let after = |cycles: u16| start + u64::from(cycles);
        for (registers, latency) in &cost.writes {
            self.ready[registers.clone()].fill(after(*latency));
        }
        if let Some(pipe) = cost.timing.pipe {
            self.pipes[pipe as usize] = after(cost.timing.busy);
        }
        let end = after(cost.timing.latency);
        for queue in &cost.queues {
            let ends = &mut self.outstanding[queue.counter as usize];
            ends.drain(..ends.partition_point(|&other| other <= start));
            ends.insert(ends.partition_point(|&other| other <= end), end);
        }
        if !cost.writes.is_empty() || !cost.queues.is_empty() {
            self.idle = self.idle.max(end);
        }
        self.advance_to(after(cost.timing.issue))
    }

    /// The instruction that has just run was a branch, and it was taken.
    pub fn jump(&mut self, cost: &Cost) -> u64 {
        let Timing { issue, latency, .. } = cost.timing;
        self.advance_to(self.now + u64::from(latency.saturating_sub(issue)))
    }

    /// A wave ends only when its last accesses have.
    pub fn finish(&mut self) -> u64 {
        self.advance_to(self.idle.max(self.now))
    }

    fn earliest_start(&self, cost: &Cost) -> u64 {
        let sources = cost.reads.iter().filter_map(|(registers, lead)| {
            let ready = self.ready[registers.clone()].iter().max()?;
            // What the wave starts with has always been ready.
            (*ready > 0).then(|| ready + u64::from(*lead))
        });
        let pipe = cost.timing.pipe.map(|pipe| self.pipes[pipe as usize]);
        let waits = Counter::ALL.into_iter().filter_map(|counter| {
            let may_stay = cost.wait?.count(counter)?;
            self.outstanding[counter as usize]
                .iter()
                .nth_back(may_stay.into())
                .copied()
        });
        sources.chain(pipe).chain(waits).fold(self.now, u64::max)
    }

    fn advance_to(&mut self, time: u64) -> u64 {
        time - std::mem::replace(&mut self.now, time)
    }
}
