//! HIP's streams and events, and the order that they give to work.
//!
//! The packets in the hardware queues cannot show it. HIP puts several streams on one queue, and leaves
//! a wait out if the event happens to have been reached.

use std::collections::HashMap;
use std::sync::Arc;

use wavekit_report::streams::{Clock, StreamOrder, Ticket};

use super::call::{Stream, Word};

const NULL_STREAM: usize = 0;

#[derive(Clone, Copy)]
struct Known {
    number: usize,
    /// Whether it and the null stream wait for each other.
    is_blocking: bool,
}

/// All GPUs share one null stream here, which orders more than HIP does and never less.
pub struct Streams {
    pub order: StreamOrder,
    known: HashMap<Stream, Known>,
    events: HashMap<Word, Clock>,
}

impl Default for Streams {
    fn default() -> Streams {
        let mut streams = Streams {
            order: StreamOrder::default(),
            known: HashMap::new(),
            events: HashMap::new(),
        };
        assert_eq!(streams.find(Stream::Null).number, NULL_STREAM);
        streams
    }
}

impl Streams {
    fn find(&mut self, stream: Stream) -> Known {
        *self.known.entry(stream).or_insert_with(|| Known {
            number: self.order.add_stream(),
            is_blocking: true,
        })
    }

    pub fn are_several(&self) -> bool {
        self.known.len() > 1
    }

    pub fn create(&mut self, stream: Stream, is_blocking: bool) {
        self.destroy(stream);
        let number = self.order.add_stream();
        self.known.insert(
            stream,
            Known {
                number,
                is_blocking,
            },
        );
    }

    /// HIP waits for its work.
    pub fn destroy(&mut self, stream: Stream) {
        if stream != Stream::Null
            && let Some(known) = self.known.remove(&stream)
        {
            self.order.remove_stream(known.number);
        }
    }

    /// The stream's number, once it has waited for what it does without being asked.
    fn enter(&mut self, stream: Stream) -> usize {
        let Known {
            number,
            is_blocking,
        } = self.find(stream);
        let mut wait_for = |other: usize| {
            let time = self.order.record(other);
            self.order.stream_waits(number, &time);
        };
        if number == NULL_STREAM {
            let blocking = self.known.values().filter(|known| known.is_blocking);
            blocking.for_each(|known| wait_for(known.number));
        } else if is_blocking {
            wait_for(NULL_STREAM);
        }
        number
    }

    pub fn submit(&mut self, stream: Stream) -> Arc<Ticket> {
        let number = self.enter(stream);
        self.order.submit(number)
    }

    pub fn record(&mut self, event: Word, stream: Stream) {
        if event != 0 {
            let number = self.enter(stream);
            self.events.insert(event, self.order.record(number));
        }
    }

    pub fn destroy_event(&mut self, event: Word) {
        self.events.remove(&event);
    }

    /// A wait for an event that has not been recorded does nothing.
    pub fn stream_waits(&mut self, stream: Stream, event: Word) {
        let number = self.enter(stream);
        if let Some(time) = self.events.get(&event) {
            self.order.stream_waits(number, time);
        }
    }

    pub fn host_waits_for_event(&mut self, event: Word) {
        if let Some(time) = self.events.get(&event) {
            self.order.host_waits(time);
        }
    }

    pub fn host_waits_for_stream(&mut self, stream: Stream) {
        let number = self.enter(stream);
        self.order.host_waits_for_stream(number);
    }
}
