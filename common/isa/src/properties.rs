//! The words in which a row of the table gives its properties.

use crate::info::Property;
use crate::{
    Access, Atomic, Condition, Conversion, DotShape, Element, Features, Flags, Immediate,
    MatrixLayout, MatrixShape, Number,
};
pub(crate) use crate::{Atomic::*, Element::*, Number::*};

macro_rules! flags {
        ($($name:ident)*) => { $(pub(crate) const $name: Property = Property::Flag(Flags::$name);)* };
    }
flags!(READS_SCC WRITES_SCC READS_VCC READS_EXEC WRITES_EXEC READS_M0 WRITES_M0 READS_RESULT SIGNED CLAMP OP_SEL);
flags!(FLOAT_MODIFIERS MIX D16_LOW D16_HIGH TWO_ADDRESSES STRIDE_64 GDS);
flags!(NEW_VALUE_FIRST CACHE_POLICY MATRIX SCALAR_SOURCES ONE_FORM OPAQUE NO_DPP);
flags!(SWAPS TRANSCENDENTAL PERMUTES_LANES MOVES_BITS MIN_MAX INDEXED_BY_M0 RETURNS_NEW_EXEC);
flags!(INVALIDATES_CACHE WRITES_BACK_CACHE SCALAR_SCRATCH NO_OFFSET);
flags!(FROM_LDS TRUTH_TABLE CHOOSES_FACTORS BLOCK_SCALES STOCHASTIC);
pub(crate) const IGNORES_EXEC: Property = Property::IgnoresExec;

pub(crate) const NEEDS_MAD_MIX: Property = Property::Needs(Features::MAD_MIX);
pub(crate) const NEEDS_XF32: Property = Property::Needs(Features::XF32);
pub(crate) const NEEDS_FP8: Property = Property::Needs(Features::FP8_FNUZ.union(Features::FP8_OCP));

macro_rules! immediates {
        ($($name:ident = $kind:ident),*) => {
            $(pub(crate) const $name: Property = Property::Immediate(Immediate::$kind);)*
        };
    }
immediates!(
    NUMBER = Number,
    OPTIONAL_NUMBER = OptionalNumber,
    HEX = Hex,
    BRANCH = Branch
);
immediates!(
    WAIT_COUNT = WaitCount,
    HWREG = HardwareRegister,
    MESSAGE = Message,
    INDEX_MODE = IndexMode
);
immediates!(
    SIGNED_NUMBER = SignedNumber,
    DELAY = Delay,
    DEPENDENCIES = Dependencies,
    PROBE = Probe,
    PREFETCH = PrefetchLength
);

macro_rules! conditions {
        ($($name:ident = [$($relation:ident)*]),*) => { $(
            pub(crate) const $name: Property = Property::Condition(Condition::empty()$(.union(Condition::$relation))*);
        )* };
    }
conditions! {
    NEVER = [], LT = [LESS], EQ = [EQUAL], LE = [LESS EQUAL], GT = [GREATER], LG = [LESS GREATER],
    GE = [GREATER EQUAL], ORDERED = [LESS EQUAL GREATER], UNORDERED = [UNORDERED], NGE = [UNORDERED LESS],
    NLG = [UNORDERED EQUAL], NGT = [UNORDERED LESS EQUAL], NLE = [UNORDERED GREATER],
    NEQ = [UNORDERED LESS GREATER], NLT = [UNORDERED GREATER EQUAL], ALWAYS = [UNORDERED LESS EQUAL GREATER]
}

pub(crate) const fn load(element: Element) -> Property {
    Property::Access(Access::Load(element))
}

pub(crate) const fn store(element: Element) -> Property {
    Property::Access(Access::Store(element))
}

pub(crate) const fn atomic(atomic: Atomic) -> Property {
    Property::Access(Access::Atomic(atomic))
}

pub(crate) const fn half_components(count: u8) -> Property {
    Property::HalfComponents(count)
}

pub(crate) const fn dot(length: u8, factor: Number) -> Property {
    Property::Dot(DotShape { length, factor })
}

pub(crate) const fn to_lds(dwords: u8) -> Property {
    Property::ToLds(dwords)
}

pub(crate) const fn convert(count: u8, from: Number, to: Number) -> Property {
    Property::Conversion(Conversion { count, from, to })
}

/// `size` is m, n and k, and `types` are the elements of A, B and the sum.
const fn matrix(layout: MatrixLayout, size: [u8; 3], types: [Number; 3]) -> MatrixShape {
    let [m, n, k] = size;
    let [left, right, sum] = types;
    MatrixShape {
        m,
        n,
        k,
        blocks: 1,
        factors: [left, right],
        sum,
        layout,
        passes: 0,
        is_xdl: matches!(layout, MatrixLayout::Mfma) && !matches!(sum, F64),
        is_sparse: false,
    }
}

pub(crate) const fn mfma(size: [u8; 3], blocks: u8, types: [Number; 3]) -> Property {
    Property::Matrix(MatrixShape {
        blocks,
        ..matrix(MatrixLayout::Mfma, size, types)
    })
}

pub(crate) const fn sparse_mfma(size: [u8; 3], types: [Number; 3]) -> Property {
    Property::Matrix(MatrixShape {
        is_sparse: true,
        ..matrix(MatrixLayout::Mfma, size, types)
    })
}

pub(crate) const fn wmma(size: [u8; 3], types: [Number; 3]) -> Property {
    Property::Matrix(matrix(MatrixLayout::WmmaReplicated, size, types))
}

pub(crate) const fn split_wmma(size: [u8; 3], types: [Number; 3]) -> Property {
    Property::Matrix(matrix(MatrixLayout::WmmaSplit, size, types))
}

pub(crate) const fn sparse_wmma(size: [u8; 3], types: [Number; 3]) -> Property {
    Property::Matrix(MatrixShape {
        is_sparse: true,
        ..matrix(MatrixLayout::WmmaSplit, size, types)
    })
}
