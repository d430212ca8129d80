//! What a kind of device has to provide.

mod emulated;
pub mod hip;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use emulated::Emulated;
use wavekit_emulator::Memory;
use wavekit_formats::CodeObject;
use wavekit_isa::Target;
use wavekit_loader::{Environment, Image, Kernel, Prepared, Program};

use crate::ordering::{Ordering, Turn};
use crate::{Error, Finding, LaunchOptions, Stats};

/// Addresses are the device's. They are plain numbers, because kernels write them too, as when they
/// enqueue others.
pub trait Backend: Send + Sync {
    /// What `Device::open` takes to open it again.
    fn name(&self) -> String;

    fn description(&self) -> String;

    fn target(&self) -> Target;

    /// Its number among the devices of its kind.
    fn index(&self) -> u32 {
        0
    }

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

    /// The memory as running kernels see it, where the runtime must answer their calls to the host.
    /// HIP does that itself.
    fn live_memory(&self) -> Option<&Memory> {
        None
    }

    /// The order among its streams, on a device that can find races between them.
    fn ordering(&self) -> Option<&Arc<Ordering>> {
        None
    }

    /// Answers a kernel's `malloc` or `free`, on a device that has [`Backend::live_memory`]. It
    /// frees the block at `address`, or if that is 0 gives a new one of `size` bytes. The answer 0
    /// means that there is none.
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
    fn queue(&self) -> Result<Option<Box<dyn Queue>>, Error> {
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
    /// The same, but nothing is read before it is written.
    PinnedOverwritten,
}

/// One launch of a batch.
pub struct Step<'a> {
    pub kernel: &'a Kernel,
    pub launch: Prepared,
    /// Whether it waits for all the steps before it. If not, it may run beside those since the last
    /// that does.
    pub waits: bool,
}

/// When a step ran, if it did.
pub type Times = Option<Range<Instant>>;

/// The host's launch that a dispatch is or descends from. Its arguments explain a fault.
#[derive(Clone, Copy)]
pub struct Root<'a> {
    pub kernel: &'a Kernel,
    pub arguments: &'a [u8],
    /// Its place among the work of the streams, where the device keeps that.
    pub turn: Option<&'a Turn>,
}

/// A code object on a device. Dropping it unloads it.
pub trait Code: Send + Sync {
    /// The load address.
    fn base(&self) -> u64;

    /// Runs a batch to its end, or to its first fault, which comes with the index of its step.
    fn dispatch(
        &self,
        steps: &[Step],
        root: Root,
        options: &LaunchOptions,
        times: &mut [Times],
    ) -> Result<Stats, (usize, Stop)>;

    /// What its kernels have allocated under the check `leaks` and not freed. Each is given once.
    fn take_leaks(&self) -> Vec<Finding> {
        Vec::new()
    }

    /// Refuses a launch that the device could not start.
    fn accept(&self, _kernel: &Kernel, _launch: &Prepared) -> Result<(), Error> {
        Ok(())
    }

    /// Adds a launch to a queue of this device. Says whether it could do so.
    fn submit(
        &self,
        _queue: &dyn Queue,
        _kernel: &Kernel,
        _launch: &Prepared,
    ) -> Result<bool, Error> {
        Ok(false)
    }
}

/// Work that a device does in order, while the host goes on. It is given only the markers of its
/// own device.
pub trait Queue: Any + Send + Sync {
    /// Both addresses have been checked, and their owners wait for the device before they go away.
    fn copy(&self, to: u64, from: u64, size: usize) -> Result<(), Error>;

    /// A new one, which has not been recorded.
    fn marker(&self) -> Result<Box<dyn Marker>, Error>;

    /// Puts the marker after all that the queue has been given.
    fn record(&self, marker: &dyn Marker) -> Result<(), Error>;

    /// Holds later work back until the marker is reached. The marker may be dropped at once.
    fn wait_for(&self, marker: &dyn Marker) -> Result<(), Error>;

    /// Waits until all of its work has ended.
    fn synchronize(&self) -> Result<(), Error>;
}

/// A point in a [`Queue`].
pub trait Marker: Any + Send + Sync {
    /// Waits until it is reached.
    fn synchronize(&self) -> Result<(), Error>;

    fn is_reached(&self) -> Result<bool, Error>;

    /// Both are of one device, and have been reached.
    fn since(&self, earlier: &dyn Marker) -> Result<Duration, Error>;
}

/// Why a dispatch did not finish, in the device's terms. The module adds the kernel's name to a
/// fault.
pub enum Stop {
    Fault(String),
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Error(error)
    }
}
