//! The check that the work-items of a group come to each barrier together.
//!
//! Where work-items may return early, a lane that is missing at a barrier is not at fault yet: in machine code, a return
//! is a branch round the rest of the kernel. It is reported once it shows that it has not returned, by coming to a later
//! barrier or by using LDS together with lanes that did wait.

use super::{Details, Fact, Findings, Scene, WaveWatch};
use crate::dispatch::Launch;
use crate::wave::{State, Wave};
use crate::{BarrierRule, Checks, Earlier, Site};

const BRANCHED_AROUND: &str = "it is branched around by";

/// Lanes of one wave that were missing at a barrier.
#[derive(Clone)]
pub struct Absence {
    wave: usize,
    lanes: u64,
    /// Words that lead up to the place of the first of them.
    role: &'static str,
    place: Stop,
    barrier: Meeting,
}

/// A barrier or the end of the kernel, with the calls that led there.
#[derive(Clone)]
struct Stop {
    pc: u64,
    callers: Vec<u64>,
}

/// A barrier as the group passed it.
#[derive(Clone)]
struct Meeting {
    place: Stop,
    /// The first work-item that came to it.
    wave: usize,
    lane: usize,
    arrived: u32,
    group_size: u32,
}

impl Absence {
    fn report(&self, launch: &Launch, group: u64, findings: &mut Findings) {
        let Meeting { place, wave, lane, arrived, group_size } = &self.barrier;
        let mut scene = Scene { launch, group, wave: *wave, pc: place.pc, callers: &place.callers, findings };
        scene.report(Fact::new(Checks::BARRIER, 1 << lane, None), |scene, _| {
            let item = self.wave as u32 * launch.setting.dialect.wave_size + self.lanes.trailing_zeros();
            let site = Site { callers: self.place.callers.clone(), ..scene.site(group, item, self.place.pc) };
            Details {
                summary: format!("only {arrived} of the group's {group_size} work-items reach this barrier"),
                earlier: Some(Earlier { role: self.role.to_owned(), site, place: None }),
                place: None,
            }
        });
    }
}

/// The state of one group.
#[derive(Default)]
pub struct Barriers {
    /// Lanes that were masked off at a barrier, and may have returned. No lane is listed twice.
    suspects: Vec<Absence>,
}

impl Barriers {
    pub fn start_group(&mut self) {
        self.suspects.clear();
    }

    /// These lanes of the scene's wave are accessing LDS.
    pub fn use_lds(&mut self, scene: &mut Scene, lanes: u64) {
        let of_wave = self.suspects.iter().filter(|suspect| suspect.wave == scene.wave);
        let suspected = of_wave.fold(0, |all, suspect| all | suspect.lanes);
        // By themselves, they may be on their way out: compilers lay out the code before a `return` last.
        if lanes & suspected != 0 && lanes & !suspected != 0 {
            self.convict(scene.launch, scene.group, scene.findings, scene.wave, lanes);
        }
    }

    /// These lanes have not returned.
    fn convict(&mut self, launch: &Launch, group: u64, findings: &mut Findings, wave: usize, lanes: u64) {
        let Some(found) = self.suspects.iter().find(|suspect| suspect.wave == wave && suspect.lanes & lanes != 0)
        else {
            return;
        };
        Absence { lanes: found.lanes & lanes, ..found.clone() }.report(launch, group, findings);
        // One barrier is one finding in its group, however many waves went round it.
        let barrier = found.barrier.place.pc;
        self.suspects.retain(|suspect| suspect.barrier.place.pc != barrier);
    }

    /// Every wave that has not ended is at a barrier, and is about to go on.
    pub fn pass(
        &mut self,
        launch: &Launch,
        group: u64,
        findings: &mut Findings,
        waves: &[Wave],
        watches: &[WaveWatch],
    ) {
        let may_return = launch.conventions.barrier_rule == BarrierRule::RunningWorkItems;
        let waiting = |index: usize| if waves[index].state == State::AtBarrier { waves[index].exec() } else { 0 };
        for index in 0..waves.len() {
            self.convict(launch, group, findings, index, waiting(index));
        }

        let Some(first) = (0..waves.len()).find(|&index| waiting(index) != 0) else { return };
        let is_here = |watch: &WaveWatch| watch.stop == watches[first].stop && watch.callers == watches[first].callers;
        let present = |index: usize| if is_here(&watches[index]) { waiting(index) & watches[index].lanes } else { 0 };
        let stop = |index: usize| Stop { pc: watches[index].stop, callers: watches[index].callers.clone() };
        let absence = |wave: usize, lanes: u64, role: &'static str| {
            let barrier = Meeting {
                place: stop(first),
                wave: first,
                lane: waves[first].first_active_lane(),
                arrived: (0..waves.len()).map(|index| present(index).count_ones()).sum(),
                group_size: watches.iter().map(|watch| watch.lanes.count_ones()).sum(),
            };
            Absence { wave, lanes, role, place: stop(wave), barrier }
        };
        for (index, watch) in watches.iter().enumerate() {
            let absent = watch.lanes & !present(index);
            let (lanes, role) = match waves[index].state {
                _ if absent == 0 => continue,
                State::Ended if may_return => continue,
                State::Ended => (absent, "the kernel has ended for"),
                _ if !is_here(watch) && waiting(index) != 0 => (waiting(index), "another barrier holds"),
                _ if may_return => {
                    let of_wave = self.suspects.iter().filter(|suspect| suspect.wave == index);
                    let new = of_wave.fold(absent, |new, suspect| new & !suspect.lanes);
                    self.suspects.extend((new != 0).then(|| absence(index, new, BRANCHED_AROUND)));
                    continue;
                }
                _ => (absent, BRANCHED_AROUND),
            };
            return absence(index, lanes, role).report(launch, group, findings);
        }
    }
}
