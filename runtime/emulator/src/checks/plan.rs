//! What the threads of one observed dispatch share.

use super::batches::{Committed, Sequence};
use super::bounds::LocalMemory;
use super::finding::Finding;
use super::races::Footprint;
use super::selection::{Checks, Conventions};
use super::timing::{Rules, States};
use super::trace::WaveTrace;
use crate::execute::Space;
use crate::launch::Launch;
use parking_lot::Mutex;
use std::sync::Arc;
use wavekit_analysis::hazards::{Hardware, OLDEST_LLVM};
use wavekit_isa::Target;

/// How much one instruction ran.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Usage {
    pub pc: u64,
    pub instruction: String,
    pub executed: u64,
    /// Summed over its executions. Both are 0 for an instruction that has no lanes.
    pub active_lanes: u64,
    pub lanes: u64,
    /// With those for which it stalled. It is 0 unless cycles are counted.
    pub cycles: u64,
}

/// What is counted of each instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Counting {
    #[default]
    Nothing,
    Executions,
    /// Executions too.
    Cycles,
}

pub struct Plan<'a> {
    pub(super) launch: &'a Launch,
    pub(super) checks: Checks,
    pub(super) conventions: &'a Conventions,
    lds: LocalMemory<'a>,
    private: LocalMemory<'a>,
    pub(super) counting: Counting,
    /// With the number of its group.
    pub(super) trace: Option<(u64, &'a WaveTrace)>,
    /// If waits or hazards are checked.
    pub(super) rules: Option<Rules>,
    pub(super) sequence: Sequence,
    /// Of the threads that have finished.
    pub(super) usage: Mutex<Vec<Usage>>,
}

impl<'a> Plan<'a> {
    pub fn new(
        launch: &'a Launch,
        checks: Checks,
        conventions: &'a Conventions,
        counting: Counting,
        trace: Option<&'a WaveTrace>,
        states: Arc<States>,
    ) -> Plan<'a> {
        Plan {
            launch,
            checks,
            conventions,
            lds: LocalMemory::new(launch.packet.group_segment_size, &conventions.lds),
            private: LocalMemory::new(launch.packet.private_segment_size, &conventions.private),
            counting,
            trace: trace.and_then(|trace| Some((launch.group_number(trace.group)?, trace))),
            rules: checks
                .intersects(Checks::WAITS | Checks::HAZARDS)
                .then(|| Rules {
                    hardware: hardware(launch),
                    states,
                    checks,
                }),
            sequence: Sequence::default(),
            usage: Mutex::default(),
        }
    }

    pub(super) fn local_memory(&self, space: Space) -> Option<&LocalMemory<'a>> {
        match space {
            Space::Lds | Space::BeyondLds => Some(&self.lds),
            Space::Private => Some(&self.private),
            Space::Device { .. } | Space::Nowhere { .. } => None,
        }
    }

    /// `launch` is the plan's own, for the footprint to keep.
    pub fn into_results(
        self,
        launch: &Arc<Launch>,
    ) -> (Vec<Finding>, Vec<Usage>, Option<Footprint>) {
        let Committed {
            history, findings, ..
        } = self.sequence.into_committed();
        let footprint = self
            .checks
            .contains(Checks::RACE)
            .then(|| Footprint::new(launch.clone(), history));
        (findings.into_list(), self.usage.into_inner(), footprint)
    }
}

fn hardware(launch: &Launch) -> Hardware {
    // No access is ever replayed here.
    let processor = launch.processor();
    let target = format!("{processor}:xnack-")
        .parse()
        .unwrap_or(Target::new(processor));
    let hardware = Hardware::new(target, launch.wave_size()).expect("the emulator was made for it");
    // Otherwise nearly every kernel of an older clang would fail, through no fault of its author.
    hardware.with_rules_of_llvm(OLDEST_LLVM)
}
