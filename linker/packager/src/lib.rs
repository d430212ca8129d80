//! Work on files that are already built: what is in them, whether they will run, and making them
//! smaller.
//!
//! Everything starts from a [`Binary`]. Each job has a file, which adds its method to that type.
//! Inputs can be gigabytes, so they are borrowed rather than copied, and taken a few bundles at a
//! time.
//!
//! This crate is internal to `wavekit`, which exports most of it as `wavekit::binaries`.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod binary;
mod check;
mod compress;
mod contents;
mod disassemble;
mod entry;
mod error;
mod extract;
#[doc(hidden)]
pub mod functions;
mod kernels;
mod names;
mod selection;
mod summary;
mod trim;

pub use binary::{Binary, Bundle, BundleFormat, FileKind};
pub use check::{Finding, FindingKind, Report, Severity, Verdict};
pub use compress::compress;
pub use contents::{EntryKind, Sizes};
pub use disassemble::{Function, Instruction, Listing};
pub use entry::Entry;
pub use error::Error;
pub use kernels::{ArgumentInfo, KernelFilter, KernelInfo};
pub use selection::Selection;
pub use summary::{Summary, TargetSummary};
pub use trim::{TrimOptions, Trimmed};
