//! Runs LLVM's code on the emulator, and the same source on PoCL.

use std::num::NonZeroUsize;

use anyhow::{Context as _, Result};
use opencl3::context::Context;
use wavekit::{
    Arg, Backend, Buffer, Device, Grid, Input, Kernel, Language, LaunchOptions, Options, Source,
};

use crate::opencl::{self, Peer};
use crate::workloads::Workload;
use crate::{geometric_mean, race};

pub const PROCESSORS: [&str; 2] = ["gfx942", "gfx1100"];
/// The first round also pays for PoCL's compiler and for touching the pages.
const ROUNDS: usize = 11;

pub struct Emulated<'a> {
    workload: &'a Workload,
    kernel: Kernel,
    /// Arrays of one word pass for any type of number.
    buffers: Vec<Buffer<[u32; 1]>>,
}

impl<'a> Emulated<'a> {
    pub fn new(processor: &str, workload: &'a Workload) -> Result<Emulated<'a>> {
        let device = Device::open(&format!("emu:{processor}"))?;
        let mut options = Options::new(device.target());
        options.backend = Some(Backend::Llvm);
        let source = Source::new(workload.name, Language::OpenCl, workload.source)?;
        let kernel = device
            .load(&wavekit::build(&[Input::Source(&source)], &options)?.bytes)?
            .kernel(workload.name)?;
        let buffers = workload
            .contents()
            .map(|words| device.upload(&words)?.cast())
            .collect::<Result<_, _>>()?;
        Ok(Emulated {
            workload,
            kernel,
            buffers,
        })
    }

    pub fn run(&self, options: &LaunchOptions) -> Result<()> {
        let Workload {
            global,
            local,
            number,
            ..
        } = self.workload;
        let arguments = self
            .buffers
            .iter()
            .map(Arg::from)
            .chain(number.iter().map(Arg::value));
        Ok(self
            .kernel
            .launch(Grid::new(global).local(local))
            .args(arguments)
            .options(options)
            .run()
            .map(drop)?)
    }

    pub fn output(&self) -> Result<Vec<u32>> {
        Ok(self.buffers[0].cast()?.read()?)
    }
}

pub fn report(workloads: &[Workload]) -> Result<()> {
    let cpu = opencl::open("Portable Computing Language")?;
    let context = Context::from_device(&cpu)?;
    let threads = cpu.max_compute_units()?;
    println!(
        "Emulator beside PoCL {} on {}, {threads} threads each\n",
        cpu.driver_version()?,
        cpu.name()?
    );
    for processor in PROCESSORS {
        println!(
            "| Kernel, {processor} | Emulator, ms | PoCL, ms | Times PoCL's time | Times as fast as one thread |"
        );
        println!("|---|--:|--:|--:|--:|");
        let mut ratios = Vec::new();
        let mut gains = Vec::new();
        for workload in workloads {
            let [ours, peer, gain] =
                measure(processor, workload, &context, threads).context(workload.name)?;
            println!(
                "| {} | {ours:.1} | {peer:.1} | {:.2} | {gain:.2} |",
                workload.name,
                ours / peer
            );
            ratios.push(ours / peer);
            gains.push(gain);
        }
        println!(
            "| geometric mean | | | {:.2} | {:.2} |\n",
            geometric_mean(&ratios),
            geometric_mean(&gains)
        );
    }
    Ok(())
}

/// Both times, and what the emulator gains by its threads.
fn measure(
    processor: &str,
    workload: &Workload,
    context: &Context,
    threads: u32,
) -> Result<[f64; 3]> {
    let emulated = Emulated::new(processor, workload)?;
    let peer = Peer::new(context, workload)?;
    let [together, alone] = [threads as usize, 1].map(|threads| {
        let mut options = LaunchOptions::default();
        options.threads = NonZeroUsize::new(threads);
        options
    });
    let [ours, theirs] = race(ROUNDS, || emulated.run(&together), || peer.run())?;
    peer.agree(&emulated.output()?)?;
    let [together, alone] = race(ROUNDS, || emulated.run(&together), || emulated.run(&alone))?;
    Ok([ours, theirs, alone / together])
}
