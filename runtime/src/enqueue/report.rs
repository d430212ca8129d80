//! Says what went wrong in a tree of launches, and how it came to that.

use wavekit_report::demangled;

use super::LaunchTree;
use super::commands::{Command, CommandId, Commands};
use super::opencl::Events;
use crate::{Error, Fault, Stats};

/// The launches that are named at each end of a long chain.
const SHOWN_ANCESTORS: usize = 6;
const SHOWN_WAITERS: usize = 6;

pub struct Report<'a> {
    pub tree: &'a LaunchTree<'a>,
    pub commands: &'a Commands,
    pub stats: &'a Stats,
}

impl Report<'_> {
    /// An error of this command. That of a marker is given to the kernel that enqueued it.
    pub fn fault(&self, id: CommandId, description: String) -> Error {
        let id = self.commands[id]
            .parent
            .filter(|_| self.commands[id].kernel.is_none())
            .unwrap_or(id);
        let kernel = self.commands[id]
            .kernel
            .map_or(self.tree.root, |index| &self.tree.program.kernels[index]);
        self.add_notes(id, Error::Fault(Box::new(Fault::new(kernel, description))))
    }

    /// Adds the chain of launches that led to a command, and any shortage that may be the real
    /// cause.
    pub fn add_notes(&self, id: CommandId, error: Error) -> Error {
        let Error::Fault(mut fault) = error else {
            return error;
        };
        let chain: Vec<&Command> = self.commands.ancestors(id).collect();
        let hidden = SHOWN_ANCESTORS..chain.len().saturating_sub(SHOWN_ANCESTORS);
        for (depth, command) in chain.iter().enumerate() {
            if hidden.len() < 2 || !hidden.contains(&depth) {
                let grid = &command.packet.grid_size[..command.packet.dimensions.into()];
                let origin = if command.parent.is_none() {
                    ", which the host launched"
                } else {
                    ""
                };
                fault.notes.push(format!(
                    "enqueued by {} over {grid:?}{origin}",
                    self.name(command)
                ));
            } else if depth == hidden.start {
                fault
                    .notes
                    .push(format!("and so on, through {} more launches", hidden.len()));
            }
        }
        if self.stats.queue_was_full || self.stats.events_ran_out {
            let size = self.tree.queue_size();
            fault.notes.push(format!(
                "the queue size of {size} was reached before this, so an enqueue may have failed"
            ));
        }
        Error::Fault(fault)
    }

    /// Commands remain, and none of them can run.
    pub fn stall(&self, events: &Events) -> Error {
        let (event, waiters) = self
            .commands
            .cause_of_stall()
            .expect("only an event can hold up every command");
        let mut names: Vec<String> = waiters
            .iter()
            .map(|&id| self.name(&self.commands[id]))
            .collect();
        names.sort();
        let counted = |same: &[String]| match same.len() {
            1 => same[0].clone(),
            count => format!("{} ({count} times)", same[0]),
        };
        let mut names: Vec<String> = names.chunk_by(PartialEq::eq).map(counted).collect();
        if names.len() > SHOWN_WAITERS {
            names.splice(SHOWN_WAITERS.., ["others".to_string()]);
        }
        let address = events.address(event);
        let names = names.join(", ");
        let cause = match self
            .commands
            .owner(event)
            .map(|owner| self.name(&self.commands[owner]))
        {
            None => format!("no kernel is left to set user event {event} at {address:#x}"),
            Some(owner) => format!(
                "event {event} at {address:#x}, that of {owner}, depends on a circle of waits"
            ),
        };
        self.fault(
            waiters[0],
            format!("the launch cannot complete: {cause}; waiting for it: {names}"),
        )
    }

    /// Of an enqueued command.
    pub fn name_of_kernel(&self, kernel: Option<usize>) -> String {
        let name = |index: usize| {
            format!(
                "`{}`",
                demangled(&self.tree.program.kernels[index].metadata.name)
            )
        };
        kernel.map_or_else(|| "a marker".to_string(), name)
    }

    fn name(&self, command: &Command) -> String {
        self.name_of_kernel(command.kernel)
    }
}
