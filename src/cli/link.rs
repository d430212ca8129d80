//! `link`, which also takes the words that clang has for ld.lld.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use crate::{files, terminal};

#[derive(Args)]
pub struct Link {
    /// Relocatable objects and archives, from wavekit, llc or clang; @FILE reads more words from a
    /// file
    #[arg(required_unless_present = "libraries", value_name = "OBJECT")]
    inputs: Vec<PathBuf>,
    /// The code object to write
    #[arg(short, long)]
    output: PathBuf,
    /// Drop the sections that no kernel or exported symbol leads to
    #[arg(long, overrides_with_all = ["gc_sections", "no_gc_sections"])]
    gc_sections: bool,
    #[arg(long, hide = true, overrides_with = "no_gc_sections")]
    no_gc_sections: bool,
    /// Link every member of the archives that follow, up to --no-whole-archive
    #[arg(long, overrides_with = "whole_archive")]
    whole_archive: bool,
    /// The inputs and libraries that lie between those two flags.
    #[arg(long, hide = true)]
    whole: Vec<PathBuf>,
    /// Link with libNAME.a
    #[arg(short = 'l', value_name = "NAME")]
    libraries: Vec<PathBuf>,
    /// Look for libraries in a folder
    #[arg(short = 'L', value_name = "FOLDER")]
    folders: Vec<PathBuf>,
}

impl Link {
    pub fn execute(self) -> Result<()> {
        let mut paths: Vec<_> = self
            .inputs
            .iter()
            .map(|input| (input, input.clone()))
            .collect();
        for library in &self.libraries {
            let name = format!("lib{}.a", library.display());
            let found = self
                .folders
                .iter()
                .map(|folder| folder.join(&name))
                .find(|path| path.exists());
            paths.push((
                library,
                found.with_context(|| format!("{name} is in no folder that -L names"))?,
            ));
        }
        let whole = paths.iter().filter(|(word, _)| self.whole.contains(word));
        let whole_archives = whole.map(|(_, path)| path.display().to_string()).collect();
        let options = wavekit_linker::Options {
            gc_sections: self.gc_sections,
            whole_archives,
        };
        let paths: Vec<PathBuf> = paths.into_iter().map(|(_, path)| path).collect();
        let linked = with_inputs(&paths, &self.output, |inputs| {
            wavekit_linker::link(inputs, &options)
        })?;
        linked
            .warnings
            .iter()
            .for_each(|warning| terminal::warning(&warning.to_string()));
        files::write(&self.output, &linked.bytes)
    }
}

pub fn with_inputs<T>(
    paths: &[PathBuf],
    output: &Path,
    job: impl FnOnce(&[wavekit_linker::Input]) -> Result<T, wavekit_linker::Error>,
) -> Result<T> {
    files::refuse_to_overwrite(output, paths)?;
    let files = files::read_all(paths)?;
    let inputs: Vec<_> = files
        .iter()
        .map(|file| wavekit_linker::Input {
            name: &file.name,
            bytes: &file.bytes,
        })
        .collect();
    Ok(job(&inputs)?)
}

/// Flags that ask for what this linker does anyway.
const IMPLIED: [&[&str]; 9] = [
    &["-shared"],
    &["--shared"],
    &["--no-undefined"],
    &["-z", "defs"],
    &["-flavor", "gnu"],
    &["-m", "elf64_amdgpu"],
    &["--start-group"],
    &["--end-group"],
    &["--no-whole-archive"],
];

/// Flags that only steer the compiling of bitcode, which is refused as an input, or the linker's
/// threads.
const IGNORED_PREFIXES: [&str; 6] = [
    "-plugin-opt=",
    "--plugin-opt=",
    "--lto-",
    "-save-temps",
    "--save-temps",
    "--threads=",
];

/// The program's arguments as clap should see them. It is a linker when it is called by a linker's
/// name, and when its first word is one that clang begins with, so `--ld-path` can name it as it
/// is.
pub fn translate(mut words: Vec<OsString>) -> Result<Vec<OsString>> {
    let program = words
        .first()
        .and_then(|program| Path::new(program).file_name()?.to_str())
        .unwrap_or_default();
    let first = words
        .get(1)
        .and_then(|word| word.to_str())
        .unwrap_or_default();
    let is_linker_name = program.starts_with("ld.") || matches!(program, "ld" | "lld");
    let rest = match first {
        "link" => words.split_off(2),
        _ if is_linker_name
            || first.starts_with('@')
            || IMPLIED.iter().any(|flag| flag[0] == first) =>
        {
            words.split_off(1)
        }
        _ => return Ok(words),
    };
    let mut expanded = Vec::new();
    for word in rest {
        match word.to_str().and_then(|word| word.strip_prefix('@')) {
            Some(path) => expanded.extend(read_words(path)?),
            None => expanded.push(word),
        }
    }

    let mut translated: Vec<OsString> = vec!["wavekit".into(), "link".into()];
    let mut rest = &expanded[..];
    let mut is_whole = false;
    while let Some(word) = rest.first() {
        let text = word.to_string_lossy();
        is_whole = text == "--whole-archive" || is_whole && text != "--no-whole-archive";
        let implied = IMPLIED
            .iter()
            .find(|flag| rest.iter().take(flag.len()).eq(flag.iter()));
        let has_value = matches!(&*text, "-o" | "--output" | "-L" | "-l" | "-mllvm");
        let length = match implied {
            Some(flag) => flag.len(),
            None if has_value => 2,
            None => 1,
        };
        let (taken, after) = rest.split_at(length.min(rest.len()));
        rest = after;
        if implied.is_some()
            || text == "-mllvm"
            || IGNORED_PREFIXES
                .iter()
                .any(|prefix| text.starts_with(prefix))
        {
            continue;
        }
        let input = match text.strip_prefix("-l") {
            Some("") => taken.get(1).map(OsString::as_os_str),
            Some(library) => Some(OsStr::new(library)),
            None => (!text.starts_with('-')).then_some(word.as_os_str()),
        };
        translated.extend(
            input
                .filter(|_| is_whole)
                .map(|input| [OsStr::new("--whole="), input].into_iter().collect()),
        );
        translated.extend_from_slice(taken);
    }
    Ok(translated)
}

fn read_words(path: &str) -> Result<Vec<OsString>> {
    let text = String::from_utf8_lossy(&files::read(Path::new(path))?.bytes).replace("\r\n", "\n");
    let words = shlex::split(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("{path}: a quotation is not closed"))?;
    Ok(words.into_iter().map(OsString::from).collect())
}
