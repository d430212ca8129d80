//! Metadata. As from text, tuples are kept, and of debug information what leads to a line.

use super::Reader;
use crate::bitcode::OrDamaged;
use crate::bitcode::codes::metadata as code;
use crate::bitcode::stream::Record;
use crate::bitcode::tables::Entry;
use crate::error::Result;
use crate::{DebugNode, Metadata, Node};

impl Reader<'_> {
    /// An entry of the file, or of the function that is being read.
    fn entry(&self, number: u64) -> Result<&Entry> {
        let of_body = || {
            self.body_metadata
                .entries
                .get(number.checked_sub(self.file.metadata.len())? as usize)
        };
        self.file
            .metadata
            .entries
            .get(number as usize)
            .or_else(of_body)
            .or_damaged("a metadata node", self.location)
    }

    /// Nodes refer to each other in long chains and cycles, so it stays empty until
    /// [`Reader::fill_nodes`].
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
            Entry::Record(Record {
                code: code::VALUE,
                fields,
            }) => match fields[..] {
                [_, value] if self.is_constant(value) => Metadata::Constant(self.constant(value)?),
                _ => Metadata::Nothing,
            },
            Entry::Record(_) => Metadata::Node(self.node(number)),
        })
    }

    /// `pairs` has a kind and a node in turn.
    pub(super) fn attachments(&mut self, pairs: &[u64]) -> Result<Vec<(String, Node)>> {
        let attach = |&[kind, node]: &[u64; 2]| {
            let kind = self
                .file
                .metadata_kinds
                .get(&kind)
                .or_damaged("an attachment", self.location)?;
            Ok((kind.clone(), self.node(node)))
        };
        pairs.as_chunks().0.iter().map(attach).collect()
    }

    pub(super) fn fill_nodes(&mut self) -> Result<()> {
        while let Some(number) = self.pending_nodes.pop() {
            let node = self.node(number);
            let Entry::Record(record) = self.entry(number)? else {
                continue;
            };
            let Record { code, fields } = record.clone();
            let debug = match (code, &fields[..]) {
                (code::NODE | code::DISTINCT_NODE, operands) => {
                    let read = |field: &u64| {
                        field
                            .checked_sub(1)
                            .map_or(Ok(Metadata::Nothing), |number| self.metadata(number))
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
                (code::SUBPROGRAM, &[_, scope, _, _, file, line, ..]) => {
                    self.scope(scope, file, line, 0)
                }
                (code::LEXICAL_BLOCK, &[_, scope, file, line, column]) => {
                    self.scope(scope, file, line, column)
                }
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
        DebugNode {
            line: line as u32,
            column: column as u32,
            scope,
            file,
            ..DebugNode::default()
        }
    }

    fn text(&self, field: u64) -> Result<String> {
        Ok(
            match field
                .checked_sub(1)
                .map(|number| self.entry(number))
                .transpose()?
            {
                Some(Entry::Text(text)) => text.clone(),
                _ => String::new(),
            },
        )
    }
}
