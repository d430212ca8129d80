//! What is known about a value's bits from the operations that made it.

use wavekit_isa::Opcode;

use super::{Function, Op, Value, Width, low_mask};
use crate::native::abi::Input;

/// Says nothing about a value wider than a pair.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct KnownBits {
    /// The bits that may be set.
    pub ones: u64,
    /// The value is what extending the sign of this many low bits gives.
    pub signed_bits: u8,
}

impl KnownBits {
    /// All bits from this one up are zero.
    pub fn significant_bits(self) -> u32 {
        64 - self.ones.leading_zeros()
    }

    /// For a number of at most `most`.
    pub fn up_to(most: u64) -> Self {
        let bits = 64 - most.leading_zeros();
        Self {
            ones: low_mask(bits),
            signed_bits: bits as u8 + 1,
        }
    }

    pub(super) fn of(function: &Function, op: Op, width: Width, arguments: &[Value]) -> Self {
        if !matches!(width, Width::WORD | Width::PAIR) {
            return Self {
                ones: if let Op::Constant(truth) = op {
                    truth
                } else {
                    width.ones()
                },
                signed_bits: u8::MAX,
            };
        }
        let ones = possible_ones(function, op, width, arguments) & width.ones();
        let signed_bits = signed_bits(function, op, width, arguments)
            .min(65 - ones.leading_zeros())
            .min(width.bits());
        Self {
            ones,
            signed_bits: signed_bits as u8,
        }
    }
}

fn possible_ones(function: &Function, op: Op, width: Width, arguments: &[Value]) -> u64 {
    let of = |index: usize| function[arguments[index]].known.ones;
    let top = |index| 64 - of(index).leading_zeros();
    let bottom = |index| of(index).trailing_zeros();
    let amount = || {
        function
            .constant(arguments[1])
            .map(|amount| amount as u32 & (width.bits() - 1))
    };
    match op {
        Op::Constant(bits) => bits,
        Op::Input(Input::WorkItemX | Input::WorkItemY | Input::WorkItemZ) => low_mask(10),
        Op::Frame(object) => low_mask(18) & !u64::from(function.frame[object].align - 1),
        Op::Add if of(0) & of(1) == 0 => of(0) | of(1),
        Op::Add => low_mask(top(0).max(top(1)) + 1) & !low_mask(bottom(0).min(bottom(1))),
        Op::Sub => !low_mask(bottom(0).min(bottom(1))),
        Op::Mul | Op::MulWide => low_mask(top(0) + top(1)) & !low_mask(bottom(0) + bottom(1)),
        Op::MulWideSigned => !low_mask(bottom(0) + bottom(1)),
        Op::MulHigh => low_mask((top(0) + top(1)).saturating_sub(32)),
        Op::And => of(0) & of(1),
        Op::Min => low_mask(top(0).min(top(1))) & (of(0) | of(1)),
        Op::MaxSigned if top(1) < 32 => (of(0) | of(1)) & low_mask(31),
        Op::Or | Op::Xor | Op::Max | Op::MinSigned | Op::MaxSigned => of(0) | of(1),
        Op::Select => of(1) | of(2),
        Op::ShiftLeft => amount().map_or(!low_mask(bottom(0)), |amount| of(0) << amount),
        Op::ShiftRight => amount().map_or(low_mask(top(0)), |amount| of(0) >> amount),
        Op::SignExtend(bits) => of(0) | !low_mask(bits.into()),
        Op::CountOnes => low_mask(6),
        Op::Vector(Opcode::v_mbcnt_lo_u32_b32 | Opcode::v_mbcnt_hi_u32_b32) => {
            low_mask(top(1).max(6) + 1)
        }
        Op::Collect if arguments.len() == 2 => of(0) | of(1) << 32,
        Op::Extract(index) if function[arguments[0]].width == Width::PAIR => of(0) >> (32 * index),
        Op::Exact(access) => low_mask(8 * u32::from(access.memory().bytes)),
        Op::Load(memory) => low_mask(8 * u32::from(memory.bytes)),
        _ => u64::MAX,
    }
}

fn signed_bits(function: &Function, op: Op, width: Width, arguments: &[Value]) -> u32 {
    let of = |index: usize| u32::from(function[arguments[index]].known.signed_bits);
    let amount = || {
        function
            .constant(arguments[1])
            .map(|amount| amount as u32 & (width.bits() - 1))
    };
    match op {
        Op::Constant(bits) => {
            (width.bits() + 1).saturating_sub((bits << (64 - width.bits())).leading_ones())
        }
        Op::SignExtend(bits) => bits.into(),
        Op::Add | Op::Sub => of(0).max(of(1)) + 1,
        Op::Mul | Op::MulWideSigned => of(0) + of(1),
        Op::And | Op::Or | Op::Xor | Op::Min | Op::Max | Op::MinSigned | Op::MaxSigned => {
            of(0).max(of(1))
        }
        Op::Select => of(1).max(of(2)),
        Op::ShiftLeft => amount().map_or(u32::MAX, |amount| of(0) + amount),
        Op::ShiftRightSigned => of(0).saturating_sub(amount().unwrap_or(0)).max(1),
        Op::Collect if let &[low, high] = arguments => {
            match function.with_constant(high, Op::ShiftRightSigned) {
                Some((same, 31)) if same == low => of(0),
                _ => 32 + of(1),
            }
        }
        Op::Extract(0) if function[arguments[0]].width == Width::PAIR => of(0),
        _ => u32::MAX,
    }
}

/// A word that is another one shifted and masked.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub source: Value,
    /// Negative to the right.
    pub shift: i32,
    pub mask: u32,
}

pub(crate) fn shifted(bits: u32, shift: i32) -> u32 {
    if shift < 0 {
        bits.unbounded_shr(shift.unsigned_abs())
    } else {
        bits.unbounded_shl(shift as u32)
    }
}

impl Function {
    /// `word` as a field of the furthest value that a few shifts and masks lead back to.
    pub fn field(&self, word: Value) -> Field {
        let mut field = Field {
            source: word,
            shift: 0,
            mask: u32::MAX,
        };
        for _ in 0..4 {
            let node = &self[field.source];
            let (Op::And | Op::ShiftLeft | Op::ShiftRight) = node.op else {
                break;
            };
            let Some(constant) = self
                .constant(node.arguments[1])
                .map(|constant| constant as u32)
            else {
                break;
            };
            let (shift, mask) = match node.op {
                Op::And => (0, constant),
                Op::ShiftLeft => (constant as i32 & 31, u32::MAX << (constant & 31)),
                _ => (-(constant as i32 & 31), u32::MAX >> (constant & 31)),
            };
            let mask = field.mask & shifted(mask, field.shift);
            field = Field {
                source: node.arguments[0],
                shift: field.shift + shift,
                mask,
            };
        }
        field
    }
}
