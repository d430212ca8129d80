//! Compiling, linking and bundling in one call.

mod bitcode;

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;

use rayon::prelude::*;
use wavekit_compiler::{Diagnostic, Emit, Header, Options, Output, Source, SourceError, hip};
use wavekit_formats::metadata::count_kernels;
use wavekit_formats::{CodeObject, FormatError};
use wavekit_isa::{CodeObjectVersion, Target, TargetError};

/// One part of a code object.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Input<'a> {
    /// A source, which is compiled for each target.
    Source(&'a Source),
    /// A relocatable object, bitcode, a host object from `-fgpu-rdc`, or an archive of one of those
    /// kinds.
    Object {
        /// What messages call it.
        name: &'a str,
        /// The file.
        bytes: &'a [u8],
    },
}

/// A code object or a bundle.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Built {
    /// The file.
    pub bytes: Vec<u8>,
    /// What the compilers and the linker had to say, each ready to be shown and given once.
    pub warnings: Vec<String>,
    #[doc(hidden)]
    pub headers: Vec<Header>,
    #[doc(hidden)]
    pub launches: bool,
}

/// Why a build failed. The message names the file, the place and the cause.
#[derive(thiserror::Error)]
#[error(transparent)]
pub struct BuildError(#[from] Cause);

impl BuildError {
    /// The line of a source that is at fault, where the native back end found that. clang's
    /// messages are only text.
    pub fn diagnostic(&self) -> Option<&Diagnostic> {
        if let Cause::Compile(wavekit_compiler::Error::Source(diagnostic)) = &self.0 {
            Some(diagnostic)
        } else {
            None
        }
    }

    #[doc(hidden)]
    pub fn is_of_toolchain(&self) -> bool {
        matches!(
            self.0,
            Cause::Compile(wavekit_compiler::Error::Toolchain(_))
        )
    }

    /// Whether one source lacked something that another may have.
    fn is_of_missing_definition(&self) -> bool {
        matches!(
            self.0,
            Cause::Link(wavekit_linker::Error::Undefined { .. })
                | Cause::Compile(wavekit_compiler::Error::KernelElsewhere(_))
        )
    }
}

/// The message, which is what `main` then shows if it returns this.
impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<SourceError> for BuildError {
    fn from(error: SourceError) -> BuildError {
        BuildError(Cause::Compile(error.into()))
    }
}

impl From<TargetError> for BuildError {
    fn from(error: TargetError) -> BuildError {
        BuildError(Cause::Target(error))
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error(transparent)]
    Target(TargetError),
    #[error(transparent)]
    Compile(wavekit_compiler::Error),
    #[error(transparent)]
    Link(wavekit_linker::Error),
    #[error(transparent)]
    Load(wavekit_runtime::Error),
    #[error("the linked code object cannot be loaded: {0}")]
    Unreadable(FormatError),
    #[error("{name} is for {found}, not {wanted}")]
    OtherTarget {
        name: String,
        found: Target,
        wanted: Target,
    },
    #[error("{name} has device code for {found}, but none for {wanted}")]
    NoPiece {
        name: String,
        found: String,
        wanted: Target,
    },
    #[error("{0} holds both bitcode and machine code; put them in two archives")]
    MixedArchive(String),
    #[error("a bundle needs at least one target")]
    NoTarget,
    #[error("{0} is asked for twice")]
    RepeatedTarget(Target),
    #[error("kernels can be embedded only by a build script, for which cargo sets OUT_DIR")]
    NoBuildScript,
    #[error("cargo cannot be told to watch {0:?}")]
    OddName(PathBuf),
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, std::io::Error),
}

/// Compiles one source for `device` with the default options, and loads it. Warnings are not kept;
/// [`build`] has them.
pub fn compile(device: &crate::Device, source: &Source) -> Result<crate::Module, BuildError> {
    let built = build(&[Input::Source(source)], &Options::new(device.target()))?;
    device
        .load_with(source.name(), &built.bytes, &Default::default())
        .map_err(|error| BuildError(Cause::Load(error)))
}

/// Compiles the sources and links everything into a code object.
pub fn build(inputs: &[Input], options: &Options) -> Result<Built, BuildError> {
    build_with(inputs, options, &Default::default())
}

/// A HIP source keeps its functions to itself unless `-fgpu-rdc` is given, so two may have functions
/// of one name. They are compiled as one program only where that is asked for, or needed.
#[doc(hidden)]
pub fn build_with(
    inputs: &[Input],
    options: &Options,
    linker_options: &wavekit_linker::Options,
) -> Result<Built, BuildError> {
    let mut options = options.clone();
    options.emit = Emit::Object;
    let sorted = bitcode::sort(inputs, options.target)?;
    let inputs: Vec<Input> = (sorted.plain.iter().copied())
        .chain(sorted.bitcode.iter().map(Input::Source))
        .collect();
    let mut of_hip = Vec::new();
    let mut others = Vec::new();
    for &input in &inputs {
        match input {
            Input::Source(source) if bitcode::is_hip(source) => of_hip.push(source),
            _ => others.push(input),
        }
    }
    let is_one_program = sorted.is_relocatable
        || options.has_clang_argument(hip::RELOCATABLE)
        || of_hip.iter().any(|source| hip::needs_linking(source));
    if !is_one_program || of_hip.is_empty() {
        let could_help = inputs.len() > 1 && !of_hip.is_empty();
        match to_objects(&inputs, options.clone()).and_then(|objects| link(objects, linker_options))
        {
            Err(error) if could_help && error.is_of_missing_definition() => {}
            result => return result,
        }
    }
    let program = bitcode::link(&of_hip, &options, others.is_empty())?;
    let mut objects = to_objects(&others, options)?;
    objects.push(Object::compiled(bitcode::PROGRAM, program));
    link(objects, linker_options)
}

fn link(objects: Vec<Object>, options: &wavekit_linker::Options) -> Result<Built, BuildError> {
    let linker_inputs: Vec<_> = objects
        .iter()
        .map(|object| wavekit_linker::Input {
            name: object.name,
            bytes: &object.bytes,
        })
        .collect();
    let linked = wavekit_linker::link(&linker_inputs, options)
        .map_err(|error| BuildError(Cause::Link(error)))?;

    let from_compilers = objects
        .iter()
        .map(|object| object.report.warnings.trim_end().to_owned())
        .filter(|text| !text.is_empty());
    let from_linker = linked
        .warnings
        .iter()
        .map(|warning| format!("warning: {warning}"));
    let from_loader =
        objections(&linked.bytes).map_err(|error| BuildError(Cause::Unreadable(error)))?;
    let from_loader = from_loader
        .iter()
        .map(|objection| format!("warning: {objection}"));
    Ok(Built {
        warnings: from_compilers
            .chain(from_linker)
            .chain(from_loader)
            .collect(),
        bytes: linked.bytes,
        launches: objects.iter().any(|object| object.report.launches),
        headers: objects
            .into_iter()
            .flat_map(|object| object.report.headers)
            .collect(),
    })
}

/// What `wavekit check` would hold against loading a code object. Assembly can ask for any of it.
fn objections(code_object: &[u8]) -> Result<Vec<String>, FormatError> {
    let file = CodeObject::parse(code_object)?;
    let target = file.target();
    let defects = wavekit_loader::defects(&file)?;
    let mut objections: Vec<String> = defects
        .iter()
        .map(|defect| format!("in the code for {target}, {defect}"))
        .collect();
    if defects.is_empty() && count_kernels(file.elf())? == 0 {
        objections.push(format!("the code for {target} has no kernel"));
    }
    if file.version() == CodeObjectVersion::V3 {
        objections.push("HIP 7 cannot load code object v3".to_owned());
    }
    Ok(objections)
}

/// Builds a code object for each of the options, which differ in their target, and bundles them.
pub fn build_bundle(inputs: &[Input], targets: &[Options]) -> Result<Built, BuildError> {
    if targets.is_empty() {
        return Err(BuildError(Cause::NoTarget));
    }
    for (index, options) in targets.iter().enumerate() {
        if targets[..index]
            .iter()
            .any(|earlier| earlier.target == options.target)
        {
            return Err(BuildError(Cause::RepeatedTarget(options.target)));
        }
    }
    let code_objects = each(targets, |options| build(inputs, options))?;
    let names: Vec<String> = targets
        .iter()
        .map(|options| format!("the code for {}", options.target))
        .collect();
    let entries: Vec<_> = names
        .iter()
        .zip(&code_objects)
        .map(|(name, built)| wavekit_linker::Input {
            name,
            bytes: &built.bytes,
        })
        .collect();
    let bytes = wavekit_linker::bundle(&entries).map_err(|error| BuildError(Cause::Link(error)))?;

    let mut warnings = Vec::new();
    for warning in code_objects.iter().flat_map(|built| &built.warnings) {
        if !warnings.contains(warning) {
            warnings.push(warning.clone());
        }
    }
    Ok(Built {
        bytes,
        warnings,
        launches: code_objects.iter().any(|built| built.launches),
        headers: code_objects
            .into_iter()
            .flat_map(|built| built.headers)
            .collect(),
    })
}

struct Object<'a> {
    name: &'a str,
    bytes: Cow<'a, [u8]>,
    /// All that its compiler gave, but for the bytes.
    report: Output,
}

impl<'a> Object<'a> {
    fn compiled(name: &'a str, mut report: Output) -> Object<'a> {
        Object {
            name,
            bytes: std::mem::take(&mut report.bytes).into(),
            report,
        }
    }
}

/// Where some inputs state a code object version and none is asked for, the others are compiled for
/// that one.
fn to_objects<'a>(
    inputs: &[Input<'a>],
    mut options: Options,
) -> Result<Vec<Object<'a>>, BuildError> {
    let objects = each(inputs, |input| to_object(input, &options))?;
    let versions = objects
        .iter()
        .filter_map(|object| Some(CodeObject::parse(&object.bytes).ok()?.version()));
    let (usual, stated): (Vec<_>, Vec<_>) =
        versions.partition(|&version| version == options.code_object_version);
    match stated.first() {
        Some(&version) if !usual.is_empty() && options.required_version().is_none() => {
            options.code_object_version = version;
            options.default_version = Some(version);
            each(inputs, |input| to_object(input, &options))
        }
        _ => Ok(objects),
    }
}

fn to_object<'a>(input: &Input<'a>, options: &Options) -> Result<Object<'a>, BuildError> {
    match *input {
        Input::Source(source) => {
            let output = wavekit_compiler::compile(source, options)
                .map_err(|error| BuildError(Cause::Compile(error)))?;
            Ok(Object::compiled(source.name(), output))
        }
        // What cannot be read is left for the linker to report.
        Input::Object { name, bytes } => match CodeObject::parse(bytes).map(|file| file.target()) {
            Ok(found) if found.merge(options.target).is_none() => {
                Err(BuildError(Cause::OtherTarget {
                    name: name.to_string(),
                    found,
                    wanted: options.target,
                }))
            }
            _ => Ok(Object {
                name,
                bytes: bytes.into(),
                report: Output::default(),
            }),
        },
    }
}

/// Runs the jobs in parallel, and reports the first that fails in their order. A single job starts
/// no threads.
fn each<T: Sync, R: Send>(
    jobs: &[T],
    run: impl Fn(&T) -> Result<R, BuildError> + Sync + Send,
) -> Result<Vec<R>, BuildError> {
    match jobs {
        [job] => Ok(vec![run(job)?]),
        _ => jobs
            .par_iter()
            .map(run)
            .collect::<Vec<_>>()
            .into_iter()
            .collect(),
    }
}
