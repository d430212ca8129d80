//! Lists, extracts and trims a fat library beside LLVM's tools, as whole processes.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use wavekit_testkit::{LIBROCRAND, LLVM_READELF, Scratch, Tool};

use crate::process::{WAVEKIT, command, find, peak_heap, run};
use crate::race;

const READOBJ: Tool = Tool::program("llvm-readobj-22");
const OBJDUMP: Tool = Tool::program("llvm-objdump-22");

const TRIM: &str = "trim library --strip-debug --compress -o trimmed";

pub fn report() -> Result<()> {
    let library = std::env::var_os("WAVEKIT_BENCH_LIBRARY")
        .map(PathBuf::from)
        .map_or_else(|| find(LIBROCRAND), Ok)?;
    let library = library.canonicalize().context("WAVEKIT_BENCH_LIBRARY")?;
    let with_library = || -> Result<Scratch> {
        let scratch = Scratch::default();
        std::os::unix::fs::symlink(&library, scratch.path("library"))?;
        Ok(scratch)
    };
    let scratch = with_library()?;
    let wavekit = |words: &str| command(WAVEKIT, &scratch, words);
    let row = |job: &str, peer: &str, [time, peer_time]: [f64; 2], heap: f64| {
        println!(
            "| {job} | {peer} | {time:.0} | {peer_time:.0} | {:.1} | {heap:.0} |",
            peer_time / time
        );
    };
    println!("{}\n", library.display());
    println!(
        "| Job | Peer | wavekit, ms | Peer, ms | Times as fast | Heap, MB |\n|---|---|--:|--:|--:|--:|"
    );

    let mut ours = wavekit("inspect library");
    let mut peer = command(find(READOBJ)?, &scratch, "--offloading library");
    let times = race(5, || run(&mut ours), || run(&mut peer))?;
    row(
        "`inspect`",
        "`llvm-readobj-22 --offloading`",
        times,
        peak_heap(&mut ours)?,
    );

    // Each round writes into a new folder, whose removal is not timed.
    let mut times = [f64::MAX; 2];
    for _ in 0..3 {
        let runs = [
            (WAVEKIT.into(), "extract library -o ."),
            (find(OBJDUMP)?, "--offloading library"),
        ];
        for (best, (program, words)) in times.iter_mut().zip(runs) {
            let folder = with_library()?;
            *best = best.min(milliseconds(|| {
                run(&mut command(&program, &folder, words))
            })?);
        }
    }
    row(
        "`extract`",
        "`llvm-objdump-22 --offloading`",
        times,
        peak_heap(&mut wavekit("extract library -o objects"))?,
    );

    let mut ours = wavekit("inspect library --kernels");
    let mut peer = command(find(LLVM_READELF)?, &scratch, "--notes");
    for object in fs::read_dir(scratch.path("objects"))? {
        peer.arg(object?.path());
    }
    let times = race(2, || run(&mut ours), || run(&mut peer))?;
    row(
        "`inspect --kernels`",
        "`llvm-readelf-19 --notes` on the extracted objects",
        times,
        peak_heap(&mut ours)?,
    );

    let time = milliseconds(|| run(&mut wavekit(TRIM)))?;
    let heap = peak_heap(&mut wavekit(TRIM))?;
    let size = fs::metadata(scratch.path("trimmed"))?.len() as f64 / 1e6;
    println!(
        "| `trim --strip-debug --compress`, to {size:.1} MB | | {time:.0} | | | {heap:.0} |\n"
    );
    report_growth()
}

/// The same jobs on copies of librocrand's bundle, one after another.
fn report_growth() -> Result<()> {
    let library = fs::read(find(LIBROCRAND)?)?;
    let bundle = wavekit_formats::fat::scan(&library)?[0].bytes;
    let mut folders = Vec::new();
    for copies in [10, 100] {
        let scratch = Scratch::default();
        let mut file = fs::File::create(scratch.path("library"))?;
        (0..copies).try_for_each(|_| file.write_all(bundle))?;
        file.sync_all()?;
        folders.push(scratch);
    }
    println!("| Job | 10 bundles, ms | 100 bundles, ms | Times as long |\n|---|--:|--:|--:|");
    for words in [
        "inspect library",
        "inspect library --kernels",
        "extract library -o objects",
        TRIM,
    ] {
        let mut times = [f64::MAX; 2];
        for (best, folder) in [0, 1]
            .repeat(3)
            .into_iter()
            .map(|index| (index, &folders[index]))
        {
            times[best] =
                times[best].min(milliseconds(|| run(&mut command(WAVEKIT, folder, words)))?);
            _ = fs::remove_dir_all(folder.path("objects"));
        }
        let job = words.replace(" library", "");
        println!(
            "| `{}` | {:.1} | {:.1} | {:.1} |",
            job.split(" -o").next().unwrap_or_default(),
            times[0],
            times[1],
            times[1] / times[0]
        );
    }
    println!();
    Ok(())
}

fn milliseconds(job: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    job().map(|()| start.elapsed().as_secs_f64() * 1e3)
}
