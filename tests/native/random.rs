//! Random kernels must give what LLVM's code gives. `WAVEKIT_SEEDS=FIRST..END` runs others.

use std::ops::Range;

use wavekit_testkit::{CLANG, Random, Suite, tests};

use crate::Bench;
use crate::generator::{ITEMS, WORDS, random_kernel};

pub fn add(suite: &mut Suite) {
    let chosen = std::env::var("WAVEKIT_SEEDS").ok();
    let seeds = chosen.map_or(0..60, |text| {
        let (first, end) = text.split_once("..").expect("WAVEKIT_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    for first in seeds.clone().step_by(10) {
        let batch = first..seeds.end.min(first + 10);
        suite.test(format!("random::agree_with_llvm_{batch:?}"), &[CLANG], move || agree(batch, "--backend llvm"));
    }
    tests!(suite, []: agree_between_optimisation_levels);
}

fn agree_between_optimisation_levels() {
    agree(1000..1020, "-O1");
}

fn agree(seeds: Range<u64>, reference: &str) {
    for seed in seeds {
        let (ir, mut random) = (random_kernel(seed), Random(seed));
        let bench = Bench::new(&ir);
        bench.files.write("in", (0..40).flat_map(|_| random.bits().to_le_bytes()).collect::<Vec<u8>>());
        let arguments = format!(
            "--global {ITEMS} --local {ITEMS} --arg buf:u32:{} --arg buf=in --arg u32={} --print 0",
            ITEMS * WORDS,
            random.bits() as u32
        );
        // Short of registers, LLVM 19 can overwrite its own scratch descriptor, so the reference is never squeezed.
        bench.files.write("free.ll", ir.replace("amdgpu-waves-per-eu", "unused"));
        let run = |flags: &str| {
            bench.try_run(&format!("run --device emu:gfx900 --check all --timeout 60 {arguments} {flags}"))
        };
        let expected = run(&format!("free.ll {reference}"));
        for level in ["-O0", "-O2"] {
            let found = run(&format!("k.ll {level}"));
            if found.is_err() || found != expected {
                let kept = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{seed}.ll"));
                std::fs::write(&kept, &ir).unwrap();
                panic!(
                    "{} at {level} with {arguments}: {}",
                    kept.display(),
                    found.and(expected).err().unwrap_or("other results".to_owned())
                );
            }
        }
    }
}
