//! Launches whose arguments are known beforehand, and the counts that any launch gives.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use wavekit::{Arg, Buffer, Device, Grid, LaunchOptions, Module, Stats};

use super::cache;

#[derive(Hash)]
pub enum Argument {
    Buffer(Vec<u8>),
    /// A buffer of vectors of three elements, each of this many bytes. They take the room of four.
    Triples(Vec<u8>, usize),
    Value(Vec<u8>),
    Local(u32),
    Null,
}

pub struct Launch {
    /// `None` for the only one that there is.
    pub kernel: Option<String>,
    pub grid: Grid,
    pub arguments: Vec<Argument>,
}

/// Sums over a kernel's launches.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts {
    pub executed: u64,
    pub cycles: u64,
    /// Of what the launches left in their buffers.
    pub digest: u64,
}

pub type CountsByKernel = BTreeMap<String, Counts>;

impl Counts {
    pub fn add(&mut self, stats: Stats, results: &[Vec<u8>]) {
        self.executed += stats.wave_instructions.unwrap_or(0);
        self.cycles += stats.wave_cycles.unwrap_or(0);
        self.digest = cache::hash((self.digest, results));
    }
}

/// On one thread, so that groups which wait for each other spin equally long in every run.
pub fn counting() -> LaunchOptions {
    let mut options = LaunchOptions::default();
    options.cycles = true;
    options.threads = Some(NonZeroUsize::MIN);
    options
}

impl Argument {
    /// A buffer is added to `buffers`.
    fn on(&self, device: &Device, buffers: &mut Vec<Buffer<u8>>) -> Result<Arg> {
        Ok(match self {
            Argument::Buffer(bytes) | Argument::Triples(bytes, _) => {
                Arg::from(&*buffers.push_mut(device.upload(bytes)?))
            }
            Argument::Value(bytes) => Arg::bytes(bytes),
            Argument::Local(bytes) => Arg::local(*bytes),
            Argument::Null => Arg::null(),
        })
    }

    fn is_buffer(&self) -> bool {
        matches!(self, Argument::Buffer(_) | Argument::Triples(..))
    }

    /// Clears what a kernel may leave undefined in this buffer: clang stores a vector of three as
    /// one of four.
    fn without_padding(&self, mut contents: Vec<u8>) -> Vec<u8> {
        if let &Argument::Triples(_, element) = self {
            contents
                .chunks_exact_mut(4 * element)
                .for_each(|vector| vector[3 * element..].fill(0));
        }
        contents
    }
}

impl Launch {
    pub fn fingerprint(&self) -> u64 {
        cache::hash((&self.kernel, format!("{:?}", self.grid), &self.arguments))
    }
}

pub fn count(launches: &[Launch], device: &Device, module: &Module) -> Result<CountsByKernel> {
    let mut counts = CountsByKernel::new();
    for launch in launches {
        let mut buffers = Vec::new();
        let arguments = launch
            .arguments
            .iter()
            .map(|argument| argument.on(device, &mut buffers))
            .collect::<Result<Vec<_>>>()?;
        let kernel = match (&launch.kernel, &module.kernels()[..]) {
            (Some(name), _) => module.kernel(name)?,
            (None, [only]) => only.clone(),
            (None, _) => bail!("the launch names no kernel"),
        };
        let stats = kernel
            .launch(launch.grid.clone())
            .args(arguments)
            .options(&counting())
            .run()
            .with_context(|| kernel.name().to_owned())?;
        let results = launch
            .arguments
            .iter()
            .filter(|argument| argument.is_buffer())
            .zip(&buffers)
            .map(|(argument, buffer)| Ok(argument.without_padding(buffer.read()?)))
            .collect::<Result<Vec<_>>>()?;
        let sums = counts.entry(kernel.name().to_owned()).or_default();
        sums.add(stats, &results);
    }
    Ok(counts)
}
