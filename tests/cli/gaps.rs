//! Gaps between arrays, in IR that a person wrote, and their names. `tests/bugs` has gaps in OpenCL C
//! and HIP.

use wavekit_testkit::{CLANG, DEVICE_LIBS, Suite, Tool, tests};

use crate::Shell;

pub fn add(suite: &mut Suite) {
    tests!(suite, [CLANG, DEVICE_LIBS]: debug_information_names_private_arrays);
    let backends: [(_, &[Tool]); 2] = [("native", &[]), ("llvm", &[CLANG])];
    for (backend, judges) in backends {
        suite.test(
            format!("an overrun into the next array is found ({backend})"),
            judges,
            move || overruns(backend),
        );
        suite.test(
            format!("gaps give way to a launch's LDS ({backend})"),
            judges,
            move || room(backend),
        );
    }
}

/// Stores at the indices that it is given, in one array of LDS and one of private memory.
const ARRAYS: &str = "\
@first = internal addrspace(3) global [4 x i32] undef\r
@\"second one\" = internal addrspace(3) global [4 x i32] undef\r
@dynamic = external addrspace(3) global [0 x i32]\r
define amdgpu_kernel void @k(i32 %in_lds, i32 %in_frame) {\r
  %low = alloca [4 x i32], addrspace(5)\r
  %high = alloca [4 x i32], addrspace(5)\r
  %shared = getelementptr i32, ptr addrspace(3) @first, i32 %in_lds\r
  store volatile i32 1, ptr addrspace(3) %shared\r
  %own = getelementptr i32, ptr addrspace(5) %low, i32 %in_frame\r
  store volatile i32 1, ptr addrspace(5) %own\r
  store volatile i32 2, ptr addrspace(3) @\"second one\"\r
  store volatile i32 3, ptr addrspace(3) @dynamic\r
  store volatile i32 4, ptr addrspace(5) %high\r
  ret void\r
}\r
";

fn launch(in_lds: i32, in_frame: i32, shared: u32) -> String {
    format!("--global 1 --arg i32={in_lds} --arg i32={in_frame} --shared {shared} --check all")
}

fn overruns(backend: &str) {
    let shell = Shell::with_file("k.ll", ARRAYS);
    let run = |in_lds, in_frame| {
        format!(
            "run k.ll -g --backend {backend} {}",
            launch(in_lds, in_frame, 4)
        )
    };
    shell.ok(&run(3, 3));
    shell.fails(
        &run(4, 0),
        &[
            "not within `first`, an array of 16 bytes in LDS",
            "and byte 16 of `first`",
        ],
    );
    for index in [4, -1] {
        shell.fails(
            &run(0, index),
            &["not within `low`, an array of 16 bytes in private memory"],
        );
    }
    if backend == "native" {
        shell.fails(&run(0, 4), &["k.ll:10: store volatile"]);
    }
    // A built file keeps its gaps.
    shell.ok(&format!(
        "build k.ll --arch gfx900 --array-gaps --backend {backend} -o k.hsaco"
    ));
    shell.fails(
        &format!("run k.hsaco {}", launch(0, 4, 4)),
        &["not within `low`"],
    );
}

fn room(backend: &str) {
    const ALL_LDS: u32 = 64 << 10;
    let shell = Shell::with_file("k.ll", ARRAYS);
    let run =
        |in_lds, shared| format!("run k.ll --backend {backend} {}", launch(in_lds, 0, shared));
    shell.fails(&run(4, ALL_LDS - 64), &["not within `first`"]);
    shell.ok(&run(3, ALL_LDS - 32));
    shell.ok(&format!(
        "build k.ll --arch gfx900 --array-gaps --backend {backend} -o k.hsaco"
    ));
    shell.ok(&format!("run k.hsaco {}", launch(3, 0, ALL_LDS - 32)));
}

fn debug_information_names_private_arrays() {
    let source = "
        typedef int Row[10];
        kernel void k(global int *out, int written, int read) {
            volatile Row table[20];
            table[written / 10][written % 10] = 1;
            *out = table[read / 10][read % 10] * 3;
        }";
    let shell = Shell::with_file("k.cl", source);
    shell.ok("build k.cl -g --arch gfx900 -o k.hsaco");
    let run = |written, read| {
        format!(
            "run k.hsaco --global 1 --arg buf:i32:1 --arg i32={written} --arg i32={read} --check all"
        )
    };
    shell.fails(&run(0, 25), &["uninit", "and byte 100 of `table`"]);
    shell.fails(&run(205, 0), &["bounds", "and byte 820 of `table`"]);
}
