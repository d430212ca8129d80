//! Turns what a micro-op does in one chunk into the nodes for all of them.
//!
//! `chunks!(self, uop, |a: Floats, b: Floats| a + b)` is the whole of `v_add_f32`. As in the
//! interpreter's `lanes!`, the types say how to read the sources and what to write.

use super::Lowering;
use super::registers::Registers;
use crate::jit::x86::{Doubles, Floats, Mask, Vector};
use crate::uop::{Operation, Source, Uop, VectorOp};
use arrayvec::ArrayVec;

/// The low and the high word of a 64-bit value.
pub type Words<'a> = [Vector<'a>; 2];

pub trait Input<'a> {
    fn read(registers: &mut Registers<'a>, source: &Source, chunk: usize) -> Self;
}

macro_rules! inputs {
    ($($ty:ident: |$registers:ident, $source:ident, $chunk:ident| $value:expr;)*) => { $(
        impl<'a> Input<'a> for $ty<'a> {
            fn read($registers: &mut Registers<'a>, $source: &Source, $chunk: usize) -> Self {
                $value
            }
        }
    )* };
}

inputs! {
    Vector: |registers, source, chunk| registers.word(source, 0, chunk);
    Words: |registers, source, chunk| [0, 1].map(|word| registers.word(source, word, chunk));
    Floats: |registers, source, chunk| Floats(Vector::read(registers, source, chunk));
    Doubles: |registers, source, chunk| Doubles::of(Words::read(registers, source, chunk));
    Mask: |registers, source, chunk| registers.mask(source, chunk);
}

/// Of one chunk.
#[derive(Default)]
pub struct Results<'a> {
    words: ArrayVec<Vector<'a>, 2>,
    flag: Option<Mask<'a>>,
}

macro_rules! outputs {
    ($($ty:ident: |$value:ident| $words:expr;)*) => { $(
        impl<'a> From<$ty<'a>> for Results<'a> {
            fn from($value: $ty<'a>) -> Results<'a> {
                Results { words: $words.into_iter().collect(), flag: None }
            }
        }
    )* };
}

outputs! {
    Vector: |value| [value];
    Words: |value| value;
    Floats: |value| [value.0];
    Doubles: |value| value.words();
}

impl<'a> From<Mask<'a>> for Results<'a> {
    fn from(flag: Mask<'a>) -> Results<'a> {
        Results {
            flag: Some(flag),
            ..Results::default()
        }
    }
}

impl<'a, T: Into<Results<'a>>> From<(T, Mask<'a>)> for Results<'a> {
    fn from((value, flag): (T, Mask<'a>)) -> Results<'a> {
        Results {
            flag: Some(flag),
            ..value.into()
        }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn each_chunk(
        &mut self,
        uop: &Uop,
        compute: &dyn Fn(&mut Registers<'a>, usize) -> Results<'a>,
    ) -> Option<()> {
        let mut flags = Vec::new();
        for chunk in 0..self.registers.chunks() {
            let Results { words, flag } = compute(&mut self.registers, chunk);
            flags.extend(flag);
            for (word, value) in (0..).zip(words) {
                self.registers
                    .set_row(uop.result?.index() + word, chunk, value);
            }
        }
        if let Some(index) = uop.mask_result.filter(|_| !flags.is_empty()) {
            let is_negated = matches!(
                uop.operation,
                Operation::Vector(VectorOp::Compare {
                    is_negated: true,
                    ..
                })
            );
            self.registers.set_mask(index, &flags, is_negated);
        }
        Some(())
    }
}

/// Evaluates a function of the micro-op's first sources in one chunk.
macro_rules! in_chunk {
    ($registers:expr, $uop:ident, $chunk:ident, |$($name:ident: $ty:ident),*| $body:expr) => {{
        let mut sources = $uop.sources.iter();
        $(
            let source = sources.next().expect("it has such a source");
            let $name = <$ty as $crate::jit::lower::chunks::Input>::read($registers, source, $chunk);
        )*
        $body
    }};
}

macro_rules! chunks {
    ($lowering:ident, $uop:ident, $($function:tt)*) => {
        $lowering.each_chunk($uop, &|registers, chunk| {
            $crate::jit::lower::chunks::in_chunk!(registers, $uop, chunk, $($function)*).into()
        })
    };
}

/// A guard against the lanes that the function gives.
macro_rules! rule_out {
    ($lowering:ident, $uop:ident, $($function:tt)*) => {
        $lowering.rule_out(|lowering, chunk| {
            $crate::jit::lower::chunks::in_chunk!(&mut lowering.registers, $uop, chunk, $($function)*)
        })
    };
}

pub(super) use {chunks, in_chunk, rule_out};
