//! Our own JSON, which `docs/ci.md` describes. Names are given in full.

use std::path::Path;

use serde_json::{Value, json};

use super::{relative, without_empty};
use crate::finding::{Finding, Frame, Position, Site};
use crate::host::HostFrame;
use crate::render::{describe, summary};

/// Goes up when a member changes its meaning.
const VERSION: u32 = 1;

pub fn document(findings: Vec<Value>) -> Value {
    json!({ "version": VERSION, "findings": findings })
}

pub fn finding(finding: &Finding, root: &Path) -> Value {
    without_empty(json!({
        "check": finding.check().to_string(),
        "message": summary(&finding.mistake),
        "kernel": Some(finding.kernel()).filter(|name| !name.is_empty()),
        "count": finding.count,
        "site": site(&finding.site, root),
        "other_site": finding.other_site().map(|other| site(other, root)),
    }))
}

fn site(site: &Site, root: &Path) -> Value {
    let host = &site.host;
    let in_kernel = |value: Value| host.call.is_none().then_some(value);
    let host_stack =
        |frames: &[HostFrame]| Vec::from_iter(frames.iter().map(|frame| host_frame(frame, root)));
    without_empty(json!({
        "file": site.line().map(|(file, _)| path(file, root)),
        "line": site.line().map(|(_, number)| number),
        "kernel": host.kernel,
        "call": host.call,
        "stream": host.stream,
        "work_group": in_kernel(json!(site.work_group())),
        "work_item": in_kernel(json!(site.work_item())),
        "offset": in_kernel(json!(site.offset())),
        "instruction": in_kernel(json!(site.instruction())),
        "place": site.place().map(|place| format!("that {}", describe(place))),
        "stack": Vec::from_iter(site.frames.iter().map(|found| frame(found, root))),
        "host_stack": host_stack(&host.stack),
        "allocation_stack": host_stack(&host.allocation),
        "free_stack": host_stack(&host.release),
    }))
}

fn path(file: &str, root: &Path) -> String {
    relative(file, root).display().to_string()
}

fn frame(frame: &Frame, root: &Path) -> Value {
    match &frame.position {
        Position::Line(line) => json!({ "file": path(&line.file, root), "line": line.number }),
        Position::Symbol(symbol) => json!({ "symbol": symbol }),
    }
}

fn host_frame(frame: &HostFrame, root: &Path) -> Value {
    without_empty(json!({
        "function": frame.function,
        "file": frame.line.as_ref().map(|(file, _)| path(file, root)),
        "line": frame.line.as_ref().map(|(_, number)| number),
        "library": frame.library,
        "offset": frame.offset,
    }))
}
