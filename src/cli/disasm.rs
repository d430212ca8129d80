//! `disasm`.

use std::collections::VecDeque;
use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::{Context, Result};
use clap::Args;
use wavekit::Target;
use wavekit::binaries::{Function, Listing};

use crate::files;
use crate::terminal::{self, Out, escape_controls};

/// The bytes of code that a thread takes at a time.
const BATCH_SIZE: usize = 32 << 10;
/// For each thread. It bounds the text that is held.
const BATCHES_AHEAD: usize = 8;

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

/// Other threads make the text of the next functions while this one prints.
fn print_listing(out: &mut Out, listing: &Listing) -> Result<()> {
    writeln!(out, "; {}, code object {}", listing.target, listing.version)?;
    let mut size = 0;
    let mut batches = listing.functions.split_inclusive(|function| {
        size = if size < BATCH_SIZE { size } else { 0 } + function.size();
        size >= BATCH_SIZE
    });
    let first = batches.next().unwrap_or_default();
    if first.len() == listing.functions.len() {
        return Ok(out.write_all(text_of(first).as_bytes())?);
    }
    rayon::in_place_scope(|scope| {
        let mut started = std::iter::once(first).chain(batches).map(|batch| {
            let (sender, receiver) = mpsc::sync_channel(1);
            scope.spawn(move |_| _ = sender.send(text_of(batch)));
            receiver
        });
        let mut pending: VecDeque<_> = started
            .by_ref()
            .take(BATCHES_AHEAD * rayon::current_num_threads())
            .collect();
        while let Some(text) = pending.pop_front() {
            pending.extend(started.next());
            out.write_all(text.recv()?.as_bytes())?;
        }
        Ok(())
    })
}

fn text_of(functions: &[Function]) -> String {
    const TEXT_FOR_EACH_BYTE: usize = 16;
    let size: usize = functions.iter().map(Function::size).sum();
    let mut text = String::with_capacity(size * TEXT_FOR_EACH_BYTE);
    for function in functions {
        text.push('\n');
        if !function.name().is_empty() {
            text.extend([&escape_controls(function.name()), ":\n"]);
        }
        function.write_lines(&mut text, escape_controls);
    }
    text
}
