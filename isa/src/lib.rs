//! AMD GPU processors and instructions.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

mod processor;
mod target;

pub use processor::{Generation, Processor};
pub use target::{CodeObjectVersion, Fit, Misfit, Setting, Target, TargetError};
