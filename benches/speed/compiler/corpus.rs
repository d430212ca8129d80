//! clang's optimised IR for piglit, the samples, the benchmark's kernels and rocPRIM, and LLVM's
//! object for each.
//!
//! Making them takes minutes, so they are kept in cargo's temporary folder. Delete `corpus` there
//! to make them afresh.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use rayon::prelude::*;
use wavekit::{Arg, Buffer, Device, Grid, Target};
use wavekit_testkit::{CLANG, LLC, OPT, Tool, repository};

use super::{piglit, run, wavekit};
use crate::workloads::Workload;

const PIGLIT: Tool = Tool::file("piglit", &["/usr/lib/x86_64-linux-gnu/piglit"]);

pub enum Argument {
    Buffer(Vec<u8>),
    /// A buffer of vectors of three elements, each of this many bytes. They take the room of four.
    Triples(Vec<u8>, usize),
    Value(Vec<u8>),
    Local(u32),
}

pub struct Launch {
    pub kernel: String,
    pub grid: Grid,
    pub arguments: Vec<Argument>,
}

pub struct Entry {
    pub group: &'static str,
    pub name: String,
    source: PathBuf,
    /// In waves of 64 where 32 is the default.
    is_wide: bool,
    clang_arguments: Vec<String>,
    pub launches: Vec<Launch>,
}

impl Argument {
    /// A buffer is added to `buffers`.
    pub fn on(&self, device: &Device, buffers: &mut Vec<Buffer<u8>>) -> Result<Arg> {
        Ok(match self {
            Argument::Buffer(bytes) | Argument::Triples(bytes, _) => {
                Arg::from(&*buffers.push_mut(device.upload(bytes)?))
            }
            Argument::Value(bytes) => Arg::bytes(bytes),
            Argument::Local(bytes) => Arg::local(*bytes),
        })
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self, Argument::Buffer(_) | Argument::Triples(..))
    }

    /// Clears what a kernel may leave undefined in this buffer: clang stores a vector of three as
    /// one of four.
    pub fn without_padding(&self, mut contents: Vec<u8>) -> Vec<u8> {
        if let &Argument::Triples(_, element) = self {
            contents
                .chunks_exact_mut(4 * element)
                .for_each(|vector| vector[3 * element..].fill(0));
        }
        contents
    }
}

pub fn folder(target: Target) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("corpus/{target}"))
}

pub fn llc(target: Target, ir: &Path, object: &Path) -> Command {
    let mut command = LLC.command();
    command
        .args([
            "-mtriple=amdgcn-amd-amdhsa",
            &format!("-mcpu={target}"),
            "-O2",
            "-filetype=obj",
            "-o",
        ])
        .arg(object)
        .arg(ir);
    command
}

impl Entry {
    fn new(group: &'static str, source: PathBuf) -> Entry {
        let mut names = source.iter().rev().map(|name| name.to_string_lossy());
        let file = names
            .next()
            .unwrap_or_default()
            .replace("-1.0.generated", "")
            .replace("builtin-", "");
        let name = format!("{}.{file}", names.next().unwrap_or_default());
        drop(names);
        Entry {
            group,
            name,
            source,
            is_wide: false,
            clang_arguments: Vec::new(),
            launches: Vec::new(),
        }
    }

    fn file(&self, target: Target, extension: &str) -> PathBuf {
        folder(target).join(format!(
            "{}{}.{extension}",
            self.name,
            if self.is_wide { ".wave64" } else { "" }
        ))
    }

    pub fn ir(&self, target: Target) -> PathBuf {
        self.file(target, "ll")
    }

    pub fn llvm_object(&self, target: Target) -> PathBuf {
        self.file(target, "o")
    }

    fn prepare(&self, target: Target, wanted: Wanted) -> Result<()> {
        let is_ir = self
            .source
            .extension()
            .is_some_and(|extension| extension == "ll");
        if is_ir && self.is_wide {
            // clang leaves the attributes of IR as they are.
            let flags = [
                "-mtriple=amdgcn-amd-amdhsa",
                "-mattr=+wavefrontsize64",
                "-O2",
                "-S",
                "-o",
            ];
            run(OPT
                .command()
                .args(flags)
                .arg(self.ir(target))
                .arg(&self.source))?;
        } else if !self.ir(target).exists() {
            let mut clang = wavekit(&format!(
                "compile --arch {target} --backend llvm -O2 --emit ir -o"
            ));
            clang.env("WAVEKIT_CLANG", CLANG.path());
            clang
                .arg(self.ir(target))
                .arg(&self.source)
                .arg("--")
                .args(&self.clang_arguments);
            run(clang.args(self.is_wide.then_some("-mwavefrontsize64")))?;
        }
        if wanted == Wanted::Objects && !self.llvm_object(target).exists() {
            run(&mut llc(
                target,
                &self.ir(target),
                &self.llvm_object(target),
            ))?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Ir {
        wave_size: u32,
    },
    /// The IR at the default wave size, and LLVM's objects.
    Objects,
}

fn files_under(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut pending = vec![folder.to_owned()];
    while let Some(folder) = pending.pop() {
        for entry in folder
            .read_dir()
            .with_context(|| folder.display().to_string())?
        {
            let path = entry?.path();
            if path.is_dir() {
                pending.push(path);
            } else if path
                .extension()
                .is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
            {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

fn from_piglit(target: Target) -> Result<Vec<Entry>> {
    let root = PIGLIT
        .find()
        .context("piglit is missing; Debian's package has that name")?;
    let mut entries = Vec::new();
    for suite in ["tests/cl/program/execute", "generated_tests/cl"] {
        for path in files_under(&root.join(suite), &["cl", "program_test"])? {
            let text = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
            // The native compiler refuses images, and one test is of a launch that no device can
            // make.
            if !["image2d_t", "image3d_t"]
                .iter()
                .any(|name| text.contains(name))
                && !path.to_string_lossy().contains("should-skip")
            {
                let test = piglit::read(&text).with_context(|| path.display().to_string())?;
                let entry = Entry::new("piglit", path.clone());
                // Some sources have an extension that names no language.
                let source = folder(target).join(format!("{}.cl", entry.name));
                let original = test
                    .source
                    .map_or(path.clone(), |name| path.with_file_name(name));
                std::fs::write(&source, format!("#include {original:?}\n"))?;
                entries.push(Entry {
                    source,
                    clang_arguments: test.flags,
                    launches: test.launches,
                    ..entry
                });
            }
        }
    }
    Ok(entries)
}

fn from_workload(workload: &Workload) -> Entry {
    let buffer = |words: &[u32]| Argument::Buffer(bytemuck::cast_slice(words).to_vec());
    let mut arguments = vec![buffer(&vec![0; workload.output_words])];
    arguments.extend(workload.inputs.iter().map(|words| buffer(words)));
    arguments.extend(
        workload
            .number
            .map(|number| Argument::Value(number.to_le_bytes().into())),
    );
    let launch = Launch {
        kernel: workload.name.into(),
        grid: Grid::new(&workload.global).local(workload.local),
        arguments,
    };
    let source = repository().join(format!("benches/speed/kernels/{}.cl", workload.name));
    Entry {
        launches: vec![launch],
        ..Entry::new("benchmark", source)
    }
}

/// The files whose names contain one of `words`, or all of them.
pub fn prepare(target: Target, words: &[&str], wanted: Wanted) -> Result<Vec<Entry>> {
    std::fs::create_dir_all(folder(target))?;
    let mut entries = from_piglit(target)?;
    let samples = files_under(&repository().join("samples"), &["cl", "hip", "ll"])?;
    entries.extend(samples.into_iter().map(|path| Entry::new("samples", path)));
    entries.extend(crate::workloads::all().iter().map(from_workload));
    entries.push(Entry::new(
        "rocPRIM",
        repository().join("tests/native/rocprim.hip"),
    ));
    entries.retain(|entry| words.is_empty() || words.iter().any(|word| entry.name.contains(word)));
    let is_wide = matches!(wanted, Wanted::Ir { wave_size } if wave_size != target.processor().default_wave_size());
    entries.iter_mut().for_each(|entry| entry.is_wide = is_wide);
    let prepared: Vec<Result<()>> = entries
        .par_iter()
        .map(|entry| entry.prepare(target, wanted))
        .collect();
    let mut prepared = prepared.into_iter();
    // Some tests have assembly for one generation, which clang refuses on another.
    entries.retain(|entry| match prepared.next() {
        Some(Err(error)) => {
            println!(
                "left out: {}: {}",
                entry.name,
                format!("{error:#}").lines().next().unwrap_or_default()
            );
            false
        }
        _ => true,
    });
    Ok(entries)
}
