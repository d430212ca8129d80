//! Runs each sample with both code generators. A sample checks its own answer, and fails if that is
//! wrong.

use wavekit_testkit::{
    CLANG, CLANG_22, DEVICE_LIBS, DEVICE_LIBS_V6, HIP_HEADERS, Scratch, Suite, Tool,
    command_on_test_device, device_is_emulator, device_name, run,
};

/// The name, the program, what it needs besides Rust, and what its last line says.
const SAMPLES: &[(&str, &str, &[Tool], &str)] = &[
    (
        "life",
        env!("CARGO_BIN_EXE_life"),
        &[],
        "the CPU's board is the same",
    ),
    (
        "vector-add",
        env!("CARGO_BIN_EXE_vector-add"),
        &[],
        "the CPU's are the same",
    ),
    (
        "matrix",
        env!("CARGO_BIN_EXE_matrix"),
        &[CLANG, DEVICE_LIBS],
        "the CPU's is the same",
    ),
    (
        "reduction",
        env!("CARGO_BIN_EXE_reduction"),
        &[CLANG, DEVICE_LIBS, HIP_HEADERS],
        "the CPU's total is the same",
    ),
    (
        "separate",
        env!("CARGO_BIN_EXE_separate"),
        &[],
        "the CPU's divisors are the same",
    ),
    (
        "parent-child",
        env!("CARGO_BIN_EXE_parent-child"),
        &[],
        "squares are the same",
    ),
    (
        "mandelbrot",
        env!("CARGO_BIN_EXE_mandelbrot"),
        &[],
        "the CPU's picture is the same",
    ),
    (
        "quicksort",
        env!("CARGO_BIN_EXE_quicksort"),
        &[CLANG, DEVICE_LIBS],
        "the CPU's order is the same",
    ),
    (
        "breadth-first",
        env!("CARGO_BIN_EXE_breadth-first"),
        &[CLANG, DEVICE_LIBS],
        "the CPU's distances are the same",
    ),
    (
        "event-graph",
        env!("CARGO_BIN_EXE_event-graph"),
        &[CLANG, DEVICE_LIBS],
        "the CPU's distance is the same",
    ),
];

/// Kernels that enqueue kernels also run on these. GFX6 lacks the flat addressing that they need.
const GENERATIONS: [&str; 8] = [
    "gfx700", "gfx803", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1200",
];

fn main() {
    let mut suite = Suite::default();
    for &(name, program, judges, verdict) in SAMPLES {
        let enqueues = [
            "parent-child",
            "mandelbrot",
            "quicksort",
            "breadth-first",
            "event-graph",
        ]
        .contains(&name);
        let others = GENERATIONS
            .iter()
            .filter(|_| enqueues && device_is_emulator())
            .map(|processor| format!("emu:{processor}"));
        for device in [device_name()].into_iter().chain(others) {
            let for_device = if device == "emu:gfx950" {
                &[CLANG_22][..]
            } else {
                &[]
            };
            for (backend, for_backend) in [("native", &[][..]), ("llvm", &[CLANG, DEVICE_LIBS_V6])]
            {
                let settings = [
                    ("WAVEKIT_BACKEND", backend.to_owned()),
                    ("WAVEKIT_DEVICE", device.clone()),
                ];
                suite.test(
                    format!("{name} on {device} ({backend})"),
                    &[judges, for_backend, for_device].concat(),
                    move || {
                        let folder = Scratch::default();
                        let printed = run(command_on_test_device(program)
                            .envs(settings)
                            .current_dir(folder.folder()));
                        assert!(
                            printed
                                .lines()
                                .last()
                                .is_some_and(|line| line.contains(verdict)),
                            "{printed}"
                        );
                    },
                );
            }
        }
    }
    suite.run();
}
