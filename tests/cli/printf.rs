//! What kernels print, with both code generators.

use wavekit_testkit::{CLANG, DEVICE_LIBS, HIP_HEADERS, LD_LLD, Suite, device_is_emulator, tests};

use crate::Shell;

pub fn add(suite: &mut Suite) {
    tests!(suite, [CLANG, DEVICE_LIBS]: objects_that_llvm_lowered_keep_their_ids);
    for backend in ["llvm", "native"] {
        let opencl: [(_, fn(&str)); 6] = [
            ("opencl_formats_are_followed", opencl_formats_are_followed),
            (
                "sources_built_together_keep_their_formats",
                sources_built_together_keep_their_formats,
            ),
            (
                "strings_and_formats_may_be_chosen_at_run_time",
                strings_and_formats_may_be_chosen_at_run_time,
            ),
            ("ir_may_call_printf", ir_may_call_printf),
            ("a_full_buffer_says_so", a_full_buffer_says_so),
            (
                "children_print_and_so_does_a_kernel_that_faults",
                children_print_and_so_does_a_kernel_that_faults,
            ),
        ];
        for (name, test) in opencl {
            suite.test(
                format!("printf::{name} ({backend})"),
                &[CLANG, DEVICE_LIBS, LD_LLD],
                move || test(backend),
            );
        }
        let hip: [(_, fn(&str)); 2] = [
            ("hip_prints_in_both_forms", hip_prints_in_both_forms),
            ("a_failed_assert_is_reported", a_failed_assert_is_reported),
        ];
        for (name, test) in hip {
            suite.test(
                format!("printf::{name} ({backend})"),
                &[CLANG, DEVICE_LIBS, HIP_HEADERS],
                move || test(backend),
            );
        }
    }
}

fn shell_with(name: &str, source: &str) -> Shell {
    let shell = Shell::new()
        .on_test_device()
        .with("WAVEKIT_CLANG", CLANG.path());
    shell.files.write(name, source);
    shell
}

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = text.lines().collect();
    lines.sort_unstable();
    lines
}

fn opencl_formats_are_followed(backend: &str) {
    let source = r#"kernel void k(int n, float x) {
        printf("%d:%-6s|%6.2f|%c|%lu|%5hhd%%\t\n", n, "text", x, 'A' + n, (ulong)n << 40, (char)(n * 100));
        printf("%v3hld %#v2hhx %.1v4hlf %v2ld\n", (int3)(n, 2, -3), (uchar2)(1, 255), (float4)(x, 1, 2, 3), (long2)(-1, n));
        printf("%s%s%e, %s", "", "no newline: ", (double)x, "last");
    }"#;
    let expected = "2:text  |  1.50|C|2199023255552|  -56%\t\n2,2,-3 0x1,0xff 1.5,1.0,2.0,3.0 -1,2\nno newline: 1.500000e+00, last";
    for flags in ["-O0", "-O2", "--code-object-version 4"] {
        let line = format!(
            "run k.cl --backend {backend} {flags} --global 1 --arg i32=2 --arg f32=1.5 --check all"
        );
        assert_eq!(shell_with("k.cl", source).ok(&line), expected, "{flags}");
    }
}

fn sources_built_together_keep_their_formats(backend: &str) {
    let shell = shell_with(
        "a.cl",
        r#"void other(int); kernel void k() { printf("first %d\n", 1); other(2); printf("last\n"); }"#,
    );
    shell.files.write(
        "b.cl",
        r#"void other(int n) { printf("second %s %d\n", "is", n); printf("third\n"); }"#,
    );
    assert!(
        shell
            .ok(&format!(
                "build a.cl b.cl --arch gfx900 --backend {backend} -o both.hipfb"
            ))
            .is_empty()
    );
    assert_eq!(
        shell.ok("run both.hipfb --global 1 --check all"),
        "first 1\nsecond is 2\nthird\nlast\n"
    );

    // Compiled apart, both have the ids 1 and 2, which only our linker can change.
    for name in ["a", "b"] {
        shell.ok(&format!(
            "compile {name}.cl --arch gfx900 --backend {backend} -o {name}.o"
        ));
    }
    shell.ok("link a.o b.o -o both.hsaco");
    assert_eq!(
        shell.ok("run both.hsaco --global 1 --check all"),
        "first 1\nsecond is 2\nthird\nlast\n"
    );
    shell.judge(LD_LLD, "-shared a.o b.o -o clash.hsaco");
    shell.fails(
        "run clash.hsaco --global 1",
        &["several formats have the id"],
    );

    // A kernel that prints nothing itself still needs the buffer.
    shell
        .files
        .write("a.cl", "void other(int); kernel void k() { other(3); }");
    for version in [4, 5] {
        shell.ok(&format!(
            "build a.cl b.cl --arch gfx900 --backend {backend} --code-object-version {version} -o both.hipfb"
        ));
        assert_eq!(
            shell.ok("run both.hipfb --global 1"),
            "second is 3\nthird\n"
        );
    }
}

fn strings_and_formats_may_be_chosen_at_run_time(backend: &str) {
    let source = r#"constant char *name(int n) { return n == 1 ? "a longer name" : "four"; }
    kernel void k(int n, constant char *text) {
        printf("C:\\new\\72 %s\n", n ? "yes" : "no");
        printf("%*d|%-*.*f|%s|%s\n", 5, 3, 6, 1, 0.25f, name(n), text);
        printf("%.12f\n", 0.1);
        constant char *format = n ? "one %d\n" : "none %d\n";
        printf(format, 7);
    }"#;
    let shell = shell_with("k.cl", source);
    shell.files.write("long", "x".repeat(1000) + "\0");
    for level in [0, 2] {
        shell.ok(&format!(
            "build k.cl --arch gfx900 --backend {backend} -O{level} -o k.hsaco"
        ));
        let expected = "C:\\new\\72 no\n    3|0.2   |four|hi\n0.100000000000\nnone 7\n";
        assert_eq!(
            shell.ok("run k.hsaco --global 1 --arg i32=0 --arg buf:u8=104,105,0 --check all"),
            expected
        );
        let expected = format!(
            "C:\\new\\72 yes\n    3|0.2   |a longer name|{}...\n0.100000000000\none 7\n",
            "x".repeat(252)
        );
        assert_eq!(
            shell.ok("run k.hsaco --global 1 --arg i32=1 --arg buf=long --check all"),
            expected
        );
    }
}

fn ir_may_call_printf(backend: &str) {
    let source = r#"@format = private addrspace(4) constant [8 x i8] c"%d %.1f\00"
    declare i32 @printf(ptr addrspace(4), ...)
    define amdgpu_kernel void @k(i16 %n) {
      %status = call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @format, i16 %n, half 1.5)
      ret void
    }"#;
    assert_eq!(
        shell_with("k.ll", source).ok(&format!(
            "run k.ll --backend {backend} --global 1 --arg i16=-2"
        )),
        "-2 1.5"
    );
}

/// LLVM's own lowering fixes the ids, so ours move out of their way, and two of its objects cannot
/// be joined.
fn objects_that_llvm_lowered_keep_their_ids() {
    let shell = Shell::new();
    for name in ["a", "b"] {
        shell.files.write(
            &format!("{name}.cl"),
            format!(r#"kernel void {name}() {{ printf("in {name}\n"); }}"#),
        );
        let flags =
            "-target amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -cl-std=CL2.0 -O2 -S -emit-llvm";
        shell.judge(CLANG, &format!("{flags} {name}.cl -o {name}.ll"));
    }
    shell.fails(
        "build a.ll b.ll --arch gfx900 -o out",
        &["a.ll and b.ll both have a printf format 1"],
    );
    shell.ok("build a.cl b.ll --arch gfx900 -o out");
    assert_eq!(
        ["a", "b"].map(|name| shell.ok(&format!("run out --kernel {name} --global 1"))),
        ["in a\n", "in b\n"]
    );
}

fn a_full_buffer_says_so(backend: &str) {
    // Each record has 4,004 bytes, so 4,190 fit.
    let shell = shell_with(
        "k.cl",
        &format!(
            r#"kernel void k() {{ printf("%s\n", "{}"); }}"#,
            "x".repeat(3999)
        ),
    );
    for (items, lines, is_full) in [(4190, 4190, false), (5000, 4190, true)] {
        let [stdout, stderr] = shell.ends_with(
            0,
            &format!("run k.cl --backend {backend} --global {items} --local 10"),
        );
        assert_eq!(
            (
                stdout.lines().count(),
                stderr.contains("output was dropped")
            ),
            (lines, is_full),
            "{stderr}"
        );
    }
}

fn children_print_and_so_does_a_kernel_that_faults(backend: &str) {
    let source = r#"kernel void parent() {
        printf("parent\n");
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(2), ^{ printf("child %d\n", (int)get_global_id(0)); });
    }
    kernel void faults(global int *out) { printf("before\n"); *out = 1; }"#;
    let shell = shell_with("k.cl", source);
    shell.ok(&format!(
        "build k.cl --arch gfx900 --backend {backend} -o k.hipfb"
    ));
    assert_eq!(
        sorted_lines(&shell.ok("run k.hipfb --kernel parent --global 1")),
        ["child 0", "child 1", "parent"]
    );
    if device_is_emulator() {
        assert_eq!(
            shell.ends_with(1, "run k.hipfb --kernel faults --global 1 --arg null")[0],
            "before\n"
        );
    }
}

fn hip_prints_in_both_forms(backend: &str) {
    let source = r#"#include <hip/hip_runtime.h>
    extern "C" __global__ void k(const char *text) {
        int id = blockIdx.x * blockDim.x + threadIdx.x;
        printf("%03d %s and a string that is longer than one packet of the host call holds: %*.1f %lld\n", id, text, 5, id / 2.0, -1ll << 40);
        if (id == 0) printf(text);
    }"#;
    let line = |id| {
        format!(
            "{id:03} hi\n and a string that is longer than one packet of the host call holds: {:5.1} -1099511627776\n",
            f64::from(id) / 2.0
        )
    };
    let expected = (0..300).map(line).collect::<String>() + "hi\n";
    for kind in ["hostcall", "buffered"] {
        let line = format!(
            "run k.hip --backend {backend} --global 300 --local 100 --arg buf:u8=104,105,10,0 --check all -- -mprintf-kind={kind}"
        );
        assert_eq!(
            sorted_lines(&shell_with("k.hip", source).ok(&line)),
            sorted_lines(&expected),
            "{kind}"
        );
    }
}

fn a_failed_assert_is_reported(backend: &str) {
    let source = r#"#include <hip/hip_runtime.h>
    #include <cassert>
    extern "C" __global__ void checks(int n) { assert(n > 0); }"#;
    let shell = shell_with("k.hip", source);
    for version in [4, 5] {
        shell.ok(&format!("build k.hip --arch gfx900 --backend {backend} --code-object-version {version} -o k.hipfb"));
        shell.ok("run k.hipfb --kernel checks --global 1 --arg i32=1");
        // Before HIP 7, a failed assertion aborts the process.
        if !device_is_emulator() {
            continue;
        }
        shell.fails(
            "run k.hipfb --kernel checks --global 1 --arg i32=0",
            &["k.hip:3: ", "assertion `n > 0' failed", "trap"],
        );
    }
}
