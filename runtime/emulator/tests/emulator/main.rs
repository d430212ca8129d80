//! Runs assembled snippets. The expected values come from the host's own arithmetic or from AMD's
//! manuals.

mod alignment;
mod arithmetic;
mod arrays;
mod coverage;
mod dispatch;
mod faults;
mod fills;
mod floats;
mod footprints;
mod formatted;
mod idioms;
mod lanes;
mod memory;
mod micro_ops;
mod races;
mod ranges;
mod rig;
mod shortcuts;
mod shuffles;
mod small_floats;
mod waits;
