//! Work that runs while the host goes on, and the events that say when it has ended.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bytemuck::Pod;
use wavekit_report::streams::Clock;

use crate::backend::{Marker, Queue};
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Error;
use crate::options::Stats;
use crate::timeline::{Timeline, Work};

/// A queue whose work runs in order. Work on different streams may run at the same time.
///
/// Once something on a stream has failed, nothing later on it runs, and all of that reports the
/// same failure. Dropping a stream waits for its work.
#[derive(Debug)]
pub struct Stream(Arc<Timeline>);

/// A point in a [`Stream`]. Clones are the same event.
#[derive(Clone)]
pub struct Event(Arc<Point>);

struct Point {
    timeline: Arc<Timeline>,
    /// Among the timeline's work.
    number: OnceLock<u64>,
    moment: Moment,
    /// Its place in the order of the streams, where the device keeps that.
    clock: Option<Clock>,
}

enum Moment {
    Device(Box<dyn Marker>),
    Host(OnceLock<Instant>),
}

impl Device {
    /// A new stream, with nothing on it.
    pub fn stream(&self) -> Result<Stream, Error> {
        Timeline::new(self).map(Stream)
    }
}

impl Stream {
    pub(crate) fn device(&self) -> &Device {
        &self.0.device
    }

    pub(crate) fn timeline(&self) -> &Arc<Timeline> {
        &self.0
    }

    /// Adds a copy between two buffers of this device. With a [pinned](Device::pinned) one, that is
    /// a copy to or from the host that a GPU does by itself.
    pub fn copy<T: Pod>(&self, from: &Buffer<T>, to: &Buffer<T>) -> Result<(), Error> {
        to.check_copy_from(from)?;
        let spans @ [from, to] = [&from.span, &to.span];
        if !spans
            .iter()
            .all(|span| span.owner.device().is(self.device()))
        {
            return Err(Error::OtherDevice {
                what: "a buffer of the copy".to_owned(),
            });
        }
        if to.bytes == 0 {
            return Ok(());
        }
        let direct = |queue: &dyn Queue| {
            queue
                .copy(to.address, from.address, to.bytes)
                .map(|()| true)
        };
        let job = || {
            // The job keeps both buffers alive.
            let spans = spans.map(Clone::clone);
            let turn = self.0.turn(None);
            move || {
                let [from, to] = &spans;
                turn.as_ref().inspect(|turn| turn.start());
                let backend = &to.owner.device().backend;
                backend.copy(to.address, from.address, to.bytes)?;
                turn.map_or(Ok(()), |turn| {
                    turn.compare_copy(from.addresses(), to.addresses())
                })?;
                Ok(Stats::default())
            }
        };
        let number = self.0.add(Work::Other, direct, job)?;
        spans
            .iter()
            .for_each(|span| span.owner.pending().add(&self.0, number));
        Ok(())
    }

    /// An event that is reached when all that the stream has been given so far has ended.
    pub fn record(&self) -> Result<Event, Error> {
        let moment = match &self.0.queue {
            Some(queue) => Moment::Device(queue.marker()?),
            None => Moment::Host(OnceLock::new()),
        };
        let point = Arc::new(Point {
            timeline: self.0.clone(),
            number: OnceLock::new(),
            moment,
            clock: self.0.clock(),
        });
        let job = || {
            let point = point.clone();
            move || point.mark().map(|()| Stats::default())
        };
        _ = point.number.set(
            self.0
                .add(Work::Other, |_| point.mark().map(|()| true), job)?,
        );
        Ok(Event(point))
    }

    /// Holds back what the stream is given from now on until `event` is reached. If that fails, so
    /// does this stream.
    pub fn wait_for(&self, event: &Event) -> Result<(), Error> {
        let is_of_device = event.0.timeline.device.is(self.device());
        match &event.0.clock {
            Some(time) if is_of_device => {
                _ = self
                    .0
                    .with_order(|order, stream| order.stream_waits(stream, time))
            }
            // The order cannot be followed through another device, and may lead back from there.
            _ => {
                event.0.tell_order_of_wait();
                self.0.with_order(|order, _| order.host_waits_for_all());
            }
        }
        let is_recorded = is_of_device && matches!(event.0.outcome_of_jobs(), Some(Ok(())));
        let direct = |queue: &dyn Queue| match &event.0.moment {
            Moment::Device(marker) if is_recorded => queue.wait_for(&**marker).map(|()| true),
            _ => Ok(false),
        };
        let event = event.clone();
        self.0
            .add(Work::Other, direct, || {
                move || event.0.wait().map(|()| Stats::default())
            })
            .map(drop)
    }

    /// Waits until all that the stream has been given has ended, and gives the sum of what its
    /// launches have done since the last call. That has no time; [`Event::since`] measures it.
    pub fn synchronize(&self) -> Result<Stats, Error> {
        self.0.synchronize()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Point {
    fn number(&self) -> u64 {
        *self.number.wait()
    }

    fn mark(&self) -> Result<(), Error> {
        match &self.moment {
            Moment::Device(marker) => self
                .timeline
                .queue
                .iter()
                .try_for_each(|queue| queue.record(&**marker)),
            Moment::Host(instant) => Ok(_ = instant.set(Instant::now())),
        }
    }

    fn wait(&self) -> Result<(), Error> {
        self.timeline.wait_for_jobs(self.number())?;
        if let Moment::Device(marker) = &self.moment {
            marker.synchronize()
        } else {
            Ok(())
        }
    }

    /// What the host submits from now on comes after it.
    fn tell_order_of_wait(&self) {
        if let Some(time) = &self.clock {
            self.timeline.with_order(|order, _| order.host_waits(time));
        }
    }

    fn outcome_of_jobs(&self) -> Option<Result<(), Error>> {
        self.timeline.outcome_of_jobs(self.number())
    }
}

impl Event {
    /// Waits until it is reached.
    pub fn wait(&self) -> Result<(), Error> {
        let outcome = self.0.wait();
        self.0.tell_order_of_wait();
        outcome
    }

    /// Whether [`Event::wait`] would return at once.
    pub fn is_reached(&self) -> bool {
        let is_reached = match (self.0.outcome_of_jobs(), &self.0.moment) {
            (Some(Ok(())), Moment::Device(marker)) => marker.is_reached().unwrap_or(true),
            (outcome, _) => outcome.is_some(),
        };
        if is_reached {
            self.0.tell_order_of_wait();
        }
        is_reached
    }

    /// Waits for both, and gives the time from `earlier` to this one, or zero if it was not
    /// earlier. They must be of one device.
    pub fn since(&self, earlier: &Event) -> Result<Duration, Error> {
        earlier.wait().and_then(|()| self.wait())?;
        match (&self.0.moment, &earlier.0.moment) {
            _ if !self.0.timeline.device.is(&earlier.0.timeline.device) => {
                Err(Error::OtherDevice {
                    what: "the earlier event".to_owned(),
                })
            }
            (Moment::Device(late), Moment::Device(early)) => late.since(&**early),
            (Moment::Host(late), Moment::Host(early)) => {
                Ok(late.wait().saturating_duration_since(*early.wait()))
            }
            _ => unreachable!("a device has one kind of event"),
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.0.timeline).finish()
    }
}
