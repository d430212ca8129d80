//! Finds races between the groups of a dispatch, from their logs.
//!
//! Logs come in the order of their groups, whichever thread ran them. A group that listens waits
//! until the earlier groups are in, so that it finds the signals that it hears. But it may also hear
//! a later group, which has *run ahead* on another thread. That shows once the later group's log
//! comes, as a write to a place where an earlier group has listened.

use super::history::History;
use super::log::{Log, Logged};
use super::page::Track;
use super::record::{Covered, Heard, Kind, Record};
use super::report;
use super::visit::Order;
use crate::checks::finding::Place;
use crate::checks::reporter::{Findings, Moment, Reporter};
use crate::fault::FaultKind;
use crate::launch::Launch;
use rustc_hash::{FxHashMap, FxHashSet};

pub const PAGE_BYTES: usize = 4096;

/// What one dispatch has done to global memory.
#[derive(Default)]
pub struct DeviceHistory {
    pub(super) accesses: History<PAGE_BYTES>,
    /// For each group whose signal has been read.
    signals: FxHashMap<u32, Covered>,
    /// The groups with an atomic that has carried on the signal of another.
    carriers: FxHashSet<u32>,
    /// Whether any group has listened.
    has_listeners: bool,
    /// Whether one may have heard a group that ran ahead.
    pub(super) has_late_signals: bool,
}

impl DeviceHistory {
    pub(super) fn covered(&self, group: u32) -> Covered {
        self.signals.get(&group).copied().unwrap_or_default()
    }

    /// Empties a log into the history. Gives what the wave of its last access has heard.
    pub fn add(
        &mut self,
        launch: &Launch,
        log: &mut Log,
        ran_ahead: bool,
        findings: &mut Findings,
    ) -> Result<Heard, FaultKind> {
        let last_signal = if ran_ahead && self.has_listeners {
            self.find_late_signals(log)
        } else {
            None
        };
        let now = findings.now;
        let mut heard = Heard::default();
        let result = log.iter().try_for_each(|access| {
            let stamp = access.stamp();
            self.has_listeners |= stamp.record.hears;
            let mut order = GroupOrder {
                heard: stamp.heard,
                signals: &mut self.signals,
                carriers: &mut self.carriers,
                may_have_been_heard: last_signal.is_some_and(|signal| stamp.moment <= signal),
            };
            let race = self.accesses.add(access, &mut order)?;
            heard = order.heard;
            if let Some(race) = race {
                findings.now = stamp.moment;
                let reporter = &mut Reporter {
                    launch,
                    group: stamp.record.group.into(),
                    wave: stamp.record.wave.into(),
                    pc: stamp.record.address(launch),
                    callers: access.callers(),
                    findings,
                };
                report(
                    reporter,
                    stamp.record.kind,
                    access.size(),
                    Place::Device(race.address),
                    &race,
                );
            }
            Ok(())
        });
        findings.now = now;
        log.clear();
        result.map(|()| heard)
    }

    /// Makes signals of a log's writes that a listener may have heard. Gives the moment of the last.
    fn find_late_signals(&mut self, log: &Log) -> Option<Moment> {
        let mut last = None;
        for access in log.iter() {
            let stamp = access.stamp();
            if !matches!(stamp.record.kind, Kind::Read | Kind::Poll) && self.has_listener_at(access)
            {
                self.signals
                    .entry(stamp.record.group)
                    .or_default()
                    .add(&stamp.record);
                self.has_late_signals = true;
                last = Some(stamp.moment);
            }
        }
        last
    }

    fn has_listener_at(&self, access: Logged) -> bool {
        let mut is_found = false;
        access.for_each_span(access.run_starts(), |span| {
            let step = usize::from(access.stamp().record.step.clamp(1, 4));
            is_found |= (span.address..span.address + u64::from(span.bytes))
                .step_by(step)
                .any(|address| {
                    [Track::Listener, Track::Poll]
                        .into_iter()
                        .any(|track| self.accesses.access_at(track, address).is_some())
                });
        });
        is_found
    }
}

/// What orders two groups.
struct GroupOrder<'a> {
    /// By the wave of the new access.
    heard: Heard,
    signals: &'a mut FxHashMap<u32, Covered>,
    carriers: &'a mut FxHashSet<u32>,
    /// The new access ran ahead, and came before a signal that others may have heard.
    may_have_been_heard: bool,
}

impl Order for GroupOrder<'_> {
    #[inline(always)]
    fn party(record: &Record) -> u32 {
        record.group
    }

    fn follows(&self, new: &Record, earlier: &Record) -> bool {
        let is_covered = || {
            self.signals
                .get(&earlier.group)
                .is_some_and(|covered| covered.has(earlier))
        };
        self.heard.follows_other_groups(new.kind) && is_covered()
            || self.may_have_been_heard && earlier.has_listened
    }

    /// An atomic carries on the signal that it replaces, even that of its own group.
    fn listen(&mut self, new: &Record, write: &Record) {
        if write.group == new.group {
            self.heard.other_group |=
                new.hears && write.kind.is_atomic() && self.carriers.contains(&new.group);
        } else {
            self.heard.other_group |= new.hears;
            if new.kind.is_atomic() {
                self.carriers.insert(new.group);
            }
        }
        self.signals.entry(write.group).or_default().add(write);
    }
}
