//! Adds two vectors, half on each of two streams.

use anyhow::ensure;
use wavekit::{Grid, Language, Source};

const LENGTH: usize = 1_000_000;

fn main() -> anyhow::Result<()> {
    let device = wavekit_samples::device()?;
    let add = wavekit_samples::load(
        &device,
        &Source::new("add.ll", Language::Ir, include_str!("add.ll"))?,
    )?
    .kernel("add")?;

    let x: Vec<f32> = (0..LENGTH).map(|index| (index as f32).sqrt()).collect();
    let y: Vec<f32> = (0..LENGTH)
        .map(|index| 1.0 / (1.0 + index as f32))
        .collect();
    let a = device.upload(&x)?;
    let b = device.upload(&y)?;
    let sum = device.zeros::<f32>(LENGTH)?;

    let streams = [device.stream()?, device.stream()?];
    for (stream, half) in streams.iter().zip([0..LENGTH / 2, LENGTH / 2..LENGTH]) {
        let length = half.len() as u32;
        let views = [
            sum.slice(half.clone())?,
            a.slice(half.clone())?,
            b.slice(half)?,
        ];
        add.launch(Grid::new(&[length.next_multiple_of(256)]))
            .args(&views)
            .arg(length)
            .options(&wavekit_samples::checks()?)
            .submit(stream)?;
    }

    // Reading waits for the launches that take the buffer.
    ensure!(
        sum.read()?
            .into_iter()
            .eq(x.iter().zip(&y).map(|(x, y)| x + y)),
        "the CPU's sums are different"
    );
    println!("{LENGTH} sums on {device}: the CPU's are the same");
    Ok(())
}
