//! The list in which HIP's kernels leave their launches for the host.
//!
//! It is a [`Header`], then a count and a number for each kernel that is running, then [`Record`]s
//! one after another. A kernel finds the list in its hidden argument for the default queue, and its
//! own count in that for the completion action. It takes room for a record by adding to
//! [`Header::used`].

use crate::bytes::{assemble, field};

/// A kernel that may launch has a variable beside it, whose name is its own and this.
pub const MARK_SUFFIX: &str = ".launches";
/// What that variable holds. It changes with this layout.
pub const VERSION: u32 = 1;

/// How many kernels can share a list.
pub const MAX_PARENTS: usize = 1024;
pub const PARENTS_AT: u64 = 64;
pub const PARENT_SIZE: u64 = 8;
pub const RECORDS_AT: u64 = PARENTS_AT + MAX_PARENTS as u64 * PARENT_SIZE;

/// What a kernel starts with: no launches, and its number.
pub fn parent_bytes(number: u32) -> [u8; PARENT_SIZE as usize] {
    assemble(&[(4, &number.to_le_bytes())])
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// The bytes of records that kernels have asked for, which may be more than there are.
    pub used: u64,
    pub capacity: u64,
    /// How many streams and events kernels have made.
    pub handles: u64,
    /// The most launches that one kernel may make.
    pub limit: u32,
    /// The most LDS that a group can have.
    pub lds_size: u32,
    /// HIP's number for the device.
    pub device: u32,
}

impl Header {
    pub const SIZE: usize = 36;

    pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> Header {
        let [used, capacity, handles] =
            [0, 8, 16].map(|offset| u64::from_le_bytes(field(bytes, offset)));
        let [limit, lds_size, device] =
            [24, 28, 32].map(|offset| u32::from_le_bytes(field(bytes, offset)));
        Header {
            used,
            capacity,
            handles,
            limit,
            lds_size,
            device,
        }
    }

    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        assemble(&[
            (0, &self.used.to_le_bytes()),
            (8, &self.capacity.to_le_bytes()),
            (16, &self.handles.to_le_bytes()),
            (24, &self.limit.to_le_bytes()),
            (28, &self.lds_size.to_le_bytes()),
            (32, &self.device.to_le_bytes()),
        ])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The list was full from here on. Nothing else of the record is written.
    End,
    Launch,
    RecordEvent,
    WaitForEvent,
}

/// Which of its kernel's streams a record is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stream {
    /// The default one, which each work-group has.
    Group([u32; 3]),
    Thread([u32; 3], u16),
    /// Its launches run one by one, after all else that the kernel has launched.
    Tail,
    /// Its launches wait for nothing.
    FireAndForget,
    Named(u64),
}

/// A launch's arguments follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    pub kind: Kind,
    /// With the arguments.
    pub size: u32,
    /// The number of the kernel that made it.
    pub parent: u32,
    /// Beyond the kernel's fixed LDS.
    pub lds: u32,
    pub stream: Stream,
    /// The address of a kernel's descriptor, or an event's handle.
    pub subject: u64,
    pub group_counts: [u32; 3],
    pub group_size: [u16; 3],
}

impl Record {
    pub const SIZE: usize = 64;

    /// `None` if it is of no known kind.
    pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> Option<Record> {
        let word = |offset| u32::from_le_bytes(field(bytes, offset));
        let half = |offset| u16::from_le_bytes(field(bytes, offset));
        let group = [52, 56, 60].map(word);
        let kinds = [
            Kind::End,
            Kind::Launch,
            Kind::RecordEvent,
            Kind::WaitForEvent,
        ];
        Some(Record {
            kind: *kinds.get(word(0) as usize)?,
            size: word(4),
            parent: word(8),
            lds: word(12),
            stream: match u64::from_le_bytes(field(bytes, 16)) {
                0 | 1 => Stream::Group(group),
                2 => Stream::Thread(group, half(50)),
                3 => Stream::Tail,
                4 => Stream::FireAndForget,
                handle => Stream::Named(handle),
            },
            subject: u64::from_le_bytes(field(bytes, 24)),
            group_counts: [32, 36, 40].map(word),
            group_size: [44, 46, 48].map(half),
        })
    }
}
