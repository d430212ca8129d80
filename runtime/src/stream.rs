//! Work that runs while the host goes on, and the events that say when it has ended.
//!
//! What a GPU can do by itself goes straight to its queue. The rest are jobs for a thread of the stream's own: all that
//! the emulator runs, and launches that need the host to schedule their children, print or watch the time. While a job
//! is unfinished, later work becomes a job too, which keeps the order.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use bytemuck::Pod;
use smallvec::SmallVec;

use crate::backend::hip::{Marker, Queue};
use crate::{Buffer, Device, Error, Stats, lock};

type Job = Box<dyn FnOnce(&Shared) -> Result<Stats, Error> + Send>;

/// A queue whose work runs in order. Work on different streams may run at the same time.
///
/// Once something on a stream has failed, nothing later on it runs, and all of that reports the same failure. Dropping
/// a stream waits for its work.
#[derive(Debug)]
pub struct Stream(Arc<Shared>);

pub(crate) struct Shared {
    device: Device,
    queue: Option<Queue>,
    state: Mutex<State>,
    changed: Condvar,
}

/// Pieces of work are numbered from 1.
#[derive(Default)]
struct State {
    given: u64,
    /// All up to here are known to have ended.
    ended: u64,
    /// The unfinished ones. The worker takes the first one's job while it runs it.
    jobs: VecDeque<(u64, Option<Job>)>,
    failure: Option<(u64, Arc<Error>)>,
    stats: Stats,
    worker: Option<JoinHandle<()>>,
    is_closed: bool,
}

/// A point in a [`Stream`]. Clones are the same event.
#[derive(Clone)]
pub struct Event(Arc<Point>);

struct Point {
    stream: Arc<Shared>,
    number: OnceLock<u64>,
    moment: Moment,
}

enum Moment {
    Device(Marker),
    Host(OnceLock<Instant>),
}

impl Stream {
    pub(crate) fn new(device: &Device) -> Result<Stream, Error> {
        let (queue, state, changed) = (device.backend.queue()?, Mutex::default(), Condvar::new());
        Ok(Stream(Arc::new(Shared { device: device.clone(), queue, state, changed })))
    }

    pub(crate) fn device(&self) -> &Device {
        &self.0.device
    }

    /// Adds a piece of work, and returns its number. `direct` gives the dispatches that it put on the device's queue, or
    /// `None` if that cannot do it.
    pub(crate) fn give<J: FnOnce(&Shared) -> Result<Stats, Error> + Send + 'static>(
        &self,
        direct: impl FnOnce(&Queue) -> Result<Option<u64>, Error>,
        job: impl FnOnce() -> J,
    ) -> Result<u64, Error> {
        let mut state = lock(&self.0.state);
        let (queue, number) = (self.0.queue.as_ref(), state.given + 1);
        match queue.filter(|_| state.jobs.is_empty() && state.failure.is_none()).map_or(Ok(None), direct)? {
            Some(dispatches) => state.stats.dispatches += dispatches,
            None => {
                if state.worker.is_none() {
                    let shared = self.0.clone();
                    let worker = std::thread::Builder::new().name("wavekit stream".into()).spawn(move || shared.work());
                    let refuse =
                        |error: std::io::Error| Error::NoDevice { name: "a stream".into(), reason: error.to_string() };
                    state.worker = Some(worker.map_err(refuse)?);
                }
                state.jobs.push_back((number, Some(Box::new(job()))));
                self.0.changed.notify_all();
            }
        }
        state.given = number;
        Ok(number)
    }

    /// Adds a copy between two buffers of this device. With a [pinned](Device::pinned) one, that is a copy to or from
    /// the host that a GPU does by itself.
    pub fn copy<T: Pod>(&self, from: &Buffer<T>, to: &Buffer<T>) -> Result<(), Error> {
        to.check_copy_from(from)?;
        if ![from, to].iter().all(|buffer| buffer.span.owner.device().is(self.device())) {
            return Err(Error::OtherDevice { what: "a buffer of the copy".to_owned() });
        }
        let (from, to) = (&from.span, &to.span);
        let job = || {
            let (from, to) = (from.clone(), to.clone());
            move |stream: &Shared| {
                let (from, to) = (from, to);
                stream.device.backend.copy(to.address, from.address, to.bytes).map(|()| Stats::default())
            }
        };
        if to.bytes > 0 {
            let number = self.give(|queue| queue.copy(to.address, from.address, to.bytes).map(|()| Some(0)), job)?;
            [from, to].iter().for_each(|span| span.owner.pending().add(self, number));
        }
        Ok(())
    }

    /// An event that is reached when all that the stream has been given so far has ended.
    pub fn record(&self) -> Result<Event, Error> {
        let moment = self
            .0
            .queue
            .as_ref()
            .map_or(Ok(Moment::Host(OnceLock::new())), |queue| queue.marker().map(Moment::Device))?;
        let point = Arc::new(Point { stream: self.0.clone(), number: OnceLock::new(), moment });
        let job = || {
            let point = point.clone();
            move |_: &Shared| point.mark().map(|()| Stats::default())
        };
        _ = point.number.set(self.give(|_| point.mark().map(|()| Some(0)), job)?);
        Ok(Event(point))
    }

    /// Holds back what the stream is given from now on until `event` is reached. If that fails, so does this stream.
    pub fn wait_for(&self, event: &Event) -> Result<(), Error> {
        let is_recorded = event.0.stream.device.is(self.device()) && matches!(event.0.jobs_are_done(), Some(Ok(())));
        let direct = |queue: &Queue| match &event.0.moment {
            Moment::Device(marker) if is_recorded => queue.wait_for(marker).map(|()| Some(0)),
            _ => Ok(None),
        };
        let event = event.clone();
        self.give(direct, || move |_: &Shared| event.wait().map(|()| Stats::default())).map(drop)
    }

    /// Waits until all that the stream has been given has ended, and gives the sum of what its launches have done since
    /// the last call. That has no time; [`Event::since`] measures it.
    pub fn synchronize(&self) -> Result<Stats, Error> {
        let given = lock(&self.0.state).given;
        self.0.reach(given)?;
        Ok(std::mem::take(&mut lock(&self.0.state).stats))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        _ = self.synchronize();
        let mut state = lock(&self.0.state);
        state.is_closed = true;
        let worker = state.worker.take();
        drop(state);
        self.0.changed.notify_all();
        _ = worker.map(JoinHandle::join);
    }
}

impl State {
    fn has_job_up_to(&self, number: u64) -> bool {
        self.jobs.front().is_some_and(|(first, _)| *first <= number)
    }

    fn outcome(&self, number: u64) -> Result<(), Error> {
        let failure = self.failure.as_ref().filter(|(failed, _)| *failed <= number);
        failure.map_or(Ok(()), |(_, error)| Err(Error::Stream(error.clone())))
    }
}

impl Shared {
    fn wait_while(&self, condition: impl FnMut(&mut State) -> bool) -> MutexGuard<'_, State> {
        self.changed.wait_while(lock(&self.state), condition).unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self) {
        loop {
            let mut state = self.wait_while(|state| state.jobs.is_empty() && !state.is_closed);
            let has_failed = state.failure.is_some();
            let Some((number, Some(job))) = state.jobs.front_mut().map(|(number, job)| (*number, job.take())) else {
                return;
            };
            drop(state);
            let attempt = || {
                self.queue.iter().try_for_each(Queue::synchronize)?;
                if has_failed { Ok(Stats::default()) } else { job(self) }
            };
            // A panic is a bug of ours, but those who wait must still hear of it.
            let outcome =
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(attempt)).unwrap_or(Err(Error::Panicked {}));
            let mut state = lock(&self.state);
            match outcome {
                Ok(stats) => state.stats.add(&stats),
                Err(error) => _ = state.failure.get_or_insert((number, error.into_shared())),
            }
            state.jobs.pop_front();
            state.ended = number;
            self.changed.notify_all();
        }
    }

    /// Waits until the work of this number has ended. On a GPU that may mean waiting for later work too.
    fn reach(&self, number: u64) -> Result<(), Error> {
        let state = self.wait_while(|state| state.has_job_up_to(number));
        let (outcome, has_ended) = (state.outcome(number), state.ended >= number);
        let queued = state.jobs.front().map_or(state.given, |(first, _)| first - 1);
        drop(state);
        if !has_ended {
            self.queue.iter().try_for_each(Queue::synchronize)?;
            let mut state = lock(&self.state);
            state.ended = state.ended.max(queued);
        }
        outcome
    }
}

impl fmt::Debug for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.device.fmt(f)
    }
}

impl Point {
    fn number(&self) -> u64 {
        *self.number.wait()
    }

    fn mark(&self) -> Result<(), Error> {
        match &self.moment {
            Moment::Device(marker) => self.stream.queue.iter().try_for_each(|queue| queue.record(marker)),
            Moment::Host(instant) => Ok(_ = instant.set(Instant::now())),
        }
    }

    /// How the jobs up to here went, unless some are unfinished.
    fn jobs_are_done(&self) -> Option<Result<(), Error>> {
        let state = lock(&self.stream.state);
        (!state.has_job_up_to(self.number())).then(|| state.outcome(self.number()))
    }
}

impl Event {
    /// Waits until it is reached.
    pub fn wait(&self) -> Result<(), Error> {
        let number = self.0.number();
        self.0.stream.wait_while(|state| state.has_job_up_to(number)).outcome(number)?;
        if let Moment::Device(marker) = &self.0.moment { marker.synchronize() } else { Ok(()) }
    }

    /// Whether [`Event::wait`] would return at once.
    pub fn is_reached(&self) -> bool {
        match (self.0.jobs_are_done(), &self.0.moment) {
            (Some(Ok(())), Moment::Device(marker)) => marker.is_reached().unwrap_or(true),
            (outcome, _) => outcome.is_some(),
        }
    }

    /// Waits for both, and gives the time from `earlier` to this one, or zero if it was not earlier. They must be of
    /// one device.
    pub fn since(&self, earlier: &Event) -> Result<Duration, Error> {
        earlier.wait().and_then(|()| self.wait())?;
        match (&self.0.moment, &earlier.0.moment) {
            _ if !self.0.stream.device.is(&earlier.0.stream.device) => {
                Err(Error::OtherDevice { what: "the earlier event".to_owned() })
            }
            (Moment::Device(late), Moment::Device(early)) => late.since(early),
            (Moment::Host(late), Moment::Host(early)) => Ok(late.wait().saturating_duration_since(*early.wait())),
            _ => unreachable!("a device has one kind of event"),
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.0.stream).finish()
    }
}

/// For some memory, the last work on each stream that may touch it.
#[derive(Debug, Default)]
pub(crate) struct Pending(Mutex<SmallVec<[StreamAndNumber; 2]>>);

type StreamAndNumber = (Arc<Shared>, u64);

impl Pending {
    #[inline]
    pub fn add(&self, stream: &Stream, number: u64) {
        let mut list = lock(&self.0);
        if let Some((_, last)) = list.iter_mut().find(|(known, _)| Arc::ptr_eq(known, &stream.0)) {
            *last = number.max(*last);
            return;
        }
        list.retain(|(known, last)| {
            let state = lock(&known.state);
            state.ended < *last || state.outcome(*last).is_err()
        });
        list.push((stream.0.clone(), number));
    }

    pub fn wait_for_queues(&self) {
        lock(&self.0).iter().flat_map(|(stream, _)| &stream.queue).for_each(|queue| _ = queue.synchronize());
    }

    /// A failure is reported once, after which the memory can be looked at as the launch left it.
    pub fn wait(&self) -> Result<(), Error> {
        let (awaited, mut outcome) = (lock(&self.0).clone(), Ok(()));
        for (stream, number) in &awaited {
            outcome = outcome.and(stream.reach(*number));
            lock(&self.0).retain(|(known, last)| !Arc::ptr_eq(known, stream) || last != number);
        }
        outcome
    }
}
