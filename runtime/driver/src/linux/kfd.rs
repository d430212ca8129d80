//! The driver of one process, and its ioctls.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicPtr, Ordering};

use bytemuck::Pod;
use parking_lot::Mutex;
use wavekit_emulator::{LDS_APERTURE, SCRATCH_APERTURE};

use super::abi::{
    self, AllocMemory, Apertures, AvailableMemory, ClockCounters, CreateEvent, CreateQueue,
    GetApertures, MapMemory, UpdateQueue, WaitEvents,
};
use super::machine::{Machine, TICKS_PER_SECOND};
use super::memory::{self, DOORBELLS};
use super::queue::Queue;
use super::system::invalid;
use super::topology;
use crate::Settings;

pub struct Driver {
    pub machine: Machine,
    queues: Mutex<BTreeMap<u32, Queue>>,
    process: u32,
}

/// Never freed, since queues may run until the process ends.
static CURRENT: AtomicPtr<Driver> = AtomicPtr::new(std::ptr::null_mut());

impl Driver {
    /// A descriptor for `/dev/kfd` or a render node. Both are the file behind all device memory, so
    /// `mmap` just works.
    pub fn open(settings: &'static Settings) -> io::Result<File> {
        let seen = CURRENT.load(Ordering::Acquire);
        if Driver::current().is_none() {
            let new = Box::into_raw(Box::new(Driver::new(settings)?));
            // Of two threads that get here at once, one wins.
            _ = CURRENT.compare_exchange(seen, new, Ordering::AcqRel, Ordering::Acquire);
        }
        Driver::current().ok_or_else(invalid)?.machine.memory.open()
    }

    /// The driver that gave out this descriptor.
    pub fn behind(descriptor: c_int) -> Option<&'static Driver> {
        Driver::current().filter(|driver| driver.machine.memory.is_behind(descriptor))
    }

    /// As with the real driver, a forked child gets nothing of its parent's, and starts afresh.
    pub fn current() -> Option<&'static Driver> {
        // SAFETY: it is null or a leaked box.
        unsafe { CURRENT.load(Ordering::Acquire).as_ref() }
            .filter(|driver| driver.process == std::process::id())
    }

    fn new(settings: &'static Settings) -> io::Result<Driver> {
        Ok(Driver {
            machine: Machine::new(settings)?,
            queues: Mutex::default(),
            process: std::process::id(),
        })
    }

    /// # Safety
    /// `argument` has `size` bytes, and the pointers among them are as `linux/kfd_ioctl.h` says for
    /// this ioctl.
    pub unsafe fn ioctl(
        &'static self,
        number: u8,
        argument: *mut u8,
        size: usize,
    ) -> io::Result<()> {
        // SAFETY: the caller says so.
        let bytes = unsafe { std::slice::from_raw_parts_mut(argument, size) };
        match number {
            abi::GET_VERSION => *view(bytes)? = abi::VERSION,
            abi::GET_CLOCK_COUNTERS => {
                let now = self.machine.now();
                *view(bytes)? = ClockCounters {
                    gpu: now,
                    cpu: now,
                    system: now,
                    frequency: TICKS_PER_SECOND,
                };
            }
            abi::GET_PROCESS_APERTURES_NEW => {
                let request: &mut GetApertures = view(bytes)?;
                // SAFETY: the caller says so.
                let list = unsafe { list(request.list, request.count) };
                list.iter_mut()
                    .zip(0..self.machine.gpus.len())
                    .for_each(|(entry, index)| *entry = apertures(index));
                request.count = self.machine.gpus.len() as u32;
            }
            abi::SET_XNACK_MODE => match view::<i32>(bytes)? {
                1.. => return Err(io::Error::from_raw_os_error(libc::EPERM)),
                mode => *mode = 0,
            },

            abi::ALLOC_MEMORY_OF_GPU => {
                let request: &mut AllocMemory = view(bytes)?;
                self.machine
                    .memory
                    .allocate(self.gpu(request.gpu_id)?, request)?;
            }
            abi::FREE_MEMORY_OF_GPU => self
                .machine
                .memory
                .free(*view(bytes)?, &self.machine.gpus)?,
            abi::MAP_MEMORY_TO_GPU | abi::UNMAP_MEMORY_FROM_GPU => {
                let request: &mut MapMemory = view(bytes)?;
                // SAFETY: the caller says so.
                for &mut id in unsafe { list(request.gpu_ids, request.count) } {
                    self.machine.memory.set_mapped(
                        request.handle,
                        &self.machine.gpus,
                        self.gpu(id)?,
                        number == abi::MAP_MEMORY_TO_GPU,
                    )?;
                }
                request.done = request.count;
            }
            abi::AVAILABLE_MEMORY => {
                let request: &mut AvailableMemory = view(bytes)?;
                request.bytes = self.machine.memory.available(self.gpu(request.gpu_id)?);
            }

            abi::CREATE_EVENT => {
                let request: &mut CreateEvent = view(bytes)?;
                let id = self
                    .machine
                    .events
                    .create(request.event_type, request.auto_reset != 0)?;
                // With no page, signals would get no mailbox.
                *request = CreateEvent {
                    page_offset: 1,
                    trigger_data: id,
                    id,
                    slot: id,
                    ..*request
                };
            }
            abi::DESTROY_EVENT => self.machine.events.destroy(*view(bytes)?),
            abi::SET_EVENT => self.machine.events.set(*view(bytes)?),
            abi::RESET_EVENT => self.machine.events.reset(*view(bytes)?),
            abi::WAIT_EVENTS => {
                // Whoever waits has probably just rung a doorbell.
                self.queues.lock().values().for_each(Queue::wake_if_rung);
                let request: &mut WaitEvents = view(bytes)?;
                // SAFETY: the caller says so.
                let list = unsafe { list(request.list, request.count) };
                request.timed_out = (!self.machine.events.wait(
                    list,
                    request.wait_for_all != 0,
                    request.milliseconds,
                )?)
                .into();
            }

            abi::CREATE_QUEUE => self.create_queue(view(bytes)?)?,
            abi::UPDATE_QUEUE => {
                let request: &UpdateQueue = view(bytes)?;
                let is_paused = request.percentage == 0 || request.ring_size == 0;
                self.queues
                    .lock()
                    .get(&request.queue_id)
                    .ok_or_else(invalid)?
                    .set_paused(is_paused);
            }
            abi::DESTROY_QUEUE => {
                let queue = self.queues.lock().remove(view::<u32>(bytes)?);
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

    /// Whether every queue has retired all of its packets.
    pub fn is_idle(&self) -> bool {
        let queues = self.queues.lock();
        queues.values().for_each(Queue::wake_if_rung);
        queues.values().all(Queue::is_idle)
    }

    fn gpu(&self, id: u32) -> io::Result<usize> {
        Some(topology::gpu_index(id))
            .filter(|&index| index < self.machine.gpus.len())
            .ok_or_else(invalid)
    }

    /// There are no DMA engines, so ROCr copies with its kernels.
    fn create_queue(&'static self, request: &mut CreateQueue) -> io::Result<()> {
        if request.queue_type != abi::QUEUE_TYPE_COMPUTE_AQL {
            return Err(invalid());
        }
        let gpu = self.gpu(request.gpu_id)?;
        let mut queues = self.queues.lock();
        let id = (0..DOORBELLS)
            .find(|id| !queues.contains_key(id))
            .ok_or(io::Error::from_raw_os_error(libc::ENOMEM))?;
        let (doorbell, offset) = self.machine.memory.doorbell(gpu, id);
        queues.insert(id, Queue::start(&self.machine, gpu, request, doorbell)?);
        request.queue_id = id;
        request.doorbell_offset = offset;
        Ok(())
    }
}

/// The start of an ioctl's argument, which newer runtimes make longer.
fn view<T: Pod>(bytes: &mut [u8]) -> io::Result<&mut T> {
    bytes
        .get_mut(..size_of::<T>())
        .and_then(|bytes| bytemuck::try_from_bytes_mut(bytes).ok())
        .ok_or_else(invalid)
}

/// # Safety
/// The address is null, or that of so many records, which nothing else is using.
unsafe fn list<'a, T: Pod>(address: u64, count: u32) -> &'a mut [T] {
    let first = std::ptr::with_exposed_provenance_mut::<T>(address as usize);
    if first.is_null() {
        &mut []
    } else {
        // SAFETY: the caller says so.
        unsafe { std::slice::from_raw_parts_mut(first, count as usize) }
    }
}

fn apertures(gpu: usize) -> Apertures {
    let [lds, scratch] =
        [LDS_APERTURE, SCRATCH_APERTURE].map(|base| [base, base + u64::from(u32::MAX)]);
    Apertures {
        lds,
        scratch,
        gpu_addresses: [0x1_0000, memory::ADDRESS_LIMIT - 1],
        gpu_id: topology::gpu_id(gpu),
        pad: 0,
    }
}
