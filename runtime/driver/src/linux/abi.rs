//! The ioctls of `linux/kfd_ioctl.h` and their arguments, as far as the driver reads or writes
//! them.

use bytemuck::{Pod, Zeroable};

pub const GET_VERSION: u8 = 0x01;
pub const CREATE_QUEUE: u8 = 0x02;
pub const DESTROY_QUEUE: u8 = 0x03;
pub const SET_MEMORY_POLICY: u8 = 0x04;
pub const GET_CLOCK_COUNTERS: u8 = 0x05;
pub const UPDATE_QUEUE: u8 = 0x07;
pub const CREATE_EVENT: u8 = 0x08;
pub const DESTROY_EVENT: u8 = 0x09;
pub const SET_EVENT: u8 = 0x0a;
pub const RESET_EVENT: u8 = 0x0b;
pub const WAIT_EVENTS: u8 = 0x0c;
pub const SET_SCRATCH_BACKING_VA: u8 = 0x11;
pub const GET_TILE_CONFIG: u8 = 0x12;
pub const SET_TRAP_HANDLER: u8 = 0x13;
pub const GET_PROCESS_APERTURES_NEW: u8 = 0x14;
pub const ACQUIRE_VM: u8 = 0x15;
pub const ALLOC_MEMORY_OF_GPU: u8 = 0x16;
pub const FREE_MEMORY_OF_GPU: u8 = 0x17;
pub const MAP_MEMORY_TO_GPU: u8 = 0x18;
pub const UNMAP_MEMORY_FROM_GPU: u8 = 0x19;
pub const SET_CU_MASK: u8 = 0x1a;
pub const SET_XNACK_MODE: u8 = 0x21;
pub const AVAILABLE_MEMORY: u8 = 0x23;

/// From 1.14 on, waits would have to keep the ages of events.
pub const VERSION: [u32; 2] = [1, 11];

pub const QUEUE_TYPE_COMPUTE_AQL: u32 = 2;

pub const EVENT_SIGNAL: u32 = 0;
pub const EVENT_MEMORY: u32 = 8;
pub const EVENT_LIMIT: u32 = 4096;
pub const WAIT_FOREVER: u32 = u32::MAX;

pub const ALLOC_VRAM: u32 = 1 << 0;
pub const ALLOC_USERPTR: u32 = 1 << 2;
pub const ALLOC_DOORBELL: u32 = 1 << 3;
pub const ALLOC_WRITABLE: u32 = 1 << 31;

macro_rules! records {
    ($($name:ident { $($field:ident: $type:ty),* })*) => { $(
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $name { $(pub $field: $type),* }

        const _: () = assert!(size_of::<$name>() == 0 $(+ size_of::<$type>())*);
        // SAFETY: the fields are made of integers.
        unsafe impl Zeroable for $name {}
        // SAFETY: likewise, and the assertion shows that there is no padding.
        unsafe impl Pod for $name {}
    )* };
}

records! {
    CreateQueue {
        ring: u64, write_pointer: u64, read_pointer: u64, doorbell_offset: u64,
        ring_size: u32, gpu_id: u32, queue_type: u32, percentage: u32, priority: u32, queue_id: u32
    }
    UpdateQueue { ring: u64, queue_id: u32, ring_size: u32, percentage: u32, priority: u32 }
    ClockCounters { gpu: u64, cpu: u64, system: u64, frequency: u64 }
    GetApertures { list: u64, count: u32, pad: u32 }
    Apertures { lds: [u64; 2], scratch: [u64; 2], gpu_addresses: [u64; 2], gpu_id: u32, pad: u32 }
    CreateEvent {
        page_offset: u64, trigger_data: u32, event_type: u32, auto_reset: u32, node_id: u32, id: u32, slot: u32
    }
    MemoryFault {
        not_present: u32, read_only: u32, no_execute: u32, imprecise: u32, address: u64, gpu_id: u32, error_type: u32
    }
    EventData { fault: MemoryFault, extension: u64, id: u32, pad: u32 }
    WaitEvents { list: u64, count: u32, wait_for_all: u32, milliseconds: u32, timed_out: u32 }
    AllocMemory { address: u64, size: u64, handle: u64, mmap_offset: u64, gpu_id: u32, flags: u32 }
    MapMemory { handle: u64, gpu_ids: u64, count: u32, done: u32 }
    AvailableMemory { bytes: u64, gpu_id: u32, pad: u32 }
}
