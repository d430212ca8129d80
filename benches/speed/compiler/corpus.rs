//! The files of the corpus. Each becomes IR, which both compilers start from, and LLVM's object.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use rayon::prelude::*;
use wavekit::{Grid, Target};
use wavekit_testkit::{CLANG, LLC, LLC_22, OPT, Tool, repository};

use super::launch::{Argument, Launch};
use super::selection::{Part, Selection, is_aside};
use super::{cache, llvm_suite, loops, piglit, rocprim, triton, wavekit};
use crate::process::{find, run};
use crate::workloads::{self, Workload};

/// The emulator's workloads run at a sixteenth of their size, which is plenty for counting.
const SHRINKING_STEPS: u32 = 2;

/// Where a file's IR comes from.
pub enum Origin {
    Clang {
        source: PathBuf,
        arguments: Vec<String>,
    },
    LlvmTest(PathBuf),
    /// Triton has written both the IR and the peer's code object.
    Triton,
}

/// How a file's kernels are run.
pub enum Work {
    Launches(Vec<Launch>),
    /// On arguments that are made up from their types.
    MadeUp,
    /// By a HIP program.
    Program(PathBuf),
}

pub struct Entry {
    pub target: Target,
    pub part: Part,
    pub name: String,
    origin: Origin,
    /// In waves of 64 where 32 is the default.
    is_wide: bool,
    pub work: Work,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Ir {
        wave_size: u32,
    },
    /// The IR at the default wave size, and LLVM's objects.
    Objects,
}

pub struct Corpus {
    pub entries: Vec<Entry>,
    /// Those that clang or llc cannot compile, with the cause.
    pub refused: Vec<(Entry, anyhow::Error)>,
}

impl Origin {
    pub fn clang(source: &Path) -> Origin {
        Origin::Clang {
            source: source.to_owned(),
            arguments: Vec::new(),
        }
    }
}

/// A file's name after its folder's, which tells apart those that share a name.
pub fn name_of(path: &Path) -> String {
    let last = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
    let folder = path.parent().map(last).unwrap_or_default();
    format!("{folder}.{}", last(path))
}

pub fn llc(tool: Tool, target: Target, ir: &Path, object: &Path) -> Command {
    let mut command = tool.command();
    command
        .args(["-mtriple=amdgcn-amd-amdhsa", "-O2", "-filetype=obj"])
        .arg(format!("-mcpu={target}"))
        .arg("-o")
        .args([object, ir]);
    command
}

impl Entry {
    pub fn new(target: Target, part: Part, name: String, origin: Origin) -> Entry {
        Entry {
            target,
            part,
            name,
            origin,
            is_wide: false,
            work: Work::Launches(Vec::new()),
        }
    }

    /// rocPRIM is one file, so there it is kernels that are set aside.
    pub fn is_aside(&self) -> bool {
        self.part != Part::RocPrim && is_aside(&self.name)
    }

    pub fn has_aside(&self, kernel: &str) -> bool {
        self.is_aside() || self.part == Part::RocPrim && is_aside(kernel)
    }

    pub fn file(&self, extension: &str) -> PathBuf {
        let width = if self.is_wide { ".wave64" } else { "" };
        cache::part_folder(self.target, self.part).join(format!("{}{width}.{extension}", self.name))
    }

    pub fn ir(&self) -> PathBuf {
        self.file("ll")
    }

    pub fn peer_object(&self) -> PathBuf {
        match self.origin {
            Origin::Triton => self.file("hsaco"),
            _ => self.file("o"),
        }
    }

    /// The llc that is nearest in age to the IR.
    pub fn peer(&self) -> Tool {
        match self.origin {
            Origin::Clang { .. } => LLC,
            Origin::LlvmTest(_) | Origin::Triton => LLC_22,
        }
    }

    pub fn llc(&self, object: &Path) -> Command {
        llc(self.peer(), self.target, &self.ir(), object)
    }

    fn prepare(&self, wanted: Wanted) -> Result<()> {
        let record = self.file("ll.json");
        match &self.origin {
            Origin::Clang { source, arguments } => {
                let inputs = (std::fs::read(source)?, arguments);
                cache::unless_made(&record, inputs, || self.make_ir(source, arguments))?;
            }
            Origin::LlvmTest(test) => cache::unless_made(&record, std::fs::read(test)?, || {
                llvm_suite::write_ir(test, &self.ir())
            })?,
            Origin::Triton => return Ok(()),
        }
        if wanted == Wanted::Objects {
            cache::remembered(&self.file("o.json"), std::fs::read(self.ir())?, || {
                run(&mut self.llc(&self.peer_object()))
            })?;
        }
        Ok(())
    }

    fn make_ir(&self, source: &Path, arguments: &[String]) -> Result<()> {
        let is_ir = source
            .extension()
            .is_some_and(|extension| extension == "ll");
        if is_ir && self.is_wide {
            // clang leaves the attributes of IR as they are.
            return run(OPT
                .command()
                .args(["-mtriple=amdgcn-amd-amdhsa", "-mattr=+wavefrontsize64"])
                .args(["-O2", "-S", "-o"])
                .args([&self.ir(), source]));
        }
        let target = self.target;
        run(wavekit(&format!(
            "compile --arch {target} --backend llvm -O2 --emit ir -o"
        ))
        .env("WAVEKIT_CLANG", CLANG.path())
        .args([&self.ir(), source])
        .arg("--")
        .args(arguments)
        .args(self.is_wide.then_some("-mwavefrontsize64")))
    }
}

fn samples(target: Target) -> Result<Vec<Entry>> {
    let sources = cache::files_under(&repository().join("samples"), &["cl", "hip", "ll"])?;
    let entry =
        |path: &PathBuf| Entry::new(target, Part::Samples, name_of(path), Origin::clang(path));
    Ok(sources.iter().map(entry).collect())
}

fn from_workload(target: Target, workload: &Workload) -> Entry {
    let buffers = workload
        .contents()
        .map(|words| Argument::Buffer(bytemuck::cast_slice(&words).to_vec()));
    let number = workload
        .number
        .map(|number| Argument::Value(number.to_le_bytes().into()));
    let launch = Launch {
        kernel: Some(workload.name.into()),
        grid: Grid::new(&workload.global).local(workload.local),
        arguments: buffers.chain(number).collect(),
    };
    let source = repository().join(format!("benches/speed/kernels/{}.cl", workload.name));
    let origin = Origin::clang(&source);
    Entry {
        work: Work::Launches(vec![launch]),
        ..Entry::new(target, Part::Benchmark, workload.name.into(), origin)
    }
}

/// Fails if something that the part needs is not installed.
fn entries_of(target: Target, part: Part) -> Result<Vec<Entry>> {
    std::fs::create_dir_all(cache::part_folder(target, part))?;
    if !matches!(part, Part::Triton | Part::Llvm) {
        find(CLANG)?;
        find(LLC)?;
    }
    match part {
        Part::Piglit => piglit::entries(target),
        Part::Samples => samples(target),
        Part::Benchmark => Ok(workloads::shrunk(SHRINKING_STEPS)[..workloads::IN_CORPUS]
            .iter()
            .map(|workload| from_workload(target, workload))
            .collect()),
        Part::Loops => loops::entries(target),
        Part::Triton => triton::entries(target),
        Part::Llvm => llvm_suite::entries(target),
        Part::RocPrim => rocprim::entries(target),
    }
}

pub fn prepare(selection: &Selection, wanted: Wanted) -> Corpus {
    let target = selection.target;
    let mut entries = Vec::new();
    for &part in &selection.parts {
        match entries_of(target, part) {
            Ok(more) => entries.extend(more),
            Err(error) => println!("The part `{}` is left out: {error:#}\n", part.name()),
        }
    }
    entries.retain(|entry| {
        selection.has_name(&entry.name) && (selection.with_aside || !entry.is_aside())
    });
    let default_size = target.processor().default_wave_size();
    let is_wide = matches!(wanted, Wanted::Ir { wave_size } if wave_size != default_size);
    entries.iter_mut().for_each(|entry| entry.is_wide = is_wide);
    let outcomes: Vec<Result<()>> = entries
        .par_iter()
        .map(|entry| entry.prepare(wanted))
        .collect();
    let mut corpus = Corpus {
        entries: Vec::new(),
        refused: Vec::new(),
    };
    for (entry, outcome) in entries.into_iter().zip(outcomes) {
        match outcome {
            Ok(()) => corpus.entries.push(entry),
            Err(error) => corpus.refused.push((entry, error)),
        }
    }
    corpus
}
