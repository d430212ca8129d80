//! The HIP, the targets and the clang that a command line comes to.

use std::ffi::OsString;
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use wavekit::binaries::{Compression, CompressionVersion, compress};
use wavekit::{Device, OptLevel, Options, Target};
use wavekit_compiler::Clang;
use wavekit_compiler::hip::{self, Installation};

use super::command_line::{CommandLine, Sides};
use crate::terminal;

/// hipcc takes its targets from this where the command line has none.
const TARGETS_VARIABLE: &str = "HCC_AMDGPU_TARGET";
const FIRST_WITH_COMPRESSION: [u32; 3] = [6, 2, 0];

pub struct Toolchain<'a> {
    pub line: &'a CommandLine,
    pub hip: Installation,
    /// Finding the GPUs takes time, and a link may not need to.
    targets: OnceLock<Vec<Target>>,
}

impl<'a> Toolchain<'a> {
    pub fn find(line: &'a CommandLine) -> Result<Toolchain<'a>> {
        let hip = Installation::find(line.rocm.as_deref())?;
        ensure!(
            !line.compresses || hip.version >= FIRST_WITH_COMPRESSION,
            "{hip} cannot load a compressed fat binary, as HIP 6.2 and later can"
        );
        Ok(Toolchain {
            line,
            hip,
            targets: OnceLock::new(),
        })
    }

    pub fn targets(&self) -> Result<&[Target]> {
        if let Some(targets) = self.targets.get() {
            return Ok(targets);
        }
        let from_variable = std::env::var(TARGETS_VARIABLE)
            .ok()
            .filter(|list| !list.is_empty());
        let names: Vec<&str> = match &self.line.targets[..] {
            [] => from_variable
                .as_deref()
                .unwrap_or("native")
                .split(',')
                .collect(),
            names => names.iter().map(String::as_str).collect(),
        };
        let mut targets = Vec::new();
        for name in names {
            let named = match name.trim() {
                "native" => native_targets(),
                name => vec![name.parse()?],
            };
            for target in named {
                if !targets.contains(&target) {
                    targets.push(target);
                }
            }
        }
        Ok(self.targets.get_or_init(|| targets))
    }

    /// Those that may suit the targets that are named, the likeliest first. There is at least one.
    pub fn clangs(&self) -> Result<Vec<&'static Clang>> {
        let named = self
            .line
            .targets
            .iter()
            .filter_map(|name| name.parse().ok());
        let mut targets: Vec<Target> = self
            .targets
            .get()
            .cloned()
            .unwrap_or_else(|| named.collect());
        if targets.is_empty() {
            targets.push(Device::DEFAULT_EMULATED_TARGET);
        }
        let options = targets
            .iter()
            .map(|&target| self.device_options(target, None));
        Ok(hip::clangs_for(&options.collect::<Result<Vec<_>>>()?)?)
    }

    /// As in hipcc, device code is optimised unless a flag says otherwise.
    pub fn device_options(&self, target: Target, clang: Option<&'static Clang>) -> Result<Options> {
        let mut options = Options::new(target);
        options.backend = self.line.backend;
        options.array_gaps = self.line.array_gaps;
        options.opt_level = OptLevel::O3;
        options.debug_info = self.has_debug_info();
        options.clang = clang;
        options.code_object_version = match self.line.code_object_version {
            Some(version) => version,
            None => self.hip.code_object_version(target)?,
        };
        options.default_version = None;
        options.clang_arguments = self.hip.arguments();
        // The device's part would be written beside standard output.
        let flags = self
            .line
            .flags
            .iter()
            .filter(|flag| *flag != "-gsplit-dwarf");
        options.clang_arguments.extend(flags.cloned());
        Ok(options)
    }

    /// So is the host's, except in a build for debugging.
    pub fn host_options(&self, clang: &'static Clang) -> Result<Options> {
        let mut options = self.device_options(self.targets()?[0], Some(clang))?;
        if self.has_debug_info() {
            options.opt_level = OptLevel::O0;
        }
        options.clang_arguments = [self.hip.arguments(), self.line.flags.clone()].concat();
        Ok(options)
    }

    fn has_debug_info(&self) -> bool {
        let levels = [
            "-g",
            "-g0",
            "-g1",
            "-g2",
            "-g3",
            "-ggdb",
            "-ggdb3",
            "-gline-tables-only",
        ];
        let last = self
            .line
            .flags
            .iter()
            .rfind(|flag| levels.iter().any(|level| flag == level));
        last.is_some_and(|level| level != "-g0")
    }

    /// clang with the user's flags, for what has no device code.
    pub fn command(&self, clang: &Clang) -> Command {
        let mut command = Command::new(&clang.path);
        command.args(self.flags());
        command
    }

    pub fn flags(&self) -> Vec<OsString> {
        let quiet = vec!["-Wno-unused-command-line-argument".into()];
        [quiet, self.hip.arguments(), self.line.flags.clone()].concat()
    }

    /// The host's side is the one that is shown, unless a flag asks for the other.
    pub fn preprocessor_flags(&self) -> Result<Vec<OsString>> {
        let targets = self.targets()?;
        let is_for_device = self.line.sides == Sides::Device;
        ensure!(
            !is_for_device || targets.len() == 1,
            "the device's side can be preprocessed for only one target at a time"
        );
        let clang = self.clangs()?[0];
        let options = self.device_options(targets[0], Some(clang))?;
        Ok(hip::side_flags(
            clang,
            &options,
            (!is_for_device).then_some(targets),
        ))
    }

    pub fn compress_if_asked(&self, bundle: Vec<u8>) -> Result<Vec<u8>> {
        if !self.line.compresses {
            return Ok(bundle);
        }
        let compression = Compression {
            version: CompressionVersion::V2,
            level: self
                .line
                .compression_level
                .unwrap_or(Compression::DEFAULT_LEVEL),
        };
        Ok(compress(&bundle, compression)?)
    }
}

/// Those of this machine's GPUs. With none, it is the one that `exec` emulates by default.
fn native_targets() -> Vec<Target> {
    let count = Device::first_gpu().map_or(0, |_| Device::gpu_count().unwrap_or(0));
    let gpus = (0..count).filter_map(|index| Device::open(&format!("hip:{index}")).ok());
    let targets: Vec<Target> = gpus
        .map(|gpu| Target::new(gpu.target().processor()))
        .collect();
    if !targets.is_empty() {
        return targets;
    }
    let emulated = Device::DEFAULT_EMULATED_TARGET;
    terminal::note(&format!(
        "note: there is no GPU, so this is built for {emulated}, which `wavekit exec` emulates; --offload-arch names another"
    ));
    vec![emulated]
}
