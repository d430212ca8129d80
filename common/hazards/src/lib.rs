//! Finds the places where machine code does not wait as the hardware needs it to.
//!
//! A GPU does not interlock everything. Code must wait on a counter before it uses what it has loaded, and must keep
//! certain pairs of instructions apart. A [`Wave`] holds those rules, and takes the instructions of one path in turn.
//! [`check`] leads it along every path through a function.
//!
//! This crate shares nothing with the compiler's passes that insert the waits, so that it can judge them.
//!
//! It is internal to `wavekit`, and its interface may change in any release.

#![forbid(unsafe_code)]

mod counters;
mod rules;
mod sgprs;
mod step;
mod walk;
mod wave;
mod windows;

pub use step::Step;
pub use walk::{Entry, Finding, Function, Report, Site, check};
pub use wave::{Hardware, OLDEST_LLVM, Remedy, Violation, Wave};
