//! Joins the two halves of a 64-bit addition, which is how code works out most addresses.
//!
//! ```text
//! v2, vcc = v_add_co_u32 splat(s4), v0
//! v3, vcc = v_addc_co_u32 splat(s5), v1, vcc      becomes      v2, vcc = Add64 s4, v0
//! ```
//!
//! The first instruction is left without micro-ops, so this is not for code that is observed.

use crate::state::{Location, SINK_SCALAR};
use crate::uop::{Operation, Source, Superblock, Uop, VectorOp};
use std::ops::Range;
use wavekit_isa::{Opcode, Register, Type};

pub fn fuse_additions(block: &mut Superblock) {
    let mask_words = Type::Mask.dwords(block.dialect.wave_size).into();
    // Instructions without micro-ops, such as waits, may stand between the two.
    let mut previous: Option<&mut Vec<Uop>> = None;
    for uops in block
        .instructions
        .iter_mut()
        .map(|translated| &mut translated.uops)
        .filter(|uops| !uops.is_empty())
    {
        if let Some(previous) = previous
            && let ([low], [high]) = (&previous[..], &mut uops[..])
            && let Some(sum) = fused(low, high, mask_words)
        {
            *high = sum;
            previous.clear();
        }
        previous = Some(uops);
    }
}

fn fused(low: &Uop, high: &Uop, mask_words: u16) -> Option<Uop> {
    let is =
        |uop: &Uop, opcode: Opcode| uop.operation == Operation::Vector(VectorOp::Integer(opcode));
    if !is(low, Opcode::v_add_co_u32) || !is(high, Opcode::v_addc_co_u32) {
        return None;
    }
    let result = low.result?;
    let carry = low.mask_result?;
    let carry_scalars = carry..carry + mask_words;
    let completes_sum = high.result == Some(result.plus(1))
        && high.mask_result == Some(carry)
        && high.sources[2] == Source::scalar(carry);
    if !completes_sum
        || carry == SINK_SCALAR
        || [Register::EXEC.0, Register::EXEC.0 + 1].contains(&carry)
    {
        return None;
    }
    let addend = |position: usize| {
        whole_addend(
            &low.sources[position],
            &high.sources[position],
            result,
            &carry_scalars,
        )
    };
    let addends = match [addend(0)?, addend(1)?] {
        [first, second @ Location::Row(_)] | [second @ Location::Row(_), first] => [first, second],
        _ => return None,
    };
    Some(Uop {
        result: Some(result),
        mask_result: Some(carry),
        ..Uop::new(VectorOp::Add64, addends.map(Source::from))
    })
}

/// The 64-bit value that has these halves, unless the low addition overwrites the high one.
fn whole_addend(
    low: &Source,
    high: &Source,
    low_result: Location,
    carry: &Range<u16>,
) -> Option<Location> {
    match (low, high) {
        (&Source::Register(low @ Location::Row(_)), &Source::Register(high)) => {
            (high == low.plus(1) && high != low_result).then_some(low)
        }
        (&Source::Splat { scalar: low, .. }, &Source::Splat { scalar: high, .. }) => {
            (low % 2 == 0 && high == low + 1 && !carry.contains(&high))
                .then_some(Location::Scalar(low))
        }
        _ => None,
    }
}
