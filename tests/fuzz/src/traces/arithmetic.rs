//! Random ALU instructions, with random operands and modifiers.

use wavekit_isa::{
    Dpp, DppControl, Form, Format, Inst, Number, Opcode, Operand, Sdwa, Select, Type, Unused,
    decode, encode,
};

use super::kernel::Writer;

impl Writer<'_, '_> {
    fn operand(&mut self, ty: Type, is_result: bool) -> Operand {
        const CONSTANTS: [u32; 8] = [
            0x0504_0100,
            0x0c07_0c02,
            0x0008_0010,
            0x260,
            0x4f80_0000,
            0x3c00_4000,
            0xffff,
            127,
        ];
        let count = ty.dwords(self.dialect.wave_size);
        match self.choices.below(8) {
            _ if ty.is_literal() => Operand::Literal(self.choices.one_of(&CONSTANTS)),
            0..4 if ty == Type::Mask => self.dialect.vcc(),
            0 if !is_result => Operand::Literal(self.choices.one_of(&CONSTANTS)),
            1 if !is_result => Operand::b32((self.choices.below(68) as u32).wrapping_sub(3)),
            choice if choice < 4 || ty == Type::Mask => {
                let first =
                    16 + self.choices.below(16) / usize::from(count.max(1)) * usize::from(count);
                Operand::sgpr(first.min(32 - usize::from(count)) as u16, count)
            }
            _ => Operand::vgpr(self.vgpr(count.into()) as u16, count),
        }
    }

    /// Says whether the encoder took one of a few tries.
    pub fn arithmetic(&mut self, opcodes: &[Opcode]) -> bool {
        let opcode = self.choices.one_of(opcodes);
        let Some(inst) = (0..8).find_map(|_| self.instruction(opcode)) else {
            return false;
        };
        self.line(self.encoded(&inst));
        self.settle_nans(&inst);
        true
    }

    fn instruction(&mut self, opcode: Opcode) -> Option<Inst> {
        let info = self.dialect.info(opcode)?;
        let is_scalar = info.format.is_scalar_alu();
        let mut operands = |types: &[Type], is_result: bool| {
            let operand = |&ty: &Type| match self.operand(ty, is_result) {
                Operand::Register { first, count } if is_scalar && first.is_vector() => {
                    Operand::sgpr(16 + (first.index() & !1), count)
                }
                Operand::Register { count, .. }
                    if is_result
                        && !is_scalar
                        && ty != Type::Mask
                        && info.format != Format::Vopc
                        && self.choices.below(8) > 0 =>
                {
                    Operand::vgpr(self.vgpr(count.into()) as u16, count)
                }
                operand => operand,
            };
            Vec::from_iter(types.iter().map(operand))
        };
        let (results, sources) = (
            operands(info.results(), true),
            operands(info.sources(), false),
        );
        let plain = Inst {
            simm16: if info.format == Format::Sopk {
                self.choices.below(1 << 16) as u16
            } else {
                0
            },
            ..Inst::new(opcode, &results, &sources)
        };
        let mut modified = plain;
        let bits = self.choices.below(256) as u8;
        match self.choices.below(16) {
            0 | 1 => modified.neg = bits % 8,
            2 => modified.abs = bits % 4,
            3 => modified.op_sel = bits % 16,
            4 => modified.clamp = true,
            5 => modified.neg_hi = bits % 8,
            6 => modified.broadcast = [bits % 3, bits / 4 % 4, bits / 32],
            7 | 8 => modified.truth_table = bits,
            9 => {
                modified.form = Form::Dpp(Dpp::new(DppControl::from_code(
                    self.choices.below(0x144) as u32,
                )?))
            }
            10 | 11 => {
                let mut part = || {
                    self.choices.one_of(&[
                        Select::Byte0,
                        Select::Byte3,
                        Select::Word0,
                        Select::Word1,
                        Select::Dword,
                    ])
                };
                let gives_float = info.results().iter().any(|ty| ty.is_float());
                modified.form = Form::Sdwa(Sdwa {
                    dst_sel: if gives_float { Select::Dword } else { part() },
                    dst_unused: if bits < 128 {
                        Unused::Preserve
                    } else {
                        Unused::Pad
                    },
                    src_sel: [part(), part()],
                    sext: if gives_float { 0 } else { bits % 4 },
                });
            }
            _ => {}
        }
        let forms = |inst: Inst| {
            [
                inst,
                Inst {
                    form: Form::Vop3,
                    ..inst
                },
            ]
        };
        forms(modified)
            .into_iter()
            .chain(forms(plain))
            .find_map(|inst| {
                let mut bytes = Vec::new();
                encode(self.dialect, &inst).ok()?.write_to(&mut bytes);
                Some(decode(self.dialect, &bytes).ok()?.0)
            })
    }

    /// Which NaN comes of two is left to the CPU, so any that an instruction gives becomes all ones.
    fn settle_nans(&mut self, inst: &Inst) {
        let info = self.dialect.info_or_general(inst.opcode);
        let (Operand::Register { first, count }, Some(&ty)) = (inst.dst[0], info.results().first())
        else {
            return;
        };
        let number = match (inst.matrix_shape(info), ty) {
            (Some(shape), _) => shape.sum,
            (_, Type::F16 | Type::PackedF16) => Number::F16,
            (_, Type::F32 | Type::PackedF32) => Number::F32,
            (_, Type::F64) => Number::F64,
            _ => return,
        };
        // Adding the second to the magnitude of a NaN sets its sign.
        let (signs, carry, spread) = match number {
            Number::F16 => (0x8000_8000u32, 0x03ff_03ff, "v_pk_ashrrev_i16 v2, s35, v2"),
            Number::BF16 => (0x8000_8000, 0x007f_007f, "v_pk_ashrrev_i16 v2, s35, v2"),
            Number::F32 => (1 << 31, 0x007f_ffff, "v_ashrrev_i32 v2, 31, v2"),
            Number::F64 => (1 << 31, 0x000f_ffff, "v_ashrrev_i32 v2, 31, v2"),
            _ => return,
        };
        let words = if number == Number::F64 { 2 } else { 1 };
        for low in (first.index()..).take(count.into()).step_by(words) {
            let high = low + words as u16 - 1;
            if first.is_vector() {
                self.line(format_args!("s_mov_b32 s34, {carry}\nv_and_b32 v2, {}, v{high}\nv_add3_u32 v2, v2, s34, 0\n{spread}", !signs));
                self.line(format_args!(
                    "v_or_b32 v{low}, v2, v{low}\nv_or_b32 v{high}, v2, v{high}"
                ));
            } else {
                self.line(format_args!("s_mov_b32 {first}, 0"));
            }
        }
    }
}
