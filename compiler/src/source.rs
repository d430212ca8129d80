use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::Backend;

/// What a source is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// LLVM IR as text, `.ll`.
    Ir,
    /// LLVM IR as bitcode, `.bc`.
    Bitcode,
    /// AMDGPU assembly in LLVM's syntax, `.s` or `.asm`.
    Assembly,
    /// OpenCL C, `.cl`.
    OpenCl,
    /// HIP, `.hip`.
    Hip,
}

impl Language {
    /// Goes by the extension, in either case.
    pub fn of_path(path: &Path) -> Option<Language> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "ll" => Some(Language::Ir),
            "bc" => Some(Language::Bitcode),
            "s" | "asm" => Some(Language::Assembly),
            "cl" => Some(Language::OpenCl),
            "hip" => Some(Language::Hip),
            _ => None,
        }
    }

    pub(crate) fn default_backend(self) -> Backend {
        match self {
            Language::Ir | Language::Assembly => Backend::Native,
            Language::Bitcode | Language::OpenCl | Language::Hip => Backend::Llvm,
        }
    }
}

/// One input of the compiler: its contents, its language, and a name for messages.
#[derive(Clone)]
pub struct Source {
    /// What messages call it.
    pub(crate) name: String,
    pub(crate) language: Language,
    pub(crate) bytes: Vec<u8>,
    /// A file that clang can read in place of `bytes`, and beside which it finds headers.
    pub(crate) path: Option<PathBuf>,
    /// The folder of the file that it was read from.
    pub(crate) folder: Option<PathBuf>,
    /// The bytes of that file that come before `bytes`, which are its byte-order mark.
    pub(crate) skipped: usize,
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source")
            .field("name", &self.name)
            .field("language", &self.language)
            .finish_non_exhaustive()
    }
}

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The most bytes of a source.
const MAX_SIZE: u64 = 1 << 30;

/// Why a file or some bytes cannot be a [`Source`].
#[derive(Clone, Debug, thiserror::Error)]
#[error("{name}: {message}")]
pub struct SourceError {
    pub(crate) name: String,
    pub(crate) message: String,
}

impl Source {
    #[doc(hidden)]
    pub fn language(&self) -> Language {
        self.language
    }

    /// Reads a file, whose extension says its language. Its headers are looked for beside it.
    pub fn read(path: impl AsRef<Path>) -> Result<Source, SourceError> {
        let language = Language::of_path(path.as_ref()).ok_or_else(|| SourceError {
            name: path.as_ref().display().to_string(),
            message: "cannot tell its language; sources end in .ll, .bc, .s, .cl or .hip"
                .to_string(),
        })?;
        Source::read_as(path, language)
    }

    /// Like [`Source::read`], whatever the extension.
    pub fn read_as(path: impl AsRef<Path>, language: Language) -> Result<Source, SourceError> {
        let path = path.as_ref();
        let mut bytes = Vec::new();
        let name = path.display().to_string();
        let mut read = |file: File| {
            let metadata = file.metadata()?;
            if metadata.len() <= MAX_SIZE {
                bytes.try_reserve_exact(metadata.len() as usize)?;
            }
            // A pipe has no size, and may never end.
            if metadata.len() > MAX_SIZE
                || file.take(MAX_SIZE + 1).read_to_end(&mut bytes)? as u64 > MAX_SIZE
            {
                return Err(std::io::Error::other("a source can have at most 1 GiB"));
            }
            Ok(metadata.is_file())
        };
        let is_file = File::open(path).and_then(&mut read);
        let is_file = is_file.map_err(|error| SourceError {
            name: name.clone(),
            message: error.to_string(),
        })?;
        // Only clang's C front end skips a byte-order mark, and clang takes `@NAME` for a file of
        // options.
        let clang_can_read = is_file
            && (matches!(language, Language::OpenCl | Language::Hip)
                || !bytes.starts_with(BYTE_ORDER_MARK))
            && !path
                .file_name()
                .unwrap_or_default()
                .as_encoded_bytes()
                .starts_with(b"@");
        Ok(Source {
            skipped: if bytes.starts_with(BYTE_ORDER_MARK) {
                BYTE_ORDER_MARK.len()
            } else {
                0
            },
            path: clang_can_read.then(|| path.to_path_buf()),
            folder: path.parent().map(Path::to_path_buf),
            ..Source::new(name, language, bytes)?
        })
    }

    /// A source in memory. Messages call it `name`. It fails if `bytes` are empty or plainly
    /// something else, such as UTF-16 or an object file. Faults in the program itself are found
    /// when it is compiled.
    pub fn new(
        name: impl Into<String>,
        language: Language,
        bytes: impl Into<Vec<u8>>,
    ) -> Result<Source, SourceError> {
        let name = name.into();
        let mut bytes = bytes.into();
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        let message = match bytes[..] {
            [] => "the file is empty",
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "the file is UTF-16; save it as UTF-8",
            [b'B', b'C', 0xc0, 0xde, ..] if language != Language::Bitcode => {
                "the file is bitcode; name it .bc"
            }
            [0x7f, b'E', b'L', b'F', ..] => "the file is already compiled",
            _ => {
                return Ok(Source {
                    name,
                    language,
                    bytes,
                    path: None,
                    folder: None,
                    skipped: 0,
                });
            }
        };
        Err(SourceError {
            name,
            message: message.to_string(),
        })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What messages call the IR that clang makes of it.
    pub(crate) fn name_as_ir(&self) -> String {
        format!("{} (as IR; `--backend llvm --emit ir` shows it)", self.name)
    }

    pub(crate) fn text(&self) -> Cow<'_, str> {
        as_text(&self.bytes)
    }
}

pub(crate) fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    // The strict check is many times as fast as the lossy one.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}
