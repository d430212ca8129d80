//! Times the emulator beside PoCL and Oclgrind, our tools beside LLVM's, launches beside HIP's, and
//! device enqueue. `docs/performance.md` has the method.
//!
//! `cargo bench` runs them all, and `cargo bench -- WORD...` only the part or the kernels named.

mod builds;
mod checks;
mod children;
mod compiler;
mod emulator;
mod enqueue;
mod hip;
mod linker;
mod opencl;
mod packaging;
mod process;
mod reading;
mod start;
mod workloads;

use anyhow::{Result, ensure};
use std::time::{Duration, Instant};
use workloads::Workload;

const PARTS: [&str; 10] = [
    "enqueue",
    "children",
    "builds",
    "hip",
    "emulator",
    "checks",
    "start",
    "linker",
    "reading",
    "packaging",
];

fn main() -> Result<()> {
    // SAFETY: there is no other thread yet. Only the part about builds is to gain from the cache.
    unsafe { std::env::set_var("WAVEKIT_CACHE", "off") };
    let words: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let (parts, kernels): (Vec<&str>, Vec<&str>) = words
        .iter()
        .map(String::as_str)
        .partition(|word| PARTS.contains(word) || compiler::PARTS.contains(word));
    // This comes first, because it reads the peak memory of the process.
    if words.is_empty() || parts.contains(&"enqueue") {
        enqueue::report()?;
    }
    if words.is_empty() || parts.contains(&"children") {
        children::report()?;
    }
    if words.is_empty() || parts.contains(&"builds") {
        builds::report()?;
    }
    if words.is_empty() || parts.contains(&"hip") {
        hip::report()?;
    }
    if parts.is_empty() || parts.contains(&"emulator") {
        emulator::report(&chosen(workloads::all(), &kernels)?)?;
    }
    if words.is_empty() || parts.contains(&"checks") {
        checks::report(&kernels)?;
    }
    if words.is_empty() || parts.contains(&"start") {
        start::report()?;
    }
    for part in compiler::PARTS
        .into_iter()
        .filter(|part| parts.is_empty() || parts.contains(part))
    {
        compiler::report(part, &kernels)?;
    }
    if words.is_empty() || parts.contains(&"linker") {
        linker::report()?;
    }
    if words.is_empty() || parts.contains(&"reading") {
        reading::report()?;
    }
    if words.is_empty() || parts.contains(&"packaging") {
        packaging::report()?;
    }
    Ok(())
}

/// Those that are named, or else those that are not set aside. The word `all` names every one.
fn chosen(mut workloads: Vec<Workload>, names: &[&str]) -> Result<Vec<Workload>> {
    if names.contains(&"all") {
        return Ok(workloads);
    }
    for name in names {
        ensure!(
            workloads.iter().any(|known| known.name == *name),
            "there is no part or kernel named {name}"
        );
    }
    workloads.retain(|workload| match names {
        [] => !workload.is_set_aside(),
        _ => names.contains(&workload.name),
    });
    Ok(workloads)
}

/// The least milliseconds that each of the two takes. They take turns, so that a busy spell falls
/// on both.
fn race(
    rounds: usize,
    mut ours: impl FnMut() -> Result<()>,
    mut peer: impl FnMut() -> Result<()>,
) -> Result<[f64; 2]> {
    let turns = std::iter::repeat_n([0, 1], rounds).flatten();
    let times = least_times(2, turns, |index| if index == 0 { ours() } else { peer() })?;
    Ok([times[0], times[1]])
}

/// The same for any number of runners, whose indices `turns` gives in order.
fn least_times(
    runners: usize,
    turns: impl Iterator<Item = usize>,
    mut run: impl FnMut(usize) -> Result<()>,
) -> Result<Vec<f64>> {
    let mut best = vec![Duration::MAX; runners];
    for index in turns {
        let start = Instant::now();
        run(index)?;
        best[index] = start.elapsed().min(best[index]);
    }
    Ok(best.iter().map(|time| time.as_secs_f64() * 1e3).collect())
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
