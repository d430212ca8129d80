//! `inspect --json`, which is written as it is read, since a library's can take hundreds of
//! megabytes.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};
use wavekit::binaries::{
    ArgumentInfo, Binary, BundleFormat, Entry, EntryKind, KernelFilter, KernelInfo, Selection,
    Sizes,
};

use crate::terminal::{Out, escape_json_controls, with_progress};

pub(super) fn print(
    out: &mut Out,
    binary: &Binary,
    selection: &Selection,
    filter: &KernelFilter,
) -> Result<()> {
    const START: &str = "{\"code_objects\": [";
    let mut has_begun = false;
    with_progress("reading", binary, || {
        // A file that is cut short, or a target that it lacks, is found out before anything is
        // written.
        if binary.bundles().len() > 1 || !selection.is_everything() {
            binary.for_each_entry(selection, |_| anyhow::Ok(()), Ok)?;
        }
        binary.for_each_entry(
            selection,
            |entry| entry_text(entry, filter),
            |text| {
                Ok(write!(
                    out,
                    "{}\n{text}",
                    if std::mem::replace(&mut has_begun, true) {
                        ","
                    } else {
                        START
                    }
                )?)
            },
        )
    })?;
    Ok(writeln!(
        out,
        "{}\n]}}",
        if has_begun { "" } else { START }
    )?)
}

/// One line for the entry, and one for each of its kernels.
fn entry_text(entry: &Entry, filter: &KernelFilter) -> Result<String> {
    let Sizes {
        code,
        data,
        debug,
        metadata,
        symbols,
        uncompiled,
        other,
        ..
    } = entry.sizes()?;
    let bundle = entry.bundle();
    let is_linked = match entry.kind() {
        EntryKind::CodeObject => Some(true),
        EntryKind::RelocatableObject => Some(false),
        _ => None,
    };
    let fields = json!({
        "target": entry.target_name(),
        "version": entry.version(),
        "size": entry.bytes().len(),
        "linked": is_linked,
        "kind": entry.kind().to_string(),
        "id": entry.id(),
        "bundle": entry.bundle_index(),
        "member": bundle.member,
        "compressed": matches!(bundle.format, BundleFormat::Compressed { .. }),
        "sizes": {
            "code": code, "data": data, "debug": debug, "metadata": metadata, "symbols": symbols,
            "uncompiled": uncompiled, "other": other,
        },
    })
    .to_string();
    let unclosed = &fields[..fields.len() - "}".len()];
    let lines: Vec<String> = entry
        .kernels(filter)?
        .iter()
        .map(|kernel| format!("\n    {}", kernel_json(kernel)))
        .collect();
    Ok(escape_json_controls(format!(
        "  {unclosed},\"kernels\":[{}]}}",
        lines.join(",")
    )))
}

fn kernel_json(kernel: &KernelInfo) -> Value {
    json!({
        "name": kernel.mangled_name,
        "demangled": &*kernel.name,
        "vgprs": kernel.vgprs,
        "sgprs": kernel.sgprs,
        "agprs": kernel.agprs,
        "vgpr_spills": kernel.vgpr_spills,
        "sgpr_spills": kernel.sgpr_spills,
        "lds": kernel.lds,
        "scratch": kernel.scratch,
        "dynamic_stack": kernel.has_dynamic_stack,
        "wave_size": kernel.wave_size,
        "max_group_size": kernel.max_group_size,
        "required_group_size": kernel.required_group_size,
        "occupancy": kernel.occupancy.map(|occupancy| occupancy.waves),
        "occupancy_limit": kernel.occupancy.and_then(|occupancy| Some(occupancy.limit?.to_string())),
        "runtime_handle": kernel.runtime_handle,
        "args": kernel.explicit_arguments().map(argument_json).collect::<Vec<_>>(),
    })
}

fn argument_json(argument: &ArgumentInfo) -> Value {
    json!({
        "name": argument.name,
        "type": argument.type_name,
        "kind": argument.kind,
        "offset": argument.offset,
        "size": argument.size,
    })
}
