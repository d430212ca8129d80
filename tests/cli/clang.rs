//! OpenCL C, HIP, bitcode and IR through clang, checked against answers worked out here.

use std::process::Command;

use wavekit_isa::Processor;
use wavekit_testkit::{
    CLANG, CLANG_22, DEVICE_LIBS, DEVICE_LIBS_V6, HIP_HEADERS, Suite, Tool, tests,
};

use crate::{Shell, printed};

pub fn add(suite: &mut Suite) {
    for (clang, flags) in [
        (CLANG, "-O2 --code-object-version 4"),
        (CLANG, "-O0 -g --code-object-version 5"),
        (CLANG_22, "-O3 --code-object-version 6"),
        (CLANG_22, "-O0 --code-object-version 4"),
        (CLANG, "--backend native --code-object-version 4"),
        (CLANG_22, "--backend native"),
    ] {
        let libs = if flags.ends_with("version 6") {
            DEVICE_LIBS_V6
        } else {
            DEVICE_LIBS
        };
        suite.test(
            format!("opencl ids, {} {flags}", clang.name),
            &[clang, libs],
            move || opencl_ids(clang, flags),
        );
    }
    for (clang, backend) in [(CLANG, "llvm"), (CLANG_22, "llvm"), (CLANG, "native")] {
        suite.test(
            format!("hip reduction, {} {backend}", clang.name),
            &[clang, DEVICE_LIBS, HIP_HEADERS],
            move || hip_reduction(clang, backend),
        );
    }
    tests!(suite, [CLANG, DEVICE_LIBS]: flags_reach_clang, clang_has_its_say);
    tests!(suite, [CLANG, DEVICE_LIBS]: a_mismatch_names_both_versions, storing_three_halves_leaves_the_fourth);
    tests!(suite, [CLANG]: init_and_fini_kernels_run, invalid_ir_is_refused, odd_files_reach_clang);
    tests!(suite, [CLANG, CLANG_22]: every_processor_builds, bitcode_finds_a_clang_that_reads_it);
    tests!(suite, [CLANG, DEVICE_LIBS]: a_kernel_that_prints_runs_clang_once);
    tests!(suite, []: a_missing_clang_is_explained);
}

fn shell_using(clang: Tool) -> Shell {
    Shell::new().with("WAVEKIT_CLANG", clang.path())
}

/// Every hidden argument about the grid, with an offset and groups that do not divide it.
fn opencl_ids(clang: Tool, flags: &str) {
    let shell = shell_using(clang);
    shell.files.write(
        "ids.cl",
        "kernel void ids(global int *out, local int *first, local long *second) {
            first[get_local_linear_id()] = get_work_dim();
            second[get_local_linear_id()] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            out += 16 * get_global_linear_id();
            *out++ = first[0];
            for (int axis = 0; axis < 3; axis++) {
                *out++ = get_global_id(axis);
                *out++ = get_global_size(axis);
                *out++ = get_local_size(axis);
                *out++ = get_group_id(axis);
                *out++ = get_num_groups(axis);
            }
        }",
    );
    let global = [5u32, 4, 3];
    let local = [2, 4, 2];
    let offset = [10, 20, 30];
    let expected = (0..60).flat_map(|index| {
        let id = [index % 5, index / 5 % 4, index / 20];
        let facts = move |axis: usize| {
            let group = id[axis] / local[axis];
            let size = local[axis].min(global[axis] - group * local[axis]);
            [
                id[axis] + offset[axis],
                global[axis],
                size,
                group,
                global[axis].div_ceil(local[axis]),
            ]
        };
        [3].into_iter().chain((0..3).flat_map(facts))
    });
    let launch = "--global 5,4,3 --local 2,4,2 --offset 10,20,30 --arg buf:i32:960 --arg local:65 --arg local:128 --print 0";
    assert_eq!(
        shell.ok(&format!("run ids.cl {flags} {launch} --check all")),
        printed(expected)
    );
}

fn hip_reduction(clang: Tool, backend: &str) {
    let shell = shell_using(clang);
    shell.files.write(
        "sum.hip",
        "#include <hip/hip_runtime.h>
        __device__ int bonus = 1000;
        extern __shared__ int partial[];
        template <typename T> __global__ void sum(T *total, T step) {
            T value = step * (blockIdx.x * blockDim.x + threadIdx.x);
            for (int distance = warpSize / 2; distance > 0; distance /= 2) value += __shfl_down(value, distance);
            if (threadIdx.x % warpSize == 0) partial[threadIdx.x / warpSize] = value;
            __syncthreads();
            if (threadIdx.x == 0) atomicAdd(total, partial[0] + partial[1] + bonus);
        }
        template __global__ void sum<int>(int *, int);",
    );
    let launch =
        "--global 512 --local 128 --shared 8 --arg buf:i32:1 --arg i32=3 --print 0 --check all";
    assert_eq!(
        shell.ok(&format!("run sum.hip --backend {backend} {launch}")),
        printed([3 * (0..512).sum::<i32>() + 4 * 1000])
    );
}

fn flags_reach_clang() {
    let shell = shell_using(CLANG);
    std::fs::create_dir(shell.files.path("headers")).unwrap();
    shell.files.write("headers/far.h", "#define FAR 20");
    shell.files.write("near.h", "#define NEAR 300");
    let source = "#include <far.h>\n#include \"near.h\"\n\
        kernel void k(global int *out) { out[0] = ONE + FAR + NEAR + LAST; out[1] = __OPENCL_C_VERSION__; }";
    shell
        .files
        .write("-k.CL", format!("\u{feff}{}", source.replace('\n', "\r\n")));
    let line = "run ./-k.CL --global 1 --arg buf:i32:2 --print 0 -D ONE -Iheaders -- -DLAST=4000";
    assert_eq!(shell.ok(line), "4321 200\n");
    assert_eq!(shell.ok(&format!("{line} -cl-std=CL1.2")), "4321 120\n");
}

fn storing_three_halves_leaves_the_fourth() {
    let shell = shell_using(CLANG);
    shell.files.write(
        "k.cl",
        "kernel void k(global half *out) { vstorea_half3_rtz((float3)(1, 2, 3), 1, out); }",
    );
    assert_eq!(
        shell.ok("run k.cl --global 1 --arg buf:f16=9,9,9,9,9,9,9,9 --print 0"),
        "9 9 9 9 1 2 3 9\n"
    );
}

fn clang_has_its_say() {
    let shell = shell_using(CLANG);
    shell
        .files
        .write("warns.cl", "#warning careful\nkernel void k() {}");
    shell
        .files
        .write("wrong.cl", "kernel void k() {\n  nonsense;\n}");
    let [_, stderr] = shell.ends_with(0, "build warns.cl --arch gfx900,gfx906 -o out");
    assert_eq!(stderr.matches("warns.cl:1:2: warning: careful").count(), 1);
    shell.fails(
        "build wrong.cl --arch gfx900,gfx906 -o wrong",
        &["wrong.cl:2:3: error: use of undeclared identifier"],
    );
    assert!(
        shell
            .ok("compile warns.cl --arch gfx900 --emit asm")
            .contains("s_endpgm")
    );
    assert!(
        shell
            .ok("compile warns.cl --arch gfx900 --emit ir")
            .contains("amdgpu_kernel void @k()")
    );
}

fn a_mismatch_names_both_versions() {
    let shell = shell_using(CLANG).with("WAVEKIT_DEVICE_LIBS", "libs");
    std::fs::create_dir(shell.files.path("libs")).unwrap();
    for name in [
        "ocml",
        "oclc_wavefrontsize64_on",
        "oclc_isa_version_900",
        "oclc_abi_version_500",
    ] {
        shell
            .files
            .write(&format!("libs/{name}.bc"), "clang version 99.0.0");
    }
    shell.files.write("k.cl", "kernel void k() {}");
    shell.fails(
        "compile k.cl --arch gfx900",
        &[
            "clang 19 (",
            "is older than the device libraries from LLVM 99",
            "help: install",
        ],
    );
    shell.fails("compile k.cl --arch gfx906", &["do not cover gfx906"]);
    shell.fails(
        "compile k.cl --arch gfx1250 -- -nogpulib",
        &["does not know gfx1250"],
    );
    shell.fails(
        "compile k.cl --arch gfx900 --code-object-version 3 -- -nogpulib",
        &["does not write code object v3"],
    );
}

fn a_kernel_that_prints_runs_clang_once() {
    let shell = Shell::with_file(
        "k.cl",
        r#"kernel void k(int x) { printf("%s %d", "abcd", x); }"#,
    );
    let script = format!(
        "#!/bin/sh\necho \"$*\" >> calls\nexec {} \"$@\"\n",
        CLANG.path().display()
    );
    shell.files.write("script", script);
    // Another process writes the program, since a thread that forks could otherwise keep it open
    // for writing.
    wavekit_testkit::run(
        Command::new("install")
            .current_dir(shell.files.folder())
            .args(["script", "clang"]),
    );
    let clang = shell.files.path("clang");
    let shell = shell.with("WAVEKIT_CLANG", clang);
    shell.ok("compile k.cl --arch gfx900 --backend native");
    let calls = String::from_utf8(shell.files.read("calls")).unwrap();
    assert_eq!(
        calls
            .lines()
            .filter(|call| !call.contains("--version"))
            .count(),
        1,
        "{calls}"
    );
}

fn a_missing_clang_is_explained() {
    let shell = Shell::new().with("PATH", "").with("ROCM_PATH", "absent");
    shell.files.write("k.cl", "kernel void k() {}");
    shell.fails(
        "compile k.cl --arch gfx900",
        &["no clang was found", "WAVEKIT_CLANG"],
    );
    shell.with("WAVEKIT_CLANG", "absent").fails(
        "compile k.cl --arch gfx900 -- -nogpulib",
        &["WAVEKIT_CLANG is `absent`"],
    );
}

fn init_and_fini_kernels_run() {
    let shell = shell_using(CLANG);
    let module = |last_words: &str| {
        format!(
            "@value = addrspace(1) global i32 1
            @llvm.global_ctors = appending addrspace(1) global [2 x {{ i32, ptr, ptr }}]
              [{{ i32, ptr, ptr }} {{ i32 2, ptr @triple, ptr null }}, {{ i32, ptr, ptr }} {{ i32 1, ptr @set, ptr null }}]
            @llvm.global_dtors = appending addrspace(1) global [1 x {{ i32, ptr, ptr }}] [{{ i32, ptr, ptr }} {{ i32 1, ptr @last, ptr null }}]
            define void @set() {{
              store volatile i32 7, ptr addrspace(1) @value
              ret void
            }}
            define void @triple() {{
              %old = load volatile i32, ptr addrspace(1) @value
              %new = mul i32 %old, 3
              store volatile i32 %new, ptr addrspace(1) @value
              ret void
            }}
            define void @last() {{
              {last_words}
              ret void
            }}
            define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
              %value = load volatile i32, ptr addrspace(1) @value
              store i32 %value, ptr addrspace(1) %out
              ret void
            }}"
        )
    };
    let line = "run k.ll --backend llvm --global 1 --arg buf:i32:1 --print 0";
    shell.files.write(
        "k.ll",
        module("store volatile i32 0, ptr addrspace(1) @value"),
    );
    assert_eq!(shell.ok(line), "21\n");
    shell.files.write("k.ll", module("call void @llvm.trap()"));
    shell.fails(line, &["kernel `amdgcn.device.fini`", "trap"]);
}

const STORE_SEVEN: &str = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  store i32 7, ptr addrspace(1) %out
  ret void
}";

fn invalid_ir_is_refused() {
    let shell = shell_using(CLANG);
    shell.files.write(
        "k.ll",
        "define void @f() {\n  %a = add i32 %a, 1\n  ret void\n}",
    );
    shell.fails(
        "compile k.ll --arch gfx900 --backend llvm",
        &["k.ll", "%a = add i32 %a, 1"],
    );
}

fn odd_files_reach_clang() {
    let shell = shell_using(CLANG);
    for (name, start) in [("marked.ll", "\u{feff}"), ("@k.ll", "")] {
        shell.files.write(name, [start, STORE_SEVEN].concat());
        assert_eq!(
            shell.ok(&format!(
                "run {name} --backend llvm --global 1 --arg buf:i32:1 --print 0"
            )),
            "7\n"
        );
    }
}

fn every_processor_builds() {
    let shell = Shell::new();
    shell.files.write("k.ll", STORE_SEVEN);
    let names: Vec<&str> = Processor::all().map(Processor::name).collect();
    shell.ok(&format!(
        "build k.ll --backend llvm --arch {} -o all.hipfb",
        names.join(",")
    ));
    let json = shell.json("all.hipfb");
    assert_eq!(
        json["code_objects"]
            .as_array()
            .unwrap()
            .iter()
            .map(|object| &object["target"])
            .collect::<Vec<_>>(),
        names
    );
    assert_eq!(
        shell.ok("run all.hipfb --global 1 --arg buf:i32:1 --print 0"),
        "7\n"
    );

    shell.ok("build k.ll --backend llvm --arch gfx1100,gfx9-generic -o generic.hipfb");
    assert_eq!(
        shell.ok("run generic.hipfb --global 1 --arg buf:i32:1 --print 0"),
        "7\n"
    );
}

fn bitcode_finds_a_clang_that_reads_it() {
    let shell = Shell::new();
    shell
        .files
        .write("k.cl", "kernel void k(global int *out) { *out = 7; }");
    shell.judge(
        CLANG_22,
        "--target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -c -emit-llvm k.cl -o k.bc",
    );
    let line = "run k.bc --global 1 --arg buf:i32:1 --print 0";
    assert_eq!(shell.ok(line), "7\n");
    shell
        .with("WAVEKIT_CLANG", CLANG.path())
        .fails(line, &["cannot read bitcode from LLVM 22"]);
}
