//! Reading inputs, and writing outputs whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use wavekit_loader::FileBytes;

use crate::terminal;

pub struct InputFile {
    pub name: String,
    pub bytes: FileBytes,
}

pub fn read(path: &Path) -> Result<InputFile> {
    let name = path.display().to_string();
    Ok(InputFile { bytes: FileBytes::open(path).context(name.clone())?, name })
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

pub fn refuse_to_overwrite(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    if let Ok(output) = output.canonicalize()
        && let Some(input) = inputs.iter().find(|input| input.canonicalize().is_ok_and(|input| input == output))
    {
        bail!("{} is both an input and the output", input.display());
    }
    Ok(())
}

/// `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if path == Path::new("-") {
        return terminal::print(|out| Ok(out.write_all(bytes)?));
    }
    replace(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A device or a pipe cannot be replaced, and a link should go on pointing where it does.
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.to_path_buf());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Opened here rather than by `tempfile`, so that it gets the usual permissions and errors do not name it.
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.as_file_mut().write_all(bytes)?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}
