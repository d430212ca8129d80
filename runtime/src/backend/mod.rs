//! What a kind of device has to provide.

mod emulated;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub use emulated::Emulated;
use wavekit_formats::CodeObject;
use wavekit_isa::Target;
use wavekit_loader::{Environment, Image, Prepared};

use crate::{Error, Trace};

/// Addresses are the device's. They are plain numbers, because kernels write them too, as when they enqueue others.
pub trait Backend: Send + Sync {
    /// What `Device::open` takes to open it again.
    fn name(&self) -> String;

    fn target(&self) -> Target;

    /// The hidden arguments that only the device knows. The rest are left zero.
    fn environment(&self) -> Environment;

    /// Zeroed memory.
    fn allocate(&self, size: usize) -> Result<u64, Error>;

    fn free(&self, address: u64);

    fn read(&self, address: u64, into: &mut [u8]) -> Result<(), Error>;

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error>;

    /// Swaps an aligned word atomically, while kernels may be running. All that was written before is seen before it.
    fn exchange(&self, address: u64, value: u64) -> Result<u64, Error>;

    /// Returns the load address. A device with a loader of its own takes the file, and any other the image.
    fn load(&self, file: &CodeObject, image: &Image) -> Result<u64, Error>;

    fn unload(&self, base: u64);

    /// Runs one dispatch to its end.
    fn dispatch(&self, dispatch: &Prepared, options: &LaunchOptions) -> Result<Stats, Stop>;
}

/// Why a dispatch did not finish, in the device's terms. The module adds the names.
pub enum Stop {
    Fault {
        description: String,
        /// The address of the instruction, where the device can tell.
        pc: Option<u64>,
        /// The address that could not be reached, if that was the fault.
        address: Option<u64>,
    },
    Error(Error),
}

/// How a launch is run and watched.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LaunchOptions {
    /// Whether the emulator also looks for mistakes that a GPU would let pass, such as a missing wait.
    pub check: bool,
    /// How long the launch may take.
    pub timeout: Option<Duration>,
    /// Stops the launch when it becomes true.
    pub cancel: Option<Arc<AtomicBool>>,
    /// The emulator's threads. By default there is one for each core.
    pub threads: Option<NonZeroUsize>,
    /// How many unfinished commands a device queue holds, and how many events there are. By default 8,192.
    pub queue_size: Option<u32>,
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
