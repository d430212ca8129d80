//! Times the emulator with every check beside Oclgrind with its checks for races and unwritten
//! values.

use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use opencl3::context::Context;
use wavekit::{Checks, LaunchOptions};
use wavekit_testkit::Tool;

use crate::emulator::{Emulated, PROCESSORS};
use crate::opencl::{self, Peer};
use crate::{chosen, geometric_mean, process, race, workloads};

const OCLGRIND: Tool = Tool::file("Oclgrind", &["/usr/lib/oclgrind/liboclgrind-rt-icd.so"]);
/// What `oclgrind --data-races --uninitialized` sets.
const SWITCHES: [&str; 2] = ["OCLGRIND_DATA_RACES", "OCLGRIND_UNINITIALIZED"];
/// Oclgrind would take minutes for a whole grid.
const SHRINKING: u32 = 3;
const ROUNDS: usize = 2;

/// OpenCL reads its list of platforms once, so this starts itself again with Oclgrind on that list.
pub fn report(kernels: &[&str]) -> Result<()> {
    if std::env::var_os(SWITCHES[0]).is_none() {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg("checks")
            .args(kernels)
            .envs(SWITCHES.map(|name| (name, "1")));
        ensure!(
            command
                .env("OCL_ICD_VENDORS", process::find(OCLGRIND)?)
                .status()?
                .success(),
            "the benchmark failed"
        );
        return Ok(());
    }
    let device = opencl::open("Oclgrind")?;
    let context = Context::from_device(&device)?;
    let mut options = LaunchOptions::default();
    options.checks = Checks::ALL;
    println!(
        "Emulator with every check beside {}\n",
        device.driver_version()?
    );
    for processor in PROCESSORS {
        println!(
            "| Kernel, {processor} | Emulator, ms | Oclgrind, ms | Times as fast |\n|---|--:|--:|--:|"
        );
        let mut ratios = Vec::new();
        for workload in &chosen(workloads::shrunk(SHRINKING), kernels)? {
            let emulated = Emulated::new(processor, workload)?;
            let peer = Peer::new(&context, workload)?;
            let [ours, theirs] =
                race(ROUNDS, || emulated.run(&options), || peer.run()).context(workload.name)?;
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
