//! The flags of `compile` that print, skip and time passes. `compiler/tests/passes` tests the
//! passes themselves.

use std::process::Command;

use wavekit_testkit::{Suite, tests};

use crate::{Workspace, kernel};

pub fn add(suite: &mut Suite) {
    tests!(suite, []: each_listed_pass_can_be_printed, a_skipped_pass_does_not_run, each_pass_is_timed);
    tests!(suite, []: what_cannot_be_done_is_refused);
}

fn workspace() -> Workspace {
    Workspace::new(&kernel(
        "",
        "%cell = alloca i32, addrspace(5)
        store i32 %id, ptr addrspace(5) %cell
        %result = load i32, ptr addrspace(5) %cell",
    ))
}

fn listed_passes(workspace: &Workspace) -> Vec<String> {
    let list = workspace.run("compile --print-after list");
    list.lines()
        .map(|line| line.split(' ').next().unwrap().to_owned())
        .collect()
}

/// What compiling `k.ll` to `k.o` prints to standard error.
fn report(workspace: &Workspace, flags: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavekit"));
    command
        .current_dir(workspace.files.folder())
        .args("compile k.ll --arch gfx1100".split(' '))
        .args(flags.split_whitespace());
    let output = command.output().unwrap();
    let report = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.success() && output.stdout.is_empty(),
        "{report}"
    );
    report
}

fn each_listed_pass_can_be_printed() {
    let workspace = workspace();
    assert_eq!(report(&workspace, ""), "");
    let plain = workspace.files.read("k.o");
    let all = report(&workspace, "--print-after all");
    assert!(
        workspace.files.read("k.o") == plain,
        "printing changed the object"
    );
    let headings: Vec<&str> = all
        .lines()
        .filter_map(|line| Some(line.strip_prefix("; ")?.split_once(" after ")?.1))
        .collect();
    assert_eq!(headings, listed_passes(&workspace));

    let one = report(&workspace, "--print-after isel");
    assert!(
        one.starts_with("; @k after isel\nblock0:") && all.contains(&one),
        "{one}"
    );
    assert!(
        report(&workspace, "--print-after licm -O0")
            .starts_with("; @k after licm (not run at this level)\n")
    );
}

fn a_skipped_pass_does_not_run() {
    let workspace = workspace();
    assert!(!report(&workspace, "--print-after simplify").contains("Private"));
    assert!(
        report(
            &workspace,
            "--print-after simplify --skip-pass promote-frame-objects"
        )
        .contains("Private")
    );
}

fn each_pass_is_timed() {
    let workspace = workspace();
    let times = report(&workspace, "--time-passes");
    for name in listed_passes(&workspace)
        .iter()
        .map(String::as_str)
        .chain(["(read)", "total"])
    {
        assert!(
            times
                .lines()
                .any(|line| line.starts_with(&format!("{name} ")) && line.contains(" ms ")),
            "{name}\n{times}"
        );
    }
}

fn what_cannot_be_done_is_refused() {
    let workspace = workspace();
    for (flags, message) in [
        (
            "--arch $ARCH --print-after nothing",
            "there is no pass named `nothing`",
        ),
        (
            "--arch $ARCH --skip-pass insert-waits",
            "`insert-waits` cannot be skipped",
        ),
        (
            "--arch $ARCH --time-passes --backend llvm",
            "add `--backend native`",
        ),
        (
            "--arch $ARCH --print-after all --emit ir",
            "`--emit ir` stops before them",
        ),
        ("--print-after all", "needs an input and `--arch`"),
    ] {
        let error = workspace
            .try_run(&format!("compile k.ll {flags}"))
            .unwrap_err();
        assert!(error.contains(message), "{flags}: {error}");
    }
}
