//! `trim`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{ArgGroup, Args};
use wavekit::binaries::{Selection, TrimOptions};

use crate::compress::CompressFlags;
use crate::files;
use crate::terminal::{self, Size};

#[derive(Args)]
#[command(group = ArgGroup::new("job").required(true).multiple(true).args(["arch", "strip_debug", "compress"]))]
pub struct Trim {
    /// A bundle, a code object, or a host object, executable, shared library or archive
    file: PathBuf,
    /// Keep only the code that these GPUs would run, separated by commas
    #[arg(long, value_name = "TARGET", value_delimiter = ',')]
    arch: Vec<String>,
    /// Remove the debug information of the device code
    #[arg(long)]
    strip_debug: bool,
    /// Go on even if that leaves a bundle without any code
    #[arg(long, requires = "arch")]
    allow_empty: bool,
    /// The file to write
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    compress: CompressFlags,
}

impl Trim {
    pub fn execute(self) -> Result<()> {
        files::refuse_to_overwrite(&self.output, std::slice::from_ref(&self.file))?;
        let file = files::read(&self.file)?;
        let binary = file.binary()?;
        let mut options = TrimOptions::default();
        options.selection = Selection::new(&self.arch);
        options.strip_debug = self.strip_debug;
        options.compression = self.compress.compression();
        options.allow_empty = self.allow_empty;
        let trimmed = terminal::with_progress("trimming", &binary, || binary.trim(&options));
        let trimmed = trimmed.context(file.name.clone())?;
        files::write_like(
            &self.output,
            &Vec::from_iter(trimmed.pieces()),
            Some(&self.file),
        )?;

        trimmed
            .warnings()
            .iter()
            .for_each(|warning| terminal::warning(&format!("{}: {warning}", file.name)));
        let before = Size(file.bytes.len() as u64);
        let after = Size(trimmed.size());
        terminal::note(&format!(
            "{}: {after}, from {before}",
            self.output.display()
        ));
        self.compress.note_runtime();
        Ok(())
    }
}
