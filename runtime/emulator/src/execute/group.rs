//! What the waves of a work-group share.

use super::memory_access::MemoryAccess;
use crate::fault::FaultKind;
use crate::memory::View;
use crate::state::Flow;
use std::sync::Arc;

/// Is called with the value of M0 whenever a wave interrupts the host.
pub type Interrupts = Arc<dyn Fn(u32) + Send + Sync>;

pub struct Group {
    pub lds: Vec<u32>,
    pub view: View,
    /// Set by an op that gives [`Flow::Fault`].
    pub fault: Option<LaneFault>,
    pub interrupts: Option<Interrupts>,
    /// What the last op accessed. It is `Some` only while there is an observer.
    pub accesses: Option<Vec<MemoryAccess>>,
    /// Whether a wave has signalled the barrier since the group last passed it.
    pub is_barrier_signalled: bool,
    /// Made when there is a matrix product.
    pub factors: Option<Box<Factors>>,
}

/// Room for the elements of A and B, of which the largest product has 2,048 each.
#[repr(align(64))]
pub struct Factors(pub [f64; 4096]);

impl Default for Factors {
    fn default() -> Factors {
        Factors([0.0; _])
    }
}

pub struct LaneFault {
    pub kind: Box<FaultKind>,
    pub lane: usize,
}

impl Group {
    #[cold]
    pub fn fail(&mut self, lane: usize, kind: impl Into<Box<FaultKind>>) -> Flow {
        self.fault = Some(LaneFault {
            kind: kind.into(),
            lane,
        });
        Flow::Fault
    }

    #[inline(always)]
    pub fn finish(&mut self, result: Result<(), LaneFault>) -> Flow {
        match result {
            Ok(()) => Flow::Next,
            Err(fault) => self.fail(fault.lane, fault.kind),
        }
    }
}
