//! Compiles one HIP source, for the host and for each target at once.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use wavekit::{BuildError, Input, Language, Options, Source, Target};
use wavekit_compiler::hip::{self, Host, Pending};
use wavekit_compiler::{Clang, Emit, Header, Output};

use super::command_line::{CommandLine, Sides, Stage};
use super::toolchain::Toolchain;
use crate::{dependencies, files, terminal};

pub struct Compiled {
    pub bytes: Vec<u8>,
    pub headers: BTreeSet<Header>,
    pub clang: &'static Clang,
}

/// The device's side, and what its compilers had to say.
#[derive(Default)]
struct DeviceSide {
    /// With `-fgpu-rdc`.
    pieces: Vec<(Target, Vec<u8>)>,
    fat_binary: Vec<u8>,
    warnings: Vec<String>,
    headers: Vec<Header>,
    launches: bool,
}

/// `output` is where the caller will write the result, if it will.
pub fn compile(toolchain: &Toolchain, path: &Path, output: Option<&Path>) -> Result<Compiled> {
    toolchain.targets()?;
    let unit = Unit {
        toolchain,
        source: &read(path)?,
        output,
        // One source may be part of a program twice, with other flags.
        id: hip::unit_flag(
            [path.canonicalize().unwrap_or_default().into_os_string()]
                .iter()
                .chain(&toolchain.line.flags),
        ),
    };
    // Only trying tells whether a clang knows a processor.
    let clangs = toolchain.clangs()?;
    let (last, likelier) = clangs.split_last().expect("there is at least one");
    for clang in likelier {
        match unit.compile_with(clang) {
            Err(error) if is_refusal_of_target(&error) => {}
            result => return result,
        }
    }
    unit.compile_with(last)
}

/// A C compiler takes an empty file.
fn read(path: &Path) -> Result<Source> {
    let file = files::read(path)?;
    Ok(match path.is_file() && !file.bytes.is_empty() {
        true => Source::read_as(path, Language::Hip)?,
        false => Source::new(file.name, Language::Hip, [&file.bytes[..], b"\n"].concat())?,
    })
}

fn is_refusal_of_target(error: &anyhow::Error) -> bool {
    matches!(
        error.downcast_ref(),
        Some(wavekit_compiler::Error::Toolchain(_))
    ) || error
        .downcast_ref()
        .is_some_and(BuildError::is_of_toolchain)
}

struct Unit<'a> {
    toolchain: &'a Toolchain<'a>,
    source: &'a Source,
    output: Option<&'a Path>,
    id: String,
}

impl Unit<'_> {
    fn line(&self) -> &CommandLine {
        self.toolchain.line
    }

    fn compile_with(&self, clang: &'static Clang) -> Result<Compiled> {
        let (bytes, device, host) = match self.line().sides {
            Sides::Device => {
                let mut device = self.device_alone(clang)?;
                (
                    std::mem::take(&mut device.fat_binary),
                    device,
                    Output::default(),
                )
            }
            Sides::Host => {
                let mut host = self.host(clang, None, false)?;
                (std::mem::take(&mut host.bytes), DeviceSide::default(), host)
            }
            Sides::Both => {
                let (device, host) = self.both(clang)?;
                (self.join(clang, &device, &host.bytes)?, device, host)
            }
        };
        show_once(device.warnings.iter().chain([&host.warnings]));
        Ok(Compiled {
            bytes,
            headers: device.headers.into_iter().chain(host.headers).collect(),
            clang,
        })
    }

    /// clang reads the fat binary last, so the host's side need not wait for it to start.
    fn both(&self, clang: &'static Clang) -> Result<(DeviceSide, Output)> {
        let pending = Pending::default();
        let fat_binary = (!self.line().is_relocatable).then_some(&pending);
        let (device, host) = std::thread::scope(|scope| {
            let host = scope.spawn(|| self.host(clang, fat_binary, false));
            let device = self.device(clang);
            pending.set(
                device
                    .as_ref()
                    .map_or(Vec::new(), |device| device.fat_binary.clone()),
            );
            (device, host.join().expect("compiling does not panic"))
        });
        let device = device?;
        let host = host?;
        // The launches may be hidden from the host by the preprocessor.
        match device.launches && !host.launches {
            true => Ok((device, self.host(clang, fat_binary, true)?)),
            false => Ok((device, host)),
        }
    }

    fn host(
        &self,
        clang: &'static Clang,
        fat_binary: Option<&Pending>,
        launches: bool,
    ) -> Result<Output> {
        let mut options = self.toolchain.host_options(clang)?;
        options.emit = self.emit();
        options.clang_arguments.push(self.id.clone().into());
        if self.line().is_relocatable {
            options.clang_arguments.push(hip::RELOCATABLE.into());
        }
        let host = Host {
            targets: self.toolchain.targets()?.to_vec(),
            fat_binary: fat_binary.cloned(),
            // clang names its further files after this one.
            output: (self
                .output
                .filter(|_| hip::has_side_effects(&self.line().flags)))
            .filter(|output| !files::is_stream(output) && !output.starts_with("/dev"))
            .map(Path::to_owned),
        };
        Ok(hip::compile_host(self.source, &options, &host, launches)?)
    }

    fn emit(&self) -> Emit {
        match (self.line().stage == Stage::Assembly, self.line().emits_ir) {
            (true, true) => Emit::Ir,
            (true, false) => Emit::Assembly,
            (false, true) => Emit::Bitcode,
            (false, false) => Emit::Object,
        }
    }

    fn targets(&self, clang: &'static Clang) -> Result<Vec<Options>> {
        let options = |&target: &Target| {
            let mut options = self.toolchain.device_options(target, Some(clang))?;
            options.clang_arguments.push(self.id.clone().into());
            Ok(options)
        };
        self.toolchain.targets()?.iter().map(options).collect()
    }

    fn device(&self, clang: &'static Clang) -> Result<DeviceSide> {
        let targets = self.targets(clang)?;
        if !self.line().is_relocatable {
            let built = wavekit::build_bundle(&[Input::Source(self.source)], &targets)?;
            return Ok(DeviceSide {
                fat_binary: self.toolchain.compress_if_asked(built.bytes)?,
                warnings: built.warnings,
                headers: built.headers,
                launches: built.launches,
                pieces: Vec::new(),
            });
        }
        let outputs = targets
            .par_iter()
            .map(|options| hip::compile_relocatable(self.source, options));
        let mut device = DeviceSide::default();
        for (options, output) in targets.iter().zip(outputs.collect::<Vec<_>>()) {
            let output = output?;
            device.pieces.push((options.target, output.bytes));
            device.warnings.push(output.warnings);
            device.headers.extend(output.headers);
            device.launches |= output.launches;
        }
        Ok(device)
    }

    /// The result stands where the fat binary would.
    fn device_alone(&self, clang: &'static Clang) -> Result<DeviceSide> {
        let line = self.line();
        let emit = self.emit();
        if emit == Emit::Object && !line.is_relocatable && !line.omits_bundle {
            return self.device(clang);
        }
        let mut targets = self.targets(clang)?;
        ensure!(
            targets.len() == 1,
            "only a fat binary can hold {} targets",
            targets.len()
        );
        let mut options = targets.remove(0);
        options.emit = emit;
        let output = match emit {
            Emit::Object | Emit::Bitcode if line.is_relocatable => {
                hip::compile_relocatable(self.source, &options)?
            }
            Emit::Object => {
                let built = wavekit::build(&[Input::Source(self.source)], &options)?;
                return Ok(DeviceSide {
                    fat_binary: built.bytes,
                    warnings: built.warnings,
                    headers: built.headers,
                    ..DeviceSide::default()
                });
            }
            _ => {
                // Only clang writes bitcode.
                options.backend = options.backend.filter(|_| emit != Emit::Bitcode);
                wavekit_compiler::compile(self.source, &options)?
            }
        };
        Ok(DeviceSide {
            fat_binary: output.bytes,
            warnings: vec![output.warnings],
            headers: output.headers,
            ..DeviceSide::default()
        })
    }

    fn join(&self, clang: &Clang, device: &DeviceSide, host: &[u8]) -> Result<Vec<u8>> {
        if device.pieces.is_empty() {
            return Ok(host.to_vec());
        }
        let answer = Command::new(&clang.path)
            .args(&self.line().flags)
            .arg("-print-target-triple")
            .output();
        let triple = answer
            .with_context(|| format!("cannot run {clang}"))?
            .stdout;
        let object = wavekit_linker::Input {
            name: self.source.name(),
            bytes: host,
        };
        Ok(wavekit_linker::host::add_pieces(
            object,
            String::from_utf8_lossy(&triple).trim(),
            &device.pieces,
        )?)
    }
}

/// clang says the same for each side, but for its last line. A source without kernels is usual here.
pub fn show_once<'a>(warnings: impl IntoIterator<Item = &'a String>) {
    let mut shown = Vec::new();
    for text in warnings {
        let lines: Vec<&str> = (text.lines())
            .filter(|line| {
                !line.contains(" generated when compiling for ")
                    && !line.ends_with(" has no kernel")
            })
            .collect();
        if !shown.contains(&lines) {
            terminal::note(&lines.join("\n"));
            shown.push(lines);
        }
    }
}

impl Compiled {
    pub fn write(&self, line: &CommandLine, source: &Path, output: &Path) -> Result<()> {
        if line.stage == Stage::CheckSyntax {
            return Ok(());
        }
        files::refuse_to_overwrite(output, &[source.to_owned()])?;
        write_rule(line, output, &[source.to_owned()], &self.headers)?;
        files::write(output, &self.bytes)
    }
}

/// It has the headers of every side, where clang's has only the host's.
pub fn write_rule(
    line: &CommandLine,
    output: &Path,
    sources: &[PathBuf],
    headers: &BTreeSet<Header>,
) -> Result<()> {
    let rule = &line.rule;
    if !rule.is_wanted {
        return Ok(());
    }
    let mut targets = Vec::new();
    for (name, needs_escaping) in &rule.targets {
        targets.push(match needs_escaping {
            true => dependencies::escape(Path::new(name))?,
            false => name.to_string_lossy().into_owned(),
        });
    }
    if targets.is_empty() {
        targets.push(dependencies::escape(output)?);
    }
    let headers = headers
        .iter()
        .filter(|header| !(header.is_system && rule.omits_system_headers));
    let headers = headers.map(|header| header.path.clone()).collect();
    let text = dependencies::rule(&targets.join(" "), sources, &headers, rule.has_empty_rules)?;
    let path = rule
        .path
        .clone()
        .unwrap_or_else(|| output.with_extension("d"));
    files::refuse_to_overwrite(&path, sources)?;
    files::write(&path, text.as_bytes())
}
