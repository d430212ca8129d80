//! Compares one access with what the cells of a page hold, and puts it there.

use super::log::Span;
use super::page::{Cell, Pace, Page, Track, copy_values};
use super::record::{Kind, Record};
use std::ops::Range;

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

/// As much of a span as lies in one page.
pub struct Part<'a> {
    pub span: Span<'a>,
    /// The span's bytes in earlier pages.
    pub done: u32,
    pub cells: Range<usize>,
}

/// One access on its way through the cells that it reaches.
pub struct Visit<'a, O> {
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
    pub race: Option<Race>,
}

impl<'a, O: Order> Visit<'a, O> {
    /// `index` is that of the new record, and `first_own` names the first of its party's row.
    pub fn new(
        new: Record,
        index: usize,
        first_own: Cell,
        is_interleaved: bool,
        order: &'a mut O,
    ) -> Self {
        Visit {
            new,
            index,
            repeat: None,
            pace: Pace::of(&new),
            first_own,
            is_interleaved,
            order,
            last_heard: 0,
            race: None,
        }
    }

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

    /// `total` counts the bytes that pages take.
    #[inline(always)]
    pub fn part<const PAGE: usize>(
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
            copy_values(&mut page.values(total)[offset..], values);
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
