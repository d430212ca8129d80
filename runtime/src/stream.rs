//! Launches that run while the host goes on, and the events that say when they have ended.

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{JoinHandle, ThreadId};
use std::time::{Duration, Instant};

use crate::{Device, Error, Stats};

type Work = Box<dyn FnOnce() -> Result<Stats, Error> + Send>;

/// A queue whose work runs in order. Work on different streams may run at the same time.
///
/// Once something on a stream has failed, nothing later on it runs, and all of that reports the same failure. Dropping
/// a stream waits for its work.
#[derive(Debug)]
pub struct Stream {
    pub(crate) device: Device,
    /// Both are taken when it is dropped.
    queue: Option<Sender<(Work, Event)>>,
    worker: Option<JoinHandle<()>>,
    id: ThreadId,
}

/// A point in a [`Stream`]. Clones are the same event.
#[derive(Clone, Debug)]
pub struct Event(Arc<OnceLock<Outcome>>);

type Outcome = Result<(Stats, Instant), Arc<Error>>;

impl Stream {
    pub(crate) fn new(device: &Device) -> Result<Stream, Error> {
        let (queue, jobs) = mpsc::channel::<(Work, Event)>();
        let run = move || {
            let mut failure: Option<Arc<Error>> = None;
            for (work, event) in jobs {
                // A panic is a bug of ours, but those who wait must still hear of it.
                let attempt =
                    || std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or(Err(Error::Panicked));
                let outcome = failure.clone().map_or_else(|| attempt().map_err(Error::into_shared), Err);
                failure = outcome.as_ref().err().cloned();
                _ = event.0.set(outcome.map(|stats| (stats, Instant::now())));
            }
        };
        let worker = std::thread::Builder::new().name("wavekit stream".to_owned()).spawn(run);
        let worker =
            worker.map_err(|error| Error::NoDevice { name: "a new stream".to_owned(), reason: error.to_string() })?;
        Ok(Stream { device: device.clone(), queue: Some(queue), id: worker.thread().id(), worker: Some(worker) })
    }

    pub(crate) fn push(&self, work: impl FnOnce() -> Result<Stats, Error> + Send + 'static) -> Event {
        let event = Event(Arc::default());
        let queue = self.queue.as_ref().expect("only dropping takes the queue");
        queue.send((Box::new(work), event.clone())).expect("the worker lives as long as its queue");
        event
    }

    /// An event that is reached when all that the stream has been given so far has ended.
    pub fn record(&self) -> Event {
        self.push(|| Ok(Stats::default()))
    }

    /// Holds back what the stream is given from now on until `event` is reached. If that fails, so does this stream.
    pub fn wait_for(&self, event: &Event) {
        let event = event.clone();
        self.push(move || event.wait());
    }

    /// Waits until all that the stream has been given has ended.
    pub fn synchronize(&self) -> Result<(), Error> {
        self.record().wait().map(drop)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.queue = None;
        _ = self.worker.take().map(JoinHandle::join);
    }
}

impl Event {
    fn outcome(&self) -> Result<(Stats, Instant), Error> {
        self.0.wait().clone().map_err(Error::Stream)
    }

    /// Waits until it is reached. For the event of a launch, this gives what the launch did.
    pub fn wait(&self) -> Result<Stats, Error> {
        Ok(self.outcome()?.0)
    }

    /// Whether [`Event::wait`] would return at once.
    pub fn is_reached(&self) -> bool {
        self.0.get().is_some()
    }

    /// Waits for both, and gives the time from `earlier` to this one, or zero if it was not earlier.
    pub fn since(&self, earlier: &Event) -> Result<Duration, Error> {
        Ok(self.outcome()?.1.saturating_duration_since(earlier.outcome()?.1))
    }
}

/// For some memory, the last launch on each stream that may touch it.
#[derive(Debug, Default)]
pub(crate) struct Pending(Mutex<Vec<(ThreadId, Event)>>);

impl Pending {
    fn lock(&self) -> MutexGuard<'_, Vec<(ThreadId, Event)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, stream: &Stream, event: &Event) {
        let mut events = self.lock();
        events.retain(|(id, old)| *id != stream.id && !matches!(old.0.get(), Some(Ok(_))));
        events.push((stream.id, event.clone()));
    }

    /// A failure is reported once, after which the memory can be looked at as the launch left it.
    pub fn wait(&self) -> Result<(), Error> {
        let events = self.lock().clone();
        let outcomes: Vec<_> = events.iter().map(|(_, event)| event.wait()).collect();
        self.lock().retain(|(_, event)| !events.iter().any(|(_, awaited)| Arc::ptr_eq(&event.0, &awaited.0)));
        outcomes.into_iter().try_for_each(|outcome| outcome.map(drop))
    }
}
