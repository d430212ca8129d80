//! The findings of one process, and their part of the files that hold those of all.

use std::path::Path;

use serde_json::Value;
use wavekit_emulator::Checks;
use wavekit_report::{Finding, Format};

use super::shared_file;
use super::system::print_error;
use crate::Outputs;

pub struct Findings {
    pub list: Vec<Finding>,
    root: &'static Path,
    files: Vec<File>,
}

struct File {
    path: &'static Path,
    format: Format,
    /// What this process has put there. A later version replaces it, since counts go up.
    written: Vec<Value>,
}

impl Findings {
    pub fn new(outputs: &'static Outputs) -> Findings {
        let wanted = [
            (Format::Json, &outputs.findings_json),
            (Format::Sarif, &outputs.findings_sarif),
        ];
        let file = |(format, path): (_, &'static Option<_>)| {
            Some(File {
                path: Option::as_deref(path)?,
                format,
                written: Vec::new(),
            })
        };
        Findings {
            list: Vec::new(),
            root: &outputs.root,
            files: wanted.into_iter().filter_map(file).collect(),
        }
    }

    pub fn write(&mut self) {
        for File {
            path,
            format,
            written,
        } in &mut self.files
        {
            let current = Vec::from_iter(
                self.list
                    .iter()
                    .map(|finding| format.entry(finding, self.root)),
            );
            let replace = |document: &mut Value| {
                let mut entries = format.entries(document);
                for old in &*written {
                    if let Some(index) = entries.iter().position(|entry| entry == old) {
                        entries.remove(index);
                    }
                }
                entries.extend_from_slice(&current);
                *document = format.document(entries, self.root);
            };
            if current != *written && shared_file::update(path, replace) {
                *written = current;
            }
        }
    }

    pub fn summarise(&self) {
        let checks: Checks = self.list.iter().map(Finding::check).collect();
        let count: u64 = self.list.iter().map(Finding::count).sum();
        print_error(&format!(
            "the checks found mistakes: {checks} ({} reported, {count} with their repeats)",
            self.list.len()
        ));
    }
}
