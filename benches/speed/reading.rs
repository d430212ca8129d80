//! Disassembles and checks one large code object, beside llvm-objdump, as whole processes.

use anyhow::Result;
use wavekit_testkit::{LLVM_OBJDUMP, Scratch};

use crate::linker::write_objects;
use crate::process::{WAVEKIT, command, find, peak_heap, run};
use crate::race;

const ROUNDS: usize = 3;
/// They link to more than 20 MB.
const OBJECTS: usize = 7000;

pub fn report() -> Result<()> {
    let objdump = find(LLVM_OBJDUMP)?;
    let scratch = Scratch::default();
    println!("`wavekit disasm` beside `{} -d`\n", LLVM_OBJDUMP.name);
    println!(
        "| Code object | `disasm`, ms | llvm-objdump, ms | Times as fast | Heap, MB | `check`, ms |"
    );
    println!("|---|--:|--:|--:|--:|--:|");
    for target in ["gfx942", "gfx1100"] {
        let objects = write_objects(&scratch, &format!("--arch {target}"), OBJECTS)?;
        run(command(WAVEKIT, &scratch, "link -o large").args(objects))?;
        let megabytes = scratch.read("large").len() as f64 / 1e6;
        let mut ours = command(WAVEKIT, &scratch, "disasm large");
        let mut peer = command(&objdump, &scratch, "-d large");
        let [time, peer] = race(ROUNDS, || run(&mut ours), || run(&mut peer))?;
        let mut check = command(WAVEKIT, &scratch, "check large");
        let [check, _] = race(ROUNDS, || run(&mut check), || Ok(()))?;
        println!(
            "| {megabytes:.0} MB for {target} | {time:.0} | {peer:.0} | {:.1} | {:.0} | {check:.0} |",
            peer / time,
            peak_heap(&mut ours)?
        );
    }
    println!();
    Ok(())
}
