//! Float instructions under the rounding modes other than to nearest, in software.

use super::division::fix_rounded;
use super::real::Real;
use crate::lanes::rare;
use crate::mode::Mode;
use crate::op::Routine;
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};
use wavekit_isa::{Opcode, Type};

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

/// The routine of a [`twin`](super::float::twin) whose result depends on the rounding mode, as that for `ty` says.
///
/// An f16 instruction rounds to f32 and then to f16 in the same direction, which is the same as rounding once.
pub fn routine(opcode: Opcode, ty: Type) -> Option<Routine> {
    use Opcode::*;
    macro_rules! rounded {
        (|$($name:ident: $input:ty),*; $round:ident| $body:expr) => {
            if ty == Type::F32 {
                rare!(|$($name: $input,)* mode: Mode| { let $round = mode.rounding(Type::F32); $body })
            } else {
                rare!(|$($name: $input,)* mode: Mode| { let $round = mode.rounding(Type::F64); $body })
            }
        };
    }
    Some(match opcode {
        v_add_f32 => rounded!(|a: f32, b: f32; round| add(a, b, round)),
        v_add_f64 => rounded!(|a: f64, b: f64; round| add(a, b, round)),
        v_sub_f32 => rounded!(|a: f32, b: f32; round| add(a, -b, round)),
        v_subrev_f32 => rounded!(|a: f32, b: f32; round| add(b, -a, round)),
        v_mul_f32 => rounded!(|a: f32, b: f32; round| multiply(a, b, round)),
        v_mul_f64 => rounded!(|a: f64, b: f64; round| multiply(a, b, round)),
        v_mul_legacy_f32 => rounded!(|a: f32, b: f32; round| legacy_multiply(a, b, round)),
        v_fma_f32 | v_fma_f16 => rounded!(|a: f32, b: f32, c: f32; round| fma(a, b, c, round)),
        v_fma_f64 => rounded!(|a: f64, b: f64, c: f64; round| fma(a, b, c, round)),
        v_mad_f32 => rounded!(|a: f32, b: f32, c: f32; round| {
            add(multiply(a.flushed(), b.flushed(), round).flushed(), c.flushed(), round).flushed()
        }),
        v_mad_legacy_f32 => rounded!(|a: f32, b: f32, c: f32; round| {
            add(legacy_multiply(a.flushed(), b.flushed(), round).flushed(), c.flushed(), round).flushed()
        }),
        v_mad_f16 => rounded!(|a: f32, b: f32, c: f32; round| {
            let half = |value| super::float::flushed_half(super::modifiers::widen(narrow(value, round)));
            half(add(half(half(a) * half(b)), half(c), round))
        }),
        v_div_fixup_f32 => rounded!(|a: f32, b: f32, c: f32; round| fix_rounded(a, b, c, round)),
        v_div_fixup_f64 => rounded!(|a: f64, b: f64, c: f64; round| fix_rounded(a, b, c, round)),
        v_ldexp_f32 => rounded!(|a: f32, power: i32; round| f32::hard(a.soft().scalbn_r(power, round))),
        v_ldexp_f64 => rounded!(|a: f64, power: i32; round| f64::hard(a.soft().scalbn_r(power, round))),
        v_cvt_f32_f64 => rounded!(|a: f64; round| f32::narrowed(a.widened(), round)),
        v_cvt_f32_i32 => rounded!(|a: i32; round| f32::narrowed(f64::from(a).widened(), round)),
        v_cvt_f32_u32 => rounded!(|a: u32; round| f32::narrowed(f64::from(a).widened(), round)),
        _ => return None,
    })
}

/// Narrows to f16 as the mode says, in rounding and in overflow.
pub const NARROW: Routine = rare!(|a: f32, mode: Mode| {
    let half = narrow(a, mode.rounding(Type::F16));
    half - u32::from(mode.has(Mode::FP16_OVERFLOW) && a.is_finite() && half & 0x7fff == 0x7c00)
});

#[inline(never)]
pub fn narrow(a: f32, round: Round) -> u32 {
    let half: Half = a.soft().convert_r(round, &mut false).value;
    half.to_bits() as u32
}

#[inline(never)]
fn add<T: Exact>(a: T, b: T, round: Round) -> T {
    T::hard(a.soft().add_r(b.soft(), round).value)
}

#[inline(never)]
fn multiply<T: Exact>(a: T, b: T, round: Round) -> T {
    T::hard(a.soft().mul_r(b.soft(), round).value)
}

fn legacy_multiply(a: f32, b: f32, round: Round) -> f32 {
    if a == 0.0 || b == 0.0 { 0.0 } else { multiply(a, b, round) }
}

#[inline(never)]
fn fma<T: Exact>(a: T, b: T, c: T, round: Round) -> T {
    T::hard(a.soft().mul_add_r(b.soft(), c.soft(), round).value)
}

/// `(a * b + c) * 2^power`, rounded once.
#[inline(never)]
pub fn scaled_fma<T: Exact>(a: T, b: T, c: T, power: i32, mode: Mode) -> T {
    let round = mode.rounding(T::TYPE);
    if power == 0 {
        return fma(a, b, c, round);
    }
    // A last bit that is set when anything was lost keeps the second rounding honest.
    let sum = a.widened().mul_add_r(b.widened(), c.widened(), Round::TowardZero);
    let odd = Quad::from_bits(sum.value.to_bits() | u128::from(sum.status.contains(Status::INEXACT)));
    T::narrowed(odd.scalbn(power), round)
}
