//! Finds the distance of each vertex of a random graph from the first, and checks them against a
//! search on the CPU.

use std::collections::VecDeque;

use anyhow::ensure;
use wavekit::{Grid, Language, Source};
use wavekit_samples::scatter;

const VERTICES: u32 = 200_000;
const UNREACHED: u32 = u32::MAX;

fn main() -> anyhow::Result<()> {
    let device = wavekit_samples::device()?;
    let source = Source::new(
        "breadth-first.cl",
        Language::OpenCl,
        include_str!("breadth-first.cl"),
    )?;
    let module = wavekit_samples::load(&device, &source)?;

    // From 1 to 4 edges leave each vertex.
    let mut starts = vec![0];
    (0..VERTICES)
        .for_each(|vertex| starts.push(starts[vertex as usize] + 1 + scatter(!vertex) % 4));
    let targets: Vec<u32> = (0..starts[VERTICES as usize])
        .map(|edge| scatter(edge + 1) % VERTICES)
        .collect();

    let graph = [device.upload(&starts)?, device.upload(&targets)?];
    let depths = device.upload(&vec![UNREACHED; VERTICES as usize])?;
    let reached = device.zeros(VERTICES as usize)?;
    let count = device.zeros(1)?;
    let status = device.zeros::<i32>(1)?;
    let launch = module.kernel("breadth_first")?.launch(Grid::new(&[1]));
    let stats = launch
        .args(&graph)
        .args([&depths, &reached, &count])
        .arg(&status)
        .options(&wavekit_samples::checks()?)
        .run()?;

    let status = status.read()?[0];
    ensure!(status == 0, "enqueue_kernel returned {status}");
    ensure!(
        depths.read()? == search(&starts, &targets),
        "the CPU's distances are different"
    );
    let count = count.read()?[0];
    let launches = stats.dispatches;
    println!(
        "reached {count} of {VERTICES} vertices in {launches} launches on {device}: the CPU's distances are the same"
    );
    Ok(())
}

fn search(starts: &[u32], targets: &[u32]) -> Vec<u32> {
    let mut depths = vec![UNREACHED; VERTICES as usize];
    let mut waiting = VecDeque::from([0]);
    depths[0] = 0;
    while let Some(vertex) = waiting.pop_front() {
        for &target in &targets[starts[vertex] as usize..starts[vertex + 1] as usize] {
            if depths[target as usize] == UNREACHED {
                depths[target as usize] = depths[vertex] + 1;
                waiting.push_back(target as usize);
            }
        }
    }
    depths
}
