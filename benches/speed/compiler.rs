//! The native compiler: its speed and its code beside llc's, and how its time grows with a kernel.

mod corpus;
mod piglit;
mod quality;
#[path = "../../tests/native/shapes.rs"]
mod shapes;
mod timing;

use std::process::Command;

use anyhow::Result;
use wavekit::{Language, Options, Source};

use crate::process::{WAVEKIT, run};

pub const PARTS: [&str; 3] = ["compiler", "quality", "growth"];

/// `words` choose files of the corpus, or shapes.
pub fn report(part: &str, words: &[&str]) -> Result<()> {
    match part {
        "compiler" => timing::report(&corpus::prepare(words)?),
        "quality" => quality::report(&corpus::prepare(words)?),
        _ => report_growth(words),
    }
}

fn report_growth(words: &[&str]) -> Result<()> {
    println!("| One kernel of | Size | ms | Ten times the size, ms | Ratio |\n|---|--:|--:|--:|--:|");
    let options = Options::new("gfx900".parse()?);
    for shape in shapes::SHAPES.iter().filter(|shape| words.iter().all(|word| shape.name.contains(word))) {
        let (size, unit) = if shape.is_straight { (10_000, "instructions") } else { (1000, "blocks") };
        let [small, large] = [size, 10 * size].map(|size| Source::new(shape.name, Language::Ir, shape.kernel(size)));
        let (small, large) = (small?, large?);
        let compile = |source| Ok(wavekit_compiler::compile(source, &options).map(drop)?);
        let [small, large] = crate::race(3, || compile(&small), || compile(&large))?;
        println!("| {} | {size} {unit} | {small:.1} | {large:.1} | {:.1} |", shape.name, large / small);
    }
    Ok(())
}

fn wavekit(words: &str) -> Command {
    let mut command = Command::new(WAVEKIT);
    command.args(words.split(' '));
    command
}
