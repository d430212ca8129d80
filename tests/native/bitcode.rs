//! Bitcode must give the object that its text gives, whichever LLVM wrote it.

use wavekit_testkit::{
    CLANG, CLANG_22, DEVICE_LIBS, HIP_HEADERS, Random, Suite, Tool, repository, tests,
};

use crate::Workspace;

/// Each version's `llvm-as` and `llvm-dis`. Those that `scripts/test` does not install are used if
/// they are there.
const VERSIONS: [(Tool, Tool); 8] = [
    (
        Tool::program("llvm-as-15").optional(),
        Tool::program("llvm-dis-15").optional(),
    ),
    (
        Tool::program("llvm-as-16").optional(),
        Tool::program("llvm-dis-16").optional(),
    ),
    (
        Tool::program("llvm-as-17").optional(),
        Tool::program("llvm-dis-17").optional(),
    ),
    (
        Tool::program("llvm-as-18").optional(),
        Tool::program("llvm-dis-18").optional(),
    ),
    (Tool::program("llvm-as-19"), LLVM_DIS),
    (
        Tool::program("llvm-as-20").optional(),
        Tool::program("llvm-dis-20").optional(),
    ),
    (
        Tool::program("llvm-as-21").optional(),
        Tool::program("llvm-dis-21").optional(),
    ),
    (Tool::program("llvm-as-22"), LLVM_DIS_22),
];
const LLVM_DIS: Tool = Tool::program("llvm-dis-19");
const LLVM_DIS_22: Tool = Tool::program("llvm-dis-22");

/// It has every kind of instruction, constant and global, in words that LLVM 15 and all later ones
/// read.
const EVERYTHING: &str = include_str!("everything.ll");

const SAMPLES: [&str; 4] = [
    "quicksort/quicksort.cl",
    "event-graph/event-graph.cl",
    "matrix/product.cl",
    "reduction/sum.hip",
];

pub fn add(suite: &mut Suite) {
    for (assembler, disassembler) in VERSIONS {
        suite.test(
            format!("bitcode of {}", assembler.name),
            &[assembler, disassembler],
            move || {
                let workspace = Workspace::new(EVERYTHING);
                workspace.judge(assembler, "k.ll -o k.bc");
                expect_same_object(&workspace, disassembler, "");
            },
        );
    }
    for (clang, disassembler) in [(CLANG, LLVM_DIS), (CLANG_22, LLVM_DIS_22)] {
        let judges = [clang, disassembler, DEVICE_LIBS, HIP_HEADERS];
        suite.test(format!("bitcode of {}", clang.name), &judges, move || {
            samples(clang, disassembler)
        });
    }
    tests!(suite, [VERSIONS[7].0]: damaged_bitcode_is_an_error, without_clang_the_default_is_native);
}

/// `Workspace` gives the compiler no clang to call.
#[track_caller]
fn expect_same_object(workspace: &Workspace, disassembler: Tool, flags: &str) {
    workspace.judge(disassembler, "k.bc -o text.ll");
    workspace.run(&format!(
        "compile k.bc --backend native --arch $ARCH {flags} -o bitcode.o"
    ));
    workspace.run(&format!("compile text.ll --arch $ARCH {flags} -o text.o"));
    assert!(
        workspace.files.read("bitcode.o") == workspace.files.read("text.o"),
        "the objects differ, with {flags:?}"
    );
}

fn samples(clang: Tool, disassembler: Tool) {
    for sample in SAMPLES {
        let workspace = Workspace::default();
        let source = repository().join("samples").join(sample);
        // HIP 5's headers need a macro that clang 22 no longer defines.
        let language = match sample.ends_with(".hip") {
            true => {
                "-x hip --cuda-device-only --offload-arch=$ARCH --rocm-path=/usr -D__AMDGCN_WAVEFRONT_SIZE=64"
            }
            false => "-x cl -cl-std=CL2.0 --target=amdgcn-amd-amdhsa -mcpu=$ARCH",
        };
        for flags in ["-O0", "-O2", "-O2 -g"] {
            workspace.judge(
                clang,
                &format!(
                    "{language} -w -nogpulib {flags} -c -emit-llvm {} -o k.bc",
                    source.display()
                ),
            );
            expect_same_object(&workspace, disassembler, flags);
        }
    }
}

fn without_clang_the_default_is_native() {
    let workspace = Workspace::new(EVERYTHING);
    workspace.judge(VERSIONS[7].0, "k.ll -o k.bc");
    workspace.run("compile k.bc --arch $ARCH -o default.o");
    workspace.run("compile k.bc --arch $ARCH --backend native -o native.o");
    assert!(workspace.files.read("default.o") == workspace.files.read("native.o"));
}

/// `Workspace` fails the test if the compiler ends in any other way than success or an error.
fn damaged_bitcode_is_an_error() {
    let workspace = Workspace::new(EVERYTHING);
    workspace.judge(VERSIONS[7].0, "k.ll -o k.bc");
    let whole = workspace.files.read("k.bc");
    let compile = "compile bad.bc --backend native --arch $ARCH -o k.o";

    workspace.files.write("bad.bc", &whole[..whole.len() / 2]);
    let error = workspace.try_run(compile).unwrap_err();
    assert!(
        error.contains("bad.bc") && error.contains("damaged"),
        "{error}"
    );

    let mut random = Random(1);
    for _ in 0..200 {
        workspace.files.write("bad.bc", random.damage(&whole));
        if let Err(error) = workspace.try_run(compile) {
            assert!(
                error.contains("bad.bc") && !error.contains("internal"),
                "{error}"
            );
        }
    }
}
