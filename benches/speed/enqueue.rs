//! Counts the empty child kernels that the emulator runs in a second, and watches the memory that
//! this takes.

use anyhow::{Context, Result, ensure};
use std::time::Duration;
use wavekit::{Backend, Device, Grid, Input, Kernel, Language, Options, Source};

const ROUNDS: usize = 3;
/// For each work-item of the kernel, the launches that enqueue others and those that are empty.
const INNER_EACH: u32 = 101;
const CHILDREN_EACH: u32 = 100_000;

pub fn report() -> Result<()> {
    let device = Device::open("emu:gfx900")?;
    let source = Source::new(
        "launches.cl",
        Language::OpenCl,
        include_str!("kernels/launches.cl"),
    )?;
    let load = |backend, clang_arguments: &[&str]| -> Result<Kernel> {
        let mut options = Options::new(device.target());
        options.backend = Some(backend);
        options
            .clang_arguments
            .extend(clang_arguments.iter().map(Into::into));
        Ok(device
            .load(&wavekit::build(&[Input::Source(&source)], &options)?.bytes)?
            .kernel("launches")?)
    };
    let stock = load(Backend::Llvm, &[])?;
    let ours = load(Backend::Native, &["-nogpulib"])?;

    println!("Empty child launches a second\n");
    println!(
        "| Children | ROCm's library, LLVM | Our library, native | Peak memory so far, MiB |\n|--:|--:|--:|--:|"
    );
    for items in [1, 10, 30] {
        let children = items * CHILDREN_EACH;
        let stock = rate(&stock, items)?;
        let ours = rate(&ours, items)?;
        println!(
            "| {children} | {stock:.0} | {ours:.0} | {:.1} |",
            peak_kibibytes()? / 1024.0
        );
    }
    println!();
    Ok(())
}

/// The time is that of the whole launch, with the kernels that enqueue.
fn rate(kernel: &Kernel, items: u32) -> Result<f64> {
    let mut best = Duration::MAX;
    for _ in 0..ROUNDS {
        let stats = kernel.launch(Grid::new(&[items])).run()?;
        ensure!(
            stats.dispatches == u64::from(1 + items * (INNER_EACH + CHILDREN_EACH)),
            "some children did not run"
        );
        best = best.min(stats.elapsed);
    }
    Ok(f64::from(items * CHILDREN_EACH) / best.as_secs_f64())
}

fn peak_kibibytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .context("the system gives no peak memory")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}
