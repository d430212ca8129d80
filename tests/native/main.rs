//! The native compiler, judged by running its code: against the host, against LLVM's code, and
//! against LLVM's tools.

mod atomics;
mod behaviour;
mod beside_llc;
mod bitcode;
mod calls;
mod errors;
mod features;
mod generations;
mod generator;
mod hardware;
mod llvm_tests;
mod loop_generator;
mod metadata;
mod operations;
mod optimiser;
mod passes;
mod random;
mod rocprim;
mod shapes;
mod text;

use std::any::type_name;
use std::ffi::OsStr;
use std::process::Command;
use std::str::FromStr;

use wavekit_formats::{CodeObject, Metadata};
use wavekit_testkit::{LLC, LLC_22, Scratch, Suite, Tool};

fn main() {
    let mut suite = Suite::default();
    atomics::add(&mut suite);
    behaviour::add(&mut suite);
    beside_llc::add(&mut suite);
    bitcode::add(&mut suite);
    calls::add(&mut suite);
    errors::add(&mut suite);
    features::add(&mut suite);
    generations::add(&mut suite);
    hardware::add(&mut suite);
    llvm_tests::add(&mut suite);
    metadata::add(&mut suite);
    operations::add(&mut suite);
    optimiser::add(&mut suite);
    passes::add(&mut suite);
    random::add(&mut suite);
    rocprim::add(&mut suite);
    text::add(&mut suite);
    suite.run();
}

/// A processor for each way in which the compiler's code differs.
const GENERATIONS: [&str; 12] = [
    "gfx600", "gfx700", "gfx802", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010",
    "gfx1030", "gfx1100", "gfx1200",
];

/// Those that know the processor, the oldest first.
fn llcs_for(processor: &str) -> &'static [Tool] {
    if processor == "gfx950" {
        &[LLC_22]
    } else {
        &[LLC, LLC_22]
    }
}

/// Adds a test once for each of `GENERATIONS`.
fn on_each_generation(suite: &mut Suite, name: &str, judges: &[Tool], test: fn(&'static str)) {
    GENERATIONS.into_iter().for_each(|processor| {
        suite.test(format!("{name} on {processor}"), judges, move || {
            test(processor)
        })
    });
}

/// A folder in which `wavekit` runs. Command lines are split at spaces.
#[derive(Default)]
struct Workspace {
    files: Scratch,
    /// What `$ARCH` stands for in command lines, if not gfx900.
    processor: Option<&'static str>,
}

impl Workspace {
    /// With `ir` in `k.ll`.
    fn new(ir: &str) -> Workspace {
        let workspace = Workspace::default();
        workspace.files.write("k.ll", ir);
        workspace
    }

    fn on(self, processor: &'static str) -> Workspace {
        Workspace {
            processor: Some(processor),
            ..self
        }
    }

    /// Takes the processor that clang made `k.ll` for out of it, so that it compiles for any.
    fn forget_processor(&self) {
        let ir = String::from_utf8(self.files.read("k.ll")).unwrap();
        self.files
            .write("k.ll", ir.replace("\"target-cpu\"=\"gfx900\"", ""));
    }

    fn for_processor(&self, line: &str) -> String {
        line.replace("$ARCH", self.processor.unwrap_or("gfx900"))
    }

    /// The standard output of a command that succeeds, or else all that it printed. Only the LLVM
    /// back end gets a `PATH`, so all else is shown to need no other program.
    fn try_run(&self, line: &str) -> Result<String, String> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavekit"));
        let line = self.for_processor(line);
        if !line.contains("--backend llvm") && !line.contains(".cl ") {
            command
                .env("PATH", "")
                .env("WAVEKIT_CLANG", OsStr::new("/nonexistent"));
        }
        let output = command
            .current_dir(self.files.folder())
            .args(line.split_whitespace())
            .output()
            .unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(
            matches!(output.status.code(), Some(0 | 1)),
            "wavekit {line}\n{stderr}"
        );
        if output.status.success() {
            Ok(stdout)
        } else {
            Err(stdout + &stderr)
        }
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        self.try_run(line)
            .unwrap_or_else(|error| panic!("wavekit {}\n{error}", self.for_processor(line)))
    }

    /// Launches with every check on, and returns the numbers that `--print` shows.
    #[track_caller]
    fn launch_for<T: FromStr>(&self, line: &str) -> Vec<T> {
        let printed = self.run(&format!(
            "run {line} --device emu:$ARCH --check all --timeout 60"
        ));
        let parse = |word: &str| {
            word.parse()
                .unwrap_or_else(|_| panic!("{word} is no {}", type_name::<T>()))
        };
        printed.split_whitespace().map(parse).collect()
    }

    /// The same for whole numbers. A fraction fails the test.
    #[track_caller]
    fn launch(&self, line: &str) -> Vec<i64> {
        self.launch_for(line)
    }

    /// Like `expect_here`, on each generation.
    #[track_caller]
    fn expect(&self, arguments: &str, expected: impl IntoIterator<Item = i64>) {
        self.expect_from(GENERATIONS[0], arguments, expected);
    }

    /// The same from the generation `first` on. Those before it must refuse by name what they lack.
    #[track_caller]
    fn expect_from(&self, first: &str, arguments: &str, expected: impl IntoIterator<Item = i64>) {
        let expected: Vec<i64> = expected.into_iter().collect();
        let ir = String::from_utf8(self.files.read("k.ll")).unwrap();
        let (lacking, able) =
            GENERATIONS.split_at(GENERATIONS.iter().position(|&name| name == first).unwrap());
        for processor in lacking {
            let error = Workspace::new(&ir)
                .on(processor)
                .try_run("compile k.ll -O0 --arch $ARCH -o k.o")
                .unwrap_err();
            assert!(
                error.contains(&format!("which {processor} lacks")),
                "{error}"
            );
        }
        for processor in able {
            Workspace::new(&ir)
                .on(processor)
                .expect_here(arguments, expected.iter().copied());
        }
    }

    /// Checks what kernel `k` of `k.ll` prints, unoptimised and optimised, and that its code has no
    /// hazard on any path.
    #[track_caller]
    fn expect_here(&self, arguments: &str, expected: impl IntoIterator<Item = i64>) {
        let expected: Vec<i64> = expected.into_iter().collect();
        for level in ["-O0", "-O2"] {
            self.run(&format!("build k.ll {level} --arch $ARCH -o checked.hsaco"));
            self.run("check checked.hsaco --arch $ARCH");
            let found = self.launch(&format!("checked.hsaco --kernel k {arguments}"));
            assert_eq!(found, expected, "at {level} on {:?}", self.processor);
        }
    }

    #[track_caller]
    fn emit(&self, kind: &str, flags: &str) -> String {
        self.run(&format!(
            "compile k.ll --arch $ARCH --emit {kind} {flags} -o -"
        ))
    }

    #[track_caller]
    fn metadata(&self, flags: &str) -> Metadata {
        self.run(&format!("build k.ll --arch $ARCH {flags} -o k.hsaco"));
        CodeObject::parse(&self.files.read("k.hsaco"))
            .unwrap()
            .metadata()
            .unwrap()
            .unwrap()
    }

    #[track_caller]
    fn judge(&self, judge: Tool, line: &str) -> String {
        let line = self.for_processor(line);
        wavekit_testkit::run(
            judge
                .command()
                .current_dir(self.files.folder())
                .args(line.split_whitespace()),
        )
    }
}

/// A kernel `k` that stores the `i32` which `body` leaves in `%result` at `%out[%id]`. The body may
/// add blocks.
fn kernel(parameters: &str, body: &str) -> String {
    format!(
        "declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %out{parameters}) {{
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
{body}
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %slot
  ret void
}}
"
    )
}

/// The launch of such a kernel over a wave and a part of one.
const LAUNCH: &str = "--global 70 --local 70 --print 0 --arg buf:i32:70";
const IDS: std::ops::Range<i64> = 0..70;

/// The assembly of one function.
fn code_of<'a>(listing: &'a str, name: &str) -> &'a str {
    let (_, rest) = listing
        .split_once(&format!("\n{name}:\n"))
        .unwrap_or_else(|| panic!("{name} is not in\n{listing}"));
    rest.split("\n\n").next().unwrap()
}
