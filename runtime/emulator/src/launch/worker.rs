//! Runs work-groups on one thread, taking turns between their waves.
//!
//! Neighbouring waves that have come to the same op take their turn together: each op runs for all
//! of them before the next. That shares the cost of interpreting it.

use super::Launch;
use super::code::Code;
use super::device::Device;
use super::idling::Idling;
use super::observer::Observer;
use super::order::Rng;
use super::start::Starter;
use crate::execute::Group;
use crate::fault::{Fault, FaultKind, Site};
use crate::memory::View;
use crate::state::{Flow, JUNK, Status, Wave};
use std::ops::{ControlFlow, Range};

/// Instructions after which a wave lets the others of its group run, in case it waits for one.
pub(super) const TURN_INSTRUCTIONS: u64 = 4096;
/// The most instructions in a turn when a seed chooses them.
const SEEDED_TURN: u64 = 48;

/// Why a work-group did not finish.
pub enum Stop {
    Fault(Fault),
    /// Another thread has the fault to report.
    Abandoned,
}

/// `Facts` are those of its observers.
pub struct Worker<Facts> {
    pub(super) code: Code<Facts>,
    code_version: u64,
    /// There may be more than the group has.
    pub(super) waves: Vec<Wave>,
    pub(super) group: Group,
    starter: Starter,
    /// Wave instructions in this dispatch.
    pub(super) executed: u64,
}

impl<Facts> Worker<Facts> {
    pub(super) fn new(device: &Device) -> Worker<Facts> {
        Worker {
            code_version: device.code_version(),
            code: Code::new(device),
            waves: Vec::new(),
            group: Group {
                lds: Vec::new(),
                view: View::new(device.memory.clone()),
                fault: None,
                interrupts: device.interrupts.clone(),
                accesses: None,
                is_barrier_signalled: false,
                factors: None,
            },
            starter: Starter::new(device.simd_level),
            executed: 0,
        }
    }

    pub(super) fn prepare(&mut self, device: &Device, launch: &Launch, is_observed: bool) {
        let code_version = device.code_version();
        if self.code_version != code_version {
            self.code_version = code_version;
            self.code = Code::new(device);
        }
        self.code.is_observed = is_observed;
        self.starter.prepare(
            launch,
            self.code.superblock(launch, launch.entry, launch.mode),
        );
        self.executed = 0;
        self.group.accesses = is_observed.then(Vec::new);
        self.group.view.tracks_writes = launch.manner.tracks_writes;
        self.group.lds.resize(launch.lds_bytes as usize / 4, JUNK);
    }

    /// Lets go of the memory that the dispatch used.
    pub(super) fn finish(&mut self) {
        self.group.view.forget();
    }

    /// Runs the group with this number. Between turns, `poll` is given the count of instructions,
    /// and whether the group seems to wait for another.
    pub(super) fn run_group<O: Observer<Facts = Facts>>(
        &mut self,
        launch: &Launch,
        number: u64,
        observer: &mut Option<O>,
        poll: &mut impl FnMut(u64, bool) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let count = self
            .starter
            .start_group(launch, launch.group_id(number), &mut self.waves);
        self.group.is_barrier_signalled = false;
        if launch.manner.fills_with_junk {
            self.group.lds.fill(JUNK);
        }
        if let Some(observer) = observer {
            observer.start_group(number, &self.waves[..count]);
        }
        let mut rng = launch.manner.seed.map(|seed| Rng::new(seed, number));
        let mut idling = Idling::default();
        loop {
            let mut turn = 0;
            while turn < count {
                let mut index = rng
                    .as_mut()
                    .map_or(turn, |rng| rng.below(count as u64) as usize);
                let Wave {
                    status, next_op, ..
                } = self.waves[index];
                let mut is_spinning = false;
                if status != Status::Ready {
                    turn += 1;
                    continue;
                } else if let Some(observer) = observer {
                    let length = rng
                        .as_mut()
                        .map_or(TURN_INSTRUCTIONS, |rng| 1 + rng.below(SEEDED_TURN));
                    self.take_observed_turn(launch, observer, index, length);
                    is_spinning = observer.is_spinning();
                    turn += 1;
                } else {
                    let is_along = |wave: &&Wave| wave.status == status && wave.next_op == next_op;
                    turn += self.waves[index..count].iter().take_while(is_along).count();
                    index += self.take_turn(launch, index..turn);
                }
                if let Some(fault) = self.group.fault.take() {
                    return Err(self.stop_at(
                        launch,
                        observer,
                        *fault.kind,
                        number,
                        index,
                        fault.lane,
                    ));
                }
                poll(self.executed, is_spinning).map_err(|stop| match stop {
                    Stop::Fault(fault) => self.stop_at(
                        launch,
                        observer,
                        fault.kind,
                        number,
                        index,
                        self.waves[index].first_active_lane(),
                    ),
                    Stop::Abandoned => stop,
                })?;
            }
            let waves = &mut self.waves[..count];
            if waves.iter().all(|wave| wave.status == Status::Ended) {
                return Ok(());
            }
            if let [wave] = waves {
                idling.end_turn(wave);
            }
            if waves.iter().all(|wave| wave.status != Status::Ready) {
                if let Some(observer) = observer {
                    observer.pass_barrier(waves);
                }
                self.group.is_barrier_signalled = false;
                for wave in waves
                    .iter_mut()
                    .filter(|wave| wave.status == Status::AtBarrier)
                {
                    wave.status = Status::Ready;
                }
            }
        }
    }

    /// Runs waves from the same op until they part, end, wait, fault or have had their turn. Gives
    /// the place among them of one that faults, or else 0.
    #[inline(always)]
    fn take_turn(&mut self, launch: &Launch, waves: Range<usize>) -> usize {
        let end_of_turn = self.executed + TURN_INSTRUCTIONS;
        loop {
            if self.is_hot(waves.clone()) {
                let mut turns = waves.map(|index| self.take_hot_turn(launch, index));
                return turns.position(|has_faulted| has_faulted).unwrap_or(0);
            }
            match self.interpret(launch, waves.clone()) {
                ControlFlow::Continue(()) if self.executed < end_of_turn => {}
                ControlFlow::Continue(()) => return 0,
                ControlFlow::Break(faulting) => return faulting,
            }
        }
    }

    /// Runs waves from the same op until one leaves its superblock. It breaks if they cannot go on
    /// together, with the place among them of one that faults, or else 0.
    #[inline(never)]
    pub(super) fn interpret(&mut self, launch: &Launch, waves: Range<usize>) -> ControlFlow<usize> {
        let waves = &mut self.waves[waves];
        let first = waves[0].next_op;
        let passed = self.code.ops[first..]
            .iter()
            .position(|op| op.run_all(waves, &mut self.group));
        let at = first + passed.expect("a superblock ends with an op that leaves it");
        let mut can_go_on = true;
        let mut faulting = 0;
        for (place, wave) in waves.iter_mut().enumerate() {
            match std::mem::take(&mut wave.flow) {
                Flow::Next => wave.next_op = at + 1,
                flow => {
                    // Instructions are counted only when a wave leaves the superblock.
                    self.executed += u64::from(self.code.ops[at].count);
                    can_go_on &= self.code.follow(launch, wave, at, flow);
                    faulting = if flow == Flow::Fault { place } else { faulting };
                }
            }
        }
        if can_go_on && waves.iter().all(|wave| wave.next_op == waves[0].next_op) {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(faulting)
        }
    }

    /// A fault at the place where the wave at `index` stands.
    #[cold]
    fn stop_at(
        &self,
        launch: &Launch,
        observer: &Option<impl Observer>,
        kind: FaultKind,
        group: u64,
        index: usize,
        lane: usize,
    ) -> Stop {
        let pc = self.code.ops[self.waves[index].next_op].pc;
        let callers = observer
            .as_ref()
            .map(|observer| observer.callers(index).to_vec())
            .unwrap_or_default();
        let site = Site {
            callers,
            ..launch.site(group, launch.item(index, lane), pc)
        };
        Stop::Fault(Fault {
            kind,
            site: Some(Box::new(site)),
        })
    }
}
