//! Times builds of a small HIP file for four targets beside clang's: the first, one after an edit, and
//! one with nothing changed.

use std::cell::Cell;

use anyhow::Result;
use wavekit_testkit::{CLANG, DEVICE_LIBS, Scratch};

use crate::process::{WAVEKIT, command, find, run};
use crate::race;

const ROUNDS: usize = 5;
const TARGETS: &str = "gfx900,gfx90a,gfx1030,gfx1100";

const SOURCE: &str = r#"#include <hip/hip_runtime.h>
#include <cstdio>
#include <vector>

__global__ void saxpy(float a, const float *x, float *y, int count) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count) y[index] += a * x[index] * EDIT;
}

int main() {
    std::vector<float> values(1000, 1);
    float *x;
    if (hipMalloc(&x, 4000) || hipMemcpy(x, values.data(), 4000, hipMemcpyHostToDevice)) return 1;
    saxpy<<<4, 256>>>(2, x, x, 1000);
    if (hipMemcpy(values.data(), x, 4000, hipMemcpyDeviceToHost)) return 1;
    printf("%g\n", values[0]);
}
"#;

pub fn report() -> Result<()> {
    let clang = find(CLANG)?;
    let libs = find(DEVICE_LIBS)?;
    println!("A small HIP file for four targets, in milliseconds\n");
    println!("| Output | Build | wavekit | clang | Times as fast |\n|---|---|--:|--:|--:|");
    let of_cc = |stage: &str| format!("cc -O3 --offload-arch={TARGETS} {stage}");
    for (output, ours, theirs) in [
        (
            "Fat binary",
            format!("build -O3 --arch {TARGETS} k.hip -o k.hipfb"),
            "--cuda-device-only -c k.hip -o theirs",
        ),
        ("Object", of_cc("-c k.hip"), "-c k.hip -o theirs"),
        ("Program", of_cc("k.hip -o k"), "k.hip -o theirs -lamdhip64"),
    ] {
        let folder = Scratch::default();
        let edits = Cell::new(0);
        let edit = || {
            _ = folder.write(
                "k.hip",
                SOURCE.replace("EDIT", &edits.replace(edits.get() + 1).to_string()),
            )
        };
        let cache = folder.path("cache");
        let theirs = format!(
            "--driver-mode=g++ -O3 --offload-arch={TARGETS} --rocm-device-lib-path={} {theirs}",
            libs.display()
        );
        edit();
        let builds: [(&str, &dyn Fn()); 3] = [
            ("First", &|| _ = std::fs::remove_dir_all(&cache)),
            ("Edited", &edit),
            ("Unchanged", &|| ()),
        ];
        for (build, prepare) in builds {
            let [ours, theirs] = race(
                ROUNDS,
                || {
                    prepare();
                    run(command(WAVEKIT, &folder, &ours)
                        .env("WAVEKIT_CACHE", &cache)
                        .env("WAVEKIT_CLANG", &clang))
                },
                || run(&mut command(&clang, &folder, &theirs)),
            )?;
            println!(
                "| {output} | {build} | {ours:.0} | {theirs:.0} | {:.1} |",
                theirs / ours
            );
        }
    }
    println!();
    Ok(())
}
