use std::borrow::Cow;

/// A file in the making. What it keeps of its input is borrowed, so a large one takes little
/// memory.
#[derive(Clone, Debug, Default)]
pub struct Pieces<'a> {
    pieces: Vec<Cow<'a, [u8]>>,
    size: u64,
}

impl<'a> Pieces<'a> {
    pub fn of(bytes: impl Into<Cow<'a, [u8]>>) -> Pieces<'a> {
        let mut pieces = Pieces::default();
        pieces.push(bytes);
        pieces
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn push(&mut self, bytes: impl Into<Cow<'a, [u8]>>) {
        let bytes = bytes.into();
        self.size += bytes.len() as u64;
        self.pieces.push(bytes);
    }

    pub fn append(&mut self, other: Pieces<'a>) {
        self.size += other.size;
        self.pieces.extend(other.pieces);
    }

    /// Adds zeros until there are `size` bytes.
    pub fn pad_to(&mut self, size: u64) {
        static ZEROS: [u8; 4096] = [0; 4096];
        while self.size < size {
            self.push(&ZEROS[..ZEROS.len().min((size - self.size) as usize)]);
        }
    }

    /// Pads to a multiple of `align`, and returns the new size.
    pub fn align(&mut self, align: u64) -> u64 {
        self.pad_to(self.size.next_multiple_of(align));
        self.size
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.pieces.iter().map(|piece| &**piece)
    }

    pub fn to_vec(&self) -> Vec<u8> {
        self.pieces.concat()
    }
}
