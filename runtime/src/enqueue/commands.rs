//! The commands that have not completed, and what each of them waits for. Nothing here touches the
//! device.

use std::collections::{BTreeSet, HashMap};
use std::ops::{Index, IndexMut};
use std::time::Duration;

use wavekit_formats::DispatchPacket;

use super::events::EventId;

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
    pub queue: usize,
    pub slot: u32,
    /// The event that completes with it.
    pub event: Option<EventId>,
    pub wait_list: Vec<EventId>,
    /// The marker without a wait list that comes after it.
    pub next_marker: Option<CommandId>,
    /// The events and commands that it still waits for.
    pub blockers: u32,
    pub unfinished_children: u32,
    /// Whether an event that it waited for has failed, so that it must not run.
    pub has_failed: bool,
    /// When it started and ended, counted from the host's launch.
    pub started: Duration,
    pub ended: Duration,
    /// Its place in the trace, if there is one.
    pub traced: Option<usize>,
}

#[derive(Default)]
pub struct Commands {
    table: Vec<Command>,
    unused: Vec<CommandId>,
    /// A stack, so that a tree of launches is walked depth first and few of them wait at once.
    ready: Vec<CommandId>,
    waiters: HashMap<EventId, Vec<CommandId>>,
    /// The command that each pending event completes with. A user event has none.
    owners: HashMap<EventId, CommandId>,
    awaited_user_events: BTreeSet<EventId>,
}

impl Commands {
    pub fn are_all_complete(&self) -> bool {
        self.unused.len() == self.table.len()
    }

    pub fn add(&mut self, command: Command) -> CommandId {
        let id = self.unused.pop().unwrap_or_else(|| {
            self.table.push(Command::default());
            self.table.len() - 1
        });
        if let Some(parent) = command.parent {
            self.table[parent].unfinished_children += 1;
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

    pub fn wait_for_command(&mut self, marker: CommandId, earlier: CommandId) {
        self.table[marker].blockers += 1;
        self.table[earlier].next_marker = Some(marker);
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

    pub fn next_ready(&mut self) -> Option<CommandId> {
        self.ready.pop()
    }

    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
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

    /// Forgets a command that has completed.
    pub fn remove(&mut self, id: CommandId) -> Command {
        let command = std::mem::take(&mut self.table[id]);
        self.unused.push(id);
        if let Some(parent) = command.parent {
            self.table[parent].unfinished_children -= 1;
        }
        if let Some(event) = command.event {
            self.owners.remove(&event);
        }
        if let Some(marker) = command.next_marker {
            self.unblock(marker);
        }
        command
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
