//! Which work of streams happens before which.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

/// A vector clock: for each stream, how many of its pieces of work are known to have ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Clock(Vec<u64>);

impl Clock {
    fn get(&self, stream: usize) -> u64 {
        self.0.get(stream).copied().unwrap_or(0)
    }

    pub fn join(&mut self, other: &Clock) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        for (own, &other) in self.0.iter_mut().zip(&other.0) {
            *own = other.max(*own);
        }
    }

    fn meet(&mut self, other: &Clock) {
        for (stream, own) in self.0.iter_mut().enumerate() {
            *own = other.get(stream).min(*own);
        }
    }

    /// Whether the work has ended by this time.
    pub fn covers(&self, work: &Ticket) -> bool {
        self.get(work.stream) >= work.clock.get(work.stream)
    }
}

/// The place of one launch or copy in the order.
#[derive(Clone, Debug)]
pub struct Ticket {
    pub stream: usize,
    /// The time at its end.
    pub clock: Clock,
    /// Counts the work of all streams, as it is submitted.
    pub serial: u64,
}

impl Ticket {
    pub fn is_ordered_with(&self, other: &Ticket) -> bool {
        self.clock.covers(other) || other.clock.covers(self)
    }
}

#[derive(Default)]
struct Stream {
    clock: Clock,
    /// A ticket is dropped once its work has ended and has been compared.
    unfinished: VecDeque<Weak<Ticket>>,
}

/// The streams of one device or process, which are numbered from 0.
///
/// The host counts as one thread, since the locks between its threads cannot be seen. So what one of
/// them has waited for comes before all that any submits afterwards.
#[derive(Default)]
pub struct StreamOrder {
    streams: Vec<Stream>,
    /// The numbers of destroyed streams, which keep clocks short by being used again.
    unused: Vec<usize>,
    host: Clock,
    submitted: u64,
}

impl StreamOrder {
    pub fn add_stream(&mut self) -> usize {
        self.unused.pop().unwrap_or_else(|| {
            self.streams.push(Stream::default());
            self.streams.len() - 1
        })
    }

    /// The host waits for its work.
    pub fn remove_stream(&mut self, stream: usize) {
        self.host_waits_for_stream(stream);
        self.unused.push(stream);
    }

    /// Adds a piece of work to the stream.
    pub fn submit(&mut self, stream: usize) -> Arc<Ticket> {
        let mut clock = self.record(stream);
        clock.0.resize(clock.0.len().max(stream + 1), 0);
        clock.0[stream] += 1;
        let own = &mut self.streams[stream];
        own.clock.clone_from(&clock);
        let ticket = Arc::new(Ticket {
            stream,
            clock,
            serial: self.submitted,
        });
        own.forget_finished();
        own.unfinished.push_back(Arc::downgrade(&ticket));
        self.submitted += 1;
        ticket
    }

    /// The [`Ticket::serial`] of the next piece of work.
    pub fn next_serial(&self) -> u64 {
        self.submitted
    }

    /// The time of an event that is recorded in the stream now.
    pub fn record(&self, stream: usize) -> Clock {
        let mut clock = self.streams[stream].clock.clone();
        clock.join(&self.host);
        clock
    }

    pub fn stream_waits(&mut self, stream: usize, event: &Clock) {
        self.streams[stream].clock.join(event);
    }

    pub fn host_waits(&mut self, event: &Clock) {
        self.host.join(event);
    }

    pub fn host_waits_for_stream(&mut self, stream: usize) {
        self.host.join(&self.streams[stream].clock);
    }

    pub fn host_waits_for_all(&mut self) {
        (0..self.streams.len()).for_each(|stream| self.host_waits_for_stream(stream));
    }

    /// Whether work that was submitted before this piece is unfinished.
    pub fn has_earlier_work(&mut self, work: &Ticket) -> bool {
        let mut oldest = self.streams.iter_mut().filter_map(Stream::oldest);
        oldest.any(|other| other.serial < work.serial)
    }

    /// What this covers comes before all work that is unfinished or yet to be submitted.
    pub fn horizon(&mut self) -> Clock {
        let mut horizon = self.host.clone();
        for oldest in self.streams.iter_mut().filter_map(Stream::oldest) {
            horizon.meet(&oldest.clock);
        }
        horizon
    }
}

impl Stream {
    fn forget_finished(&mut self) {
        while (self.unfinished.front()).is_some_and(|ticket| ticket.strong_count() == 0) {
            self.unfinished.pop_front();
        }
    }

    fn oldest(&mut self) -> Option<Arc<Ticket>> {
        self.forget_finished();
        self.unfinished.iter().find_map(Weak::upgrade)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_orders_only_what_came_before_it() {
        let mut order = StreamOrder::default();
        let [first, second, third] = [(); 3].map(|()| order.add_stream());
        let before = order.submit(first);
        let event = order.record(first);
        let after = order.submit(first);
        order.stream_waits(second, &event);
        let relayed = order.record(second);
        order.stream_waits(third, &relayed);
        let waiting = order.submit(third);
        assert!(waiting.is_ordered_with(&before) && !waiting.is_ordered_with(&after));
    }

    #[test]
    fn unfinished_work_holds_the_horizon_back() {
        let mut order = StreamOrder::default();
        let [first, second] = [(); 2].map(|()| order.add_stream());
        let finished = Ticket::clone(&order.submit(first));
        let running = order.submit(second);
        order.host_waits_for_stream(first);
        assert!(!order.horizon().covers(&finished));
        drop(running);
        assert!(order.horizon().covers(&finished));
    }
}
