//! The table of device address ranges, which is all that a kernel can reach.

mod contents;
pub mod headroom;
mod view;

pub use contents::{Contents, Part};
pub use view::View;

use parking_lot::{Mutex, RwLock};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// Flat addresses in the 4 GiB from here are offsets into the work-group's LDS.
pub const LDS_APERTURE: u64 = 1 << 48;
/// Flat addresses in the 4 GiB from here are offsets into the work-item's private memory.
pub const SCRATCH_APERTURE: u64 = 2 << 48;
/// Where scratch seems to lie. It must fit a buffer descriptor's 48 bits, and so takes the top of
/// them.
pub(crate) const SCRATCH_BASE: u64 = (1 << 48) - (1 << 32);

/// What kernels may do with a range. The host may always write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Access {
    ReadOnly,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MapError {
    #[error("the range at {address:#x} overlaps the one at {other:#x}")]
    Overlap { address: u64, other: u64 },
    #[error("the range at {address:#x} is empty, or ends above {SCRATCH_BASE:#x}")]
    OutOfRange { address: u64 },
    #[error("the range at {address:#x} is aligned differently from its host memory")]
    Misaligned { address: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {size} bytes at {address:#x} are not within one range of device memory")]
pub struct Unmapped {
    pub address: u64,
    pub size: usize,
}

#[derive(Clone, Copy)]
pub struct Range {
    pub start: u64,
    pub size: u64,
    pub host: *mut u8,
    pub access: Access,
}

// SAFETY: whoever maps a range promises that its memory can be used from any thread.
unsafe impl Send for Range {}
// SAFETY: as above.
unsafe impl Sync for Range {}

impl Range {
    const EMPTY: Range = Range {
        start: 0,
        size: 0,
        host: std::ptr::null_mut(),
        access: Access::ReadOnly,
    };

    #[inline(always)]
    pub fn holds(&self, address: u64, size: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset < self.size && size <= self.size - offset
    }

    /// Where `address` is on the host, or would be if the range reached that far.
    #[inline(always)]
    pub fn host(&self, address: u64) -> *mut u8 {
        self.host
            .wrapping_add(address.wrapping_sub(self.start) as usize)
    }
}

/// What keeps a range's host memory alive. It is held until the range is unmapped and no kernel can
/// reach it any more.
pub type Backing = Arc<dyn Send + Sync>;

/// A handle to the table. Clones share it.
#[derive(Clone, Default)]
pub struct Memory {
    ranges: Arc<RwLock<BTreeMap<u64, Entry>>>,
    /// The data of the last ranges to be unmapped, oldest first.
    freed: Arc<Mutex<VecDeque<std::ops::Range<u64>>>>,
}

#[derive(Clone)]
struct Entry {
    range: Range,
    backing: Backing,
    contents: Option<Arc<Contents>>,
}

const REMEMBERED_FREES: usize = 4096;

impl Memory {
    /// Makes the bytes at `host` appear at the device address `address`. The two must agree modulo
    /// 16.
    ///
    /// # Safety
    /// While `backing` lives, the bytes must be valid to read and write from any thread, with no
    /// Rust reference to them in use.
    pub unsafe fn map(
        &self,
        address: u64,
        host: *mut [u8],
        access: Access,
        backing: Backing,
    ) -> Result<(), MapError> {
        let size = host.len() as u64;
        let host = host.cast::<u8>();
        let end = address
            .checked_add(size)
            .filter(|&end| size > 0 && end <= SCRATCH_BASE);
        let end = end.ok_or(MapError::OutOfRange { address })?;
        if address % 16 != host.addr() as u64 % 16 {
            return Err(MapError::Misaligned { address });
        }
        let mut ranges = self.ranges.write();
        if let Some((&other, Entry { range, .. })) = ranges.range(..end).next_back()
            && other + range.size > address
        {
            return Err(MapError::Overlap { address, other });
        }
        ranges.insert(
            address,
            Entry {
                range: Range {
                    start: address,
                    size,
                    host,
                    access,
                },
                backing,
                contents: None,
            },
        );
        Ok(())
    }

    /// Removes the range that starts at `address`, and says whether there was one. Running kernels
    /// may still reach it.
    pub fn unmap(&self, address: u64) -> bool {
        let removed = self.ranges.write().remove(&address);
        let Some(removed) = removed else { return false };
        let mut freed = self.freed.lock();
        if freed.len() == REMEMBERED_FREES {
            freed.pop_front();
        }
        freed.push_back(removed.data_near(address));
        true
    }

    /// Tells the checks what the range around `address` holds. Without that, all of it is data and
    /// has been written.
    pub fn describe(&self, address: u64, contents: Arc<Contents>) {
        let mut ranges = self.ranges.write();
        if let Some((_, entry)) = ranges
            .range_mut(..=address)
            .next_back()
            .filter(|(_, entry)| entry.range.holds(address, 1))
        {
            entry.contents = Some(contents);
        }
    }

    pub(crate) fn contents(&self, address: u64) -> Option<Arc<Contents>> {
        self.find(address, 1).ok()?.contents
    }

    /// The buffer or variable at or before `address`, if that is device memory.
    pub fn data_near(&self, address: u64) -> Option<std::ops::Range<u64>> {
        Some(self.find(address, 1).ok()?.data_near(address))
    }

    /// What was at `address` before it was unmapped, unless that is long ago.
    pub fn freed_at(&self, address: u64) -> Option<std::ops::Range<u64>> {
        self.freed
            .lock()
            .iter()
            .rfind(|data| data.contains(&address))
            .cloned()
    }

    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<(), Unmapped> {
        if !into.is_empty() {
            let Entry {
                range,
                backing: _alive,
                ..
            } = self.find(address, into.len())?;
            // SAFETY: the range holds these bytes, and its backing keeps it valid.
            unsafe { range.host(address).copy_to(into.as_mut_ptr(), into.len()) };
        }
        Ok(())
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Unmapped> {
        if !bytes.is_empty() {
            let Entry {
                range,
                backing: _alive,
                contents,
            } = self.find(address, bytes.len())?;
            contents.inspect(|contents| contents.note_write(address, bytes.len(), None));
            // SAFETY: the range holds these bytes, and its backing keeps it valid.
            unsafe { range.host(address).copy_from(bytes.as_ptr(), bytes.len()) };
        }
        Ok(())
    }

    /// The two may overlap.
    pub fn copy(&self, to: u64, from: u64, size: usize) -> Result<(), Unmapped> {
        if size > 0 {
            let target = self.find(to, size)?;
            let source = self.find(from, size)?;
            if let Some(contents) = &target.contents {
                contents.note_write(
                    to,
                    size,
                    source.contents.as_deref().map(|source| (source, from)),
                );
            }
            // SAFETY: each range holds its bytes, and its backing keeps it valid.
            unsafe {
                target
                    .range
                    .host(to)
                    .copy_from(source.range.host(from), size)
            };
        }
        Ok(())
    }

    /// Works on an aligned word that kernels or other threads may be using.
    pub fn with_word<R>(
        &self,
        address: u64,
        work: impl FnOnce(&AtomicU64) -> R,
    ) -> Result<R, Unmapped> {
        let Entry {
            range,
            backing: _alive,
            ..
        } = self.find(address, 8)?;
        if !address.is_multiple_of(8) {
            return Err(Unmapped { address, size: 8 });
        }
        // SAFETY: the range holds the word, its backing keeps it valid, and host memory is aligned
        // as device memory is.
        Ok(work(unsafe {
            AtomicU64::from_ptr(range.host(address).cast())
        }))
    }

    fn find(&self, address: u64, size: usize) -> Result<Entry, Unmapped> {
        let ranges = self.ranges.read();
        let found = ranges.range(..=address).next_back().map(|(_, found)| found);
        found
            .filter(|entry| entry.range.holds(address, size as u64))
            .cloned()
            .ok_or(Unmapped { address, size })
    }
}

impl Entry {
    fn data_near(&self, address: u64) -> std::ops::Range<u64> {
        let part = self
            .contents
            .as_ref()
            .and_then(|contents| contents.part_near(address));
        part.map_or(
            self.range.start..self.range.start + self.range.size,
            |part| part.addresses.clone(),
        )
    }
}
