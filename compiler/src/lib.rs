//! Sources to relocatable objects, by our own code generator or by an installed clang.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![forbid(unsafe_code)]

mod attributes;
mod clang;
mod error;
mod library;
mod module_passes;
mod native;
#[warn(missing_docs)]
mod options;
mod parameters;
#[warn(missing_docs)]
mod source;

pub use clang::{clangs, device_libs, included_files};
pub use error::{Diagnostic, Error};
pub use native::pipeline::{Necessity, PassInfo, PassRunner, passes, reprint_lir, show_pass};
pub use options::{Backend, Emit, OptLevel, Options};
pub use source::{Language, Source, SourceError};
use wavekit_ir::{bitcode, text};
use wavekit_isa::CodeObjectVersion;

/// What [`Options::emit`] asked for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    pub bytes: Vec<u8>,
    /// What clang or we have to say, ready to be shown.
    pub warnings: String,
}

/// Whether compiling `source` calls clang, which alone takes macros, header folders and further
/// words.
pub fn calls_clang(source: &Source, backend: Option<Backend>) -> bool {
    backend.unwrap_or_else(|| default_backend(source)) == Backend::Llvm
        || matches!(source.language, Language::OpenCl | Language::Hip)
}

fn default_backend(source: &Source) -> Backend {
    match source.language {
        Language::Bitcode if !clangs().is_ok_and(|found| !found.is_empty()) => Backend::Native,
        language => language.default_backend(),
    }
}

/// Compiles one source for one target.
pub fn compile(source: &Source, options: &Options) -> Result<Output, Error> {
    compile_with(source, options, &PassRunner::default())
}

/// The same, with a runner that may print, skip or time the native back end's passes.
pub fn compile_with(
    source: &Source,
    options: &Options,
    runner: &PassRunner,
) -> Result<Output, Error> {
    let processor = options.target.processor();
    if processor.is_generic() && options.code_object_version < CodeObjectVersion::V6 {
        return Err(Error::Unsupported(format!(
            "{processor} needs code object version 6"
        )));
    }
    if source.language == Language::Assembly && options.emit != Emit::Object {
        return Err(Error::Unsupported(format!(
            "{}: assembly can only become an object",
            source.name
        )));
    }
    let backend = options.backend.unwrap_or_else(|| default_backend(source));
    let runs_passes = backend == Backend::Native
        && source.language != Language::Assembly
        && options.emit != Emit::Ir;
    if runner.is_watching() && !runs_passes {
        let reason = match (backend, options.emit) {
            (Backend::Llvm, _) => "they belong to the native back end; add `--backend native`",
            (_, Emit::Ir) => "`--emit ir` stops before them",
            _ => "assembly goes through none",
        };
        return Err(Error::Unsupported(format!(
            "{}: there are no passes to print, skip or time: {reason}",
            source.name
        )));
    }
    let mut warnings = String::new();
    let module = match (backend, source.language) {
        (Backend::Llvm, _) => return clang::compile(source, options, options.emit),
        (Backend::Native, Language::Assembly) => return assemble(source, options),
        (Backend::Native, Language::Ir) => {
            runner.timed("(read)", || text::parse(&source.name, &source.text()))?
        }
        (Backend::Native, Language::Bitcode) => {
            if options.backend.is_none() {
                warnings = format!(
                    "note: there is no clang, so the native back end compiles {}",
                    source.name
                );
            }
            runner.timed("(read)", || {
                bitcode::File::open(&source.name, source.bytes.clone())?.read()
            })?
        }
        (Backend::Native, Language::OpenCl | Language::Hip) => {
            let ir = runner.timed("(clang)", || clang::to_ir(source, options))?;
            warnings = ir.warnings;
            runner.timed("(read)", || {
                text::parse(&source.name_as_ir(), &String::from_utf8_lossy(&ir.bytes))
            })?
        }
    };
    Ok(Output {
        bytes: native::compile(module, options, runner)?,
        warnings,
    })
}

fn assemble(source: &Source, options: &Options) -> Result<Output, Error> {
    let file = wavekit_assembler::File {
        name: &source.name,
        text: &source.text(),
        folder: source.folder.as_deref(),
        include_folders: &options.include_folders,
    };
    let assembled =
        wavekit_assembler::assemble_file(&file, options.target, options.code_object_version)
            .map_err(|error| Diagnostic {
                file: error.file,
                line: error.line,
                column: error.column,
                line_text: error.line_text,
                message: error.message,
                help: None,
            })?;
    let warnings = assembled
        .warnings
        .iter()
        .map(|warning| format!("warning: {warning}\n"));
    Ok(Output {
        bytes: assembled.object.to_bytes()?,
        warnings: warnings.collect(),
    })
}
