//! The addresses that one memory op has reached.

use crate::Place;
use crate::access::Transfer;
use crate::dispatch::Launch;
use crate::lanes::{Row, lanes_of};
use wavekit_isa::Access;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    /// Within the range of the table that starts at `range`.
    Device {
        range: u64,
        is_writable: bool,
    },
    Lds,
    /// Past the LDS that the hardware has allocated, where loads give 0.
    BeyondLds,
    Private,
    /// Beyond the range of a buffer descriptor, where loads give 0.
    Nowhere,
}

pub struct Touch {
    pub space: Space,
    pub transfer: Transfer,
    /// What the offsets count from.
    pub base: u64,
    pub offsets: Row,
    pub lanes: u64,
    /// The lanes that store what is there already.
    pub unchanged: u64,
    /// A scalar access has one lane, and its transfer names SGPRs.
    pub is_scalar: bool,
}

impl Touch {
    pub fn new(space: Space, transfer: &Transfer, base: u64, offsets: &Row, lanes: u64) -> Touch {
        Touch { space, transfer: *transfer, base, offsets: *offsets, lanes, unchanged: 0, is_scalar: false }
    }

    /// Finds the lanes whose store will change nothing.
    ///
    /// # Safety
    /// As for [`Transfer::run`].
    pub unsafe fn compared(mut self, rows: &[Row], host: *const u8) -> Touch {
        if let Access::Store(_) = self.transfer.access {
            let is_unchanged = |&lane: &usize| {
                self.words().all(|(word, skipped, size)| {
                    let (at, mut old) = (host.wrapping_add(self.offsets[lane] as usize + skipped as usize), [0; 4]);
                    // SAFETY: these are the bytes that the store will write.
                    unsafe { at.copy_to(old.as_mut_ptr(), size as usize) };
                    (u32::from_le_bytes(old) ^ rows[usize::from(self.transfer.data[0] + word)][lane]) << (32 - 8 * size)
                        == 0
                })
            };
            self.unchanged = lanes_of(self.lanes).filter(is_unchanged).map(|lane| 1 << lane).sum();
        }
        self
    }

    #[inline]
    pub fn address(&self, lane: usize) -> u64 {
        self.base.wrapping_add(self.offsets[lane].into())
    }

    /// For each register of the data: its number, its distance in memory from the first, and its bytes.
    #[inline]
    pub fn words(&self) -> impl Iterator<Item = (u16, u32, u32)> + use<> {
        let (stride, size) = (self.transfer.stride, self.transfer.size().min(4));
        (0..u16::from(self.transfer.words)).map(move |word| (word, u32::from(word) * stride, size))
    }

    pub fn place(&self, launch: &Launch, address: u64) -> Place {
        match self.space {
            Space::Device { .. } | Space::Nowhere => Place::Device(address),
            Space::Lds | Space::BeyondLds => {
                Place::Lds { offset: address as u32, size: launch.packet.group_segment_size }
            }
            Space::Private => Place::Private { offset: address as u32, size: launch.packet.private_segment_size },
        }
    }

    /// Such as "write of 4 bytes".
    pub fn action(&self) -> String {
        let verb = match self.transfer.access {
            Access::Load(_) => "read",
            Access::Store(_) => "write",
            Access::Atomic(_) => "atomic update",
        };
        let size = self.transfer.size();
        format!("{verb} of {size} byte{}", if size == 1 { "" } else { "s" })
    }
}
