//! Keeps results on disk, so that work whose inputs have not changed is not done again.
//!
//! An entry's name is the hash of what was asked for. The entry holds the result, and the files that
//! it came from as [`Inputs`], which are checked before it is used.
//!
//! Files are renamed into place and carry a checksum, so readers take no lock and ignore what is
//! damaged. A cache that cannot be read or written only costs time, and is never an error.

mod inputs;
mod size;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

pub use inputs::Inputs;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::environment::variable;

/// Changes with the layout of any entry.
const LAYOUT: &str = "1";
const DEFAULT_MEGABYTES: u64 = 2000;

pub type Hash = [u8; blake3::OUT_LEN];

pub fn hash(bytes: &[u8]) -> Hash {
    blake3::hash(bytes).into()
}

/// What is asked for.
#[derive(Clone)]
pub struct Key(blake3::Hasher);

impl Key {
    pub fn new(kind: &str) -> Key {
        let mut key = Key(blake3::Hasher::new());
        key.add_words([kind, LAYOUT, env!("CARGO_PKG_VERSION")]);
        key
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.0.update(&bytes.len().to_le_bytes()).update(bytes);
    }

    pub fn add_words(&mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) {
        for word in words {
            self.add(word.as_ref().as_encoded_bytes());
        }
    }

    pub fn hash(&self) -> Hash {
        self.0.finalize().into()
    }

    /// Enough of the hash to tell the sources of a program apart.
    pub fn to_id(&self) -> String {
        self.0.finalize().to_hex()[..16].to_owned()
    }
}

pub struct Cache {
    folder: PathBuf,
    max_bytes: u64,
}

impl Cache {
    /// The one that the environment asks for, unless it is off.
    pub fn get() -> Result<Option<&'static Cache>, Error> {
        static CACHE: LazyLock<Result<Option<Cache>, Error>> = LazyLock::new(Cache::open);
        CACHE.as_ref().map(Option::as_ref).map_err(Error::clone)
    }

    fn open() -> Result<Option<Cache>, Error> {
        let usual = || {
            let caches = variable("XDG_CACHE_HOME")
                .or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
            Some(caches.join("wavekit/builds"))
        };
        let folder = variable("WAVEKIT_CACHE").or_else(usual);
        let megabytes = match variable("WAVEKIT_CACHE_SIZE") {
            Some(text) => text.to_string_lossy().parse().map_err(|_| {
                Error::Unsupported(format!(
                    "WAVEKIT_CACHE_SIZE is `{}`, but must be a whole number of megabytes",
                    text.display()
                ))
            })?,
            None => DEFAULT_MEGABYTES,
        };
        Ok(folder
            .filter(|folder| folder != Path::new("off"))
            .and_then(|folder| std::path::absolute(folder).ok())
            .map(|folder| Cache {
                folder,
                max_bytes: u64::saturating_mul(megabytes, 1_000_000),
            }))
    }

    pub fn read<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        let name = key.hash();
        let bytes = self.read_file(&name)?;
        let (checksum, record) = bytes.split_first_chunk::<{ size_of::<Hash>() }>()?;
        (blake3::keyed_hash(&name, record) == *checksum)
            .then(|| rmp_serde::from_slice(record).ok())?
    }

    pub fn write(&self, key: &Key, entry: &impl Serialize) {
        let name = key.hash();
        if let Ok(record) = rmp_serde::to_vec(entry) {
            let checksum = blake3::keyed_hash(&name, &record);
            _ = self.write_file(&name, &[checksum.as_bytes(), &record]);
        }
    }

    /// Whether a file of this size would stay for long enough to be of use.
    pub fn has_room_for(&self, bytes: u64) -> bool {
        bytes <= self.max_bytes / 4 && fs::create_dir_all(&self.folder).is_ok()
    }

    /// Keeps bytes as they are, for another program to read, under their own hash.
    pub fn write_plain(&self, bytes: &[u8]) -> Option<Hash> {
        let name = hash(bytes);
        self.write_file(&name, &[bytes]).ok().map(|()| name)
    }

    /// Where the bytes with this hash are, if they are there and whole.
    pub fn find_plain(&self, name: &Hash) -> Option<PathBuf> {
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(self.open_file(name)?).ok()?;
        (hasher.finalize() == *name).then(|| self.path(name))
    }

    fn path(&self, name: &Hash) -> PathBuf {
        let name = blake3::Hash::from(*name).to_hex();
        self.folder.join(&*name).with_extension(size::EXTENSION)
    }

    /// A file's time says when it was last used.
    fn open_file(&self, name: &Hash) -> Option<File> {
        let file = File::open(self.path(name)).ok()?;
        _ = file.set_modified(SystemTime::now());
        Some(file)
    }

    fn read_file(&self, name: &Hash) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        io::Read::read_to_end(&mut self.open_file(name)?, &mut bytes).ok()?;
        Some(bytes)
    }

    fn write_file(&self, name: &Hash, pieces: &[&[u8]]) -> io::Result<()> {
        let bytes = pieces.iter().map(|piece| piece.len() as u64).sum();
        if !self.has_room_for(bytes) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        // With this extension, what a killed process leaves behind is evicted like the rest.
        let mut file = tempfile::Builder::new()
            .suffix(&format!(".{}", size::EXTENSION))
            .tempfile_in(&self.folder)?;
        pieces.iter().try_for_each(|piece| file.write_all(piece))?;
        file.persist(self.path(name))?;
        size::grow(&self.folder, bytes, self.max_bytes)
    }
}
