//! Links many objects from clang with `wavekit link` and with ld.lld, as whole processes.

use std::process::Command;

use anyhow::Result;
use wavekit_testkit::{LD_LLD, Scratch};

use crate::process::{WAVEKIT, command, find, peak_heap, run};
use crate::race;

const ROUNDS: usize = 20;

pub fn report() -> Result<()> {
    let lld = find(LD_LLD)?;
    let scratch = Scratch::default();
    println!("`wavekit link` beside `{}`\n", LD_LLD.name);
    println!(
        "| Objects | wavekit, ms | ld.lld, ms | Times as fast | Heap, MB |\n|---|--:|--:|--:|--:|"
    );
    for (name, define) in [
        ("that stand alone", "ALONE"),
        ("that each call the next", "CALLS"),
    ] {
        for count in [500, 5000] {
            let names = write_objects(&scratch, &format!("--arch gfx900 -D {define}"), count)?;
            let with_inputs = |mut command: Command| {
                command.args(&names);
                command
            };
            let mut ours = with_inputs(command(WAVEKIT, &scratch, "link -o ours"));
            let mut peer = with_inputs(command(&lld, &scratch, "-shared --no-undefined -o peer"));
            let [time, peer] = race(ROUNDS, || run(&mut ours), || run(&mut peer))?;
            println!(
                "| {count} {name} | {time:.1} | {peer:.1} | {:.1} | {:.0} |",
                peer / time,
                peak_heap(&mut ours)?
            );
        }
    }
    println!();
    Ok(())
}

/// Compiles `part.cl` with these flags, and returns the names of so many numbered copies.
pub fn write_objects(scratch: &Scratch, flags: &str, count: usize) -> Result<Vec<String>> {
    scratch.write("part.cl", include_str!("kernels/part.cl"));
    run(&mut command(
        WAVEKIT,
        scratch,
        &format!("compile part.cl {flags}"),
    ))?;
    let template = scratch.read("part.o");
    let names: Vec<String> = (0..count).map(|index| format!("{index}.o")).collect();
    for (index, name) in names.iter().enumerate() {
        let object = numbered(template.clone(), b"SELF", index);
        scratch.write(name, numbered(object, b"NEXT", (index + 1) % count));
    }
    Ok(names)
}

fn numbered(mut object: Vec<u8>, placeholder: &[u8; 4], number: usize) -> Vec<u8> {
    for at in 0..object.len() {
        if object[at..].starts_with(placeholder) {
            object[at..at + 4].copy_from_slice(format!("{number:04}").as_bytes());
        }
    }
    object
}
