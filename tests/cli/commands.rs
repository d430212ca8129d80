//! Each command doing its job, with no other program on the `PATH`.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use wavekit_testkit::{LLVM_OBJDUMP, Suite, run, tests};

use crate::Shell;

pub fn add(suite: &mut Suite) {
    tests!(suite, []: every_stage_runs, build_is_the_three_stages, inspect_lists_kernels, devices_lists_the_emulator);
    tests!(suite, []: buffers_come_from_and_go_to_files, stats_count_instructions, checks_are_asked_for);
    tests!(suite, []: a_timeout_stops_an_endless_kernel, ctrl_c_stops_an_endless_kernel, disasm_shows_labels);
    tests!(suite, [LLVM_OBJDUMP]: disasm_agrees_with_llvm_objdump, a_long_listing_keeps_its_order);
}

const SCALE: &str = "--kernel scale --global 3 --arg buf:f32=1,2.5,-4 --arg f32=0.5 --print 0";
const ARGUMENTS: &str = "--global 1 --arg null --arg f32=0";

fn bare_shell() -> Shell {
    Shell::new().with("PATH", "")
}

fn every_stage_runs() {
    let shell = bare_shell();
    shell.ok("compile kernels.s --arch gfx902");
    shell.ok("link kernels.o -o k.hsaco");
    shell.ok("bundle k.hsaco -o k.hipfb");
    for (file, device) in [
        ("kernels.s", "gfx900"),
        ("kernels.o", "gfx902"),
        ("k.hsaco", "gfx902"),
        ("k.hipfb", "gfx902"),
    ] {
        let [stdout, stderr] = shell.ends_with(0, &format!("run {file} {SCALE}"));
        assert_eq!(
            [stdout, stderr],
            [
                "0.5 1.25 -2\n".to_string(),
                format!("running on emu:{device}\n")
            ]
        );
    }
}

fn build_is_the_three_stages() {
    let shell = bare_shell();
    for arch in ["gfx900", "gfx902:xnack-"] {
        shell.ok(&format!("compile kernels.s --arch {arch} -o {arch}.o"));
        shell.ok(&format!("link {arch}.o -o {arch}.hsaco"));
    }
    shell.ok("bundle gfx900.hsaco gfx902:xnack-.hsaco -o stages.hipfb");
    shell.ok("build kernels.s --arch gfx900,gfx902:xnack- -o built.hipfb");
    assert_eq!(
        shell.files.read("built.hipfb"),
        shell.files.read("stages.hipfb")
    );
    shell.ok("build gfx900.o --arch gfx900 -o BUILT.HSACO");
    assert_eq!(
        shell.files.read("BUILT.HSACO"),
        shell.files.read("gfx900.hsaco")
    );
}

fn inspect_lists_kernels() {
    let shell = bare_shell();
    shell.ok("build kernels.s --arch gfx900:xnack+ --code-object-version 4 -o k.hsaco");
    let object = &shell.json("k.hsaco")["code_objects"][0];
    assert_eq!(
        (object["target"].as_str(), object["version"].as_u64()),
        (Some("gfx900:xnack+"), Some(4))
    );
    assert_eq!(object["size"], shell.files.read("k.hsaco").len());
    let kernel = &object["kernels"][0];
    assert_eq!(
        [&kernel["name"], &kernel["args"][1]["name"]],
        ["scale", "factor"]
    );
    assert_eq!([&kernel["vgprs"], &kernel["sgprs"]], [2, 10]);
    let table = shell.ok("inspect k.hsaco");
    assert!(
        table.contains("gfx900:xnack+        1        3") && table.ends_with(" unwaited\n"),
        "{table}"
    );
}

fn devices_lists_the_emulator() {
    assert!(bare_shell().ok("devices").contains("\nemu:gfx900 "));
}

/// A file as NumPy's description of version 1.0 of its format has it.
fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!(
        "{:117}\n",
        format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}")
    );
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), data].concat()
}

fn buffers_come_from_and_go_to_files() {
    let shell = bare_shell();
    let values = [1f32, 2.0, 3.0, 4.0];
    let doubled = [2f32, 4.0, 6.0, 8.0].map(f32::to_le_bytes);
    shell.files.write(
        "little.npy",
        npy("<f4", "(2, 2)", values.map(f32::to_le_bytes).as_flattened()),
    );
    shell.files.write(
        "BIG.NPY",
        npy(">f4", "(2, 2)", values.map(f32::to_be_bytes).as_flattened()),
    );
    let by_columns = npy(
        "<f4",
        "(2, 2)",
        [1f32, 3.0, 2.0, 4.0].map(f32::to_le_bytes).as_flattened(),
    );
    let at = by_columns
        .windows(5)
        .position(|word| word == b"False")
        .unwrap();
    shell.files.write(
        "fortran.npy",
        [&by_columns[..at], b"True ", &by_columns[at + 5..]].concat(),
    );
    shell
        .files
        .write("raw", values.map(f32::to_le_bytes).as_flattened());
    let line = |file| {
        format!(
            "run kernels.s --kernel scale --global 4 --arg buf={file} --arg f32=2 --print 0 --save 0=out --save 0=out.npy"
        )
    };
    assert!(shell.ok(&line("raw")).starts_with("0 0 0 64 0 0 128 64 "));
    for file in ["little.npy", "BIG.NPY", "fortran.npy", "raw"] {
        let stdout = shell.ok(&line(file));
        assert_eq!(shell.files.read("out"), doubled.as_flattened());
        let saved = shell.files.read("out.npy");
        let (header, data) = saved.split_at(128);
        let header = String::from_utf8_lossy(header).replace(' ', "");
        assert_eq!(data, doubled.as_flattened());
        assert!(
            file == "raw"
                || (stdout == "2 4 6 8\n" && header.contains("'<f4'") && header.contains("(2,2")),
            "{header}"
        );
    }

    shell.files.write(
        "short.npy",
        npy("<f4", "(99999999999, 99999999999)", &[0; 4]),
    );
    shell
        .files
        .write("complex.npy", npy("<c8", "(1,)", &[0; 8]));
    shell.files.write("text.npy", "1,2,3");
    for (file, cause) in [
        ("short.npy", "truncated"),
        ("complex.npy", "'<c8'"),
        ("text.npy", "not a .npy file"),
        ("absent", "No such"),
    ] {
        shell.fails(&line(file), &["argument 0", file, cause]);
    }
}

fn stats_count_instructions() {
    let shell = bare_shell();
    shell.ok("run kernels.s --kernel scale --global 128 --arg buf:f32:128 --arg f32=1 --stats stats.json");
    let stats: serde_json::Value = serde_json::from_slice(&shell.files.read("stats.json")).unwrap();
    assert_eq!(
        [&stats["dispatches"], &stats["wave_instructions"]],
        [1, 2 * 9]
    );
    assert!(stats["seconds"].as_f64().unwrap() > 0.0);
}

fn checks_are_asked_for() {
    let shell = bare_shell();
    shell.ok(&format!("run kernels.s {SCALE} --check all"));
    shell.ok(&format!("run kernels.s --kernel unwaited {ARGUMENTS}"));
    shell.fails(
        &format!("run kernels.s --kernel unwaited {ARGUMENTS} --check all"),
        &["`unwaited`", "v_mov_b32_e32 v1, s2"],
    );
}

fn a_timeout_stops_an_endless_kernel() {
    bare_shell().fails(
        &format!("run kernels.s --kernel spin {ARGUMENTS} --timeout 0.1 --stats s.json"),
        &["`spin`", "time"],
    );
}

fn ctrl_c_stops_an_endless_kernel() {
    let shell = bare_shell();
    // Before the launch the signal simply ends the program, so wait longer until it arrives during
    // it.
    for delay in [50, 500, 5000] {
        let mut command = shell.command(&format!(
            "run kernels.s --kernel spin {ARGUMENTS} --timeout 60"
        ));
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let mut text = String::new();
        stderr.read_line(&mut text).unwrap();
        std::thread::sleep(Duration::from_millis(delay));
        run(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]));
        stderr.read_to_string(&mut text).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(2), "{text}");
        if text.contains("error: kernel `spin`") {
            return;
        }
    }
    panic!("the kernel was never reported");
}

fn instructions(listing: &str, comment: &str) -> Vec<String> {
    let lines = listing.lines().filter(|line| line.starts_with([' ', '\t']));
    lines
        .map(|line| line.split(comment).next().unwrap().trim().to_string())
        .collect()
}

fn disasm_shows_labels() {
    let shell = bare_shell();
    shell.ok("compile kernels.s --arch gfx900");
    let listing = shell.ok("disasm kernels.o --kernel spin");
    assert_eq!(instructions(&listing, ";"), ["s_nop 0", "s_branch .L104"]);
    assert!(
        listing.contains("\nspin:\n") && listing.contains("\n.L104:\n"),
        "{listing}"
    );
}

fn disasm_agrees_with_llvm_objdump() {
    let shell = Shell::new();
    shell.ok("build kernels.s --arch gfx900 -o k.hsaco");
    shell.ok("build kernels.s --arch gfx902,gfx900 -o k.hipfb");
    let theirs = instructions(
        &shell.judge(LLVM_OBJDUMP, "--disassemble-symbols=scale k.hsaco"),
        "//",
    );
    assert_eq!(
        instructions(
            &shell.ok("disasm k.hipfb --arch gfx900 --kernel scale"),
            ";"
        ),
        theirs[..9]
    );
}

/// Its text is made by several threads, in more batches than are held at once.
fn a_long_listing_keeps_its_order() {
    let function = |number: u32| {
        let line = |line| {
            format!(
                "v_add_f32 v{}, {:#x}, v{}\n",
                line % 256,
                1000 * number + line + 100,
                number % 256
            )
        };
        format!("f{number}:\n{}", String::from_iter((0..number).map(line)))
    };
    let shell = Shell::with_file("long.s", &String::from_iter((1..600).map(function)));
    shell.ok("compile long.s --arch gfx900");
    let theirs = instructions(&shell.judge(LLVM_OBJDUMP, "-d long.o"), "//");
    assert_eq!(theirs.len(), (1..600).sum::<usize>());
    assert!(instructions(&shell.ok("disasm long.o"), ";") == theirs);
}
