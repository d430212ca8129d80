//! What each fuzz target does with its bytes. It must neither panic, hang nor run out of memory,
//! whatever they are.

#![deny(unsafe_code)]

mod seeds;
pub mod traces;

use std::time::Duration;

use wavekit::arrays::{Array, Notation};
use wavekit::binaries::{self, Binary, KernelFilter, Selection, TrimOptions};
use wavekit::{
    Arg, Backend, Checks, Device, Grid, Input, Language, LaunchOptions, OptLevel, Options, Source,
};
use wavekit_formats::{CodeObject, Metadata};

pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]),
    /// Good inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// A program that it takes to make the seeds.
    pub tool: Option<&'static str>,
}

pub const TARGETS: [Target; 10] = [
    Target {
        name: "ir",
        run: ir,
        seeds: seeds::ir,
        tool: None,
    },
    Target {
        name: "bitcode",
        run: bitcode,
        seeds: seeds::bitcode,
        tool: Some(seeds::LLVM_AS),
    },
    Target {
        name: "assembly",
        run: assembly,
        seeds: seeds::assembly,
        tool: None,
    },
    Target {
        name: "code-object",
        run: code_object,
        seeds: seeds::code_objects,
        tool: None,
    },
    Target {
        name: "bundle",
        run: bundle,
        seeds: seeds::bundles,
        tool: None,
    },
    Target {
        name: "metadata",
        run: metadata,
        seeds: seeds::metadata,
        tool: None,
    },
    Target {
        name: "argument",
        run: argument,
        seeds: seeds::arguments,
        tool: None,
    },
    Target {
        name: "linker",
        run: linker,
        seeds: seeds::objects,
        tool: None,
    },
    Target {
        name: "emulator",
        run: emulator,
        seeds: seeds::instructions,
        tool: None,
    },
    Target {
        name: "traces",
        run: traces::run,
        seeds: traces::seeds,
        tool: None,
    },
];

const PROCESSORS: [&str; 10] = [
    "gfx600", "gfx700", "gfx803", "gfx900", "gfx908", "gfx942", "gfx1010", "gfx1030", "gfx1100",
    "gfx1200",
];

/// The first byte chooses the processor and the level: `0` to `9` optimise, and `p` to `y` do not.
fn split_options(bytes: &[u8]) -> Option<(Options, &[u8])> {
    const PROCESSOR_BITS: u8 = 0x0f;
    const UNOPTIMISED_BIT: u8 = b'p' - b'0';
    let (&choice, rest) = bytes.split_first()?;
    let mut options = Options::new(
        PROCESSORS[usize::from(choice & PROCESSOR_BITS) % PROCESSORS.len()]
            .parse()
            .ok()?,
    );
    options.opt_level = if choice & UNOPTIMISED_BIT == 0 {
        OptLevel::O2
    } else {
        OptLevel::O0
    };
    Some((options, rest))
}

fn build(language: Language, text: &[u8], options: &Options) -> Option<Vec<u8>> {
    Some(
        wavekit::build(
            &[Input::Source(&Source::new("k", language, text).ok()?)],
            options,
        )
        .ok()?
        .bytes,
    )
}

fn ir(bytes: &[u8]) {
    split_options(bytes).and_then(|(options, text)| build(Language::Ir, text, &options));
}

fn bitcode(bytes: &[u8]) {
    let mut options = Options::new("gfx1100".parse().expect("it is a target"));
    options.backend = Some(Backend::Native);
    build(Language::Bitcode, bytes, &options);
}

fn assembly(bytes: &[u8]) {
    split_options(bytes).and_then(|(options, text)| build(Language::Assembly, text, &options));
}

/// As `inspect`, `check`, `disasm` and `trim` do.
fn examine(file: &[u8]) -> Result<(), binaries::Error> {
    let binary = Binary::parse(file)?;
    let everything = Selection::default();
    _ = binary.summary(&everything);
    _ = binary.for_each_entry(
        &everything,
        |entry| entry.kernels(&KernelFilter::default()),
        |_| Ok(()),
    );
    _ = binary.check("gfx900".parse().ok());
    _ = binary.disassemble(None, None, |listing| {
        listing
            .functions
            .iter()
            .for_each(|function| drop(function.instructions()));
        Ok::<_, binaries::Error>(())
    });
    let mut options = TrimOptions::default();
    options.selection = Selection::new(["gfx900"]);
    options.strip_debug = true;
    binary.trim(&options)?.to_vec();
    Ok(())
}

fn launch_options() -> LaunchOptions {
    let mut options = LaunchOptions::default();
    options.timeout = Some(Duration::from_millis(5));
    options.threads = 1.try_into().ok();
    options
}

/// Runs each kernel that takes one buffer.
fn launch(file: &[u8], options: &LaunchOptions) -> Result<(), wavekit::Error> {
    let device = Device::emulator_for("k", file)?;
    let module = device.load_with("k", file, options)?;
    let buffer = device.zeros::<u32>(1024)?;
    for kernel in module.kernels() {
        _ = kernel
            .launch(Grid::new(&[140]).local(&[70]))
            .arg(Arg::from(&buffer))
            .options(options)
            .run();
    }
    Ok(())
}

fn code_object(bytes: &[u8]) {
    if CodeObject::parse(bytes).is_ok() {
        _ = (examine(bytes), launch(bytes, &launch_options()));
    }
}

fn bundle(bytes: &[u8]) {
    _ = (examine(bytes), Device::emulator_for("k", bytes));
}

fn metadata(bytes: &[u8]) {
    let from_text = || Metadata::from_yaml(str::from_utf8(bytes).ok()?).ok();
    if let Some(metadata) = Metadata::from_msgpack(bytes).ok().or_else(from_text) {
        _ = (
            metadata.to_yaml(),
            Metadata::from_msgpack(&metadata.to_msgpack()),
        );
    }
}

fn argument(bytes: &[u8]) {
    if let Ok(Notation::Buffer(array)) = String::from_utf8_lossy(bytes).parse() {
        _ = array.to_string();
    }
    if let Ok(array) = Array::from_npy(bytes) {
        _ = array.to_npy();
    }
}

/// Each input follows its length in two bytes.
fn linker(mut bytes: &[u8]) {
    let mut inputs = Vec::new();
    let gc_sections = bytes.len() % 2 == 1;
    while let Some((&length, rest)) = bytes.split_first_chunk() {
        let (input, rest) = rest.split_at(rest.len().min(u16::from_le_bytes(length).into()));
        inputs.push(wavekit_linker::Input {
            name: "k.o",
            bytes: input,
        });
        bytes = rest;
    }
    _ = wavekit_linker::link(
        &inputs,
        &wavekit_linker::Options {
            gc_sections,
            ..Default::default()
        },
    );
}

/// The words after the first byte are a kernel's code. That byte also says whether the checks are
/// on.
fn emulator(bytes: &[u8]) {
    let Some((options, code)) = split_options(bytes) else {
        return;
    };
    let words: String = code
        .as_chunks()
        .0
        .iter()
        .map(|&word| format!(".long {}\n", u32::from_le_bytes(word)))
        .collect();
    let text = seeds::kernel_around(&words, options.target);
    let file = build(Language::Assembly, text.as_bytes(), &options).expect("any words assemble");
    let mut launch_options = launch_options();
    if options.opt_level == OptLevel::O0 {
        launch_options.checks = Checks::ALL;
    }
    launch(&file, &launch_options).expect("the kernel loads");
}
