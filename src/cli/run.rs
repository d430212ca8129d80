//! `run`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use serde_json::json;
use signal_hook::consts::SIGINT;
use wavekit::{Buffer, Device, Grid, Kernel, LaunchOptions, Module, Stats, Trace};
use wavekit_formats::CodeObject;

use crate::argument::Argument;
use crate::build::{CompileFlags, Part, show_warnings};
use crate::element::Layout;
use crate::{files, terminal};

pub const EXAMPLE: &str = "\
Values of --arg, whose types are i8 to i64, u8 to u64, f16, f32 and f64:
  i32=7  f32=1,2,3,4   these bytes by value
  buf:f32=1,2,3        a buffer of these elements
  buf:f32:1024         a buffer of 1024 zeros
  buf=PATH             a buffer from a .npy file, or any other file's raw bytes
  local:256            256 bytes of LDS
  queue  queue:1       the default device queue, or a further one
  null                 a null pointer

Example: wavekit run add.cl --global 3 --arg buf:f32=1,2,3 --arg f32=0.5 --print 0";

#[derive(Args)]
pub struct Run {
    /// A source, a relocatable object, a code object or a fat binary
    file: PathBuf,
    /// The kernel to launch, unless there is only one
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The size of the grid, in work-items
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent::<u32>)]
    global: Extent<u32>,
    /// The size of a work-group [default: one that suits the kernel and divides the grid]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent::<u32>)]
    local: Option<Extent<u32>>,
    /// The global id of the first work-item
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent::<u64>)]
    offset: Option<Extent<u64>>,
    /// LDS for HIP's `extern __shared__`
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: u32,
    /// hip:N, emu or emu:TARGET [default: the first GPU, or else the emulator for a target that the file has]
    #[arg(long)]
    device: Option<String>,
    /// One for each of the kernel's arguments, in order; see below
    #[arg(long = "arg", value_name = "VALUE")]
    arguments: Vec<String>,
    /// Print the elements of argument N, from 0, on one line
    #[arg(long, value_name = "N")]
    print: Vec<usize>,
    /// Write argument N to a file: .npy by that name, otherwise raw bytes
    #[arg(long, value_name = "N=PATH", value_parser = save)]
    save: Vec<(usize, PathBuf)>,
    /// Write the launch's time and counts as JSON
    #[arg(long, value_name = "PATH")]
    stats: Option<PathBuf>,
    /// Write the launches, with arrows from parent to child, in the Chrome trace format that Perfetto opens
    #[arg(long, value_name = "PATH")]
    trace: Option<PathBuf>,
    /// The unfinished commands that a device queue holds, and the number of events [default: 8192]
    #[arg(long, value_name = "N")]
    queue_size: Option<u32>,
    /// Also look for mistakes that a GPU would let pass, such as a value used before its s_waitcnt
    #[arg(long, value_name = "WHICH")]
    check: Option<Check>,
    /// Stop the kernel after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The emulator's threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    flags: CompileFlags,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Check {
    All,
}

#[derive(Clone)]
struct Extent<T>(Vec<T>);

fn extent<T: std::str::FromStr<Err = std::num::ParseIntError>>(text: &str) -> Result<Extent<T>> {
    let values = text.split(',').map(|word| word.trim().parse()).collect::<Result<Vec<T>, _>>()?;
    if values.len() > 3 { bail!("there are at most three dimensions") } else { Ok(Extent(values)) }
}

fn save(text: &str) -> Result<(usize, PathBuf)> {
    let (index, path) = text.split_once('=').filter(|(_, path)| !path.is_empty()).context("expected N=PATH")?;
    Ok((index.parse()?, path.into()))
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Run {
    pub fn execute(self) -> Result<()> {
        let part = Part::read(&self.file)?;
        let device = self.open_device(&part)?;
        let create = |(index, text): (usize, &String)| {
            Argument::create(text, &device).with_context(|| format!("argument {index}"))
        };
        let arguments = self.arguments.iter().enumerate().map(create).collect::<Result<Vec<_>>>()?;
        let prints =
            self.print.iter().map(|&index| buffer(&arguments, "--print", index)).collect::<Result<Vec<_>>>()?;
        let saves =
            self.save.iter().map(|&(index, _)| buffer(&arguments, "--save", index)).collect::<Result<Vec<_>>>()?;

        let stats = match &part {
            Part::Binary(file) if CodeObject::parse(&file.bytes).map_or(true, |file| file.is_linked()) => {
                self.launch(&device, &file.bytes, &arguments)?
            }
            _ => {
                let built = wavekit::build(&[part.as_input()], &self.flags.options(device.target()))?;
                self.launch(&device, &show_warnings(built), &arguments)?
            }
        };

        for ((buffer, layout), (_, path)) in saves.into_iter().zip(&self.save) {
            let bytes = buffer.read()?;
            files::write(path, &if files::has_extension(path, "npy") { layout.to_npy(&bytes)? } else { bytes })?;
        }
        if let Some(path) = &self.stats {
            let mut json = json!({ "seconds": stats.elapsed.as_secs_f64(), "dispatches": stats.dispatches });
            if let Some(count) = stats.wave_instructions {
                json["wave_instructions"] = count.into();
            }
            files::write(path, format!("{json:#}\n").as_bytes())?;
        }
        terminal::print(|out| {
            prints.iter().try_for_each(|(buffer, layout)| Ok(layout.element.print(&buffer.read()?, out)?))
        })
    }

    fn open_device(&self, part: &Part) -> Result<Device> {
        let wants_emulator = self.check.is_some() || self.threads.is_some();
        let device = match (self.device.as_deref(), part) {
            (None, _) if !wants_emulator && let Some(gpu) = Device::first_gpu() => gpu,
            (None | Some("emu"), Part::Binary(file)) => Device::emulator_for(&file.name, &file.bytes)?,
            (None | Some("emu"), Part::Source(_)) => Device::open("emu")?,
            (Some(name), _) => Device::open(name)?,
        };
        terminal::note(&format!("running on {device}"));
        Ok(device)
    }

    fn launch(&self, device: &Device, code: &[u8], arguments: &[Argument]) -> Result<Stats> {
        let mut grid = Grid::new(&self.global.0).shared_bytes(self.shared);
        if let Some(local) = &self.local {
            grid = grid.local(&local.0);
        }
        if let Some(offset) = &self.offset {
            grid = grid.offset(&offset.0);
        }
        let mut options = LaunchOptions::default();
        options.check = self.check.is_some();
        options.timeout = self.timeout;
        options.threads = self.threads;
        options.queue_size = self.queue_size;
        options.trace = self.trace.as_ref().map(|_| Trace::default());

        interruptible(|cancel| {
            options.cancel = Some(cancel);
            let module = device.load_for(&self.file.display().to_string(), code, self.kernel.as_deref(), &options)?;
            let arguments = arguments.iter().map(Argument::as_arg);
            let result = self.kernel(&module)?.launch(grid).args(arguments).options(&options).run();
            // The launches that led to a fault are worth seeing too.
            if matches!(result, Ok(_) | Err(wavekit::Error::Fault(_)))
                && let Some((trace, path)) = options.trace.as_ref().zip(self.trace.as_ref())
            {
                let mut json = Vec::new();
                trace.write_json(&mut json)?;
                files::write(path, &json)?;
            }
            let stats = result.inspect(warn_about_losses)?;
            module.finish()?;
            Ok(stats)
        })
    }

    fn kernel(&self, module: &Module) -> Result<Kernel> {
        const SHOWN: usize = 10;
        if let Some(name) = &self.kernel {
            return Ok(module.kernel(name)?);
        }
        let (file, mut kernels) = (self.file.display(), module.kernels());
        match kernels.len() {
            0 => bail!("{file} has no kernel to launch"),
            1 => Ok(kernels.remove(0)),
            count => {
                let names: Vec<&str> = kernels.iter().map(Kernel::name).take(SHOWN).collect();
                let more = if count > SHOWN { ", ..." } else { "" };
                bail!("{file} has {count} kernels; choose one with --kernel: {}{more}", names.join(", "))
            }
        }
    }
}

fn warn_about_losses(stats: &Stats) {
    if stats.output_was_dropped {
        terminal::warning("the buffer of printf filled up, so later output was dropped");
    }
    if stats.queue_was_full {
        terminal::warning("a device queue became full, so `enqueue_kernel` may have failed; raise --queue-size");
    }
    if stats.events_ran_out {
        terminal::warning("the device's events ran out; release them sooner, or raise --queue-size");
    }
    if stats.skipped > 0 {
        let count = stats.skipped;
        terminal::warning(&format!("{count} of the enqueued kernels did not run, because an event had failed"));
    }
}

fn buffer<'a>(arguments: &'a [Argument], flag: &str, index: usize) -> Result<(&'a Buffer<u8>, &'a Layout)> {
    match arguments.get(index) {
        Some(Argument::Buffer(buffer, layout)) => Ok((buffer, layout)),
        Some(_) => bail!("{flag} {index}: that argument is not a buffer"),
        None => bail!("{flag} {index}: arguments count from 0, and there are {}", arguments.len()),
    }
}

/// While `job` runs, Ctrl-C sets its flag, so that it can say where the kernel was. The signal then ends the
/// program after all, because that is what tells a shell to stop its loop. A second Ctrl-C ends it at once.
fn interruptible<T>(job: impl FnOnce(Arc<AtomicBool>) -> Result<T>) -> Result<T> {
    let flag = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_default(SIGINT, flag.clone())?;
    signal_hook::flag::register(SIGINT, flag.clone())?;
    let result = job(flag.clone());
    if flag.swap(true, Ordering::SeqCst) {
        result.as_ref().err().inspect(|error| terminal::report(error));
        signal_hook::low_level::emulate_default_handler(SIGINT)?;
    }
    result
}
