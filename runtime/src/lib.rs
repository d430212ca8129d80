//! Devices, buffers, modules and launches.
//!
//! All outside `backend` is written against its traits, and so serves the emulator and HIP alike.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![warn(missing_docs)]

mod backend;
mod buffer;
mod device;
mod enqueue;
mod error;
mod launch;
mod module;
mod number;
mod printf;
mod stream;

pub use backend::{LaunchOptions, Stats};
pub use buffer::Buffer;
pub use device::Device;
pub use enqueue::Trace;
pub use error::{Error, Fault};
pub use launch::{Arg, Launch};
pub use module::{Kernel, Module};
pub use stream::{Event, Stream};
pub use wavekit_emulator::{Checks, UnknownCheck};
pub use wavekit_loader::Grid;
pub use wavekit_report::{Finding, Profile, WaveTrace};

/// No lock here guards a state that a panic could leave half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
