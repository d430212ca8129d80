//! Gaps between arrays, in IR that a person wrote. `tests/bugs` has them in OpenCL C and HIP.

use wavekit_testkit::{CLANG, Suite, Tool};

use crate::Shell;

pub fn add(suite: &mut Suite) {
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
        &["not within `first`, an array of 16 bytes in LDS"],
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
