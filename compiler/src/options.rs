use std::ffi::OsString;
use std::path::PathBuf;

use wavekit_isa::{CodeObjectVersion, Target};

/// How to compile. Start from [`Options::new`] and set what should differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    pub target: Target,
    /// `None` leaves the choice to the source's language.
    pub backend: Option<Backend>,
    pub opt_level: OptLevel,
    pub debug_info: bool,
    pub code_object_version: CodeObjectVersion,
    #[doc(hidden)]
    pub emit: Emit,
    /// `NAME` or `NAME=VALUE`, for clang's preprocessor.
    pub defines: Vec<String>,
    pub include_folders: Vec<PathBuf>,
    /// Given to clang last, so that they override ours.
    pub clang_arguments: Vec<OsString>,
}

/// A code generator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// Ours, which needs no other program for IR text and assembly.
    Native,
    /// That of an installed clang.
    Llvm,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum OptLevel {
    O0,
    O1,
    #[default]
    O2,
    O3,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emit {
    #[default]
    Object,
    Assembly,
    Ir,
}

impl Options {
    /// The defaults: an optimised object of version 5, or of version 6 for a generic processor, which needs it.
    pub fn new(target: Target) -> Options {
        Options {
            target,
            backend: None,
            opt_level: OptLevel::default(),
            debug_info: false,
            code_object_version: match target.processor().is_generic() {
                true => CodeObjectVersion::V6,
                false => CodeObjectVersion::default(),
            },
            emit: Emit::default(),
            defines: Vec::new(),
            include_folders: Vec::new(),
            clang_arguments: Vec::new(),
        }
    }
}
