//! How a check reports a mistake.
//!
//! A mistake in a loop may happen a billion times. So each occurrence only costs a look-up of its
//! key, and the first of its kind is the only one that is described.

use super::finding::{AccessKind, Copied, Earlier, Finding, Mistake, Place};
use super::selection::Checks;
use crate::execute::{MemoryAccess, Space};
use crate::fault::Site;
use crate::launch::Launch;
use crate::state::row::first_lane;
use rustc_hash::FxHashMap;
use wavekit_isa::Access;

/// Occurrences with the same key are one finding.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    check: Checks,
    pc: u64,
    caller: Option<u64>,
    other_pc: Option<u64>,
    copied: Option<Copied>,
}

/// When something would happen if one thread ran all groups.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// Of the group, in the order in which groups start.
    pub place: u64,
    /// It goes up before and after each access of the group.
    pub time: u64,
}

#[derive(Default)]
pub struct Findings {
    /// Of what is reported next.
    pub now: Moment,
    list: Vec<(Key, Moment, Finding)>,
    indices: FxHashMap<Key, usize>,
    /// Those that count only once the value of a load is used, by that load's address.
    if_used: FxHashMap<u64, Findings>,
    /// The loads whose values this group has used.
    confirmed: Vec<u64>,
}

impl Findings {
    pub fn at(now: Moment) -> Findings {
        Findings {
            now,
            ..Findings::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn start_group(&mut self, place: u64) {
        self.now = Moment { place, time: 0 };
        self.if_used.clear();
        self.confirmed.clear();
    }

    /// The earliest occurrence is the one that is described, whichever is added first.
    fn add(&mut self, key: Key, moment: Moment, count: u64, describe: impl FnOnce() -> Finding) {
        match self.indices.get(&key) {
            Some(&index) => {
                let (_, first, finding) = &mut self.list[index];
                finding.count += count;
                if moment < *first {
                    *first = moment;
                    *finding = Finding {
                        count: finding.count,
                        ..describe()
                    };
                }
            }
            None => {
                self.indices.insert(key, self.list.len());
                self.list.push((
                    key,
                    moment,
                    Finding {
                        count,
                        ..describe()
                    },
                ));
            }
        }
    }

    pub fn merge(&mut self, other: Findings) {
        for (key, moment, finding) in other.list {
            self.add(key, moment, finding.count, || finding);
        }
    }

    /// Drops those of other checks.
    pub fn keep(&mut self, checks: Checks) {
        self.list.retain(|(key, ..)| checks.contains(key.check));
        self.indices = self.list.iter().map(|(key, ..)| *key).zip(0..).collect();
    }

    /// The value of the load at `pc` has been used.
    pub fn confirm(&mut self, pc: u64) {
        if let Some(findings) = self.if_used.remove(&pc) {
            self.merge(findings);
            self.confirmed.push(pc);
        }
    }

    pub fn is_confirmed(&self, pc: u64) -> bool {
        self.confirmed.contains(&pc)
    }

    /// In the order of their first occurrences.
    pub fn into_list(mut self) -> Vec<Finding> {
        self.list.sort_by_key(|&(_, moment, _)| moment);
        self.list.into_iter().map(|(.., finding)| finding).collect()
    }
}

/// What is known of a mistake before it is described.
#[derive(Clone, Copy)]
pub struct Occurrence {
    pub check: Checks,
    /// Those at fault.
    pub lanes: u64,
    /// Of the other instruction that takes part.
    pub other_pc: Option<u64>,
    pub copied: Option<Copied>,
}

impl Occurrence {
    pub fn new(check: Checks, lanes: u64, other_pc: Option<u64>) -> Occurrence {
        Occurrence {
            check,
            lanes,
            other_pc,
            copied: None,
        }
    }
}

/// What a check says of the first lane at fault.
pub struct Details {
    pub mistake: Mistake,
    pub place: Option<Place>,
    pub earlier: Option<Earlier>,
}

/// The instruction that is being checked, and where its findings go.
pub struct Reporter<'a> {
    pub launch: &'a Launch,
    /// The numbers of the group, and of the wave within it.
    pub group: u64,
    pub wave: usize,
    pub pc: u64,
    pub callers: &'a [u64],
    pub findings: &'a mut Findings,
}

impl Reporter<'_> {
    /// For findings about this load that wait for [`Findings::confirm`].
    pub fn if_used(&mut self) -> Reporter<'_> {
        let findings = self.findings.if_used.entry(self.pc).or_default();
        findings.now = self.findings.now;
        Reporter { findings, ..*self }
    }

    /// `describe` is given the first lane at fault.
    #[cold]
    pub fn report(&mut self, occurrence: Occurrence, describe: impl FnOnce(usize) -> Details) {
        let Occurrence {
            check,
            lanes,
            other_pc,
            copied,
        } = occurrence;
        let key = match other_pc {
            // Which of two racing accesses comes first is chance.
            Some(other) if check == Checks::RACE => Key {
                check,
                pc: self.pc.min(other),
                caller: None,
                other_pc: Some(self.pc.max(other)),
                copied,
            },
            _ => Key {
                check,
                pc: self.pc,
                caller: self.callers.last().copied(),
                other_pc,
                copied,
            },
        };
        self.findings
            .add(key, self.findings.now, lanes.count_ones().into(), || {
                let lane = first_lane(lanes);
                let Details {
                    mistake,
                    place,
                    earlier,
                } = describe(lane);
                let site = self
                    .launch
                    .site(self.group, self.launch.item(self.wave, lane), self.pc);
                Finding {
                    mistake,
                    site: Site {
                        callers: self.callers.to_vec(),
                        ..site
                    },
                    place,
                    earlier,
                    count: 0,
                    copied,
                }
            });
    }

    /// Reports, once for the whole wave, that it comes too soon after the instruction at `earlier`.
    pub fn report_order(
        &mut self,
        check: Checks,
        lane: usize,
        earlier: Option<u64>,
        mistake: impl FnOnce() -> Mistake,
    ) {
        let Reporter {
            launch,
            group,
            wave,
            ..
        } = *self;
        self.report(Occurrence::new(check, 1 << lane, earlier), |lane| {
            let earlier = earlier.map(|pc| Earlier {
                site: launch.site(group, launch.item(wave, lane), pc),
                place: None,
            });
            Details {
                mistake: mistake(),
                place: None,
                earlier,
            }
        });
    }
}

pub fn kind_of(access: &MemoryAccess) -> AccessKind {
    match access.transfer.access {
        Access::Load(_) => AccessKind::Read,
        Access::Store(_) => AccessKind::Write,
        Access::Atomic(_) => AccessKind::Atomic,
    }
}

/// The byte at `address` in the space of this access.
pub fn place_of(launch: &Launch, access: &MemoryAccess, address: u64) -> Place {
    match access.space {
        Space::Device { .. } => Place::Device(address),
        // The offset may be negative.
        Space::Nowhere { .. } => {
            let offset = address.wrapping_sub(access.base) as i32;
            Place::Device(access.base.wrapping_add_signed(offset.into()))
        }
        Space::Lds | Space::BeyondLds => Place::Lds {
            offset: address as u32,
            size: launch.packet.group_segment_size,
        },
        Space::Private => Place::Private {
            offset: address as u32,
            size: launch.packet.private_segment_size,
        },
    }
}
