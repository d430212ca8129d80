//! `link`, which also takes the words that clang has for ld.lld.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use wavekit::{Backend, Input, Options, Target};
use wavekit_formats::fat::Magic;
use wavekit_formats::{CodeObject, is_bitcode};
use wavekit_linker::host;

use crate::build::{BackendName, show_warnings};
use crate::{files, terminal};

#[derive(Args)]
pub struct Link {
    /// Relocatable objects, bitcode and archives, from wavekit, llc or clang; @FILE reads more words
    /// from a file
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
    /// The target to compile bitcode for [default: the one that the inputs state]
    #[arg(long, value_name = "TARGET", overrides_with = "arch")]
    arch: Option<String>,
    /// What clang says the target is. Bitcode may say more.
    #[arg(long, hide = true, overrides_with = "processor")]
    processor: Option<String>,
    /// The code generator for bitcode [default: llvm]
    #[arg(long)]
    backend: Option<BackendName>,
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
            leaks: true,
        };
        let paths: Vec<PathBuf> = paths.into_iter().map(|(_, path)| path).collect();
        let bytes = with_inputs(&paths, &self.output, |inputs| self.link(inputs, &options))?;
        files::write(&self.output, &bytes)
    }

    fn link(
        &self,
        inputs: &[wavekit_linker::Input],
        options: &wavekit_linker::Options,
    ) -> Result<Vec<u8>> {
        let Some(target) = self.target_of_bitcode(inputs)? else {
            let linked = wavekit_linker::link(inputs, options)?;
            for warning in &linked.warnings {
                terminal::warning(&warning.to_string());
            }
            return Ok(linked.bytes);
        };
        let mut compiling = Options::new(target);
        compiling.backend = self.backend.map(Backend::from);
        let inputs: Vec<Input> = (inputs.iter())
            .map(|&wavekit_linker::Input { name, bytes }| Input::Object { name, bytes })
            .collect();
        Ok(show_warnings(wavekit::build_with(
            &inputs, &compiling, options,
        )?))
    }

    /// `None` if the inputs have no bitcode.
    fn target_of_bitcode(&self, inputs: &[wavekit_linker::Input]) -> Result<Option<Target>> {
        let mut first_bitcode = None;
        let mut stated = self.arch.as_deref().map(str::parse).transpose()?;
        let is_compiled =
            |input: &&wavekit_linker::Input| Magic::of(input.bytes) == Magic::DeviceElf;
        for &input in inputs.iter().filter(|input| !is_compiled(input)) {
            for (name, bytes) in host::members(input)? {
                let pieces = host::pieces(wavekit_linker::Input { name: &name, bytes })?;
                if let [piece] = &pieces[..] {
                    stated.get_or_insert(piece.target);
                } else if stated.is_none() && is_bitcode(bytes) {
                    stated = wavekit_compiler::stated_target(&name, bytes)?;
                }
                if is_bitcode(bytes) || !pieces.is_empty() {
                    first_bitcode.get_or_insert(name);
                }
            }
        }
        let Some(name) = first_bitcode else {
            return Ok(None);
        };
        let of_object = || {
            inputs
                .iter()
                .find_map(|input| Some(CodeObject::parse(input.bytes).ok()?.target()))
        };
        let target = stated
            .or_else(of_object)
            .or_else(|| self.processor.as_ref()?.parse().ok());
        target
            .with_context(|| format!("{name} does not state one target; name it with --arch"))
            .map(Some)
    }
}

pub fn with_inputs<T>(
    paths: &[PathBuf],
    output: &Path,
    job: impl FnOnce(&[wavekit_linker::Input]) -> Result<T>,
) -> Result<T> {
    let files = files::read_all(paths)?;
    // A link can have thousands of inputs, and only one of the output's size can be the output.
    if let Ok(existing) = std::fs::metadata(output) {
        let suspects: Vec<PathBuf> = (paths.iter().zip(&files))
            .filter(|(_, file)| file.bytes.len() as u64 == existing.len())
            .map(|(path, _)| path.clone())
            .collect();
        files::refuse_to_overwrite(output, &suspects)?;
    }
    let inputs: Vec<_> = files
        .iter()
        .map(|file| wavekit_linker::Input {
            name: &file.name,
            bytes: &file.bytes,
        })
        .collect();
    let result = job(&inputs);
    // The process ends sooner than thousands of files are freed.
    std::mem::forget(files);
    result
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

/// Flags that only tune the compiling of bitcode, or the linker's threads.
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
    let expanded = files::expand_response_files(rest)?;

    let mut translated: Vec<OsString> = vec!["wavekit".into(), "link".into()];
    let mut rest = &expanded[..];
    let mut is_whole = false;
    while let Some(word) = rest.first() {
        let text = word.to_string_lossy();
        is_whole = text == "--whole-archive" || is_whole && text != "--no-whole-archive";
        let implied = IMPLIED
            .iter()
            .find(|flag| rest.iter().take(flag.len()).eq(flag.iter()));
        let has_value = matches!(
            &*text,
            "-o" | "--output" | "-L" | "-l" | "-mllvm" | "--arch" | "--backend"
        );
        let length = match implied {
            Some(flag) => flag.len(),
            None if has_value => 2,
            None => 1,
        };
        let (taken, after) = rest.split_at(length.min(rest.len()));
        rest = after;
        if let Some(processor) = text
            .trim_start_matches('-')
            .strip_prefix("plugin-opt=mcpu=")
        {
            translated.push(format!("--processor={processor}").into());
        }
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
