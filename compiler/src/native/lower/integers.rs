//! Integer arithmetic of any width, on words and pairs.

use wavekit_isa::Opcode;

use super::Lowering;
use crate::native::lir::{Arguments, NoWrap, Op, Value, Width, low_mask};
use wavekit_ir::{Binary, Predicate};

impl Lowering<'_> {
    /// Defines the spare bits of a value of `bits` bits. A truth value becomes a word.
    pub(super) fn extend(&mut self, value: Value, bits: u32, is_signed: bool) -> Value {
        if bits == 1 {
            return self
                .b
                .select_words(value, if is_signed { u32::MAX } else { 1 }, 0);
        }
        if bits.is_multiple_of(32) {
            return value;
        }
        let mut words = self.b.words(value);
        let top = &mut words[(bits / 32) as usize];
        *top = match is_signed {
            true => self
                .b
                .emit(Op::SignExtend((bits % 32) as u8), Width::WORD, &[*top]),
            false => self.b.with(Op::And, *top, low_mask(bits % 32)),
        };
        self.b.collect(&words)
    }

    /// Truncates or extends.
    pub(super) fn resize(&mut self, value: Value, from: u32, to: u32, is_signed: bool) -> Value {
        if to == from {
            return value;
        }
        if to < from {
            let words = self.b.words(value);
            return self.b.unpack(&words, 0, to);
        }
        let extended = self.extend(value, from, is_signed);
        let mut words = self.b.words(extended);
        let fill = if is_signed {
            self.b
                .with(Op::ShiftRightSigned, words[words.len() - 1], 31)
        } else {
            self.b.word(0)
        };
        words.resize(to.div_ceil(32) as usize, fill);
        self.b.collect(&words)
    }

    /// The same as `integer_binary`, but it keeps what the instruction promises of words.
    pub(super) fn integer_instruction(
        &mut self,
        op: Binary,
        flags: wavekit_ir::Flags,
        bits: u32,
        a: Value,
        b: Value,
    ) -> Value {
        let no_wrap = NoWrap {
            signed: flags.keeps_sign,
            unsigned: flags.never_carries,
        };
        let op = match (op, bits) {
            (Binary::Add, 32) => Op::Add,
            (Binary::Sub, 32) => Op::Sub,
            (Binary::Mul, 32) => Op::Mul,
            (Binary::Shl, 32) => Op::ShiftLeft,
            (Binary::Or, 32) => Op::Or,
            _ => return self.integer_binary(op, bits, a, b),
        };
        self.b.emit_with(op, Width::WORD, &[a, b], no_wrap)
    }

    /// A frozen value means something even if its arithmetic has wrapped.
    pub(super) fn forget_no_wrap(&mut self, value: Value) {
        const MOST_NODES: usize = 64;
        let mut pending = vec![value];
        for _ in 0..MOST_NODES {
            let Some(value) = pending.pop() else { return };
            let node = &mut self.b.function[value];
            node.no_wrap = NoWrap::default();
            if matches!(
                node.op,
                Op::Add
                    | Op::Sub
                    | Op::Mul
                    | Op::MulWide
                    | Op::MulWideSigned
                    | Op::ShiftLeft
                    | Op::Or
                    | Op::Collect
            ) {
                pending.extend(&node.arguments);
            }
        }
    }

    pub(super) fn integer_binary(&mut self, op: Binary, bits: u32, a: Value, b: Value) -> Value {
        match op {
            Binary::And => self.b.and(a, b),
            Binary::Or => self.b.or(a, b),
            Binary::Xor => self.b.xor(a, b),
            _ if bits == 1 => {
                let a = self.extend(a, 1, false);
                let b = self.extend(b, 1, false);
                let result = self.integer_binary(op, 32, a, b);
                self.resize(result, 32, 1, false)
            }
            Binary::Add => self.add(a, b),
            Binary::Sub => self.subtract(a, b),
            Binary::Mul => self.multiply(a, b),
            Binary::Shl => self.shift(Op::ShiftLeft, bits, a, b),
            Binary::LShr => self.shift(Op::ShiftRight, bits, a, b),
            Binary::AShr => self.shift(Op::ShiftRightSigned, bits, a, b),
            Binary::UDiv | Binary::URem | Binary::SDiv | Binary::SRem => {
                let (quotient, remainder) =
                    self.divide(bits, a, b, matches!(op, Binary::SDiv | Binary::SRem));
                if matches!(op, Binary::UDiv | Binary::SDiv) {
                    quotient
                } else {
                    remainder
                }
            }
        }
    }

    /// Adds word by word, each sum in a pair whose high word is the carry.
    fn add_words(&mut self, a: Value, b: Value, mut carry: Value) -> Value {
        let mut words = Arguments::new();
        for (a, b) in self.b.words(a).into_iter().zip(self.b.words(b)) {
            let [a, b, carried] = [a, b, carry].map(|word| self.b.pad(word, Width::PAIR));
            let sum = self.b.add(a, b);
            let sum = self.b.add(sum, carried);
            words.push(self.b.extract(sum, 0));
            carry = self.b.extract(sum, 1);
        }
        self.b.collect(&words)
    }

    pub(super) fn add(&mut self, a: Value, b: Value) -> Value {
        if self.b.width(a).words() <= 2 {
            return self.b.add(a, b);
        }
        let zero = self.b.word(0);
        self.add_words(a, b, zero)
    }

    pub(super) fn subtract(&mut self, a: Value, b: Value) -> Value {
        if self.b.width(a).words() <= 2 {
            return self.b.sub(a, b);
        }
        let inverted: Arguments = self
            .b
            .words(b)
            .into_iter()
            .map(|word| self.b.not(word))
            .collect();
        let inverted = self.b.collect(&inverted);
        let one = self.b.word(1);
        self.add_words(a, inverted, one)
    }

    /// The low half of the product.
    pub(super) fn multiply(&mut self, a: Value, b: Value) -> Value {
        if self.b.width(a).words() <= 2 {
            return self.b.multiply(a, b);
        }
        let left = self.b.words(a);
        let right = self.b.words(b);
        let product = self.multiply_words(&left, &right, left.len());
        self.b.collect(&product)
    }

    /// The low `count` words of the product, by long multiplication.
    pub(super) fn multiply_words(
        &mut self,
        left: &[Value],
        right: &[Value],
        count: usize,
    ) -> Arguments {
        let zero = self.b.word(0);
        let mut product = Arguments::from_elem(zero, count);
        for (row, &a) in left.iter().enumerate() {
            let mut carry = zero;
            for (column, &b) in right.iter().chain([&zero]).enumerate().take(count - row) {
                let mut sum = self.b.emit(Op::MulWide, Width::PAIR, &[a, b]);
                for word in [product[row + column], carry] {
                    let word = self.b.pad(word, Width::PAIR);
                    sum = self.b.add(sum, word);
                }
                (product[row + column], carry) = self.b.halves(sum);
            }
        }
        product
    }

    /// `amount` has the same type as `value`.
    pub(super) fn shift(&mut self, op: Op, bits: u32, value: Value, amount: Value) -> Value {
        let value = if op == Op::ShiftLeft {
            value
        } else {
            self.extend(value, bits, op == Op::ShiftRightSigned)
        };
        // The hardware reads only the low bits of the amount, which even a byte has.
        let amount = if bits < 8 {
            self.extend(amount, bits, false)
        } else {
            self.b.extract(amount, 0)
        };
        let width = self.b.width(value);
        if width.words() <= 2 {
            return self.b.emit(op, width, &[value, amount]);
        }
        // Move whole words, by each bit of the amount in turn, and then bits within pairs of words.
        let mut words = self.b.words(value);
        let count = words.len();
        let fill = if op == Op::ShiftRightSigned {
            self.b.with(op, words[count - 1], 31)
        } else {
            self.b.word(0)
        };
        let from = |words: &[Value], index: usize, distance: usize| {
            let source = if op == Op::ShiftLeft {
                index.wrapping_sub(distance)
            } else {
                index + distance
            };
            words.get(source).copied().unwrap_or(fill)
        };
        for distance in (0..)
            .map(|power| 1 << power)
            .take_while(|&distance| distance < count)
        {
            let bit = self.b.with(Op::And, amount, 32 * distance as u64);
            let moves = self.b.with(Op::Compare(Predicate::Ne), bit, 0);
            words = (0..count)
                .map(|index| {
                    self.b
                        .select(moves, from(&words, index, distance), words[index])
                })
                .collect();
        }
        let rest = self.b.with(Op::And, amount, 31);
        let shift_word = |index: usize| {
            let own = words[index];
            let neighbour = from(&words, index, 1);
            if op == Op::ShiftLeft {
                self.funnel(neighbour, own, rest, true)
            } else {
                self.funnel(own, neighbour, rest, false)
            }
        };
        let words: Arguments = (0..count).map(shift_word).collect();
        self.b.collect(&words)
    }

    /// The high word of a pair shifted left, or the low word of it shifted right, by less than 32.
    fn funnel(&mut self, low: Value, high: Value, amount: Value, is_left: bool) -> Value {
        match self.b.function.constant(amount) {
            Some(0) => {
                if is_left {
                    high
                } else {
                    low
                }
            }
            Some(amount) => {
                let amount = self
                    .b
                    .word(if is_left { 32 - amount } else { amount } as u32);
                self.b.vector(Opcode::v_alignbit_b32, &[high, low, amount])
            }
            None if is_left => {
                let pair = self.b.collect(&[low, high]);
                let shifted = self.b.shl(pair, amount);
                self.b.extract(shifted, 1)
            }
            None => self.b.vector(Opcode::v_alignbit_b32, &[high, low, amount]),
        }
    }

    /// `llvm.fshl` and `llvm.fshr`.
    pub(super) fn funnel_shift(
        &mut self,
        bits: u32,
        [high, low, amount]: [Value; 3],
        is_left: bool,
    ) -> Value {
        let width = self.b.width(high);
        let [size, last, one] =
            [bits, bits - 1, 1].map(|number| self.b.constant(width, number.into()));
        let amount = if bits.is_power_of_two() {
            self.b.and(amount, last)
        } else {
            self.divide(bits, amount, size, false).1
        };
        if bits == 32 && is_left && high == low {
            let back = self.b.negate(amount);
            let back = self.b.and(back, last);
            return self.funnel(low, high, back, false);
        } else if bits == 32 {
            return self.funnel(low, high, amount, is_left);
        }
        if let Some(amount @ 1..) = self.b.function.constant(amount).filter(|_| bits == 64) {
            let words = [self.b.words(low), self.b.words(high)].concat();
            let start = if is_left { 64 - amount } else { amount };
            let words = &words[start as usize / 32..];
            let rest = self.b.word(start as u32 % 32);
            let halves = [0, 1].map(|word| self.funnel(words[word], words[word + 1], rest, false));
            return self.b.collect(&halves);
        }
        // The other half moves in two steps, since it may have to move by the whole width.
        let rest = self.subtract(last, amount);
        let (own_op, other_op) = if is_left {
            (Op::ShiftLeft, Op::ShiftRight)
        } else {
            (Op::ShiftRight, Op::ShiftLeft)
        };
        let (own, other) = if is_left { (high, low) } else { (low, high) };
        let own = self.shift(own_op, bits, own, amount);
        let other = self.shift(other_op, bits, other, one);
        let other = self.shift(other_op, bits, other, rest);
        self.b.or(own, other)
    }

    pub(super) fn compare_integers(
        &mut self,
        predicate: Predicate,
        bits: u32,
        a: Value,
        b: Value,
    ) -> Value {
        let [a, b] = [a, b].map(|value| self.extend(value, bits, predicate.is_signed()));
        if bits <= 64 {
            return self.b.compare(predicate, a, b);
        }
        // The highest pair of words that differ decides, and only the top one has a sign.
        let unsigned = match predicate {
            Predicate::Sgt => Predicate::Ugt,
            Predicate::Sge => Predicate::Uge,
            Predicate::Slt => Predicate::Ult,
            Predicate::Sle => Predicate::Ule,
            other => other,
        };
        let a = self.b.words(a);
        let b = self.b.words(b);
        let mut answer = self.b.compare(unsigned, a[0], b[0]);
        for index in 1..a.len() {
            let here = self.b.compare(
                if index + 1 == a.len() {
                    predicate
                } else {
                    unsigned
                },
                a[index],
                b[index],
            );
            let is_equal = self.b.compare(Predicate::Eq, a[index], b[index]);
            answer = self.b.select(is_equal, answer, here);
        }
        answer
    }

    /// The operand that stands in relation `predicate` to the other.
    pub(super) fn extremum(
        &mut self,
        predicate: Predicate,
        bits: u32,
        a: Value,
        b: Value,
    ) -> Value {
        if !(2..=32).contains(&bits) {
            let is_first = self.compare_integers(predicate, bits, a, b);
            return self.b.select(is_first, a, b);
        }
        let op = match predicate {
            Predicate::Slt => Op::MinSigned,
            Predicate::Sgt => Op::MaxSigned,
            Predicate::Ult => Op::Min,
            _ => Op::Max,
        };
        let operands = [a, b].map(|value| self.extend(value, bits, predicate.is_signed()));
        self.b.emit(op, Width::WORD, &operands)
    }

    pub(super) fn is_negative(&mut self, bits: u32, value: Value) -> Value {
        let top = self.b.extract(value, ((bits - 1) / 32) as u8);
        let top = self
            .b
            .with(Op::ShiftLeft, top, (bits.wrapping_neg() % 32).into());
        self.b.with(Op::Compare(Predicate::Slt), top, 0)
    }

    pub(super) fn absolute(&mut self, bits: u32, value: Value) -> Value {
        let zero = self.b.constant(self.b.width(value), 0);
        let negated = self.subtract(zero, value);
        self.extremum(Predicate::Sgt, bits, value, negated)
    }

    /// The wrapped result of `Add`, `Sub` or `Mul`, and whether it differs from the true one.
    pub(super) fn with_overflow(
        &mut self,
        op: Binary,
        is_signed: bool,
        bits: u32,
        a: Value,
        b: Value,
    ) -> (Value, Value) {
        if op == Binary::Mul {
            let [a, b] = [a, b].map(|value| self.resize(value, bits, 2 * bits, is_signed));
            let exact = self.multiply(a, b);
            let wrapped = self.resize(exact, 2 * bits, bits, false);
            let restored = self.resize(wrapped, bits, 2 * bits, is_signed);
            return (
                wrapped,
                self.compare_integers(Predicate::Ne, 2 * bits, exact, restored),
            );
        }
        let result = if op == Binary::Add {
            self.add(a, b)
        } else {
            self.subtract(a, b)
        };
        let (smaller, larger) = if op == Binary::Add {
            (result, a)
        } else {
            (a, result)
        };
        let went_back = self.compare_integers(
            if is_signed {
                Predicate::Slt
            } else {
                Predicate::Ult
            },
            bits,
            smaller,
            larger,
        );
        let should_go_back = if is_signed {
            self.is_negative(bits, b)
        } else {
            self.b.truth(false)
        };
        (result, self.b.xor(went_back, should_go_back))
    }

    pub(super) fn saturating(
        &mut self,
        op: Binary,
        is_signed: bool,
        bits: u32,
        a: Value,
        b: Value,
    ) -> Value {
        let width = self.b.width(a);
        let adds = op == Binary::Add;
        if bits <= 32 && !is_signed && !adds {
            let [a, b] = [a, b].map(|value| self.extend(value, bits, false));
            let larger = self.b.emit(Op::Max, width, &[a, b]);
            return self.b.sub(larger, b);
        }
        if bits < 32 {
            let [a, b] = [a, b].map(|value| self.extend(value, bits, is_signed));
            let exact = if adds {
                self.b.add(a, b)
            } else {
                self.b.sub(a, b)
            };
            if !is_signed {
                return self.b.with(Op::Min, exact, low_mask(bits));
            }
            let raised = self.b.with(Op::MaxSigned, exact, !low_mask(bits - 1));
            return self.b.with(Op::MinSigned, raised, low_mask(bits - 1));
        }
        let opcode = match (is_signed, adds) {
            (true, true) => Opcode::v_add_i32,
            (true, false) => Opcode::v_sub_i32,
            (false, _) => Opcode::v_add_u32,
        };
        if bits == 32 && self.machine.has(opcode) {
            return self.clamped(opcode, &[a, b]);
        }
        let (result, overflows) = self.with_overflow(op, is_signed, bits, a, b);
        let zero = self.b.constant(width, 0);
        let ones = self.b.word(u32::MAX);
        let ones = self.resize(ones, 32, bits, true);
        let bound = if is_signed {
            let one = self.b.word(1);
            let most = self.shift(Op::ShiftRight, bits, ones, one);
            let least = self.b.xor(most, ones);
            let is_negative = self.is_negative(bits, a);
            self.b.select(is_negative, least, most)
        } else if adds {
            ones
        } else {
            zero
        };
        self.b.select(overflows, bound, result)
    }

    /// `op` is `CountOnes`, `LeadingZeros` or `TrailingZeros`. The result is a word, and `bits` for
    /// no bit set.
    pub(super) fn count_bits(&mut self, op: Op, bits: u32, value: Value) -> Value {
        let value = self.extend(value, bits, false);
        let words = self.b.words(value);
        let spare = bits.wrapping_neg() % 32;
        let mut total = self.b.word(match op {
            Op::CountOnes => 0,
            Op::LeadingZeros => bits + spare,
            _ => bits,
        });
        for (index, &word) in words.iter().enumerate() {
            let count = self.b.emit(op, Width::WORD, &[word]);
            total = if op == Op::CountOnes {
                self.b.add(total, count)
            } else {
                // An empty word counts as -1, which this leaves as it is and the minimum passes
                // over.
                let words_before = if op == Op::LeadingZeros {
                    words.len() - 1 - index
                } else {
                    index
                };
                let count = self.b.with(Op::Or, count, 32 * words_before as u64);
                self.b.min(count, total)
            };
        }
        if op == Op::LeadingZeros {
            self.b.with(Op::Sub, total, spare.into())
        } else {
            total
        }
    }

    /// Reverses the order of the bytes, or else of the bits.
    pub(super) fn reverse(&mut self, bits: u32, value: Value, by_bytes: bool) -> Value {
        let selector = self.b.word(0x0001_0203);
        let words = self.b.words(value);
        let reverse_word = |&word: &Value| match by_bytes {
            true if self.machine.has(Opcode::v_perm_b32) => {
                self.b.vector(Opcode::v_perm_b32, &[word, word, selector])
            }
            true => {
                let [mask, one_byte, three_bytes] =
                    [0x00ff_00ff, 8, 24].map(|bits| self.b.word(bits));
                let [even, odd] =
                    [three_bytes, one_byte].map(|amount| self.funnel(word, word, amount, false));
                self.b.vector(Opcode::v_bfi_b32, &[mask, even, odd])
            }
            false => self.b.emit(Op::ReverseBits, Width::WORD, &[word]),
        };
        let words: Arguments = words.iter().rev().map(reverse_word).collect();
        self.b.unpack(&words, bits.wrapping_neg() % 32, bits)
    }
}
