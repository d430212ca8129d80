//! `cc`, which stands in for hipcc.
//!
//! For a HIP source, the device's side is built as `build` would, and clang compiles the host's side
//! around that fat binary. Other sources, and the host's link, are left to clang.

mod cmake;
mod command_line;
mod compile;
mod link;
mod toolchain;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use command_line::{CommandLine, Item, Sides, Stage};
use rayon::prelude::*;
use toolchain::Toolchain;

use crate::{files, terminal};

pub const HELP: &str = "\
The flags that wavekit acts on:
  -c, -S, -E, -o FILE, -shared, -x LANGUAGE, @FILE    As for any C compiler
  -MD, -MMD, -MF FILE, -MT NAME, -MQ NAME, -MP        Also write a rule for make
  --offload-arch=TARGET[,TARGET]                      A target, or `native` [default: native]
  --offload-compress                                  Compress the fat binary
  --genco                                             Write only the fat binary
  -fgpu-rdc                                           Link device code across files
  --rocm-path=FOLDER                                  The ROCm whose HIP to use
  --backend=native|llvm                               The code generator [default: llvm]
  --array-gaps                                        Leave gaps between arrays, for --check bounds
All others go on to clang.

Example: wavekit cc saxpy.hip --offload-arch=gfx1100 -o saxpy";

/// Under these names the program is `wavekit cc`.
const NAMES: [&str; 2] = ["hipcc", "wavekit-cc"];

/// hipcc adds the words in these.
const FLAG_VARIABLES: [&str; 2] = ["HIPCC_COMPILE_FLAGS_APPEND", "HIPCC_LINK_FLAGS_APPEND"];

#[derive(Args)]
pub struct Cc {
    /// Sources, objects, libraries and flags, as hipcc and clang take them
    #[arg(
        required = true,
        trailing_var_arg = true,
        allow_hyphen_values = true,
        value_name = "ARG"
    )]
    words: Vec<OsString>,
}

/// The program's arguments as clap should see them.
pub fn translate(mut words: Vec<OsString>) -> Vec<OsString> {
    let program = words
        .first()
        .and_then(|program| Path::new(program).file_stem());
    if program.is_some_and(|program| NAMES.iter().any(|name| program == *name))
        || words.get(1..).is_some_and(cmake::is_call_of_compiler)
    {
        words.splice(..1, ["wavekit".into(), "cc".into()]);
    }
    words
}

impl Cc {
    pub fn execute(mut self) -> Result<ExitCode> {
        if cmake::is_probe(&self.words) {
            return cmake::answer_probe().map(|()| ExitCode::SUCCESS);
        }
        for variable in FLAG_VARIABLES {
            let text = std::env::var(variable).unwrap_or_default();
            let words = shlex::split(&text)
                .with_context(|| format!("{variable}: a quotation is not closed"))?;
            self.words.extend(words.into_iter().map(OsString::from));
        }
        let line = CommandLine::parse(self.words)?;
        let toolchain = Toolchain::find(&line)?;
        let inputs = line.inputs();
        if inputs.is_empty() {
            return answer_question(&toolchain);
        }
        ensure!(
            !line.has_flag_starting("-###"),
            "-### cannot show what wavekit does itself; -v shows each run of clang"
        );
        if let Some(output) = &line.output {
            files::refuse_to_overwrite(output, &inputs)?;
        }
        match line.stage {
            Stage::Preprocess => preprocess(&toolchain),
            Stage::Link => link::link(&toolchain),
            _ => compile_each(&toolchain),
        }
    }
}

/// What it would link programs with.
pub fn examine() -> Result<Vec<String>> {
    let hip = wavekit_compiler::hip::Installation::find(None)?;
    let libraries = [hip.runtime()?, link::launch_library()?];
    Ok([hip.to_string()]
        .into_iter()
        .chain(libraries.map(|path| path.display().to_string()))
        .collect())
}

/// Such as `--version`.
fn answer_question(toolchain: &Toolchain) -> Result<ExitCode> {
    if toolchain.line.has_flag_starting("--version") {
        let [major, minor, patch] = toolchain.hip.version;
        terminal::print(|out| {
            Ok(std::io::Write::write_all(
                out,
                format!("HIP version: {major}.{minor}.{patch}\n").as_bytes(),
            )?)
        })?;
    }
    let mut command = toolchain.command(toolchain.clangs()?[0]);
    for item in &toolchain.line.items {
        if let Item::LinkerFlag(words) = item {
            command.args(words);
        }
    }
    run(&mut command)
}

/// clang's own messages say why it failed.
fn run(command: &mut Command) -> Result<ExitCode> {
    let status = (command.status())
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    Ok(if status.success() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn preprocess(toolchain: &Toolchain) -> Result<ExitCode> {
    let line = toolchain.line;
    let mut command = toolchain.command(toolchain.clangs()?[0]);
    if line.hip_sources().next().is_some() {
        command.args(toolchain.preprocessor_flags()?);
    }
    command.arg("-E").args(&line.rule.words);
    command.args(
        line.output
            .iter()
            .flat_map(|output| [Path::new("-o"), output]),
    );
    for item in &line.items {
        match item {
            Item::Hip(path) => command.args(["-x", "hip"]).arg(path),
            Item::Other(path, language) => command.arg("-x").arg(language).arg(path),
            Item::File(path) => command.args(["-x", "none"]).arg(path),
            Item::LinkerFlag(_) => continue,
        };
    }
    run(&mut command)
}

/// Each source gets a file of its own.
fn compile_each(toolchain: &Toolchain) -> Result<ExitCode> {
    let line = toolchain.line;
    if let Some(output) = &line.output
        && line.inputs().len() > 1
        && line.stage != Stage::CheckSyntax
    {
        bail!(
            "{} cannot be the output of several inputs unless they are linked",
            output.display()
        );
    }
    let compile = |item: &Item| match item {
        Item::Hip(path) => {
            let output = output_of(line, path);
            compile::compile(
                toolchain,
                path,
                Some(&*output).filter(|_| line.stage != Stage::CheckSyntax),
            )?
            .write(line, path, &output)
            .map(|()| ExitCode::SUCCESS)
        }
        Item::Other(path, language) => compile_other(toolchain, path, language),
        Item::File(path) => bail!(
            "{}: it is not a source, and nothing is being linked",
            path.display()
        ),
        Item::LinkerFlag(_) => Ok(ExitCode::SUCCESS),
    };
    let results: Vec<Result<ExitCode>> = line.items.par_iter().map(compile).collect();
    let codes = results.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(codes
        .into_iter()
        .find(|&code| code != ExitCode::SUCCESS)
        .unwrap_or(ExitCode::SUCCESS))
}

fn output_of(line: &CommandLine, source: &Path) -> PathBuf {
    let extension = match (line.stage, line.emits_ir) {
        (Stage::Assembly, true) => "ll",
        (Stage::Assembly, false) => "s",
        (_, true) => "bc",
        _ if line.sides == Sides::Device && line.omits_bundle => "hsaco",
        _ if line.sides == Sides::Device => "hipfb",
        _ => "o",
    };
    let named = || Path::new(source.file_name().unwrap_or_default()).with_extension(extension);
    line.output.clone().unwrap_or_else(named)
}

fn compile_other(toolchain: &Toolchain, path: &Path, language: &OsString) -> Result<ExitCode> {
    let line = toolchain.line;
    let mut command = toolchain.command(toolchain.clangs()?[0]);
    command.arg(match line.stage {
        Stage::CheckSyntax => "-fsyntax-only",
        Stage::Assembly => "-S",
        _ => "-c",
    });
    command
        .args(line.emits_ir.then_some("-emit-llvm"))
        .args(&line.rule.words);
    command.args(
        line.output
            .iter()
            .flat_map(|output| [Path::new("-o"), output]),
    );
    run(command.arg("-x").arg(language).arg(path))
}
