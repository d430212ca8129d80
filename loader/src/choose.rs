//! Picks the code object that suits a device best.

use std::borrow::Cow;

use wavekit_formats::fat::{self, Entry, Label, Magic, Opened};
use wavekit_formats::{CodeObject, FormatError};
use wavekit_isa::{Target, TargetError};

use crate::{LoadError, NoSuchKernel};

/// A target that a file has code for.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub label: String,
    pub target: Result<Target, TargetError>,
}

/// Each once, in the file's order.
pub fn candidates(file: &[u8]) -> Result<Vec<Candidate>, FormatError> {
    let mut candidates: Vec<Candidate> = Vec::new();
    let mut seen = std::collections::HashSet::new();
    for container in fat::scan(file)? {
        for entry in container
            .open()?
            .device_entries()
            .filter(|entry| entry.label.is_for_amd_gpus())
        {
            let label = entry.label.to_string();
            if seen.insert(entry.label) {
                candidates.push(Candidate {
                    target: label.parse(),
                    label,
                });
            }
        }
    }
    Ok(candidates)
}

/// The bytes of the code object for a device, from a file of any kind that has only one bundle with
/// such code.
pub fn choose(file: &[u8], device: Target) -> Result<Cow<'_, [u8]>, LoadError> {
    choose_with_kernel(file, device, None)
}

/// Like [`choose`]. Where several bundles have code for the device, the first with this kernel is
/// taken.
pub fn choose_with_kernel<'a>(
    file: &'a [u8],
    device: Target,
    kernel: Option<&str>,
) -> Result<Cow<'a, [u8]>, LoadError> {
    let containers = fat::scan(file)?;
    let kernel = kernel.filter(|_| containers.len() > 1);
    let mut chosen = None;
    let mut count = 0;
    let mut misfits = Vec::new();
    let mut other_kernels = Vec::new();
    for container in &containers {
        let opened = container.open()?;
        let Some(entry) = best_entry(&opened, device) else {
            let entries = opened
                .device_entries()
                .filter(|entry| entry.label.is_for_amd_gpus());
            misfits.extend(entries.map(|entry| (entry.label.to_string(), misfit(&entry, device))));
            continue;
        };
        let code_object = read(&opened, &entry, device)?;
        count += 1;
        let Some(name) = kernel else {
            chosen = chosen.or_else(|| Some(opened.keep(&entry)));
            continue;
        };
        let kernels = code_object
            .metadata()
            .map_err(|error| opened.locate(&entry, error))?
            .unwrap_or_default()
            .kernels;
        if kernels.iter().any(|kernel| kernel.name == name) {
            return Ok(opened.keep(&entry));
        }
        other_kernels.extend(kernels.into_iter().map(|kernel| kernel.name));
    }
    let mut seen = std::collections::HashSet::new();
    misfits.retain(|misfit| seen.insert(misfit.clone()));
    match (chosen, kernel) {
        (Some(bytes), _) if count == 1 => Ok(bytes),
        (Some(_), _) => Err(LoadError::SeveralBundles { device, count }),
        (None, Some(name)) if count > 0 => {
            Err(NoSuchKernel::new(name, other_kernels.iter().map(String::as_str)).into())
        }
        (None, _) => Err(LoadError::NoCode { device, misfits }),
    }
}

/// An exact processor beats a generic one, and stated settings beat open ones. Of equals, the first
/// is taken.
///
/// Only the entries whose label fits are looked into, to pass over bitcode.
pub fn best_entry<'o>(opened: &'o Opened, device: Target) -> Option<Entry<'o>> {
    let with_fit = |entry: Entry<'o>| Some((entry.label.target()?.fit(device).ok()?, entry));
    let mut fitting: Vec<_> = opened.device_entries().filter_map(with_fit).collect();
    fitting.sort_by_key(|&(fit, _)| std::cmp::Reverse(fit));
    fitting
        .into_iter()
        .map(|(_, entry)| entry)
        .find(|entry| Magic::of(entry.bytes) != Magic::Bitcode)
}

/// Why [`best_entry`] passed over an entry.
fn misfit(entry: &Entry, device: Target) -> String {
    match entry.label {
        Label::Gpu(target) => match target.fit(device) {
            Ok(_) => "LLVM bitcode, which must be compiled first".to_string(),
            Err(misfit) => misfit.to_string(),
        },
        Label::Spirv => "SPIR-V, which must be compiled first".to_string(),
        _ => "not a target that we know".to_string(),
    }
}

fn read<'o>(
    opened: &Opened,
    entry: &Entry<'o>,
    device: Target,
) -> Result<CodeObject<'o>, LoadError> {
    let code_object =
        CodeObject::parse(entry.bytes).map_err(|error| opened.locate(entry, error))?;
    match (code_object.target().fit(device), entry.label.target()) {
        (Err(_), Some(label)) => Err(LoadError::Mislabelled {
            label,
            content: code_object.target(),
        }),
        _ => Ok(code_object),
    }
}
