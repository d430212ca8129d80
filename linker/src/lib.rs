//! Objects to a code object.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.
