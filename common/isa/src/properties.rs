//! The words in which a row of the table gives its properties.

use crate::{Access, Atomic, Condition, Element, Features, Flags, Immediate};
pub(crate) use crate::{Atomic::*, Element::*};

#[derive(Clone, Copy)]
pub(crate) enum Property {
    Flag(Flags),
    IgnoresExec,
    Immediate(Immediate),
    Access(Access),
    Condition(Condition),
    Needs(Features),
}

macro_rules! flags {
        ($($name:ident)*) => { $(pub(crate) const $name: Property = Property::Flag(Flags::$name);)* };
    }
flags!(READS_SCC WRITES_SCC READS_VCC READS_EXEC WRITES_EXEC READS_M0 WRITES_M0 READS_RESULT SIGNED CLAMP OP_SEL);
flags!(FLOAT_MODIFIERS MIX D16_LOW D16_HIGH TWO_ADDRESSES STRIDE_64 GDS);
flags!(NEW_VALUE_FIRST CACHE_POLICY MATRIX SCALAR_SOURCES ONE_FORM OPAQUE NO_DPP);
flags!(SWAPS TRANSCENDENTAL DOT PERMUTES_LANES);
pub(crate) const IGNORES_EXEC: Property = Property::IgnoresExec;

pub(crate) const NEEDS_MAD_MIX: Property = Property::Needs(Features::MAD_MIX);
pub(crate) const NEEDS_XF32: Property = Property::Needs(Features::XF32);
pub(crate) const NEEDS_FP8: Property = Property::Needs(Features::FP8_FNUZ.union(Features::FP8_OCP));

macro_rules! immediates {
        ($($name:ident = $kind:ident),*) => {
            $(pub(crate) const $name: Property = Property::Immediate(Immediate::$kind);)*
        };
    }
immediates!(NUMBER = Number, OPTIONAL_NUMBER = OptionalNumber, HEX = Hex, BRANCH = Branch);
immediates!(WAIT_COUNT = WaitCount, HWREG = HardwareRegister, MESSAGE = Message, INDEX_MODE = IndexMode);
immediates!(SIGNED_NUMBER = SignedNumber, DELAY = Delay, DEPENDENCIES = Dependencies);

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
