//! Finds the bits of each value that anything depends on.
//!
//! Lowering masks and extends each narrow integer wherever an operation could see its spare bits,
//! and works on both halves of each pair. Most of that turns out to be for nothing.

use cranelift_entity::SecondaryMap;
use wavekit_isa::{Opcode, Type};

use crate::native::lir::{Function, Node, Op, Terminator, Value, Width, low_mask};

/// A bit for each bit of a word or pair, and for each word of a wider value. 0 for a value that
/// nothing needs.
pub(crate) type Demands = SecondaryMap<Value, u64>;

/// Needs each block to come after those that dominate it. One sweep does, since a loop is taken to
/// need all it carries.
pub(crate) fn find_demands(function: &Function) -> Demands {
    let mut demands = Demands::with_capacity(function.nodes.len());
    for (block, data) in function.blocks.iter().rev() {
        for (index, &argument) in data.terminator.arguments().iter().enumerate() {
            demands[argument] |= match data.terminator {
                Terminator::Jump(target, _) if target > block => {
                    demands[function[target].parameters[index]]
                }
                _ => u64::MAX,
            };
        }
        for &value in data.body.iter().rev() {
            let node = &function[value];
            let demand = demands[value];
            // One of these can be left in place with nothing needed of it, and must not then run
            // astray.
            let is_indirect = matches!(
                node.op,
                Op::Load(_) | Op::Exact(_) | Op::ReadIndexed | Op::WriteIndexed
            );
            if demand != 0 || is_indirect || node.op.has_effect() {
                for (index, &argument) in node.arguments.iter().enumerate() {
                    demands[argument] |= demand_on(function, node, demand, index);
                }
            }
        }
    }
    demands
}

/// Bit `index` if `condition` holds, and otherwise 0.
fn bit_if(condition: bool, index: u32) -> u64 {
    if condition { 1 << index } else { 0 }
}

/// A bit for each word of which `demand` needs anything.
pub(crate) fn demanded_words(width: Width, demand: u64) -> u64 {
    match width {
        Width::WORD | Width::PAIR => {
            let demand = demand & width.ones();
            bit_if(demand & low_mask(32) != 0, 0) | bit_if(demand >> 32 != 0, 1)
        }
        _ => demand & low_mask(width.words().into()),
    }
}

/// What `node` needs of one argument, when `demand` is needed of it.
pub(crate) fn demand_on(function: &Function, node: &Node, demand: u64, index: usize) -> u64 {
    let width_of = |index: usize| function[node.arguments[index]].width;
    if let Op::Store(memory) = node.op
        && index == 1
        && memory.bytes < 4
    {
        return low_mask(8 * u32::from(memory.bytes));
    }
    if let Op::Vector(opcode) | Op::Modified(opcode, _) = node.op {
        return match opcode.info().sources().get(index) {
            _ if opcode == Opcode::v_fma_mix_f32 => u64::MAX,
            Some(Type::B16 | Type::F16) => low_mask(16),
            _ if matches!(opcode, Opcode::v_mul_u32_u24 | Opcode::v_mul_i32_i24) => low_mask(24),
            _ if opcode == Opcode::v_alignbit_b32 && index == 2 => low_mask(5),
            _ => u64::MAX,
        };
    }
    if !matches!(node.width, Width::WORD | Width::PAIR) {
        return u64::MAX;
    }
    let bits = node.width.bits();
    let demand = demand & node.width.ones();
    let up_to_highest = low_mask(64 - demand.leading_zeros());
    let constant = || function.constant(node.arguments[1]);
    let amount = || constant().map(|amount| amount as u32 & (bits - 1));
    match node.op {
        Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned if index == 1 => (bits - 1).into(),
        Op::ShiftLeft => amount().map_or(up_to_highest, |amount| demand >> amount),
        Op::ShiftRight => amount().map_or(u64::MAX, |amount| demand << amount),
        // These two copy the sign bit into all bits above it.
        Op::ShiftRightSigned => amount().map_or(u64::MAX, |amount| {
            demand << amount | bit_if(up_to_highest > low_mask(bits - amount), bits - 1)
        }),
        Op::SignExtend(low) => {
            demand & low_mask(low.into()) | bit_if(demand >> low != 0, u32::from(low) - 1)
        }
        Op::Add | Op::Sub | Op::Mul | Op::MulWide | Op::MulWideSigned => up_to_highest,
        Op::And if index == 0 => demand & constant().unwrap_or(u64::MAX),
        Op::And | Op::Or | Op::Xor | Op::LoopExitValue(_) => demand,
        Op::Select if index > 0 => demand,
        Op::Collect if node.arguments.len() == 2 => demand >> (32 * index) & low_mask(32),
        Op::Extract(first) if width_of(0) == Width::PAIR => demand << (32 * first),
        Op::Extract(first) if first < 63 && width_of(0) != Width::WORD => {
            demanded_words(node.width, demand) << first
        }
        _ => u64::MAX,
    }
}
