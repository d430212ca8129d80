//! A test for each file in this folder. It runs one pass, and checks the text that it leaves.
//!
//! ```text
//! ; run: licm gfx900          the pass, the processor, and `kernel` if the LIR is a kernel's
//! ; check: block0             this must be found, after the last match,
//! ; nextln: Mul %0, %1        this on the line after it,
//! ; not: Mul                  and this nowhere before the next match
//! ```
//!
//! The rest of the file is one function of LIR (`.lir`), or a module of LLVM IR (`.ll`). Before the
//! pass only the required ones run. If a pass refuses the input, the checks see the error.
//!
//! A pattern matches whole words, so `v_add_f32` does not match `v_add_f32_e32`.
//! `$(sum=%\d+)` matches a regular expression and names what it found, and `$sum` then matches that
//! again. The `filecheck` crate has the rest.
//!
//! The same checks must fail when the pass is skipped. A failure shows the text that was checked.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use filecheck::{CheckerBuilder, NO_VARIABLES};
use wavekit_compiler::{Options, PassRunner, Source, compile_with, passes, reprint_lir, show_pass};
use wavekit_testkit::{DEVICE_LIBS, Suite, repository};

fn main() {
    let mut suite = Suite::default();
    let files: Vec<TestFile> = files_in(&repository().join("compiler/tests/passes"))
        .iter()
        .map(|path| TestFile::read(path))
        .collect();
    let tested: Vec<String> = files.iter().map(|file| file.pass.clone()).collect();
    for file in files {
        let judges = if file.text.contains("@__ocml_") {
            &[DEVICE_LIBS][..]
        } else {
            &[]
        };
        suite.test(file.name.clone(), judges, move || file.run());
    }
    suite.test("every pass has a file", &[], move || {
        let untested: Vec<&str> = passes()
            .map(|pass| pass.name)
            .filter(|name| !tested.iter().any(|pass| pass == name))
            .collect();
        assert!(
            untested.is_empty(),
            "compiler/tests/passes has no file for {untested:?}"
        );
    });
    suite.test("printed LIR parses", &[], printed_lir_parses);
    suite.run();
}

/// The files of LIR and of LLVM IR.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths
        .filter(|path| {
            path.extension()
                .is_some_and(|kind| kind == "lir" || kind == "ll")
        })
        .collect();
    paths.sort();
    paths
}

struct TestFile {
    name: String,
    text: String,
    pass: String,
    processor: String,
    is_kernel: bool,
}

impl TestFile {
    fn read(path: &Path) -> TestFile {
        let name = path.file_name().unwrap().to_string_lossy().into_owned();
        let text = std::fs::read_to_string(path).unwrap();
        let line = text
            .lines()
            .find_map(|line| line.strip_prefix("; run:"))
            .unwrap_or_default();
        let (pass, processor, is_kernel) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            [pass, processor] => (pass.to_owned(), processor.to_owned(), false),
            [pass, processor, "kernel"] => (pass.to_owned(), processor.to_owned(), true),
            _ => panic!("{name} needs a line like `; run: licm gfx900`"),
        };
        TestFile {
            name,
            text,
            pass,
            processor,
            is_kernel,
        }
    }

    fn output(&self, skips: bool) -> String {
        let options = Options::new(self.processor.parse().unwrap());
        let convention = if self.is_kernel { "amdgpu_kernel" } else { "" };
        let empty = format!("define {convention} void @test() {{\n  ret void\n}}");
        let (module, lir) = if self.name.ends_with(".lir") {
            (&empty, Some(&*self.text))
        } else {
            (&self.text, None)
        };
        show_pass(module, lir, &options, &self.pass, skips)
            .unwrap_or_else(|error| format!("error: {error}"))
    }

    fn run(&self) {
        let checker = CheckerBuilder::new().text(&self.text).unwrap().finish();
        let (matches, report) = checker.explain(&self.output(false), NO_VARIABLES).unwrap();
        assert!(matches, "\n{report}");
        let (matches, report) = checker.explain(&self.output(true), NO_VARIABLES).unwrap();
        assert!(
            !matches,
            "the checks also hold without `{}`:\n{report}",
            self.pass
        );
    }
}

fn printed_lir_parses() {
    let mut paths = files_in(&repository().join("tests/native/faults"));
    paths.extend(
        ["tests/native/everything.ll", "samples/life/life.ll"].map(|path| repository().join(path)),
    );
    let texts = Mutex::new(Vec::new());
    let print = |text: &str| texts.lock().unwrap().push(text.to_owned());
    for path in paths {
        let mut runner = PassRunner::default();
        for pass in ["lower", "simplify", "schedule"] {
            runner.print_after(pass, &print).unwrap();
        }
        let source = Source::read(&path).unwrap();
        compile_with(&source, &Options::new("gfx1100".parse().unwrap()), &runner).ok();
    }
    let texts = texts.into_inner().unwrap();
    assert!(texts.len() > 20);
    for text in texts {
        let without_comments = text
            .lines()
            .skip(1)
            .map(|line| line.split("  ; ").next().unwrap().to_owned() + "\n");
        assert_eq!(
            reprint_lir(&text).unwrap(),
            without_comments.collect::<String>()
        );
    }
}
