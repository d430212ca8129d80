//! The flags of `compile` that print, skip and time the native back end's passes.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use wavekit_compiler::{Necessity, OptLevel, PassRunner, passes};

use crate::terminal;

#[derive(Args)]
#[command(next_help_heading = "Looking into the native back end")]
pub struct PassFlags {
    /// Print the code after a pass, or after `all`, to standard error. `list` names the passes
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    print_after: Vec<String>,
    /// Leave out a pass that the code does not need
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    skip_pass: Vec<String>,
    /// Print how long each pass took, to standard error
    #[arg(long)]
    time_passes: bool,
}

impl PassFlags {
    pub fn asks_for_list(&self) -> bool {
        self.print_after.iter().any(|name| name == "list")
    }

    pub fn runner(&self) -> Result<PassRunner<'static>> {
        let mut runner = PassRunner::default();
        for name in &self.print_after {
            match name.as_str() {
                "all" => {
                    passes().try_for_each(|pass| runner.print_after(pass.name, &terminal::note))?
                }
                name => runner.print_after(name, &terminal::note)?,
            }
        }
        self.skip_pass
            .iter()
            .try_for_each(|name| runner.skip(name))?;
        if self.time_passes {
            runner.measure_times();
        }
        Ok(runner)
    }
}

pub fn print_list() -> Result<()> {
    terminal::print(|out| {
        for pass in passes() {
            let necessity = match pass.necessity {
                Necessity::Required => "required",
                Necessity::Skippable => "optional",
                Necessity::Optimisation(OptLevel::O1) => "from -O1",
                Necessity::Optimisation(_) => "from -O2",
            };
            writeln!(
                out,
                "{:24}{:10}{necessity:10}{}",
                pass.name,
                pass.language(),
                pass.summary
            )?;
        }
        Ok(())
    })
}

/// Prints nothing if no times were measured.
pub fn print_times(runner: PassRunner) {
    let times = runner.into_times();
    let total: Duration = times.iter().map(|&(_, time)| time).sum();
    let last_row = (!times.is_empty()).then_some(("total", total));
    for (name, time) in times.into_iter().chain(last_row) {
        let milliseconds = 1e3 * time.as_secs_f64();
        terminal::note(&format!(
            "{name:24}{milliseconds:10.3} ms {:5.1}%",
            100.0 * time.div_duration_f64(total)
        ));
    }
}
