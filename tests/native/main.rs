//! The native compiler, judged by running its code: against the host, against LLVM's code, and against LLVM's tools.

mod behaviour;
mod calls;
mod errors;
mod features;
mod generator;
mod llvm_tests;
mod metadata;
mod operations;
mod optimiser;
mod random;
mod rocprim;
mod shapes;
mod text;

use std::ffi::OsStr;
use std::process::Command;

use wavekit_formats::{CodeObject, Metadata};
use wavekit_testkit::{Scratch, Suite};

fn main() {
    let mut suite = Suite::default();
    behaviour::add(&mut suite);
    calls::add(&mut suite);
    errors::add(&mut suite);
    features::add(&mut suite);
    llvm_tests::add(&mut suite);
    metadata::add(&mut suite);
    operations::add(&mut suite);
    optimiser::add(&mut suite);
    random::add(&mut suite);
    rocprim::add(&mut suite);
    text::add(&mut suite);
    suite.run();
}

/// A folder in which `wavekit` runs. Command lines are split at spaces.
#[derive(Default)]
struct Bench {
    files: Scratch,
}

impl Bench {
    /// With `ir` in `k.ll`.
    fn new(ir: &str) -> Bench {
        let bench = Bench::default();
        bench.files.write("k.ll", ir);
        bench
    }

    /// The standard output of a command that succeeds, or else its standard error. Only the LLVM back end gets a
    /// `PATH`, so all else is shown to need no other program.
    fn try_run(&self, line: &str) -> Result<String, String> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavekit"));
        if !line.contains("--backend llvm") && !line.contains(".cl ") {
            command.env("PATH", "").env("WAVEKIT_CLANG", OsStr::new("/nonexistent"));
        }
        let output = command.current_dir(self.files.folder()).args(line.split_whitespace()).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(matches!(output.status.code(), Some(0 | 1)), "wavekit {line}\n{stderr}");
        if output.status.success() { Ok(stdout) } else { Err(stderr) }
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        self.try_run(line).unwrap_or_else(|error| panic!("wavekit {line}\n{error}"))
    }

    /// Launches with every check on, and returns the numbers that `--print` shows.
    #[track_caller]
    fn launch(&self, line: &str) -> Vec<i64> {
        let printed = self.run(&format!("run {line} --device emu:gfx900 --check all --timeout 60"));
        printed.split_whitespace().map(|number| number.parse::<f64>().unwrap() as i64).collect()
    }

    /// Checks what kernel `k` of `k.ll` prints, unoptimised and optimised.
    #[track_caller]
    fn expect(&self, arguments: &str, expected: impl IntoIterator<Item = i64>) {
        let expected: Vec<i64> = expected.into_iter().collect();
        for level in ["-O0", "-O2"] {
            assert_eq!(self.launch(&format!("k.ll {level} --kernel k {arguments}")), expected, "at {level}");
        }
    }

    #[track_caller]
    fn emit(&self, kind: &str, flags: &str) -> String {
        self.run(&format!("compile k.ll --arch gfx900 --emit {kind} {flags} -o -"))
    }

    #[track_caller]
    fn metadata(&self, flags: &str) -> Metadata {
        self.run(&format!("build k.ll --arch gfx900 {flags} -o k.hsaco"));
        CodeObject::parse(&self.files.read("k.hsaco")).unwrap().metadata().unwrap().unwrap()
    }

    #[track_caller]
    fn judge(&self, judge: wavekit_testkit::Judge, line: &str) -> String {
        wavekit_testkit::run(judge.command().current_dir(self.files.folder()).args(line.split_whitespace()))
    }
}

/// A kernel `k` that stores the `i32` which `body` leaves in `%result` at `%out[%id]`. The body may add blocks.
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
    let (_, rest) =
        listing.split_once(&format!("\n{name}:\n")).unwrap_or_else(|| panic!("{name} is not in\n{listing}"));
    rest.split("\n\n").next().unwrap()
}
