//! Folds the whole function again, and leaves out the work on bits that nothing needs.
//!
//! If only the low word of a 64-bit sum is used, the sum becomes one of words. If a byte is stored,
//! the mask that cleared the bits above it goes.

use super::clean_up::clean_up;
use super::rebuild::rebuild;
use crate::native::analysis::{demanded_words, find_demands};
use crate::native::lir::{Arguments, Builder, Function, Memory, Node, Op, Value, Width, low_mask};

pub(crate) fn simplify(function: &mut Function) {
    let demands = find_demands(function);
    let emit = |builder: &mut Builder, value: Value, node: &Node| {
        if demands[value] == 0 && !node.op.has_effect() {
            return builder.undefined(node.width);
        }
        demanded_part(builder, node, demands[value]).unwrap_or_else(|| builder.emit_like(node))
    };
    *function = rebuild(std::mem::take(function), emit).function;
    clean_up(function);
}

/// Something cheaper than `node` that agrees with it in the bits of `demand`.
fn demanded_part(builder: &mut Builder, node: &Node, demand: u64) -> Option<Value> {
    if let Op::Load(memory) = node.op {
        return shorter_load(
            builder,
            memory,
            node.arguments[0],
            demanded_words(node.width, demand),
        );
    }
    let demand = demand & node.width.ones();
    match (node.width, node.op, &node.arguments[..]) {
        (Width::WORD, Op::SignExtend(bits), &[a]) if demand >> bits == 0 => Some(a),
        (Width::WORD, op, &[a, b]) => match (op, builder.function.constant(b)?) {
            (Op::And, mask) if demand & !mask & builder.function[a].known.ones == 0 => Some(a),
            (Op::Or | Op::Xor, bits) if demand & bits == 0 => Some(a),
            (Op::ShiftRightSigned, amount @ ..32) if demand <= low_mask(32 - amount as u32) => {
                Some(builder.shr(a, b))
            }
            _ => None,
        },
        (Width::PAIR, op, &[a, b]) => demanded_half(builder, op, [a, b], demand),
        _ => None,
    }
}

/// An operation whose result is a pair, as one on words, if only one half of that is needed.
fn demanded_half(builder: &mut Builder, op: Op, [a, b]: [Value; 2], demand: u64) -> Option<Value> {
    const LOW: u64 = 0b01;
    const HIGH: u64 = 0b10;
    let half = demanded_words(Width::PAIR, demand);
    let op = match (op, half) {
        (Op::Add | Op::Sub, LOW) => op,
        (Op::ShiftLeft, LOW) if builder.function[b].known.ones < 32 => op,
        (Op::MulWide | Op::MulWideSigned, LOW) => Op::Mul,
        (Op::MulWide, HIGH) => Op::MulHigh,
        (Op::MulWideSigned, HIGH) => Op::MulHighSigned,
        _ => return None,
    };
    let nothing = builder.undefined(Width::WORD);
    let low_words = [builder.extract(a, 0), builder.extract(b, 0)];
    let word = builder.emit(op, Width::WORD, &low_words);
    Some(builder.collect(&if half == LOW {
        [word, nothing]
    } else {
        [nothing, word]
    }))
}

/// Loads just the words from the first to the last that has a bit in `words`.
fn shorter_load(
    builder: &mut Builder,
    memory: Memory,
    address: Value,
    words: u64,
) -> Option<Value> {
    let total = memory.bytes / 4;
    let first = words.trailing_zeros() as u8;
    let count = (64 - words.leading_zeros() as u8).checked_sub(first)?;
    if memory.is_ordered || memory.stride != 0 || count >= total || !count.is_power_of_two() {
        return None;
    }
    let loaded = builder.load(memory.part(4 * first, 4 * count)?, address);
    let mut parts =
        Arguments::from_elem(builder.undefined(Width::WORD), usize::from(total - count));
    parts.insert(first.into(), loaded);
    Some(builder.collect(&parts))
}
