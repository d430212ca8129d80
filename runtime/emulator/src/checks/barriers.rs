//! The check that the work-items of a group come to each barrier together.
//!
//! In HIP a work-item may return early, and the others then meet without it:
//!
//! ```text
//! if (id >= n) return;    __syncthreads();    ...             fine
//! if (id < n) { __syncthreads(); }            shared[id] = 0; a mistake
//! ```
//!
//! Both look the same at the barrier, since a return is compiled to a branch round the rest of the
//! kernel. So a lane that is missing there is only a *suspect*. It is reported once it shows that
//! it has not returned, by coming to a later barrier or by using LDS together with lanes that did
//! wait.

use super::finding::{Absence, Earlier, Mistake};
use super::reporter::{Details, Findings, Occurrence, Reporter};
use super::selection::{BarrierRule, Checks};
use crate::fault::Site;
use crate::launch::Launch;
use crate::state::row::first_lane;
use crate::state::{Status, Wave};

/// Where a wave has got to.
#[derive(Default)]
pub struct WavePath {
    /// The lanes that it started with.
    pub lanes: u64,
    /// The addresses of the calls that have not returned, outermost first.
    pub callers: Vec<u64>,
    /// The barrier that it came to last, or where it ended.
    pub stop: u64,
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

/// Lanes of one wave that were missing at a barrier.
#[derive(Clone)]
struct Absentees {
    wave: usize,
    lanes: u64,
    absence: Absence,
    /// Where their wave was.
    place: Stop,
    barrier: Meeting,
}

impl Absentees {
    fn report(&self, launch: &Launch, group: u64, findings: &mut Findings) {
        let Meeting {
            ref place,
            wave,
            lane,
            arrived,
            group_size,
        } = self.barrier;
        let mut reporter = Reporter {
            launch,
            group,
            wave,
            pc: place.pc,
            callers: &place.callers,
            findings,
        };
        reporter.report(Occurrence::new(Checks::BARRIER, 1 << lane, None), |_| {
            let site = launch.site(
                group,
                launch.item(self.wave, first_lane(self.lanes)),
                self.place.pc,
            );
            Details {
                mistake: Mistake::DivergentBarrier {
                    arrived,
                    group_size,
                    absence: self.absence,
                },
                place: None,
                earlier: Some(Earlier {
                    site: Site {
                        callers: self.place.callers.clone(),
                        ..site
                    },
                    place: None,
                }),
            }
        });
    }
}

/// The state of one group.
#[derive(Default)]
pub struct Barriers {
    /// No lane is listed twice.
    suspects: Vec<Absentees>,
}

impl Barriers {
    pub fn start_group(&mut self) {
        self.suspects.clear();
    }

    fn suspected_lanes(&self, wave: usize) -> u64 {
        self.suspects
            .iter()
            .filter(|suspect| suspect.wave == wave)
            .fold(0, |all, suspect| all | suspect.lanes)
    }

    /// These lanes of the reporter's wave are accessing LDS.
    pub fn use_lds(&mut self, reporter: &mut Reporter, lanes: u64) {
        let suspected = self.suspected_lanes(reporter.wave);
        // By themselves, suspects may be on their way out: compilers lay out the code before a
        // `return` last.
        if lanes & suspected != 0 && lanes & !suspected != 0 {
            self.report_running(
                reporter.launch,
                reporter.group,
                reporter.findings,
                reporter.wave,
                lanes,
            );
        }
    }

    /// Reports any suspects among these lanes, which have not returned.
    fn report_running(
        &mut self,
        launch: &Launch,
        group: u64,
        findings: &mut Findings,
        wave: usize,
        lanes: u64,
    ) {
        let Some(found) = self
            .suspects
            .iter()
            .find(|suspect| suspect.wave == wave && suspect.lanes & lanes != 0)
        else {
            return;
        };
        Absentees {
            lanes: found.lanes & lanes,
            ..found.clone()
        }
        .report(launch, group, findings);
        // One barrier is one finding in its group, however many waves went round it.
        let barrier = found.barrier.place.pc;
        self.suspects
            .retain(|suspect| suspect.barrier.place.pc != barrier);
    }

    /// Every wave that has not ended is at a barrier, and is about to go on.
    pub fn pass(
        &mut self,
        launch: &Launch,
        rule: BarrierRule,
        group: u64,
        findings: &mut Findings,
        waves: &[Wave],
        paths: &[WavePath],
    ) {
        let may_return = rule == BarrierRule::RunningWorkItems;
        let waiting = |index: usize| {
            if waves[index].status == Status::AtBarrier {
                waves[index].exec()
            } else {
                0
            }
        };
        for index in 0..waves.len() {
            self.report_running(launch, group, findings, index, waiting(index));
        }

        // The barrier of the first wave that waits is taken for the one that all should be at.
        let Some(first) = (0..waves.len()).find(|&index| waiting(index) != 0) else {
            return;
        };
        let is_here = |path: &WavePath| {
            path.stop == paths[first].stop && path.callers.iter().eq(&paths[first].callers)
        };
        let present = |index: usize| {
            if is_here(&paths[index]) {
                waiting(index) & paths[index].lanes
            } else {
                0
            }
        };
        let stop = |index: usize| Stop {
            pc: paths[index].stop,
            callers: paths[index].callers.clone(),
        };
        let absentees = |wave: usize, lanes: u64, absence: Absence| {
            let barrier = Meeting {
                place: stop(first),
                wave: first,
                lane: waves[first].first_active_lane(),
                arrived: (0..waves.len())
                    .map(|index| present(index).count_ones())
                    .sum(),
                group_size: paths.iter().map(|path| path.lanes.count_ones()).sum(),
            };
            Absentees {
                wave,
                lanes,
                absence,
                place: stop(wave),
                barrier,
            }
        };
        for (index, path) in paths.iter().enumerate() {
            let absent = path.lanes & !present(index);
            let (lanes, absence) = match waves[index].status {
                _ if absent == 0 => continue,
                Status::Ended if may_return => continue,
                Status::Ended => (absent, Absence::Ended),
                _ if !is_here(path) && waiting(index) != 0 => {
                    (waiting(index), Absence::AtAnotherBarrier)
                }
                _ if may_return => {
                    let new = absent & !self.suspected_lanes(index);
                    self.suspects
                        .extend((new != 0).then(|| absentees(index, new, Absence::BranchedAround)));
                    continue;
                }
                _ => (absent, Absence::BranchedAround),
            };
            return absentees(index, lanes, absence).report(launch, group, findings);
        }
    }
}
