//! Times the emulator with every check: beside PoCL, which has none, and beside Oclgrind with its
//! checks for races and unwritten values.

use std::num::NonZeroUsize;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use opencl3::context::Context;
use wavekit::{Checks, LaunchOptions};
use wavekit_testkit::Tool;

use crate::emulator::{Emulated, PROCESSORS};
use crate::opencl::{self, Peer};
use crate::workloads::Workload;
use crate::{chosen, geometric_mean, least_times, process, race, workloads};

const OCLGRIND: Tool = Tool::file("Oclgrind", &["/usr/lib/oclgrind/liboclgrind-rt-icd.so"]);
/// What `oclgrind --data-races --uninitialized` sets.
const SWITCHES: [&str; 2] = ["OCLGRIND_DATA_RACES", "OCLGRIND_UNINITIALIZED"];
/// Oclgrind would take minutes for a whole grid.
const SHRINKING: u32 = 3;
/// Oclgrind cannot run all of the later ones.
const OCLGRIND_KERNELS: usize = 6;
const OCLGRIND_ROUNDS: usize = 2;
/// The first also pays for PoCL's compiler and for touching the pages.
const POCL_ROUNDS: usize = 4;

/// OpenCL reads its list of platforms once, so this starts itself again with Oclgrind on that list.
pub fn report(kernels: &[&str]) -> Result<()> {
    if std::env::var_os(SWITCHES[0]).is_some() {
        return beside_oclgrind(kernels);
    }
    beside_pocl(&chosen(workloads::all(), kernels)?)?;
    let mut command = Command::new(std::env::current_exe()?);
    command
        .arg("checks")
        .args(kernels)
        .envs(SWITCHES.map(|name| (name, "1")));
    command.env("OCL_ICD_VENDORS", process::find(OCLGRIND)?);
    ensure!(command.status()?.success(), "the benchmark failed");
    Ok(())
}

fn with_every_check(threads: Option<NonZeroUsize>) -> LaunchOptions {
    let mut options = LaunchOptions::default();
    options.checks = Checks::ALL;
    options.threads = threads;
    options
}

fn beside_pocl(workloads: &[Workload]) -> Result<()> {
    let cpu = opencl::open("Portable Computing Language")?;
    let context = Context::from_device(&cpu)?;
    let threads = cpu.max_compute_units()?;
    let options = [threads as usize, 1].map(|threads| with_every_check(NonZeroUsize::new(threads)));
    println!(
        "Emulator with every check beside PoCL {}, {threads} threads each\n",
        cpu.driver_version()?
    );
    for processor in PROCESSORS {
        println!(
            "| Kernel, {processor} | Emulator, ms | PoCL, ms | Times PoCL's time | Times as fast as one thread |"
        );
        println!("|---|--:|--:|--:|--:|");
        let mut ratios = Vec::new();
        let mut gains = Vec::new();
        for workload in workloads {
            let emulated = Emulated::new(processor, workload)?;
            let peer = Peer::new(&context, workload)?;
            let turns = std::iter::repeat_n(0..3, POCL_ROUNDS).flatten();
            let run = |runner: usize| {
                options
                    .get(runner)
                    .map_or_else(|| peer.run(), |options| emulated.run(options))
            };
            let times = least_times(3, turns, run).context(workload.name)?;
            let [together, alone, theirs] = [times[0], times[1], times[2]];
            println!(
                "| {} | {together:.1} | {theirs:.1} | {:.1} | {:.2} |",
                workload.name,
                together / theirs,
                alone / together
            );
            ratios.push(together / theirs);
            gains.push(alone / together);
        }
        println!(
            "| geometric mean | | | {:.1} | {:.2} |\n",
            geometric_mean(&ratios),
            geometric_mean(&gains)
        );
    }
    Ok(())
}

fn beside_oclgrind(kernels: &[&str]) -> Result<()> {
    let device = opencl::open("Oclgrind")?;
    let context = Context::from_device(&device)?;
    let options = with_every_check(None);
    println!(
        "Emulator with every check beside {}\n",
        device.driver_version()?
    );
    for processor in PROCESSORS {
        println!(
            "| Kernel, {processor} | Emulator, ms | Oclgrind, ms | Times as fast |\n|---|--:|--:|--:|"
        );
        let mut ratios = Vec::new();
        let workloads = chosen(workloads::shrunk(SHRINKING), kernels)?;
        for workload in workloads.iter().take(OCLGRIND_KERNELS) {
            let emulated = Emulated::new(processor, workload)?;
            let peer = Peer::new(&context, workload)?;
            let [ours, theirs] = race(OCLGRIND_ROUNDS, || emulated.run(&options), || peer.run())
                .context(workload.name)?;
            peer.agree(&emulated.output()?).context(workload.name)?;
            println!(
                "| {} | {ours:.1} | {theirs:.0} | {:.0} |",
                workload.name,
                theirs / ours
            );
            ratios.push(theirs / ours);
        }
        println!("| geometric mean | | | {:.0} |\n", geometric_mean(&ratios));
    }
    Ok(())
}
