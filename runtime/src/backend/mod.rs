//! What a kind of device has to provide.

mod emulated;
pub mod hip;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub use emulated::Emulated;
use wavekit_emulator::Memory;
use wavekit_formats::CodeObject;
use wavekit_isa::Target;
use wavekit_loader::{Environment, Image, Kernel, Prepared, Program};

use crate::{Checks, Error, Profile, Trace, WaveTrace};

/// Addresses are the device's. They are plain numbers, because kernels write them too, as when they enqueue others.
pub trait Backend: Send + Sync {
    /// What `Device::open` takes to open it again.
    fn name(&self) -> String;

    fn description(&self) -> String;

    fn target(&self) -> Target;

    /// The hidden arguments that only the device knows. The rest are left zero.
    fn environment(&self) -> Environment;

    /// Refuses options that this kind of device cannot honour.
    fn accept(&self, _options: &LaunchOptions) -> Result<(), Error> {
        Ok(())
    }

    fn allocate(&self, size: usize, placement: Placement) -> Result<u64, Error>;

    /// Kernels that are still running can use it until they end.
    fn free(&self, address: u64);

    fn read(&self, address: u64, into: &mut [u8]) -> Result<(), Error>;

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error>;

    fn copy(&self, to: u64, from: u64, size: usize) -> Result<(), Error>;

    /// The memory as running kernels see it, where the runtime must answer their calls to the host. HIP does that itself.
    fn live_memory(&self) -> Option<&Memory> {
        None
    }

    /// Answers a kernel's `malloc` or `free`, on a device that has [`Backend::live_memory`]. It frees the block at
    /// `address`, or if that is 0 gives a new one of `size` bytes. The answer 0 means that there is none.
    fn serve_heap(&self, _address: u64, _size: u64) -> u64 {
        0
    }

    /// `name` is what messages call the file.
    fn load(
        &self,
        name: &str,
        file: &CodeObject,
        program: &Arc<Program>,
        image: &Image,
    ) -> Result<Box<dyn Code>, Error>;

    /// A new queue that the device works through by itself, if it has such a thing.
    fn queue(&self) -> Result<Option<hip::Queue>, Error> {
        Ok(None)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    Zeroed,
    /// The caller will write all of it.
    Overwritten,
    /// Kernels must write it before they read it.
    Unwritten,
    /// Zeroed host memory that the device can reach.
    Pinned,
}

/// The host's launch that a dispatch is or descends from. Its arguments explain a fault.
pub type Root<'a> = (&'a Kernel, &'a Prepared);

/// A code object on a device. Dropping it unloads it.
pub trait Code: Send + Sync {
    /// The load address.
    fn base(&self) -> u64;

    /// Runs one dispatch to its end.
    fn dispatch(&self, kernel: &Kernel, launch: &Prepared, root: Root, options: &LaunchOptions) -> Result<Stats, Stop>;

    /// What the device's own queue launches, if it has one.
    fn function(&self, _kernel: &Kernel, _launch: &Prepared) -> Result<Option<hip::Function>, Error> {
        Ok(None)
    }
}

/// Why a dispatch did not finish, in the device's terms. The module adds the kernel's name to a fault.
pub enum Stop {
    Fault(String),
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Error(error)
    }
}

/// How a launch is run and watched.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LaunchOptions {
    /// The mistakes that the emulator looks for. A launch with any runs to its end, and then gives [`Error::Fault`].
    pub checks: Checks,
    /// Shuffles the emulator's work-groups and the turns of their waves, in the same way for the same number.
    pub seed: Option<u64>,
    /// Where the emulator counts the instructions that it runs.
    pub profile: Option<Profile>,
    /// The wave whose instructions the emulator writes out.
    pub wave_trace: Option<WaveTrace>,
    /// How long the launch may take. A GPU cannot be stopped, so after this or a cancel it is lost to the process.
    pub timeout: Option<Duration>,
    /// Stops the launch when it becomes true.
    pub cancel: Option<Arc<AtomicBool>>,
    /// The emulator's threads. By default there is one for each core.
    pub threads: Option<NonZeroUsize>,
    /// How many unfinished commands a device queue holds, and how many events there are. By default 8,192.
    pub queue_size: Option<u32>,
    /// The bytes of stack that each work-item gets beyond the kernel's fixed private memory, also in the kernels that it
    /// enqueues. By default 16 KiB for a kernel that has a dynamic stack, and none for any other.
    pub stack_size: Option<u32>,
    /// Where to record the launch and those that it enqueues.
    pub trace: Option<Trace>,
}

/// What a launch did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// From launch to completion.
    pub elapsed: Duration,
    /// The number of kernels that ran.
    pub dispatches: u64,
    /// The instructions that all waves executed, where the device counts them.
    pub wave_instructions: Option<u64>,
    /// Whether a device queue became full, so that `enqueue_kernel` may have returned an error.
    pub queue_was_full: bool,
    /// Whether all of the device's events were in use at once, so that a kernel may have been refused one.
    pub events_ran_out: bool,
    /// The enqueued kernels that did not run, because an event that they waited for had failed.
    pub skipped: u64,
    /// Whether the buffer of `printf` filled up, so that later output was dropped.
    pub output_was_dropped: bool,
}

impl Stats {
    /// All but the time, since launches may overlap or leave gaps.
    pub(crate) fn add(&mut self, other: &Stats) {
        self.dispatches += other.dispatches;
        self.wave_instructions =
            [self.wave_instructions, other.wave_instructions].into_iter().flatten().reduce(|a, b| a + b);
        self.queue_was_full |= other.queue_was_full;
        self.events_ran_out |= other.events_ran_out;
        self.skipped += other.skipped;
        self.output_was_dropped |= other.output_was_dropped;
    }
}
