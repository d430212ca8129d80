//! Building kernels from a cargo build script.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::build::Cause;
use crate::{BuildError, Input, Options, Source, build_bundle};

/// For a build script: compiles and links `sources` for each of `targets`, into a fat binary that
/// [`embedded!`](crate::embedded) then includes by `name`.
///
/// Cargo runs the script again when a source, or a header that it includes, changes. Warnings
/// become cargo's.
///
/// ```no_run
/// wavekit::embed("kernels", &["src/add.ll"], &["gfx900", "gfx1100"])?;
/// # Ok::<(), wavekit::BuildError>(())
/// ```
pub fn embed(name: &str, sources: &[impl AsRef<Path>], targets: &[&str]) -> Result<(), BuildError> {
    let options = targets
        .iter()
        .map(|target| Ok(Options::new(target.parse()?)));
    embed_with(
        name,
        sources,
        &options.collect::<Result<Vec<_>, BuildError>>()?,
    )
}

/// Like [`embed`], with the options for each target.
pub fn embed_with(
    name: &str,
    sources: &[impl AsRef<Path>],
    targets: &[Options],
) -> Result<(), BuildError> {
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").ok_or(Cause::NoBuildScript)?);
    let mut files: BTreeSet<PathBuf> = sources
        .iter()
        .map(|path| path.as_ref().to_owned())
        .collect();
    let sources = sources
        .iter()
        .map(Source::read)
        .collect::<Result<Vec<_>, _>>()?;
    let built = build_bundle(
        &sources.iter().map(Input::Source).collect::<Vec<_>>(),
        targets,
    )?;
    // What a source includes can depend on the target.
    for options in targets {
        for source in &sources {
            files
                .extend(wavekit_compiler::included_files(source, options).map_err(Cause::Compile)?);
        }
    }

    let mut orders = String::new();
    for file in &files {
        // Cargo reads a line for each, and has no way to quote.
        let name = file
            .to_str()
            .filter(|name| !name.contains(['\n', '\r']))
            .ok_or(Cause::OddName(file.clone()))?;
        orders += &format!("cargo::rerun-if-changed={name}\n");
    }
    for variable in [
        "WAVEKIT_CLANG",
        "WAVEKIT_DEVICE_LIBS",
        "ROCM_PATH",
        "CONDA_PREFIX",
    ] {
        orders += &format!("cargo::rerun-if-env-changed={variable}\n");
    }
    orders.extend(
        built
            .warnings
            .iter()
            .flat_map(|text| text.lines())
            .map(|line| format!("cargo::warning={line}\n")),
    );
    let path = folder.join(format!("{name}.hipfb"));
    let written = std::fs::write(&path, built.bytes)
        .and_then(|()| std::io::stdout().write_all(orders.as_bytes()));
    Ok(written.map_err(|error| Cause::Write(path, error))?)
}
