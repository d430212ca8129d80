//! Descriptors that grant a kernel fewer registers than it uses. Hardware does not trap on that:
//! the kernel computes wrongly, or overwrites another wave's registers.

use std::collections::HashMap;

use wavekit_analysis::usage::CallGraph;
use wavekit_formats::{CodeObject, FormatError};

use super::{FindingKind, Found, Subject};

pub(super) fn check(subject: &Subject, found: &mut Found) -> Result<(), FormatError> {
    let Some(elf) = subject
        .contents
        .elf()
        .filter(|file| subject.is_chosen && file.is_linked())
    else {
        return Ok(());
    };
    let label = &subject.entry.label;
    let file = match CodeObject::parse(elf.bytes) {
        Err(FormatError::Target(_)) => {
            found.push((
                FindingKind::NotExamined,
                format!("{label} is newer than wavekit, so its registers were not checked"),
            ));
            return Ok(());
        }
        file => file?,
    };
    let target = file.target();
    let symbols = file.symbols()?;
    let symbols: HashMap<&str, _> = symbols
        .iter()
        .map(|symbol| (&*symbol.name, symbol))
        .collect();
    let graph = CallGraph::read(&file)?;
    if graph.is_none() {
        let message = format!(
            "the descriptors for {label} were compared with the metadata only, since wavekit cannot analyse its code"
        );
        found.push((FindingKind::NotExamined, message));
    }

    for kernel in subject.contents.kernels_without_arguments()? {
        let Some((descriptor, code)) = symbols
            .get(kernel.symbol.as_str())
            .and_then(|symbol| file.descriptor(symbol))
        else {
            continue;
        };
        let used = graph
            .as_ref()
            .and_then(|graph| graph.certain(code))
            .unwrap_or_default();
        if used.is_partly_unknown {
            let message = format!(
                "some instructions for {label} could not be decoded, so their registers were not checked"
            );
            found.push((FindingKind::NotExamined, message));
        }
        let vgprs = used.vgpr_count(target, descriptor.accum_offset);
        let mut files = vec![("VGPRs", descriptor.next_free_vgpr, kernel.vgpr_count, vgprs)];
        if target.processor().has_unified_registers() && used.agprs > 0 {
            files.push((
                "VGPRs below its AGPRs",
                descriptor.accum_offset,
                0,
                used.vgprs,
            ));
        }
        // SGPRs are handed out in larger steps than a descriptor counts in, or else each wave has
        // all.
        let step = target.processor().sgpr_granule();
        let granted = step.map(|step| descriptor.sgpr_count(target).next_multiple_of(step));
        files.extend(
            granted.map(|granted| ("SGPRs", granted, kernel.sgpr_count, used.sgpr_count(target))),
        );
        for (registers, granted, stated, used) in files {
            let need = if used > granted {
                format!("its code and the functions that it calls use {used}")
            } else if stated > granted {
                format!("its metadata says that it uses {stated}")
            } else {
                continue;
            };
            let message = format!(
                "kernel `{}` for {label} is granted {granted} {registers}, but {need}",
                kernel.name
            );
            found.push((FindingKind::TooFewRegisters, message));
        }
    }
    Ok(())
}
