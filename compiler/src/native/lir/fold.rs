//! Constant folding and the algebra that cleans up after legalisation.

use wavekit_isa::Opcode::{self, *};

use super::{Arguments, Builder, Op, Segment, Value, Width, shifted};
use wavekit_ir::Predicate;

/// The result of a float operation on constants, if it is exact and normal, so that no mode could
/// change it.
fn evaluate_float(opcode: Opcode, a: u64, b: u64) -> Option<u64> {
    const EXPONENT: u64 = f32::INFINITY.to_bits() as u64;
    const HALF: u64 = 0.5f32.to_bits() as u64;
    let single = |bits: u64| {
        Some(f32::from_bits(bits as u32))
            .filter(|x| x.is_normal() || *x == 0.0)
            .map(f64::from)
    };
    let exact = match opcode {
        v_cvt_f32_i32 | v_cvt_f64_i32 => (a as i32).into(),
        v_cvt_f32_u32 | v_cvt_f64_u32 => (a as u32).into(),
        v_cvt_f64_f32 => single(a)?,
        v_cvt_f32_f64 => Some(f64::from_bits(a)).filter(|double| double.is_normal())?,
        v_mul_f32 => single(a)? * single(b)?,
        v_frexp_mant_f32 if single(a)? != 0.0 => return Some(a & !EXPONENT | HALF),
        v_frexp_exp_i32_f32 if single(a)? != 0.0 => {
            return Some(((a & EXPONENT) >> 23).wrapping_sub(HALF >> 23));
        }
        _ => return None,
    };
    if matches!(opcode, v_cvt_f64_i32 | v_cvt_f64_u32 | v_cvt_f64_f32) {
        return Some(exact.to_bits());
    }
    Some((exact as f32).to_bits().into()).filter(|&bits| single(bits) == Some(exact))
}

pub(crate) fn evaluate(op: Op, operand: Width, a: u64, b: u64) -> Option<u64> {
    let signed = |bits: u64| (bits << (64 - operand.bits())) as i64 >> (64 - operand.bits());
    let amount = b as u32 & (operand.bits() - 1);
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::MulHigh => (a * b) >> 32,
        Op::MulHighSigned => ((signed(a) * signed(b)) >> 32) as u64,
        Op::MulWide => a * b,
        Op::MulWideSigned => (signed(a) * signed(b)) as u64,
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
            let order = if predicate.is_signed() {
                signed(a).cmp(&signed(b))
            } else {
                a.cmp(&b)
            };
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
            _ if op.is_commutative() && starts_with_constant() => arguments.swap(0, 1),
            Op::Compare(predicate) if starts_with_constant() => {
                *predicate = predicate.swapped();
                arguments.swap(0, 1);
            }
            Op::Load(memory)
            | Op::Store(memory)
            | Op::Atomic(_, memory)
            | Op::CompareSwap(memory) => {
                if let Some((base, constant)) = self.constant_term(arguments[0]) {
                    let constant = if self.width(base) == Width::WORD {
                        (constant as i32).into()
                    } else {
                        constant as i64
                    };
                    if let Some(offset) = i32::try_from(constant)
                        .ok()
                        .and_then(|c| c.checked_add(memory.offset))
                    {
                        arguments[0] = base;
                        memory.offset = offset;
                    }
                }
            }
            _ => {}
        }
    }

    /// The other term and the constant one, if `sum` is such a sum.
    pub fn constant_term(&self, sum: Value) -> Option<(Value, u64)> {
        let is_apart = |&(base, bits): &(Value, u64)| self.function[base].known.ones & bits == 0;
        self.function
            .with_constant(sum, Op::Add)
            .or_else(|| self.function.with_constant(sum, Op::Or).filter(is_apart))
    }

    /// A simpler value that equals the node, if there is one.
    pub(super) fn fold(&mut self, op: Op, width: Width, arguments: &[Value]) -> Option<Value> {
        match (op, arguments) {
            (Op::Copy, &[original]) => Some(original),
            (Op::Collect, _) => self.fold_collect(width, arguments),
            (Op::Extract(index), &[whole]) => self.fold_extract(whole, index, width),
            (Op::SignExtend(bits), &[a]) => match self.function.constant(a) {
                Some(constant) => {
                    Some(self.word(((constant as i32) << (32 - bits) >> (32 - bits)) as u32))
                }
                None => (self.signed_bits(a) <= bits.into()).then_some(a),
            },
            (Op::Select, &[condition, a, b]) => {
                match (self.function.constant(condition), self.function[a].op) {
                    (Some(1), _) => Some(a),
                    (Some(_), _) | (_, Op::Undefined) => Some(b),
                    _ if a == b || self.function[b].op == Op::Undefined => Some(a),
                    _ => match self.function.with_constant(condition, Op::Xor) {
                        Some((opposite, _)) => Some(self.select(opposite, b, a)),
                        None => self
                            .fold_extremum(condition, a, b)
                            .or_else(|| self.fold_bit(condition, a, b)),
                    },
                }
            }
            (Op::Load(memory) | Op::Store(memory), _) if memory.segment == Segment::Flat => {
                self.access_in_segment(op, memory, arguments)
            }
            (Op::Opaque | Op::FromGlobal, &[a]) => self.function[a].op.is_blockless().then_some(a),
            (Op::Vector(opcode), &[a] | &[a, _]) if !self.function.sets_mode => {
                let a = self.function.constant(a)?;
                let b = self.function.constant(arguments[arguments.len() - 1])?;
                Some(self.constant(width, evaluate_float(opcode, a, b)?))
            }
            (
                Op::Vector(_)
                | Op::Modified(..)
                | Op::Special(_)
                | Op::Exact(_)
                | Op::Effect(..)
                | Op::Call { .. }
                | Op::Asm(_),
                _,
            ) => None,
            _ if op.crosses_lanes() => None,
            (_, &[a, b]) => match (self.function.constant(a), self.function.constant(b)) {
                (Some(left), Some(right)) => {
                    Some(self.constant(width, evaluate(op, self.width(a), left, right)?))
                }
                (_, Some(constant)) => self
                    .fold_with_constant(op, a, constant)
                    .or_else(|| self.narrow(op, a, b)),
                (Some(0), _) if op.is_shift() => Some(a),
                _ if a == b && matches!(op, Op::And | Op::Or) => Some(a),
                _ if a == b && matches!(op, Op::Sub | Op::Xor) => Some(self.constant(width, 0)),
                _ if op == Op::Or && width == Width::WORD => self.join_fields(a, b),
                _ => self.narrow(op, a, b),
            },
            _ => None,
        }
    }

    /// A select between the two values that its condition compares.
    fn fold_extremum(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let node = &self.function[condition];
        let predicate = match node.op {
            Op::Compare(predicate) if node.arguments[..] == [a, b] => predicate,
            Op::Compare(predicate) if node.arguments[..] == [b, a] => predicate.swapped(),
            _ => return None,
        };
        let op = match predicate {
            Predicate::Eq | Predicate::Ne => return None,
            Predicate::Ult | Predicate::Ule => Op::Min,
            Predicate::Ugt | Predicate::Uge => Op::Max,
            Predicate::Slt | Predicate::Sle => Op::MinSigned,
            Predicate::Sgt | Predicate::Sge => Op::MaxSigned,
        };
        Some(self.emit(op, Width::WORD, &[a, b]))
    }

    /// A bit that went through a truth value, and is extended again.
    fn fold_bit(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let (bit, 0) = self
            .function
            .with_constant(condition, Op::Compare(Predicate::Ne))?
        else {
            return None;
        };
        if self.width(bit) != Width::WORD || self.significant_bits(bit) > 1 {
            return None;
        }
        match (
            self.function.constant(a)? as i32,
            self.function.constant(b)?,
        ) {
            (1, 0) => Some(bit),
            (-1, 0) => Some(self.negate(bit)),
            _ => None,
        }
    }

    /// Puts a word together again that was taken apart, as a vector of small elements is by each
    /// use.
    fn join_fields(&mut self, a: Value, b: Value) -> Option<Value> {
        let a = self.function.field(a);
        let b = self.function.field(b);
        if (a.source, a.shift) != (b.source, b.shift) || a.shift.abs() >= 32 {
            return None;
        }
        let op = if a.shift < 0 {
            Op::ShiftRight
        } else {
            Op::ShiftLeft
        };
        let moved = self.with(op, a.source, a.shift.unsigned_abs().into());
        Some(self.with(Op::And, moved, (a.mask | b.mask).into()))
    }

    fn fold_with_constant(&mut self, op: Op, a: Value, constant: u64) -> Option<Value> {
        let width = self.width(a);
        let bits = self.significant_bits(a);
        let ones = self.function[a].known.ones;
        let is_shift = op.is_shift();
        let constant = if is_shift {
            constant & u64::from(width.bits() - 1)
        } else {
            constant
        };
        let inner = self.function.with_constant(a, op);
        Some(match (op, constant) {
            (
                Op::Add
                | Op::Sub
                | Op::Or
                | Op::Xor
                | Op::ShiftLeft
                | Op::ShiftRight
                | Op::ShiftRightSigned,
                0,
            ) => a,
            (Op::Mul | Op::MulHigh | Op::And, 0) => self.constant(width, 0),
            (Op::And | Op::ShiftLeft | Op::ShiftRight, _)
                if self.function[a].op == Op::Undefined =>
            {
                self.constant(width, 0)
            }
            (Op::Sub, _) => self.with(Op::Add, a, constant.wrapping_neg()),
            (Op::Mul, _) if constant.is_power_of_two() => {
                self.with(Op::ShiftLeft, a, constant.ilog2().into())
            }
            (Op::MulHigh, 2..) if constant.is_power_of_two() => {
                self.with(Op::ShiftRight, a, (32 - constant.ilog2()).into())
            }
            (Op::MulWide | Op::MulWideSigned, 0) => self.constant(Width::PAIR, 0),
            (Op::MulWide, 1) => self.widen(a, false),
            (Op::And, _) if constant & ones == ones => a,
            (Op::And, _) if constant & ones == 0 => self.constant(width, 0),
            (Op::Min, _) if ones <= constant => a,
            (Op::ShiftRightSigned, _)
                if width == Width::WORD
                    && self
                        .function
                        .with_constant(a, Op::ShiftLeft)
                        .is_some_and(|(_, amount)| amount == constant) =>
            {
                self.emit(
                    Op::SignExtend(32 - constant as u8),
                    width,
                    &[self.function[a].arguments[0]],
                )
            }
            // A shift there and back only masks.
            (Op::ShiftLeft | Op::ShiftRight, _)
                if width == Width::WORD
                    && let shift = if op == Op::ShiftLeft {
                        constant as i32
                    } else {
                        -(constant as i32)
                    }
                    && let field = self.function.field(a)
                    && field.shift == -shift =>
            {
                self.with(Op::And, field.source, shifted(field.mask, shift).into())
            }
            (Op::Compare(Predicate::Eq | Predicate::Ne), _) if constant & !ones != 0 => {
                self.truth(op == Op::Compare(Predicate::Ne))
            }
            (Op::Compare(Predicate::Ult | Predicate::Uge), _) if ones < constant => {
                self.truth(op == Op::Compare(Predicate::Ult))
            }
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
                    && let Some((base, other)) =
                        inner.filter(|(_, other)| other + constant < width.bits().into()) =>
            {
                self.with(op, base, other + constant)
            }
            (_, 32..) if is_shift => {
                let (low, high) = self.halves(a);
                let zero = self.word(0);
                let moved = self.with(
                    op,
                    if op == Op::ShiftLeft { low } else { high },
                    constant - 32,
                );
                let fill = if op == Op::ShiftRightSigned {
                    self.with(op, high, 31)
                } else {
                    zero
                };
                self.collect(&if op == Op::ShiftLeft {
                    [fill, moved]
                } else {
                    [moved, fill]
                })
            }
            // A truth value that went through a word.
            (Op::Compare(_), _) if self.function[a].op == Op::Select => {
                let [condition, then, otherwise] = self.function[a].arguments[..] else {
                    return None;
                };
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

    /// Folds by the bits that are known to be zero, which mostly turns work on pairs into work on
    /// words.
    fn narrow(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let width = self.width(a);
        let left = self.significant_bits(a);
        let right = self.significant_bits(b);
        let amount = self.function.constant(b);
        let signed_bits = self.signed_bits(a).max(self.signed_bits(b));
        let (op, is_signed) = match op {
            Op::MulWide if left + right <= 32 => (Op::Mul, false),
            Op::MulWideSigned if self.signed_bits(a) + self.signed_bits(b) <= 32 => (Op::Mul, true),
            Op::MulHigh if left + right <= 32 => return Some(self.word(0)),
            Op::ShiftRightSigned if left < width.bits() => return Some(self.shr(a, b)),
            _ if width != Width::PAIR => return None,
            Op::Add if left.max(right) < 32 => (op, false),
            Op::Add | Op::Sub if signed_bits < 32 => (op, true),
            Op::ShiftLeft if amount.is_some_and(|amount| u64::from(left) + amount <= 32) => {
                (op, false)
            }
            Op::ShiftRight if left <= 32 && right <= 5 => (op, false),
            Op::ShiftRightSigned if self.signed_bits(a) <= 32 && right <= 5 => (op, true),
            Op::Compare(predicate)
                if signed_bits <= 32 || left.max(right) <= 32 && !predicate.is_signed() =>
            {
                let a = self.extract(a, 0);
                let b = self.extract(b, 0);
                return Some(self.compare(predicate, a, b));
            }
            _ => return None,
        };
        let low = [self.extract(a, 0), self.extract(b, 0)];
        let low = self.emit(op, Width::WORD, &low);
        Some(self.widen(low, is_signed))
    }

    fn fold_extract(&mut self, whole: Value, index: u8, width: Width) -> Option<Value> {
        let node = &self.function[whole];
        match node.op {
            _ if node.width == width => Some(whole),
            Op::Constant(bits) => Some(self.word((bits >> (32 * index)) as u32)),
            Op::Undefined => Some(self.undefined(width)),
            _ if node.width == Width::PAIR && index == 1 && node.known.ones >> 32 == 0 => {
                Some(self.word(0))
            }
            Op::Extract(outer) => {
                Some(self.emit(Op::Extract(outer + index), width, &[node.arguments[0]]))
            }
            Op::Collect => {
                let mut start = 0;
                for &part in &node.arguments {
                    let end = start + self.width(part).words();
                    if start <= index && index + width.words() <= end {
                        return Some(self.emit(Op::Extract(index - start), width, &[part]));
                    }
                    start = end;
                }
                let words: Arguments = (0..width.words())
                    .map(|word| self.extract(whole, index + word))
                    .collect();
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
                    && let Some((low, high)) =
                        function.constant(low).zip(function.constant(high)) =>
            {
                return Some(self.constant(width, high << 32 | low));
            }
            _ if parts.iter().all(|&part| function[part].op == Op::Undefined) => {
                return Some(self.undefined(width));
            }
            _ => {}
        }
        // Neighbouring parts of one value are a longer part of it.
        let Op::Extract(first) = function[parts[0]].op else {
            return None;
        };
        let whole = function[parts[0]].arguments[0];
        let mut next = first;
        for part in parts.iter().map(|&part| &function[part]) {
            if part.op != Op::Extract(next) || part.arguments[0] != whole {
                return None;
            }
            next += part.width.words();
        }
        Some(self.emit(Op::Extract(first), width, &[whole]))
    }
}
