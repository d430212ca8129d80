//! The estimate of `run --cycles`, which llvm-mca judges.

use wavekit_testkit::{CLANG, DEVICE_LIBS, LLVM_MCA_22, Suite, run_with_input, tests};

use crate::Shell;

const KERNELS: &str = include_str!("cycles.cl");

pub fn add(suite: &mut Suite) {
    // On GFX12 llvm-mca makes each result wait for all earlier ones, even those of loads. There only the
    // instruction table's test judges us.
    for processor in ["gfx803", "gfx900", "gfx942", "gfx1030", "gfx1100"] {
        for backend in ["llvm", "native"] {
            suite.test(
                format!("cycles are within a tenth of llvm-mca's on {processor} ({backend})"),
                &[CLANG, DEVICE_LIBS, LLVM_MCA_22],
                move || agree_with_llvm_mca(processor, backend),
            );
        }
    }
    tests!(suite, [CLANG, DEVICE_LIBS]: cycles_add_up_over_waves_and_iterations);
}

fn shell(source: &str) -> Shell {
    Shell::with_file("k.cl", source).with("WAVEKIT_CLANG", CLANG.path())
}

/// The profile, and `wave_cycles`.
fn estimate(shell: &Shell, arguments: &str) -> (String, u64) {
    let profile = shell.ok(&format!(
        "run {arguments} --cycles --profile --stats stats.json"
    ));
    let stats: serde_json::Value = serde_json::from_slice(&shell.files.read("stats.json")).unwrap();
    let cycles = stats["wave_cycles"].as_u64().unwrap();
    assert!(
        profile.ends_with(&format!(" {cycles}  in all\n")),
        "{profile}"
    );
    (profile, cycles)
}

fn agree_with_llvm_mca(processor: &str, backend: &str) {
    let shell = shell(KERNELS);
    shell.ok(&format!(
        "build k.cl --arch {processor} --backend {backend} -o k.hsaco"
    ));
    let names = KERNELS
        .lines()
        .filter_map(|line| line.strip_prefix("kernel void ")?.split('(').next());
    let mut misses = Vec::new();
    for name in names {
        let arguments =
            format!("k.hsaco --kernel {name} --global 32 --local 32 --arg buf:f32:4096");
        let (profile, ours) = estimate(&shell, &arguments);
        let instructions = profile
            .lines()
            .filter_map(|row| Some(row.split_once("  0x")?.1.split_once("  ")?.1));
        let mut command = LLVM_MCA_22.command();
        command.args([
            "-mtriple=amdgcn-amd-amdhsa",
            "--iterations=1",
            "--all-views=false",
            "--summary-view",
        ]);
        command.arg(format!("-mcpu={processor}"));
        let report = run_with_input(
            &mut command,
            Vec::from_iter(instructions).join("\n").as_bytes(),
        );
        let total = report
            .lines()
            .find_map(|line| line.strip_prefix("Total Cycles:"));
        let theirs: u64 = total.unwrap().trim().parse().unwrap();
        if ours.abs_diff(theirs) * 10 > theirs {
            misses.push(format!("{name}: {ours}, but llvm-mca has {theirs}"));
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

fn cycles_add_up_over_waves_and_iterations() {
    let shell = shell(
        "kernel void follow(global uint *next, uint steps) {
             uint at = get_local_id(0);
             _Pragma(\"nounroll\") while (steps--) at = next[at];
             next[256] = at;
         }",
    );
    let run = |items: u32, steps: u32| {
        let launch = format!("--global {items} --local 128 --arg buf:u32:257 --arg u32={steps}");
        estimate(&shell, &format!("k.cl --device emu:gfx900 {launch}"))
    };
    let (profile, two_waves) = run(128, 10);
    assert_eq!(run(128 * 50, 10).1, two_waves * 50);
    // A load takes 80, and little else in the loop has to wait for it.
    let step = (run(128, 11).1 - two_waves) / 2;
    assert!((80..100).contains(&step), "{step}");
    // Each wave's branch back takes 8 nine times, and 1 where it is not taken.
    let branch_back = ["20", "146", "s_cbranch_scc1"];
    let is_it = |row: &str| {
        branch_back
            .iter()
            .all(|word| row.split(' ').any(|other| other == *word))
    };
    assert!(profile.lines().any(is_it), "{profile}");
}
