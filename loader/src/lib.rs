//! Chooses, relocates and prepares code objects.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.
