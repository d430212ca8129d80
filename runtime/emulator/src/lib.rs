//! Runs AMD GPU machine code on the CPU.
//!
//! The owner maps device memory in [`Memory`] and hands over dispatch packets. Descriptors, arguments and code are all
//! fetched through that table; nothing here knows about files or IR.
//!
//! `dispatch` spreads work-groups over threads, each with a `worker` that runs a group's waves.
//! `translate` turns an instruction, the first time that a worker meets it, into one or more `op`s: a function pointer
//! with its operands. What they compute is in `alu` and `access`, as plain loops over lanes that the compiler
//! vectorises. `watch` has the checks, the profile and the trace, and takes no part in a dispatch that wants none.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

mod access;
mod alu;
mod broadcast;
mod checks;
mod contents;
mod dispatch;
mod fault;
mod headroom;
mod lanes;
mod memory;
mod mode;
mod op;
mod order;
mod start;
mod translate;
mod watch;
mod wave;
mod worker;

pub use checks::{BarrierRule, Checks, Conventions, Copied, Earlier, Finding, Place, UnknownCheck};
pub use contents::{Contents, Part};
pub use fault::{Fault, FaultKind, Site};
pub use memory::{Access, Backing, LDS_APERTURE, MapError, Memory, SCRATCH_APERTURE, Unmapped};
pub use watch::{Traced, WaveTrace};

use op::Vectors;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;
use wavekit_isa::{Processor, UnknownInstructionSet, check_instruction_set};
use worker::Worker;

/// The emulator cannot run this processor's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the emulator cannot be a {}: {}", .0.0.name(), .0)]
pub struct Unsupported(UnknownInstructionSet);

/// What a queue tells a kernel beyond its packet.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dispatch {
    /// Where the 64-byte kernel dispatch packet lies in device memory.
    pub packet_address: u64,
    pub queue_address: u64,
    pub id: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// With SRAM ECC, a load into one half of a register clears the other half.
    pub has_sramecc: bool,
    pub checks: Checks,
    pub conventions: Conventions,
    /// Shuffles the groups, and the turns of their waves.
    pub seed: Option<u64>,
    pub profile: bool,
    pub trace: Option<WaveTrace>,
    /// One for each core if `None`. A seed or the check for races keeps to one, until a group waits for another.
    pub threads: Option<NonZeroUsize>,
    /// Stops the dispatch once it is set.
    pub cancel: Option<Arc<AtomicBool>>,
    pub deadline: Option<Instant>,
}

/// What became of a dispatch.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// What ended it early. Findings do not.
    pub fault: Option<Fault>,
    pub findings: Vec<Finding>,
    /// Instructions executed, counting each once for its whole wave.
    pub wave_instructions: u64,
    /// If a profile was asked for. An instruction comes once for each thread that ran it.
    pub usage: Vec<Usage>,
}

/// How much one instruction ran.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Usage {
    pub pc: u64,
    pub instruction: String,
    pub executed: u64,
    /// Summed over its executions. Both are 0 for an instruction that has no lanes.
    pub active_lanes: u64,
    pub lanes: u64,
}

impl Usage {
    fn new(pc: u64, instruction: String) -> Usage {
        Usage { pc, instruction, executed: 0, active_lanes: 0, lanes: 0 }
    }
}

/// Hears the value of M0 whenever a wave interrupts the host.
pub type Interrupts = Arc<dyn Fn(u32) + Send + Sync>;

/// One emulated GPU. Several dispatches may run on it at once.
pub struct Emulator {
    processor: Processor,
    vectors: Vectors,
    memory: Memory,
    interrupts: Option<Interrupts>,
    /// Goes up whenever decoded code must be dropped.
    code_version: AtomicU64,
    /// Kept between dispatches for their decoded code and their buffers.
    idle_workers: Mutex<Vec<Worker>>,
}

impl Emulator {
    pub fn new(processor: Processor) -> Result<Emulator, Unsupported> {
        Ok(Emulator::variants(processor)?.last().expect("every CPU has its baseline"))
    }

    /// One for each kind of vector instructions that this CPU has, the widest last.
    pub fn variants(processor: Processor) -> Result<impl Iterator<Item = Emulator>, Unsupported> {
        check_instruction_set(processor).map_err(Unsupported)?;
        Ok(Vectors::available().map(move |vectors| Emulator {
            processor,
            vectors,
            memory: Memory::default(),
            interrupts: None,
            code_version: AtomicU64::new(0),
            idle_workers: Mutex::default(),
        }))
    }

    /// Otherwise an interrupt goes unheard, as on a GPU when nobody waits for one.
    pub fn with_interrupts(self, interrupts: Interrupts) -> Emulator {
        Emulator { interrupts: Some(interrupts), idle_workers: Mutex::default(), ..self }
    }

    pub fn supports(processor: Processor) -> bool {
        check_instruction_set(processor).is_ok()
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Runs one dispatch to its end, or to its first fault.
    ///
    /// LDS and scratch belong to the emulator, which sizes them from the packet. The packet's completion signal is
    /// left to the caller.
    pub fn run(&self, dispatch: &Dispatch, options: &Options) -> Outcome {
        dispatch::run(self, dispatch, options)
    }

    /// Makes later dispatches decode their code again. Call it after writing or unloading code.
    pub fn forget_code(&self) {
        self.code_version.fetch_add(1, Ordering::AcqRel);
    }
}
