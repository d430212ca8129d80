//! What the checks know about a range of device memory, beyond its pages.

use super::Access;
use super::headroom::can_allocate;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

#[derive(Clone, Debug)]
pub struct Part {
    pub addresses: Range<u64>,
    pub access: Access,
    /// A buffer or a variable, as opposed to the constants without names that lie between
    /// variables.
    pub is_object: bool,
}

impl Part {
    pub fn buffer(addresses: Range<u64>) -> Part {
        Part {
            addresses,
            access: Access::ReadWrite,
            is_object: true,
        }
    }
}

pub struct Contents {
    /// The device addresses that hold data, sorted. They do not overlap.
    parts: Vec<Part>,
    /// For each bit of the only part, whether it has been written.
    written: Option<Box<[AtomicU8]>>,
    /// A kernel has had it without keeping `written` up to date.
    is_untracked: AtomicBool,
}

impl Contents {
    /// Data that has been written. The parts must not overlap.
    pub fn new(mut parts: Vec<Part>) -> Contents {
        parts.sort_by_key(|part| (part.addresses.start, part.addresses.end));
        Contents {
            parts,
            written: None,
            is_untracked: AtomicBool::new(false),
        }
    }

    /// One buffer that nothing has written yet. Keeping track of it takes as much memory again,
    /// which the host may lack.
    pub fn unwritten(buffer: Range<u64>) -> Option<Contents> {
        let size = Some((buffer.end - buffer.start) as usize).filter(|&size| can_allocate(size))?;
        // Zeroed pages cost nothing until they are touched.
        let written = bytemuck::try_zeroed_slice_box(size).ok()?;
        Some(Contents {
            written: Some(written),
            ..Contents::new(vec![Part::buffer(buffer)])
        })
    }

    /// The last part that starts at or below `address`, or else the first.
    pub fn part_near(&self, address: u64) -> Option<&Part> {
        self.parts.get(
            self.parts
                .partition_point(|part| part.addresses.start <= address)
                .saturating_sub(1),
        )
    }

    /// The bits that say which have been written, with the address that they start at.
    pub(crate) fn written(&self) -> Option<(u64, &[AtomicU8])> {
        let written = self
            .written
            .as_deref()
            .filter(|_| !self.is_untracked.load(Relaxed))?;
        Some((self.parts[0].addresses.start, written))
    }

    pub(crate) fn stop_tracking(&self) {
        if self.written.is_some() {
            self.is_untracked.store(true, Relaxed);
        }
    }

    fn written_within(&self, address: u64, size: usize) -> &[AtomicU8] {
        let rest = self
            .written()
            .and_then(|(start, written)| written.get(address.checked_sub(start)? as usize..));
        rest.map_or(&[], |rest| &rest[..size.min(rest.len())])
    }

    /// The host has written these bytes, with those at an address in `source` if it copied them.
    pub(crate) fn note_write(&self, address: u64, size: usize, source: Option<(&Contents, u64)>) {
        let from = source.map_or(&[][..], |(source, address)| {
            source.written_within(address, size)
        });
        for (index, bits) in self.written_within(address, size).iter().enumerate() {
            bits.store(
                from.get(index).map_or(u8::MAX, |bits| bits.load(Relaxed)),
                Relaxed,
            );
        }
    }
}
