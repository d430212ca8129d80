//! Matrix products that a whole wave works out together: CDNA's MFMA and RDNA's WMMA.

use wavekit_isa::Number;

/// `D = A * B + C`, for one or more blocks at once. EXEC has no effect on it.
///
/// C and D are square. Their elements, and those of A and B, are dealt out over the lanes. The
/// numbers that one lane holds in an operand's registers are its *items*.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MatrixProduct {
    /// The rows and the columns of C and D.
    pub side: usize,
    /// The columns of A, and the rows of B.
    pub depth: usize,
    pub blocks: usize,
    pub factor: Number,
    pub sum: Number,
    /// How many items of A, and of B, each lane holds.
    pub factor_items: usize,
    pub sum_layout: SumLayout,
    pub result_words: usize,
    /// Whether the integers of A and of B are signed.
    pub is_signed: [bool; 2],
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

/// Which lane and item hold each row of C and D. Neighbouring lanes always hold one row's columns,
/// and so make up a *group*.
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
