//! What a finished dispatch did to device memory, for finding races with other work.

use super::device::{self, DeviceHistory};
use super::history::History;
use super::page::Track;
use super::record::{Kind, Record};
use crate::checks::AccessKind;
use crate::fault::Site;
use crate::launch::Launch;
use rustc_hash::FxHashSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

const PAGE_BYTES: u64 = device::PAGE_BYTES as u64;
type Page = super::page::Page<{ device::PAGE_BYTES }>;

/// The bytes of writable device memory that a dispatch has read, written or changed atomically.
/// Clones share it.
///
/// A store hides the atomics before it, and a swap the stores. Coherent
/// loads and stores, which are atomic or volatile in the source, count as atomics.
#[derive(Clone)]
pub struct Footprint {
    launch: Arc<Launch>,
    history: Arc<History<{ device::PAGE_BYTES }>>,
}

/// Neighbouring bytes that one instruction has accessed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extent {
    pub addresses: Range<u64>,
    pub pc: u64,
}

/// One work-item's access to one byte.
#[derive(Clone, Debug)]
pub struct Touch {
    pub address: u64,
    pub access: AccessKind,
    pub site: Site,
}

/// Accesses by two dispatches to the same byte, which race unless something orders the dispatches.
#[derive(Clone, Debug)]
pub struct Conflict {
    pub own: Touch,
    pub other: Touch,
}

fn access_of(record: &Record) -> AccessKind {
    match record.kind {
        Kind::Read => AccessKind::Read,
        Kind::Write | Kind::Repeat => AccessKind::Write,
        _ => AccessKind::Atomic,
    }
}

/// A coherent load conflicts with nothing, since it is how a kernel waits for other work.
fn conflicts(record: &Record, access: AccessKind) -> bool {
    let own = access_of(record);
    record.kind != Kind::Poll && (own != access || own == AccessKind::Write)
}

/// The first addresses of the cells of `1 << shift` bytes in a page.
fn cells(number: u64, shift: u8) -> impl Iterator<Item = u64> {
    (number * PAGE_BYTES..(number + 1) * PAGE_BYTES).step_by(1 << shift)
}

impl Footprint {
    pub(in crate::checks) fn new(launch: Arc<Launch>, history: DeviceHistory) -> Footprint {
        Footprint {
            launch,
            history: Arc::new(history.accesses),
        }
    }

    /// How much of the host's memory it holds.
    pub fn host_bytes(&self) -> usize {
        self.history.bytes()
    }

    /// The bytes with this kind of access, in the order of their addresses.
    pub fn extents(&self, access: AccessKind) -> Vec<Extent> {
        let mut extents: Vec<Extent> = Vec::new();
        for (number, page) in self.pages_among(self.history.page_numbers()) {
            for address in cells(number, page.shift) {
                let Some((record, _)) = self
                    .accesses_at(page, address)
                    .find(|(record, _)| access_of(record) == access)
                else {
                    continue;
                };
                let pc = record.address(&self.launch);
                let end = address + (1 << page.shift);
                match extents.last_mut() {
                    Some(last) if last.addresses.end == address && last.pc == pc => {
                        last.addresses.end = end
                    }
                    _ => extents.push(Extent {
                        addresses: address..end,
                        pc,
                    }),
                }
            }
        }
        extents
    }

    /// For each pair of instructions that conflict, the lowest byte at which they do. Only the
    /// pages that both have used, and one has written, are looked at.
    pub fn conflicts(&self, other: &Footprint) -> Vec<Conflict> {
        let fewer = std::cmp::min_by_key(self, other, |footprint| {
            footprint.history.page_numbers().len()
        });
        let shared = fewer
            .history
            .page_numbers()
            .filter(|&number| other.history.page(number).is_some());
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        for (number, page) in self.pages_among(shared) {
            let is_contended = |other: &&Page| page.is_written || other.is_written;
            let Some(other_page) = other.history.page(number).filter(is_contended) else {
                continue;
            };
            for address in cells(number, page.shift.min(other_page.shift)) {
                for (own, own_lane) in self.accesses_at(page, address) {
                    for (theirs, their_lane) in other.accesses_at(other_page, address) {
                        if theirs.kind != Kind::Poll
                            && conflicts(own, access_of(theirs))
                            && seen.insert((own.pc, theirs.pc))
                        {
                            found.push(Conflict {
                                own: self.touch(address, own, own_lane),
                                other: other.touch(address, theirs, their_lane),
                            });
                        }
                    }
                }
            }
        }
        found
    }

    /// For each instruction that conflicts with such an access to all of these addresses, as by a
    /// copy, the lowest byte at which it does.
    pub fn conflicts_with_range(&self, addresses: Range<u64>, access: AccessKind) -> Vec<Touch> {
        let numbers = addresses.start / PAGE_BYTES..addresses.end.div_ceil(PAGE_BYTES);
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        for (number, page) in self.pages_among(
            self.history
                .page_numbers()
                .filter(|number| numbers.contains(number)),
        ) {
            for cell in cells(number, page.shift) {
                let address = cell.max(addresses.start);
                if address >= addresses.end.min(cell + (1 << page.shift)) {
                    continue;
                }
                let new = self
                    .accesses_at(page, address)
                    .filter(|(record, _)| conflicts(record, access) && seen.insert(record.pc));
                found.extend(new.map(|(record, lane)| self.touch(address, record, lane)));
            }
        }
        found
    }

    /// In the order of their numbers.
    fn pages_among(&self, numbers: impl Iterator<Item = u64>) -> Vec<(u64, &Page)> {
        let mut pages =
            Vec::from_iter(numbers.filter_map(|number| Some((number, self.history.page(number)?))));
        pages.sort_unstable_by_key(|&(number, _)| number);
        pages
    }

    /// The accesses to one byte, each with its lane.
    fn accesses_at(&self, page: &Page, address: u64) -> impl Iterator<Item = (&Record, usize)> {
        let records = self.history.records();
        Track::ALL
            .into_iter()
            .filter_map(move |track| page.access_at(track, address, records))
    }

    fn touch(&self, address: u64, record: &Record, lane: usize) -> Touch {
        Touch {
            address,
            access: access_of(record),
            site: record.site(&self.launch, lane),
        }
    }
}

impl fmt::Debug for Footprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "a footprint of {} pages",
            self.history.page_numbers().len()
        )
    }
}
