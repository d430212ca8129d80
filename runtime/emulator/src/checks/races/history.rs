//! The last accesses to each piece of memory, and which of them a new access races with.
//!
//! A history looks for races between *parties*, which are the waves of a group or the groups of a
//! dispatch. A party mostly makes many accesses in a row. So one comparison shows that a cell holds
//! one of those, or nothing. If that is so for all cells of a span, they are simply overwritten.

use super::log::{Logged, Span};
use super::page::{Cell, Pace, Page, Track};
use super::record::{Kind, Record};
use crate::fault::FaultKind;
use crate::memory::headroom::has_room_for;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Unused records are not dropped until there are this many.
const FEW_RECORDS: usize = 1 << 16;
/// The most that one access adds.
const RECORDS_OF_ACCESS: usize = 2;

/// What puts the accesses of different parties in order.
pub trait Order {
    fn party(record: &Record) -> u32;

    /// Whether the new access comes after an earlier one by another party.
    fn follows(&self, new: &Record, earlier: &Record) -> bool;

    /// Makes a signal of the write that the new access finds.
    fn listen(&mut self, new: &Record, write: &Record);

    /// Whether a read that races with the new store is let pass. `other` is the cell's second read.
    fn excuses(&self, _new: &Record, _read: &Record, _other: &Record) -> bool {
        false
    }
}

/// The lanes of one access that race, with what the lowest of them races with.
pub struct Race {
    pub lanes: u64,
    pub address: u64,
    pub earlier: Record,
    pub earlier_lane: usize,
}

pub struct History<const PAGE: usize> {
    /// Those after `by_number`'s are spare.
    pages: Vec<Page<PAGE>>,
    by_number: FxHashMap<u64, u32>,
    /// The number and the index of the page that was used last.
    recent: Option<(u64, usize)>,
    records: Vec<Record>,
    /// How many records there may be before the unused ones are dropped.
    record_limit: usize,
    party: Option<u32>,
    /// The first record of the party's present row of accesses.
    first_own: usize,
    /// Whether a party may have accesses from before its present row.
    is_interleaved: bool,
    /// Of the pages and their lists.
    page_bytes: usize,
    /// The size of everything when the host last had room for more.
    approved_bytes: usize,
}

impl<const PAGE: usize> Default for History<PAGE> {
    fn default() -> Self {
        History {
            pages: Vec::new(),
            by_number: FxHashMap::default(),
            recent: None,
            records: vec![Record::default()],
            record_limit: FEW_RECORDS,
            party: None,
            first_own: 1,
            is_interleaved: false,
            page_bytes: 0,
            approved_bytes: 0,
        }
    }
}

impl<const PAGE: usize> History<PAGE> {
    /// Forgets everything, and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        if self.party.take().is_none() {
            return;
        }
        self.by_number.clear();
        self.recent = None;
        self.records.truncate(1);
        self.is_interleaved = false;
        self.page_bytes = 0;
    }

    pub fn bytes(&self) -> usize {
        self.page_bytes + size_of_val(&self.records[..])
    }

    pub fn page(&self, number: u64) -> Option<&Page<PAGE>> {
        Some(&self.pages[*self.by_number.get(&number)? as usize])
    }

    /// In no order.
    pub fn page_numbers(&self) -> impl ExactSizeIterator<Item = u64> {
        self.by_number.keys().copied()
    }

    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// The record and the lane of a track's access to one byte.
    pub fn access_at(&self, track: Track, address: u64) -> Option<(&Record, usize)> {
        self.page(address / PAGE as u64)?
            .access_at(track, address, &self.records)
    }

    /// Records an access, and gives what it races with. Fails if the host is short of memory.
    pub fn add<O: Order>(
        &mut self,
        access: Logged,
        order: &mut O,
    ) -> Result<Option<Race>, FaultKind> {
        self.make_room()?;
        let new = access.stamp().record;
        let party = O::party(&new);
        if self.party != Some(party) {
            self.is_interleaved |= self.party.replace(party).is_some_and(|last| last > party);
            self.first_own = self.records.len();
        }
        let index = self.records.len();
        self.records.push(new);
        let mut visit = Visit {
            new,
            index,
            repeat: None,
            pace: Pace::of(&new),
            first_own: Cell::new(self.first_own, 0),
            is_interleaved: self.is_interleaved,
            order,
            last_heard: 0,
            race: None,
        };
        // A cell must not start inside one lane's bytes and go on into the next lane's.
        let step = u64::from(new.step);
        let odd_step = if step.is_power_of_two() { 0 } else { step };
        let starts = self.look_ahead(access);
        access.for_each_span(
            starts,
            #[inline(always)]
            |span| {
                let shift =
                    (span.address | u64::from(span.bytes) | odd_step).trailing_zeros() as u8;
                let mut done = 0;
                while done < span.bytes {
                    let address = span.address + u64::from(done);
                    let offset = address as usize % PAGE;
                    let bytes = (span.bytes - done).min((PAGE - offset) as u32);
                    let index = self.page_index(address / PAGE as u64);
                    let page = &mut self.pages[index];
                    if shift < page.shift {
                        self.page_bytes += page.split(shift, &self.records);
                    }
                    let first = offset >> page.shift;
                    let part = |count: usize| Part {
                        span,
                        done,
                        cells: first..first + count,
                    };
                    let History {
                        records,
                        page_bytes,
                        ..
                    } = self;
                    // The same code, which is compiled once more without its loops.
                    match bytes as usize >> page.shift {
                        1 => visit.part(page, &part(1), records, page_bytes),
                        count => visit.part(page, &part(count), records, page_bytes),
                    }
                    done += bytes;
                }
            },
        );
        Ok(visit.race)
    }

    /// Gives the runs of an access that need a visit. If they are scattered, it also brings their
    /// cells into the CPU's cache, many at a time.
    #[inline(always)]
    fn look_ahead(&self, access: Logged) -> u64 {
        const MANY_RUNS: u32 = 12;
        const CACHE_BYTES: usize = 1 << 20;
        let mut starts = access.run_starts();
        if starts.count_ones() < MANY_RUNS {
            return starts;
        }
        let page_at = |address: u64| self.page(address / PAGE as u64);
        let cell = |page: &Page<PAGE>, address: u64| (address as usize % PAGE) >> page.shift;
        let is_read = access.stamp().record.kind == Kind::Read;
        if let Some(bytes) = access.bytes_of_every_run().filter(|_| is_read) {
            starts = access.keep_runs(
                starts,
                #[inline(always)]
                |address| {
                    let is_in_cell = |page: &&Page<PAGE>| {
                        (address ^ (address + u64::from(bytes) - 1)) >> page.shift == 0
                    };
                    let page = page_at(address)
                        .filter(|page| !page.is_written)
                        .filter(is_in_cell);
                    page.is_none_or(|page| {
                        page.get(Track::OtherRead, cell(page, address)) == Cell::EMPTY
                    })
                },
            );
        }
        if self.page_bytes > CACHE_BYTES && starts.count_ones() >= MANY_RUNS {
            let track = if is_read {
                Track::Read
            } else if access.stamp().record.kind.is_store() {
                Track::Store
            } else {
                Track::Atomic
            };
            std::hint::black_box(access.keep_runs(
                starts,
                #[inline(always)]
                |address| {
                    page_at(address)
                        .is_some_and(|page| page.get(track, cell(page, address)) != Cell::EMPTY)
                },
            ));
        }
        starts
    }

    #[inline(always)]
    fn page_index(&mut self, number: u64) -> usize {
        if let Some((recent, index)) = self.recent
            && recent == number
        {
            return index;
        }
        let index = match self.by_number.get(&number) {
            Some(&index) => index as usize,
            None => self.add_page(number),
        };
        self.recent = Some((number, index));
        index
    }

    #[inline(never)]
    fn add_page(&mut self, number: u64) -> usize {
        let index = self.by_number.len();
        if index == self.pages.len() {
            self.pages.push(Page::default());
        }
        self.pages[index].restart();
        self.by_number.insert(number, index as u32);
        self.page_bytes += size_of::<Page<PAGE>>();
        index
    }

    #[inline]
    fn make_room(&mut self) -> Result<(), FaultKind> {
        const STEP: usize = 32 << 20;
        if self.records.len() + RECORDS_OF_ACCESS > self.record_limit {
            self.drop_unused_records();
        }
        let bytes = self.bytes();
        let has_numbers = self.records.len() + RECORDS_OF_ACCESS <= self.record_limit;
        if has_numbers && bytes < self.approved_bytes + STEP {
            return Ok(());
        }
        // The tables grow by doubling.
        let tables = size_of_val(&self.pages[..]) + size_of_val(&self.records[..]);
        if !has_numbers || !has_room_for(STEP + 4 * tables) {
            *self = History::default();
            let advice = "launch a smaller grid, or leave that check out";
            let what = format!(
                "the check for races, which has taken {} MiB; {advice}",
                bytes >> 20
            );
            return Err(FaultKind::OutOfMemory(what));
        }
        self.approved_bytes = bytes;
        Ok(())
    }

    /// Keeps the order of the others.
    #[cold]
    fn drop_unused_records(&mut self) {
        /// A pass over this many cells takes about as long as an access.
        const CELLS_PER_RECORD: usize = 16;
        let pages = &mut self.pages[..self.by_number.len()];
        let mut is_used = vec![false; self.records.len()];
        is_used[0] = true;
        let mut cells = 0;
        for cell in pages.iter_mut().flat_map(Page::all_cells) {
            is_used[cell.record()] = true;
            cells += 1;
        }
        let mut indices = Vec::with_capacity(is_used.len());
        let mut kept = 0;
        for (index, is_used) in is_used.into_iter().enumerate() {
            indices.push(kept as u32);
            self.records[kept] = self.records[index];
            kept += if is_used { 1 } else { 0 };
        }
        if kept < self.records.len() {
            for cell in pages.iter_mut().flat_map(Page::all_cells) {
                *cell = Cell::new(indices[cell.record()] as usize, cell.lane());
            }
            self.first_own = indices
                .get(self.first_own)
                .map_or(kept, |&index| index as usize);
            self.records.truncate(kept);
        }
        let wanted = FEW_RECORDS.max(2 * kept + cells / CELLS_PER_RECORD);
        // With little room left, each access would soon start another pass.
        let is_crowded = kept > Cell::MOST_RECORDS / 8 * 7;
        self.record_limit = if is_crowded {
            0
        } else {
            wanted.min(Cell::MOST_RECORDS)
        };
    }
}

/// As much of a span as lies in one page.
struct Part<'a> {
    span: Span<'a>,
    /// The span's bytes in earlier pages.
    done: u32,
    cells: Range<usize>,
}

/// One access on its way through the cells that it reaches.
struct Visit<'a, O> {
    new: Record,
    /// Of its record, and of one for it as a repeated store.
    index: usize,
    repeat: Option<usize>,
    pace: Pace,
    first_own: Cell,
    is_interleaved: bool,
    order: &'a mut O,
    /// The record that it has listened to last.
    last_heard: usize,
    race: Option<Race>,
}

impl<O: Order> Visit<'_, O> {
    /// Whether any of these cells may hold another party's access.
    #[inline(always)]
    fn may_be_foreign(&self, cells: &[Cell]) -> bool {
        match cells {
            [] => false,
            [cell] => cell.is_before(self.first_own),
            _ => cells
                .iter()
                .fold(false, |any, cell| any | cell.is_before(self.first_own)),
        }
    }

    #[inline(always)]
    fn meets<const PAGE: usize>(
        &self,
        page: &Page<PAGE>,
        track: Track,
        cells: &Range<usize>,
    ) -> bool {
        self.may_be_foreign(page.cells(track, cells))
    }

    /// The access in a cell, if it is another party's.
    #[inline(always)]
    fn foreign<'r>(&self, cell: Cell, records: &'r [Record]) -> Option<&'r Record> {
        let record = cell
            .is_before(self.first_own)
            .then(|| &records[cell.record()])?;
        (O::party(record) != O::party(&self.new)).then_some(record)
    }

    #[inline(always)]
    fn races_with(&self, cell: Cell, records: &[Record]) -> bool {
        self.foreign(cell, records).is_some_and(|earlier| {
            self.new.kind.conflicts_with(earlier.kind) && !self.order.follows(&self.new, earlier)
        })
    }

    #[inline(always)]
    fn part<const PAGE: usize>(
        &mut self,
        page: &mut Page<PAGE>,
        part: &Part,
        records: &mut Vec<Record>,
        total: &mut usize,
    ) {
        let cells = &part.cells;
        let kind = self.new.kind;
        let meets_write = page.is_written
            && (self.meets(page, Track::Store, cells)
                || page.has_atomics
                    && (self.meets(page, Track::Atomic, cells)
                        || self.meets(page, Track::OtherAtomic, cells)));
        if kind == Kind::Read && !meets_write {
            // Whichever party writes here first, it is not both of two that have read.
            let others = page.cells(Track::OtherRead, cells);
            let has_two_readers = !others.is_empty()
                && others
                    .iter()
                    .fold(true, |all, &cell| all & (cell != Cell::EMPTY));
            if page.is_written || !has_two_readers {
                self.remember(page, [Track::Read, Track::OtherRead], part, records, total);
            }
        } else if kind.is_store() {
            if meets_write
                || page.has_repeats
                || self.meets(page, Track::Read, cells)
                || self.meets(page, Track::OtherRead, cells)
            {
                for cell in cells.clone() {
                    self.store(page, part, cell, records, total);
                }
            } else {
                self.fill(page, Track::Store, part, total);
            }
            let offset = cells.start << page.shift;
            let values = &part.span.values[part.done as usize..][..cells.len() << page.shift];
            match (&mut page.values(total)[offset..][..values.len()], values) {
                ([a, b, c, d], &[e, f, g, h]) => [*a, *b, *c, *d] = [e, f, g, h],
                (old, new) => old.copy_from_slice(new),
            }
            if page.has_atomics {
                page.erase(Track::Atomic, cells);
                page.erase(Track::OtherAtomic, cells);
            }
            page.is_written = true;
        } else {
            self.look_and_record(page, part, records, total);
        }
    }

    /// For an access that listens, or a load that meets a write.
    #[inline(never)]
    fn look_and_record<const PAGE: usize>(
        &mut self,
        page: &mut Page<PAGE>,
        part: &Part,
        records: &[Record],
        total: &mut usize,
    ) {
        let cells = &part.cells;
        let kind = self.new.kind;
        cells
            .clone()
            .for_each(|cell| self.look(page, part, cell, records));
        if kind == Kind::Read {
            self.remember(page, [Track::Read, Track::OtherRead], part, records, total);
        } else if kind.is_atomic() {
            page.is_written = true;
            page.has_atomics = true;
            if self.new.hears {
                page.erase(Track::OtherAtomic, cells);
                self.fill(page, Track::Atomic, part, total);
                self.fill(page, Track::Listener, part, total);
            } else {
                self.remember(
                    page,
                    [Track::Atomic, Track::OtherAtomic],
                    part,
                    records,
                    total,
                );
            }
            if kind == Kind::Exchange {
                page.erase(Track::Store, cells);
            }
        } else {
            self.fill(page, Track::Poll, part, total);
        }
    }

    /// Puts the new access in a track.
    #[inline(always)]
    fn fill<const PAGE: usize>(
        &self,
        page: &mut Page<PAGE>,
        track: Track,
        part: &Part,
        total: &mut usize,
    ) {
        let shift = page.shift;
        let first = Cell::new(self.index, part.span.first_lane);
        match &mut page.track(track, total)[part.cells.clone()] {
            [cell] => *cell = first.advanced(part.done, self.pace),
            cells => {
                for (index, cell) in cells.iter_mut().enumerate() {
                    *cell = first.advanced(part.done + ((index as u32) << shift), self.pace);
                }
            }
        }
    }

    /// Likewise, but another party's access moves from the first track to the second.
    #[inline(always)]
    fn remember<const PAGE: usize>(
        &self,
        page: &mut Page<PAGE>,
        tracks: [Track; 2],
        part: &Part,
        records: &[Record],
        total: &mut usize,
    ) {
        let [last, other] = tracks;
        if self.may_be_foreign(page.cells(last, &part.cells)) {
            page.track(other, total);
            let [last, other] = page.pair(tracks);
            let pairs = last[part.cells.clone()]
                .iter()
                .zip(&mut other[part.cells.clone()]);
            if self.is_interleaved {
                pairs
                    .filter(|&(&last, _)| self.foreign(last, records).is_some())
                    .for_each(|(&last, other)| *other = last);
            } else {
                pairs.for_each(|(&last, other)| {
                    *other = if last.is_before(self.first_own) {
                        last
                    } else {
                        *other
                    }
                });
            }
        }
        self.fill(page, last, part, total);
    }

    /// Compares a load or an atomic with what one cell holds.
    #[inline(always)]
    fn look<const PAGE: usize>(
        &mut self,
        page: &Page<PAGE>,
        part: &Part,
        cell: usize,
        records: &[Record],
    ) {
        let kind = self.new.kind;
        let [store, atomic] = [Track::Store, Track::Atomic].map(|track| page.get(track, cell));
        let racing = |visit: &Self, track| {
            Some(page.get(track, cell)).filter(|&old| visit.races_with(old, records))
        };
        // The store is judged before this access hears it: it could as well have come afterwards.
        let mut earlier =
            racing(self, Track::Store).filter(|_| kind == Kind::Read || !is_flag(page, cell));
        if kind.listens() {
            let write = if atomic == Cell::EMPTY { store } else { atomic };
            if write != Cell::EMPTY && write.record() != self.last_heard {
                self.last_heard = write.record();
                self.order.listen(&self.new, &records[write.record()]);
            }
            earlier = earlier
                .or_else(|| racing(self, Track::Read))
                .or_else(|| racing(self, Track::OtherRead));
        } else {
            earlier = racing(self, Track::Atomic)
                .or_else(|| racing(self, Track::OtherAtomic))
                .or(earlier);
        }
        if let Some(earlier) = earlier {
            self.note_race(page.shift, part, cell, earlier, records);
        }
    }

    /// Compares a store with what one cell holds, and puts it there.
    #[inline(never)]
    fn store<const PAGE: usize>(
        &mut self,
        page: &mut Page<PAGE>,
        part: &Part,
        cell: usize,
        records: &mut Vec<Record>,
        total: &mut usize,
    ) {
        let size = 1 << page.shift;
        let skipped = part.done as usize + (cell - part.cells.start) * size;
        let old = page.get(Track::Store, cell);
        let racing = |page: &Page<PAGE>, track| {
            Some(page.get(track, cell)).filter(|&old| self.races_with(old, records))
        };
        let store = racing(page, Track::Store);
        let is_repeat = (store.is_some()
            || records[old.record()].kind == Kind::Repeat && self.foreign(old, records).is_none())
            && page.get(Track::Atomic, cell) == Cell::EMPTY
            && page.values(total)[cell * size..][..size] == part.span.values[skipped..][..size];
        let index = if is_repeat {
            page.has_repeats = true;
            *self.repeat.get_or_insert_with(|| {
                records.push(Record {
                    kind: Kind::Repeat,
                    ..self.new
                });
                records.len() - 1
            })
        } else {
            let write = racing(page, Track::Atomic)
                .or_else(|| racing(page, Track::OtherAtomic))
                .or(store);
            let read = |own, other| {
                let other = &records[page.get(other, cell).record()];
                racing(page, own).filter(|read| {
                    !self
                        .order
                        .excuses(&self.new, &records[read.record()], other)
                })
            };
            let earlier = write
                .filter(|_| !is_flag(page, cell))
                .or_else(|| read(Track::Read, Track::OtherRead))
                .or_else(|| read(Track::OtherRead, Track::Read));
            if let Some(earlier) = earlier {
                self.note_race(page.shift, part, cell, earlier, records);
            }
            self.index
        };
        page.track(Track::Store, total)[cell] =
            Cell::new(index, part.span.first_lane).advanced(skipped as u32, self.pace);
    }

    #[cold]
    fn note_race(
        &mut self,
        shift: u8,
        part: &Part,
        cell: usize,
        earlier: Cell,
        records: &[Record],
    ) {
        let span = &part.span;
        let skipped = part.done + (((cell - part.cells.start) as u32) << shift);
        let first = self.pace.lanes_in(skipped);
        let last = match self.new.step {
            0 => span.lanes - 1,
            _ => self.pace.lanes_in(skipped + (1 << shift) - 1),
        };
        let lanes = u64::MAX >> (u64::BITS - 1 - (last - first)) << (span.first_lane + first);
        let known = self.race.as_ref().map_or(0, |race| race.lanes);
        if lanes.trailing_zeros() < known.trailing_zeros() {
            self.race = Some(Race {
                lanes: known,
                address: span.address + u64::from(skipped),
                earlier: records[earlier.record()],
                earlier_lane: earlier.lane() as usize,
            });
        }
        if let Some(race) = &mut self.race {
            race.lanes |= lanes;
        }
    }
}

/// What is polled is a flag, and the stores to a flag are atomic ones.
fn is_flag<const PAGE: usize>(page: &Page<PAGE>, cell: usize) -> bool {
    page.get(Track::Poll, cell) != Cell::EMPTY
}
