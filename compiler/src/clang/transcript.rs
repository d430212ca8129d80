//! What clang reports about a run: the commands that its driver made, and the headers that it read.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::dependencies::{Header, prerequisites};
use crate::Source;

const COMMANDS: &str = "commands";
const RULE: &str = "rule";

/// Beside `-I`, the flags of clang's front end that name a folder of headers, and whether those are the system's.
const FOLDER_FLAGS: [(&str, bool); 7] = [
    ("-iquote", false),
    ("-isystem", true),
    ("-idirafter", true),
    ("-c-isystem", true),
    ("-cxx-isystem", true),
    ("-internal-isystem", true),
    ("-internal-externc-isystem", true),
];

/// Those whose value may name a file that is not an input, or that is recorded in another way.
const OTHER_FLAGS: [&str; 6] = ["-o", "-main-file-name", "-include-pch", "-MT", "-x", "-D"];

pub struct Transcript {
    /// Where the job's own files are, which its key covers.
    scratch: PathBuf,
    /// Each begins with its program.
    commands: Vec<Vec<String>>,
    /// `None` if clang gave up, or has no preprocessor for this language.
    read: Option<Vec<PathBuf>>,
}

impl Transcript {
    /// Has clang leave it in a folder.
    pub fn ask_for(command: &mut Command, folder: &Path, overrides: &[OsString]) {
        // They would go to the file instead of to the user who asks for them.
        if !overrides.iter().any(|word| word == "-v") {
            Transcript::ask_for_commands(command, folder);
        }
        // clang writes only one rule, and the caller's own comes first.
        if !(overrides.iter()).any(|word| word.as_encoded_bytes().starts_with(b"-M")) {
            command
                .args(["-MD", "-MT", "output", "-MF"])
                .arg(folder.join(RULE));
        }
    }

    pub fn ask_for_commands(command: &mut Command, folder: &Path) {
        command.env("CC_PRINT_OPTIONS", "1");
        command.env("CC_PRINT_OPTIONS_FILE", folder.join(COMMANDS));
    }

    /// Where the rule for make is looked for that lists the files that were read.
    pub fn rule_path(folder: &Path) -> PathBuf {
        folder.join(RULE)
    }

    pub fn read(folder: &Path) -> Transcript {
        let text =
            |name| Some(String::from_utf8_lossy(&fs::read(folder.join(name)).ok()?).into_owned());
        let commands = text(COMMANDS).unwrap_or_default();
        let commands = commands.lines().filter(|line| line.starts_with(" \""));
        Transcript {
            scratch: folder.to_owned(),
            commands: commands.filter_map(shlex::split).collect(),
            read: text(RULE).map(|rule| prerequisites(&rule)),
        }
    }

    /// But for the job's own.
    pub fn files_read(&self) -> Option<impl Iterator<Item = &Path>> {
        let paths = self.read.as_ref()?.iter().map(PathBuf::as_path);
        Some(paths.filter(|path| !path.starts_with(&self.scratch)))
    }

    /// Those of a flag of one letter, joined to it or not.
    pub fn values_of(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.pairs().filter_map(move |(before, word)| {
            (before == flag)
                .then_some(word)
                .or(word.strip_prefix(flag).filter(|value| !value.is_empty()))
        })
    }

    pub fn headers(&self, source: &Source) -> Vec<Header> {
        let system: Vec<&Path> = (self.folders())
            .filter_map(|(folder, is_system)| is_system.then_some(folder))
            .collect();
        let own = Path::new(".").join(source.path.as_deref().unwrap_or(Path::new("-")));
        let paths = (self.files_read().into_iter().flatten())
            .filter(|path| Path::new(".").join(path) != own);
        paths
            .map(|path| Header {
                is_system: system.iter().any(|folder| path.starts_with(folder)),
                path: path.to_owned(),
            })
            .collect()
    }

    pub fn search_folders(&self) -> impl Iterator<Item = &Path> {
        // A header that a flag names is looked for in the current folder first.
        let is_forced = self
            .pairs()
            .any(|(flag, name)| flag == "-include" && !name.starts_with(['/', '_']));
        let folders = self.folders().map(|(folder, _)| folder);
        (folders.filter(|folder| !folder.starts_with(&self.scratch)))
            .chain(is_forced.then_some(Path::new(".")))
    }

    /// The programs that ran, and the folder in which a newer GCC would bring other headers.
    pub fn toolchain(&self) -> Option<Vec<&Path>> {
        let programs = self.commands.iter().filter_map(|command| command.first());
        let versions = self.pairs().filter_map(|(_, folder)| {
            let (gcc, _) = folder
                .split_once("/../")
                .filter(|(gcc, _)| gcc.contains("/gcc"))?;
            Path::new(gcc.trim_start_matches("-L")).parent()
        });
        (!self.commands.is_empty()).then(|| programs.map(Path::new).chain(versions).collect())
    }

    /// The files that the commands name, such as the device libraries or a profile.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let values = self.pairs().filter(|(flag, _)| !OTHER_FLAGS.contains(flag));
        values
            .map(|(_, word)| match word.split_once('=') {
                Some((flag, value)) if flag.starts_with('-') => Path::new(value),
                _ => Path::new(word),
            })
            .filter(|path| !path.starts_with(&self.scratch) && !path.starts_with("/dev"))
            .filter(|path| path.is_file() && !self.read.iter().flatten().any(|read| read == path))
    }

    /// The macros and the headers that flags give, as the preprocessor sees them.
    pub fn as_directives(&self) -> String {
        let lines = self.pairs().filter_map(|(flag, value)| match flag {
            "-D" => Some(format!("#define {value}\n")),
            "-include" if !Path::new(value).starts_with(&self.scratch) => {
                Some(format!("#include <{value}>\n"))
            }
            _ => None,
        });
        lines.collect()
    }

    fn folders(&self) -> impl Iterator<Item = (&Path, bool)> {
        let others = self.pairs().filter_map(|(flag, value)| {
            let (_, is_system) = FOLDER_FLAGS.iter().find(|(name, _)| *name == flag)?;
            Some((Path::new(value), *is_system))
        });
        self.values_of("-I")
            .map(|folder| (Path::new(folder), false))
            .chain(others)
    }

    /// Each word, after the one before it.
    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        let pairs = self
            .commands
            .iter()
            .flat_map(|command| command.array_windows());
        pairs.map(|[first, second]| (first.as_str(), second.as_str()))
    }
}
