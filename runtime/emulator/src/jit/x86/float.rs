//! The lanes of a chunk, taken as f32 or f64. All arithmetic rounds to nearest.

use super::mask::Mask;
use super::vector::{Codes, Pick, Vector};
use crate::jit::ir::{Extension, Instruction, Operand};
use iced_x86::Code::*;
use std::ops;

#[derive(Clone, Copy)]
pub struct Floats<'a>(pub Vector<'a>);

/// In the order of [`Vector::join`].
#[derive(Clone, Copy)]
pub struct Doubles<'a>([Vector<'a>; 2]);

/// Its number is the instruction's.
#[derive(Clone, Copy)]
pub enum FloatRelation {
    Equal = 0x00,
    Unordered = 0x03,
    Ordered = 0x07,
    LessOrGreater = 0x0c,
    Less = 0x11,
    LessOrEqual = 0x12,
}

/// Its number is the instruction's.
#[derive(Clone, Copy)]
pub enum Rounding {
    Nearest = 8,
    Down = 9,
    Up = 10,
    TowardZero = 11,
}

macro_rules! operators {
    ($($trait:ident $method:ident $commutes:literal: $single:expr, $double:expr;)*) => { $(
        impl<'a> ops::$trait for Floats<'a> {
            type Output = Floats<'a>;

            fn $method(self, right: Floats<'a>) -> Floats<'a> {
                Floats(self.0.binary($single, right.0, $commutes))
            }
        }

        impl<'a> ops::$trait for Doubles<'a> {
            type Output = Doubles<'a>;

            fn $method(self, right: Doubles<'a>) -> Doubles<'a> {
                Doubles([0, 1].map(|half| self.0[half].binary($double, right.0[half], $commutes)))
            }
        }
    )* };
}

operators! {
    Add add true:
        [VEX_Vaddps_ymm_ymm_ymmm256, EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vaddpd_ymm_ymm_ymmm256, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er];
    Sub sub false:
        [VEX_Vsubps_ymm_ymm_ymmm256, EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vsubpd_ymm_ymm_ymmm256, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er];
    Mul mul true:
        [VEX_Vmulps_ymm_ymm_ymmm256, EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vmulpd_ymm_ymm_ymmm256, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er];
    Div div false:
        [VEX_Vdivps_ymm_ymm_ymmm256, EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vdivpd_ymm_ymm_ymmm256, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er];
}

fn fused<'a>(codes: Codes, [a, b, addend]: [Vector<'a>; 3]) -> Vector<'a> {
    let instruction = addend.instruction(codes, [a.operand(), b.operand()]);
    a.compute(instruction.destructive().in_memory(2).commuting(true))
}

fn rounded(codes: Codes, vector: Vector, rounding: Rounding) -> Vector {
    let instruction = vector.instruction(codes, [Operand::Immediate8(rounding as u8)]);
    vector.compute(instruction.in_memory(0))
}

fn compared<'a>(codes: Codes, [left, right]: [Vector<'a>; 2], relation: FloatRelation) -> Mask<'a> {
    let others = [right.operand(), Operand::Immediate8(relation as u8)];
    left.builder
        .mask(left.instruction(codes, others).in_memory(1))
}

impl<'a> Floats<'a> {
    pub fn like(self, value: f32) -> Floats<'a> {
        Floats(self.0.like(value.to_bits()))
    }

    pub fn mul_add(self, factor: Floats<'a>, addend: Floats<'a>) -> Floats<'a> {
        let codes = [
            VEX_Vfmadd231ps_ymm_ymm_ymmm256,
            EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er,
        ];
        Floats(fused(codes, [self.0, factor.0, addend.0]))
    }

    pub fn sqrt(self) -> Floats<'a> {
        Floats(
            self.0
                .unary([VEX_Vsqrtps_ymm_ymmm256, EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er]),
        )
    }

    pub fn round(self, rounding: Rounding) -> Floats<'a> {
        let codes = [
            VEX_Vroundps_ymm_ymmm256_imm8,
            EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae,
        ];
        Floats(rounded(codes, self.0, rounding))
    }

    /// It gives `other` if either is NaN, or both are zeros.
    pub fn min_or(self, other: Floats<'a>) -> Floats<'a> {
        let codes = [
            VEX_Vminps_ymm_ymm_ymmm256,
            EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae,
        ];
        Floats(self.0.binary(codes, other.0, false))
    }

    /// Likewise.
    pub fn max_or(self, other: Floats<'a>) -> Floats<'a> {
        let codes = [
            VEX_Vmaxps_ymm_ymm_ymmm256,
            EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae,
        ];
        Floats(self.0.binary(codes, other.0, false))
    }

    pub fn is(self, relation: FloatRelation, right: Floats<'a>) -> Mask<'a> {
        let codes = [
            VEX_Vcmpps_ymm_ymm_ymmm256_imm8,
            EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae,
        ];
        compared(codes, [self.0, right.0], relation)
    }

    pub fn from_signed(integers: Vector<'a>) -> Floats<'a> {
        Floats(integers.unary([
            VEX_Vcvtdq2ps_ymm_ymmm256,
            EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er,
        ]))
    }

    pub fn from_unsigned(integers: Vector<'a>) -> Floats<'a> {
        if integers.extension() == Extension::Avx512 {
            return Floats(integers.unary([EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er; 2]));
        }
        let [high, low] = [integers >> 16, integers & 0xffff].map(Floats::from_signed);
        high.mul_add(high.like(65536.0), low)
    }

    /// Towards zero. What does not fit an i32, or is NaN, becomes the least one.
    pub fn truncated(self) -> Vector<'a> {
        self.0.unary([
            VEX_Vcvttps2dq_ymm_ymmm256,
            EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae,
        ])
    }

    /// From the f16 in the low half of each word. It makes a signalling NaN quiet.
    pub fn from_halves(words: Vector<'a>) -> Floats<'a> {
        let codes = [
            VEX_Vcvtph2ps_ymm_xmmm128,
            EVEX_Vcvtph2ps_zmm_k1z_ymmm256_sae,
        ];
        Floats(words.packed(2).unary(codes))
    }

    /// An f16 in the low half of each word.
    pub fn to_halves(self) -> Vector<'a> {
        const NEAREST: Operand = Operand::Immediate8(0);
        let narrow = [
            VEX_Vcvtps2ph_xmmm128_ymm_imm8,
            EVEX_Vcvtps2ph_ymmm256_k1z_zmm_imm8_sae,
        ];
        let packed = self.0.compute_half(self.0.instruction(narrow, [NEAREST]));
        packed.unary([VEX_Vpmovzxwd_ymm_xmmm128, EVEX_Vpmovzxwd_zmm_k1z_ymmm256])
    }

    pub fn to_doubles(self) -> Doubles<'a> {
        let codes = [
            VEX_Vcvtps2pd_ymm_xmmm128,
            EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae,
        ];
        Doubles::converted(self.0, codes)
    }
}

impl<'a> Vector<'a> {
    /// A result that fills the lower half.
    fn compute_half(self, instruction: Instruction) -> Vector<'a> {
        let builder = self.builder;
        builder.vector(builder.compute(self.half_kind(), instruction))
    }
}

impl<'a> Doubles<'a> {
    /// From low and high words.
    pub fn of(words: [Vector<'a>; 2]) -> Doubles<'a> {
        match words.map(Vector::as_constant) {
            [Some(low), Some(high)] => {
                Doubles([words[0].builder.table(|word| [low, high][word % 2]); 2])
            }
            _ => Doubles(Vector::join(words)),
        }
    }

    pub fn words(self) -> [Vector<'a>; 2] {
        Vector::split(self.0)
    }

    pub fn like(self, value: f64) -> Doubles<'a> {
        let bits = value.to_bits();
        Doubles::of([bits, bits >> 32].map(|word| self.0[0].like(word as u32)))
    }

    /// `bits & keep ^ flip`.
    pub fn with_bits(self, keep: u64, flip: u64) -> Doubles<'a> {
        let [keep, flip] = [keep, flip].map(|bits| self.like(f64::from_bits(bits)).0[0]);
        Doubles(self.0.map(|half| half & keep ^ flip))
    }

    pub fn mul_add(self, factor: Doubles<'a>, addend: Doubles<'a>) -> Doubles<'a> {
        let codes = [
            VEX_Vfmadd231pd_ymm_ymm_ymmm256,
            EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er,
        ];
        Doubles([0, 1].map(|half| fused(codes, [self, factor, addend].map(|one| one.0[half]))))
    }

    pub fn sqrt(self) -> Doubles<'a> {
        let codes = [VEX_Vsqrtpd_ymm_ymmm256, EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er];
        Doubles(self.0.map(|half| half.unary(codes)))
    }

    pub fn round(self, rounding: Rounding) -> Doubles<'a> {
        let codes = [
            VEX_Vroundpd_ymm_ymmm256_imm8,
            EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae,
        ];
        Doubles(self.0.map(|half| rounded(codes, half, rounding)))
    }

    pub fn is(self, relation: FloatRelation, right: Doubles<'a>) -> Mask<'a> {
        let codes = [
            VEX_Vcmppd_ymm_ymm_ymmm256_imm8,
            EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae,
        ];
        let halves = [0, 1].map(|half| {
            let left = self.0[half];
            let mask = compared(codes, [left, right.0[half]], relation);
            match left.extension() {
                Extension::Avx2 => left.builder.vector(mask.value),
                Extension::Avx512 => {
                    left.compute(Instruction::new(EVEX_Vpmovm2q_zmm_kr, [mask.operand()]))
                }
            }
        });
        Vector::split(halves)[0].as_mask()
    }

    fn converted(words: Vector<'a>, codes: Codes) -> Doubles<'a> {
        let builder = words.builder;
        Doubles([0, 1].map(|half| {
            let lanes = builder.table(|index| (index / 2 * 4 + 2 * half + index % 2) as u32);
            words.permute(lanes).seen_as(words.half_kind()).unary(codes)
        }))
    }

    pub fn from_signed(integers: Vector<'a>) -> Doubles<'a> {
        let codes = [
            VEX_Vcvtdq2pd_ymm_xmmm128,
            EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er,
        ];
        Doubles::converted(integers, codes)
    }

    pub fn to_floats(self) -> Floats<'a> {
        let codes = [
            VEX_Vcvtpd2ps_xmm_ymmm256,
            EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er,
        ];
        let halves = self.0.map(|half| {
            let narrowed = half.compute_half(half.instruction(codes, []).in_memory(0));
            narrowed.seen_as(half.value.kind)
        });
        Floats(halves[0].builder.shuffle(&halves, |lane| {
            Some(Pick {
                source: lane / 2 % 2,
                element: lane / 4 * 2 + lane % 2,
            })
        }))
    }
}
