//! The emulator's checks beneath AMD's runtime.

use std::process::Command;

use wavekit_testkit::{Scratch, Tool, run};

use crate::{GFX900, WAVEKIT, build, exec, memory, printed};

pub fn mistakes_are_found(hip: Tool) {
    let program = &build(hip, "mistakes.hip", &[GFX900, "-g"]);
    assert_eq!(
        printed(exec(hip, "--check all --seed 1", program, "none")),
        "done\n"
    );
    for (mistake, start, part, goes_on) in [
        (
            "bounds",
            "bounds: write of 4 bytes",
            "byte 400 of argument 0 (`sums`), a buffer of 400 bytes",
            true,
        ),
        (
            "race",
            "race: read of 4 bytes",
            "the other access is by work-item (0, 0, 0) of work-group (0, 0, 0)",
            true,
        ),
        (
            "unwritten",
            "uninit: ",
            "device memory that was never written",
            true,
        ),
        (
            "freed",
            "bounds: read",
            "argument 1 (`terms`), a buffer of 400 bytes that has been freed",
            false,
        ),
        (
            "host",
            "bounds: read",
            "argument 1 (`terms`) is a host pointer",
            false,
        ),
    ] {
        let output = exec(hip, "--check all", program, mistake);
        let text = String::from_utf8_lossy(&output.stderr);
        assert_eq!(
            text.lines().filter(|line| line.starts_with(start)).count(),
            1,
            "{text}"
        );
        for part in [
            part,
            "`add(int*, int const*)`",
            "mistakes.hip:10: sums[threadIdx.x] +=",
        ] {
            assert!(text.contains(part), "{part} in\n{text}");
        }
        assert_eq!(
            (output.status.code(), output.stdout == b"done\n"),
            (Some(1), goes_on),
            "{text}"
        );
    }
}

pub fn malloc_is_no_mistake(hip: Tool) {
    let sum: u32 = (0..256).sum();
    assert_eq!(
        printed(exec(hip, "--check all", &memory(hip), "heap")),
        format!("{sum}\n").repeat(3)
    );
}

pub fn mistakes_are_found_in_a_discarded_code_object(hip: Tool) {
    let files = Scratch::default();
    let kernels = files.write("kernels.s", include_str!("../cli/kernels.s"));
    let flags = ["--arch", "gfx900", "--code-object-version", "4", "-o"];
    run(Command::new(WAVEKIT)
        .arg("build")
        .arg(kernels)
        .args(flags)
        .arg(files.path("k.hipfb")));
    let program = build(hip, "discarded.c", &[]);
    let output = exec(hip, "--check all", &program, files.path("k.hipfb"));
    let text = String::from_utf8_lossy(&output.stderr);
    assert!(
        text.contains("bounds: write of 4 bytes") && text.contains("work-item (4, 0, 0)"),
        "{text}"
    );
    assert_eq!(output.status.code(), Some(1), "{text}");
}
