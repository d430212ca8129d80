//! The scheduling loop: run a batch of commands, admit what they launched, and complete whatever that
//! finishes.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use wavekit_loader::{Children, Environment, Kernel, Prepared};

use super::commands::{Command, CommandId, Commands};
use super::report::Report;
use super::{Dispatcher, LaunchTree};
use crate::backend::{Step, Times};
use crate::{Error, LaunchOptions, Stats};

/// Enough to hide the wait that follows a batch on a GPU.
const MAX_BATCH: usize = 1024;

/// How a language's kernels leave their commands for the host, and what orders those.
pub trait Protocol {
    /// Whether what waits for a kernel without children may follow it in the same batch. That takes
    /// completing the kernel before it has run, which nothing on the device must be able to see.
    const LOOKS_AHEAD: bool;

    /// Makes ready what only the device's memory shows to be so.
    fn wake(&mut self, _state: &mut State) -> Result<(), Error> {
        Ok(())
    }

    /// Whether a command can join a batch that is not empty.
    fn has_room_for(&self, state: &State, id: CommandId, batch: &Batch) -> Result<bool, Error>;

    /// The launch of a command that joins the batch, unless it has nothing to run.
    fn start(
        &mut self,
        state: &mut State,
        id: CommandId,
        batch: &Batch,
    ) -> Result<Option<Prepared>, Error>;

    /// Comes before a batch with parents.
    fn open(&mut self, state: &State, parents: &[CommandId]) -> Result<(), Error>;

    /// Takes in what those have launched.
    fn admit(&mut self, state: &mut State, parents: &[CommandId]) -> Result<(), Error>;

    /// It and all its descendants have run.
    fn complete(&mut self, _state: &mut State, _id: CommandId) -> Result<(), Error> {
        Ok(())
    }

    /// Commands remain, and none of them can run.
    fn stall(&self, state: &State) -> Error;
}

/// All that is known of a tree while it runs.
pub struct State<'a> {
    pub tree: &'a LaunchTree<'a>,
    pub commands: Commands,
    pub environment: Environment,
    pub start: Instant,
    pub stats: Stats,
}

impl<'a> State<'a> {
    pub fn report(&self) -> Report<'_> {
        Report {
            tree: self.tree,
            commands: &self.commands,
            stats: &self.stats,
        }
    }

    pub fn kernel_of(&self, id: CommandId) -> Option<&'a Kernel> {
        Some(&self.tree.program.kernels[self.commands[id].kernel?])
    }

    pub fn may_have_children(&self, id: CommandId) -> bool {
        self.kernel_of(id)
            .is_some_and(|kernel| kernel.children != Children::None)
    }
}

/// Launches that the device is given together, with no wait between them.
#[derive(Default)]
pub struct Batch<'a> {
    steps: Vec<Step<'a>>,
    /// The command of each step.
    pub launches: Vec<CommandId>,
    /// Those of them that may have children, and their work-items.
    pub parents: Vec<CommandId>,
    pub items_of_parents: u64,
    /// The commands that are to complete after it.
    unfinished: Vec<CommandId>,
}

pub struct Run<'a, 'd, P> {
    state: State<'a>,
    protocol: P,
    dispatch: &'a mut Dispatcher<'d>,
    /// The caller's, with the time that is left.
    options: LaunchOptions,
    batch: Batch<'a>,
}

impl<'a, 'd, P: Protocol> Run<'a, 'd, P> {
    pub fn new(
        tree: &'a LaunchTree<'a>,
        protocol: P,
        environment: Environment,
        dispatch: &'a mut Dispatcher<'d>,
    ) -> Self {
        Run {
            state: State {
                tree,
                commands: Commands::default(),
                environment,
                start: Instant::now(),
                stats: Stats::default(),
            },
            protocol,
            dispatch,
            options: tree.options.clone(),
            batch: Batch::default(),
        }
    }

    pub fn run_all(mut self, root: Prepared) -> Result<Stats, Error> {
        let id = self.state.commands.add(Command {
            kernel: Some(self.state.tree.root.index),
            packet: root.packet,
            ..Command::default()
        });
        self.add_step(id, root, false);
        self.run_batch()?;
        while !self.state.commands.are_all_complete() {
            self.protocol.wake(&mut self.state)?;
            self.fill_batch()?;
            self.run_batch()?;
        }
        Ok(Stats {
            elapsed: self.state.start.elapsed(),
            ..self.state.stats
        })
    }

    /// Takes what is ready, then what that makes ready, and so on.
    fn fill_batch(&mut self) -> Result<(), Error> {
        let first = self.state.commands.peek_ready();
        self.check_time(first.ok_or_else(|| self.protocol.stall(&self.state))?)?;
        let now = self.state.start.elapsed();
        let mut taken = 0;
        let mut waits = false;
        loop {
            while let Some(id) = self.state.commands.peek_ready() {
                if taken == MAX_BATCH
                    || taken > 0 && !self.protocol.has_room_for(&self.state, id, &self.batch)?
                {
                    return Ok(());
                }
                taken += 1;
                self.state.commands.take_ready().times = now..now;
                match self.protocol.start(&mut self.state, id, &self.batch)? {
                    Some(launch) => self.add_step(id, launch, std::mem::take(&mut waits)),
                    None => self.batch.unfinished.push(id),
                }
            }
            if !P::LOOKS_AHEAD || self.batch.unfinished.is_empty() {
                return Ok(());
            }
            self.complete_unfinished()?;
            waits = true;
        }
    }

    fn add_step(&mut self, id: CommandId, launch: Prepared, waits: bool) {
        let kernel = self.state.kernel_of(id).expect("only kernels are launched");
        if self.state.may_have_children(id) {
            self.batch.parents.push(id);
            let items = self.state.commands[id].work_items();
            self.batch.items_of_parents = self.batch.items_of_parents.saturating_add(items);
        } else {
            self.batch.unfinished.push(id);
        }
        self.batch.launches.push(id);
        self.batch.steps.push(Step {
            kernel,
            launch,
            waits,
        });
    }

    /// A device may finish a short batch without ever looking at the time limit or the flag.
    fn check_time(&mut self, next: CommandId) -> Result<(), Error> {
        let options = self.state.tree.options;
        self.options.timeout =
            (options.timeout).map(|timeout| timeout.saturating_sub(self.state.start.elapsed()));
        let cause = if self.options.timeout == Some(Duration::ZERO) {
            "timed out"
        } else if options
            .cancel
            .as_ref()
            .is_some_and(|cancel| cancel.load(Ordering::Relaxed))
        {
            "was cancelled"
        } else {
            return Ok(());
        };
        Err(self
            .state
            .report()
            .fault(next, format!("the launch {cause} before it could start")))
    }

    fn run_batch(&mut self) -> Result<(), Error> {
        let parents = std::mem::take(&mut self.batch.parents);
        if !parents.is_empty() {
            self.protocol.open(&self.state, &parents)?;
        }
        let mut times = vec![None; self.batch.steps.len()];
        let result = (self.dispatch)(&self.batch.steps, &self.options, &mut times);
        self.record(times);
        let stats = result.map_err(|(step, error)| {
            self.state
                .report()
                .add_notes(self.batch.launches[step], error)
        })?;
        self.state.stats.add(&stats);
        if !parents.is_empty() {
            self.protocol.admit(&mut self.state, &parents)?;
        }
        self.batch.unfinished.extend(parents);
        self.complete_unfinished()?;
        self.state.commands.forget_completed();
        self.batch.steps.clear();
        self.batch.launches.clear();
        self.batch.items_of_parents = 0;
        Ok(())
    }

    fn record(&mut self, times: Vec<Times>) {
        let State {
            commands, start, ..
        } = &mut self.state;
        for ((step, &id), times) in self.batch.steps.iter().zip(&self.batch.launches).zip(times) {
            let Some(times) = times else { continue };
            commands[id].times = times.start - *start..times.end - *start;
            if let Some(trace) = &self.options.trace {
                let parent = commands[id].parent_in_trace;
                commands[id].in_trace = Some(trace.add(
                    &step.kernel.metadata.name,
                    step.launch.packet,
                    parent,
                    times,
                ));
            }
        }
    }

    /// Completes each command that has no children left, and then each ancestor that waited only for
    /// it. The last goes first, so that what waited for the first is the next to run.
    fn complete_unfinished(&mut self) -> Result<(), Error> {
        while let Some(id) = self.batch.unfinished.pop() {
            let mut next = Some(id);
            while let Some(id) = next.filter(|&id| self.state.commands[id].unfinished_children == 0)
            {
                self.protocol.complete(&mut self.state, id)?;
                next = self.state.commands.complete(id);
            }
        }
        Ok(())
    }
}
