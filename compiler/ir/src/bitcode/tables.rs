//! The records of constants and metadata, kept by their numbers until a reader needs one.

use rustc_hash::FxHashMap;

use super::codes::{constant, metadata as code};
use super::stream::{Cursor, Item, Record};
use super::text_of;

pub(super) struct ConstantRecord {
    /// The number of its type. Until a record sets one, that is `i32`.
    pub ty: Option<u64>,
    pub record: Record,
}

pub(super) fn read_constants(records: Vec<Record>) -> Vec<ConstantRecord> {
    let mut ty = None;
    let mut constants = Vec::new();
    for record in records {
        match record.code {
            constant::SET_TYPE => ty = record.fields.first().copied(),
            _ => constants.push(ConstantRecord { ty, record }),
        }
    }
    constants
}

#[derive(Default)]
pub(super) struct MetadataTable {
    /// By their numbers.
    pub entries: Vec<Entry>,
    pub named: Vec<(String, Vec<u64>)>,
    /// For a variable or a declaration, by its number: pairs of a kind and a node.
    pub attachments: FxHashMap<u64, Vec<u64>>,
}

pub(super) enum Entry {
    Text(String),
    Record(Record),
}

impl MetadataTable {
    pub fn add(&mut self, mut cursor: Cursor) -> Option<()> {
        let mut name = None;
        loop {
            let record = match cursor.next()? {
                Item::Record(record) => record,
                Item::Block(_) => continue,
                Item::End => return Some(()),
            };
            match (record.code, &record.fields[..]) {
                (code::STRINGS, &[count, start]) => self.add_strings(cursor.blob, count, start)?,
                (code::NAME, letters) => name = Some(text_of(letters)),
                (code::NAMED_NODE, _) => self.named.push((name.take()?, record.fields)),
                (code::DECLARATION_ATTACHMENT, [symbol, pairs @ ..]) => {
                    _ = self.attachments.insert(*symbol, pairs.to_vec())
                }
                (code::KIND | code::INDEX_OFFSET | code::INDEX, _) => {}
                _ => self.entries.push(Entry::Record(record)),
            }
        }
    }

    /// The blob has the lengths of all the strings, and from `start` on their bytes.
    fn add_strings(&mut self, blob: &[u8], count: u64, start: u64) -> Option<()> {
        let (lengths, mut letters) = blob.split_at_checked(start as usize)?;
        let mut lengths = Cursor::over(lengths);
        for _ in 0..count {
            let text = letters.split_off(..lengths.variable(6)? as usize)?;
            self.entries
                .push(Entry::Text(String::from_utf8_lossy(text).into_owned()));
        }
        Some(())
    }

    pub fn len(&self) -> u64 {
        self.entries.len() as u64
    }
}
