//! Works on vectors of small elements a word at a time, and on those of f32 a pair at a time, where
//! the processor can.

use wavekit_isa::Opcode::{self, *};

use super::{Lowering, Parts};
use crate::native::lir::{self, Arguments, Modifiers, Value, Width};
use wavekit_ir::error::Result;
use wavekit_ir::{self as ir, Binary, Float, FloatBinary, Instruction, Op, Type};

const SIGNS: u64 = 0x8000_8000;

impl Lowering<'_> {
    pub(super) fn is_packed_vector(&self, ty: Type) -> bool {
        self.types.is_vector(ty) && matches!(self.types.element_bits(ty), 8 | 16)
    }

    /// Whether it is a vector of f32 that can be worked on two elements at a time.
    pub(super) fn is_paired_vector(&self, ty: Type) -> bool {
        self.machine.aligns_vector_tuples()
            && self.types.float(ty) == Some(Float::Single)
            && self.types.element_count(ty).is_multiple_of(2)
    }

    fn for_each_pair(
        &mut self,
        operands: &[ir::Value],
        mut each: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Result<Option<Parts>> {
        let operands = operands
            .iter()
            .map(|&operand| self.parts(operand))
            .collect::<Result<Vec<_>>>()?;
        let mut parts = Parts::new();
        for start in (0..operands[0].len()).step_by(2) {
            let pairs: Arguments = operands
                .iter()
                .map(|parts| self.b.collect(&parts[start..start + 2]))
                .collect();
            let result = each(self, &pairs);
            parts.extend(self.b.words(result));
        }
        Ok(Some(parts))
    }

    /// None where the elements must be taken one by one.
    pub(super) fn paired_operation(&mut self, instruction: &Instruction) -> Result<Option<Parts>> {
        let operands = &instruction.operands[..];
        let may_fuse = instruction.flags.contract;
        let negating = |this: &mut Self, opcode, negated: u8, arguments: &[Value]| {
            this.b.emit(
                lir::Op::Modified(
                    opcode,
                    Modifiers {
                        negated,
                        ..Modifiers::default()
                    },
                ),
                Width::PAIR,
                arguments,
            )
        };
        match instruction.op {
            Op::FloatBinary(FloatBinary::Mul) => self.for_each_pair(operands, |this, x| {
                let product = this.b.vector(v_pk_mul_f32, x);
                this.note_product(product, may_fuse)
            }),
            Op::FloatBinary(op @ (FloatBinary::Add | FloatBinary::Sub)) => {
                self.for_each_pair(operands, |this, x| {
                    // The mask that negates this source if the operation subtracts.
                    let minus = |source: u8| {
                        if op == FloatBinary::Sub {
                            1 << source
                        } else {
                            0
                        }
                    };
                    match [x[0], x[1]]
                        .map(|term| this.factors(term, v_pk_mul_f32).filter(|_| may_fuse))
                    {
                        [Some([a, b]), _] => negating(this, v_pk_fma_f32, minus(2), &[a, b, x[1]]),
                        [_, Some([a, b])] => negating(this, v_pk_fma_f32, minus(0), &[a, b, x[0]]),
                        _ => negating(this, v_pk_add_f32, minus(1), x),
                    }
                })
            }
            _ => Ok(None),
        }
    }

    /// The opcodes of each kind come together, so one of them stands for all.
    fn has_instructions_for(&self, ty: Type) -> bool {
        let is_suitable =
            self.types.element_bits(ty) == 16 && self.types.float(ty) != Some(Float::Brain);
        is_suitable && self.types.element_count(ty) > 1 && self.machine.has(v_pk_add_u16)
    }

    fn for_each_word(
        &mut self,
        ty: Type,
        operands: &[ir::Value],
        mut each: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Result<Option<Parts>> {
        let mut packed = Vec::with_capacity(operands.len());
        for &operand in operands {
            let parts = self.parts(operand)?;
            packed.push(self.pack(ty, &parts));
        }
        let word = |index: usize| {
            each(
                self,
                &packed
                    .iter()
                    .map(|words| words[index])
                    .collect::<Arguments>(),
            )
        };
        let words: Arguments = (0..packed[0].len()).map(word).collect();
        Ok(Some(self.unpack(ty, &words)))
    }

    /// None where the elements must be taken one by one.
    pub(super) fn packed_operation(&mut self, instruction: &Instruction) -> Result<Option<Parts>> {
        let ty = instruction.ty;
        let operands = &instruction.operands[..];
        let may_fuse = instruction.flags.contract;
        match instruction.op {
            Op::Binary(op @ (Binary::And | Binary::Or | Binary::Xor)) => {
                let op = match op {
                    Binary::And => lir::Op::And,
                    Binary::Or => lir::Op::Or,
                    _ => lir::Op::Xor,
                };
                self.for_each_word(ty, operands, |this, x| this.b.bitwise(op, x[0], x[1]))
            }
            Op::Select if self.type_of(operands[0]) == Type::I1 => {
                let condition = self.scalar(operands[0])?;
                self.for_each_word(ty, &operands[1..], |this, x| {
                    this.b.select(condition, x[0], x[1])
                })
            }
            _ if !self.has_instructions_for(ty) => Ok(None),
            Op::Binary(op) => {
                let (opcode, is_reversed) = match op {
                    Binary::Add => (v_pk_add_u16, false),
                    Binary::Sub => (v_pk_sub_u16, false),
                    Binary::Mul => (v_pk_mul_lo_u16, false),
                    Binary::Shl => (v_pk_lshlrev_b16, true),
                    Binary::LShr => (v_pk_lshrrev_b16, true),
                    Binary::AShr => (v_pk_ashrrev_i16, true),
                    _ => return Ok(None),
                };
                self.for_each_word(ty, operands, |this, x| {
                    this.b.vector(
                        opcode,
                        &if is_reversed {
                            [x[1], x[0]]
                        } else {
                            [x[0], x[1]]
                        },
                    )
                })
            }
            Op::FNeg => self.for_each_word(ty, operands, |this, x| {
                this.b.with(lir::Op::Xor, x[0], SIGNS)
            }),
            Op::FloatBinary(FloatBinary::Mul) => self.for_each_word(ty, operands, |this, x| {
                let product = this.b.vector(v_pk_mul_f16, x);
                this.note_product(product, may_fuse)
            }),
            Op::FloatBinary(op @ (FloatBinary::Add | FloatBinary::Sub)) => {
                self.for_each_word(ty, operands, |this, x| {
                    let signs = if op == FloatBinary::Sub { SIGNS } else { 0 };
                    match [x[0], x[1]]
                        .map(|term| this.factors(term, v_pk_mul_f16).filter(|_| may_fuse))
                    {
                        [Some([a, b]), _] => {
                            let addend = this.b.with(lir::Op::Xor, x[1], signs);
                            this.b.vector(v_pk_fma_f16, &[a, b, addend])
                        }
                        [_, Some([a, b])] => {
                            let a = this.b.with(lir::Op::Xor, a, signs);
                            this.b.vector(v_pk_fma_f16, &[a, b, x[0]])
                        }
                        _ => {
                            let addend = this.b.with(lir::Op::Xor, x[1], signs);
                            this.b.vector(v_pk_add_f16, &[x[0], addend])
                        }
                    }
                })
            }
            _ => Ok(None),
        }
    }

    /// `name` is that of one of LLVM's own intrinsics.
    pub(super) fn packed_intrinsic(
        &mut self,
        name: &str,
        ty: Type,
        arguments: &[ir::Value],
    ) -> Result<Option<Parts>> {
        let (opcode, clamps): (Opcode, bool) = match name {
            "fma" | "fmuladd" if self.is_paired_vector(ty) => (v_pk_fma_f32, false),
            _ if !self.has_instructions_for(ty) => return Ok(None),
            "fma" | "fmuladd" => (v_pk_fma_f16, false),
            "minnum" => (v_pk_min_f16, false),
            "maxnum" => (v_pk_max_f16, false),
            "smin" => (v_pk_min_i16, false),
            "smax" => (v_pk_max_i16, false),
            "umin" => (v_pk_min_u16, false),
            "umax" => (v_pk_max_u16, false),
            "sadd.sat" => (v_pk_add_i16, true),
            "ssub.sat" => (v_pk_sub_i16, true),
            "uadd.sat" => (v_pk_add_u16, true),
            "usub.sat" => (v_pk_sub_u16, true),
            _ => return Ok(None),
        };
        let sources = opcode.info().sources();
        let is_well_typed = sources.len() == arguments.len()
            && sources[0].is_float() != self.types.is_int(ty)
            && arguments
                .iter()
                .all(|&argument| self.type_of(argument) == ty);
        match (is_well_typed, clamps) {
            (false, _) => Ok(None),
            _ if opcode == v_pk_fma_f32 => {
                self.for_each_pair(arguments, |this, x| this.b.vector(opcode, x))
            }
            (_, true) => self.for_each_word(ty, arguments, |this, x| this.clamped(opcode, x)),
            _ => self.for_each_word(ty, arguments, |this, x| this.b.vector(opcode, x)),
        }
    }

    /// An instruction on words whose result stops at the ends of its range.
    pub(super) fn clamped(&mut self, opcode: Opcode, arguments: &[Value]) -> Value {
        self.b.emit(
            lir::Op::Modified(
                opcode,
                Modifiers {
                    clamps: true,
                    ..Modifiers::default()
                },
            ),
            Width::WORD,
            arguments,
        )
    }
}
