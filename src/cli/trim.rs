//! `trim`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{ArgGroup, Args};
use wavekit_packager::Selection;
use wavekit_packager::trim::{Options, trim};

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
        let containers = file.containers()?;
        let options = Options {
            selection: Selection::new(&self.arch),
            strip_debug: self.strip_debug,
            compression: self.compress.compression(),
            allow_empty: self.allow_empty,
        };
        let trimmed = terminal::with_progress("trimming", &containers, |progress| {
            trim(&file.bytes, &containers, &options, progress)
        });
        let trimmed = trimmed.context(file.name.clone())?;
        files::write_like(&self.output, &trimmed.pieces, Some(&self.file))?;

        trimmed.warnings.iter().for_each(|warning| terminal::warning(&format!("{}: {warning}", file.name)));
        let (before, after) = (Size(file.bytes.len() as u64), Size(trimmed.pieces.size()));
        terminal::note(&format!("{}: {after}, from {before}", self.output.display()));
        self.compress.note_runtime();
        Ok(())
    }
}
