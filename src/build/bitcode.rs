//! Finds the bitcode among the inputs of a build, and links HIP's as one program.

use wavekit_compiler::hip::{self, Exports};
use wavekit_compiler::{Language, Options, Output, Source};
use wavekit_isa::Target;
use wavekit_linker::host;

use super::{BuildError, Cause, Input, each};

/// What messages call the result.
pub(super) const PROGRAM: &str = "the device code of the program";

/// The inputs of a build, by what is to be done with them.
#[derive(Default)]
pub(super) struct Sorted<'a> {
    /// Those that are used as they were given.
    pub plain: Vec<Input<'a>>,
    /// What was in the others.
    pub bitcode: Vec<Source>,
    /// Whether some of it was compiled to be linked with the rest.
    pub is_relocatable: bool,
}

pub(super) fn sort<'a>(inputs: &[Input<'a>], target: Target) -> Result<Sorted<'a>, BuildError> {
    let mut sorted = Sorted::default();
    for &input in inputs {
        let Input::Object { name, bytes } = input else {
            sorted.plain.push(input);
            continue;
        };
        let count = sorted.bitcode.len();
        let mut has_machine_code = false;
        for (name, bytes) in
            host::members(wavekit_linker::Input { name, bytes }).map_err(Cause::Link)?
        {
            let pieces =
                host::pieces(wavekit_linker::Input { name: &name, bytes }).map_err(Cause::Link)?;
            if wavekit_formats::is_bitcode(bytes) {
                sorted
                    .bitcode
                    .push(Source::new(name, Language::Bitcode, bytes)?);
            } else if !pieces.is_empty() {
                sorted.bitcode.push(choose(&pieces, target)?);
                sorted.is_relocatable = true;
            } else {
                has_machine_code |= wavekit_formats::CodeObject::parse(bytes).is_ok();
            }
        }
        if sorted.bitcode.len() == count {
            sorted.plain.push(input);
        } else if has_machine_code {
            return Err(Cause::MixedArchive(name.to_owned()).into());
        }
    }
    Ok(sorted)
}

/// One object's piece for this target. Code that leaves a feature open serves both of its settings.
fn choose(pieces: &[host::Piece], target: Target) -> Result<Source, BuildError> {
    let exact = pieces.iter().find(|piece| piece.target == target);
    let open = || {
        pieces
            .iter()
            .find(|piece| piece.target.merge(target) == Some(target))
    };
    let Some(piece) = exact.or_else(open) else {
        let found: Vec<String> = pieces
            .iter()
            .map(|piece| piece.target.to_string())
            .collect();
        return Err(BuildError(Cause::NoPiece {
            name: pieces[0].name.clone(),
            found: found.join(", "),
            wanted: target,
        }));
    };
    Ok(Source::new(&piece.name, Language::Bitcode, &*piece.bytes)?)
}

/// Whether it can be part of what [`link`] takes.
pub(super) fn is_hip(source: &Source) -> bool {
    source.language() == Language::Hip || hip::is_relocatable(source)
}

/// One object of all these sources. It exports its functions only if there are other objects.
pub(super) fn link(
    sources: &[&Source],
    options: &Options,
    is_alone: bool,
) -> Result<Output, BuildError> {
    let compiled = each(sources, |source| match source.language() {
        Language::Hip => Ok(Some(
            hip::compile_relocatable(source, options).map_err(Cause::Compile)?,
        )),
        _ => Ok(None),
    })?;
    let mut pieces = Vec::new();
    let mut warnings = String::new();
    let mut headers = Vec::new();
    for (&source, output) in sources.iter().zip(compiled) {
        let Some(output) = output else {
            pieces.push(source.clone());
            continue;
        };
        pieces.push(Source::new(source.name(), Language::Bitcode, output.bytes)?);
        warnings += &output.warnings;
        headers.extend(output.headers);
    }
    let exports = if is_alone {
        Exports::Kernels
    } else {
        Exports::All
    };
    let mut linked = hip::link(PROGRAM, &pieces, options, exports).map_err(Cause::Compile)?;
    linked.warnings.insert_str(0, &warnings);
    linked.headers = headers;
    Ok(linked)
}
