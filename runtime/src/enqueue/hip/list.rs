//! A launch list in memory that both the host and the device can reach.

use std::sync::Arc;

use wavekit_formats::launch_list::{self, Header, PARENT_SIZE, PARENTS_AT, RECORDS_AT, Record};

use crate::Error;
use crate::backend::{Backend, Placement};
use crate::enqueue::memory::Region;

pub struct List {
    region: Region,
    capacity: u64,
}

/// What kernels have left in it.
pub struct Contents {
    pub header: Header,
    /// How many launches each parent asked for.
    pub launches: Vec<u32>,
    pub records: Vec<u8>,
}

impl List {
    pub fn new(backend: &Arc<dyn Backend>, capacity: u64) -> Result<List, Error> {
        Ok(List {
            region: Region::new(
                backend,
                RECORDS_AT + capacity + Record::SIZE as u64,
                Placement::PinnedOverwritten,
            )?,
            capacity,
        })
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    pub fn address(&self) -> u64 {
        self.region.address(0)
    }

    pub fn parent_address(&self, number: usize) -> u64 {
        self.region
            .address(PARENTS_AT + number as u64 * PARENT_SIZE)
    }

    pub fn clear(&self, header: &Header, parents: usize) -> Result<(), Error> {
        let parents: Vec<_> = (0..parents as u32).map(launch_list::parent_bytes).collect();
        self.region.write(0, &header.to_bytes())?;
        self.region.write(PARENTS_AT, parents.as_flattened())
    }

    pub fn read(&self, parents: usize) -> Result<Contents, Error> {
        let header = Header::from_bytes(&self.region.read(0)?);
        let mut counts = vec![[0u32; 2]; parents];
        self.region
            .read_into(PARENTS_AT, bytemuck::cast_slice_mut(&mut counts))?;
        let mut records = vec![0; header.used.min(self.capacity) as usize];
        self.region.read_into(RECORDS_AT, &mut records)?;
        Ok(Contents {
            header,
            launches: counts
                .into_iter()
                .map(|[launches, _number]| launches)
                .collect(),
            records,
        })
    }
}
