//! A word for each lane of a chunk, taken as an integer.

use super::integer::Integer;
use super::mask::Mask;
use crate::jit::builder::{Builder, Regrouping};
use crate::jit::ir::{Extension, Instruction, Kind, MOST_WORDS, Node, Operand, Value};
use iced_x86::Code::{self, *};
use std::ops;

#[derive(Clone, Copy)]
pub struct Vector<'a> {
    pub builder: &'a Builder,
    pub value: Value,
}

/// Where an element of a shuffle comes from.
#[derive(Clone, Copy, PartialEq)]
pub struct Pick {
    pub source: usize,
    pub element: usize,
}

/// An instruction in AVX2, and in AVX-512.
pub type Codes = [Code; 2];

macro_rules! operators {
    ($($trait:ident $method:ident: $codes:expr, $commutes:expr, $identity:pat, $fold:expr;)*) => { $(
        impl<'a> ops::$trait for Vector<'a> {
            type Output = Vector<'a>;

            fn $method(self, right: Vector<'a>) -> Vector<'a> {
                match (self.as_constant(), right.as_constant()) {
                    (Some(left), Some(right)) => self.like($fold(left, right)),
                    (_, Some($identity)) => self,
                    (Some($identity), _) if $commutes => right,
                    _ => self.binary($codes, right, $commutes),
                }
            }
        }

        impl<'a> ops::$trait<u32> for Vector<'a> {
            type Output = Vector<'a>;

            fn $method(self, right: u32) -> Vector<'a> {
                ops::$trait::$method(self, self.like(right))
            }
        }
    )* };
}

operators! {
    Add add: [VEX_Vpaddd_ymm_ymm_ymmm256, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32], true, 0, u32::wrapping_add;
    Sub sub: [VEX_Vpsubd_ymm_ymm_ymmm256, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32], false, 0, u32::wrapping_sub;
    Mul mul: [VEX_Vpmulld_ymm_ymm_ymmm256, EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32], true, 1, u32::wrapping_mul;
    BitAnd bitand: [VEX_Vpand_ymm_ymm_ymmm256, EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32], true, u32::MAX, |a, b| a & b;
    BitOr bitor: [VEX_Vpor_ymm_ymm_ymmm256, EVEX_Vpord_zmm_k1z_zmm_zmmm512b32], true, 0, |a, b| a | b;
    BitXor bitxor: [VEX_Vpxor_ymm_ymm_ymmm256, EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32], true, 0, |a, b| a ^ b;
}

macro_rules! commutative {
    ($($method:ident: $codes:expr;)*) => {
        impl<'a> Vector<'a> { $(
            pub fn $method(self, right: Vector<'a>) -> Vector<'a> {
                self.binary($codes, right, true)
            }
        )* }
    };
}

commutative! {
    min_signed: [VEX_Vpminsd_ymm_ymm_ymmm256, EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32];
    max_signed: [VEX_Vpmaxsd_ymm_ymm_ymmm256, EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32];
    min: [VEX_Vpminud_ymm_ymm_ymmm256, EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32];
    max: [VEX_Vpmaxud_ymm_ymm_ymmm256, EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32];
}

impl<'a> ops::Not for Vector<'a> {
    type Output = Vector<'a>;

    fn not(self) -> Vector<'a> {
        self ^ u32::MAX
    }
}

impl<'a> ops::Shl<u32> for Vector<'a> {
    type Output = Vector<'a>;

    fn shl(self, by: u32) -> Vector<'a> {
        self.shift_left(self.like(by))
    }
}

impl<'a> ops::Shr<u32> for Vector<'a> {
    type Output = Vector<'a>;

    fn shr(self, by: u32) -> Vector<'a> {
        self.shift_right(self.like(by))
    }
}

impl Builder {
    pub fn vector(&self, value: Value) -> Vector<'_> {
        Vector {
            builder: self,
            value,
        }
    }

    /// A constant with a word for each lane of a chunk.
    pub fn table(&self, word: impl Fn(usize) -> u32) -> Vector<'_> {
        let lanes = self.extension.lanes();
        let words: [u32; MOST_WORDS] = std::array::from_fn(|lane| word(lane % lanes));
        self.vector(self.pure(self.extension.kind(), Node::Vector(words)))
    }

    /// Each element is the one that `pick` names, or anything if that is `None`.
    pub fn shuffle<'a>(
        &'a self,
        sources: &[Vector<'a>],
        pick: impl Fn(usize) -> Option<Pick>,
    ) -> Vector<'a> {
        let lanes = self.extension.lanes();
        let is_picked = |&source: &usize| {
            (0..lanes).any(|lane| pick(lane).is_some_and(|pick| pick.source == source))
        };
        let picked = Vec::from_iter((0..sources.len()).filter(is_picked));
        // AVX-512 takes from two vectors at once.
        let parts = picked.chunks(self.extension.choose([1, 2])).map(|part| {
            let index = |lane: usize| {
                let Pick { source, element } = pick(lane)?;
                Some(part.iter().position(|&known| known == source)? * lanes + element)
            };
            let indices = self.table(|lane| index(lane).unwrap_or(lane) as u32);
            let is_in_place = (0..lanes).all(|lane| index(lane).is_none_or(|index| index == lane));
            let first = sources[part[0]];
            let gathered = match *part {
                [_, second] => {
                    let operands = [first, indices, sources[second]].map(Vector::operand);
                    let both = Instruction::new(EVEX_Vpermt2d_zmm_k1z_zmm_zmmm512b32, operands);
                    first.compute(both.destructive().in_memory(2))
                }
                _ if is_in_place => first,
                _ => first.permute(indices),
            };
            (gathered, self.lanes_where(|lane| index(lane).is_some()))
        });
        let merged = parts.reduce(|(old, _), (new, lanes)| (lanes.select(new, old), lanes));
        merged.map_or_else(|| self.table(|_| 0), |(vector, _)| vector)
    }
}

impl<'a> Integer<'a> {
    /// Its low word in every lane.
    pub fn splat(self) -> Vector<'a> {
        let builder = self.builder;
        if let Some(value) = self.as_constant() {
            return builder.table(|_| value as u32);
        }
        let word = [Operand::Value(self.value.seen_as(Kind::B32))];
        let compute =
            |kind, code| builder.vector(builder.compute(kind, Instruction::new(code, word)));
        match builder.extension {
            Extension::Avx2 => compute(Kind::Xmm, VEX_Vmovd_xmm_rm32).splat_first(),
            Extension::Avx512 => compute(Kind::Zmm, EVEX_Vpbroadcastd_zmm_k1z_r32),
        }
    }

    fn load_with(self, codes: Codes, offset: i32) -> Vector<'a> {
        let builder = self.builder;
        let load = Instruction::new(builder.extension.choose(codes), [self.at(offset)]);
        builder.vector(builder.fresh(builder.extension.kind(), Node::Compute(load)))
    }

    pub fn load_vector(self, offset: i32) -> Vector<'a> {
        self.load_with(
            [VEX_Vmovdqu_ymm_ymmm256, EVEX_Vmovdqu32_zmm_k1z_zmmm512],
            offset,
        )
    }

    /// One word for all lanes.
    pub fn load_splat(self, offset: i32) -> Vector<'a> {
        self.load_with(BROADCAST, offset)
    }
}

const BROADCAST: Codes = [
    VEX_Vpbroadcastd_ymm_xmmm32,
    EVEX_Vpbroadcastd_zmm_k1z_xmmm32,
];

impl<'a> Vector<'a> {
    /// The same constant in every lane.
    pub fn like(self, word: u32) -> Vector<'a> {
        self.builder.table(|_| word)
    }

    /// If it is the same in every lane.
    pub fn as_constant(self) -> Option<u32> {
        self.builder.inspect(self.value, |node| match node {
            Node::Vector([first, rest @ ..]) if rest.iter().all(|word| word == first) => {
                Some(*first)
            }
            _ => None,
        })
    }

    pub(super) fn extension(self) -> Extension {
        self.builder.extension
    }

    pub(super) fn operand(self) -> Operand {
        Operand::Value(self.value)
    }

    /// The kind of its lower half.
    pub(super) fn half_kind(self) -> Kind {
        self.extension().choose([Kind::Xmm, Kind::Ymm])
    }

    pub(super) fn seen_as(self, kind: Kind) -> Vector<'a> {
        self.builder.vector(self.value.seen_as(kind))
    }

    pub(super) fn compute(self, instruction: Instruction) -> Vector<'a> {
        let builder = self.builder;
        builder.vector(builder.compute(self.extension().kind(), instruction))
    }

    pub(super) fn instruction(
        self,
        codes: Codes,
        others: impl IntoIterator<Item = Operand>,
    ) -> Instruction {
        let operands = [self.operand()].into_iter().chain(others);
        Instruction::new(self.extension().choose(codes), operands)
    }

    pub(super) fn unary(self, codes: Codes) -> Vector<'a> {
        self.compute(self.instruction(codes, []).in_memory(0))
    }

    pub(super) fn binary(self, codes: Codes, right: Vector<'a>, commutes: bool) -> Vector<'a> {
        let instruction = self.instruction(codes, [right.operand()]);
        self.compute(instruction.in_memory(1).commuting(commutes))
    }

    fn shift(self, by: Vector<'a>, by_constant: Codes, by_lane: Codes) -> Vector<'a> {
        match by.as_constant().map(|by| by % 32) {
            Some(0) => self,
            _ if self.as_constant() == Some(0) => self,
            Some(by) => {
                self.compute(self.instruction(by_constant, [Operand::Immediate8(by as u8)]))
            }
            None => self.binary(by_lane, by & 31, false),
        }
    }

    /// Shifts take their amount modulo 32.
    pub fn shift_left(self, by: Vector<'a>) -> Vector<'a> {
        if let Some((word, by)) = self.as_constant().zip(by.as_constant()) {
            return self.like(word.wrapping_shl(by));
        }
        let by_constant = [VEX_Vpslld_ymm_ymm_imm8, EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8];
        let by_lane = [
            VEX_Vpsllvd_ymm_ymm_ymmm256,
            EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32,
        ];
        self.shift(by, by_constant, by_lane)
    }

    pub fn shift_right(self, by: Vector<'a>) -> Vector<'a> {
        if let Some((word, by)) = self.as_constant().zip(by.as_constant()) {
            return self.like(word.wrapping_shr(by));
        }
        let by_constant = [VEX_Vpsrld_ymm_ymm_imm8, EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8];
        let by_lane = [
            VEX_Vpsrlvd_ymm_ymm_ymmm256,
            EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32,
        ];
        self.shift(by, by_constant, by_lane)
    }

    pub fn shift_right_signed(self, by: Vector<'a>) -> Vector<'a> {
        let by_constant = [VEX_Vpsrad_ymm_ymm_imm8, EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8];
        let by_lane = [
            VEX_Vpsravd_ymm_ymm_ymmm256,
            EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32,
        ];
        self.shift(by, by_constant, by_lane)
    }

    /// Copies the highest of the low `bits` to those above.
    pub fn sign_extended(self, bits: u32) -> Vector<'a> {
        (self << (32 - bits)).shift_right_signed(self.like(32 - bits))
    }

    /// Bit `4a + 2b + c` of the table is the result where the three have the bits a, b and c.
    pub fn truth_table(table: u8, [a, b, c]: [Vector<'a>; 3]) -> Vector<'a> {
        if a.extension() == Extension::Avx512 {
            let operands = [
                a.operand(),
                b.operand(),
                c.operand(),
                Operand::Immediate8(table),
            ];
            let code = EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8;
            return a.compute(Instruction::new(code, operands).destructive().in_memory(2));
        }
        let entry = |index: u8| a.like(u32::from(table >> index & 1).wrapping_neg());
        let choose =
            |by: Vector<'a>, zero: Vector<'a>, one: Vector<'a>| match zero.value == one.value {
                true => zero,
                false => zero ^ (zero ^ one) & by,
            };
        let by_c = |first: u8| choose(c, entry(first), entry(first + 1));
        choose(a, choose(b, by_c(0), by_c(2)), choose(b, by_c(4), by_c(6)))
    }

    /// `self | a ^ b`.
    pub fn or_difference(self, a: Vector<'a>, b: Vector<'a>) -> Vector<'a> {
        const OR_OF_XOR: u8 = 0xf6;
        if self.extension() == Extension::Avx512 && self.as_constant().is_none() {
            Vector::truth_table(OR_OF_XOR, [self, a, b])
        } else {
            self | a ^ b
        }
    }

    /// Each lane gets the one that `indices` names, modulo their number.
    pub fn permute(self, indices: Vector<'a>) -> Vector<'a> {
        let codes = [
            VEX_Vpermd_ymm_ymm_ymmm256,
            EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32,
        ];
        indices.binary(codes, self, false)
    }

    /// Each byte gets the one of its own word that its selector names, or 0 if that has its
    /// highest bit set.
    pub fn permute_bytes(self, selectors: Vector<'a>) -> Vector<'a> {
        let words = self
            .builder
            .table(|lane| u32::from_ne_bytes([4 * (lane as u8 % 4); 4]));
        self.shuffle_bytes(selectors | words)
    }

    /// Likewise, within each 16 bytes.
    fn shuffle_bytes(self, selectors: Vector<'a>) -> Vector<'a> {
        let codes = [
            VEX_Vpshufb_ymm_ymm_ymmm256,
            EVEX_Vpshufb_zmm_k1z_zmm_zmmm512,
        ];
        self.binary(codes, selectors, false)
    }

    pub fn first(self) -> Integer<'a> {
        let builder = self.builder;
        if let Some(word) = self.as_constant() {
            return builder.constant(Kind::B32, word.into());
        }
        let codes = [VEX_Vmovd_rm32_xmm, EVEX_Vmovd_rm32_xmm];
        builder.integer(builder.compute(Kind::B32, self.seen_as(Kind::Xmm).instruction(codes, [])))
    }

    pub fn splat_first(self) -> Vector<'a> {
        match self.as_constant() {
            Some(_) => self,
            None => self.seen_as(Kind::Xmm).unary(BROADCAST),
        }
    }

    /// From low and high words to two vectors of 64-bit lanes. Of each four lanes, the first
    /// vector has two and the second the other two.
    pub(super) fn join([low, high]: [Vector<'a>; 2]) -> [Vector<'a>; 2] {
        let unpacks = [
            [
                VEX_Vpunpckldq_ymm_ymm_ymmm256,
                EVEX_Vpunpckldq_zmm_k1z_zmm_zmmm512b32,
            ],
            [
                VEX_Vpunpckhdq_ymm_ymm_ymmm256,
                EVEX_Vpunpckhdq_zmm_k1z_zmm_zmmm512b32,
            ],
        ];
        let builder = low.builder;
        let joined = builder.regroup(Regrouping::Join, [low.value, high.value], || {
            unpacks.map(|codes| low.binary(codes, high, false).value)
        });
        joined.map(|value| builder.vector(value))
    }

    /// The reverse.
    pub(super) fn split([first, second]: [Vector<'a>; 2]) -> [Vector<'a>; 2] {
        const EVEN_AND_ODD_WORDS: [u8; 2] = [0b10_00_10_00, 0b11_01_11_01];
        let codes = [
            VEX_Vshufps_ymm_ymm_ymmm256_imm8,
            EVEX_Vshufps_zmm_k1z_zmm_zmmm512b32_imm8,
        ];
        let builder = first.builder;
        let words = builder.regroup(Regrouping::Split, [first.value, second.value], || {
            EVEN_AND_ODD_WORDS.map(|words| {
                let shuffle =
                    first.instruction(codes, [second.operand(), Operand::Immediate8(words)]);
                first.compute(shuffle.in_memory(1)).value
            })
        });
        words.map(|value| builder.vector(value))
    }

    /// The low and high words of `self * right + addend`.
    pub fn multiply_wide(
        self,
        right: Vector<'a>,
        is_signed: bool,
        addend: Option<[Vector<'a>; 2]>,
    ) -> [Vector<'a>; 2] {
        let multiply = match is_signed {
            true => [
                VEX_Vpmuldq_ymm_ymm_ymmm256,
                EVEX_Vpmuldq_zmm_k1z_zmm_zmmm512b64,
            ],
            false => [
                VEX_Vpmuludq_ymm_ymm_ymmm256,
                EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64,
            ],
        };
        let add = [
            VEX_Vpaddq_ymm_ymm_ymmm256,
            EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64,
        ];
        let [left, right] = [self, right].map(|factor| match factor.as_constant() {
            Some(_) => [factor; 2],
            None => Vector::join([factor; 2]),
        });
        let addend = addend
            .filter(|words| words.iter().any(|word| word.as_constant() != Some(0)))
            .map(Vector::join);
        Vector::split([0, 1].map(|half| {
            let product = left[half].binary(multiply, right[half], true);
            addend.map_or(product, |addend| product.binary(add, addend[half], true))
        }))
    }

    /// The low `bytes` of each lane, side by side from the start. They are 1 or 2.
    pub(super) fn packed(self, bytes: usize) -> Vector<'a> {
        if self.extension() == Extension::Avx512 {
            let (kind, code) = match bytes {
                1 => (Kind::Xmm, EVEX_Vpmovdb_xmmm128_k1z_zmm),
                _ => (Kind::Ymm, EVEX_Vpmovdw_ymmm256_k1z_zmm),
            };
            let packed = self
                .builder
                .compute(kind, Instruction::new(code, [self.operand()]));
            return self.builder.vector(packed);
        }
        let byte = |index: usize| (index / bytes % 4 * 4 + index % bytes) as u8;
        let selectors = self
            .builder
            .table(|lane| u32::from_le_bytes([0, 1, 2, 3].map(|index| byte(lane % 4 * 4 + index))));
        let halves = self.shuffle_bytes(selectors);
        let indices = self
            .builder
            .table(|lane| (lane / bytes % 2 * 4 + lane % bytes) as u32);
        halves.permute(indices).seen_as(Kind::Xmm)
    }

    /// Stores the low `bytes` of each lane side by side. They are 1 or 2.
    pub fn store_packed(self, bytes: usize, address: Integer, offset: i32) {
        let code = self.extension().choose(match bytes {
            1 => [VEX_Vmovq_xmmm64_xmm, EVEX_Vmovdqu32_xmmm128_k1z_xmm],
            _ => [VEX_Vmovdqu_xmmm128_xmm, EVEX_Vmovdqu32_ymmm256_k1z_ymm],
        });
        let operands = [address.at(offset), self.packed(bytes).operand()];
        self.builder
            .push(Node::Effect(Instruction::new(code, operands)));
    }

    pub fn store(self, address: Integer, offset: i32, lanes: Option<Mask>) {
        let place = address.at(offset);
        let whole = [VEX_Vmovdqu_ymmm256_ymm, EVEX_Vmovdqu32_zmmm512_k1z_zmm];
        let store = Instruction::new(self.extension().choose(whole), [place, self.operand()]);
        self.builder
            .push(Node::Effect(match (lanes, self.extension()) {
                (None, _) => store,
                (Some(lanes), Extension::Avx512) => store.masked(lanes.value),
                (Some(lanes), Extension::Avx2) => {
                    let operands = [place, Operand::Value(lanes.value), self.operand()];
                    Instruction::new(VEX_Vpmaskmovd_m256_ymm_ymm, operands)
                }
            }));
    }
}
