//! The files that a result came from, and whether they are still as they were.
//!
//! A result also depends on files that were looked for and not found: a new header in an earlier
//! folder would now be taken instead. So for each name that a directive mentions, every folder
//! where it could be is recorded, with whether it is there.
//!
//! Checking reads no file, and looks for no name, while the file's or the folder's [`Stamp`] is
//! unchanged.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Hash, hash};

/// A file that changed this recently could change again with the same stamp, where the file system
/// keeps coarse times.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// What makes the same files give another result: the time, and files that the assembler reads.
const UNREPEATABLE: [&str; 4] = ["__DATE__", "__TIME__", "__TIMESTAMP__", ".incbin"];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Inputs {
    files: BTreeMap<String, File>,
    folders: BTreeMap<String, Folder>,
}

#[derive(Clone, Serialize, Deserialize)]
struct File {
    /// `None` if it had not settled.
    stamp: Option<Stamp>,
    /// `None` for a program, which is too large to read.
    #[serde(with = "serde_bytes")]
    contents: Option<Hash>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Folder {
    stamp: Option<Stamp>,
    /// Whether it has each of these names.
    has: BTreeMap<String, bool>,
}

/// What changes whenever a file is written or replaced, or a folder gains or loses a name.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Stamp {
    size: u64,
    changed: SystemTime,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Stamp {
        // Unlike the time of modification, no program can set this back.
        let changed = cfg_select! {
            unix => {{
                use std::os::unix::fs::MetadataExt;
                let since = Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32);
                SystemTime::UNIX_EPOCH + since
            }}
            _ => metadata.modified().unwrap_or_else(|_| SystemTime::now()),
        };
        Stamp {
            size: metadata.len(),
            changed,
        }
    }

    fn at(path: impl AsRef<Path>) -> Option<Stamp> {
        fs::metadata(path).ok().as_ref().map(Stamp::of)
    }

    fn if_settled(self) -> Option<Stamp> {
        (self.changed + SETTLING_TIME < SystemTime::now()).then_some(self)
    }
}

impl Inputs {
    pub fn are_unchanged(&self) -> bool {
        let has_stamp =
            |path: &str, stamp: Option<Stamp>| stamp.is_some() && Stamp::at(path) == stamp;
        let file_is_same = |(path, file): (&String, &File)| {
            has_stamp(path, file.stamp)
                || file.contents.is_some()
                    && fs::read(path).ok().map(|bytes| hash(&bytes)) == file.contents
        };
        let folder_is_same = |(path, folder): (&String, &Folder)| {
            has_stamp(path, folder.stamp)
                || (folder.has.iter())
                    .all(|(name, &had)| Path::new(path).join(name).exists() == had)
        };
        self.files.iter().all(file_is_same) && self.folders.iter().all(folder_is_same)
    }

    /// Starts adding to these, for work that began at `start` and looked for headers in
    /// `search_folders`.
    pub fn record(self, start: SystemTime, search_folders: BTreeSet<PathBuf>) -> Recorder {
        Recorder {
            inputs: self,
            start,
            search_folders,
            searched: BTreeSet::new(),
        }
    }
}

/// Its methods give `None` where a result must not be kept, as when a file changed during the work.
pub struct Recorder {
    inputs: Inputs,
    start: SystemTime,
    search_folders: BTreeSet<PathBuf>,
    searched: BTreeSet<String>,
}

impl Recorder {
    /// A program or a folder, of which any change counts.
    pub fn add_stamp(&mut self, path: &Path) -> Option<()> {
        let file = File {
            stamp: Some(self.stamp(path)?),
            contents: None,
        };
        self.inputs.files.insert(path.to_str()?.to_owned(), file);
        Some(())
    }

    /// Returns the contents, or none if the file was known already.
    pub fn add_file(&mut self, path: &Path) -> Option<Vec<u8>> {
        let name = path.to_str()?;
        if self.inputs.files.contains_key(name) {
            return Some(Vec::new());
        }
        let bytes = path.is_file().then(|| fs::read(path).ok())??;
        let file = File {
            stamp: self.stamp(path)?.if_settled(),
            contents: Some(hash(&bytes)),
        };
        self.inputs.files.insert(name.to_owned(), file);
        Some(bytes)
    }

    /// A file that the preprocessor read.
    pub fn add_header(&mut self, path: &Path) -> Option<()> {
        let bytes = self.add_file(path)?;
        if bytes.is_empty() {
            return Some(());
        }
        // A macro may have put its name together.
        let names: Vec<&Path> = (self.search_folders.iter())
            .filter_map(|folder| path.strip_prefix(folder).ok())
            .collect();
        for name in names {
            self.search(name.to_str()?)?;
        }
        self.add_text(&bytes, path.parent()?)
    }

    /// Text that the preprocessor read, and the folder where it first looks for names in quotes.
    pub fn add_text(&mut self, text: &[u8], folder: &Path) -> Option<()> {
        if (UNREPEATABLE.iter()).any(|word| memchr::memmem::find(text, word.as_bytes()).is_some()) {
            return None;
        }
        for directive in directives(text) {
            if asks_for_unknown_header(directive) {
                return None;
            }
            for name in names_between(directive, b'"', b'"') {
                self.look_for(folder, name)?;
                self.search(name)?;
            }
            names_between(directive, b'<', b'>').try_for_each(|name| self.search(name))?;
        }
        Some(())
    }

    pub fn finish(self) -> Inputs {
        self.inputs
    }

    fn stamp(&self, path: &Path) -> Option<Stamp> {
        Stamp::at(path).filter(|stamp| stamp.changed < self.start)
    }

    /// A name that was looked for in the search folders.
    pub fn search(&mut self, name: &str) -> Option<()> {
        if self.searched.insert(name.to_owned()) {
            let folders = std::mem::take(&mut self.search_folders);
            folders
                .iter()
                .try_for_each(|folder| self.look_for(folder, name))?;
            self.search_folders = folders;
        }
        Some(())
    }

    /// Follows a name from a folder, as far as it exists.
    fn look_for(&mut self, folder: &Path, name: &str) -> Option<()> {
        let mut folder = Path::new(".").join(folder);
        for part in Path::new(name) {
            let path = folder.join(part);
            let known = (self.inputs.folders)
                .entry(folder.to_str()?.to_owned())
                .or_insert_with(|| Folder {
                    stamp: Stamp::at(&folder).and_then(Stamp::if_settled),
                    has: BTreeMap::new(),
                });
            let part = part.to_str()?;
            let exists = match known.has.get(part) {
                Some(&exists) => exists,
                None => {
                    let found = fs::metadata(&path).ok();
                    // It may have come too late for the work to see it.
                    let is_new = |found: &Metadata| {
                        found.is_file() && Stamp::of(found).changed >= self.start
                    };
                    if found.as_ref().is_some_and(is_new) {
                        return None;
                    }
                    known.has.insert(part.to_owned(), found.is_some());
                    found.is_some()
                }
            };
            if !exists {
                break;
            }
            folder = path;
        }
        Some(())
    }
}

/// From each `#` to the end of its line, and of the lines that continue it.
fn directives(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = &rest[memchr::memchr(b'#', rest)?..];
        let end = memchr::memchr_iter(b'\n', rest)
            .find(|&end| !rest[..end].ends_with(b"\\") && !rest[..end].ends_with(b"\\\r"));
        let directive;
        (directive, rest) = rest.split_at(end.unwrap_or(rest.len()));
        Some(directive)
    })
}

/// Whether it has a `__has_include` whose name a macro may put together.
fn asks_for_unknown_header(directive: &[u8]) -> bool {
    const QUESTION: &[u8] = b"__has_include";
    let definition = directive[1..].trim_ascii_start().strip_prefix(b"define");
    let defined = definition.unwrap_or_default().trim_ascii_start();
    if defined.starts_with(QUESTION) {
        return false;
    }
    let after_name = defined
        .iter()
        .find(|&&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    let has_parameters = after_name == Some(&b'(');
    memchr::memmem::find_iter(directive, QUESTION).any(|start| {
        let rest = &directive[start + QUESTION.len()..];
        let rest = rest
            .strip_prefix(b"_next")
            .unwrap_or(rest)
            .trim_ascii_start();
        let is_spelled_out = |name: &[u8]| matches!(name.trim_ascii_start(), [b'<' | b'"', ..]);
        (rest.strip_prefix(b"(")).is_some_and(|name| has_parameters || !is_spelled_out(name))
    })
}

/// All that could be a header's name. One that is not only costs a look.
fn names_between(text: &[u8], open: u8, close: u8) -> impl Iterator<Item = &str> {
    let starts = memchr::memchr_iter(open, text).map(|start| &text[start + 1..]);
    starts
        .filter_map(move |rest| {
            let end = memchr::memchr2(open, close, rest).filter(|&end| rest[end] == close)?;
            str::from_utf8(&rest[..end]).ok()
        })
        .filter(|name| !name.starts_with([' ', '<', '=']) && !name.contains([',', ';', '\n']))
}
