//! What a binary holds, in totals. This reads tables and headers, and none of the kernels.

use std::collections::{BTreeMap, BTreeSet};

use wavekit_formats::fat::Label;

use crate::binary::Binary;
use crate::contents::{EntryKind, Sizes};
use crate::entry::Entry;
use crate::error::Error;
use crate::selection::Selection;

/// What [`Binary::summary`] finds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// In the order of their labels.
    pub targets: Vec<TargetSummary>,
    /// Where the bytes of all those entries go.
    pub sizes: Sizes,
}

/// The entries that have one label and hold one kind of file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TargetSummary {
    /// Their label.
    pub label: Label,
    /// What they hold.
    pub kind: EntryKind,
    /// How many there are.
    pub entries: usize,
    /// How many kernels they have, where those can be seen.
    pub kernels: Option<usize>,
    /// Their bytes, decompressed.
    pub size: u64,
    /// The code object versions among them.
    pub versions: BTreeSet<u32>,
}

impl Binary<'_> {
    /// The targets in the file, and where its bytes go.
    pub fn summary(&self, selection: &Selection) -> Result<Summary, Error> {
        let mut targets = BTreeMap::new();
        let mut sizes = Sizes::default();
        let read = |entry: &Entry| Ok::<_, Error>((TargetSummary::of(entry)?, entry.sizes()?));
        self.for_each_entry(selection, read, |(one, its_sizes)| {
            let key = (one.label.clone(), one.kind);
            targets
                .entry(key)
                .and_modify(|all: &mut TargetSummary| all.add(&one))
                .or_insert(one);
            sizes += its_sizes;
            Ok(())
        })?;
        Ok(Summary {
            targets: targets.into_values().collect(),
            sizes,
        })
    }
}

impl TargetSummary {
    fn of(entry: &Entry) -> Result<TargetSummary, Error> {
        Ok(TargetSummary {
            label: entry.label().clone(),
            kind: entry.kind(),
            entries: 1,
            kernels: entry.kernel_count()?,
            size: entry.bytes().len() as u64,
            versions: entry.version().into_iter().collect(),
        })
    }

    fn add(&mut self, other: &TargetSummary) {
        self.entries += other.entries;
        self.kernels = self
            .kernels
            .into_iter()
            .chain(other.kernels)
            .reduce(|sum, kernels| sum + kernels);
        self.size += other.size;
        self.versions.extend(&other.versions);
    }
}
