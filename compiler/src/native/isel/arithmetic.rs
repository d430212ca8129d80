//! Integer and logical operations, on either unit.

use smallvec::SmallVec;
use wavekit_isa::Inst;
use wavekit_isa::Opcode::{self, *};

use super::Selector;
use crate::native::lir::{Modifiers, Op, Value, Width};
use crate::native::mir::{RegClass, Source};
use wavekit_ir::Predicate;

/// The instructions for one predicate.
struct Comparisons {
    scalar_words: Opcode,
    vector_words: Opcode,
    vector_pairs: Opcode,
}

fn comparisons(predicate: Predicate) -> Comparisons {
    let [scalar_words, vector_words, vector_pairs] = match predicate {
        Predicate::Eq => [s_cmp_eq_u32, v_cmp_eq_u32, v_cmp_eq_u64],
        Predicate::Ne => [s_cmp_lg_u32, v_cmp_ne_u32, v_cmp_ne_u64],
        Predicate::Ugt => [s_cmp_gt_u32, v_cmp_gt_u32, v_cmp_gt_u64],
        Predicate::Uge => [s_cmp_ge_u32, v_cmp_ge_u32, v_cmp_ge_u64],
        Predicate::Ult => [s_cmp_lt_u32, v_cmp_lt_u32, v_cmp_lt_u64],
        Predicate::Ule => [s_cmp_le_u32, v_cmp_le_u32, v_cmp_le_u64],
        Predicate::Sgt => [s_cmp_gt_i32, v_cmp_gt_i32, v_cmp_gt_i64],
        Predicate::Sge => [s_cmp_ge_i32, v_cmp_ge_i32, v_cmp_ge_i64],
        Predicate::Slt => [s_cmp_lt_i32, v_cmp_lt_i32, v_cmp_lt_i64],
        Predicate::Sle => [s_cmp_le_i32, v_cmp_le_i32, v_cmp_le_i64],
    };
    Comparisons {
        scalar_words,
        vector_words,
        vector_pairs,
    }
}

/// The vector instruction that compares two values of this width.
pub(super) fn comparison_for(predicate: Predicate, width: Width) -> Opcode {
    let row = comparisons(predicate);
    if width == Width::PAIR {
        row.vector_pairs
    } else {
        row.vector_words
    }
}

/// The instruction of each unit for one operation.
pub(super) struct Instructions {
    pub scalar: Opcode,
    pub vector: Opcode,
}

/// None unless `op` is plain arithmetic.
pub(super) fn instructions_for(op: Op, width: Width) -> Option<Instructions> {
    let (scalar, vector) = match (op, width) {
        (Op::ShiftLeft, Width::PAIR) => (s_lshl_b64, v_lshlrev_b64),
        (Op::ShiftRight, Width::PAIR) => (s_lshr_b64, v_lshrrev_b64),
        (Op::ShiftRightSigned, Width::PAIR) => (s_ashr_i64, v_ashrrev_i64),
        (Op::ShiftLeft, _) => (s_lshl_b32, v_lshlrev_b32),
        (Op::ShiftRight, _) => (s_lshr_b32, v_lshrrev_b32),
        (Op::ShiftRightSigned, _) => (s_ashr_i32, v_ashrrev_i32),
        (Op::Add, _) => (s_add_i32, v_add_u32),
        (Op::Sub, _) => (s_sub_i32, v_sub_u32),
        (Op::And, _) => (s_and_b32, v_and_b32),
        (Op::Or, _) => (s_or_b32, v_or_b32),
        (Op::Xor, _) => (s_xor_b32, v_xor_b32),
        (Op::Mul, _) => (s_mul_i32, v_mul_lo_u32),
        (Op::MulHigh, _) => (s_mul_hi_u32, v_mul_hi_u32),
        (Op::MulHighSigned, _) => (s_mul_hi_i32, v_mul_hi_i32),
        (Op::Min, _) => (s_min_u32, v_min_u32),
        (Op::Max, _) => (s_max_u32, v_max_u32),
        (Op::MinSigned, _) => (s_min_i32, v_min_i32),
        (Op::MaxSigned, _) => (s_max_i32, v_max_i32),
        (Op::CountOnes, _) => (s_bcnt1_i32_b32, v_bcnt_u32_b32),
        (Op::LeadingZeros, _) => (s_flbit_i32_b32, v_ffbh_u32),
        (Op::TrailingZeros, _) => (s_ff1_i32_b32, v_ffbl_b32),
        (Op::ReverseBits, _) => (s_brev_b32, v_bfrev_b32),
        _ => return None,
    };
    Some(Instructions { scalar, vector })
}

impl Selector<'_> {
    pub(super) fn arithmetic(&mut self, value: Value) -> Source {
        let node = &self.lir[value];
        let is_scalar = self.class_of(value) == RegClass::Scalar;
        match (node.op, &node.arguments[..]) {
            (Op::Modified(opcode, modifiers), arguments) => {
                self.valu_on_values(opcode, modifiers, arguments)
            }
            (Op::Vector(opcode), arguments)
                if is_scalar && let Some(opcode) = self.machine.scalar_form(opcode) =>
            {
                match arguments
                    .iter()
                    .map(|&argument| self.source(argument))
                    .collect::<SmallVec<[_; 2]>>()[..]
                {
                    [a, b] => self.salu(opcode, [a, b]),
                    ref only => self.salu(opcode, [only[0]]),
                }
            }
            (Op::Vector(opcode), arguments) => {
                let result = self.valu_on_values(opcode, Modifiers::default(), arguments);
                if opcode.info().results().len() == 2 {
                    let second = self.result(1);
                    self.further_results.insert((value, 1), second);
                }
                result
            }
            (Op::Compare(_), _) if self.scalar_comparison(value).is_some() => {
                self.set_scc(value);
                self.on_masks(
                    s_cselect_b64,
                    [true, false].map(|truth| self.mask_constant(truth)),
                )
            }
            (Op::Compare(predicate), arguments) => self.valu_on_values(
                comparison_for(predicate, Width::PAIR),
                Modifiers::default(),
                arguments,
            ),
            (Op::Select, &[condition, a, b]) => {
                let sources = [self.source(a), self.source(b)];
                let [a, b] = self.scalar_operands(s_cselect_b32, sources);
                let sources = if self.set_scc(condition) {
                    [a, b]
                } else {
                    [b, a]
                };
                self.salu(s_cselect_b32, sources)
            }
            (op, &[a, b]) if node.width == Width::Bool => self.mask_logic(op, a, b),
            (Op::Add, &[a, b])
                if node.width == Width::PAIR && !is_scalar && self.machine.has(v_lshl_add_u64) =>
            {
                let sources = [self.source(a), Source::word(0), self.source(b)];
                self.valu(v_lshl_add_u64, &sources)
            }
            (Op::Add | Op::Sub, &[a, b]) if node.width == Width::PAIR => {
                let a = self.halves(a);
                let b = self.halves(b);
                self.add_pairs(self.class_of(value), node.op == Op::Sub, a, b)
            }
            (Op::MulWide | Op::MulWideSigned, &[a, b]) => {
                let sources = [self.source(a), self.source(b)];
                let is_signed = node.op == Op::MulWideSigned;
                let halves = match is_scalar {
                    true => [
                        s_mul_i32,
                        if is_signed {
                            s_mul_hi_i32
                        } else {
                            s_mul_hi_u32
                        },
                    ]
                    .map(|half| self.salu(half, sources)),
                    false => [
                        v_mul_lo_u32,
                        if is_signed {
                            v_mul_hi_i32
                        } else {
                            v_mul_hi_u32
                        },
                    ]
                    .map(|half| self.valu(half, &sources)),
                };
                Source::VReg(self.collect(self.class_of(value), &halves))
            }
            (Op::SignExtend(count), &[a]) => self.bits(is_scalar, a, 0, count, true),
            (
                Op::Bits {
                    start,
                    count,
                    is_signed,
                },
                &[a],
            ) => self.bits(is_scalar, a, start, count, is_signed),
            // What is left is for the scalar unit, since `combine` has chosen the vector
            // instructions.
            (op, &[a])
                if let Some(Instructions { scalar: opcode, .. }) =
                    instructions_for(op, node.width) =>
            {
                let source = self.source(a);
                self.salu(opcode, [source])
            }
            (op, &[a, b])
                if let Some(Instructions { scalar: opcode, .. }) =
                    instructions_for(op, node.width) =>
            {
                let sources = [self.source(a), self.source(b)];
                self.salu(opcode, sources)
            }
            (op, _) => unreachable!("{op:?} belongs in no block"),
        }
    }

    fn bits(
        &mut self,
        is_scalar: bool,
        word: Value,
        start: u8,
        count: u8,
        is_signed: bool,
    ) -> Source {
        let word = self.source(word);
        let [start, count] = [start, count].map(u32::from);
        match (is_scalar, is_signed, start, count) {
            (true, true, 0, 8) => self.salu(s_sext_i32_i8, [word]),
            (true, true, 0, 16) => self.salu(s_sext_i32_i16, [word]),
            (true, ..) => self.salu(
                if is_signed { s_bfe_i32 } else { s_bfe_u32 },
                [word, Source::word(count << 16 | start)],
            ),
            _ => self.valu(
                if is_signed { v_bfe_i32 } else { v_bfe_u32 },
                &[word, Source::word(start), Source::word(count)],
            ),
        }
    }

    fn mask_logic(&mut self, op: Op, a: Value, b: Value) -> Source {
        let negated = |value| {
            self.lir
                .with_constant(value, Op::Xor)
                .filter(|&(_, truth)| truth == 1 && op != Op::Xor)
        };
        let (a, b, inverts) = match (negated(a), negated(b)) {
            (_, Some((b, _))) => (a, b, true),
            (Some((a, _)), _) => (b, a, true),
            _ => (a, b, false),
        };
        let opcode = match (op, inverts) {
            (Op::And, false) => s_and_b64,
            (Op::And, true) => s_andn2_b64,
            (Op::Or, false) => s_or_b64,
            (Op::Or, true) => s_orn2_b64,
            _ => s_xor_b64,
        };
        let sources = [self.source(a), self.source(b)];
        self.on_masks(opcode, sources)
    }

    pub(super) fn add_pairs(
        &mut self,
        class: RegClass,
        subtracts: bool,
        a: [Source; 2],
        b: [Source; 2],
    ) -> Source {
        let halves = if class == RegClass::Scalar {
            let (first, second) = if subtracts {
                (s_sub_u32, s_subb_u32)
            } else {
                (s_add_u32, s_addc_u32)
            };
            let high = self.scalar_operands(second, [a[1], b[1]]);
            [
                self.salu(first, [a[0], b[0]]),
                self.emit(Inst::new(second, &[], &[]), &high, 1),
            ]
        } else {
            let (first, second) = if subtracts {
                (v_sub_co_u32, v_subb_co_u32)
            } else {
                (v_add_co_u32, v_addc_co_u32)
            };
            let low = self.valu(first, &[a[0], b[0]]);
            let carry = self.result(1);
            [low, self.valu(second, &[a[1], b[1], carry])]
        };
        Source::VReg(self.collect(class, &halves))
    }

    fn scalar_comparison(&self, value: Value) -> Option<Opcode> {
        let node = &self.lir[value];
        let Op::Compare(predicate) = node.op else {
            return None;
        };
        match (self.lir[node.arguments[0]].width, predicate) {
            _ if node
                .arguments
                .iter()
                .any(|&argument| self.class_of(argument) == RegClass::Vector) =>
            {
                None
            }
            (Width::WORD, _) => Some(comparisons(predicate).scalar_words),
            _ if !self.machine.has(s_cmp_eq_u64) => None,
            (_, Predicate::Eq) => Some(s_cmp_eq_u64),
            (_, Predicate::Ne) => Some(s_cmp_lg_u64),
            _ => None,
        }
    }

    /// Puts a uniform truth value in SCC, or else its opposite. Says which.
    pub(super) fn set_scc(&mut self, value: Value) -> bool {
        let (value, is_direct) = self.without_negation(value);
        if let Some(opcode) = self.scalar_comparison(value) {
            let sources = [0, 1].map(|index| self.source(self.lir[value].arguments[index]));
            self.salu(opcode, sources);
        } else {
            let mask = self.source(value);
            self.on_masks(s_and_b64, [mask, self.exec()]);
        }
        is_direct
    }

    /// The truth value that this one is the opposite of and false, or else itself and true.
    pub(super) fn without_negation(&self, value: Value) -> (Value, bool) {
        self.lir
            .with_constant(value, Op::Xor)
            .map_or((value, true), |(other, truth)| (other, truth == 0))
    }
}
