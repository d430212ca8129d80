//! Stands in for AMD's kernel driver, KFD, inside the process of an unmodified ROCm program.
//!
//! `calls` takes over the functions of libc and libdrm through which ROCm reaches the driver. `topology` is what it
//! then finds under `/sys`, and `kfd` answers its ioctls. Each hardware queue is a thread in `queue` that hands the
//! dispatch packets to the emulator, so the runtime's own copy and fill kernels run like any other. `rocm` wraps
//! a few functions of the runtime itself.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

// Not in a `cfg_select!`, where rustfmt would not find them.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub mod calls;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod kfd;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod queue;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod report;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod rocm;
mod settings;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod topology;

pub use settings::{MAX_GPUS, Settings};
