//! `extract`.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use wavekit::binaries::{Binary, Selection};

use crate::terminal::{self, escape_controls};
use crate::{files, interrupt};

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
        let binary = file.binary()?;
        let is_new = !self.output.exists();
        let names = interrupt::after(|| {
            let names = self.write_all(&binary).context(file.name.clone());
            if is_new && names.is_err() {
                _ = fs::remove_dir(&self.output);
            }
            names
        });
        terminal::print(|out| {
            names?.iter().try_for_each(|name| {
                Ok(writeln!(
                    out,
                    "{}",
                    escape_controls(&self.output.join(name).to_string_lossy())
                )?)
            })
        })
    }

    /// The files wait in a folder of their own until all have been written.
    fn write_all(&self, binary: &Binary) -> Result<Vec<String>> {
        let cannot_write = || format!("cannot write into {}", self.output.display());
        let staging =
            fs::create_dir_all(&self.output).and_then(|()| tempfile::tempdir_in(&self.output));
        let staging = staging.with_context(cannot_write)?;
        let stem = match files::is_stream(&self.file) {
            true => "stdin".into(),
            false => self.file.file_name().unwrap_or_default().to_string_lossy(),
        };
        let write = |name: &str, bytes: &[u8]| {
            fs::write(staging.path().join(name), bytes)
                .with_context(|| format!("cannot write {name}"))?;
            anyhow::Ok(interrupt::check()?)
        };
        let selection = Selection::new(&self.arch);
        let names = terminal::with_progress("extracting", binary, || {
            binary.extract(&selection, &stem, write)
        })?;
        for name in &names {
            fs::rename(staging.path().join(name), self.output.join(name))
                .with_context(cannot_write)?;
        }
        Ok(names)
    }
}
