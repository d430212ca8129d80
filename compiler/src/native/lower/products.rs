//! Matrix and dot products: `llvm.amdgcn.mfma.*`, `smfmac.*`, `wmma.*`, `swmmac.*` and `*dot*`.

use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{Flags, MatrixLayout, Number};

use super::intrinsics::{Site, TypeRule};
use super::{Lowering, Parts};
use crate::native::lir::{Arguments, MatrixOrDot, Op, Value, Width};
use wavekit_ir as ir;
use wavekit_ir::error::{Result, invalid};

impl Lowering<'_> {
    /// None for another intrinsic. `name` is without `llvm.amdgcn.`.
    pub(super) fn product_intrinsic(&mut self, name: &str, site: &Site) -> Result<Option<Parts>> {
        let Some(opcode) = self.product_instruction(name) else {
            return Ok(None);
        };
        let parameters = parameters(opcode);
        let rule = |&parameter: &Parameter| {
            if matches!(parameter, Parameter::Operand | Parameter::Word) {
                TypeRule::Any
            } else {
                TypeRule::Immediate
            }
        };
        self.check_signature(
            site,
            &[TypeRule::Any],
            &parameters.iter().map(rule).collect::<Vec<_>>(),
        )?;

        let mut product = MatrixOrDot::new(opcode);
        let mut factor = 0;
        for (index, &parameter) in parameters.iter().enumerate() {
            let number = self.constant_argument(site, index).min(u8::MAX.into()) as u8;
            match parameter {
                Parameter::Operand => factor += 1,
                Parameter::IsSigned if number != 0 => product.signed |= 1 << factor,
                Parameter::IsSigned | Parameter::Word => {}
                Parameter::Clamps => product.clamps = number != 0,
                Parameter::HighHalves => product.high_halves = number != 0,
                Parameter::Broadcast(field) => product.broadcast[field] = number,
                Parameter::ScaleByte(factor) => product.scale_bytes[factor] = number % 4,
            }
        }
        let info = opcode.info();
        let chooses_factors = info.has(Flags::CHOOSES_FACTORS);
        if chooses_factors
            && product
                .broadcast
                .iter()
                .any(|&choice| usize::from(choice) >= Number::CHOICES.len())
        {
            return invalid(
                self.location(),
                "the types of the factors are numbered from 0 to 4",
            );
        }

        let wave_size = self.machine.wave_size;
        let inst = product.instruction();
        let sum_words = inst.result_dwords(info, 0, wave_size);
        let mut operands = Arguments::new();
        for (index, &parameter) in parameters.iter().enumerate() {
            let argument = site.arguments[index];
            let operand = match (parameter, operands.len()) {
                (Parameter::Operand, MatrixOrDot::ADDEND) => {
                    if self.type_of(argument) != site.instruction.ty {
                        let message =
                            format!("`llvm.{}` returns the type of its addend", site.name);
                        return invalid(self.location(), message);
                    }
                    self.tile(site, argument, sum_words)?
                }
                // Narrower floats may come in a vector that has room for wider ones.
                (Parameter::Operand, factor) if chooses_factors => {
                    let words = inst.source_dwords(info, factor, wave_size);
                    let given = self.types.bits(self.type_of(argument)) / 32;
                    let whole = self.tile(site, argument, words.max(given.min(8) as u8))?;
                    self.b.pad(whole, Width::Words(words))
                }
                (Parameter::Operand, factor) => {
                    self.tile(site, argument, inst.source_dwords(info, factor, wave_size))?
                }
                (Parameter::Word, _) => self.argument_of_width(site, index, Width::WORD)?,
                _ => continue,
            };
            operands.push(operand);
        }
        // To LLVM, two scales of 0 mean that there are none.
        let is_zero = |&scale: &Value| self.b.function.constant(scale) == Some(0);
        if info.is_scaled_mfma() && operands[MatrixOrDot::ADDEND + 1..].iter().all(is_zero) {
            operands.truncate(MatrixOrDot::ADDEND + 1);
            product.scale_bytes = [0; 2];
            product.opcode = if opcode == v_mfma_scale_f32_16x16x128_f8f6f4 {
                v_mfma_f32_16x16x128_f8f6f4
            } else {
                v_mfma_f32_32x32x64_f8f6f4
            };
        }
        let result = self
            .b
            .emit(Op::MatrixOrDot(product), Width::Words(sum_words), &operands);
        self.unpacked_result(site, result)
    }

    fn product_instruction(&self, intrinsic: &str) -> Option<Opcode> {
        let (family, _) = intrinsic.split_once('.').unwrap_or_default();
        if let Some(opcode) = renamed_instruction(intrinsic) {
            return Some(opcode);
        } else if !matches!(family, "mfma" | "smfmac" | "wmma" | "swmmac" | "dot4") {
            return None;
        }
        // Our sums are always tied to their addends.
        let opcode =
            Opcode::from_intrinsic_in(self.machine.set, intrinsic.trim_end_matches(".tied"))?;
        let info = opcode.info();
        (info.matrix.is_some() || info.dot.is_some()).then_some(opcode)
    }

    fn tile(&mut self, site: &Site, argument: ir::Value, words: u8) -> Result<Value> {
        let ty = self.type_of(argument);
        let bits = 32 * u64::from(words);
        if self.types.bits(ty) != bits {
            let wave_size = self.machine.wave_size;
            let message = format!(
                "in a wave of {wave_size}, this operand of `llvm.{}` has {bits} bits",
                site.name
            );
            return invalid(
                self.location(),
                format!("{message}, which `{}` has not", self.types.display(ty)),
            );
        }
        let parts = self.parts(argument)?;
        let words = self.pack(ty, &parts);
        Ok(self.b.collect(&words))
    }
}

/// What one argument of the intrinsic stands for. All but the operands are constants.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Parameter {
    /// A factor or the addend.
    Operand,
    /// A sparse factor's indices, or a factor's scales.
    Word,
    /// Whether the next factor's integers have a sign.
    IsSigned,
    Clamps,
    /// Whether 16-bit sums lie in the high halves of their words.
    HighHalves,
    /// One of MFMA's three fields for broadcasts.
    Broadcast(usize),
    /// Which byte of the next word has the scale of this factor.
    ScaleByte(usize),
}

fn parameters(opcode: Opcode) -> &'static [Parameter] {
    use Parameter::*;
    const WITH_SIGNS: &[Parameter] = &[IsSigned, Operand, IsSigned, Operand, Operand, Clamps];
    let info = opcode.info();
    match info.matrix {
        _ if info.is_scaled_mfma() => &[
            Operand,
            Operand,
            Operand,
            Broadcast(0),
            Broadcast(2),
            ScaleByte(0),
            Word,
            ScaleByte(1),
            Word,
        ],
        Some(shape) if shape.is_sparse => match (shape.layout, shape.sum) {
            (MatrixLayout::Mfma, _) => {
                &[Operand, Operand, Operand, Word, Broadcast(0), Broadcast(1)]
            }
            (_, Number::Int32) => &[IsSigned, Operand, IsSigned, Operand, Operand, Word, Clamps],
            _ => &[Operand, Operand, Operand, Word],
        },
        Some(shape) if shape.layout == MatrixLayout::Mfma => &[
            Operand,
            Operand,
            Operand,
            Broadcast(0),
            Broadcast(1),
            Broadcast(2),
        ],
        Some(shape) => match shape.sum {
            Number::Int32 => WITH_SIGNS,
            Number::F32 => &[Operand, Operand, Operand],
            _ => &[Operand, Operand, Operand, HighHalves],
        },
        None if matches!(opcode, v_dot4_i32_iu8 | v_dot8_i32_iu4) => WITH_SIGNS,
        None if info
            .dot
            .is_some_and(|dot| matches!(dot.factor, Number::FP8 | Number::BF8)) =>
        {
            &[Operand, Operand, Operand]
        }
        None => &[Operand, Operand, Operand, Clamps],
    }
}

/// The instruction for an intrinsic that has another name.
fn renamed_instruction(intrinsic: &str) -> Option<Opcode> {
    Some(match intrinsic {
        "fdot2" => v_dot2_f32_f16,
        "fdot2.f32.bf16" | "fdot2c.f32.bf16" => v_dot2_f32_bf16,
        "sdot2" => v_dot2_i32_i16,
        "udot2" => v_dot2_u32_u16,
        "sdot4" => v_dot4_i32_i8,
        "udot4" => v_dot4_u32_u8,
        "sdot8" => v_dot8_i32_i4,
        "udot8" => v_dot8_u32_u4,
        "sudot4" => v_dot4_i32_iu8,
        "sudot8" => v_dot8_i32_iu4,
        "mfma.f32.32x32x1f32" => v_mfma_f32_32x32x1_2b_f32,
        "mfma.f32.16x16x1f32" => v_mfma_f32_16x16x1_4b_f32,
        "mfma.f32.4x4x1f32" => v_mfma_f32_4x4x1_16b_f32,
        "mfma.f32.32x32x2f32" => v_mfma_f32_32x32x2_f32,
        "mfma.f32.16x16x4f32" => v_mfma_f32_16x16x4_f32,
        "mfma.f32.32x32x4f16" => v_mfma_f32_32x32x4_2b_f16,
        "mfma.f32.16x16x4f16" => v_mfma_f32_16x16x4_4b_f16,
        "mfma.f32.4x4x4f16" => v_mfma_f32_4x4x4_16b_f16,
        "mfma.f32.32x32x8f16" => v_mfma_f32_32x32x8_f16,
        "mfma.f32.16x16x16f16" => v_mfma_f32_16x16x16_f16,
        "mfma.i32.32x32x4i8" => v_mfma_i32_32x32x4_2b_i8,
        "mfma.i32.16x16x4i8" => v_mfma_i32_16x16x4_4b_i8,
        "mfma.i32.4x4x4i8" => v_mfma_i32_4x4x4_16b_i8,
        "mfma.i32.32x32x8i8" => v_mfma_i32_32x32x8i8,
        "mfma.i32.16x16x16i8" => v_mfma_i32_16x16x16i8,
        "mfma.f32.32x32x2bf16" => v_mfma_f32_32x32x2bf16,
        "mfma.f32.16x16x2bf16" => v_mfma_f32_16x16x2bf16,
        "mfma.f32.4x4x2bf16" => v_mfma_f32_4x4x2bf16,
        "mfma.f32.32x32x4bf16" => v_mfma_f32_32x32x4bf16,
        "mfma.f32.16x16x8bf16" => v_mfma_f32_16x16x8bf16,
        "mfma.f32.32x32x4bf16.1k" => v_mfma_f32_32x32x4_2b_bf16,
        "mfma.f32.16x16x4bf16.1k" => v_mfma_f32_16x16x4_4b_bf16,
        "mfma.f32.4x4x4bf16.1k" => v_mfma_f32_4x4x4_16b_bf16,
        "mfma.f32.32x32x8bf16.1k" => v_mfma_f32_32x32x8_bf16,
        "mfma.f32.16x16x16bf16.1k" => v_mfma_f32_16x16x16_bf16,
        "mfma.f64.16x16x4f64" => v_mfma_f64_16x16x4_f64,
        "mfma.f64.4x4x4f64" => v_mfma_f64_4x4x4_4b_f64,
        _ => return None,
    })
}
