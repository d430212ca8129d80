//! Compiling, linking and bundling in one call.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;

use rayon::prelude::*;
use wavekit_compiler::{Diagnostic, Emit, Options, Source, SourceError};
use wavekit_formats::metadata::count_kernels;
use wavekit_formats::{CodeObject, FormatError};
use wavekit_isa::{CodeObjectVersion, Target, TargetError};

/// One part of a code object.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Input<'a> {
    /// A source, which is compiled for each target.
    Source(&'a Source),
    /// A relocatable object or an archive of them.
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
    let mut options = options.clone();
    options.emit = Emit::Object;
    let objects = to_objects(inputs, options)?;
    let linker_inputs: Vec<_> = objects
        .iter()
        .map(|object| wavekit_linker::Input {
            name: object.name,
            bytes: &object.bytes,
        })
        .collect();
    let linked = wavekit_linker::link(&linker_inputs, &Default::default())
        .map_err(|error| BuildError(Cause::Link(error)))?;

    let from_compilers = objects
        .into_iter()
        .map(|object| object.warnings)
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
    for warning in code_objects.into_iter().flat_map(|built| built.warnings) {
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    Ok(Built { bytes, warnings })
}

struct Object<'a> {
    name: &'a str,
    bytes: Cow<'a, [u8]>,
    warnings: String,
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
            Ok(Object {
                name: source.name(),
                bytes: output.bytes.into(),
                warnings: output.warnings.trim_end().to_string(),
            })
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
                warnings: String::new(),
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
