//! Random kernels must give what LLVM 22's code for them gives, on the emulator with its checks on.
//!
//! Where the two differ, the same IR compiled for the host decides, and a fault of LLVM's is reported but passes.
//! `WAVEKIT_SEEDS=FIRST..END` runs other kernels.

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use wavekit::{Device, Grid, Input, Language, LaunchOptions, Module, OptLevel, Options, Source};
use wavekit_testkit::{CLANG, LLC_22, Random, Suite, tests};

use crate::Bench;
use crate::generator::{INPUT_BYTES, ITEMS, ROW_BYTES, random_module};

/// The kernels in one module. Starting llc takes as long as compiling two of them.
const BATCH: u64 = 25;

pub fn add(suite: &mut Suite) {
    let chosen = std::env::var("WAVEKIT_SEEDS").ok();
    let seeds = chosen.map_or(0..300, |text| {
        let (first, end) = text.split_once("..").expect("WAVEKIT_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    for first in seeds.clone().step_by(BATCH as usize) {
        let batch = first..seeds.end.min(first + BATCH);
        suite.test(format!("random::agree_with_llvm_{batch:?}"), &[LLC_22, CLANG], move || agree_with_llvm(batch));
    }
    tests!(suite, [CLANG]: random_kernels_agree_with_the_host);
}

fn random_kernels_agree_with_the_host() {
    let (device, seeds) = (Device::open("emu:gfx900").unwrap(), 1000..1010);
    let module = ours(&device, seeds.clone(), OptLevel::O2, 1);
    seeds.for_each(|seed| assert!(launch(&device, &module, seed) == Ok(on_the_host(seed)), "seed {seed}"));
}

fn inputs(seed: u64) -> (Vec<u8>, u32) {
    let mut random = Random(seed);
    ((0..INPUT_BYTES).map(|_| random.bits() as u8).collect(), random.bits() as u32)
}

fn load(device: &Device, input: Input, opt_level: OptLevel) -> Module {
    let mut options = Options::new(device.target());
    options.opt_level = opt_level;
    device.load(&wavekit::build(&[input], &options).unwrap_or_else(|error| panic!("{error}")).bytes).unwrap()
}

fn ours(device: &Device, seeds: Range<u64>, level: OptLevel, waves: u32) -> Module {
    load(device, Input::Source(&Source::new("k.ll", Language::Ir, random_module(seeds, waves)).unwrap()), level)
}

/// None if llc fails, as it does on a few.
fn llvms(device: &Device, seeds: Range<u64>) -> Option<Module> {
    let bench = Bench::new(&random_module(seeds, 1));
    let line = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O1 -filetype=obj k.ll -o k.o";
    let output = LLC_22.command().current_dir(bench.files.folder()).args(line.split(' ')).output().unwrap();
    output
        .status
        .success()
        .then(|| load(device, Input::Object { name: "k.o", bytes: &bench.files.read("k.o") }, OptLevel::O2))
}

fn launch(device: &Device, module: &Module, seed: u64) -> Result<Vec<u8>, String> {
    let ((input, number), mut options) = (inputs(seed), LaunchOptions::default());
    (options.check, options.timeout, options.threads) = (true, Some(Duration::from_secs(60)), 1.try_into().ok());
    let (out, input) = (device.upload(&[0u8; ITEMS * ROW_BYTES]).unwrap(), device.upload(&input).unwrap());
    let grid = Grid::new(&[ITEMS as u32]).local(&[ITEMS as u32]);
    let launch = module.kernel(&format!("k{seed}")).unwrap().launch(grid).arg(&out).arg(&input).arg(number);
    launch.options(&options).run().and_then(|_| out.read()).map_err(|error| error.to_string())
}

const HOST: &str = r#"#include <stdio.h>
static int id;
int work_item(void) { return id; }
void KERNEL(void *, void *, unsigned);
int main(void) {
    static _Alignas(16) char out[ITEMS * ROW_BYTES], in[INPUT_BYTES];
    fread(in, sizeof in, 1, fopen("in", "rb"));
    for (id = 0; id < ITEMS; id++) KERNEL(out, in, NUMBER);
    fwrite(out, sizeof out, 1, stdout);
}"#;

fn on_the_host(seed: u64) -> Vec<u8> {
    let words = [", addrspace(5)", " addrspace(5)", " addrspace(3)", " addrspace(1)", "amdgpu_kernel"];
    let plain = words.iter().fold(random_module(seed..seed + 1, 1), |ir, word| ir.replace(word, ""));
    let bench =
        Bench::new(&plain.replace("llvm.amdgcn.workitem.id.x", "work_item").replace("addrspacecast", "bitcast"));
    let (input, number) = inputs(seed);
    bench.files.write("in", input);
    bench.files.write("main.c", HOST);
    let sizes = format!("-DITEMS={ITEMS} -DROW_BYTES={ROW_BYTES} -DINPUT_BYTES={INPUT_BYTES}");
    bench.judge(CLANG, &format!("-w {sizes} -DKERNEL=k{seed} -DNUMBER={number}u k.ll main.c -lm -o host"));
    Command::new(bench.files.path("host")).current_dir(bench.files.folder()).output().unwrap().stdout
}

/// Writes a kernel where it can be looked at, and returns the path.
fn keep(seed: u64, waves: u32) -> String {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{seed}-{waves}.ll"));
    std::fs::write(&path, random_module(seed..seed + 1, waves)).unwrap();
    path.display().to_string()
}

fn agree_with_llvm(seeds: Range<u64>) {
    let device = Device::open("emu:gfx900").unwrap();
    let variants = [(OptLevel::O0, 1), (OptLevel::O2, 1), (OptLevel::O0, 10), (OptLevel::O2, 10)];
    let modules = variants.map(|(level, waves)| ours(&device, seeds.clone(), level, waves));
    let (peer, mut failures) = (llvms(&device, seeds.clone()), Vec::new());
    for seed in seeds {
        let found = modules.each_ref().map(|module| launch(&device, module, seed));
        let peer = peer.clone().or_else(|| llvms(&device, seed..seed + 1));
        let expected = peer.map_or(Err("llc fails".to_owned()), |peer| launch(&device, &peer, seed));
        if expected.is_ok() && found.iter().all(|found| *found == expected) {
            continue;
        }
        let right = Ok(on_the_host(seed));
        if expected != right {
            println!(
                "LLVM is wrong for {}: {}",
                keep(seed, 1),
                expected.err().unwrap_or("the host has other results".into())
            );
        }
        for ((level, waves), found) in variants.into_iter().zip(found).filter(|(_, found)| *found != right) {
            failures.push(format!(
                "{} at {level:?}: {}",
                keep(seed, waves),
                found.err().unwrap_or("other results".into())
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
