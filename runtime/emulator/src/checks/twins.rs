//! Each byte of memory has a *twin*, whose bits say which of its own have been written.

use crate::execute::{MemoryAccess, Word};
use crate::state::row::{LANES, has_lane, lanes_of};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const WRITTEN: u8 = u8::MAX;
const WORD_BYTES: usize = 4;
/// Private memory has a row for each word, as the hardware lays it out.
const ROW_BYTES: usize = WORD_BYTES * LANES;

/// Those of the memory that one access reaches. What is not among them counts as written.
#[derive(Clone, Copy)]
pub enum Twins<'a> {
    /// For the bytes from the address `start` on.
    Shared { start: u64, bytes: &'a [AtomicU8] },
    /// For all lanes of a wave.
    Private(&'a [AtomicU8]),
}

/// Twins are read and written many at a time, as plain integers. Threads race for them only where
/// the kernel's own accesses race, and these are made in the same way.
#[inline(always)]
fn are_written(twins: &[AtomicU8]) -> bool {
    let first = twins.as_ptr().cast::<u8>();
    // SAFETY: each read is within the slice.
    unsafe {
        if twins.len() == WORD_BYTES {
            return first.cast::<u32>().read_unaligned() == u32::MAX;
        }
        (0..twins.len()).fold(WRITTEN, |all, index| all & first.add(index).read()) == WRITTEN
    }
}

#[inline(always)]
fn set_written(twins: &[AtomicU8]) {
    let first = twins.as_ptr().cast::<u8>().cast_mut();
    // SAFETY: the write is within the slice, whose elements may change behind a shared reference.
    unsafe {
        match twins.len() {
            WORD_BYTES => first.cast::<u32>().write_unaligned(u32::MAX),
            count => first.write_bytes(WRITTEN, count),
        }
    }
}

/// Those of `count` from `offset` on that exist.
#[inline(always)]
fn part(twins: &[AtomicU8], offset: u64, count: usize) -> &[AtomicU8] {
    let rest = twins.get(offset as usize..).unwrap_or_default();
    &rest[..count.min(rest.len())]
}

fn private_place(address: u64, lane: usize) -> usize {
    address as usize / WORD_BYTES * ROW_BYTES + lane * WORD_BYTES + address as usize % WORD_BYTES
}

impl<'a> Twins<'a> {
    pub const UNTRACKED: Twins<'static> = Twins::Shared {
        start: 0,
        bytes: &[],
    };

    /// Whether all that the access reaches has been written.
    #[inline]
    pub fn cover(self, access: &MemoryAccess) -> bool {
        self.all_parts(access, are_written)
    }

    /// Notes that the access has written all that it reaches.
    #[inline]
    pub fn fill(self, access: &MemoryAccess) {
        self.all_parts(
            access,
            #[inline(always)]
            |twins| {
                set_written(twins);
                true
            },
        );
    }

    /// Gives `holds` the twins of an access, in as few slices as it readily can.
    #[inline(always)]
    fn all_parts(self, access: &MemoryAccess, holds: impl Fn(&[AtomicU8]) -> bool) -> bool {
        let rows = match self {
            Twins::Shared { bytes: [], .. } => return true,
            Twins::Shared { start, bytes } => {
                return access.all_runs(
                    #[inline(always)]
                    |address, count| {
                        holds(part(bytes, address.wrapping_sub(start), count as usize))
                    },
                );
            }
            Twins::Private(rows) => rows,
        };
        let shape = access.shape;
        let is_whole_rows = shape.lowest == shape.highest
            && (shape.lowest | access.transfer.size()).is_multiple_of(WORD_BYTES as u32)
            && has_lane(access.lanes, 0)
            && shape.starts.is_power_of_two();
        let mut all_hold = true;
        for word in access.words() {
            let at = |lane: usize| access.address(lane) + u64::from(word.offset);
            if is_whole_rows {
                let count = WORD_BYTES * access.lanes.count_ones() as usize;
                all_hold &= holds(part(rows, private_place(at(0), 0) as u64, count));
                continue;
            }
            for lane in lanes_of(access.lanes) {
                let place = private_place(at(lane), lane);
                all_hold &= match rows.get(place..place + WORD_BYTES) {
                    Some(twins)
                        if word.size as usize == WORD_BYTES && place.is_multiple_of(WORD_BYTES) =>
                    {
                        holds(twins)
                    }
                    _ => self
                        .of_word(access, lane, word)
                        .flatten()
                        .all(|twin| holds(std::slice::from_ref(twin))),
                };
            }
        }
        all_hold
    }

    #[inline(always)]
    fn of_word(
        self,
        access: &MemoryAccess,
        lane: usize,
        word: Word,
    ) -> impl DoubleEndedIterator<Item = Option<&'a AtomicU8>> + use<'a> {
        let first = access.address(lane).wrapping_add(word.offset.into());
        (0..word.size).map(move |byte| {
            let address = first.wrapping_add(byte.into());
            match self {
                Twins::Shared { start, bytes } => bytes.get(address.wrapping_sub(start) as usize),
                Twins::Private(rows) => rows.get(private_place(address, lane)),
            }
        })
    }

    /// The unwritten bits of a lane's word.
    #[inline(always)]
    pub fn load(self, access: &MemoryAccess, lane: usize, word: Word) -> u32 {
        let unwritten = |twin: Option<&AtomicU8>| twin.map_or(0, |twin| !twin.load(Relaxed));
        self.of_word(access, lane, word)
            .rev()
            .fold(0, |bits, twin| bits << 8 | u32::from(unwritten(twin)))
    }

    #[inline(always)]
    pub fn store(self, access: &MemoryAccess, lane: usize, word: Word, unwritten: u32) {
        for (twin, bits) in self
            .of_word(access, lane, word)
            .zip((!unwritten).to_le_bytes())
        {
            twin.inspect(|twin| twin.store(bits, Relaxed));
        }
    }
}

/// The twins of one group's LDS.
#[derive(Default)]
pub struct LdsTwins {
    bytes: Vec<AtomicU8>,
    /// All before this offset are known to be written, and need no look.
    written: usize,
}

impl LdsTwins {
    pub fn restart(&mut self) {
        self.bytes.clear();
        self.written = 0;
    }

    /// Whether everything up to the last byte of the access has been written.
    #[inline]
    pub fn is_written_through(&mut self, access: &MemoryAccess) -> bool {
        const STEP: usize = 64;
        let end = access.hull().end as usize;
        while self.written < end {
            let next = part(&self.bytes, self.written as u64, STEP);
            if next.is_empty() || !are_written(next) {
                return false;
            }
            self.written += next.len();
        }
        true
    }

    /// Call it before an access stores marked bits.
    pub fn may_unwrite(&mut self, access: &MemoryAccess) {
        self.written = self.written.min(access.shape.lowest as usize);
    }

    /// The group has `size` bytes.
    pub fn get(&mut self, size: u32) -> Twins<'_> {
        self.bytes.resize_with(size as usize, AtomicU8::default);
        Twins::Shared {
            start: 0,
            bytes: &self.bytes,
        }
    }
}

/// The twins of one wave's private memory. They grow as far as they are reached.
#[derive(Default)]
pub struct PrivateTwins(Vec<AtomicU8>);

impl PrivateTwins {
    pub fn restart(&mut self) {
        self.0.clear();
    }

    /// Each work-item has `size` bytes.
    pub fn get(&mut self, access: &MemoryAccess, size: u32) -> Twins<'_> {
        let words = (access.hull().end.min(size.into()) as usize).div_ceil(WORD_BYTES);
        if words * ROW_BYTES > self.0.len() {
            self.0.resize_with(words * ROW_BYTES, AtomicU8::default);
        }
        Twins::Private(&self.0)
    }
}
