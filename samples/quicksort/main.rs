//! Sorts a million keys with one launch from the host, and checks them against the CPU's sort.

use anyhow::ensure;
use wavekit::{Grid, Language, Source};
use wavekit_samples::scatter;

const COUNT: u32 = 1_000_000;
/// As in the kernel.
const SMALL: usize = 2048;

fn main() -> anyhow::Result<()> {
    let device = wavekit_samples::device()?;
    let source = Source::new(
        "quicksort.cl",
        Language::OpenCl,
        include_str!("quicksort.cl"),
    )?;
    let module = wavekit_samples::load(&device, &source)?;

    // Some keys come many times.
    let mut expected: Vec<u32> = (0..COUNT)
        .map(|index| scatter(index) >> (index % 4 * 8))
        .collect();

    let keys = device.upload(&expected)?;
    let spare = device.zeros::<u32>(expected.len())?;
    let counters = device.zeros::<u32>(2 * expected.len().div_ceil(SMALL))?;
    let status = device.zeros::<i32>(1)?;
    let launch = module.kernel("quicksort")?.launch(Grid::new(&[1]));
    let stats = launch
        .args([&keys, &spare, &counters])
        .arg(&status)
        .arg(COUNT)
        .options(&wavekit_samples::checks()?)
        .run()?;

    let status = status.read()?[0];
    ensure!(status == 0, "enqueue_kernel returned {status}");
    expected.sort_unstable();
    ensure!(keys.read()? == expected, "the CPU's order is different");
    println!(
        "{COUNT} keys in {} launches on {device}: the CPU's order is the same",
        stats.dispatches
    );
    Ok(())
}
