//! Float instructions under the rounding modes other than to nearest.

use super::division::fix_rounded;
use super::exact::{Exact, add, fma, legacy_multiply, multiply, narrow};
use super::real::{Real, flushed_half, widen};
use crate::execute::lanes::lanes_baseline;
use crate::execute::op::Routine;
use crate::state::Mode;
use rustc_apfloat::Float;
use wavekit_isa::{Opcode, Type};

/// The routine of an instruction whose result depends on the rounding mode for `ty`.
///
/// An f16 instruction rounds to f32 and then to f16 in the same direction, which is the same as
/// rounding once.
pub fn routine(opcode: Opcode, ty: Type) -> Option<Routine> {
    use Opcode::*;
    macro_rules! rounded {
        (|$($name:ident: $input:ty),*; $round:ident| $body:expr) => {
            if ty == Type::F32 {
                lanes_baseline!(|$($name: $input,)* mode: Mode| { let $round = mode.rounding(Type::F32); $body })
            } else {
                lanes_baseline!(|$($name: $input,)* mode: Mode| { let $round = mode.rounding(Type::F64); $body })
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
            let half = |value| flushed_half(widen(narrow(value, round)));
            half(add(half(half(a) * half(b)), half(c), round))
        }),
        v_div_fixup_f32 => rounded!(|a: f32, b: f32, c: f32; round| fix_rounded(a, b, c, round)),
        v_div_fixup_f64 => rounded!(|a: f64, b: f64, c: f64; round| fix_rounded(a, b, c, round)),
        v_ldexp_f32 => {
            rounded!(|a: f32, power: i32; round| f32::hard(a.soft().scalbn_r(power, round)))
        }
        v_ldexp_f64 => {
            rounded!(|a: f64, power: i32; round| f64::hard(a.soft().scalbn_r(power, round)))
        }
        v_cvt_f32_f64 => rounded!(|a: f64; round| f32::narrowed(a.widened(), round)),
        v_cvt_f32_i32 => rounded!(|a: i32; round| f32::narrowed(f64::from(a).widened(), round)),
        v_cvt_f32_u32 => rounded!(|a: u32; round| f32::narrowed(f64::from(a).widened(), round)),
        _ => return None,
    })
}
