//! Runs the kernels that kernels enqueue, on any device.
//!
//! On a GPU, neither OpenCL's `enqueue_kernel` nor HIP's `<<<>>>` starts anything. They only write a
//! *command* into memory, and something else must find it there and launch it. Here that is the host:
//!
//! ```text
//! host     launch A          read the commands    launch B and C    read the commands
//! device   A enqueues B, C                        B and C run
//! ```
//!
//! The host gives the device a *batch* of the commands that are ready, and reads new ones when all of
//! those have ended. So it never writes what a kernel may be writing, and a child starts only after
//! its parent has ended, which both languages allow.
//!
//! A command *completes* when it has run and all its descendants have completed. A launch from the
//! host and its descendants make up a [`LaunchTree`].
//!
//! `commands` is the host's graph of what waits for what, and `run` works through it. `opencl` and
//! `hip` each read their language's commands into that graph.

mod commands;
mod hip;
mod memory;
mod opencl;
mod report;
mod run;

use std::collections::HashMap;
use std::sync::Arc;

pub use hip::DEFAULT_LIMIT;
use hip::{Hip, List};
use opencl::{Events, OpenCl, Queue, Queues};
use parking_lot::Mutex;
use run::Run;
use wavekit_formats::queue::SLOTS_PER_WORD;
use wavekit_loader::{Children, Environment, Kernel, MAX_ARGUMENT_BYTES, Prepared, Program};

use crate::backend::{Backend, Step, Times};
use crate::options::MAX_QUEUE_SIZE;
use crate::{Error, LaunchOptions, Stats};

/// Runs a batch to its end. An error comes with the index of its step.
pub type Dispatcher<'a> =
    dyn FnMut(&[Step], &LaunchOptions, &mut [Times]) -> Result<Stats, (usize, Error)> + 'a;

/// The scheduler of one loaded code object.
pub struct Scheduler {
    backend: Arc<dyn Backend>,
    base: u64,
    /// The address of each kernel's descriptor, with its index. Sorted.
    descriptors: Vec<(u64, usize)>,
    /// The explicit arguments of the largest block, and of the largest kernel of any kind.
    block_bytes: u32,
    kernel_bytes: u32,
    /// What earlier launches have finished with.
    idle_queues: Mutex<Vec<Queues>>,
    idle_lists: Mutex<Vec<List>>,
}

/// One launch from the host, with its descendants.
pub struct LaunchTree<'a> {
    scheduler: &'a Scheduler,
    program: &'a Program,
    root: &'a Kernel,
    options: &'a LaunchOptions,
    /// A kernel that has no children is given neither.
    queues: Option<Queues>,
    list: Option<List>,
    /// What the caller calls each of the queues.
    numbers: Vec<u32>,
}

fn is_block(kernel: &Kernel) -> bool {
    kernel.metadata.device_enqueue_symbol.is_some()
}

/// Where the explicit arguments end.
pub fn explicit_size(kernel: &Kernel) -> u32 {
    kernel
        .metadata
        .explicit_args()
        .map(|argument| argument.offset.saturating_add(argument.size))
        .max()
        .unwrap_or(0)
}

impl Scheduler {
    pub fn new(backend: &Arc<dyn Backend>, program: &Program, base: u64) -> Scheduler {
        let largest = |is_wanted: fn(&Kernel) -> bool| {
            let sizes = program
                .kernels
                .iter()
                .filter(|kernel| is_wanted(kernel))
                .map(explicit_size);
            sizes.max().unwrap_or(0).min(MAX_ARGUMENT_BYTES as u32)
        };
        let mut descriptors: Vec<_> = (program.kernels.iter())
            .map(|kernel| (base + kernel.descriptor_offset, kernel.index))
            .collect();
        descriptors.sort_unstable();
        Scheduler {
            backend: backend.clone(),
            base,
            descriptors,
            block_bytes: largest(is_block),
            kernel_bytes: largest(|_| true),
            idle_queues: Mutex::default(),
            idle_lists: Mutex::default(),
        }
    }

    fn kernel_at(&self, descriptor: u64) -> Option<usize> {
        let found = self
            .descriptors
            .binary_search_by_key(&descriptor, |&(address, _)| address);
        Some(self.descriptors[found.ok()?].1)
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
            list: None,
            numbers: Vec::new(),
        };
        match root.children {
            Children::None => {}
            Children::InQueue => _ = tree.queue(0)?,
            Children::InList => tree.list = Some(self.take_list(options.queue_size)?),
        }
        Ok(tree)
    }

    /// None is ever freed before the module, since HIP would first wait for all that the device has
    /// been given, which may be waiting for this launch.
    fn take_list(&self, limit: Option<u32>) -> Result<List, Error> {
        check_size(limit)?;
        let capacity = hip::capacity_for(limit, self.kernel_bytes);
        let mut idle = self.idle_lists.lock();
        match idle.iter().position(|list| list.capacity() >= capacity) {
            Some(index) => Ok(idle.swap_remove(index)),
            None => List::new(&self.backend, capacity),
        }
    }

    fn take_queues(&self, size: u32) -> Result<Queues, Error> {
        let idle = self
            .idle_queues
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

fn check_size(size: Option<u32>) -> Result<(), Error> {
    match size {
        Some(size) if !(1..=MAX_QUEUE_SIZE).contains(&size) => Err(Error::QueueSize { size }),
        _ => Ok(()),
    }
}

impl LaunchTree<'_> {
    /// The slots of each queue, or the launches that each of HIP's kernels may make.
    fn queue_size(&self) -> u32 {
        match (self.root.children, self.options.queue_size) {
            (Children::InList, size) => size.unwrap_or(DEFAULT_LIMIT),
            (_, size) => size
                .unwrap_or(opencl::DEFAULT_QUEUE_SIZE)
                .next_multiple_of(SLOTS_PER_WORD),
        }
    }

    /// The address of the queue that the caller calls `number`. The default queue is 0.
    pub fn queue(&mut self, number: u32) -> Result<u64, Error> {
        if self.numbers.is_empty() {
            self.numbers.push(0);
        }
        check_size(self.options.queue_size)?;
        let size = self.queue_size();
        let queues = match &mut self.queues {
            Some(queues) => queues,
            none => none.insert(self.scheduler.take_queues(size)?),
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
        let (default_queue, completion_action) = match (&self.list, &self.queues) {
            (Some(list), _) => (list.address(), list.parent_address(0)),
            (_, Some(queues)) => (queues.list[0].address(), queues.list[0].root_wrap_address()),
            _ => return environment,
        };
        Environment {
            default_queue,
            completion_action,
            ..environment
        }
    }

    /// Runs the root and all its descendants. `environment` is the one that the root was prepared
    /// with.
    pub fn run(
        mut self,
        root: Prepared,
        environment: Environment,
        dispatch: &mut Dispatcher,
    ) -> Result<Stats, Error> {
        if let Some(list) = self.list.take() {
            let result = Run::new(&self, Hip::new(&list), environment, dispatch).run_all(root);
            self.scheduler.idle_lists.lock().push(list);
            return result;
        }
        let Some(mut queues) = self.queues.take() else {
            return self.run_alone(root, dispatch);
        };
        // After an error the queues still hold commands, so they are dropped.
        let stats =
            Run::new(&self, OpenCl::new(&mut queues), environment, dispatch).run_all(root)?;
        queues.events.clear()?;
        self.scheduler.idle_queues.lock().push(queues);
        Ok(stats)
    }

    fn run_alone(&self, root: Prepared, dispatch: &mut Dispatcher) -> Result<Stats, Error> {
        let packet = root.packet;
        let step = Step {
            kernel: self.root,
            launch: root,
            waits: false,
        };
        let mut times = [None];
        let result = dispatch(&[step], self.options, &mut times);
        if let (Some(trace), [Some(times)]) = (&self.options.trace, times) {
            trace.add(&self.root.metadata.name, packet, None, times);
        }
        result.map_err(|(_, error)| error)
    }
}
