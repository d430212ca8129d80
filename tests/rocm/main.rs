//! Unmodified ROCm programs under `wavekit exec`, with each of AMD's runtimes.

mod back_end;
mod checks;
mod trim;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;

use wavekit_testkit::{CLANG, HIP_5, HIP_6, HIP_HEADERS, HIPCC, Judge, ROCPRIM, ROCRAND, Scratch, Suite};
use wavekit_testkit::{repository, run, tests, use_hip};

const WAVEKIT: &str = env!("CARGO_BIN_EXE_wavekit");
const SIGABRT: i32 = 6;
const SIGTERM: i32 = 15;

type WithHip = fn(Judge);

fn main() {
    let mut suite = Suite::default();
    let each: [(_, &[Judge], WithHip); 16] = [
        ("gpus_are_listed_and_chosen", &[], back_end::gpus_are_listed_and_chosen),
        ("every_code_object_is_adapted", &[], back_end::every_code_object_is_adapted),
        ("later_processors_work", &[CLANG], back_end::later_processors_work),
        ("what_hip_would_abort_on_is_handled_first", &[], back_end::what_hip_would_abort_on_is_handled_first),
        ("streams_events_variables_and_printf_work", &[HIPCC], streams_events_variables_and_printf_work),
        ("the_runtime_copies_fills_and_gives_scratch", &[HIPCC], the_runtime_copies_fills_and_gives_scratch),
        ("there_are_as_many_gpus_as_asked_for", &[HIPCC], there_are_as_many_gpus_as_asked_for),
        ("children_signals_and_the_status_pass_through", &[HIPCC], children_signals_and_the_status_pass_through),
        ("a_fault_names_its_kernel", &[HIPCC], a_fault_names_its_kernel),
        ("mistakes_are_found", &[HIPCC], checks::mistakes_are_found),
        (
            "mistakes_are_found_in_a_discarded_code_object",
            &[HIP_HEADERS],
            checks::mistakes_are_found_in_a_discarded_code_object,
        ),
        ("idle_queues_sleep", &[HIPCC], idle_queues_sleep),
        ("plain_c_loads_our_fat_binary", &[HIP_HEADERS], plain_c_loads_our_fat_binary),
        ("rocrand_gives_its_sequences", &[HIPCC, ROCRAND], rocrand_gives_its_sequences),
        ("rocprim_sorts_and_scans", &[HIPCC, ROCPRIM], rocprim_sorts_and_scans),
        ("exec_works_from_any_folder", &[HIPCC], exec_works_from_any_folder),
    ];
    if cfg!(preload) {
        for (name, judges, test) in each {
            for hip in [HIP_5, HIP_6] {
                suite.test(format!("{name} ({})", hip.name), &[judges, &[hip]].concat(), move || test(hip));
            }
        }
        suite.test("a_missing_library_is_explained", &[], back_end::a_missing_library_is_explained);
        tests!(suite, []: exec_refuses_what_it_cannot_do, the_topology_reads_like_files);
        trim::add(&mut suite);
    }
    suite.run();
}

fn source(name: &str) -> PathBuf {
    repository().join("tests/rocm").join(name)
}

/// Builds a program once for all the tests that use it.
fn hipcc(built: &'static OnceLock<PathBuf>, name: &str, flags: &[&str]) -> &'static Path {
    built.get_or_init(|| {
        let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name).with_extension("");
        let common = ["-std=c++17", "-O2", "--offload-arch=gfx900", "-o"];
        run(HIPCC.command().arg(source(name)).args(flags).args(common).arg(&program));
        program
    })
}

fn features() -> &'static Path {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    hipcc(&BUILT, "features.hip", &[])
}

fn exec(hip: Judge, flags: &str, program: &Path, argument: impl AsRef<std::ffi::OsStr>) -> Output {
    let (mut command, scratch) = (Command::new(WAVEKIT), Scratch::default());
    command.arg("exec").args(flags.split_whitespace()).arg("--").arg(program).arg(argument);
    use_hip(&mut command, hip, &scratch).current_dir(scratch.folder()).output().unwrap()
}

#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn signal(output: &Output) -> Option<i32> {
    cfg_select! {
        unix => std::os::unix::process::ExitStatusExt::signal(&output.status),
        _ => None,
    }
}

fn streams_events_variables_and_printf_work(hip: Judge) {
    let total: i32 = (0..10_000).map(|value| value * [2, 3][value as usize % 2]).sum();
    let rest = "round 0, group 0\nround 1, group 0\nstill running 1\nsaw 42\n";
    let expected = format!("total {total}, last 29997, time passed 1\n{rest}");
    assert_eq!(printed(exec(hip, "--check all", features(), "streams")), expected);
}

fn the_runtime_copies_fills_and_gives_scratch(hip: Judge) {
    assert_eq!(printed(exec(hip, "", features(), "copies")), "wrong 0, registered 77, too large 1\n");
    assert_eq!(printed(exec(hip, "", features(), "scratch")), "6561\n");
}

fn there_are_as_many_gpus_as_asked_for(hip: Judge) {
    assert_eq!(printed(exec(hip, "--gpus 2", features(), "devices")), "gfx900:xnack- 100\ngfx900:xnack- 101\n");
}

fn children_signals_and_the_status_pass_through(hip: Judge) {
    assert_eq!(printed(exec(hip, "", features(), "family")), "gfx900:xnack- 100\ngfx900:xnack- 100\nparent 5\n");
    assert_eq!(exec(hip, "", features(), "status").status.code(), Some(42));
    assert_eq!(signal(&exec(hip, "", features(), "signal")), Some(SIGTERM));
}

fn a_fault_names_its_kernel(hip: Judge) {
    for (part, ours, theirs) in [
        ("fault", "kernel `store(int*, int)`: write of 4 bytes at 0x1230", "on address 0x1230"),
        ("assert", "kernel `store(int*, int)`: trap 2", "code: 0x1016"),
    ] {
        let output = exec(hip, "", features(), part);
        let text = String::from_utf8_lossy(&output.stderr);
        assert!(text.find(ours).is_some_and(|at| text[at..].contains(theirs)), "{text}");
        assert_eq!(signal(&output), Some(SIGABRT));
    }
}

/// This counts the CPU's time, which a busy machine does not add to.
fn idle_queues_sleep(hip: Judge) {
    let percent: u32 = printed(exec(hip, "", features(), "idle")).trim().parse().unwrap();
    assert!(percent < 25, "{percent}% of a core");
}

fn plain_c_loads_our_fat_binary(hip: Judge) {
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
    let in_scratch = |program: &str, line: &str| {
        let mut command = Command::new(program);
        command.current_dir(scratch.folder()).args(line.split_whitespace());
        command
    };
    // HIP 5 loads nothing newer than v4.
    let version = if hip.name == HIP_5.name { 4 } else { 5 };
    run(&mut in_scratch(
        WAVEKIT,
        &format!("build k.ll --arch gfx902,gfx900 --code-object-version {version} -o k.hipfb"),
    ));
    run(in_scratch("cc", "-D__HIP_PLATFORM_AMD__ -o module").arg(source("module.c")).arg("-lamdhip64"));
    let output = exec(hip, "", &scratch.folder().join("module"), scratch.folder().join("k.hipfb"));
    assert_eq!(printed(output), "2.5 5 7.5 10\n");
}

fn random() -> &'static Path {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    hipcc(&BUILT, "random.hip", &["-lrocrand"])
}

fn rocrand_gives_its_sequences(hip: Judge) {
    // Philox4x32-10 of a zero key and counter, as its authors publish it with Random123.
    let expected = "philox 6627e8d5 e169c58d bc57ac4c 9b00dbd8, wrong 0\nmrg32k3a wrong 0\n";
    assert_eq!(printed(exec(hip, "--check all", random(), "")), expected);
}

fn rocprim_sorts_and_scans(hip: Judge) {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    let program = hipcc(&BUILT, "primitives.hip", &[]);
    for (flags, count) in [("", ""), ("--check all", "30000")] {
        assert_eq!(printed(exec(hip, flags, program, count)), "sort right\nscan right\nreduce right\n");
    }
}

fn exec_works_from_any_folder(hip: Judge) {
    let scratch = Scratch::default();
    let folder = scratch.folder().join("my programs");
    std::fs::create_dir(&folder).unwrap();
    // A copy made here could still be open for writing in a child that another test is starting.
    let install = |program: &str| run(Command::new("cp").arg(program).arg(&folder));
    let exec = || {
        let mut command = Command::new(folder.join("wavekit"));
        use_hip(command.args(["exec", "--"]).arg(features()).arg("devices"), hip, &scratch).output().unwrap()
    };
    install(WAVEKIT);
    assert!(String::from_utf8_lossy(&exec().stderr).contains("wavekit-driver is missing"));
    install(env!("CARGO_BIN_EXE_wavekit-driver"));
    assert_eq!(printed(exec()), "gfx900:xnack- 100\n");
}

fn exec_refuses_what_it_cannot_do() {
    for (program, line, status, part) in [
        (WAVEKIT, "exec -- ./absent", 1, "cannot run ./absent: No such file"),
        (WAVEKIT, "exec --arch gfx900:xnack+ -- true", 1, "has xnack off"),
        (WAVEKIT, "exec --arch gfx9-generic -- true", 1, "one processor of the family, such as gfx900"),
        (WAVEKIT, "exec --arch gfx803 -- true", 1, "ROCm needs gfx900 or later"),
        (WAVEKIT, "exec --gpus 0 -- true", 2, "--gpus"),
        (env!("CARGO_BIN_EXE_wavekit-driver"), "", 2, "run `wavekit exec"),
    ] {
        let output = Command::new(program).args(line.split_whitespace()).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains(part), "{line}: {output:?}");
        assert_eq!(output.status.code(), Some(status), "{line}");
    }
}

fn the_topology_reads_like_files() {
    let script = "top=/sys/class/kfd/kfd/topology; echo $top/nodes/*; cat $top/nodes/2/properties";
    let printed = run(Command::new(WAVEKIT).args(["exec", "--gpus=2", "--", "sh", "-c"]).arg(script));
    assert!(printed.contains("topology/nodes/2\n") && printed.contains("gfx_target_version 90000\n"), "{printed}");
}
