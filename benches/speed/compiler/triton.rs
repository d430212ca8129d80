//! The Triton cases of `tests/conformance/frameworks`, with Triton's own code object as the peer.

use std::process::Command;

use anyhow::{Context, Result};
use wavekit::Target;
use wavekit_testkit::{TRITON_PYTHON, repository};

use super::corpus::{Entry, Origin, Work};
use super::selection::Part;
use super::{cache, run_line};
use crate::process::{find, run};

const FRAMEWORKS: &str = "tests/conformance/frameworks";
const TRITON_CASES: &str = "^(?!iree_|builtin_)";

pub fn entries(target: Target) -> Result<Vec<Entry>> {
    let folder = cache::part_folder(target, Part::Triton);
    let cases = cache::hash_of_sources(&[FRAMEWORKS], "py")?;
    let versions = cache::hash_of_sources(&[FRAMEWORKS], "txt")?;
    cache::unless_made(&folder.join("export.json"), (cases, versions), || {
        let processor = target.processor().name();
        let exported = tempfile::tempdir_in(cache::folder(target))?;
        let python = find(TRITON_PYTHON).context("run scripts/test-triton")?;
        run(Command::new(python)
            .arg("-B")
            .arg(repository().join(FRAMEWORKS))
            .args(["--arch", processor, "--only", TRITON_CASES, "--export"])
            .arg(exported.path()))?;
        std::fs::remove_dir_all(&folder)?;
        Ok(std::fs::rename(exported.path().join(processor), &folder)?)
    })?;
    let mut entries = Vec::new();
    for ir in cache::files_under(&folder, &["ll"])? {
        let name = ir.file_stem().unwrap_or_default().display().to_string();
        let mut entry = Entry::new(target, Part::Triton, name, Origin::Triton);
        let launch = entry.file("launch");
        // A case that prints or fails on purpose has none.
        if launch.exists() {
            entry.work = Work::Launches(vec![run_line::read(&launch)?]);
        }
        entries.push(entry);
    }
    Ok(entries)
}
