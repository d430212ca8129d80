//! `run`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use serde_json::json;
use wavekit::arrays::{Argument, DeviceArray};
use wavekit::{
    Arg, CheckFilter, Checks, Device, Grid, Kernel, LaunchOptions, Module, Options, Profile, Stats,
    Trace, WaveTrace,
};
use wavekit_formats::CodeObject;

use crate::build::{CompileFlags, Part, show_warnings};
use crate::emulation::{Emulation, ProfileBy};
use crate::{files, interrupt, terminal};

pub const EXAMPLE: &str = "\
Values of --arg, whose types are i8 to i64, u8 to u64, f16, bf16, f32, f64,
f8e4m3fn, f8e5m2, f8e4m3fnuz and f8e5m2fnuz:
  i32=7  f32=1,2,3,4      these bytes by value
  buf:f32=1,2,3           a buffer of these elements
  buf:f32:1024            a buffer of 1024 zeros
  buf:f32:1024:unwritten  a buffer that --check uninit holds to be unwritten
  buf=PATH                a buffer from a .npy file, or from a file of raw bytes
  buf:bf16:file=PATH      the same, where the file does not say the type of its numbers
  buf:raw=PATH            a buffer of the file's bytes, whatever its format
  local:256               256 bytes of LDS
  queue  queue:1          the default device queue, or a further one
  null                    a null pointer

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
    /// Each work-item's stack, beyond the kernel's fixed private memory [default: 16384 if its
    /// stack is dynamic]
    #[arg(long, value_name = "BYTES")]
    stack_size: Option<u32>,
    /// hip:N, emu or emu:TARGET [default: the first GPU, or else the emulator for a target that the
    /// file has]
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
    /// Write the launches, with arrows from parent to child, in the Chrome trace format that
    /// Perfetto opens
    #[arg(long, value_name = "PATH")]
    trace: Option<PathBuf>,
    /// The unfinished commands that a device queue holds, and the number of events [default: 8192]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1 << 20))]
    queue_size: Option<u32>,
    /// Write how much each source line or instruction ran [default: lines, if built with -g]
    #[arg(long, value_name = "BY", require_equals = true)]
    profile: Option<Option<ProfileBy>>,
    /// Estimate the cycles that each wave would take alone, for --stats and --profile
    #[arg(long)]
    cycles: bool,
    /// Write each instruction that this wave of this work-group runs, with the registers that it
    /// changes
    #[arg(long, value_name = "X[,Y[,Z]][:WAVE]", value_parser = wave)]
    trace_wave: Option<([u32; 3], u32)>,
    /// Stop the kernel after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    emulation: Emulation,
    #[command(flatten)]
    flags: CompileFlags,
}

#[derive(Clone)]
struct Extent<T>(Vec<T>);

fn extent<T: std::str::FromStr<Err = std::num::ParseIntError>>(text: &str) -> Result<Extent<T>> {
    let values = text
        .split(',')
        .map(|word| word.trim().parse())
        .collect::<Result<Vec<T>, _>>();
    let values = values.map_err(|error| {
        anyhow!("{error}; expected whole numbers with commas between, as in 64,16")
    })?;
    if values.len() > 3 {
        bail!("there are at most three dimensions")
    } else {
        Ok(Extent(values))
    }
}

fn wave(text: &str) -> Result<([u32; 3], u32)> {
    let (group, wave) = text.split_once(':').unwrap_or((text, "0"));
    let Extent(group) = extent(group)?;
    Ok((
        [0, 1, 2].map(|axis| group.get(axis).copied().unwrap_or(0)),
        wave.parse()?,
    ))
}

fn save(text: &str) -> Result<(usize, PathBuf)> {
    let (index, path) = text
        .split_once('=')
        .filter(|(_, path)| !path.is_empty())
        .context("expected N=PATH")?;
    Ok((index.parse()?, path.into()))
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Run {
    pub fn execute(self) -> Result<()> {
        let inputs = [
            std::slice::from_ref(&self.file),
            &self.emulation.check_filter,
        ]
        .concat();
        for output in self
            .save
            .iter()
            .map(|(_, path)| path)
            .chain(&self.stats)
            .chain(&self.trace)
            .chain(&self.emulation.findings_json)
            .chain(&self.emulation.findings_sarif)
        {
            files::refuse_to_overwrite(output, &inputs)?;
        }
        let filter = self.emulation.filter()?;
        let part = self.flags.read(&self.file)?;
        self.flags.warn_if_unused(part.as_source().as_slice());
        let device = self.open_device(&part)?;
        let create = |(index, text): (usize, &String)| {
            let argument = text
                .parse()
                .and_then(|notation| Argument::new(&device, notation));
            argument.with_context(|| format!("argument {index}"))
        };
        let arguments = self
            .arguments
            .iter()
            .enumerate()
            .map(create)
            .collect::<Result<Vec<_>>>()?;
        let prints = self
            .print
            .iter()
            .map(|&index| buffer(&arguments, "--print", index))
            .collect::<Result<Vec<_>>>()?;
        let saves = self
            .save
            .iter()
            .map(|&(index, _)| buffer(&arguments, "--save", index))
            .collect::<Result<Vec<_>>>()?;

        let launched = match &part {
            Part::Binary(file)
                if CodeObject::parse(&file.bytes).map_or(true, |file| file.is_linked()) =>
            {
                self.launch(&device, &file.bytes, &arguments, filter)
            }
            _ => {
                let options = self.compile_options(&device, &arguments);
                let built = wavekit::build(&[part.as_input()], &options)?;
                self.launch(&device, &show_warnings(built), &arguments, filter)
            }
        };
        let stats = self.write_findings(launched)?;

        for (buffer, (_, path)) in saves.into_iter().zip(&self.save) {
            let array = buffer.read()?;
            match files::has_extension(path, "npy") {
                true => files::write(path, &array.to_npy())?,
                false => files::write(path, array.bytes())?,
            }
        }
        if let Some(path) = &self.stats {
            let mut json =
                json!({ "seconds": stats.elapsed.as_secs_f64(), "dispatches": stats.dispatches });
            if let Some(count) = stats.wave_instructions {
                json["wave_instructions"] = count.into();
            }
            if let Some(count) = stats.wave_cycles {
                json["wave_cycles"] = count.into();
            }
            files::write(path, format!("{json:#}\n").as_bytes())?;
        }
        if let Some(count) = stats
            .wave_cycles
            .filter(|_| self.stats.is_none() && self.profile.is_none())
        {
            terminal::note(&format!("an estimated {count} wave cycles"));
        }
        terminal::print(|out| {
            prints
                .iter()
                .try_for_each(|buffer| Ok(writeln!(out, "{}", buffer.read()?)?))
        })
    }

    fn compile_options(&self, device: &Device, arguments: &[Argument]) -> Options {
        /// For aligning an argument's LDS, and for a gap before it.
        const SLACK: u32 = 256;
        let mut options = self.flags.options(device.target());
        // A profile or a trace is to show the code that would really run.
        options.array_gaps |=
            self.emulation.checks().contains(Checks::BOUNDS) && !self.is_observed();
        let lds = arguments.iter().filter_map(|argument| match argument {
            Argument::Local(bytes) => Some(bytes.saturating_add(SLACK)),
            _ => None,
        });
        options.dynamic_lds = Some(lds.fold(self.shared, u32::saturating_add));
        options
    }

    fn is_observed(&self) -> bool {
        self.profile.is_some() || self.cycles || self.trace_wave.is_some()
    }

    /// A launch that has not run leaves no file, which would say that it had no findings.
    fn write_findings(&self, launched: Result<Stats>) -> Result<Stats> {
        match launched.as_ref().map_err(|error| error.downcast_ref()) {
            Ok(_) => self.emulation.write_findings(&[])?,
            Err(Some(wavekit::Error::Fault(fault))) => {
                // The fault is the error that ends the command.
                _ = (self.emulation.write_findings(fault.findings())).inspect_err(terminal::report);
            }
            Err(_) => {}
        }
        launched
    }

    fn open_device(&self, part: &Part) -> Result<Device> {
        let Emulation {
            check,
            seed,
            threads,
            ..
        } = &self.emulation;
        let wants_emulator =
            !check.is_empty() || seed.is_some() || threads.is_some() || self.is_observed();
        let device = match (self.device.as_deref(), part) {
            (None, _) if !wants_emulator && let Some(gpu) = Device::first_gpu() => gpu,
            (None | Some("emu"), Part::Binary(file)) => {
                Device::emulator_for(&file.name, &file.bytes)?
            }
            (None | Some("emu"), Part::Source(_)) => Device::open("emu")?,
            (Some(name), _) => Device::open(name)?,
        };
        terminal::note(&format!("running on {device}"));
        Ok(device)
    }

    fn launch(
        &self,
        device: &Device,
        code: &[u8],
        arguments: &[Argument],
        filter: CheckFilter,
    ) -> Result<Stats> {
        let mut grid = Grid::new(&self.global.0).shared_bytes(self.shared);
        if let Some(local) = &self.local {
            grid = grid.local(&local.0);
        }
        if let Some(offset) = &self.offset {
            grid = grid.offset(&offset.0);
        }
        let mut options = LaunchOptions::default();
        options.checks = self.emulation.checks();
        options.filter = filter;
        options.seed = self.emulation.seed;
        options.timeout = self.timeout;
        options.threads = self.emulation.threads;
        options.queue_size = self.queue_size;
        options.stack_size = self.stack_size;
        options.trace = self.trace.as_ref().map(|_| Trace::default());

        interrupt::cancelling(|cancel| {
            options.cancel = Some(cancel);
            let file = self.file.display().to_string();
            let module = device.load_for(&file, code, self.kernel.as_deref(), &options)?;
            let arguments = arguments.iter().map(Arg::from);
            // Not for the init and fini kernels.
            options.profile = self.profile.map(|_| Profile::default());
            options.cycles = self.cycles;
            options.wave_trace = self
                .trace_wave
                .map(|(group, wave)| WaveTrace::new(group, wave, std::io::stdout()));
            let kernel = self.kernel(&module)?;
            if !options.filter.admits(kernel.name(), &[&file]) {
                terminal::warning("the filter ignores this kernel, so it is not checked");
            }
            let result = kernel.launch(grid).args(arguments).options(&options).run();
            // What led to a fault is worth seeing too.
            let has_run = matches!(result, Ok(_) | Err(wavekit::Error::Fault(_)));
            let written = if has_run {
                self.write_observations(&options)
            } else {
                Ok(())
            };
            let stats = result.inspect(warn_about_losses)?;
            written?;
            module.finish()?;
            Ok(stats)
        })
    }

    fn write_observations(&self, options: &LaunchOptions) -> Result<()> {
        if let Some((trace, path)) = options.trace.as_ref().zip(self.trace.as_ref()) {
            let mut json = Vec::new();
            trace.write_json(&mut json)?;
            files::write(path, &json)?;
        }
        terminal::print(|_| Ok(options.wave_trace.iter().try_for_each(WaveTrace::finish)?))?;
        let Some((profile, by)) = options.profile.as_ref().zip(self.profile) else {
            return Ok(());
        };
        if by == Some(ProfileBy::Lines) && !profile.has_lines() {
            terminal::warning("the code has no source lines; build it with -g");
        }
        terminal::print(
            |out| match by.map_or(profile.has_lines(), |by| by == ProfileBy::Lines) {
                true => Ok(profile.write_lines(out)?),
                false => Ok(profile.write_instructions(out)?),
            },
        )
    }

    fn kernel(&self, module: &Module) -> Result<Kernel> {
        const SHOWN: usize = 10;
        if let Some(name) = &self.kernel {
            return Ok(module.kernel(name)?);
        }
        let file = self.file.display();
        let mut kernels = module.kernels();
        match kernels.len() {
            0 => bail!("{file} has no kernel to launch"),
            1 => Ok(kernels.remove(0)),
            count => {
                let names: Vec<&str> = kernels.iter().map(Kernel::name).take(SHOWN).collect();
                let more = if count > SHOWN { ", ..." } else { "" };
                bail!(
                    "{file} has {count} kernels; choose one with --kernel: {}{more}",
                    names.join(", ")
                )
            }
        }
    }
}

fn warn_about_losses(stats: &Stats) {
    if stats.output_was_dropped {
        terminal::warning("the buffer of printf filled up, so later output was dropped");
    }
    if stats.queue_was_full {
        terminal::warning(
            "a device queue became full, so a launch from a kernel may have failed; raise --queue-size",
        );
    }
    if stats.events_ran_out {
        terminal::warning(
            "the device's events ran out; release them sooner, or raise --queue-size",
        );
    }
    if stats.skipped > 0 {
        let count = stats.skipped;
        terminal::warning(&format!(
            "{count} of the enqueued kernels did not run, because an event had failed"
        ));
    }
}

fn buffer<'a>(arguments: &'a [Argument], flag: &str, index: usize) -> Result<&'a DeviceArray> {
    match arguments.get(index) {
        Some(Argument::Buffer(buffer)) => Ok(buffer),
        Some(_) => bail!("{flag} {index}: that argument is not a buffer"),
        None => bail!(
            "{flag} {index}: arguments count from 0, and there are {}",
            arguments.len()
        ),
    }
}
