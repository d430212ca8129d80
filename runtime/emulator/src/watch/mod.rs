//! Runs instructions one at a time and looks at each, for the checks, the profile and the trace of a wave.
//!
//! Watched code has a marker before the ops of each instruction, with its [`Notes`]. Memory instructions leave a
//! [`Touch`] for each set of addresses that they reach. The checks only look: a kernel computes the same with them.

mod barriers;
mod bounds;
mod notes;
mod races;
mod shadow;
mod touch;
mod trace;
mod unwritten;
mod waits;

pub use notes::Notes;
pub use races::DeviceHistory;
pub use touch::{Space, Touch};
pub use trace::{Traced, WaveTrace};

use crate::dispatch::Launch;
use crate::op::{Flow, Op};
use crate::wave::{Group, Wave};
use crate::{Checks, Contents, Copied, Earlier, Finding, Place, Site, Usage};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use wavekit_analysis::hazards::{Remedy, Violation};
use wavekit_isa::Opcode;

/// Code that calls without ever returning would otherwise fill the memory.
const MOST_CALLERS: usize = 4096;

/// One thread's observations during one dispatch.
#[derive(Default)]
pub struct Watcher {
    pub findings: Findings,
    pub usage: FxHashMap<u64, Usage>,
    group: u64,
    waves: Vec<WaveWatch>,
    barriers: barriers::Barriers,
    races: races::Races,
    unwritten: unwritten::Unwritten,
    /// By the start of their range.
    contents: FxHashMap<u64, Option<Arc<Contents>>>,
}

#[derive(Default)]
struct WaveWatch {
    /// The addresses of the calls that have not returned, outermost first.
    callers: Vec<u64>,
    /// The lanes that it started with.
    lanes: u64,
    /// The barrier that it came to last, or where it ended.
    stop: u64,
    waits: waits::Waits,
    hazards: wavekit_analysis::hazards::Wave,
}

/// The check, an instruction, its caller, any other instruction, and how it copied.
type Key = (Checks, u64, Option<u64>, Option<u64>, Option<Copied>);

/// In the order in which they were first seen.
#[derive(Default)]
pub struct Findings {
    list: Vec<(Key, Finding)>,
    places: FxHashMap<Key, usize>,
}

impl Findings {
    fn add(&mut self, key: Key, count: u64, describe: impl FnOnce() -> Finding) {
        let index = *self.places.entry(key).or_insert_with(|| {
            self.list.push((key, Finding { count: 0, ..describe() }));
            self.list.len() - 1
        });
        self.list[index].1.count += count;
    }

    pub fn merge(&mut self, other: Findings) {
        other.list.into_iter().for_each(|(key, finding)| self.add(key, finding.count, || finding));
    }

    pub fn into_list(self) -> Vec<Finding> {
        self.list.into_iter().map(|(_, finding)| finding).collect()
    }
}

/// The instruction that is being watched, and the way to report it.
struct Scene<'a> {
    launch: &'a Launch,
    group: u64,
    wave: usize,
    pc: u64,
    callers: &'a [u64],
    findings: &'a mut Findings,
}

/// What a check says of the first lane at fault.
#[derive(Default)]
struct Details {
    summary: String,
    place: Option<Place>,
    earlier: Option<Earlier>,
}

/// What is known of a finding before it is described, which is done only for the first of its kind.
#[derive(Clone, Copy)]
struct Fact {
    check: Checks,
    lanes: u64,
    other: Option<u64>,
    copied: Option<Copied>,
}

impl Fact {
    fn new(check: Checks, lanes: u64, other: Option<u64>) -> Fact {
        Fact { check, lanes, other, copied: None }
    }
}

impl Scene<'_> {
    /// A lane's number within the group.
    fn item(&self, lane: usize) -> u32 {
        self.wave as u32 * self.launch.setting.dialect.wave_size + lane as u32
    }

    fn site(&self, group: u64, item: u32, pc: u64) -> Site {
        self.launch.site(group, item, pc)
    }

    fn report(&mut self, fact: Fact, describe: impl FnOnce(&Scene, usize) -> Details) {
        let Fact { check, lanes, other, copied } = fact;
        // Which of two racing accesses comes first is chance.
        let key = match other {
            Some(other) if check == Checks::RACE => (check, self.pc.min(other), None, Some(self.pc.max(other)), None),
            _ => (check, self.pc, self.callers.last().copied(), other, copied),
        };
        let mut findings = std::mem::take(self.findings);
        findings.add(key, lanes.count_ones().into(), || {
            let lane = lanes.trailing_zeros() as usize;
            let Details { summary, place, earlier } = describe(self, lane);
            let site = Site { callers: self.callers.to_vec(), ..self.site(self.group, self.item(lane), self.pc) };
            Finding { check, summary, site, place, earlier, count: 0, copied }
        });
        *self.findings = findings;
    }

    /// Reports a mistake of the whole wave, after the instruction at `earlier`.
    fn report_order(&mut self, check: Checks, lane: usize, earlier: Option<u64>, summary: impl FnOnce() -> String) {
        self.report(Fact::new(check, 1 << lane, earlier), |scene, lane| {
            let site = |pc| scene.site(scene.group, scene.item(lane), pc);
            let earlier = earlier.map(|pc| Earlier { role: "it follows".to_owned(), site: site(pc), place: None });
            Details { summary: summary(), earlier, place: None }
        });
    }
}

/// What a watched instruction runs on.
pub struct Stage<'a> {
    pub launch: &'a Launch,
    pub index: usize,
    pub wave: &'a mut Wave,
    pub group: &'a mut Group,
    /// Present when races are looked for.
    pub history: Option<&'a mut DeviceHistory>,
}

impl Watcher {
    pub fn start_group(&mut self, launch: &Launch, number: u64, waves: &[Wave]) {
        self.group = number;
        self.waves.clear();
        self.waves.extend(waves.iter().map(|wave| WaveWatch { lanes: wave.exec(), ..WaveWatch::default() }));
        self.barriers.start_group();
        self.races.start_group(waves.len());
        self.unwritten.start_group(launch, waves);
    }

    pub fn callers(&self, wave: usize) -> &[u64] {
        &self.waves[wave].callers
    }

    /// Runs the ops of one instruction. If one of them does not fall through, gives its place among them.
    pub fn step(&mut self, stage: &mut Stage, pc: u64, notes: &Notes, body: &[Op]) -> Option<(usize, Flow)> {
        let launch = stage.launch;
        if launch.is_profiled {
            let usage = self.usage.entry(pc).or_insert_with(|| Usage::new(pc, notes.text()));
            usage.executed += 1;
            if notes.uses_lanes {
                usage.active_lanes += u64::from(stage.wave.exec().count_ones());
                usage.lanes += stage.wave.size() as u64;
            }
        }
        let trace = launch.traced.as_ref().filter(|(group, trace)| (*group, trace.wave) == (self.group, stage.index));
        let before = trace.map(|(_, trace)| (trace, trace::Registers::of(stage.wave)));
        let left = self.check_and_run(stage, pc, notes, body);
        if let Some((trace, before)) = before {
            trace.tell(launch, pc, notes, &before, stage.wave);
        }

        let watch = &mut self.waves[stage.index];
        if matches!(notes.inst.opcode, Opcode::s_swappc_b64 | Opcode::s_call_b64 | Opcode::s_setpc_b64) {
            watch.hazards.change_function();
        }
        match (notes.inst.opcode, left) {
            (_, Some((_, Flow::Barrier | Flow::End))) => watch.stop = pc,
            (Opcode::s_swappc_b64 | Opcode::s_call_b64, _) if watch.callers.len() < MOST_CALLERS => {
                watch.callers.push(pc);
            }
            (Opcode::s_setpc_b64, _) => _ = watch.callers.pop_if(|call| *call + 4 == stage.wave.pc),
            _ => {}
        }
        left
    }

    fn check_and_run(&mut self, stage: &mut Stage, pc: u64, notes: &Notes, body: &[Op]) -> Option<(usize, Flow)> {
        let Stage { launch, index, wave, group, history } = stage;
        let (checks, WaveWatch { callers, waits, hazards, .. }) = (launch.checks, &mut self.waves[*index]);
        let (memory, findings) = (&launch.memory, &mut self.findings);
        let scene = &mut Scene { launch, group: self.group, wave: *index, pc, callers, findings };
        if checks.contains(Checks::WAITS) {
            waits.check(scene, wave, notes);
        }
        if let Some(hardware) = &launch.hardware {
            hazards.run(hardware, &notes.step, &mut |violation| report_hazard(scene, wave, violation));
        }
        if history.is_some() {
            self.races.note_fences(*index, notes);
        }
        let is_tracking = checks.contains(Checks::UNINIT) || checks.contains(Checks::BOUNDS);
        if is_tracking {
            self.unwritten.before(scene, wave, group, notes, body);
        }
        for (position, op) in body.iter().enumerate() {
            let flow = op.run(wave, group);
            let mut touches = group.touches.take().unwrap_or_default();
            for touch in &touches {
                let contents = match touch.space {
                    Space::Device { range, .. } => {
                        self.contents.entry(range).or_insert_with(|| memory.contents(range)).as_deref()
                    }
                    _ => None,
                };
                let overhang = checks.contains(Checks::BOUNDS).then(|| bounds::check(scene, touch, contents));
                if let Some(history) = history {
                    self.races.check(scene, history, touch, notes);
                }
                if touch.space == Space::Lds {
                    self.barriers.use_lds(scene, touch.lanes);
                }
                if is_tracking {
                    self.unwritten.transfer(scene, touch, contents, overhang.unwrap_or_default());
                }
            }
            touches.clear();
            group.touches = Some(touches);
            if is_tracking && op.moves_data {
                self.unwritten.follow_move(*index, wave, group, op);
            }
            if flow != Flow::Next {
                return Some((position, flow));
            }
            if let Some(Err(kind)) = history.as_deref_mut().map(DeviceHistory::keep_headroom) {
                return Some((position, group.fail(wave.first_active_lane(), kind)));
            }
        }
        None
    }

    /// Every wave that has not ended is at a barrier, and is about to go on.
    pub fn pass_barrier(&mut self, launch: &Launch, waves: &[Wave]) {
        self.races.pass_barrier();
        if launch.checks.contains(Checks::BARRIER) {
            self.barriers.pass(launch, self.group, &mut self.findings, waves, &self.waves);
        }
    }

    /// Whether the group seems to be waiting for another.
    pub fn is_spinning(&self) -> bool {
        self.races.is_spinning()
    }
}

fn report_hazard(scene: &mut Scene, wave: &Wave, Violation { rule, earlier, remedy, .. }: Violation) {
    let check = match (remedy, rule) {
        // `waits` has these, and knows more: where flat addresses point, and which registers M0 selects.
        (_, wavekit_isa::Hazard::UseBeforeWait | wavekit_isa::Hazard::OverwriteBeforeWait) => return,
        (Remedy::Counter { .. }, _) => Checks::WAITS,
        _ => Checks::HAZARDS,
    };
    if scene.launch.checks.contains(check) {
        let summary = || format!("{remedy} must come between two instructions ({rule})");
        scene.report_order(check, wave.first_active_lane(), earlier, summary);
    }
}
