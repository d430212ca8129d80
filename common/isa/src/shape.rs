//! The shapes and types of matrix products, dot products and conversions.

/// The type of one element of a factor or a sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    F64,
    F32,
    /// An f32 of which only 10 bits after the point count.
    XF32,
    F16,
    BF16,
    /// An 8-bit float with 4 bits of exponent.
    FP8,
    /// An 8-bit float with 5 bits of exponent.
    BF8,
    /// A 6-bit float with 2 bits of exponent.
    FP6,
    /// A 6-bit float with 3 bits of exponent.
    BF6,
    /// A 4-bit float with 2 bits of exponent.
    FP4,
    /// Whether an integer has a sign depends on the instruction, and on RDNA on its `neg_lo`.
    Int32,
    Int16,
    Int8,
    Int4,
}

impl Number {
    /// What `cbsz` and `blgp` choose from, in the order of their values, in a product that
    /// [chooses its factors](crate::Flags::CHOOSES_FACTORS).
    pub const CHOICES: [Number; 5] = [
        Number::FP8,
        Number::BF8,
        Number::FP6,
        Number::BF6,
        Number::FP4,
    ];

    pub const fn bits(self) -> usize {
        match self {
            Number::F64 => 64,
            Number::F32 | Number::XF32 | Number::Int32 => 32,
            Number::F16 | Number::BF16 | Number::Int16 => 16,
            Number::FP8 | Number::BF8 | Number::Int8 => 8,
            Number::FP6 | Number::BF6 => 6,
            Number::FP4 | Number::Int4 => 4,
        }
    }

    pub const fn is_float(self) -> bool {
        !matches!(
            self,
            Number::Int32 | Number::Int16 | Number::Int8 | Number::Int4
        )
    }
}

/// `D = A * B + C`, which a whole wave works out together: CDNA's MFMA and RDNA's WMMA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixShape {
    /// A has `m` rows and `k` columns, and B has `k` rows and `n` columns.
    pub m: u8,
    pub n: u8,
    pub k: u8,
    /// How many such products it does side by side.
    pub blocks: u8,
    /// The elements of A and of B.
    pub factors: [Number; 2],
    /// The elements of C and D.
    pub sum: Number,
    pub layout: MatrixLayout,
    /// How often an MFMA passes through its unit, which takes a wait state each time. It is 0 for
    /// WMMA, and in a row that is not a processor's own.
    pub passes: u8,
    /// Whether an MFMA runs in the matrix core proper (XDL). Those on f64 never do, and from
    /// gfx942 on neither do those on f32.
    pub is_xdl: bool,
    /// A holds two of every four elements along `k`. The third source says which, with two bits for
    /// each, and the result is also the addend. These are SMFMAC and SWMMAC.
    pub is_sparse: bool,
}

impl MatrixShape {
    /// Whether it is what the manuals call DGEMM.
    pub fn is_f64(&self) -> bool {
        self.sum == Number::F64
    }
}

/// How the elements of the matrices are dealt out to lanes and registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixLayout {
    Mfma,
    /// RDNA 3's: each group of 16 lanes holds all of A and B, and each sum has a whole register.
    WmmaReplicated,
    /// RDNA 4's: each element is in one lane only.
    WmmaSplit,
}

/// In each lane, the sum of an addend and the products of the elements of two registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DotShape {
    /// How many products.
    pub length: u8,
    /// The elements of the first register. Only 8-bit floats can be of the other kind in the
    /// second.
    pub factor: Number,
}

/// Turns `count` floats of one type into as many of another.
///
/// The sources are the values, then the random bits of a [stochastic](crate::Flags::STOCHASTIC)
/// conversion, and then the f32 whose exponent is the [scale](crate::Flags::BLOCK_SCALES).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion {
    pub count: u8,
    pub from: Number,
    pub to: Number,
}

impl Conversion {
    /// The bits of all the values together.
    pub fn source_bits(self) -> usize {
        usize::from(self.count) * self.from.bits()
    }

    pub fn result_bits(self) -> usize {
        usize::from(self.count) * self.to.bits()
    }
}
