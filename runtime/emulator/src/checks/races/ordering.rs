//! Whether a new access conflicts with an earlier one, and whether anything orders the two.

use super::history::{Covered, Kind, LAST_EPOCH, Page, Record, Ticks};
use rustc_hash::FxHashMap;

/// What one wave has done and heard.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    /// Its writes in this epoch.
    pub tick: u8,
    /// The tick of its first store to global memory that it has not waited for.
    pub unreleased: Option<u8>,
    /// Whether it has heard a signal from its own group in this epoch.
    pub has_heard_group: bool,
    /// Whether it has heard a signal from another group, perhaps by way of its own.
    pub has_heard_others: bool,
    /// Whether it has invalidated its caches since.
    pub has_acquired: bool,
}

/// A set of kinds of access.
#[derive(Clone, Copy)]
pub struct Kinds(u8);

impl Kinds {
    /// The earlier accesses that one of this kind conflicts with.
    pub fn conflicting_with(kind: Kind) -> Kinds {
        use Kind::*;
        let kinds: &[Kind] = match kind {
            Read => &[Write, Signal, Update],
            Write => &[Read, Write, Repeat, Signal, Update],
            Signal | Update => &[Read, Write, Repeat],
            None | Repeat | Poll | Exchange => &[],
        };
        Kinds(kinds.iter().map(|&kind| 1 << kind as u8).sum())
    }

    #[inline(always)]
    fn contains(self, kind: Kind) -> bool {
        self.0 >> kind as u8 & 1 != 0
    }
}

/// One access on its way through the cells that it reaches.
pub struct Visit<'a> {
    pub new: Record,
    pub conflicts: Kinds,
    pub is_lds: bool,
    /// Whether it is atomic or coherent, and gives its wave the value that it finds.
    pub hears: bool,
    /// Whether a seed chooses the order of the waves.
    pub is_shuffled: bool,
    /// Of its own wave, and of all in its group.
    pub clock: Clock,
    pub clocks: &'a [Clock],
    /// What signals have covered: within this group and epoch, and for each group.
    pub covered_in_group: &'a mut Ticks,
    pub signals: &'a mut FxHashMap<u32, Covered>,
}

impl Visit<'_> {
    /// Whether `old` is by another wave, and no barrier lies between.
    #[inline(always)]
    fn is_concurrent(&self, old: &Record) -> bool {
        // What an earlier group did to LDS is gone.
        old.author.differs_only_in_wave(self.new.author)
            || !self.is_lds && old.author.group() != self.new.author.group()
    }

    #[inline(always)]
    fn races_with(&self, old: &Record) -> bool {
        self.is_concurrent(old)
            && self.conflicts.contains(old.kind)
            && !self.is_ordered_by_signal(old)
    }

    #[inline(never)]
    fn is_ordered_by_signal(&self, old: &Record) -> bool {
        let group = old.author.group();
        if group == self.new.author.group()
            && self.clock.has_heard_group
            && old.is_covered_by(self.covered_in_group)
        {
            return true;
        }
        let epoch = old.author.epoch();
        let covers = |covered: &Covered| {
            epoch < covered.epoch
                || covered.epoch == LAST_EPOCH
                || epoch == covered.epoch && old.is_covered_by(&covered.ticks)
        };
        let has_heard = if self.new.kind == Kind::Read {
            self.clock.has_acquired
        } else {
            self.clock.has_heard_others
        };
        has_heard && self.signals.get(&group).is_some_and(covers)
    }

    /// Makes a signal of the write that an atomic or a coherent load finds.
    pub fn listen(&mut self, write: &Record) {
        let group = write.author.group();
        let wave = write.author.wave();
        if self.is_concurrent(write) && group == self.new.author.group() {
            self.covered_in_group[wave] = write
                .tick
                .saturating_add(1)
                .max(self.covered_in_group[wave]);
            self.clock.has_heard_group |= self.hears;
            self.clock.has_heard_others |= self.hears && self.clocks[wave].has_heard_others;
            self.clock.has_acquired |= self.hears && self.clocks[wave].has_acquired;
        } else if self.is_concurrent(write) {
            self.clock.has_heard_others |= self.hears;
        }
        // An atomic carries on the signal that it replaces, even that of its own wave.
        if !self.is_lds {
            let epoch = write.author.epoch();
            let covered = self.signals.entry(group).or_default();
            if epoch > covered.epoch {
                *covered = Covered {
                    epoch,
                    ..Covered::default()
                };
            }
            if epoch == covered.epoch {
                covered.ticks[wave] = write.released.max(covered.ticks[wave]);
            }
        }
    }

    /// Records a read, and gives what it races with.
    #[inline(always)]
    pub fn read(&self, page: &mut Page, cell: usize) -> Option<Record> {
        let group = self.new.author.group();
        let [last, other] = &mut page.reads[cell];
        let is_only_one_of_another_group = || {
            other.kind != Kind::None
                && other.author.group() != group
                && last.author.group() == group
        };
        if last.author != self.new.author && (self.is_lds || !is_only_one_of_another_group()) {
            *other = *last;
        }
        *last = self.new;
        page.writes
            .get(cell)
            .filter(|write| self.races_with(write))
            .copied()
    }

    /// Records a write, and gives what it races with. `is_unchanged` if it stores what was there.
    #[inline(always)]
    pub fn write(&self, page: &mut Page, cell: usize, is_unchanged: bool) -> Option<Record> {
        let old = std::mem::replace(&mut page.writes[cell], self.new);
        let reads = page.reads.get(cell);
        let races = self.races_with(&old);
        let repeats_own = old.kind == Kind::Repeat && old.author == self.new.author;
        if is_unchanged && (races && old.kind != Kind::Update || repeats_own) {
            page.writes[cell].kind = Kind::Repeat;
            return None;
        }
        // What is polled is a flag, and the stores to a flag are atomic ones.
        let is_flag =
            || reads.is_some_and(|reads| reads.iter().any(|read| read.kind == Kind::Poll));
        if races && !is_flag() {
            return Some(old);
        }
        let reads = reads?;
        reads
            .iter()
            .find(|read| self.races_with(read) && !self.may_be_spare(read, reads))
            .copied()
    }

    /// Whether a later wave has only repeated the load of another. It is too late to see whether it
    /// uses the value, and that is left to a run in which this store comes first.
    #[cold]
    fn may_be_spare(&self, read: &Record, [last, other]: &[Record; 2]) -> bool {
        self.is_shuffled
            && !self.is_lds
            && read.author.is_later_wave_than(self.new.author)
            && last.pc == other.pc
            && last.author.differs_only_in_wave(other.author)
    }
}
