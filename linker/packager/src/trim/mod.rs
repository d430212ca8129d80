//! Makes a file smaller: fewer targets, no device debug information, compression.
//!
//! What would not change is copied as it is, which is why trimming a second time gives the same bytes.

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
use wavekit_isa::TargetError;

use crate::contents::{Contents, is_debug_section};
use crate::{Progress, Selection, for_each};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub selection: Selection,
    pub strip_debug: bool,
    /// Without it, a bundle stays as it was: plain or compressed.
    pub compression: Option<Compression>,
    /// Whether a bundle may lose all its code.
    pub allow_empty: bool,
}

pub struct Trimmed<'a> {
    pub pieces: Pieces<'a>,
    pub warnings: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(
        "{} would be left without code, having only {has}; add a target, or pass --allow-empty",
        if *others == 0 { first.clone() } else { format!("{first} and {others} more") }
    )]
    LeftEmpty { first: String, others: usize, has: String },
    #[error("it is a bare code object for {0}, and would be left without code")]
    OnlyCode(Label),
    #[error("only a bundle can be compressed, and it is a bare code object; `wavekit bundle --compress` makes one")]
    NotABundle,
    #[error("it cannot be trimmed: {0}")]
    Layout(String),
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

pub fn trim<'a>(
    file: &'a [u8],
    containers: &[Container<'a>],
    options: &Options,
    progress: Progress,
) -> Result<Trimmed<'a>, Error> {
    let (mut list, mut all_labels, mut emptied) = (Vec::new(), BTreeSet::new(), Vec::new());
    let job = |container| trim_container(container, options).map(|result| (container, result));
    for_each(containers, progress, job, |(container, Verdict { outcome, labels, is_emptied })| {
        emptied.extend(is_emptied.then(|| (container, labels.clone())));
        all_labels.extend(labels);
        list.push((container, outcome));
        Ok(())
    })?;

    let unmatched = options.selection.unmatched(all_labels.iter())?;
    let mut warnings: Vec<String> = unmatched.iter().map(|name| format!("there is no code for {name}")).collect();
    if let Some((container, labels)) = emptied.iter().find(|(container, _)| container.form == Form::Bare) {
        let error = Error::OnlyCode(labels[0].clone());
        return Err(if container.member.is_some() { Error::Layout(format!("{container}: {error}")) } else { error });
    }
    if let Some((first, labels)) = emptied.first().filter(|_| !options.allow_empty) {
        let has = labels.iter().map(Label::to_string).collect::<Vec<_>>().join(", ");
        return Err(Error::LeftEmpty { first: first.to_string(), others: emptied.len() - 1, has });
    }
    let is_bundle = |container: &Container| matches!(container.form, Form::Bundle | Form::Compressed(_));
    if options.compression.is_some() && !containers.iter().all(is_bundle) {
        if Magic::of(file) == Magic::DeviceElf {
            return Err(Error::NotABundle);
        }
        warnings.push("only bundles can be compressed, so the device code that awaits linking is not".to_string());
    }

    let edits = Edits { base: 0, list };
    let pieces = if Magic::of(file) == Magic::Archive { archive::rewrite(file, edits)? } else { rewrite(file, edits)? };
    Ok(Trimmed { pieces, warnings })
}

struct Verdict<'a> {
    outcome: Outcome<'a>,
    /// Of all that it had for AMD's GPUs.
    labels: Vec<Label>,
    is_emptied: bool,
}

fn trim_container<'a>(container: &Container<'a>, options: &Options) -> Result<Verdict<'a>, Error> {
    let opened = container.open()?;
    let code: Vec<Entry> = opened.device_entries().filter(|entry| entry.label.is_for_amd_gpus()).collect();
    // SPIR-V serves any GPU, and what is for the host or another maker's device is not ours to judge.
    let stays = |entry: &Entry| {
        !matches!(entry.label, Label::Gpu(_) | Label::UnknownGpu(_)) || options.selection.takes(entry, &code)
    };
    let outcome = match container.form {
        Form::Compressed(header) => {
            let changes = changes(&opened, &opened.plain, stays, options)?;
            let version = if header.version == 3 { Version::V3 } else { Version::V2 };
            let compression = options.compression.unwrap_or(Compression { version, ..Compression::default() });
            let is_as_asked = options.compression.is_none_or(|asked| asked.version as u16 == header.version);
            match changes.iter().all(|(_, change)| change.is_none()) && is_as_asked {
                true => Outcome::Same,
                false => compress(&reassemble(&opened.plain, changes), compression)?,
            }
        }
        _ => apply(container, changes(&opened, container.bytes, stays, options)?, options)?,
    };
    let is_emptied = !code.is_empty() && !code.iter().any(stays);
    Ok(Verdict { outcome, is_emptied, labels: code.into_iter().map(|entry| entry.label).collect() })
}

type Changes<'o, 'p> = Vec<(Entry<'o>, Option<Change<'p>>)>;

/// `plain` is the same as `opened.plain`, and may be borrowed for longer.
fn changes<'o, 'p>(
    opened: &'o Opened,
    plain: &'p [u8],
    stays: impl Fn(&Entry) -> bool,
    options: &Options,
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
    (!removals.is_empty()).then(|| sections::rewrite(file, removals)).transpose()
}

/// The entries that stay, with what they now hold.
fn remaining<'o, 'p>(plain: &'p [u8], changes: Changes<'o, 'p>) -> impl Iterator<Item = (Entry<'o>, Pieces<'p>)> {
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
    let offsets = changes.iter().fold(bundle::PAGE, |bits, (entry, _)| bits | entry.offset as u64);
    let entries = remaining(plain, changes).map(|(entry, pieces)| (entry.id, pieces));
    bundle::assemble(entries.collect(), 1 << offsets.trailing_zeros())
}

fn compress(plain: &Pieces, compression: Compression) -> Result<Outcome<'static>, FormatError> {
    Ok(Outcome::Replaced(Pieces::of(compressed::write(plain, compression)?)))
}

/// For a container that is not compressed.
fn apply<'a>(
    container: &Container<'a>,
    changes: Changes<'_, 'a>,
    options: &Options,
) -> Result<Outcome<'a>, FormatError> {
    if let (Form::Bundle, Some(compression)) = (container.form, options.compression) {
        return compress(&reassemble(container.bytes, changes), compression);
    }
    Ok(match container.form {
        _ if changes.iter().all(|(_, change)| change.is_none()) => Outcome::Same,
        Form::Sections => {
            let by_offset = |(entry, change): (Entry, Option<_>)| Some((entry.offset as u64, change?));
            Outcome::Sections(changes.into_iter().filter_map(by_offset).collect())
        }
        Form::Bundle | Form::Compressed(_) => Outcome::Replaced(reassemble(container.bytes, changes)),
        Form::Bare | Form::OffloadBinaries => {
            let mut all = Pieces::default();
            for (entry, pieces) in remaining(container.bytes, changes) {
                all.append(if entry.head.is_empty() { pieces } else { offload::with_image(entry.head, pieces) });
            }
            Outcome::Replaced(all)
        }
    })
}

/// Anything but an archive.
fn rewrite<'a>(file: &'a [u8], mut edits: Edits<'_, 'a>) -> Result<Pieces<'a>, Error> {
    if edits.list.iter().all(|(_, outcome)| matches!(outcome, Outcome::Same)) {
        return Ok(Pieces::of(file));
    }
    if Magic::of(file) != Magic::HostElf {
        return Ok(edits.take_run(0, file.len() as u64).map_or_else(Pieces::default, |run| run.pieces));
    }
    let host = Elf::parse(file)?;
    let mut changes = BTreeMap::new();
    let mut runs = Vec::new();
    for (index, section) in host.sections.enumerate().skip(1) {
        let (offset, size) = (section.sh_offset(LE), host.data(section).len() as u64);
        if [fat::FATBIN_SECTION, fat::OFFLOADING_SECTION].contains(&host.name(section)?) {
            runs.extend(edits.take_run(offset, size).map(|run| (index.0, run)));
        } else if let Some((_, Outcome::Sections(by_offset))) = edits.list.last_mut().filter(|_| size > 0) {
            changes.extend(by_offset.remove(&offset).map(|change| (index.0, change)));
        }
    }
    match (host.is_linked(), runs.len()) {
        (false, _) => Ok(sections::rewrite_with_runs(&host, changes, runs)?),
        (true, 1) if changes.is_empty() => {
            let (index, run) = runs.remove(0);
            linked::rewrite(&host, index, run)
        }
        (true, _) => Err(Error::Layout("its device code is not in one `.hip_fatbin` section".to_string())),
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
        self.moves.binary_search_by_key(&old, |moved| moved.old).ok().map(|index| self.moves[index])
    }
}

impl<'a> Edits<'_, 'a> {
    /// The run that lay in these bytes, unless nothing in it changes. Each container is aligned as it was.
    fn take_run(&mut self, start: u64, size: u64) -> Option<Run<'a>> {
        let start = self.base + start;
        let is_within = |(container, _): &mut (&Container, Outcome)| {
            container.form != Form::Sections && container.offset.wrapping_sub(start) < size
        };
        let within: Vec<_> = self.list.extract_if(.., is_within).collect();
        if within.iter().all(|(_, outcome)| matches!(outcome, Outcome::Same)) {
            return None;
        }
        let offsets = within.iter().fold(bundle::PAGE, |bits, (container, _)| bits | (container.offset - start));
        let mut run = Run { pieces: Pieces::default(), moves: Vec::new() };
        for (container, outcome) in within {
            let pieces = if let Outcome::Replaced(pieces) = outcome { pieces } else { Pieces::of(container.bytes) };
            // LLVM takes the next offload binary to begin where the last one ends.
            let align =
                if container.form == Form::OffloadBinaries { offload::ALIGN } else { 1 << offsets.trailing_zeros() };
            run.moves.push(Move { old: container.offset - start, new: run.pieces.align(align), size: pieces.size() });
            run.pieces.append(pieces);
        }
        Some(run)
    }
}
