//! Accesses that wait to be put into a history.

use super::record::{Heard, Record};
use crate::checks::reporter::Moment;
use crate::execute::{MemoryAccess, Pieces, Shape};
use crate::state::Wave;
use crate::state::row::{first_lane, has_lane, lanes_of};
use std::ops::Range;

/// One wave's access. It names its parts of the log's other lists by their places there.
#[derive(Clone)]
struct Entry {
    stamp: Stamp,
    base: u64,
    lanes: u64,
    shape: Shape,
    pieces: Pieces,
    offsets: u32,
    values: u32,
    callers: Range<u32>,
}

/// Who made an access, and when.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub record: Record,
    pub heard: Heard,
    pub moment: Moment,
}

#[derive(Default)]
pub struct Log {
    entries: Vec<Entry>,
    /// Of the first lane of each run.
    offsets: Vec<u32>,
    /// What stores write: for each piece, the bytes of the lanes from the first active to the last.
    values: Vec<u8>,
    callers: Vec<u64>,
}

/// An entry with its log.
#[derive(Clone, Copy)]
pub struct Logged<'a> {
    log: &'a Log,
    entry: &'a Entry,
}

/// The bytes that one run of lanes reaches in one piece.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub address: u64,
    pub bytes: u32,
    pub first_lane: u32,
    pub lanes: u32,
    /// For a store, what those bytes hold afterwards, and then others.
    pub values: &'a [u8],
}

/// A lane's word of what a store writes.
#[inline(always)]
pub fn stored_word(wave: &Wave, access: &MemoryAccess, lane: usize, word: usize) -> u32 {
    let register = access.transfer.data[0] + word as u16;
    if access.is_scalar {
        wave.scalar(register)
    } else {
        wave.rows[usize::from(register)][lane]
    }
}

/// The lanes from the first of these to the last.
#[inline(always)]
fn lane_range(lanes: u64) -> Range<usize> {
    first_lane(lanes)..lanes.checked_ilog2().map_or(0, |last| last as usize + 1)
}

impl Log {
    #[inline]
    pub fn bytes(&self) -> usize {
        size_of_val(&self.entries[..])
            + size_of_val(&self.offsets[..])
            + self.values.len()
            + size_of_val(&self.callers[..])
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.offsets.clear();
        self.values.clear();
        self.callers.clear();
    }

    /// Adds an access that the wave has just made.
    #[inline]
    pub fn push(&mut self, stamp: Stamp, access: &MemoryAccess, wave: &Wave, callers: &[u64]) {
        let pieces = Pieces::of(&access.transfer);
        if !callers.is_empty() && !self.callers.ends_with(callers) {
            self.callers.extend_from_slice(callers);
        }
        self.entries.push(Entry {
            stamp,
            base: access.base,
            lanes: access.lanes,
            shape: access.shape,
            pieces,
            offsets: self.offsets.len() as u32,
            values: self.values.len() as u32,
            callers: (self.callers.len() - callers.len()) as u32..self.callers.len() as u32,
        });
        let starts = access.shape.starts;
        let range = lane_range(starts);
        if starts.count_ones() as usize == range.len() {
            self.offsets.extend_from_slice(&access.offsets[range]);
        } else {
            self.offsets
                .extend(lanes_of(starts).map(|lane| access.offsets[lane]));
        }
        if stamp.record.kind.is_store() {
            self.push_values(access, wave, pieces);
        }
    }

    fn push_values(&mut self, access: &MemoryAccess, wave: &Wave, pieces: Pieces) {
        let lanes = lane_range(access.lanes);
        let words = usize::from(access.transfer.words);
        if access.is_scalar {
            let values =
                (0..words).flat_map(|word| stored_word(wave, access, 0, word).to_le_bytes());
            return self.values.extend(values);
        }
        let rows = &wave.rows[access.transfer.data[0].into()..][..words];
        let row = |word: usize| &rows[word][lanes.clone()];
        match pieces.size {
            1 => self.values.extend(row(0).iter().map(|&value| value as u8)),
            2 => self.values.extend(
                row(0)
                    .iter()
                    .flat_map(|&value| (value as u16).to_le_bytes()),
            ),
            4 => (0..words).for_each(|word| {
                self.values
                    .extend_from_slice(bytemuck::cast_slice(row(word)))
            }),
            _ => {
                let start = self.values.len();
                self.values.resize(start + 4 * words * lanes.len(), 0);
                let (slots, _) = self.values[start..].as_chunks_mut::<4>();
                for word in 0..words {
                    for (lane, value) in slots.chunks_exact_mut(words).zip(row(word)) {
                        lane[word] = value.to_le_bytes();
                    }
                }
            }
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Logged<'_>> {
        self.entries.iter().map(|entry| Logged { log: self, entry })
    }
}

impl<'a> Logged<'a> {
    #[inline(always)]
    pub fn stamp(self) -> &'a Stamp {
        &self.entry.stamp
    }

    /// Bytes for each lane.
    pub fn size(self) -> u32 {
        self.entry.pieces.count * self.entry.pieces.size
    }

    pub fn callers(self) -> &'a [u64] {
        &self.log.callers[self.entry.callers.start as usize..self.entry.callers.end as usize]
    }

    /// The first lane of each run.
    pub fn run_starts(self) -> u64 {
        self.entry.shape.starts
    }

    /// Keeps those of `starts` for which `holds` is true of the run's address. Each call is free to
    /// overlap the last in the CPU.
    #[inline(always)]
    pub fn keep_runs(self, starts: u64, mut holds: impl FnMut(u64) -> bool) -> u64 {
        let mut kept = 0;
        for (lane, address) in self.runs_among(starts) {
            kept |= u64::from(holds(address)) << lane;
        }
        kept
    }

    /// The first lane and the address of each run that begins at one of `starts`.
    #[inline(always)]
    pub fn runs_among(self, starts: u64) -> impl Iterator<Item = (usize, u64)> {
        let offsets = &self.log.offsets[self.entry.offsets as usize..];
        let all = self.run_starts();
        let base = self.entry.base;
        let mut index = 0;
        lanes_of(starts).map(
            #[inline(always)]
            move |lane| {
                if starts != all {
                    index = (all & !(u64::MAX << lane)).count_ones() as usize;
                }
                index += 1;
                (lane, base.wrapping_add(offsets[index - 1].into()))
            },
        )
    }

    /// Bytes from the lowest lane's address to the highest's.
    pub fn extent(self) -> u32 {
        self.entry.shape.highest - self.entry.shape.lowest
    }

    /// What a lane of a store in one piece writes.
    #[inline(always)]
    pub fn values_of(self, lane: usize) -> &'a [u8] {
        let size = self.entry.pieces.size as usize;
        let slot = lane - first_lane(self.entry.lanes);
        &self.log.values[self.entry.values as usize + slot * size..][..size]
    }

    /// If every run is one piece of so many bytes.
    pub fn bytes_of_every_run(self) -> Option<u32> {
        let Entry {
            shape,
            pieces,
            lanes,
            ..
        } = self.entry;
        (pieces.count == 1 && (shape.step == 0 || shape.starts == *lanes)).then_some(pieces.size)
    }

    /// For the runs that begin at `starts`.
    #[inline(always)]
    pub fn for_each_span(self, starts: u64, mut work: impl FnMut(Span<'a>)) {
        let Entry {
            base,
            lanes,
            shape,
            pieces,
            offsets,
            values,
            ..
        } = *self.entry;
        let offsets = &self.log.offsets[offsets as usize..];
        let values = &self.log.values[values as usize..];
        let range = lane_range(lanes);
        for piece in 0..pieces.count {
            let base = base.wrapping_add((piece * pieces.stride).into());
            for (run, &offset) in shape.runs(lanes).zip(offsets) {
                if !has_lane(starts, run.first_lane) {
                    continue;
                }
                // Of lanes that store to one place, the last wins.
                let losers = if shape.step == 0 {
                    run.lanes as usize - 1
                } else {
                    0
                };
                let slot = piece as usize * range.len() + run.first_lane + losers - range.start;
                work(Span {
                    address: base.wrapping_add(offset.into()),
                    bytes: shape.bytes_of(run, pieces.size),
                    first_lane: run.first_lane as u32,
                    lanes: run.lanes,
                    values: values
                        .get(slot * pieces.size as usize..)
                        .unwrap_or_default(),
                });
            }
        }
    }
}
