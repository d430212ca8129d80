//! Spreads the work-groups of a dispatch over threads.

use super::Launch;
use super::crew::Crew;
use super::device::Device;
use super::observer::Observer;
use super::order::shuffled;
use super::worker::{Stop, Worker};
use crate::fault::{Fault, FaultKind};
use crate::memory::headroom::has_room_for;
use crate::state::row::LANES;
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;
use std::time::Instant;

/// Wave instructions in a batch of groups, and before more threads start: long enough to hide what
/// either costs.
pub const BATCH_INSTRUCTIONS: u64 = 16_384;
/// Groups that an observer holds back gain nothing from more threads, unless they have this many
/// wave instructions. Handing over from thread to thread would take longer than they run.
const SHORTEST_HELD_GROUP: u64 = 512;
/// Up to this much for each thread is taken without asking the host, which takes longer than a
/// small launch.
const MODEST_PRIVATE_BYTES: usize = 16 << 20;

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub crew: &'a Crew,
    /// Called now and then while the dispatch is long enough to be worth more threads.
    pub on_long_work: &'a (dyn Fn() + Sync),
    pub cancel: Option<&'a AtomicBool>,
    pub deadline: Option<Instant>,
}

pub struct Ending {
    pub fault: Option<Fault>,
    pub wave_instructions: u64,
}

/// What the threads of one dispatch share.
pub struct Schedule<'a, Facts> {
    device: &'a Device,
    idle_workers: &'a Mutex<Vec<Worker<Facts>>>,
    launch: &'a Launch,
    limits: Limits<'a>,
    threads: u64,
    groups: u64,
    next_group: AtomicU64,
    wave_instructions: AtomicU64,
    /// Those that are running beside the caller's thread.
    helpers: AtomicU64,
    /// Whether one thread would be quicker than several.
    is_hindered: AtomicBool,
    /// The place of the lowest group that has stopped, or else the largest number.
    stopped_at: AtomicU64,
    /// The fault of the lowest group that had one.
    fault: Mutex<Option<(u64, Fault)>>,
}

impl<'a, Facts: Send> Schedule<'a, Facts> {
    /// Fails if the host lacks the memory for even one thread.
    pub fn new(
        device: &'a Device,
        idle_workers: &'a Mutex<Vec<Worker<Facts>>>,
        launch: &'a Launch,
        limits: Limits<'a>,
    ) -> Result<Self, FaultKind> {
        Ok(Schedule {
            device,
            idle_workers,
            launch,
            limits,
            threads: affordable_threads(launch, limits.crew.size())? as u64,
            groups: launch.group_counts.map(u64::from).iter().product(),
            next_group: AtomicU64::new(0),
            wave_instructions: AtomicU64::new(0),
            helpers: AtomicU64::new(0),
            is_hindered: AtomicBool::new(false),
            stopped_at: AtomicU64::new(u64::MAX),
            fault: Mutex::new(None),
        })
    }

    /// Each thread calls `observer` once. A dispatch with a seed must have one.
    pub fn run<O: Observer<Facts = Facts>>(
        self,
        observer: impl Fn() -> Option<O> + Sync,
    ) -> Ending {
        let help = || {
            self.work(observer(), None);
            self.helpers.fetch_sub(1, Ordering::Relaxed);
        };
        // The caller's thread starts alone, so that a short dispatch pays for no others.
        thread::scope(|scope| {
            self.work(
                observer(),
                Some(&|| {
                    (self.limits.on_long_work)();
                    let wanted = (self.threads - 1 - self.helpers.load(Ordering::Relaxed))
                        .min(self.groups_left());
                    // A helper may end before it has been counted, and the count wraps meanwhile.
                    self.helpers.fetch_add(
                        self.limits.crew.hire(scope, wanted, help),
                        Ordering::Relaxed,
                    );
                }),
            );
        });
        Ending {
            fault: self.fault.into_inner().map(|(_, fault)| fault),
            wave_instructions: self.wave_instructions.into_inner(),
        }
    }

    fn groups_left(&self) -> u64 {
        self.groups
            .saturating_sub(self.next_group.load(Ordering::Relaxed))
    }

    fn take_groups(&self, count: u64) -> Range<u64> {
        let first = self.next_group.fetch_add(count, Ordering::Relaxed);
        first..self.groups.min(first + count)
    }

    /// The groups before one that has stopped go on if they `can_finish`, so that a dispatch ends in
    /// the same way on any number of threads.
    fn should_go_on(&self, place: u64, can_finish: bool) -> Result<(), Stop> {
        let stopped_at = self.stopped_at.load(Ordering::Relaxed);
        if stopped_at < place || stopped_at != u64::MAX && !can_finish {
            Err(Stop::Abandoned)
        } else if self
            .limits
            .cancel
            .is_some_and(|cancel| cancel.load(Ordering::Relaxed))
        {
            Err(Stop::Fault(FaultKind::Cancelled.into()))
        } else if self
            .limits
            .deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
        {
            Err(Stop::Fault(FaultKind::TimedOut.into()))
        } else {
            Ok(())
        }
    }

    /// Runs groups until none are left. The caller's thread calls `ask_for_help` now and then if
    /// more threads would help.
    fn work<O: Observer<Facts = Facts>>(
        &self,
        mut observer: Option<O>,
        ask_for_help: Option<&dyn Fn()>,
    ) {
        let launch = self.launch;
        let idle = self.idle_workers.lock().pop();
        let mut worker = idle.unwrap_or_else(|| Worker::new(self.device));
        worker.prepare(self.device, launch, observer.is_some());
        let mut next_poll = BATCH_INSTRUCTIONS;
        let mut poll = |place: u64, executed: u64, is_spinning: bool| {
            if executed < next_poll {
                return Ok(());
            }
            next_poll = executed + BATCH_INSTRUCTIONS;
            if is_spinning || !(launch.manner.is_serial || self.is_hindered.load(Ordering::Relaxed))
            {
                ask_for_help.inspect(|ask| ask());
            }
            self.should_go_on(place, launch.manner.sees_spinning && !is_spinning)
        };
        let mut batch_size = 1;
        while self.stopped_at.load(Ordering::Relaxed) == u64::MAX
            && (ask_for_help.is_some()
                || !self.is_hindered.load(Ordering::Relaxed)
                || observer.as_ref().is_some_and(O::is_spinning))
            && let batch = self.take_groups(batch_size)
            && !batch.is_empty()
        {
            let before = worker.executed;
            if let Some(observer) = &mut observer {
                observer.start_batch(batch.clone());
            }
            let stop = batch.clone().find_map(|place| {
                let number = launch
                    .manner
                    .seed
                    .map_or(place, |seed| shuffled(seed, place, self.groups));
                let poll = &mut |executed, is_spinning| poll(place, executed, is_spinning);
                Some((
                    place,
                    worker
                        .run_group(launch, number, &mut observer, poll)
                        .err()?,
                ))
            });
            let has_faulted = matches!(stop, Some((_, Stop::Fault(_))));
            if let Some((place, stop)) = stop {
                self.stop(place, stop);
            }
            let instructions = worker.executed - before;
            batch_size = self.next_batch_size(batch_size, instructions);
            if let Some(observer) = &mut observer {
                if let Err(kind) = observer.end_batch(has_faulted) {
                    self.stop(batch.start, Stop::Fault(kind.into()));
                }
                if observer.holds_groups_back() {
                    batch_size = 1;
                    let is_short = instructions < SHORTEST_HELD_GROUP * (batch.end - batch.start);
                    self.is_hindered.store(is_short, Ordering::Relaxed);
                }
            }
        }
        self.wave_instructions
            .fetch_add(worker.executed, Ordering::Relaxed);
        if let Some(observer) = observer {
            observer.finish();
        }
        worker.finish();
        self.idle_workers.lock().push(worker);
    }

    /// Batches grow while they are short, and shrink towards the end so that the threads finish
    /// together.
    fn next_batch_size(&self, last_size: u64, its_instructions: u64) -> u64 {
        if self.launch.manner.is_serial {
            return 1;
        }
        let wanted = last_size * BATCH_INSTRUCTIONS / its_instructions.max(1);
        wanted
            .min(2 * last_size)
            .min(self.groups_left() / 8 / self.threads)
            .max(1)
    }

    fn stop(&self, group: u64, stop: Stop) {
        self.stopped_at.fetch_min(group, Ordering::Relaxed);
        let mut first = self.fault.lock();
        if let Stop::Fault(fault) = stop
            && first.as_ref().is_none_or(|(lowest, _)| group < *lowest)
        {
            *first = Some((group, fault));
        }
    }
}

/// How many threads the host has memory for, up to `wanted`. Each needs the private memory of a
/// group, and as much again to track which bits of it are written.
fn affordable_threads(launch: &Launch, wanted: usize) -> Result<usize, FaultKind> {
    let items: usize = launch
        .packet
        .workgroup_size
        .map(usize::from)
        .iter()
        .product();
    let waves = items.div_ceil(launch.wave_size() as usize);
    let copies = if launch.manner.tracks_writes { 2 } else { 1 };
    let bytes = copies * waves * LANES * launch.private_bytes as usize;
    let fits = |&threads: &usize| {
        bytes <= MODEST_PRIVATE_BYTES || has_room_for(bytes.saturating_mul(threads))
    };
    let mut choices = std::iter::successors(Some(wanted), |threads| {
        (*threads > 1).then_some(threads / 2)
    });
    choices.find(fits).ok_or_else(|| {
        FaultKind::OutOfMemory(format!(
            "the {} MiB of private memory of a work-group",
            bytes >> 20
        ))
    })
}
