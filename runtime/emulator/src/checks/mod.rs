//! The observer that looks for mistakes, counts instructions for the profile, and traces a wave.
//!
//! [`Checker`] hands each instruction and each memory access to the checks that are switched on.
//! They only look: a kernel computes the same with them. What they find is data, as a [`Finding`],
//! and is put into words elsewhere.

mod alignment;
mod allocator;
mod barriers;
mod batches;
mod bounds;
mod checker;
mod dataflow;
mod facts;
mod fills;
mod finding;
mod plan;
mod polling;
mod races;
mod reporter;
mod selection;
mod shadow;
mod shuffles;
mod timing;
mod trace;
mod twins;
mod uninit;
mod waits;

pub use allocator::Allocator;
pub use checker::Checker;
pub use facts::InstFacts;
pub use finding::{
    Absence, AccessKind, AddressSpace, Copied, Earlier, Finding, Mistake, Place, Sink,
};
pub use plan::{Counting, Plan, Usage};
pub use races::{Conflict, Extent, Footprint, Touch};
pub use selection::{Array, BarrierRule, Checks, Conventions, Layout, UnknownCheck};
pub use timing::States;
pub use trace::{Change, Traced, WaveTrace};
