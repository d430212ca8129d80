//! Device memory that the scheduler owns.

use std::sync::Arc;

use crate::Error;
use crate::backend::{Backend, Placement};

/// One allocation, reached by offsets from its start and freed when dropped.
pub struct Region {
    backend: Arc<dyn Backend>,
    start: u64,
}

impl Region {
    pub fn new(
        backend: &Arc<dyn Backend>,
        size: u64,
        placement: Placement,
    ) -> Result<Region, Error> {
        Ok(Region {
            start: backend.allocate(size.try_into().unwrap_or(usize::MAX), placement)?,
            backend: backend.clone(),
        })
    }

    pub fn address(&self, offset: u64) -> u64 {
        self.start + offset
    }

    pub fn read<const SIZE: usize>(&self, offset: u64) -> Result<[u8; SIZE], Error> {
        let mut bytes = [0; SIZE];
        self.read_into(offset, &mut bytes).map(|()| bytes)
    }

    pub fn read_into(&self, offset: u64, into: &mut [u8]) -> Result<(), Error> {
        self.backend.read(self.start + offset, into)
    }

    pub fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        self.backend.write(self.start + offset, bytes)
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        self.backend.free(self.start);
    }
}
