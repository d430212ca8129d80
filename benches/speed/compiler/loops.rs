//! The loop-heavy kernels. Each file has one, and states its launch after `// launch:`.
//!
//! Those lines hold arguments for `wavekit run`, with two more ways to fill a buffer:
//!
//! - `buf:f32:100:random=-2..2` has 100 random numbers from -2 up to, but without, 2;
//! - `buf:i32:100:rising=0..9` has the running sums of such numbers.

use std::path::Path;

use anyhow::{Context, Result, bail};
use wavekit::Target;
use wavekit::arrays::{Array, ElementType};
use wavekit_testkit::{Random, repository};

use super::corpus::{Entry, Origin, Work};
use super::selection::Part;
use super::{cache, run_line};

/// Random floats are multiples of its reciprocal, so that most sums and products are exact.
const FLOAT_STEPS: i64 = 16;

pub fn entries(target: Target) -> Result<Vec<Entry>> {
    let folder = repository().join("benches/speed/kernels/loops");
    let mut entries = Vec::new();
    for source in cache::files_under(&folder, &["cl", "hip"])? {
        let name = source.file_stem().unwrap_or_default().display().to_string();
        let mut entry = Entry::new(target, Part::Loops, name, Origin::clang(&source));
        write_launch(&entry, &source).with_context(|| source.display().to_string())?;
        entry.work = Work::Launches(vec![run_line::read(&entry.file("launch"))?]);
        entries.push(entry);
    }
    Ok(entries)
}

/// With the random buffers as files, so that `wavekit run` can repeat the launch.
fn write_launch(entry: &Entry, source: &Path) -> Result<()> {
    let text = std::fs::read_to_string(source)?;
    let words = text
        .lines()
        .filter_map(|line| line.strip_prefix("// launch:"))
        .flat_map(str::split_whitespace);
    let mut random = Random(1);
    let mut line = Vec::new();
    let mut files = 0;
    for word in words {
        match filled(word, &mut random).with_context(|| word.to_owned())? {
            Some(array) => {
                let extension = format!("in{files}");
                std::fs::write(entry.file(&extension), array.bytes())?;
                line.push(format!("buf:raw={}.{extension}", entry.name));
                files += 1;
            }
            None => line.push(word.to_owned()),
        }
    }
    Ok(std::fs::write(entry.file("launch"), line.join(" ") + "\n")?)
}

/// `None` for a word that asks for no random numbers.
fn filled(word: &str, random: &mut Random) -> Result<Option<Array>> {
    let fields: Vec<&str> = word.split([':', '=']).collect();
    let ["buf", element, count, fill, range] = fields[..] else {
        return Ok(None);
    };
    let is_rising = match fill {
        "random" => false,
        "rising" => true,
        _ => bail!("a buffer is `random` or `rising`"),
    };
    let element: ElementType = element.parse()?;
    let steps = match element {
        ElementType::F16 | ElementType::Bf16 | ElementType::F32 | ElementType::F64 => FLOAT_STEPS,
        _ => 1,
    };
    let (low, high) = range.split_once("..").context("expected LOW..HIGH")?;
    let low = steps * low.parse::<i64>()?;
    let high = steps * high.parse::<i64>()?;
    let span = usize::try_from(high - low)?;
    let mut sum = 0;
    let mut numbers = Vec::new();
    for _ in 0..count.parse()? {
        let drawn = low + random.below(span) as i64;
        sum += drawn;
        let number = if is_rising { sum } else { drawn };
        numbers.push((number as f64 / steps as f64).to_string());
    }
    Ok(Some(Array::parse(element, &numbers.join(","))?))
}
