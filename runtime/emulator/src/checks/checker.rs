//! One thread's observer, which hands what it sees to each check.

use super::allocator::HeapCalls;
use super::barriers::{Barriers, WavePath};
use super::batches::Batch;
use super::facts::{Effect, InstFacts};
use super::fills::Fills;
use super::plan::{Counting, Plan, Usage};
use super::races::Races;
use super::reporter::{Findings, Reporter};
use super::selection::Checks;
use super::shadow::Flawed;
use super::shuffles::Shuffles;
use super::timing::Timing;
use super::trace::{Registers, WaveTrace};
use super::uninit::Uninit;
use super::waits::Loads;
use super::{alignment, bounds};
use crate::execute::{MemoryAccess, Op, Space};
use crate::fault::FaultKind;
use crate::launch::{Instruction, Observer, WaveContext};
use crate::memory::Contents;
use crate::state::{Flow, Mode, Wave};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;
use wavekit_analysis::cycles::Clock;
use wavekit_isa::{Flags, Inst, Opcode};

/// Code that calls without ever returning would otherwise fill the memory.
const MOST_CALLERS: usize = 4096;
const CALL_BYTES: u64 = 4;

pub struct Checker<'a> {
    plan: &'a Plan<'a>,
    usage: FxHashMap<u64, Usage>,
    /// Of each range of device memory that has been accessed, by its start.
    contents: FxHashMap<u64, Option<Arc<Contents>>>,
    /// Of the traced wave, before its current instruction.
    registers: Option<(&'a WaveTrace, Registers)>,

    batch: Batch<'a>,
    /// Of that batch.
    findings: Findings,
    next_place: u64,
    /// It came where it could not stop the dispatch, and does so at the next chance.
    failure: Option<FaultKind>,

    /// The number of the current group, which the rest is about.
    group: u64,
    /// Whose turn it is.
    wave: usize,
    /// Whether that wave's plain instructions matter to nothing but their timing.
    is_quiet: bool,
    paths: Vec<WavePath>,
    timings: Vec<Timing>,
    loads: Vec<Loads>,
    shuffles: Vec<Shuffles>,
    /// If cycles are counted.
    clocks: Vec<Clock>,
    fills: Fills,
    heap_calls: HeapCalls,
    barriers: Barriers,
    races: Races,
    uninit: Uninit,
}

/// For the instruction at `pc` of the checker's current wave. It borrows only what it needs.
macro_rules! reporter {
    ($checker:ident, $pc:expr) => {
        &mut Reporter {
            launch: $checker.plan.launch,
            group: $checker.group,
            wave: $checker.wave,
            pc: $pc,
            callers: &$checker.paths[$checker.wave].callers,
            findings: &mut $checker.findings,
        }
    };
}

impl<'a> Checker<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Checker<'a> {
        Checker {
            plan,
            usage: FxHashMap::default(),
            contents: FxHashMap::default(),
            registers: None,
            batch: Batch::new(&plan.sequence, plan.launch),
            findings: Findings::default(),
            next_place: 0,
            failure: None,
            group: 0,
            wave: 0,
            is_quiet: false,
            paths: Vec::new(),
            timings: Vec::new(),
            loads: Vec::new(),
            shuffles: Vec::new(),
            clocks: Vec::new(),
            fills: Fills::default(),
            heap_calls: HeapCalls::default(),
            barriers: Barriers::default(),
            races: Races::default(),
            uninit: Uninit::default(),
        }
    }

    /// If the current wave is the one to trace.
    fn trace(&self) -> Option<&'a WaveTrace> {
        let (group, trace) = self.plan.trace?;
        (group == self.group && trace.wave == self.wave).then_some(trace)
    }

    #[inline]
    fn update_quiet(&mut self) {
        self.is_quiet = self.plan.counting == Counting::Nothing
            && self.trace().is_none()
            && self.uninit.is_clean(self.wave);
    }

    /// Takes the history of global memory for the rest of the turn.
    fn hold_history(&mut self) {
        let is_leaving_order = self.batch.is_leaving_order();
        match self.batch.hold(&mut self.findings) {
            Ok(history) if is_leaving_order => self.races.allow_for_late_signals(history),
            Ok(_) => {}
            Err(kind) => self.failure = Some(kind),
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
        wave: &Wave,
        instruction: &Instruction<InstFacts>,
        access: &MemoryAccess,
    ) -> Result<(), FaultKind> {
        let Plan {
            launch,
            checks,
            conventions,
            ..
        } = *self.plan;
        let Instruction { pc, facts, .. } = *instruction;
        let follows_values = self.follows_values();
        let reporter = reporter!(self, pc);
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
            space => bounds::check(
                reporter,
                access,
                facts,
                contents,
                self.plan.local_memory(space),
            ),
        };
        if checks.contains(Checks::MISALIGNED) {
            alignment::check(reporter, access, facts.info);
        }
        if access.space == Space::Lds && checks.contains(Checks::WAITS) {
            if facts.info.has(Flags::TO_LDS) {
                self.fills
                    .begin(reporter, access, self.loads[self.wave].begun);
            } else {
                self.fills
                    .check(reporter, access, |wave| self.loads[wave].finished);
            }
        }
        if checks.contains(Checks::RACE) {
            match self
                .races
                .check(reporter, &mut self.batch, conventions, wave, access, facts)?
            {
                Some(raced) if flawed.lanes == 0 => flawed = raced,
                Some(_) => reporter.findings.confirm(pc),
                None => {}
            }
        }
        if access.space == Space::Lds {
            self.barriers.use_lds(reporter, access.lanes);
        }
        if follows_values {
            self.uninit.transfer(reporter, access, contents, flawed);
        }
        // The moment between is that of the check against other groups.
        self.findings.now.time += 2;
        match self.failure {
            None => Ok(()),
            Some(ref kind) => Err(kind.clone()),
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

    fn start_batch(&mut self, places: Range<u64>) {
        self.next_place = places.start;
        self.batch.start(places);
    }

    fn start_group(&mut self, number: u64, waves: &[Wave]) {
        self.group = number;
        self.findings.start_group(self.next_place);
        self.next_place += 1;
        self.paths.clear();
        self.paths.extend(waves.iter().map(|wave| WavePath {
            lanes: wave.exec(),
            ..WavePath::default()
        }));
        self.timings.clear();
        self.timings
            .resize_with(waves.len(), || Timing::new(self.plan.rules.as_ref()));
        self.loads.clear();
        self.loads.resize(waves.len(), Loads::default());
        self.shuffles.resize_with(waves.len(), Shuffles::default);
        self.shuffles.iter_mut().for_each(Shuffles::restart);
        if self.plan.counting == Counting::Cycles {
            self.clocks.clear();
            self.clocks.resize_with(waves.len(), Clock::default);
        }
        self.fills.start_group();
        self.barriers.start_group();
        self.races.start_group(waves.len());
        self.uninit.start_group(waves);
    }

    fn start_turn(&mut self, wave: usize) {
        self.wave = wave;
        self.update_quiet();
        if self.races.is_spinning() {
            if let Err(kind) = self.batch.give_up_order(&mut self.findings) {
                self.failure = Some(kind);
            }
            // Otherwise this thread could take the history again and again, before the one that it
            // waits for wakes.
            std::thread::yield_now();
        }
        if self.plan.sequence.is_unordered() {
            self.hold_history();
        }
    }

    #[inline(always)]
    fn skips(&mut self, facts: &InstFacts) -> bool {
        facts.is_plain
            && self.is_quiet
            && (self.timings[self.wave].try_step(facts) || self.plan.rules.is_none())
    }

    #[inline]
    fn before_instruction(
        &mut self,
        context: &mut WaveContext,
        instruction: &Instruction<InstFacts>,
    ) {
        let Instruction { pc, facts, ops } = *instruction;
        let wave = context.index;
        if !self.is_quiet {
            if self.plan.counting != Counting::Nothing {
                self.count(context.wave, instruction);
            }
            self.registers = self
                .trace()
                .map(|trace| (trace, Registers::of(context.wave)));
        }
        if let Some(rules) = &self.plan.rules {
            self.timings[wave].step(rules, reporter!(self, pc), context.wave, facts);
        }
        if !facts.is_plain {
            self.loads[wave].count(context.wave, facts);
            self.shuffles[wave].before_instruction(facts);
            if self.plan.checks.contains(Checks::RACE)
                && self.races.before(wave, context.wave, facts, ops)
            {
                self.hold_history();
            }
        }
        if !self.is_quiet {
            self.uninit
                .before(reporter!(self, pc), context, instruction);
        }
    }

    #[inline]
    fn before_op(&mut self, context: &WaveContext, facts: &InstFacts, op: &Op) {
        if facts.crosses_lanes && self.plan.checks.contains(Checks::UNINIT) {
            self.shuffles[context.index].before_op(context.wave, op);
        }
    }

    #[inline(always)]
    fn after_op(
        &mut self,
        context: &mut WaveContext,
        instruction: &Instruction<InstFacts>,
        op: &Op,
        accesses: &[MemoryAccess],
    ) -> Result<(), FaultKind> {
        if op.carries_memory_data {
            self.uninit.follow_move(context, op);
        }
        for access in accesses {
            self.check_access(context.wave, instruction, access)?;
        }
        Ok(())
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
        if facts.crosses_lanes
            && let lanes @ 1.. = self.shuffles[context.index].take_readers()
        {
            let reporter = reporter!(self, pc);
            self.uninit.mark_shuffled(reporter, facts, lanes);
        }
        self.update_quiet();
        if !facts.changes_function {
            return;
        }
        let path = &mut self.paths[context.index];
        if facts.inst.opcode == Opcode::s_setpc_b64 {
            path.callers
                .pop_if(|call| *call + CALL_BYTES == context.wave.pc);
        } else if path.callers.len() < MOST_CALLERS {
            path.callers.push(pc);
        }
        if let Some(allocator) = &self.plan.conventions.allocator {
            let group = (self.plan.launch, self.group);
            (self.heap_calls).follow(allocator, group, context, pc, &path.callers);
        }
    }

    fn end_turn(&mut self, pc: u64, flow: Flow) {
        self.batch.release();
        if matches!(flow, Flow::Barrier | Flow::End) {
            self.paths[self.wave].stop = pc;
        }
        if flow == Flow::End {
            self.loads[self.wave].end();
        }
    }

    fn pass_barrier(&mut self, waves: &[Wave]) {
        let Plan {
            launch,
            checks,
            conventions,
            ..
        } = *self.plan;
        self.races.pass_barrier();
        let finished = self.loads.iter().map(|loads| loads.finished);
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

    fn end_batch(&mut self, has_faulted: bool) -> Result<(), FaultKind> {
        self.batch
            .finish(std::mem::take(&mut self.findings), has_faulted)?;
        self.failure.take().map_or(Ok(()), Err)
    }

    fn finish(self) {
        self.plan.usage.lock().extend(self.usage.into_values());
    }

    fn callers(&self, wave: usize) -> &[u64] {
        &self.paths[wave].callers
    }

    fn is_spinning(&self) -> bool {
        self.races.is_spinning() || self.plan.sequence.is_unordered()
    }

    fn holds_groups_back(&self) -> bool {
        self.plan.sequence.has_listeners()
    }
}
