use std::collections::BTreeMap;
use std::ops::Range;

use object::{Pod, pod};
use wavekit_formats::Pieces;
use wavekit_formats::elf_file::Elf;

/// An ELF file with some of its records changed, and the rest borrowed.
pub struct Patched<'a> {
    pub file: Elf<'a>,
    patches: BTreeMap<u64, Vec<u8>>,
}

impl<'a> Patched<'a> {
    pub fn new(file: &Elf<'a>) -> Patched<'a> {
        Patched {
            file: *file,
            patches: BTreeMap::new(),
        }
    }

    /// Changes a record that is borrowed from the file.
    pub fn edit<T: Pod>(&mut self, record: &T, change: impl FnOnce(&mut T)) {
        let offset = self.file.offset_of(record);
        let earlier = self
            .patches
            .get(&offset)
            .and_then(|bytes| pod::from_bytes::<T>(bytes).ok());
        let mut copy = *earlier.map_or(record, |(earlier, _)| earlier);
        change(&mut copy);
        if earlier.is_some() || pod::bytes_of(&copy) != pod::bytes_of(record) {
            self.patches.insert(offset, pod::bytes_of(&copy).to_vec());
        }
    }

    pub fn overwrite(&mut self, offset: u64, bytes: Vec<u8>) {
        self.patches.insert(offset, bytes);
    }

    /// Part of the file as it now is. Of patches that overlap, which takes a damaged file, the
    /// first wins.
    pub fn range(&self, range: Range<u64>) -> Pieces<'a> {
        let mut pieces = Pieces::default();
        let mut position = range.start;
        for (&offset, bytes) in self.patches.range(range.clone()) {
            if offset >= position {
                pieces.push(&self.file.bytes[position as usize..offset as usize]);
                position = (offset + bytes.len() as u64).min(range.end);
                pieces.push(bytes[..(position - offset) as usize].to_vec());
            }
        }
        pieces.push(&self.file.bytes[position as usize..range.end as usize]);
        pieces
    }

    /// The contents of a section, or any other part that is borrowed from the file.
    pub fn part(&self, bytes: &[u8]) -> Pieces<'a> {
        let start = self.file.offset_of(bytes);
        if bytes.is_empty() {
            Pieces::default()
        } else {
            self.range(start..start + bytes.len() as u64)
        }
    }
}
