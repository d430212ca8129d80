//! Runs work-groups on one thread, taking turns between their waves.
//!
//! Neighbouring waves that have come to the same op take their turn together: each op runs for all of them before the
//! next. That shares the cost of interpreting it.

use crate::dispatch::{Launch, Stop};
use crate::memory::View;
use crate::op::Flow;
use crate::order::Dice;
use crate::start::Starter;
use crate::translate::Code;
use crate::watch::{Stage, Watcher};
use crate::wave::{Group, JUNK, State, Wave};
use crate::{Checks, Emulator, Fault, Site};
use std::ops::Range;
use std::sync::PoisonError;
use std::sync::atomic::Ordering;

/// Instructions after which a wave lets the others of its group run, in case it is waiting for one of them.
const TURN_INSTRUCTIONS: u64 = 4096;
/// The most instructions in a turn when a seed chooses them.
const SEEDED_TURN: u64 = 48;

pub struct Worker {
    code: Code,
    code_version: u64,
    waves: Vec<Wave>,
    group: Group,
    starter: Starter,
    watcher: Option<Box<Watcher>>,
    /// Wave instructions in this dispatch.
    pub executed: u64,
}

impl Worker {
    pub fn new(emulator: &Emulator) -> Worker {
        Worker {
            code: Code::new(emulator.vectors),
            code_version: 0,
            waves: Vec::new(),
            group: Group {
                lds: Vec::new(),
                view: View::new(emulator.memory.clone()),
                fault: None,
                interrupts: emulator.interrupts.clone(),
                touches: None,
            },
            starter: Starter::new(),
            watcher: None,
            executed: 0,
        }
    }

    pub fn prepare(&mut self, emulator: &Emulator, launch: &Launch) {
        let code_version = emulator.code_version.load(Ordering::Acquire);
        if std::mem::replace(&mut self.code_version, code_version) != code_version {
            self.code = Code::new(emulator.vectors);
        }
        self.starter.prepare(launch, self.code.trace(&emulator.memory, launch.entry, launch.mode, launch.setting));
        self.executed = 0;
        self.watcher = launch.setting.is_watched.then(Box::default);
        self.group.touches = launch.setting.is_watched.then(Vec::new);
        self.group.view.tracks_writes = launch.checks.contains(Checks::UNINIT);
        self.group.lds.resize(launch.lds_bytes as usize / 4, JUNK);
    }

    /// Lets go of the memory that the dispatch used, and gives what was observed.
    pub fn finish(&mut self) -> Option<Box<Watcher>> {
        self.group.view.forget();
        self.watcher.take()
    }

    /// Runs the group with this number. Between turns, `poll` hears the count of instructions, and whether the group is
    /// known to wait for another.
    pub fn run_group(
        &mut self,
        launch: &Launch,
        number: u64,
        poll: &mut impl FnMut(u64, bool) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let count = self.starter.start_group(launch, launch.group_id(number), &mut self.waves);
        if launch.checks != Checks::NONE {
            self.group.lds.fill(JUNK);
        }
        if let Some(watcher) = &mut self.watcher {
            watcher.start_group(launch, number, &self.waves[..count]);
        }
        let mut dice = launch.seed.map(|seed| Dice::new(seed, number));
        loop {
            let mut turn = 0;
            while turn < count {
                let mut index = dice.as_mut().map_or(turn, |dice| dice.below(count as u64) as usize);
                let Wave { state, next_op, .. } = self.waves[index];
                let mut is_spinning = false;
                if state != State::Ready {
                    turn += 1;
                    continue;
                } else if launch.setting.is_watched {
                    let length = dice.as_mut().map_or(TURN_INSTRUCTIONS, |dice| 1 + dice.below(SEEDED_TURN));
                    is_spinning = self.take_watched_turn(launch, index, length);
                    turn += 1;
                } else {
                    let is_along = |wave: &&Wave| wave.state == state && wave.next_op == next_op;
                    turn += self.waves[index..count].iter().take_while(is_along).count();
                    index += self.take_turn(launch, index..turn);
                }
                if let Some(fault) = self.group.fault.take() {
                    return Err(self.locate(launch, Stop::Fault((*fault.kind).into()), number, index, fault.lane));
                }
                poll(self.executed, is_spinning)
                    .map_err(|stop| self.locate(launch, stop, number, index, self.waves[index].first_active_lane()))?;
            }
            let waves = &mut self.waves[..count];
            if waves.iter().all(|wave| wave.state == State::Ended) {
                return Ok(());
            }
            if waves.iter().all(|wave| wave.state != State::Ready) {
                if let Some(watcher) = &mut self.watcher {
                    watcher.pass_barrier(launch, waves);
                }
                waves
                    .iter_mut()
                    .filter(|wave| wave.state == State::AtBarrier)
                    .for_each(|wave| wave.state = State::Ready);
            }
        }
    }

    /// Runs waves from the same op until they part, end, wait, fault or have had their turn. Gives the place among them
    /// of one that faults, or else 0.
    fn take_turn(&mut self, launch: &Launch, waves: Range<usize>) -> usize {
        let (waves, group, code) = (&mut self.waves[waves], &mut self.group, &mut self.code);
        let end_of_turn = self.executed + TURN_INSTRUCTIONS;
        loop {
            let first = waves[0].next_op;
            let passed = code.ops[first..].iter().position(|op| op.run_all(waves, group));
            let at = first + passed.expect("a trace ends with an op that leaves it");
            let (mut can_go_on, mut faulting) = (true, 0);
            for (place, wave) in waves.iter_mut().enumerate() {
                match std::mem::take(&mut wave.flow) {
                    Flow::Next => wave.next_op = at + 1,
                    flow => {
                        self.executed += u64::from(code.ops[at].count);
                        can_go_on &= leave_trace(code, launch, wave, at, flow);
                        faulting = if flow == Flow::Fault { place } else { faulting };
                    }
                }
            }
            if !can_go_on || self.executed >= end_of_turn || waves.iter().any(|wave| wave.next_op != waves[0].next_op) {
                return faulting;
            }
        }
    }

    /// Runs one wave for at most `length` instructions, through the watcher. Says whether the group waits for another.
    fn take_watched_turn(&mut self, launch: &Launch, index: usize, length: u64) -> bool {
        let (wave, group, code) = (&mut self.waves[index], &mut self.group, &mut self.code);
        let watcher = self.watcher.as_mut().expect("a watched dispatch has one");
        if watcher.is_spinning() {
            // Otherwise this thread could take the lock again and again, before the one that it waits for wakes.
            std::thread::yield_now();
        }
        let mut history = launch.history.as_ref().map(|history| history.lock().unwrap_or_else(PoisonError::into_inner));
        let mut stage = Stage { launch, index, wave, group, history: history.as_deref_mut() };
        for _ in 0..length {
            let (first, op) = (stage.wave.next_op, &code.ops[stage.wave.next_op]);
            let (at, flow) = match &op.origin.notes {
                Some(notes) => match watcher.step(&mut stage, op.origin.pc, notes, &code.ops[first + 1..][..notes.ops])
                {
                    Some((position, flow)) => (first + 1 + position, flow),
                    None => {
                        stage.wave.next_op += 1 + notes.ops;
                        continue;
                    }
                },
                // The jump at the end of a long trace, or a fault.
                None => (first, op.run(stage.wave, stage.group)),
            };
            self.executed += u64::from(code.ops[at].count);
            if !leave_trace(code, launch, stage.wave, at, flow) {
                break;
            }
        }
        watcher.is_spinning()
    }

    /// Adds to a fault where the wave at `index` stands.
    fn locate(&self, launch: &Launch, stop: Stop, group: u64, index: usize, lane: usize) -> Stop {
        let Stop::Fault(Fault { kind, .. }) = stop else { return stop };
        let pc = self.code.ops[self.waves[index].next_op].origin.pc;
        let callers = self.watcher.as_ref().map(|watcher| watcher.callers(index).to_vec()).unwrap_or_default();
        let item = index as u32 * launch.setting.dialect.wave_size + lane as u32;
        let site = Site { callers, ..launch.site(group, item, pc) };
        Stop::Fault(Fault { kind, site: Some(Box::new(site)) })
    }
}

/// Follows the op at `at`, which did not fall through. Says whether the wave can go straight on.
#[inline(always)]
fn leave_trace(code: &mut Code, launch: &Launch, wave: &mut Wave, at: usize, flow: Flow) -> bool {
    let op = &code.ops[at];
    wave.next_op = match (flow, op.link) {
        (Flow::End | Flow::Fault, _) => at,
        (_, Some(link)) => link as usize,
        _ => {
            let pc = if flow == Flow::JumpToPc { wave.pc } else { op.parameter };
            let target = code.trace(&launch.memory, pc, wave.mode, launch.setting);
            code.ops[at].link = (flow != Flow::JumpToPc).then_some(target);
            target as usize
        }
    };
    match flow {
        Flow::Barrier => wave.state = State::AtBarrier,
        Flow::End => wave.state = State::Ended,
        _ => {}
    }
    matches!(flow, Flow::Next | Flow::Jump | Flow::JumpToPc)
}
