//! One target's part of a bundle, and the walk over those that are selected.

use std::collections::BTreeSet;

use wavekit_formats::FormatError;
use wavekit_formats::fat::{self, Container, Form, Label, Opened, target_name};
use wavekit_isa::Target;

use crate::binary::{Binary, Bundle};
use crate::contents::{Contents, EntryKind, Sizes};
use crate::error::{Cause, Error, list};
use crate::names::Names;
use crate::selection::Selection;

/// One target's part of a bundle, which is usually a code object.
pub struct Entry<'e> {
    pub(crate) contents: Contents<'e>,
    pub(crate) names: &'e Names,
    record: &'e fat::Entry<'e>,
    opened: &'e Opened<'e, 'e>,
    bundle_index: usize,
}

impl Entry<'_> {
    /// Which device the bundle says that it is for.
    pub fn label(&self) -> &Label {
        &self.record.label
    }

    /// The label as the bundle spells it, such as `hipv4-amdgcn-amd-amdhsa--gfx906:xnack-`. A bare
    /// code object has none.
    pub fn id(&self) -> Option<&str> {
        (self.opened.container.form != Form::Bare).then_some(self.record.id)
    }

    /// The target that the code itself states, if wavekit knows it.
    pub fn target(&self) -> Option<Target> {
        self.stated_target()?.parse().ok()
    }

    /// The name of its target, known or not: the code's own word for it, or else the label.
    pub fn target_name(&self) -> String {
        match (self.target(), self.label(), self.stated_target()) {
            (Some(target), ..) => target.to_string(),
            (None, Label::Gpu(_), Some(stated)) => stated,
            (None, label, _) => label.to_string(),
        }
    }

    fn stated_target(&self) -> Option<String> {
        target_name(self.contents.elf()?).ok()
    }

    /// What it holds, decompressed.
    pub fn bytes(&self) -> &[u8] {
        self.record.bytes
    }

    /// What kind of file that is.
    pub fn kind(&self) -> EntryKind {
        self.contents.kind()
    }

    /// The code object version, linked or not.
    pub fn version(&self) -> Option<u32> {
        self.contents.version()
    }

    /// The bundle that it is in.
    pub fn bundle(&self) -> Bundle {
        Bundle::of(self.opened.container)
    }

    /// That bundle's place among [`Binary::bundles`].
    pub fn bundle_index(&self) -> usize {
        self.bundle_index
    }

    /// Where its bytes go.
    pub fn sizes(&self) -> Result<Sizes, Error> {
        self.contents
            .sizes(self.record)
            .map_err(|error| self.locate(error))
    }

    /// `None` where the kernels cannot be seen: in bitcode, SPIR-V and code object v2.
    pub fn kernel_count(&self) -> Result<Option<usize>, Error> {
        self.contents
            .count_kernels()
            .map_err(|error| self.locate(error))
    }

    pub(crate) fn locate(&self, error: FormatError) -> Error {
        self.opened.locate(self.record, error).into()
    }
}

impl Binary<'_> {
    /// Runs `job` on the selected entries, on several threads, and hands the results to `take` in
    /// the file's order. Only a few bundles are decompressed at any time.
    ///
    /// It fails at the end if the file has no code for one of the selected targets.
    pub fn for_each_entry<T: Send, E: From<Error> + Send>(
        &self,
        selection: &Selection,
        job: impl Fn(&Entry) -> Result<T, E> + Sync,
        mut take: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        self.for_each_bundle(
            selection,
            |entries| entries.iter().map(&job).collect::<Result<Vec<T>, E>>(),
            |results| results.into_iter().try_for_each(&mut take),
        )
    }

    /// The same, but `job` gets the selected entries of one bundle together.
    pub(crate) fn for_each_bundle<T: Send, E: From<Error> + Send>(
        &self,
        selection: &Selection,
        job: impl Fn(&[Entry]) -> Result<T, E> + Sync,
        mut take: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let on_container = |bundle_index, container: &Container| {
            let opened = container.open().map_err(Error::from)?;
            let records: Vec<fat::Entry> = opened.device_entries().collect();
            let mut entries = Vec::new();
            for record in records
                .iter()
                .filter(|record| selection.takes(record, &records))
            {
                let contents = Contents::of(record)
                    .map_err(|error| Error::from(opened.locate(record, error)))?;
                entries.push(Entry {
                    contents,
                    names: &self.names,
                    record,
                    opened: &opened,
                    bundle_index,
                });
            }
            let labels: Vec<Label> = records.iter().map(|record| record.label.clone()).collect();
            Ok((job(&entries)?, labels))
        };
        let mut all_labels = BTreeSet::new();
        self.for_each_container(on_container, |(result, labels)| {
            all_labels.extend(labels);
            take(result)
        })?;
        match selection
            .unmatched(all_labels.iter())
            .map_err(Error::from)?
            .first()
        {
            Some(name) => Err(Error::from(Cause::NoCodeFor {
                wanted: name.to_string(),
                has: list(&all_labels),
            })
            .into()),
            None => Ok(()),
        }
    }
}
