//! The table of kernels, and one kernel's arguments.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;
use clap::ValueEnum;
use wavekit::binaries::{ArgumentInfo, Binary, KernelFilter, KernelInfo, Label, Selection};

use crate::terminal::{self, Out, escape_controls, with_progress};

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

pub(super) fn print_all(
    out: &mut Out,
    binary: &Binary,
    selection: &Selection,
    filter: &KernelFilter,
    sort: Option<SortKey>,
) -> Result<()> {
    let mut rows = with_progress("reading", binary, || binary.kernels(selection, filter))?;
    match sort {
        None => {}
        Some(SortKey::Name) => rows.sort_by(|a, b| a.name.cmp(&b.name)),
        Some(SortKey::Vgprs) => rows.sort_by_key(|row| Reverse(row.vgprs)),
        Some(SortKey::Sgprs) => rows.sort_by_key(|row| Reverse(row.sgprs)),
        Some(SortKey::Lds) => rows.sort_by_key(|row| Reverse(row.lds)),
        Some(SortKey::Scratch) => rows.sort_by_key(|row| Reverse(row.scratch)),
        Some(SortKey::Spills) => {
            rows.sort_by_key(|row| Reverse((row.vgpr_spills, row.sgpr_spills)))
        }
        Some(SortKey::Occupancy) => {
            rows.sort_by_key(|row| row.occupancy.map_or(u32::MAX, |occupancy| occupancy.waves))
        }
    }
    if rows.is_empty() {
        terminal::note(if filter.only_spilling {
            "no such kernel spills"
        } else {
            "there is no such kernel"
        });
        return Ok(());
    }
    print_table(out, &rows, true)
}

fn print_table(out: &mut Out, rows: &[KernelInfo], with_names: bool) -> Result<()> {
    let labels: BTreeSet<&Label> = rows.iter().map(|row| &row.label).collect();
    let width = labels
        .iter()
        .map(|label| escape_controls(&label.to_string()).len())
        .fold("target".len(), usize::max)
        .min(40);
    let has_agprs = rows.iter().any(|row| row.agprs > 0);
    let agprs = if has_agprs { "  AGPRs" } else { "" };
    let last = if with_names {
        "limited by  kernel"
    } else {
        "limited by"
    };
    writeln!(
        out,
        "{:width$}  VGPRs{agprs}  SGPRs     LDS  scratch  V spills  S spills  group  waves  {last}",
        "target"
    )?;
    for row in rows {
        let KernelInfo {
            sgprs,
            lds,
            vgpr_spills,
            sgpr_spills,
            largest_group_size: group_size,
            ..
        } = row;
        write!(
            out,
            "{:width$}  {:5}",
            escape_controls(&row.label.to_string()),
            row.vgprs
        )?;
        if has_agprs {
            write!(out, "  {:5}", row.agprs)?;
        }
        let scratch = format!(
            "{}{}",
            row.scratch,
            if row.has_dynamic_stack { "+" } else { "" }
        );
        let waves = match row.occupancy.zip(row.max_waves) {
            Some((occupancy, most)) => format!("{}/{most}", occupancy.waves),
            None => "?".to_string(),
        };
        let limit = row
            .occupancy
            .and_then(|occupancy| occupancy.limit)
            .map_or("-".to_string(), |limit| limit.to_string());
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
pub(super) fn print_one(
    out: &mut Out,
    binary: &Binary,
    selection: &Selection,
    name: &str,
) -> Result<()> {
    let mut found = with_progress("reading", binary, || binary.find_kernel(selection, name))?;
    found.sort_by(|a, b| a.mangled_name.cmp(&b.mangled_name));
    let are_alike = |a: &KernelInfo, b: &KernelInfo| {
        a.mangled_name == b.mangled_name && a.explicit_arguments().eq(b.explicit_arguments())
    };
    for (index, rows) in found.chunk_by(are_alike).enumerate() {
        let kernel = &rows[0];
        if index > 0 {
            writeln!(out)?;
        }
        writeln!(out, "{}", escape_controls(&kernel.name))?;
        if *kernel.name != kernel.mangled_name {
            writeln!(out, "{}", escape_controls(&kernel.mangled_name))?;
        }
        print_arguments(out, &kernel.arguments)?;
        print_table(out, rows, false)?;
    }
    Ok(())
}

fn print_arguments(out: &mut Out, arguments: &[ArgumentInfo]) -> Result<()> {
    writeln!(out, "\n  #  offset  size  {:26}  argument", "kind")?;
    for (index, argument) in arguments.iter().enumerate() {
        let ArgumentInfo {
            offset,
            size,
            kind,
            address_space,
            qualifiers,
            type_name,
            name,
            ..
        } = argument;
        let number = if argument.is_hidden {
            String::new()
        } else {
            index.to_string()
        };
        let mut words = Vec::from_iter(address_space.as_deref());
        words.extend(qualifiers);
        words.extend(type_name.as_deref());
        words.extend(name.as_deref());
        let line = format!(
            "{number:>3}  {offset:6}  {size:4}  {kind:26}  {}",
            words.join(" ")
        );
        writeln!(out, "{}", escape_controls(line.trim_end()))?;
    }
    Ok(writeln!(out)?)
}
