use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;

/// A file's contents. A regular file is mapped unless it is tiny, so that the unused entries of a
/// bundle are never read.
pub enum FileBytes {
    Mapped(Mmap),
    Read(Vec<u8>),
}

const STANDARD_INPUT: &str = "-";

/// The most that is read from a stream, which may never end.
const MAX_STREAM_SIZE: u64 = 1 << 30;

/// Up to this size, reading a file costs less than mapping it.
const TINY_SIZE: u64 = 16 << 10;

impl FileBytes {
    pub fn open(path: &Path) -> io::Result<FileBytes> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() && (1..=TINY_SIZE).contains(&metadata.len()) {
            let mut bytes = vec![0; metadata.len() as usize];
            return (&file)
                .read_exact(&mut bytes)
                .map(|()| FileBytes::Read(bytes));
        }
        if metadata.is_file() {
            // SAFETY: the mapping is only read. As with any linker or loader, it is for the user
            // not to rewrite a file in place while it is open; our own tools replace files whole.
            return unsafe { Mmap::map(&file) }.map(FileBytes::Mapped);
        }
        FileBytes::read(file)
    }

    /// As a command line means it, where `-` is standard input.
    pub fn open_or_stdin(path: &Path) -> io::Result<FileBytes> {
        if path == STANDARD_INPUT {
            FileBytes::read(io::stdin())
        } else {
            FileBytes::open(path)
        }
    }

    /// What messages call such a path.
    pub fn name_of(path: &Path) -> String {
        if path == STANDARD_INPUT {
            "standard input".to_owned()
        } else {
            path.display().to_string()
        }
    }

    /// All that a stream has left.
    fn read(stream: impl Read) -> io::Result<FileBytes> {
        let mut bytes = Vec::new();
        if stream.take(MAX_STREAM_SIZE + 1).read_to_end(&mut bytes)? as u64 > MAX_STREAM_SIZE {
            return Err(io::Error::other(
                "more than 1 GiB came as a stream; name a file that holds it",
            ));
        }
        Ok(FileBytes::Read(bytes))
    }
}

impl Deref for FileBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            FileBytes::Mapped(map) => map,
            FileBytes::Read(bytes) => bytes,
        }
    }
}
