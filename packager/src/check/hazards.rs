//! Code that does not wait where the hardware needs it to. Nothing traps on that: a wave just reads a stale value.

use rayon::prelude::*;
use wavekit_formats::{CodeObject, FormatError};
use wavekit_hazards::Remedy;

use super::{Found, Kind, Subject};
use crate::functions::{Routine, routines};

pub(super) fn check(subject: &Subject, found: &mut Found) -> Result<(), FormatError> {
    let Some(elf) = subject.contents.elf().filter(|_| subject.is_chosen) else { return Ok(()) };
    let label = &subject.entry.label;
    let too_new =
        (Kind::NotExamined, format!("{label} is newer than wavekit, so its waits and hazards were not checked"));
    let routines = match CodeObject::parse(elf.bytes) {
        Err(FormatError::Target(_)) => {
            found.push(too_new);
            return Ok(());
        }
        file => routines(&file?)?,
    };
    let examine = |routine: &Routine| Some(wavekit_hazards::check(&routine.hardware().ok()?, routine.function));
    let Some(reports) = routines.par_iter().map(examine).collect::<Option<Vec<_>>>() else {
        found.push(too_new);
        return Ok(());
    };
    for (routine, report) in routines.iter().zip(&reports) {
        let place = routine.name.as_ref().map_or("unnamed code".to_string(), |name| format!("`{name}`"));
        for finding in &report.findings {
            let kind = if matches!(finding.remedy, Remedy::Counter { .. }) { Kind::MissingWait } else { Kind::Hazard };
            found.push((kind, format!("in {place} for {label}, {finding}")));
        }
    }
    if let Some((_, error)) = reports.iter().find_map(|report| report.undecoded.first()) {
        let message = format!("some instructions for {label} were not checked for waits and hazards: {error}");
        found.push((Kind::NotExamined, message));
    }
    Ok(())
}
