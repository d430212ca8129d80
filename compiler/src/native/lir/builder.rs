//! Appends nodes to a block, folding them and reusing equal ones as it goes.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavekit_isa::{Opcode, Type};

use super::{
    Arguments, Block, Function, Memory, NoWrap, Node, Op, Segment, Terminator, Value, Width,
    low_mask,
};
use wavekit_ir::Predicate;
use wavekit_ir::graph::Dominators;

pub(crate) struct Builder {
    pub function: Function,
    block: Block,
    /// Nodes without effects, with their blocks.
    existing: FxHashMap<(Op, Width, Arguments), (Value, Block)>,
    /// Without these, only the current block's nodes are reused.
    dominators: Option<Dominators<Block>>,
}

macro_rules! binary_operations {
    ($($name:ident => $op:ident),*) => { $(
        pub fn $name(&mut self, a: Value, b: Value) -> Value {
            self.emit(Op::$op, self.width(a), &[a, b])
        }
    )* };
}

impl Builder {
    pub fn new(function: Function) -> Self {
        Self {
            function,
            block: Function::ENTRY,
            existing: FxHashMap::default(),
            dominators: None,
        }
    }

    /// For filling the blocks of a finished graph, each after those that dominate it.
    pub fn across_blocks(function: Function, dominators: Dominators<Block>, nodes: usize) -> Self {
        let existing = FxHashMap::with_capacity_and_hasher(nodes / 2, Default::default());
        Self {
            existing,
            dominators: Some(dominators),
            ..Self::new(function)
        }
    }

    pub fn block(&self) -> Block {
        self.block
    }

    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
        if self.dominators.is_none() {
            self.forget();
        }
    }

    fn forget(&mut self) {
        // Clearing takes as long as the table is large, which one big block must not cost every
        // later one.
        if self.existing.capacity() > 512 {
            self.existing = FxHashMap::default()
        } else {
            self.existing.clear()
        }
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        self.function[self.block].terminator_location = self.function.location;
        self.function[self.block].terminator = match terminator {
            Terminator::Branch(condition, then, otherwise) => match self.function[condition].op {
                Op::Constant(1) => Terminator::Jump(then, Arguments::new()),
                Op::Constant(_) | Op::Undefined => Terminator::Jump(otherwise, Arguments::new()),
                _ => terminator,
            },
            _ => terminator,
        };
    }

    pub fn jump(&mut self, target: Block, arguments: &[Value]) {
        self.terminate(Terminator::Jump(target, arguments.into()));
    }

    /// Ends the block with a branch to two new ones.
    pub fn branch(&mut self, condition: Value) -> (Block, Block) {
        let then = self.function.add_block();
        let otherwise = self.function.add_block();
        self.terminate(Terminator::Branch(condition, then, otherwise));
        (then, otherwise)
    }

    /// The value of this node: one that folding finds, an equal one that is there already, or else
    /// a new one.
    pub fn emit(&mut self, op: Op, width: Width, arguments: &[Value]) -> Value {
        self.emit_with(op, width, arguments, NoWrap::default())
    }

    pub fn emit_like(&mut self, node: &Node) -> Value {
        self.emit_with(node.op, node.width, &node.arguments, node.no_wrap)
    }

    pub fn emit_with(
        &mut self,
        mut op: Op,
        width: Width,
        arguments: &[Value],
        no_wrap: NoWrap,
    ) -> Value {
        let mut arguments = Arguments::from_slice(arguments);
        self.normalize(&mut op, &mut arguments);
        if let Some(value) = self.fold(op, width, &arguments) {
            return value;
        }
        let reads_memory = op
            .memory()
            .is_some_and(|memory| memory.segment != Segment::Constant);
        if op.has_effect() || reads_memory {
            if op.sets_mode() {
                self.function.sets_mode = true;
                self.forget();
            }
            return self.function.append(self.block, op, width, &arguments);
        }
        match self.existing.entry((op, width, arguments)) {
            Entry::Occupied(mut entry) => {
                let (mut value, home) = *entry.get();
                // Comparing again costs less than keeping a mask.
                let travels =
                    width != Width::Bool && self.function.is_movable(op) && !op.has_more_results();
                let is_dominated = || {
                    self.dominators
                        .as_ref()
                        .is_some_and(|tree| tree.dominates(home, self.block))
                };
                if home != self.block && !(travels && is_dominated()) {
                    let (.., arguments) = entry.key();
                    value = self.function.append(self.block, op, width, arguments);
                    entry.insert((value, self.block));
                    self.function[value].no_wrap = no_wrap;
                }
                // It now stands for both, and can promise only what both do.
                let promised = &mut self.function[value].no_wrap;
                promised.signed &= no_wrap.signed;
                promised.unsigned &= no_wrap.unsigned;
                value
            }
            Entry::Vacant(entry) => {
                let (.., arguments) = entry.key();
                let value = self.function.append(self.block, op, width, arguments);
                entry.insert((value, self.block));
                self.function[value].no_wrap = no_wrap;
                value
            }
        }
    }

    pub fn width(&self, value: Value) -> Width {
        self.function[value].width
    }

    pub fn significant_bits(&self, value: Value) -> u32 {
        self.function[value].known.significant_bits()
    }

    pub fn signed_bits(&self, value: Value) -> u32 {
        self.function[value].known.signed_bits.into()
    }

    pub fn constant(&mut self, width: Width, bits: u64) -> Value {
        if width.words() <= 2 {
            return self
                .function
                .intern(Op::Constant(bits & width.ones()), width);
        }
        let low = self.constant(Width::PAIR, bits);
        self.pad(low, width)
    }

    pub fn word(&mut self, bits: u32) -> Value {
        self.constant(Width::WORD, bits.into())
    }

    pub fn truth(&mut self, truth: bool) -> Value {
        self.constant(Width::Bool, truth.into())
    }

    pub fn undefined(&mut self, width: Width) -> Value {
        self.function.intern(Op::Undefined, width)
    }

    binary_operations!(add => Add, sub => Sub, shl => ShiftLeft, shr => ShiftRight);
    binary_operations!(mul => Mul, mul_high => MulHigh, min => Min);

    /// The low half of the product of two words or two pairs.
    pub fn multiply(&mut self, a: Value, b: Value) -> Value {
        let constant = self.function.constant(b);
        if let Some(constant) = constant.filter(|constant| constant.is_power_of_two()) {
            return self.with(Op::ShiftLeft, a, constant.ilog2().into());
        }
        if self.width(a) == Width::WORD {
            return self.mul(a, b);
        }
        let left = self.words(a);
        let right = self.words(b);
        let is_unsigned = self.significant_bits(a).max(self.significant_bits(b)) <= 32;
        if !is_unsigned && self.signed_bits(a).max(self.signed_bits(b)) <= 32 {
            return self.emit(Op::MulWideSigned, Width::PAIR, &[left[0], right[0]]);
        }
        let whole = self.emit(Op::MulWide, Width::PAIR, &[left[0], right[0]]);
        let (low, high) = self.halves(whole);
        let terms = [self.mul(left[0], right[1]), self.mul(left[1], right[0])];
        let high = terms
            .into_iter()
            .fold(high, |sum, term| self.add(sum, term));
        self.collect(&[low, high])
    }

    /// `op` with a constant second operand.
    pub fn with(&mut self, op: Op, a: Value, constant: u64) -> Value {
        let is_shift = op.is_shift();
        let b = self.constant(if is_shift { Width::WORD } else { self.width(a) }, constant);
        match op {
            Op::And | Op::Or | Op::Xor => self.bitwise(op, a, b),
            Op::Compare(predicate) => self.compare(predicate, a, b),
            _ => self.emit(op, self.width(a), &[a, b]),
        }
    }

    /// `And`, `Or` or `Xor` on values of any width.
    pub fn bitwise(&mut self, op: Op, a: Value, b: Value) -> Value {
        match self.width(a) {
            width @ (Width::Bool | Width::WORD) => self.emit(op, width, &[a, b]),
            _ => self.zip_words(a, b, |builder, a, b| builder.emit(op, Width::WORD, &[a, b])),
        }
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.bitwise(Op::And, a, b)
    }

    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.bitwise(Op::Or, a, b)
    }

    pub fn xor(&mut self, a: Value, b: Value) -> Value {
        self.bitwise(Op::Xor, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.with(Op::Xor, a, u64::MAX)
    }

    pub fn negate(&mut self, a: Value) -> Value {
        let zero = self.constant(self.width(a), 0);
        self.sub(zero, a)
    }

    pub fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        self.emit(Op::Compare(predicate), Width::Bool, &[a, b])
    }

    /// Chooses between values of any width.
    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        match self.width(a) {
            Width::Bool => {
                let opposite = self.not(condition);
                match (self.function.constant(a), self.function.constant(b)) {
                    (Some(1), _) => self.or(condition, b),
                    (_, Some(1)) => self.or(opposite, a),
                    _ => {
                        let a = self.and(condition, a);
                        let b = self.and(opposite, b);
                        self.or(a, b)
                    }
                }
            }
            _ => self.zip_words(a, b, |builder, a, b| {
                builder.emit(Op::Select, Width::WORD, &[condition, a, b])
            }),
        }
    }

    pub fn select_words(&mut self, condition: Value, a: u32, b: u32) -> Value {
        let a = self.word(a);
        let b = self.word(b);
        self.select(condition, a, b)
    }

    /// The choice whose number is in `index`, from bit `shift` up. Any of them will do for a larger
    /// number.
    pub fn choose(&mut self, choices: &[Value], index: Value, shift: u32) -> Value {
        let half = choices.len().next_power_of_two() / 2;
        if half == 0 {
            return choices
                .first()
                .copied()
                .unwrap_or_else(|| self.undefined(Width::WORD));
        }
        let [low, high] =
            [&choices[..half], &choices[half..]].map(|part| self.choose(part, index, shift));
        let bit = self.with(Op::And, index, (half as u64) << shift);
        let is_high = self.with(Op::Compare(Predicate::Ne), bit, 0);
        self.select(is_high, high, low)
    }

    /// A word as a pair.
    pub fn widen(&mut self, word: Value, is_signed: bool) -> Value {
        let high = if is_signed {
            self.with(Op::ShiftRightSigned, word, 31)
        } else {
            self.word(0)
        };
        self.collect(&[word, high])
    }

    pub fn vector(&mut self, opcode: Opcode, arguments: &[Value]) -> Value {
        let width = match opcode.info().results()[0] {
            Type::Mask => Width::Bool,
            ty => Width::Words(ty.dwords(64)),
        };
        self.emit(
            Op::Vector(self.function.machine.equivalent(opcode)),
            width,
            arguments,
        )
    }

    /// The active lanes where `condition` holds, as a pair.
    pub fn ballot(&mut self, condition: Value) -> Value {
        let lanes = self.emit(
            Op::Ballot,
            Width::Words(self.function.machine.mask_words()),
            &[condition],
        );
        self.pad(lanes, Width::PAIR)
    }

    pub fn effect(&mut self, opcode: Opcode, immediate: u16, arguments: &[Value]) -> Value {
        let width = opcode
            .info()
            .results()
            .first()
            .map_or(Width::NONE, |ty| Width::Words(ty.dwords(64)));
        self.emit(Op::Effect(opcode, immediate), width, arguments)
    }

    pub fn load(&mut self, memory: Memory, address: Value) -> Value {
        self.emit(
            Op::Load(memory),
            Width::Words(memory.bytes.div_ceil(4)),
            &[address],
        )
    }

    pub fn collect(&mut self, parts: &[Value]) -> Value {
        if let [only] = *parts {
            return only;
        }
        let width = Width::Words(parts.iter().map(|&part| self.width(part).words()).sum());
        self.emit(Op::Collect, width, parts)
    }

    pub fn extract(&mut self, value: Value, index: u8) -> Value {
        if self.width(value) == Width::WORD {
            return value;
        }
        self.emit(Op::Extract(index), Width::WORD, &[value])
    }

    pub fn halves(&mut self, pair: Value) -> (Value, Value) {
        (self.extract(pair, 0), self.extract(pair, 1))
    }

    pub fn words(&mut self, value: Value) -> Arguments {
        (0..self.width(value).words())
            .map(|index| self.extract(value, index))
            .collect()
    }

    fn zip_words(
        &mut self,
        a: Value,
        b: Value,
        each: impl Fn(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let a = self.words(a);
        let b = self.words(b);
        let words: Arguments = a
            .into_iter()
            .zip(b)
            .map(|(a, b)| each(self, a, b))
            .collect();
        self.collect(&words)
    }

    /// Cuts `value` to `width`, or fills it up with zero words.
    pub fn pad(&mut self, value: Value, width: Width) -> Value {
        let mut words = self.words(value);
        let zero = self.word(0);
        words.resize(width.words().into(), zero);
        self.collect(&words)
    }

    /// `count` bits of `words` from bit `start`, with whatever follows above them. `count` is at
    /// most 32.
    pub fn bit_field(&mut self, words: &[Value], start: u32, count: u32) -> Value {
        let index = (start / 32) as usize;
        let shift = start % 32;
        let low = self.with(Op::ShiftRight, words[index], shift.into());
        match words.get(index + 1) {
            Some(&next) if shift + count > 32 => {
                let high = self.with(Op::ShiftLeft, next, (32 - shift).into());
                self.or(low, high)
            }
            _ => low,
        }
    }

    /// Packs the low bits of each value end to end. The last word's spare bits are undefined.
    pub fn pack(&mut self, fields: &[(Value, u32)]) -> SmallVec<[Value; 4]> {
        let mut words = SmallVec::<[Value; 4]>::new();
        let mut position = 0u32;
        let total: u32 = fields.iter().map(|&(_, bits)| bits).sum();
        for &(value, bits) in fields {
            let value = if self.width(value) == Width::Bool {
                self.select_words(value, 1, 0)
            } else {
                value
            };
            for index in 0..bits.div_ceil(32) {
                let mut word = self.extract(value, index as u8);
                let count = (bits - 32 * index).min(32);
                let shift = position % 32;
                position += count;
                if position < total && shift + count != 32 {
                    word = self.with(Op::And, word, low_mask(count));
                }
                match words.last_mut() {
                    Some(last) if shift > 0 => {
                        let shifted = self.with(Op::ShiftLeft, word, shift.into());
                        *last = self.or(*last, shifted);
                        words.extend(
                            (shift + count > 32)
                                .then(|| self.with(Op::ShiftRight, word, (32 - shift).into())),
                        );
                    }
                    _ => words.push(word),
                }
            }
        }
        words
    }

    /// The value of `bits` bits that starts at bit `start` of `words`.
    pub fn unpack(&mut self, words: &[Value], start: u32, bits: u32) -> Value {
        let field =
            |index: u32| self.bit_field(words, start + 32 * index, (bits - 32 * index).min(32));
        let parts: Arguments = (0..bits.div_ceil(32)).map(field).collect();
        if bits > 1 {
            return self.collect(&parts);
        }
        let bit = self.with(Op::And, parts[0], 1);
        self.with(Op::Compare(Predicate::Ne), bit, 0)
    }
}
