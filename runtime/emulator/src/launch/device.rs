//! What the workers of one GPU share, from dispatch to dispatch.

use crate::execute::{Interrupts, SimdLevel};
use crate::jit::{Compiling, Traces};
use crate::memory::Memory;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub struct Device {
    pub simd_level: SimdLevel,
    pub compiling: Compiling,
    pub memory: Memory,
    pub interrupts: Option<Interrupts>,
    /// Made when a worker first asks.
    traces: Mutex<Option<Arc<Traces>>>,
    code_version: AtomicU64,
}

impl Device {
    pub fn new(simd_level: SimdLevel, compiling: Compiling) -> Device {
        Device {
            simd_level,
            compiling,
            memory: Memory::default(),
            interrupts: None,
            traces: Mutex::default(),
            code_version: AtomicU64::new(0),
        }
    }

    /// `None` if no code is compiled.
    pub fn traces(&self) -> Option<Arc<Traces>> {
        let traces = &mut *self.traces.lock();
        if traces.is_none() {
            *traces = Traces::new(self.simd_level, self.compiling).map(Arc::new);
        }
        traces.clone()
    }

    /// Goes up whenever translated code must be dropped.
    pub fn code_version(&self) -> u64 {
        self.code_version.load(Ordering::Acquire)
    }

    pub fn forget_code(&self) {
        *self.traces.lock() = None;
        self.code_version.fetch_add(1, Ordering::AcqRel);
    }
}
