//! The one screen that `inspect` shows by default.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;
use wavekit::binaries::{
    Binary, BundleFormat, EntryKind, FileKind, KernelFilter, Label, Selection, Sizes, TargetSummary,
};

use super::kernels;
use crate::terminal::{Out, Size, count, escape_controls, list, with_progress};

/// Up to this many kernels fit on the screen with the rest.
const FEW_KERNELS: usize = 12;
const BAR_WIDTH: u64 = 30;

pub(super) fn print(
    out: &mut Out,
    name: &str,
    binary: &Binary,
    selection: &Selection,
) -> Result<()> {
    let summary = with_progress("reading", binary, || binary.summary(selection))?;
    print_heading(out, name, binary)?;
    print_counts(out, binary, &summary.targets)?;
    if summary.targets.is_empty() {
        return Ok(());
    }
    writeln!(out)?;
    print_targets(out, &summary.targets)?;
    writeln!(out)?;
    print_sizes(out, summary.sizes)?;
    if let 1..=FEW_KERNELS = summary
        .targets
        .iter()
        .filter_map(|target| target.kernels)
        .sum()
    {
        writeln!(out)?;
        kernels::print_all(out, binary, selection, &KernelFilter::default(), None)?;
    }
    Ok(())
}

fn print_heading(out: &mut Out, name: &str, binary: &Binary) -> Result<()> {
    let size = Size(binary.bytes().len() as u64);
    let device_size = Size(binary.bundles().map(|bundle| bundle.size).sum());
    let name = escape_controls(name);
    match binary.kind() {
        FileKind::Host => writeln!(
            out,
            "{name}: a host file of {size}, with {device_size} of device code"
        )?,
        FileKind::Archive => writeln!(
            out,
            "{name}: an archive of {size}, with {device_size} of device code"
        )?,
        _ => writeln!(out, "{name}: {size}")?,
    }
    Ok(())
}

fn print_counts(out: &mut Out, binary: &Binary, targets: &[TargetSummary]) -> Result<()> {
    let mut counts: Vec<(String, usize)> = Vec::new();
    let mut add = |noun: &str, number| match counts.iter_mut().find(|(known, _)| known == noun) {
        Some((_, count)) => *count += number,
        None => counts.push((noun.to_string(), number)),
    };
    let mut formats = BTreeSet::new();
    let mut unpacked_size = 0;
    for bundle in binary.bundles() {
        match bundle.format {
            BundleFormat::Bare => {}
            BundleFormat::OffloadPackage => add("offload package", 1),
            BundleFormat::Compressed {
                method, version, ..
            } => {
                add("compressed bundle", 1);
                formats.insert(format!("{method} in v{version}"));
                unpacked_size += bundle.unpacked_size;
            }
            _ => add("bundle", 1),
        }
    }
    for TargetSummary { kind, entries, .. } in targets {
        match kind {
            EntryKind::CodeObject | EntryKind::RelocatableObject => {
                add(&kind.to_string(), *entries)
            }
            _ => add(&format!("{kind} file"), *entries),
        }
    }
    add(
        "target",
        targets
            .iter()
            .map(|target| &target.label)
            .collect::<BTreeSet<_>>()
            .len(),
    );
    write!(
        out,
        "{}",
        list(counts.iter().map(|(noun, number)| count(*number, noun)))
    )?;
    if !formats.is_empty() {
        write!(
            out,
            "; {}, {} when unpacked",
            list(&formats),
            Size(unpacked_size)
        )?;
    }
    Ok(writeln!(out)?)
}

fn print_targets(out: &mut Out, targets: &[TargetSummary]) -> Result<()> {
    let name = |label: &Label| escape_controls(&label.to_string()).into_owned();
    let width = targets
        .iter()
        .map(|target| name(&target.label).len())
        .fold("target".len(), usize::max)
        .min(40);
    writeln!(
        out,
        "{:width$}  entries  kernels       size  holds",
        "target"
    )?;
    for TargetSummary {
        label,
        kind,
        entries,
        kernels,
        size,
        versions,
        ..
    } in targets
    {
        let kernels = kernels.map_or("-".to_string(), |kernels| kernels.to_string());
        let mut holds = format!(
            "{kind} {}",
            list(versions.iter().map(|version| format!("v{version}")))
        );
        if versions.contains(&2) {
            holds += " (v2 is not supported)";
        }
        if matches!(label, Label::UnknownGpu(_)) {
            holds += " (a target that wavekit does not know)";
        }
        writeln!(
            out,
            "{:width$}  {entries:7}  {kernels:>7}  {:>9}  {}",
            name(label),
            Size(*size),
            holds.trim_end()
        )?;
    }
    Ok(())
}

fn print_sizes(out: &mut Out, sizes: Sizes) -> Result<()> {
    let parts = [
        ("code", sizes.code),
        ("data", sizes.data),
        ("debug information", sizes.debug),
        ("metadata", sizes.metadata),
        ("symbols", sizes.symbols),
        ("bitcode and SPIR-V", sizes.uncompiled),
        ("headers and the rest", sizes.other),
    ];
    for (name, size) in parts.into_iter().filter(|&(_, size)| size > 0) {
        let share = size as f64 / sizes.total() as f64;
        writeln!(
            out,
            "{name:20}  {:>9}  {:3.0}%  {}",
            Size(size),
            share * 100.0,
            bar(share)
        )?;
    }
    Ok(())
}

/// In eighths of a character, and never empty.
fn bar(share: f64) -> String {
    let eighths = ((share * (8 * BAR_WIDTH) as f64).round() as usize).max(1);
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
