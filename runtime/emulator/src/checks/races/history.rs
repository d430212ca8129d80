//! The last accesses to each piece of memory.

use crate::fault::FaultKind;
use crate::memory::headroom::has_room_for;
use rustc_hash::FxHashMap;

pub const PAGE_BYTES: u64 = 1024;
const RECENT_PAGES: usize = 32;
pub const MOST_WAVES: usize = 32;

/// Epochs stop here, as ticks do at their largest value. Times that have stopped count as ordered.
pub const LAST_EPOCH: u32 = (1 << Author::EPOCH_BITS) - 1;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    /// There has been no access.
    #[default]
    None,
    Read,
    Write,
    /// A write of the value that another wave has written in no set order. Whichever of the two a
    /// read sees, it gets the same.
    Repeat,
    /// A coherent load, which is atomic or volatile.
    Poll,
    /// A coherent store.
    Signal,
    /// A swap, or a compare-and-swap. It conflicts with nothing, since a plain store is how a lock
    /// is freed, and a plain load how a loop around a compare-and-swap begins.
    Exchange,
    /// Any other atomic.
    Update,
}

/// Who made an access: a group, its epoch and one of its waves. They are packed in that order from
/// the top, so that two are compared in one step.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Author(u64);

impl Author {
    const WAVE_BITS: u32 = 8;
    const EPOCH_BITS: u32 = 24;
    const GROUP_SHIFT: u32 = Author::WAVE_BITS + Author::EPOCH_BITS;

    pub fn new(group: u64, epoch: u32, wave: usize) -> Author {
        let wave = if epoch == LAST_EPOCH { 0 } else { wave as u64 };
        Author(group << Author::GROUP_SHIFT | u64::from(epoch) << Author::WAVE_BITS | wave)
    }

    pub fn group(self) -> u32 {
        (self.0 >> Author::GROUP_SHIFT) as u32
    }

    pub fn epoch(self) -> u32 {
        self.0 as u32 >> Author::WAVE_BITS
    }

    pub fn wave(self) -> usize {
        self.0 as usize % MOST_WAVES
    }

    /// Whether the two have the same group and epoch, and differ in their wave.
    #[inline(always)]
    pub fn differs_only_in_wave(self, other: Author) -> bool {
        (1..1 << Author::WAVE_BITS).contains(&(self.0 ^ other.0))
    }

    /// In the same group and epoch.
    pub fn is_later_wave_than(self, other: Author) -> bool {
        self.differs_only_in_wave(other) && self.wave() > other.wave()
    }
}

/// For each wave of a group, a tick. The wave's accesses before that are covered.
pub type Ticks = [u8; MOST_WAVES];

/// One access.
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub author: Author,
    /// From the kernel's entry.
    pub pc: i32,
    /// The writes of its wave in this epoch so far.
    pub tick: u8,
    /// The wave had released the ticks below this.
    pub released: u8,
    pub lane: u8,
    pub kind: Kind,
}

impl Record {
    pub fn is_covered_by(&self, ticks: &Ticks) -> bool {
        let limit = ticks[self.author.wave()];
        self.tick < limit || limit == u8::MAX
    }
}

/// The records of some memory, for each *cell*. A cell is as large as the smallest access to the
/// page, up to a word. Each list is made when it is first needed.
pub struct Page {
    /// A cell has `1 << shift` bytes.
    pub shift: u32,
    pub writes: Vec<Record>,
    /// The last read, and one by another wave: of another group, if there has been one.
    pub reads: Vec<[Record; 2]>,
}

impl Page {
    #[inline(always)]
    pub fn cell(&self, address: u64) -> usize {
        ((address % PAGE_BYTES) >> self.shift) as usize
    }

    pub fn is_written(&self) -> bool {
        !self.writes.is_empty()
    }

    /// The accesses that are remembered for the byte at `address`.
    pub fn records_at(&self, address: u64) -> impl Iterator<Item = Record> {
        let cell = self.cell(address);
        let reads = self.reads.get(cell).into_iter().flatten();
        self.writes
            .get(cell)
            .into_iter()
            .chain(reads)
            .copied()
            .filter(|record| record.kind != Kind::None)
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.writes[..]) + size_of_val(&self.reads[..])
    }

    /// Makes cells no larger than `1 << shift`, and the list that an access will go in.
    #[cold]
    fn prepare(&mut self, shift: u32, is_write: bool) {
        fn repeated<T: Copy>(cells: &[T], times: usize) -> Vec<T> {
            cells
                .iter()
                .flat_map(|&cell| std::iter::repeat_n(cell, times))
                .collect()
        }
        if shift < self.shift {
            let times = 1 << (self.shift - shift);
            *self = Page {
                shift,
                writes: repeated(&self.writes, times),
                reads: repeated(&self.reads, times),
            };
        }
        let cells = (PAGE_BYTES >> self.shift) as usize;
        if is_write {
            self.writes.resize(cells, Record::default())
        } else {
            self.reads.resize(cells, Default::default())
        }
    }
}

#[derive(Clone, Copy, Default)]
struct RecentPage {
    /// The page's number plus 1, so that 0 is none.
    tag: u64,
    index: usize,
}

#[derive(Default)]
pub struct Pages {
    pages: Vec<Page>,
    by_number: FxHashMap<u64, usize>,
    /// A direct-mapped cache of `by_number`.
    recent: [RecentPage; RECENT_PAGES],
    /// Of all the pages' records.
    bytes: usize,
}

impl Pages {
    pub fn get(&self, number: u64) -> Option<&Page> {
        Some(&self.pages[*self.by_number.get(&number)?])
    }

    /// In no order.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = u64> {
        self.by_number.keys().copied()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The page of this address, ready for an access of `1 << shift` bytes.
    #[inline(always)]
    pub fn at(&mut self, address: u64, shift: u32, is_write: bool) -> &mut Page {
        let number = address / PAGE_BYTES;
        let recent = &mut self.recent[number as usize % RECENT_PAGES];
        if recent.tag != number + 1 {
            let add = || {
                self.pages.push(Page {
                    shift: size_of::<u32>().ilog2(),
                    writes: Vec::new(),
                    reads: Vec::new(),
                });
                self.pages.len() - 1
            };
            *recent = RecentPage {
                tag: number + 1,
                index: *self.by_number.entry(number).or_insert_with(add),
            };
        }
        let page = &mut self.pages[recent.index];
        if shift < page.shift
            || if is_write {
                page.writes.is_empty()
            } else {
                page.reads.is_empty()
            }
        {
            self.bytes -= page.bytes();
            page.prepare(shift, is_write);
            self.bytes += page.bytes();
        }
        page
    }
}

/// What the signals of one group have covered: its epochs before `epoch`, and some of that one.
#[derive(Default)]
pub struct Covered {
    pub epoch: u32,
    pub ticks: Ticks,
}

/// What one dispatch has done to global memory.
#[derive(Default)]
pub struct DeviceHistory {
    pub(super) pages: Pages,
    /// For each group whose signal has been read.
    pub(super) signals: FxHashMap<u32, Covered>,
    pub(super) has_used_heap: bool,
    /// The size of the records when the host last had room for more.
    approved_bytes: usize,
}

impl DeviceHistory {
    /// Fails if the host would not have the memory for the records to grow further. Call it after
    /// each access.
    #[inline]
    pub fn keep_headroom(&mut self) -> Result<(), FaultKind> {
        const STEP: usize = 32 << 20;
        let bytes = self.pages.bytes;
        if bytes < self.approved_bytes + STEP {
            return Ok(());
        }
        // The tables of pages and signals grow by doubling.
        let tables =
            size_of_val(&self.pages.pages[..]) + self.signals.len() * size_of::<(u32, Covered)>();
        if !has_room_for(STEP + 4 * tables) {
            *self = DeviceHistory::default();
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
}
