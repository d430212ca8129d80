//! Bad input gets one clear error and status 1, wrong usage status 2, and neither leaves a file.

use wavekit_testkit::{Random, Suite, tests};

use crate::Shell;

pub fn add(suite: &mut Suite) {
    tests!(suite, []: bad_sources, bad_targets_and_devices, bad_binaries, bad_launches, bad_outputs, wrong_usage);
    tests!(suite, []: names_cannot_drive_the_terminal, damaged_files_do_not_panic, idle_flags_get_a_warning);
}

fn shell_with_binaries() -> Shell {
    let shell = Shell::new();
    shell.ok("compile kernels.s --arch gfx900 -o k.o");
    shell.ok("build kernels.s --arch gfx900 -o k.hsaco");
    shell.ok("build kernels.s --arch gfx900:xnack+,gfx902 -o k.hipfb");
    shell
}

fn bad_sources() {
    let shell = Shell::new();
    shell.files.write("empty.ll", "");
    shell.files.write("wide.ll", b"\xff\xfe;\0");
    shell.files.write("k.txt", "kernel void k() {}");
    shell
        .files
        .write("bad.ll", "define void @f() {\r\n  ret i32 %x oops\r\n}");
    shell.files.write("bad.s", "s_nop 0\n  s_mov_b32 s0, v0\n");
    for (file, parts) in [
        ("absent.ll", &["absent.ll: No such file"][..]),
        ("empty.ll", &["empty.ll: the file is empty"]),
        ("wide.ll", &["wide.ll", "UTF-16"]),
        ("k.txt", &["k.txt", "sources end in .ll"]),
        ("bad.ll", &["bad.ll:2:", " 2 |   ret i32 %x oops\n"]),
        ("bad.s", &["bad.s:2:17: ", " 2 |   s_mov_b32 s0, v0\n"]),
    ] {
        shell.fails(&format!("compile {file} --arch gfx900"), parts);
        shell.fails(
            &format!("build kernels.s {file} --arch gfx900,gfx902 -o out"),
            parts,
        );
        shell.fails(&format!("run {file} --global 1"), parts);
    }
}

fn bad_targets_and_devices() {
    let shell = shell_with_binaries();
    for line in [
        "compile kernels.s --arch gxf900",
        "build kernels.s --arch gfx902,gxf900 -o out",
        "run k.o --global 1 --device emu:gxf900",
        "exec --arch gxf900 -- true",
    ] {
        shell.fails(line, &["`gxf900`; did you mean `gfx900`?"]);
    }
    shell.fails(
        "build kernels.s --arch gfx900,gfx900 -o out",
        &["gfx900 is asked for twice"],
    );
    shell.fails(
        "build kernels.s --arch gfx900,gfx902 -o out.hsaco",
        &["holds one target"],
    );
    shell.fails(
        "build k.o --arch gfx902 -o out",
        &["k.o is for gfx900, not gfx902"],
    );
    shell.fails(
        "compile kernels.s --arch gfx9-generic --code-object-version 5",
        &["needs code object version 6"],
    );
    shell.fails(
        "run k.hipfb --global 1 --device hip:0",
        &["cannot use hip:0"],
    );
    shell.fails(
        "run k.hipfb --global 1 --device cuda",
        &["unknown device `cuda`"],
    );
    shell.fails(
        "run k.hipfb --global 1 --device emu:gfx900:xnack-",
        &[
            "k.hipfb: there is no code for gfx900:xnack-",
            "gfx900:xnack+: needs xnack on",
            "gfx902: built for another processor",
        ],
    );
}

fn bad_binaries() {
    let shell = shell_with_binaries();
    shell.files.write("empty", "");
    shell.files.write(
        "host",
        &std::fs::read(env!("CARGO_BIN_EXE_wavekit")).unwrap()[..4096],
    );
    shell
        .files
        .write("cut", &shell.files.read("k.hsaco")[..500]);
    shell
        .files
        .write("cut.hipfb", &shell.files.read("k.hipfb")[..5000]);
    for command in [
        "inspect",
        "disasm",
        "run --global 1",
        "link -o out",
        "bundle -o out",
    ] {
        shell.fails(&format!("{command} empty"), &["empty: the file is empty"]);
        shell.fails(&format!("{command} cut"), &["cut: the file is truncated"]);
        let cause = if command.contains("-o") {
            "host: not a code object"
        } else {
            "host: the file is truncated"
        };
        shell.fails(&format!("{command} host"), &[cause]);
        shell.fails(&format!("{command} ."), &[".: Is a directory"]);
    }
    shell.fails(
        "run cut.hipfb --global 1",
        &["cut.hipfb: the file is truncated"],
    );
    shell.fails("link k.hsaco -o out", &["k.hsaco", "already linked"]);
    shell.ok("compile kernels.s --arch gfx902 -o other.o");
    shell.fails(
        "link k.o other.o -o out",
        &["k.o has gfx900, but other.o has gfx902"],
    );
    shell.fails(
        "disasm k.hsaco --kernel scael",
        &["no kernel `scael`", "are `scale`"],
    );
}

fn bad_launches() {
    let shell = shell_with_binaries();
    shell.fails(
        "run k.hsaco --global 1",
        &["choose one with --kernel: scale, spin, unwaited"],
    );
    shell.fails(
        "run k.hsaco --global 1 --kernel scael",
        &["k.hsaco: there is no kernel `scael`; the kernels are `scale`"],
    );
    for (flags, part) in [
        ("--arg null", "it takes 2 arguments, but was given 1"),
        (
            "--arg null --arg f64=1",
            "argument 1 (factor) is a value of 4 bytes, but was given a value of 8 bytes",
        ),
        (
            "--arg u64=0 --arg f32=1",
            "argument 0 (buffer) is a buffer, but was given a value",
        ),
        (
            "--arg null --arg f32=one",
            "argument 1: `one` is not a value of f32",
        ),
        ("--arg buf:float:4", "`float` is not a type"),
        ("--arg buf:f32", "arguments look like"),
        ("--arg buf=", "arguments look like"),
        ("--arg buf:u8:18446744073709551615", "cannot allocate"),
        (
            "--arg null --arg f32=1 --local 512",
            "at most 256 work-items",
        ),
        (
            "--arg null --arg f32=1 --shared 70000",
            "70000 bytes of LDS",
        ),
        (
            "--arg buf:f32:4 --arg f32=1 --print 1",
            "--print 1: that argument is not a buffer",
        ),
        (
            "--arg buf:f32:4 --arg f32=1 --save 2=out",
            "--save 2: arguments count from 0",
        ),
        ("--arg null --arg f32=1", "that looks like a null pointer"),
    ] {
        shell.fails(
            &format!("run k.hsaco --kernel scale --global 4 {flags}"),
            &[part],
        );
    }
}

fn bad_outputs() {
    let shell = shell_with_binaries();
    let before = shell.files.read("k.hsaco");
    shell.fails(
        "link k.o -o absent/out",
        &["cannot write absent/out: No such file"],
    );
    shell.fails("link k.o -o /dev/full", &["cannot write /dev/full"]);
    shell.fails(
        "link k.o -o ./k.o",
        &["k.o is both an input and the output"],
    );
    for flag in ["--save 0=", "--stats ", "--trace "] {
        let launch = "run k.hsaco --kernel scale --global 1 --arg buf:f32:1 --arg f32=1";
        shell.fails(
            &format!("{launch} {flag}k.hsaco"),
            &["k.hsaco is both an input and the output"],
        );
    }
    for line in ["extract k.hsaco -o -", "man -o -"] {
        shell.fails(line, &["cannot go to standard output"]);
    }
    shell.fails("link k.o k.o -o k.hsaco", &["defined in both"]);
    assert_eq!(shell.files.read("k.hsaco"), before);
}

fn wrong_usage() {
    let shell = Shell::new();
    for line in [
        "",
        "launch",
        "compile kernels.s",
        "link -o out",
        "inspect k --kernel scale --spills",
        "run kernels.s --global 1,2,3,4",
        "run kernels.s --global 1 -O4",
    ] {
        assert_eq!(shell.ends_with(2, line)[0], "");
    }
}

fn idle_flags_get_a_warning() {
    let shell = shell_with_binaries();
    for (line, warnings) in [
        (
            "run k.hsaco --kernel scale --global 1 --arg buf:f32:1 --arg f32=1 -g -g",
            &["-g has no effect"][..],
        ),
        (
            "build k.o --arch gfx900 -o out --code-object-version 4",
            &["--code-object-version has no effect"],
        ),
        (
            "build kernels.s --arch gfx900 -o out --code-object-version 4",
            &[],
        ),
        (
            "compile kernels.s --arch gfx900 -O1 -DN=1 -- -w",
            &["-D has no effect", "what follows -- has no effect"],
        ),
    ] {
        let [_, text] = shell.ends_with(0, line);
        let given = text
            .lines()
            .filter_map(|line| line.strip_prefix("warning: ")?.split(',').next());
        assert_eq!(given.collect::<Vec<_>>(), warnings, "{line}");
    }
}

fn names_cannot_drive_the_terminal() {
    let shell = Shell::new();
    shell.files.write(
        "k.s",
        include_str!("kernels.s").replace(".name: spin", r#".name: "\e[2J""#),
    );
    shell.ok("build k.s --arch gfx900 -o k.hsaco");
    for text in [
        shell.ok("inspect k.hsaco"),
        shell.ends_with(1, "run k.hsaco --global 1")[1].clone(),
    ] {
        assert!(text.contains("[2J") && !text.contains('\x1b'), "{text}");
    }
    // JSON may hold the later controls as they are.
    let named = include_str!("kernels.s").replace(".name: scale", r#".name: "\x9b2J""#);
    shell
        .files
        .write("k.s", named.replace(".vgpr_count: 2", ".vgpr_count: 9"));
    shell.ok("build k.s --arch gfx900 -o k.hsaco");
    let launch = "run k.hsaco --kernel \u{9b}2J --global 1 --arg buf:f32:1 --arg f32=1 --trace -";
    for (status, line) in [
        (0, "inspect k.hsaco --json"),
        (1, "check k.hsaco --json"),
        (0, launch),
    ] {
        let [text, _] = shell.ends_with(status, line);
        assert!(
            text.contains(r"\u009b2J") && !text.contains('\u{9b}'),
            "{text}"
        );
    }
}

fn damaged_files_do_not_panic() {
    let shell = shell_with_binaries();
    let mut random = Random(5);
    for name in ["k.o", "k.hsaco"].repeat(50) {
        shell
            .files
            .write("damaged", random.damage(&shell.files.read(name)));
        for line in [
            "disasm damaged",
            "run damaged --kernel scale --global 4 --arg buf:f32:4 --arg f32=1 --timeout 0.2",
        ] {
            let output = shell.command(line).output().unwrap();
            assert!(
                matches!(output.status.code(), Some(0 | 1)),
                "{}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
    }
}
