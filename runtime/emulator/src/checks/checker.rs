//! One thread's observer, which hands what it sees to each check.

use super::barriers::{Barriers, WavePath};
use super::bounds;
use super::facts::{Effect, InstFacts};
use super::fills::Fills;
use super::finding::Mistake;
use super::plan::{Counting, Plan, Usage};
use super::races::{DeviceHistory, Races};
use super::reporter::{Findings, Reporter};
use super::selection::Checks;
use super::shadow::Flawed;
use super::trace::{Registers, WaveTrace};
use super::uninit::Uninit;
use super::waits::Waits;
use crate::execute::{MemoryAccess, Op, Space};
use crate::fault::FaultKind;
use crate::launch::{Instruction, Observer, WaveContext};
use crate::memory::Contents;
use crate::state::{Flow, Mode, Wave};
use parking_lot::MutexGuard;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use wavekit_analysis::cycles::Clock;
use wavekit_analysis::hazards::{self, Violation};
use wavekit_isa::{Flags, Hazard, Inst, Opcode};

/// Code that calls without ever returning would otherwise fill the memory.
const MOST_CALLERS: usize = 4096;
const CALL_BYTES: u64 = 4;

pub struct Checker<'a> {
    plan: &'a Plan<'a>,
    findings: Findings,
    usage: FxHashMap<u64, Usage>,
    /// Locked during a turn, if races are checked.
    history: Option<MutexGuard<'a, DeviceHistory>>,
    /// Of each range of device memory that has been accessed, by its start.
    contents: FxHashMap<u64, Option<Arc<Contents>>>,
    /// Of the traced wave, before its current instruction.
    registers: Option<(&'a WaveTrace, Registers)>,

    /// The number of the current group, which the rest is about.
    group: u64,
    paths: Vec<WavePath>,
    in_flight: Vec<InFlight>,
    /// If cycles are counted.
    clocks: Vec<Clock>,
    fills: Fills,
    barriers: Barriers,
    races: Races,
    uninit: Uninit,
}

/// What the hardware would still be working on for one wave.
#[derive(Default)]
struct InFlight {
    waits: Waits,
    hazards: hazards::Wave,
}

impl<'a> Checker<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Checker<'a> {
        Checker {
            plan,
            findings: Findings::default(),
            usage: FxHashMap::default(),
            history: None,
            contents: FxHashMap::default(),
            registers: None,
            group: 0,
            paths: Vec::new(),
            in_flight: Vec::new(),
            clocks: Vec::new(),
            fills: Fills::default(),
            barriers: Barriers::default(),
            races: Races::default(),
            uninit: Uninit::default(),
        }
    }

    /// Two more checks follow values: those that a load took from past the end of its data, or in a
    /// race.
    fn follows_values(&self) -> bool {
        self.plan
            .checks
            .intersects(Checks::UNINIT | Checks::BOUNDS | Checks::RACE)
    }

    fn count(&mut self, wave: &Wave, &Instruction { pc, facts, .. }: &Instruction<InstFacts>) {
        let unused = || Usage {
            pc,
            instruction: facts.text(),
            executed: 0,
            active_lanes: 0,
            lanes: 0,
            cycles: 0,
        };
        let usage = self.usage.entry(pc).or_insert_with(unused);
        usage.executed += 1;
        if facts.uses_lanes {
            usage.active_lanes += u64::from(wave.exec().count_ones());
            usage.lanes += wave.size() as u64;
        }
    }

    fn time(
        &mut self,
        wave: usize,
        &Instruction { pc, facts, .. }: &Instruction<InstFacts>,
        flow: Flow,
    ) {
        let Some((clock, usage)) = self.clocks.get_mut(wave).zip(self.usage.get_mut(&pc)) else {
            return;
        };
        usage.cycles += clock.run(&facts.cost);
        usage.cycles += match flow {
            Flow::End => clock.finish(),
            Flow::Jump | Flow::JumpToPc | Flow::Yield if facts.effect == Effect::Branches => {
                clock.jump(&facts.cost)
            }
            _ => 0,
        };
    }

    fn check_access(
        &mut self,
        wave: usize,
        instruction: &Instruction<InstFacts>,
        access: &MemoryAccess,
    ) {
        let Plan {
            launch,
            checks,
            conventions,
            ..
        } = *self.plan;
        let follows_values = self.follows_values();
        let callers = &self.paths[wave].callers;
        let reporter = &mut Reporter {
            launch,
            group: self.group,
            wave,
            pc: instruction.pc,
            callers,
            findings: &mut self.findings,
        };
        let contents = match access.space {
            Space::Device { range, .. } => self
                .contents
                .entry(range)
                .or_insert_with(|| launch.memory.contents(range))
                .as_deref(),
            _ => None,
        };
        let mut flawed = match access.space {
            _ if !checks.contains(Checks::BOUNDS) => Flawed::default(),
            Space::Nowhere { range } if !conventions.relies_on_ranges => {
                bounds::check_range(reporter, access, range)
            }
            _ => bounds::check(
                reporter,
                access,
                instruction.facts,
                contents,
                self.plan.local_memory(access.space),
            ),
        };
        if access.space == Space::Lds && checks.contains(Checks::WAITS) {
            let waits = |wave: usize| &self.in_flight[wave].waits;
            if instruction.facts.info.has(Flags::TO_LDS) {
                self.fills
                    .begin(reporter, access, waits(wave).loads_begun());
            } else {
                self.fills
                    .check(reporter, access, |wave| waits(wave).loads_finished());
            }
        }
        if let Some(history) = &mut self.history {
            match self
                .races
                .check(reporter, history, conventions, access, instruction.facts)
            {
                Some(raced) if flawed.lanes == 0 => flawed = raced,
                Some(_) => reporter.findings.confirm(instruction.pc),
                None => {}
            }
        }
        if access.space == Space::Lds {
            self.barriers.use_lds(reporter, access.lanes);
        }
        if follows_values {
            self.uninit.transfer(reporter, access, contents, flawed);
        }
    }
}

impl Observer for Checker<'_> {
    type Facts = InstFacts;

    fn describe(&self, pc: u64, inst: &Inst, mode: Mode) -> InstFacts {
        InstFacts::new(
            &self.plan.launch.memory,
            pc,
            inst,
            self.plan.launch.machine,
            mode,
        )
    }

    fn start_group(&mut self, number: u64, waves: &[Wave]) {
        self.group = number;
        self.paths.clear();
        self.paths.extend(waves.iter().map(|wave| WavePath {
            lanes: wave.exec(),
            ..WavePath::default()
        }));
        self.in_flight.clear();
        self.in_flight.resize_with(waves.len(), InFlight::default);
        if self.plan.counting == Counting::Cycles {
            self.clocks.clear();
            self.clocks.resize_with(waves.len(), Clock::default);
        }
        self.fills.start_group();
        self.barriers.start_group();
        self.races.start_group(waves.len());
        self.uninit.start_group(self.plan.launch, waves);
    }

    fn start_turn(&mut self) {
        if self.is_spinning() {
            // Otherwise this thread could take the lock again and again, before the one that it
            // waits for wakes.
            std::thread::yield_now();
        }
        self.history = self.plan.history.as_ref().map(|history| history.lock());
    }

    #[inline]
    fn before_instruction(
        &mut self,
        context: &mut WaveContext,
        instruction: &Instruction<InstFacts>,
    ) {
        let Plan { launch, checks, .. } = *self.plan;
        let Instruction { pc, facts, .. } = *instruction;
        let wave = context.index;
        if self.plan.counting != Counting::Nothing {
            self.count(context.wave, instruction);
        }
        if let Some((group, trace)) = self.plan.trace
            && group == self.group
            && trace.wave == wave
        {
            self.registers = Some((trace, Registers::of(context.wave)));
        }

        let follows_values = self.follows_values();
        let callers = &self.paths[wave].callers;
        let reporter = &mut Reporter {
            launch,
            group: self.group,
            wave,
            pc,
            callers,
            findings: &mut self.findings,
        };
        let InFlight { waits, hazards } = &mut self.in_flight[wave];
        if checks.contains(Checks::WAITS) {
            waits.check(reporter, context.wave, facts);
        }
        if let Some(hardware) = &self.plan.hardware {
            hazards.run(hardware, &facts.step, &mut |violation| {
                report_hazard(reporter, checks, context.wave, violation)
            });
        }
        if self.history.is_some() {
            self.races.note_fences(wave, facts);
        }
        if follows_values {
            self.uninit.before(reporter, context, instruction);
        }
    }

    #[inline]
    fn after_op(
        &mut self,
        context: &mut WaveContext,
        instruction: &Instruction<InstFacts>,
        op: &Op,
        accesses: &[MemoryAccess],
    ) -> Result<(), FaultKind> {
        if op.carries_memory_data && self.follows_values() {
            self.uninit.follow_move(context, op);
        }
        if accesses.is_empty() {
            return Ok(());
        }
        for access in accesses {
            self.check_access(context.index, instruction, access);
        }
        self.history
            .as_deref_mut()
            .map_or(Ok(()), DeviceHistory::keep_headroom)
    }

    #[inline]
    fn after_instruction(
        &mut self,
        context: &WaveContext,
        instruction: &Instruction<InstFacts>,
        flow: Flow,
    ) {
        let Instruction { pc, facts, .. } = *instruction;
        if let Some((trace, before)) = &self.registers {
            trace.tell(self.plan.launch.machine, pc, facts, before, context.wave);
            self.registers = None;
        }
        if self.plan.counting == Counting::Cycles {
            self.time(context.index, instruction, flow);
        }
        if flow == Flow::End {
            self.in_flight[context.index].waits.end();
        }
        let path = &mut self.paths[context.index];
        match facts.inst.opcode {
            _ if matches!(flow, Flow::Barrier | Flow::End) => path.stop = pc,
            Opcode::s_swappc_b64 | Opcode::s_call_b64 => {
                self.in_flight[context.index].hazards.change_function();
                if path.callers.len() < MOST_CALLERS {
                    path.callers.push(pc);
                }
            }
            Opcode::s_setpc_b64 => {
                self.in_flight[context.index].hazards.change_function();
                path.callers
                    .pop_if(|call| *call + CALL_BYTES == context.wave.pc);
            }
            _ => {}
        }
    }

    fn end_turn(&mut self) {
        self.history = None;
    }

    fn pass_barrier(&mut self, waves: &[Wave]) {
        let Plan {
            launch,
            checks,
            conventions,
            ..
        } = *self.plan;
        self.races.pass_barrier();
        let finished = self
            .in_flight
            .iter()
            .map(|wave| wave.waits.loads_finished());
        self.fills.pass_barrier(finished);
        if checks.contains(Checks::BARRIER) {
            self.barriers.pass(
                launch,
                conventions.barrier_rule,
                self.group,
                &mut self.findings,
                waves,
                &self.paths,
            );
        }
    }

    fn finish(self) {
        let (findings, usage) = &mut *self.plan.results.lock();
        findings.merge(self.findings);
        usage.extend(self.usage.into_values());
    }

    fn callers(&self, wave: usize) -> &[u64] {
        &self.paths[wave].callers
    }

    fn is_spinning(&self) -> bool {
        self.races.is_spinning()
    }
}

fn report_hazard(reporter: &mut Reporter, checks: Checks, wave: &Wave, violation: Violation) {
    let Violation {
        rule,
        earlier,
        remedy,
        ..
    } = violation;
    // `waits` finds these two, and knows more than the code shows: where flat addresses point, and
    // which registers M0 selects.
    if matches!(rule, Hazard::UseBeforeWait | Hazard::OverwriteBeforeWait) {
        return;
    }
    let is_missing_wait = rule.is_missing_wait();
    let check = if is_missing_wait {
        Checks::WAITS
    } else {
        Checks::HAZARDS
    };
    if checks.contains(check) {
        let mistake = || Mistake::Hazard {
            rule: rule.name(),
            is_missing_wait,
            remedy: remedy.to_string(),
        };
        reporter.report_order(check, wave.first_active_lane(), earlier, mistake);
    }
}
