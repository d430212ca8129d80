//! The record of a memory access, for an observer.

use crate::state::row::{Row, lanes_of};
use crate::uop::Transfer;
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
    /// Outside the range of a buffer descriptor, where loads give 0.
    Nowhere {
        /// The bytes in that range, from the access's base.
        range: u32,
    },
}

/// What some lanes of one micro-op did in one space. Lanes that went elsewhere have their own.
pub struct MemoryAccess {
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

/// The part of an access that belongs to one register.
#[derive(Clone, Copy)]
pub struct Word {
    /// Among the registers of the data.
    pub index: u16,
    /// In bytes, from the lane's address.
    pub offset: u32,
    pub size: u32,
}

impl MemoryAccess {
    pub(super) fn new(
        space: Space,
        transfer: &Transfer,
        base: u64,
        offsets: &Row,
        lanes: u64,
    ) -> MemoryAccess {
        MemoryAccess {
            space,
            transfer: *transfer,
            base,
            offsets: *offsets,
            lanes,
            unchanged: 0,
            is_scalar: false,
        }
    }

    /// Finds the lanes whose store will change nothing.
    ///
    /// # Safety
    /// As for [`Transfer::run`].
    pub(super) unsafe fn with_unchanged_lanes(
        mut self,
        rows: &[Row],
        host: *const u8,
    ) -> MemoryAccess {
        if let Access::Store(_) = self.transfer.access {
            let is_unchanged = |lane: usize, word: Word| {
                let place = host.wrapping_add(self.offsets[lane] as usize + word.offset as usize);
                let new = rows[usize::from(self.transfer.data[0] + word.index)][lane];
                let mut merged = new.to_le_bytes();
                // SAFETY: these are the bytes that the store will write.
                unsafe { place.copy_to(merged.as_mut_ptr(), word.size as usize) };
                u32::from_le_bytes(merged) == new
            };
            let lanes = lanes_of(self.lanes)
                .filter(|&lane| self.words().all(|word| is_unchanged(lane, word)));
            self.unchanged = lanes.map(|lane| 1 << lane).sum();
        }
        self
    }

    #[inline]
    pub fn address(&self, lane: usize) -> u64 {
        self.base.wrapping_add(self.offsets[lane].into())
    }

    #[inline]
    pub fn words(&self) -> impl Iterator<Item = Word> + use<> {
        let stride = self.transfer.stride;
        let size = self.transfer.size().min(4);
        (0..u16::from(self.transfer.words)).map(move |index| Word {
            index,
            offset: u32::from(index) * stride,
            size,
        })
    }
}
