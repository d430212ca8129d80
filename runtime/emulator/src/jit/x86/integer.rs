//! Values in the CPU's general registers.

use crate::jit::builder::{Builder, Regrouping};
use crate::jit::ir::{Comparison, Instruction, Kind, Node, Operand, Test, Value};
use iced_x86::Code::{self, *};
use std::ops;

/// It has 32 bits or 64, and an operation is as wide as its left side. Shifts take their amount
/// modulo that width.
#[derive(Clone, Copy)]
pub struct Integer<'a> {
    pub builder: &'a Builder,
    pub value: Value,
}

/// The instructions of an operation, each for 32 and for 64 bits.
struct Arithmetic {
    with_value: [Code; 2],
    with_immediate: [Code; 2],
    commutes: bool,
    /// The right side that changes nothing.
    identity: u64,
    /// The right side that is always the result.
    absorbing: Option<u64>,
    fold: fn(u64, u64) -> u64,
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident: $with_value:expr, $with_immediate:expr, $commutes:expr, $identity:expr, $absorbing:expr, $fold:expr;)*) => { $(
        impl<'a> ops::$trait for Integer<'a> {
            type Output = Integer<'a>;

            fn $method(self, right: Integer<'a>) -> Integer<'a> {
                self.apply(right, Arithmetic {
                    with_value: $with_value,
                    with_immediate: $with_immediate,
                    commutes: $commutes,
                    identity: $identity,
                    absorbing: $absorbing,
                    fold: $fold,
                })
            }
        }

        impl<'a> ops::$trait<u64> for Integer<'a> {
            type Output = Integer<'a>;

            fn $method(self, right: u64) -> Integer<'a> {
                ops::$trait::$method(self, self.like(right))
            }
        }
    )* };
}

arithmetic! {
    Add add: [Add_r32_rm32, Add_r64_rm64], [Add_rm32_imm32, Add_rm64_imm32], true, 0, None, u64::wrapping_add;
    Sub sub: [Sub_r32_rm32, Sub_r64_rm64], [Sub_rm32_imm32, Sub_rm64_imm32], false, 0, None, u64::wrapping_sub;
    BitAnd bitand: [And_r32_rm32, And_r64_rm64], [And_rm32_imm32, And_rm64_imm32], true, u64::MAX, Some(0), |a, b| a & b;
    BitOr bitor: [Or_r32_rm32, Or_r64_rm64], [Or_rm32_imm32, Or_rm64_imm32], true, 0, Some(u64::MAX), |a, b| a | b;
    BitXor bitxor: [Xor_r32_rm32, Xor_r64_rm64], [Xor_rm32_imm32, Xor_rm64_imm32], true, 0, None, |a, b| a ^ b;
}

impl<'a> ops::Not for Integer<'a> {
    type Output = Integer<'a>;

    fn not(self) -> Integer<'a> {
        self ^ u64::MAX
    }
}

impl<'a> ops::Shl<u32> for Integer<'a> {
    type Output = Integer<'a>;

    fn shl(self, by: u32) -> Integer<'a> {
        self.shift_left(self.like(by.into()))
    }
}

impl<'a> ops::Shr<u32> for Integer<'a> {
    type Output = Integer<'a>;

    fn shr(self, by: u32) -> Integer<'a> {
        self.shift_right(self.like(by.into()))
    }
}

impl Builder {
    pub fn integer(&self, value: Value) -> Integer<'_> {
        Integer {
            builder: self,
            value,
        }
    }

    /// The low bits of `value`.
    pub fn constant(&self, kind: Kind, value: u64) -> Integer<'_> {
        self.integer(self.pure(kind, Node::Integer(value & all_ones(kind))))
    }

    /// The field at this offset in the context.
    pub fn context(&self, offset: usize) -> Integer<'_> {
        self.integer(self.pure(Kind::B64, Node::Context(offset)))
    }

    /// 1 if the test holds, and otherwise 0.
    pub fn flag(&self, test: Test) -> Integer<'_> {
        match self.verdict(test) {
            Some(holds) => self.constant(Kind::B32, if holds { 1 } else { 0 }),
            None => self.integer(self.pure(Kind::B32, Node::Flag(test))),
        }
    }

    /// Whether the test holds, if that is known.
    pub fn verdict(&self, test: Test) -> Option<bool> {
        let left = self.integer(test.left);
        let right = match test.right {
            Operand::Immediate32(right) => i64::from(right) as u64 & all_ones(test.left.kind),
            _ => return None,
        };
        let holds = match test.comparison {
            Comparison::Equal => left.as_constant()? == right,
            _ => return None,
        };
        Some(holds != test.is_negated)
    }

    /// Orders this thread's accesses for the others.
    pub fn fence(&self) {
        self.push(Node::Effect(Instruction::new(Mfence, [])));
    }
}

fn all_ones(kind: Kind) -> u64 {
    u64::MAX >> (64 - 8 * kind.bytes())
}

impl<'a> Integer<'a> {
    pub fn bits(self) -> u32 {
        8 * self.value.kind.bytes() as u32
    }

    /// A constant of the same width.
    pub fn like(self, value: u64) -> Integer<'a> {
        self.builder.constant(self.value.kind, value)
    }

    pub fn as_constant(self) -> Option<u64> {
        self.builder.inspect(self.value, |node| match *node {
            Node::Integer(value) => Some(value),
            _ => None,
        })
    }

    fn by_width(self, [narrow, wide]: [Code; 2]) -> Code {
        if self.bits() == 64 { wide } else { narrow }
    }

    fn operand(self) -> Operand {
        Operand::Value(self.value)
    }

    /// As the right side of an operation on `left`.
    fn operand_for(self, left: Integer) -> Operand {
        match self.as_constant() {
            Some(value) if left.bits() == 32 || i32::try_from(value as i64).is_ok() => {
                Operand::Immediate32(value as i32)
            }
            _ => Operand::Value(self.value.seen_as(left.value.kind)),
        }
    }

    fn compute(self, instruction: Instruction) -> Integer<'a> {
        let builder = self.builder;
        builder.integer(builder.compute(self.value.kind, instruction))
    }

    fn apply(self, right: Integer<'a>, arithmetic: Arithmetic) -> Integer<'a> {
        let cut = |value: u64| value & all_ones(self.value.kind);
        match (self.as_constant(), right.as_constant()) {
            (Some(left), Some(right)) => self.like((arithmetic.fold)(left, right)),
            (_, Some(right)) if right == cut(arithmetic.identity) => self,
            (_, Some(right)) if Some(right) == arithmetic.absorbing.map(cut) => self.like(right),
            (Some(_), None) if arithmetic.commutes && self.bits() == right.bits() => {
                right.apply(self, arithmetic)
            }
            _ => {
                let right = right.operand_for(self);
                let instruction =
                    |codes| Instruction::new(self.by_width(codes), [self.operand(), right]);
                self.compute(match right {
                    Operand::Immediate32(_) => instruction(arithmetic.with_immediate).destructive(),
                    _ => instruction(arithmetic.with_value)
                        .destructive()
                        .in_memory(1)
                        .commuting(arithmetic.commutes),
                })
            }
        }
    }

    pub fn times(self, right: Integer<'a>) -> Integer<'a> {
        let code = self.by_width([Imul_r32_rm32, Imul_r64_rm64]);
        let right = Operand::Value(right.value.seen_as(self.value.kind));
        let product = Instruction::new(code, [self.operand(), right]);
        self.compute(product.destructive().in_memory(1).commuting(true))
    }

    fn shift(self, by: Integer, by_constant: [Code; 2], by_value: [Code; 2]) -> Integer<'a> {
        match by.as_constant().map(|by| by as u32 % self.bits()) {
            Some(0) => self,
            Some(by) => {
                let operands = [self.operand(), Operand::Immediate8(by as u8)];
                self.compute(Instruction::new(self.by_width(by_constant), operands).destructive())
            }
            None => {
                let by = Operand::Value(by.value.seen_as(self.value.kind));
                let operands = [self.operand(), by];
                self.compute(Instruction::new(self.by_width(by_value), operands).in_memory(0))
            }
        }
    }

    pub fn shift_left(self, by: Integer) -> Integer<'a> {
        let by_value = [VEX_Shlx_r32_rm32_r32, VEX_Shlx_r64_rm64_r64];
        self.shift(by, [Shl_rm32_imm8, Shl_rm64_imm8], by_value)
    }

    pub fn shift_right(self, by: Integer) -> Integer<'a> {
        let by_value = [VEX_Shrx_r32_rm32_r32, VEX_Shrx_r64_rm64_r64];
        self.shift(by, [Shr_rm32_imm8, Shr_rm64_imm8], by_value)
    }

    pub fn shift_right_signed(self, by: Integer) -> Integer<'a> {
        let by_value = [VEX_Sarx_r32_rm32_r32, VEX_Sarx_r64_rm64_r64];
        self.shift(by, [Sar_rm32_imm8, Sar_rm64_imm8], by_value)
    }

    fn unary(self, codes: [Code; 2]) -> Integer<'a> {
        self.compute(Instruction::new(self.by_width(codes), [self.operand()]).in_memory(0))
    }

    pub fn count_ones(self) -> Integer<'a> {
        self.unary([Popcnt_r32_rm32, Popcnt_r64_rm64])
    }

    pub fn trailing_zeros(self) -> Integer<'a> {
        self.unary([Tzcnt_r32_rm32, Tzcnt_r64_rm64])
    }

    /// With zeros above.
    pub fn wide(self) -> Integer<'a> {
        self.builder.integer(self.value.seen_as(Kind::B64))
    }

    pub fn wide_signed(self) -> Integer<'a> {
        let extension = Instruction::new(Movsxd_r64_rm32, [self.operand()]);
        self.wide().compute(extension.in_memory(0))
    }

    pub fn low(self) -> Integer<'a> {
        self.split()[0]
    }

    /// The low and the high word.
    pub fn split(self) -> [Integer<'a>; 2] {
        let builder = self.builder;
        if let Some(value) = self.as_constant() {
            return [value, value >> 32].map(|word| builder.constant(Kind::B32, word));
        }
        let whole = self.wide();
        let words = builder.regroup(Regrouping::Split, [whole.value; 2], || {
            [whole, whole >> 32].map(|word| {
                let word = Operand::Value(word.value.seen_as(Kind::B32));
                builder.compute(Kind::B32, Instruction::new(Mov_r32_rm32, [word]))
            })
        });
        words.map(|word| builder.integer(word))
    }

    pub fn join([low, high]: [Integer<'a>; 2]) -> Integer<'a> {
        let builder = low.builder;
        if let Some(high) = high.as_constant() {
            return low.wide() | high << 32;
        }
        let [whole, _] = builder.regroup(Regrouping::Join, [low.value, high.value], || {
            [(high.wide() << 32 | low.wide()).value; 2]
        });
        builder.integer(whole)
    }

    pub fn is(self, comparison: Comparison, right: Integer) -> Test {
        let right = right.operand_for(self);
        Test {
            code: self.by_width(match right {
                Operand::Immediate32(_) => [Cmp_rm32_imm32, Cmp_rm64_imm32],
                _ => [Cmp_r32_rm32, Cmp_r64_rm64],
            }),
            left: self.value,
            right,
            comparison,
            is_negated: false,
        }
    }

    pub fn equals(self, constant: u64) -> Test {
        self.is(Comparison::Equal, self.like(constant))
    }

    /// Whether it is not 0.
    pub fn is_set(self) -> Test {
        let known = self.builder.inspect(self.value, |node| match *node {
            Node::Flag(test) => Some(test),
            _ => None,
        });
        known.unwrap_or_else(|| !self.equals(0))
    }

    /// Itself if the test holds, and else `otherwise`.
    pub fn provided(self, test: Test, otherwise: Integer<'a>) -> Integer<'a> {
        let code = self.by_width([Cmovne_r32_rm32, Cmovne_r64_rm64]);
        self.compute(Instruction {
            test: Some(!self.builder.flag(test).equals(0)),
            ..Instruction::new(code, [otherwise.operand(), self.operand()]).destructive()
        })
    }

    /// The host's memory at this address plus `offset`.
    pub fn at(self, offset: i32) -> Operand {
        Operand::Memory {
            base: self.value,
            offset,
        }
    }

    pub fn load(self, kind: Kind, offset: i32) -> Integer<'a> {
        let code = match kind {
            Kind::B64 => Mov_r64_rm64,
            _ => Mov_r32_rm32,
        };
        let load = Node::Compute(Instruction::new(code, [self.at(offset)]));
        self.builder.integer(self.builder.fresh(kind, load))
    }

    /// Any address will do.
    pub fn prefetch(self, offset: i32) {
        let hint = Instruction::new(Prefetcht0_m8, [self.at(offset)]);
        self.builder.push(Node::Effect(hint));
    }
}
