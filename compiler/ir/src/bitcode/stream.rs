//! LLVM's bitstream: nested blocks of records, which abbreviations pack into few bits.

use std::sync::Arc;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    /// Of the field that follows.
    Array,
    Letter,
    Blob,
}

type Abbreviation = Arc<[Field]>;

/// A literal takes no bits, so only this keeps the records in proportion to the file.
const MOST_FIELDS_IN_ABBREVIATION: usize = 64;

/// The abbreviations that every block of a kind starts with.
#[derive(Default)]
pub(super) struct Presets(FxHashMap<u64, Vec<Abbreviation>>);

#[derive(Clone, Default)]
pub(super) struct Record {
    pub code: u64,
    pub fields: Vec<u64>,
}

/// Where a block lies, so that it can be read later or not at all.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub kind: u64,
    /// Its size.
    pub words: usize,
    code_bits: u32,
    start: usize,
}

pub(super) enum Item {
    Record(Record),
    Block(Block),
    End,
}

/// Every method gives None where the stream is damaged.
pub(super) struct Cursor<'a> {
    bytes: &'a [u8],
    position: usize,
    code_bits: u32,
    abbreviations: Vec<Abbreviation>,
    /// That of the last record that had one.
    pub blob: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let reader = Self {
            bytes,
            position: 32,
            code_bits: 2,
            abbreviations: Vec::new(),
            blob: &[],
        };
        bytes.starts_with(b"BC\xc0\xde").then_some(reader)
    }

    pub fn within(bytes: &'a [u8], block: Block, presets: &Presets) -> Self {
        let abbreviations = presets.0.get(&block.kind).cloned().unwrap_or_default();
        Self {
            bytes,
            position: block.start,
            code_bits: block.code_bits,
            abbreviations,
            blob: &[],
        }
    }

    /// For a blob that is itself a run of bits.
    pub fn over(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            position: 0,
            code_bits: 0,
            abbreviations: Vec::new(),
            blob: &[],
        }
    }

    fn fixed(&mut self, bits: u32) -> Option<u64> {
        let bytes = self
            .bytes
            .get(self.position / 8..(self.position + bits as usize).div_ceil(8))?;
        let word = bytes
            .iter()
            .rev()
            .fold(0, |word, &byte| word << 8 | u64::from(byte))
            >> (self.position % 8);
        self.position += bits as usize;
        Some(word & ((1 << bits) - 1))
    }

    /// Chunks of `bits` bits, whose highest says that another follows.
    pub fn variable(&mut self, bits: u32) -> Option<u64> {
        let mut number = 0;
        let mut shift = 0;
        let more = 1 << bits.checked_sub(1)?;
        loop {
            let chunk = self.fixed(bits)?;
            number |= (chunk & !more).checked_shl(shift)?;
            shift = shift + bits - 1;
            if chunk & more == 0 {
                return Some(number);
            }
        }
    }

    fn count(&mut self, bits: u32) -> Option<usize> {
        usize::try_from(self.variable(bits)?)
            .ok()
            .filter(|&count| count <= 8 * self.bytes.len())
    }

    fn abbreviation(&mut self) -> Option<Abbreviation> {
        let field = |this: &mut Self| {
            if this.fixed(1)? == 1 {
                return this.variable(8).map(Field::Literal);
            }
            let width = |this: &mut Self| {
                this.variable(5)
                    .filter(|&bits| bits <= 32)
                    .map(|bits| bits as u32)
            };
            match this.fixed(3)? {
                1 => width(this).map(Field::Fixed),
                2 => width(this).map(Field::Variable),
                3 => Some(Field::Array),
                4 => Some(Field::Letter),
                5 => Some(Field::Blob),
                _ => None,
            }
        };
        let count = self
            .count(5)
            .filter(|&count| count <= MOST_FIELDS_IN_ABBREVIATION)?;
        (0..count).map(|_| field(self)).collect()
    }

    fn scalar(&mut self, field: Field) -> Option<u64> {
        const LETTERS: &[u8; 64] =
            b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match field {
            Field::Literal(number) => Some(number),
            Field::Fixed(bits) => self.fixed(bits),
            Field::Variable(bits) => self.variable(bits),
            Field::Letter => Some(LETTERS[self.fixed(6)? as usize].into()),
            Field::Array | Field::Blob => None,
        }
    }

    fn record(&mut self, layout: &[Field]) -> Option<Record> {
        let code = self.scalar(*layout.first()?)?;
        let mut layout = layout[1..].iter().copied();
        let mut fields = Vec::new();
        while let Some(field) = layout.next() {
            match field {
                Field::Array => {
                    // Elements of no bits would fill memory without ever reaching the file's end.
                    let element = layout
                        .next()
                        .filter(|field| !matches!(field, Field::Literal(_) | Field::Fixed(0)))?;
                    for _ in 0..self.count(6)? {
                        fields.push(self.scalar(element)?);
                    }
                }
                Field::Blob => {
                    let length = self.count(6)?;
                    let start = self.position.next_multiple_of(32) / 8;
                    self.blob = self.bytes.get(start..start + length)?;
                    self.position = (8 * (start + length)).next_multiple_of(32);
                }
                _ => fields.push(self.scalar(field)?),
            }
        }
        Some(Record { code, fields })
    }

    /// An inner block is passed over.
    pub fn next(&mut self) -> Option<Item> {
        loop {
            return Some(match self.fixed(self.code_bits)? {
                0 => Item::End,
                1 => {
                    let kind = self.variable(8)?;
                    let code_bits = self.variable(4).filter(|bits| (2..=32).contains(bits))?;
                    self.position = self.position.next_multiple_of(32);
                    let words = self.fixed(32)? as usize;
                    let start = self.position;
                    self.position += 32 * words;
                    if self.position > 8 * self.bytes.len() {
                        return None;
                    }
                    Item::Block(Block {
                        kind,
                        words,
                        code_bits: code_bits as u32,
                        start,
                    })
                }
                2 => {
                    let abbreviation = self.abbreviation()?;
                    self.abbreviations.push(abbreviation);
                    continue;
                }
                3 => Item::Record(self.record(&[
                    Field::Variable(6),
                    Field::Array,
                    Field::Variable(6),
                ])?),
                code => {
                    Item::Record(self.record(&self.abbreviations.get(code as usize - 4)?.clone())?)
                }
            });
        }
    }

    pub fn records(&mut self) -> Option<Vec<Record>> {
        let mut records = Vec::new();
        loop {
            match self.next()? {
                Item::Record(record) => records.push(record),
                Item::Block(_) => {}
                Item::End => return Some(records),
            }
        }
    }

    /// Reads the block in which each record names the kind of block that the following
    /// abbreviations are for.
    pub fn presets(mut self) -> Option<Presets> {
        let mut presets = Presets::default();
        let mut kind = 0;
        loop {
            let item = self.next()?;
            presets
                .0
                .entry(kind)
                .or_default()
                .append(&mut self.abbreviations);
            match item {
                Item::Record(Record { code: 1, fields }) => kind = *fields.first()?,
                Item::End => return Some(presets),
                _ => {}
            }
        }
    }
}
