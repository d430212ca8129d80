//! What the program has asked of HIP, which a kernel driver cannot see: its streams, its buffers, and
//! the call that each packet comes from.
//!
//! HIP writes a call's packets on the calling thread, before the call returns. So while a thread is in
//! a wrapped function, the packets that it reserves are that call's.

mod buffers;
pub mod call;
mod stack;
mod streams;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use wavekit_emulator::{AccessKind, Footprint, Memory};
use wavekit_report::streams::{Accesses, StreamHistory, Submitted, Ticket};
use wavekit_report::{CheckFilter, Finding, HostFrame, HostStack};

pub use buffers::Buffer;
use buffers::Buffers;
pub use stack::Stack;
use streams::Streams;

/// A launch or a copy, from its call until its last packet has been retired.
pub struct Submission {
    pub stack: Arc<Stack>,
    pub ticket: Arc<Ticket>,
}

#[derive(Default)]
pub struct Host {
    pub state: Mutex<State>,
    /// Apart from the state, since comparing takes long and names stacks.
    history: Mutex<StreamHistory>,
    /// By the address of a queue's record and the index of a packet.
    packets: Mutex<HashMap<(u64, u64), Arc<Submission>>>,
}

#[derive(Default)]
pub struct State {
    pub streams: Streams,
    pub buffers: Buffers,
    /// While a graph is being captured, calls only describe work.
    pub captures: u32,
    /// The program orders its streams in some way that is not followed.
    pub has_unknown_order: bool,
    /// Of the last launch or copy.
    pub last_stream: Option<call::Stream>,
}

impl Host {
    pub fn claim_packets(&self, queue: u64, indices: Range<u64>, submission: &Arc<Submission>) {
        (self.packets.lock()).extend(indices.map(|index| ((queue, index), submission.clone())));
    }

    /// The launch that has written this packet, if it went through a wrapped function.
    pub fn submission_of(&self, queue: u64, index: u64) -> Option<Arc<Submission>> {
        self.packets.lock().get(&(queue, index)).cloned()
    }

    pub fn retire_packet(&self, queue: u64, index: u64) {
        self.packets.lock().remove(&(queue, index));
    }

    /// The races of these accesses with the work of other streams.
    pub fn compare(
        &self,
        submission: &Submission,
        accesses: Accesses,
        memory: &Memory,
    ) -> Vec<Finding> {
        let mut state = self.state.lock();
        if state.has_unknown_order {
            return Vec::new();
        }
        let horizon = state.streams.order.horizon();
        let can_signal = state.buffers.has_any_of_host() && state.streams.are_several();
        drop(state);
        let flags = |access| match &accesses {
            Accesses::Launch(launch) if can_signal => self.flags_of_host(&launch.footprint, access),
            _ => Vec::new(),
        };
        // It may wait for the host, and so come after anything.
        if !flags(AccessKind::Atomic).is_empty() {
            self.state
                .lock()
                .streams
                .order
                .host_waits(&submission.ticket.clock);
            return Vec::new();
        }
        let host_flags = flags(AccessKind::Write);
        let work = Submitted {
            ticket: Ticket::clone(&submission.ticket),
            stack: Some(submission.stack.clone()),
            accesses,
            host_flags,
        };
        let allocated_at = |address| Some(self.state.lock().buffers.at(address)?.first_work);
        let mut history = self.history.lock();
        history.forget(&horizon);
        history.add(work, memory, &allocated_at)
    }

    /// What may be flags in the host's memory, among a launch's accesses of one kind. A flag is told
    /// from data only by its size, since an atomic store may look like a plain one.
    fn flags_of_host(&self, footprint: &Footprint, access: AccessKind) -> Vec<Range<u64>> {
        const LARGEST_FLAG: u64 = 64;
        let extents = footprint.extents(access);
        let buffers = &self.state.lock().buffers;
        let is_flag = |bytes: &Range<u64>| {
            (access == AccessKind::Atomic || bytes.end - bytes.start <= LARGEST_FLAG)
                && buffers
                    .at(bytes.start)
                    .is_some_and(|buffer| buffer.is_of_host)
        };
        extents
            .into_iter()
            .map(|extent| extent.addresses)
            .filter(is_flag)
            .collect()
    }

    /// Where the buffer with this address was allocated, and where it was freed.
    pub fn buffer_stacks(&self, address: u64) -> Option<[Vec<HostFrame>; 2]> {
        let state = self.state.lock();
        let buffer = state.buffers.at(address)?;
        let stacks = [Some(buffer.allocated.clone()), buffer.freed.clone()];
        drop(state);
        Some(stacks.map(|stack| stack.map(|stack| stack.frames()).unwrap_or_default()))
    }

    pub fn leaks(&self, filter: &CheckFilter) -> Vec<Finding> {
        let unfreed = self.state.lock().buffers.unfreed();
        buffers::leaks(unfreed, filter)
    }
}
