//! HIP's streams and events.

use std::any::Any;
use std::ffi::{c_int, c_void};
use std::ptr::{self, null_mut};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use wavekit_isa::Features;
use wavekit_loader::Prepared;

use super::api::Api;
use super::api::{
    ANY_ORDER, COPY_ANY_WAY, Handle, ILLEGAL_ADDRESS, ILLEGAL_STATE, LAUNCH_FAILURE, NOT_READY,
    STREAM_NON_BLOCKING, call,
};
use super::gpu::{Gpu, Priority};
use crate::backend::{self, Queue as _, Stop};
use crate::{Error, LaunchOptions};

/// One of HIP's handles.
#[derive(Clone, Copy)]
pub struct Shared(pub Handle);

// SAFETY: HIP's functions take their handles from any thread.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

/// A kernel of a module that is loaded.
#[derive(Clone, Copy)]
pub struct Function {
    pub(super) handle: Shared,
    pub(super) fixed_lds: u32,
    /// HIP 7 refuses a buffer of arguments that it does not expect.
    pub(super) takes_arguments: bool,
}

/// A stream that waits for no other, not even the default one.
pub struct Queue {
    gpu: &'static Gpu,
    handle: Shared,
}

/// An event.
pub struct Marker {
    gpu: &'static Gpu,
    handle: Shared,
}

/// Paces a wait that must poll. After a short spin, each sleep is a fraction of the time already
/// waited, which bounds both the delay and the cost.
pub struct Backoff(Instant);

impl Backoff {
    pub fn start() -> Backoff {
        Backoff(Instant::now())
    }

    pub fn pause(&self) {
        const SPIN: Duration = Duration::from_micros(40);
        const LONGEST_SLEEP: Duration = Duration::from_millis(5);
        match self.0.elapsed() {
            waited if waited < SPIN => std::hint::spin_loop(),
            waited => std::thread::sleep(LONGEST_SLEEP.min(waited / 16)),
        }
    }
}

impl Queue {
    pub(super) fn new(gpu: &'static Gpu) -> Result<Queue, Error> {
        let mut handle = null_mut();
        // SAFETY: it only writes the handle.
        gpu.with(|api| unsafe {
            call!(
                api,
                hipStreamCreateWithPriority(
                    &mut handle,
                    STREAM_NON_BLOCKING,
                    gpu.priority as c_int
                )
            )
        })?;
        Ok(Queue {
            gpu,
            handle: Shared(handle),
        })
    }

    /// `launch` was prepared for this kernel. Its module and buffers wait for the device before
    /// they go away.
    #[inline]
    pub fn launch(
        &self,
        function: Function,
        launch: &Prepared,
        is_in_order: bool,
    ) -> Result<(), Error> {
        let Prepared {
            packet, arguments, ..
        } = launch;
        let [x, y, z] = packet.grid_size;
        let [width, height, depth] = packet.workgroup_size.map(u32::from);
        // With clusters HIP uses its extended packet, which counts groups and would drop the rest.
        if self.gpu.target.processor().has(Features::CLUSTERS)
            && [(x, width), (y, height), (z, depth)]
                .iter()
                .any(|(grid, group)| grid > group && grid % group != 0)
        {
            let reason =
                "HIP launches only whole groups on it; choose a size that divides the grid"
                    .to_owned();
            return Err(Error::NoDevice {
                name: format!("hip:{}", self.gpu.index),
                reason,
            });
        }
        let lds = (packet.group_segment_size - function.fixed_lds) as usize;
        let mut size = arguments.len();
        let [buffer_key, size_key, end] = [1, 2, 3].map(ptr::without_provenance_mut::<c_void>);
        let mut extra = [
            buffer_key,
            arguments.as_ptr().cast_mut().cast(),
            size_key,
            (&raw mut size).cast(),
            end,
        ];
        let extra = if function.takes_arguments {
            extra.as_mut_ptr()
        } else {
            null_mut()
        };
        let kernel = function.handle.0;
        let stream = self.handle.0;
        let none = null_mut();
        // SAFETY: HIP copies the arguments before it returns, and their metadata in our copy covers
        // no more than these.
        let launched = self.gpu.with(|api| unsafe {
            call!(
                api,
                hipExtModuleLaunchKernel(
                    kernel,
                    x,
                    y,
                    z,
                    width,
                    height,
                    depth,
                    lds,
                    stream,
                    null_mut(),
                    extra,
                    none,
                    none,
                    if is_in_order { 0 } else { ANY_ORDER }
                )
            )
        });
        launched.map_err(|error| match error {
            Error::Hip {
                call,
                code: code @ ILLEGAL_STATE,
                reason,
            } => Error::Hip {
                call,
                code,
                reason: reason + "; a kernel that may call the host needs PCIe atomics",
            },
            error => error,
        })
    }

    /// # Safety
    /// Each is device or host memory of that size, and stays so until the queue has done the copy.
    pub(super) unsafe fn copy_pointers(
        &self,
        to: *mut u8,
        from: *const u8,
        size: usize,
    ) -> Result<(), Error> {
        let stream = self.handle.0;
        // SAFETY: the caller says so.
        self.gpu.with(|api| unsafe {
            call!(
                api,
                hipMemcpyAsync(to.cast(), from.cast(), size, COPY_ANY_WAY, stream)
            )
        })
    }

    /// `address` starts an allocation of that size. HIP 5.2 overruns when a short fill is not
    /// aligned.
    pub(super) fn zero(&self, address: u64, size: usize) -> Result<(), Error> {
        // SAFETY: it touches only device memory.
        self.gpu.with(|api| unsafe {
            call!(
                api,
                hipMemsetD8Async(pointer(address).cast(), 0, size, self.handle.0)
            )
        })
    }

    /// Like `synchronize`, but only until the options say to stop. HIP cannot stop the kernel
    /// itself.
    pub(super) fn watch(&self, options: &LaunchOptions, start: Instant) -> Result<(), Stop> {
        // HIP's own wait spins, which a program that we are a guest in has not asked for.
        let polls = options.timeout.is_some()
            || options.cancel.is_some()
            || matches!(self.gpu.priority, Priority::Low);
        let backoff = Backoff::start();
        let is_done = || {
            // SAFETY: the handle is live.
            let query = |api: &Api| unsafe { call!(api, hipStreamQuery(self.handle.0)) };
            is_ready(self.gpu.with(query))
        };
        while polls && !is_done().map_err(stop_for)? {
            let waited = start.elapsed();
            let cause = if options
                .cancel
                .as_ref()
                .is_some_and(|cancel| cancel.load(Ordering::Relaxed))
            {
                "cancelled"
            } else if options.timeout.is_some_and(|timeout| waited >= timeout) {
                "the time limit passed"
            } else {
                backoff.pause();
                continue;
            };
            self.gpu.give_up();
            let description =
                format!("{cause}; HIP cannot stop a kernel, so it may run until this process ends");
            return Err(Stop::Fault(description));
        }
        self.synchronize().map_err(stop_for)
    }
}

impl backend::Queue for Queue {
    fn copy(&self, to: u64, from: u64, size: usize) -> Result<(), Error> {
        // SAFETY: the trait's caller has checked both, and keeps them alive.
        unsafe { self.copy_pointers(pointer(to), pointer(from), size) }
    }

    fn marker(&self) -> Result<Box<dyn backend::Marker>, Error> {
        let mut handle = null_mut();
        // SAFETY: it only writes the handle.
        let create = |api: &Api| unsafe { call!(api, hipEventCreate(&mut handle)) };
        self.gpu.with(create)?;
        Ok(Box::new(Marker {
            gpu: self.gpu,
            handle: Shared(handle),
        }))
    }

    fn record(&self, marker: &dyn backend::Marker) -> Result<(), Error> {
        let marker = own::<Marker>(marker);
        // SAFETY: both handles are live.
        self.gpu
            .with(|api| unsafe { call!(api, hipEventRecord(marker.handle.0, self.handle.0)) })
    }

    fn wait_for(&self, marker: &dyn backend::Marker) -> Result<(), Error> {
        let marker = own::<Marker>(marker);
        // SAFETY: both handles are live.
        self.gpu.with(|api| unsafe {
            call!(api, hipStreamWaitEvent(self.handle.0, marker.handle.0, 0))
        })
    }

    fn synchronize(&self) -> Result<(), Error> {
        // SAFETY: the handle is live.
        self.gpu
            .with(|api| unsafe { call!(api, hipStreamSynchronize(self.handle.0)) })
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and not used again.
        _ = self
            .gpu
            .with(|api| unsafe { call!(api, hipStreamDestroy(self.handle.0)) });
    }
}

impl backend::Marker for Marker {
    fn synchronize(&self) -> Result<(), Error> {
        // SAFETY: the handle is live.
        self.gpu
            .with(|api| unsafe { call!(api, hipEventSynchronize(self.handle.0)) })
    }

    fn is_reached(&self) -> Result<bool, Error> {
        // SAFETY: the handle is live.
        is_ready(
            self.gpu
                .with(|api| unsafe { call!(api, hipEventQuery(self.handle.0)) }),
        )
    }

    fn since(&self, earlier: &dyn backend::Marker) -> Result<Duration, Error> {
        let [start, stop] = [own::<Marker>(earlier), self].map(|marker| marker.handle.0);
        let mut milliseconds = 0.0;
        // SAFETY: both handles are live.
        self.gpu.with(|api| unsafe {
            call!(api, hipEventElapsedTime(&mut milliseconds, start, stop))
        })?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and not used again.
        _ = self
            .gpu
            .with(|api| unsafe { call!(api, hipEventDestroy(self.handle.0)) });
    }
}

/// HIP's own type behind one of the traits for queues and markers.
pub(super) fn own<T: Any>(object: &dyn Any) -> &T {
    object
        .downcast_ref()
        .expect("a device is given only its own queues and markers")
}

/// In HIP a device address is a pointer.
pub(super) fn pointer(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

/// What an error means while a kernel is being waited for.
fn stop_for(error: Error) -> Stop {
    match error {
        Error::Hip {
            code: ILLEGAL_ADDRESS | LAUNCH_FAILURE,
            ..
        } => Stop::Fault(error.to_string()),
        error => Stop::Error(error),
    }
}

fn is_ready(query: Result<(), Error>) -> Result<bool, Error> {
    match query {
        Err(Error::Hip {
            code: NOT_READY, ..
        }) => Ok(false),
        other => other.map(|()| true),
    }
}
