//! Accesses in which each lane has an address of its own.

use super::integer::Integer;
use super::mask::Mask;
use super::vector::Vector;
use crate::jit::ir::{Extension, Instruction, Kind, Node, Operand};
use iced_x86::Code::*;

impl<'a> Vector<'a> {
    fn indexed(self, base: Integer, offset: i32) -> Operand {
        Operand::Indexed {
            base: base.value,
            indices: self.value,
            offset,
        }
    }

    /// The word so many bytes from `base` plus `offset`. Other lanes than `lanes` get 0.
    pub fn gather(self, base: Integer, offset: i32, lanes: Option<Mask>) -> Vector<'a> {
        let code = self
            .extension()
            .choose([VEX_Vpgatherdd_ymm_vm32y_ymm, EVEX_Vpgatherdd_zmm_k1_vm32z]);
        let gather = Instruction {
            mask: lanes.map(|lanes| lanes.value),
            ..Instruction::new(code, [self.indexed(base, offset)])
        };
        self.builder
            .vector(self.builder.fresh(self.value.kind, Node::Compute(gather)))
    }

    /// The reverse, in the order of the lanes. Only in AVX-512.
    pub fn scatter(self, base: Integer, indices: Vector, offset: i32, lanes: Option<Mask>) {
        let operands = [indices.indexed(base, offset), self.operand()];
        self.builder.push(Node::Effect(Instruction {
            mask: lanes.map(|lanes| lanes.value),
            ..Instruction::new(EVEX_Vpscatterdd_vm32z_k1_zmm, operands)
        }));
    }

    /// Four words from the address of each lane, as a vector for each word.
    pub fn gather_quads(address: &impl Fn(usize) -> Integer<'a>) -> [Vector<'a>; 4] {
        transposed([0, 1, 2, 3].map(|first| {
            let base = address(first);
            let builder = base.builder;
            let extension = builder.extension;
            let fresh = |instruction| {
                builder.vector(builder.fresh(extension.kind(), Node::Compute(instruction)))
            };
            let load = extension.choose([
                VEX_Vbroadcasti128_ymm_m128,
                EVEX_Vbroadcasti32x4_zmm_k1z_m128,
            ]);
            let insert = extension.choose([
                VEX_Vinserti128_ymm_ymm_xmmm128_imm8,
                EVEX_Vinserti32x4_zmm_k1z_zmm_xmmm128_imm8,
            ]);
            (1..extension.lanes() / 4).fold(
                fresh(Instruction::new(load, [base.at(0)])),
                |quads, part| {
                    let place = address(4 * part + first).at(0);
                    fresh(Instruction::new(
                        insert,
                        [quads.operand(), place, Operand::Immediate8(part as u8)],
                    ))
                },
            )
        }))
    }

    /// The reverse, in the order of the lanes. Only in AVX-512.
    pub fn scatter_quads(words: [Vector<'a>; 4], address: &impl Fn(usize) -> Integer<'a>) {
        let quads = transposed(words);
        for lane in 0..Extension::Avx512.lanes() {
            let place = address(lane).at(0);
            let quads = quads[lane % 4];
            quads.builder.push(Node::Effect(match lane / 4 {
                0 => Instruction::new(
                    EVEX_Vmovdqu32_xmmm128_k1z_xmm,
                    [place, quads.seen_as(Kind::Xmm).operand()],
                ),
                part => {
                    let operands = [place, quads.operand(), Operand::Immediate8(part as u8)];
                    Instruction::new(EVEX_Vextracti32x4_xmmm128_k1z_zmm_imm8, operands)
                }
            }));
        }
    }
}

/// Transposes the four by four words in each 16 bytes of the vectors.
fn transposed([a, b, c, d]: [Vector; 4]) -> [Vector; 4] {
    let [first, second] = [Vector::join([a, c]), Vector::join([b, d])];
    let [[a, b], [c, d]] = [0, 1].map(|half| Vector::join([first[half], second[half]]));
    [a, b, c, d]
}
