//! Reading inputs, and writing outputs whole or not at all.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use tempfile::NamedTempFile;
use wavekit::binaries::Binary;
use wavekit_loader::FileBytes;

use crate::{interrupt, terminal};

pub struct InputFile {
    pub name: String,
    pub bytes: FileBytes,
}

impl InputFile {
    pub fn binary(&self) -> Result<Binary<'_>> {
        Binary::parse(&self.bytes).context(self.name.clone())
    }
}

pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// `-` is standard input.
pub fn read(path: &Path) -> Result<InputFile> {
    let name = FileBytes::name_of(path);
    Ok(InputFile {
        bytes: FileBytes::open_or_stdin(path).with_context(|| name.clone())?,
        name,
    })
}

/// The error is that of the first file that fails.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<InputFile>> {
    // Fewer are read sooner than threads start.
    const MANY: usize = 64;
    if paths.len() < MANY {
        return paths.iter().map(|path| read(path)).collect();
    }
    paths
        .par_iter()
        .map(|path| read(path))
        .collect::<Vec<_>>()
        .into_iter()
        .collect()
}

/// Puts the words of each `@FILE` in its place.
pub fn expand_response_files(words: Vec<OsString>) -> Result<Vec<OsString>> {
    const MOST_FILES: usize = 1000;
    let mut expanded = Vec::new();
    let mut pending: Vec<OsString> = words.into_iter().rev().collect();
    let mut count = 0;
    while let Some(word) = pending.pop() {
        let Some(path) = word.to_str().and_then(|word| word.strip_prefix('@')) else {
            expanded.push(word);
            continue;
        };
        count += 1;
        ensure!(
            count <= MOST_FILES,
            "{path}: response files name each other in a circle"
        );
        let text = String::from_utf8_lossy(&read(Path::new(path))?.bytes).replace("\r\n", "\n");
        let words = shlex::split(text.trim_start_matches('\u{feff}'))
            .with_context(|| format!("{path}: a quotation is not closed"))?;
        pending.extend(words.into_iter().rev().map(OsString::from));
    }
    Ok(expanded)
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

pub fn refuse_to_overwrite(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    // Resolving a path takes several calls, so the sizes are compared first.
    if let (Ok(size), Ok(output)) = (
        fs::metadata(output).map(|output| output.len()),
        output.canonicalize(),
    ) && let Some(input) = inputs.iter().find(|input| {
        fs::metadata(input).is_ok_and(|input| input.len() == size)
            && input.canonicalize().is_ok_and(|input| input == output)
    }) {
        bail!("{} is both an input and the output", input.display());
    }
    Ok(())
}

pub fn refuse_stream_as_folder(output: &Path) -> Result<()> {
    ensure!(
        !is_stream(output),
        "a folder of files cannot go to standard output; a folder named `-` is ./-"
    );
    Ok(())
}

/// `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_like(path, &[bytes], None)
}

/// It gets the permissions of this program.
pub fn write_program(path: &Path, bytes: &[u8]) -> Result<()> {
    write_like(path, &[bytes], Some(&std::env::current_exe()?))
}

/// The new file gets the permissions of `model`, or else those of the file that it replaces.
pub fn write_like(path: &Path, pieces: &[&[u8]], model: Option<&Path>) -> Result<()> {
    // Replacing the file that standard output goes to would lose the rest of the output.
    if is_stream(path) || path == Path::new("/dev/stdout") {
        return terminal::print(|out| Ok(write_pieces(out, pieces)?));
    }
    replace(path, pieces, model).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, pieces: &[&[u8]], model: Option<&Path>) -> io::Result<()> {
    // A device or a pipe cannot be replaced, and a link should go on pointing where it does.
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return write_pieces(fs::File::create(path)?, pieces);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.to_path_buf());
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let mut options = fs::File::options();
    options.write(true).create_new(true);
    let model = model.filter(|model| !is_stream(model)).unwrap_or(&path);
    let permissions = fs::metadata(model)
        .ok()
        .filter(fs::Metadata::is_file)
        .map(|model| model.permissions());
    // Without the set-user-id bit and its like, since the new file may have another owner.
    #[cfg(unix)]
    let permissions = permissions.map(|permissions| {
        use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
        const READ_WRITE_EXECUTE: u32 = 0o777;
        let mode = permissions.mode() & READ_WRITE_EXECUTE;
        options.mode(mode);
        fs::Permissions::from_mode(mode)
    });
    interrupt::after(|| {
        // Opened here rather than by `tempfile`, so that it gets the usual permissions and errors
        // do not name it.
        let file = tempfile::Builder::new().make_in(folder, |path| options.open(path))?;
        write_pieces(file.as_file(), pieces)?;
        // The umask has had its say in the mode that it was opened with.
        permissions.map_or(Ok(()), |permissions| {
            file.as_file().set_permissions(permissions)
        })?;
        interrupt::check()?;
        put_in_place(file, &path)
    })
}

/// Renaming over an old file makes ext4 start writing the new one to disk, which takes longer than
/// a small compile. Swapping the two does not, and is as atomic.
fn put_in_place(file: NamedTempFile, path: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, file.path(), CWD, path, RenameFlags::EXCHANGE).is_ok() {
            // The temporary name is now the old file's.
            return file.close();
        }
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}

fn write_pieces(destination: impl Write, pieces: &[&[u8]]) -> io::Result<()> {
    let mut out = io::BufWriter::new(destination);
    pieces.iter().try_for_each(|piece| out.write_all(piece))?;
    out.flush()
}
