//! What a newcomer meets: help, completions, man pages, `doctor`, and a crate that embeds its
//! kernels.

use std::path::Path;
use std::process::Command;

use wavekit_testkit::{
    CLANG, DEVICE_LIBS, HIP_5, HIP_HEADERS, Scratch, Suite, repository, run, tests,
};

use crate::Shell;

pub fn add(suite: &mut Suite) {
    tests!(suite, []: every_command_has_an_example_a_page_and_completions, doctor_says_what_is_missing);
    tests!(suite, [CLANG, DEVICE_LIBS, HIP_HEADERS, HIP_5]: doctor_says_what_it_finds);
    tests!(suite, [CLANG, DEVICE_LIBS]: a_crate_embeds_its_kernels);
}

fn every_command_has_an_example_a_page_and_completions() {
    let shell = Shell::new();
    let help = shell.ok("--help");
    let lines = help
        .split_once("Commands:\n")
        .unwrap()
        .1
        .lines()
        .take_while(|line| !line.is_empty());
    let commands: Vec<(&str, &str)> = lines
        .filter_map(|line| line.trim().split_once(' '))
        .filter(|&(name, _)| name != "help")
        .collect();
    assert!(commands.len() >= 15 && help.contains("Example"), "{help}");
    shell.ok("man -o pages");
    let scripts = ["bash", "zsh", "fish"].map(|name| shell.ok(&format!("completions {name}")));
    for (command, summary) in commands {
        let help = shell.ok(&format!("{command} --help"));
        assert!(help.starts_with(summary.trim()), "{help}");
        let (_, example) = help.split_once("Example").unwrap();
        assert!(example.contains(&format!("wavekit {command}")), "{command}");
        assert!(
            String::from_utf8(shell.files.read(&format!("pages/wavekit-{command}.1")))
                .unwrap()
                .contains("Example")
        );
        assert!(
            scripts.iter().all(|script| script.contains(command)),
            "{command}"
        );
    }
    shell.files.write("completions", &scripts[0]);
    let ask = "source completions; COMP_WORDS=(wavekit build --ar); COMP_CWORD=2; _wavekit wavekit --ar build; echo $COMPREPLY";
    assert_eq!(
        run(Command::new("bash")
            .current_dir(shell.files.folder())
            .args(["-c", ask])),
        "--arch\n"
    );
}

fn doctor_says_what_is_missing() {
    let names = ["WAVEKIT_CLANG", "WAVEKIT_DEVICE_LIBS", "WAVEKIT_HIP"];
    let report = names
        .into_iter()
        .fold(Shell::new(), |shell, name| shell.with(name, "/absent"))
        .ok("doctor");
    for part in ["clang", "device libraries", "OpenCL C", "HIP C++", "GPUs"] {
        assert!(report.contains(&format!("\n{part}: missing\n")), "{report}");
    }
    assert!(
        report.contains("install clang 19") && report.contains("`/absent`, which holds no ocml.bc"),
        "{report}"
    );
}

fn doctor_says_what_it_finds() {
    let shell = Shell::new()
        .with("WAVEKIT_CLANG", CLANG.path())
        .with("WAVEKIT_HIP", HIP_5.path());
    let mut command = shell.command("exec --");
    let report = run(command
        .env_remove("HIP_VISIBLE_DEVICES")
        .args([env!("CARGO_BIN_EXE_wavekit"), "doctor"]));
    assert!(!report.contains("missing"), "{report}");
    assert!(
        ["clang 19", "HIP 5.", "hip:0: "]
            .iter()
            .all(|part| report.contains(part)),
        "{report}"
    );
}

/// The sample is built from a copy outside the workspace, and then given a source with a header.
fn a_crate_embeds_its_kernels() {
    let files = Scratch::default();
    let sample = repository().join("samples/embedded");
    let read = |path: &Path| std::fs::read_to_string(path).unwrap();
    std::fs::create_dir(files.path("src")).unwrap();
    for name in ["Cargo.toml", "build.rs", "src/main.rs", "src/scale.ll"] {
        files.write(
            name,
            read(&sample.join(name)).replace("\"../..\"", &format!("{:?}", repository())),
        );
    }
    files.write("Cargo.lock", read(&repository().join("Cargo.lock")));
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("embedded");
    let output = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .current_dir(files.folder())
            .env("CARGO_TARGET_DIR", &target)
            .env("CARGO_PROFILE_DEV_DEBUG", "false");
        run(cargo
            .env("HIP_VISIBLE_DEVICES", "-1")
            .args(["run", "--quiet", "--offline"]))
    };
    assert_eq!(output(), "[10, 20, 30, 40]\n");
    let program = String::from_utf8_lossy(&std::fs::read(target.join("debug/embedded")).unwrap())
        .into_owned();
    assert!(
        program.contains("wavekit_runtime")
            && !program.contains("wavekit_compiler")
            && !program.contains("wavekit_linker")
    );

    files.write(
        "src/scale.ll",
        read(&sample.join("src/scale.ll")).replace("mul", "add"),
    );
    assert_eq!(output(), "[11, 12, 13, 14]\n");
    files.write(
        "build.rs",
        read(&sample.join("build.rs")).replace("scale.ll", "scale.cl"),
    );
    files.write(
        "src/scale.cl",
        "#include \"step.h\"\nkernel void scale(global int *x, int by) { x[get_local_id(0)] = by + STEP; }",
    );
    for step in [1, 2] {
        files.write("src/step.h", format!("#define STEP {step}"));
        assert_eq!(output(), format!("{:?}\n", [10 + step; 4]));
    }
}
