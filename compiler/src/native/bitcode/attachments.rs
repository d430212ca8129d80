//! The metadata on a function's instructions that says which atomics may be single instructions.

use super::constants::Printer;
use super::stream::{Block, Reader, Record};
use crate::native::ir::Promises;

// Kinds of records in a block of metadata.
const VALUE: u64 = 2;
const NODE: u64 = 3;
const STRINGS: u64 = 35;
/// Names, named nodes, attachments of declarations and the index.
const UNNUMBERED: [u64; 6] = [4, 6, 10, 36, 38, 39];

/// Adds the attachments in `block` to `lines`, which has a line for each instruction. `metadata` is the function's own.
pub(super) fn append(printer: &mut Printer, block: Block, metadata: Option<Block>, lines: &mut [String]) -> Option<()> {
    let library = printer.library;
    let read = |block| Reader::within(&library.bytes, block, &library.presets).records();
    let mut all_metadata = None;
    for record in read(block)? {
        // An even number of fields is about the function itself.
        let Some((&instruction, pairs)) = record.fields.split_first().filter(|(_, pairs)| pairs.len() % 2 == 0) else {
            continue;
        };
        for &[kind, node] in pairs.as_chunks().0 {
            let name = library.metadata_kinds.get(&kind)?;
            let operands = if name == Promises::EXCLUDED_SPACES {
                if all_metadata.is_none() {
                    let blocks = library.metadata.into_iter().chain(metadata).map(read);
                    all_metadata = Some(Numbered::new(blocks.collect::<Option<Vec<_>>>()?.concat())?);
                }
                all_metadata.as_ref()?.constants_of(printer, node)?
            } else if Promises::default().mark(name) {
                String::new()
            } else {
                continue;
            };
            *lines.get_mut(usize::try_from(instruction).ok()?)? += &format!(", !{name} !{{{operands}}}");
        }
    }
    Some(())
}

/// The records that define metadata, each after its first number. One record holds many strings.
struct Numbered(Vec<(u64, Record)>);

impl Numbered {
    fn new(records: Vec<Record>) -> Option<Self> {
        let mut next = 0u64;
        let mut numbered = Vec::new();
        for record in records.into_iter().filter(|record| !UNNUMBERED.contains(&record.code)) {
            let count = if record.code == STRINGS { *record.fields.first()? } else { 1 };
            numbered.push((next, record));
            next = next.checked_add(count)?;
        }
        Some(Self(numbered))
    }

    fn fields(&self, number: u64, code: u64) -> Option<&[u64]> {
        let (_, record) = &self.0[self.0.binary_search_by_key(&number, |&(number, _)| number).ok()?];
        (record.code == code).then_some(&record.fields)
    }

    /// The operands of a node that holds only constants, as text.
    fn constants_of(&self, printer: &mut Printer, node: u64) -> Option<String> {
        // Operands count from 1, since 0 is `null`.
        let constant = |operand: &u64| printer.typed(*self.fields(operand.checked_sub(1)?, VALUE)?.get(1)?);
        Some(self.fields(node, NODE)?.iter().map(constant).collect::<Option<Vec<_>>>()?.join(", "))
    }
}
