//! The order among an emulated device's streams, for the check `race` and for seeds.
//!
//! Each launch or copy takes a [`Turn`] as it is submitted. Work that is checked waits for all that was
//! submitted earlier before it compares their accesses, so a race is always the failure of the later
//! one. Under a seed it waits before it runs, so that the program repeats.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};
use wavekit_emulator::{Checks, Memory};
use wavekit_report::Finding;
use wavekit_report::streams::{Accesses, Clock, StreamHistory, StreamOrder, Submitted, Ticket};

use crate::error::{Error, Fault};
use crate::options::LaunchOptions;

/// Earlier work may be a kernel that waits for a later one. After this long, none is waited for again.
const PATIENCE: Duration = Duration::from_secs(10);

/// The stream of the launches that the host runs and waits for.
pub const HOST_STREAM: usize = 0;

pub struct Ordering {
    memory: Memory,
    state: Mutex<State>,
    turn_ended: Condvar,
}

#[derive(Default)]
struct State {
    order: StreamOrder,
    history: StreamHistory,
    /// What any launch so far has asked for. Copies have no options, and follow this.
    asked: Manner,
    is_impatient: bool,
}

#[derive(Clone, Copy, Default)]
struct Manner {
    checks_races: bool,
    is_seeded: bool,
}

/// One launch or copy, from when it is submitted until it has ended.
pub struct Turn {
    ordering: Arc<Ordering>,
    /// Until it is dropped.
    ticket: Option<Arc<Ticket>>,
    manner: Manner,
}

impl Ordering {
    pub fn new(memory: Memory) -> Arc<Ordering> {
        let mut state = State::default();
        assert_eq!(state.order.add_stream(), HOST_STREAM);
        Arc::new(Ordering {
            memory,
            state: Mutex::new(state),
            turn_ended: Condvar::new(),
        })
    }

    pub fn with_order<R>(&self, work: impl FnOnce(&mut StreamOrder) -> R) -> R {
        let State { order, history, .. } = &mut *self.state.lock();
        let result = work(order);
        if !history.is_empty() {
            history.forget(&order.horizon());
        }
        result
    }

    pub fn host_waits(&self, time: &Clock) {
        self.with_order(|order| order.host_waits(time));
    }

    /// `options` are those of a launch.
    pub fn submit(self: &Arc<Self>, stream: usize, options: Option<&LaunchOptions>) -> Turn {
        let mut state = self.state.lock();
        let manner = options.map_or(state.asked, |options| Manner {
            checks_races: options.checks.contains(Checks::RACE),
            is_seeded: options.seed.is_some(),
        });
        state.asked.checks_races |= manner.checks_races;
        state.asked.is_seeded |= manner.is_seeded;
        Turn {
            ordering: self.clone(),
            ticket: Some(state.order.submit(stream)),
            manner,
        }
    }
}

impl Turn {
    fn ticket(&self) -> &Ticket {
        self.ticket.as_ref().expect("it has not been dropped")
    }

    fn lock_after_earlier_work(&self, waits: bool) -> MutexGuard<'_, State> {
        let mut state = self.ordering.state.lock();
        while waits && !state.is_impatient && state.order.has_earlier_work(self.ticket()) {
            let waited = self.ordering.turn_ended.wait_for(&mut state, PATIENCE);
            state.is_impatient |= waited.timed_out();
        }
        state
    }

    /// Comes before the work runs.
    pub fn start(&self) {
        drop(self.lock_after_earlier_work(self.manner.is_seeded));
    }

    /// The host has waited for the work.
    pub fn join(&self) {
        self.ordering.host_waits(&self.ticket().clock);
    }

    /// The races of these accesses with the work of other streams.
    pub fn compare(&self, accesses: Accesses) -> Vec<Finding> {
        let work = Submitted {
            ticket: self.ticket().clone(),
            stack: None,
            accesses,
            // The host can read a buffer only once its launches have ended.
            host_flags: Vec::new(),
        };
        let mut state = self.lock_after_earlier_work(self.manner.checks_races);
        // No address is used twice, so the arguments alone say which memory is the program's.
        let races = state.history.add(work, &self.ordering.memory, &|_| None);
        match self.manner.checks_races {
            true => races,
            false => Vec::new(),
        }
    }

    /// Fails if the copy races.
    pub fn compare_copy(&self, from: Range<u64>, to: Range<u64>) -> Result<(), Error> {
        Fault::of_findings(self.compare(Accesses::Transfer {
            call: "Stream::copy",
            read: vec![from],
            written: vec![to],
        }))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let _state = self.ordering.state.lock();
        self.ticket = None;
        self.ordering.turn_ended.notify_all();
    }
}
