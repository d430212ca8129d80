//! What a run costs apart from its kernel: the time of the smallest, and the memory of a huge grid.

use std::process::Command;

use anyhow::Result;
use wavekit_testkit::Scratch;

use crate::process::{WAVEKIT, command, peak_memory, run};
use crate::race;

const KERNEL: &str = "
    define amdgpu_kernel void @mark(ptr addrspace(1) %out) {
      %item = call i32 @llvm.amdgcn.workitem.id.x()
      %to = getelementptr i32, ptr addrspace(1) %out, i32 %item
      store i32 %item, ptr addrspace(1) %to
      ret void
    }";

pub fn report() -> Result<()> {
    let scratch = Scratch::default();
    scratch.write("mark.ll", KERNEL);
    run(&mut command(
        WAVEKIT,
        &scratch,
        "build mark.ll --arch gfx900 -o mark.hsaco",
    ))?;
    let launch = |items: u32| {
        let mut command = Command::new(WAVEKIT);
        command.arg("run").arg(scratch.path("mark.hsaco"));
        command.args([
            "--local",
            "256",
            "--arg",
            "buf:u32:256",
            "--global",
            &items.to_string(),
        ]);
        command
    };
    let mut small = launch(256);
    let mut version = Command::new(WAVEKIT);
    version.arg("--version");
    let [small, version] = race(200, || run(&mut small), || run(&mut version))?;
    println!(
        "`wavekit run` takes {small:.2} ms, {:.1} times the {version:.2} of `--version`.\n",
        small / version
    );

    println!("| Work-items | Peak memory, MiB |\n|--:|--:|");
    for power in [8, 20, 28] {
        println!(
            "| 2^{power} | {:.1} |",
            peak_memory(&launch(1 << power))? / 1024.0
        );
    }
    println!();
    Ok(())
}
