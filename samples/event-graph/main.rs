//! Works out an edit distance with a graph of launches, and checks it against the CPU.

use anyhow::ensure;
use wavekit::{Grid, Language, Source};
use wavekit_samples::scatter;

/// As in the kernel.
const LENGTH: u32 = 512;

fn main() -> anyhow::Result<()> {
    let device = wavekit_samples::device()?;
    let source = Source::new(
        "event-graph.cl",
        Language::OpenCl,
        include_str!("event-graph.cl"),
    )?;
    let module = wavekit_samples::load(&device, &source)?;

    let text = |start: u32| {
        (start..start + LENGTH)
            .map(|at| b"ACGT"[scatter(at) as usize % 4])
            .collect::<Vec<u8>>()
    };
    let a = text(0);
    let b = text(LENGTH);

    let table = device.zeros::<u32>((LENGTH + 1).pow(2) as usize)?;
    let texts = [device.upload(&a)?, device.upload(&b)?];
    let result = device.zeros::<[u64; 4]>(1)?;
    let stats = module
        .kernel("edit_distance")?
        .launch(Grid::new(&[1]))
        .args(&texts)
        .arg(&table)
        .arg(&result)
        .options(&wavekit_samples::checks()?)
        .run()?;

    let [distance, failed, nanoseconds, _] = result.read()?[0];
    ensure!(failed == 0, "an enqueue failed");
    ensure!(
        distance == edit_distance(&a, &b),
        "the CPU's distance is not {distance}"
    );
    println!("the last tile took {} microseconds", nanoseconds / 1000);
    println!(
        "{distance} edits, found in {} launches on {device}: the CPU's distance is the same",
        stats.dispatches
    );
    Ok(())
}

fn edit_distance(a: &[u8], b: &[u8]) -> u64 {
    let mut above: Vec<u64> = (0..=b.len() as u64).collect();
    for letter in a {
        let mut row = vec![above[0] + 1];
        for (x, other) in b.iter().enumerate() {
            row.push((above[x] + u64::from(letter != other)).min(above[x + 1].min(row[x]) + 1));
        }
        above = row;
    }
    above[b.len()]
}
