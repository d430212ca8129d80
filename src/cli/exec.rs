//! `exec`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;
use wavekit::{Device, Target};
use wavekit_driver::{MAX_GPUS, Outputs, Settings};
use wavekit_isa::{Generation, Setting};

use crate::emulation::{Emulation, ProfileBy};
use crate::files;

const LIBRARY: &str = "wavekit-driver";

#[derive(Args)]
pub struct Exec {
    /// The processor to emulate
    #[arg(long, value_name = "TARGET", default_value_t = Device::DEFAULT_EMULATED_TARGET.to_string())]
    arch: String,
    /// How many GPUs the program finds
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_GPUS)))]
    gpus: u32,
    /// Write the time and counts of the launches as JSON, in all and for each kernel
    #[arg(long, value_name = "PATH")]
    stats: Option<PathBuf>,
    /// Write the launches in the Chrome trace format that Perfetto opens
    #[arg(long, value_name = "PATH")]
    trace: Option<PathBuf>,
    /// At the end, write how much each source line or instruction ran to standard error [default:
    /// lines, if built with -g]
    #[arg(long, value_name = "BY", require_equals = true)]
    profile: Option<Option<ProfileBy>>,
    /// Estimate the cycles that each wave would take alone, for --stats and --profile
    #[arg(long)]
    cycles: bool,
    #[command(flatten)]
    emulation: Emulation,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

impl Exec {
    pub fn execute(self) -> Result<()> {
        let target: Target = self.arch.parse()?;
        // This refuses a processor that the emulator does not run.
        Device::open(&format!("emu:{target}"))?;
        let processor = target.processor();
        ensure!(
            processor.generation() >= Generation::Gfx9,
            "ROCm needs gfx900 or later, so not {processor}"
        );
        ensure!(
            target.xnack() != Setting::On,
            "the emulated GPU has xnack off, so it cannot be a {target}"
        );
        // AMD's products have it on wherever the processor supports it.
        let has_sramecc = processor.supports_sramecc() && target.sramecc() != Setting::Off;
        let Emulation { seed, threads, .. } = self.emulation;
        let settings = Settings {
            target: Target::new(processor),
            has_sramecc,
            gpus: self.gpus,
            checks: self.emulation.checks(),
            filter: self.emulation.filter()?,
            seed,
            threads,
            profile: self.profile.map(|by| match by {
                Some(ProfileBy::Lines) => wavekit_driver::ProfileBy::Lines,
                Some(ProfileBy::Instructions) => wavekit_driver::ProfileBy::Instructions,
                None => wavekit_driver::ProfileBy::Default,
            }),
            cycles: self.cycles,
            outputs: self.start_outputs()?,
        };
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .env(Settings::VARIABLE, settings.to_text()?);
        // There are no DMA engines, and on gfx942 ROCr would divide by their number.
        command.env("HSA_ENABLE_SDMA", "0");
        // HIP 7 would take the memory of `hipMallocAsync` from the virtual memory API, without
        // asking if there is one.
        command.env("DEBUG_HIP_MEM_POOL_VMHEAP", "0");
        if settings.watches() {
            // Otherwise ROCr carves small buffers out of one block, where the driver cannot tell
            // them apart.
            command.env("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1");
        }
        preload(&mut command)?;
        Err(replace_this_process(command))
            .with_context(|| format!("cannot run {}", self.command[0].display()))
    }

    /// Writes each file as it is before any launch. The program's processes add to them.
    fn start_outputs(&self) -> Result<Outputs> {
        let Emulation {
            findings_json,
            findings_sarif,
            check_filter,
            ..
        } = &self.emulation;
        let paths = [findings_json, findings_sarif, &self.stats, &self.trace];
        let inputs = [&[PathBuf::from(&self.command[0])], &check_filter[..]].concat();
        for (index, path) in paths.iter().enumerate() {
            let Some(path) = path else { continue };
            files::refuse_to_overwrite(path, &inputs)?;
            ensure!(
                !files::is_stream(path)
                    && path != Path::new("/dev/stdout")
                    && (path.is_file() || !path.exists()),
                "{}: `exec` writes only to ordinary files, since several processes may add to them",
                path.display()
            );
            ensure!(
                paths[..index]
                    .iter()
                    .all(|earlier| earlier.as_ref() != Some(path)),
                "{} is given for two outputs",
                path.display()
            );
        }
        self.emulation.write_findings(&[])?;
        let stats =
            json!({ "seconds": 0.0, "dispatches": 0, "wave_instructions": 0, "kernels": {} });
        let trace = json!({ "displayTimeUnit": "ns", "traceEvents": [] });
        for (path, empty) in [(&self.stats, stats), (&self.trace, trace)] {
            if let Some(path) = path {
                files::write(path, format!("{empty:#}\n").as_bytes())?;
            }
        }
        // The program may change its folder.
        let [findings_json, findings_sarif, stats, trace] =
            paths.map(|path| path.as_deref().map(Path::canonicalize).transpose());
        let has_findings = self.emulation.findings_files().next().is_some();
        Ok(Outputs {
            findings_json: findings_json?,
            findings_sarif: findings_sarif?,
            root: if has_findings {
                std::env::current_dir()?
            } else {
                PathBuf::new()
            },
            stats: stats?,
            trace: trace?,
        })
    }
}

pub fn library() -> Result<PathBuf> {
    ensure!(
        cfg!(preload),
        "`wavekit exec` needs Linux on x86-64 with glibc, as ROCm does"
    );
    let library = std::env::current_exe()?.with_file_name(LIBRARY);
    ensure!(
        library.is_file(),
        "{} is missing; it must be installed beside wavekit",
        library.display()
    );
    Ok(library)
}

fn preload(command: &mut Command) -> Result<()> {
    let library = library()?;
    let has = |bytes: &[u8]| {
        library
            .as_os_str()
            .as_encoded_bytes()
            .iter()
            .any(|byte| bytes.contains(byte))
    };
    ensure!(
        !has(b":;$"),
        "{} cannot be preloaded, because its path has a `:`, `;` or `$`",
        library.display()
    );
    let mut add = |variable: &str, item: OsString| {
        // Behind the others, since a sanitizer's library must come first.
        let mut list = std::env::var_os(variable).unwrap_or_default();
        list.extend(
            (!list.is_empty())
                .then(|| ":".into())
                .into_iter()
                .chain([item]),
        );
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
