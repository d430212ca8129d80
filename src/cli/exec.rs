//! `exec`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use wavekit::{Device, Target};
use wavekit_driver::{MAX_GPUS, Settings};
use wavekit_isa::Generation;

use crate::run::Check;

const LIBRARY: &str = "wavekit-driver";

#[derive(Args)]
pub struct Exec {
    /// The processor to emulate
    #[arg(long, value_name = "TARGET", default_value = "gfx900")]
    arch: Target,
    /// How many GPUs the program finds
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_GPUS)))]
    gpus: u32,
    /// Also look for mistakes that a GPU would let pass, such as a value used before its s_waitcnt
    #[arg(long, value_name = "WHICH")]
    check: Option<Check>,
    /// The emulator's threads for each dispatch [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

impl Exec {
    pub fn execute(self) -> Result<()> {
        // The emulator has the words for a processor that it does not run.
        Device::open(&format!("emu:{}", self.arch))?;
        let processor = self.arch.processor();
        ensure!(processor.generation() >= Generation::Gfx9, "ROCm needs gfx900 or later, so not {processor}");
        if let Some((feature, _)) = self.arch.stated_settings().find(|&(_, is_on)| is_on) {
            bail!("the emulated GPU has {feature} off, so it cannot be a {}", self.arch);
        }
        let settings = Settings { processor, gpus: self.gpus, check: self.check.is_some(), threads: self.threads };
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).env(Settings::VARIABLE, settings.to_string());
        // There are no DMA engines, and on gfx942 ROCr would divide by their number.
        command.env("HSA_ENABLE_SDMA", "0");
        preload(&mut command)?;
        Err(replace_this_process(command)).with_context(|| format!("cannot run {}", self.command[0].display()))
    }
}

fn preload(command: &mut Command) -> Result<()> {
    ensure!(cfg!(preload), "`wavekit exec` needs Linux on x86-64 with glibc, as ROCm does");
    let library = std::env::current_exe()?.with_file_name(LIBRARY);
    ensure!(library.is_file(), "{} is missing; it must be installed beside wavekit", library.display());
    let has = |bytes: &[u8]| library.as_os_str().as_encoded_bytes().iter().any(|byte| bytes.contains(byte));
    ensure!(!has(b":;$"), "{} cannot be preloaded, because its path has a `:`, `;` or `$`", library.display());
    let mut add = |variable: &str, item: OsString| {
        // Behind the others, since a sanitizer's library must come first.
        let mut list = std::env::var_os(variable).unwrap_or_default();
        list.extend((!list.is_empty()).then(|| ":".into()).into_iter().chain([item]));
        command.env(variable, list);
    };
    // A space ends an item of LD_PRELOAD, but not one of LD_LIBRARY_PATH.
    if has(b" ") {
        add("LD_LIBRARY_PATH", library.with_file_name("").into());
        add("LD_PRELOAD", LIBRARY.into());
    } else {
        add("LD_PRELOAD", library.clone().into());
    }
    Ok(())
}

/// With no process in between, output, signals and the exit status need no passing on.
fn replace_this_process(mut command: Command) -> std::io::Error {
    cfg_select! {
        unix => std::os::unix::process::CommandExt::exec(&mut command),
        _ => std::io::ErrorKind::Unsupported.into(),
    }
}
