//! The work of one stream, in order.
//!
//! What a GPU can do by itself goes straight to its queue. The rest are *jobs* for a thread of the
//! stream's own: all that the emulator runs, and launches that need the host to schedule their
//! children, to print or to watch the time. While a job is unfinished, later work becomes a job
//! too, and a job first waits for the queue. That keeps the order.

use std::collections::VecDeque;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::JoinHandle;

use parking_lot::{Condvar, Mutex, MutexGuard};
use smallvec::SmallVec;
use wavekit_report::streams::{Clock, StreamOrder};

use crate::backend::Queue;
use crate::device::Device;
use crate::error::Error;
use crate::options::{LaunchOptions, Stats};
use crate::ordering::{Ordering, Turn};

type Job = Box<dyn FnOnce() -> Result<Stats, Error> + Send>;

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Launch,
    /// A copy, an event or a wait.
    Other,
}

pub struct Timeline {
    pub device: Device,
    pub queue: Option<Box<dyn Queue>>,
    /// The order among the device's streams and its number there, where the device keeps that.
    ordering: Option<(Arc<Ordering>, usize)>,
    state: Mutex<State>,
    changed: Condvar,
}

/// Pieces of work are numbered from 1.
#[derive(Default)]
struct State {
    last_added: u64,
    /// All up to here are known to have ended.
    ended: u64,
    /// The unfinished ones. The worker takes the first one's job while it runs it.
    jobs: VecDeque<(u64, Option<Job>)>,
    /// The first, with its number.
    failure: Option<(u64, Arc<Error>)>,
    stats: Stats,
    worker: Option<JoinHandle<()>>,
    is_closed: bool,
}

impl State {
    fn has_job_up_to(&self, number: u64) -> bool {
        self.jobs.front().is_some_and(|(first, _)| *first <= number)
    }

    fn outcome(&self, number: u64) -> Result<(), Error> {
        let failure = self
            .failure
            .as_ref()
            .filter(|(failed, _)| *failed <= number);
        failure.map_or(Ok(()), |(_, error)| Err(Error::Stream(error.clone())))
    }
}

impl Timeline {
    pub fn new(device: &Device) -> Result<Arc<Timeline>, Error> {
        let queue = device.backend.queue()?;
        let ordering = device.backend.ordering();
        Ok(Arc::new(Timeline {
            ordering: ordering.map(|ordering| {
                (
                    ordering.clone(),
                    ordering.with_order(StreamOrder::add_stream),
                )
            }),
            device: device.clone(),
            queue,
            state: Mutex::default(),
            changed: Condvar::new(),
        }))
    }

    /// The turn of the launch with these options, or else of the copy, that is being added.
    pub fn turn(&self, options: Option<&LaunchOptions>) -> Option<Turn> {
        let (ordering, stream) = self.ordering.as_ref()?;
        Some(ordering.submit(*stream, options))
    }

    /// `work` is given the stream's number too.
    pub fn with_order<R>(&self, work: impl FnOnce(&mut StreamOrder, usize) -> R) -> Option<R> {
        let (ordering, stream) = self.ordering.as_ref()?;
        Some(ordering.with_order(|order| work(order, *stream)))
    }

    /// The time at which all that it has been given will have ended.
    pub fn clock(&self) -> Option<Clock> {
        self.with_order(|order, stream| order.record(stream))
    }

    /// Adds a piece of work, and returns its number. `direct` tries to put it on the device's
    /// queue, and says whether it has. Otherwise `job` is asked for a function that does it.
    pub fn add<J: FnOnce() -> Result<Stats, Error> + Send + 'static>(
        self: &Arc<Self>,
        work: Work,
        direct: impl FnOnce(&dyn Queue) -> Result<bool, Error>,
        job: impl FnOnce() -> J,
    ) -> Result<u64, Error> {
        let mut state = self.state.lock();
        let number = state.last_added + 1;
        let queue = self
            .queue
            .as_deref()
            .filter(|_| state.jobs.is_empty() && state.failure.is_none());
        if !queue.map_or(Ok(false), direct)? {
            if state.worker.is_none() {
                state.worker = Some(self.start_worker()?);
            }
            state.jobs.push_back((number, Some(Box::new(job()))));
            self.changed.notify_all();
        } else if work == Work::Launch {
            state.stats.dispatches += 1;
        }
        state.last_added = number;
        Ok(number)
    }

    fn start_worker(self: &Arc<Self>) -> Result<JoinHandle<()>, Error> {
        let timeline = self.clone();
        let worker = std::thread::Builder::new()
            .name("wavekit stream".into())
            .spawn(move || timeline.run_jobs());
        worker.map_err(|error| Error::NoDevice {
            name: "a stream".into(),
            reason: error.to_string(),
        })
    }

    fn run_jobs(&self) {
        loop {
            let mut state = self.wait_while(|state| state.jobs.is_empty() && !state.is_closed);
            let has_failed = state.failure.is_some();
            let Some((number, Some(job))) = state
                .jobs
                .front_mut()
                .map(|(number, job)| (*number, job.take()))
            else {
                return;
            };
            drop(state);
            let attempt = || {
                self.wait_for_queue()?;
                if has_failed {
                    Ok(Stats::default())
                } else {
                    job()
                }
            };
            // A panic is a bug of ours, but those who wait must still hear of it.
            let outcome =
                catch_unwind(AssertUnwindSafe(attempt)).unwrap_or(Err(Error::Panicked {}));
            let mut state = self.state.lock();
            match outcome {
                Ok(stats) => state.stats.add(&stats),
                Err(error) => _ = state.failure.get_or_insert((number, error.into_shared())),
            }
            state.jobs.pop_front();
            state.ended = number;
            self.changed.notify_all();
        }
    }

    fn wait_while(&self, condition: impl FnMut(&mut State) -> bool) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, condition);
        state
    }

    fn wait_for_queue(&self) -> Result<(), Error> {
        self.queue
            .as_ref()
            .map_or(Ok(()), |queue| queue.synchronize())
    }

    /// How the jobs up to this number went, unless some are unfinished.
    pub fn outcome_of_jobs(&self, number: u64) -> Option<Result<(), Error>> {
        let state = self.state.lock();
        (!state.has_job_up_to(number)).then(|| state.outcome(number))
    }

    /// Waits for the jobs up to this number, but not for the device's queue.
    pub fn wait_for_jobs(&self, number: u64) -> Result<(), Error> {
        self.wait_while(|state| state.has_job_up_to(number))
            .outcome(number)
    }

    /// Waits until the work of this number has ended. On a GPU that may mean waiting for later
    /// work.
    fn wait_for(&self, number: u64) -> Result<(), Error> {
        let state = self.wait_while(|state| state.has_job_up_to(number));
        let outcome = state.outcome(number);
        let has_ended = state.ended >= number;
        let last_queued = state
            .jobs
            .front()
            .map_or(state.last_added, |(first, _)| first - 1);
        drop(state);
        if !has_ended {
            self.wait_for_queue()?;
            let mut state = self.state.lock();
            state.ended = state.ended.max(last_queued);
        }
        outcome
    }

    /// Waits for all work, and gives the sum of what has been done since the last call.
    pub fn synchronize(&self) -> Result<Stats, Error> {
        let last = self.state.lock().last_added;
        let outcome = self.wait_for(last);
        self.with_order(StreamOrder::host_waits_for_stream);
        outcome?;
        Ok(std::mem::take(&mut self.state.lock().stats))
    }

    /// Waits for all work, and ends the thread.
    pub fn close(&self) {
        _ = self.synchronize();
        let mut state = self.state.lock();
        state.is_closed = true;
        let worker = state.worker.take();
        drop(state);
        self.changed.notify_all();
        _ = worker.map(JoinHandle::join);
        self.with_order(StreamOrder::remove_stream);
    }
}

impl fmt::Debug for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.device.fmt(f)
    }
}

/// For some memory, the last work on each stream that may touch it.
#[derive(Debug, Default)]
pub struct Pending(Mutex<Uses>);

#[derive(Debug, Default)]
struct Uses {
    list: SmallVec<[LastUse; 2]>,
    /// The time after all of them, also those that have ended and left the list.
    clock: Clock,
}

#[derive(Clone, Debug)]
struct LastUse {
    timeline: Arc<Timeline>,
    number: u64,
}

impl Pending {
    #[inline]
    pub fn add(&self, timeline: &Arc<Timeline>, number: u64) {
        let Uses { list, clock } = &mut *self.0.lock();
        timeline.clock().inspect(|time| clock.join(time));
        if let Some(last) = list
            .iter_mut()
            .find(|last| Arc::ptr_eq(&last.timeline, timeline))
        {
            last.number = number.max(last.number);
            return;
        }
        list.retain(|last| {
            let state = last.timeline.state.lock();
            state.ended < last.number || state.outcome(last.number).is_err()
        });
        list.push(LastUse {
            timeline: timeline.clone(),
            number,
        });
    }

    pub fn wait_for_queues(&self) {
        for last in &self.0.lock().list {
            _ = last.timeline.wait_for_queue();
        }
    }

    /// A failure is reported once, after which the memory can be looked at as the launch left it.
    pub fn wait(&self) -> Result<(), Error> {
        let uses = self.0.lock();
        let awaited = uses.list.clone();
        if let Some(last) = awaited.first() {
            last.timeline
                .with_order(|order, _| order.host_waits(&uses.clock));
        }
        drop(uses);
        let mut outcome = Ok(());
        for LastUse { timeline, number } in &awaited {
            outcome = outcome.and(timeline.wait_for(*number));
            self.0
                .lock()
                .list
                .retain(|last| !Arc::ptr_eq(&last.timeline, timeline) || last.number != *number);
        }
        outcome
    }
}
