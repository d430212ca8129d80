//! Has LLVM's own passes say what our code for the corpus lacks, in each wave size that the
//! processor has.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use wavekit::{Language, Options, Source, Target};
use wavekit_testkit::{Verdict, judge_with_llc};

use super::corpus::{self, Corpus, Entry, Wanted};
use super::selection::{Part, Selection};
use crate::process::run;

/// Starting llc takes as long as judging a few files.
const FILES_IN_BATCH: usize = 50;

pub fn report(mut selection: Selection) -> Result<()> {
    // Nothing is tuned by this verdict. The IR of Triton and of LLVM's tests has its own wave size.
    selection.with_aside = true;
    selection
        .parts
        .retain(|part| !matches!(part, Part::Triton | Part::Llvm));
    let target = selection.target;
    let mut is_clean = true;
    for wave_size in [32, 64]
        .into_iter()
        .filter(|&size| size >= target.processor().default_wave_size())
    {
        let Corpus { entries, refused } = corpus::prepare(&selection, Wanted::Ir { wave_size });
        // Some tests have assembly for one generation, which clang refuses on another.
        for (entry, _) in refused {
            println!("left out, as clang refuses it: {}", entry.name);
        }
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
        let source = Source::new(&entry.name, Language::Ir, std::fs::read(entry.ir())?)?;
        match wavekit_compiler::compile(&source, &Options::new(target)) {
            Ok(object) => objects.push((entry.name.clone(), object.bytes)),
            Err(error) if llc_refuses(entry) => {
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

fn llc_refuses(entry: &Entry) -> bool {
    run(&mut entry.llc(&entry.peer_object())).is_err()
}
