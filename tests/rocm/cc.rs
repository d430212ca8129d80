//! `wavekit cc` as a compiler driver. What it builds is run on HIP 5, which has headers here.

use std::os::unix::fs::symlink;
use std::process::{Command, Output};

use wavekit_testkit::{
    CLANG, CLANG_22, DEVICE_LIBS, DEVICE_LIBS_V6, HIP_5, HIP_HEADERS, Scratch, Suite, Tool, run,
    tests,
};

use crate::{WAVEKIT, exec, printed};

const AR: Tool = Tool::program("ar");

pub fn add(suite: &mut Suite) {
    tests!(suite, [CLANG, DEVICE_LIBS_V6, HIP_5, HIP_HEADERS]:
        cc_takes_the_command_line_of_hipcc,
        a_program_without_launches_has_nothing_of_ours,
        a_shared_library_launches_from_the_device,
        cc_says_what_is_wrong,
    );
    tests!(suite, [AR, CLANG, CLANG_22, DEVICE_LIBS_V6, HIP_5, HIP_HEADERS]: device_code_links_across_objects_of_any_compiler);
}

/// A folder with these files, each after HIP's header.
fn project(files: &[(&str, &str)]) -> Scratch {
    let folder = Scratch::default();
    for (name, text) in files {
        folder.write(name, format!("#include <hip/hip_runtime.h>\n{text}\n"));
    }
    folder
}

fn command(folder: &Scratch, line: &str) -> Command {
    let mut command = Command::new(WAVEKIT);
    command.current_dir(folder.folder()).args(line.split(' '));
    command
}

fn cc(folder: &Scratch, line: &str) -> Output {
    command(folder, &format!("cc --offload-arch=gfx900 {line}"))
        .output()
        .unwrap()
}

fn prints(folder: &Scratch, program: &str) -> String {
    printed(exec(HIP_5, "", &folder.path(program), ""))
}

/// Launches `fill`, and prints what that leaves.
const MAIN: &str = r#"
    __global__ void fill(int *);
    int main() {
        int *out, value = 0;
        if (hipMalloc(&out, 4)) return 1;
        fill<<<1, 1>>>(out);
        if (hipMemcpy(&value, out, 4, hipMemcpyDeviceToHost)) return 1;
        printf("%d\n", value);
    }"#;

fn cc_takes_the_command_line_of_hipcc() {
    let kernel = "#ifdef __HIP_DEVICE_COMPILE__\n#include \"device only.h\"\n#endif\n\
        extern \"C\" int from_c(); int use = from_c();\n\
        __global__ void fill(int *out) { *out = VALUE; }";
    let folder = project(&[("main.cpp", MAIN), ("kernel.txt", kernel)]);
    folder.write("device only.h", "\n");
    folder.write(
        "plain.c",
        "int from_c(void) { int class = 1; return class; }\n",
    );
    folder.write("flags", "\u{feff}-D 'VALUE=(3 + 4)'\r\n@targets\r\n");
    folder.write(
        "targets",
        "--amdgpu-target=gfx90a,gfx1030 --offload-arch=gfx900 --no-offload-arch=gfx90a",
    );
    symlink(WAVEKIT, folder.path("hipcc")).unwrap();
    let hipcc = |line: &str| {
        run(Command::new(folder.path("hipcc"))
            .current_dir(folder.folder())
            .args(line.split(' ')))
    };

    hipcc("@flags -MMD -MP -MT one -c -x hip kernel.txt -okernel.o");
    let rule = "one: \\\n  kernel.txt \\\n  device\\ only.h\n\ndevice\\ only.h:\n";
    assert_eq!(String::from_utf8_lossy(&folder.read("kernel.d")), rule);
    let summary = run(&mut command(&folder, "inspect kernel.o"));
    assert!(
        summary.contains("gfx1030") && summary.contains("gfx900") && !summary.contains("gfx90a"),
        "{summary}"
    );

    hipcc("--offload-arch=native main.cpp kernel.o plain.c -lm");
    assert_eq!(prints(&folder, "a.out"), "7\n");

    hipcc("@flags --genco -x hip kernel.txt -o kernel.hipfb");
    assert_eq!(
        run(&mut command(
            &folder,
            "run kernel.hipfb --global 1 --arg buf:i32:1 --print 0"
        )),
        "7\n"
    );
    assert!(hipcc("@flags -E -x hip kernel.txt").contains("*out = (3 + 4);"));
    assert!(hipcc("--version").starts_with("HIP version: 5."));
}

fn a_program_without_launches_has_nothing_of_ours() {
    let folder = project(&[(
        "k.hip",
        &format!("{MAIN}\n__global__ void fill(int *out) {{ *out = 5; }}"),
    )]);
    printed(cc(&folder, "k.hip -o first"));
    assert_eq!(prints(&folder, "first"), "5\n");
    assert!(!folder.path("libwavekit-launch.so.1").exists());
    assert!(!String::from_utf8_lossy(&folder.read("first")).contains("wavekit_"));

    // clang needs a temporary folder to run, so without one all must come from the cache.
    let from_cache = "cc --offload-arch=gfx900 k.hip -o second";
    run(command(&folder, from_cache).env("TMPDIR", "/nowhere"));
    assert_eq!(prints(&folder, "second"), "5\n");
    run(command(&folder, "cc --offload-arch=gfx900 k.hip -o third").env("WAVEKIT_CACHE", "off"));
    assert!(
        folder.read("first") == folder.read("second")
            && folder.read("first") == folder.read("third")
    );
}

/// Only the device's side of the library shows that it launches.
fn a_shared_library_launches_from_the_device() {
    let library = "__global__ void child(int *out) { *out = 8; }\n\
        __global__ void fill(int *out) {\n#ifdef __HIP_DEVICE_COMPILE__\nchild<<<1, 1>>>(out);\n#endif\n}\n\
        void start(int *out) { fill<<<1, 1>>>(out); }";
    let main = MAIN
        .replace("__global__ void fill", "void start")
        .replace("fill<<<1, 1>>>", "start");
    let folder = project(&[("library.hip", library), ("main.hip", &main)]);
    std::fs::create_dir(folder.path("lib")).unwrap();
    printed(cc(&folder, "-shared -fPIC library.hip -o lib/libfill.so"));
    printed(cc(
        &folder,
        "main.hip -Llib -lfill -Wl,-rpath,$ORIGIN/lib -o main",
    ));
    assert_eq!(prints(&folder, "main"), "8\n");
}

fn device_code_links_across_objects_of_any_compiler() {
    let folder = project(&[
        ("main.hip", MAIN),
        (
            "fill.hip",
            "extern __device__ int base; __device__ int twice(int); __global__ void child(int *, dim3);\n\
             __global__ void fill(int *out) { child<<<1, 1>>>(out, dim3(1, twice(base))); }",
        ),
        (
            "child.hip",
            "__global__ void child(int *out, dim3 size) { *out = size.y; }",
        ),
        (
            "twice.hip",
            "__device__ int base = 21; __device__ int twice(int x) { return 2 * x; }",
        ),
    ]);
    let clang = |clang: Tool, line: &str| {
        let common = "-fgpu-rdc -O2 -fPIC --offload-arch=gfx900 -mcode-object-version=4 -w -D__AMDGCN_WAVEFRONT_SIZE=64";
        let libs = format!("--rocm-device-lib-path={}", DEVICE_LIBS.path().display());
        run(clang
            .command()
            .current_dir(folder.folder())
            .args(common.split(' ').chain(line.split(' ')))
            .arg(libs));
    };
    clang(CLANG, "-c child.hip");
    clang(CLANG_22, "-c twice.hip");
    printed(cc(&folder, "-fgpu-rdc -c fill.hip main.hip"));
    run(AR
        .command()
        .current_dir(folder.folder())
        .args(["rc", "libparts.a", "child.o", "twice.o"]));
    for backend in ["llvm", "native"] {
        printed(cc(
            &folder,
            &format!("--backend={backend} main.o fill.o -L. -lparts -o program"),
        ));
        assert_eq!(prints(&folder, "program"), "42\n");
    }
    for (flag, part) in [("-r", "part.o"), ("--emit-static-lib", "part.a")] {
        printed(cc(
            &folder,
            &format!("{flag} fill.o child.o twice.o -o {part}"),
        ));
        printed(cc(&folder, &format!("main.hip {part} -o program")));
        assert_eq!(prints(&folder, "program"), "42\n");
    }
    fails(
        &folder,
        "--offload-arch=gfx1030 main.o fill.o libparts.a",
        "main.o has device code for gfx900, but none for gfx1030",
    );
    fails(
        &folder,
        "main.o fill.o child.o",
        "`fill(int*)` refers to `base`, which no input defines",
    );

    // clang links our objects too, where they launch nothing.
    folder.write("fill.hip", "#include <hip/hip_runtime.h>\n__device__ int twice(int);\n__global__ void fill(int *out) { *out = twice(3); }");
    printed(cc(&folder, "-fgpu-rdc -c fill.hip"));
    clang(
        CLANG_22,
        "--driver-mode=g++ --hip-link main.o fill.o twice.o -o theirs",
    );
    assert_eq!(prints(&folder, "theirs"), "6\n");
}

#[track_caller]
fn fails(folder: &Scratch, line: &str, wanted: &str) {
    let output = cc(folder, &format!("{line} -o never"));
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && messages.contains(wanted),
        "{line}\n{messages}"
    );
    assert!(!folder.path("never").exists());
}

fn cc_says_what_is_wrong() {
    let folder = project(&[("k.hip", "int main() { return missing; }"), ("ok.hip", "")]);
    folder.write("circle", "@circle");
    folder.write("é.h", "#pragma push_macro(\"N\")\n#undef N\n#define N 8\n#pragma pack(N)\n#pragma pop_macro(\"N\")\n");
    folder.write(
        "restored.hip",
        "#include <hip/hip_runtime.h>\n#define N 1\n#include \"é.h\"\n#pragma pack(N)\n\
         __global__ void child() {}\n__global__ void parent() { child<<<1, 1>>>(); }",
    );
    for (line, wanted) in [
        (
            "k.hip",
            "k.hip:2:21: error: use of undeclared identifier 'missing'",
        ),
        ("absent.hip", "absent.hip"),
        (
            "restored.hip",
            "restored.hip:4: in a source that launches from the device, a pragma cannot use `N`",
        ),
        ("ok.hip", "undefined reference to `main'"),
        (
            "-c ok.hip k.hip",
            "never cannot be the output of several inputs",
        ),
        ("ok.hip --offload-arch=gfx999", "gfx999"),
        (
            "ok.hip --offload-arch=gfx11-generic",
            "cannot load code for gfx11-generic",
        ),
        (
            "ok.hip --offload-compress",
            "cannot load a compressed fat binary",
        ),
        (
            "ok.hip --rocm-path=/nowhere",
            "there is no include/hip/hip_version.h in /nowhere",
        ),
        ("ok.hip --backend=other", "must be native or llvm"),
        (
            "ok.hip -fno-such-flag",
            "unknown argument: '-fno-such-flag'",
        ),
        (
            "@circle",
            "circle: response files name each other in a circle",
        ),
    ] {
        fails(&folder, line, wanted);
    }
}
