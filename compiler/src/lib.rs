//! Sources to relocatable objects, by our own code generator or by an installed clang.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![forbid(unsafe_code)]

mod attributes;
mod cache;
mod clang;
mod environment;
mod error;
mod gaps;
mod library;
mod module_passes;
mod native;
mod native_cache;
#[warn(missing_docs)]
mod options;
mod parameters;
#[warn(missing_docs)]
mod source;

pub use clang::{Clang, Header, HostLink, Linked, clangs, device_libs, hip, included_files};
pub use error::{Diagnostic, Error};
pub use native::pipeline::{Necessity, PassInfo, PassRunner, passes, reprint_lir, show_pass};
pub use options::{Backend, Emit, OptLevel, Options};
pub use source::{Language, Source, SourceError};
use wavekit_ir::{bitcode, text};
use wavekit_isa::{CodeObjectVersion, Target};

/// What [`Options::emit`] asked for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    pub bytes: Vec<u8>,
    /// What clang or we have to say, ready to be shown.
    pub warnings: String,
    /// Those that clang read.
    pub headers: Vec<Header>,
    /// Whether it is HIP that launches from the device, or uses a name that we add for that.
    pub launches: bool,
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

/// The target that the functions of some bitcode were made for, if they say.
pub fn stated_target(name: &str, bitcode: &[u8]) -> Result<Option<Target>, Error> {
    let module = bitcode::File::open(name, bitcode.to_vec())?.read()?;
    Ok(module.definitions().find_map(|(_, function)| {
        let mut id = function.attributes.get("target-cpu")?.to_owned();
        for feature in ["sramecc", "xnack"] {
            if let Some(is_on) = function.feature(feature) {
                id += &format!(":{feature}{}", if is_on { '+' } else { '-' });
            }
        }
        id.parse().ok()
    }))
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
    if options.array_gaps
        && options.emit == Emit::Object
        && source.language != Language::Assembly
        && !runner.is_watching()
    {
        return gaps::compile(source, options, backend);
    }
    match (backend, source.language) {
        (Backend::Llvm, _) => clang::compile(source, options, options.emit),
        (Backend::Native, Language::Assembly) => assemble(source, options),
        (Backend::Native, _) => compile_natively(source, options, runner),
    }
}

fn compile_natively(
    source: &Source,
    options: &Options,
    runner: &PassRunner,
) -> Result<Output, Error> {
    let mut front_end = Output::default();
    let (name, ir) = match source.language {
        Language::OpenCl | Language::Hip => {
            front_end = runner.timed("(clang)", || clang::to_ir(source, options))?;
            (source.name_as_ir(), &front_end.bytes)
        }
        _ => (source.name.clone(), &source.bytes),
    };
    let read = || match source.language {
        Language::Bitcode => bitcode::File::open(&name, ir.clone())?.read(),
        _ => text::parse(&name, &source::as_text(ir)),
    };
    let compile = || native::compile(runner.timed("(read)", read)?, options, runner);
    let bytes = match runner.is_watching() {
        true => compile()?,
        false => native_cache::kept_or(&name, ir, options, compile)?,
    };
    if source.language == Language::Bitcode && options.backend.is_none() {
        front_end.warnings =
            format!("note: there is no clang, so the native back end compiles {name}");
    }
    Ok(Output { bytes, ..front_end })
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
        ..Output::default()
    })
}
