//! The parts of the corpus, the third of each that is set aside, and what a command line chooses.

use anyhow::{Result, ensure};
use wavekit::Target;
use wavekit_testkit::Random;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Piglit,
    Samples,
    Benchmark,
    Loops,
    Triton,
    Llvm,
    RocPrim,
}

impl Part {
    const ALL: [Part; 7] = [
        Part::Piglit,
        Part::Samples,
        Part::Benchmark,
        Part::Loops,
        Part::Triton,
        Part::Llvm,
        Part::RocPrim,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Part::Piglit => "piglit",
            Part::Samples => "samples",
            Part::Benchmark => "benchmark",
            Part::Loops => "loops",
            Part::Triton => "Triton",
            Part::Llvm => "LLVM",
            Part::RocPrim => "rocPRIM",
        }
    }

    /// The title of a row of results.
    pub fn title(self, is_aside: bool) -> String {
        title(self.name(), is_aside)
    }
}

pub fn title(name: &str, is_aside: bool) -> String {
    format!("{name}{}", if is_aside { ", set aside" } else { "" })
}

/// The compiler is not tuned on these, so they show whether a gain holds for other code.
///
/// The name's FNV-1a hash seeds the draw, so that it is the same on any machine.
pub fn is_aside(name: &str) -> bool {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    let hash = name.bytes().fold(OFFSET_BASIS, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(PRIME)
    });
    Random(hash).below(3) == 0
}

pub struct Selection<'a> {
    pub target: Target,
    pub parts: Vec<Part>,
    pub with_aside: bool,
    /// A file is chosen if its name contains one of these, or if there are none.
    pub words: Vec<&'a str>,
}

impl<'a> Selection<'a> {
    pub fn parse(line: &[&'a str]) -> Result<Self> {
        let mut target = None;
        let mut named = Vec::new();
        let mut with_aside = false;
        let mut words = Vec::new();
        for &word in line {
            let is_named = |part: &Part| part.name().eq_ignore_ascii_case(word);
            if let Some(part) = Part::ALL.into_iter().find(is_named) {
                named.push(part);
            } else if word == "all" {
                with_aside = true;
            } else if word.starts_with("gfx") {
                ensure!(target.is_none(), "name only one processor");
                target = Some(word);
            } else {
                words.push(word);
            }
        }
        let mut parts = Part::ALL.to_vec();
        parts.retain(|part| named.is_empty() || named.contains(part));
        Ok(Selection {
            target: target.unwrap_or("gfx900").parse()?,
            parts,
            with_aside,
            words,
        })
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.words.is_empty() || self.words.iter().any(|word| name.contains(word))
    }
}
