//! Stands in for AMD's kernel driver, KFD, inside the process of an unmodified ROCm program.
//!
//! `wavekit exec` preloads it. ROCm then talks to it as to the real driver, and the packets that it
//! puts in its queues run on the emulator. So the runtime's own copy and fill kernels run like any
//! other. Only [`Settings`] exists on a system other than Linux with glibc.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod linux;
mod settings;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use linux::{calls, hip};
pub use settings::{MAX_GPUS, Outputs, ProfileBy, Settings};
