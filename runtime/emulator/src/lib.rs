//! Runs AMD GPU machine code on the CPU.
//!
//! The owner maps device memory in [`Memory`] and hands over dispatch packets. Descriptors,
//! arguments and code are all fetched through that table; nothing here knows about files or IR.
//!
//! Code passes through three forms:
//!
//! ```text
//! machine words --decode--> Inst --translate--> Uop --bind--> Op, which runs
//! ```
//!
//! Each module uses only those above it:
//!
//! | Module | Job |
//! |---|---|
//! | `fault` | Why a dispatch stops early |
//! | `memory` | The table of device memory |
//! | `state` | The registers of a wave |
//! | [`uop`] | Micro-ops, as data that prints |
//! | `execute` | A function for each micro-op |
//! | `translate` | From instructions to micro-ops |
//! | `jit` | From hot micro-ops to the CPU's own code |
//! | `launch` | Groups, waves and threads, and the `Observer` trait |
//! | `checks` | The observer that finds mistakes, and makes the profile and the trace |
//! | `emulator` | The interface, which joins `launch` and `checks` |
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

mod checks;
mod emulator;
mod execute;
mod fault;
mod jit;
mod launch;
mod memory;
mod state;
mod translate;
pub mod uop;

pub use checks::{
    Absence, AccessKind, AddressSpace, Allocator, Array, BarrierRule, Change, Checks, Conflict,
    Conventions, Copied, Counting, Earlier, Extent, Finding, Footprint, Layout, Mistake, Place,
    Sink, Touch, Traced, UnknownCheck, Usage, WaveTrace,
};
pub use emulator::{Emulator, Options, Outcome, Unsupported};
pub use execute::Interrupts;
pub use fault::{Fault, FaultKind, Site};
pub use jit::Compiling;
pub use launch::Dispatch;
pub use memory::{
    Access, Backing, Contents, LDS_APERTURE, MapError, Memory, Part, SCRATCH_APERTURE, Unmapped,
};
