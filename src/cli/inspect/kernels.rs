//! The table of kernels, and one kernel's arguments.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use clap::ValueEnum;
use wavekit_formats::fat::{Entry, Label};
use wavekit_formats::metadata::{Argument, Kernel};
use wavekit_isa::Occupancy;
use wavekit_loader::NoSuchKernel;
use wavekit_packager::contents::occupancy;

use super::View;
use crate::terminal::{self, Out, escape_controls};

#[derive(Clone, Copy, ValueEnum)]
pub enum SortKey {
    Name,
    Vgprs,
    Sgprs,
    Lds,
    Scratch,
    Spills,
    Occupancy,
}

/// All that the table needs. A library's whole metadata would take ten times the memory.
struct Row {
    label: Label,
    name: Arc<str>,
    vgprs: u32,
    agprs: u32,
    sgprs: u32,
    lds: u32,
    scratch: u32,
    has_dynamic_stack: bool,
    vgpr_spills: u32,
    sgpr_spills: u32,
    group_size: u32,
    /// With the most waves that there can be. `None` for a processor that we do not know.
    occupancy: Option<(Occupancy, u32)>,
}

impl Row {
    fn new(view: &View, entry: &Entry, kernel: &Kernel) -> Row {
        let processor = entry.label.target().map(|target| target.processor());
        Row {
            label: entry.label.clone(),
            name: view.names.get(&kernel.name),
            vgprs: kernel.vgpr_count,
            agprs: kernel.agpr_count.unwrap_or(0),
            sgprs: kernel.sgpr_count,
            lds: kernel.group_segment_fixed_size,
            scratch: kernel.private_segment_fixed_size,
            has_dynamic_stack: kernel.uses_dynamic_stack == Some(true),
            vgpr_spills: kernel.vgpr_spill_count.unwrap_or(0),
            sgpr_spills: kernel.sgpr_spill_count.unwrap_or(0),
            group_size: kernel.largest_group_size(),
            occupancy: processor.map(|processor| (occupancy(kernel, processor), processor.max_waves())),
        }
    }
}

pub(super) fn print_all(out: &mut Out, view: &View) -> Result<()> {
    let mut rows: Vec<Row> = Vec::new();
    view.for_each_entry(
        |_, entry, contents| {
            let kernels = contents.kernels_without_arguments()?;
            Ok(kernels.iter().filter(|kernel| view.shows(kernel)).map(|kernel| Row::new(view, entry, kernel)).collect())
        },
        |mut its_rows| {
            rows.append(&mut its_rows);
            Ok(())
        },
    )?;
    match view.command.sort {
        None => {}
        Some(SortKey::Name) => rows.sort_by(|a, b| a.name.cmp(&b.name)),
        Some(SortKey::Vgprs) => rows.sort_by_key(|row| Reverse(row.vgprs)),
        Some(SortKey::Sgprs) => rows.sort_by_key(|row| Reverse(row.sgprs)),
        Some(SortKey::Lds) => rows.sort_by_key(|row| Reverse(row.lds)),
        Some(SortKey::Scratch) => rows.sort_by_key(|row| Reverse(row.scratch)),
        Some(SortKey::Spills) => rows.sort_by_key(|row| Reverse((row.vgpr_spills, row.sgpr_spills))),
        Some(SortKey::Occupancy) => {
            rows.sort_by_key(|row| row.occupancy.map_or(u32::MAX, |(occupancy, _)| occupancy.waves))
        }
    }
    if rows.is_empty() {
        terminal::note(if view.command.spills { "no such kernel spills" } else { "there is no such kernel" });
        return Ok(());
    }
    print_table(out, &rows, true)
}

fn print_table(out: &mut Out, rows: &[Row], with_names: bool) -> Result<()> {
    let labels: BTreeSet<&Label> = rows.iter().map(|row| &row.label).collect();
    let width =
        labels.iter().map(|label| escape_controls(&label.to_string()).len()).fold("target".len(), usize::max).min(40);
    let has_agprs = rows.iter().any(|row| row.agprs > 0);
    let [agprs, last] =
        [if has_agprs { "  AGPRs" } else { "" }, if with_names { "limited by  kernel" } else { "limited by" }];
    writeln!(
        out,
        "{:width$}  VGPRs{agprs}  SGPRs     LDS  scratch  V spills  S spills  group  waves  {last}",
        "target"
    )?;
    for row in rows {
        let Row { sgprs, lds, vgpr_spills, sgpr_spills, group_size, .. } = row;
        write!(out, "{:width$}  {:5}", escape_controls(&row.label.to_string()), row.vgprs)?;
        if has_agprs {
            write!(out, "  {:5}", row.agprs)?;
        }
        let scratch = format!("{}{}", row.scratch, if row.has_dynamic_stack { "+" } else { "" });
        let waves = row.occupancy.map_or("?".to_string(), |(occupancy, most)| format!("{}/{most}", occupancy.waves));
        let limit =
            row.occupancy.and_then(|(occupancy, _)| occupancy.limit).map_or("-".to_string(), |limit| limit.to_string());
        write!(
            out,
            "  {sgprs:5}  {lds:6}  {scratch:>7}  {vgpr_spills:8}  {sgpr_spills:8}  {group_size:5}  {waves:>5}  "
        )?;
        match with_names {
            true => writeln!(out, "{limit:10}  {}", escape_controls(&row.name))?,
            false => writeln!(out, "{limit}")?,
        }
    }
    Ok(())
}

/// A template has many instances, and each is shown, with a row for each target.
pub(super) fn print_one(out: &mut Out, view: &View, name: &str) -> Result<()> {
    let (mut found, mut others): (Vec<(Kernel, Row)>, _) = (Vec::new(), BTreeSet::new());
    view.for_each_entry(
        |_, entry, contents| {
            let (shown, hidden): (Vec<_>, Vec<_>) =
                contents.kernels()?.into_iter().partition(|kernel| view.shows(kernel));
            let shown = shown.into_iter().map(|kernel| (Row::new(view, entry, &kernel), kernel));
            Ok((
                shown.collect::<Vec<_>>(),
                hidden.iter().map(|kernel| view.names.get(&kernel.name)).collect::<Vec<_>>(),
            ))
        },
        |(shown, hidden)| {
            found.extend(shown.into_iter().map(|(row, kernel)| (kernel, row)));
            others.extend(hidden);
            Ok(())
        },
    )?;
    if found.is_empty() {
        return Err(NoSuchKernel::new(name, others.iter().map(|name| &**name)).into());
    }
    found.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
    let mut found = found.into_iter().peekable();
    while let Some((kernel, row)) = found.next() {
        let is_alike =
            |(other, _): &(Kernel, Row)| other.name == kernel.name && other.explicit_args().eq(kernel.explicit_args());
        writeln!(out, "{}", escape_controls(&row.name))?;
        if *row.name != kernel.name {
            writeln!(out, "{}", escape_controls(&kernel.name))?;
        }
        let rows: Vec<Row> = [row].into_iter().chain(std::iter::from_fn(|| Some(found.next_if(is_alike)?.1))).collect();
        print_arguments(out, &kernel)?;
        print_table(out, &rows, false)?;
        out.write_all(if found.peek().is_some() { b"\n" } else { b"" })?;
    }
    Ok(())
}

fn print_arguments(out: &mut Out, kernel: &Kernel) -> Result<()> {
    writeln!(out, "\n  #  offset  size  {:26}  argument", "kind")?;
    for (index, argument) in kernel.args.iter().enumerate() {
        let Argument { offset, size, value_kind, address_space, type_name, name, .. } = argument;
        let number = if value_kind.is_hidden() { String::new() } else { index.to_string() };
        let qualifiers =
            [(argument.is_const, "const"), (argument.is_volatile, "volatile"), (argument.is_restrict, "restrict")];
        let qualifiers = qualifiers.into_iter().filter_map(|(is_set, word)| is_set.then_some(word));
        let space = address_space.as_ref().map(|space| space.as_str());
        let words: Vec<&str> =
            space.into_iter().chain(qualifiers).chain(type_name.as_deref()).chain(name.as_deref()).collect();
        let line = format!("{number:>3}  {offset:6}  {size:4}  {:26}  {}", value_kind.as_str(), words.join(" "));
        writeln!(out, "{}", escape_controls(line.trim_end()))?;
    }
    Ok(writeln!(out)?)
}
