//! Reads finished machine code, whatever wrote it. It knows no compiler.
//!
//! - [`cycles`] estimates how long a wave takes to run it.
//! - [`hazards`] finds the places where the code does not wait as the hardware needs it to.
//! - [`usage`] finds the registers and the stack that a kernel needs, with all that it calls.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![forbid(unsafe_code)]

pub mod cycles;
pub mod hazards;
pub mod usage;
