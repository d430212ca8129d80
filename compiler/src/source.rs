use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::{Backend, Error};

/// What a source is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// LLVM IR as text, `.ll`.
    Ir,
    /// LLVM IR as bitcode, `.bc`.
    Bitcode,
    /// AMDGPU assembly in LLVM's syntax, `.s`.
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
            "s" => Some(Language::Assembly),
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

/// One input of the compiler.
#[derive(Clone, Debug)]
pub struct Source {
    /// What messages call it.
    pub(crate) name: String,
    pub(crate) language: Language,
    pub(crate) bytes: Vec<u8>,
    /// A file that clang can read in place of `bytes`, and beside which it finds headers.
    pub(crate) path: Option<PathBuf>,
}

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

impl Source {
    pub fn read(path: &Path) -> Result<Source, Error> {
        let name = path.display().to_string();
        let refuse = |message: String| Error::Input { name: name.clone(), message };
        let language = Language::of_path(path)
            .ok_or_else(|| refuse("cannot tell its language; sources end in .ll, .bc, .s, .cl or .hip".to_string()))?;
        let bytes = std::fs::read(path).map_err(|error| refuse(error.to_string()))?;
        // Only clang's C front end skips a byte-order mark, and clang takes `@NAME` for a file of options.
        let clang_can_read = (matches!(language, Language::OpenCl | Language::Hip)
            || !bytes.starts_with(BYTE_ORDER_MARK))
            && !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"@");
        Ok(Source { path: clang_can_read.then(|| path.to_path_buf()), ..Source::new(name, language, bytes)? })
    }

    pub fn new(name: impl Into<String>, language: Language, bytes: impl Into<Vec<u8>>) -> Result<Source, Error> {
        let (name, mut bytes) = (name.into(), bytes.into());
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        let message = match bytes[..] {
            [] => "the file is empty",
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "the file is UTF-16; save it as UTF-8",
            [b'B', b'C', 0xc0, 0xde, ..] if language != Language::Bitcode => "the file is bitcode; name it .bc",
            [0x7f, b'E', b'L', b'F', ..] => "the file is already compiled",
            _ => return Ok(Source { name, language, bytes, path: None }),
        };
        Err(Error::Input { name, message: message.to_string() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn text(&self) -> Cow<'_, str> {
        // The strict check is many times as fast as the lossy one.
        str::from_utf8(&self.bytes).map_or_else(|_| String::from_utf8_lossy(&self.bytes), Cow::Borrowed)
    }
}
