//! What recent work has accessed, and the races among it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use wavekit_emulator::{self as emulator, AccessKind, Footprint, Memory, Mistake, Touch};
use wavekit_formats::demangle::demangled;

use super::order::{Clock, Ticket};
use crate::addresses::Addresses;
use crate::explain::Explainer;
use crate::finding::{Finding, Place, Site};
use crate::host::HostStack;
use crate::symbolizer::Symbolizer;

/// Work is compared with at most this many earlier pieces, which may hold this much memory.
const MOST_PIECES: usize = 256;
const MOST_BYTES: usize = 2 << 30;

/// A launch or a copy.
pub struct Submitted {
    pub ticket: Ticket,
    pub stack: Option<Arc<dyn HostStack>>,
    pub accesses: Accesses,
    /// The flags that it sets in the host's memory, for which the host may have waited.
    pub host_flags: Vec<Range<u64>>,
}

pub enum Accesses {
    Launch(LaunchAccesses),
    /// A copy or a fill by the host's function `call`. Both lists are sorted.
    Transfer {
        call: &'static str,
        read: Vec<Range<u64>>,
        written: Vec<Range<u64>>,
    },
}

pub struct LaunchAccesses {
    pub footprint: Footprint,
    pub symbolizer: Arc<Symbolizer>,
    /// The index of the kernel that ran, and of the one that the host launched.
    pub kernel: usize,
    pub root: usize,
    /// The bytes that `root` was given.
    pub arguments: Vec<u8>,
}

struct Piece {
    work: Submitted,
    host_bytes: usize,
    /// The bytes that a launch has accessed atomically, and those that it has written. Both are sorted.
    atomics: OnceLock<Vec<Range<u64>>>,
    written: OnceLock<Vec<Range<u64>>>,
}

/// One piece's access to a contended byte. A copy has no instruction.
struct Access<'a> {
    piece: &'a Piece,
    address: u64,
    kind: AccessKind,
    site: Option<emulator::Site>,
}

#[derive(Default)]
pub struct StreamHistory {
    /// In the order in which they were added.
    pieces: VecDeque<Piece>,
}

impl StreamHistory {
    /// Gives the races of this work with what has been added before.
    ///
    /// `allocated_at` gives, for an address in one of the program's buffers, the serial number of
    /// the first work that could have used the buffer. Work before that used another one.
    pub fn add(
        &mut self,
        work: Submitted,
        memory: &Memory,
        allocated_at: &dyn Fn(u64) -> Option<u64>,
    ) -> Vec<Finding> {
        let host_bytes = match &work.accesses {
            Accesses::Launch(launch) => launch.footprint.host_bytes(),
            Accesses::Transfer { read, written, .. } => {
                size_of_val(&read[..]) + size_of_val(&written[..])
            }
        };
        self.pieces.push_back(Piece {
            work,
            host_bytes,
            atomics: OnceLock::new(),
            written: OnceLock::new(),
        });
        let new = &self.pieces[self.pieces.len() - 1];
        let mut findings = Vec::new();
        for old in (self.pieces.iter()).filter(|old| !old.ticket().is_ordered_with(new.ticket())) {
            let first_serial = old.ticket().serial.min(new.ticket().serial);
            let mut have_signalled = None;
            for pair in conflicts(new, old) {
                let is_programs = match allocated_at(pair[0].address) {
                    Some(serial) => serial <= first_serial,
                    // The runtime's own memory, as for `printf`, passes from stream to stream.
                    None => pair.iter().any(|access| access.is_given(memory)),
                };
                let is_plain = pair.iter().all(|access| access.kind != AccessKind::Atomic);
                let mut may_be_in_order = || {
                    self.may_signal_through_host(new, old, pair[0].address)
                        || *have_signalled.get_or_insert_with(|| self.may_signal(new, old))
                };
                if is_programs && !(is_plain && may_be_in_order()) {
                    race(pair, memory).add_to(&mut findings);
                }
            }
        }
        let mut bytes: usize = self.pieces.iter().map(|piece| piece.host_bytes).sum();
        while self.pieces.len() > MOST_PIECES || bytes > MOST_BYTES && self.pieces.len() > 1 {
            bytes -= self.pieces.pop_front().map_or(0, |piece| piece.host_bytes);
        }
        findings
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Drops the work that has ended by this time.
    pub fn forget(&mut self, horizon: &Clock) {
        self.pieces.retain(|piece| !horizon.covers(piece.ticket()));
    }

    /// Whether the host could have seen a flag from the earlier of the two, or from work after that,
    /// before it submitted the later. The contended byte itself is not taken for such a flag.
    fn may_signal_through_host(&self, first: &Piece, second: &Piece, contended: u64) -> bool {
        let mut tickets = [first.ticket(), second.ticket()];
        tickets.sort_by_key(|ticket| ticket.serial);
        let [early, late] = tickets;
        self.pieces.iter().any(|sender| {
            sender.ticket().serial < late.serial
                && sender.ticket().clock.covers(early)
                && (sender.work.host_flags.iter()).any(|flag| !flag.contains(&contended))
        })
    }

    /// Whether a flag or a lock in memory could order the two: work at or after one of them shares
    /// such a word with work at or before the other.
    fn may_signal(&self, first: &Piece, second: &Piece) -> bool {
        [[first, second], [second, first]]
            .into_iter()
            .any(|[early, late]| {
                let pieces = || self.pieces.iter();
                let mut senders =
                    pieces().filter(|piece| piece.ticket().clock.covers(early.ticket()));
                senders.any(|sender| {
                    let mut receivers =
                        pieces().filter(|piece| late.ticket().clock.covers(piece.ticket()));
                    receivers.any(|receiver| {
                        !sender.ticket().is_ordered_with(receiver.ticket())
                            && sender.signals(receiver)
                    })
                })
            })
    }
}

impl Piece {
    fn ticket(&self) -> &Ticket {
        &self.work.ticket
    }

    fn atomics(&self) -> &[Range<u64>] {
        self.atomics.get_or_init(|| self.ranges(AccessKind::Atomic))
    }

    fn ranges(&self, access: AccessKind) -> Vec<Range<u64>> {
        match &self.work.accesses {
            Accesses::Launch(launch) => {
                let extents = launch.footprint.extents(access);
                extents.into_iter().map(|extent| extent.addresses).collect()
            }
            Accesses::Transfer { written, .. } if access == AccessKind::Write => written.clone(),
            Accesses::Transfer { .. } => Vec::new(),
        }
    }

    /// An atomic store may look like a plain one, and a copy may set a flag too.
    fn signals(&self, receiver: &Piece) -> bool {
        let written = || self.written.get_or_init(|| self.ranges(AccessKind::Write));
        let awaited = receiver.atomics();
        !awaited.is_empty()
            && first_shared(self.atomics(), awaited)
                .or_else(|| first_shared(written(), awaited))
                .is_some()
    }

    fn touch(&self, touch: Touch) -> Access<'_> {
        Access {
            piece: self,
            address: touch.address,
            kind: touch.access,
            site: Some(touch.site),
        }
    }

    fn transfer(&self, address: u64, kind: AccessKind) -> Access<'_> {
        Access {
            piece: self,
            address,
            kind,
            site: None,
        }
    }

    /// The two sides of a copy.
    fn sides(&self) -> [(&[Range<u64>], AccessKind); 2] {
        let (read, written) = match &self.work.accesses {
            Accesses::Transfer { read, written, .. } => (&read[..], &written[..]),
            Accesses::Launch(_) => Default::default(),
        };
        [(read, AccessKind::Read), (written, AccessKind::Write)]
    }
}

/// The lowest address in both sorted lists.
fn first_shared(mut left: &[Range<u64>], mut right: &[Range<u64>]) -> Option<u64> {
    loop {
        let [one, other] = [left.first()?, right.first()?];
        let start = one.start.max(other.start);
        if start < one.end.min(other.end) {
            return Some(start);
        } else if one.end <= other.end {
            left = &left[1..];
        } else {
            right = &right[1..];
        }
    }
}

fn conflicts<'a>(one: &'a Piece, other: &'a Piece) -> Vec<[Access<'a>; 2]> {
    let mut found = Vec::new();
    match (&one.work.accesses, &other.work.accesses) {
        (Accesses::Launch(own), Accesses::Launch(theirs)) => {
            for conflict in own.footprint.conflicts(&theirs.footprint) {
                found.push([one.touch(conflict.own), other.touch(conflict.other)]);
            }
        }
        (Accesses::Launch(launch), Accesses::Transfer { .. }) => {
            for (rows, kind) in other.sides() {
                let touches =
                    |row: &Range<u64>| launch.footprint.conflicts_with_range(row.clone(), kind);
                // Most copies are nowhere near the launch, which one look at all the rows shows.
                let hull = rows
                    .first()
                    .zip(rows.last())
                    .map(|(first, last)| first.start..last.end);
                if hull.is_none_or(|hull| touches(&hull).is_empty()) {
                    continue;
                }
                let first_row = rows.iter().map(touches).find(|touches| !touches.is_empty());
                for touch in first_row.unwrap_or_default() {
                    let copied = other.transfer(touch.address, kind);
                    found.push([one.touch(touch), copied]);
                }
            }
        }
        (Accesses::Transfer { .. }, Accesses::Launch(_)) => return conflicts(other, one),
        (Accesses::Transfer { .. }, Accesses::Transfer { .. }) => {
            for (rows, kind) in one.sides() {
                for (other_rows, other_kind) in other.sides() {
                    if [kind, other_kind].contains(&AccessKind::Write)
                        && let Some(address) = first_shared(rows, other_rows)
                    {
                        found.push([
                            one.transfer(address, kind),
                            other.transfer(address, other_kind),
                        ]);
                    }
                }
            }
        }
    }
    found
}

impl LaunchAccesses {
    fn explainer<'a>(&'a self, memory: &'a Memory) -> Explainer<'a> {
        let kernels = &self.symbolizer.program.kernels;
        Explainer {
            symbolizer: &self.symbolizer,
            kernel: &kernels[self.kernel],
            root: &kernels[self.root],
            arguments: &self.arguments,
            memory,
        }
    }
}

impl Access<'_> {
    /// Whether the host has named the memory, in the arguments of a launch or a copy.
    fn is_given(&self, memory: &Memory) -> bool {
        let Accesses::Launch(launch) = &self.piece.work.accesses else {
            return true;
        };
        let addresses = Addresses {
            symbolizer: &launch.symbolizer,
            kernel: &launch.symbolizer.program.kernels[launch.root],
            arguments: &launch.arguments,
            memory,
        };
        addresses.is_given(self.address)
    }

    fn into_site(self, memory: &Memory) -> Site {
        let work = &self.piece.work;
        let stack = work.stack.as_ref().map(|stack| stack.frames());
        let stack = stack.unwrap_or_default();
        let mut site = match (&work.accesses, self.site) {
            (Accesses::Launch(launch), Some(raw)) => {
                let explainer = launch.explainer(memory);
                let mut site = explainer.site(raw, Some(emulator::Place::Device(self.address)));
                site.host.kernel = Some(demangled(&explainer.kernel.metadata.name).into_owned());
                site.host.stack = stack;
                site
            }
            (&Accesses::Transfer { call, .. }, _) => Site {
                address: Some(self.address),
                place: memory
                    .data_near(self.address)
                    .map(|data| Place::Allocation {
                        start: data.start,
                        offset: self.address.wrapping_sub(data.start).cast_signed(),
                        size: data.end - data.start,
                    }),
                ..Site::of_call(call, stack)
            },
            (Accesses::Launch(_), None) => unreachable!("a launch's access has an instruction"),
        };
        site.host.stream = Some(work.ticket.stream);
        site
    }
}

/// A launch comes before a copy, and otherwise the work that was submitted later comes first. So the
/// finding does not depend on which ended first.
fn race(mut pair: [Access; 2], memory: &Memory) -> Finding {
    pair.sort_by_key(|access| {
        let serial = access.piece.ticket().serial;
        (access.site.is_none(), std::cmp::Reverse(serial))
    });
    let mistake = Mistake::stream_race(pair[0].kind, pair[1].kind);
    let file = match &pair[0].piece.work.accesses {
        Accesses::Launch(launch) => launch.symbolizer.path.clone(),
        Accesses::Transfer { .. } => None,
    };
    let [site, other_site] = pair.map(|access| access.into_site(memory));
    Finding {
        file,
        ..Finding::of_host(mistake, site, Some(other_site))
    }
}
