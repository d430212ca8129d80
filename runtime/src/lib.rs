//! Devices, buffers, modules and launches.
//!
//! All but `backend::emulated` is written against the `Backend` trait, and so serves any kind of device.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

mod backend;
mod buffer;
mod device;
mod enqueue;
mod error;
mod launch;
mod module;
mod printf;
mod services;
mod stream;

pub use backend::{LaunchOptions, Stats};
pub use buffer::Buffer;
pub use device::Device;
pub use enqueue::Trace;
pub use error::{Error, Fault};
pub use launch::{Arg, Launch};
pub use module::{Kernel, Module};
pub use stream::{Event, Stream};
pub use wavekit_loader::Grid;
