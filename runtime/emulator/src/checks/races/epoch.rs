//! Finds races between the waves of one group, from one barrier to the next.
//!
//! Most waves keep to their own part of an array, or only read it. So accesses are at first only
//! logged, with the *hull* of their addresses. They go into the history once a new access overlaps
//! the hull of other waves' accesses that it could conflict with.

use super::Clock;
use super::history::History;
use super::log::{Log, Stamp};
use super::page::Track;
use super::record::{Covered, Heard, Kind, Record, Ticks};
use super::visit::{Order, Race};
use crate::execute::MemoryAccess;
use crate::fault::FaultKind;
use crate::state::Wave;
use std::ops::Range;

/// Small, since a group may scatter a few accesses over many pages.
const PAGE_BYTES: usize = 512;
/// Further buffers share the last area.
const MOST_AREAS: usize = 16;
const LONGEST_LOG_BYTES: usize = 1 << 20;

/// The least range that holds some addresses.
#[derive(Clone, Copy)]
struct Hull {
    start: u64,
    end: u64,
}

impl Default for Hull {
    fn default() -> Hull {
        Hull {
            start: u64::MAX,
            end: 0,
        }
    }
}

impl Hull {
    #[inline(always)]
    fn add(&mut self, other: Hull) {
        self.start = self.start.min(other.start);
        self.end = self.end.max(other.end);
    }

    #[inline(always)]
    fn overlaps(self, other: Hull) -> bool {
        self.start < other.end && other.start < self.end
    }
}

#[derive(Clone, Copy, Default)]
struct Hulls {
    loads: Hull,
    stores: Hull,
    atomics: Hull,
}

/// LDS, or one range of device memory.
#[derive(Default)]
struct Area {
    start: u64,
    /// The last to come here, with its hulls since it came.
    wave: u8,
    own: Hulls,
    /// Of all accesses before those.
    others: Hulls,
    /// Those that are not in the history yet.
    log: Log,
}

impl Area {
    /// Adds an access to the hulls. Says whether it may conflict with another wave's, or hear it.
    #[inline(always)]
    fn enter(&mut self, record: &Record, Range { start, end }: Range<u64>) -> bool {
        let Area { own, others, .. } = self;
        if std::mem::replace(&mut self.wave, record.wave) != record.wave {
            let last = std::mem::take(own);
            others.loads.add(last.loads);
            others.stores.add(last.stores);
            others.atomics.add(last.atomics);
        }
        let hull = Hull { start, end };
        let meets = |other: Hull| hull.overlaps(other);
        match record.kind {
            Kind::Read | Kind::Poll => {
                own.loads.add(hull);
                meets(others.stores) || meets(others.atomics)
            }
            Kind::Exchange | Kind::Retry | Kind::Update => {
                own.atomics.add(hull);
                meets(others.stores) || meets(others.loads) || record.hears && meets(others.atomics)
            }
            Kind::Write | Kind::Repeat | Kind::Signal => {
                own.stores.add(hull);
                meets(others.stores) || meets(others.loads) || meets(others.atomics)
            }
        }
    }
}

/// What a group has done to LDS, or to device memory, in this epoch.
#[derive(Default)]
pub struct Epoch {
    /// Those from `used` on are spare.
    areas: Vec<Area>,
    used: usize,
    history: History<PAGE_BYTES>,
}

impl Epoch {
    #[inline]
    pub fn restart(&mut self) {
        self.used = 0;
        self.history.clear();
    }

    /// The index of the area that starts at this address.
    #[inline(always)]
    fn area(&mut self, start: u64) -> usize {
        let known = self.areas[..self.used]
            .iter()
            .position(|area| area.start == start);
        known.unwrap_or_else(|| self.add_area(start))
    }

    fn add_area(&mut self, start: u64) -> usize {
        if self.used < MOST_AREAS {
            if self.used == self.areas.len() {
                self.areas.push(Area::default());
            }
            let area = &mut self.areas[self.used];
            area.start = start;
            area.own = Hulls::default();
            area.others = Hulls::default();
            area.log.clear();
            self.used += 1;
        }
        self.used - 1
    }

    /// Takes an access to the area at `start`, and gives what it races with.
    #[inline]
    pub fn add(
        &mut self,
        start: u64,
        stamp: Stamp,
        access: &MemoryAccess,
        wave: &Wave,
        order: &mut WaveOrder,
    ) -> Result<Option<Race>, FaultKind> {
        let index = self.area(start);
        let area = &mut self.areas[index];
        area.log.push(stamp, access, wave, &[]);
        if area.enter(&stamp.record, access.hull()) || area.log.bytes() > LONGEST_LOG_BYTES {
            return self.catch_up(index, order);
        }
        Ok(None)
    }

    /// Empties an area's log into the history. Only the last entry can race or hear anything.
    #[inline(never)]
    fn catch_up(&mut self, area: usize, order: &mut WaveOrder) -> Result<Option<Race>, FaultKind> {
        let log = &mut self.areas[area].log;
        let mut race = None;
        for access in log.iter() {
            race = self.history.add(access, order)?;
        }
        log.clear();
        Ok(race)
    }

    /// A wave's last load of a byte in the area at `start`, unless it has written there since.
    pub fn last_load(
        &mut self,
        start: u64,
        address: u64,
        wave: u8,
        order: &mut WaveOrder,
    ) -> Result<Option<Record>, FaultKind> {
        let index = self.area(start);
        self.catch_up(index, order)?;
        let last = |track| {
            self.history
                .access_at(track, address)
                .map(|(record, _)| *record)
        };
        let is_overwritten = |load: &Record| {
            let mut writes = [Track::Store, Track::Atomic].into_iter().filter_map(last);
            writes.any(|write| write.wave == load.wave && write.tick >= load.tick)
        };
        Ok([Track::Read, Track::Poll]
            .into_iter()
            .filter_map(last)
            .find(|load| load.wave == wave && !is_overwritten(load)))
    }
}

/// What orders two waves of one group in one epoch.
pub struct WaveOrder<'a> {
    /// By the wave of the new access.
    pub heard: Heard,
    pub clocks: &'a [Clock],
    /// By signals within the group.
    pub covered: &'a mut Ticks,
    /// A bit for each wave with an atomic that has carried on the signal of another.
    pub carriers: &'a mut u32,
    /// By the group's signals in global memory, which may come back by way of other groups.
    pub covered_globally: &'a Covered,
    /// Whether a seed chooses the order of waves, and this is global memory.
    pub has_spare_waves: bool,
}

impl Order for WaveOrder<'_> {
    #[inline(always)]
    fn party(record: &Record) -> u32 {
        record.wave.into()
    }

    fn follows(&self, new: &Record, earlier: &Record) -> bool {
        self.heard.own_group && earlier.is_covered_by(self.covered)
            || self.heard.follows_other_groups(new.kind) && self.covered_globally.has(earlier)
    }

    fn listen(&mut self, new: &Record, write: &Record) {
        let own_bit = 1 << new.wave;
        if write.wave == new.wave {
            self.heard.own_group |=
                new.hears && write.kind.is_atomic() && *self.carriers & own_bit != 0;
            return;
        }
        if new.kind.is_atomic() {
            *self.carriers |= own_bit;
        }
        let wave = usize::from(write.wave);
        self.covered[wave] = write.tick.saturating_add(1).max(self.covered[wave]);
        if new.hears {
            let theirs = self.clocks[wave].heard;
            self.heard.own_group = true;
            self.heard.other_group |= theirs.other_group;
            self.heard.has_acquired |= theirs.has_acquired;
        }
    }

    /// A later wave may only have repeated the load of another. It is too late to see whether it
    /// uses the value, and that is left to a run in which this store comes first.
    fn excuses(&self, new: &Record, read: &Record, other: &Record) -> bool {
        self.has_spare_waves
            && read.wave > new.wave
            && read.pc == other.pc
            && read.wave != other.wave
    }
}
