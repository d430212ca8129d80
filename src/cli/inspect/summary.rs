//! The one screen that `inspect` shows by default. It reads tables and headers, and none of the kernels.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use anyhow::Result;
use wavekit_formats::fat::{Container, Form, Label, Magic};
use wavekit_packager::contents::{Contents, Sizes};

use super::{View, kernels};
use crate::files::InputFile;
use crate::terminal::{Out, Size, count, escape_controls, list};

/// Up to this many kernels fit on the screen with the rest.
const FEW_KERNELS: usize = 12;
const BAR_WIDTH: u64 = 30;

/// The entries that have one label and hold one kind of thing.
#[derive(Default)]
struct Group {
    entries: usize,
    kernels: Option<usize>,
    size: u64,
    versions: BTreeSet<u32>,
}

pub(super) fn print(out: &mut Out, view: &View, file: &InputFile) -> Result<()> {
    let (mut groups, mut sizes) = (BTreeMap::<(Label, &str), Group>::new(), Sizes::default());
    view.for_each_entry(
        |_, entry, contents: Contents| {
            let key = (entry.label.clone(), contents.kind());
            Ok((key, contents.version(), contents.count_kernels()?, contents.sizes(entry)?))
        },
        |(key, version, kernels, its_sizes)| {
            let group = groups.entry(key).or_default();
            group.entries += 1;
            group.kernels = kernels.map(|kernels| kernels + group.kernels.unwrap_or(0)).or(group.kernels);
            group.size += its_sizes.total();
            group.versions.extend(version);
            sizes += its_sizes;
            Ok(())
        },
    )?;
    print_heading(out, view.containers, file, &groups)?;
    if groups.is_empty() {
        return Ok(());
    }
    writeln!(out)?;
    print_targets(out, &groups)?;
    writeln!(out)?;
    print_sizes(out, sizes)?;
    match groups.values().filter_map(|group| group.kernels).sum() {
        0 => Ok(()),
        1..=FEW_KERNELS => writeln!(out).map_err(Into::into).and_then(|()| kernels::print_all(out, view)),
        _ => Ok(()),
    }
}

fn print_heading(
    out: &mut Out,
    containers: &[Container],
    file: &InputFile,
    groups: &BTreeMap<(Label, &str), Group>,
) -> Result<()> {
    let (size, device_size) = (Size(file.bytes.len() as u64), Size(containers.iter().map(Container::size).sum()));
    let name = escape_controls(&file.name);
    match Magic::of(&file.bytes) {
        Magic::HostElf => writeln!(out, "{name}: a host file of {size}, with {device_size} of device code")?,
        Magic::Archive => writeln!(out, "{name}: an archive of {size}, with {device_size} of device code")?,
        _ => writeln!(out, "{name}: {size}")?,
    }

    let mut counts: Vec<(String, usize)> = Vec::new();
    let mut add = |noun: &str, number| match counts.iter_mut().find(|(known, _)| known == noun) {
        Some((_, count)) => *count += number,
        None => counts.push((noun.to_string(), number)),
    };
    let (mut formats, mut plain_size) = (BTreeSet::new(), 0);
    for container in containers {
        match container.form {
            Form::Bare => {}
            Form::Bundle | Form::Sections => add("bundle", 1),
            Form::OffloadBinaries => add("offload package", 1),
            Form::Compressed(header) => {
                add("compressed bundle", 1);
                formats.insert(format!("{} in v{}", header.method, header.version));
                plain_size += header.plain_size;
            }
        }
    }
    for ((_, kind), group) in groups {
        add(&if kind.ends_with("object") { kind.to_string() } else { format!("{kind} file") }, group.entries);
    }
    add("target", groups.keys().map(|(label, _)| label).collect::<BTreeSet<_>>().len());
    write!(out, "{}", list(counts.iter().map(|(noun, number)| count(*number, noun))))?;
    if !formats.is_empty() {
        write!(out, "; {}, {} when unpacked", list(&formats), Size(plain_size))?;
    }
    Ok(writeln!(out)?)
}

fn print_targets(out: &mut Out, groups: &BTreeMap<(Label, &str), Group>) -> Result<()> {
    let name = |label: &Label| escape_controls(&label.to_string()).into_owned();
    let width = groups.keys().map(|(label, _)| name(label).len()).fold("target".len(), usize::max).min(40);
    writeln!(out, "{:width$}  entries  kernels       size  holds", "target")?;
    for ((label, kind), Group { entries, kernels, size, versions }) in groups {
        let kernels = kernels.map_or("-".to_string(), |kernels| kernels.to_string());
        let mut holds = format!("{kind} {}", list(versions.iter().map(|version| format!("v{version}"))));
        if versions.contains(&2) {
            holds += " (v2 is not supported)";
        }
        if matches!(label, Label::UnknownGpu(_)) {
            holds += " (a target that wavekit does not know)";
        }
        writeln!(out, "{:width$}  {entries:7}  {kernels:>7}  {:>9}  {}", name(label), Size(*size), holds.trim_end())?;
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
        writeln!(out, "{name:20}  {:>9}  {:3.0}%  {}", Size(size), share * 100.0, bar(share))?;
    }
    Ok(())
}

/// In eighths of a character, and never empty.
fn bar(share: f64) -> String {
    let eighths = ((share * (8 * BAR_WIDTH) as f64).round() as usize).max(1);
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
