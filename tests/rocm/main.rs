//! Unmodified ROCm programs under `wavekit exec`, with each of AMD's runtimes.

mod back_end;
mod blas;
mod cc;
mod checks;
mod launches;
mod programs;
mod reports;
mod streams;
mod trim;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use programs::{build, source};
use wavekit_testkit::{
    CLANG, CLANG_22, HIP_5, HIP_6, HIP_7, HIP_HEADERS, HIPCC, ROCPRIM, ROCRAND, Scratch, Suite,
    Tool,
};
use wavekit_testkit::{run, runner, tests, use_hip};

const WAVEKIT: &str = env!("CARGO_BIN_EXE_wavekit");
const SIGABRT: i32 = 6;
const SIGTERM: i32 = 15;
const GFX900: &str = "--offload-arch=gfx900";

/// Adds each function once for each of the runtimes, which it is given.
macro_rules! with_each_hip {
    ($suite:expr, $runtimes:expr, $judges:expr => $($($module:ident)::+),+ $(,)?) => {
        $(for hip in $runtimes {
            let name = [$(stringify!($module)),+].join("::");
            // An unpacked ROCm has its own headers and libraries.
            let judges = if hip.name == HIP_7.name { vec![hip, CLANG, CLANG_22] } else { [&[hip], &$judges[..]].concat() };
            $suite.test(format!("{name} ({})", hip.name), &judges, move || $($module)::+(hip));
        })+
    };
}

fn main() {
    let mut suite = Suite::default();
    if cfg!(preload) {
        let all = [HIP_5, HIP_6, HIP_7];
        with_each_hip!(suite, all, [] =>
            back_end::gpus_are_listed_and_chosen,
            back_end::every_code_object_is_adapted,
            back_end::what_hip_would_abort_on_is_handled_first,
        );
        with_each_hip!(suite, [HIP_7], [] =>
            back_end::a_fault_is_an_error,
            gfx950_converts_small_floats_as_the_host_does,
            generic_code_runs_on_gfx942_and_gfx950,
        );
        with_each_hip!(suite, all, [CLANG] => back_end::later_processors_work);
        with_each_hip!(suite, all, [HIP_HEADERS] =>
            plain_c_loads_our_fat_binary,
            checks::mistakes_are_found_in_a_discarded_code_object,
        );
        with_each_hip!(suite, all, [HIPCC] =>
            streams_events_variables_and_printf_work,
            the_runtime_copies_fills_and_gives_scratch,
            there_are_as_many_gpus_as_asked_for,
            children_signals_and_the_status_pass_through,
            a_fault_names_its_kernel,
            idle_queues_sleep,
            exec_works_from_any_folder,
            the_idioms_of_rocblas_work,
            managed_memory_and_pools_work,
            there_are_no_images,
            checks::mistakes_are_found,
            checks::malloc_is_no_mistake,
            streams::work_in_no_order_races,
            streams::work_in_order_is_silent,
            streams::a_seed_makes_a_race_repeat,
            reports::the_host_stacks_are_shown,
            reports::leaks_are_found_on_request,
        );
        with_each_hip!(suite, [HIP_5], [HIPCC] =>
            reports::kernels_are_chosen_and_ignored,
            reports::all_processes_add_to_the_files,
        );
        with_each_hip!(suite, all, [HIPCC, ROCRAND] => rocrand_gives_its_sequences);
        with_each_hip!(suite, all, [HIPCC, ROCPRIM] => rocprim_sorts_and_scans);
        suite.test(
            "a_missing_library_is_explained",
            &[],
            back_end::a_missing_library_is_explained,
        );
        tests!(suite, []: exec_refuses_what_it_cannot_do, the_topology_reads_like_files);
        cc::add(&mut suite);
        launches::add(&mut suite);
        blas::add(&mut suite);
        trim::add(&mut suite);
    }
    suite.run();
}

fn features(hip: Tool) -> PathBuf {
    build(hip, "features.hip", &[GFX900])
}

fn memory(hip: Tool) -> PathBuf {
    build(hip, "memory.hip", &[GFX900])
}

fn exec(hip: Tool, flags: &str, program: &Path, argument: impl AsRef<OsStr>) -> Output {
    exec_with(hip, flags, program, [argument])
}

fn exec_with(
    hip: Tool,
    flags: &str,
    program: &Path,
    arguments: impl IntoIterator<Item: AsRef<OsStr>>,
) -> Output {
    let mut command = Command::new(WAVEKIT);
    let scratch = Scratch::default();
    command
        .arg("exec")
        .args(flags.split_whitespace())
        .arg("--")
        .args(runner(hip))
        .arg(program)
        .args(arguments);
    use_hip(&mut command, hip, &scratch)
        .current_dir(scratch.folder())
        .output()
        .unwrap()
}

#[track_caller]
fn printed(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn signal(output: &Output) -> Option<i32> {
    cfg_select! {
        unix => std::os::unix::process::ExitStatusExt::signal(&output.status),
        _ => None,
    }
}

fn streams_events_variables_and_printf_work(hip: Tool) {
    let total: i32 = (0..10_000)
        .map(|value| value * [2, 3][value as usize % 2])
        .sum();
    let rest = "round 0, group 0\nround 1, group 0\nstill running 1\nsaw 42\n";
    let expected = format!("total {total}, last 29997, time passed 1\n{rest}");
    assert_eq!(
        printed(exec(hip, "--check all", &features(hip), "streams")),
        expected
    );
}

fn the_runtime_copies_fills_and_gives_scratch(hip: Tool) {
    assert_eq!(
        printed(exec(hip, "", &features(hip), "copies")),
        "wrong 0, registered 77, too large 1\n"
    );
    assert_eq!(printed(exec(hip, "", &features(hip), "scratch")), "6561\n");
}

fn there_are_as_many_gpus_as_asked_for(hip: Tool) {
    assert_eq!(
        printed(exec(hip, "--gpus 2", &features(hip), "devices")),
        "gfx900:xnack- 100\ngfx900:xnack- 101\n"
    );
}

fn children_signals_and_the_status_pass_through(hip: Tool) {
    assert_eq!(
        printed(exec(hip, "", &features(hip), "family")),
        "gfx900:xnack- 100\ngfx900:xnack- 100\nparent 5\n"
    );
    assert_eq!(
        exec(hip, "", &features(hip), "status").status.code(),
        Some(42)
    );
    assert_eq!(
        signal(&exec(hip, "", &features(hip), "signal")),
        Some(SIGTERM)
    );
}

fn a_fault_names_its_kernel(hip: Tool) {
    for (part, ours, before_aborting, in_hip_7) in [
        (
            "fault",
            "kernel `store(int*, int)`: write of 4 bytes at 0x1230",
            "on address 0x1230",
            "gave 700",
        ),
        (
            "assert",
            "kernel `store(int*, int)`: trap 2",
            "code: 0x1016",
            "gave 719",
        ),
    ] {
        let output = exec(hip, "", &features(hip), part);
        let (theirs, signalled) = if hip.name == HIP_7.name {
            (in_hip_7, None)
        } else {
            (before_aborting, Some(SIGABRT))
        };
        let text = String::from_utf8_lossy(&output.stderr);
        assert!(
            text.find(ours)
                .is_some_and(|at| text[at..].contains(theirs)),
            "{text}"
        );
        assert_eq!(signal(&output), signalled);
    }
}

fn the_idioms_of_rocblas_work(hip: Tool) {
    let program = build(hip, "idioms.hip", &["--offload-arch=gfx90a"]);
    for (flags, halves) in [
        ("--arch gfx90a", "22220000"),
        ("--arch gfx90a:sramecc+ --check bounds", "22220000"),
        ("--arch gfx90a:sramecc-", "22221111"),
    ] {
        let expected = format!("d16 {halves} 0\nwrap 0 0\nsoffset 0 0\nlds 0 0\n");
        assert_eq!(printed(exec(hip, flags, &program, "")), expected, "{flags}");
    }
}

fn gfx950_converts_small_floats_as_the_host_does(hip: Tool) {
    let program = build(hip, "small_floats.hip", &["--offload-arch=gfx950"]);
    assert_eq!(
        printed(exec(hip, "--arch gfx950 --check all", &program, "")),
        "12288 right\n"
    );
}

fn generic_code_runs_on_gfx942_and_gfx950(hip: Tool) {
    let program = build(hip, "features.hip", &["--offload-arch=gfx9-4-generic"]);
    for flags in ["--arch gfx942 --check all", "--arch gfx950 --check all"] {
        assert_eq!(printed(exec(hip, flags, &program, "scratch")), "6561\n");
    }
}

fn managed_memory_and_pools_work(hip: Tool) {
    assert_eq!(
        printed(exec(hip, "--check all --gpus 2", &memory(hip), "managed")),
        "49 143\n"
    );
    assert_eq!(
        printed(exec(hip, "--check all", &memory(hip), "pool")),
        "49\n81\n"
    );
}

fn there_are_no_images(hip: Tool) {
    assert_eq!(
        printed(exec(hip, "", &memory(hip), "images")),
        "images 0, refused 1\npitch 256\n"
    );
}

/// This counts the CPU's time, which a busy machine does not add to.
fn idle_queues_sleep(hip: Tool) {
    let percent: u32 = printed(exec(hip, "", &features(hip), "idle"))
        .trim()
        .parse()
        .unwrap();
    assert!(percent < 25, "{percent}% of a core");
}

fn plain_c_loads_our_fat_binary(hip: Tool) {
    let scratch = Scratch::default();
    let ir = "
        define amdgpu_kernel void @scale(ptr addrspace(1) %values, float %factor) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %at = getelementptr float, ptr addrspace(1) %values, i32 %id
          %old = load float, ptr addrspace(1) %at
          %new = fmul float %old, %factor
          store float %new, ptr addrspace(1) %at
          ret void
        }";
    scratch.write("k.ll", ir);
    // HIP 5 loads nothing newer than v4.
    let flags = if hip.name == HIP_5.name {
        "--code-object-version 4"
    } else {
        "--code-object-version 5"
    };
    let line = format!("build k.ll --arch gfx902,gfx900 {flags} -o k.hipfb");
    run(Command::new(WAVEKIT)
        .current_dir(scratch.folder())
        .args(line.split(' ')));
    let output = exec(
        hip,
        "",
        &build(hip, "module.c", &[]),
        scratch.path("k.hipfb"),
    );
    assert_eq!(printed(output), "2.5 5 7.5 10\n");
}

fn random(hip: Tool) -> PathBuf {
    build(hip, "random.hip", &[GFX900, "-lrocrand"])
}

fn rocrand_gives_its_sequences(hip: Tool) {
    // Philox4x32-10 of a zero key and counter, as its authors publish it with Random123.
    let expected = "philox 6627e8d5 e169c58d bc57ac4c 9b00dbd8, wrong 0\nmrg32k3a wrong 0\n";
    assert_eq!(
        printed(exec(hip, "--check all", &random(hip), "")),
        expected
    );
}

fn rocprim_sorts_and_scans(hip: Tool) {
    let program = build(hip, "primitives.hip", &[GFX900]);
    for (flags, count) in [("", ""), ("--check all", "30000")] {
        assert_eq!(
            printed(exec(hip, flags, &program, count)),
            "sort right\nscan right\nreduce right\n"
        );
    }
}

fn exec_works_from_any_folder(hip: Tool) {
    let scratch = Scratch::default();
    let folder = scratch.folder().join("my programs");
    std::fs::create_dir(&folder).unwrap();
    // A copy made here could still be open for writing in a child that another test is starting.
    let install = |program: &str| run(Command::new("cp").arg(program).arg(&folder));
    let exec = || {
        let mut command = Command::new(folder.join("wavekit"));
        use_hip(
            command
                .args(["exec", "--"])
                .args(runner(hip))
                .arg(features(hip))
                .arg("devices"),
            hip,
            &scratch,
        )
        .output()
        .unwrap()
    };
    install(WAVEKIT);
    assert!(String::from_utf8_lossy(&exec().stderr).contains("wavekit-driver is missing"));
    install(env!("CARGO_BIN_EXE_wavekit-driver"));
    assert_eq!(printed(exec()), "gfx900:xnack- 100\n");
}

fn exec_refuses_what_it_cannot_do() {
    for (program, line, status, part) in [
        (
            WAVEKIT,
            "exec -- ./absent",
            1,
            "cannot run ./absent: No such file",
        ),
        (
            WAVEKIT,
            "exec --arch gfx900:xnack+ -- true",
            1,
            "has xnack off",
        ),
        (
            WAVEKIT,
            "exec --arch gfx9-generic -- true",
            1,
            "one processor of the family, such as gfx900",
        ),
        (
            WAVEKIT,
            "exec --arch gfx803 -- true",
            1,
            "ROCm needs gfx900 or later",
        ),
        (WAVEKIT, "exec --gpus 0 -- true", 2, "--gpus"),
        (
            env!("CARGO_BIN_EXE_wavekit-driver"),
            "",
            2,
            "run `wavekit exec",
        ),
    ] {
        let output = Command::new(program)
            .args(line.split_whitespace())
            .output()
            .unwrap();
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(part),
            "{line}: {output:?}"
        );
        assert_eq!(output.status.code(), Some(status), "{line}");
    }
}

fn the_topology_reads_like_files() {
    let script = "top=/sys/class/kfd/kfd/topology; echo $top/nodes/*; cat $top/nodes/2/properties";
    let printed = run(Command::new(WAVEKIT)
        .args(["exec", "--gpus=2", "--", "sh", "-c"])
        .arg(script));
    assert!(
        printed.contains("topology/nodes/2\n") && printed.contains("gfx_target_version 90000\n"),
        "{printed}"
    );
}
