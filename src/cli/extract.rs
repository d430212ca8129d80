//! `extract`.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use wavekit_formats::fat::{Container, Entry, Label};
use wavekit_packager::contents::Contents;
use wavekit_packager::{Selection, for_each};

use crate::files;
use crate::terminal::{self, escape_controls};

#[derive(Args)]
pub struct Extract {
    /// Any file that holds device code
    file: PathBuf,
    /// Only the code that these GPUs would run, separated by commas
    #[arg(long, value_name = "TARGET", value_delimiter = ',')]
    arch: Vec<String>,
    /// The folder to write into, which is made if need be
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
}

impl Extract {
    pub fn execute(self) -> Result<()> {
        files::refuse_stream_as_folder(&self.output)?;
        let file = files::read(&self.file)?;
        let containers = file.containers()?;
        let is_new = !self.output.exists();
        let names = crate::interrupt::after(|| {
            let names = self.write_all(&containers).context(file.name.clone());
            if is_new && names.is_err() {
                _ = fs::remove_dir(&self.output);
            }
            names
        });
        terminal::print(|out| {
            names?.iter().try_for_each(|name| {
                Ok(writeln!(out, "{}", escape_controls(&self.output.join(name).to_string_lossy()))?)
            })
        })
    }

    /// The files wait in a folder of their own until all have been written.
    fn write_all(&self, containers: &[Container]) -> Result<Vec<String>> {
        let cannot_write = || format!("cannot write into {}", self.output.display());
        let staging = fs::create_dir_all(&self.output).and_then(|()| tempfile::tempdir_in(&self.output));
        let staging = staging.with_context(cannot_write)?;
        let selection = Selection::new(&self.arch);
        let (mut names, mut labels) = (Vec::new(), BTreeSet::new());
        let job = |container: &Container| {
            let number = wavekit_packager::position(containers, container);
            write_container(container, &self.stem(number, containers.len()), &selection, staging.path())
        };
        terminal::with_progress("extracting", containers, |progress| {
            for_each(containers, progress, job, |written: Written| {
                names.extend(written.names);
                labels.extend(written.labels);
                Ok(())
            })
        })?;
        if let Some(name) = selection.unmatched(labels.iter())?.first() {
            bail!("there is no code for {name}; the file has {}", terminal::list(&labels));
        }
        for name in &names {
            fs::rename(staging.path().join(name), self.output.join(name)).with_context(cannot_write)?;
        }
        Ok(names)
    }

    /// Numbers have one width, so that the names sort in the file's order.
    fn stem(&self, number: usize, count: usize) -> String {
        let stem = match files::is_stream(&self.file) {
            true => "stdin".into(),
            false => self.file.file_name().unwrap_or_default().to_string_lossy(),
        };
        if count == 1 { stem.into_owned() } else { format!("{stem}.{number:00$}", (count - 1).to_string().len()) }
    }
}

struct Written {
    names: Vec<String>,
    /// Of all its entries, written or not.
    labels: Vec<Label>,
}

fn write_container(container: &Container, stem: &str, selection: &Selection, folder: &Path) -> Result<Written> {
    let opened = container.open()?;
    let entries: Vec<Entry> = opened.device_entries().collect();
    let (mut names, mut uses) = (Vec::new(), HashMap::new());
    for entry in entries.iter().filter(|entry| selection.takes(entry, &entries)) {
        let extension = match Contents::of(entry).map_err(|error| opened.locate(entry, error))? {
            Contents::CodeObject(file) if file.is_linked() => "hsaco",
            Contents::CodeObject(_) => "o",
            Contents::Bitcode => "bc",
            Contents::Spirv => "spv",
            Contents::Other => "bin",
        };
        // A label comes from the file, and must not be able to name a path.
        let is_plain = |character: char| character.is_ascii_alphanumeric() || "+-".contains(character);
        let label: String =
            entry.label.to_string().chars().take(80).map(|c| if is_plain(c) { c } else { '_' }).collect();
        let name = match *uses.entry(label.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => format!("{stem}.{label}.{extension}"),
            count => format!("{stem}.{label}.{count}.{extension}"),
        };
        fs::write(folder.join(&name), entry.bytes).with_context(|| format!("cannot write {name}"))?;
        crate::interrupt::check()?;
        names.push(name);
    }
    Ok(Written { names, labels: entries.into_iter().map(|entry| entry.label).collect() })
}
