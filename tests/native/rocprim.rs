//! rocPRIM's kernels, compiled by us and launched by its own host code through AMD's runtime.

use std::process::Command;

use wavekit_testkit::{CLANG, DEVICE_LIBS, HIP_5, ROCPRIM, Suite, repository, run, tests, use_hip};

use crate::Workspace;

pub fn add(suite: &mut Suite) {
    if cfg!(preload) {
        tests!(suite, [CLANG, DEVICE_LIBS, HIP_5, ROCPRIM]: rocprim_sorts_scans_and_reduces);
    }
}

fn rocprim_sorts_scans_and_reduces() {
    let workspace = Workspace::default();
    let source = repository().join("tests/native/rocprim.hip");
    let wavekit = |line: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavekit"));
        command
            .current_dir(workspace.files.folder())
            .args(line.split(' '));
        command
    };
    run(
        wavekit("build --backend native --arch gfx900 --code-object-version 4 -o k.hipfb")
            .arg(&source),
    );
    let host = "-w -x hip --cuda-host-only --offload-arch=gfx900 -nogpulib -Xclang -fcuda-include-gpubinary -Xclang k.hipfb";
    let libraries = ["-lamdhip64", "-lstdc++", "-lm", "-o", "program"];
    run(CLANG
        .command()
        .current_dir(workspace.files.folder())
        .args(host.split(' '))
        .arg(&source)
        .args(libraries));
    let checked = "exec --check all -- ./program";
    let printed = run(use_hip(&mut wavekit(checked), HIP_5, &workspace.files));
    assert_eq!(printed.matches(": right\n").count(), 8, "{printed}");
}
