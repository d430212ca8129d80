//! The records of a device queue, through which kernels enqueue kernels, as ROCm's device library
//! lays them out.
//!
//! A `queue_t` points at a [`Header`], which the [`Wrap`]s follow. A `clk_event_t` points at an
//! [`Event`]. Each kind of slot has a mask, an array of `u32` in which a set bit means taken.

use crate::DispatchPacket;
use crate::bytes::{assemble, field};

/// The slots that one word of a mask covers. Counts of slots are multiples of it.
pub const SLOTS_PER_WORD: u32 = 32;

/// The room that a device library needs after a block's own arguments, for the hidden ones.
pub const HIDDEN_ARGUMENT_BYTES: u32 = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub wrap_count: u32,
    pub event_count: u32,
    pub event_mask: u64,
    pub events: u64,
    pub wrap_mask: u64,
    /// Goes up by one for each command that is enqueued.
    pub next_command_id: u32,
    pub wait_list_capacity: u32,
    pub argument_capacity: u32,
    /// How many words apart neighbouring work-items begin to look for a free wrap.
    pub mask_groups: u32,
    /// Reserved in ROCm. Our own library sets it to 1 when it finds no free event.
    pub events_ran_out: u32,
}

impl Header {
    pub const SIZE: usize = 64;

    pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> Header {
        let [
            wrap_count,
            event_count,
            next_command_id,
            wait_list_capacity,
            argument_capacity,
            mask_groups,
        ] = [0, 4, 32, 36, 40, 44].map(|offset| u32::from_le_bytes(field(bytes, offset)));
        let [event_mask, events, wrap_mask] =
            [8, 16, 24].map(|offset| u64::from_le_bytes(field(bytes, offset)));
        Header {
            wrap_count,
            event_count,
            event_mask,
            events,
            wrap_mask,
            next_command_id,
            wait_list_capacity,
            argument_capacity,
            mask_groups,
            events_ran_out: u32::from_le_bytes(field(bytes, 56)),
        }
    }

    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        assemble(&[
            (0, &self.wrap_count.to_le_bytes()),
            (4, &self.event_count.to_le_bytes()),
            (8, &self.event_mask.to_le_bytes()),
            (16, &self.events.to_le_bytes()),
            (24, &self.wrap_mask.to_le_bytes()),
            (32, &self.next_command_id.to_le_bytes()),
            (36, &self.wait_list_capacity.to_le_bytes()),
            (40, &self.argument_capacity.to_le_bytes()),
            (44, &self.mask_groups.to_le_bytes()),
            (56, &self.events_ran_out.to_le_bytes()),
        ])
    }
}

/// One enqueued kernel or marker. The host presets the addresses of its wait list and of its
/// packet's arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wrap {
    pub state: u32,
    /// One of OpenCL's `CLK_ENQUEUE_FLAGS_*`.
    pub flags: u32,
    pub command_id: u32,
    pub unfinished_children: u32,
    /// The event that completes with it, or 0.
    pub completion: u64,
    pub parent: u64,
    pub wait_list: u64,
    pub wait_list_length: u32,
    pub packet: DispatchPacket,
}

impl Wrap {
    pub const SIZE: usize = 128;

    /// The state of a kernel that is waiting to run.
    pub const READY: u32 = 2;
    pub const MARKER: u32 = 3;

    /// `CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP`, the last of the flags.
    pub const WAIT_WORK_GROUP: u32 = 2;

    pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> Wrap {
        let [
            state,
            flags,
            command_id,
            unfinished_children,
            wait_list_length,
        ] = [0, 4, 8, 12, 40].map(|offset| u32::from_le_bytes(field(bytes, offset)));
        let [completion, parent, wait_list] =
            [16, 24, 32].map(|offset| u64::from_le_bytes(field(bytes, offset)));
        let packet = DispatchPacket::from_bytes(&field(bytes, 64));
        Wrap {
            state,
            flags,
            command_id,
            unfinished_children,
            completion,
            parent,
            wait_list,
            wait_list_length,
            packet,
        }
    }

    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        assemble(&[
            (0, &self.state.to_le_bytes()),
            (4, &self.flags.to_le_bytes()),
            (8, &self.command_id.to_le_bytes()),
            (12, &self.unfinished_children.to_le_bytes()),
            (16, &self.completion.to_le_bytes()),
            (24, &self.parent.to_le_bytes()),
            (32, &self.wait_list.to_le_bytes()),
            (40, &self.wait_list_length.to_le_bytes()),
            (64, &self.packet.to_bytes()),
        ])
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Event {
    /// Positive while it is pending, then 0 for complete or negative for failed.
    pub status: i32,
    pub references: u32,
    /// When its kernel started, when it ended, and when its descendants had too, in nanoseconds.
    pub times: [u64; 3],
    /// Where `capture_event_profiling_info` wants the two durations, or 0.
    pub profile: u64,
}

impl Event {
    pub const SIZE: usize = 40;

    pub const COMPLETE: i32 = 0;
    pub const FAILED: i32 = -1;

    pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> Event {
        Event {
            status: i32::from_le_bytes(field(bytes, 0)),
            references: u32::from_le_bytes(field(bytes, 4)),
            times: [8, 16, 24].map(|offset| u64::from_le_bytes(field(bytes, offset))),
            profile: u64::from_le_bytes(field(bytes, 32)),
        }
    }

    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        assemble(&[
            (0, &self.status.to_le_bytes()),
            (4, &self.references.to_le_bytes()),
            (8, self.times.map(u64::to_le_bytes).as_flattened()),
            (32, &self.profile.to_le_bytes()),
        ])
    }
}
