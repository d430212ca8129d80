//! Runs AMD GPU machine code on the CPU.
//!
//! The owner maps device memory in [`Memory`] and hands over dispatch packets. Descriptors, arguments and code are all
//! fetched through that table; nothing here knows about files or IR.
//!
//! `dispatch` spreads work-groups over threads, each with a `worker` that takes turns between a group's waves.
//! `translate` turns an instruction, the first time that a worker meets it, into one or more `op`s: a function pointer
//! with its operands. What they compute is in `alu` and `access`, as plain loops over lanes that the compiler
//! vectorises.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

mod access;
mod alu;
mod dispatch;
mod fault;
mod lanes;
mod memory;
mod mode;
mod op;
mod translate;
mod waits;
mod wave;
mod worker;

pub use fault::{Fault, FaultKind, Site};
pub use memory::{Access, Backing, LDS_APERTURE, MapError, Memory, SCRATCH_APERTURE, Unmapped};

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
    pub checks: Checks,
    /// One for each core if `None`.
    pub threads: Option<NonZeroUsize>,
    /// Stops the dispatch once it is set.
    pub cancel: Option<Arc<AtomicBool>>,
    pub deadline: Option<Instant>,
}

/// Mistakes to look for that a GPU would not report. With any of them on, every wave starts with junk in its
/// registers, LDS and scratch, where it would otherwise find what an earlier wave left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checks {
    /// A register that is used before the `s_waitcnt` for its load, or a barrier before the one for an LDS write.
    pub waits: bool,
}

impl Checks {
    pub const NONE: Checks = Checks { waits: false };
    pub const ALL: Checks = Checks { waits: true };
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Instructions executed, counting each once for its whole wave.
    pub wave_instructions: u64,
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
        Ok(Emulator { vectors: Vectors::best(), ..Emulator::portable(processor)? })
    }

    /// An emulator that keeps to the instructions that every CPU of this architecture has.
    pub fn portable(processor: Processor) -> Result<Emulator, Unsupported> {
        check_instruction_set(processor).map_err(Unsupported)?;
        Ok(Emulator {
            processor,
            vectors: Vectors::BASELINE,
            memory: Memory::default(),
            interrupts: None,
            code_version: AtomicU64::new(0),
            idle_workers: Mutex::default(),
        })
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
    pub fn run(&self, dispatch: &Dispatch, options: &Options) -> Result<Stats, Fault> {
        dispatch::run(self, dispatch, options)
    }

    /// Makes later dispatches decode their code again. Call it after writing or unloading code.
    pub fn forget_code(&self) {
        self.code_version.fetch_add(1, Ordering::AcqRel);
    }
}
