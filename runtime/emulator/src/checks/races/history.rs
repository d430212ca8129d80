//! The last accesses to each piece of memory, and which of them a new access races with.
//!
//! A history looks for races between *parties*, which are the waves of a group or the groups of a
//! dispatch. A party mostly makes many accesses in a row. So one comparison shows that a cell holds
//! one of those, or nothing. If that is so for all cells of a span, they are simply overwritten.

use super::log::Logged;
use super::page::{Cell, Page, Track};
use super::record::{Kind, Record};
use super::visit::{Order, Part, Race, Visit};
use crate::fault::FaultKind;
use crate::memory::headroom::has_room_for;
use rustc_hash::FxHashMap;

/// Unused records are not dropped until there are this many.
const FEW_RECORDS: usize = 1 << 16;
/// An access with this many runs is taken lane by lane.
const MANY_RUNS: u32 = 12;
/// The most that one access adds.
const RECORDS_OF_ACCESS: usize = 2;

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
        let first_own = Cell::new(self.first_own, 0);
        let mut visit = Visit::new(new, index, first_own, self.is_interleaved, order);
        // A cell must not start inside one lane's bytes and go on into the next lane's.
        let step = u64::from(new.step);
        let odd_step = if step.is_power_of_two() { 0 } else { step };
        let mut starts = access.run_starts();
        if starts.count_ones() >= MANY_RUNS {
            starts = self.look_ahead(access);
            if let Some(bytes) = access.bytes_of_every_run()
                && matches!(new.kind, Kind::Read | Kind::Write)
                && !self.is_interleaved
            {
                starts = self.sweep(access, starts, bytes);
            }
        }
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
        const CACHE_BYTES: usize = 1 << 20;
        let mut starts = access.run_starts();
        if access.extent() < MANY_RUNS * PAGE as u32 {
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

    /// Records the newest access for those of its runs that meet nothing to race with, and gives the
    /// rest of `starts`. It must be a plain one, whose runs all have so many `bytes`.
    #[inline(never)]
    fn sweep(&mut self, access: Logged, starts: u64, bytes: u32) -> u64 {
        let first_own = Cell::new(self.first_own, 0);
        let record = self.records.len() - 1;
        let is_store = access.stamp().record.kind.is_store();
        let mut left = 0;
        let mut runs = access.runs_among(starts);
        let mut next = runs.next();
        while let Some((lane, address)) = next {
            let number = address / PAGE as u64;
            let index = self.page_index(number);
            let page = &mut self.pages[index];
            let shift = page.shift;
            let fits = |address: u64| {
                let offset = address.wrapping_sub(number * PAGE as u64);
                offset <= PAGE as u64 - u64::from(bytes)
                    && (offset | u64::from(bytes)).trailing_zeros() >= shift.into()
            };
            let finest = (address | u64::from(bytes)).trailing_zeros() as u8;
            if finest < shift {
                self.page_bytes += page.split(finest, &self.records);
                continue;
            }
            if page.has_atomics || page.has_repeats || !fits(address) {
                left |= 1 << lane;
                next = runs.next();
                continue;
            }
            let mut plain = page.plain(is_store, first_own, &mut self.page_bytes);
            while let Some((lane, address)) = next.filter(|&(_, address)| fits(address)) {
                let offset = address as usize % PAGE;
                let cells = offset >> shift..(offset + bytes as usize) >> shift;
                let new = Cell::new(record, lane as u32);
                let is_done = if is_store {
                    plain.store(cells, new, offset, access.values_of(lane))
                } else {
                    plain.read(cells, new)
                };
                left |= u64::from(!is_done) << lane;
                next = runs.next();
            }
        }
        left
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
        // While the pages take more memory than the records, a pass would gain little.
        let affordable = (self.page_bytes / size_of::<Record>()).min(Cell::MOST_RECORDS);
        if affordable > self.record_limit + FEW_RECORDS {
            self.record_limit = affordable;
            return;
        }
        let pages = &mut self.pages[..self.by_number.len()];
        let mut is_used = vec![false; self.records.len()];
        is_used[0] = true;
        for cell in pages.iter_mut().flat_map(Page::all_cells) {
            is_used[cell.record()] = true;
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
        let wanted = FEW_RECORDS.max(2 * kept).max(kept + affordable);
        // With little room left, each access would soon start another pass.
        let is_crowded = kept > Cell::MOST_RECORDS / 8 * 7;
        self.record_limit = if is_crowded {
            0
        } else {
            wanted.min(Cell::MOST_RECORDS)
        };
    }
}
