//! Finds the places where machine code does not wait as the hardware needs it to.
//!
//! A GPU does not interlock everything. Code must wait on a counter before it uses what it has
//! loaded, and must keep certain pairs of instructions apart. A [`Wave`] holds those rules, and
//! takes the instructions of one path in turn. [`check`] leads it along every path through a
//! function.
//!
//! The facts come from `wavekit-isa`, as the compiler's do. But no logic is shared with the passes
//! that insert the waits, so that this can judge them.

mod aged;
mod comparisons;
mod counters;
mod first_lane;
mod hardware;
mod lds;
mod listing;
mod rule;
mod rules;
mod sgprs;
mod step;
mod violation;
mod walk;
mod wave;
mod windows;

pub use hardware::Hardware;
pub use step::Step;
pub use violation::{OLDEST_LLVM, Remedy, Violation};
pub use walk::{Entry, Finding, Function, Report, Site, check};
pub use wave::Wave;
