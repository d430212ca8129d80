//! `check` says "runs" only of code that it has examined and that loads, and `build` and `disasm`
//! hide nothing.

use std::os::unix::fs::PermissionsExt;

use wavekit_testkit::{CLANG, LD_LLD, Suite, Tool, tests};

use crate::Shell;

const STRIP: Tool = Tool::program("llvm-strip-19");

pub fn add(suite: &mut Suite) {
    tests!(suite, []: what_cannot_launch_fails_and_build_says_so, an_empty_entry_counts_beside_fuller_ones);
    tests!(suite, []: code_that_cannot_be_read_is_not_examined, a_kernel_is_disassembled_to_its_end);
    tests!(suite, []: outputs_keep_their_permissions);
    tests!(suite, [CLANG, LD_LLD]: an_undefined_symbol_fails);
    tests!(suite, []: a_processor_without_a_table_is_not_examined);
    tests!(suite, [STRIP]: the_releases_of_hip_that_cannot_load_a_file_are_named);
}

const IDLE: &str = "define amdgpu_kernel void @idle() {\n  ret void\n}\n";

/// The assembly of a kernel without arguments for gfx900, with other code.
fn assembly(shell: &Shell, code: &str) -> String {
    shell.files.write("idle.ll", IDLE);
    let listing = shell.ok("compile idle.ll --arch gfx900 --emit asm");
    listing
        .replace("\t.size idle, 4\n", "")
        .replace("s_endpgm", code)
        .replace("next_free_vgpr 1", "next_free_vgpr 8")
}

fn what_cannot_launch_fails_and_build_says_so() {
    let shell = Shell::new();
    let good = assembly(&shell, "s_endpgm");
    let without_metadata = good.split("\t.amdgpu_metadata").next().unwrap();
    for (source, kind, words) in [
        (
            without_metadata,
            "no-metadata",
            "`idle` has a descriptor but no metadata",
        ),
        (
            &good.replace(
                "group_segment_fixed_size: 0",
                "group_segment_fixed_size: 70000",
            ),
            "too-much-lds",
            "70000 bytes",
        ),
        (
            &assembly(&shell, ".long 0xffffffff\ns_endpgm"),
            "no-valid-code",
            "does not start an instruction",
        ),
        (&assembly(&shell, ".zero 64"), "no-valid-code", "only zeros"),
        (
            &assembly(&shell, "s_nop 0"),
            "no-valid-code",
            "runs off the end",
        ),
        (
            &good.replace(".p2align 8", "s_nop 0"),
            "no-valid-code",
            "not a multiple of 256",
        ),
        (".text\ns_endpgm", "no-kernel", "has no kernel"),
    ] {
        shell.files.write("k.s", source);
        let [_, warnings] = shell.ends_with(0, "build k.s --arch gfx900 -o k.hsaco");
        assert!(
            warnings.starts_with("warning: ") && warnings.contains(words),
            "{kind}: {warnings}"
        );
        for arch in ["", "--arch gfx900"] {
            let [report, _] = shell.ends_with(1, &format!("check k.hsaco {arch}"));
            assert!(
                report.contains(&format!("[{kind}]")) && report.contains(words),
                "{report}"
            );
        }
    }
    shell.files.write("k.s", good);
    assert_eq!(
        shell.ends_with(0, "build k.s --arch gfx900 -o k.hsaco"),
        ["", ""]
    );
    assert!(
        shell
            .ok("check k.hsaco --arch gfx900")
            .starts_with("gfx900: runs")
    );
}

fn an_empty_entry_counts_beside_fuller_ones() {
    let shell = Shell::with_file("idle.ll", IDLE);
    shell
        .files
        .write("empty.ll", "@variable = addrspace(1) global i32 0");
    shell.ok("build idle.ll --arch gfx900 -o full.hsaco");
    shell.ok("build empty.ll --arch gfx1100 -o empty.hsaco");
    shell.ok("bundle full.hsaco empty.hsaco -o both.hipfb");
    shell.ok("check both.hipfb --arch gfx900");
    let [report, _] = shell.ends_with(1, "check both.hipfb --arch gfx1100");
    assert!(
        report.contains("the code for gfx1100 has no kernel"),
        "{report}"
    );
}

fn an_undefined_symbol_fails() {
    let shell = Shell::with_file(
        "k.cl",
        "extern global int g;\nkernel void k(global int *x) { *x = g; }",
    );
    shell.judge(CLANG, "-target amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -cl-std=CL2.0 -fvisibility=default -c k.cl");
    shell.judge(LD_LLD, "-shared k.o -o k.hsaco");
    let [report, _] = shell.ends_with(1, "check k.hsaco --arch gfx900");
    assert!(
        report.contains("it refers to `g`, which it does not define [undefined-symbol]"),
        "{report}"
    );
}

fn code_that_cannot_be_read_is_not_examined() {
    let shell = Shell::new();
    // image_load v[0:3], v0, s[0:7] dmask:0xf
    shell
        .files
        .write("k.s", assembly(&shell, ".long 0xf0000f00, 0\ns_endpgm"));
    shell.ok("build k.s --arch gfx900 -o k.hsaco");
    let [report, _] = shell.ends_with(3, "check k.hsaco --arch gfx900");
    assert!(
        report.starts_with("gfx900: not examined\n") && report.contains("image_load"),
        "{report}"
    );
    let [json, _] = shell.ends_with(3, "check k.hsaco --json");
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&json).unwrap()["checks"][0]["verdict"],
        "not examined"
    );
    // A failure on any GPU outweighs it.
    shell.ends_with(1, "check k.hsaco --arch gfx900,gfx1100");
}

fn a_processor_without_a_table_is_not_examined() {
    let shell = Shell::with_file("idle.ll", IDLE);
    shell.ok("build idle.ll --arch gfx900 -o k.hsaco");
    // The number of the processor in the header's flags, which none has yet.
    let mut bytes = shell.files.read("k.hsaco");
    bytes[48] = 0x7f;
    shell.files.write("k.hsaco", bytes);
    assert!(shell.ends_with(3, "check k.hsaco")[0].starts_with("not examined\n"));
}

fn the_releases_of_hip_that_cannot_load_a_file_are_named() {
    let shell = Shell::with_file("idle.ll", IDLE);
    shell.ok("build idle.ll --arch gfx900 -o whole.hsaco");
    assert!(
        !shell
            .ok("check whole.hsaco --arch gfx900")
            .contains("warning")
    );
    shell.judge(STRIP, "--strip-unneeded whole.hsaco -o stripped.hsaco");
    let report = shell.ok("check stripped.hsaco --arch gfx900");
    assert!(
        report.contains("5.2, 6.3 and 6.4 crash on it, and 7.2 refuses it"),
        "{report}"
    );

    let [_, warnings] = shell.ends_with(
        0,
        "build idle.ll --arch gfx900:xnack- --code-object-version 3 -o old.hsaco",
    );
    let report = shell.ok("check old.hsaco --arch gfx900:xnack-");
    assert!(
        [warnings, report]
            .iter()
            .all(|text| text.contains("HIP 7 cannot load code object v3"))
    );
}

fn a_kernel_is_disassembled_to_its_end() {
    let shell = Shell::new();
    let code =
        "s_branch middle\nmiddle: s_nop 1\nlast: s_endpgm\n.type after,@function\nafter: s_nop 2";
    let without_size = assembly(&shell, code);
    for source in [
        without_size.clone(),
        without_size
            .replace("idle:", ".size idle, 4\nidle:")
            .replace("middle", ".Lmiddle"),
    ] {
        shell.files.write("k.s", source);
        shell.ok("build k.s --arch gfx900 -o k.hsaco");
        shell.ok("compile k.s --arch gfx900");
        for file in ["k.hsaco", "k.o"] {
            let listing = shell.ok(&format!("disasm {file} --kernel idle"));
            assert!(
                listing.contains("s_nop 1")
                    && listing.contains("s_endpgm")
                    && !listing.contains("s_nop 2"),
                "{listing}"
            );
        }
    }
}

fn outputs_keep_their_permissions() {
    let shell = Shell::with_file("idle.ll", IDLE);
    let build = "build idle.ll --arch gfx900,gfx1100 -o k.hipfb";
    let mode_of = |name: &str| {
        std::fs::metadata(shell.files.path(name))
            .unwrap()
            .permissions()
            .mode()
            & 0o7777
    };
    shell.ok(build);
    for mode in [0o600, 0o750, 0o666, 0o444] {
        std::fs::set_permissions(shell.files.path("k.hipfb"), PermissionsExt::from_mode(mode))
            .unwrap();
        shell.ok("trim k.hipfb --arch gfx900 -o small.hipfb");
        shell.ok(build);
        assert_eq!([mode_of("small.hipfb"), mode_of("k.hipfb")], [mode; 2]);
    }
}
