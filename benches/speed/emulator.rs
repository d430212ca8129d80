//! Runs LLVM's gfx900 code on the emulator, and the same source on PoCL.

use crate::workloads::Workload;
use crate::{geometric_mean, race};
use anyhow::{Context as _, Result, anyhow, ensure};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_CPU, Device as OpenClDevice};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use std::num::NonZeroUsize;
use wavekit::{Arg, Backend, Device, Grid, Input, Language, LaunchOptions, Options, Source};

/// The first round also pays for PoCL's compiler and for touching the pages.
const ROUNDS: usize = 11;

pub fn report(workloads: &[Workload]) -> Result<()> {
    let platforms = get_platforms().context("OpenCL is missing; install PoCL (Debian's pocl-opencl-icd)")?;
    let is_pocl = |name: String| name == "Portable Computing Language";
    let pocl = platforms.iter().find(|platform| platform.name().is_ok_and(is_pocl)).context("PoCL is missing")?;
    let cpu = OpenClDevice::new(*pocl.get_devices(CL_DEVICE_TYPE_CPU)?.first().context("PoCL has no CPU device")?);
    let (context, threads) = (Context::from_device(&cpu)?, cpu.max_compute_units()?);

    println!("Emulator beside PoCL {} on {}, {threads} threads each\n", cpu.driver_version()?, cpu.name()?);
    println!("| Kernel | Emulator, ms | PoCL, ms | Times PoCL's time | Million wave instructions a second |");
    println!("|---|--:|--:|--:|--:|");
    let mut ratios = Vec::new();
    for workload in workloads {
        let ([ours, peer], instructions) = measure(workload, &context, threads).context(workload.name)?;
        let rate = instructions as f64 / ours / 1e3;
        println!("| {} | {ours:.1} | {peer:.1} | {:.2} | {rate:.0} |", workload.name, ours / peer);
        ratios.push(ours / peer);
    }
    println!("| geometric mean | | | {:.2} | |\n", geometric_mean(&ratios));
    Ok(())
}

/// Both times, and the wave instructions of one launch.
fn measure(workload: &Workload, context: &Context, threads: u32) -> Result<([f64; 2], u64)> {
    let zeros = vec![0u32; workload.output_words];
    let contents = || [&zeros].into_iter().chain(&workload.inputs);

    let device = Device::open("emu:gfx900")?;
    let mut options = Options::new(device.target());
    options.backend = Some(Backend::Llvm);
    let source = Source::new(workload.name, Language::OpenCl, workload.source)?;
    let kernel = device.load(&wavekit::build(&[Input::Source(&source)], &options)?.bytes)?.kernel(workload.name)?;
    let buffers = contents().map(|words| device.upload(words)).collect::<Result<Vec<_>, _>>()?;
    let arguments: Vec<Arg> = buffers.iter().map(Arg::from).chain(workload.number.iter().map(Arg::value)).collect();
    let grid = Grid::new(workload.global).local(workload.local);
    let mut launch = LaunchOptions::default();
    launch.threads = NonZeroUsize::new(threads as usize);
    let mut instructions = 0;
    let ours = || {
        instructions =
            kernel.launch(grid.clone()).args(arguments.clone()).options(&launch).run()?.wave_instructions.unwrap_or(0);
        Ok(())
    };

    let queue = CommandQueue::create_default(context, 0)?;
    let program = Program::create_and_build_from_source(context, workload.source, "").map_err(|log| anyhow!(log))?;
    let peer_kernel = Kernel::create(&program, workload.name)?;
    let mut peer_buffers = Vec::new();
    for words in contents() {
        // SAFETY: the buffer is given no host pointer, and the write ends before the call returns.
        unsafe {
            let mut buffer = Buffer::<u32>::create(context, CL_MEM_READ_WRITE, words.len(), std::ptr::null_mut())?;
            queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, words, &[])?;
            peer_buffers.push(buffer);
        }
    }
    let sizes = |sizes: &[u32]| sizes.iter().map(|&size| size as usize).collect::<Vec<_>>();
    let peer = || {
        let mut launch = ExecuteKernel::new(&peer_kernel);
        launch.set_global_work_sizes(&sizes(workload.global)).set_local_work_sizes(&sizes(workload.local));
        // SAFETY: these are the arguments with which the emulator, which checks them, has just run the kernel.
        unsafe {
            for buffer in &peer_buffers {
                launch.set_arg(buffer);
            }
            if let Some(number) = &workload.number {
                launch.set_arg(number);
            }
            launch.enqueue_nd_range(&queue)?;
        }
        Ok(queue.finish()?)
    };

    let times = race(ROUNDS, ours, peer)?;
    let mut expected = zeros.clone();
    // SAFETY: the read ends before the call returns.
    unsafe { queue.enqueue_read_buffer(&peer_buffers[0], CL_BLOCKING, 0, &mut expected, &[])? };
    ensure!(expected != zeros, "PoCL wrote nothing");
    ensure!(buffers[0].read()? == expected, "the emulator and PoCL disagree");
    Ok((times, instructions))
}
