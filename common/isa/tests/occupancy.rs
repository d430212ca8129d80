//! Occupancy against what llc works out for kernels that take a chosen amount of everything.

use std::fmt::Write;

use wavekit_isa::{Demand, Processor};
use wavekit_testkit::{LLC, LLC_22, Random, Suite, run_with_input, tests};

fn main() {
    let mut suite = Suite::default();
    tests!(suite, [LLC, LLC_22]: occupancy_agrees_with_llc);
    suite.run();
}

fn occupancy_agrees_with_llc() {
    let mut random = Random(7);
    for processor in Processor::all() {
        let sizes: Vec<u32> = (0..12)
            .map(|_| [64, 128, 192, 256][random.below(4)])
            .collect();
        let mut source = String::new();
        for (index, size) in sizes.iter().enumerate() {
            let [vgpr, sgpr, lds] =
                [250, 80, 30_000].map(|most| random.below(most) >> (2 * random.below(3)));
            writeln!(
                source,
                r#"@lds{index} = internal addrspace(3) global [{} x i8] undef
                define amdgpu_kernel void @k{index}() "amdgpu-flat-work-group-size"="{size},{size}" {{
                  call void asm sideeffect "", "~{{v{vgpr}}},~{{s{sgpr}}}"()
                  store volatile i8 0, ptr addrspace(3) @lds{index}
                  ret void
                }}"#,
                (lds + 1).next_multiple_of(2560)
            )
            .unwrap();
        }
        let llc = if matches!(processor, Processor::GFX940 | Processor::GFX941) {
            LLC
        } else {
            LLC_22
        };
        let flags = [
            "-mtriple=amdgcn-amd-amdhsa",
            "--amdhsa-code-object-version=6",
            &format!("-mcpu={processor}"),
        ];
        let listing = run_with_input(llc.command().args(flags), source.as_bytes());
        let reports: Vec<&str> = listing.split("; Kernel info:").skip(1).collect();
        assert_eq!(reports.len(), sizes.len());
        for (report, group_size) in reports.into_iter().zip(sizes) {
            let figure = |name: &str| -> u32 {
                report
                    .split_once(name)
                    .unwrap()
                    .1
                    .split_whitespace()
                    .next()
                    .unwrap()
                    .parse()
                    .unwrap()
            };
            let demand = Demand {
                vgprs: figure("; NumVgprs:"),
                sgprs: figure("NumSgprs:"),
                lds_bytes: figure("; LDSByteSize:"),
                group_size,
                wave_size: processor.default_wave_size(),
                cu_mode: false,
            };
            assert_eq!(
                processor.occupancy(demand).waves,
                figure("; Occupancy:"),
                "{processor}: {demand:?}"
            );
        }
    }
}
