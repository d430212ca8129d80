//! The events in device memory.
//!
//! All the queues of a launch share one array of them, because ROCm's `release_event` frees an
//! event in the default queue, whichever queue it was taken from.

use std::sync::Arc;

use wavekit_formats::queue::{Event, SLOTS_PER_WORD};

use crate::Error;
use crate::backend::{Backend, Placement};
use crate::enqueue::memory::Region;

/// An event's place in the array.
pub type EventId = u32;

/// The array, then its mask.
pub struct Events {
    region: Region,
    count: u32,
}

impl Events {
    pub fn new(backend: &Arc<dyn Backend>, count: u32) -> Result<Events, Error> {
        Ok(Events {
            region: Region::new(
                backend,
                offset(count) + u64::from(count / 8),
                Placement::Zeroed,
            )?,
            count,
        })
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn address(&self, event: EventId) -> u64 {
        self.region.address(offset(event))
    }

    pub fn mask_address(&self) -> u64 {
        self.address(self.count)
    }

    /// The event at an address that a kernel gave, unless there is none or it has been released.
    pub fn at(&self, address: u64) -> Result<Option<EventId>, Error> {
        let distance = address.wrapping_sub(self.address(0));
        if distance >= offset(self.count) || !distance.is_multiple_of(Event::SIZE as u64) {
            return Ok(None);
        }
        let event = (distance / Event::SIZE as u64) as EventId;
        Ok((self.mask_word(event)? & bit(event) != 0).then_some(event))
    }

    pub fn read(&self, event: EventId) -> Result<Event, Error> {
        Ok(Event::from_bytes(&self.region.read(offset(event))?))
    }

    /// Stores `record` with one reference fewer, and frees the event if that was the last.
    pub fn release(&self, event: EventId, mut record: Event) -> Result<(), Error> {
        record.references = record.references.saturating_sub(1);
        if record.references == 0 {
            self.region.write(
                self.mask_offset(event),
                &(self.mask_word(event)? & !bit(event)).to_le_bytes(),
            )?;
        }
        self.region.write(offset(event), &record.to_bytes())
    }

    pub fn are_all_taken(&self) -> Result<bool, Error> {
        for first in (0..self.count).step_by(SLOTS_PER_WORD as usize).rev() {
            if self.mask_word(first)? != u32::MAX {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Frees those that kernels never released.
    pub fn clear(&self) -> Result<(), Error> {
        self.region
            .write(offset(self.count), &vec![0; self.count as usize / 8])
    }

    fn mask_offset(&self, event: EventId) -> u64 {
        offset(self.count) + u64::from(event / SLOTS_PER_WORD * 4)
    }

    fn mask_word(&self, event: EventId) -> Result<u32, Error> {
        self.region
            .read(self.mask_offset(event))
            .map(u32::from_le_bytes)
    }
}

fn offset(event: EventId) -> u64 {
    u64::from(event) * Event::SIZE as u64
}

fn bit(event: EventId) -> u32 {
    1 << (event % SLOTS_PER_WORD)
}
