//! HIP's launches from the device and calls across its files, through our own runtime. `tests/rocm` has
//! them in whole programs.

use wavekit_testkit::{
    CLANG, CLANG_22, DEVICE_LIBS, DEVICE_LIBS_V6, HIP_HEADERS, Suite, repository, tests,
};

use crate::{Shell, printed};

pub fn add(suite: &mut Suite) {
    tests!(suite, [CLANG, DEVICE_LIBS_V6, HIP_HEADERS]:
        hip_launches_run_with_the_checks_and_a_trace,
        siblings_run_at_once,
        hip_files_call_each_other,
    );
    tests!(suite, [CLANG, CLANG_22, DEVICE_LIBS_V6, HIP_HEADERS]: what_cannot_be_launched_is_refused_at_its_line);
}

fn hip(files: &[(&str, &str)]) -> Shell {
    let shell = Shell::new();
    for (name, text) in files {
        shell
            .files
            .write(name, format!("#include <hip/hip_runtime.h>\n{text}\n"));
    }
    shell
}

fn hip_launches_run_with_the_checks_and_a_trace() {
    let shell = Shell::new().on_test_device();
    for name in ["language.hip", "in_header.h"] {
        std::fs::copy(
            repository().join("tests/rocm/launches").join(name),
            shell.files.path(name),
        )
        .unwrap();
    }
    let launch =
        "run language.hip --kernel language --global 1 --arg buf:i32:27 --print 0 --check all";
    assert_eq!(
        shell.ok(&format!("{launch} --trace trace.json")),
        printed(0..27)
    );
    let trace: serde_json::Value = serde_json::from_slice(&shell.files.read("trace.json")).unwrap();
    let slices = trace["traceEvents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["ph"] == "X");
    let (children, others): (Vec<_>, Vec<_>) =
        slices.partition(|slice| slice["args"]["parent"] == 0);
    // The others are the host's launch, three of `down` and a lambda's own.
    assert_eq!((children.len(), others.len()), (32, 5));

    let [values, warnings] = shell.ends_with(0, &format!("{launch} --queue-size 3"));
    assert_eq!(
        values,
        printed((0..27).map(|case| if case < 3 { case } else { 0 }))
    );
    assert!(warnings.contains("raise --queue-size"), "{warnings}");
}

/// Each child waits for the other, so they end only if both run. The second then faults.
fn siblings_run_at_once() {
    let source = "__global__ void meet(int *flags, int own, int *last) {
            atomicExch(flags + own, 1);
            while (!atomicAdd(flags + 1 - own, 0));
            if (own) *last = 5;
        }
        extern \"C\" __global__ void start(int *flags, int *last) {
            meet<<<1, 1, 0, hipStreamFireAndForget>>>(flags, threadIdx.x, last);
        }";
    let shell = hip(&[("k.hip", source)]);
    let launch = "run k.hip --kernel start --global 2 --threads 2 --timeout 60 --arg buf:i32:2";
    assert_eq!(
        shell.ok(&format!("{launch} --arg buf:i32:1 --print 1")),
        "5\n"
    );
    shell.fails(
        &format!("{launch} --arg null"),
        &[
            "kernel `meet(int*, int, int*)`",
            "enqueued by `start` over [2]",
        ],
    );
}

fn hip_files_call_each_other() {
    let shell = hip(&[
        (
            "caller.hip",
            "__device__ int twice(int); __global__ void child(int *, int);
             extern \"C\" __global__ void calls(int *out) { *out = twice(4); }",
        ),
        (
            "parent.hip",
            "__global__ void child(int *, int); extern \"C\" __global__ void start(int *out) { child<<<1, 1>>>(out, 3); }",
        ),
        (
            "callee.hip",
            "__device__ __noinline__ int twice(int x) { return 2 * x; }
             __global__ void child(int *out, int x) { *out = twice(x); }",
        ),
        (
            "namesake.hip",
            "__device__ __noinline__ int twice(int x) { return x + x; }",
        ),
    ]);
    let result = |kernel: &str| {
        shell.ok(&format!(
            "run out.hsaco --kernel {kernel} --global 1 --arg buf:i32:1 --print 0"
        ))
    };
    for backend in ["llvm", "native"] {
        shell.ok(&format!(
            "build caller.hip parent.hip callee.hip --arch gfx900 --backend {backend} -o out.hsaco"
        ));
        assert_eq!([result("calls"), result("start")], ["8\n", "6\n"]);
    }
    // Sources that need nothing of each other keep their functions apart.
    shell.ok("build callee.hip namesake.hip --arch gfx900 -o out.hsaco");

    let libs = DEVICE_LIBS.path();
    for name in ["caller", "callee"] {
        let flags = "-fgpu-rdc --cuda-device-only --offload-arch=gfx900 -c -emit-llvm";
        shell.judge(
            CLANG,
            &format!(
                "{flags} --rocm-device-lib-path={} {name}.hip -o {name}.bc",
                libs.display()
            ),
        );
    }
    for line in ["link", "link --backend native", "build --arch gfx900"] {
        shell.ok(&format!("{line} caller.bc callee.bc -o out.hsaco"));
        assert_eq!(result("calls"), "8\n");
    }
}

fn what_cannot_be_launched_is_refused_at_its_line() {
    let cases = [
        (
            "child<<<1, 1>>>(out);\nhipDeviceSynchronize();",
            "k.hip:5:1: error: no matching function for call to 'hipDeviceSynchronize'",
        ),
        (
            "child<<<1, 1>>>(out, 2);",
            "k.hip:4: error: too many arguments to function call, expected 1, have 2\n    4 | child<<<1, 1>>>(out, 2);\n",
        ),
        (
            "elsewhere<<<1, 1>>>();",
            "k.hip:4: `elsewhere()` cannot be launched from the device: it is not defined here",
        ),
        (
            "__shared__ int own;\nchild<<<1, 1>>>(&own);",
            "k.hip:5: `child(int*)` cannot be launched from the device: an argument points to __shared__",
        ),
    ];
    for (clang, (body, wanted)) in [CLANG, CLANG_22].into_iter().cycle().zip(cases) {
        let source = format!(
            "__global__ void child(int *) {{}} __global__ void elsewhere();\n__global__ void k(int *out) {{\n{body}\n}}"
        );
        let shell = hip(&[("k.hip", &source)]).with("WAVEKIT_CLANG", clang.path());
        shell.fails("compile k.hip --arch gfx900", &[wanted]);
    }
}
