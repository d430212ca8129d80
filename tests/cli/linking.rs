//! Archives, unused sections, standing in for ld.lld, and dependency files.

use wavekit_testkit::{
    CLANG, CLANG_22, DEVICE_LIBS, HIP_HEADERS, LD_LLD, LLC, LLVM_READELF, MAKE, Suite, Tool, tests,
};

use crate::Shell;

const AR: Tool = Tool::program("llvm-ar-19");
const NINJA: Tool = Tool::program("ninja");

pub fn add(suite: &mut Suite) {
    tests!(suite, [LLC, AR, LD_LLD, LLVM_READELF]: archives_and_unused_sections_match_lld);
    tests!(suite, [LLC, LD_LLD]: check_finds_what_lld_leaves_too_small);
    tests!(suite, [CLANG, CLANG_22, HIP_HEADERS, DEVICE_LIBS]: clang_can_use_it_as_its_linker);
    tests!(suite, [CLANG, CLANG_22, DEVICE_LIBS]: blocks_of_one_name_are_kept_apart);
    tests!(suite, [CLANG, DEVICE_LIBS, MAKE, NINJA]: make_and_ninja_follow_headers);
}

const CALLER: &str = "declare i32 @first(i32)
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      %value = call i32 @first(i32 20)
      store i32 %value, ptr addrspace(1) %out
      ret void
    }";
const RUN: &str = "--global 1 --arg buf:i32:1 --print 0 --check all";

fn llc(shell: &Shell, name: &str, source: &str) {
    shell.files.write("in.ll", source);
    shell.judge(
        LLC,
        &format!("-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -function-sections -filetype=obj in.ll -o {name}"),
    );
}

fn archives_and_unused_sections_match_lld() {
    let shell = Shell::new();
    let calling = |name: &str, callee: &str| {
        format!("declare hidden i32 @{callee}(i32)
            define hidden i32 @{name}(i32 %n) {{ %m = call i32 @{callee}(i32 %n)\n %sum = add i32 %m, 1\n ret i32 %sum }}\n")
    };
    llc(&shell, "k.o", CALLER);
    llc(&shell, "first.o", &calling("first", "second"));
    llc(
        &shell,
        "second.o",
        "define hidden i32 @second(i32 %n) { ret i32 %n }\ndefine hidden void @idle() { ret void }",
    );
    llc(
        &shell,
        "a-member-with-a-long-name.o",
        &calling("unwanted", "missing"),
    );
    shell.judge(
        AR,
        "rcs libparts.a second.o a-member-with-a-long-name.o first.o",
    );
    shell.files.write("words", "'libparts.a'\r\nk.o\r\n");

    let functions = |file: &str| {
        let table = shell.judge(LLVM_READELF, &format!("--symbols {file}"));
        let names = table
            .lines()
            .filter(|line| line.contains(" FUNC "))
            .map(|line| line.rsplit(' ').next().unwrap().to_string());
        names.collect::<std::collections::BTreeSet<_>>()
    };
    for words in [
        "@words",
        "k.o -L. -lparts --gc-sections",
        "--whole-archive -l parts --no-whole-archive k.o -L . --gc-sections",
    ] {
        shell.ok(&format!("link -shared {words} -o ours"));
        shell.judge(LD_LLD, &format!("-shared {words} -o theirs"));
        assert_eq!(functions("ours"), functions("theirs"), "{words}");
        assert_eq!(functions("ours").contains("idle"), words == "@words");
        assert_eq!(shell.ok(&format!("run ours {RUN}")), "21\n");
    }
    let referrer = "libparts.a(a-member-with-a-long-name.o): `unwanted` refers to `missing`, which no input defines";
    shell.fails("link k.o --whole-archive libparts.a -o out", &[referrer]);
    shell.fails("link libparts.a -o out", &["only archives"]);
    shell.fails(
        "link k.o -L. -labsent -o out",
        &["libabsent.a is in no folder"],
    );
    shell.ends_with(2, "link k.o --emit-relocs -o out");
}

fn check_finds_what_lld_leaves_too_small() {
    let shell = Shell::new();
    llc(&shell, "k.o", CALLER);
    let body =
        r#"%m = call i32 asm "v_mov_b32 v63, $1\0Av_add_u32 $0, 2, v63", "=v,v,~{v63}"(i32 %n)"#;
    llc(
        &shell,
        "first.o",
        &format!("define i32 @first(i32 %n) {{ {body}\n ret i32 %m }}"),
    );
    shell.judge(LD_LLD, "-shared k.o first.o -o theirs");
    let [report, _] = shell.ends_with(1, "check theirs --arch gfx900");
    assert!(
        report.contains("is granted 44 VGPRs, but its code and the functions that it calls use 64"),
        "{report}"
    );
    shell.ok("link k.o first.o -o ours");
    shell.ok("check ours --arch gfx900");
    assert_eq!(shell.ok(&format!("run ours {RUN}")), "22\n");
}

fn clang_can_use_it_as_its_linker() {
    let shell = Shell::new();
    let wavekit = env!("CARGO_BIN_EXE_wavekit");
    shell
        .files
        .write("k.cl", "kernel void k(global int *out) { *out = 5; }");
    shell.files.write(
        "k.hip",
        "#include <hip/hip_runtime.h>\n__global__ void k(int *out) { *out = 5; }",
    );
    std::os::unix::fs::symlink(wavekit, shell.files.path("lld")).unwrap();
    let libs = format!(
        "--rocm-device-lib-path={} -O2 -o out",
        DEVICE_LIBS.path().display()
    );
    let open_cl =
        format!("k.cl -target amdgcn-amd-amdhsa -mcpu=gfx900:xnack- --ld-path={wavekit} {libs}");
    let hip = format!(
        "k.hip --offload-arch=gfx900 --cuda-device-only -B {} {libs}",
        shell.files.folder().display()
    );
    for (clang, words) in [(CLANG, &open_cl), (CLANG_22, &open_cl), (CLANG, &hip)] {
        shell.judge(clang, words);
        assert_eq!(shell.ok(&format!("run out {RUN}")), "5\n");
        assert!(
            !String::from_utf8_lossy(&shell.files.read("out")).contains("Linker: "),
            "ld.lld signed it"
        );
    }
}

fn blocks_of_one_name_are_kept_apart() {
    let source = |kernel: &str, value: u32| {
        format!(
            "static void start(global int *out) {{
                enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{{ *out = {value}; }});
            }}
            kernel void {kernel}(global int *out) {{ start(out); }}"
        )
    };
    for (clang, backend) in [(CLANG, "llvm"), (CLANG, "native"), (CLANG_22, "llvm")] {
        let shell = Shell::new().with("WAVEKIT_CLANG", clang.path());
        shell.files.write("a.cl", source("a", 1));
        shell.files.write("b.cl", source("b", 2));
        shell.ok(&format!(
            "build a.cl b.cl --arch gfx900 --backend {backend} -o out"
        ));
        assert_eq!(
            ["a", "b"].map(|kernel| shell.ok(&format!("run out --kernel {kernel} {RUN}"))),
            ["1\n", "2\n"]
        );
    }
}

fn make_and_ninja_follow_headers() {
    let wavekit = env!("CARGO_BIN_EXE_wavekit");
    let makefile = format!(
        "out: k.cl\n\t{wavekit} build k.cl --arch gfx900,gfx902 --depfile out.d -o out\n-include out.d\n"
    );
    let rules = format!(
        "rule compile\n  command = {wavekit} compile $in --arch gfx900 --depfile $out.d -o $out\n  depfile = $out.d\n  \
         deps = gcc\nbuild out: compile k.cl\n"
    );
    for (tool, file, text) in [(MAKE, "Makefile", makefile), (NINJA, "build.ninja", rules)] {
        let shell = Shell::new();
        shell.files.write(file, text);
        shell.files.write(
            "k.cl",
            "#include \"a $#header.h\"\nkernel void k(global int *out) { *out = VALUE; }",
        );
        let header = shell.files.write("a $#header.h", "#define VALUE 1");
        let builds = || shell.judge(tool, "").contains(wavekit);
        assert!(builds() && !builds());
        shell.files.write("a $#header.h", "#define VALUE 2");
        let later = std::time::SystemTime::now() + std::time::Duration::from_secs(2);
        std::fs::File::options()
            .write(true)
            .open(header)
            .unwrap()
            .set_modified(later)
            .unwrap();
        assert!(builds());
        assert_eq!(shell.ok(&format!("run out {RUN}")), "2\n");
    }
}
