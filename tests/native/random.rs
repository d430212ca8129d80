//! Random kernels must give what LLVM 22's code for them gives, on the emulator with its checks on.
//!
//! Where the two differ, the same IR compiled for the host decides, and a fault of LLVM's is
//! reported but passes. A kernel that crosses lanes cannot run there, so a difference fails unless
//! LLVM is shown to be wrong about that kernel in another way.
//!
//! LLVM's passes must also find nothing lacking in their code. `WAVEKIT_SEEDS=FIRST..END` runs
//! other kernels, on every processor. A test's name says which that is.

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use wavekit::{Device, Grid, Input, Language, LaunchOptions, Module, OptLevel, Options, Source};
use wavekit_compiler::{Necessity, PassRunner};
use wavekit_isa::{Dialect, Processor};
use wavekit_testkit::{CLANG, LLC_22, LLC_JUDGE, Random, Suite, Verdict, judge_with_llc};

use crate::generator::{self, INPUT_BYTES, ITEMS, WHOLE_WAVES};
use crate::{GENERATIONS, Workspace, loop_generator};

/// The kernels of one generator. Each takes an output, an input, a number, the output again, and a
/// spare buffer of the output's size.
#[derive(Clone, Copy)]
struct Family {
    name: &'static str,
    /// For some seeds, with the waves that they ask for.
    module: fn(Dialect, Range<u64>, u32) -> String,
    crosses_lanes: fn(u64) -> bool,
    /// Each work-item's part of the output.
    row_bytes: usize,
    /// How many kernels run on each processor, unless others are chosen.
    count: u64,
}

const GRAPHS: Family = Family {
    name: "random",
    module: generator::random_module,
    crosses_lanes: generator::crosses_lanes,
    row_bytes: generator::ROW_BYTES,
    count: BATCH,
};

/// The same kernels with nothing that crosses lanes, so that the host can run them all.
const GRAPHS_WITHIN_LANES: Family = Family {
    module: |dialect, seeds, waves| within_lanes(&generator::random_module(dialect, seeds, waves)),
    crosses_lanes: |_| false,
    ..GRAPHS
};

const LOOPS: Family = Family {
    name: "random_loops",
    module: loop_generator::random_module,
    crosses_lanes: |_| false,
    row_bytes: loop_generator::ROW_BYTES,
    count: 3,
};

/// The kernels in one module. Starting llc takes as long as compiling two of them.
const BATCH: u64 = 25;

/// Each with the waves that the kernels ask for.
const VARIANTS: [(OptLevel, u32); 4] = [
    (OptLevel::O0, 1),
    (OptLevel::O2, 1),
    (OptLevel::O0, 20),
    (OptLevel::O2, 20),
];

pub fn add(suite: &mut Suite) {
    add_family(suite, GRAPHS);
    add_family(suite, LOOPS);
}

fn add_family(suite: &mut Suite, family: Family) {
    let Family {
        name: prefix,
        count,
        ..
    } = family;
    let chosen = std::env::var("WAVEKIT_SEEDS").ok().map(|text| {
        let (first, end) = text.split_once("..").expect("WAVEKIT_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let processors = GENERATIONS.map(|name| Processor::from_name(name).unwrap());
    let wide = processors
        .into_iter()
        .filter(|processor| processor.default_wave_size() == 32);
    let wide = wide.map(|processor| Dialect {
        processor,
        wave_size: 64,
    });
    for (number, dialect) in (0..).zip(processors.map(Dialect::from).into_iter().chain(wide)) {
        let seeds = chosen
            .clone()
            .unwrap_or(number * count..(number + 1) * count);
        let subject = format!("{}_wave{}", dialect.processor, dialect.wave_size);
        for batch in batches(seeds.clone()) {
            let name = format!("{prefix}::agree_with_llvm_on_{subject}_{batch:?}");
            suite.test(name, &[LLC_22, CLANG], move || {
                agree_with_llvm(family, dialect, batch)
            });
        }
        let name = format!("{prefix}::llc_adds_nothing_on_{subject}_{seeds:?}");
        suite.test(name, &LLC_JUDGE, move || {
            llc_adds_nothing(family, dialect, seeds)
        });
    }
    let name = format!("{prefix}::random_kernels_agree_with_the_host");
    suite.test(name, &[CLANG], move || {
        random_kernels_agree_with_the_host(family)
    });
    for processor in ["gfx900", "gfx1100"] {
        let name = format!("{prefix}::skipping_a_pass_changes_no_result_on_{processor}");
        suite.test(name, &[], move || {
            skipping_a_pass_changes_no_result(family, processor)
        });
    }
}

fn batches(seeds: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let end = seeds.end;
    seeds
        .step_by(BATCH as usize)
        .map(move |first| first..end.min(first + BATCH))
}

fn random_kernels_agree_with_the_host(family: Family) {
    let device = Device::open("emu:gfx900").unwrap();
    let seeds = 1000..1012;
    let module = ours(
        &device,
        (family.module)(Processor::GFX900.into(), seeds.clone(), 1),
        OptLevel::O2,
    );
    for seed in seeds.filter(|&seed| !(family.crosses_lanes)(seed)) {
        assert!(
            launch(family, &device, &module, seed)
                == Ok(on_the_host(family, Processor::GFX900.into(), seed)),
            "seed {seed}"
        );
    }
}

fn skipping_a_pass_changes_no_result(family: Family, processor: &str) {
    let device = Device::open(&format!("emu:{processor}")).unwrap();
    let seeds = 2000..2004;
    let ir = (family.module)(device.target().processor().into(), seeds.clone(), 1);
    let source = Source::new("k.ll", Language::Ir, ir).unwrap();
    let results = |runner: &PassRunner| {
        let object =
            wavekit_compiler::compile_with(&source, &Options::new(device.target()), runner)
                .unwrap();
        let linked = build(
            &device,
            Input::Object {
                name: "k.o",
                bytes: &object.bytes,
            },
            OptLevel::O2,
        );
        let module = device.load(&linked).unwrap();
        seeds
            .clone()
            .map(|seed| launch(family, &device, &module, seed).unwrap())
            .collect::<Vec<_>>()
    };
    let expected = results(&PassRunner::default());
    for pass in wavekit_compiler::passes().filter(|pass| pass.necessity != Necessity::Required) {
        let mut runner = PassRunner::default();
        runner.skip(pass.name).unwrap();
        assert!(
            results(&runner) == expected,
            "the results differ without {}",
            pass.name
        );
    }
}

/// Each kernel is compiled in one of the `VARIANTS`, which take turns.
fn llc_adds_nothing(family: Family, dialect: Dialect, seeds: Range<u64>) {
    const KERNELS_IN_OBJECT: usize = 5;
    let mut verdict = Verdict::default();
    let mut variants = VARIANTS.into_iter().cycle();
    for batch in batches(seeds) {
        let compile = |(first, (level, waves)): (u64, (OptLevel, u32))| {
            let seeds = first..batch.end.min(first + KERNELS_IN_OBJECT as u64);
            let source =
                Source::new("k.ll", Language::Ir, (family.module)(dialect, seeds, waves)).unwrap();
            let mut options = Options::new(dialect.processor.into());
            options.opt_level = level;
            let object = wavekit_compiler::compile(&source, &options)
                .unwrap_or_else(|error| panic!("{error}"));
            (format!("{level:?} for {waves} waves"), object.bytes)
        };
        let objects: Vec<_> = batch
            .clone()
            .step_by(KERNELS_IN_OBJECT)
            .zip(&mut variants)
            .map(compile)
            .collect();
        verdict.add(judge_with_llc(
            dialect.processor.name(),
            dialect.wave_size,
            &objects,
        ));
    }
    assert!(verdict.is_clean(), "{verdict}");
    if std::env::var_os("WAVEKIT_SEEDS").is_some() {
        println!("{dialect:?}: {verdict}");
    }
}

fn inputs(seed: u64) -> (Vec<u8>, u32) {
    let mut random = Random(seed);
    (
        (0..INPUT_BYTES).map(|_| random.bits() as u8).collect(),
        random.bits() as u32,
    )
}

fn build(device: &Device, input: Input, opt_level: OptLevel) -> Vec<u8> {
    let mut options = Options::new(device.target());
    options.opt_level = opt_level;
    wavekit::build(&[input], &options)
        .unwrap_or_else(|error| panic!("{error}"))
        .bytes
}

/// Its code has no hazard on any path.
fn ours(device: &Device, ir: String, level: OptLevel) -> Module {
    let bytes = build(
        device,
        Input::Source(&Source::new("k.ll", Language::Ir, ir).unwrap()),
        level,
    );
    let workspace = Workspace::default();
    workspace.files.write("k.hsaco", &bytes);
    workspace.run(&format!("check k.hsaco --arch {}", device.target()));
    device.load(&bytes).unwrap()
}

/// None if llc fails, as it does on a few.
fn llvms(
    family: Family,
    device: &Device,
    dialect: Dialect,
    seeds: Range<u64>,
    level: &str,
) -> Option<Module> {
    let workspace = Workspace::new(&(family.module)(dialect, seeds, 1));
    let line = format!(
        "-mtriple=amdgcn-amd-amdhsa -mcpu={} {level} -filetype=obj k.ll -o k.o",
        dialect.processor
    );
    let output = LLC_22
        .command()
        .current_dir(workspace.files.folder())
        .args(line.split(' '))
        .output()
        .unwrap();
    output.status.success().then(|| {
        device
            .load(&build(
                device,
                Input::Object {
                    name: "k.o",
                    bytes: &workspace.files.read("k.o"),
                },
                OptLevel::O2,
            ))
            .unwrap()
    })
}

fn launch(family: Family, device: &Device, module: &Module, seed: u64) -> Result<Vec<u8>, String> {
    let (input, number) = inputs(seed);
    let mut options = LaunchOptions::default();
    options.checks = wavekit::Checks::ALL;
    options.timeout = Some(Duration::from_secs(3));
    options.threads = 1.try_into().ok();
    let items = if (family.crosses_lanes)(seed) {
        WHOLE_WAVES
    } else {
        ITEMS
    };
    let zeros = vec![0u8; items * family.row_bytes];
    let out = device.upload(&zeros).unwrap();
    let spare = device.upload(&zeros).unwrap();
    let input = device.upload(&input).unwrap();
    let grid = Grid::new(&[items as u32]).local(&[items as u32]);
    let launch = module
        .kernel(&format!("k{seed}"))
        .unwrap()
        .launch(grid)
        .arg(&out)
        .arg(&input)
        .arg(number)
        .arg(&out)
        .arg(&spare);
    launch
        .options(&options)
        .run()
        .and_then(|_| out.read())
        .map_err(|error| error.to_string())
}

const HOST: &str = r#"#include <stdio.h>
static int id;
int work_item(void) { return id; }
void KERNEL(void *, void *, unsigned, void *, void *);
int main(void) {
    static _Alignas(16) char out[ITEMS * ROW_BYTES], spare[ITEMS * ROW_BYTES], in[INPUT_BYTES];
    fread(in, sizeof in, 1, fopen("in", "rb"));
    for (id = 0; id < ITEMS; id++) KERNEL(out, in, NUMBER, out, spare);
    fwrite(out, sizeof out, 1, stdout);
}"#;

/// Replaces each intrinsic of the GPU by its first operand that has the type of its result.
fn within_lanes(ir: &str) -> String {
    let replace = |line: &str| {
        let (result, call) = line.split_once(" = call ")?;
        let (ty, callee) = call.split_once(" @llvm.amdgcn.")?;
        let (_, operands) = callee.split_once(&format!("{ty} "))?;
        let operand = operands.trim_end().strip_suffix(')')?.split(',').next()?;
        Some(format!("{result} = bitcast {ty} {operand} to {ty}\n"))
    };
    ir.split_inclusive('\n')
        .map(|line| replace(line).unwrap_or_else(|| line.to_owned()))
        .collect()
}

fn on_the_host(family: Family, dialect: Dialect, seed: u64) -> Vec<u8> {
    let words = [
        ", addrspace(5)",
        " addrspace(5)",
        " addrspace(3)",
        " addrspace(1)",
        "amdgpu_kernel",
    ];
    let plain = words
        .iter()
        .fold((family.module)(dialect, seed..seed + 1, 1), |ir, word| {
            ir.replace(word, "")
        });
    let is_no_hint = |line: &&str| !line.contains("@llvm.amdgcn.sched.");
    let plain: String = plain.split_inclusive('\n').filter(is_no_hint).collect();
    let workspace = Workspace::new(
        &plain
            .replace("llvm.amdgcn.workitem.id.x", "work_item")
            .replace("addrspacecast", "bitcast"),
    );
    let (input, number) = inputs(seed);
    workspace.files.write("in", input);
    workspace.files.write("main.c", HOST);
    let row_bytes = family.row_bytes;
    let sizes = format!("-DITEMS={ITEMS} -DROW_BYTES={row_bytes} -DINPUT_BYTES={INPUT_BYTES}");
    workspace.judge(
        CLANG,
        &format!("-w {sizes} -DKERNEL=k{seed} -DNUMBER={number}u k.ll main.c -lm -o host"),
    );
    Command::new(workspace.files.path("host"))
        .current_dir(workspace.files.folder())
        .output()
        .unwrap()
        .stdout
}

/// Writes a kernel where it can be looked at, and returns the path.
fn keep(family: Family, dialect: Dialect, seed: u64, waves: u32) -> String {
    let name = format!("{}-{seed}-{waves}.ll", family.name);
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, (family.module)(dialect, seed..seed + 1, waves)).unwrap();
    path.display().to_string()
}

fn agree_with_llvm(family: Family, dialect: Dialect, seeds: Range<u64>) {
    let device = Device::open(&format!("emu:{}", dialect.processor)).unwrap();
    let modules = VARIANTS.map(|(level, waves)| {
        ours(
            &device,
            (family.module)(dialect, seeds.clone(), waves),
            level,
        )
    });
    let peer = llvms(family, &device, dialect, seeds.clone(), "-O1");
    let mut failures = Vec::new();
    for seed in seeds {
        let found = modules
            .each_ref()
            .map(|module| launch(family, &device, module, seed));
        let peer = peer
            .clone()
            .or_else(|| llvms(family, &device, dialect, seed..seed + 1, "-O1"));
        let expected = peer.map_or(Err("llc fails".to_owned()), |peer| {
            launch(family, &device, &peer, seed)
        });
        if expected.is_ok() && found.iter().all(|found| *found == expected) {
            continue;
        }
        let from_llvm = |family, level| {
            let peer = llvms(family, &device, dialect, seed..seed + 1, level)?;
            launch(family, &device, &peer, seed).ok()
        };
        let is_trusted = |bytes: &[u8]| {
            from_llvm(family, "-O2").is_none_or(|other| other == bytes)
                && from_llvm(GRAPHS_WITHIN_LANES, "-O1")
                    .is_none_or(|other| other == on_the_host(GRAPHS_WITHIN_LANES, dialect, seed))
        };
        let right = match &expected {
            _ if !(family.crosses_lanes)(seed) => Ok(on_the_host(family, dialect, seed)),
            Ok(bytes) if is_trusted(bytes) => Ok(bytes.clone()),
            // Without a judge, our variants must at least run and agree.
            _ => Ok(found[0].clone().unwrap_or_default()),
        };
        if expected != right {
            let judge = if (family.crosses_lanes)(seed) {
                "its own -O2, or the host for the rest of the kernel,"
            } else {
                "the host"
            };
            println!(
                "LLVM is wrong for {}: {}",
                keep(family, dialect, seed, 1),
                expected
                    .err()
                    .unwrap_or(format!("{judge} has other results"))
            );
        }
        for ((level, waves), found) in VARIANTS
            .into_iter()
            .zip(found)
            .filter(|(_, found)| *found != right)
        {
            failures.push(format!(
                "{} at {level:?}: {}",
                keep(family, dialect, seed, waves),
                found.err().unwrap_or("other results".into())
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
