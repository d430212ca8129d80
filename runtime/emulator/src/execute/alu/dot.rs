//! Dot products of the parts of one register with those of another.

use super::real::widen;
use crate::execute::lanes::lanes_baseline;
use crate::execute::op::Routine;
use crate::state::BitField;
use crate::uop::{IntegerDot, VectorOp};
use half::{bf16, f16};
use wavekit_formats::FloatFormat;
use wavekit_isa::Opcode;

pub const INTEGERS: Routine = lanes_baseline!(Vector(VectorOp::IntegerDot(dot)) => |a: u32, b: u32, sum: u32| integers(dot, a, b, sum));

#[inline(always)]
fn integers(dot: IntegerDot, a: u32, b: u32, sum: u32) -> u32 {
    let [is_a_signed, is_b_signed, is_sum_signed] = dot.is_signed;
    let part = |word: u32, field: BitField, is_signed: bool| match field.extract(word) {
        bits if is_signed => i64::from(field.sign_extend(bits) as i32),
        bits => i64::from(bits),
    };
    let fields = (0..32)
        .step_by(dot.part_bits as usize)
        .map(|offset| BitField::new(offset, dot.part_bits));
    let products: i64 = fields
        .map(|field| part(a, field, is_a_signed) * part(b, field, is_b_signed))
        .sum();
    let total = part(sum, BitField::new(0, 32), is_sum_signed) + products;
    match (dot.saturates, is_sum_signed) {
        (false, _) => total as u32,
        (true, true) => total.clamp(i32::MIN.into(), i32::MAX.into()) as u32,
        (true, false) => total.clamp(0, u32::MAX.into()) as u32,
    }
}

/// `value` reads the 16 bits of one half.
fn pairs(a: u32, b: u32, sum: f32, value: fn(u32) -> f32) -> f32 {
    let product =
        |half: BitField| f64::from(value(half.extract(a))) * f64::from(value(half.extract(b)));
    (product(BitField::LOW_HALF) + product(BitField::HIGH_HALF) + f64::from(sum)) as f32
}

fn quads(a: u32, b: u32, sum: f32, [left, right]: [FloatFormat; 2]) -> f32 {
    let product = |shift: u32| left.decode(a >> shift) * right.decode(b >> shift);
    (product(0) + product(8) + product(16) + product(24) + f64::from(sum)) as f32
}

fn widen_bf16(bits: u32) -> f32 {
    f32::from_bits(bits << 16)
}

pub fn float_routine(opcode: Opcode) -> Option<Routine> {
    use Opcode::*;
    const FP8: FloatFormat = FloatFormat::E4M3_FN;
    const BF8: FloatFormat = FloatFormat::E5M2;
    Some(match opcode {
        v_dot2_f32_f16 | v_dot2c_f32_f16 => {
            lanes_baseline!(|a: u32, b: u32, sum: f32| pairs(a, b, sum, widen))
        }
        v_dot4_f32_fp8_fp8 => {
            lanes_baseline!(|a: u32, b: u32, sum: f32| quads(a, b, sum, [FP8, FP8]))
        }
        v_dot4_f32_fp8_bf8 => {
            lanes_baseline!(|a: u32, b: u32, sum: f32| quads(a, b, sum, [FP8, BF8]))
        }
        v_dot4_f32_bf8_fp8 => {
            lanes_baseline!(|a: u32, b: u32, sum: f32| quads(a, b, sum, [BF8, FP8]))
        }
        v_dot4_f32_bf8_bf8 => {
            lanes_baseline!(|a: u32, b: u32, sum: f32| quads(a, b, sum, [BF8, BF8]))
        }
        v_dot2_f32_bf16 | v_dot2c_f32_bf16 => {
            lanes_baseline!(|a: u32, b: u32, sum: f32| pairs(a, b, sum, widen_bf16))
        }
        v_dot2_f16_f16 => {
            lanes_baseline!(|a: u32, b: u32, sum: u32| f16::from_f32(pairs(
                a,
                b,
                widen(sum),
                widen
            ))
            .to_bits())
        }
        v_dot2_bf16_bf16 => lanes_baseline!(|a: u32, b: u32, sum: u32| {
            bf16::from_f32(pairs(a, b, widen_bf16(sum), widen_bf16)).to_bits()
        }),
        _ => return None,
    })
}
