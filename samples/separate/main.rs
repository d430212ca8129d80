//! Compiles two sources apart, for several processors, links each pair, and packs it all into one
//! fat binary.

use anyhow::ensure;
use wavekit::{Grid, Input, Language, Source, Target};

const COUNT: u32 = 500;

fn main() -> anyhow::Result<()> {
    let device = wavekit_samples::device()?;
    let kernel = Source::new("kernel.ll", Language::Ir, include_str!("kernel.ll"))?;
    let library = Source::new("library.ll", Language::Ir, include_str!("library.ll"))?;

    let mut targets: Vec<Target> = vec![
        "gfx900".parse()?,
        "gfx902:xnack+".parse()?,
        "gfx90c".parse()?,
    ];
    targets.extend((!targets.contains(&device.target())).then(|| device.target()));
    let options = targets
        .iter()
        .map(|&target| wavekit_samples::options(target))
        .collect::<Result<Vec<_>, _>>()?;
    let fat_binary =
        wavekit::build_bundle(&[Input::Source(&kernel), Input::Source(&library)], &options)?;

    // The loader picks the code object that suits the device.
    let out = device.zeros::<u32>(COUNT as usize)?;
    device
        .load(&fat_binary.bytes)?
        .kernel("divisors")?
        .launch(Grid::new(&[COUNT]).local(&[COUNT]))
        .arg(&out)
        .options(&wavekit_samples::checks()?)
        .run()?;

    let divisor = |number: u32| {
        (1..=360)
            .rev()
            .find(|&divisor| 360u32.is_multiple_of(divisor) && number.is_multiple_of(divisor))
    };
    ensure!(
        out.read()?
            .into_iter()
            .map(Some)
            .eq((0..COUNT).map(divisor)),
        "the CPU's divisors are different"
    );
    println!(
        "one of {} code objects ran on {device}: the CPU's divisors are the same",
        targets.len()
    );
    Ok(())
}
