//! The kernels of LLVM's own tests, run on made-up arguments as `tests/native/beside_llc` does.

#[expect(dead_code, reason = "only kernels are run here, which need no callers")]
#[path = "../../../tests/native/beside_llc/callers.rs"]
mod callers;
#[expect(dead_code, reason = "one kind of integers is enough for counting")]
#[path = "../../../tests/native/beside_llc/inputs.rs"]
mod inputs;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use wavekit::{Checks, Device, Grid, Module, Target};
use wavekit_formats::metadata::Kernel;
use wavekit_testkit::{LLC_22, LLVM_SUITE};

use self::inputs::{Inputs, Integers};
use super::cache;
use super::corpus::{Entry, Origin, Work};
use super::launch::{CountsByKernel, counting};
use super::selection::Part;
use crate::process::find;

/// Many of the tests loop for ever.
const PEER_TIMEOUT: Duration = Duration::from_millis(500);
const OUR_TIMEOUT: Duration = Duration::from_secs(1);

pub fn entries(target: Target) -> Result<Vec<Entry>> {
    let folder =
        find(LLVM_SUITE).context("name the folder that scripts/unpack-llvm-tests fills")?;
    find(LLC_22)?;
    let mut entries = Vec::new();
    for path in cache::files_under(&folder, &["ll"])? {
        // The folder below holds much the same tests, for another instruction selector.
        if path.parent() != Some(&folder) {
            continue;
        }
        let name = path.file_stem().unwrap_or_default().display().to_string();
        let defines_kernel =
            |line: &str| line.starts_with("define") && line.contains("amdgpu_kernel");
        if String::from_utf8_lossy(&std::fs::read(&path)?)
            .lines()
            .any(defines_kernel)
        {
            let mut entry = Entry::new(target, Part::Llvm, name, Origin::LlvmTest(path));
            entry.work = Work::MadeUp;
            entries.push(entry);
        }
    }
    Ok(entries)
}

pub fn write_ir(test: &Path, file: &Path) -> Result<()> {
    let ir = String::from_utf8_lossy(&std::fs::read(test)?).into_owned();
    Ok(std::fs::write(file, callers::without_shaders(ir))?)
}

/// Runs one wave of each kernel, or one group if it requires a size.
///
/// The peer goes first, without `peer`, and a kernel counts only if its code gets through with all
/// checks on. Ours is tried on the same kernels. It may fault where a test uses an undefined
/// pointer, and then has no counts.
pub fn count(
    ir: &str,
    kernels: &[Kernel],
    device: &Device,
    module: &Module,
    peer: Option<&CountsByKernel>,
) -> Result<CountsByKernel> {
    let parsed = wavekit_ir::text::parse("test.ll", ir).map_err(wavekit_compiler::Error::from)?;
    let inputs = Inputs::new(device, &parsed);
    let mut options = counting();
    if peer.is_some() {
        options.timeout = Some(OUR_TIMEOUT);
    } else {
        options.timeout = Some(PEER_TIMEOUT);
        options.checks = Checks::ALL;
    }
    let mut counts = CountsByKernel::new();
    for (data, function) in parsed.definitions() {
        let Some(kernel) = kernels.iter().find(|kernel| kernel.name == data.name) else {
            continue;
        };
        if peer.is_some_and(|peer| !peer.contains_key(&kernel.name)) {
            continue;
        }
        let entry = callers::Entry {
            kernel: kernel.name.clone(),
            function,
        };
        let wave = kernel.wavefront_size.min(kernel.largest_group_size());
        let size = kernel.required_group_size().unwrap_or([wave, 1, 1]);
        let outcome = module
            .kernel(&kernel.name)?
            .launch(Grid::new(&size).local(&size))
            .args(inputs.prepare(&entry, kernel, Integers::Offsets))
            .options(&options)
            .run();
        if let Ok(stats) = outcome {
            let sums = counts.entry(entry.kernel).or_default();
            sums.add(stats, &inputs.results());
        }
    }
    Ok(counts)
}
