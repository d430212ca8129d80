//! Runs the commands that the manual shows, page by page, in a folder that has only the samples and
//! librocrand.
//!
//! A block marked `sh` must succeed. In one marked `console`, each command after `$ ` must print
//! the lines that follow it, where `...` stands for any. Lines that call cargo are for the samples'
//! tests and `scripts/test-install`.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use wavekit_testkit::{
    CLANG, CMAKE, DEVICE_LIBS, HIP_HEADERS, LIBROCRAND, MAKE, Scratch, Suite, repository,
};

pub fn add(suite: &mut Suite) {
    let pages = repository()
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for page in pages.chain([repository().join("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        let name = page.file_name().unwrap().display().to_string();
        if blocks(&text).next().is_some() {
            let text = text.clone();
            let judges = [CLANG, CMAKE, DEVICE_LIBS, HIP_HEADERS, LIBROCRAND, MAKE];
            suite.test(format!("the commands in {name} work"), &judges, move || {
                commands_work(&text)
            });
        }
        suite.test(
            format!("the links in {name} lead somewhere"),
            &[],
            move || links_lead_somewhere(&page, &text),
        );
    }
}

/// Each with whether it shows its output.
fn blocks(page: &str) -> impl Iterator<Item = (bool, &str)> {
    let fenced = page
        .split("\n```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.split_once('\n'));
    fenced
        .filter(|(kind, _)| matches!(*kind, "sh" | "console"))
        .map(|(kind, text)| (kind == "console", text))
}

fn matches(wanted: &[&str], printed: &[&str]) -> bool {
    match (wanted, printed) {
        (["...", rest @ ..], _) => {
            (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..]))
        }
        ([line, rest @ ..], [first, others @ ..]) => {
            line.trim_end() == first.trim_end() && matches(rest, others)
        }
        _ => wanted.is_empty() && printed.is_empty(),
    }
}

fn commands_work(page: &str) {
    let files = Scratch::default();
    let programs = Scratch::default();
    symlink(repository().join("samples"), files.path("samples")).unwrap();
    symlink(LIBROCRAND.path(), files.path("librocrand.so")).unwrap();
    symlink(env!("CARGO_BIN_EXE_wavekit"), programs.path("wavekit")).unwrap();
    symlink(CLANG.path(), programs.path("clang")).unwrap();
    let path = format!(
        "{}:{}",
        programs.folder().display(),
        std::env::var("PATH").unwrap()
    );
    let bash = |script: &str| {
        let mut command = Command::new("bash");
        command
            .current_dir(files.folder())
            .env("PATH", &path)
            .env("XDG_DATA_HOME", programs.path("data"));
        // This hides any real GPU, but would also hide those that `exec` emulates.
        if !["exec", "make"].iter().any(|word| script.contains(word)) {
            command.env("HIP_VISIBLE_DEVICES", "-1");
        }
        let output = command
            .args(["-euo", "pipefail", "-c", &format!("exec 2>&1\n{script}")])
            .output()
            .unwrap();
        (
            output.status.success(),
            String::from_utf8(output.stdout).unwrap(),
        )
    };
    for (shows_output, block) in blocks(page) {
        if !shows_output {
            let lines: Vec<&str> = block
                .lines()
                .filter(|line| !line.starts_with("cargo "))
                .collect();
            let (succeeded, printed) = bash(&lines.join("\n"));
            assert!(succeeded, "{block}\n{printed}");
            continue;
        }
        for exchange in format!("\n{block}").split("\n$ ").skip(1) {
            let lines: Vec<&str> = exchange.lines().collect();
            let (command, wanted) =
                lines.split_at(1 + lines.iter().take_while(|line| line.ends_with('\\')).count());
            let (_, printed) = bash(&command.join("\n"));
            assert!(
                matches(wanted, &printed.lines().collect::<Vec<_>>()),
                "$ {exchange}\nprints\n{printed}"
            );
        }
    }
}

fn links_lead_somewhere(page: &Path, text: &str) {
    let links = text
        .split("](")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once(')')?.0));
    for link in links.filter(|link| !link.starts_with("http")) {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() {
            page.to_owned()
        } else {
            page.with_file_name(file)
        };
        assert!(target.exists(), "{link}");
        let as_anchor = |heading: &str| {
            let words = heading
                .trim_start_matches('#')
                .trim()
                .to_lowercase()
                .replace(' ', "-");
            words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
        };
        let has_anchor = |text: String| {
            text.lines()
                .any(|line| line.starts_with('#') && as_anchor(line) == anchor)
        };
        assert!(
            anchor.is_empty() || has_anchor(std::fs::read_to_string(target).unwrap()),
            "{link}"
        );
    }
}
