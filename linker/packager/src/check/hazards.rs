//! Code that does not wait where the hardware needs it to. Nothing traps on that: a wave just reads
//! a stale value.

use std::collections::BTreeMap;

use rayon::prelude::*;
use wavekit_analysis::hazards::OLDEST_LLVM;
use wavekit_formats::{CodeObject, FormatError};

use super::{FindingKind, Found, Subject};
use crate::functions::{Routine, routines};

pub(super) fn check(subject: &Subject, found: &mut Found) -> Result<(), FormatError> {
    let Some(elf) = subject.contents.elf().filter(|_| subject.is_chosen) else {
        return Ok(());
    };
    let label = &subject.entry.label;
    let too_new = (
        FindingKind::NotExamined,
        format!("{label} is newer than wavekit, so its waits and hazards were not checked"),
    );
    let file = match CodeObject::parse(elf.bytes) {
        Err(FormatError::Target(_)) => {
            found.push(too_new);
            return Ok(());
        }
        file => file?,
    };
    let routines = routines(&file)?;
    let examine = |routine: &Routine| {
        Some(wavekit_analysis::hazards::check(
            &routine.hardware().ok()?,
            routine.function,
        ))
    };
    let Some(reports) = routines.par_iter().map(examine).collect::<Option<Vec<_>>>() else {
        found.push(too_new);
        return Ok(());
    };
    let clang = signing_clang(&file);
    // A compiler breaks a rule that it does not know all over, and only a newer one can help. So
    // that is said once.
    let mut unknown_to_compiler: BTreeMap<&str, (usize, String)> = BTreeMap::new();
    for (routine, report) in routines.iter().zip(&reports) {
        let place = routine
            .name
            .as_ref()
            .map_or("unnamed code".to_string(), |name| format!("`{name}`"));
        for finding in &report.findings {
            let message = || format!("in {place} for {label}, {finding}");
            if finding.since_llvm > OLDEST_LLVM
                && clang.is_some_and(|clang| clang < finding.since_llvm)
            {
                unknown_to_compiler
                    .entry(finding.rule.name())
                    .or_insert_with(|| (0, message()))
                    .0 += 1;
            } else if finding.rule.is_missing_wait() {
                found.push((FindingKind::MissingWait, message()));
            } else {
                found.push((FindingKind::Hazard, message()));
            }
        }
    }
    for (places, first) in unknown_to_compiler.into_values() {
        let clang = clang.unwrap_or_default();
        let message = format!(
            "{first}; clang {clang} is older than this rule, which it breaks in {places} place(s)"
        );
        found.push((FindingKind::OlderCompiler, message));
    }
    if let Some((_, error)) = reports.iter().find_map(|report| report.undecoded.first()) {
        let message = format!(
            "some instructions for {label} were not checked for waits and hazards: {error}"
        );
        found.push((FindingKind::NotExamined, message));
    }
    Ok(())
}

fn signing_clang(file: &CodeObject) -> Option<u32> {
    let elf = file.elf();
    let comment = elf
        .sections
        .iter()
        .find(|section| elf.name(section).is_ok_and(|name| name == b".comment"))?;
    wavekit_formats::signing_clang(elf.data(comment))
}
