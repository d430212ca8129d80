//! Matrix and dot products: `llvm.amdgcn.mfma.*`, `wmma.*` and `*dot*`.

use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{MatrixLayout, Number};

use super::intrinsics::{Site, TypeRule};
use super::{Lowering, Parts};
use crate::native::lir::{Arguments, MatrixOrDot, Op, Width};
use crate::native::machine::Machine;
use wavekit_ir as ir;
use wavekit_ir::error::{Result, invalid};

impl Lowering<'_> {
    /// None for another intrinsic. `name` is without `llvm.amdgcn.`.
    pub(super) fn product_intrinsic(&mut self, name: &str, site: &Site) -> Result<Option<Parts>> {
        let Some(opcode) = instruction_for(self.machine, name) else {
            return Ok(None);
        };
        let parameters = parameters(opcode);
        let rule = |&parameter: &Parameter| {
            if parameter == Parameter::Operand {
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
        let mut operands = Arguments::new();
        let mut addend = site.arguments[0];
        for (&parameter, &argument) in parameters.iter().zip(site.arguments) {
            let number = self
                .module
                .bits_of(argument)
                .unwrap_or(0)
                .min(u8::MAX.into()) as u8;
            match parameter {
                Parameter::Operand => {
                    operands.push(self.tile(
                        site,
                        argument,
                        opcode.info().sources()[operands.len()],
                    )?);
                    // It is the last of them.
                    addend = argument;
                }
                Parameter::IsSigned if number != 0 => product.signed |= 1 << operands.len(),
                Parameter::IsSigned => {}
                Parameter::Clamps => product.clamps = number != 0,
                Parameter::HighHalves => product.high_halves = number != 0,
                Parameter::Broadcast(field) => product.broadcast[field] = number,
            }
        }
        let width: Width = self.b.width(operands[2]);
        if self.type_of(addend) != site.instruction.ty {
            return invalid(
                self.location(),
                format!("`llvm.{}` returns the type of its addend", site.name),
            );
        }
        let result = self.b.emit(Op::MatrixOrDot(product), width, &operands);
        let words = self.b.words(result);
        Ok(Some(self.unpack(site.instruction.ty, &words)))
    }

    fn tile(
        &mut self,
        site: &Site,
        argument: ir::Value,
        wanted: wavekit_isa::Type,
    ) -> Result<crate::native::lir::Value> {
        let ty = self.type_of(argument);
        let bits = 32 * u64::from(wanted.dwords(self.machine.wave_size));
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
    /// Whether the next factor's integers have a sign.
    IsSigned,
    Clamps,
    /// Whether 16-bit sums lie in the high halves of their words.
    HighHalves,
    /// One of MFMA's three fields for broadcasts.
    Broadcast(usize),
}

fn parameters(opcode: Opcode) -> &'static [Parameter] {
    use Parameter::*;
    const WITH_SIGNS: &[Parameter] = &[IsSigned, Operand, IsSigned, Operand, Operand, Clamps];
    match opcode.info().matrix {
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
        None => &[Operand, Operand, Operand, Clamps],
    }
}

/// The instruction for an intrinsic, which the processor may lack.
fn instruction_for(machine: Machine, intrinsic: &str) -> Option<Opcode> {
    // RDNA 4 lays the matrices out differently, and so has other instructions under the same names.
    let either = |replicated, split| {
        if machine.has(split) {
            split
        } else {
            replicated
        }
    };
    Some(match intrinsic {
        "fdot2" => v_dot2_f32_f16,
        "fdot2.f32.bf16" => v_dot2_f32_bf16,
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
        "mfma.f32.16x16x8.xf32" => v_mfma_f32_16x16x8_xf32,
        "mfma.f32.32x32x4.xf32" => v_mfma_f32_32x32x4_xf32,
        "mfma.i32.32x32x16.i8" => v_mfma_i32_32x32x16_i8,
        "mfma.i32.16x16x32.i8" => v_mfma_i32_16x16x32_i8,
        "wmma.f32.16x16x16.f16" => either(v_wmma_f32_16x16x16_f16, v_wmma_f32_16x16x16_f16_split),
        "wmma.f32.16x16x16.bf16" => {
            either(v_wmma_f32_16x16x16_bf16, v_wmma_f32_16x16x16_bf16_split)
        }
        "wmma.f16.16x16x16.f16" => either(v_wmma_f16_16x16x16_f16, v_wmma_f16_16x16x16_f16_split),
        "wmma.bf16.16x16x16.bf16" => {
            either(v_wmma_bf16_16x16x16_bf16, v_wmma_bf16_16x16x16_bf16_split)
        }
        "wmma.i32.16x16x16.iu8" => either(v_wmma_i32_16x16x16_iu8, v_wmma_i32_16x16x16_iu8_split),
        "wmma.i32.16x16x16.iu4" => either(v_wmma_i32_16x16x16_iu4, v_wmma_i32_16x16x16_iu4_split),
        "wmma.i32.16x16x32.iu4" => v_wmma_i32_16x16x32_iu4,
        _ => return None,
    })
}
