//! Runs AMD GPU machine code on the CPU.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.
