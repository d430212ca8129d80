//! A real GPU, through AMD's HIP runtime.
//!
//! HIP aborts the process on several mistakes, and takes an address that it does not know for the
//! host's. So names, sizes and addresses are all checked before it sees them.

pub mod api;
mod code;
mod copy;
mod gpu;
mod queue;

use std::collections::BTreeMap;
use std::ops::Deref;
use std::ptr::null_mut;

use api::{HOST_COHERENT, OUT_OF_MEMORY, call};
use gpu::Gpu;
pub use gpu::{Priority, count, has_driver};
use parking_lot::{Mutex, RwLock};
pub use queue::Backoff;
use queue::{Queue, pointer};
use wavekit_formats::CodeObject;
use wavekit_isa::Target;
use wavekit_loader::{Environment, Image, Program};

use super::{Backend, Code, Placement, Queue as _};
use crate::{Error, LaunchOptions};

pub struct Hip {
    gpu: Gpu,
    /// All that may be copied to or from, by address.
    ranges: RwLock<BTreeMap<u64, Range>>,
    /// For work that its caller waits for. Each caller has one to itself, so as to wait for nothing
    /// else.
    idle_queues: Mutex<Vec<Queue>>,
}

#[derive(Clone, Copy)]
struct Range {
    size: usize,
    is_pinned: bool,
}

struct BorrowedQueue<'h>(&'h Hip, Option<Queue>);

impl Deref for BorrowedQueue<'_> {
    type Target = Queue;

    fn deref(&self) -> &Queue {
        self.1.as_ref().expect("only dropping takes it")
    }
}

impl Drop for BorrowedQueue<'_> {
    fn drop(&mut self) {
        self.0.idle_queues.lock().extend(self.1.take());
    }
}

impl Hip {
    /// It lives until the process ends, as HIP's own state does.
    pub fn open(index: u32, priority: Priority) -> Result<&'static Hip, Error> {
        Ok(Box::leak(Box::new(Hip {
            gpu: Gpu::open(index, priority)?,
            ranges: RwLock::default(),
            idle_queues: Mutex::default(),
        })))
    }

    /// The means to launch the kernels of a code object that HIP has loaded already, at `base`.
    pub fn adopt(
        &'static self,
        program: &Program,
        image: &Image,
        base: u64,
    ) -> Result<Box<dyn Code>, Error> {
        Ok(Box::new(code::Module::adopt(self, program, image, base)?))
    }

    /// More are made when they are needed.
    pub fn release_queues(&self) {
        self.idle_queues.lock().clear();
    }

    fn borrow_queue(&'static self) -> Result<BorrowedQueue<'static>, Error> {
        let idle = self.idle_queues.lock().pop();
        Ok(BorrowedQueue(
            self,
            Some(idle.map_or_else(|| Queue::new(&self.gpu), Ok)?),
        ))
    }

    /// The range that has all these bytes.
    fn find(&self, address: u64, size: usize) -> Result<Range, Error> {
        let ranges = self.ranges.read();
        let holds = |(start, range): &(&u64, &Range)| {
            (address - *start).saturating_add(size as u64) <= range.size as u64
        };
        let found = ranges.range(..=address).next_back().filter(holds);
        found
            .map(|(_, &range)| range)
            .ok_or(Error::BadAddress { address, size })
    }

    /// # Safety
    /// One of the pointers is `address`, and the other is host memory of that size.
    unsafe fn transfer(
        &'static self,
        address: u64,
        to: *mut u8,
        from: *const u8,
        size: usize,
    ) -> Result<(), Error> {
        if size == 0 {
            return Ok(());
        }
        if self.find(address, size)?.is_pinned {
            // SAFETY: pinned memory has the same address for the host.
            unsafe { to.copy_from(from, size) };
            return Ok(());
        }
        let queue = self.borrow_queue()?;
        // SAFETY: the caller says so, and the copy is waited for.
        unsafe { queue.copy_pointers(to, from, size) }.and_then(|()| queue.synchronize())
    }
}

impl Backend for &'static Hip {
    fn name(&self) -> String {
        format!("hip:{}", self.gpu.index)
    }

    fn description(&self) -> String {
        self.gpu.description.clone()
    }

    fn target(&self) -> Target {
        self.gpu.target
    }

    fn index(&self) -> u32 {
        self.gpu.index
    }

    /// HIP fills them in itself.
    fn environment(&self) -> Environment {
        Environment::default()
    }

    fn accept(&self, options: &LaunchOptions) -> Result<(), Error> {
        let wanted = [
            (options.checks != crate::Checks::NONE, "checks"),
            (options.seed.is_some(), "a seed"),
            (options.profile.is_some(), "a profile"),
            (options.cycles, "an estimate of cycles"),
            (options.wave_trace.is_some(), "the trace of a wave"),
            (options.threads.is_some(), "a number of threads"),
        ];
        match wanted.into_iter().find(|(is_wanted, _)| *is_wanted) {
            Some((_, what)) => Err(Error::NoDevice {
                name: self.name(),
                reason: format!("only the emulator takes {what}"),
            }),
            None => Ok(()),
        }
    }

    fn allocate(&self, size: usize, placement: Placement) -> Result<u64, Error> {
        // HIP gives a null pointer for no bytes, and rounds a size up without looking for overflow.
        let room = size.clamp(1, 1 << 62);
        let is_pinned = matches!(placement, Placement::Pinned | Placement::PinnedOverwritten);
        let mut start = null_mut();
        // SAFETY: these only write the pointer.
        let allocated = self.gpu.with(|api| unsafe {
            match is_pinned {
                true => call!(api, hipHostMalloc(&mut start, room, HOST_COHERENT)),
                false => call!(api, hipMalloc(&mut start, room)),
            }
        });
        allocated.map_err(|error| match error {
            Error::Hip {
                code: OUT_OF_MEMORY,
                ..
            } => Error::OutOfMemory {
                size,
                reason: error.to_string(),
            },
            error => error,
        })?;
        let address = start.expose_provenance() as u64;
        self.ranges.write().insert(
            address,
            Range {
                size: room,
                is_pinned,
            },
        );
        match placement {
            Placement::Overwritten | Placement::PinnedOverwritten | Placement::Unwritten => {}
            // SAFETY: it is new host memory of this size.
            Placement::Pinned => unsafe { start.write_bytes(0, room) },
            Placement::Zeroed => {
                let zeroed = self
                    .borrow_queue()
                    .and_then(|queue| queue.zero(address, room).and(queue.synchronize()));
                zeroed.inspect_err(|_| self.free(address))?;
            }
        }
        Ok(address)
    }

    fn free(&self, address: u64) {
        let Some(range) = self.ranges.write().remove(&address) else {
            return;
        };
        let start = pointer(address).cast();
        // SAFETY: it was allocated so and is not used again. Both calls first wait for all that the
        // device is doing.
        _ = self.gpu.with(|api| unsafe {
            if range.is_pinned {
                call!(api, hipHostFree(start))
            } else {
                call!(api, hipFree(start))
            }
        });
    }

    fn read(&self, address: u64, into: &mut [u8]) -> Result<(), Error> {
        // SAFETY: the slice is host memory of that size.
        unsafe { self.transfer(address, into.as_mut_ptr(), pointer(address), into.len()) }
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        // SAFETY: the slice is host memory of that size.
        unsafe { self.transfer(address, pointer(address), bytes.as_ptr(), bytes.len()) }
    }

    fn copy(&self, to: u64, from: u64, size: usize) -> Result<(), Error> {
        let queue = self
            .find(to, size)
            .and(self.find(from, size))
            .and_then(|_| self.borrow_queue())?;
        queue
            .copy(to, from, size)
            .and_then(|()| queue.synchronize())
    }

    fn load(
        &self,
        _name: &str,
        file: &CodeObject,
        program: &std::sync::Arc<Program>,
        image: &Image,
    ) -> Result<Box<dyn Code>, Error> {
        Ok(Box::new(code::Module::load(self, file, program, image)?))
    }

    fn queue(&self) -> Result<Option<Box<dyn super::Queue>>, Error> {
        Ok(Some(Box::new(Queue::new(&self.gpu)?)))
    }
}

pub(crate) fn version() -> Result<[u32; 2], Error> {
    api::Api::get()
        .map_err(|reason| Error::NoGpu {
            reason: reason.to_owned(),
        })?
        .version()
}
