//! Device memory, and host memory that is lent to a GPU.
//!
//! The runtime picks the addresses. Memory of the driver's own lies in one sparse file, at the
//! offset that equals its address. The runtime maps that for the host, with no access where it is
//! device memory, so the emulator gets a second mapping.

use std::collections::HashMap;
use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use memmap2::{MmapOptions, MmapRaw};
use parking_lot::Mutex;
use wavekit_emulator::{Access, Checks, Contents, Emulator, MapError, Part};

use super::abi::{ALLOC_DOORBELL, ALLOC_USERPTR, ALLOC_VRAM, ALLOC_WRITABLE, AllocMemory};
use super::system::{exit_with_error, invalid, memory_file, print_error};
use super::topology::DEVICE_MEMORY;
use crate::MAX_GPUS;

/// The host addresses of the program's `__managed__` variables. They are registered before the
/// driver is opened.
pub static MANAGED_VARIABLES: Mutex<Vec<u64>> = Mutex::new(Vec::new());

pub const ADDRESS_LIMIT: u64 = 1 << 47;
/// On each GPU's page of them.
pub const DOORBELLS: u32 = 1024;

pub struct Allocations {
    file: File,
    identity: (u64, u64),
    doorbells: Vec<MmapRaw>,
    state: Mutex<State>,
}

struct State {
    by_handle: HashMap<u64, Allocation>,
    last_handle: u64,
    /// Of each GPU's memory.
    available: Vec<u64>,
}

struct Allocation {
    request: AllocMemory,
    gpu: usize,
    /// The program's own memory has none.
    mapping: Option<Arc<MmapRaw>>,
    /// For each GPU, whether it can reach it.
    mapped_on: [bool; MAX_GPUS as usize],
    /// Shared by the GPUs, so that each sees what the others have written.
    contents: Option<Arc<Contents>>,
}

/// ROCm 5 takes the low half of this for the place within the page.
fn doorbell_page(gpu: usize) -> u64 {
    ADDRESS_LIMIT + ((gpu as u64) << 32)
}

impl Allocations {
    pub fn new(gpus: usize) -> io::Result<Allocations> {
        let file = memory_file(c"wavekit-gpu")?;
        file.set_len(doorbell_page(gpus))?;
        let page = |gpu| {
            MmapOptions::new()
                .offset(doorbell_page(gpu))
                .len(8 * DOORBELLS as usize)
                .map_raw(&file)
        };
        let doorbells = (0..gpus).map(page).collect::<io::Result<_>>()?;
        let metadata = file.metadata()?;
        let state = State {
            by_handle: HashMap::new(),
            last_handle: 0,
            available: vec![DEVICE_MEMORY; gpus],
        };
        Ok(Allocations {
            file,
            identity: (metadata.dev(), metadata.ino()),
            doorbells,
            state: Mutex::new(state),
        })
    }

    pub fn open(&self) -> io::Result<File> {
        self.file.try_clone()
    }

    pub fn is_behind(&self, descriptor: c_int) -> bool {
        let mut status = std::mem::MaybeUninit::uninit();
        // SAFETY: the record is filled if the call succeeds.
        let status = unsafe {
            (libc::fstat(descriptor, status.as_mut_ptr()) == 0).then(|| status.assume_init())
        };
        status.is_some_and(|status| (status.st_dev, status.st_ino) == self.identity)
    }

    /// A queue's doorbell, and where the runtime finds it in the file.
    pub fn doorbell(&self, gpu: usize, queue: u32) -> (&AtomicU64, u64) {
        assert!(queue < DOORBELLS);
        // SAFETY: the word lies in the page, which is mapped for as long as `self` lives.
        let word = unsafe {
            AtomicU64::from_ptr(
                self.doorbells[gpu]
                    .as_mut_ptr()
                    .cast::<u64>()
                    .add(queue as usize),
            )
        };
        (word, doorbell_page(gpu) + 8 * u64::from(queue))
    }

    pub fn available(&self, gpu: usize) -> u64 {
        self.state.lock().available[gpu]
    }

    /// Whether one allocation has both addresses.
    pub fn holds_both(&self, first: u64, second: u64) -> bool {
        let holds = |request: &AllocMemory| {
            [first, second]
                .iter()
                .all(|at| at.wrapping_sub(request.address) < request.size)
        };
        self.state
            .lock()
            .by_handle
            .values()
            .any(|allocation| holds(&allocation.request))
    }

    pub fn allocate(&self, gpu: usize, request: &mut AllocMemory) -> io::Result<()> {
        let AllocMemory {
            address,
            size,
            flags,
            ..
        } = *request;
        if address == 0 || size == 0 || address.saturating_add(size) > ADDRESS_LIMIT {
            return Err(invalid());
        }
        let mut state = self.state.lock();
        let left = state.available[gpu].checked_sub(device_bytes(request));
        let left = left.ok_or(io::Error::from_raw_os_error(libc::ENOMEM))?;
        let mut mapping = None;
        if flags & ALLOC_USERPTR == 0 {
            request.mmap_offset = if flags & ALLOC_DOORBELL != 0 {
                doorbell_page(gpu)
            } else {
                address
            };
            mapping = Some(
                MmapOptions::new()
                    .offset(request.mmap_offset)
                    .len(size as usize)
                    .map_raw(&self.file)?
                    .into(),
            );
        }
        state.available[gpu] = left;
        state.last_handle += 1;
        request.handle = state.last_handle;
        state.by_handle.insert(
            request.handle,
            Allocation {
                request: *request,
                gpu,
                mapping,
                mapped_on: [false; _],
                contents: None,
            },
        );
        Ok(())
    }

    /// Notes the exact size of a new buffer, if it has an allocation to itself.
    pub fn describe(&self, address: u64, size: u64, checks: Checks, gpus: &[Emulator]) {
        if checks == Checks::NONE {
            return;
        }
        let mut state = self.state.lock();
        let is_own = |found: &&mut Allocation| {
            found.request.address == address && size <= found.request.size
        };
        if let Some(allocation) = state.by_handle.values_mut().find(is_own) {
            let buffer = address..address + size;
            let contents = match checks.contains(Checks::UNINIT) {
                true => Contents::unwritten(buffer).unwrap_or_else(|| {
                    print_error(&format!(
                        "the host is out of memory for the check `uninit` of a buffer of {size} bytes"
                    ));
                    exit_with_error()
                }),
                false => Contents::new(vec![Part::buffer(buffer)]),
            };
            let contents = Arc::new(contents);
            gpus.iter()
                .for_each(|gpu| gpu.memory().describe(address, contents.clone()));
            allocation.contents = Some(contents);
        }
    }

    pub fn free(&self, handle: u64, gpus: &[Emulator]) -> io::Result<()> {
        (0..gpus.len()).try_for_each(|gpu| self.set_mapped(handle, gpus, gpu, false))?;
        let mut state = self.state.lock();
        let Allocation { request, gpu, .. } =
            state.by_handle.remove(&handle).ok_or_else(invalid)?;
        state.available[gpu] += device_bytes(&request);
        if request.flags & (ALLOC_USERPTR | ALLOC_DOORBELL) == 0 {
            let mode = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
            // SAFETY: this only zeroes pages, and gives their memory back.
            unsafe {
                libc::fallocate(
                    self.file.as_raw_fd(),
                    mode,
                    request.address as i64,
                    request.size as i64,
                )
            };
        }
        Ok(())
    }

    pub fn set_mapped(
        &self,
        handle: u64,
        gpus: &[Emulator],
        gpu: usize,
        is_mapped: bool,
    ) -> io::Result<()> {
        let mut state = self.state.lock();
        let Allocation {
            request,
            mapping,
            mapped_on,
            contents,
            ..
        } = state.by_handle.get_mut(&handle).ok_or_else(invalid)?;
        if is_mapped == mapped_on[gpu] {
            return Ok(());
        }
        if is_mapped {
            let lent = || std::ptr::with_exposed_provenance_mut(request.mmap_offset as usize);
            let host = mapping
                .as_ref()
                .map_or_else(lent, |mapping| mapping.as_mut_ptr());
            let host = std::ptr::slice_from_raw_parts_mut(host, request.size as usize);
            let access = if request.flags & ALLOC_WRITABLE != 0 {
                Access::ReadWrite
            } else {
                Access::ReadOnly
            };
            // SAFETY: our own pages live as long as their mapping. Those that the program lends, it
            // must keep while a GPU may use them, as with the real driver.
            let map_at = |address| unsafe {
                gpus[gpu]
                    .memory()
                    .map(address, host, access, Arc::new(mapping.clone()))
            };
            while let Err(error) = map_at(request.address) {
                match error {
                    // The library that had this variable has been unloaded, and its addresses are
                    // in use again.
                    MapError::Overlap { other, .. } if is_managed_variable(other) => {
                        gpus[gpu].memory().unmap(other)
                    }
                    _ => return Err(invalid()),
                };
            }
            // As with shared virtual memory, a managed variable stays within reach, even through
            // `hipDeviceReset`. This fails if it is so already.
            if mapping.is_none() && is_managed_variable(request.mmap_offset) {
                _ = map_at(request.mmap_offset);
            }
            contents.iter().for_each(|contents| {
                gpus[gpu]
                    .memory()
                    .describe(request.address, contents.clone())
            });
        } else {
            gpus[gpu].memory().unmap(request.address);
        }
        mapped_on[gpu] = is_mapped;
        Ok(())
    }
}

fn is_managed_variable(host_address: u64) -> bool {
    MANAGED_VARIABLES.lock().contains(&host_address)
}

fn device_bytes(request: &AllocMemory) -> u64 {
    if request.flags & ALLOC_VRAM != 0 {
        request.size
    } else {
        0
    }
}
