//! Findings as files for other programs.

mod json;
mod sarif;

use std::io::{self, Write};
use std::path::Path;

use serde_json::Value;

use crate::escape::escape_json_controls;
use crate::finding::Finding;

/// A format for a file of findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// wavekit's own JSON, which has all that a report says.
    Json,
    /// SARIF 2.1.0, which code scanning services and editors read.
    Sarif,
}

impl Format {
    /// Writes a whole file. Source files within the current folder get relative paths.
    pub fn write(self, findings: &[Finding], mut out: impl Write) -> io::Result<()> {
        let root = std::env::current_dir().unwrap_or_default();
        let entries = findings.iter().map(|finding| self.entry(finding, &root));
        let document = self.document(entries.collect(), &root);
        out.write_all(escape_json_controls(format!("{document:#}\n")).as_bytes())
    }

    /// One finding. Paths are relative to `root` if they lie within it.
    #[doc(hidden)]
    pub fn entry(self, finding: &Finding, root: &Path) -> Value {
        match self {
            Format::Json => json::finding(finding, root),
            Format::Sarif => sarif::result(finding, root),
        }
    }

    #[doc(hidden)]
    pub fn document(self, entries: Vec<Value>, root: &Path) -> Value {
        match self {
            Format::Json => json::document(entries),
            Format::Sarif => sarif::document(entries, root),
        }
    }

    /// What [`Format::document`] was given.
    #[doc(hidden)]
    pub fn entries(self, document: &Value) -> Vec<Value> {
        let list = document.pointer(match self {
            Format::Json => "/findings",
            Format::Sarif => "/runs/0/results",
        });
        list.and_then(Value::as_array).cloned().unwrap_or_default()
    }
}

/// The path from `root`, if the file lies within it, and without any `.`.
fn relative(file: &str, root: &Path) -> std::path::PathBuf {
    let path = Path::new(file);
    let parts = path.strip_prefix(root).unwrap_or(path).components();
    parts
        .filter(|part| *part != std::path::Component::CurDir)
        .collect()
}

/// An object without the members that are null or empty lists.
fn without_empty(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| {
            !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty())
        });
    }
    object
}
