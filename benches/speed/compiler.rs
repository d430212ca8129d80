//! The native compiler: its speed and its code beside llc's, and how its time grows with a kernel.

mod cache;
mod corpus;
mod costs;
mod judge;
mod launch;
mod llvm_suite;
mod loops;
mod piglit;
mod quality;
mod rocprim;
mod run_line;
mod selection;
#[path = "../../tests/native/shapes.rs"]
mod shapes;
mod timing;
mod triton;

use std::process::Command;

use anyhow::Result;
use wavekit::{Language, Options, Source, Target};

use self::selection::Selection;
use crate::process::WAVEKIT;

pub const PARTS: [&str; 4] = ["compiler", "quality", "growth", "judge"];

/// `words` choose the processor, and parts and files of the corpus or shapes.
pub fn report(part: &str, words: &[&str]) -> Result<()> {
    let selection = Selection::parse(words)?;
    match part {
        "compiler" => timing::report(&selection),
        "quality" => quality::report(&selection),
        "judge" => judge::report(selection),
        _ => report_growth(selection.target, &selection.words),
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
