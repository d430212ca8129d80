//! Devices, buffers and launches.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.
