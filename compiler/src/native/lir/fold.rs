//! Constant folding and the algebra that cleans up after legalisation.

use super::{Arguments, Builder, Function, Op, Value, Width, low_mask};
use crate::native::abi::Input;
use crate::native::ir::Predicate;

/// A bound on how many low bits of a new node can be set.
pub(super) fn significant_bits(function: &Function, op: Op, width: Width, arguments: &[Value]) -> u8 {
    let of = |index: usize| u32::from(function[arguments[index]].significant_bits);
    let amount = || function.constant(arguments[1]).map(|amount| amount as u32 & (width.bits() - 1));
    let bits = match op {
        Op::Constant(bits) => 64 - bits.leading_zeros(),
        Op::Input(Input::WorkItemX | Input::WorkItemY | Input::WorkItemZ) => 10,
        Op::Frame(_) => 18,
        Op::Add => of(0).max(of(1)) + 1,
        Op::Mul => of(0) + of(1),
        Op::MulHigh => (of(0) + of(1)).saturating_sub(32),
        Op::And | Op::Min => of(0).min(of(1)),
        Op::Or | Op::Xor | Op::Max => of(0).max(of(1)),
        Op::Select => of(1).max(of(2)),
        Op::ShiftLeft => amount().map_or(u32::MAX, |amount| of(0) + amount),
        Op::ShiftRight => of(0).saturating_sub(amount().unwrap_or(0)),
        Op::CountOnes => 6,
        Op::Collect if width == Width::PAIR && arguments.len() == 2 => {
            if of(1) == 0 {
                of(0)
            } else {
                32 + of(1)
            }
        }
        Op::Extract(index) if function[arguments[0]].width == Width::PAIR => {
            of(0).saturating_sub(32 * u32::from(index))
        }
        Op::Load(memory) => 8 * u32::from(memory.bytes),
        _ => u32::MAX,
    };
    bits.min(width.bits()).min(64) as u8
}

fn evaluate(op: Op, operand: Width, a: u64, b: u64) -> Option<u64> {
    let signed = |bits: u64| (bits << (64 - operand.bits())) as i64 >> (64 - operand.bits());
    let amount = b as u32 & (operand.bits() - 1);
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::MulHigh => (a * b) >> 32,
        Op::MulHighSigned => ((signed(a) * signed(b)) >> 32) as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::ShiftLeft => a << amount,
        Op::ShiftRight => a >> amount,
        Op::ShiftRightSigned => (signed(a) >> amount) as u64,
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::MinSigned => signed(a).min(signed(b)) as u64,
        Op::MaxSigned => signed(a).max(signed(b)) as u64,
        Op::Compare(predicate) => {
            let order = if predicate.is_signed() { signed(a).cmp(&signed(b)) } else { a.cmp(&b) };
            u64::from(match predicate {
                Predicate::Eq => order.is_eq(),
                Predicate::Ne => order.is_ne(),
                Predicate::Ugt | Predicate::Sgt => order.is_gt(),
                Predicate::Uge | Predicate::Sge => order.is_ge(),
                Predicate::Ult | Predicate::Slt => order.is_lt(),
                Predicate::Ule | Predicate::Sle => order.is_le(),
            })
        }
        _ => return None,
    })
}

impl Builder {
    /// Moves a constant to the right, and the constant part of an address into its access.
    pub(super) fn normalize(&self, op: &mut Op, arguments: &mut Arguments) {
        let starts_with_constant = || self.function.constant(arguments[0]).is_some();
        match op {
            Op::Add | Op::Mul | Op::MulHigh | Op::And | Op::Or | Op::Xor | Op::Min | Op::Max
                if starts_with_constant() =>
            {
                arguments.swap(0, 1);
            }
            Op::Compare(predicate) if starts_with_constant() => {
                *predicate = predicate.swapped();
                arguments.swap(0, 1);
            }
            Op::Load(memory) | Op::Store(memory) | Op::Atomic(_, memory) | Op::CompareSwap(memory) => {
                if let Some((base, constant)) = self.function.with_constant(arguments[0], Op::Add) {
                    let constant =
                        if self.width(base) == Width::WORD { (constant as i32).into() } else { constant as i64 };
                    if let Some(offset) = i32::try_from(constant).ok().and_then(|c| c.checked_add(memory.offset)) {
                        (arguments[0], memory.offset) = (base, offset);
                    }
                }
            }
            _ => {}
        }
    }

    /// A simpler value that equals the node, if there is one.
    pub(super) fn fold(&mut self, op: Op, width: Width, arguments: &[Value]) -> Option<Value> {
        match (op, arguments) {
            (Op::Collect, _) => self.fold_collect(width, arguments),
            (Op::Extract(index), &[whole]) => self.fold_extract(whole, index, width),
            (Op::SignExtend(bits), &[a]) => match self.function.constant(a) {
                Some(constant) => Some(self.word(((constant as i32) << (32 - bits) >> (32 - bits)) as u32)),
                None if bits == 32 || self.significant_bits(a) < bits.into() => Some(a),
                None => matches!(self.function[a].op, Op::SignExtend(inner) if inner <= bits).then_some(a),
            },
            (Op::Select, &[condition, a, b]) => match (self.function.constant(condition), self.function[a].op) {
                (Some(1), _) => Some(a),
                (Some(_), _) | (_, Op::Undefined) => Some(b),
                _ if a == b || self.function[b].op == Op::Undefined => Some(a),
                _ => {
                    let (opposite, _) = self.function.with_constant(condition, Op::Xor)?;
                    Some(self.select(opposite, b, a))
                }
            },
            (Op::Vector(_) | Op::Effect(..) | Op::Call { .. } | Op::Asm(_), _) => None,
            (_, &[a, b]) => match (self.function.constant(a), self.function.constant(b)) {
                (Some(left), Some(right)) => Some(self.constant(width, evaluate(op, self.width(a), left, right)?)),
                (_, Some(constant)) => self.fold_with_constant(op, a, constant).or_else(|| self.narrow(op, a, b)),
                (Some(0), _) if matches!(op, Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned) => Some(a),
                _ if a == b && matches!(op, Op::And | Op::Or) => Some(a),
                _ => self.narrow(op, a, b),
            },
            _ => None,
        }
    }

    fn fold_with_constant(&mut self, op: Op, a: Value, constant: u64) -> Option<Value> {
        let (width, bits) = (self.width(a), self.significant_bits(a));
        let is_shift = matches!(op, Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned);
        let constant = if is_shift { constant & u64::from(width.bits() - 1) } else { constant };
        let inner = self.function.with_constant(a, op);
        Some(match (op, constant) {
            (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned, 0) => a,
            (Op::Mul | Op::MulHigh | Op::And, 0) => self.constant(width, 0),
            (Op::And | Op::ShiftLeft | Op::ShiftRight, _) if self.function[a].op == Op::Undefined => {
                self.constant(width, 0)
            }
            (Op::Sub, _) => self.with(Op::Add, a, constant.wrapping_neg()),
            (Op::Mul, _) if constant.is_power_of_two() => self.with(Op::ShiftLeft, a, constant.ilog2().into()),
            (Op::MulHigh, 2..) if constant.is_power_of_two() => {
                self.with(Op::ShiftRight, a, (32 - constant.ilog2()).into())
            }
            (Op::And, _) if constant & low_mask(bits) == low_mask(bits) => a,
            (Op::And, _) if constant & low_mask(bits) == 0 => self.constant(width, 0),
            (Op::Or, _) if constant == width.ones() => self.constant(width, constant),
            (Op::Add | Op::And | Op::Or | Op::Xor, _) if let Some((base, other)) = inner => {
                self.with(op, base, evaluate(op, width, other, constant)?)
            }
            (Op::Xor, _) if let Op::Compare(predicate) = self.function[a].op => {
                let arguments = self.function[a].arguments.clone();
                self.compare(predicate.inverted(), arguments[0], arguments[1])
            }
            (Op::ShiftRight, _) if constant >= bits.into() => self.constant(width, 0),
            (_, _)
                if is_shift
                    && let Some((base, other)) = inner.filter(|(_, other)| other + constant < width.bits().into()) =>
            {
                self.with(op, base, other + constant)
            }
            (_, 32..) if is_shift => {
                let ((low, high), zero) = (self.halves(a), self.word(0));
                let moved = self.with(op, if op == Op::ShiftLeft { low } else { high }, constant - 32);
                let fill = if op == Op::ShiftRightSigned { self.with(op, high, 31) } else { zero };
                self.collect(&if op == Op::ShiftLeft { [fill, moved] } else { [moved, fill] })
            }
            // A truth value that went through a word.
            (Op::Compare(_), _) if self.function[a].op == Op::Select => {
                let [condition, then, otherwise] = self.function[a].arguments[..] else { return None };
                let answer = |value| evaluate(op, width, self.function.constant(value)?, constant);
                match (answer(then)?, answer(otherwise)?) {
                    (1, 0) => condition,
                    (0, 1) => self.not(condition),
                    (same, _) => self.truth(same == 1),
                }
            }
            _ => return None,
        })
    }

    /// Folds by the bits that are known to be zero, which mostly turns work on pairs into work on words.
    fn narrow(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let (width, left, right) = (self.width(a), self.significant_bits(a), self.significant_bits(b));
        let amount = self.function.constant(b);
        let op = match op {
            Op::MulHigh if left + right <= 32 => return Some(self.word(0)),
            Op::ShiftRightSigned if left < width.bits() => return Some(self.shr(a, b)),
            _ if width != Width::PAIR => return None,
            Op::Add if left.max(right) < 32 => op,
            Op::ShiftLeft if amount.is_some_and(|amount| u64::from(left) + amount <= 32) => op,
            Op::ShiftRight if left <= 32 && (amount.is_some() || right <= 5) => op,
            Op::Compare(predicate) if left.max(right) <= 32 - u32::from(predicate.is_signed()) => {
                let (a, b) = (self.extract(a, 0), self.extract(b, 0));
                return Some(self.compare(predicate, a, b));
            }
            _ => return None,
        };
        let low = [self.extract(a, 0), self.extract(b, 0)];
        let low = self.emit(op, Width::WORD, &low);
        Some(self.pad(low, Width::PAIR))
    }

    fn fold_extract(&mut self, whole: Value, index: u8, width: Width) -> Option<Value> {
        let node = &self.function[whole];
        match node.op {
            _ if node.width == width => Some(whole),
            Op::Constant(bits) => Some(self.word((bits >> (32 * index)) as u32)),
            Op::Undefined => Some(self.undefined(width)),
            _ if node.width == Width::PAIR && index == 1 && node.significant_bits <= 32 => Some(self.word(0)),
            Op::Extract(outer) => Some(self.emit(Op::Extract(outer + index), width, &[node.arguments[0]])),
            Op::Collect => {
                let mut start = 0;
                for &part in &node.arguments {
                    let end = start + self.width(part).0;
                    if start <= index && index + width.0 <= end {
                        return Some(self.emit(Op::Extract(index - start), width, &[part]));
                    }
                    start = end;
                }
                let words: Arguments = (0..width.0).map(|word| self.extract(whole, index + word)).collect();
                Some(self.collect(&words))
            }
            _ => None,
        }
    }

    fn fold_collect(&mut self, width: Width, parts: &[Value]) -> Option<Value> {
        let function = &self.function;
        match *parts {
            [only] => return Some(only),
            [low, high]
                if width == Width::PAIR
                    && let Some((low, high)) = function.constant(low).zip(function.constant(high)) =>
            {
                return Some(self.constant(width, high << 32 | low));
            }
            _ if parts.iter().all(|&part| function[part].op == Op::Undefined) => return Some(self.undefined(width)),
            _ => {}
        }
        // Neighbouring parts of one value are a longer part of it.
        let Op::Extract(first) = function[parts[0]].op else { return None };
        let (whole, mut next) = (function[parts[0]].arguments[0], first);
        for part in parts.iter().map(|&part| &function[part]) {
            if part.op != Op::Extract(next) || part.arguments[0] != whole {
                return None;
            }
            next += part.width.0;
        }
        Some(self.emit(Op::Extract(first), width, &[whole]))
    }
}
