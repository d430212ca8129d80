//! Arguments are checked against the types of a kernel's parameters, wherever those are known.

use wavekit_testkit::{CLANG, DEVICE_LIBS, HIP_HEADERS, LD_LLD, Suite, tests};

use crate::Shell;

pub fn add(suite: &mut Suite) {
    tests!(suite, []: the_ir_gives_the_types_of_values, wrapped_and_spelled_numbers_are_not_taken_as_bytes);
    tests!(suite, [CLANG, LD_LLD]: recorded_types_pass_through_llvms_tools);
    tests!(suite, [CLANG, DEVICE_LIBS]: opencl_metadata_gives_types);
    tests!(suite, [CLANG, DEVICE_LIBS, HIP_HEADERS]: a_mangled_name_gives_types);
}

const STORE: &str = "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
      store i32 %n, ptr addrspace(1) %out
      ret void
    }";

fn the_ir_gives_the_types_of_values() {
    let shell = Shell::with_file("k.ll", STORE);
    shell.ok("build k.ll --arch gfx900 -o k.hipfb");
    shell.ok("compile k.ll --arch gfx900 --emit asm -o k.s");
    for file in ["k.ll", "k.hipfb", "k.s"] {
        let run = format!("run {file} --global 1 --print 0 --arg buf:i32:1 --arg");
        shell.fails(
            &format!("{run} f32=1"),
            &["argument 1 (n) is a value of i32, but was given a value of f32"],
        );
        shell.fails(&format!("{run} i16=1,0"), &["i32", "i16"]);
        assert_eq!(shell.ok(&format!("{run} u32=7")), "7\n");
        assert_eq!(shell.ok(&format!("{run} u8=0,1,0,0")), "256\n");
    }
}

fn recorded_types_pass_through_llvms_tools() {
    let shell = Shell::with_file("k.ll", STORE);
    shell.ok("compile k.ll --arch gfx900 --backend llvm");
    shell.judge(LD_LLD, "-shared k.o -o k.hsaco");
    shell.fails(
        "run k.hsaco --global 1 --arg buf:i32:1 --arg f32=1",
        &["i32", "f32"],
    );
}

fn opencl_metadata_gives_types() {
    let source = "typedef float real;
        kernel void k(global float *x, int y) { x[get_global_id(0)] += y; }
        kernel void others(global const uint4 *a, global real *b, global char *c, global void *d, float2 e) {}";
    let shell = Shell::with_file("k.cl", source);
    for backend in ["llvm", "native"] {
        shell.ok(&format!(
            "build k.cl --arch gfx900 --backend {backend} -o k.hsaco"
        ));
        shell.ok("run k.hsaco --kernel others --global 1 --arg buf:i32:4 --arg buf:f32:1 --arg buf:f64:1 --arg buf:f64=1,2 --arg f32=1,2 --save 3=doubles.npy");
        let run = "run k.hsaco --kernel k --global 2 --print 0";
        let message = "argument 0 (float* x) is a buffer of f32, but was given a buffer of f64";
        shell.fails(
            &format!("{run} --arg buf=doubles.npy --arg i32=1"),
            &[message],
        );
        shell.fails(
            &format!("{run} --arg buf:f32:2 --arg f32=1"),
            &["(int y) is a value of i32", "a value of f32"],
        );
        assert_eq!(
            shell.ok(&format!("{run} --arg buf:u8:8 --arg u32=2")),
            "0 0 0 64 0 0 0 64\n"
        );
    }
    // Only the IR sees through a typedef.
    let others = "run k.hsaco --kernel others --global 1 --arg null --arg buf:i32:1 --arg null --arg null --arg f32=1,2";
    shell.fails(others, &["(real* b) is a buffer of f32"]);
}

fn a_mangled_name_gives_types() {
    let source = "#include <hip/hip_runtime.h>
        struct Pair { float a, b; };
        template <typename T> __global__ void k(const T *__restrict__ x, double2 *y, Pair *z, size_t n) {}
        template __global__ void k<float>(const float *, double2 *, Pair *, size_t);";
    let shell = Shell::with_file("k.hip", source);
    shell.ok("build k.hip --arch gfx900 -o k.hsaco");
    let run = |types: [&str; 4]| {
        let [x, y, z, n] = types;
        format!(
            "run k.hsaco --global 1 --arg buf:{x}:4 --arg buf:{y}:4 --arg buf:{z}:4 --arg {n}=1"
        )
    };
    shell.ok(&run(["f32", "f64", "i64", "i64"]));
    shell.fails(
        &run(["f16", "f64", "f32", "u64"]),
        &["argument 0 (float const*) is a buffer of f32", "f16"],
    );
    shell.fails(
        &run(["f32", "f32", "f32", "u64"]),
        &["argument 1", "is a buffer of f64"],
    );
    shell.fails(
        &run(["f32", "f64", "f32", "f64"]),
        &["argument 3 (unsigned long) is a value of u64"],
    );
}

fn wrapped_and_spelled_numbers_are_not_taken_as_bytes() {
    let shell = Shell::with_file(
        "k.ll",
        "define amdgpu_kernel void @k(ptr addrspace(1) %data) { ret void }",
    );
    let run = "run k.ll --global 1 --print 0 --arg";
    for (name, contents) in [
        ("a.csv", "1,2"),
        ("A.CSV", "x\n1"),
        ("a.npz", "PK"),
        ("a.txt", "# x\r\n1.5e3 -2\r\n"),
    ] {
        shell.files.write(name, contents);
        shell.fails(&format!("{run} buf={name}"), &[name, "buf:raw="]);
        assert_eq!(
            shell.ok(&format!("{run} buf:raw={name}")),
            crate::printed(contents.bytes())
        );
    }
    for name in ["words.txt", "data.bin"] {
        shell.files.write(name, "hi");
        assert_eq!(shell.ok(&format!("{run} buf={name}")), "104 105\n");
    }
    // An array is known by its contents too.
    shell.ok(&format!("{run} buf:f32=1.5 --save 0=saved.npy"));
    shell.files.write("renamed", shell.files.read("saved.npy"));
    assert_eq!(shell.ok(&format!("{run} buf=renamed")), "1.5\n");
}
