//! Float arithmetic in software, which can round in any direction.

use super::real::Real;
use crate::state::Mode;
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};
use wavekit_isa::Type;

/// A float with a counterpart in software.
pub trait Exact: Real {
    const TYPE: Type;
    type Soft: Float;
    fn soft(self) -> Self::Soft;
    fn hard(soft: Self::Soft) -> Self;
    fn widened(self) -> Quad;
    fn narrowed(wide: Quad, round: Round) -> Self;
}

macro_rules! exact {
    ($($ty:ident $soft:ident $type:ident),*) => { $(
        impl Exact for $ty {
            const TYPE: Type = Type::$type;
            type Soft = $soft;

            fn soft(self) -> $soft {
                $soft::from_bits(self.to_bits().into())
            }

            fn hard(soft: $soft) -> $ty {
                $ty::from_bits(soft.to_bits() as _)
            }

            fn widened(self) -> Quad {
                self.soft().convert(&mut false).value
            }

            fn narrowed(wide: Quad, round: Round) -> $ty {
                $ty::hard(wide.convert_r(round, &mut false).value)
            }
        }
    )* };
}
exact!(f32 Single F32, f64 Double F64);

/// The bits of the f16.
#[inline(never)]
pub fn narrow(a: f32, round: Round) -> u32 {
    let half: Half = a.soft().convert_r(round, &mut false).value;
    half.to_bits() as u32
}

#[inline(never)]
pub fn add<T: Exact>(a: T, b: T, round: Round) -> T {
    T::hard(a.soft().add_r(b.soft(), round).value)
}

#[inline(never)]
pub fn multiply<T: Exact>(a: T, b: T, round: Round) -> T {
    T::hard(a.soft().mul_r(b.soft(), round).value)
}

pub fn legacy_multiply(a: f32, b: f32, round: Round) -> f32 {
    if a == 0.0 || b == 0.0 {
        0.0
    } else {
        multiply(a, b, round)
    }
}

#[inline(never)]
pub fn fma<T: Exact>(a: T, b: T, c: T, round: Round) -> T {
    T::hard(a.soft().mul_add_r(b.soft(), c.soft(), round).value)
}

/// `(a * b + c) * 2^power`, rounded once.
#[inline(never)]
pub fn scaled_fma<T: Exact>(a: T, b: T, c: T, power: i32, mode: Mode) -> T {
    let round = mode.rounding(T::TYPE);
    if power == 0 {
        return fma(a, b, c, round);
    }
    // Rounding to odd first makes the second rounding give what a single one would.
    let sum = a
        .widened()
        .mul_add_r(b.widened(), c.widened(), Round::TowardZero);
    let sticky_bit = if sum.status.contains(Status::INEXACT) {
        1
    } else {
        0
    };
    let odd = Quad::from_bits(sum.value.to_bits() | sticky_bit);
    T::narrowed(odd.scalbn(power), round)
}
