//! One run of clang, which the cache may make needless.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::dependencies::Header;
use super::find::Clang;
use super::precompiled::Precompiled;
use super::transcript::Transcript;
use crate::cache::{self, Cache, Hash, Inputs, Key};
use crate::{Error, Source};

/// Those that change what clang does.
const VARIABLES: [&str; 13] = [
    "CCC_OVERRIDE_OPTIONS",
    "COMPILER_PATH",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "C_INCLUDE_PATH",
    "HIP_DEVICE_LIB_PATH",
    "HIP_PATH",
    "ROCM_PATH",
    "SOURCE_DATE_EPOCH",
    "TERM",
    "NO_COLOR",
    "CLANG_NO_DEFAULT_CONFIG",
    "LD_LIBRARY_PATH",
];

/// With a flag that begins so, clang writes further files, says what it is doing, or reads more flags
/// from a file.
const SIDE_EFFECTS: [&str; 20] = [
    "-H",
    "-MD",
    "-MF",
    "-MJ",
    "-MMD",
    "--config",
    "--coverage",
    "--save-",
    "--serialize-diagnostics",
    "-fmodules",
    "-foptimization-record",
    "-fprofile-arcs",
    "-fsave-optimization-record",
    "-fstack-usage",
    "-ftest-coverage",
    "-ftime-",
    "-gsplit-dwarf",
    "-save-",
    "-v",
    "@",
];

pub fn has_side_effects(arguments: &[OsString]) -> bool {
    let mut words = arguments.iter().filter_map(|word| word.to_str());
    words.any(|word| SIDE_EFFECTS.iter().any(|flag| word.starts_with(flag)))
}

/// Bytes that may not be there yet. clang can start without them, and waits when it reads them.
#[derive(Clone, Default)]
pub struct Pending(Arc<OnceLock<Vec<u8>>>);

impl Pending {
    pub fn set(&self, bytes: Vec<u8>) {
        _ = self.0.set(bytes);
    }

    fn wait(&self) -> &[u8] {
        self.0.wait()
    }
}

#[derive(Clone)]
pub struct Job<'a> {
    pub clang: &'a Clang,
    pub source: &'a Source,
    /// The arguments that hold for any source. Precompiled headers must be made with the same.
    pub settings: Vec<OsString>,
    /// Those that say what to make of this one, and name it.
    pub request: Vec<OsString>,
    /// The caller's, which come last.
    pub overrides: &'a [OsString],
    /// Text for the preprocessor to read before the source.
    pub prelude: &'a str,
    /// Files that the request names, which are made for it in a folder that [`FILES`] stands for.
    pub files: Vec<(String, &'a [u8])>,
    /// What clang gets as standard input, where that is not the source.
    pub input: Option<Pending>,
    pub reads_headers: bool,
    pub may_precompile: bool,
}

/// In an argument, the folder of [`Job::files`].
pub const FILES: &str = "<files>/";

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    /// How clang ended, if it failed.
    pub failure: Option<String>,
    #[serde(with = "serde_bytes")]
    pub output: Vec<u8>,
    pub messages: String,
    pub headers: Vec<Header>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    inputs: Inputs,
    /// Of [`Job::input`], which is not known in time to be part of the key.
    input: Option<Hash>,
    outcome: Outcome,
}

/// A run, with what it read if its outcome can be used again.
pub struct Run {
    pub outcome: Outcome,
    pub inputs: Option<Inputs>,
}

impl Job<'_> {
    pub fn run(&self) -> Result<Outcome, Error> {
        let cannot_run = |error| Error::Toolchain(format!("cannot run {}: {error}", self.clang));
        let Some(cache) = Cache::get()?.filter(|_| !has_side_effects(self.overrides)) else {
            return Ok(self.run_now(None, false).map_err(cannot_run)?.outcome);
        };
        let key = self.key();
        let input = || self.input.as_ref().map(|input| cache::hash(input.wait()));
        if let Some(entry) = cache.read::<Entry>(&key)
            && entry.inputs.are_unchanged()
            && entry.input == input()
        {
            return Ok(entry.outcome);
        }

        let precompiled = Precompiled::get(cache, self);
        let mut run = self
            .run_now(precompiled.as_ref(), true)
            .map_err(cannot_run)?;
        if precompiled.is_some_and(|headers| headers.may_have_spoiled(&run.outcome)) {
            run = self.run_now(None, true).map_err(cannot_run)?;
        }
        let Run { outcome, inputs } = run;
        let Some(inputs) = inputs else {
            return Ok(outcome);
        };
        let entry = Entry {
            inputs,
            input: input(),
            outcome,
        };
        cache.write(&key, &entry);
        Ok(entry.outcome)
    }

    /// Of all but the source and what is asked of it.
    pub fn key_of_settings(&self, kind: &str) -> Key {
        let mut key = Key::new(kind);
        key.add_words([self.clang.path.as_os_str(), self.prelude.as_ref()]);
        key.add_words(self.clang.path.canonicalize());
        key.add_words(VARIABLES.map(|name| env::var_os(name).unwrap_or_default()));
        key.add_words(&self.settings);
        // The id of a source does not change what its headers mean.
        key.add_words(
            self.overrides
                .iter()
                .filter(|word| !super::hip::is_unit_flag(word)),
        );
        key
    }

    fn key(&self) -> Key {
        let mut key = self.key_of_settings("clang");
        key.add_words(env::current_dir());
        key.add_words(self.request.iter().chain(self.overrides));
        key.add(&self.source.bytes);
        self.files.iter().for_each(|(_, bytes)| key.add(bytes));
        key
    }

    /// Runs clang, whatever the cache has.
    pub fn run_now(
        &self,
        precompiled: Option<&Precompiled>,
        wants_inputs: bool,
    ) -> io::Result<Run> {
        let start = SystemTime::now();
        let scratch = scratch_folder()?;
        let folder = scratch.path();
        let mut command = Command::new(&self.clang.path);
        command.args(&self.settings);
        match precompiled {
            Some(headers) => _ = command.args(headers.arguments()),
            None if self.prelude.is_empty() => {}
            None => {
                fs::write(folder.join("prelude.h"), self.prelude)?;
                command.arg("-include").arg(folder.join("prelude.h"));
            }
        }
        place_files(&self.files, folder)?;
        command.args(with_real_paths(&self.request, folder));
        Transcript::ask_for(&mut command, folder, self.overrides);
        command.args(self.overrides);

        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let mut pipe = child.stdin.take().expect("standard input is piped");
        let input = self.input.clone().unwrap_or_default();
        if self.input.is_none() {
            input.set(match self.source.path {
                Some(_) => Vec::new(),
                None => self.source.bytes.clone(),
            });
        }
        // If clang stops reading, its exit status and messages say why.
        std::thread::Builder::new().spawn(move || pipe.write_all(input.wait()))?;
        let output = child.wait_with_output()?;

        let transcript = Transcript::read(folder);
        let outcome = Outcome {
            failure: (!output.status.success()).then(|| output.status.to_string()),
            output: output.stdout,
            messages: String::from_utf8_lossy(&output.stderr).into_owned(),
            headers: transcript.headers(self.source),
        };
        // A refusal is kept too, since a source that launches from the device is refused first.
        let is_repeatable = output.status.success()
            || (transcript.files_read().is_some() || !self.reads_headers)
                && super::hip::asks_for_launches(&outcome.messages);
        let known = precompiled.map(|headers| headers.inputs.clone());
        let inputs = (wants_inputs && is_repeatable)
            .then(|| {
                self.inputs(
                    known.unwrap_or_default(),
                    start,
                    &transcript,
                    &outcome.headers,
                )
            })
            .flatten();
        Ok(Run { outcome, inputs })
    }

    fn inputs(
        &self,
        known: Inputs,
        start: SystemTime,
        transcript: &Transcript,
        headers: &[Header],
    ) -> Option<Inputs> {
        let folders: BTreeSet<PathBuf> = transcript.search_folders().map(Path::to_owned).collect();
        let mut recorder = known.record(start, folders);
        // It may be a script that runs another program.
        let own = Some(&*self.clang.path).filter(|path| path.is_file());
        for path in transcript.toolchain()?.into_iter().chain(own) {
            recorder.add_stamp(path)?;
        }
        for path in transcript.files() {
            recorder.add_file(path)?;
        }
        if let Some(path) = &self.source.path {
            // The key has the bytes that we read, and clang has read the file for itself.
            let now = recorder.add_file(path)?;
            now.ends_with(&self.source.bytes).then_some(())?;
        }
        if self.reads_headers {
            let beside = self.source.path.as_deref().and_then(Path::parent);
            let beside = beside.unwrap_or(Path::new("."));
            recorder.add_text(&self.source.bytes, beside)?;
            recorder.add_text(transcript.as_directives().as_bytes(), beside)?;
        }
        for header in headers {
            recorder.add_header(&header.path)?;
        }
        Some(recorder.finish())
    }
}

pub fn scratch_folder() -> io::Result<tempfile::TempDir> {
    tempfile::tempdir()
        .map_err(|error| io::Error::other(format!("it needs a temporary folder: {error}")))
}

pub fn place_files(files: &[(String, &[u8])], folder: &Path) -> io::Result<()> {
    files.iter().try_for_each(|(name, bytes)| {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, bytes)
    })
}

/// With `folder` in place of [`FILES`].
pub fn with_real_paths(arguments: &[OsString], folder: &Path) -> impl Iterator<Item = OsString> {
    arguments.iter().map(
        move |word| match word.to_str().and_then(|word| word.split_once(FILES)) {
            Some((flag, name)) => [flag.as_ref(), folder.join(name).as_os_str()]
                .into_iter()
                .collect(),
            None => word.clone(),
        },
    )
}

pub fn words<const COUNT: usize>(words: [&(impl AsRef<OsStr> + ?Sized); COUNT]) -> Vec<OsString> {
    words.map(|word| word.as_ref().to_owned()).into()
}
