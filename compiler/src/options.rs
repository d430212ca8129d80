use std::ffi::OsString;
use std::path::{Path, PathBuf};

use wavekit_isa::{CodeObjectVersion, Target};

use crate::clang::Clang;

/// How to compile. Start from [`Options::new`] and set what should differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What the code is to run on.
    pub target: Target,
    /// `None` means [`Backend::Native`] for IR text and assembly, and [`Backend::Llvm`] for the
    /// other languages. Where there is no clang, bitcode is compiled natively too.
    pub backend: Option<Backend>,
    /// How much to optimise.
    pub opt_level: OptLevel,
    /// Whether to add debug information, from which faults and profiles get their source lines.
    /// Assembly has only what its own directives give.
    pub debug_info: bool,
    /// Whether to leave gaps between the arrays of LDS and of private memory, so that the emulator's
    /// check `bounds` finds an overrun from one into the next. Such code is slower.
    pub array_gaps: bool,
    /// The most LDS that a launch will add, for which the gaps must leave room. If it is not given, a
    /// kernel that has dynamic LDS gets no gaps between its other arrays there.
    pub dynamic_lds: Option<u32>,
    /// The format to write. The runtime that loads the code must know it.
    ///
    /// IR may state the version that it was made for. That one is written if this is left as
    /// [`Options::new`] set it, and otherwise the two must agree.
    pub code_object_version: CodeObjectVersion,
    /// The value of `code_object_version` that is only a default, if there is one.
    #[doc(hidden)]
    pub default_version: Option<CodeObjectVersion>,
    #[doc(hidden)]
    pub emit: Emit,
    /// `NAME` or `NAME=VALUE`, for clang's preprocessor.
    pub defines: Vec<String>,
    /// Where clang looks for headers and the assembler for included files, besides the folder of a
    /// source that was read from a file.
    pub include_folders: Vec<PathBuf>,
    /// Given to clang last, so that they override ours. The native back end runs no clang on IR or
    /// assembly.
    pub clang_arguments: Vec<OsString>,
    /// The only clang to try, where several runs must agree.
    #[doc(hidden)]
    pub clang: Option<&'static Clang>,
}

/// A code generator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Ours, which needs no other program for IR and assembly. clang turns the other languages into
    /// IR for it.
    Native,
    /// That of an installed clang.
    Llvm,
}

/// How much to optimise. The native back end treats `O2` and `O3` alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum OptLevel {
    /// As `-O0`: as little as possible.
    O0,
    /// As `-O1`: the quickest to compile.
    O1,
    /// As `-O2`, and the default.
    #[default]
    O2,
    /// As `-O3`.
    O3,
}

/// What compiling gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emit {
    /// A relocatable object.
    #[default]
    Object,
    /// Assembly text.
    Assembly,
    /// IR text.
    Ir,
    /// IR as bitcode, from clang only.
    Bitcode,
    /// The source after the preprocessor, from clang only.
    Preprocessed,
}

impl Options {
    /// The defaults: an optimised object of version 5, or of version 6 for a generic processor,
    /// which needs it.
    pub fn new(target: Target) -> Options {
        let version = if target.processor().is_generic() {
            CodeObjectVersion::V6
        } else {
            CodeObjectVersion::default()
        };
        Options {
            target,
            backend: None,
            opt_level: OptLevel::default(),
            debug_info: false,
            array_gaps: false,
            dynamic_lds: None,
            code_object_version: version,
            default_version: Some(version),
            emit: Emit::default(),
            defines: Vec::new(),
            include_folders: Vec::new(),
            clang_arguments: Vec::new(),
            clang: None,
        }
    }

    #[doc(hidden)]
    pub fn required_version(&self) -> Option<CodeObjectVersion> {
        Some(self.code_object_version).filter(|&version| Some(version) != self.default_version)
    }

    /// The wave size of functions that state none.
    pub(crate) fn wave_size(&self) -> u32 {
        if self.has_clang_argument("-mwavefrontsize64") {
            64
        } else {
            self.target.processor().default_wave_size()
        }
    }

    pub(crate) fn admits(&self, clang: &Clang) -> bool {
        self.clang.is_none_or(|only| only == clang)
    }

    /// The ROCm that clang's arguments name.
    pub(crate) fn rocm_path(&self) -> Option<&Path> {
        let mut words = self.clang_arguments.iter().rev();
        words.find_map(|word| Some(Path::new(word.to_str()?.strip_prefix("--rocm-path=")?)))
    }

    pub(crate) fn with_clang_arguments(
        &self,
        words: impl IntoIterator<Item: Into<OsString>>,
    ) -> Options {
        let mut options = self.clone();
        options
            .clang_arguments
            .extend(words.into_iter().map(Into::into));
        options
    }

    #[doc(hidden)]
    pub fn has_clang_argument(&self, spelling: &str) -> bool {
        self.clang_arguments
            .iter()
            .any(|argument| argument == spelling)
    }
}
