//! Runs the kernels that kernels enqueue, on any device.
//!
//! On a GPU, `enqueue_kernel` starts nothing. It only writes a *command* into a queue in device
//! memory, and something else must find it there and launch it. Here that is the host:
//!
//! ```text
//! host     launch A          read the queue     launch B    read the queue    launch C
//! device   A enqueues B, C                      B runs                        C runs
//! ```
//!
//! The host runs one dispatch at a time and reads the queues in between. So it never writes what a
//! kernel may be writing, and whatever it finds was enqueued by the kernel that has just ended.
//! Since that parent has ended, each of OpenCL's three flags for when a child may start is met.
//!
//! A command may wait for *events*, and may have one of its own. It *completes*, and sets that
//! event, when it has run and all its descendants have completed. A launch from the host and its
//! descendants make up a [`LaunchTree`].
//!
//! `queue` and `events` are the device's memory, in ROCm's layout. `commands` is the host's graph
//! of what waits for what, and `run` moves between the two.

mod block;
mod commands;
mod events;
mod memory;
mod queue;
mod report;
mod run;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use events::Events;
use parking_lot::Mutex;
use queue::Queue;
use wavekit_formats::queue::SLOTS_PER_WORD;
use wavekit_loader::{Environment, Kernel, MAX_ARGUMENT_BYTES, Prepared, Program};

use crate::backend::Backend;
use crate::options::MAX_QUEUE_SIZE;
use crate::{Error, LaunchOptions, Stats};

/// The commands that a queue holds, and the events that a launch has, unless its options say
/// otherwise.
const DEFAULT_QUEUE_SIZE: u32 = 8192;

/// Runs one dispatch to its end.
pub type Dispatcher<'a> =
    dyn FnMut(&Kernel, &Prepared, &LaunchOptions) -> Result<Stats, Error> + 'a;

/// The scheduler of one loaded code object.
pub struct Scheduler {
    backend: Arc<dyn Backend>,
    base: u64,
    /// The address of each block's descriptor, with its index among the kernels. Sorted.
    blocks: Vec<(u64, usize)>,
    /// The explicit arguments of the largest block.
    block_bytes: u32,
    /// What earlier launches have finished with.
    idle: Mutex<Vec<Queues>>,
}

/// The queues of one launch. The first is the default one.
struct Queues {
    events: Events,
    list: Vec<Queue>,
}

/// One launch from the host, with its descendants.
pub struct LaunchTree<'a> {
    scheduler: &'a Scheduler,
    program: &'a Program,
    root: &'a Kernel,
    options: &'a LaunchOptions,
    /// A kernel that can reach no queue is given none.
    queues: Option<Queues>,
    /// What the caller calls each of the queues.
    numbers: Vec<u32>,
}

impl Scheduler {
    pub fn new(backend: &Arc<dyn Backend>, program: &Program, base: u64) -> Scheduler {
        let kernels = program.kernels.iter().enumerate();
        let blocks = kernels.filter(|(_, kernel)| kernel.metadata.device_enqueue_symbol.is_some());
        let largest = blocks
            .clone()
            .map(|(_, kernel)| block::explicit_size(kernel))
            .max();
        let mut blocks: Vec<_> = blocks
            .map(|(index, kernel)| (base + kernel.descriptor_offset, index))
            .collect();
        blocks.sort_unstable();
        let block_bytes = largest.unwrap_or(0).min(MAX_ARGUMENT_BYTES as u32);
        Scheduler {
            backend: backend.clone(),
            base,
            blocks,
            block_bytes,
            idle: Mutex::default(),
        }
    }

    /// Fills the runtime handle of each block, as ROCm's runtime does. Our linker has done it
    /// already, but ld.lld leaves them zero.
    pub fn fill_handles(&self, program: &Program) -> Result<(), Error> {
        let variables: HashMap<&str, _> = program
            .variables
            .iter()
            .map(|variable| (&*variable.name, variable))
            .collect();
        // Where two kernels name one handle, the first has it.
        for kernel in program.kernels.iter().rev() {
            let name = kernel.metadata.device_enqueue_symbol.as_deref();
            let Some(handle) = name.and_then(|name| variables.get(name)) else {
                continue;
            };
            let sizes = u64::from(kernel.metadata.private_segment_fixed_size)
                | u64::from(kernel.fixed_lds()) << 32;
            let record = [self.base + kernel.descriptor_offset, sizes].map(u64::to_le_bytes);
            let record = record.as_flattened();
            self.backend.write(
                self.base + handle.offset,
                &record[..record.len().min(handle.size as usize)],
            )?;
        }
        Ok(())
    }

    /// Gets ready to launch `root`, which is a kernel of the `program` that this was made for.
    pub fn tree<'a>(
        &'a self,
        program: &'a Program,
        root: &'a Kernel,
        options: &'a LaunchOptions,
    ) -> Result<LaunchTree<'a>, Error> {
        let mut tree = LaunchTree {
            scheduler: self,
            program,
            root,
            options,
            queues: None,
            numbers: Vec::new(),
        };
        if root.reaches_queue {
            tree.queue(0)?;
        }
        Ok(tree)
    }

    fn take_queues(&self, size: u32) -> Result<Queues, Error> {
        if !(1..=MAX_QUEUE_SIZE).contains(&size) {
            return Err(Error::QueueSize { size });
        }
        let size = size.next_multiple_of(SLOTS_PER_WORD);
        let idle = self
            .idle
            .lock()
            .pop()
            .filter(|queues| queues.events.count() == size);
        idle.map_or_else(
            || {
                Ok(Queues {
                    events: Events::new(&self.backend, size)?,
                    list: Vec::new(),
                })
            },
            Ok,
        )
    }
}

impl LaunchTree<'_> {
    /// The address of the queue that the caller calls `number`. The default queue is 0.
    pub fn queue(&mut self, number: u32) -> Result<u64, Error> {
        if self.numbers.is_empty() {
            self.numbers.push(0);
        }
        let queues = match &mut self.queues {
            Some(queues) => queues,
            none => none.insert(
                self.scheduler
                    .take_queues(self.options.queue_size.unwrap_or(DEFAULT_QUEUE_SIZE))?,
            ),
        };
        let index = self
            .numbers
            .iter()
            .position(|&known| known == number)
            .unwrap_or_else(|| {
                self.numbers.push(number);
                self.numbers.len() - 1
            });
        while queues.list.len() <= index {
            queues.list.push(Queue::new(
                &self.scheduler.backend,
                &queues.events,
                self.scheduler.block_bytes,
            )?);
        }
        Ok(queues.list[index].address())
    }

    /// Fills in the hidden arguments through which the root enqueues.
    pub fn add_to(&self, environment: Environment) -> Environment {
        let Some(queue) = self.queues.as_ref().map(|queues| &queues.list[0]) else {
            return environment;
        };
        Environment {
            default_queue: queue.address(),
            completion_action: queue.root_wrap_address(),
            ..environment
        }
    }

    /// Runs the root and all its descendants. `environment` is the one that the root was prepared
    /// with.
    pub fn run(
        mut self,
        root: &Prepared,
        environment: Environment,
        dispatch: &mut Dispatcher,
    ) -> Result<Stats, Error> {
        let Some(mut queues) = self.queues.take() else {
            let start = Instant::now();
            let result = dispatch(self.root, root, self.options);
            if let Some(trace) = &self.options.trace {
                trace.add(&self.root.metadata.name, root.packet, None, start);
            }
            return result;
        };
        // After an error the queues still hold commands, so they are dropped.
        let stats = run::Run::new(&self, &mut queues, environment, dispatch).run_all(root)?;
        queues.events.clear()?;
        self.scheduler.idle.lock().push(queues);
        Ok(stats)
    }
}
