//! Multiplies two matrices with an OpenCL C kernel.

use anyhow::ensure;
use wavekit::{Grid, Language, Source};

const SIDE: usize = 192;

fn main() -> anyhow::Result<()> {
    let device = wavekit_samples::device()?;
    let module = wavekit_samples::load(
        &device,
        &Source::new("product.cl", Language::OpenCl, include_str!("product.cl"))?,
    )?;

    let matrix = |rate: f32| {
        (0..SIDE * SIDE)
            .map(|index| (rate * index as f32).sin())
            .collect::<Vec<_>>()
    };
    let a = matrix(0.3);
    let b = matrix(0.7);
    let c = device.zeros::<f32>(SIDE * SIDE)?;
    let launch = module
        .kernel("product")?
        .launch(Grid::new(&[SIDE as u32; 2]));
    launch
        .args([&c, &device.upload(&a)?, &device.upload(&b)?])
        .arg(SIDE as u32)
        .options(&wavekit_samples::checks()?)
        .run()?;

    // The same fused operations in the same order give the same bits.
    let element = |index: usize| {
        (0..SIDE).fold(0.0, |sum, k| {
            a[index / SIDE * SIDE + k].mul_add(b[k * SIDE + index % SIDE], sum)
        })
    };
    ensure!(
        c.read()?.into_iter().eq((0..SIDE * SIDE).map(element)),
        "the CPU's product is different"
    );
    println!("a product of {SIDE} by {SIDE} on {device}: the CPU's is the same");
    Ok(())
}
