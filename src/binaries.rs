//! Work on files that are already built, as `wavekit inspect`, `check`, `extract`, `trim` and
//! `disasm` do.
//!
//! Everything starts from a [`Binary`], which borrows the file's bytes.
//!
//! ```no_run
//! use wavekit::binaries::{Binary, Selection, TrimOptions, Verdict};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let bytes = std::fs::read("librocrand.so")?;
//! let binary = Binary::parse(&bytes)?;
//! if binary.check(Some("gfx1030".parse()?))?.verdict() == Verdict::Runs {
//!     let mut options = TrimOptions::default();
//!     options.selection = Selection::new(["gfx1030"]);
//!     std::fs::write("small.so", binary.trim(&options)?.to_vec())?;
//! }
//! # Ok(())
//! # }
//! ```

pub use wavekit_formats::fat::Label;
pub use wavekit_formats::fat::compressed::{Compression, Version as CompressionVersion};
pub use wavekit_isa::{Occupancy, Resource};
pub use wavekit_packager::{
    ArgumentInfo, Binary, Bundle, BundleFormat, Entry, EntryKind, Error, FileKind, Finding,
    FindingKind, Function, Instruction, KernelFilter, KernelInfo, Listing, Report, Selection,
    Severity, Sizes, Summary, TargetSummary, TrimOptions, Trimmed, Verdict, compress,
};
