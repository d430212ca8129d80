//! The last accesses to one page of memory.
//!
//! A page is divided into *cells*, which are as large as its accesses allow. Where waves stream
//! through a buffer, one cell stands for a whole wave's access. Cells are split when a later access
//! starts or ends inside one.

use super::record::Record;
use crate::state::row::LANES;
use std::ops::Range;

/// Names a record of the history, and the lane that reached the cell's first byte. Later records
/// have greater values.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell(u32);

impl Cell {
    /// No access. It names the first record, which stands for none.
    pub const EMPTY: Cell = Cell(0);
    pub const MOST_RECORDS: usize = (1 << 32) / LANES;

    #[inline(always)]
    pub fn new(record: usize, lane: u32) -> Cell {
        Cell((record * LANES) as u32 + lane)
    }

    #[inline(always)]
    pub fn record(self) -> usize {
        self.0 as usize / LANES
    }

    #[inline(always)]
    pub fn lane(self) -> u32 {
        self.0 % LANES as u32
    }

    /// The same access, so many bytes further on in its run.
    #[inline(always)]
    pub fn advanced(self, bytes: u32, pace: Pace) -> Cell {
        Cell(self.0 + pace.lanes_in(bytes))
    }

    /// Whether it names a record that is older than `other`'s.
    #[inline(always)]
    pub fn is_before(self, other: Cell) -> bool {
        self.0.wrapping_sub(1) < other.0.wrapping_sub(1)
    }
}

/// Lanes for each byte of a run, as a fraction. It is exact for the bytes that a run can have.
#[derive(Clone, Copy)]
pub struct Pace(u32);

impl Pace {
    const ONE: u32 = 1 << 20;

    #[inline(always)]
    pub fn of(record: &Record) -> Pace {
        Pace(match u32::from(record.step) {
            0 => 0,
            step if step.is_power_of_two() => Pace::ONE >> step.trailing_zeros(),
            step => Pace::ONE.div_ceil(step),
        })
    }

    #[inline(always)]
    pub fn lanes_in(self, bytes: u32) -> u32 {
        bytes * self.0 / Pace::ONE
    }
}

/// What a page remembers for each cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Track {
    Read,
    /// An earlier read by another party.
    OtherRead,
    Store,
    /// The last atomic since the store.
    Atomic,
    /// An earlier one by another party, unless a later one has heard it.
    OtherAtomic,
    /// The last atomic that heard what was here.
    Listener,
    Poll,
}

impl Track {
    pub const ALL: [Track; 7] = [
        Track::Store,
        Track::Atomic,
        Track::OtherAtomic,
        Track::Read,
        Track::OtherRead,
        Track::Listener,
        Track::Poll,
    ];
}

/// Each list is made when it is first needed.
#[derive(Default)]
#[repr(C)]
pub struct Page<const BYTES: usize> {
    /// A cell has `1 << shift` bytes.
    pub shift: u8,
    /// Whether there has been a store or an atomic.
    pub is_written: bool,
    pub has_atomics: bool,
    /// Whether a cell may hold a [repeated](super::record::Kind::Repeat) store.
    pub has_repeats: bool,
    tracks: [Vec<Cell>; Track::ALL.len()],
    /// What the stores have written.
    values: Vec<u8>,
}

impl<const BYTES: usize> Page<BYTES> {
    /// Forgets everything, and keeps the memory.
    pub fn restart(&mut self) {
        self.shift = BYTES.ilog2() as u8;
        self.is_written = false;
        self.has_atomics = false;
        self.has_repeats = false;
        self.tracks.iter_mut().for_each(Vec::clear);
    }

    /// Gives how many bytes that has added.
    #[cold]
    pub fn split(&mut self, shift: u8, records: &[Record]) -> usize {
        let times = 1 << (self.shift - shift);
        self.shift = shift;
        let mut added = 0;
        for track in self.tracks.iter_mut().filter(|track| !track.is_empty()) {
            let count = track.len();
            added += (times - 1) * count * size_of::<Cell>();
            track.resize(count * times, Cell::EMPTY);
            for index in (0..count).rev() {
                let cell = track[index];
                let pace = Pace::of(&records[cell.record()]);
                for (part, new) in (0..).zip(&mut track[index * times..][..times]) {
                    *new = cell.advanced(part << shift, pace);
                }
            }
        }
        added
    }

    /// It is empty if the track is not in use.
    #[inline(always)]
    pub fn cells(&self, track: Track, cells: &Range<usize>) -> &[Cell] {
        self.tracks[track as usize]
            .get(cells.clone())
            .unwrap_or_default()
    }

    #[inline(always)]
    pub fn get(&self, track: Track, cell: usize) -> Cell {
        self.tracks[track as usize]
            .get(cell)
            .copied()
            .unwrap_or_default()
    }

    /// Makes a track if it is new, and adds its bytes to `total`.
    #[inline(always)]
    pub fn track(&mut self, track: Track, total: &mut usize) -> &mut [Cell] {
        let cells = &mut self.tracks[track as usize];
        if cells.is_empty() {
            std::hint::cold_path();
            cells.resize(BYTES >> self.shift, Cell::EMPTY);
            *total += size_of_val(&cells[..]);
        }
        cells
    }

    /// Two tracks that have been made.
    #[inline(always)]
    pub fn pair(&mut self, tracks: [Track; 2]) -> [&mut Vec<Cell>; 2] {
        self.tracks
            .get_disjoint_mut(tracks.map(|track| track as usize))
            .expect("they differ")
    }

    #[inline(always)]
    pub fn erase(&mut self, track: Track, cells: &Range<usize>) {
        if let Some(cells) = self.tracks[track as usize].get_mut(cells.clone()) {
            cells.fill(Cell::EMPTY);
        }
    }

    /// They mean something only where there is a store. New ones add their bytes to `total`.
    #[inline(always)]
    pub fn values(&mut self, total: &mut usize) -> &mut [u8] {
        if self.values.is_empty() {
            std::hint::cold_path();
            self.values = vec![0; BYTES];
            *total += BYTES;
        }
        &mut self.values
    }

    /// For a page without atomics or repeated stores. It makes the lists that the accesses need.
    #[inline(always)]
    pub fn plain(&mut self, is_store: bool, first_own: Cell, total: &mut usize) -> PlainPage<'_> {
        if is_store {
            self.track(Track::Store, total);
            self.values(total);
            self.is_written = true;
        } else {
            self.track(Track::Read, total);
        }
        let tracks = [Track::Read, Track::OtherRead, Track::Store].map(|track| track as usize);
        let [reads, other_reads, stores] =
            self.tracks.get_disjoint_mut(tracks).expect("they differ");
        PlainPage {
            reads,
            other_reads,
            stores,
            values: &mut self.values,
            first_own,
        }
    }

    pub fn all_cells(&mut self) -> impl Iterator<Item = &mut Cell> {
        self.tracks.iter_mut().flatten()
    }

    /// The record and the lane of a track's access to the byte at `address`.
    pub fn access_at<'a>(
        &self,
        track: Track,
        address: u64,
        records: &'a [Record],
    ) -> Option<(&'a Record, usize)> {
        let offset = address as usize % BYTES;
        let cell =
            Some(self.get(track, offset >> self.shift)).filter(|&cell| cell != Cell::EMPTY)?;
        let record = &records[cell.record()];
        let within_cell = offset % (1 << self.shift);
        Some((
            record,
            cell.advanced(within_cell as u32, Pace::of(record)).lane() as usize,
        ))
    }
}

/// Takes one lane's plain access at a time, if that cannot race. Otherwise it says no.
pub struct PlainPage<'a> {
    reads: &'a mut [Cell],
    other_reads: &'a mut [Cell],
    stores: &'a mut [Cell],
    values: &'a mut [u8],
    /// Earlier records are those of other parties.
    first_own: Cell,
}

impl PlainPage<'_> {
    #[inline(always)]
    fn is_foreign(&self, track: &[Cell], cell: usize) -> bool {
        track
            .get(cell)
            .is_some_and(|old| old.is_before(self.first_own))
    }

    #[inline(always)]
    pub fn read(&mut self, cells: Range<usize>, new: Cell) -> bool {
        for cell in cells {
            if self.is_foreign(self.stores, cell) {
                return false;
            }
            if self.is_foreign(self.reads, cell) {
                let Some(other) = self.other_reads.get_mut(cell) else {
                    return false;
                };
                *other = self.reads[cell];
            }
            self.reads[cell] = new;
        }
        true
    }

    /// `offset` is that of the first cell, in bytes.
    #[inline(always)]
    pub fn store(&mut self, cells: Range<usize>, new: Cell, offset: usize, values: &[u8]) -> bool {
        for cell in cells.clone() {
            if self.is_foreign(self.stores, cell)
                || self.is_foreign(self.reads, cell)
                || self.is_foreign(self.other_reads, cell)
            {
                return false;
            }
        }
        match &mut self.stores[cells] {
            [cell] => *cell = new,
            cells => cells.fill(new),
        }
        copy_values(&mut self.values[offset..], values);
        true
    }
}

/// To the start of `target`. A single word is copied without a call.
#[inline(always)]
pub fn copy_values(target: &mut [u8], values: &[u8]) {
    match (target.first_chunk_mut::<4>(), values.as_array()) {
        (Some(target), Some(word)) => *target = *word,
        _ => target[..values.len()].copy_from_slice(values),
    }
}
