//! The places where traces start.

use super::context::{Context, Outcome};
use super::ir::Extension;
use super::record::{self, Trace};
use crate::execute::{Group, SimdLevel};
use crate::memory::Memory;
use crate::state::{Mode, Wave};
use crate::translate::Machine;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

/// Interpreting so many waves takes about as long as compiling their code.
const HOT_ARRIVALS: u32 = 2048;
/// Each has a mapping of its own, and the host allows only so many.
const MOST_TRACES: u32 = 20_000;

/// When code is compiled to the CPU's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiling {
    Never,
    WhenHot,
    /// When the first wave comes to it. That is slow, and serves to test the compiler.
    AtOnce,
}

/// Which lanes are active when a trace starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lanes {
    All,
    Some,
}

impl Lanes {
    #[inline(always)]
    pub fn of(wave: &Wave) -> Lanes {
        if wave.exec() == wave.all_lanes {
            Lanes::All
        } else {
            Lanes::Some
        }
    }
}

/// How much an instruction's code may assume. A wave that fails a guard tries it with less.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Speculation {
    /// Values and addresses are like those of the wave that was recorded.
    Patterns,
    /// Addresses lie in one range.
    Ranges,
    Nothing,
}

/// All that a trace may take for granted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site {
    pub pc: u64,
    pub mode: Mode,
    pub machine: Machine,
    pub lanes: Lanes,
    /// Of the first instruction. The others start out with the most.
    pub speculation: Speculation,
}

#[repr(C)]
pub struct Entry {
    /// Null until the trace is compiled. It comes first, where other traces look for it.
    code: AtomicPtr<u8>,
    pub site: Site,
    /// They are numbered from 0.
    pub number: usize,
    arrivals: AtomicU32,
    /// Whether a thread has begun to compile it. If that fails, it stays with the interpreter.
    is_claimed: AtomicBool,
    trace: OnceLock<Trace>,
}

impl Entry {
    #[inline(always)]
    pub fn is_compiled(&self) -> bool {
        !self.code.load(Ordering::Acquire).is_null()
    }
}

/// The traces of one device. An entry stays where it is for as long as they live.
pub struct Traces {
    simd_level: SimdLevel,
    extension: Extension,
    hot_arrivals: u32,
    entries: Mutex<FxHashMap<Site, Arc<Entry>>>,
    count: AtomicU32,
}

impl Traces {
    /// `None` if nothing is to be compiled, or if there is no compiler for this CPU.
    pub fn new(simd_level: SimdLevel, compiling: Compiling) -> Option<Traces> {
        let extension = simd_level.choose([None, Some(Extension::Avx2), Some(Extension::Avx512)]);
        Some(Traces {
            simd_level,
            extension: extension.filter(|_| cfg!(unix))?,
            hot_arrivals: match compiling {
                Compiling::Never => return None,
                Compiling::WhenHot => HOT_ARRIVALS,
                Compiling::AtOnce => 0,
            },
            entries: Mutex::default(),
            count: AtomicU32::new(0),
        })
    }

    pub fn entry(&self, site: Site) -> Arc<Entry> {
        let entries = &mut *self.entries.lock();
        let number = entries.len();
        let new = || {
            Arc::new(Entry {
                code: AtomicPtr::default(),
                site,
                number,
                arrivals: AtomicU32::new(0),
                is_claimed: AtomicBool::new(false),
                trace: OnceLock::new(),
            })
        };
        entries.entry(site).or_insert_with(new).clone()
    }

    /// Counts waves that have come to the entry. Says whether they should go to [`Traces::run`].
    #[inline(always)]
    pub fn is_hot(&self, entry: &Entry, waves: usize) -> bool {
        entry.is_compiled()
            || !entry.is_claimed.load(Ordering::Relaxed)
                && entry.arrivals.fetch_add(waves as u32, Ordering::Relaxed) >= self.hot_arrivals
    }

    /// Runs a wave from the entry for about `instructions`, or until it comes to code that is not
    /// compiled. If the entry's own is not, this wave records its trace. `None` if another does.
    ///
    /// # Safety
    /// The entry must be one of these, and its site must be true of the wave.
    #[inline(always)]
    pub unsafe fn run<'a>(
        &'a self,
        entry: &'a Entry,
        memory: &Memory,
        (context, wave, group): (&mut Context, &mut Wave, &mut Group),
        instructions: u64,
    ) -> Option<Outcome<'a>> {
        let code = entry.code.load(Ordering::Acquire);
        if code.is_null() {
            return self.compile(entry, memory, wave, group);
        }
        // SAFETY: it is the entry's trace, whose exits lead to others of these.
        Some(unsafe { context.run(code, wave, group, instructions) })
    }

    #[cold]
    fn compile(
        &self,
        entry: &Entry,
        memory: &Memory,
        wave: &mut Wave,
        group: &mut Group,
    ) -> Option<Outcome<'_>> {
        if entry.is_claimed.swap(true, Ordering::Relaxed)
            || self.count.fetch_add(1, Ordering::Relaxed) >= MOST_TRACES
        {
            return None;
        }
        let recorder = record::Recorder {
            traces: self,
            simd_level: self.simd_level,
            memory,
            wave,
            group,
        };
        let (trace, outcome) = recorder.record(self.extension, entry.site);
        if let Some(trace) = trace {
            let code = entry.trace.get_or_init(|| trace).code();
            entry.code.store(code.cast_mut(), Ordering::Release);
        }
        Some(outcome)
    }

    /// As [`Traces::entry`].
    pub(super) fn borrow(&self, site: Site) -> &Entry {
        // SAFETY: the table keeps every entry for as long as it lives.
        unsafe { &*Arc::as_ptr(&self.entry(site)) }
    }
}
