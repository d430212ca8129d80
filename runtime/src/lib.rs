//! Devices, buffers, modules and launches.
//!
//! All outside `backend` is written against its traits, and so serves the emulator and HIP alike.
//!
//! Each handle has a file, which also holds the methods of earlier handles that make it. So
//! `Device::zeros` is in `buffer`, and `Module::kernel` in `kernel`.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![warn(missing_docs)]

mod argument;
mod backend;
mod buffer;
mod device;
mod enqueue;
mod error;
#[doc(hidden)]
pub mod hosted;
mod kernel;
mod launch;
mod module;
mod number;
mod options;
mod ordering;
mod printf;
mod stream;
mod timeline;

pub use argument::Arg;
pub use buffer::Buffer;
pub use device::Device;
pub use error::{Error, Fault};
pub use kernel::Kernel;
pub use launch::Launch;
pub use module::Module;
pub use options::{LaunchOptions, Stats};
pub use stream::{Event, Stream};
pub use wavekit_emulator::{Checks, UnknownCheck};
pub use wavekit_loader::Grid;
pub use wavekit_report::{
    CheckFilter, FilterError, FilterRule, Finding, Profile, Trace, WaveTrace,
};

/// The parts of a [`Finding`], and the formats for files of them.
pub mod findings {
    pub use wavekit_emulator::{Absence, AccessKind, AddressSpace, Mistake, Sink};
    pub use wavekit_report::{Format, InArray, Parameter, Place, Site};
}
