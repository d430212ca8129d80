//! The native compiler: its speed and its code beside llc's, and how its time grows with a kernel.

mod corpus;
mod judge;
mod piglit;
mod quality;
#[path = "../../tests/native/shapes.rs"]
mod shapes;
mod timing;

use std::process::Command;

use anyhow::Result;
use wavekit::{Language, Options, Source, Target};

use self::corpus::Wanted;
use crate::process::{WAVEKIT, run};

pub const PARTS: [&str; 4] = ["compiler", "quality", "growth", "judge"];

/// `words` choose the processor, and files of the corpus or shapes.
pub fn report(part: &str, words: &[&str]) -> Result<()> {
    let (processors, words): (Vec<&str>, Vec<&str>) =
        words.iter().partition(|word| word.starts_with("gfx"));
    let target: Target = processors.first().unwrap_or(&"gfx900").parse()?;
    match part {
        "compiler" => timing::report(target, &corpus::prepare(target, &words, Wanted::Objects)?),
        "quality" => quality::report(target, &corpus::prepare(target, &words, Wanted::Objects)?),
        "judge" => judge::report(target, &words),
        _ => report_growth(target, &words),
    }
}

fn report_growth(target: Target, words: &[&str]) -> Result<()> {
    println!(
        "| One kernel of | Size | ms | Ten times the size, ms | Ratio |\n|---|--:|--:|--:|--:|"
    );
    let options = Options::new(target);
    for shape in shapes::SHAPES
        .iter()
        .filter(|shape| words.iter().all(|word| shape.name.contains(word)))
    {
        let (size, unit) = if shape.is_straight {
            (10_000, "instructions")
        } else {
            (1000, "blocks")
        };
        let [small, large] =
            [size, 10 * size].map(|size| Source::new(shape.name, Language::Ir, shape.kernel(size)));
        let small = small?;
        let large = large?;
        let compile = |source| Ok(wavekit_compiler::compile(source, &options).map(drop)?);
        let [small, large] = crate::race(3, || compile(&small), || compile(&large))?;
        println!(
            "| {} | {size} {unit} | {small:.1} | {large:.1} | {:.1} |",
            shape.name,
            large / small
        );
    }
    Ok(())
}

fn wavekit(words: &str) -> Command {
    let mut command = Command::new(WAVEKIT);
    command.args(words.split(' '));
    command
}
