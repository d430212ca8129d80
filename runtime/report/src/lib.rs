//! Puts what the emulator saw in the terms of the source: names, lines and arguments.
//!
//! The emulator knows only addresses. A [`Symbolizer`] knows one loaded code object, and an
//! [`Explainer`] one launch of it. Together they make a [`Finding`], which is still data, and
//! `render` puts that into words. The runtime and the driver share all this, so that a report reads
//! the same from both.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![forbid(unsafe_code)]

mod addresses;
mod arrays;
mod conventions;
mod escape;
mod explain;
mod export;
mod filter;
mod finding;
mod heap;
mod host;
mod launch_trace;
mod lines;
mod names;
mod profile;
mod render;
pub mod streams;
mod symbolizer;
mod trace;
mod variables;

pub use conventions::HEAP_TABLE_BYTES;
pub use escape::{escape_controls, escape_json_controls};
pub use explain::Explainer;
pub use export::Format;
pub use filter::{CheckFilter, FilterError, FilterRule};
pub use finding::{Finding, InArray, Parameter, Place, Site};
pub use heap::Heap;
pub use host::{HostFrame, HostStack};
pub use launch_trace::Trace;
pub use names::shortened;
pub use profile::Profile;
pub use symbolizer::Symbolizer;
pub use trace::WaveTrace;
pub use wavekit_formats::demangle::demangled;
