//! The `wavekit` program.

#![deny(unsafe_code)]

mod allocator;
mod build;
mod cc;
mod check;
mod compress;
mod dependencies;
mod devices;
mod disasm;
mod doctor;
mod emulation;
mod exec;
mod extract;
mod files;
mod inspect;
mod interrupt;
mod link;
mod manual;
mod passes;
mod run;
mod terminal;
mod trim;

use std::process::ExitCode;

use clap::Parser;

/// Compile, link, bundle and launch AMD GPU kernels, with or without a GPU
#[derive(Parser)]
#[command(name = "wavekit", version, after_help = run::EXAMPLE, defer = true)]
enum Command {
    /// Compile one source to one relocatable object
    #[command(after_help = "Example: wavekit compile add.ll --arch gfx900 -o add.o")]
    Compile(build::Compile),
    /// Link relocatable objects and archives into a code object
    #[command(after_help = "Example: wavekit link add.o helpers.o -o add.hsaco")]
    Link(link::Link),
    /// Pack code objects for several targets into a fat binary
    #[command(after_help = "Example: wavekit bundle gfx900.hsaco gfx1100.hsaco -o add.hipfb")]
    Bundle(build::Bundle),
    /// Compile, link and bundle
    #[command(
        after_help = "Example: wavekit build add.cl --arch gfx900,gfx90a:xnack-,gfx1100 -o add.hipfb"
    )]
    Build(build::Build),
    /// Build whole HIP programs, with the command line of hipcc or clang
    #[command(after_help = cc::HELP)]
    Cc(cc::Cc),
    /// Launch a kernel from a source, an object, a code object or a fat binary
    #[command(after_help = run::EXAMPLE)]
    Run(Box<run::Run>),
    /// Show the targets and kernels in a file, and where its bytes go
    #[command(
        after_help = "Example: wavekit inspect librocrand.so --arch gfx90a --spills --sort spills"
    )]
    Inspect(inspect::Inspect),
    /// Say whether a file will run on a GPU, and if not, why
    #[command(after_help = "Example: wavekit check librocrand.so --arch gfx90a:sramecc+:xnack-")]
    Check(check::Check),
    /// Write out each code object in a file
    #[command(after_help = "Example: wavekit extract librocrand.so --arch gfx1030 -o objects")]
    Extract(extract::Extract),
    /// Make a file smaller: fewer targets, no device debug information, compression
    #[command(
        after_help = "Example: wavekit trim librocrand.so --arch gfx1030 --strip-debug -o small/librocrand.so"
    )]
    Trim(trim::Trim),
    /// Print the machine code in a file
    #[command(after_help = "Example: wavekit disasm add.hipfb --arch gfx900 --kernel add")]
    Disasm(disasm::Disasm),
    /// List the devices that can run kernels
    #[command(after_help = "Example: wavekit devices")]
    Devices,
    /// Run an unmodified ROCm program on an emulated GPU
    #[command(after_help = "Example: wavekit exec --arch gfx900 -- ./my-hip-program --its-flag")]
    Exec(Box<exec::Exec>),
    /// Say which clang, device libraries, HIP runtime and GPUs there are, and what to install for
    /// the rest
    #[command(after_help = "Example: wavekit doctor")]
    Doctor,
    /// Print a script with which a shell completes these commands
    #[command(
        after_help = "Example: wavekit completions bash > ~/.local/share/bash-completion/completions/wavekit"
    )]
    Completions(manual::Completions),
    /// Write a man page for each command
    #[command(after_help = "Example: wavekit man -o ~/.local/share/man/man1")]
    Man(manual::Man),
}

fn main() -> ExitCode {
    let result = link::translate(cc::translate(std::env::args_os().collect()))
        .and_then(|words| execute(Command::parse_from(words)));
    result.unwrap_or_else(|error| {
        terminal::report(&error);
        ExitCode::FAILURE
    })
}

fn execute(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Compile(command) => command.execute().map(|()| end_at_once())?,
        Command::Link(command) => command.execute().map(|()| end_at_once())?,
        Command::Bundle(command) => command.execute()?,
        Command::Build(command) => command.execute()?,
        Command::Cc(command) => return command.execute(),
        Command::Run(command) => command.execute()?,
        Command::Inspect(command) => command.execute()?,
        Command::Check(command) => return command.execute(),
        Command::Extract(command) => command.execute()?,
        Command::Trim(command) => command.execute()?,
        Command::Disasm(command) => command.execute()?,
        Command::Devices => devices::list()?,
        Command::Exec(command) => command.execute()?,
        Command::Doctor => doctor::examine()?,
        Command::Completions(command) => command.execute()?,
        Command::Man(command) => command.execute()?,
    }
    Ok(ExitCode::SUCCESS)
}

/// For the commands that a build runs by the thousand, once their output is written and flushed.
/// The usual way out has the allocator hand its memory back piece by piece.
fn end_at_once() {
    signal_hook::low_level::exit(0)
}
