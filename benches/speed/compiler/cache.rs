//! What is slow to make is kept in `corpus` in cargo's temporary folder, beside a hash of what it
//! was made from. Delete that folder after changing clang, llc or the headers that a source reads.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wavekit::Target;
use wavekit_testkit::repository;

use super::selection::Part;

#[derive(Serialize, Deserialize)]
struct Record<T> {
    inputs: u64,
    outcome: Result<T, String>,
}

pub fn folder(target: Target) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("corpus/{target}"))
}

pub fn part_folder(target: Target, part: Part) -> PathBuf {
    folder(target).join(part.name())
}

pub fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Of the files with this extension under some folders of the repository.
pub fn hash_of_sources(folders: &[&str], extension: &str) -> Result<u64> {
    let mut contents = Vec::new();
    for folder in folders {
        for path in files_under(&repository().join(folder), &[extension])? {
            contents.push(std::fs::read(path)?);
        }
    }
    Ok(hash(contents))
}

/// What `make` gave for these inputs, now or earlier. A failure is remembered too, since llc can
/// take as long to refuse a file as to compile it.
pub fn remembered<T: Serialize + DeserializeOwned>(
    file: &Path,
    inputs: impl Hash,
    make: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let inputs = hash(inputs);
    let earlier = std::fs::read(file)
        .ok()
        .and_then(|json| serde_json::from_slice::<Record<T>>(&json).ok());
    let record = match earlier {
        Some(record) if record.inputs == inputs => record,
        _ => {
            let outcome = make().map_err(|error| format!("{error:#}"));
            let record = Record { inputs, outcome };
            std::fs::write(file, serde_json::to_vec(&record)?)?;
            record
        }
    };
    record.outcome.map_err(|message| anyhow!(message))
}

/// Like [`remembered`], but a failure is tried again, since it may come from a missing tool.
pub fn unless_made(
    file: &Path,
    inputs: impl Hash,
    make: impl FnOnce() -> Result<()>,
) -> Result<()> {
    remembered(file, inputs, make).inspect_err(|_| _ = std::fs::remove_file(file))
}

pub fn files_under(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut pending = vec![folder.to_owned()];
    while let Some(folder) = pending.pop() {
        for entry in folder
            .read_dir()
            .with_context(|| folder.display().to_string())?
        {
            let path = entry?.path();
            if path.is_dir() {
                pending.push(path);
            } else if path
                .extension()
                .is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
            {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}
