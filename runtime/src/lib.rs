//! Devices, buffers, modules and launches.
//!
//! All but `backend::emulated` is written against the `Backend` trait, and so serves any kind of device.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

mod backend;
mod device;
mod enqueue;
mod error;
mod module;
mod services;

pub use backend::{LaunchOptions, Stats};
pub use device::{Buffer, Device};
pub use enqueue::Trace;
pub use error::{Error, Fault};
pub use module::{Arg, Kernel, Module};
pub use wavekit_loader::Grid;
