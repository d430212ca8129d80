//! Adds up an array with a HIP kernel, which leaves the total in a global variable.

use anyhow::ensure;
use wavekit::{Grid, Language, Source};

const LENGTH: u32 = 1_000_003;

fn main() -> anyhow::Result<()> {
    let device = wavekit_samples::device()?;
    let module = wavekit_samples::load(
        &device,
        &Source::new("sum.hip", Language::Hip, include_str!("sum.hip"))?,
    )?;

    let values: Vec<u32> = (0..LENGTH)
        .map(|index| index.wrapping_mul(2_654_435_761))
        .collect();
    let launch = module
        .kernel("sum")?
        .launch(Grid::new(&[64 * 256]).local(&[256]));
    launch
        .arg(&device.upload(&values)?)
        .arg(LENGTH)
        .options(&wavekit_samples::checks()?)
        .run()?;

    let total = module.global::<u64>("total")?.read()?[0];
    ensure!(
        total == values.into_iter().map(u64::from).sum::<u64>(),
        "the CPU's total is different"
    );
    println!("{LENGTH} numbers on {device} come to {total}: the CPU's total is the same");
    Ok(())
}
