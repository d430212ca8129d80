//! The emulator's checks, seeds, profile and trace, on mistakes that are planted in `planted.cl`.

use crate::Shell;
use wavekit_testkit::{CLANG, DEVICE_LIBS, HIP_HEADERS, Suite, tests};

const PLANTED: &str = include_str!("planted.cl");
const LAUNCH: &str =
    "--global 512 --local 128 --arg buf:i32:512 --arg buf:i32:512 --arg buf:i32:512:unwritten";

pub fn add(suite: &mut Suite) {
    for flags in [
        "--arch gfx900",
        "--arch gfx1100",
        "--arch gfx900 --backend native",
    ] {
        suite.test(
            format!("planted mistakes are found ({flags})"),
            &[CLANG, DEVICE_LIBS],
            move || planted(flags),
        );
    }
    tests!(suite, [CLANG, DEVICE_LIBS]: calls_are_followed_to_the_line, only_the_named_checks_run);
    tests!(suite, [CLANG, DEVICE_LIBS]: waits_and_hazards_name_their_lines, seeds_vary_the_order_repeatably);
    tests!(suite, [CLANG, DEVICE_LIBS]: vectors_of_three_are_silent);
    for flags in ["--arch gfx900", "--arch gfx1030 --backend native"] {
        let judges = [CLANG, DEVICE_LIBS, HIP_HEADERS];
        suite.test(
            format!("HIP may return before a barrier ({flags})"),
            &judges,
            move || hip_barriers(flags),
        );
        suite.test(
            format!("ROCm's malloc is no mistake ({flags})"),
            &judges,
            move || malloc(flags),
        );
    }
    if cfg!(target_os = "linux") {
        tests!(suite, []: running_out_of_memory_is_an_error);
    }
    tests!(suite, [CLANG, DEVICE_LIBS]: the_profile_counts_lines_and_lanes, the_trace_shows_what_changes);
}

fn shell(source: &str) -> Shell {
    let shell = Shell::new().with("WAVEKIT_CLANG", CLANG.path());
    shell.files.write("k.cl", source);
    shell
}

/// The name of each kernel, the words that its report must hold, and the lines that it must name.
fn cases() -> Vec<(&'static str, Vec<String>)> {
    let lines = Vec::from_iter(PLANTED.lines());
    let mut cases = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if let Some((name, _)) = line
            .strip_prefix("KERNEL(")
            .and_then(|rest| rest.split_once(')'))
        {
            let words = format!("\n{}", &lines[index - 1][3..]);
            cases.push((name, Vec::from_iter(words.split(" | ").map(str::to_owned))));
        } else if let Some((_, parts)) = cases.last_mut().filter(|_| line.ends_with("// here")) {
            parts.push(format!("k.cl:{}: {}", index + 1, line.trim()));
        }
    }
    cases
}

fn planted(flags: &str) {
    let shell = shell(PLANTED);
    shell.ok(&format!("build k.cl -g {flags} -DBUG=1 -o wrong.hsaco"));
    shell.ok(&format!("build k.cl -g {flags} -DBUG=0 -o right.hsaco"));
    let run = |file: &str, kernel: &str| {
        format!("run {file}.hsaco --kernel {kernel} {LAUNCH} --check all --timeout 60")
    };
    for (kernel, parts) in cases() {
        shell.fails(
            &run("wrong", kernel),
            &Vec::from_iter(parts.iter().map(String::as_str)),
        );
        shell.ok(&run("right", kernel));
        shell.ok(&(run("right", kernel) + " --seed 1"));
    }
    shell.ok(&run("right", "copy_padding"));
}

fn hip_barriers(flags: &str) {
    let shell = shell("");
    shell.files.write("k.hip", include_str!("barriers.hip"));
    shell.ok(&format!("build k.hip {flags} -o k.hsaco"));
    // Within the first wave, at the end of one, and within the last.
    for n in [5, 64, 100] {
        let run = |kernel: &str| {
            format!(
                "run k.hsaco --kernel {kernel} --global 128 --local 128 --arg buf:i32:128 --arg i32={n} --check barrier"
            )
        };
        for kernel in [
            "right_early_return",
            "right_store_before_return",
            "right_return_in_a_loop",
        ] {
            shell.ok(&run(kernel));
        }
        shell.fails(
            &run("wrong_skips_the_first"),
            &[&format!("barrier: only {n} of the group's 128")],
        );
        shell.fails(
            &run("wrong_skips_and_reads"),
            &[
                "only 127 of",
                &format!("branched around by work-item ({n}, 0, 0)"),
            ],
        );
    }
}

fn malloc(flags: &str) {
    let shell = shell("");
    shell.files.write("k.hip", include_str!("heap.hip"));
    let sum: u32 = (0..256).sum();
    // Before v5 the heap's tables are a variable of the code object, and from then on the device's.
    for version in [4, 5] {
        shell.ok(&format!(
            "build k.hip {flags} --code-object-version {version} -o k.hsaco"
        ));
        // The largest comes straight from the host, and the others from slabs.
        for (words, more) in [(1, ""), (100, "--seed 1"), (2000, "")] {
            let launch = format!(
                "--global 256 --local 128 --arg buf:i32:1 --arg i32={words} --arg i32=2 --print 0"
            );
            assert_eq!(
                shell.ok(&format!("run k.hsaco {launch} --check all {more}")),
                format!("{}\n", 2 * sum)
            );
        }
    }
}

/// The check for races takes memory for each page that is touched, and the check for unwritten bits
/// as much as a buffer.
fn running_out_of_memory_is_an_error() {
    let source = "define amdgpu_kernel void @k(ptr addrspace(1) %bytes) {
        %group = call i32 @llvm.amdgcn.workgroup.id.x()
        %at = getelementptr [1024 x i8], ptr addrspace(1) %bytes, i32 %group
        store i8 1, ptr addrspace(1) %at
        ret void
    }";
    let shell = shell("");
    shell.files.write("k.ll", source);
    shell.ok("build k.ll --arch gfx900 -o k.hsaco");
    for (flags, words) in [
        (
            "--arg buf:u8:200000000 --check race",
            "out of memory for the check for races",
        ),
        (
            "--arg buf:u8:400000000:unwritten --check uninit",
            "no room to track",
        ),
    ] {
        let mut limited = std::process::Command::new("sh");
        limited.args([
            "-c",
            r#"ulimit -v 800000 && exec "$@""#,
            "sh",
            env!("CARGO_BIN_EXE_wavekit"),
        ]);
        let output = shell
            .prepare(
                limited,
                &format!("run k.hsaco --global 190000 --local 1 {flags}"),
            )
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && message.contains(words),
            "{}\n{message}",
            output.status
        );
    }
}

fn calls_are_followed_to_the_line() {
    let source = "kernel void k(global int *out) {
        if (get_local_id(0) < 64)
            barrier(CLK_LOCAL_MEM_FENCE);
        else
            barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(out + 1);
    }";
    let parts = [
        "k.cl:3: barrier(",
        "another barrier holds work-item (64, 0, 0)",
        "k.cl:5: barrier(",
        "k.cl:6: atomic_inc",
        "seen 128 times",
    ];
    shell(source).fails(
        "run k.cl -g -O0 --global 128 --local 128 --arg buf:i32:1 --check all",
        &parts,
    );
}

/// clang loads and stores four elements for them.
fn vectors_of_three_are_silent() {
    let source = "kernel void k(global float3 *out, int index) {
        volatile local short halves[7] __attribute__((aligned(16)));
        for (int i = 0; i < 7; i++) halves[i] = i;
        float3 own[2];
        own[0].x = own[0].y = own[0].z = own[1].x = own[1].y = own[1].z = 1;
        out[0] = vloada_half3(0, (local half *)halves);
        out[1] = vloada_half3(1, (local half *)halves);
        out[2] = own[index];
    }";
    for processor in ["gfx600", "gfx900", "gfx1100"] {
        shell(source).ok(&format!(
            "run k.cl --device emu:{processor} --global 1 --arg buf:f32:12 --arg i32=1 --check all"
        ));
    }
}

fn only_the_named_checks_run() {
    let shell = shell(PLANTED);
    shell.ok("build k.cl --arch gfx900 -DBUG=1 -o k.hsaco");
    let run = |checks: &str| format!("run k.hsaco --kernel past_the_end {LAUNCH} {checks}");
    shell.ok(&run(""));
    shell.ok(&run("--check race,uninit --check barrier,waits,hazards"));
    shell.fails(
        &run("--check race,bounds"),
        &["\nbounds: ", "global_store_dword", "(`out`)"],
    );
    assert!(shell.ends_with(2, &run("--check races"))[1].contains("there is no check `races`"));
}

fn waits_and_hazards_name_their_lines() {
    let source = r#"kernel void wait(global int *out) {
        int value;
        __asm volatile("global_load_dword %0, %1, off" : "=v"(value) : "v"(out));
        __asm volatile(CURE);
        out[1] = value;
    }
    kernel void hazard(global int *out) {
        int lane, value = get_local_id(0);
        __asm volatile("v_readfirstlane_b32 %0, %1" : "=s"(lane) : "v"(value));
        __asm volatile(CURE);
        __asm volatile("v_readlane_b32 %0, %1, %0" : "+s"(lane) : "v"(value));
    }"#;
    let run = |kernel: &str| {
        format!("run k.cl -g --kernel {kernel} --global 64 --arg buf:i32:2 --check all")
    };
    let wrong = shell(&source.replace("CURE", r#""""#));
    let right = shell(&source.replace("CURE", r#""s_waitcnt 0\ns_nop 4""#));
    wrong.fails(&run("wait"), &["\nwaits: ", "k.cl:5: out[1]", "k.cl:3: "]);
    wrong.fails(
        &run("hazard"),
        &["\nhazards: 4 wait states", "k.cl:11: ", "k.cl:9: "],
    );
    right.ok(&run("wait"));
    right.ok(&run("hazard"));
}

fn seeds_vary_the_order_repeatably() {
    let source = "kernel void k(global int *order) {
        if (get_local_id(0) % 64 == 0) order[1 + atomic_inc(order)] = get_global_id(0) / 64;
    }";
    let shell = shell(source);
    shell.ok("build k.cl --arch gfx900 -o k.hsaco");
    let order = |seed: u32| -> Vec<u32> {
        let printed = shell.ok(&format!(
            "run k.hsaco --global 2816 --local 256 --arg buf:i32:45 --print 0 --seed {seed}"
        ));
        printed
            .split_whitespace()
            .skip(1)
            .map(|wave| wave.parse().unwrap())
            .collect()
    };
    let mut first = order(1);
    assert!(first == order(1) && first != order(2));
    assert!(
        !first.is_sorted_by_key(|wave| wave / 4) && first.chunks(4).any(|group| !group.is_sorted())
    );
    first.sort_unstable();
    assert_eq!(first, Vec::from_iter(0..44));
}

const QUARTER: &str = "kernel void k(global float *out) {
    int id = get_local_id(0);
    if (id % 4 == 0)
        out[id] = id * 0.5f;
}";

fn the_profile_counts_lines_and_lanes() {
    let shell = shell(QUARTER);
    let run = "run k.cl --global 128 --local 128 --arg buf:f32:128 --stats stats.json";
    let row = |table: &str, part: &str| -> Vec<String> {
        let row = table
            .lines()
            .find(|line| line.contains(part))
            .unwrap_or_else(|| panic!("{part} in\n{table}"));
        row.split_whitespace().map(str::to_owned).collect()
    };
    let by_line = shell.ok(&format!("{run} -g --profile"));
    let stats: serde_json::Value = serde_json::from_slice(&shell.files.read("stats.json")).unwrap();
    assert_eq!(
        row(&by_line, "in all")[0],
        stats["wave_instructions"].to_string()
    );
    assert_eq!(row(&by_line, "k.cl:4: out")[2], "25.0%");
    for flags in ["--profile", "-g --profile=instructions"] {
        let store = row(&shell.ok(&format!("{run} {flags}")), "global_store_dword");
        assert_eq!([&store[0], &store[2]], ["2", "25.0%"]);
    }
}

fn the_trace_shows_what_changes() {
    let shell = shell(QUARTER);
    let run = "run k.cl -g --global 256 --local 128 --arg buf:f32:128 --trace-wave";
    let trace = shell.ok(&format!("{run} 1:1"));
    for part in [
        "; k.cl:4: out[id]",
        "exec_lo = 0x11111111",
        "= [32.0, - ×3, 34.0, ",
    ] {
        assert!(trace.contains(part), "{part} in\n{trace}");
    }
    assert_eq!(trace.matches("s_endpgm").count(), 1);
    shell.fails(
        &format!("{run} 1:2"),
        &["there is no wave 2 of work-group (1, 0, 0)"],
    );
}
