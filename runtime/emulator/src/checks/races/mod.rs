//! The check for data races between waves. The lanes of one wave run in step, and do not race.
//!
//! Each piece of LDS and global memory remembers its last write and two reads. A new access races
//! with one of those if they conflict and nothing orders them. Two things can order them.
//!
//! A barrier orders the waves of a group. The time between two barriers is an *epoch*.
//!
//! A *signal* orders any two waves, as when one hands a result to another:
//!
//! ```text
//! producer                              consumer
//! data = 42
//! release: wait for the store
//! atomic_store(flag, 1)   --signal-->   while (atomic_load(flag) == 0) {}
//!                                       acquire: invalidate the caches
//!                                       read data
//! ```
//!
//! Machine code does not show that a store is atomic. So any write becomes a signal once an atomic
//! or a coherent load of another wave reads it, and that wave has then *heard* it. A wave counts
//! its writes in *ticks*, and a signal *covers* the accesses at earlier ticks. The read of `data`
//! is no race because the producer's store is covered, and the consumer has heard a signal.
//!
//! The two fences matter only between groups. There a signal covers only the stores that were
//! released, and a plain load is safe only after an acquire.
//!
//! Who heard whom is not kept, as vector clocks would. So each access takes constant time, and the
//! check errs towards silence.
//!
//! Where a tensor has fewer elements than the group has work-items, Triton lets the spare waves load
//! it again, and masks off their stores. In an update in place, those loads race with the first
//! waves' stores, and their values are thrown away. So such a load counts only if its value is used.

mod footprint;
mod history;
mod ordering;

pub use footprint::{Conflict, Extent, Footprint, Touch};
pub use history::DeviceHistory;

use super::facts::InstFacts;
use super::finding::{AccessKind, Earlier, Mistake};
use super::reporter::{Details, Occurrence, Reporter, kind_of, place_of};
use super::selection::{Checks, Conventions};
use super::shadow::{Flaw, Flawed};
use crate::execute::{MemoryAccess, Space};
use crate::state::row::{has_lane, lanes_of};
use history::{Author, Kind, LAST_EPOCH, Pages, Record, Ticks};
use ordering::{Clock, Kinds, Visit};
use wavekit_isa::{Access, Atomic};

/// Coherent reads by one group, after which it is taken to wait for a group that has not started.
const SPINNING: u32 = 10_000;

/// The state of one group.
#[derive(Default)]
pub struct Races {
    /// Records of earlier groups stay, and are ignored.
    lds: Pages,
    epoch: u32,
    clocks: Vec<Clock>,
    /// What the signals within the group cover, in this epoch.
    covered: Ticks,
    polls: u32,
}

/// The lanes of one access that race, with what the lowest of them races with.
struct Race {
    lanes: u64,
    first_lane: usize,
    earlier: Record,
    address: u64,
}

impl Races {
    pub fn start_group(&mut self, waves: usize) {
        *self = Races {
            lds: std::mem::take(&mut self.lds),
            clocks: vec![Clock::default(); waves],
            ..Races::default()
        };
    }

    pub fn is_spinning(&self) -> bool {
        self.polls > SPINNING
    }

    /// What one wave has heard from other groups, all have heard afterwards.
    pub fn pass_barrier(&mut self) {
        let has_heard_others = self.clocks.iter().any(|clock| clock.has_heard_others);
        let has_acquired = self.clocks.iter().any(|clock| clock.has_acquired);
        self.clocks.fill(Clock {
            has_heard_others,
            has_acquired,
            ..Clock::default()
        });
        self.epoch = LAST_EPOCH.min(self.epoch + 1);
        self.covered = Ticks::default();
    }

    #[inline]
    pub fn note_fences(&mut self, wave: usize, facts: &InstFacts) {
        let clock = &mut self.clocks[wave];
        if facts.releases {
            clock.unreleased = None;
        }
        clock.has_acquired |= facts.acquires && clock.has_heard_others;
    }

    /// Gives the part of a load that is a race only if it is used.
    pub fn check(
        &mut self,
        reporter: &mut Reporter,
        history: &mut DeviceHistory,
        conventions: &Conventions,
        access: &MemoryAccess,
        facts: &InstFacts,
    ) -> Option<Flawed> {
        let is_lds = match access.space {
            Space::Device {
                is_writable: true, ..
            } => false,
            Space::Lds => true,
            _ => return None,
        };
        let kind = kind(access, facts);
        let mut clock = self.clocks[reporter.wave];

        // ROCm's `malloc` hands memory from group to group with relaxed atomics, and no program can
        // change that. So once a launch has used it, every atomic counts as both fences.
        let is_global_atomic = !is_lds && !matches!(kind, Kind::Read | Kind::Write);
        if let Some(table) = conventions.heap_table.as_ref().filter(|_| is_global_atomic) {
            history.has_used_heap |=
                lanes_of(access.lanes).any(|lane| table.contains(&access.address(lane)));
        }
        let implies_fences = is_global_atomic && history.has_used_heap;
        if implies_fences {
            clock.unreleased = None;
        }

        let hears = listens(kind) && access.transfer.result.is_some();
        if hears && !is_lds {
            self.polls = self.polls.saturating_add(1);
        }
        let mut visit = Visit {
            new: Record {
                author: Author::new(reporter.group, self.epoch, reporter.wave),
                pc: reporter.pc.wrapping_sub(reporter.launch.entry) as i32,
                tick: clock.tick,
                released: clock.unreleased.unwrap_or(clock.tick.saturating_add(1)),
                lane: 0,
                kind,
            },
            conflicts: Kinds::conflicting_with(kind),
            is_lds,
            hears,
            is_shuffled: reporter.launch.manner.seed.is_some(),
            clock,
            clocks: &self.clocks,
            covered_in_group: &mut self.covered,
            signals: &mut history.signals,
        };
        let race = visit_cells(
            &mut visit,
            if is_lds {
                &mut self.lds
            } else {
                &mut history.pages
            },
            access,
        );

        let author = visit.new.author;
        let mut clock = visit.clock;
        clock.has_acquired |= implies_fences && clock.has_heard_others;
        if access.transfer.writes() {
            if !is_lds && !access.transfer.is_atomic() {
                clock.unreleased.get_or_insert(clock.tick);
            }
            clock.tick = clock.tick.saturating_add(1);
        }
        self.clocks[reporter.wave] = clock;
        let race = race?;
        if kind == Kind::Read && !is_lds && author.is_later_wave_than(race.earlier.author) {
            let lanes = race.lanes;
            report(&mut reporter.if_used(), access, race);
            return Some(Flawed {
                flaw: Flaw::Raced,
                bytes: access.transfer.size().max(4),
                lanes,
            });
        }
        report(reporter, access, race);
        None
    }
}

fn kind(access: &MemoryAccess, facts: &InstFacts) -> Kind {
    match access.transfer.access {
        Access::Load(_) if facts.is_coherent => Kind::Poll,
        Access::Load(_) => Kind::Read,
        Access::Store(_) if facts.is_coherent => Kind::Signal,
        Access::Store(_) => Kind::Write,
        Access::Atomic(Atomic::Swap | Atomic::CompareSwap | Atomic::CompareSwapFloat) => {
            Kind::Exchange
        }
        Access::Atomic(_) => Kind::Update,
    }
}

/// Whether such an access makes a signal of the write that it finds.
fn listens(kind: Kind) -> bool {
    matches!(kind, Kind::Poll | Kind::Exchange | Kind::Update)
}

/// Records the access in every cell that it reaches.
#[inline(always)]
fn visit_cells(visit: &mut Visit, pages: &mut Pages, access: &MemoryAccess) -> Option<Race> {
    let writes = access.transfer.writes();
    let listens = listens(visit.new.kind);
    let mut racing = 0;
    let mut first: Option<Race> = None;
    for word in access.words() {
        // Lanes often read the same address, and one look at it is enough.
        let mut safely_read = None;
        for lane in lanes_of(access.lanes) {
            let start = access.address(lane) + u64::from(word.offset);
            if safely_read == Some(start) {
                continue;
            }
            visit.new.lane = lane as u8;
            // Cells must be small enough for the word to start and end on their edges.
            let shift = (start | u64::from(word.size)).trailing_zeros();
            let mut address = start;
            while address < start + u64::from(word.size) {
                let page = pages.at(address, shift, writes);
                let cell = page.cell(address);
                if listens
                    && let Some(write) = page
                        .writes
                        .get(cell)
                        .filter(|write| write.kind != Kind::None)
                {
                    visit.listen(write);
                }
                let earlier = if writes {
                    visit.write(page, cell, has_lane(access.unchanged, lane))
                } else {
                    visit.read(page, cell)
                };
                if let Some(earlier) = earlier {
                    racing |= 1 << lane;
                    if first.as_ref().is_none_or(|first| lane < first.first_lane) {
                        first = Some(Race {
                            lanes: 0,
                            first_lane: lane,
                            earlier,
                            address,
                        });
                    }
                }
                address += 1 << page.shift;
            }
            safely_read = (!writes && !has_lane(racing, lane)).then_some(start);
        }
    }
    first.map(|first| Race {
        lanes: racing,
        ..first
    })
}

fn report(
    reporter: &mut Reporter,
    access: &MemoryAccess,
    Race {
        lanes,
        earlier,
        address,
        ..
    }: Race,
) {
    let Reporter { launch, group, .. } = *reporter;
    let earlier_pc = launch.entry.wrapping_add_signed(earlier.pc.into());
    reporter.report(
        Occurrence::new(Checks::RACE, lanes, Some(earlier_pc)),
        |_| {
            let place = place_of(launch, access, address);
            let earlier_group = u64::from(earlier.author.group());
            let earlier_item = launch.item(earlier.author.wave(), earlier.lane.into());
            let mistake = Mistake::Race {
                access: kind_of(access),
                size: access.transfer.size(),
                other_access: match earlier.kind {
                    Kind::Read | Kind::Poll => AccessKind::Read,
                    Kind::Exchange | Kind::Update => AccessKind::Atomic,
                    _ => AccessKind::Write,
                },
                memory: place.address_space(),
                is_within_group: earlier_group == group,
            };
            let earlier = Earlier {
                site: launch.site(earlier_group, earlier_item, earlier_pc),
                place: None,
            };
            Details {
                mistake,
                place: Some(place),
                earlier: Some(earlier),
            }
        },
    );
}
