//! The scheduling loop: run a command, admit what it enqueued, and complete whatever that finishes.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use wavekit_formats::queue::{Event, HIDDEN_ARGUMENT_BYTES, Wrap};
use wavekit_loader::{Environment, Kernel, Prepared};

use super::commands::{Command, CommandId, Commands};
use super::events::EventId;
use super::queue::{Damage, Entry, Queue};
use super::report::Report;
use super::{Dispatcher, LaunchTree, Queues, block};
use crate::{Error, LaunchOptions, Stats};

/// While there is other work, about this many user events are looked at for each command that runs.
const POLLS_PER_COMMAND: usize = 4;

pub struct Run<'a, 'd> {
    tree: &'a LaunchTree<'a>,
    queues: &'a mut Queues,
    environment: Environment,
    dispatch: &'a mut Dispatcher<'d>,
    /// The caller's, with the time that is left.
    options: LaunchOptions,
    commands: Commands,
    start: Instant,
    stats: Stats,
}

impl<'a, 'd> Run<'a, 'd> {
    pub fn new(
        tree: &'a LaunchTree<'a>,
        queues: &'a mut Queues,
        environment: Environment,
        dispatch: &'a mut Dispatcher<'d>,
    ) -> Self {
        Run {
            tree,
            queues,
            environment,
            dispatch,
            options: tree.options.clone(),
            commands: Commands::default(),
            start: Instant::now(),
            stats: Stats::default(),
        }
    }

    pub fn run_all(mut self, root: &Prepared) -> Result<Stats, Error> {
        let id = self.commands.add(Command {
            packet: root.packet,
            ..Command::default()
        });
        self.launch(id, self.tree.root, root)?;
        self.complete(id)?;
        let mut polls_earned = 0;
        while !self.commands.are_all_complete() {
            polls_earned += POLLS_PER_COMMAND;
            if polls_earned >= self.commands.awaited_user_events().len()
                || !self.commands.has_ready()
            {
                self.poll_user_events()?;
                polls_earned = 0;
            }
            let id = self
                .commands
                .next_ready()
                .ok_or_else(|| self.report().stall())?;
            self.run(id)?;
            self.complete(id)?;
        }
        Ok(Stats {
            elapsed: self.start.elapsed(),
            ..self.stats
        })
    }

    fn report(&self) -> Report<'_> {
        Report {
            tree: self.tree,
            commands: &self.commands,
            events: &self.queues.events,
            stats: &self.stats,
        }
    }

    fn poll_user_events(&mut self) -> Result<(), Error> {
        for event in self
            .commands
            .awaited_user_events()
            .clone()
            .into_iter()
            .rev()
        {
            let status = self.queues.events.read(event)?.status;
            if status <= Event::COMPLETE {
                self.commands.settle(event, status < Event::COMPLETE);
            }
        }
        Ok(())
    }

    fn run(&mut self, id: CommandId) -> Result<(), Error> {
        let now = self.start.elapsed();
        // A device may finish a short dispatch without ever looking at either of these.
        self.options.timeout = self
            .tree
            .options
            .timeout
            .map(|timeout| timeout.saturating_sub(now));
        if self.options.timeout == Some(Duration::ZERO) {
            return Err(self
                .report()
                .fault(id, "the launch timed out before it could start".to_string()));
        }
        if self
            .options
            .cancel
            .as_ref()
            .is_some_and(|cancel| cancel.load(Ordering::Relaxed))
        {
            return Err(self.report().fault(
                id,
                "the launch was cancelled before it could start".to_string(),
            ));
        }

        let command = &mut self.commands[id];
        command.started = now;
        command.ended = now;
        for event in std::mem::take(&mut command.wait_list) {
            self.queues
                .events
                .release(event, self.queues.events.read(event)?)?;
        }
        let Some(kernel) = command
            .kernel
            .map(|index| &self.tree.program.kernels[index])
        else {
            return Ok(());
        };
        if command.has_failed {
            self.stats.skipped += 1;
            return Ok(());
        }
        if command.packet.grid_size.contains(&0) {
            return Ok(());
        }

        let scheduler = self.tree.scheduler;
        let queue = &self.queues.list[command.queue];
        let slot = queue.arguments(
            command.slot,
            block::explicit_size(kernel).saturating_add(HIDDEN_ARGUMENT_BYTES),
        )?;
        let environment = Environment {
            completion_action: queue.wrap_address(command.slot),
            ..self.environment
        };
        let prepared = block::read(kernel, &command.packet, &slot).and_then(|(grid, explicit)| {
            let prepared = kernel.prepare_block(
                scheduler.backend.target(),
                scheduler.base,
                &grid,
                explicit,
                &environment,
            );
            prepared.map_err(|error| error.to_string())
        });
        let prepared = prepared.map_err(|why| {
            self.report()
                .fault(id, format!("it cannot run as enqueued: {why}"))
        })?;
        self.launch(id, kernel, &prepared)
    }

    fn launch(&mut self, id: CommandId, kernel: &Kernel, prepared: &Prepared) -> Result<(), Error> {
        if kernel.reaches_queue {
            self.queues.list.iter_mut().try_for_each(Queue::flush)?;
        }
        let result = (self.dispatch)(kernel, prepared, &self.options);
        self.commands[id].ended = self.start.elapsed();
        if let Some(trace) = &self.options.trace {
            let command = &self.commands[id];
            let parent = command.parent.and_then(|id| self.commands[id].traced);
            let start = self.start + command.started;
            self.commands[id].traced =
                Some(trace.add(&kernel.metadata.name, prepared.packet, parent, start));
        }
        let stats = result.map_err(|error| self.report().add_notes(id, error))?;
        self.stats.add(&stats);
        if kernel.reaches_queue {
            self.admit_children(id)
        } else {
            Ok(())
        }
    }

    /// Takes in what `parent` has enqueued.
    fn admit_children(&mut self, parent: CommandId) -> Result<(), Error> {
        self.stats.events_ran_out =
            self.stats.events_ran_out || self.queues.events.are_all_taken()?;
        let mut batch = Vec::new();
        for queue in 0..self.queues.list.len() {
            let entries = self.queues.list[queue].take_new(&mut self.stats.events_ran_out)?;
            let entries = entries.map_err(|Damage(sign)| {
                self.report().fault(
                    parent,
                    format!("it has overwritten the device queue: {sign}"),
                )
            })?;
            self.stats.queue_was_full |= self.queues.list[queue].is_full();
            // A marker without a wait list stands for all that its parent put in the queue before
            // it.
            let mut first_unmarked = batch.len();
            for entry in entries {
                let id = self.admit(parent, queue, &entry)?;
                if entry.wrap.state == Wrap::MARKER && entry.wait_list.is_empty() {
                    batch[first_unmarked..]
                        .iter()
                        .for_each(|&earlier| self.commands.wait_for_command(id, earlier));
                    first_unmarked = batch.len();
                }
                batch.push(id);
            }
        }
        // Only now is it known which of the events belong to commands.
        for &id in &batch {
            self.start_waiting(id)?;
        }
        self.commands.submit(&batch);
        Ok(())
    }

    fn admit(
        &mut self,
        parent: CommandId,
        queue: usize,
        entry: &Entry,
    ) -> Result<CommandId, Error> {
        let wrap = &entry.wrap;
        let blocks = &self.tree.scheduler.blocks;
        let refuse = |what: String| self.report().fault(parent, format!("it enqueued {what}"));
        let kernel = match blocks
            .binary_search_by_key(&wrap.packet.kernel_object, |&(descriptor, _)| descriptor)
        {
            _ if wrap.state == Wrap::MARKER => None,
            Ok(found) => Some(blocks[found].1),
            Err(_) => {
                let address = wrap.packet.kernel_object;
                return Err(refuse(format!(
                    "{address:#x}, which is not the descriptor of a block in its code object"
                )));
            }
        };
        let name = || self.report().name_of_kernel(kernel);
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
        if let Some(event) = event.filter(|&event| self.commands.owner(event).is_some()) {
            return Err(refuse(format!(
                "{} with event {event}, which was released once too often",
                name()
            )));
        }
        let packet = wrap.packet;
        let parent = Some(parent);
        let slot = entry.slot;
        Ok(self.commands.add(Command {
            kernel,
            packet,
            parent,
            queue,
            slot,
            event,
            wait_list,
            ..Command::default()
        }))
    }

    fn start_waiting(&mut self, id: CommandId) -> Result<(), Error> {
        let mut pending = Vec::new();
        for &event in &self.commands[id].wait_list {
            match self.queues.events.read(event)?.status {
                Event::COMPLETE => {}
                1.. => pending.push(event),
                _ => {
                    self.commands[id].has_failed = true;
                    return Ok(());
                }
            }
        }
        pending
            .into_iter()
            .for_each(|event| self.commands.wait_for_event(id, event));
        Ok(())
    }

    /// Completes a command that has run, unless it has children left, and then each ancestor that
    /// waited only for it.
    fn complete(&mut self, mut id: CommandId) -> Result<(), Error> {
        while self.commands[id].unfinished_children == 0 {
            if let Some(event) = self.commands[id].event {
                self.complete_event(id, event)?;
            }
            let command = self.commands.remove(id);
            let Some(parent) = command.parent else { break };
            self.queues.list[command.queue].free(command.slot);
            id = parent;
        }
        Ok(())
    }

    fn complete_event(&mut self, id: CommandId, event: EventId) -> Result<(), Error> {
        let command = &self.commands[id];
        let mut record = self.queues.events.read(event)?;
        let has_failed = command.has_failed || record.status < Event::COMPLETE;
        record.status = if has_failed {
            Event::FAILED
        } else {
            Event::COMPLETE
        };
        record.times = [command.started, command.ended, self.start.elapsed()]
            .map(|time| time.as_nanos() as u64);
        if record.profile != 0 {
            let [start, end, complete] = record.times;
            let durations = [end - start, complete - start].map(u64::to_le_bytes);
            let written = self
                .tree
                .scheduler
                .backend
                .write(record.profile, durations.as_flattened());
            written.map_err(|error| {
                self.report()
                    .fault(id, format!("its profile cannot be stored: {error}"))
            })?;
        }
        self.commands.settle(event, has_failed);
        self.queues.events.release(event, record)
    }
}
