//! `inspect`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::{Value, json};
use wavekit_formats::fat::{self, Entry};
use wavekit_formats::metadata::{Argument, Kernel};
use wavekit_formats::{CodeObject, FormatError};

use crate::files;
use crate::terminal::{self, Out, harmless};

#[derive(Args)]
pub struct Inspect {
    /// A relocatable object, a code object or a fat binary
    file: PathBuf,
    /// Write JSON, with each kernel's arguments
    #[arg(long)]
    json: bool,
}

struct Summary {
    target: String,
    size: usize,
    /// `None` for a processor that is newer than we are.
    contents: Option<Contents>,
}

struct Contents {
    version: u32,
    linked: bool,
    kernels: Vec<Kernel>,
}

impl Inspect {
    pub fn execute(self) -> Result<()> {
        let file = files::read(&self.file)?;
        let summaries = summarise_all(&file.bytes).context(file.name)?;
        terminal::print(|out| {
            if self.json {
                let code_objects: Vec<Value> = summaries.iter().map(summary_json).collect();
                return Ok(writeln!(out, "{:#}", json!({ "code_objects": code_objects }))?);
            }
            for (index, summary) in summaries.iter().enumerate() {
                out.write_all(if index > 0 { b"\n" } else { b"" })?;
                print_summary(out, summary)?;
            }
            Ok(())
        })
    }
}

fn summarise_all(file: &[u8]) -> Result<Vec<Summary>, FormatError> {
    let mut summaries = Vec::new();
    for container in fat::scan(file)? {
        for entry in container.open()?.device_entries() {
            summaries.push(summarise(&entry)?);
        }
    }
    Ok(summaries)
}

fn summarise(candidate: &Entry) -> Result<Summary, FormatError> {
    let size = candidate.bytes.len();
    if candidate.label.target().is_none() {
        return Ok(Summary { target: candidate.label.to_string(), size, contents: None });
    }
    let file = CodeObject::parse(candidate.bytes)?;
    let kernels = file.metadata()?.unwrap_or_default().kernels;
    let contents = Contents { version: file.version().number(), linked: file.is_linked(), kernels };
    Ok(Summary { target: file.target().to_string(), size, contents: Some(contents) })
}

fn print_summary(out: &mut Out, summary: &Summary) -> Result<()> {
    let Summary { target, size, contents } = summary;
    let Some(Contents { version, linked, kernels }) = contents else {
        return Ok(writeln!(out, "{}: an unknown target, {size} bytes", harmless(target))?);
    };
    let kind = if *linked { "code object" } else { "relocatable object" };
    let plural = if kernels.len() == 1 { "" } else { "s" };
    writeln!(out, "{target}: {kind} v{version}, {size} bytes, {} kernel{plural}", kernels.len())?;
    if !kernels.is_empty() {
        writeln!(out, "  VGPRs  SGPRs     LDS  scratch  max group  args  kernel")?;
    }
    for kernel in kernels {
        let more = if kernel.uses_dynamic_stack == Some(true) { "+" } else { "" };
        writeln!(
            out,
            "  {:5}  {:5}  {:6}  {:>7}  {:9}  {:4}  {}",
            kernel.vgpr_count,
            kernel.sgpr_count,
            kernel.group_segment_fixed_size,
            format!("{}{more}", kernel.private_segment_fixed_size),
            kernel.max_flat_workgroup_size,
            kernel.explicit_args().count(),
            harmless(&kernel.name),
        )?;
    }
    Ok(())
}

fn summary_json(summary: &Summary) -> Value {
    let contents = summary.contents.as_ref();
    json!({
        "target": summary.target,
        "version": contents.map(|contents| contents.version),
        "size": summary.size,
        "linked": contents.map(|contents| contents.linked),
        "kernels": contents.iter().flat_map(|contents| &contents.kernels).map(kernel_json).collect::<Vec<_>>(),
    })
}

fn kernel_json(kernel: &Kernel) -> Value {
    json!({
        "name": kernel.name,
        "vgprs": kernel.vgpr_count,
        "sgprs": kernel.sgpr_count,
        "agprs": kernel.agpr_count.unwrap_or(0),
        "vgpr_spills": kernel.vgpr_spill_count.unwrap_or(0),
        "sgpr_spills": kernel.sgpr_spill_count.unwrap_or(0),
        "lds": kernel.group_segment_fixed_size,
        "scratch": kernel.private_segment_fixed_size,
        "dynamic_stack": kernel.uses_dynamic_stack.unwrap_or(false),
        "wave_size": kernel.wavefront_size,
        "max_group_size": kernel.max_flat_workgroup_size,
        "required_group_size": kernel.reqd_workgroup_size,
        "runtime_handle": kernel.device_enqueue_symbol,
        "args": kernel.explicit_args().map(argument_json).collect::<Vec<_>>(),
    })
}

fn argument_json(argument: &Argument) -> Value {
    json!({
        "name": argument.name,
        "type": argument.type_name,
        "kind": argument.value_kind.as_str(),
        "offset": argument.offset,
        "size": argument.size,
    })
}
