//! What `trim` and `bundle --compress` write, loaded by AMD's runtimes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use wavekit_testkit::{
    HIP_5, HIP_6, HIP_HEADERS, HIPCC, LD_LLD, LIBROCRAND, ROCRAND, Scratch, Suite, Tool, run,
    tests, use_hip,
};

use crate::{WAVEKIT, printed, source};

const PATCHELF: Tool = Tool::program("patchelf");
const STRIP: Tool = Tool::program("strip");
const LLVM_STRIP: Tool = Tool::program("llvm-strip-19");

pub fn add(suite: &mut Suite) {
    let linkers = [
        ("GNU ld", ""),
        ("GNU ld without PIE", "-no-pie"),
        (
            "GNU ld with packed relocations",
            "-Wl,-z,pack-relative-relocs,-z,noseparate-code",
        ),
        (
            "lld",
            "-fuse-ld=lld -B/usr/lib/llvm-19/bin -Wl,--build-id=none",
        ),
    ];
    for (name, flags) in linkers {
        let judges = [HIPCC, HIP_5, LD_LLD, PATCHELF, STRIP, LLVM_STRIP];
        suite.test(
            format!("trimmed programs run ({name})"),
            &judges,
            move || trimmed_programs_run(flags),
        );
    }
    tests!(suite, [HIPCC, HIP_5]: trimmed_objects_and_archives_link);
    tests!(suite, [HIPCC, HIP_6, PATCHELF, STRIP]: hip_6_runs_compressed_programs);
    tests!(suite, [HIP_HEADERS, HIP_6]: hip_6_loads_our_compressed_bundle);
    tests!(suite, [HIPCC, HIP_5, ROCRAND, LIBROCRAND]: trimmed_rocrand_gives_its_sequences);
}

/// A folder with `two.o` and `three.o`, which have code for three targets, and `main.c`.
struct Project(Scratch);

impl Project {
    fn new() -> Project {
        static OBJECTS: OnceLock<[Vec<u8>; 2]> = OnceLock::new();
        let project = Project(Scratch::default());
        let compile = |defines: &str| {
            let flags = "-c -g -O1 -fPIC --offload-arch=gfx803 --offload-arch=gfx900 --offload-arch=gfx1030 -o out.o";
            run(project
                .command(HIPCC.path(), flags)
                .args(defines.split(' '))
                .arg(source("counter.hip")));
            project.0.read("out.o")
        };
        let [two, three] = OBJECTS
            .get_or_init(|| ["-DFACTOR=2 -DNAME=twice", "-DFACTOR=3 -DNAME=thrice"].map(compile));
        project.0.write("two.o", two);
        project.0.write("three.o", three);
        project.0.write(
            "main.c",
            "int report(void); int main(void) { return report(); }",
        );
        project
    }

    fn command(&self, program: impl Into<PathBuf>, words: &str) -> Command {
        let mut command = Command::new(program.into());
        command
            .current_dir(self.0.folder())
            .args(words.split_whitespace());
        command
    }

    fn run(&self, program: impl Into<PathBuf>, words: &str) -> String {
        run(&mut self.command(program, words))
    }

    fn link(&self, words: &str) {
        self.run("cc", &format!("{words} -lamdhip64 -lstdc++"));
    }

    #[track_caller]
    fn exec(&self, hip: Tool, words: &str) -> String {
        printed(
            use_hip(
                &mut self.command(WAVEKIT, &format!("exec -- {words}")),
                hip,
                &self.0,
            )
            .output()
            .unwrap(),
        )
    }

    /// Checks that the file shrinks, and that a second trim changes nothing.
    #[track_caller]
    fn trim(&self, file: &str, flags: &str) {
        self.run(WAVEKIT, &format!("trim {file} {flags} -o once"));
        self.run(WAVEKIT, &format!("trim once {flags} -o twice"));
        assert!(self.0.read("once") == self.0.read("twice"));
        assert!(self.0.read("once").len() + 4096 <= self.0.read(file).len());
        std::fs::rename(self.0.path("once"), self.0.path(file)).unwrap();
    }
}

fn trimmed_programs_run(flags: &str) {
    let project = Project::new();
    project.link(&format!("{flags} main.c two.o three.o -o program"));
    project.link(&format!("{flags} -shared two.o three.o -o libcounter.so"));
    project.link("main.c -L. -lcounter -Wl,-rpath,$ORIGIN -o user");
    for (file, program) in [("program", "./program"), ("libcounter.so", "./user")] {
        project.trim(file, "--arch gfx900,gfx1030");
        project.trim(file, "--arch gfx900 --strip-debug");
        assert_eq!(project.exec(HIP_5, program), "42\n");
        let trimmed = project.0.read(file);
        let rpath = format!("--set-rpath /{}", "long".repeat(100));
        for tools in [
            &[(STRIP, ""), (PATCHELF, &*rpath)][..],
            &[(PATCHELF, &rpath)],
            &[(LLVM_STRIP, "")],
        ] {
            for (tool, words) in tools {
                let output = project
                    .command(tool.path(), words)
                    .arg(file)
                    .output()
                    .unwrap();
                assert_eq!(
                    (
                        output.status.code(),
                        &*String::from_utf8_lossy(&output.stderr)
                    ),
                    (Some(0), "")
                );
            }
            assert_eq!(
                project.exec(HIP_5, program),
                "42\n",
                "{file} after {tools:?}"
            );
            assert!(project.0.read(file).len() < trimmed.len() + 16384);
            project.0.write(file, &trimmed);
        }
    }
}

fn trimmed_objects_and_archives_link() {
    let project = Project::new();
    project.run("ld", "-r two.o three.o -o both.o");
    project.run("ar", "rcs libcounter.a two.o three.o");
    for file in ["both.o", "libcounter.a"] {
        project.trim(file, "--arch gfx900 --strip-debug");
        project.link(&format!("main.c {file} -o program"));
        assert_eq!(project.exec(HIP_5, "./program"), "42\n");
    }
}

fn hip_6_runs_compressed_programs() {
    let project = Project::new();
    project.link("main.c two.o three.o -o program");
    // A file that patchelf has been over can be trimmed as well.
    project.run(PATCHELF.path(), "--set-rpath /somewhere/else program");
    project.trim("program", "--compress");
    project.trim("program", "--arch gfx900 --strip-debug");
    project.run(STRIP.path(), "program");
    assert!(
        project
            .run(WAVEKIT, "inspect program")
            .contains("2 compressed bundles, 2 code objects, 1 target")
    );
    assert_eq!(project.exec(HIP_6, "./program"), "42\n");
}

fn hip_6_loads_our_compressed_bundle() {
    let project = Project(Scratch::default());
    project
        .0
        .write("kernels.s", include_str!("../cli/kernels.s"));
    project.run(
        WAVEKIT,
        "build kernels.s --arch gfx902,gfx900 --compress -o k.hipfb",
    );
    run(project
        .command("cc", "-D__HIP_PLATFORM_AMD__ -o module")
        .arg(source("module.c"))
        .arg("-lamdhip64"));
    assert_eq!(project.exec(HIP_6, "./module k.hipfb"), "2.5 5 7.5 10\n");
}

fn trimmed_rocrand_gives_its_sequences() {
    let project = Project(Scratch::default());
    let program: &Path = &crate::random(HIP_5);
    let library = LIBROCRAND.path();
    run(project
        .command(WAVEKIT, "trim --arch gfx900 -o librocrand.so.1")
        .arg(&library));
    assert!(project.0.read("librocrand.so.1").len() < 15_200_000);
    let exec = |folder: &Path| {
        run(project
            .command(WAVEKIT, "exec --")
            .arg(program)
            .env("LD_LIBRARY_PATH", folder))
    };
    let numbers = exec(project.0.folder());
    assert!(
        numbers.contains("wrong 0") && numbers == exec(library.parent().unwrap()),
        "{numbers}"
    );
    let listing = run(project
        .command("ldd", "")
        .arg(program)
        .env("LD_LIBRARY_PATH", project.0.folder()));
    assert!(
        listing.contains(project.0.path("librocrand.so.1").to_str().unwrap()),
        "{listing}"
    );
}
