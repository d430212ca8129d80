//! Makes a file smaller: fewer targets, no device debug information, compression.
//!
//! What would not change is copied as it is, which is why trimming a second time gives the same
//! bytes.

mod archive;
mod linked;
mod patched;
mod sections;

use std::collections::{BTreeMap, BTreeSet};

use object::LittleEndian as LE;
use object::read::elf::SectionHeader as _;
use sections::Change;
use wavekit_formats::elf_file::Elf;
use wavekit_formats::fat::compressed::{self, Compression, Version};
use wavekit_formats::fat::{self, Container, Entry, Form, Label, Magic, Opened, bundle, offload};
use wavekit_formats::{FormatError, Pieces};

use crate::binary::Binary;
use crate::contents::{Contents, is_debug_section};
use crate::error::{Cause, Error, list};
use crate::selection::Selection;

/// What [`Binary::trim`] removes. The default removes nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrimOptions {
    /// The code that stays.
    pub selection: Selection,
    /// Whether the device code loses its debug information.
    pub strip_debug: bool,
    /// Without it, a bundle stays as it was: plain or compressed.
    pub compression: Option<Compression>,
    /// Whether a bundle may lose all its code.
    pub allow_empty: bool,
}

/// A smaller file. Most of it is still borrowed from the original.
pub struct Trimmed<'a> {
    pieces: Pieces<'a>,
    warnings: Vec<String>,
}

impl Trimmed<'_> {
    /// The file's bytes, to be written one piece after another.
    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        self.pieces.iter()
    }

    /// The file's bytes, copied into one piece.
    pub fn to_vec(&self) -> Vec<u8> {
        self.pieces.to_vec()
    }

    /// In bytes.
    pub fn size(&self) -> u64 {
        self.pieces.size()
    }

    /// What was asked for but could not be done.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// What becomes of a container.
enum Outcome<'a> {
    Same,
    Replaced(Pieces<'a>),
    /// For a host object with a section for each entry: by the section's offset.
    Sections(BTreeMap<u64, Change<'a>>),
}

/// The outcomes of one file or member, whose containers begin `base` bytes into the whole.
struct Edits<'e, 'a> {
    base: u64,
    list: Vec<(&'e Container<'a>, Outcome<'a>)>,
}

impl<'a> Binary<'a> {
    /// Makes a smaller file of the same kind. A program or library that is trimmed still runs.
    pub fn trim(&self, options: &TrimOptions) -> Result<Trimmed<'a>, Error> {
        Ok(trim(self, options)?)
    }
}

fn trim<'a>(binary: &Binary<'a>, options: &TrimOptions) -> Result<Trimmed<'a>, Cause> {
    let file = binary.bytes;
    let mut outcomes = Vec::new();
    let mut all_labels = BTreeSet::new();
    let mut emptied = Vec::new();
    let job = |_, container| trim_container(container, options).map(|result| (container, result));
    binary.for_each_container(
        job,
        |(
            container,
            TrimmedContainer {
                outcome,
                labels,
                is_emptied,
            },
        )| {
            emptied.extend(is_emptied.then(|| (container, labels.clone())));
            all_labels.extend(labels);
            outcomes.push((container, outcome));
            Ok(())
        },
    )?;

    let unmatched = options.selection.unmatched(all_labels.iter())?;
    let mut warnings: Vec<String> = unmatched
        .iter()
        .map(|name| format!("there is no code for {name}"))
        .collect();
    if let Some((container, labels)) = emptied
        .iter()
        .find(|(container, _)| container.form == Form::Bare)
    {
        let error = Cause::OnlyCode(labels[0].clone());
        return Err(if container.member.is_some() {
            Cause::Layout(format!("{container}: {error}"))
        } else {
            error
        });
    }
    if let Some((first, labels)) = emptied.first().filter(|_| !options.allow_empty) {
        let has = list(labels);
        return Err(Cause::LeftEmpty {
            first: first.to_string(),
            others: emptied.len() - 1,
            has,
        });
    }
    let is_bundle =
        |container: &Container| matches!(container.form, Form::Bundle | Form::Compressed(_));
    if options.compression.is_some() && !binary.containers.iter().all(is_bundle) {
        if Magic::of(file) == Magic::DeviceElf {
            return Err(Cause::NotABundle);
        }
        warnings.push(
            "only bundles can be compressed, so the device code that awaits linking is not"
                .to_string(),
        );
    }

    let edits = Edits {
        base: 0,
        list: outcomes,
    };
    let pieces = if Magic::of(file) == Magic::Archive {
        archive::rewrite(file, edits)?
    } else {
        rewrite(file, edits)?
    };
    Ok(Trimmed { pieces, warnings })
}

struct TrimmedContainer<'a> {
    outcome: Outcome<'a>,
    /// Of all that it had for AMD's GPUs.
    labels: Vec<Label>,
    is_emptied: bool,
}

fn trim_container<'a>(
    container: &Container<'a>,
    options: &TrimOptions,
) -> Result<TrimmedContainer<'a>, Cause> {
    let opened = container.open()?;
    let code: Vec<Entry> = opened
        .device_entries()
        .filter(|entry| entry.label.is_for_amd_gpus())
        .collect();
    // SPIR-V serves any GPU, and what is for the host or another maker's device is not ours to
    // judge.
    let stays = |entry: &Entry| {
        !matches!(entry.label, Label::Gpu(_) | Label::UnknownGpu(_))
            || options.selection.takes(entry, &code)
    };
    let outcome = match container.form {
        Form::Compressed(header) => {
            let changes = changes(&opened, &opened.plain, stays, options)?;
            let version = if header.version == 3 {
                Version::V3
            } else {
                Version::V2
            };
            let compression = options.compression.unwrap_or(Compression {
                version,
                ..Compression::default()
            });
            let is_as_asked = options
                .compression
                .is_none_or(|asked| asked.version as u16 == header.version);
            match changes.iter().all(|(_, change)| change.is_none()) && is_as_asked {
                true => Outcome::Same,
                false => compress(&reassemble(&opened.plain, changes), compression)?,
            }
        }
        _ => apply(
            container,
            changes(&opened, container.bytes, stays, options)?,
            options,
        )?,
    };
    let is_emptied = !code.is_empty() && !code.iter().any(stays);
    Ok(TrimmedContainer {
        outcome,
        is_emptied,
        labels: code.into_iter().map(|entry| entry.label).collect(),
    })
}

type Changes<'o, 'p> = Vec<(Entry<'o>, Option<Change<'p>>)>;

/// `plain` is the same as `opened.plain`, and may be borrowed for longer.
fn changes<'o, 'p>(
    opened: &'o Opened,
    plain: &'p [u8],
    stays: impl Fn(&Entry) -> bool,
    options: &TrimOptions,
) -> Result<Changes<'o, 'p>, FormatError> {
    let change = |entry: &Entry| {
        if !stays(entry) {
            return Ok(Some(Change::Remove));
        }
        if !options.strip_debug || entry.bytes.is_empty() || Contents::of(entry)?.elf().is_none() {
            return Ok(None);
        }
        Ok(strip_debug(&Elf::parse(payload(plain, entry))?)?.map(Change::Replace))
    };
    let with_change = |entry: Entry<'o>| match change(&entry) {
        Ok(change) => Ok((entry, change)),
        Err(error) => Err(opened.locate(&entry, error)),
    };
    opened.entries().map(with_change).collect()
}

fn payload<'p>(plain: &'p [u8], entry: &Entry) -> &'p [u8] {
    &plain[entry.offset..][..entry.bytes.len()]
}

fn strip_debug<'p>(file: &Elf<'p>) -> Result<Option<Pieces<'p>>, FormatError> {
    let mut removals = BTreeMap::new();
    for (index, section) in file.sections.enumerate().skip(1) {
        if is_debug_section(file.name(section)?) {
            removals.insert(index.0, Change::Remove);
        }
    }
    (!removals.is_empty())
        .then(|| sections::rewrite(file, removals))
        .transpose()
}

/// The entries that stay, with what they now hold.
fn remaining<'o, 'p>(
    plain: &'p [u8],
    changes: Changes<'o, 'p>,
) -> impl Iterator<Item = (Entry<'o>, Pieces<'p>)> {
    changes.into_iter().filter_map(move |(entry, change)| {
        let pieces = match change {
            None => Pieces::of(payload(plain, &entry)),
            Some(Change::Replace(pieces)) => pieces,
            Some(Change::Remove) => return None,
        };
        Some((entry, pieces))
    })
}

/// Payloads are aligned as they were, so the bundle cannot grow.
fn reassemble<'p>(plain: &'p [u8], changes: Changes<'_, 'p>) -> Pieces<'p> {
    let align = common_alignment(changes.iter().map(|(entry, _)| entry.offset as u64));
    let entries = remaining(plain, changes).map(|(entry, pieces)| (entry.id, pieces));
    bundle::assemble(entries.collect(), align)
}

/// The largest power of two, up to a page, that divides all the offsets.
fn common_alignment(offsets: impl Iterator<Item = u64>) -> u64 {
    1 << offsets
        .map(u64::trailing_zeros)
        .fold(bundle::PAGE.trailing_zeros(), u32::min)
}

fn compress(plain: &Pieces, compression: Compression) -> Result<Outcome<'static>, FormatError> {
    Ok(Outcome::Replaced(Pieces::of(compressed::write(
        plain,
        compression,
    )?)))
}

/// For a container that is not compressed.
fn apply<'a>(
    container: &Container<'a>,
    changes: Changes<'_, 'a>,
    options: &TrimOptions,
) -> Result<Outcome<'a>, FormatError> {
    if let (Form::Bundle, Some(compression)) = (container.form, options.compression) {
        return compress(&reassemble(container.bytes, changes), compression);
    }
    Ok(match container.form {
        _ if changes.iter().all(|(_, change)| change.is_none()) => Outcome::Same,
        Form::Sections => {
            let by_offset =
                |(entry, change): (Entry, Option<_>)| Some((entry.offset as u64, change?));
            Outcome::Sections(changes.into_iter().filter_map(by_offset).collect())
        }
        Form::Bundle | Form::Compressed(_) => {
            Outcome::Replaced(reassemble(container.bytes, changes))
        }
        Form::Bare | Form::OffloadBinaries => {
            let mut all = Pieces::default();
            for (entry, pieces) in remaining(container.bytes, changes) {
                all.append(if entry.head.is_empty() {
                    pieces
                } else {
                    offload::with_image(entry.head, pieces)
                });
            }
            Outcome::Replaced(all)
        }
    })
}

/// Anything but an archive.
fn rewrite<'a>(file: &'a [u8], mut edits: Edits<'_, 'a>) -> Result<Pieces<'a>, Cause> {
    if edits
        .list
        .iter()
        .all(|(_, outcome)| matches!(outcome, Outcome::Same))
    {
        return Ok(Pieces::of(file));
    }
    if Magic::of(file) != Magic::HostElf {
        return Ok(edits
            .take_run(0, file.len() as u64)
            .map_or_else(Pieces::default, |run| run.pieces));
    }
    let host = Elf::parse(file)?;
    let mut changes = BTreeMap::new();
    let mut runs = Vec::new();
    for (index, section) in host.sections.enumerate().skip(1) {
        let offset = section.sh_offset(LE);
        let size = host.data(section).len() as u64;
        if [fat::FATBIN_SECTION, fat::OFFLOADING_SECTION].contains(&host.name(section)?) {
            runs.extend(edits.take_run(offset, size).map(|run| (index.0, run)));
        } else if let Some((_, Outcome::Sections(by_offset))) =
            edits.list.last_mut().filter(|_| size > 0)
        {
            changes.extend(by_offset.remove(&offset).map(|change| (index.0, change)));
        }
    }
    match (host.is_linked(), runs.len()) {
        (false, _) => Ok(sections::rewrite_with_runs(&host, changes, runs)?),
        (true, 1) if changes.is_empty() => {
            let (index, run) = runs.remove(0);
            linked::rewrite(&host, index, run)
        }
        (true, _) => Err(Cause::Layout(
            "its device code is not in one `.hip_fatbin` section".to_string(),
        )),
    }
}

/// Containers that lay one after another, laid out anew.
struct Run<'a> {
    pieces: Pieces<'a>,
    moves: Vec<Move>,
}

/// Where a container was in its run, and where it is.
#[derive(Clone, Copy)]
struct Move {
    old: u64,
    new: u64,
    size: u64,
}

impl Run<'_> {
    /// Of the container that began there.
    fn move_from(&self, old: u64) -> Option<Move> {
        self.moves
            .binary_search_by_key(&old, |moved| moved.old)
            .ok()
            .map(|index| self.moves[index])
    }
}

impl<'a> Edits<'_, 'a> {
    /// The run that lay in these bytes, unless nothing in it changes. Each container is aligned as
    /// it was.
    fn take_run(&mut self, start: u64, size: u64) -> Option<Run<'a>> {
        let start = self.base + start;
        let is_within = |(container, _): &mut (&Container, Outcome)| {
            container.form != Form::Sections && container.offset.wrapping_sub(start) < size
        };
        let within: Vec<_> = self.list.extract_if(.., is_within).collect();
        if within
            .iter()
            .all(|(_, outcome)| matches!(outcome, Outcome::Same))
        {
            return None;
        }
        let old_align =
            common_alignment(within.iter().map(|(container, _)| container.offset - start));
        let mut run = Run {
            pieces: Pieces::default(),
            moves: Vec::new(),
        };
        for (container, outcome) in within {
            let pieces = if let Outcome::Replaced(pieces) = outcome {
                pieces
            } else {
                Pieces::of(container.bytes)
            };
            // LLVM takes the next offload binary to begin where the last one ends.
            let align = if container.form == Form::OffloadBinaries {
                offload::ALIGN
            } else {
                old_align
            };
            run.moves.push(Move {
                old: container.offset - start,
                new: run.pieces.align(align),
                size: pieces.size(),
            });
            run.pieces.append(pieces);
        }
        Some(run)
    }
}
