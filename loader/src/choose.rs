//! Picks the code object that suits a device best.

use wavekit_formats::{CodeObject, FormatError, bundle};
use wavekit_isa::{Target, TargetError};

use crate::LoadError;

/// One code object of a file, not yet read.
#[derive(Clone, Debug)]
pub struct Candidate<'a> {
    /// The target as the file spells it.
    pub label: String,
    pub target: Result<Target, TargetError>,
    pub bytes: &'a [u8],
}

/// The device entries of a bundle, or else the file itself.
pub fn candidates(file: &[u8]) -> Result<Vec<Candidate<'_>>, FormatError> {
    if !bundle::is_bundle(file) {
        let target = CodeObject::parse(file)?.target();
        return Ok(vec![Candidate { label: target.to_string(), target: Ok(target), bytes: file }]);
    }
    let entries = bundle::read(file)?.into_iter();
    let labelled = entries.filter_map(|entry| Some((entry.target_id()?, entry.bytes)));
    Ok(labelled.map(|(id, bytes)| Candidate { label: id.to_string(), target: id.parse(), bytes }).collect())
}

/// An exact processor beats a generic one, and stated settings beat open ones. Of equals, the first is taken.
pub fn choose(file: &[u8], device: Target) -> Result<CodeObject<'_>, LoadError> {
    let mut best = None;
    let mut misfits = Vec::new();
    for candidate in candidates(file)? {
        let fit = candidate
            .target
            .map_err(|_| "not a target that we know".to_string())
            .and_then(|target| target.fit(device).map(|fit| (fit, target)).map_err(|misfit| misfit.to_string()));
        match fit {
            Ok((fit, target)) if best.is_none_or(|(best, _, _)| fit > best) => {
                best = Some((fit, target, candidate.bytes))
            }
            Ok(_) => {}
            Err(reason) => misfits.push((candidate.label, reason)),
        }
    }
    let (_, label, bytes) = best.ok_or(LoadError::NoCode { device, misfits })?;
    let code_object = CodeObject::parse(bytes)?;
    match code_object.target().fit(device) {
        Ok(_) => Ok(code_object),
        Err(_) => Err(LoadError::Mislabelled { label, content: code_object.target() }),
    }
}
