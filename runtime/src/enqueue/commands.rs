//! The commands that have not completed, and what each of them waits for. Nothing here touches the
//! device.

use std::collections::{BTreeSet, HashMap};
use std::ops::{Index, IndexMut, Range};
use std::time::Duration;

use smallvec::SmallVec;
use wavekit_formats::DispatchPacket;

use super::opencl::EventId;

/// Used again once its command has completed.
pub type CommandId = usize;

/// A launch or a marker. It completes when it has run and all that it enqueued has completed.
#[derive(Default)]
pub struct Command {
    /// Its index in the program. A marker has none.
    pub kernel: Option<usize>,
    pub packet: DispatchPacket,
    /// The launch that enqueued it, which only the host's own launch lacks.
    pub parent: Option<CommandId>,
    pub depth: u32,
    /// As the device wrote them. They are taken when it starts.
    pub arguments: Vec<u8>,
    /// Whether HIP's kernel launched it into the stream of tail launches.
    pub is_tail: bool,
    /// Where OpenCL's kernel enqueued it.
    pub queue: usize,
    pub slot: u32,
    /// The event that completes with it.
    pub event: Option<EventId>,
    pub wait_list: Vec<EventId>,
    /// The commands that wait for it to complete.
    pub followers: SmallVec<[CommandId; 2]>,
    /// The events and commands that it still waits for.
    pub blockers: u32,
    pub unfinished_children: u32,
    /// Whether an event that it waited for has failed, so that it must not run.
    pub has_failed: bool,
    /// When it started and ended, counted from the host's launch.
    pub times: Range<Duration>,
    /// Its place in the trace, if there is one, and its parent's.
    pub in_trace: Option<usize>,
    pub parent_in_trace: Option<usize>,
}

impl Command {
    pub fn work_items(&self) -> u64 {
        self.packet
            .grid_size
            .into_iter()
            .map(u64::from)
            .fold(1, u64::saturating_mul)
    }
}

#[derive(Default)]
pub struct Commands {
    table: Vec<Command>,
    unused: Vec<CommandId>,
    /// These stay in the table until their batch has run, for the sake of a fault's report.
    completed: Vec<CommandId>,
    /// A stack, so that a tree of launches is walked depth first and few of them wait at once.
    ready: Vec<CommandId>,
    waiters: HashMap<EventId, Vec<CommandId>>,
    /// The command that each pending event completes with. A user event has none.
    owners: HashMap<EventId, CommandId>,
    awaited_user_events: BTreeSet<EventId>,
}

impl Commands {
    pub fn are_all_complete(&self) -> bool {
        self.pending() == 0
    }

    pub fn pending(&self) -> usize {
        self.table.len() - self.unused.len() - self.completed.len()
    }

    pub fn add(&mut self, mut command: Command) -> CommandId {
        let id = self.unused.pop().unwrap_or_else(|| {
            self.table.push(Command::default());
            self.table.len() - 1
        });
        if let Some(parent) = command.parent {
            let parent = &mut self.table[parent];
            parent.unfinished_children += 1;
            command.depth = parent.depth.saturating_add(1);
            command.parent_in_trace = parent.in_trace;
        }
        if let Some(event) = command.event {
            self.owners.insert(event, id);
            self.awaited_user_events.remove(&event);
        }
        self.table[id] = command;
        id
    }

    pub fn wait_for_event(&mut self, id: CommandId, event: EventId) {
        self.table[id].blockers += 1;
        self.waiters.entry(event).or_default().push(id);
        if !self.owners.contains_key(&event) {
            self.awaited_user_events.insert(event);
        }
    }

    pub fn wait_for_command(&mut self, id: CommandId, earlier: CommandId) {
        self.table[id].blockers += 1;
        self.table[earlier].followers.push(id);
    }

    /// Lets new commands run, first to last, as far as they wait for nothing.
    pub fn submit(&mut self, batch: &[CommandId]) {
        self.ready.extend(
            batch
                .iter()
                .rev()
                .filter(|&&id| self.table[id].blockers == 0),
        );
    }

    pub fn peek_ready(&self) -> Option<CommandId> {
        self.ready.last().copied()
    }

    /// The one that [`Commands::peek_ready`] gave.
    pub fn take_ready(&mut self) -> &mut Command {
        let id = self.ready.pop().expect("one is ready");
        &mut self.table[id]
    }

    /// Wakes those that wait for an event. If it has failed they wait for nothing else, and fail
    /// too.
    pub fn settle(&mut self, event: EventId, has_failed: bool) {
        self.awaited_user_events.remove(&event);
        for id in self
            .waiters
            .remove(&event)
            .unwrap_or_default()
            .into_iter()
            .rev()
        {
            if !has_failed {
                self.unblock(id);
            } else if !std::mem::replace(&mut self.table[id].has_failed, true) {
                self.stop_waiting(id);
                self.ready.push(id);
            }
        }
    }

    /// Lets go of what waits for it, and returns its parent.
    pub fn complete(&mut self, id: CommandId) -> Option<CommandId> {
        self.completed.push(id);
        if let Some(event) = self.table[id].event {
            self.owners.remove(&event);
        }
        for follower in std::mem::take(&mut self.table[id].followers)
            .into_iter()
            .rev()
        {
            self.unblock(follower);
        }
        let parent = self.table[id].parent?;
        self.table[parent].unfinished_children -= 1;
        Some(parent)
    }

    pub fn forget_completed(&mut self) {
        self.unused.append(&mut self.completed);
    }

    /// Has a command stand for its parent, if it is all that the parent still waits for.
    pub fn replace_parent(&mut self, id: CommandId) {
        let Some(parent) = self.table[id]
            .parent
            .filter(|&parent| self.table[parent].unfinished_children == 1)
        else {
            return;
        };
        self.completed.push(parent);
        self.table[id].followers = std::mem::take(&mut self.table[parent].followers);
        self.table[id].parent = self.table[parent].parent;
    }

    /// The events that commands wait for, and that only a kernel can set.
    pub fn awaited_user_events(&self) -> &BTreeSet<EventId> {
        &self.awaited_user_events
    }

    pub fn owner(&self, event: EventId) -> Option<CommandId> {
        self.owners.get(&event).copied()
    }

    /// The event most to blame when nothing can run, and the commands that wait for it.
    pub fn cause_of_stall(&self) -> Option<(EventId, &[CommandId])> {
        let event = self
            .awaited_user_events
            .first()
            .or_else(|| self.waiters.keys().min())?;
        Some((*event, self.waiters.get(event)?))
    }

    /// The command's parent, then that one's, and so on.
    pub fn ancestors(&self, id: CommandId) -> impl Iterator<Item = &Command> {
        let parent = |command: &Command| command.parent.map(|parent| &self.table[parent]);
        std::iter::successors(parent(&self.table[id]), move |command| parent(command))
    }

    fn unblock(&mut self, id: CommandId) {
        self.table[id].blockers -= 1;
        if self.table[id].blockers == 0 {
            self.ready.push(id);
        }
    }

    fn stop_waiting(&mut self, id: CommandId) {
        for event in &self.table[id].wait_list {
            let Some(waiters) = self.waiters.get_mut(event) else {
                continue;
            };
            waiters.retain(|&waiter| waiter != id);
            if waiters.is_empty() {
                self.waiters.remove(event);
                self.awaited_user_events.remove(event);
            }
        }
    }
}

impl Index<CommandId> for Commands {
    type Output = Command;

    fn index(&self, id: CommandId) -> &Command {
        &self.table[id]
    }
}

impl IndexMut<CommandId> for Commands {
    fn index_mut(&mut self, id: CommandId) -> &mut Command {
        &mut self.table[id]
    }
}
