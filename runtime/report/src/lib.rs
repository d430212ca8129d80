//! Puts what the emulator saw in the terms of the source: names, lines and arguments.
//!
//! The emulator knows only addresses. A [`Guide`] knows one loaded code object, and an [`Explainer`] one launch of it.
//! The runtime and the driver share these, so that a report reads the same from both.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![forbid(unsafe_code)]

mod addresses;
mod conventions;
mod explain;
mod guide;
mod lines;
mod names;
mod profile;
mod trace;

pub use conventions::HEAP_TABLE_BYTES;
pub use explain::{Explainer, Finding};
pub use guide::Guide;
pub use names::{harmless, harmless_json};
pub use profile::Profile;
pub use trace::WaveTrace;
pub use wavekit_formats::demangle::demangled;

/// No lock here guards a state that a panic could leave half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
