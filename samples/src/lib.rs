//! What the samples share: the choice of device, code generator and checks, which they take from
//! the environment.

#![forbid(unsafe_code)]

use anyhow::{Result, bail};
use wavekit::{Backend, Device, Input, LaunchOptions, Module, Options, Source, Target};

/// The device that `WAVEKIT_DEVICE` names, by default the first GPU, or else the emulator.
pub fn device() -> Result<Device> {
    Ok(match std::env::var("WAVEKIT_DEVICE") {
        Ok(name) => Device::open(&name)?,
        Err(_) => Device::first_gpu().map_or_else(|| Device::open("emu"), Ok)?,
    })
}

/// The options for `target`, with the code generator that `WAVEKIT_BACKEND` names, if it does.
pub fn options(target: Target) -> Result<Options> {
    let mut options = Options::new(target);
    options.backend = match std::env::var("WAVEKIT_BACKEND").ok().as_deref() {
        None => None,
        Some("native") => Some(Backend::Native),
        Some("llvm") => Some(Backend::Llvm),
        Some(other) => bail!("WAVEKIT_BACKEND is `{other}`, but must be `native` or `llvm`"),
    };
    Ok(options)
}

/// Options for a launch with the checks that `WAVEKIT_CHECK` names, if it does.
pub fn checks() -> Result<LaunchOptions> {
    let mut options = LaunchOptions::default();
    if let Ok(names) = std::env::var("WAVEKIT_CHECK") {
        options.checks = names.parse()?;
    }
    Ok(options)
}

/// Like `wavekit::compile`, with those options.
pub fn load(device: &Device, source: &Source) -> Result<Module> {
    Ok(
        device
            .load(&wavekit::build(&[Input::Source(source)], &options(device.target())?)?.bytes)?,
    )
}

/// A number that looks random, and is the same in every run.
pub fn scatter(index: u32) -> u32 {
    (0..3)
        .fold(index, |bits, _| {
            (bits ^ (bits >> 15)).wrapping_mul(0x9e37_79b1)
        })
        .rotate_left(16)
}
