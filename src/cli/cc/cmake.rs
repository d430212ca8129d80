//! What CMake asks of a HIP compiler before it uses one.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use wavekit_compiler::hip::Installation;

use crate::{files, terminal};

/// CMake wants this file in the folder that the compiler names.
const PACKAGE: &str = "lib/cmake/hip-lang/hip-lang-config.cmake";

const OWN_PACKAGE: &str = "\
# For `wavekit cc`, which finds HIP's headers and runtime by itself.
if(NOT TARGET hip-lang::device)
  add_library(hip-lang::device INTERFACE IMPORTED)
  set_property(TARGET hip-lang::device PROPERTY INTERFACE_LINK_OPTIONS $<$<LINK_LANGUAGE:HIP>:--hip-link>)
endif()
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
";

/// CMake can give a HIP compiler no first word such as `cc`, and refuses one named hipcc. But each of
/// its calls has one of these flags, which neither a command of ours nor a linker begins with.
pub fn is_call_of_compiler(words: &[OsString]) -> bool {
    let is_sign = |word: &OsString| {
        ["-c", "-v", "-E", "--hip-link"]
            .iter()
            .any(|flag| word == flag)
            || word.as_encoded_bytes().starts_with(b"--offload-arch=")
    };
    words
        .first()
        .is_some_and(|first| first.as_encoded_bytes().starts_with(b"-"))
        && words.iter().any(is_sign)
}

pub fn is_probe(words: &[OsString]) -> bool {
    words == ["-v", "-print-targets"]
}

/// Names HIP's own folder if that has the package, and otherwise one of ours.
pub fn answer_probe() -> Result<()> {
    let hip = Installation::find(None).ok();
    let root = match hip.filter(|hip| hip.prefix.join(PACKAGE).exists()) {
        Some(hip) => hip.prefix,
        None => write_own_package()?,
    };
    terminal::note(&format!("Found HIP installation: {}", root.display()));
    Ok(())
}

/// It is no part of the cache, since build folders go on naming it.
fn write_own_package() -> Result<PathBuf> {
    let data = std::env::var_os("XDG_DATA_HOME")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from);
    let data = data.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
    let root = data
        .context("there is no home folder for CMake's package")?
        .join("wavekit");
    let path = root.join(PACKAGE);
    // A newer file would make CMake configure every project again.
    if !fs::read_to_string(&path).is_ok_and(|present| present == OWN_PACKAGE) {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        files::write(&path, OWN_PACKAGE.as_bytes())?;
    }
    Ok(root)
}
