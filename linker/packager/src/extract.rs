//! Each entry as a file of its own.

use std::collections::HashMap;

use wavekit_formats::fat::Label;

use crate::binary::Binary;
use crate::entry::Entry;
use crate::error::Error;
use crate::selection::Selection;

impl Binary<'_> {
    /// Gives `write` a file name and the bytes of each selected entry, on several threads. Returns
    /// the names in the file's order.
    ///
    /// A name is `STEM.TARGET.EXTENSION`, with the bundle's number after `stem` if there are
    /// several. No two are the same, and nothing that the binary says can make one a path.
    pub fn extract<E: From<Error> + Send>(
        &self,
        selection: &Selection,
        stem: &str,
        write: impl Fn(&str, &[u8]) -> Result<(), E> + Sync,
    ) -> Result<Vec<String>, E> {
        let write_bundle = |entries: &[Entry]| {
            let mut names = Vec::new();
            let mut uses = HashMap::new();
            for entry in entries {
                let stem = numbered(stem, entry.bundle_index(), self.containers.len());
                let label = harmless(entry.label());
                let extension = entry.kind().extension();
                let name = match *uses
                    .entry(label.clone())
                    .and_modify(|count| *count += 1)
                    .or_insert(1)
                {
                    1 => format!("{stem}.{label}.{extension}"),
                    count => format!("{stem}.{label}.{count}.{extension}"),
                };
                write(&name, entry.bytes())?;
                names.push(name);
            }
            Ok::<_, E>(names)
        };
        let mut all_names = Vec::new();
        self.for_each_bundle(selection, write_bundle, |names| {
            all_names.extend(names);
            Ok(())
        })?;
        Ok(all_names)
    }
}

/// The numbers have one width, so that the names sort in the file's order.
fn numbered(stem: &str, index: usize, count: usize) -> String {
    let width = (count - 1).to_string().len();
    if count == 1 {
        stem.to_owned()
    } else {
        format!("{stem}.{index:0width$}")
    }
}

fn harmless(label: &Label) -> String {
    const MAX_LENGTH: usize = 80;
    let replace = |letter: char| {
        if letter.is_ascii_alphanumeric() || "+-".contains(letter) {
            letter
        } else {
            '_'
        }
    };
    label
        .to_string()
        .chars()
        .take(MAX_LENGTH)
        .map(replace)
        .collect()
}
