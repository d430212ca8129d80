//! Asks clang's preprocessor which files a source includes.

use std::path::{Path, PathBuf};

use super::compile_once;
use crate::{Emit, Error, Language, Options, Source};

/// The headers that compiling this source reads, those of the system included.
pub fn included_files(source: &Source, options: &Options) -> Result<Vec<PathBuf>, Error> {
    if !matches!(source.language, Language::OpenCl | Language::Hip) {
        return Ok(Vec::new());
    }
    let mut options = options.clone();
    options
        .clang_arguments
        .extend(["-M", "-MT", "output"].map(Into::into));
    let rule = compile_once(source, &options, Emit::Assembly)?.output.bytes;
    let rule = String::from_utf8_lossy(&rule)
        .replace(" \\\n", " ")
        .replace("\\ ", "\0");
    let unescape = |word: &str| {
        PathBuf::from(
            word.replace('\0', " ")
                .replace("\\#", "#")
                .replace("$$", "$"),
        )
    };
    let is_header =
        |path: &PathBuf| Some(path) != source.path.as_ref() && path != Path::new("/dev/stdin");
    Ok(rule
        .split_ascii_whitespace()
        .skip(1)
        .map(unescape)
        .filter(is_header)
        .collect())
}
