//! What each kernel of a file costs in our code and in LLVM's. These are counts and estimates, not
//! times on a GPU.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use wavekit::{Device, Input, Language, Options, Source};
use wavekit_formats::CodeObject;
use wavekit_formats::metadata::Kernel;
use wavekit_formats::object::SymbolKind;
use wavekit_isa::Processor;

use super::corpus::{Entry, Work};
use super::launch::{self, Counts, CountsByKernel, Launch};
use super::{cache, llvm_suite, rocprim};

/// The peer's counts are kept until the code that runs and counts changes.
const COUNTING_SOURCES: [&str; 7] = [
    "benches/speed/compiler",
    "common/analysis/src",
    "common/isa/src",
    "runtime/emulator/src",
    "runtime/report/src",
    "runtime/src",
    "tests/native/beside_llc",
];

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cost {
    /// Zeros for a kernel that the corpus does not launch.
    pub counts: Counts,
    pub bytes: u64,
    pub vgprs: u64,
    pub waves: u32,
    pub scratch: u32,
}

pub struct Comparison {
    pub kernel: String,
    pub ours: Cost,
    pub peer: Cost,
}

/// Why a file is left out.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    PeerRefuses,
    WeRefuse,
    PeersCodeFails,
    OurCodeFails,
}

impl Cause {
    pub const ALL: [Cause; 4] = [
        Cause::PeerRefuses,
        Cause::WeRefuse,
        Cause::PeersCodeFails,
        Cause::OurCodeFails,
    ];

    pub fn description(self) -> &'static str {
        match self {
            Cause::PeerRefuses => "LLVM refuses",
            Cause::WeRefuse => "We refuse",
            Cause::PeersCodeFails => "LLVM's code does not load or run",
            Cause::OurCodeFails => "Our code does not load or run",
        }
    }
}

pub fn counting_version() -> Result<u64> {
    cache::hash_of_sources(&COUNTING_SOURCES, "rs")
}

pub fn compare(
    entry: &Entry,
    counting_version: u64,
) -> Result<Vec<Comparison>, (Cause, anyhow::Error)> {
    let (ir, object) = compile(entry).map_err(|error| (Cause::WeRefuse, error))?;
    let peer =
        peer_costs(entry, &ir, counting_version).map_err(|error| (Cause::PeersCodeFails, error))?;
    beside(entry, &ir, &object, peer).map_err(|error| (Cause::OurCodeFails, error))
}

/// The IR, and our object.
fn compile(entry: &Entry) -> Result<(String, Vec<u8>)> {
    let ir = String::from_utf8_lossy(&std::fs::read(entry.ir())?).into_owned();
    let source = Source::new(&entry.name, Language::Ir, ir.as_str())?;
    let object = wavekit_compiler::compile(&source, &Options::new(entry.target))?;
    Ok((ir, object.bytes))
}

fn peer_costs(entry: &Entry, ir: &str, counting_version: u64) -> Result<BTreeMap<String, Cost>> {
    let object = std::fs::read(entry.peer_object())?;
    let work = match &entry.work {
        Work::Launches(launches) => launches.iter().map(Launch::fingerprint).collect(),
        Work::MadeUp => Vec::new(),
        Work::Program(path) => vec![cache::hash(std::fs::read(path)?)],
    };
    let inputs = (counting_version, &object, work);
    cache::remembered(&entry.file("costs.json"), inputs, || {
        costs(entry, ir, &object, None)
    })
}

fn beside(
    entry: &Entry,
    ir: &str,
    object: &[u8],
    peer: BTreeMap<String, Cost>,
) -> Result<Vec<Comparison>> {
    let launched = peer
        .iter()
        .filter(|(_, cost)| cost.counts.executed > 0)
        .map(|(kernel, cost)| (kernel.clone(), cost.counts));
    let ours = costs(entry, ir, object, Some(&launched.collect()))?;
    let comparison = |(kernel, peer): (String, Cost)| {
        let ours = *ours
            .get(&kernel)
            .with_context(|| format!("we have no kernel {kernel}"))?;
        Ok(Comparison { kernel, ours, peer })
    };
    peer.into_iter().map(comparison).collect()
}

/// `peer` has the peer's counts, if this object is ours.
fn costs(
    entry: &Entry,
    ir: &str,
    object: &[u8],
    peer: Option<&CountsByKernel>,
) -> Result<BTreeMap<String, Cost>> {
    let file = CodeObject::parse(object)?;
    let kernels = file
        .metadata()?
        .map(|metadata| metadata.kernels)
        .unwrap_or_default();
    let sizes: BTreeMap<String, u64> = file
        .symbols()?
        .into_iter()
        .filter(|symbol| symbol.kind == SymbolKind::Function)
        .map(|symbol| (symbol.name.to_string(), symbol.size))
        .collect();
    let device = Device::open(&format!("emu:{}", entry.target))?;
    let load = || -> Result<_> {
        if file.is_linked() {
            return Ok(device.load(object)?);
        }
        let input = Input::Object {
            name: &entry.name,
            bytes: object,
        };
        Ok(device.load(&wavekit::build(&[input], &Options::new(entry.target))?.bytes)?)
    };
    let counts = match &entry.work {
        Work::Launches(launches) if launches.is_empty() => CountsByKernel::new(),
        Work::Launches(launches) => launch::count(launches, &device, &load()?)?,
        Work::MadeUp => llvm_suite::count(ir, &kernels, &device, &load()?, peer)?,
        Work::Program(path) => rocprim::count(path, &kernels, &device, &load()?)?,
    };
    let references = references(ir);
    let cost = |kernel: &Kernel| Cost {
        counts: counts.get(&kernel.name).copied().unwrap_or_default(),
        bytes: code_size(&kernel.name, &references, &sizes),
        vgprs: kernel.vgpr_count.into(),
        waves: waves(entry.target.processor(), kernel),
        scratch: kernel.private_segment_fixed_size,
    };
    Ok(kernels
        .iter()
        .map(|kernel| (kernel.name.clone(), cost(kernel)))
        .collect())
}

/// As far as registers decide, which is all that a compiler does.
fn waves(processor: Processor, kernel: &Kernel) -> u32 {
    processor
        .waves_with_vgprs(kernel.vgpr_count, kernel.wavefront_size)
        .min(processor.waves_with_sgprs(kernel.sgpr_count))
}

/// Each function of a module, with the names that its body mentions.
fn references(ir: &str) -> BTreeMap<&str, Vec<&str>> {
    let names = |text| {
        let is_end = |c: char| !c.is_alphanumeric() && !"_.$".contains(c);
        str::split(text, '@')
            .skip(1)
            .filter_map(move |rest: &str| rest.split(is_end).next())
            .collect::<Vec<_>>()
    };
    let functions = ir
        .split("\ndefine ")
        .skip(1)
        .map(|text| names(text.split("\n}").next().unwrap_or_default()));
    functions
        .filter_map(|names| Some((*names.first()?, names)))
        .collect()
}

/// The bytes of a kernel and of all that it calls, so that it does not matter who inlines what.
fn code_size(
    kernel: &str,
    references: &BTreeMap<&str, Vec<&str>>,
    sizes: &BTreeMap<String, u64>,
) -> u64 {
    let mut reached = BTreeSet::new();
    let mut pending = vec![kernel];
    while let Some(name) = pending.pop() {
        pending.extend(
            references
                .get(name)
                .filter(|_| reached.insert(name))
                .into_iter()
                .flatten(),
        );
    }
    reached.into_iter().filter_map(|name| sizes.get(name)).sum()
}
