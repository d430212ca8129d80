//! Ordinary sources that need some help between clang, the headers and the device libraries.

use wavekit_testkit::{CLANG, CLANG_22, DEVICE_LIBS, HIP_HEADERS, Suite, Tool};

use crate::{Shell, printed};

/// It is given the name of a back end.
type Test = fn(&Shell, &str);

pub fn add(suite: &mut Suite) {
    let all: [(_, Test); 3] = [
        (
            "opencl_functions_on_generic_pointers",
            opencl_functions_on_generic_pointers,
        ),
        (
            "group_functions_without_optimisation",
            group_functions_without_optimisation,
        ),
        (
            "virtual_calls_and_old_hip_functions",
            virtual_calls_and_old_hip_functions,
        ),
    ];
    for (name, test) in all {
        for clang in [CLANG, CLANG_22] {
            let judges: [Tool; 3] = [clang, DEVICE_LIBS, HIP_HEADERS];
            suite.test(format!("{name} ({})", clang.name), &judges, move || {
                for backend in ["llvm", "native"] {
                    test(&Shell::new().with("WAVEKIT_CLANG", clang.path()), backend);
                }
            });
        }
    }
}

fn opencl_functions_on_generic_pointers(shell: &Shell, backend: &str) {
    let source = "kernel void k(global atomic_uint *counts, global float *parts) {
        atomic_fetch_add_explicit(counts, 1u, memory_order_relaxed, memory_scope_device);
        uint expected = 0;
        atomic_compare_exchange_strong(counts + 1, &expected, 7u);
        if (get_global_id(0) > 0) return;
        float2 whole, *generic_whole = &whole;
        float *generic_parts = parts;
        vstore2(fract(vload2(0, generic_parts), generic_whole), 0, generic_parts);
        vstore2(whole, 1, generic_parts);
    }";
    shell.files.write("k.cl", source);
    for level in [0, 2] {
        let arguments = "--arg buf:u32:2 --arg buf:f32=1.5,2.25,0,0 --print 0 --print 1";
        let line = format!("run k.cl --backend {backend} -O{level} --global 64 {arguments}");
        assert_eq!(shell.ok(&line), "64 7\n0.5 0.25 1 2\n");
    }
}

fn group_functions_without_optimisation(shell: &Shell, backend: &str) {
    let source = "#pragma OPENCL EXTENSION cl_khr_subgroups : enable
    kernel void k(global int *out) {
        int id = get_local_id(0);
        out[id] = work_group_reduce_add(id) + 10000 * work_group_scan_exclusive_add(1) + sub_group_broadcast(0, 3);
    }";
    shell.files.write("k.cl", source);
    for arch in ["gfx900", "gfx1100"] {
        let launch = "--global 96 --local 96 --arg buf:i32:96 --print 0";
        let line = format!("run k.cl --backend {backend} -O0 --device emu:{arch} {launch}");
        assert_eq!(
            shell.ok(&line),
            printed((0..96).map(|id| 4560 + 10000 * id)),
            "{backend} for {arch}"
        );
    }
}

fn virtual_calls_and_old_hip_functions(shell: &Shell, backend: &str) {
    let source = r#"#include <hip/hip_runtime.h>
    #include <hip/hip_fp16.h>
    struct A { __device__ virtual unsigned f() { return 1; } };
    struct B : A { __device__ unsigned f() override { return 2; } };
    extern "C" __global__ void k(unsigned *out) {
        A a;
        B b;
        A *chosen = threadIdx.x & 1 ? &a : &b;
        out[threadIdx.x] = chosen->f();
        atomicInc(out + 4, 2);
        atomicDec(out + 5, 10);
        out[6] = 8 * __low2float(h2rcp(__float2half2_rn(blockDim.x)));
    }"#;
    shell.files.write("k.hip", source);
    assert_eq!(
        shell.ok(&format!(
            "run k.hip --backend {backend} --global 4 --arg buf:u32:7 --print 0"
        )),
        "2 1 2 1 1 7 2\n"
    );
}
