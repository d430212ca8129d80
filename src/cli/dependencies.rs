//! Dependency files, which tell make and ninja what an output was made from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use wavekit::{Options, Source};

use crate::files;

/// Writes a rule for `output`, and an empty one for each header so that make survives one that is
/// deleted.
pub fn write(
    path: &Path,
    output: &Path,
    inputs: &[PathBuf],
    sources: &[&Source],
    targets: &[Options],
) -> Result<()> {
    if path == output {
        bail!(
            "{} is both the output and the dependency file",
            path.display()
        );
    }
    files::refuse_to_overwrite(path, inputs)?;
    let mut headers = BTreeSet::new();
    // What a source includes can depend on the target.
    for options in targets {
        for source in sources {
            headers.extend(wavekit_compiler::included_files(source, options)?);
        }
    }
    files::write(
        path,
        rule(&escape(output)?, inputs, &headers, true)?.as_bytes(),
    )
}

/// `targets` are escaped already.
pub fn rule(
    targets: &str,
    inputs: &[PathBuf],
    headers: &BTreeSet<PathBuf>,
    has_empty_rules: bool,
) -> Result<String> {
    let mut text = format!("{targets}:");
    for path in inputs
        .iter()
        .filter(|input| !files::is_stream(input))
        .chain(headers)
    {
        text += &format!(" \\\n  {}", escape(path)?);
    }
    text += "\n";
    for header in headers.iter().filter(|_| has_empty_rules) {
        text += &format!("\n{}:\n", escape(header)?);
    }
    Ok(text)
}

pub fn escape(path: &Path) -> Result<String> {
    let Some(name) = path
        .to_str()
        .filter(|name| !name.contains(['\n', '\r', '\t', '\\', ';']))
    else {
        bail!("{path:?} has a character in its name that a dependency file cannot hold");
    };
    Ok(name
        .replace('$', "$$")
        .replace(' ', "\\ ")
        .replace('#', "\\#")
        .replace(':', "\\:"))
}
