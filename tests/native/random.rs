//! Random kernels must give what LLVM 22's code for them gives, on the emulator with its checks on.
//!
//! Where the two differ, the same IR compiled for the host decides, and a fault of LLVM's is reported but passes.
//! `WAVEKIT_SEEDS=FIRST..END` runs other kernels, on every processor. A test's name says which that is.

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use wavekit::{Device, Grid, Input, Language, LaunchOptions, Module, OptLevel, Options, Source};
use wavekit_testkit::{CLANG, LLC_22, Random, Suite, tests};

use crate::generator::{INPUT_BYTES, ITEMS, ROW_BYTES, random_module};
use crate::{Bench, GENERATIONS};

/// The kernels in one module. Starting llc takes as long as compiling two of them.
const BATCH: u64 = 25;

pub fn add(suite: &mut Suite) {
    let chosen = std::env::var("WAVEKIT_SEEDS").ok().map(|text| {
        let (first, end) = text.split_once("..").expect("WAVEKIT_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let wide = ["gfx1030", "gfx1100", "gfx1200"].map(|processor| (processor, true));
    for (number, (processor, is_wide)) in
        (0..).zip(GENERATIONS.map(|processor| (processor, false)).into_iter().chain(wide))
    {
        let seeds = chosen.clone().unwrap_or(number * BATCH..(number + 1) * BATCH);
        for first in seeds.clone().step_by(BATCH as usize) {
            let (batch, waves) = (first..seeds.end.min(first + BATCH), if is_wide { "wave64_" } else { "" });
            let name = format!("random::agree_with_llvm_on_{waves}{processor}_{batch:?}");
            suite.test(name, &[LLC_22, CLANG], move || agree_with_llvm(Subject { processor, is_wide }, batch));
        }
    }
    for (seed, what) in
        [(33047, "half_a_mask_is_overwritten"), (33241, "the_pc_overwrites_a_mask"), (34254, "a_swap_is_forwarded")]
    {
        let subject = Subject { processor: "gfx1100", is_wide: true };
        suite.test(format!("random::no_hazard_where_{what}"), &[LLC_22, CLANG], move || {
            agree_with_llvm(subject, seed..seed + 1)
        });
    }
    tests!(suite, [CLANG]: random_kernels_agree_with_the_host);
}

#[derive(Clone, Copy)]
struct Subject {
    processor: &'static str,
    /// In waves of 64 where 32 is the default.
    is_wide: bool,
}

impl Subject {
    fn module(self, seeds: Range<u64>, waves: u32) -> String {
        let module = random_module(seeds, waves);
        let wide = r#""target-features"="+wavefrontsize64""#;
        let widened =
            || module.replace("noinline", &format!("noinline {wide}")).replace("#0 = {", &format!("#0 = {{ {wide}"));
        if self.is_wide { widened() } else { module }
    }
}

fn random_kernels_agree_with_the_host() {
    let (device, seeds) = (Device::open("emu:gfx900").unwrap(), 1000..1010);
    let module = ours(&device, random_module(seeds.clone(), 1), OptLevel::O2);
    seeds.for_each(|seed| assert!(launch(&device, &module, seed) == Ok(on_the_host(seed)), "seed {seed}"));
}

fn inputs(seed: u64) -> (Vec<u8>, u32) {
    let mut random = Random(seed);
    ((0..INPUT_BYTES).map(|_| random.bits() as u8).collect(), random.bits() as u32)
}

fn build(device: &Device, input: Input, opt_level: OptLevel) -> Vec<u8> {
    let mut options = Options::new(device.target());
    options.opt_level = opt_level;
    wavekit::build(&[input], &options).unwrap_or_else(|error| panic!("{error}")).bytes
}

/// Its code has no hazard on any path.
fn ours(device: &Device, ir: String, level: OptLevel) -> Module {
    let (bytes, bench) =
        (build(device, Input::Source(&Source::new("k.ll", Language::Ir, ir).unwrap()), level), Bench::default());
    bench.files.write("k.hsaco", &bytes);
    bench.run(&format!("check k.hsaco --arch {}", device.target()));
    device.load(&bytes).unwrap()
}

/// None if llc fails, as it does on a few.
fn llvms(device: &Device, subject: Subject, seeds: Range<u64>) -> Option<Module> {
    let bench = Bench::new(&subject.module(seeds, 1));
    let line = format!("-mtriple=amdgcn-amd-amdhsa -mcpu={} -O1 -filetype=obj k.ll -o k.o", subject.processor);
    let output = LLC_22.command().current_dir(bench.files.folder()).args(line.split(' ')).output().unwrap();
    output.status.success().then(|| {
        device
            .load(&build(device, Input::Object { name: "k.o", bytes: &bench.files.read("k.o") }, OptLevel::O2))
            .unwrap()
    })
}

fn launch(device: &Device, module: &Module, seed: u64) -> Result<Vec<u8>, String> {
    let ((input, number), mut options) = (inputs(seed), LaunchOptions::default());
    (options.checks, options.timeout, options.threads) =
        (wavekit::Checks::ALL, Some(Duration::from_secs(3)), 1.try_into().ok());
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
fn keep(subject: Subject, seed: u64, waves: u32) -> String {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{seed}-{waves}.ll"));
    std::fs::write(&path, subject.module(seed..seed + 1, waves)).unwrap();
    path.display().to_string()
}

fn agree_with_llvm(subject: Subject, seeds: Range<u64>) {
    let device = Device::open(&format!("emu:{}", subject.processor)).unwrap();
    let variants = [(OptLevel::O0, 1), (OptLevel::O2, 1), (OptLevel::O0, 20), (OptLevel::O2, 20)];
    let modules = variants.map(|(level, waves)| ours(&device, subject.module(seeds.clone(), waves), level));
    let (peer, mut failures) = (llvms(&device, subject, seeds.clone()), Vec::new());
    for seed in seeds {
        let found = modules.each_ref().map(|module| launch(&device, module, seed));
        let peer = peer.clone().or_else(|| llvms(&device, subject, seed..seed + 1));
        let expected = peer.map_or(Err("llc fails".to_owned()), |peer| launch(&device, &peer, seed));
        if expected.is_ok() && found.iter().all(|found| *found == expected) {
            continue;
        }
        let right = Ok(on_the_host(seed));
        if expected != right {
            println!(
                "LLVM is wrong for {}: {}",
                keep(subject, seed, 1),
                expected.err().unwrap_or("the host has other results".into())
            );
        }
        for ((level, waves), found) in variants.into_iter().zip(found).filter(|(_, found)| *found != right) {
            failures.push(format!(
                "{} at {level:?}: {}",
                keep(subject, seed, waves),
                found.err().unwrap_or("other results".into())
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
