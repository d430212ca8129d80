//! Kernels with ordinary bugs, which the checks must find, beside correct ones in common idioms, about
//! which they must be silent. They are run from source, as a user would.
//!
//! A case is a kernel in a file of `wrong` or `right`, with comments such as these:
//!
//! ```text
//! // run: --global 64 --local 64 --arg buf:i32:4     flags for `wavekit run`; this starts a case
//! // on: gfx942                                      its only processor or back end, if it has one
//! // also: uninit                                    a further kind that the marked lines may give
//! // prints: 16 16 16 16                             what `--print 0` must give, if that matters
//! kernel void count(global int *bins) {
//!     bins[get_global_id(0) % 4]++;  // bug: race
//! }
//! ```
//!
//! Each marked line must be part of a finding of that kind, and each finding must be about such a line.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use wavekit_testkit::{CLANG, DEVICE_LIBS, HIP_HEADERS, Scratch, Suite, Tool, repository};

const VARIANTS: [(&str, &str); 3] = [
    ("gfx942", "llvm"),
    ("gfx1100", "llvm"),
    ("gfx1100", "native"),
];

#[derive(Clone, Default)]
struct Case {
    kernel: String,
    flags: String,
    only_on: Option<String>,
    also: Option<String>,
    prints: Option<String>,
    /// The number of each marked line, and its kind.
    bugs: Vec<(u64, String)>,
}

fn main() {
    let mut suite = Suite::default();
    for folder in ["wrong", "right"] {
        let files = std::fs::read_dir(repository().join("tests/bugs").join(folder)).unwrap();
        let mut paths = Vec::from_iter(files.map(|entry| entry.unwrap().path()));
        paths.sort();
        // Variants of one file are far apart, so that two threads do not prepare the same headers.
        for (processor, backend) in VARIANTS {
            for path in paths.clone() {
                let name = format!(
                    "{folder}/{} ({processor}, {backend})",
                    path.file_name().unwrap().display()
                );
                suite.test(name, judges(&path), move || {
                    check_file(&path, folder == "wrong", processor, backend)
                });
            }
        }
    }
    suite.run();
}

fn judges(path: &Path) -> &'static [Tool] {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("hip") => &[CLANG, DEVICE_LIBS, HIP_HEADERS],
        _ => &[CLANG, DEVICE_LIBS],
    }
}

fn cases(text: &str) -> Vec<Case> {
    let mut cases: Vec<Case> = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(flags) = line.strip_prefix("// run: ") {
            cases.push(Case {
                flags: flags.to_owned(),
                ..Case::default()
            });
        }
        let Some(case) = cases.last_mut() else {
            continue;
        };
        if let Some(name) = line.strip_prefix("// on: ") {
            case.only_on = Some(name.to_owned());
        } else if let Some(kind) = line.strip_prefix("// also: ") {
            case.also = Some(kind.to_owned());
        } else if let Some(output) = line.strip_prefix("// prints: ") {
            case.prints = Some(output.to_owned());
        } else if let Some((_, kind)) = line.split_once("// bug: ") {
            case.bugs.push((number, kind.to_owned()));
        } else if case.kernel.is_empty()
            && ["kernel ", "extern \"C\" ", "define "]
                .iter()
                .any(|start| line.starts_with(start))
        {
            let (declaration, _) = line.split_once('(').unwrap();
            case.kernel = declaration.rsplit([' ', '@']).next().unwrap().to_owned();
        }
    }
    cases
}

fn check_file(path: &Path, has_bugs: bool, processor: &str, backend: &str) {
    let cases = cases(&std::fs::read_to_string(path).unwrap());
    assert!(!cases.is_empty(), "there is no line `// run:`");
    let mut failures = String::new();
    for case in cases {
        assert_eq!(
            !case.bugs.is_empty(),
            has_bugs,
            "`{}` is in the wrong folder",
            case.kernel
        );
        if case
            .only_on
            .as_deref()
            .is_none_or(|name| [processor, backend].contains(&name))
            && let Err(why) = check(path, &case, processor, backend)
        {
            failures += &format!("\n== `{}`: {why}", case.kernel);
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

fn check(path: &Path, case: &Case, processor: &str, backend: &str) -> Result<(), String> {
    let files = Scratch::default();
    let report = files.path("findings.json");
    let flags = format!(
        "-g --check all --timeout 120 --device emu:{processor} --backend {backend} {}",
        case.flags
    );
    let output = Command::new(env!("CARGO_BIN_EXE_wavekit"))
        .env("WAVEKIT_CLANG", CLANG.path())
        .current_dir(path.parent().unwrap())
        .arg("run")
        .arg(path.file_name().unwrap())
        .args(["--kernel", &case.kernel, "--findings-json"])
        .arg(&report)
        .args(case.prints.iter().flat_map(|_| ["--print", "0"]))
        .args(flags.split_whitespace())
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stderr);
    let fail = |why: String| Err(format!("{why}\n{text}"));
    let Ok(report) = std::fs::read(report) else {
        return fail("it did not run".to_owned());
    };
    let report: Value = serde_json::from_slice(&report).unwrap();
    let findings = report["findings"].as_array().unwrap();
    let file = path.file_name().unwrap().to_str().unwrap();
    // The native back end does not record inlined calls, so a line may be one of HIP's headers.
    let has_lines = backend == "llvm" || !file.ends_with(".hip");
    let is_about = |finding: &Value, line: u64, kind: &str| {
        let stacks = ["site", "other_site"].map(|site| finding[site]["stack"].as_array());
        let mut frames = stacks.into_iter().flatten().flatten();
        finding["check"] == kind
            && (!has_lines || frames.any(|frame| frame["file"] == file && frame["line"] == line))
    };
    for (line, kind) in &case.bugs {
        if !findings
            .iter()
            .any(|finding| is_about(finding, *line, kind))
        {
            return fail(format!("no finding of `{kind}` is about line {line}"));
        }
    }
    let is_expected = |finding: &Value| {
        case.bugs.iter().any(|(line, kind)| {
            [kind]
                .into_iter()
                .chain(&case.also)
                .any(|kind| is_about(finding, *line, kind))
        })
    };
    if !findings.iter().all(is_expected) {
        return fail("there is a false alarm".to_owned());
    }
    if output.status.success() != case.bugs.is_empty() || text.contains("warning") {
        return fail(format!("it ended with {}", output.status));
    }
    let printed = String::from_utf8_lossy(&output.stdout);
    match &case.prints {
        Some(expected) if printed.trim_end() != expected => fail(format!("it printed {printed}")),
        _ => Ok(()),
    }
}
