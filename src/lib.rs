//! Compile, link, bundle and launch AMD GPU kernels, with or without a GPU.
//!
//! ```
//! # #[cfg(feature = "compiler")]
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use wavekit::{Device, Grid, Language, Source};
//!
//! let ir = "
//!     declare i32 @llvm.amdgcn.workitem.id.x()
//!     define amdgpu_kernel void @times(ptr addrspace(1) %out, i32 %factor) {
//!       %id = call i32 @llvm.amdgcn.workitem.id.x()
//!       %product = mul i32 %id, %factor
//!       %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
//!       store i32 %product, ptr addrspace(1) %slot
//!       ret void
//!     }";
//! let device = Device::open("emu:gfx900")?;
//! let module = wavekit::compile(&device, &Source::new("times.ll", Language::Ir, ir)?)?;
//!
//! let out = device.zeros::<u32>(4)?;
//! module.kernel("times")?.launch(Grid::new(&[4])).arg(&out).arg(3u32).run()?;
//! assert_eq!(out.read()?, [0, 3, 6, 9]);
//! # Ok(())
//! # }
//! # #[cfg(not(feature = "compiler"))]
//! # fn main() {}
//! ```
//!
//! # Features
//!
//! With `default-features = false` there are only the loader and the runtime.
//!
//! - `compiler` adds compiling, linking and bundling.
//! - `tools` adds the modules `binaries` and `arrays`.
//! - `cli`, the default, adds both, and the `wavekit` program.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[cfg(all(doctest, feature = "compiler", feature = "tools"))]
#[doc = include_str!("../docs/library.md")]
struct Manual;

#[cfg(feature = "tools")]
pub mod arrays;
#[cfg(feature = "tools")]
pub mod binaries;
#[cfg(feature = "compiler")]
mod build;
#[cfg(feature = "compiler")]
mod embed;

#[cfg(feature = "compiler")]
pub use build::{BuildError, Built, Input, build, build_bundle, build_with, compile};
#[cfg(feature = "compiler")]
pub use embed::{embed, embed_with};
#[cfg(feature = "compiler")]
pub use wavekit_compiler::{Backend, Diagnostic, Language, OptLevel, Options, Source, SourceError};
pub use wavekit_isa::{CodeObjectVersion, Target, TargetError};
pub use wavekit_runtime::{
    Arg, Buffer, CheckFilter, Checks, Device, Error, Event, Fault, FilterError, FilterRule,
    Finding, Grid, Kernel, Launch, LaunchOptions, Module, Profile, Stats, Stream, Trace,
    UnknownCheck, WaveTrace, findings,
};

/// The bytes of the fat binary that the build script has made under this name with `embed`, for
/// [`Device::load`].
#[macro_export]
macro_rules! embedded {
    ($name:literal) => {
        ::core::include_bytes!(::core::concat!(
            ::core::env!("OUT_DIR"),
            "/",
            $name,
            ".hipfb"
        ))
        .as_slice()
    };
}
