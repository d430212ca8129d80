//! Runs every function of a module as we compile it and as llc 22 does, on the same made-up input.
//!
//! A run counts only if llc's code gets through it with all checks on. Ours must then leave the
//! same bytes in memory, and LLVM's passes must find nothing lacking in it.
//!
//! The modules are those in `tests/native/constructs`, and LLVM's own tests if
//! `WAVEKIT_TEST_LLVM_SUITE` names the folder that `scripts/unpack-llvm-tests` has filled.

mod callers;
mod inputs;

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use wavekit::{
    Checks, Device, Grid, Input, Language, LaunchOptions, Module, OptLevel, Options, Source,
};
use wavekit_formats::CodeObject;
use wavekit_formats::metadata::Kernel;
use wavekit_testkit::{LLC_22, LLC_JUDGE, LLVM_SUITE, Suite, judge_with_llc, repository};

use self::callers::{with_callers, without_shaders};
use self::inputs::{Inputs, Integers};
use crate::Workspace;

pub fn add(suite: &mut Suite) {
    for path in files_in(&repository().join("tests/native/constructs")) {
        let ir = std::fs::read_to_string(&path).unwrap();
        let processors = ir.lines().find_map(|line| line.strip_prefix("; on:"));
        for processor in processors
            .expect("a line names the processors")
            .split_whitespace()
        {
            let name = format!(
                "beside_llc::{}_on_{processor}",
                path.file_stem().unwrap().display()
            );
            let (ir, processor) = (ir.clone(), processor.to_owned());
            suite.test(name.clone(), &LLC_JUDGE, move || {
                let outcome =
                    compare(&name, &ir, &processor).unwrap_or_else(|cause| panic!("{cause}"));
                assert!(
                    outcome.failures.is_empty() && outcome.not_run.is_empty(),
                    "{outcome}"
                );
            });
        }
    }
    let Some(folder) = LLVM_SUITE.find() else {
        return suite.test("beside_llc::llvm", &[LLVM_SUITE], || unreachable!());
    };
    for path in files_in(&folder) {
        let name = format!("beside_llc::llvm::{}", path.file_name().unwrap().display());
        suite.test(name.clone(), &LLC_JUDGE, move || {
            let ir = String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
            let ir = without_shaders(ir);
            match compare(&name, &ir, first_processor(&ir)) {
                Ok(outcome) if outcome.failures.is_empty() => println!(
                    "{name}: {} agree, {} not run",
                    outcome.agreeing,
                    outcome.not_run.len()
                ),
                Ok(outcome) => panic!(
                    "{} agree\n{}",
                    outcome.agreeing,
                    outcome.failures.join("\n")
                ),
                Err(cause) => println!(
                    "{name}: not compared: {}",
                    cause.lines().next().unwrap_or_default()
                ),
            }
        });
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|kind| kind == "ll"))
        .collect();
    paths.sort();
    paths
}

/// The first that one of LLVM's tests is meant for.
fn first_processor(ir: &str) -> &str {
    let runs = ir.lines().filter(|line| {
        line.contains("RUN:") && !line.contains("RUN: not") && !line.contains("r600")
    });
    let mut words = runs.flat_map(str::split_whitespace);
    words
        .find_map(|word| word.strip_prefix("-mcpu="))
        .unwrap_or("gfx900")
}

#[derive(Default)]
struct Outcome {
    agreeing: usize,
    /// The functions of which no run counts, each with the cause.
    not_run: Vec<String>,
    failures: Vec<String>,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} functions agree", self.agreeing)?;
        let mut lines = self.failures.iter().chain(&self.not_run);
        lines.try_for_each(|line| write!(f, "\n{line}"))
    }
}

/// Fails if either compiler refuses the module.
fn compare(name: &str, ir: &str, processor: &str) -> Result<Outcome, String> {
    let device = Device::open(&format!("emu:{processor}")).map_err(|error| error.to_string())?;
    let parsed = wavekit_ir::text::parse("k.ll", ir)
        .map_err(|error| wavekit_compiler::Error::from(error).to_string())?;
    let (ir, entries) = with_callers(ir, &parsed);
    let mut ours = Vec::new();
    for level in [OptLevel::O0, OptLevel::O2] {
        ours.push((format!("{level:?}"), our_object(&device, &ir, level)?));
    }
    let theirs = llcs_object(&ir, processor)?;
    let metadata = CodeObject::parse(&ours[0].1)
        .unwrap()
        .metadata()
        .unwrap()
        .unwrap();

    let mut outcome = Outcome::default();
    let wave_size = device.target().processor().default_wave_size();
    let wave_size = metadata
        .kernels
        .first()
        .map_or(wave_size, |kernel| kernel.wavefront_size);
    let verdict = judge_with_llc(device.target().processor().name(), wave_size, &ours);
    outcome.failures.extend(verdict.lacks);
    outcome.not_run.extend(verdict.unjudged);

    let theirs = match load(&device, &theirs) {
        Ok(module) => module,
        Err(cause) => {
            outcome.not_run.push(cause);
            return Ok(outcome);
        }
    };
    let ours = ours
        .iter()
        .map(|(level, object)| Ok((level.as_str(), load(&device, object)?)));
    let ours = ours.collect::<Result<Vec<_>, String>>()?;
    let inputs = Inputs::new(&device, &parsed);
    let has_products = [".mfma.", ".smfmac.", ".wmma.", ".swmmac."]
        .iter()
        .any(|word| ir.contains(word));
    for entry in entries {
        let kernel = metadata
            .kernels
            .iter()
            .find(|kernel| kernel.name == entry.kernel);
        let Some(kernel) = kernel else { continue };
        let run = |module: &Module, items, integers| {
            let arguments = inputs.prepare(&entry, kernel, integers);
            launch(module, kernel, items, arguments).map(|()| inputs.results())
        };
        let mut counts = false;
        let mut excuse = String::new();
        let failures = outcome.failures.len();
        for (items, integers) in trials(kernel, has_products) {
            let expected = match run(&theirs, items, integers) {
                Ok(expected) => expected,
                Err(cause) => {
                    excuse = cause;
                    continue;
                }
            };
            counts = true;
            let difference = |(level, module): &(&str, Module)| {
                let found = run(module, items, integers);
                let cause =
                    found.map_or_else(Some, |found| inputs.difference(&found, &expected))?;
                Some(format!(
                    "{} at {level}, {items} work-items, {integers:?}: {cause}",
                    kernel.name
                ))
            };
            if let Some(failure) = ours.iter().find_map(difference) {
                outcome.failures.push(failure);
                break;
            }
        }
        if !counts {
            outcome
                .not_run
                .push(format!("llc's {}: {excuse}", kernel.name));
        } else if outcome.failures.len() == failures {
            outcome.agreeing += 1;
        }
    }
    if !outcome.failures.is_empty() {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.ll"));
        std::fs::write(&path, ir).unwrap();
        outcome
            .failures
            .push(format!("the module with its callers is {}", path.display()));
    }
    Ok(outcome)
}

/// A whole wave, and one that has inactive lanes, unless a matrix product would read those.
fn trials(kernel: &Kernel, has_products: bool) -> Vec<(u32, Integers)> {
    let whole = kernel.wavefront_size.min(kernel.largest_group_size());
    let mut trials = vec![(whole, Integers::Offsets), (whole, Integers::Any)];
    trials.extend((!has_products).then_some((whole - whole / 5, Integers::Offsets)));
    trials
}

fn our_object(device: &Device, ir: &str, level: OptLevel) -> Result<Vec<u8>, String> {
    let mut options = Options::new(device.target());
    options.opt_level = level;
    let source = Source::new("k.ll", Language::Ir, ir).unwrap();
    let object = wavekit_compiler::compile(&source, &options);
    object
        .map(|object| object.bytes)
        .map_err(|error| error.to_string())
}

fn llcs_object(ir: &str, processor: &str) -> Result<Vec<u8>, String> {
    let workspace = Workspace::new(ir);
    let line =
        format!("-mtriple=amdgcn-amd-amdhsa -mcpu={processor} -O1 -filetype=obj k.ll -o k.o");
    let mut command = LLC_22.command();
    let output = command
        .current_dir(workspace.files.folder())
        .args(line.split(' '))
        .output()
        .unwrap();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    Ok(workspace.files.read("k.o"))
}

fn load(device: &Device, bytes: &[u8]) -> Result<Module, String> {
    let input = Input::Object { name: "k.o", bytes };
    let linked = wavekit::build(&[input], &Options::new(device.target()))
        .map_err(|error| error.to_string())?;
    device
        .load(&linked.bytes)
        .map_err(|error| error.to_string())
}

fn launch(
    module: &Module,
    kernel: &Kernel,
    items: u32,
    arguments: Vec<wavekit::Arg>,
) -> Result<(), String> {
    let mut options = LaunchOptions::default();
    options.checks = Checks::ALL;
    options.timeout = Some(Duration::from_secs(1));
    options.threads = 1.try_into().ok();
    let size = kernel.required_group_size().unwrap_or([items, 1, 1]);
    let launch = module
        .kernel(&kernel.name)
        .map_err(|error| error.to_string())?
        .launch(Grid::new(&size).local(&size));
    let result = launch.args(arguments).options(&options).run();
    result.map(drop).map_err(|error| error.to_string())
}
