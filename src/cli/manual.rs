//! `completions` and `man`, which are made from the definitions of the commands.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, CommandFactory};

use crate::{Command, files, terminal};

#[derive(Args)]
pub struct Completions {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn execute(self) -> Result<()> {
        // The generator panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Command::command(), "wavekit", &mut script);
        terminal::print(|out| Ok(out.write_all(&script)?))
    }
}

#[derive(Args)]
pub struct Man {
    /// The folder to write into
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
}

impl Man {
    pub fn execute(self) -> Result<()> {
        files::refuse_stream_as_folder(&self.output)?;
        std::fs::create_dir_all(&self.output)
            .with_context(|| format!("cannot write into {}", self.output.display()))?;
        let mut program = Command::command().disable_help_subcommand(true);
        program.build();
        for command in program.get_subcommands().chain([&program]) {
            let page = clap_mangen::Man::new(command.clone());
            let mut text = Vec::new();
            page.render(&mut text)?;
            files::write(&self.output.join(page.get_filename()), &text)?;
        }
        Ok(())
    }
}
