//! The Static Analysis Results Interchange Format, version 2.1.0. Each check is a rule, and each
//! finding a result.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};
use wavekit_emulator::Checks;

use super::{relative, without_empty};
use crate::finding::{Finding, Position, Site};
use crate::host::HostFrame;
use crate::render::role_of_other_site;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// What relative paths start from.
const ROOT: &str = "SRCROOT";
const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

const DESCRIPTIONS: [(&str, &str); 8] = [
    ("bounds", "Access outside a buffer, a variable or an array"),
    ("race", "Accesses to the same memory in no fixed order"),
    ("uninit", "Use of a value that was never written"),
    ("barrier", "Barrier that only some work-items reach"),
    (
        "waits",
        "Use of a register or LDS before its load has finished",
    ),
    ("hazards", "Instructions that are too close together"),
    ("misaligned", "Access that is not aligned to its size"),
    ("leaks", "Device memory that is never freed"),
];

pub fn document(results: Vec<Value>, root: &Path) -> Value {
    let rules = Checks::all().iter().map(|check| {
        let id = check.to_string();
        let known = DESCRIPTIONS.iter().find(|(name, _)| *name == id);
        without_empty(json!({
            "id": id,
            "shortDescription": known.map(|(_, text)| json!({ "text": text })),
        }))
    });
    let folder = format!("file://{}/", uri(root).trim_end_matches('/'));
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "wavekit",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(rules),
            } },
            "originalUriBaseIds": { ROOT: { "uri": folder } },
            "results": results,
        }],
    })
}

pub fn result(finding: &Finding, root: &Path) -> Value {
    let related = finding.other_site().map(|other| {
        let mut location = location(finding, other, root);
        location["message"] = message(&format!("{} this", role_of_other_site(&finding.mistake)));
        location
    });
    let sites = [&finding.site].into_iter().chain(finding.other_site());
    let mut stacks = Vec::new();
    for stack in sites.flat_map(|site| stacks_of(site, root)) {
        // The schema asks that they differ.
        if !stacks.contains(&stack) {
            stacks.push(stack);
        }
    }
    without_empty(json!({
        "ruleId": finding.check().to_string(),
        "level": "error",
        "message": message(&finding.to_string()),
        "locations": [location(finding, &finding.site, root)],
        "relatedLocations": Vec::from_iter(related),
        "stacks": stacks,
        "occurrenceCount": finding.count,
    }))
}

/// Braces would be taken for placeholders.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}

fn uri(path: &Path) -> String {
    percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED_IN_URI).to_string()
}

fn physical_location(file: &str, line: Option<u32>, root: &Path) -> Value {
    let path = relative(file, root);
    let artifact = match path.is_absolute() {
        true => json!({ "uri": format!("file://{}", uri(&path)) }),
        false => json!({ "uri": uri(&path), "uriBaseId": ROOT }),
    };
    let region = line
        .filter(|&line| line > 0)
        .map(|line| json!({ "startLine": line }));
    without_empty(json!({ "artifactLocation": artifact, "region": region }))
}

fn function(name: &str) -> Value {
    json!([{ "fullyQualifiedName": name, "kind": "function" }])
}

/// A service can only show a result beside a file of the project. So where the instruction is in a
/// system header or has no line, the nearest call within `root` stands for it.
fn location(finding: &Finding, site: &Site, root: &Path) -> Value {
    let on_device = site
        .frames
        .iter()
        .filter_map(|frame| match &frame.position {
            Position::Line(line) => Some((line.file.as_str(), line.number)),
            Position::Symbol(_) => None,
        });
    let on_host = (site.host.stack.iter())
        .filter_map(|frame| frame.line.as_ref())
        .map(|(file, line)| (file.as_str(), *line));
    let lines = on_device.chain(on_host);
    let own = lines
        .clone()
        .find(|(file, _)| relative(file, root).is_relative());
    let physical = match own.or(lines.clone().next()) {
        Some((file, line)) => Some(physical_location(file, Some(line), root)),
        None => (finding.file.as_ref()).map(|file| physical_location(file, None, root)),
    };
    let kernel = site.host.kernel.as_deref().unwrap_or(finding.kernel());
    without_empty(json!({
        "physicalLocation": physical,
        "logicalLocations": function(site.host.call.unwrap_or(kernel)),
    }))
}

fn stacks_of(site: &Site, root: &Path) -> impl Iterator<Item = Value> {
    let on_device = site.frames.iter().map(|frame| match &frame.position {
        Position::Line(line) => json!({ "location": {
            "physicalLocation": physical_location(&line.file, Some(line.number), root),
        } }),
        Position::Symbol(symbol) => json!({ "location": { "message": message(symbol) } }),
    });
    let on_host =
        |frames: &[HostFrame]| Vec::from_iter(frames.iter().map(|frame| host_frame(frame, root)));
    let stacks = [
        ("In the kernel", Vec::from_iter(on_device)),
        ("On the host", on_host(&site.host.stack)),
        (
            "Where the buffer was allocated",
            on_host(&site.host.allocation),
        ),
        ("Where the buffer was freed", on_host(&site.host.release)),
    ];
    (stacks.into_iter())
        .filter(|(_, frames)| !frames.is_empty())
        .map(|(title, frames)| json!({ "message": message(title), "frames": frames }))
}

fn host_frame(frame: &HostFrame, root: &Path) -> Value {
    let physical =
        (frame.line.as_ref()).map(|(file, line)| physical_location(file, Some(*line), root));
    json!({
        "module": frame.library,
        "location": without_empty(json!({
            "physicalLocation": physical,
            "logicalLocations": frame.function.as_deref().map(function),
        })),
    })
}
