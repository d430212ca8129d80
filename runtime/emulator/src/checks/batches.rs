//! Puts what the threads find into the order in which one thread would have found it.
//!
//! A thread runs a *batch* of neighbouring groups, and collects their findings and a log of their
//! accesses to global memory. Batches are *committed* in order: the log goes into the dispatch's
//! history, and the findings join the others. A batch that ends early waits in a queue, and is
//! committed by the thread that commits the one before.
//!
//! What an atomic returns depends on the order of groups. So a batch waits before such an access,
//! until it is the *head*: the first that has not been committed.
//!
//! A group may wait for a later one, which must then not wait for it. Once a group is seen to spin,
//! the order is given up. Waves then hold the history for a turn at a time, so that it has the
//! accesses in the order in which they took effect.

use super::races::{DeviceHistory, Heard, Log};
use super::reporter::Findings;
use crate::fault::FaultKind;
use crate::launch::Launch;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// A thread waits for the earlier batches when its own log, or all that are queued, grow beyond this.
const LONGEST_LOG_BYTES: usize = 16 << 20;
/// What a queued batch is taken to hold beside its log.
const BATCH_BYTES: usize = 1 << 10;
/// How often a thread gives way before it sleeps. Waking it would take longer than most waits.
const YIELDS_BEFORE_SLEEP: usize = 256;

/// What the threads of one dispatch share.
#[derive(Default)]
pub struct Sequence {
    /// Where the head starts, in the order of groups. It changes only while `queue` is locked.
    head: AtomicU64,
    queue: Mutex<Queue>,
    queue_changed: Condvar,
    committed: Mutex<Committed>,
    is_unordered: AtomicBool,
    has_listeners: AtomicBool,
    has_used_heap: AtomicBool,
}

#[derive(Default)]
struct Queue {
    /// By their first places.
    finished: BTreeMap<u64, Finished>,
    bytes: usize,
    /// Batches that have started in order, and may have accesses that are not in the history.
    in_order: usize,
    spare_logs: Vec<Log>,
}

#[derive(Default)]
pub struct Committed {
    pub history: DeviceHistory,
    pub findings: Findings,
    /// A batch has faulted, and one thread would not have come to the later ones.
    is_closed: bool,
}

struct Finished {
    end: u64,
    log: Log,
    findings: Findings,
    ran_ahead: bool,
    has_faulted: bool,
}

impl Sequence {
    pub fn into_committed(self) -> Committed {
        self.committed.into_inner()
    }

    pub fn is_unordered(&self) -> bool {
        self.is_unordered.load(Ordering::Acquire)
    }

    /// Whether groups have had to wait for their place in the order.
    pub fn has_listeners(&self) -> bool {
        self.has_listeners.load(Ordering::Relaxed)
    }

    fn is_head(&self, place: u64) -> bool {
        self.head.load(Ordering::Acquire) == place
    }

    /// Waits until the batch at `place` is the head, or the order is given up.
    fn wait_for(&self, place: u64) {
        let may_go_on = || self.is_head(place) || self.is_unordered();
        for _ in 0..YIELDS_BEFORE_SLEEP {
            if may_go_on() {
                return;
            }
            std::thread::yield_now();
        }
        self.queue_changed
            .wait_while(&mut self.queue.lock(), |_| !may_go_on());
    }

    fn commit(&self, launch: &Launch, batch: &mut Finished) -> Result<(), FaultKind> {
        let Committed {
            history,
            findings,
            is_closed,
        } = &mut *self.committed.lock();
        if *is_closed {
            batch.log.clear();
            return Ok(());
        }
        *is_closed = batch.has_faulted && !self.is_unordered();
        findings.merge(std::mem::take(&mut batch.findings));
        history
            .add(launch, &mut batch.log, batch.ran_ahead, findings)
            .map(drop)
    }

    /// Commits the queued batches whose turn has come.
    fn drain(&self, launch: &Launch, queue: &mut MutexGuard<Queue>) -> Result<(), FaultKind> {
        let mut result = Ok(());
        while let Some(first) = queue.finished.first_entry()
            && (self.is_head(*first.key()) || self.is_unordered())
        {
            let mut batch = first.remove();
            let bytes = BATCH_BYTES + batch.log.bytes();
            result = result.and(MutexGuard::unlocked(queue, || {
                self.commit(launch, &mut batch)
            }));
            self.head.store(batch.end, Ordering::Release);
            queue.bytes -= bytes;
            queue.in_order -= 1;
            queue.spare_logs.push(batch.log);
            self.queue_changed.notify_all();
        }
        result
    }
}

/// The batch that one thread is running.
pub struct Batch<'a> {
    sequence: &'a Sequence,
    launch: &'a Launch,
    places: Range<u64>,
    pub log: Log,
    /// Whether the log may have accesses from before the batch was the head.
    ran_ahead: bool,
    /// Whether the queue counts it as one in order.
    is_in_order: bool,
    /// From when a wave needs the history until its turn ends.
    held: Option<MutexGuard<'a, Committed>>,
}

/// After a panic, the other threads must not wait for this one.
impl Drop for Batch<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.held = None;
            let mut queue = self.sequence.queue.lock();
            self.sequence.is_unordered.store(true, Ordering::Release);
            queue.finished.clear();
            queue.in_order = 0;
            self.sequence.queue_changed.notify_all();
        }
    }
}

impl<'a> Batch<'a> {
    pub fn new(sequence: &'a Sequence, launch: &'a Launch) -> Batch<'a> {
        Batch {
            sequence,
            launch,
            places: 0..0,
            log: Log::default(),
            ran_ahead: false,
            is_in_order: false,
            held: None,
        }
    }

    pub fn start(&mut self, places: Range<u64>) {
        let mut queue = self.sequence.queue.lock();
        self.is_in_order = !self.sequence.is_unordered();
        if self.is_in_order {
            queue.in_order += 1;
        }
        self.ran_ahead = self.is_in_order && !self.sequence.is_head(places.start);
        self.places = places;
    }

    /// `findings` are the batch's own. An error may be that of another batch.
    pub fn finish(&mut self, findings: Findings, has_faulted: bool) -> Result<(), FaultKind> {
        let sequence = self.sequence;
        let mut batch = Finished {
            end: self.places.end,
            log: std::mem::take(&mut self.log),
            findings,
            ran_ahead: self.ran_ahead,
            has_faulted,
        };
        if !self.is_in_order {
            return sequence.commit(self.launch, &mut batch);
        }
        let mut queue = sequence.queue.lock();
        queue.bytes += BATCH_BYTES + batch.log.bytes();
        queue.finished.insert(self.places.start, batch);
        let result = sequence.drain(self.launch, &mut queue);
        // The head's thread must not wait, since only it can make room.
        let is_queued = |queue: &Queue| queue.finished.contains_key(&self.places.start);
        sequence.queue_changed.wait_while(&mut queue, |queue| {
            queue.bytes > LONGEST_LOG_BYTES && is_queued(queue)
        });
        self.log = queue.spare_logs.pop().unwrap_or_default();
        result
    }

    /// Whether the log should be flushed now.
    #[inline]
    pub fn is_due(&self) -> bool {
        self.held.is_some() || self.log.bytes() > LONGEST_LOG_BYTES
    }

    /// Takes the history for the rest of the turn, as soon as that is allowed.
    pub fn hold(&mut self, findings: &mut Findings) -> Result<&mut DeviceHistory, FaultKind> {
        if self.held.is_none() {
            self.sequence.wait_for(self.places.start);
            if self.sequence.is_unordered() {
                self.leave_order(findings)?;
            }
        }
        Ok(&mut self
            .held
            .get_or_insert_with(|| self.sequence.committed.lock())
            .history)
    }

    pub fn release(&mut self) {
        self.held = None;
    }

    /// Empties the log into the history. Gives that, and what the last access's wave has heard.
    pub fn flush(&mut self, findings: &mut Findings) -> Result<(&DeviceHistory, Heard), FaultKind> {
        self.hold(findings)?;
        let history = &mut self.held.as_mut().expect("it has been taken").history;
        let heard = history.add(
            self.launch,
            &mut self.log,
            std::mem::take(&mut self.ran_ahead),
            findings,
        )?;
        Ok((history, heard))
    }

    /// For a batch whose group spins, between turns.
    pub fn give_up_order(&mut self, findings: &mut Findings) -> Result<(), FaultKind> {
        let sequence = self.sequence;
        if sequence.is_unordered() {
            return Ok(());
        }
        let flushed = self.flush(findings).map(drop);
        self.release();
        let mut queue = sequence.queue.lock();
        sequence.is_unordered.store(true, Ordering::Release);
        sequence.queue_changed.notify_all();
        flushed.and(sequence.drain(self.launch, &mut queue))
    }

    /// Whether the order has been given up, and this batch has yet to follow.
    pub fn is_leaving_order(&self) -> bool {
        self.is_in_order && self.sequence.is_unordered()
    }

    /// Flushes the log, and waits until every thread has done so.
    fn leave_order(&mut self, findings: &mut Findings) -> Result<(), FaultKind> {
        let sequence = self.sequence;
        let ran_ahead = std::mem::take(&mut self.ran_ahead);
        let flushed =
            sequence
                .committed
                .lock()
                .history
                .add(self.launch, &mut self.log, ran_ahead, findings);
        let mut queue = sequence.queue.lock();
        if std::mem::take(&mut self.is_in_order) {
            queue.in_order -= 1;
            sequence.queue_changed.notify_all();
        }
        sequence
            .queue_changed
            .wait_while(&mut queue, |queue| queue.in_order > 0);
        flushed.map(drop)
    }

    pub fn note_listener(&self) {
        if !self.sequence.has_listeners() {
            self.sequence.has_listeners.store(true, Ordering::Relaxed);
        }
    }

    pub fn note_use_of_heap(&self) {
        self.sequence.has_used_heap.store(true, Ordering::Relaxed);
    }

    /// Whether the dispatch has called ROCm's `malloc` or `free`.
    pub fn has_used_heap(&self) -> bool {
        self.sequence.has_used_heap.load(Ordering::Relaxed)
    }
}
