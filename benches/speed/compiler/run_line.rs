//! Reads a launch from a file of arguments for `wavekit run`.

use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::Parser;
use wavekit::Grid;
use wavekit::arrays::Notation;

use super::launch::{Argument, Launch};

#[derive(Parser)]
#[command(no_binary_name = true)]
struct RunLine {
    #[arg(long)]
    kernel: Option<String>,
    #[arg(long, value_delimiter = ',', required = true)]
    global: Vec<u32>,
    #[arg(long, value_delimiter = ',', required = true)]
    local: Vec<u32>,
    #[arg(long, default_value_t = 0)]
    shared: u32,
    #[arg(long = "arg")]
    arguments: Vec<Notation>,
}

/// The files that it names lie beside it.
pub fn read(file: &Path) -> Result<Launch> {
    let text = std::fs::read_to_string(file)?;
    let line = RunLine::try_parse_from(text.split_whitespace())
        .with_context(|| file.display().to_string())?;
    let argument = |notation| {
        Ok(match notation {
            Notation::Value(array) => Argument::Value(array.bytes().into()),
            Notation::Buffer(array) => Argument::Buffer(array.bytes().into()),
            Notation::Zeros(element, count) | Notation::Unwritten(element, count) => {
                Argument::Buffer(vec![0; element.size() * count])
            }
            Notation::RawFile(name) => Argument::Buffer(std::fs::read(file.with_file_name(name))?),
            Notation::Local(bytes) => Argument::Local(bytes),
            Notation::Null => Argument::Null,
            other => bail!("{}: the benchmark cannot pass {other:?}", file.display()),
        })
    };
    let arguments = line.arguments.into_iter().map(argument);
    Ok(Launch {
        kernel: line.kernel,
        grid: Grid::new(&line.global)
            .local(&line.local)
            .shared_bytes(line.shared),
        arguments: arguments.collect::<Result<_>>()?,
    })
}
