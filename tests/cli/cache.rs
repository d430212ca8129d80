//! The build cache: when clang runs again, and when it need not.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use wavekit_testkit::{CLANG, DEVICE_LIBS, HIP_HEADERS, Suite, tests};

use crate::Shell;

pub fn add(suite: &mut Suite) {
    tests!(suite, [CLANG, DEVICE_LIBS]:
        all_that_can_change_the_output_is_noticed,
        a_damaged_entry_is_made_again,
        the_cache_stays_within_its_size,
        builds_share_the_cache_safely,
    );
    tests!(suite, [CLANG]: large_ir_is_kept_without_clang);
    tests!(suite, [CLANG, DEVICE_LIBS, HIP_HEADERS]: precompiled_headers_change_nothing);
}

/// A folder with a cache of its own, and a clang that counts its runs.
struct Project(Shell);

impl Project {
    fn new() -> Project {
        let shell = Shell::with_file(
            "k.cl",
            "#include \"value.h\"\nkernel void k(global int *out) { *out = VALUE; }",
        );
        for folder in ["early", "late", "tools"] {
            fs::create_dir(shell.files.path(folder)).unwrap();
        }
        shell.files.write("late/value.h", "#define VALUE 1");
        let project = Project(shell);
        let clang = project.write_clang("");
        Project(
            project
                .0
                .with("WAVEKIT_CLANG", clang)
                .with("WAVEKIT_CACHE", "cache"),
        )
    }

    fn write_clang(&self, flags: &str) -> PathBuf {
        let script = format!(
            "#!/bin/sh\necho >> tools/runs\nexec {} \"$@\" {flags}\n",
            CLANG.path().display()
        );
        let path = self.0.files.write("tools/clang-19", script);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// What the kernel computes, and whether clang ran.
    fn build(&self, flags: &str) -> (i32, bool) {
        self.0.files.write("tools/runs", "");
        let value = self.0.ok(&format!(
            "run k.cl -Iearly -Ilate --global 1 --arg buf:i32:1 --print 0 {flags}"
        ));
        (
            value.trim().parse().unwrap(),
            !self.0.files.read("tools/runs").is_empty(),
        )
    }

    fn entries(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(self.0.files.path("cache")).unwrap();
        files
            .map(|file| file.unwrap().path())
            .filter(|path| path.extension().is_some())
            .collect()
    }
}

fn all_that_can_change_the_output_is_noticed() {
    let project = Project::new();
    let write = |name: &str, text: &str| _ = project.0.files.write(name, text);
    let changes_to = |value: i32, flags: &str| {
        assert_eq!(
            [project.build(flags), project.build(flags)],
            [(value, true), (value, false)]
        );
    };
    changes_to(1, "");
    write("late/value.h", "#define VALUE 1");
    write("unrelated.h", "");
    assert_eq!(project.build(""), (1, false));

    write("late/value.h", "#define VALUE 2");
    changes_to(2, "");
    write("early/value.h", "#define VALUE 3");
    changes_to(3, "");
    write(
        "value.h",
        "#if __has_include(<deep/er.h>)\n#define VALUE 5\n#elif !defined VALUE\n#define VALUE 4\n#endif",
    );
    changes_to(4, "");
    fs::create_dir(project.0.files.path("late/deep")).unwrap();
    write("late/deep/er.h", "");
    changes_to(5, "");
    fs::remove_file(project.0.files.path("late/deep/er.h")).unwrap();
    changes_to(4, "");
    changes_to(6, "-DVALUE=6");
    project.write_clang("-DVALUE=7");
    changes_to(7, "");

    write("value.h", "#undef VALUE\n#define VALUE sizeof __TIME__");
    assert_eq!([project.build(""), project.build("")], [(9, true); 2]);
    let by_macro = "#define HEADER(name) <name.h>\n#if __has_include(HEADER(new))\n#undef VALUE\n#define VALUE 8\n#endif";
    write("value.h", by_macro);
    assert_eq!(project.build("").0, 7);
    write("late/new.h", "");
    assert_eq!(project.build("").0, 8);
    write("value.h", "");
    let off = Project(project.0.with("WAVEKIT_CACHE", "off"));
    assert_eq!([off.build(""), off.build("")], [(7, true); 2]);
    assert!(!off.0.files.path("off").exists());
}

fn a_damaged_entry_is_made_again() {
    let project = Project::new();
    project.build("");
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.clear(),
        |bytes| bytes.truncate(bytes.len() - 1),
        |bytes| {
            let code = bytes
                .windows(4)
                .position(|start| start == b"\x7fELF")
                .unwrap();
            bytes[code + 300] ^= 1;
        },
    ];
    for damage in damages {
        for path in project.entries() {
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(
            [project.build(""), project.build("")],
            [(1, true), (1, false)]
        );
    }
    let unusable = Project(project.0.with("WAVEKIT_CACHE", "k.cl"));
    assert_eq!(unusable.build(""), (1, true));
}

fn the_cache_stays_within_its_size() {
    let project = Project(Project::new().0.with("WAVEKIT_CACHE_SIZE", "1"));
    project.0.files.write(
        "late/value.h",
        "constant int table[50000] = {NUMBER};\n#define VALUE table[*out]",
    );
    project.build("-DNUMBER=1");
    let own = project.0.files.write("cache/the user's own", "");
    for number in 2..9 {
        project.build(&format!("-DNUMBER={number}"));
        // The one that is in use is the last to go.
        assert_eq!(project.build("-DNUMBER=1"), (1, false));
        let bytes: u64 = project
            .entries()
            .iter()
            .map(|path| path.metadata().unwrap().len())
            .sum();
        assert!(bytes <= 1_000_000, "{bytes}");
    }
    assert_eq!(project.build("-DNUMBER=2"), (2, true));
    assert!(own.exists());
    let wrong = project.0.with("WAVEKIT_CACHE_SIZE", "much");
    wrong.fails(
        "compile k.cl --arch gfx900",
        &["WAVEKIT_CACHE_SIZE is `much`"],
    );
}

fn builds_share_the_cache_safely() {
    let project = Project::new();
    project.0.files.write("late/value.h", "");
    std::thread::scope(|scope| {
        for value in [1, 2, 1, 2, 1, 2] {
            let project = &project;
            scope.spawn(move || assert_eq!(project.build(&format!("-DVALUE={value}")).0, value));
        }
    });
}

fn large_ir_is_kept_without_clang() {
    let project = Project::new();
    let comments = "; So that it is large.\n".repeat(5000);
    for (value, flags, entries) in [(1, "", 1), (1, "", 1), (2, "", 2), (2, "-O0", 3)] {
        let kernel = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out) {{ store i32 {value}, ptr addrspace(1) %out ret void }}"
        );
        project.0.files.write("k.ll", format!("{comments}{kernel}"));
        let printed = project.0.ok(&format!(
            "run k.ll --global 1 --arg buf:i32:1 --print 0 {flags}"
        ));
        assert_eq!(
            (printed, project.entries().len()),
            (format!("{value}\n"), entries)
        );
    }
}

fn precompiled_headers_change_nothing() {
    let project = Project::new();
    let shell = &project.0;
    let same_as_without = || {
        let line = "compile k.hip -Iearly -g --arch gfx900 --emit ir";
        let with = shell.ends_with(0, line);
        let without = shell
            .command(line)
            .env("WAVEKIT_CACHE", "off")
            .output()
            .unwrap();
        assert_eq!(with[1], String::from_utf8_lossy(&without.stderr));
        let code = |ir: &str| {
            ir.lines()
                .filter(|line| line.contains(" store "))
                .map(|line| line.split(", !").next().unwrap().to_owned())
                .collect::<Vec<_>>()
        };
        assert_eq!(
            code(&with[0]),
            code(&String::from_utf8_lossy(&without.stdout))
        );
        with[0].clone()
    };
    let source = |body: &str| {
        format!(
            "\u{feff}// A\r\n#include <climits>\r\n#include <hip/hip_runtime.h>\r\n__global__ void k(int *out) {{ {body}; }}\r\n"
        )
    };
    shell
        .files
        .write("k.hip", source("*out = __LINE__ + CHAR_BIT; *out == 1"));
    assert!(same_as_without().contains("store i32 12,"));
    let largest = project
        .entries()
        .into_iter()
        .max_by_key(|path| path.metadata().unwrap().len())
        .unwrap();
    let mut headers = fs::read(&largest).unwrap();
    assert!(headers.starts_with(b"CPCH"));

    headers[5000..100_000].fill(0);
    fs::write(largest, headers).unwrap();
    shell.files.write("k.hip", source("*out = 2 * CHAR_BIT"));
    assert!(same_as_without().contains("store i32 16,"));

    shell.files.write(
        "early/climits",
        "#include_next <climits>\n#undef CHAR_BIT\n#define CHAR_BIT 9\n",
    );
    assert!(same_as_without().contains("store i32 18,"));
}
