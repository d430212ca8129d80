//! Has clang link a program for the host. That takes longer than all the rest of a build that has not
//! changed, so the cache can keep it too.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

use super::find::Clang;
use super::job::{place_files, scratch_folder, with_real_paths};
use super::transcript::Transcript;
use crate::Error;
use crate::cache::{Cache, Inputs, Key};

/// Those that change what the linker does.
const VARIABLES: [&str; 6] = [
    "COMPILER_PATH",
    "CCC_OVERRIDE_OPTIONS",
    "LD_LIBRARY_PATH",
    "LD_RUN_PATH",
    "LIBRARY_PATH",
    "PATH",
];
/// Has the linker list the files that it reads. Those from before 2020 lack it.
const RULE_FLAG: &str = "--dependency-file";
/// A larger program is hardly slower to link than to copy.
const LARGEST_KEPT: u64 = 32 << 20;

pub struct HostLink<'a> {
    pub clang: &'a Clang,
    pub arguments: Vec<OsString>,
    /// The objects that are in no file yet, by the names that [`HostLink::add_object`] gave them.
    files: Vec<(String, &'a [u8])>,
    /// Whether the program is all that these arguments make.
    pub may_be_kept: bool,
}

pub enum Linked {
    /// To the path that was given, with these warnings.
    Written(String),
    /// The cache had the program, which the caller is to write.
    Kept(Vec<u8>),
    Failed(String),
}

#[derive(Serialize, Deserialize)]
struct Entry {
    inputs: Inputs,
    #[serde(with = "serde_bytes")]
    program: Vec<u8>,
}

impl<'a> HostLink<'a> {
    pub fn new(clang: &'a Clang, arguments: Vec<OsString>) -> HostLink<'a> {
        HostLink {
            clang,
            arguments,
            files: Vec::new(),
            may_be_kept: false,
        }
    }

    pub fn add(&mut self, arguments: impl IntoIterator<Item: Into<OsString>>) {
        self.arguments.extend(arguments.into_iter().map(Into::into));
    }

    /// The linker's messages call it `name`.
    pub fn add_object(&mut self, name: &str, bytes: &'a [u8]) {
        let name = format!("{}/{name}", self.files.len());
        self.add([format!("{}{name}", super::job::FILES)]);
        self.files.push((name, bytes));
    }

    pub fn run(&self, output: &Path) -> Result<Linked, Error> {
        let cannot_run = |error| Error::Toolchain(format!("cannot run {}: {error}", self.clang));
        let Some(cache) = Cache::get()?.filter(|_| self.may_be_kept) else {
            return Ok(self.run_now(output, false).map_err(cannot_run)?.0);
        };
        let key = self.key();
        if let Some(entry) = cache
            .read::<Entry>(&key)
            .filter(|entry| entry.inputs.are_unchanged())
        {
            return Ok(Linked::Kept(entry.program));
        }
        let (linked, inputs) = self.run_now(output, true).map_err(cannot_run)?;
        if matches!(&linked, Linked::Failed(messages) if messages.contains(RULE_FLAG)) {
            return Ok(self.run_now(output, false).map_err(cannot_run)?.0);
        }
        if let Some(inputs) = inputs
            && output
                .metadata()
                .is_ok_and(|file| file.is_file() && file.len() <= LARGEST_KEPT)
            && let Ok(program) = fs::read(output)
        {
            cache.write(&key, &Entry { inputs, program });
        }
        Ok(linked)
    }

    fn key(&self) -> Key {
        let mut key = Key::new("host link");
        key.add_words(
            self.clang
                .path
                .canonicalize()
                .into_iter()
                .chain(env::current_dir()),
        );
        key.add_words(VARIABLES.map(|name| env::var_os(name).unwrap_or_default()));
        key.add_words(&self.arguments);
        self.files.iter().for_each(|(_, bytes)| key.add(bytes));
        key
    }

    fn run_now(&self, output: &Path, wants_inputs: bool) -> io::Result<(Linked, Option<Inputs>)> {
        let start = SystemTime::now();
        let scratch = scratch_folder()?;
        let folder = scratch.path();
        place_files(&self.files, folder)?;
        let mut command = Command::new(&self.clang.path);
        command
            .args(with_real_paths(&self.arguments, folder))
            .arg("-o")
            .arg(output);
        if wants_inputs {
            Transcript::ask_for_commands(&mut command, folder);
            command
                .args(["-Xlinker", RULE_FLAG, "-Xlinker"])
                .arg(Transcript::rule_path(folder));
        }
        let ended = command.output()?;
        let messages = String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned();
        if !ended.status.success() {
            return Ok((Linked::Failed(messages), None));
        }
        let inputs =
            (wants_inputs && messages.is_empty()).then(|| inputs(&Transcript::read(folder), start));
        Ok((Linked::Written(messages), inputs.flatten()))
    }
}

fn inputs(transcript: &Transcript, start: SystemTime) -> Option<Inputs> {
    let folders: BTreeSet<PathBuf> = transcript.values_of("-L").map(PathBuf::from).collect();
    let mut recorder = Inputs::default().record(start, folders);
    for path in transcript
        .toolchain()?
        .into_iter()
        .chain(transcript.files_read()?)
    {
        recorder.add_stamp(path)?;
    }
    for name in transcript.values_of("-l") {
        let names = [
            format!("lib{name}.so"),
            format!("lib{name}.a"),
            name.trim_start_matches(':').to_owned(),
        ];
        names.iter().try_for_each(|name| recorder.search(name))?;
    }
    Some(recorder.finish())
}
