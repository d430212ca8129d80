//! What an instruction set changed for whole kinds of operation, and so is not said in each row.

use super::Opcode;
use crate::info::Encoding;
use crate::{Flags, Format, Generation, Info, InstructionSet, Number, Type};

impl Info {
    /// The row as `set` has it.
    pub(super) fn adapted(&self, opcode: Opcode, set: InstructionSet) -> Option<Info> {
        let &Encoding {
            code,
            format,
            name,
            passes,
            ..
        } = self.encoding(set)?;
        let generation = set.generation();
        let mut info = Info {
            name: name.unwrap_or(self.name),
            set,
            format,
            code,
            ..self.clone()
        };
        if generation >= Generation::Gfx10 && format == Format::Vopc && info.has(Flags::WRITES_EXEC)
        {
            info.result_count = 0;
        }
        if generation >= Generation::Gfx11 {
            match opcode {
                Opcode::v_cmp_class_f16 | Opcode::v_cmpx_class_f16 => info.sources[1] = Type::B16,
                Opcode::v_alignbit_b32 | Opcode::v_alignbyte_b32 => info.sources[2] = Type::B16,
                Opcode::v_pk_fmac_f16 => info.sources[0] = Type::SplatF16,
                Opcode::v_sat_pk_u8_i16 => info.results[0] = Type::B16,
                Opcode::v_cvt_pk_f32_fp8 | Opcode::v_cvt_pk_f32_bf8 => info.sources[0] = Type::B16,
                _ => {}
            }
        }
        if matches!(generation, Generation::Gfx9 | Generation::Gfx10)
            && matches!(opcode, Opcode::v_alignbit_b32 | Opcode::v_alignbyte_b32)
        {
            info.flags |= Flags::OP_SEL;
        }
        let accumulates_packed = matches!(
            opcode,
            Opcode::v_pk_fmac_f16 | Opcode::v_dot2c_f32_f16 | Opcode::v_dot4c_i32_i8
        );
        if generation >= Generation::Gfx10 && accumulates_packed {
            info.flags |= Flags::ONE_FORM;
        }
        // Before gfx810, each 16-bit component has a register of its own.
        if let (InstructionSet::Gfx8, Some(components)) = (set, self.half_components) {
            let ty = [Type::B32, Type::B64, Type::B96, Type::B128][usize::from(components) - 1];
            *(if info.result_count > 0 {
                &mut info.results[0]
            } else {
                &mut info.sources[0]
            }) = ty;
        }
        let has_halves = info
            .sources()
            .iter()
            .chain(info.results())
            .any(|ty| ty.is_half());
        if generation == Generation::Gfx10 && format == Format::Vop3 && has_halves {
            info.flags |= Flags::OP_SEL;
        }
        if generation < Generation::Gfx8 {
            info.flags -= Flags::CLAMP;
        }
        if generation < Generation::Gfx9 && format == Format::Ds && info.access.is_some() {
            info.flags |= Flags::READS_M0;
        }
        if let Some(shape) = &mut info.matrix {
            shape.passes = passes.unwrap_or(0);
            if set.is_from_cdna3() {
                shape.is_xdl &= shape.factors[0] != Number::F32;
                info.flags.set(Flags::NEGATES_WITH_BLGP, shape.is_f64());
            }
        }
        info.half_registers = info.find_half_registers();
        Some(info)
    }
}
