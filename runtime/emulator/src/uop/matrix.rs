//! Matrix products that a whole wave works out together: CDNA's MFMA and RDNA's WMMA.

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
