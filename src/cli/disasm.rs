//! `disasm`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use wavekit::Target;
use wavekit::binaries::{Instruction, Listing};

use crate::files;
use crate::terminal::{self, Out, escape_controls};

#[derive(Args)]
pub struct Disasm {
    /// Any file that holds device code
    file: PathBuf,
    /// Only the code that this target would run
    #[arg(long, value_name = "TARGET")]
    arch: Option<String>,
    /// Only this kernel or function
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
}

impl Disasm {
    pub fn execute(self) -> Result<()> {
        let file = files::read(&self.file)?;
        let device: Option<Target> = self.arch.as_deref().map(str::parse).transpose()?;
        let binary = file.binary()?;
        let printed = terminal::print(|out| {
            let mut gap = "";
            let left_out = binary.disassemble(device, self.kernel.as_deref(), |listing| {
                write!(out, "{}", std::mem::replace(&mut gap, "\n"))?;
                print_listing(out, &listing)
            })?;
            left_out
                .iter()
                .for_each(|reason| terminal::warning(&format!("an entry is left out: {reason}")));
            Ok(())
        });
        printed.context(file.name.clone())
    }
}

fn print_listing(out: &mut Out, listing: &Listing) -> Result<()> {
    writeln!(out, "; {}, code object {}", listing.target, listing.version)?;
    for function in &listing.functions {
        writeln!(out)?;
        if !function.name().is_empty() {
            writeln!(out, "{}:", escape_controls(function.name()))?;
        }
        function
            .instructions()
            .iter()
            .try_for_each(|instruction| print_instruction(out, instruction))?;
    }
    Ok(())
}

fn print_instruction(out: &mut Out, instruction: &Instruction) -> Result<()> {
    if let Some(label) = &instruction.label {
        writeln!(out, "{label}:")?;
    }
    write!(
        out,
        "    {:59} ; {:06x}:",
        instruction.text, instruction.address
    )?;
    for word in instruction.bytes.as_chunks().0 {
        write!(out, " {:08x}", u32::from_le_bytes(*word))?;
    }
    for note in instruction
        .relocations
        .iter()
        .copied()
        .chain(instruction.error.as_deref())
    {
        write!(out, "  {}", escape_controls(note))?;
    }
    Ok(writeln!(out)?)
}
