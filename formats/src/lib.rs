//! Code objects, metadata, descriptors and bundles.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.
