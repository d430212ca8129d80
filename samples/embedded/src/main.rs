//! Launches a kernel that the build script has compiled into this program.

use wavekit::{Device, Grid};

fn main() -> Result<(), wavekit::Error> {
    let device = Device::first_gpu().map_or_else(|| Device::open("emu:gfx1100"), Ok)?;
    let module = device.load(wavekit::embedded!("kernels"))?;
    let values = device.upload(&[1, 2, 3, 4])?;
    module
        .kernel("scale")?
        .launch(Grid::new(&[4]))
        .arg(&values)
        .arg(10)
        .run()?;
    println!("{:?}", values.read()?);
    Ok(())
}
