//! Random kernels must give what the same IR gives when clang compiles it for the host.
//!
//! LLVM 19's own AMDGPU code would be a poorer judge: for about one of these kernels in a hundred its results differ
//! from the host's, where LLVM 22's do not. `WAVEKIT_SEEDS=FIRST..END` runs other kernels.

use std::ops::Range;
use std::process::Command;

use wavekit_testkit::{CLANG, Random, Suite, run, tests};

use crate::Bench;
use crate::generator::{ITEMS, WORDS, random_kernel};

pub fn add(suite: &mut Suite) {
    let chosen = std::env::var("WAVEKIT_SEEDS").ok();
    let seeds = chosen.map_or(0..100, |text| {
        let (first, end) = text.split_once("..").expect("WAVEKIT_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    for first in seeds.clone().step_by(10) {
        let batch = first..seeds.end.min(first + 10);
        suite.test(format!("random::agree_with_the_host_{batch:?}"), &[CLANG], move || agree(batch, on_the_host));
    }
    tests!(suite, []: agree_between_optimisation_levels);
}

fn agree_between_optimisation_levels() {
    agree(1000..1020, |bench, _, number| on_the_emulator(bench, number, "-O0").unwrap());
}

const HOST: &str = r#"#include <stdio.h>
static int id;
int work_item(void) { return id; }
void k(void *, void *, unsigned);
int main(void) {
    static unsigned long long out[ITEMS], in[40];
    fread(in, sizeof in, 1, fopen("in", "rb"));
    for (id = 0; id < ITEMS; id++) k(out, in, NUMBER);
    for (int i = 0; i < ITEMS; i++) printf("%u %u%c", (unsigned)out[i], (unsigned)(out[i] >> 32), i + 1 < ITEMS ? ' ' : '\n');
}"#;

fn on_the_host(bench: &Bench, ir: &str, number: u32) -> String {
    let plain = [", addrspace(5)", " addrspace(5)", " addrspace(1)", "amdgpu_kernel"]
        .iter()
        .fold(ir.to_owned(), |ir, word| ir.replace(word, ""));
    bench.files.write("host.ll", plain.replace("llvm.amdgcn.workitem.id.x", "work_item"));
    bench.files.write("main.c", HOST);
    bench.judge(CLANG, &format!("-w -DITEMS={ITEMS} -DNUMBER={number}u host.ll main.c -o host"));
    run(Command::new(bench.files.path("host")).current_dir(bench.files.folder()))
}

fn on_the_emulator(bench: &Bench, number: u32, level: &str) -> Result<String, String> {
    let arguments = format!("--arg buf:u32:{} --arg buf=in --arg u32={number} --print 0", ITEMS * WORDS);
    bench.try_run(&format!("run k.ll {level} --check all --timeout 60 --global {ITEMS} --local {ITEMS} {arguments}"))
}

fn agree(seeds: Range<u64>, reference: fn(&Bench, &str, u32) -> String) {
    for seed in seeds {
        let (ir, mut random) = (random_kernel(seed), Random(seed));
        let (bench, number) = (Bench::new(&ir), random.bits() as u32);
        bench.files.write("in", (0..40).flat_map(|_| random.bits().to_le_bytes()).collect::<Vec<u8>>());
        let expected = reference(&bench, &ir, number);
        for level in ["-O0", "-O2"] {
            let found = on_the_emulator(&bench, number, level);
            if found.as_ref() != Ok(&expected) {
                let kept = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{seed}.ll"));
                std::fs::write(&kept, &ir).unwrap();
                panic!(
                    "{} at {level} with {number}: {}",
                    kept.display(),
                    found.err().unwrap_or("other results".to_owned())
                );
            }
        }
    }
}
