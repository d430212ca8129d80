//! The check for data races between waves. The lanes of one wave run in step, and do not race.
//!
//! Each piece of LDS and global memory remembers its last write and two reads. An access races with one of those if
//! they conflict and nothing orders them. A barrier orders the waves of a group. Otherwise the earlier wave must have
//! signalled since, and the later one must have heard a signal:
//!
//! - Machine code does not show that a store is atomic. So any write becomes a signal when an atomic or a coherent load
//!   of another wave reads it.
//! - Between groups, a signal covers only the stores that its wave had waited for, which is a release fence. And a plain
//!   load is safe only once the caches have been invalidated, which is an acquire fence.
//! - ROCm's `malloc` hands memory from group to group with relaxed atomics, and no program can mend that. So once a
//!   launch has used it, every atomic counts as both fences.
//!
//! Who heard whom is not kept. That takes constant time for each access, and errs towards silence.

use super::{Details, Fact, Notes, Scene, Space, Touch};
use crate::headroom::has_room_for;
use crate::lanes::lanes_of;
use crate::{Checks, Earlier, FaultKind};
use rustc_hash::FxHashMap;
use wavekit_isa::{Access, Atomic};

const PAGE_BYTES: u64 = 1024;
const MOST_WAVES: usize = 32;
/// Coherent reads by one group, after which it is taken to wait for a group that has not started.
const SPINNING: u32 = 10_000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Kind {
    #[default]
    None,
    Read,
    Write,
    /// A write of the value that another wave has written in no set order. Whichever a read sees, it is the same.
    Repeat,
    /// A coherent load, which is atomic or volatile.
    Poll,
    /// A coherent store.
    Signal,
    /// A swap, or a compare-and-swap. Plain accesses beside it are how locks are freed and how its loops begin.
    Exchange,
    /// Any other atomic.
    Update,
}

impl Kind {
    fn of(touch: &Touch, notes: &Notes) -> Kind {
        match touch.transfer.access {
            Access::Load(_) if notes.is_coherent => Kind::Poll,
            Access::Load(_) => Kind::Read,
            Access::Store(_) if notes.is_coherent => Kind::Signal,
            Access::Store(_) => Kind::Write,
            Access::Atomic(Atomic::Swap | Atomic::CompareSwap | Atomic::CompareSwapFloat) => Kind::Exchange,
            Access::Atomic(_) => Kind::Update,
        }
    }

    /// A bit for each kind of earlier access that this one conflicts with.
    fn conflicts(self) -> u8 {
        use Kind::*;
        let kinds: &[Kind] = match self {
            Read => &[Write, Signal, Update],
            Write => &[Read, Write, Repeat, Signal, Update],
            Signal | Update => &[Read, Write, Repeat],
            _ => &[],
        };
        kinds.iter().map(|&kind| 1 << kind as u8).sum()
    }

    fn noun(self) -> &'static str {
        match self {
            Kind::Read | Kind::Poll => "a read",
            Kind::Exchange | Kind::Update => "an atomic update",
            _ => "a write",
        }
    }
}

/// A group, the barriers that it had passed, and one of its waves, in that order from the top.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Author(u64);

/// Epochs stop here, as ticks do at their largest value. Times that have stopped count as ordered.
const LAST_EPOCH: u32 = (1 << 24) - 1;

impl Author {
    fn new(group: u64, epoch: u32, wave: usize) -> Author {
        Author(group << 32 | u64::from(epoch) << 8 | if epoch == LAST_EPOCH { 0 } else { wave as u64 })
    }

    fn group(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn epoch(self) -> u32 {
        self.0 as u32 >> 8
    }

    fn wave(self) -> usize {
        self.0 as usize % MOST_WAVES
    }
}

/// One access.
#[derive(Clone, Copy, Default)]
struct Record {
    author: Author,
    /// From the kernel's entry.
    pc: i32,
    /// The writes of its wave since the last barrier.
    tick: u8,
    /// The ticks below this had been released.
    released: u8,
    lane: u8,
    kind: Kind,
}

impl Record {
    fn is_below(&self, ticks: &[u8; MOST_WAVES]) -> bool {
        let limit = ticks[self.author.wave()];
        self.tick < limit || limit == u8::MAX
    }
}

/// A cell is as large as the smallest access to the page, up to a word. Each list is made when it is first needed.
struct Page {
    shift: u32,
    writes: Vec<Record>,
    /// The last read, and one of another wave: of another group, if there has been one.
    reads: Vec<[Record; 2]>,
}

impl Page {
    fn bytes(&self) -> usize {
        size_of_val(&self.writes[..]) + size_of_val(&self.reads[..])
    }

    /// Makes cells no larger than `1 << shift`, and the list that an access will go in.
    #[cold]
    fn prepare(&mut self, shift: u32, is_write: bool) {
        fn repeated<T: Copy>(cells: &[T], times: usize) -> Vec<T> {
            cells.iter().flat_map(|&cell| std::iter::repeat_n(cell, times)).collect()
        }
        if shift < self.shift {
            let times = 1 << (self.shift - shift);
            *self = Page { shift, writes: repeated(&self.writes, times), reads: repeated(&self.reads, times) };
        }
        let cells = (PAGE_BYTES >> self.shift) as usize;
        if is_write {
            self.writes.resize(cells, Record::default())
        } else {
            self.reads.resize(cells, Default::default())
        }
    }
}

#[derive(Default)]
struct Pages {
    pages: Vec<Page>,
    by_number: FxHashMap<u64, usize>,
    /// Page numbers plus 1, with their indices.
    recent: [(u64, usize); 32],
    /// Of all the pages' records.
    bytes: usize,
}

impl Pages {
    #[inline(always)]
    fn at(&mut self, address: u64, shift: u32, is_write: bool) -> &mut Page {
        let number = address / PAGE_BYTES;
        let recent = &mut self.recent[number as usize % 32];
        if recent.0 != number + 1 {
            let add = || {
                self.pages.push(Page { shift: 2, writes: Vec::new(), reads: Vec::new() });
                self.pages.len() - 1
            };
            *recent = (number + 1, *self.by_number.entry(number).or_insert_with(add));
        }
        let page = &mut self.pages[recent.1];
        if shift < page.shift || if is_write { page.writes.is_empty() } else { page.reads.is_empty() } {
            self.bytes -= page.bytes();
            page.prepare(shift, is_write);
            self.bytes += page.bytes();
        }
        page
    }
}

/// For each group whose signal has been read, the epoch and each wave's ticks that it covered.
type Signals = FxHashMap<u32, (u32, [u8; MOST_WAVES])>;

/// What one dispatch has done to global memory.
#[derive(Default)]
pub struct DeviceHistory {
    pages: Pages,
    signals: Signals,
    /// The size of the records when the host last had room for more.
    approved_bytes: usize,
    has_used_heap: bool,
}

impl DeviceHistory {
    /// Fails if the host would not have the memory for the records to grow further. Call it after each access.
    #[inline]
    pub fn keep_headroom(&mut self) -> Result<(), FaultKind> {
        const STEP: usize = 32 << 20;
        let bytes = self.pages.bytes;
        if bytes < self.approved_bytes + STEP {
            return Ok(());
        }
        // The tables of pages and signals grow by doubling.
        let tables =
            size_of_val(&self.pages.pages[..]) + self.signals.len() * size_of::<(u32, u32, [u8; MOST_WAVES])>();
        if !has_room_for(STEP + 4 * tables) {
            *self = DeviceHistory::default();
            let advice = "launch a smaller grid, or leave that check out";
            return Err(FaultKind::OutOfMemory(format!(
                "the check for races, which has taken {} MiB; {advice}",
                bytes >> 20
            )));
        }
        self.approved_bytes = bytes;
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
struct Clock {
    tick: u8,
    /// That of the first store to global memory that has not been waited for.
    unreleased: Option<u8>,
    /// Whether it has heard a signal from its group since the last barrier.
    has_heard_group: bool,
    has_heard_others: bool,
    has_acquired: bool,
}

/// The state of one group.
#[derive(Default)]
pub struct Races {
    /// Records of earlier groups stay, and are passed over.
    lds: Pages,
    epoch: u32,
    clocks: Vec<Clock>,
    /// For each wave, the ticks of this epoch that its signals within the group cover.
    signalled: [u8; MOST_WAVES],
    polls: u32,
}

impl Races {
    pub fn start_group(&mut self, waves: usize) {
        *self = Races { lds: std::mem::take(&mut self.lds), clocks: vec![Clock::default(); waves], ..Races::default() };
    }

    pub fn is_spinning(&self) -> bool {
        self.polls > SPINNING
    }

    pub fn pass_barrier(&mut self) {
        let has_heard_others = self.clocks.iter().any(|clock| clock.has_heard_others);
        let has_acquired = self.clocks.iter().any(|clock| clock.has_acquired);
        self.clocks.fill(Clock { has_heard_others, has_acquired, ..Clock::default() });
        (self.epoch, self.signalled) = (LAST_EPOCH.min(self.epoch + 1), [0; MOST_WAVES]);
    }

    pub fn note_fences(&mut self, wave: usize, notes: &Notes) {
        let clock = &mut self.clocks[wave];
        clock.unreleased = clock.unreleased.filter(|_| !notes.releases);
        clock.has_acquired |= notes.acquires && clock.has_heard_others;
    }

    pub fn check(&mut self, scene: &mut Scene, history: &mut DeviceHistory, touch: &Touch, notes: &Notes) {
        let is_lds = match touch.space {
            Space::Device { is_writable: true, .. } => false,
            Space::Lds => true,
            _ => return,
        };
        let (kind, writes, mut clock) = (Kind::of(touch, notes), touch.transfer.writes(), self.clocks[scene.wave]);
        let is_global_atomic = !is_lds && !matches!(kind, Kind::Read | Kind::Write);
        if let Some(table) = scene.launch.conventions.heap_table.as_ref().filter(|_| is_global_atomic) {
            history.has_used_heap |= lanes_of(touch.lanes).any(|lane| table.contains(&touch.address(lane)));
        }
        let implies_fences = is_global_atomic && history.has_used_heap;
        if implies_fences {
            clock.unreleased = None;
        }
        let listens = matches!(kind, Kind::Poll | Kind::Exchange | Kind::Update);
        let hears = listens && touch.transfer.result.is_some();
        self.polls = self.polls.saturating_add((hears && !is_lds).into());
        let mut visit = Visit {
            new: Record {
                author: Author::new(scene.group, self.epoch, scene.wave),
                pc: scene.pc.wrapping_sub(scene.launch.entry) as i32,
                tick: clock.tick,
                released: clock.unreleased.unwrap_or(clock.tick.saturating_add(1)),
                lane: 0,
                kind,
            },
            conflicts: kind.conflicts(),
            is_lds,
            hears,
            clock,
            clocks: &self.clocks,
            in_group: &mut self.signalled,
            signals: &mut history.signals,
        };
        let pages = if is_lds { &mut self.lds } else { &mut history.pages };
        let (mut racing, mut first) = (0u64, None::<(usize, Record, u64)>);
        for (_, skipped, size) in touch.words() {
            let mut harmless = None;
            for lane in lanes_of(touch.lanes) {
                let start = touch.address(lane) + u64::from(skipped);
                // Lanes often read the same.
                if harmless == Some(start) {
                    continue;
                }
                visit.new.lane = lane as u8;
                let (shift, mut address) = ((start | u64::from(size)).trailing_zeros(), start);
                while address < start + u64::from(size) {
                    let page = pages.at(address, shift, writes);
                    let cell = ((address % PAGE_BYTES) >> page.shift) as usize;
                    if listens && let Some(write) = page.writes.get(cell).filter(|write| write.kind != Kind::None) {
                        visit.listen(write);
                    }
                    let is_unchanged = touch.unchanged >> lane & 1 != 0;
                    if let Some(old) =
                        if writes { visit.write(page, cell, is_unchanged) } else { visit.read(page, cell) }
                    {
                        racing |= 1 << lane;
                        first = first.filter(|first| first.0 <= lane).or(Some((lane, old, address)));
                    }
                    address += 1 << page.shift;
                }
                harmless = (!writes && racing >> lane & 1 == 0).then_some(start);
            }
        }

        let mut clock = visit.clock;
        clock.has_acquired |= implies_fences && clock.has_heard_others;
        if writes {
            if !is_lds && !touch.transfer.is_atomic() {
                clock.unreleased.get_or_insert(clock.tick);
            }
            clock.tick = clock.tick.saturating_add(1);
        }
        self.clocks[scene.wave] = clock;
        if let Some((_, old, address)) = first {
            report(scene, touch, racing, old, address);
        }
    }
}

/// One instruction on its way through the cells that it touches.
struct Visit<'a> {
    new: Record,
    conflicts: u8,
    is_lds: bool,
    /// It gives its wave the value that it finds.
    hears: bool,
    clock: Clock,
    clocks: &'a [Clock],
    in_group: &'a mut [u8; MOST_WAVES],
    signals: &'a mut Signals,
}

impl Visit<'_> {
    /// Whether it is of another wave, and no barrier lies between.
    #[inline(always)]
    fn is_foreign(&self, old: &Record) -> bool {
        let difference = old.author.0 ^ self.new.author.0;
        (1..256).contains(&difference) || !self.is_lds && difference >> 32 != 0
    }

    #[inline(always)]
    fn races_with(&self, old: &Record) -> bool {
        self.is_foreign(old) && self.conflicts >> old.kind as u8 & 1 != 0 && !self.has_heard_of(old)
    }

    #[inline(never)]
    fn has_heard_of(&self, old: &Record) -> bool {
        let (clock, group, epoch) = (self.clock, old.author.group(), old.author.epoch());
        let covers = |&(known, ref ticks): &(u32, _)| {
            epoch < known || known == LAST_EPOCH || epoch == known && old.is_below(ticks)
        };
        let is_ready = if self.new.kind == Kind::Read { clock.has_acquired } else { clock.has_heard_others };
        group == self.new.author.group() && clock.has_heard_group && old.is_below(self.in_group)
            || is_ready && self.signals.get(&group).is_some_and(covers)
    }

    /// Makes a signal of the write that an atomic or a coherent load finds.
    fn listen(&mut self, write: &Record) {
        let (group, epoch, wave) = (write.author.group(), write.author.epoch(), write.author.wave());
        if self.is_foreign(write) && group == self.new.author.group() {
            self.in_group[wave] = write.tick.saturating_add(1).max(self.in_group[wave]);
            self.clock.has_heard_group |= self.hears;
            self.clock.has_heard_others |= self.hears && self.clocks[wave].has_heard_others;
            self.clock.has_acquired |= self.hears && self.clocks[wave].has_acquired;
        } else if self.is_foreign(write) {
            self.clock.has_heard_others |= self.hears;
        }
        // An atomic carries on the signal that it replaces, even that of its own wave.
        if !self.is_lds {
            let (known, ticks) = self.signals.entry(group).or_default();
            if epoch > *known {
                (*known, *ticks) = (epoch, [0; MOST_WAVES]);
            }
            if epoch == *known {
                ticks[wave] = write.released.max(ticks[wave]);
            }
        }
    }

    /// Records a read, and gives what it races with.
    #[inline(always)]
    fn read(&self, page: &mut Page, cell: usize) -> Option<Record> {
        let (group, [last, other]) = (self.new.author.group(), &mut page.reads[cell]);
        let keeps_other = || other.kind != Kind::None && other.author.group() != group && last.author.group() == group;
        if last.author != self.new.author && (self.is_lds || !keeps_other()) {
            *other = *last;
        }
        *last = self.new;
        page.writes.get(cell).filter(|write| self.races_with(write)).copied()
    }

    #[inline(always)]
    fn write(&self, page: &mut Page, cell: usize, is_unchanged: bool) -> Option<Record> {
        let (old, reads) = (std::mem::replace(&mut page.writes[cell], self.new), page.reads.get(cell));
        let races = self.races_with(&old);
        if is_unchanged
            && (races && old.kind != Kind::Update || old.kind == Kind::Repeat && old.author == self.new.author)
        {
            page.writes[cell].kind = Kind::Repeat;
            return None;
        }
        if races {
            // Stores to a flag are atomic ones.
            if !reads.is_some_and(|reads| reads.iter().any(|read| read.kind == Kind::Poll)) {
                return Some(old);
            }
        }
        reads?.iter().find(|read| self.races_with(read)).copied()
    }
}

fn report(scene: &mut Scene, touch: &Touch, lanes: u64, old: Record, address: u64) {
    let pc = scene.launch.entry.wrapping_add_signed(old.pc.into());
    scene.report(Fact::new(Checks::RACE, lanes, Some(pc)), |scene, _| {
        let memory = if touch.space == Space::Lds { "LDS" } else { "global memory" };
        let other = if u64::from(old.author.group()) == scene.group { "wave of the work-group" } else { "work-group" };
        let item = old.author.wave() as u32 * scene.launch.setting.dialect.wave_size + u32::from(old.lane);
        Details {
            summary: format!("{} in {memory} races with {} by another {other}", touch.action(), old.kind.noun()),
            place: Some(touch.place(scene.launch, address)),
            earlier: Some(Earlier {
                role: "the other access is by".to_owned(),
                site: scene.site(old.author.group().into(), item, pc),
                place: None,
            }),
        }
    });
}
