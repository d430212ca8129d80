//! clang's optimised IR for piglit, the samples, the benchmark's kernels and rocPRIM, with LLVM's object for each.
//!
//! Making them takes minutes, so they are kept in cargo's temporary folder. Delete `corpus` there to make them afresh.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use rayon::prelude::*;
use wavekit::{Arg, Buffer, Device, Grid, Target};
use wavekit_testkit::{CLANG, Judge, LLC, repository};

use super::{piglit, run, wavekit};
use crate::workloads::Workload;

const PIGLIT: Judge = Judge::file("piglit", &["/usr/lib/x86_64-linux-gnu/piglit"]);

pub enum Argument {
    Buffer(Vec<u8>),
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
    clang_arguments: Vec<String>,
    pub launches: Vec<Launch>,
}

impl Argument {
    /// A buffer is added to `buffers`.
    pub fn on(&self, device: &Device, buffers: &mut Vec<Buffer<u8>>) -> Result<Arg> {
        Ok(match self {
            Argument::Buffer(bytes) => Arg::from(&*buffers.push_mut(device.upload(bytes)?)),
            Argument::Value(bytes) => Arg::bytes(bytes),
            Argument::Local(bytes) => Arg::local(*bytes),
        })
    }
}

pub fn folder(target: Target) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("corpus/{target}"))
}

pub fn llc(target: Target, ir: &Path, object: &Path) -> Command {
    let mut command = LLC.command();
    command
        .args(["-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={target}"), "-O2", "-filetype=obj", "-o"])
        .arg(object)
        .arg(ir);
    command
}

impl Entry {
    fn new(group: &'static str, source: PathBuf) -> Entry {
        let mut names = source.iter().rev().map(|name| name.to_string_lossy());
        let file = names.next().unwrap_or_default().replace("-1.0.generated", "").replace("builtin-", "");
        let name = format!("{}.{file}", names.next().unwrap_or_default());
        drop(names);
        Entry { group, name, source, clang_arguments: Vec::new(), launches: Vec::new() }
    }

    pub fn ir(&self, target: Target) -> PathBuf {
        folder(target).join(format!("{}.ll", self.name))
    }

    pub fn llvm_object(&self, target: Target) -> PathBuf {
        folder(target).join(format!("{}.o", self.name))
    }

    fn prepare(&self, target: Target) -> Result<()> {
        if self.llvm_object(target).exists() {
            return Ok(());
        }
        let mut clang = wavekit(&format!("compile --arch {target} --backend llvm -O2 --emit ir -o"));
        clang.env("WAVEKIT_CLANG", CLANG.path());
        run(clang.arg(self.ir(target)).arg(&self.source).arg("--").args(&self.clang_arguments))?;
        run(&mut llc(target, &self.ir(target), &self.llvm_object(target)))
    }
}

fn files_under(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let (mut files, mut pending) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = pending.pop() {
        for entry in folder.read_dir().with_context(|| folder.display().to_string())? {
            let path = entry?.path();
            if path.is_dir() {
                pending.push(path);
            } else if path.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted)) {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

fn from_piglit(target: Target) -> Result<Vec<Entry>> {
    let (root, mut entries) = (PIGLIT.find().context("piglit is missing; Debian's package has that name")?, Vec::new());
    for suite in ["tests/cl/program/execute", "generated_tests/cl"] {
        for path in files_under(&root.join(suite), &["cl", "program_test"])? {
            let text = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
            // The native compiler refuses images, and one test is of a launch that no device can make.
            if !["image2d_t", "image3d_t"].iter().any(|name| text.contains(name))
                && !path.to_string_lossy().contains("should-skip")
            {
                let test = piglit::read(&text).with_context(|| path.display().to_string())?;
                let entry = Entry::new("piglit", path.clone());
                // Some sources have an extension that names no language.
                let source = folder(target).join(format!("{}.cl", entry.name));
                let original = test.source.map_or(path.clone(), |name| path.with_file_name(name));
                std::fs::write(&source, format!("#include {original:?}\n"))?;
                entries.push(Entry { source, clang_arguments: test.flags, launches: test.launches, ..entry });
            }
        }
    }
    Ok(entries)
}

fn from_workload(workload: &Workload) -> Entry {
    let buffer = |words: &[u32]| Argument::Buffer(bytemuck::cast_slice(words).to_vec());
    let mut arguments = vec![buffer(&vec![0; workload.output_words])];
    arguments.extend(workload.inputs.iter().map(|words| buffer(words)));
    arguments.extend(workload.number.map(|number| Argument::Value(number.to_le_bytes().into())));
    let launch =
        Launch { kernel: workload.name.into(), grid: Grid::new(&workload.global).local(workload.local), arguments };
    let source = repository().join(format!("benches/speed/kernels/{}.cl", workload.name));
    Entry { launches: vec![launch], ..Entry::new("benchmark", source) }
}

/// The files whose names contain one of `words`, or all of them.
pub fn prepare(target: Target, words: &[&str]) -> Result<Vec<Entry>> {
    std::fs::create_dir_all(folder(target))?;
    let mut entries = from_piglit(target)?;
    let samples = files_under(&repository().join("samples"), &["cl", "hip", "ll"])?;
    entries.extend(samples.into_iter().map(|path| Entry::new("samples", path)));
    entries.extend(crate::workloads::all().iter().map(from_workload));
    entries.push(Entry::new("rocPRIM", repository().join("tests/native/rocprim.hip")));
    entries.retain(|entry| words.is_empty() || words.iter().any(|word| entry.name.contains(word)));
    let prepared: Vec<Result<()>> = entries.par_iter().map(|entry| entry.prepare(target)).collect();
    let mut prepared = prepared.into_iter();
    // Some tests have assembly for one generation, which clang refuses on another.
    entries.retain(|entry| match prepared.next() {
        Some(Err(error)) => {
            println!("left out: {}: {}", entry.name, format!("{error:#}").lines().next().unwrap_or_default());
            false
        }
        _ => true,
    });
    Ok(entries)
}
