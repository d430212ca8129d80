//! Times launches from HIP's kernels under `exec`: beside a host that waits for each kernel, and on one
//! thread beside all.

use std::process::Command;

use anyhow::Result;
use wavekit_testkit::{HIP_5, HIP_6, Scratch, use_hip};

use crate::process::{WAVEKIT, command, run};

const EMPTY_CHILDREN: u32 = 20_000;
const WORKING_CHILDREN: u32 = 1000;
const ROUNDS_OF_WORK: u32 = 20_000;

pub fn report() -> Result<()> {
    let folder = Scratch::default();
    folder.write("children.hip", include_str!("kernels/children.hip"));
    run(&mut command(
        WAVEKIT,
        &folder,
        "cc --offload-arch=gfx900 children.hip -o children",
    ))?;
    println!(
        "| Runtime | Empty children a second | Launches from the host a second | Working children, one thread over all |"
    );
    println!("|---|--:|--:|--:|");
    for hip in [HIP_5, HIP_6]
        .into_iter()
        .filter(|hip| hip.find().is_some())
    {
        let milliseconds = |flags: &str, words: String| -> Result<f64> {
            let mut exec = Command::new(WAVEKIT);
            exec.args(format!("exec {flags} -- ./children {words}").split_whitespace());
            let printed =
                wavekit_testkit::run(use_hip(&mut exec, hip, &folder).current_dir(folder.folder()));
            Ok(printed.trim().parse()?)
        };
        let rate = |who: &str| {
            Ok::<_, anyhow::Error>(
                f64::from(EMPTY_CHILDREN) * 1e3
                    / milliseconds("", format!("{EMPTY_CHILDREN} 0 {who}"))?,
            )
        };
        let working = |flags: &str| {
            milliseconds(flags, format!("{WORKING_CHILDREN} {ROUNDS_OF_WORK} device"))
        };
        let gain = working("--threads 1")? / working("")?;
        println!(
            "| {} | {:.0} | {:.0} | {gain:.2} |",
            hip.name,
            rate("device")?,
            rate("host")?
        );
    }
    println!();
    Ok(())
}
