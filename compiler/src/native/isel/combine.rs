//! Chooses the instruction for each node that the vector unit will run, taking in the nodes before
//! it where one can.
//!
//! ```text
//! %1 = ShiftLeft %0, 2
//! %3 = Add %1, %2            becomes     %3 = Vector("v_lshl_add_u32") %0, 2, %2
//! ```
//!
//! It walks backwards, so that a node sees its arguments as lowering made them, and those that it
//! leaves unused go.

use cranelift_entity::SecondaryMap;
use wavekit_isa::Opcode::{self, *};
use wavekit_isa::Type;

use super::arithmetic::{comparison_for, instructions_for};
use crate::native::analysis::{Demands, UniformityInfo, find_demands};
use crate::native::lir::{
    Arguments, Block, Function, Modifiers, Op, SubWord, Value, Width, low_mask,
};
use crate::native::machine::Machine;

pub(super) struct Combiner<'a> {
    pub function: &'a mut Function,
    uniformity: &'a UniformityInfo,
    pub machine: Machine,
    pub demands: Demands,
    pub uses: SecondaryMap<Value, u32>,
    homes: SecondaryMap<Value, Option<Block>>,
    block: Block,
}

/// A constant that is used this often can be put in an SGPR for its users.
const USES_WORTH_AN_SGPR: u32 = 4;

pub(super) type Choice = (Op, Arguments);

pub(super) fn plain(opcode: Opcode, arguments: &[Value]) -> Option<Choice> {
    Some((Op::Vector(opcode), arguments.into()))
}

pub(crate) fn combine(function: &mut Function, uniformity: &UniformityInfo) {
    let mut uses = SecondaryMap::with_capacity(function.nodes.len());
    let mut homes = SecondaryMap::new();
    homes.resize(function.nodes.len());
    for (block, data) in &function.blocks {
        data.body
            .iter()
            .for_each(|&value| homes[value] = Some(block));
        let used = data
            .body
            .iter()
            .flat_map(|&value| &function[value].arguments)
            .chain(data.terminator.arguments());
        used.for_each(|&value| uses[value] += 1);
    }
    let machine = function.machine;
    let demands = find_demands(function);
    let mut combiner = Combiner {
        function,
        uniformity,
        machine,
        demands,
        uses,
        homes,
        block: Function::ENTRY,
    };
    for block in combiner.function.blocks.keys().rev() {
        let mut pending = std::mem::take(&mut combiner.function[block].body);
        let mut body = Vec::with_capacity(pending.len());
        combiner.block = block;
        while let Some(value) = pending.pop() {
            if combiner.uses[value] == 0 && !combiner.function[value].op.has_effect() {
                combiner.replace(value, (Op::Undefined, Arguments::new()));
                continue;
            }
            pending.extend(combiner.gather_uniform_terms(value));
            if let Some(choice) = combiner.choose(value) {
                combiner.replace(value, choice);
            }
            body.push(value);
        }
        body.reverse();
        combiner.function[block].body = body;
    }
}

impl Combiner<'_> {
    fn replace(&mut self, value: Value, (op, arguments): Choice) {
        arguments.iter().for_each(|&new| self.uses[new] += 1);
        let node = &mut self.function.nodes[value];
        std::mem::replace(&mut node.arguments, arguments)
            .into_iter()
            .for_each(|old| self.uses[old] -= 1);
        node.op = op;
    }

    pub fn is_scalar(&self, value: Value) -> bool {
        self.uniformity.is_scalar(value)
    }

    pub fn word(&mut self, bits: u32) -> Value {
        self.function.intern(Op::Constant(bits.into()), Width::WORD)
    }

    /// Whether a long instruction can read these without help: it has little room for SGPRs and
    /// literals.
    pub fn fit_long_form(&self, arguments: &[Value], ty: Type, mut takes_literal: bool) -> bool {
        let mut scalars = 0;
        for (index, &argument) in arguments.iter().enumerate() {
            match self.function.constant(argument) {
                Some(bits) if self.machine.is_inline(bits, ty) => {}
                Some(_) if std::mem::take(&mut takes_literal) => scalars += 1,
                Some(_) if self.uses[argument] >= USES_WORTH_AN_SGPR => scalars += 1,
                Some(_) => return false,
                None if self.is_scalar(argument) && !arguments[..index].contains(&argument) => {
                    scalars += 1
                }
                None => {}
            }
        }
        scalars <= self.machine.constant_bus()
    }

    /// The arguments of `value`, if it is vector work of this kind that the current node alone
    /// needs.
    pub fn absorbable(&self, value: Value, op: Op) -> Option<[Value; 2]> {
        let is_private = self.uses[value] == 1
            && self.homes[value] == Some(self.block)
            && !self.is_scalar(value);
        self.function[value].arguments[..]
            .try_into()
            .ok()
            .filter(|_| is_private && self.function[value].op == op)
    }

    /// Turns `(v + s) + t` into `v + (s + t)`, whose new inner node, which is returned, suits the
    /// scalar unit.
    fn gather_uniform_terms(&mut self, value: Value) -> Option<Value> {
        let op = self.function[value].op;
        let width = self.function[value].width;
        if !matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor) || width == Width::Bool {
            return None;
        }
        let by_level = |[a, b]: [Value; 2]| if self.is_scalar(a) { [b, a] } else { [a, b] };
        let [inner, second] = by_level(self.function[value].arguments[..].try_into().ok()?);
        let [varying, first] = by_level(self.absorbable(inner, op)?);
        let is_made_here = |value: Value| self.homes[value] == Some(self.block);
        // Masks are left for the patterns that look for them.
        let is_arithmetic =
            matches!(op, Op::Add | Op::Mul) || is_made_here(first) && is_made_here(second);
        if !self.is_scalar(first) || !self.is_scalar(second) || !is_arithmetic {
            return None;
        }
        self.function.location = self.function[value].location;
        let uniform = self.function.add_node(op, width, &[first, second]);
        [first, second]
            .into_iter()
            .for_each(|term| self.uses[term] += 1);
        self.demands[uniform] = u64::MAX;
        self.replace(value, (op, [varying, uniform][..].into()));
        Some(uniform)
    }

    fn choose(&mut self, value: Value) -> Option<Choice> {
        let node = &self.function[value];
        let op = node.op;
        let width = node.width;
        let arguments = node.arguments.clone();
        let (opcode, arguments): (Opcode, Arguments) = match (op, &arguments[..]) {
            (Op::Store(mut memory), &[address, data])
                if memory.bytes < 4 && !self.is_scalar(data) =>
            {
                let (whole, _) = self
                    .function
                    .with_constant(data, Op::ShiftRight)
                    .filter(|&(_, amount)| amount == 16)?;
                memory.sub_word = SubWord::HighHalf;
                return Some((Op::Store(memory), [address, whole][..].into()))
                    .filter(|_| self.machine.has(ds_write_b16_d16_hi));
            }
            (Op::SignExtend(bits), &[word]) => return self.sign_extension(bits, word),
            (Op::And, &[word, mask]) if let Some(choice) = self.bit_field(word, mask) => {
                return Some(choice);
            }
            (Op::ShiftRight, &[word, amount])
                if let Some(choice) = self.masked_field(word, amount) =>
            {
                return Some(choice);
            }
            (Op::Add, &[a, b]) if let Some(pair) = self.counted_pair(a, b) => {
                return Some((Op::Scalar(s_bcnt1_i32_b64), [pair][..].into()));
            }
            (Op::Compare(predicate), &[a, b]) if !self.is_scalar(a) || !self.is_scalar(b) => {
                (comparison_for(predicate, self.function[a].width), arguments)
            }
            (Op::Vector(opcode), _)
                if self.is_scalar(value) && self.machine.scalar_form(opcode).is_some() =>
            {
                return None;
            }
            (Op::Vector(opcode), all) if let Some(choice) = self.with_halves(opcode, all) => {
                return Some(choice);
            }
            (Op::Vector(opcode), &[a, b])
                if let Some(three) = self.extremum_of_three(opcode, a, b) =>
            {
                three
            }
            (Op::Vector(opcode), _) => (opcode, arguments),
            _ if self.is_scalar(value) || width == Width::Bool => return None,
            (Op::Add | Op::MulWide | Op::MulWideSigned, _)
                if width == Width::PAIR && !self.machine.has(v_mad_u64_u32) =>
            {
                return None;
            }
            (Op::Add, &[a, b]) if width == Width::PAIR => {
                return self.multiply_add(a, b).or_else(|| self.multiply_add(b, a));
            }
            (Op::MulWide | Op::MulWideSigned, &[a, b]) => {
                let zero = self.function.intern(Op::Constant(0), Width::PAIR);
                return plain(
                    if op == Op::MulWide {
                        v_mad_u64_u32
                    } else {
                        v_mad_i64_i32
                    },
                    &[a, b, zero],
                );
            }
            (Op::Select, &[condition, a, b]) => (v_cndmask_b32, [b, a, condition][..].into()),
            (_, &[a, b])
                if width == Width::WORD
                    && let Some(choice) = self.fuse(value, op, a, b) =>
            {
                return Some(choice);
            }
            (Op::Mul | Op::MulHigh | Op::MulHighSigned, &[a, b])
                if let Some(short) = self.short_product(value, a, b) =>
            {
                short
            }
            (Op::ShiftLeft, _) if width == Width::PAIR && self.machine.has(v_lshl_b64) => {
                (v_lshl_b64, arguments)
            }
            (Op::ShiftRight, _) if width == Width::PAIR && self.machine.has(v_lshr_b64) => {
                (v_lshr_b64, arguments)
            }
            (Op::ShiftRightSigned, _) if width == Width::PAIR && self.machine.has(v_ashr_i64) => {
                (v_ashr_i64, arguments)
            }
            (Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned, &[a, b]) => {
                (instructions_for(op, width)?.vector, [b, a][..].into())
            }
            (Op::CountOnes, &[a]) => (v_bcnt_u32_b32, [a, self.word(0)][..].into()),
            _ if width == Width::WORD => (instructions_for(op, width)?.vector, arguments),
            _ => return None,
        };
        Some(self.with_modifiers(value, opcode, arguments))
    }

    fn extremum_of_three(&self, opcode: Opcode, a: Value, b: Value) -> Option<(Opcode, Arguments)> {
        let fused = match opcode {
            // The inner one must stay in its mode for denormals.
            _ if !self.function.is_movable(Op::Vector(opcode)) => return None,
            v_min_f32 => v_min3_f32,
            v_max_f32 => v_max3_f32,
            _ => return None,
        };
        [(a, b), (b, a)].into_iter().find_map(|(inner, other)| {
            let [x, y] = self.absorbable(inner, Op::Vector(opcode))?;
            let fits =
                self.fit_long_form(&[x, y, other], Type::F32, self.machine.has_long_literals());
            fits.then(|| (fused, [x, y, other][..].into()))
        })
    }

    /// The product of words of which only 24 bits count takes a quarter of the time.
    fn short_product(&self, product: Value, a: Value, b: Value) -> Option<(Opcode, Arguments)> {
        let op = self.function[product].op;
        let known = [a, b].map(|factor| self.function[factor].known);
        let is_unsigned = known.iter().all(|known| known.significant_bits() <= 24);
        let is_signed = known.iter().all(|known| known.signed_bits <= 24);
        let opcode = match op {
            Op::Mul if is_unsigned || self.demands[product] <= low_mask(24) => v_mul_u32_u24,
            Op::Mul if is_signed => v_mul_i32_i24,
            Op::MulHigh if is_unsigned => v_mul_hi_u32_u24,
            Op::MulHighSigned if is_signed => v_mul_hi_i32_i24,
            _ => return None,
        };
        let bare = |factor: Value| match self.function.with_constant(factor, Op::And) {
            Some((whole, 0xff_ffff)) => whole,
            _ if self.function[factor].op == Op::SignExtend(24) => {
                self.function[factor].arguments[0]
            }
            _ => factor,
        };
        Some((opcode, [bare(a), bare(b)][..].into()))
    }

    /// `term + other` on pairs, where `term` is the product of two words. Indexing an array is
    /// that.
    fn multiply_add(&mut self, term: Value, other: Value) -> Option<Choice> {
        for (op, opcode) in [
            (Op::MulWide, v_mad_u64_u32),
            (Op::MulWideSigned, v_mad_i64_i32),
        ] {
            if let Some([a, b]) = self.absorbable(term, op) {
                return plain(opcode, &[a, b, other]);
            }
        }
        // It takes four times as long as an addition, and saves three instructions and those that
        // make the term.
        let (index, amount) = self.function.with_constant(term, Op::ShiftLeft)?;
        if amount <= 4 && self.machine.has(v_lshl_add_u64) && !self.is_scalar(term) {
            return plain(v_lshl_add_u64, &[index, self.word(amount as u32), other]);
        }
        let (Op::Collect, &[word, _]) =
            (self.function[index].op, &self.function[index].arguments[..])
        else {
            return None;
        };
        let opcode = match self.function[index].known {
            _ if amount > 6 || self.uses[term] > 3 || self.is_scalar(term) => return None,
            known if known.significant_bits() <= 32 => v_mad_u64_u32,
            known if known.signed_bits <= 32 => v_mad_i64_i32,
            _ => return None,
        };
        plain(opcode, &[word, self.word(1 << amount), other])
    }

    /// One instruction for `op` and the operation that makes one of its arguments.
    fn fuse(&mut self, value: Value, op: Op, a: Value, b: Value) -> Option<Choice> {
        /// The outer operation, the inner one, and the instruction that does both.
        const FUSED: [(Op, Op, Opcode); 12] = [
            (Op::Add, Op::ShiftLeft, v_lshl_add_u32),
            (Op::Add, Op::Add, v_add3_u32),
            (Op::Add, Op::Xor, v_xad_u32),
            (Op::ShiftLeft, Op::Add, v_add_lshl_u32),
            (Op::Or, Op::ShiftLeft, v_lshl_or_b32),
            (Op::Or, Op::And, v_and_or_b32),
            (Op::Or, Op::Or, v_or3_b32),
            (Op::Xor, Op::Xor, v_xor3_b32),
            (Op::Min, Op::Min, v_min3_u32),
            (Op::Max, Op::Max, v_max3_u32),
            (Op::MinSigned, Op::MinSigned, v_min3_i32),
            (Op::MaxSigned, Op::MaxSigned, v_max3_i32),
        ];
        if op == Op::Or
            && let Some(choice) = self.permutation(value, [a, b])
        {
            return Some(choice);
        }
        // A chain of shifted fields takes one instruction for each, if each absorbs its own shift.
        let is_shifted = op.is_commutative() && self.function[b].op == Op::ShiftLeft;
        let (a, b) = if is_shifted { (b, a) } else { (a, b) };
        let swapped = op.is_commutative().then_some((b, a));
        for (inner, other) in std::iter::once((a, b)).chain(swapped) {
            let inner_op = self.function[inner].op;
            if (op, inner_op) == (Op::Add, Op::CountOnes)
                && self.uses[inner] == 1
                && !self.is_scalar(inner)
            {
                return plain(v_bcnt_u32_b32, &[self.function[inner].arguments[0], other]);
            }
            let Some([x, y]) = self.absorbable(inner, inner_op) else {
                continue;
            };
            let fits = |opcode, arguments: [Value; 3]| {
                plain(opcode, &arguments).filter(|_| {
                    self.machine.has(opcode)
                        && self.fit_long_form(
                            &arguments,
                            Type::B32,
                            self.machine.has_long_literals(),
                        )
                })
            };
            let in_order = |low: Value, high: Value| {
                let signed = |value| self.function.constant(value).map(|bits| bits as i32);
                signed(low)
                    .zip(signed(high))
                    .is_some_and(|(low, high)| low <= high)
            };
            let choice = match (op, inner_op) {
                (Op::Add, Op::Mul) => {
                    self.short_product(inner, x, y)
                        .and_then(|(opcode, factors)| {
                            fits(
                                if opcode == v_mul_u32_u24 {
                                    v_mad_u32_u24
                                } else {
                                    v_mad_i32_i24
                                },
                                [factors[0], factors[1], other],
                            )
                        })
                }
                (Op::MinSigned, Op::MaxSigned) if in_order(y, other) => {
                    plain(v_med3_i32, &[x, y, other])
                }
                (Op::MaxSigned, Op::MinSigned) if in_order(other, y) => {
                    plain(v_med3_i32, &[x, other, y])
                }
                (Op::Sub, Op::Max) if y == other && self.machine.has(v_sub_u32) => Some((
                    Op::Modified(
                        v_sub_u32,
                        Modifiers {
                            clamps: true,
                            ..Modifiers::default()
                        },
                    ),
                    [x, y][..].into(),
                )),
                (Op::Xor, Op::And) => {
                    [(x, y), (y, x)].into_iter().find_map(|(difference, mask)| {
                        let [p, q] = self.absorbable(difference, Op::Xor)?;
                        fits(
                            v_bfi_b32,
                            [
                                mask,
                                if p == other {
                                    q
                                } else {
                                    Some(p).filter(|_| q == other)?
                                },
                                other,
                            ],
                        )
                    })
                }
                (Op::Or, Op::And) if let Some(choice) = self.bit_select([x, y], other) => {
                    Some(choice)
                }
                _ => {
                    let fused = FUSED
                        .iter()
                        .find(|&&(outer, inner, _)| outer == op && inner == inner_op);
                    fused.and_then(|&(.., opcode)| fits(opcode, [x, y, other]))
                }
            };
            if choice.is_some() {
                return choice;
            }
        }
        None
    }
}
