//! `inspect`.

mod json;
mod kernels;
mod names;
mod summary;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use kernels::SortKey;
use names::Names;
use wavekit_formats::FormatError;
use wavekit_formats::fat::{Container, Entry};
use wavekit_formats::metadata::Kernel;
use wavekit_packager::contents::Contents;
use wavekit_packager::{Selection, for_each};

use crate::files;
use crate::terminal;

#[derive(Args)]
pub struct Inspect {
    /// A code object, a bundle, an offload binary, or a host object, executable, library or archive
    file: PathBuf,
    /// Only the code that these GPUs would run, separated by commas
    #[arg(long, value_name = "TARGET", value_delimiter = ',')]
    arch: Vec<String>,
    /// List the kernels, with their registers, memory and occupancy
    #[arg(long)]
    kernels: bool,
    /// List only the kernels with this text in their name
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// List only the kernels that spill registers
    #[arg(long)]
    spills: bool,
    /// List the kernels in this order, the worst first
    #[arg(long, value_name = "COLUMN", conflicts_with = "json")]
    sort: Option<SortKey>,
    /// Show one kernel's arguments; the name may be mangled, demangled, or without its parameters
    #[arg(long, value_name = "NAME", conflicts_with_all = ["filter", "spills", "sort"])]
    kernel: Option<String>,
    /// Write JSON, with each kernel's arguments
    #[arg(long)]
    json: bool,
}

/// A file, and what is asked about it.
struct View<'v> {
    command: &'v Inspect,
    containers: &'v [Container<'v>],
    selection: Selection,
    names: Names,
}

impl Inspect {
    pub fn execute(self) -> Result<()> {
        let file = files::read(&self.file)?;
        let containers = file.containers()?;
        let view = View {
            command: &self,
            containers: &containers,
            selection: Selection::new(&self.arch),
            names: Names::default(),
        };
        let wants_table = self.kernels || self.spills || self.filter.is_some() || self.sort.is_some();
        let printed = terminal::print(|out| match &self.kernel {
            _ if self.json => json::print(out, &view),
            Some(name) => kernels::print_one(out, &view, name),
            None if wants_table => kernels::print_all(out, &view),
            None => summary::print(out, &view, &file),
        });
        printed.context(file.name.clone())
    }
}

impl View<'_> {
    /// Runs `job` on the selected entries, several at a time, and hands the results to `take` in the file's order.
    fn for_each_entry<T: Send>(
        &self,
        job: impl Fn(&Container, &Entry, Contents) -> Result<T, FormatError> + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let on_container = |container: &Container| {
            let opened = container.open()?;
            let entries: Vec<Entry> = opened.device_entries().collect();
            let selected = entries.iter().filter(|entry| self.selection.takes(entry, &entries));
            let results = selected.map(|entry| {
                Contents::of(entry)
                    .and_then(|contents| job(container, entry, contents))
                    .map_err(|error| opened.locate(entry, error))
            });
            let results = results.collect::<Result<Vec<T>, _>>()?;
            anyhow::Ok((results, entries.into_iter().map(|entry| entry.label).collect::<Vec<_>>()))
        };
        let mut labels = BTreeSet::new();
        terminal::with_progress("reading", self.containers, |progress| {
            for_each(self.containers, progress, on_container, |(results, its_labels)| {
                labels.extend(its_labels);
                results.into_iter().try_for_each(&mut take)
            })
        })?;
        match self.selection.unmatched(labels.iter())?.first() {
            Some(name) => bail!("there is no code for {name}; the file has {}", terminal::list(&labels)),
            None => Ok(()),
        }
    }

    /// Whether the flags that choose among kernels let this one through.
    fn shows(&self, kernel: &Kernel) -> bool {
        let Inspect { filter, spills, kernel: name, .. } = self.command;
        (!spills || kernel.vgpr_spill_count.max(kernel.sgpr_spill_count) > Some(0))
            && filter
                .as_ref()
                .is_none_or(|text| kernel.name.contains(text) || self.names.get(&kernel.name).contains(text))
            && name.as_ref().is_none_or(|name| self.names.is_called(&kernel.name, name))
    }
}
