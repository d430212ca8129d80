//! Each stage swapped with LLVM's, in either direction. Every mix must give the same answer.

use wavekit_testkit::{
    CLANG, DEVICE_LIBS, HIP_HEADERS, LD_LLD, LD_LLD_22, LLC, LLC_22, OFFLOAD_BUNDLER, Suite, tests,
};

use crate::{Shell, printed};

pub fn add(suite: &mut Suite) {
    tests!(suite, [LLC, LLC_22, LD_LLD, LD_LLD_22]: compilers_and_linkers_mix);
    tests!(suite, [OFFLOAD_BUNDLER]: the_bundler_unbundles_ours);
    tests!(suite, [CLANG, LD_LLD, OFFLOAD_BUNDLER, DEVICE_LIBS, HIP_HEADERS]: we_load_what_clang_builds);
}

/// Reaches a function, a table and a pointer in the other object, each by another kind of
/// relocation.
const CALLER: &str = "
@table = external addrspace(4) constant [4 x i32]
@pointer = external protected addrspace(1) global ptr addrspace(1)
declare hidden i32 @mix(i32, i32)
declare i32 @llvm.amdgcn.workitem.id.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %index = and i32 %id, 3
  %entry = getelementptr i32, ptr addrspace(4) @table, i32 %index
  %factor = load i32, ptr addrspace(4) %entry
  %mixed = call i32 @mix(i32 %id, i32 %factor)
  %address = load ptr addrspace(1), ptr addrspace(1) @pointer
  %bias = load i32, ptr addrspace(1) %address
  %sum = add i32 %mixed, %bias
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %slot
  ret void
}";

const CALLEE: &str = "
@table = addrspace(4) constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]
@biases = internal addrspace(1) global [2 x i32] [i32 1, i32 1000]
@pointer = protected addrspace(1) global ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @biases, i64 1)

define hidden i32 @mix(i32 %a, i32 %b) {
  %product = mul i32 %a, %b
  ret i32 %product
}";

fn compilers_and_linkers_mix() {
    let shell = Shell::new();
    for (name, source) in [("caller", CALLER), ("callee", CALLEE)] {
        shell.files.write(&format!("{name}.ll"), source);
        shell.ok(&format!(
            "compile {name}.ll --arch gfx900 --backend native -o {name}-ours.o"
        ));
        for llc in [LLC, LLC_22] {
            let flags = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 --amdhsa-code-object-version=5 -filetype=obj";
            shell.judge(llc, &format!("{flags} {name}.ll -o {name}-{}.o", llc.name));
        }
    }
    let expected = printed((0..70).map(|id| id * [2, 3, 5, 7][id % 4] + 1000));
    let pairs = [("ours", "ours"), ("llc-19", "llc-19"), ("llc-22", "llc-22")];
    let mixed = ["llc-19", "llc-22"]
        .into_iter()
        .flat_map(|llc| [("ours", llc), (llc, "ours")]);
    for (caller, callee) in pairs.into_iter().chain(mixed) {
        let objects = format!("caller-{caller}.o callee-{callee}.o");
        shell.ok(&format!("link {objects} -o ours"));
        shell.judge(LD_LLD, &format!("-shared {objects} -o lld-19"));
        shell.judge(LD_LLD_22, &format!("-shared {objects} -o lld-22"));
        for linker in ["ours", "lld-19", "lld-22"] {
            let line = format!(
                "run {linker} --global 70 --local 70 --arg buf:i32:70 --print 0 --check all"
            );
            assert_eq!(shell.ok(&line), expected, "{objects} linked by {linker}");
        }
    }
}

fn the_bundler_unbundles_ours() {
    let shell = Shell::new();
    shell.ok("build kernels.s --arch gfx902:xnack+,gfx900 -o k.hipfb");
    shell.ok("build kernels.s --arch gfx900 -o k.hsaco");
    assert!(
        shell
            .judge(OFFLOAD_BUNDLER, "-list -type=o -input=k.hipfb")
            .contains("hipv4-amdgcn-amd-amdhsa--gfx902:xnack+\n")
    );
    shell.judge(
        OFFLOAD_BUNDLER,
        "-unbundle -type=o -input=k.hipfb -targets=hipv4-amdgcn-amd-amdhsa--gfx900 -output=out",
    );
    assert_eq!(shell.files.read("out"), shell.files.read("k.hsaco"));
}

fn we_load_what_clang_builds() {
    let shell = Shell::new();
    shell.files.write(
        "k.hip",
        "#include <hip/hip_runtime.h>
        __constant__ int primes[] = {2, 3, 5, 7};
        extern \"C\" __global__ void k(int *out) { out[blockIdx.x] = primes[blockIdx.x] * gridDim.x; }",
    );
    let libs = format!("--rocm-device-lib-path={}", DEVICE_LIBS.path().display());
    shell.judge(
        CLANG,
        &format!(
            "-x hip --cuda-device-only --offload-arch=gfx1030,gfx900 {libs} -O2 -c k.hip -o theirs"
        ),
    );
    shell.ok("build k.hip --arch gfx1030,gfx900 -o ours");
    for file in ["theirs", "ours"] {
        assert_eq!(shell.json(file)["code_objects"][0]["target"], "gfx1030");
        assert_eq!(
            shell.ok(&format!(
                "run {file} --global 4 --local 1 --arg buf:i32:4 --print 0"
            )),
            "8 12 20 28\n"
        );
    }
}
