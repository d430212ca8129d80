//! HIP programs whose kernels launch kernels, built by `wavekit cc`.

use std::path::PathBuf;

use wavekit_testkit::{
    CLANG, CLANG_22, DEVICE_LIBS_V6, HIP_5, HIP_6, HIP_7, HIP_HEADERS, Suite, Tool,
};

use crate::programs::build_with_cc;
use crate::{exec, printed};

pub fn add(suite: &mut Suite) {
    for hip in [HIP_5, HIP_6, HIP_7] {
        let judges = [hip, CLANG, CLANG_22, DEVICE_LIBS_V6, HIP_HEADERS];
        for (part, flags, expected) in PARTS {
            suite.test(
                format!("launches::{part} ({})", hip.name),
                &judges,
                move || {
                    assert_eq!(printed(exec(hip, flags, &model(hip), part)), expected);
                },
            );
        }
        suite.test(
            format!("launches::a_childs_mistake_has_its_line ({})", hip.name),
            &judges,
            move || a_childs_mistake_has_its_line(hip),
        );
    }
    // Between them they have each clang, back end and way of linking.
    let ways: [(Tool, &[&str]); 3] = [
        (CLANG, &["-fgpu-rdc", "-Wall", "-Wextra", "-Werror"]),
        (CLANG_22, &["--backend=native"]),
        (
            CLANG_22,
            &[
                "-O0",
                "-g",
                "-mcode-object-version=5",
                "-fgpu-default-stream=per-thread",
            ],
        ),
    ];
    for hip in [HIP_6, HIP_7] {
        for (clang, flags) in ways {
            let name = format!(
                "launches::all_that_the_language_allows with {} {} ({})",
                clang.name, flags[0], hip.name
            );
            suite.test(
                name,
                &[hip, clang, DEVICE_LIBS_V6, HIP_HEADERS],
                move || {
                    let program = build_with_cc(hip, clang, "launches/language.hip", flags);
                    let expected: String = (0..29).map(|case| format!("{case} ")).collect();
                    assert_eq!(printed(exec(hip, "--check all", &program, "")), expected);
                },
            );
        }
    }
}

/// The argument of `model.hip`, the flags of `exec`, and what it prints.
const PARTS: [(&str, &str, &str); 8] = [
    ("order", "", "1234567 123 100 123 123 123 1100 \n"),
    (
        "errors",
        "--check all",
        "another thread: hipSuccess\n\
         large group: hipErrorInvalidConfiguration, invalid configuration argument, then 0\n\
         bounds: hipErrorInvalidConfiguration\n\
         empty: hipErrorInvalidConfiguration\n\
         LDS: hipErrorInvalidValue\n\
         local: hipErrorInvalidValue\n\
         stream: hipErrorInvalidHandle\n\
         pointer: hipErrorInvalidDeviceFunction\n\
         limit 100: 100 50 1 \n\
         from the host: 9\n",
    ),
    ("memory", "--check all", "aaaaabbaccbcca 42\n"),
    (
        "streams",
        "",
        "running 1\nended 1\n12345678 12345678 12345678 12345678 12345678 12345678 \n",
    ),
    ("managed", "", "7\n"),
    ("capture", "", "1 \nlaunch 900\ncapture failed 1\n"),
    ("devices", "--gpus 2", "6 \n6 \n6 \n"),
    // The program ends while the launch still runs.
    ("overrun", "", ""),
];

fn model(hip: Tool) -> PathBuf {
    build_with_cc(hip, CLANG, "launches/model.hip", &["-g", "-O2"])
}

fn a_childs_mistake_has_its_line(hip: Tool) {
    let output = exec(hip, "--check bounds", &model(hip), "overrun");
    let report = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{report}");
    assert!(
        report.contains("in kernel `overrun(int*)`") && report.contains("model.hip:"),
        "{report}"
    );
}
