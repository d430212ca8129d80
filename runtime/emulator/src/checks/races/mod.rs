//! The check for data races. It has three levels:
//!
//! | Module | Finds races between | When |
//! |---|---|---|
//! | `lanes` | The lanes of a wave | At once |
//! | `epoch` | The waves of a group | At once, on the group's thread |
//! | `device` | Groups | Later, from logs that are taken in the order of their groups |
//!
//! The last two each keep a `history`, in which a piece of memory remembers its last store, two
//! atomics and two reads. A new access races with one of those if they conflict and nothing orders
//! them. Two things can order them.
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
//! waves' stores, and their values are thrown away. rocPRIM's scans do the like in LDS. So a load
//! after an earlier wave's store counts only if its value is used.

mod device;
mod epoch;
mod footprint;
mod history;
mod lanes;
mod log;
mod page;
mod record;
mod visit;

pub use device::DeviceHistory;
pub use footprint::{Conflict, Extent, Footprint, Touch};
pub use log::Log;
pub use record::Heard;

use super::batches::Batch;
use super::dataflow::steps_between;
use super::facts::InstFacts;
use super::finding::{Earlier, Mistake, Place};
use super::polling::is_read_back;
use super::reporter::{Details, Occurrence, Reporter, place_of};
use super::selection::{Checks, Conventions};
use super::shadow::{Flaw, Flawed};
use crate::execute::{MemoryAccess, Op, Space};
use crate::fault::FaultKind;
use crate::state::Wave;
use crate::state::row::{first_lane, keep_lanes, lanes_of};
use crate::uop::{Addressing, MemoryOp, Operation};
use epoch::{Epoch, WaveOrder};
use log::Stamp;
use record::{Covered, Kind, Record, Ticks};
use rustc_hash::FxHashMap;
use visit::Race;
use wavekit_isa::{Access, Atomic};

/// Coherent reads by one group, after which it is taken to wait for a group that has not started.
const SPINNING: u32 = 10_000;

/// What one wave has done and heard.
#[derive(Clone, Copy, Default)]
struct Clock {
    /// Its writes in this epoch.
    tick: u8,
    /// The tick of its first store to global memory that it has not waited for.
    unreleased: Option<u8>,
    heard: Heard,
    /// The compare-and-swap of the last update that it has made a first guess for.
    guessed_for: Option<u64>,
}

/// The state of one group.
#[derive(Default)]
pub struct Races {
    lds: Epoch,
    global: Epoch,
    epoch: u32,
    clocks: Vec<Clock>,
    /// What the signals within the group cover, in this epoch.
    covered: Ticks,
    carriers: u32,
    covered_globally: Covered,
    /// Its accesses that have heard global memory.
    polls: u32,
    /// Whether the current instruction is an atomic that changes nothing.
    is_idle_atomic: bool,
    /// Whether a store may race within its wave, by its address and that of the load that it would
    /// update. This is kept from group to group.
    lane_verdicts: FxHashMap<(u64, Option<u64>), bool>,
}

impl Races {
    pub fn start_group(&mut self, waves: usize) {
        self.clocks.clear();
        self.clocks.resize(waves, Clock::default());
        self.start_epoch(0);
        self.covered_globally = Covered::default();
        self.polls = 0;
    }

    fn start_epoch(&mut self, epoch: u32) {
        self.epoch = epoch;
        self.covered = Ticks::default();
        self.carriers = 0;
        self.lds.restart();
        self.global.restart();
    }

    pub fn is_spinning(&self) -> bool {
        self.polls > SPINNING
    }

    /// What one wave has heard from other groups, all have heard afterwards.
    pub fn pass_barrier(&mut self) {
        let heard = Heard {
            own_group: false,
            other_group: self.clocks.iter().any(|clock| clock.heard.other_group),
            has_acquired: self.clocks.iter().any(|clock| clock.heard.has_acquired),
        };
        self.clocks.fill(Clock {
            heard,
            ..Clock::default()
        });
        self.start_epoch(self.epoch.saturating_add(1));
    }

    /// Call it when the order of groups has been given up, and the logs that ran ahead are in. What
    /// this group has heard of those is not known, so it gets the benefit of the doubt.
    pub fn allow_for_late_signals(&mut self, history: &DeviceHistory) {
        if history.has_late_signals && self.polls > 0 {
            for clock in &mut self.clocks {
                clock.heard.other_group = true;
                clock.heard.has_acquired = true;
            }
        }
    }

    /// Looks at an instruction that is about to run. Says whether it may hear global memory.
    #[inline]
    pub fn before(&mut self, index: usize, wave: &Wave, facts: &InstFacts, ops: &[Op]) -> bool {
        let clock = &mut self.clocks[index];
        if facts.releases {
            clock.unreleased = None;
        }
        clock.heard.has_acquired |= facts.acquires && clock.heard.other_group;
        self.is_idle_atomic = false;
        if !facts.is_coherent && !matches!(facts.info.access, Some(Access::Atomic(_))) {
            return false;
        }
        let hearing = ops.iter().find_map(|op| match &op.operation {
            Operation::Memory(memory) if memory.transfer.result.is_some() => Some(memory),
            _ => None,
        });
        hearing.is_some_and(|memory| {
            self.is_idle_atomic = ops.len() == 1 && changes_nothing(memory, wave);
            wave.exec() != 0 && !matches!(memory.addressing, Addressing::Lds | Addressing::Scratch)
                || memory.addressing.is_scalar()
        })
    }

    fn kind(&self, reporter: &Reporter, access: &MemoryAccess, facts: &InstFacts) -> Kind {
        match access.transfer.access {
            Access::Load(_) if facts.is_coherent => Kind::Poll,
            Access::Load(_) => Kind::Read,
            Access::Store(_) if facts.is_coherent => Kind::Signal,
            Access::Store(_) => Kind::Write,
            Access::Atomic(_) if self.is_idle_atomic => Kind::Poll,
            Access::Atomic(_) if self.clocks[reporter.wave].guessed_for == Some(reporter.pc) => {
                Kind::Retry
            }
            Access::Atomic(Atomic::Swap | Atomic::CompareSwap | Atomic::CompareSwapFloat) => {
                Kind::Exchange
            }
            Access::Atomic(_) => Kind::Update,
        }
    }

    /// Gives the part of a load that is a race only if it is used.
    #[inline]
    pub fn check(
        &mut self,
        reporter: &mut Reporter,
        batch: &mut Batch,
        conventions: &Conventions,
        wave: &Wave,
        access: &MemoryAccess,
        facts: &InstFacts,
    ) -> Result<Option<Flawed>, FaultKind> {
        let (is_lds, area) = match access.space {
            _ if access.lanes == 0 => return Ok(None),
            Space::Device {
                range,
                is_writable: true,
            } => (false, range),
            Space::Lds => (true, 0),
            _ => return Ok(None),
        };
        if facts.guesses_for.is_some() {
            // A stale guess only costs another round.
            self.clocks[reporter.wave].guessed_for = facts.guesses_for;
            return Ok(None);
        }
        let kind = self.kind(reporter, access, facts);
        let mut clock = self.clocks[reporter.wave];

        // ROCm's `malloc` hands memory from group to group with relaxed atomics, and no program can
        // change that. So once a launch has used it, every atomic counts as both fences.
        let is_global_atomic = !is_lds && !matches!(kind, Kind::Read | Kind::Write);
        if let Some(table) = conventions.heap_table.as_ref().filter(|_| is_global_atomic)
            && lanes_of(access.lanes).any(|lane| table.contains(&access.address(lane)))
        {
            batch.note_use_of_heap();
        }
        let implies_fences = is_global_atomic && batch.has_used_heap();
        if implies_fences {
            clock.unreleased = None;
        }

        let hears = kind.listens() && access.transfer.result.is_some();
        if hears && !is_lds {
            self.polls = self.polls.saturating_add(1);
        }
        let record = Record {
            group: reporter.group as u32,
            epoch: self.epoch,
            pc: reporter.pc.wrapping_sub(reporter.launch.entry) as i32,
            wave: reporter.wave as u8,
            tick: clock.tick,
            released: clock.unreleased.unwrap_or(clock.tick.saturating_add(1)),
            step: access.shape.step as u8,
            kind,
            hears,
            has_listened: self.polls > 0,
        };
        let mut stamp = Stamp {
            record,
            heard: clock.heard,
            moment: reporter.findings.now,
        };
        if kind.is_store() && !lanes::are_apart(access) {
            self.check_lanes(reporter, area, wave, access, facts)?;
        }
        let (epoch, mut order) = self.epoch_and_order(reporter, is_lds);
        let race = epoch.add(area, stamp, access, wave, &mut order)?;
        clock.heard = order.heard;
        if !is_lds {
            // Its own moment keeps the order of findings the same, whenever the log is looked at.
            stamp.moment.time += 1;
            stamp.heard = clock.heard;
            batch.log.push(stamp, access, wave, reporter.callers);
            if hears {
                let (history, heard) = batch.flush(reporter.findings)?;
                clock.heard = heard;
                self.covered_globally = history.covered(record.group);
                batch.note_listener();
            } else if batch.is_due() {
                batch.flush(reporter.findings)?;
            }
        }

        clock.heard.has_acquired |= implies_fences && clock.heard.other_group;
        if access.transfer.writes() {
            if !is_lds && !access.transfer.is_atomic() {
                clock.unreleased.get_or_insert(clock.tick);
            }
            clock.tick = clock.tick.saturating_add(1);
        }
        self.clocks[reporter.wave] = clock;

        let Some(race) = race else { return Ok(None) };
        let size = access.transfer.size();
        let place = place_of(reporter.launch, access, race.address);
        if kind == Kind::Read
            && record.wave > race.earlier.wave
            && !reporter.findings.is_confirmed(reporter.pc)
        {
            report(&mut reporter.if_used(), kind, size, place, &race);
            return Ok(Some(Flawed {
                flaw: Flaw::Raced,
                bytes: size.max(4),
                lanes: race.lanes,
            }));
        }
        report(reporter, kind, size, place, &race);
        Ok(None)
    }

    #[inline(always)]
    fn epoch_and_order(
        &mut self,
        reporter: &Reporter,
        is_lds: bool,
    ) -> (&mut Epoch, WaveOrder<'_>) {
        let order = WaveOrder {
            heard: self.clocks[reporter.wave].heard,
            clocks: &self.clocks,
            covered: &mut self.covered,
            carriers: &mut self.carriers,
            covered_globally: &self.covered_globally,
            has_spare_waves: !is_lds && reporter.launch.manner.seed.is_some(),
        };
        (
            if is_lds {
                &mut self.lds
            } else {
                &mut self.global
            },
            order,
        )
    }

    /// Looks at a store whose lanes may overlap, before it goes into the history.
    #[inline(never)]
    fn check_lanes(
        &mut self,
        reporter: &mut Reporter,
        area: u64,
        wave: &Wave,
        access: &MemoryAccess,
        facts: &InstFacts,
    ) -> Result<(), FaultKind> {
        let Reporter {
            launch, group, pc, ..
        } = *reporter;
        let overlaps = lanes::overlaps(access, wave);
        // Atomic stores may differ. But an atomic load and an atomic store are no atomic update.
        let (overlap, load_pc) = match overlaps.with_other_values.filter(|_| !facts.is_coherent) {
            Some(overlap) => (overlap, None),
            None => {
                let Some(all) = overlaps.changing else {
                    return Ok(());
                };
                let (epoch, mut order) = self.epoch_and_order(reporter, access.space == Space::Lds);
                let address = access.address(first_lane(all.lanes));
                let Some(load) = epoch.last_load(area, address, reporter.wave as u8, &mut order)?
                else {
                    return Ok(());
                };
                (all, Some(load.address(launch)))
            }
        };
        let may_race = self.lane_verdicts.entry((pc, load_pc)).or_insert_with(|| {
            let updates = |load_pc| {
                steps_between(&launch.memory, facts.dialect, load_pc, pc)
                    .iter()
                    .any(|&steps| steps > 0)
            };
            load_pc.is_none_or(updates)
                && !is_read_back(&launch.memory, facts.dialect, pc, &facts.inst)
        });
        if *may_race {
            let other_item = launch.item(reporter.wave, overlap.other_lane);
            let other_pc = load_pc.unwrap_or(pc);
            reporter.report(
                Occurrence::new(Checks::RACE, overlap.lanes, Some(other_pc)),
                |lane| {
                    let place = place_of(launch, access, access.address(lane));
                    Details {
                        mistake: Mistake::LaneRace {
                            size: access.transfer.size(),
                            memory: place.address_space(),
                            loses_updates: load_pc.is_some(),
                        },
                        place: Some(place),
                        earlier: Some(Earlier {
                            site: launch.site(group, other_item, other_pc),
                            place: None,
                        }),
                    }
                },
            );
        }
        Ok(())
    }
}

/// Whether it is an atomic that adds 0 or the like in every lane, which is an old way to write an
/// atomic load.
fn changes_nothing(
    MemoryOp {
        addressing,
        transfer,
        ..
    }: &MemoryOp,
    wave: &Wave,
) -> bool {
    use Atomic::*;
    let is_zero = |word: usize| {
        let row = &wave.rows[usize::from(transfer.data[0]) + word];
        keep_lanes(wave.exec(), |lane| row[lane] == 0) == wave.exec()
    };
    matches!(
        transfer.access,
        Access::Atomic(Add | Sub | Or | Xor | MaxUnsigned)
    ) && !addressing.is_scalar()
        && (0..transfer.words.into()).all(is_zero)
}

/// `place` is that of the race's address.
fn report(reporter: &mut Reporter, kind: Kind, size: u32, place: Place, race: &Race) {
    let Reporter { launch, group, .. } = *reporter;
    let earlier = &race.earlier;
    let occurrence = Occurrence::new(Checks::RACE, race.lanes, Some(earlier.address(launch)));
    reporter.report(occurrence, |_| Details {
        mistake: Mistake::Race {
            access: kind.access(),
            size,
            other_access: earlier.kind.access(),
            memory: place.address_space(),
            is_within_group: earlier.group == group as u32,
        },
        place: Some(place),
        earlier: Some(Earlier {
            site: earlier.site(launch, race.earlier_lane),
            place: None,
        }),
    });
}
