use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// A folder for one test's files, removed when dropped.
pub struct Scratch(TempDir);

impl Default for Scratch {
    fn default() -> Scratch {
        Scratch(tempfile::tempdir().expect("a temporary folder"))
    }
}

impl Scratch {
    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    #[track_caller]
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), contents).unwrap_or_else(|error| panic!("{name}: {error}"));
        self.path(name)
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }
}
