//! Compiles hot code to the CPU's own, where that has AVX2 or AVX-512.
//!
//! The unit is a *trace*: the path that one wave takes from some place until it jumps back, waits
//! or ends. That wave runs in the interpreter while the trace is recorded, so the compiler sees
//! which way it branches, whether all its lanes are active, and what pattern its addresses have.
//! The code assumes as much of later waves, and leaves the trace where one differs.
//!
//! | Module | Job |
//! |---|---|
//! | `entry` | The places where traces start, which all threads share |
//! | `record` | Follows a wave, and hands each micro-op to `lower` |
//! | `lower` | From micro-ops to the nodes of `ir`, by way of `builder` |
//! | `liveness` | Finds the registers that matter beyond an exit |
//! | `dead` | Removes what has no effect |
//! | `x86` | Chooses instructions and registers |
//! | `context` | Calls a trace, and is called back by it |
//!
//! Only common micro-ops are compiled. For any other, the trace calls the interpreter's function.

mod builder;
mod context;
mod dead;
mod entry;
mod ir;
mod liveness;
mod lower;
mod record;
mod x86;

pub use context::{Context, Outcome};
pub use entry::{Compiling, Entry, Lanes, Site, Speculation, Traces};
