//! The driver of one process, and its ioctls.

pub mod abi;
mod events;
mod memory;

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use abi::{AllocMemory, Apertures, AvailableMemory, ClockCounters, CreateEvent, CreateQueue, GetApertures};
use abi::{MapMemory, UpdateQueue, WaitEvents};
use bytemuck::Pod;
pub use events::Events;
use memory::{Allocations, DOORBELLS};
use wavekit_emulator::{Emulator, LDS_APERTURE, SCRATCH_APERTURE};

use crate::queue::Queue;
use crate::report::Reporter;
use crate::{Settings, topology};

pub struct Driver {
    pub settings: Settings,
    pub gpus: Vec<Emulator>,
    pub events: Arc<Events>,
    pub memory: Allocations,
    pub reporter: Reporter,
    queues: Mutex<BTreeMap<u32, Queue>>,
    process: u32,
    start: Instant,
}

/// Never freed, since queues may run until the process ends.
static CURRENT: AtomicPtr<Driver> = AtomicPtr::new(std::ptr::null_mut());

fn invalid() -> io::Error {
    io::Error::from_raw_os_error(libc::EINVAL)
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Driver {
    /// A descriptor for `/dev/kfd` or a render node. Both are the file behind all device memory, so `mmap` just works.
    pub fn open(settings: &Settings) -> io::Result<File> {
        let seen = CURRENT.load(Ordering::Acquire);
        if Driver::current().is_none() {
            let new = Box::into_raw(Box::new(Driver::new(settings)?));
            // Of two threads that get here at once, one wins.
            _ = CURRENT.compare_exchange(seen, new, Ordering::AcqRel, Ordering::Acquire);
        }
        Driver::current().ok_or_else(invalid)?.memory.open()
    }

    /// The driver that gave out this descriptor.
    pub fn behind(descriptor: c_int) -> Option<&'static Driver> {
        Driver::current().filter(|driver| driver.memory.is_behind(descriptor))
    }

    /// As with the real driver, a forked child gets nothing of its parent's, and starts afresh.
    pub fn current() -> Option<&'static Driver> {
        // SAFETY: it is null or a leaked box.
        unsafe { CURRENT.load(Ordering::Acquire).as_ref() }.filter(|driver| driver.process == std::process::id())
    }

    fn new(settings: &Settings) -> io::Result<Driver> {
        let events = Arc::new(Events::default());
        let gpu = |_| {
            let (emulator, events) = (Emulator::new(settings.processor).map_err(|_| invalid())?, events.clone());
            Ok(emulator.with_interrupts(Arc::new(move |m0| events.interrupt(m0))))
        };
        Ok(Driver {
            settings: *settings,
            gpus: (0..settings.gpus).map(gpu).collect::<io::Result<_>>()?,
            events,
            memory: Allocations::new(settings.gpus as usize)?,
            reporter: Reporter::default(),
            queues: Mutex::default(),
            process: std::process::id(),
            start: Instant::now(),
        })
    }

    /// Every clock of the GPU, in nanoseconds. It is never 0, which the runtimes take for no time at all.
    pub fn now(&self) -> u64 {
        1_000_000_000 + self.start.elapsed().as_nanos() as u64
    }

    /// # Safety
    /// `argument` has `size` bytes, and the pointers among them are as `linux/kfd_ioctl.h` says for this ioctl.
    pub unsafe fn ioctl(&'static self, number: u8, argument: *mut u8, size: usize) -> io::Result<()> {
        // SAFETY: the caller says so.
        let bytes = unsafe { std::slice::from_raw_parts_mut(argument, size) };
        match number {
            abi::GET_VERSION => *view(bytes)? = abi::VERSION,
            abi::GET_CLOCK_COUNTERS => {
                let now = self.now();
                *view(bytes)? = ClockCounters { gpu: now, cpu: now, system: now, frequency: 1_000_000_000 };
            }
            abi::GET_PROCESS_APERTURES_NEW => {
                let request: &mut GetApertures = view(bytes)?;
                // SAFETY: the caller says so.
                let list = unsafe { list(request.list, request.count) };
                list.iter_mut().zip(0..self.gpus.len()).for_each(|(entry, index)| *entry = apertures(index));
                request.count = self.gpus.len() as u32;
            }
            abi::SET_XNACK_MODE => match view::<i32>(bytes)? {
                1.. => return Err(io::Error::from_raw_os_error(libc::EPERM)),
                mode => *mode = 0,
            },

            abi::ALLOC_MEMORY_OF_GPU => {
                let request: &mut AllocMemory = view(bytes)?;
                self.memory.allocate(self.gpu(request.gpu_id)?, request)?;
            }
            abi::FREE_MEMORY_OF_GPU => self.memory.free(*view(bytes)?, &self.gpus)?,
            abi::MAP_MEMORY_TO_GPU | abi::UNMAP_MEMORY_FROM_GPU => {
                let request: &mut MapMemory = view(bytes)?;
                // SAFETY: the caller says so.
                for &mut id in unsafe { list(request.gpu_ids, request.count) } {
                    self.memory.set_mapped(
                        request.handle,
                        &self.gpus,
                        self.gpu(id)?,
                        number == abi::MAP_MEMORY_TO_GPU,
                    )?;
                }
                request.done = request.count;
            }
            abi::AVAILABLE_MEMORY => {
                let request: &mut AvailableMemory = view(bytes)?;
                request.bytes = self.memory.available(self.gpu(request.gpu_id)?);
            }

            abi::CREATE_EVENT => {
                let request: &mut CreateEvent = view(bytes)?;
                let id = self.events.create(request.event_type, request.auto_reset != 0)?;
                // With no page, signals would get no mailbox.
                *request = CreateEvent { page_offset: 1, trigger_data: id, id, slot: id, ..*request };
            }
            abi::DESTROY_EVENT => self.events.destroy(*view(bytes)?),
            abi::SET_EVENT => self.events.set(*view(bytes)?),
            abi::RESET_EVENT => self.events.reset(*view(bytes)?),
            abi::WAIT_EVENTS => {
                // Whoever waits has probably just rung a doorbell.
                lock(&self.queues).values().for_each(Queue::wake_if_rung);
                let request: &mut WaitEvents = view(bytes)?;
                // SAFETY: the caller says so.
                let list = unsafe { list(request.list, request.count) };
                request.timed_out = (!self.events.wait(list, request.wait_for_all != 0, request.milliseconds)?).into();
            }

            abi::CREATE_QUEUE => self.create_queue(view(bytes)?)?,
            abi::UPDATE_QUEUE => {
                let request: &UpdateQueue = view(bytes)?;
                let is_paused = request.percentage == 0 || request.ring_size == 0;
                lock(&self.queues).get(&request.queue_id).ok_or_else(invalid)?.set_paused(is_paused);
            }
            abi::DESTROY_QUEUE => {
                let queue = lock(&self.queues).remove(view::<u32>(bytes)?);
                queue.ok_or_else(invalid)?.stop();
            }

            // The emulator has no caches, trap handlers or compute units, and scratch of its own.
            abi::ACQUIRE_VM
            | abi::SET_MEMORY_POLICY
            | abi::SET_SCRATCH_BACKING_VA
            | abi::SET_TRAP_HANDLER
            | abi::GET_TILE_CONFIG
            | abi::SET_CU_MASK => {}
            _ => return Err(invalid()),
        }
        Ok(())
    }

    fn gpu(&self, id: u32) -> io::Result<usize> {
        Some(topology::gpu_index(id)).filter(|&index| index < self.gpus.len()).ok_or_else(invalid)
    }

    /// There are no DMA engines, so ROCr copies with its kernels.
    fn create_queue(&'static self, request: &mut CreateQueue) -> io::Result<()> {
        if request.queue_type != abi::QUEUE_TYPE_COMPUTE_AQL {
            return Err(invalid());
        }
        let (gpu, mut queues) = (self.gpu(request.gpu_id)?, lock(&self.queues));
        let id =
            (0..DOORBELLS).find(|id| !queues.contains_key(id)).ok_or(io::Error::from_raw_os_error(libc::ENOMEM))?;
        let (doorbell, offset) = self.memory.doorbell(gpu, id);
        queues.insert(id, Queue::start(self, gpu, request, doorbell)?);
        (request.queue_id, request.doorbell_offset) = (id, offset);
        Ok(())
    }
}

/// The start of an ioctl's argument, which newer runtimes make longer.
fn view<T: Pod>(bytes: &mut [u8]) -> io::Result<&mut T> {
    bytes.get_mut(..size_of::<T>()).and_then(|bytes| bytemuck::try_from_bytes_mut(bytes).ok()).ok_or_else(invalid)
}

/// # Safety
/// The address is null, or that of so many records, which nothing else is using.
unsafe fn list<'a, T: Pod>(address: u64, count: u32) -> &'a mut [T] {
    let first = std::ptr::with_exposed_provenance_mut::<T>(address as usize);
    // SAFETY: the caller says so.
    if first.is_null() { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(first, count as usize) } }
}

fn apertures(gpu: usize) -> Apertures {
    let [lds, scratch] = [LDS_APERTURE, SCRATCH_APERTURE].map(|base| [base, base + u64::from(u32::MAX)]);
    Apertures {
        lds,
        scratch,
        gpu_addresses: [0x1_0000, memory::ADDRESS_LIMIT - 1],
        gpu_id: topology::gpu_id(gpu),
        pad: 0,
    }
}
