//! The library's handles: what they keep alive, what they refuse, and that threads can share them.

use wavekit::{Arg, Device, Error, Grid, Input, Language, Module, Options, Source};

fn load(device: &Device) -> Module {
    let text = concat!(include_str!("cli/kernels.s"), ".data\n.type pair, @object\npair: .float 3, 4\n.size pair, 8");
    let source = Source::new("kernels.s", Language::Assembly, text).unwrap();
    let built = wavekit::build_bundle(&[Input::Source(&source)], &[Options::new(device.target())]).unwrap();
    device.load(&built.bytes).unwrap()
}

fn emulator() -> Device {
    Device::open("emu").unwrap()
}

#[test]
fn kernels_and_variables_outlive_their_module() {
    let module = load(&emulator());
    let (kernel, pair) = (module.kernel("scale").unwrap(), module.variable("pair").unwrap());
    assert!(matches!(module.variable("absent"), Err(Error::NoVariable { .. })));
    drop(module);
    kernel.launch(&Grid::new(&[2]), &[Arg::Buffer(&pair), Arg::value(&2f32)]).unwrap();
    drop(kernel);
    assert_eq!(pair.read::<f32>().unwrap(), [6.0, 8.0]);
}

#[test]
fn threads_share_a_kernel() {
    let device = emulator();
    let kernel = load(&device).kernel("scale").unwrap();
    std::thread::scope(|scope| {
        for factor in [2f32, 3.0, 5.0] {
            let (device, kernel) = (&device, &kernel);
            scope.spawn(move || {
                for round in 0..200 {
                    let buffer = device.upload(&[round as f32; 100]).unwrap();
                    kernel.launch(&Grid::new(&[100]), &[Arg::Buffer(&buffer), Arg::value(&factor)]).unwrap();
                    assert_eq!(buffer.read::<f32>().unwrap(), [round as f32 * factor; 100]);
                }
            });
        }
    });
}

#[test]
fn the_device_still_works_after_a_fault() {
    let device = emulator();
    let (kernel, buffer) = (load(&device).kernel("scale").unwrap(), device.upload(&[1f32]).unwrap());
    let launch = |pointer| kernel.launch(&Grid::new(&[1]), &[pointer, Arg::value(&7f32)]);
    assert!(matches!(launch(Arg::Null), Err(Error::Fault(_))));
    launch(Arg::Buffer(&buffer)).unwrap();
    assert_eq!(buffer.read::<f32>().unwrap(), [7.0]);
}

#[test]
fn buffers_are_checked() {
    let buffer = emulator().zeros(6).unwrap();
    assert_eq!(
        buffer.read::<u32>().unwrap_err().to_string(),
        "a buffer of 6 bytes cannot be read as elements of 4 bytes"
    );
    assert_eq!(buffer.write(&[0u8; 7]).unwrap_err().to_string(), "a buffer of 6 bytes cannot take data of 7 bytes");
    assert_eq!(emulator().zeros(0).unwrap().read::<u8>().unwrap(), [0u8; 0]);

    let kernel = load(&emulator()).kernel("scale").unwrap();
    let result = kernel.launch(&Grid::new(&[1]), &[Arg::Buffer(&buffer), Arg::value(&1f32)]);
    assert!(matches!(result, Err(Error::ForeignBuffer { index: 0, .. })));
}
