//! What `exec` offers to continuous integration: filters, files, the host's stacks and leaks.

use std::path::{Path, PathBuf};
use std::process::Output;

use serde_json::Value;
use wavekit_testkit::{Scratch, Tool};

use crate::{GFX900, build, exec, exec_with, printed};

const SOURCE: &str = include_str!("mistakes.hip");

fn mistakes(hip: Tool) -> PathBuf {
    build(hip, "mistakes.hip", &[GFX900, "-g"])
}

/// Of the first line of `mistakes.hip` with this text.
fn line_with(text: &str) -> usize {
    1 + SOURCE.lines().position(|line| line.contains(text)).unwrap()
}

fn json(files: &Scratch, name: &str) -> Value {
    serde_json::from_slice(&files.read(name)).unwrap()
}

pub fn findings(hip: Tool, flags: &str, program: &Path, argument: &str) -> (Output, Vec<Value>) {
    let files = Scratch::default();
    let flags = format!("{flags} --findings-json {}", files.path("f.json").display());
    let output = exec(hip, &flags, program, argument);
    (
        output,
        json(&files, "f.json")["findings"]
            .as_array()
            .unwrap()
            .clone(),
    )
}

pub fn the_host_stacks_are_shown(hip: Tool) {
    let (output, found) = findings(hip, "--check bounds", &mistakes(hip), "freed");
    let text = String::from_utf8_lossy(&output.stderr);
    for (member, words, code) in [
        ("host_stack", "launched by", "add<<<"),
        (
            "allocation_stack",
            "the buffer was allocated by",
            "hipMalloc(&terms",
        ),
        ("free_stack", "the buffer was freed by", "hipFree(terms)"),
    ] {
        let outermost = found[0]["site"][member].as_array().unwrap().last().unwrap();
        assert_eq!(outermost["function"], "main", "{text}");
        assert_eq!(outermost["line"], line_with(code), "{text}");
        let place = format!("mistakes.hip:{}\n", line_with(code));
        assert!(
            text.find(words)
                .is_some_and(|at| text[at..].contains(&place)),
            "{text}"
        );
    }
}

pub fn leaks_are_found_on_request(hip: Tool) {
    let program = build(hip, "leaks.hip", &[GFX900, "-g"]);
    printed(exec(hip, "--check all", &program, ""));
    let (output, found) = findings(hip, "--check leaks", &program, "");
    let text = String::from_utf8_lossy(&output.stderr);
    let marked = (1..)
        .zip(include_str!("leaks.hip").lines())
        .filter_map(|(number, line)| {
            let (_, amount) = line.split_once("// leaks ")?;
            Some(format!("{number}: {amount}"))
        });
    let mut reported = Vec::from_iter(found.iter().map(|leak| {
        let site = &leak["site"];
        let frames = site["stack"].as_array().or(site["host_stack"].as_array());
        let own = frames
            .unwrap()
            .iter()
            .find(|frame| frame["file"].to_string().contains("leaks.hip"));
        let message = leak["message"].as_str().unwrap();
        format!(
            "{}: {} times: {message}",
            own.unwrap()["line"],
            leak["count"]
        )
    }));
    reported.sort();
    assert_eq!(reported, Vec::from_iter(marked), "{text}");
    assert_eq!(output.status.code(), Some(1));
}

pub fn kernels_are_chosen_and_ignored(hip: Tool) {
    let files = Scratch::default();
    let rules = files.write(
        "rules",
        "\u{feff}# Not ours.\r\nignore-library mistakes\r\n",
    );
    for (flags, is_checked) in [
        ("--check-kernel add", true),
        ("--check-library mistakes* --ignore-kernel sub*", true),
        ("--ignore-kernel a*", false),
        ("--check-library rocblas", false),
        (&format!("--check-filter {}", rules.display()), false),
    ] {
        let (output, found) = findings(
            hip,
            &format!("--check all {flags}"),
            &mistakes(hip),
            "bounds",
        );
        let text = String::from_utf8_lossy(&output.stderr);
        assert_eq!(!found.is_empty(), is_checked, "{flags}: {text}");
        assert_eq!(output.status.success(), !is_checked, "{flags}: {text}");
        assert_eq!(
            text.contains("none was checked"),
            !is_checked,
            "{flags}: {text}"
        );
    }
}

pub fn all_processes_add_to_the_files(hip: Tool) {
    let files = Scratch::default();
    let outputs = ["findings-json", "findings-sarif", "stats", "trace"];
    let outputs = outputs.map(|flag| format!("--{flag} {}", files.path(flag).display()));
    let flags = format!(
        "--check bounds,uninit --profile --cycles {}",
        outputs.join(" ")
    );
    let program = mistakes(hip).display().to_string();
    let script = r#"cd /; "$0" bounds & "$0" unwritten & "$0" none; wait"#;
    let output = exec_with(hip, &flags, Path::new("sh"), ["-c", script, &program]);
    let text = String::from_utf8_lossy(&output.stderr);

    let checks = |list: &Value, member: &str| {
        let mut checks = Vec::from_iter(
            list.as_array()
                .unwrap()
                .iter()
                .map(|entry| entry[member].to_string()),
        );
        checks.sort();
        checks.dedup();
        checks.join(" ")
    };
    let expected = r#""bounds" "uninit""#;
    assert_eq!(
        checks(&json(&files, "findings-json")["findings"], "check"),
        expected,
        "{text}"
    );
    assert_eq!(
        checks(
            &json(&files, "findings-sarif")["runs"][0]["results"],
            "ruleId"
        ),
        expected
    );

    let stats = json(&files, "stats");
    assert_eq!(stats["dispatches"], 9, "{stats}");
    assert_eq!(stats["kernels"]["add(int*, int const*)"]["dispatches"], 9);
    assert!(stats["wave_cycles"].as_u64() > stats["wave_instructions"].as_u64());
    let trace = json(&files, "trace");
    let events = trace["traceEvents"].as_array().unwrap();
    assert_eq!(events.iter().filter(|event| event["ph"] == "X").count(), 9);
    let row = format!("mistakes.hip:{}: sums[", line_with("sums[threadIdx.x]"));
    let rows = text
        .lines()
        .filter(|line| line.contains('%') && line.contains(&row));
    assert_eq!(rows.count(), 3, "{text}");
}
