//! Matrix products that a whole wave works out together: CDNA's MFMA and RDNA's WMMA.

use crate::state::row::LANES;
use wavekit_formats::FloatFormat;
use wavekit_isa::Number;

/// `D = A * B + C`, for one or more blocks at once. EXEC has no effect on it.
///
/// C and D are square. Their elements, and those of A and B, are dealt out over the lanes. The
/// numbers that one lane holds in an operand's registers are its *items*. As many neighbouring
/// lanes as C has columns make up a *group*.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MatrixProduct {
    /// The rows and the columns of C and D.
    pub side: usize,
    /// The columns of A, and the rows of B.
    pub depth: usize,
    pub blocks: usize,
    /// A and B.
    pub factors: [Factor; 2],
    /// If A is sparse.
    pub indices: Option<SparseIndices>,
    pub sum: Number,
    pub sum_layout: SumLayout,
    pub result_words: usize,
    /// For A, B and C, whether the even and the odd items are negated.
    pub is_negated: [[bool; 2]; 3],
    /// Whether C loses its sign first.
    pub is_sum_absolute: bool,
    pub saturates: bool,
    /// So many neighbouring blocks share one A (`cbsz`), which is this one of theirs (`abid`).
    pub blocks_sharing: usize,
    pub shared_block: usize,
    /// The pattern in which the lanes of B are permuted (`blgp`). 0 leaves them as they are.
    pub lane_pattern: usize,
    /// Of A by columns, and of B and C by rows, one block after another. They follow from the rest.
    pub pieces: [Vec<Piece>; 3],
    /// For a factor with a `format`, the bits of the f32 that each byte stands for.
    pub small_floats: [Option<Box<[u32; 256]>>; 2],
}

/// Where an operand has one of its elements.
#[derive(Clone, Copy)]
pub struct Place {
    pub lane: usize,
    pub item: usize,
}

/// Neighbouring elements, which are the same item of neighbouring lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The first.
    pub lane: u8,
    pub item: u8,
    /// The first lane's word that has the item, among all words of the operand's rows.
    pub word: u16,
    /// The item's first bit there.
    pub shift: u8,
}

/// A or B. Each lane of a group has some of one row of A, or of one column of B.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Factor {
    pub number: Number,
    /// That of a float of up to 8 bits.
    pub format: Option<FloatFormat>,
    pub is_signed: bool,
    /// The elements are dealt out in runs of this many, to so many groups in turn.
    pub run: usize,
    pub groups: usize,
    /// Whether four groups take their turns in the order 0, 2, 1, 3.
    pub alternates_halves: bool,
    pub scale: Option<Scale>,
}

/// The powers of two that multiply a factor. The first group has those of the first 32 elements,
/// the second those of the next, and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    Byte { row: u16, byte: usize },
    Constant(u8),
}

/// A sparse A has two of every four columns. For each of its items, two bits in the same lane of
/// this row say which of the four it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SparseIndices {
    pub row: u16,
    pub first_bit: usize,
}

/// Which group and item hold each row of C and D.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SumLayout {
    /// A lane has four neighbouring rows, and these runs are dealt out to the groups in turn.
    RunsOfFour,
    /// The rows are dealt out to the groups in turn.
    Interleaved,
    /// Likewise, where a 16-bit sum has a whole register and uses one half of it.
    InterleavedInHalf { is_high: bool },
    /// Each group has one row of one block.
    RowForEachGroup,
    /// A lane has eight neighbouring rows in wave32, and four in wave64.
    Contiguous,
}

impl MatrixProduct {
    /// The positions of the sources.
    pub const A: usize = 0;
    pub const B: usize = 1;
    pub const C: usize = 2;
    /// Of a piece, unless the matrices are narrower.
    pub const PIECE_LANES: usize = 16;

    /// Works out `pieces` and `small_floats`.
    pub fn complete(mut self, wave_size: usize) -> MatrixProduct {
        self.pieces =
            [Self::A, Self::B, Self::C].map(|position| self.pieces_of(position, wave_size));
        self.small_floats = self.factors.map(|factor| {
            let format = factor.format?;
            let value = |byte: usize| format.decode(byte as u32 % (1 << format.bits())) as f32;
            Some(Box::new(std::array::from_fn(|byte| value(byte).to_bits())))
        });
        self
    }

    fn pieces_of(&self, position: usize, wave_size: usize) -> Vec<Piece> {
        let lines = [self.columns_of_a(), self.depth, self.side][position];
        let number = self
            .factors
            .get(position)
            .map_or(self.sum, |factor| factor.number);
        let mut pieces = Vec::new();
        for block in 0..self.blocks {
            for line in 0..lines {
                let Place { lane, item } = match position {
                    Self::C => self.sum_place(wave_size, block, line),
                    _ => self.factor_place(position, block, line),
                };
                for lane in (lane..lane + self.side).step_by(Self::PIECE_LANES) {
                    let lane = if position == Self::B {
                        self.lane_of_b(lane)
                    } else {
                        lane
                    };
                    pieces.push(Piece {
                        lane: lane as u8,
                        item: item as u8,
                        word: (item * number.bits() / 32 * LANES + lane) as u16,
                        shift: (item * number.bits() % 32) as u8,
                    });
                }
            }
        }
        pieces
    }

    /// Those that its registers hold.
    pub fn columns_of_a(&self) -> usize {
        if self.indices.is_some() {
            self.depth / 2
        } else {
            self.depth
        }
    }

    /// Of element `k` in the first row of A, or in the first column of B. The next lanes have the rest.
    pub fn factor_place(&self, position: usize, block: usize, k: usize) -> Place {
        let Factor {
            run,
            groups,
            alternates_halves,
            ..
        } = self.factors[position];
        let block = match position {
            MatrixProduct::A => {
                let shared = self.shared_block % self.blocks_sharing;
                (block - block % self.blocks_sharing + shared) % self.blocks
            }
            _ => block,
        };
        let turn = k / run % groups;
        let group = if alternates_halves {
            turn % 2 * 2 + turn / 2
        } else {
            turn
        };
        Place {
            lane: self.side * (block + self.blocks * group),
            item: k / run / groups * run + k % run,
        }
    }

    /// Of the first element in this row of C and D. The next lanes have the rest.
    pub fn sum_place(&self, wave_size: usize, block: usize, row: usize) -> Place {
        let groups = wave_size / self.side;
        let (group, item) = match self.sum_layout {
            SumLayout::RowForEachGroup => (block + self.blocks * row, 0),
            SumLayout::RunsOfFour => {
                let run = (block * self.side + row) / 4;
                (run % groups, run / groups * 4 + row % 4)
            }
            SumLayout::Interleaved => (row % groups, row / groups),
            SumLayout::InterleavedInHalf { is_high: false } => (row % groups, row / groups * 2),
            SumLayout::InterleavedInHalf { is_high: true } => (row % groups, row / groups * 2 + 1),
            SumLayout::Contiguous if groups == 2 => (row / 8, row % 8),
            SumLayout::Contiguous => (row / 8 + row / 4 % 2 * 2, row % 4),
        };
        Place {
            lane: self.side * group,
            item,
        }
    }

    /// The lane of B that `lane` reads.
    pub fn lane_of_b(&self, lane: usize) -> usize {
        let pattern = self.lane_pattern;
        match pattern {
            0 => lane,
            1 | 2 => lane % 32 + 32 * (pattern - 1),
            3 => (lane + 16) % 64,
            _ => lane % 16 + 16 * (pattern - 4),
        }
    }
}
