//! Dot products of the parts of one register with those of another.

use super::modifiers::widen;
use crate::lanes::{Parameters, rare};
use crate::op::Routine;
use half::{bf16, f16};
use wavekit_isa::Opcode;

/// Bits of an integer product's first parameter. The second is the width of a part.
const SIGNED_FIRST: u32 = 1;
const SIGNED_SECOND: u32 = 2;
const SATURATES: u32 = 4;
const SIGNED_SUM: u32 = 8;

const INTEGERS: Routine = rare!(|a: u32, b: u32, sum: u32, how: Parameters| {
    let Parameters(flags, width) = how;
    let part = |word: u32, lowest: u32, flag: u32| match word << (32 - width - lowest) {
        top if flags & flag != 0 => i64::from(top as i32 >> (32 - width)),
        top => i64::from(top >> (32 - width)),
    };
    let products = (0..32).step_by(width as usize).map(|at| part(a, at, SIGNED_FIRST) * part(b, at, SIGNED_SECOND));
    let (sum, limits) = match flags & SIGNED_SUM {
        0 => (i64::from(sum), [0, u32::MAX.into()]),
        _ => (i64::from(sum as i32), [i32::MIN, i32::MAX].map(i64::from)),
    };
    let total = sum + products.sum::<i64>();
    (if flags & SATURATES == 0 { total } else { total.clamp(limits[0], limits[1]) }) as u32
});

fn pairs(a: u32, b: u32, sum: f32, value: fn(u32) -> f32) -> f32 {
    let product = |shift: u32| f64::from(value(a >> shift & 0xffff)) * f64::from(value(b >> shift & 0xffff));
    (product(0) + product(16) + f64::from(sum)) as f32
}

fn brain(bits: u32) -> f32 {
    f32::from_bits(bits << 16)
}

/// The routine on whole registers, with its parameter. `neg` gives the signs of the `iu` products.
pub fn routine(opcode: Opcode, neg: u8, clamp: bool) -> Option<(Routine, u64)> {
    use Opcode::*;
    let integers =
        |width: u64, signs: u32| (INTEGERS, width << 32 | u64::from(signs | if clamp { SATURATES } else { 0 }));
    let (signed, either) = (SIGNED_FIRST | SIGNED_SECOND | SIGNED_SUM, u32::from(neg & 3) | SIGNED_SUM);
    Some(match opcode {
        v_dot2_i32_i16 | v_dot2c_i32_i16 => integers(16, signed),
        v_dot4_i32_i8 | v_dot4c_i32_i8 => integers(8, signed),
        v_dot8_i32_i4 | v_dot8c_i32_i4 => integers(4, signed),
        v_dot2_u32_u16 => integers(16, 0),
        v_dot4_u32_u8 => integers(8, 0),
        v_dot8_u32_u4 => integers(4, 0),
        v_dot4_i32_iu8 => integers(8, either),
        v_dot8_i32_iu4 => integers(4, either),
        v_dot2_f32_f16 | v_dot2c_f32_f16 => (rare!(|a: u32, b: u32, sum: f32| pairs(a, b, sum, widen)), 0),
        v_dot2_f32_bf16 => (rare!(|a: u32, b: u32, sum: f32| pairs(a, b, sum, brain)), 0),
        v_dot2_f16_f16 => {
            (rare!(|a: u32, b: u32, sum: u32| f16::from_f32(pairs(a, b, widen(sum), widen)).to_bits()), 0)
        }
        v_dot2_bf16_bf16 => {
            (rare!(|a: u32, b: u32, sum: u32| bf16::from_f32(pairs(a, b, brain(sum), brain)).to_bits()), 0)
        }
        _ => return None,
    })
}
