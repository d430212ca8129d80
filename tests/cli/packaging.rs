//! `inspect`, `check`, `extract`, `trim` and compression, on what LLVM's tools and ours write.

use serde_json::Value;
use wavekit_testkit::{
    CLANG, DEVICE_LIBS, HIP_HEADERS, LIBROCRAND, LLC, LLVM_READELF, OFFLOAD_BUNDLER, Suite, Tool,
    tests,
};

use crate::Shell;

const OBJDUMP_22: Tool = Tool::program("llvm-objdump-22");

pub fn add(suite: &mut Suite) {
    tests!(suite, []: compressed_bundles_run, joined_bundles_are_searched_for_a_kernel, check_says_why_not);
    tests!(suite, []: check_finds_what_is_wrong_with_a_file, newer_processors_are_kept, trim_leaves_no_bundle_empty);
    tests!(suite, []: version_2_is_refused_by_name, labels_cannot_name_a_path, check_finds_missing_waits_and_hazards);
    tests!(suite, [OFFLOAD_BUNDLER]: compression_crosses_over, bitcode_and_spirv_are_kept);
    tests!(suite, [LLC]: the_table_finds_spills);
    tests!(suite, [CLANG, HIP_HEADERS, DEVICE_LIBS]: objects_that_await_linking_are_read_and_trimmed);
    tests!(suite, [LIBROCRAND, OBJDUMP_22, LLVM_READELF]: rocrand_is_read_as_llvm_reads_it);
}

const SCALE: &str = "--kernel scale --global 2 --arg buf:f32=1,4 --arg f32=0.5 --print 0";

fn field(json: &Value, name: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
    json["code_objects"]
        .as_array()
        .unwrap()
        .iter()
        .map(|object| text(&object[name]))
        .collect()
}

/// Changes each occurrence in a file to other bytes of the same length.
fn replace(shell: &Shell, file: &str, from: &[u8], to: &[u8]) {
    let mut bytes = shell.files.read(file);
    let places: Vec<usize> = (0..bytes.len())
        .filter(|&at| bytes[at..].starts_with(from))
        .collect();
    assert!(!places.is_empty());
    places
        .into_iter()
        .for_each(|at| bytes[at..at + from.len()].copy_from_slice(to));
    shell.files.write(file, bytes);
}

/// The kinds of finding, and checks that the status goes with them.
#[track_caller]
fn findings(shell: &Shell, status: i32, words: &str) -> Vec<String> {
    let json: Value =
        serde_json::from_str(&shell.ends_with(status, &format!("check {words} --json"))[0])
            .unwrap();
    let findings = json["checks"][0]["findings"].as_array().unwrap().iter();
    findings
        .map(|finding| finding["kind"].as_str().unwrap().to_string())
        .filter(|kind| kind != "oldest-runtime")
        .collect()
}

fn compressed_bundles_run() {
    let shell = Shell::new();
    for version in [2, 3] {
        let line = format!(
            "build kernels.s --arch gfx902,gfx900 --compress --compress-version {version} -o k"
        );
        assert!(shell.ends_with(0, &line)[1].contains("HIP"));
        assert_eq!(
            shell.files.read("k")[..8],
            [b'C', b'C', b'O', b'B', version, 0, 1, 0]
        );
        assert_eq!(
            shell.ok(&format!("run k --device emu:gfx900 {SCALE}")),
            "0.5 2\n"
        );
    }
    shell.fails(
        "build kernels.s --arch gfx900 --compress -o k.hsaco",
        &["only a bundle can be compressed"],
    );
    shell.fails(
        "bundle k --compress -o out",
        &["k: not a code object: it is a bundle"],
    );
}

fn joined_bundles_are_searched_for_a_kernel() {
    let shell = sound_shell();
    shell
        .files
        .write("other.s", sound_kernels().replace("scale", "other"));
    shell.ok("build other.s --arch gfx900,gfx902 --compress -o first");
    shell.ok("build kernels.s --arch gfx900 -o second");
    shell.files.write(
        "both",
        [
            shell.files.read("first"),
            vec![0; 5],
            shell.files.read("second"),
        ]
        .concat(),
    );
    assert_eq!(field(&shell.json("both"), "bundle"), ["0", "0", "1"]);
    assert!(
        shell
            .ok("disasm both --kernel scale")
            .contains("\nscale:\n")
    );
    assert_eq!(
        shell.ok("extract both --arch gfx900 -o out"),
        "out/both.0.gfx900.hsaco\nout/both.1.gfx900.hsaco\n"
    );
    assert_eq!(
        findings(&shell, 1, "both --arch gfx902"),
        ["some-bundles-lack-target", "near-relative"]
    );
    shell.fails(
        "extract both --arch gfx1030 -o none",
        &["no code for gfx1030; the file has gfx900, gfx902"],
    );
}

fn check_says_why_not() {
    let shell = sound_shell();
    shell.ok("build kernels.s --arch gfx900:xnack- -o k");
    assert_eq!(
        shell.ok("check k --arch gfx900:xnack-").lines().next(),
        Some("gfx900:xnack-: runs, with the code for gfx900:xnack-")
    );
    assert_eq!(findings(&shell, 0, "k --arch gfx900"), ["one-setting-only"]);
    assert_eq!(
        findings(&shell, 1, "k --arch gfx900:xnack+"),
        ["wrong-setting"]
    );
    assert_eq!(findings(&shell, 1, "k --arch gfx1100"), ["no-target"]);
    assert!(
        shell.ends_with(1, "check k --arch gfx90c")[0].contains("HSA_OVERRIDE_GFX_VERSION=9.0.0")
    );
    shell.ok("compile kernels.s --arch gfx900");
    assert_eq!(
        findings(&shell, 1, "kernels.o --arch gfx900"),
        ["not-linked"]
    );

    shell.ok("build kernels.s --arch gfx900 --code-object-version 6 -o generic.hsaco");
    set_processor(&shell, "generic.hsaco", 0x51);
    assert_eq!(
        findings(&shell, 0, "generic.hsaco --arch gfx906"),
        ["needs-newer-runtime"]
    );
    // With XNACK on, the GPU would fall back on the generic code.
    shell.ok("build kernels.s --arch gfx906:xnack- -o exact.hsaco");
    shell.ok("bundle exact.hsaco generic.hsaco -o both");
    assert_eq!(
        findings(&shell, 0, "both --arch gfx906"),
        ["needs-newer-runtime"]
    );
    assert_eq!(findings(&shell, 0, "both --arch gfx906:xnack-"), [""; 0]);
    shell.ok("build kernels.s --arch gfx900 -o unknown.hsaco");
    set_processor(&shell, "unknown.hsaco", 0x49);
    assert_eq!(findings(&shell, 3, "unknown.hsaco"), ["not-examined"; 2]);
}

/// The usual kernels, with the wait that one of them lacks.
fn sound_kernels() -> String {
    include_str!("kernels.s").replace("v_mov_b32 v1, s2", "s_waitcnt lgkmcnt(0)\nv_mov_b32 v1, s2")
}

fn sound_shell() -> Shell {
    let shell = Shell::new();
    shell.files.write("kernels.s", sound_kernels());
    shell
}

fn check_finds_missing_waits_and_hazards() {
    let shell = Shell::new();
    // The hazard is round a loop, whose label is a symbol.
    let hazard = "v_readlane_b32 s0, v0, s0\ns_branch again";
    shell.files.write(
        "k.s",
        include_str!("kernels.s").replace("s_branch again", hazard),
    );
    shell.ok("build k.s --arch gfx900:xnack- -o k");
    assert_eq!(
        findings(&shell, 1, "k --arch gfx900:xnack-"),
        ["missing-wait", "hazard"]
    );
    let [report, _] = shell.ends_with(1, "check k");
    for words in [
        "in `unwaited` for gfx900:xnack-, use-before-wait: `v_mov_b32_e32 v1, s2` at 0x",
        "needs a wait for lgkmcnt(0) after `s_load_dword s2, s[0:1], 0x8` at 0x",
        "in `spin` for gfx900:xnack-, valu-sgpr-to-lane-select: `v_readlane_b32 s0, v0, s0` at 0x",
    ] {
        assert!(report.contains(words), "{report}");
    }
}

fn set_processor(shell: &Shell, file: &str, number: u8) {
    let mut bytes = shell.files.read(file);
    bytes[48] = number;
    shell.files.write(file, bytes);
}

fn check_finds_what_is_wrong_with_a_file() {
    let shell = sound_shell();
    shell.ok("build kernels.s --arch gfx900,gfx902 -o k");
    assert_eq!(findings(&shell, 0, "k"), [""; 0]);
    replace(
        &shell,
        "k",
        b"hipv4-amdgcn-amd-amdhsa--gfx902",
        b"hipv4-amdgcn-amd-amdhsa--gfx90a",
    );
    assert!(
        shell.ends_with(1, "check k --arch gfx900")[0]
            .contains("the entry labelled gfx90a holds code for gfx902")
    );

    for (from, to, cause) in [
        (
            "s_nop 0",
            "v_mov_b32 v63, 0",
            "is granted 4 VGPRs, but its code and the functions that it calls use 64",
        ),
        (
            "s_nop 0",
            "s_mov_b32 s90, 0",
            "SGPRs, but its code and the functions that it calls use 91",
        ),
        (
            ".vgpr_count: 2",
            ".vgpr_count: 9",
            "is granted 4 VGPRs, but its metadata says that it uses 9",
        ),
    ] {
        shell
            .files
            .write("few.s", sound_kernels().replace(from, to));
        shell.ok("build few.s --arch gfx900 -o few");
        let [report, _] = shell.ends_with(1, "check few --arch gfx900");
        assert!(report.contains(cause), "{report}");
    }
}

fn newer_processors_are_kept() {
    let shell = Shell::new();
    shell.ok("build kernels.s --arch gfx900,gfx902 -o k");
    replace(&shell, "k", b"--gfx902", b"--gfx9z2");
    // The flags of its header: the processor, and any xnack.
    replace(&shell, "k", b"\x2d\x01\0\0\x40\0", b"\x7d\x01\0\0\x40\0");
    assert!(shell.ok("inspect k").contains("gfx9z2        1        3"));
    assert_eq!(
        shell.json("k")["code_objects"][1]["kernels"][0]["name"],
        "scale"
    );
    shell.ok("trim k --strip-debug --compress -o all");
    assert_eq!(field(&shell.json("all"), "target"), ["gfx900", "gfx9z2"]);
    shell.ok("trim all --arch gfx9z2 -o one");
    shell.ok("extract one -o .");
    assert_eq!(field(&shell.json("one.gfx9z2.hsaco"), "target"), ["gfx9z2"]);
    assert_eq!(shell.ok(&format!("run all {SCALE}")), "0.5 2\n");
    shell.fails(
        "trim k --arch gfx900,gxf902 -o out",
        &["did you mean `gfx902`"],
    );
}

fn trim_leaves_no_bundle_empty() {
    let shell = Shell::new();
    shell.ok("build kernels.s --arch gfx900:xnack+,gfx900:xnack-,gfx902 -o k");
    shell.ok("trim k --arch gfx900 -o both");
    assert_eq!(
        field(&shell.json("both"), "target"),
        ["gfx900:xnack+", "gfx900:xnack-"]
    );
    shell.ok("trim k --arch gfx902 -o trimmed");
    shell.ok("build kernels.s --arch gfx902 -o built");
    assert_eq!(shell.files.read("trimmed"), shell.files.read("built"));
    shell.fails(
        "trim k --arch gfx1030 -o out",
        &["would be left without code", "--allow-empty"],
    );
    shell.fails(
        "trim k --arch gfx900 -o ./k",
        &["k is both an input and the output"],
    );
    shell.ok("trim k --arch gfx1030 --allow-empty -o empty");
    assert_eq!(findings(&shell, 1, "empty --arch gfx1030"), ["no-target"]);
    shell.ends_with(2, "trim k -o out");
}

fn version_2_is_refused_by_name() {
    let shell = Shell::new();
    shell.ok("build kernels.s --arch gfx900 -o k.hsaco");
    shell.ok("bundle k.hsaco -o k.hipfb");
    for file in ["k.hsaco", "k.hipfb"] {
        replace(
            &shell,
            file,
            b"\x7fELF\x02\x01\x01\x40\x03",
            b"\x7fELF\x02\x01\x01\x40\0",
        );
        shell.fails(
            &format!("run {file} {SCALE}"),
            &["code object v2 is not supported"],
        );
    }
    shell.fails("inspect k.hsaco", &["code object v2 is not supported"]);
    assert!(shell.ok("inspect k.hipfb").contains("v2 is not supported"));
    assert_eq!(findings(&shell, 1, "k.hipfb --arch gfx900"), ["unreadable"]);
}

fn labels_cannot_name_a_path() {
    let shell = Shell::new();
    shell.ok("build kernels.s --arch gfx900:xnack- -o k");
    replace(
        &shell,
        "k",
        b"hipv4-amdgcn-amd-amdhsa--gfx900:xnack-",
        b"hipv4-amdgcn-amd-amdhsa--gfx/../\x1b[2Jx-",
    );
    assert_eq!(shell.ok("extract k -o out"), "out/k.gfx______2Jx-.hsaco\n");
    for line in ["inspect k", "inspect k --json", "inspect k --kernel spin"] {
        assert!(!shell.ok(line).contains('\x1b'));
    }
}

const IDS: &str = "-targets=host-x86_64-unknown-linux,hipv4-amdgcn-amd-amdhsa--gfx900";

fn compression_crosses_over() {
    let shell = Shell::new();
    shell.ok("build kernels.s --arch gfx900 -o k.hsaco");
    shell.ok("bundle k.hsaco --compress -o ours");
    shell.judge(
        OFFLOAD_BUNDLER,
        &format!("-type=o {IDS} -unbundle -input=ours -output=host -output=theirs.hsaco"),
    );
    assert_eq!(
        shell.files.read("theirs.hsaco"),
        shell.files.read("k.hsaco")
    );
    shell.judge(
        OFFLOAD_BUNDLER,
        &format!("-type=o {IDS} -compress -input=host -input=k.hsaco -output=theirs"),
    );
    shell.ok("extract theirs -o .");
    assert_eq!(
        shell.files.read("theirs.gfx900.hsaco"),
        shell.files.read("k.hsaco")
    );
}

fn bitcode_and_spirv_are_kept() {
    let shell = sound_shell();
    shell.ok("build kernels.s --arch gfx900 -o k.hsaco");
    shell.files.write("k.bc", b"BC\xc0\xde....");
    shell.files.write("k.spv", b"\x03\x02\x23\x07....");
    let more = "hip-amdgcn-amd-amdhsa--gfx902,hip-spirv64-amd-amdhsa--amdgcnspirv";
    let inputs = "-input=/dev/null -input=k.hsaco -input=k.bc -input=k.spv";
    shell.judge(
        OFFLOAD_BUNDLER,
        &format!("-type=o {IDS},{more} {inputs} -output=k"),
    );
    shell.ok("trim k --arch gfx902 --strip-debug -o trimmed");
    assert_eq!(field(&shell.json("trimmed"), "kind"), ["bitcode", "SPIR-V"]);
    assert_eq!(
        findings(&shell, 3, "k --arch gfx1100"),
        ["needs-newer-runtime", "not-examined"]
    );
    shell.fails(
        "run k --global 1 --device emu:gfx902",
        &["gfx902: LLVM bitcode, which must be compiled first"],
    );

    // The loader passes over the bitcode, so the generic code is what runs.
    shell.ok("build kernels.s --arch gfx9-generic -o generic.hsaco");
    let ids = "host-x86_64-unknown-linux,hipv4-amdgcn-amd-amdhsa--gfx9-generic,hip-amdgcn-amd-amdhsa--gfx902";
    let inputs = "-input=/dev/null -input=generic.hsaco -input=k.bc";
    shell.judge(
        OFFLOAD_BUNDLER,
        &format!("-type=o -targets={ids} {inputs} -output=mixed"),
    );
    shell.ok("trim mixed --arch gfx902 -o trimmed");
    assert_eq!(
        shell.ok(&format!("run trimmed --device emu:gfx902 {SCALE}")),
        "0.5 2\n"
    );
}

fn the_table_finds_spills() {
    let shell = Shell::new();
    let kernel = |name: &str, length: u32| {
        format!(
            "define amdgpu_kernel void @{name}(ptr addrspace(1) %p) {{
              %v = load volatile <{length} x i32>, ptr addrspace(1) %p
              store volatile <{length} x i32> %v, ptr addrspace(1) %p
              ret void
            }}\n"
        )
    };
    shell.files.write(
        "k.ll",
        kernel("_ZN2ns5lightEPi", 1) + &kernel("_Z5heavyIiEvPT_", 128),
    );
    shell.judge(
        LLC,
        "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj k.ll -o k.o",
    );
    let names = |flags: &str| -> Vec<String> {
        shell
            .ok(&format!("inspect k.o {flags}"))
            .lines()
            .skip(1)
            .map(|row| row.rsplit("  ").next().unwrap().into())
            .collect()
    };
    assert_eq!(names("--kernels"), ["ns::light(int*)", "heavy<int>(int*)"]);
    assert_eq!(
        names("--sort vgprs"),
        ["heavy<int>(int*)", "ns::light(int*)"]
    );
    assert_eq!(
        [names("--spills"), names("--filter ns::")],
        [["heavy<int>(int*)"], ["ns::light(int*)"]]
    );
    assert!(shell.ok("inspect k.o --spills").contains(" 4/10  VGPRs "));
    assert!(
        shell
            .ok("inspect k.o --kernel light")
            .contains("  0       0     8  global_buffer")
    );
    shell.fails(
        "inspect k.o --kernel ligth",
        &["no kernel `ligth`", "`ns::light(int*)`"],
    );
}

fn objects_that_await_linking_are_read_and_trimmed() {
    let shell = Shell::new();
    shell.files.write(
        "k.hip",
        "#include <hip/hip_runtime.h>\n__global__ void k(int *p) { *p = 1; }",
    );
    let compile = format!(
        "-c k.hip -fgpu-rdc --offload-arch=gfx900,gfx1030 --rocm-device-lib-path={}",
        DEVICE_LIBS.path().display()
    );
    for driver in ["--no-offload-new-driver", "--offload-new-driver"] {
        shell.judge(CLANG, &format!("{compile} {driver}"));
        assert_eq!(field(&shell.json("k.o"), "kind"), ["bitcode"; 2]);
        shell.ok("trim k.o --arch gfx900 -o trimmed.o");
        assert_eq!(field(&shell.json("trimmed.o"), "target"), ["gfx900"]);
        shell.judge(CLANG, "-r trimmed.o -o again.o");
    }
}

fn rocrand_is_read_as_llvm_reads_it() {
    let shell = Shell::new();
    std::fs::copy(LIBROCRAND.path(), shell.files.path("lib")).unwrap();
    let json = shell.json("lib");
    let objects = json["code_objects"].as_array().unwrap();
    assert_eq!(
        objects
            .iter()
            .map(|object| object["kernels"].as_array().unwrap().len())
            .collect::<Vec<_>>(),
        [80; 7]
    );
    shell.judge(OBJDUMP_22, "--offloading lib");
    for (ours, id) in shell
        .ok("extract lib -o out")
        .lines()
        .zip(field(&json, "id"))
    {
        assert!(
            shell.files.read(ours) == shell.files.read(&format!("lib.0.{id}")),
            "{ours}"
        );
    }
    assert_eq!(findings(&shell, 0, "lib --arch gfx900:xnack-"), [""; 0]);

    shell.ok("trim lib --arch gfx1030 --strip-debug -o small");
    shell.ok("extract small -o out");
    let describe = |file| {
        shell.judge(
            LLVM_READELF,
            &format!("--notes --symbols --segments -x .text -x .rodata out/{file}.gfx1030.hsaco"),
        )
    };
    let is_kept = |line: &&str| !line.contains("None");
    assert!(
        describe("lib")
            .lines()
            .filter(is_kept)
            .eq(describe("small").lines().filter(is_kept))
    );
    assert_eq!(shell.json("small")["code_objects"][0]["sizes"]["debug"], 0);
    assert_eq!(
        std::fs::read_dir(shell.files.path("out")).unwrap().count(),
        8
    );
}
