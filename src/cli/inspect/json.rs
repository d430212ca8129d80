//! `inspect --json`, which is written as it is read, since a library's can take hundreds of megabytes.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};
use wavekit_formats::FormatError;
use wavekit_formats::fat::{Container, Entry, Form, Label, target_name};
use wavekit_formats::metadata::{Argument, Kernel};
use wavekit_isa::Target;
use wavekit_packager::contents::{Contents, Sizes, occupancy};

use super::View;
use crate::terminal::{Out, escape_json_controls};

pub(super) fn print(out: &mut Out, view: &View) -> Result<()> {
    // A file that is cut short, or a target that it lacks, is found out before anything is written.
    if view.containers.len() > 1 || !view.selection.is_everything() {
        view.for_each_entry(|_, _, _| Ok(()), Ok)?;
    }
    const START: &str = "{\"code_objects\": [";
    let mut has_begun = false;
    view.for_each_entry(
        |container, entry, contents| entry_text(view, container, entry, &contents),
        |text| Ok(write!(out, "{}\n{text}", if std::mem::replace(&mut has_begun, true) { "," } else { START })?),
    )?;
    Ok(writeln!(out, "{}\n]}}", if has_begun { "" } else { START })?)
}

/// One line for the entry, and one for each of its kernels.
fn entry_text(view: &View, container: &Container, entry: &Entry, contents: &Contents) -> Result<String, FormatError> {
    let stated = contents.elf().and_then(|file| target_name(file).ok());
    let known: Option<Target> = stated.as_ref().and_then(|name| name.parse().ok());
    let target = match (known, &entry.label, stated) {
        (Some(target), ..) => target.to_string(),
        (None, Label::Gpu(_), Some(stated)) => stated,
        (None, label, _) => label.to_string(),
    };
    let Sizes { code, data, debug, metadata, symbols, uncompiled, other } = contents.sizes(entry)?;
    let fields = json!({
        "target": target,
        "version": contents.version(),
        "size": entry.bytes.len(),
        "linked": contents.elf().map(|file| file.is_linked()),
        "kind": contents.kind(),
        "id": (container.form != Form::Bare).then_some(entry.id),
        "bundle": wavekit_packager::position(view.containers, container),
        "member": container.member,
        "compressed": matches!(container.form, Form::Compressed(_)),
        "sizes": {
            "code": code, "data": data, "debug": debug, "metadata": metadata, "symbols": symbols,
            "uncompiled": uncompiled, "other": other,
        },
    })
    .to_string();
    let kernels = contents.kernels()?;
    let shown = kernels.iter().filter(|kernel| view.shows(kernel));
    let lines: Vec<String> = shown.map(|kernel| format!("\n    {}", kernel_json(view, kernel, known))).collect();
    Ok(escape_json_controls(format!("  {},\"kernels\":[{}]}}", &fields[..fields.len() - 1], lines.join(","))))
}

fn kernel_json(view: &View, kernel: &Kernel, target: Option<Target>) -> Value {
    let occupancy = target.map(|target| occupancy(kernel, target.processor()));
    json!({
        "name": kernel.name,
        "demangled": &*view.names.get(&kernel.name),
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
        "required_group_size": kernel.required_group_size(),
        "occupancy": occupancy.map(|occupancy| occupancy.waves),
        "occupancy_limit": occupancy.and_then(|occupancy| Some(occupancy.limit?.to_string())),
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
