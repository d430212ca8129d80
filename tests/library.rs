//! The library's handles: what they keep alive, what they refuse, how streams order work, and that
//! threads share them.
//!
//! They run on the device that `WAVEKIT_TEST_DEVICE` names, except where a kernel must fault or be
//! stopped.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use wavekit::{
    Arg, Buffer, Device, Error, Event, Grid, Input, Kernel, Language, Launch, LaunchOptions,
    Module, Options, Source, Stream, WaveTrace,
};
use wavekit_testkit::{Scratch, device_is_emulator, device_name};

const KERNELS: &str = "
@pair = addrspace(1) global [2 x float] [float 3.0, float 4.0]

define amdgpu_kernel void @scale(ptr addrspace(1) %values, float %factor) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr float, ptr addrspace(1) %values, i32 %id
  %old = load float, ptr addrspace(1) %at
  %new = fmul float %old, %factor
  store float %new, ptr addrspace(1) %at
  ret void
}

@link = addrspace(1) global ptr addrspace(1) getelementptr (float, ptr addrspace(1) @pair, i32 1)

define amdgpu_kernel void @follow(ptr addrspace(1) %out) {
  %to = load volatile ptr addrspace(1), ptr addrspace(1) @link
  %value = load float, ptr addrspace(1) %to
  store float %value, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @spin() {
  br label %loop
loop:
  br label %loop
}";

/// Counts each thread's allocations.
struct Counting;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

// SAFETY: it passes every call on.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: as above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn device() -> Device {
    Device::open(&device_name()).unwrap()
}

/// A second GPU if the first is being tested and there is one.
fn other_device() -> Device {
    (device_name() == "hip:0")
        .then(|| Device::open("hip:1").ok())
        .flatten()
        .unwrap_or_else(emulator)
}

fn emulator() -> Device {
    Device::open("emu").unwrap()
}

fn load(device: &Device) -> Module {
    wavekit::compile(
        device,
        &Source::new("kernels.ll", Language::Ir, KERNELS).unwrap(),
    )
    .unwrap()
}

fn scale(module: &Module, buffer: &Buffer<f32>, factor: f32) -> Launch {
    module
        .kernel("scale")
        .unwrap()
        .launch(Grid::new(&[buffer.len() as u32]))
        .arg(buffer)
        .arg(factor)
}

#[test]
fn kernels_and_variables_outlive_their_module() {
    let module = load(&device());
    let pair = module.global::<f32>("pair").unwrap();
    assert!(matches!(
        module.global::<u8>("absent"),
        Err(Error::NoVariable { .. })
    ));
    assert_eq!(
        module.global::<[u8; 3]>("pair").unwrap_err().to_string(),
        "8 bytes are not a whole number of elements of 3 bytes"
    );
    let launch = scale(&module, &pair, 2.0);
    drop(module);
    launch.run().unwrap();
    drop(launch);
    assert_eq!(pair.read().unwrap(), [6.0, 8.0]);
}

#[test]
fn kernels_load_from_files_with_one_bundle_or_several() {
    let device = device();
    let files = Scratch::default();
    let bundle = |text: &str| {
        let source = Source::new("k.ll", Language::Ir, text).unwrap();
        wavekit::build_bundle(&[Input::Source(&source)], &[Options::new(device.target())])
            .unwrap()
            .bytes
    };
    let one = files.write("one", bundle(KERNELS));
    let several = files.write(
        "several",
        [
            bundle(&KERNELS.replace("@scale", "@other")),
            bundle(KERNELS),
        ]
        .concat(),
    );
    assert_eq!(device.load_file(&one).unwrap().kernels().len(), 3);
    assert!(matches!(
        device.load_file(&several),
        Err(Error::Load { .. })
    ));
    assert!(matches!(
        device.load_file(files.path("absent")),
        Err(Error::Io { .. })
    ));
    for file in [one, several] {
        let buffer = device.upload(&[3f32]).unwrap();
        device
            .load_kernel(&file, "scale")
            .unwrap()
            .launch(Grid::new(&[1]))
            .arg(&buffer)
            .arg(2f32)
            .run()
            .unwrap();
        assert_eq!(buffer.read().unwrap(), [6.0]);
        assert!(matches!(
            device.load_kernel(&file, "absent"),
            Err(Error::NoKernel { .. })
        ));
    }
    assert_eq!(
        wavekit::build_bundle(&[], &[]).unwrap_err().to_string(),
        "a bundle needs at least one target"
    );
}

#[test]
fn threads_share_every_handle() {
    fn is_shareable<T: Send + Sync + 'static>() {}
    is_shareable::<(
        Device,
        Module,
        Kernel,
        Launch,
        Buffer<f32>,
        Stream,
        Event,
        Error,
    )>();

    let device = device();
    let module = load(&device);
    std::thread::scope(|scope| {
        for factor in [2f32, 3.0, 5.0] {
            let device = &device;
            let module = &module;
            scope.spawn(move || {
                for round in 0..200 {
                    let buffer = device.upload(&[round as f32; 100]).unwrap();
                    scale(module, &buffer, factor).run().unwrap();
                    assert_eq!(buffer.read().unwrap(), [round as f32 * factor; 100]);
                }
            });
        }
    });
}

#[test]
fn the_device_still_works_after_a_fault() {
    let device = emulator();
    let module = load(&device);
    let buffer = device.upload(&[1f32]).unwrap();
    let on_null = module
        .kernel("scale")
        .unwrap()
        .launch(Grid::new(&[1]))
        .arg(Arg::null())
        .arg(7f32);
    assert!(matches!(on_null.run(), Err(Error::Fault(_))));
    scale(&module, &buffer, 7.0).run().unwrap();
    assert_eq!(buffer.read().unwrap(), [7.0]);
}

#[test]
fn a_wave_trace_can_be_finished_again() {
    let device = emulator();
    let trace = WaveTrace::new([0; 3], 0, std::io::sink());
    let mut options = LaunchOptions::default();
    options.wave_trace = Some(trace.clone());
    assert!(trace.finish().is_err());
    scale(&load(&device), &device.upload(&[1f32]).unwrap(), 7.0)
        .options(&options)
        .run()
        .unwrap();
    assert!(trace.finish().is_ok() && trace.finish().is_ok());
}

#[test]
fn views_share_their_buffer_and_keep_it_alive() {
    let device = device();
    let buffer = device.upload(&[1f32, 2.0, 3.0, 4.0]).unwrap();
    let middle = buffer.slice(1..=2).unwrap();
    let last = buffer.slice(1..).unwrap().slice(2..).unwrap();
    scale(&load(&device), &middle, 10.0).run().unwrap();
    last.write(&[5.0]).unwrap();
    assert_eq!(buffer.read().unwrap(), [1.0, 20.0, 30.0, 5.0]);
    assert_eq!(
        buffer.slice(3..5).unwrap_err().to_string(),
        "3..5 is not within a buffer of 4 elements"
    );
    assert_eq!(buffer.slice(4..).unwrap().read().unwrap(), [0f32; 0]);
    drop(buffer);
    assert_eq!(middle.read().unwrap(), [20.0, 30.0]);
}

#[test]
fn arguments_are_checked_by_type() {
    let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %values, <2 x i32> %pair) !kernel_arg_type !0 { ret void }
        !0 = !{!\"float*\", !\"int2\"}";
    let device = device();
    let module =
        wavekit::compile(&device, &Source::new("k.ll", Language::Ir, ir).unwrap()).unwrap();
    let launch = |values: Arg, pair: Arg| {
        module
            .kernel("k")
            .unwrap()
            .launch(Grid::new(&[1]))
            .arg(values)
            .arg(pair)
    };
    let doubles = device.zeros::<f64>(2).unwrap();
    let pair = || Arg::value(&[1u32, 2]);

    let wrong = launch((&doubles).into(), pair());
    for error in [
        wrong.run().unwrap_err(),
        wrong.submit(&device.stream().unwrap()).unwrap_err(),
    ] {
        assert!(
            error
                .to_string()
                .ends_with("is a buffer of f32, but was given a buffer of f64"),
            "{error}"
        );
    }
    let error = launch(Arg::null(), Arg::value(&[1f32, 2.0]))
        .run()
        .unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("is a value of i32, but was given a value of f32"),
        "{error}"
    );

    launch((&doubles.cast::<[f32; 4]>().unwrap()).into(), pair())
        .run()
        .unwrap();
    launch((&doubles.cast::<u8>().unwrap()).into(), Arg::bytes(&[0; 8]))
        .run()
        .unwrap();
}

#[test]
fn arguments_are_checked_before_anything_runs() {
    let device = device();
    let other = other_device();
    let module = load(&device);
    let buffer = device.zeros::<f32>(6).unwrap();
    let stream = device.stream().unwrap();
    assert_eq!(
        buffer.write(&[0.0; 7]).unwrap_err().to_string(),
        "a buffer of 6 elements cannot take 7"
    );
    assert!(matches!(
        device.zeros::<u64>(usize::MAX / 4),
        Err(Error::OutOfMemory { .. })
    ));

    let too_wide = module
        .kernel("scale")
        .unwrap()
        .launch(Grid::new(&[1]))
        .arg(&buffer)
        .arg(1f64);
    for error in [
        too_wide.run().unwrap_err(),
        too_wide.submit(&stream).unwrap_err(),
    ] {
        assert!(error.to_string().contains("factor"), "{error}");
    }
    let foreign = scale(&load(&other), &buffer, 1.0).run().unwrap_err();
    assert_eq!(
        format!("{foreign:?}"),
        "argument 0 of `scale` belongs to another device"
    );
    assert!(matches!(
        scale(&module, &buffer, 1.0).submit(&other.stream().unwrap()),
        Err(Error::OtherDevice { .. })
    ));
    stream.synchronize().unwrap();
}

#[test]
fn streams_run_in_order_and_reads_wait_for_them() {
    let device = device();
    let module = load(&device);
    let buffer = device.upload(&[1f32; 64]).unwrap();
    let first = device.stream().unwrap();
    let second = device.stream().unwrap();
    let start = first.record().unwrap();
    let doubling = scale(&module, &buffer, 2.0);
    // Every tenth needs the host, to watch the time.
    let mut options = LaunchOptions::default();
    options.timeout = Some(Duration::from_secs(600));
    let watched = doubling.clone().options(&options);
    let submit = |index| {
        if index % 10 == 5 { &watched } else { &doubling }
            .submit(&first)
            .and_then(|()| first.record())
    };
    let events: Vec<Event> = (0..100).map(|index| submit(index).unwrap()).collect();
    second.wait_for(&events[99]).unwrap();
    scale(&module, &buffer, 0.5f32.powi(98))
        .submit(&second)
        .unwrap();
    let last = second.record().unwrap();
    assert_eq!(buffer.read().unwrap(), [4.0; 64]);
    assert!(last.since(&start).unwrap() >= events[99].since(&start).unwrap());
    assert!(
        last.since(&start).unwrap() > Duration::ZERO
            && start.since(&last).unwrap() == Duration::ZERO
    );
    assert!(last.is_reached() && events.iter().all(Event::is_reached));
    assert_eq!(
        [&first, &second, &first].map(|stream| stream.synchronize().unwrap().dispatches),
        [100, 1, 0]
    );
}

#[test]
fn copies_go_through_pinned_memory_and_between_devices() {
    let device = device();
    let other = other_device();
    let module = load(&device);
    let upstream = device.stream().unwrap();
    let downstream = device.stream().unwrap();
    let pinned = device.pinned::<f32>(3).unwrap();
    let buffer = device.zeros::<f32>(3).unwrap();
    assert_eq!(pinned.read().unwrap(), [0.0; 3]);
    pinned.write(&[1.0, 2.0, 3.0]).unwrap();
    upstream.copy(&pinned, &buffer).unwrap();
    scale(&module, &buffer, 2.0).submit(&upstream).unwrap();
    downstream.wait_for(&upstream.record().unwrap()).unwrap();
    downstream.copy(&buffer, &pinned).unwrap();
    scale(&module, &pinned, 5.0).submit(&downstream).unwrap();
    assert_eq!(pinned.read().unwrap(), [10.0, 20.0, 30.0]);

    let far = other.zeros::<f32>(3).unwrap();
    let far_stream = other.stream().unwrap();
    far.copy_from(&buffer).unwrap();
    far_stream.wait_for(&downstream.record().unwrap()).unwrap();
    scale(&load(&other), &far, 0.5).submit(&far_stream).unwrap();
    let pair = module.global::<f32>("pair").unwrap();
    pair.copy_from(&far.slice(1..).unwrap()).unwrap();
    buffer.slice(..2).unwrap().copy_from(&pair).unwrap();
    assert_eq!(buffer.read().unwrap(), [2.0, 3.0, 6.0]);

    assert!(matches!(
        upstream.copy(&far, &buffer),
        Err(Error::OtherDevice { .. })
    ));
    assert!(matches!(
        upstream.copy(&pair, &buffer),
        Err(Error::Length { .. })
    ));
    assert!(matches!(
        buffer
            .slice(1..)
            .unwrap()
            .copy_from(&buffer.slice(..2).unwrap()),
        Err(Error::Overlap { .. })
    ));
    assert!(matches!(
        far_stream
            .record()
            .unwrap()
            .since(&upstream.record().unwrap()),
        Err(Error::OtherDevice { .. })
    ));
}

#[test]
fn modules_come_and_go_while_their_launches_run() {
    let device = device();
    let stream = device.stream().unwrap();
    let out = device.zeros::<f32>(20).unwrap();
    for index in 0..20 {
        let module = load(&device);
        module
            .global::<f32>("pair")
            .unwrap()
            .write(&[0.0, index as f32])
            .unwrap();
        scale(&module, &device.zeros(1024).unwrap(), 2.0)
            .submit(&stream)
            .unwrap();
        let launch = module
            .kernel("follow")
            .unwrap()
            .launch(Grid::new(&[1]))
            .arg(&out.slice(index..).unwrap());
        launch.submit(&stream).unwrap();
    }
    assert_eq!(
        out.read().unwrap(),
        (0..20).map(|index| index as f32).collect::<Vec<_>>()
    );
}

#[test]
fn a_launch_allocates_nothing_on_a_gpu_and_nothing_while_it_is_put_together() {
    let device = device();
    let kernel = load(&device).kernel("scale").unwrap();
    let buffer = device.upload(&[1f32]).unwrap();
    let stream = device.stream().unwrap();
    let launch = || kernel.launch(Grid::new(&[1])).arg(&buffer).arg(2f32);
    let mut allocations = 0;
    let is_gpu = !device_is_emulator();
    // The first round looks the kernel up.
    for _ in 0..2 {
        allocations = ALLOCATIONS.get();
        let launch = launch();
        if is_gpu {
            launch.submit(&stream).and_then(|()| launch.run()).unwrap();
        }
    }
    assert_eq!(ALLOCATIONS.get(), allocations);
}

#[test]
fn a_failure_stops_its_stream_and_those_that_wait_for_it() {
    let device = emulator();
    let module = load(&device);
    let buffer = device.upload(&[1f32]).unwrap();
    let stuck = device.stream().unwrap();
    let waiting = device.stream().unwrap();
    let free = device.stream().unwrap();
    let mut options = LaunchOptions::default();
    let cancel = Arc::new(AtomicBool::new(false));
    options.cancel = Some(cancel.clone());
    module
        .kernel("spin")
        .unwrap()
        .launch(Grid::new(&[1]))
        .options(&options)
        .submit(&stuck)
        .unwrap();
    let spinning = stuck.record().unwrap();
    waiting.wait_for(&spinning).unwrap();

    scale(&module, &buffer, 3.0)
        .submit(&free)
        .and_then(|()| free.synchronize())
        .unwrap();
    let skipped = scale(&module, &buffer, 100.0)
        .submit(&waiting)
        .and_then(|()| waiting.record())
        .unwrap();
    assert!(!spinning.is_reached() && !skipped.is_reached());
    cancel.store(true, Ordering::Relaxed);
    for error in [
        stuck.synchronize().unwrap_err(),
        skipped.wait().unwrap_err(),
        buffer.read().unwrap_err(),
    ] {
        assert!(error.to_string().contains("kernel `spin`"), "{error}");
    }
    assert_eq!(buffer.read().unwrap(), [3.0]);
}

#[test]
fn each_launch_has_queues_and_events_to_itself() {
    const LEAK: &str = "
        declare ptr addrspace(1) @_Z17create_user_eventv()
        define amdgpu_kernel void @leak() {
          %event = call ptr addrspace(1) @_Z17create_user_eventv()
          ret void
        }";
    let device = device();
    let text = [
        include_str!("../samples/parent-child/parent-child.ll"),
        LEAK,
    ]
    .concat();
    let module =
        wavekit::compile(&device, &Source::new("k.ll", Language::Ir, text).unwrap()).unwrap();
    let squares = |count: u64, room: usize| {
        let count = device.upload(&[count])?;
        let out = device.zeros::<i32>(room)?;
        module
            .kernel("parent")?
            .launch(Grid::new(&[1]))
            .arg(&count)
            .arg(&out)
            .run()?;
        out.read()
    };
    assert!(
        !device_is_emulator()
            || squares(5000, 1)
                .unwrap_err()
                .to_string()
                .contains("enqueued by `parent`")
    );
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                (0..20).for_each(|_| assert_eq!(squares(4, 5).unwrap(), [0, 0, 1, 4, 9]))
            });
        }
    });

    let mut options = LaunchOptions::default();
    options.queue_size = Some(32);
    let leak = |events| {
        module
            .kernel("leak")
            .unwrap()
            .launch(Grid::new(&[events]))
            .options(&options)
            .run()
            .unwrap()
    };
    assert_eq!(
        [20, 20, 33, 20].map(|events| leak(events).events_ran_out),
        [false, false, true, false]
    );
}

#[test]
fn each_launch_has_its_own_stack_size() {
    let device = Device::open(&device_name()).unwrap();
    let source = Source::new(
        "recursion.ll",
        Language::Ir,
        include_str!("cli/emulator/recursion.ll"),
    )
    .unwrap();
    let kernel = wavekit::compile(&device, &source)
        .unwrap()
        .kernel("k")
        .unwrap();
    let total = device.zeros::<i32>(1).unwrap();
    let launch = |depth: i32, stack_size: Option<u32>| {
        let mut options = LaunchOptions::default();
        options.stack_size = stack_size;
        kernel
            .launch(Grid::new(&[1]))
            .arg(&total)
            .arg(depth)
            .options(&options)
    };
    // All three add to one variable.
    launch(200, Some(100_000)).run().unwrap();
    launch(10, None).run().unwrap();
    launch(100, Some(50_000))
        .submit(&device.stream().unwrap())
        .unwrap();
    assert_eq!(total.read().unwrap(), [20100 + 55 + 5050]);
    assert!(
        launch(1, Some(u32::MAX))
            .run()
            .unwrap_err()
            .to_string()
            .contains("the limit is")
    );
}
