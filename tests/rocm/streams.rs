//! Races between HIP's streams.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;
use wavekit_testkit::Tool;

use crate::reports::findings;
use crate::{GFX900, build, exec, printed};

fn program(hip: Tool) -> PathBuf {
    build(hip, "streams.hip", &[GFX900, "-g", "-pthread"])
}

/// The line in `wrong` that a site's stack goes through.
fn line_of_call(site: &Value) -> u64 {
    let mut frames = site["host_stack"].as_array().unwrap().iter();
    let frame = frames.find(|frame| {
        frame["function"]
            .as_str()
            .is_some_and(|name| name.starts_with("wrong"))
    });
    frame
        .and_then(|frame| frame["line"].as_u64())
        .unwrap_or_else(|| panic!("{site:#}"))
}

pub fn work_in_no_order_races(hip: Tool) {
    let mut cases = BTreeMap::<_, Vec<u64>>::new();
    for (number, line) in (1..).zip(include_str!("streams.hip").lines()) {
        if let Some((_, name)) = line.split_once(";  // ") {
            cases.entry(name).or_default().push(number);
        }
    }
    let (output, found) = findings(hip, "--check all", &program(hip), "wrong");
    let text = String::from_utf8_lossy(&output.stderr);
    let mut races = BTreeMap::new();
    for finding in &found {
        assert_eq!(finding["check"], "race", "{text}");
        let mut lines = [&finding["site"], &finding["other_site"]].map(line_of_call);
        lines.sort();
        let case = cases.iter().find(|(_, marked)| **marked == lines);
        let (name, _) = case.unwrap_or_else(|| panic!("a false alarm at {lines:?}:\n{text}"));
        *races.entry(name).or_insert(0) += finding["count"].as_u64().unwrap();
    }
    assert_eq!(
        Vec::from_iter(races.keys().copied()),
        Vec::from_iter(cases.keys()),
        "{text}"
    );
    assert_eq!(races[&"shared queue"], 8);
    assert_eq!(output.status.code(), Some(1));
}

pub fn work_in_order_is_silent(hip: Tool) {
    let output = exec(hip, "--check all,leaks", &program(hip), "right");
    let text = String::from_utf8_lossy(&output.stderr);
    assert!(!text.contains("wavekit:"), "{text}");
    printed(output);
}

pub fn a_seed_makes_a_race_repeat(hip: Tool) {
    let all = 20 * 16 * 64;
    assert_eq!(
        printed(exec(hip, "--seed 1", &program(hip), "unordered")),
        format!("{all}\n")
    );
}
