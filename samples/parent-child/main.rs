//! Launches one work-item, which enqueues a child that writes squares, and checks them.

use anyhow::ensure;
use wavekit::{Grid, Language, Source};

const COUNT: u64 = 100;

fn main() -> anyhow::Result<()> {
    let device = wavekit_samples::device()?;
    let source = Source::new(
        "parent-child.ll",
        Language::Ir,
        include_str!("parent-child.ll"),
    )?;
    let kernel = wavekit_samples::load(&device, &source)?.kernel("parent")?;

    let count = device.upload(&[COUNT])?;
    let out = device.upload(&[-1i32; 1 + COUNT as usize])?;
    let stats = kernel
        .launch(Grid::new(&[1]))
        .arg(&count)
        .arg(&out)
        .options(&wavekit_samples::checks()?)
        .run()?;
    let out = out.read()?;

    ensure!(out[0] == 0, "enqueue_kernel returned {}", out[0]);
    ensure!(
        out[1..]
            .iter()
            .copied()
            .eq((0..COUNT as i32).map(|id| id * id)),
        "the CPU's squares are different"
    );
    println!(
        "{} kernels ran on {device}: the CPU's {COUNT} squares are the same",
        stats.dispatches
    );
    Ok(())
}
