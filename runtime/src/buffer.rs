//! Device memory, with a type for its elements.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use bytemuck::Pod;
use wavekit_formats::NumberType;

use crate::backend::Placement;
use crate::device::Device;
use crate::error::Error;
use crate::number::numbers_in;
use crate::timeline::Pending;

/// Elements in device memory: a whole allocation, a view of part of one, or a module's variable.
///
/// Clones and views share the memory. It is freed when they and the launches that use them are all
/// gone.
#[derive(Clone, Debug)]
pub struct Buffer<T> {
    pub(crate) span: Span,
    /// What `T` is made of, for checking launches.
    pub(crate) numbers: Option<NumberType>,
    elements: PhantomData<fn() -> T>,
}

/// A buffer without its type.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub owner: Arc<dyn Owner>,
    pub address: u64,
    pub bytes: usize,
}

impl Span {
    pub fn addresses(&self) -> Range<u64> {
        self.address..self.address + self.bytes as u64
    }
}

/// What keeps a buffer's memory alive: an allocation or a module.
pub(crate) trait Owner: Debug + Send + Sync {
    fn device(&self) -> &Device;

    /// The submitted work that may touch the memory.
    fn pending(&self) -> &Pending;
}

#[derive(Debug)]
struct Allocation {
    device: Device,
    address: u64,
    pending: Pending,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.device.backend.free(self.address);
    }
}

impl Owner for Allocation {
    fn device(&self) -> &Device {
        &self.device
    }

    fn pending(&self) -> &Pending {
        &self.pending
    }
}

impl Device {
    /// A buffer of `length` elements whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, length: usize) -> Result<Buffer<T>, Error> {
        Buffer::allocate(self, length, Placement::Zeroed)
    }

    /// A buffer for kernels to fill. It starts with any bytes, and
    /// [`Checks::UNINIT`](crate::Checks::UNINIT) reports a use of those.
    pub fn unwritten<T: Pod>(&self, length: usize) -> Result<Buffer<T>, Error> {
        Buffer::allocate(self, length, Placement::Unwritten)
    }

    /// Like [`Device::zeros`], in host memory that the device can reach. Reading and writing it
    /// involve no GPU, and [`Stream::copy`](crate::Stream::copy) to or from it does not hold up the
    /// host. Kernels can take it too, but reach it slowly.
    pub fn pinned<T: Pod>(&self, length: usize) -> Result<Buffer<T>, Error> {
        Buffer::allocate(self, length, Placement::Pinned)
    }

    /// A buffer with a copy of `elements`.
    pub fn upload<T: Pod>(&self, elements: &[T]) -> Result<Buffer<T>, Error> {
        let buffer = Buffer::allocate(self, elements.len(), Placement::Overwritten)?;
        buffer.write(elements)?;
        Ok(buffer)
    }
}

impl<T: Pod> Buffer<T> {
    fn allocate(device: &Device, length: usize, placement: Placement) -> Result<Buffer<T>, Error> {
        let bytes = length.saturating_mul(size_of::<T>());
        let address = device.backend.allocate(bytes, placement)?;
        let allocation = Allocation {
            device: device.clone(),
            address,
            pending: Pending::default(),
        };
        Buffer::over(Span {
            owner: Arc::new(allocation),
            address,
            bytes,
        })
    }

    pub(crate) fn over(span: Span) -> Result<Buffer<T>, Error> {
        const { assert!(size_of::<T>() > 0, "a buffer's elements must have a size") };
        if !span.bytes.is_multiple_of(size_of::<T>()) {
            return Err(Error::ElementSize {
                bytes: span.bytes,
                element: size_of::<T>(),
            });
        }
        Ok(Buffer {
            span,
            numbers: numbers_in::<T>(),
            elements: PhantomData,
        })
    }

    /// Where kernels see it.
    pub fn address(&self) -> u64 {
        self.span.address
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.bytes / size_of::<T>()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.span.bytes == 0
    }

    /// A view of some of the elements.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Buffer<T>, Error> {
        let start = match range.start_bound() {
            Bound::Included(&index) => index,
            Bound::Excluded(&index) => index.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&index) => index.saturating_add(1),
            Bound::Excluded(&index) => index,
            Bound::Unbounded => self.len(),
        };
        if start > end || end > self.len() {
            return Err(Error::Range {
                start,
                end,
                length: self.len(),
            });
        }
        let address = self.span.address + (start * size_of::<T>()) as u64;
        let bytes = (end - start) * size_of::<T>();
        Buffer::over(Span {
            owner: self.span.owner.clone(),
            address,
            bytes,
        })
    }

    /// A view of the same bytes as other elements. A kernel takes a buffer of `u8` for a pointer of
    /// any type.
    pub fn cast<U: Pod>(&self) -> Result<Buffer<U>, Error> {
        Buffer::over(self.span.clone())
    }

    /// Copies it to the host, once the submitted work that takes it has ended.
    pub fn read(&self) -> Result<Vec<T>, Error> {
        let mut elements = vec![T::zeroed(); self.len()];
        self.read_into(&mut elements).map(|()| elements)
    }

    /// Like [`Buffer::read`], into as many elements as it has.
    pub fn read_into(&self, elements: &mut [T]) -> Result<(), Error> {
        self.check_length(elements.len())?;
        self.span.owner.pending().wait()?;
        self.span
            .owner
            .device()
            .backend
            .read(self.span.address, bytemuck::cast_slice_mut(elements))
    }

    /// Replaces all of it, once the submitted work that takes it has ended.
    pub fn write(&self, elements: &[T]) -> Result<(), Error> {
        self.check_length(elements.len())?;
        self.span.owner.pending().wait()?;
        self.span
            .owner
            .device()
            .backend
            .write(self.span.address, bytemuck::cast_slice(elements))
    }

    /// Like [`Buffer::write`], from a buffer of any device.
    pub fn copy_from(&self, source: &Buffer<T>) -> Result<(), Error> {
        self.check_copy_from(source)?;
        let to = &self.span;
        let from = &source.span;
        if to.bytes == 0 || !to.owner.device().is(from.owner.device()) {
            return self.write(&source.read()?);
        }
        to.owner.pending().wait().and(from.owner.pending().wait())?;
        to.owner
            .device()
            .backend
            .copy(to.address, from.address, to.bytes)
    }

    pub(crate) fn check_copy_from(&self, source: &Buffer<T>) -> Result<(), Error> {
        self.check_length(source.len())?;
        let to = &self.span;
        let from = &source.span;
        let overlap = to.owner.device().is(from.owner.device())
            && to.address.abs_diff(from.address) < to.bytes as u64;
        if overlap {
            Err(Error::Overlap {})
        } else {
            Ok(())
        }
    }

    fn check_length(&self, given: usize) -> Result<(), Error> {
        if given == self.len() {
            Ok(())
        } else {
            Err(Error::Length {
                length: self.len(),
                given,
            })
        }
    }
}
