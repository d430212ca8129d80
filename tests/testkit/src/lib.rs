//! What the tests share: the outside programs and files that judge us, and a harness that knows
//! which are missing.
//!
//! A test file that needs a judge sets `harness = false` in its manifest and has a `main` like
//! this:
//!
//! ```no_run
//! use wavekit_testkit::{LLVM_MC, Suite, run_with_input};
//!
//! let mut suite = Suite::default();
//! suite.test("nop", &[LLVM_MC], || {
//!     let listing = run_with_input(LLVM_MC.command().args(["-triple=amdgcn", "-show-encoding"]), b"s_nop 0");
//!     assert!(listing.contains("[0x00,0x00,0x80,0xbf]"));
//! });
//! suite.run();
//! ```

#![forbid(unsafe_code)]

mod llc_judge;
mod random;
mod rocm;
mod scratch;
mod suite;
mod tool;

pub use llc_judge::{LLC_JUDGE, Verdict, judge_with_llc};
pub use random::Random;
pub use rocm::*;
pub use scratch::Scratch;
pub use suite::Suite;
pub use tool::*;
