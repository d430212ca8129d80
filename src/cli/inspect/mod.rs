//! `inspect`.

mod json;
mod kernels;
mod summary;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use kernels::SortKey;
use wavekit::binaries::{KernelFilter, Selection};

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

impl Inspect {
    pub fn execute(self) -> Result<()> {
        let file = files::read(&self.file)?;
        let binary = file.binary()?;
        let selection = Selection::new(&self.arch);
        let wants_table =
            self.kernels || self.spills || self.filter.is_some() || self.sort.is_some();
        let mut filter = KernelFilter::default();
        filter.text = self.filter;
        filter.name = self.kernel;
        filter.only_spilling = self.spills;

        let printed = terminal::print(|out| match &filter.name {
            _ if self.json => json::print(out, &binary, &selection, &filter),
            Some(name) => kernels::print_one(out, &binary, &selection, name),
            None if wants_table => kernels::print_all(out, &binary, &selection, &filter, self.sort),
            None => summary::print(out, &file.name, &binary, &selection),
        });
        printed.context(file.name.clone())
    }
}
