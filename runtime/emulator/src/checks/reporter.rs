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

/// In the order in which they were first seen.
#[derive(Default)]
pub struct Findings {
    list: Vec<(Key, Finding)>,
    indices: FxHashMap<Key, usize>,
    /// Those that count only once the value of a load is used, by that load's address.
    if_used: FxHashMap<u64, Findings>,
}

impl Findings {
    fn add(&mut self, key: Key, count: u64, describe: impl FnOnce() -> Finding) {
        let index = *self.indices.entry(key).or_insert_with(|| {
            self.list.push((
                key,
                Finding {
                    count: 0,
                    ..describe()
                },
            ));
            self.list.len() - 1
        });
        self.list[index].1.count += count;
    }

    pub fn merge(&mut self, other: Findings) {
        for (key, finding) in other.list {
            self.add(key, finding.count, || finding);
        }
    }

    /// The value of the load at `pc` has been used.
    pub fn confirm(&mut self, pc: u64) {
        if let Some(findings) = self.if_used.remove(&pc) {
            self.merge(findings);
        }
    }

    pub fn into_list(self) -> Vec<Finding> {
        self.list.into_iter().map(|(_, finding)| finding).collect()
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
        Reporter {
            findings: self.findings.if_used.entry(self.pc).or_default(),
            ..*self
        }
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
        self.findings.add(key, lanes.count_ones().into(), || {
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
