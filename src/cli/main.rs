//! The `wavekit` program.

#![forbid(unsafe_code)]

mod argument;
mod build;
mod devices;
mod disasm;
mod element;
mod exec;
mod files;
mod inspect;
mod run;
mod terminal;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

/// Compile, link, bundle and launch AMD GPU kernels, with or without a GPU
#[derive(Parser)]
#[command(name = "wavekit", version)]
enum Command {
    /// Compile one source to one relocatable object
    #[command(after_help = "Example: wavekit compile add.ll --arch gfx900 -o add.o")]
    Compile(build::Compile),
    /// Link relocatable objects into a code object
    #[command(after_help = "Example: wavekit link add.o helpers.o -o add.hsaco")]
    Link(build::Link),
    /// Pack code objects for several targets into a fat binary
    #[command(after_help = "Example: wavekit bundle gfx900.hsaco gfx1100.hsaco -o add.hipfb")]
    Bundle(build::Bundle),
    /// Compile, link and bundle
    #[command(after_help = "Example: wavekit build add.cl --arch gfx900,gfx90a:xnack-,gfx1100 -o add.hipfb")]
    Build(build::Build),
    /// Launch a kernel from a source, an object, a code object or a fat binary
    #[command(after_help = run::EXAMPLE)]
    Run(Box<run::Run>),
    /// List the targets and kernels in a file
    #[command(after_help = "Example: wavekit inspect add.hipfb --json")]
    Inspect(inspect::Inspect),
    /// Print the machine code in a file
    #[command(after_help = "Example: wavekit disasm add.hipfb --arch gfx900 --kernel add")]
    Disasm(disasm::Disasm),
    /// List the devices that can run kernels
    Devices,
    /// Run an unmodified ROCm program on an emulated GPU
    #[command(after_help = "Example: wavekit exec --arch gfx900 -- ./my-hip-program --its-flag")]
    Exec(exec::Exec),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Compile(command) => command.execute(),
        Command::Link(command) => command.execute(),
        Command::Bundle(command) => command.execute(),
        Command::Build(command) => command.execute(),
        Command::Run(command) => command.execute(),
        Command::Inspect(command) => command.execute(),
        Command::Disasm(command) => command.execute(),
        Command::Devices => devices::list(),
        Command::Exec(command) => command.execute(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            terminal::report(&error);
            ExitCode::FAILURE
        }
    }
}
