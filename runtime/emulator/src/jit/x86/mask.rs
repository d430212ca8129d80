//! A truth value for each lane of a chunk: a bit of a mask register in AVX-512, and a word of all
//! ones or zeros in AVX2.

use super::integer::Integer;
use super::vector::{Codes, Vector};
use crate::jit::builder::Builder;
use crate::jit::ir::{Comparison, Extension, Instruction, Kind, Operand, Test, Value};
use iced_x86::Code::{self, *};
use std::ops;

#[derive(Clone, Copy)]
pub struct Mask<'a> {
    pub builder: &'a Builder,
    pub value: Value,
}

impl Builder {
    pub(super) fn mask(&self, instruction: Instruction) -> Mask<'_> {
        let kind = self.extension.choose([Kind::Ymm, Kind::Mask]);
        Mask {
            builder: self,
            value: self.compute(kind, instruction),
        }
    }

    /// A constant.
    pub fn lanes_where(&self, holds: impl Fn(usize) -> bool) -> Mask<'_> {
        if self.extension == Extension::Avx2 {
            return self
                .table(|lane| u32::from(holds(lane)).wrapping_neg())
                .as_mask();
        }
        let lanes = (0..self.extension.lanes()).filter(|&lane| holds(lane));
        let bits = self.constant(Kind::B32, lanes.map(|lane| 1 << lane).sum());
        bits.lanes(0)
    }
}

impl<'a> Integer<'a> {
    /// The chunk with this number among the 32 lanes that have a bit each in the word.
    pub fn lanes(self, chunk: usize) -> Mask<'a> {
        let builder = self.builder;
        let first = chunk * builder.extension.lanes();
        if builder.extension == Extension::Avx2 {
            let bits = builder.table(|lane| 1 << (first + lane));
            return (self.splat() & bits).equals(bits);
        }
        let all = builder.mask(Instruction::new(
            VEX_Kmovd_kr_r32,
            [Operand::Value(self.value)],
        ));
        if first == 0 {
            return all;
        }
        let operands = [all.operand(), Operand::Immediate8(first as u8)];
        builder.mask(Instruction::new(VEX_Kshiftrd_kr_kr_imm8, operands))
    }
}

impl<'a> Vector<'a> {
    /// Of words that are all ones or zeros.
    pub(super) fn as_mask(self) -> Mask<'a> {
        let Vector { builder, value } = self;
        match builder.extension {
            Extension::Avx2 => Mask { builder, value },
            Extension::Avx512 => {
                builder.mask(Instruction::new(EVEX_Vpmovd2m_kr_zmm, [self.operand()]))
            }
        }
    }

    fn compare(self, codes: Codes, right: Vector<'a>, commutes: bool) -> Mask<'a> {
        let comparison = self.instruction(codes, [right.operand()]);
        self.builder
            .mask(comparison.in_memory(1).commuting(commutes))
    }

    pub fn equals(self, right: Vector<'a>) -> Mask<'a> {
        let codes = [
            VEX_Vpcmpeqd_ymm_ymm_ymmm256,
            EVEX_Vpcmpeqd_kr_k1_zmm_zmmm512b32,
        ];
        self.compare(codes, right, true)
    }

    /// As signed numbers.
    pub fn is_less(self, right: Vector<'a>) -> Mask<'a> {
        let greater = [
            VEX_Vpcmpgtd_ymm_ymm_ymmm256,
            EVEX_Vpcmpgtd_kr_k1_zmm_zmmm512b32,
        ];
        right.compare(greater, self, false)
    }

    /// As unsigned numbers.
    pub fn is_below(self, right: Vector<'a>) -> Mask<'a> {
        const SIGN: u32 = 1 << 31;
        const LESS: Operand = Operand::Immediate8(1);
        if self.extension() == Extension::Avx2 {
            return (self ^ SIGN).is_less(right ^ SIGN);
        }
        let operands = [self.operand(), right.operand(), LESS];
        let comparison = Instruction::new(EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8, operands);
        self.builder.mask(comparison.in_memory(1))
    }

    /// Whether every lane is 0.
    pub fn is_zero(self) -> Test {
        if self.extension() == Extension::Avx2 {
            return is_zero(VEX_Vptest_ymm_ymmm256, self.value);
        }
        let nonzero = Instruction::new(EVEX_Vptestmd_kr_k1_zmm_zmmm512b32, [self.operand(); 2]);
        self.builder.mask(nonzero).is_empty()
    }

    /// Plus 1 in these lanes.
    pub fn incremented(self, lanes: Mask<'a>) -> Vector<'a> {
        match self.extension() {
            Extension::Avx2 => self - lanes.as_vector(),
            Extension::Avx512 => self.add_in(lanes, 1),
        }
    }

    pub fn decremented(self, lanes: Mask<'a>) -> Vector<'a> {
        match self.extension() {
            Extension::Avx2 => self + lanes.as_vector(),
            Extension::Avx512 => self.add_in(lanes, u32::MAX),
        }
    }

    fn add_in(self, lanes: Mask, constant: u32) -> Vector<'a> {
        let operands = [self, self, self.like(constant)].map(Vector::operand);
        let sum = Instruction::new(EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32, operands);
        self.compute(sum.destructive().in_memory(2).masked(lanes.value))
    }
}

fn is_zero(code: Code, value: Value) -> Test {
    Test {
        code,
        left: value,
        right: Operand::Value(value),
        comparison: Comparison::Equal,
        is_negated: false,
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident: $code:expr;)*) => { $(
        impl<'a> ops::$trait for Mask<'a> {
            type Output = Mask<'a>;

            fn $method(self, right: Mask<'a>) -> Mask<'a> {
                let builder = self.builder;
                match builder.extension {
                    Extension::Avx2 => ops::$trait::$method(self.as_vector(), right.as_vector()).as_mask(),
                    Extension::Avx512 => builder.mask(Instruction::new($code, [self.operand(), right.operand()])),
                }
            }
        }
    )* };
}

operators! {
    BitAnd bitand: VEX_Kandw_kr_kr_kr;
    BitOr bitor: VEX_Korw_kr_kr_kr;
}

impl<'a> ops::Not for Mask<'a> {
    type Output = Mask<'a>;

    fn not(self) -> Mask<'a> {
        let builder = self.builder;
        match builder.extension {
            Extension::Avx2 => (!self.as_vector()).as_mask(),
            Extension::Avx512 => builder.mask(Instruction::new(VEX_Knotw_kr_kr, [self.operand()])),
        }
    }
}

impl<'a> Mask<'a> {
    pub(super) fn operand(self) -> Operand {
        Operand::Value(self.value)
    }

    /// Only in AVX2.
    fn as_vector(self) -> Vector<'a> {
        self.builder.vector(self.value)
    }

    /// `chosen` in its lanes, and `otherwise` in the rest.
    pub fn select(self, chosen: Vector<'a>, otherwise: Vector<'a>) -> Vector<'a> {
        let [chosen_operand, other] = [chosen, otherwise].map(Vector::operand);
        let blend = match self.builder.extension {
            _ if chosen.value == otherwise.value => return chosen,
            Extension::Avx2 => {
                let operands = [other, chosen_operand, self.operand()];
                Instruction::new(VEX_Vblendvps_ymm_ymm_ymmm256_ymm, operands)
            }
            Extension::Avx512 => {
                let code = EVEX_Vpblendmd_zmm_k1z_zmm_zmmm512b32;
                Instruction::new(code, [other, chosen_operand]).masked(self.value)
            }
        };
        chosen.compute(blend.in_memory(1))
    }

    pub fn is_empty(self) -> Test {
        let codes = [VEX_Vptest_ymm_ymmm256, VEX_Kortestw_kr_kr];
        is_zero(self.builder.extension.choose(codes), self.value)
    }

    /// A bit for each lane of as many chunks as have 32 lanes.
    pub fn word(chunks: &[Mask<'a>]) -> Integer<'a> {
        let builder = chunks[0].builder;
        let bits = |code: Code, mask: Mask| {
            builder.integer(builder.compute(Kind::B32, Instruction::new(code, [mask.operand()])))
        };
        if let [low, high] = *chunks {
            let both = Instruction::new(VEX_Kunpckwd_kr_kr_kr, [high.operand(), low.operand()]);
            return bits(VEX_Kmovd_r32_kr, builder.mask(both));
        }
        let shifts = (0..).step_by(builder.extension.lanes());
        let parts = chunks.iter().zip(shifts);
        parts.fold(builder.constant(Kind::B32, 0), |word, (&chunk, shift)| {
            word | bits(VEX_Vmovmskps_r32_ymm, chunk) << shift
        })
    }
}
