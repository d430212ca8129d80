//! Choosing the kernels that are checked, and findings as files.

use serde_json::Value;
use wavekit_testkit::{Suite, tests};

use crate::Shell;

pub fn add(suite: &mut Suite) {
    tests!(suite, []: kernels_are_ignored_by_flags_and_files, bad_filters_and_outputs_are_refused);
    tests!(suite, []: findings_are_written_as_json_and_sarif, long_names_are_shortened_for_people);
}

const LAUNCH: &str = "--global 4 --arg buf:i32:3 --check all";

/// Its fourth work-item overruns, on line 4.
fn shell(file: &str, kernel: &str) -> Shell {
    let source = format!(
        "define amdgpu_kernel void @{kernel}(ptr addrspace(1) %out) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
          store i32 7, ptr addrspace(1) %at
          ret void
        }}"
    );
    Shell::with_file(file, &source)
}

fn json(shell: &Shell, name: &str) -> Value {
    serde_json::from_slice(&shell.files.read(name)).unwrap()
}

fn kernels_are_ignored_by_flags_and_files() {
    let shell = shell("k.ll", "_ZN3lib4fillEPi");
    shell
        .files
        .write("rules", "\u{feff}# Known.\r\nignore-kernel lib::fill\r\n");
    for flags in [
        "--ignore-kernel lib::*",
        "--check-kernel other",
        "--ignore-library k.ll",
        "--check-filter rules",
    ] {
        shell.ok(&format!("run k.ll {LAUNCH} {flags} --findings-json f.json"));
        assert_eq!(json(&shell, "f.json")["findings"], Value::Array(Vec::new()));
    }
    for flags in [
        "--ignore-kernel fill",
        "--check-kernel *fill",
        "--check-library k",
    ] {
        shell.fails(&format!("run k.ll {LAUNCH} {flags}"), &["bounds: write"]);
    }
}

fn bad_filters_and_outputs_are_refused() {
    let shell = shell("k.ll", "fill");
    shell
        .files
        .write("rules", "ignore-kernel a\nignore_kernel b\n");
    shell.files.write("binary", [0xff, 0xfe, 0]);
    for (line, words) in [
        (
            format!("run k.ll {LAUNCH} --check-filter rules"),
            "rules: line 2: there is no rule `ignore_kernel`",
        ),
        (
            format!("run k.ll {LAUNCH} --check-filter binary"),
            "binary is not UTF-8 text",
        ),
        (
            format!("run k.ll {LAUNCH} --check-filter absent"),
            "absent: No such file",
        ),
        (
            format!("run k.ll {LAUNCH} --findings-sarif k.ll"),
            "k.ll is both an input and the output",
        ),
        (
            "run k.ll --global 3 --arg buf:i32:3 --check all --findings-json no/f.json".to_owned(),
            "cannot write no/f.json",
        ),
        (
            "exec --check all --findings-json - -- true".to_owned(),
            "only to ordinary files",
        ),
        (
            "exec --stats same --trace same -- true".to_owned(),
            "same is given for two outputs",
        ),
    ] {
        shell.fails(&line, &[words]);
    }
}

fn findings_are_written_as_json_and_sarif() {
    let shell = shell("ä#1.ll", "fill");
    shell.ends_with(
        1,
        &format!("run ä#1.ll -g {LAUNCH} --findings-json f.json --findings-sarif f.sarif"),
    );
    let finding = &json(&shell, "f.json")["findings"][0];
    assert_eq!([&finding["check"], &finding["kernel"]], ["bounds", "fill"]);
    let site = &finding["site"];
    assert_eq!(site["file"], "ä#1.ll");
    assert_eq!([&site["line"], &site["work_item"][0]], [4, 3]);

    let log = json(&shell, "f.sarif");
    assert_eq!(log["version"], "2.1.0");
    let run = &log["runs"][0];
    let result = &run["results"][0];
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(
        rules
            .iter()
            .all(|rule| rule["shortDescription"]["text"].is_string()),
        "{rules:?}"
    );
    assert!(rules.iter().any(|rule| rule["id"] == result["ruleId"]));
    let location = &result["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "%C3%A4%231.ll");
    assert_eq!(location["region"]["startLine"], 4);
    let base = location["artifactLocation"]["uriBaseId"].as_str().unwrap();
    assert!(
        run["originalUriBaseIds"][base]["uri"]
            .as_str()
            .unwrap()
            .ends_with('/')
    );
}

fn long_names_are_shortened_for_people() {
    // `fill<unsigned long long, ...>(int*)`
    let shell = shell("k.ll", &format!("_Z4fillI{}EvPi", "y".repeat(30)));
    let [_, text] = shell.ends_with(1, &format!("run k.ll {LAUNCH} --findings-json f.json"));
    assert_eq!(text.matches("kernel `fill<...>(...)`").count(), 2, "{text}");
    assert!(
        json(&shell, "f.json")["findings"][0]["kernel"]
            .as_str()
            .unwrap()
            .len()
            > 500
    );
}
