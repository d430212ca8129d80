//! Files as people have them, and machines as they are: pipes that close, disks that fill, Ctrl-C
//! and little memory.

use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output, Stdio};

use wavekit_testkit::{CLANG, DEVICE_LIBS, LIBROCRAND, Suite, run, tests};

use crate::Shell;

pub fn add(suite: &mut Suite) {
    tests!(suite, []: odd_ir_and_assembly_give_the_same_bytes, input_comes_from_a_pipe, a_closed_pipe_is_no_error);
    tests!(suite, []: a_full_disk_leaves_nothing, what_is_past_a_limit_is_refused_in_little_memory);
    tests!(suite, [CLANG, DEVICE_LIBS]: odd_opencl_gives_the_same_result);
    tests!(suite, [LIBROCRAND]: ctrl_c_leaves_nothing);
}

const IR: &str = "; stores 7\ndefine amdgpu_kernel void @k(ptr addrspace(1) %out) {\n  store i32 7, ptr addrspace(1) %out\n  ret void\n}\n";
const LAUNCH: &str = "--global 1 --arg buf:i32:1 --print 0";

/// Runs a line of bash, in which `wavekit` is ours.
fn bash(shell: &Shell, line: &str) -> Output {
    let mut command = shell.prepare(Command::new("bash"), "-c");
    command
        .arg(format!(
            "set -o pipefail; wavekit() {{ \"$0\" \"$@\"; }}; {line}"
        ))
        .arg(env!("CARGO_BIN_EXE_wavekit"));
    command.output().unwrap()
}

#[track_caller]
fn printed(shell: &Shell, line: &str) -> Vec<u8> {
    let output = bash(shell, line);
    assert!(
        output.status.success(),
        "{line}\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

fn files_in(shell: &Shell) -> Vec<String> {
    let mut names: Vec<_> = String::from_utf8(printed(shell, "find ."))
        .unwrap()
        .lines()
        .map(str::to_owned)
        .collect();
    names.sort();
    names
}

/// Each with the name that it is saved under.
fn odd_forms(text: &str, comment: &str, extension: &str) -> Vec<(String, Vec<u8>)> {
    let accented = [
        comment.as_bytes(),
        b" caf\xe9 in Latin-1, ",
        "café in UTF-8\n".as_bytes(),
        text.as_bytes(),
    ]
    .concat();
    vec![
        (
            format!("crlf.{extension}"),
            text.replace('\n', "\r\n").into(),
        ),
        (
            format!("mark.{extension}"),
            format!("\u{feff}{text}").into(),
        ),
        (format!("unended.{extension}"), text.trim_end().into()),
        (format!("déjà vu.{extension}"), accented),
        (format!("LOUD.{}", extension.to_uppercase()), text.into()),
        (format!("-dash.{extension}"), text.into()),
    ]
}

fn odd_ir_and_assembly_give_the_same_bytes() {
    let shell = Shell::new();
    for (text, extension) in [(IR, "ll"), (include_str!("kernels.s"), "s")] {
        shell.files.write(&format!("clean.{extension}"), text);
        let build = |name: &str| {
            printed(
                &shell,
                &format!(
                    "wavekit build './{name}' --arch gfx900 -o './-a b.HIPFB'; cat './-a b.HIPFB'"
                ),
            )
        };
        let clean = build(&format!("clean.{extension}"));
        for (name, bytes) in odd_forms(text, ";", extension) {
            shell.files.write(&name, bytes);
            assert!(build(&name) == clean, "{name}");
        }
    }
    assert!(printed(&shell, "wavekit inspect -- '-a b.HIPFB'").starts_with(b"-a b.HIPFB"));
}

fn odd_opencl_gives_the_same_result() {
    let shell = Shell::new();
    let text = "kernel void k(global int *out) {\n    *out = 7;\n}\n";
    for (name, bytes) in odd_forms(text, "//", "cl") {
        shell.files.write(&name, bytes);
        assert_eq!(
            printed(&shell, &format!("wavekit run './{name}' {LAUNCH}")),
            b"7\n",
            "{name}"
        );
    }
    assert_eq!(
        printed(&shell, &format!("wavekit run - -x cl {LAUNCH} < mark.cl")),
        b"7\n"
    );
}

fn input_comes_from_a_pipe() {
    let shell = Shell::new();
    shell.files.write("k.ll", IR);
    shell.files.write("no-extension", IR);
    let stages =
        "wavekit compile - --arch gfx900 -o - | wavekit link - -o - | wavekit bundle - -o -";
    assert_eq!(
        printed(
            &shell,
            &format!("cat k.ll | {stages} | wavekit run - {LAUNCH}")
        ),
        b"7\n"
    );
    assert_eq!(
        printed(&shell, &format!("wavekit run no-extension -x ll {LAUNCH}")),
        b"7\n"
    );
    let listing = "wavekit compile k.ll --arch gfx900 --emit asm";
    assert_eq!(
        printed(&shell, &format!("{listing} | wavekit run - -x s {LAUNCH}")),
        b"7\n"
    );
    let through_data = "printf abcd | wavekit run k.ll --global 1 --arg buf=- --save 0=-";
    assert_eq!(printed(&shell, through_data), [7, 0, 0, 0]);
    let rule = printed(
        &shell,
        "wavekit build - --arch gfx900 -o k.hipfb --depfile - < k.ll",
    );
    assert_eq!(rule, b"k.hipfb:\n");
    assert_eq!(
        printed(&shell, "wavekit extract - -o out < k.hipfb"),
        b"out/stdin.gfx900.hsaco\n"
    );
    // Some programs give their children a socket, which cannot be opened again by name.
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    ours.write_all(IR.as_bytes()).unwrap();
    drop(ours);
    assert_eq!(
        run(shell
            .command(&format!("run - {LAUNCH}"))
            .stdin(OwnedFd::from(theirs))),
        "7\n"
    );
    shell.fails(
        "compile - --arch gfx900 -o k.o",
        &["standard input", "empty"],
    );
}

fn a_closed_pipe_is_no_error() {
    let shell = Shell::new();
    shell.files.write("k.ll", IR);
    shell.ok("build k.ll --arch gfx900 -o k.hipfb");
    let lines = [
        "disasm k.hipfb",
        "inspect k.hipfb --json",
        "build k.ll --arch gfx900 -o -",
        "completions zsh",
        "devices",
    ];
    for line in lines
        .into_iter()
        .chain(["run k.ll --device emu --global 1 --arg buf:i32:99999 --print 0"])
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = shell.command(line).stdout(writer).output().unwrap();
        assert!(
            output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("error"),
            "{line}: {output:?}"
        );
    }
    for (name, flag) in [
        ("a", "--profile"),
        ("b", "--trace-wave 0"),
        ("c", "--save 0=-"),
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        run(shell
            .command(&format!(
                "run k.ll --device emu {LAUNCH} {flag} --save 0={name}"
            ))
            .stdout(writer));
        assert_eq!(shell.files.read(name), [7, 0, 0, 0], "{flag}");
    }
}

/// A limit on the size of files fails a write half way, as a full disk does.
fn a_full_disk_leaves_nothing() {
    let shell = Shell::new();
    shell.files.write("k.ll", IR);
    shell.files.write("old.hipfb", "as it was");
    shell.ok("build k.ll --arch gfx900 -o k.hipfb");
    let before = files_in(&shell);
    for line in [
        "build k.ll --arch gfx900 -o old.hipfb",
        "trim k.hipfb --arch gfx900 -o old.hipfb",
        "extract k.hipfb -o new",
        "run k.ll --global 1 --arg buf:i32:9999 --save 0=new.npy",
        "disasm k.hipfb > /dev/full",
    ] {
        let output = bash(
            &shell,
            &format!("trap '' XFSZ; ulimit -f 1; wavekit {line}"),
        );
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1)
                && (message.contains("too large") || message.contains("No space")),
            "{line}: {message}"
        );
        assert_eq!(
            (files_in(&shell), shell.files.read("old.hipfb")),
            (before.clone(), b"as it was".into()),
            "{line}"
        );
    }
}

fn ctrl_c_leaves_nothing() {
    let shell = Shell::new();
    let before = files_in(&shell);
    let library = LIBROCRAND.path();
    for (line, output) in [
        ("extract LIBRARY -o out", "out"),
        (
            "trim LIBRARY --arch gfx900,gfx906,gfx908,gfx90a -o out.so",
            "out.so",
        ),
    ] {
        // The signal must come while something is half written, which takes a few tries at worst.
        let was_caught = (0..20).any(|_| {
            let mut command = shell.command(&line.replace("LIBRARY", &library.to_string_lossy()));
            let mut child = command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            while std::fs::read_dir(shell.files.folder()).unwrap().count() < 2
                && child.try_wait().unwrap().is_none()
            {}
            // SAFETY: it takes any numbers, and the child has not been reaped if it is still
            // running.
            child
                .try_wait()
                .unwrap()
                .is_none()
                .then(|| unsafe { libc::kill(child.id() as i32, libc::SIGINT) });
            let was_ended = child.wait().unwrap().signal() == Some(libc::SIGINT);
            let is_whole = shell.files.path(output).exists();
            assert!(
                files_in(&shell).iter().all(|name| !name.contains(".tmp")),
                "{line}"
            );
            run(Command::new("rm").arg("-rf").arg(shell.files.path(output)));
            assert_eq!(files_in(&shell), before);
            was_ended && !is_whole
        });
        assert!(was_caught, "{line}");
    }
}

fn what_is_past_a_limit_is_refused_in_little_memory() {
    let shell = Shell::new();
    let kernel = |globals: &str, body: &str| {
        format!("{globals}\ndefine amdgpu_kernel void @k() {{\n{body}\nret void\n}}")
    };
    shell.files.write("k.ll", IR);
    shell.files.write(
        "nested.ll",
        format!(
            "@a = global {}i8{} zeroinitializer",
            "[1 x ".repeat(99_999),
            "]".repeat(99_999)
        ),
    );
    shell.files.write(
        "lds.ll",
        kernel(
            "@a = addrspace(3) global [99999999 x i8] undef",
            "store i8 0, ptr addrspace(3) @a",
        ),
    );
    shell.files.write(
        "scratch.ll",
        kernel("", "%a = alloca [9999999999 x i8], addrspace(5)"),
    );
    shell.files.write(
        "value.ll",
        kernel("", "%a = load [99999999 x i8], ptr null"),
    );
    shell.files.write(
        "data.ll",
        "@a = addrspace(1) global { i8, [9999999999 x i8] } { i8 1, [9999999999 x i8] zeroinitializer }",
    );
    shell.files.write("data.s", ".data\n.fill 9999999999, 1, 7");
    std::fs::File::create(shell.files.path("huge.ll"))
        .unwrap()
        .set_len(3 << 30)
        .unwrap();
    let build = |name: &str| format!("build {name} --arch gfx900 -o k.hsaco");
    let launch = |flags: &str| format!("run k.ll --threads 1 {flags}");
    for (line, cause) in [
        (build("huge.ll"), "1 GiB"),
        (build("nested.ll"), "nest"),
        (build("lds.ll"), "LDS"),
        (build("scratch.ll"), "frame"),
        (build("value.ll"), "4096"),
        (build("data.ll"), "bytes"),
        (build("data.s"), "1073741824"),
        (
            launch("--arg null --global 4294967295,4294967295,4294967295 --local 1025"),
            "1024",
        ),
        (launch("--arg null --global 1 --shared 99999999"), "LDS"),
        (launch("--arg buf:u8:99999999999999 --global 1"), "memory"),
        (
            launch("--arg null --global 1 --queue-size 99999999"),
            "1048576",
        ),
        (launch("--arg null --global 1 --queue-size 0"), "1048576"),
    ] {
        let output = bash(&shell, &format!("ulimit -v 500000 -t 10; wavekit {line}"));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(1 | 2)) && message.contains(cause),
            "{line}: {message}"
        );
    }
}
