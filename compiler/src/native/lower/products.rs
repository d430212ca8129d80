//! Matrix and dot products: `llvm.amdgcn.mfma.*`, `wmma.*` and `*dot*`.

use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{Format, Generation, InstructionSet};

use super::intrinsics::Site;
use super::{Lowering, Parts};
use crate::native::lir::{Arguments, Op, Product, Width};
use wavekit_ir as ir;
use wavekit_ir::error::{Result, invalid};

impl Lowering<'_> {
    /// None for another intrinsic. `name` is without `llvm.amdgcn.`.
    pub(super) fn product_intrinsic(&mut self, name: &str, site: &Site) -> Result<Option<Parts>> {
        let Some(opcode) = self.product_instruction(name) else { return Ok(None) };
        // `x` is an operand. The others are constants: whether the next factor has a sign, `clamp`, `op_sel`, and
        // MFMA's three fields for broadcasts.
        let arguments = match opcode {
            _ if opcode.info().format == Format::Mfma => "xxx012",
            _ if name.contains("iu") || name.starts_with("sudot") => "sxsxxc",
            _ if name.starts_with("wmma.f32") => "xxx",
            _ if name.starts_with("wmma") => "xxxo",
            _ => "xxxc",
        };
        let signature: String = arguments.chars().map(|letter| if letter == 'x' { '?' } else { 'k' }).collect();
        self.check_signature(site, "?", &signature)?;

        let (mut product, mut operands) = (Product::new(opcode), Arguments::new());
        for (letter, &argument) in arguments.chars().zip(site.arguments) {
            let number = self.module.bits_of(argument).unwrap_or(0).min(255) as u8;
            match letter {
                'x' => operands.push(self.tile(site, argument, opcode.info().sources()[operands.len()])?),
                's' => product.signed |= (number & 1) << operands.len(),
                'c' => product.clamps = number != 0,
                'o' => product.high_halves = number != 0,
                _ => product.broadcast[letter as usize - '0' as usize] = number,
            }
        }
        let width: Width = self.b.width(operands[2]);
        if self.type_of(site.arguments[arguments.rfind('x').unwrap_or(0)]) != site.instruction.ty {
            return invalid(self.location(), format!("`llvm.{}` returns the type of its addend", site.name));
        }
        let result = self.b.emit(Op::Product(product), width, &operands);
        let words = self.b.words(result);
        Ok(Some(self.unpack(site.instruction.ty, &words)))
    }

    fn tile(
        &mut self,
        site: &Site,
        argument: ir::Value,
        wanted: wavekit_isa::Type,
    ) -> Result<crate::native::lir::Value> {
        let (ty, bits) = (self.type_of(argument), 32 * u64::from(wanted.dwords(self.machine.wave_size)));
        if self.types.bits(ty) != bits {
            let wave_size = self.machine.wave_size;
            let message = format!("in a wave of {wave_size}, this operand of `llvm.{}` has {bits} bits", site.name);
            return invalid(self.location(), format!("{message}, which `{}` has not", self.types.display(ty)));
        }
        let parts = self.parts(argument)?;
        let words = self.pack(ty, &parts);
        Ok(self.b.collect(&words))
    }

    fn product_instruction(&self, name: &str) -> Option<Opcode> {
        let mnemonic = format!("v_{}", name.replace('.', "_"));
        Some(match name {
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
            _ if name.contains("fp8") || name.contains("bf8") => return None,
            _ if name.starts_with("mfma.") => Opcode::from_name_in(InstructionSet::Gfx90a, &mnemonic)?,
            _ if !name.starts_with("wmma.") => return None,
            _ if self.machine.generation() >= Generation::Gfx12 => {
                Opcode::from_name_in(InstructionSet::Gfx12, &mnemonic)?
            }
            _ => Opcode::from_name(&mnemonic)?,
        })
    }
}
