//! Metadata. As from text, tuples are kept, and of debug information what leads to a line.

use rustc_hash::FxHashMap;

use super::codes::metadata as code;
use super::reader::Reader;
use super::stream::{Cursor, Item, Record};
use super::{OrDamaged, text_of};
use crate::error::Result;
use crate::{DebugNode, Metadata, Node};

#[derive(Default)]
pub(super) struct MetadataTable {
    /// By their numbers.
    entries: Vec<Entry>,
    pub named: Vec<(String, Vec<u64>)>,
    /// For a variable or a declaration, by its number: pairs of a kind and a node.
    pub attachments: FxHashMap<u64, Vec<u64>>,
}

enum Entry {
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
            self.entries.push(Entry::Text(String::from_utf8_lossy(text).into_owned()));
        }
        Some(())
    }

    pub fn len(&self) -> u64 {
        self.entries.len() as u64
    }
}

impl Reader<'_> {
    /// An entry of the file, or of the function that is being read.
    fn entry(&self, number: u64) -> Result<&Entry> {
        let of_body = || self.body_metadata.entries.get(number.checked_sub(self.file.metadata.len())? as usize);
        self.file.metadata.entries.get(number as usize).or_else(of_body).or_damaged("a metadata node", self.location)
    }

    /// Nodes refer to each other in long chains and cycles, so it stays empty until [`Reader::fill_nodes`].
    pub(super) fn node(&mut self, number: u64) -> Node {
        *self.nodes.entry(number).or_insert_with(|| {
            self.pending_nodes.push(number);
            self.module.nodes.push(Vec::new())
        })
    }

    /// In most records a node is one more than its number, and 0 is none.
    pub(super) fn optional_node(&mut self, field: u64) -> Option<Node> {
        Some(self.node(field.checked_sub(1)?))
    }

    pub(super) fn metadata(&mut self, number: u64) -> Result<Metadata> {
        Ok(match self.entry(number)? {
            Entry::Text(text) => Metadata::Text(text.clone()),
            Entry::Record(Record { code: code::VALUE, fields }) => match fields[..] {
                [_, value] if self.is_constant(value) => Metadata::Constant(self.constant(value)?),
                _ => Metadata::Nothing,
            },
            Entry::Record(_) => Metadata::Node(self.node(number)),
        })
    }

    /// `pairs` has a kind and a node in turn.
    pub(super) fn attachments(&mut self, pairs: &[u64]) -> Result<Vec<(String, Node)>> {
        let attach = |&[kind, node]: &[u64; 2]| {
            let kind = self.file.metadata_kinds.get(&kind).or_damaged("an attachment", self.location)?;
            Ok((kind.clone(), self.node(node)))
        };
        pairs.as_chunks().0.iter().map(attach).collect()
    }

    pub(super) fn fill_nodes(&mut self) -> Result<()> {
        while let Some(number) = self.pending_nodes.pop() {
            let node = self.node(number);
            let Entry::Record(record) = self.entry(number)? else { continue };
            let Record { code, fields } = record.clone();
            let debug = match (code, &fields[..]) {
                (code::NODE | code::DISTINCT_NODE, operands) => {
                    let read = |field: &u64| {
                        field.checked_sub(1).map_or(Ok(Metadata::Nothing), |number| self.metadata(number))
                    };
                    let operands = operands.iter().map(read).collect::<Result<_>>()?;
                    self.module.nodes[node] = operands;
                    continue;
                }
                (code::FILE, &[_, filename, directory, ..]) => DebugNode {
                    filename: self.text(filename)?,
                    directory: self.text(directory)?,
                    ..DebugNode::default()
                },
                (code::SUBPROGRAM, &[_, scope, _, _, file, line, ..]) => self.scope(scope, file, line, 0),
                (code::LEXICAL_BLOCK, &[_, scope, file, line, column]) => self.scope(scope, file, line, column),
                (code::LEXICAL_BLOCK_FILE, &[_, scope, file, ..]) => self.scope(scope, file, 0, 0),
                _ => continue,
            };
            self.module.debug.nodes.insert(node, debug);
        }
        Ok(())
    }

    /// From the fields of a record.
    pub(super) fn scope(&mut self, outer: u64, file: u64, line: u64, column: u64) -> DebugNode {
        let scope = self.optional_node(outer);
        let file = self.optional_node(file);
        DebugNode { line: line as u32, column: column as u32, scope, file, ..DebugNode::default() }
    }

    fn text(&self, field: u64) -> Result<String> {
        Ok(match field.checked_sub(1).map(|number| self.entry(number)).transpose()? {
            Some(Entry::Text(text)) => text.clone(),
            _ => String::new(),
        })
    }
}
