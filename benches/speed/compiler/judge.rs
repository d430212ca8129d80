//! Has LLVM's own passes say what our code for the corpus lacks, in each wave size that the
//! processor has.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use wavekit::{Language, Options, Source, Target};
use wavekit_testkit::{Verdict, judge_with_llc};

use super::corpus::{self, Entry, Wanted};
use super::run;

/// Starting llc takes as long as judging a few files.
const FILES_IN_BATCH: usize = 50;

pub fn report(target: Target, words: &[&str]) -> Result<()> {
    let mut is_clean = true;
    for wave_size in [32, 64]
        .into_iter()
        .filter(|&size| size >= target.processor().default_wave_size())
    {
        let entries = corpus::prepare(target, words, Wanted::Ir { wave_size })?;
        let batches = entries
            .par_chunks(FILES_IN_BATCH)
            .map(|batch| judge(target, wave_size, batch));
        let mut verdict = Verdict::default();
        batches
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .for_each(|part| verdict.add(part));
        println!(
            "{target} in waves of {wave_size}: {} files, {verdict}",
            entries.len()
        );
        is_clean &= verdict.is_clean();
    }
    ensure!(is_clean, "LLVM's passes did not approve all of our code");
    Ok(())
}

fn judge(target: Target, wave_size: u32, entries: &[Entry]) -> Result<Verdict> {
    let mut verdict = Verdict::default();
    let mut objects = Vec::new();
    for entry in entries {
        let source = Source::new(&entry.name, Language::Ir, std::fs::read(entry.ir(target))?)?;
        match wavekit_compiler::compile(&source, &Options::new(target)) {
            Ok(object) => objects.push((entry.name.clone(), object.bytes)),
            Err(error) if llc_refuses(target, entry) => {
                println!(
                    "left out, as llc refuses it too: {}",
                    error.to_string().lines().next().unwrap_or_default()
                )
            }
            Err(error) => verdict.unjudged.push(error.to_string()),
        }
    }
    verdict.add(judge_with_llc(
        target.processor().name(),
        wave_size,
        &objects,
    ));
    Ok(verdict)
}

fn llc_refuses(target: Target, entry: &Entry) -> bool {
    run(&mut corpus::llc(
        target,
        &entry.ir(target),
        &entry.llvm_object(target),
    ))
    .is_err()
}
