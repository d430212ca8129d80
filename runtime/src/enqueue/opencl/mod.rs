//! Blocks that OpenCL's kernels enqueue, which events put in order.
//!
//! `queue` and `events` are the device's memory, in ROCm's layout. A kernel that may enqueue runs by
//! itself, since it must find every slot free that earlier commands have finished with.

mod block;
mod events;
mod queue;

pub use events::{EventId, Events};
pub use queue::Queue;
use queue::{Damage, Entry};
use wavekit_formats::queue::{Event, Wrap};
use wavekit_loader::{Environment, Prepared};

use super::commands::{Command, CommandId};
use super::run::{Batch, Protocol, State};
use crate::Error;

/// The commands that a queue holds, and the events that a launch has, unless its options say
/// otherwise.
pub const DEFAULT_QUEUE_SIZE: u32 = 8192;

/// While there is other work, about this many user events are looked at for each batch that runs.
const POLLS_PER_BATCH: usize = 4;

/// The queues of one launch. The first is the default one.
pub struct Queues {
    pub events: Events,
    pub list: Vec<Queue>,
}

pub struct OpenCl<'a> {
    queues: &'a mut Queues,
    polls_earned: usize,
}

impl Protocol for OpenCl<'_> {
    const LOOKS_AHEAD: bool = false;

    fn wake(&mut self, state: &mut State) -> Result<(), Error> {
        self.polls_earned += POLLS_PER_BATCH;
        if self.polls_earned >= state.commands.awaited_user_events().len()
            || state.commands.peek_ready().is_none()
        {
            self.polls_earned = 0;
            self.poll_user_events(state)?;
        }
        Ok(())
    }

    fn has_room_for(&self, state: &State, id: CommandId, batch: &Batch) -> Result<bool, Error> {
        let Some(&first) = batch.launches.first() else {
            return Ok(false);
        };
        // A GPU tells only when a whole batch ran.
        let is_timed = |id: CommandId| match state.commands[id].event {
            Some(event) => Ok::<_, Error>(self.queues.events.read(event)?.profile != 0),
            None => Ok(false),
        };
        Ok(batch.parents.is_empty()
            && !state.may_have_children(id)
            && !is_timed(id)?
            && (batch.launches.len() > 1 || !is_timed(first)?))
    }

    fn start(
        &mut self,
        state: &mut State,
        id: CommandId,
        _: &Batch,
    ) -> Result<Option<Prepared>, Error> {
        let kernel = state.kernel_of(id);
        let command = &mut state.commands[id];
        for event in std::mem::take(&mut command.wait_list) {
            self.queues
                .events
                .release(event, self.queues.events.read(event)?)?;
        }
        let Some(kernel) = kernel else {
            return Ok(None);
        };
        if command.has_failed {
            state.stats.skipped += 1;
            return Ok(None);
        }
        if command.packet.grid_size.contains(&0) {
            return Ok(None);
        }

        let scheduler = state.tree.scheduler;
        let slot = std::mem::take(&mut command.arguments);
        let environment = Environment {
            completion_action: self.queues.list[command.queue].wrap_address(command.slot),
            ..state.environment
        };
        let prepared = block::read(kernel, &command.packet, &slot).and_then(|(grid, explicit)| {
            let target = scheduler.backend.target();
            let prepared =
                kernel.prepare_block(target, scheduler.base, &grid, explicit, &environment);
            prepared.map_err(|error| error.to_string())
        });
        let refuse = |why| {
            state
                .report()
                .fault(id, format!("it cannot run as enqueued: {why}"))
        };
        prepared.map(Some).map_err(refuse)
    }

    fn open(&mut self, _: &State, _: &[CommandId]) -> Result<(), Error> {
        self.queues.list.iter_mut().try_for_each(Queue::flush)
    }

    fn admit(&mut self, state: &mut State, parents: &[CommandId]) -> Result<(), Error> {
        let parent = parents[0];
        state.stats.events_ran_out =
            state.stats.events_ran_out || self.queues.events.are_all_taken()?;
        let mut batch = Vec::new();
        for queue in 0..self.queues.list.len() {
            let entries = self.queues.list[queue].take_new(&mut state.stats.events_ran_out)?;
            let entries = entries.map_err(|Damage(sign)| {
                state.report().fault(
                    parent,
                    format!("it has overwritten the device queue: {sign}"),
                )
            })?;
            state.stats.queue_was_full |= self.queues.list[queue].is_full();
            // A marker without a wait list stands for all that its parent put in the queue before
            // it.
            let mut first_unmarked = batch.len();
            for entry in entries {
                let marks_all = entry.wrap.state == Wrap::MARKER && entry.wait_list.is_empty();
                let id = self.admit_entry(state, parent, queue, entry)?;
                if marks_all {
                    batch[first_unmarked..]
                        .iter()
                        .for_each(|&earlier| state.commands.wait_for_command(id, earlier));
                    first_unmarked = batch.len();
                }
                batch.push(id);
            }
        }
        // Only now is it known which of the events belong to commands.
        for &id in &batch {
            self.start_waiting(state, id)?;
        }
        state.commands.submit(&batch);
        Ok(())
    }

    fn complete(&mut self, state: &mut State, id: CommandId) -> Result<(), Error> {
        if let Some(event) = state.commands[id].event {
            self.complete_event(state, id, event)?;
        }
        let command = &state.commands[id];
        if command.parent.is_some() {
            self.queues.list[command.queue].free(command.slot);
        }
        Ok(())
    }

    fn stall(&self, state: &State) -> Error {
        state.report().stall(&self.queues.events)
    }
}

impl<'a> OpenCl<'a> {
    pub fn new(queues: &'a mut Queues) -> OpenCl<'a> {
        OpenCl {
            queues,
            polls_earned: 0,
        }
    }

    fn poll_user_events(&mut self, state: &mut State) -> Result<(), Error> {
        for event in state
            .commands
            .awaited_user_events()
            .clone()
            .into_iter()
            .rev()
        {
            let status = self.queues.events.read(event)?.status;
            if status <= Event::COMPLETE {
                state.commands.settle(event, status < Event::COMPLETE);
            }
        }
        Ok(())
    }

    fn admit_entry(
        &mut self,
        state: &mut State,
        parent: CommandId,
        queue: usize,
        entry: Entry,
    ) -> Result<CommandId, Error> {
        let wrap = &entry.wrap;
        let refuse = |what: String| state.report().fault(parent, format!("it enqueued {what}"));
        let is_block = |&index: &usize| super::is_block(&state.tree.program.kernels[index]);
        let kernel = match state
            .tree
            .scheduler
            .kernel_at(wrap.packet.kernel_object)
            .filter(is_block)
        {
            _ if wrap.state == Wrap::MARKER => None,
            Some(index) => Some(index),
            None => {
                let address = wrap.packet.kernel_object;
                return Err(refuse(format!(
                    "{address:#x}, which is not the descriptor of a block in its code object"
                )));
            }
        };
        let name = || state.report().name_of_kernel(kernel);
        if kernel.is_some() && wrap.flags > Wrap::WAIT_WORK_GROUP {
            return Err(refuse(format!(
                "{} with the flags {}, which are none of CLK_ENQUEUE_FLAGS_*",
                name(),
                wrap.flags
            )));
        }
        let event_at = |address: u64| -> Result<EventId, Error> {
            let event = self.queues.events.at(address)?;
            event.ok_or_else(|| {
                refuse(format!(
                    "{} with {address:#x}, which is no event, or a released one",
                    name()
                ))
            })
        };
        let wait_list = entry
            .wait_list
            .iter()
            .map(|&address| event_at(address))
            .collect::<Result<_, _>>()?;
        let event = (wrap.completion != 0)
            .then(|| event_at(wrap.completion))
            .transpose()?;
        if let Some(event) = event.filter(|&event| state.commands.owner(event).is_some()) {
            return Err(refuse(format!(
                "{} with event {event}, which was released once too often",
                name()
            )));
        }
        let packet = wrap.packet;
        let parent = Some(parent);
        let slot = entry.slot;
        Ok(state.commands.add(Command {
            kernel,
            packet,
            parent,
            queue,
            slot,
            event,
            wait_list,
            arguments: entry.arguments,
            ..Command::default()
        }))
    }

    fn start_waiting(&mut self, state: &mut State, id: CommandId) -> Result<(), Error> {
        let mut pending = Vec::new();
        for &event in &state.commands[id].wait_list {
            match self.queues.events.read(event)?.status {
                Event::COMPLETE => {}
                1.. => pending.push(event),
                _ => {
                    state.commands[id].has_failed = true;
                    return Ok(());
                }
            }
        }
        pending
            .into_iter()
            .for_each(|event| state.commands.wait_for_event(id, event));
        Ok(())
    }

    fn complete_event(
        &mut self,
        state: &mut State,
        id: CommandId,
        event: EventId,
    ) -> Result<(), Error> {
        let command = &state.commands[id];
        let mut record = self.queues.events.read(event)?;
        let has_failed = command.has_failed || record.status < Event::COMPLETE;
        record.status = if has_failed {
            Event::FAILED
        } else {
            Event::COMPLETE
        };
        record.times = [
            command.times.start,
            command.times.end,
            state.start.elapsed(),
        ]
        .map(|time| time.as_nanos() as u64);
        if record.profile != 0 {
            let [start, end, complete] = record.times;
            let durations = [end - start, complete - start].map(u64::to_le_bytes);
            let written = state
                .tree
                .scheduler
                .backend
                .write(record.profile, durations.as_flattened());
            written.map_err(|error| {
                state
                    .report()
                    .fault(id, format!("its profile cannot be stored: {error}"))
            })?;
        }
        state.commands.settle(event, has_failed);
        self.queues.events.release(event, record)
    }
}
