//! Machine words to instructions.

use crate::dialect::{DPP_CODE, Dialect, LITERAL_CODE, NO_SCALAR_ADDRESS, SDWA_CODE, VOP3_BASES};
use crate::legal::{self, Illegal};
use crate::{
    Dpp, DppControl, Flags, Form, Format, Inline, Inst, Omod, Opcode, Operand, Processor, Register, Sdwa, Select, Type,
    UnknownInstructionSet, Unused,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error(transparent)]
    Processor(#[from] UnknownInstructionSet),
    #[error("the instruction needs {needed} bytes but {left} remain")]
    Truncated { needed: usize, left: usize },
    #[error("{0:#010x} does not start an instruction")]
    UnknownFormat(u32),
    #[error("there is no {format:?} instruction with opcode {code:#x}")]
    UnknownOpcode { format: Format, code: u16 },
    #[error("{what} are not supported")]
    Unsupported { what: &'static str, size: usize },
    #[error("{opcode} has a reserved value in its {field}")]
    Reserved { opcode: Opcode, field: &'static str },
    #[error(transparent)]
    Illegal(#[from] Illegal),
}

/// Decodes the instruction at the start of `bytes`, and gives its size in bytes.
///
/// Whatever decodes also encodes: an instruction that breaks a rule, such as that of the constant bus, is an error.
pub fn decode(processor: Processor, bytes: &[u8]) -> Result<(Inst, usize), DecodeError> {
    let decoder = Decoder { dialect: Dialect::of(processor)?, bytes };
    let inst = decoder.instruction()?;
    legal::check(decoder.dialect, &inst)?;
    Ok((inst, inst.size()))
}

#[derive(Clone, Copy)]
struct Word(u32);

impl Word {
    fn field(self, lowest: u32, width: u32) -> u32 {
        self.0 >> lowest & ((1 << width) - 1)
    }

    fn signed_field(self, width: u32) -> i32 {
        (self.0 << (32 - width)) as i32 >> (32 - width)
    }

    fn flag(self, position: u32) -> bool {
        self.field(position, 1) != 0
    }

    /// An eight-bit VGPR number, as a source code.
    fn vgpr(self, lowest: u32) -> u32 {
        self.field(lowest, 8) + u32::from(Register::V0.0)
    }
}

const VCC: u32 = Register::VCC.0 as u32;
const OMODS: [Omod; 4] = [Omod::None, Omod::Mul2, Omod::Mul4, Omod::Div2];

struct Decoder<'a> {
    dialect: Dialect,
    bytes: &'a [u8],
}

impl Decoder<'_> {
    fn word(&self, index: usize) -> Result<Word, DecodeError> {
        let truncated = DecodeError::Truncated { needed: 4 * index + 4, left: self.bytes.len() };
        Ok(Word(u32::from_le_bytes(*self.bytes.as_chunks().0.get(index).ok_or(truncated)?)))
    }

    fn start(&self, format: Format, code: u32) -> Result<Inst, DecodeError> {
        let code = code as u16;
        let opcode = Opcode::from_code(self.dialect.generation, format, code);
        Ok(Inst::new(opcode.ok_or(DecodeError::UnknownOpcode { format, code })?, &[], &[]))
    }

    fn operand(&self, code: u32, ty: Type) -> Result<Operand, DecodeError> {
        Ok(match Inline::from_code(code as u16) {
            _ if code == LITERAL_CODE || ty.is_literal() => Operand::Literal(self.word(1)?.0),
            Some(inline) => Operand::Inline(inline),
            None => Operand::register(Register(code as u16), ty.dwords(self.dialect.wave_size)),
        })
    }

    /// Fills in as many operands as the operation has from these source codes.
    fn operands(&self, inst: &mut Inst, results: &[u32], sources: &[u32]) -> Result<(), DecodeError> {
        let info = inst.opcode.info();
        for (index, (&ty, &code)) in info.results().iter().zip(results).enumerate() {
            let is_scalar = matches!(ty, Type::Mask | Type::Scalar32);
            inst.dst[index] = self.operand(if is_scalar { code & 0xff } else { code }, ty)?;
        }
        for (index, (&ty, &code)) in info.sources().iter().zip(sources).enumerate() {
            inst.src[index] = self.operand(code, ty)?;
        }
        Ok(())
    }

    fn instruction(&self) -> Result<Inst, DecodeError> {
        let word = self.word(0)?;
        let unsupported = |what, size| Err(DecodeError::Unsupported { what, size });
        match word.field(26, 6) {
            0x00..0x20 => self.short_vector(word),
            0x20..0x30 => self.scalar(word),
            0x30 => self.smem(word, self.word(1)?),
            0x31 => unsupported("export instructions", 8),
            0x34 if word.field(23, 3) == 7 => self.vop3p(word, self.word(1)?),
            0x34 => self.vop3(word, self.word(1)?),
            0x35 => unsupported("interpolation instructions", 4),
            0x36 => self.ds(word, self.word(1)?),
            0x37 => self.flat(word, self.word(1)?),
            0x38 => self.mubuf(word, self.word(1)?),
            0x3a => unsupported("typed buffer instructions", 8),
            0x3c => unsupported("image instructions", 8),
            _ => Err(DecodeError::UnknownFormat(word.0)),
        }
    }

    fn scalar(&self, word: Word) -> Result<Inst, DecodeError> {
        let (register, src0, src1) = (word.field(16, 7), word.field(0, 8), word.field(8, 8));
        let (mut inst, sources, simm16) = match word.field(23, 7) {
            0x7f => (self.start(Format::Sopp, register)?, [0, 0], word.0),
            0x7e => (self.start(Format::Sopc, register)?, [src0, src1], src1),
            0x7d => (self.start(Format::Sop1, src1)?, [src0, 0], 0),
            code @ 0x60.. => (self.start(Format::Sopk, code - 0x60)?, [register, 0], word.0),
            code => (self.start(Format::Sop2, code)?, [src0, src1], 0),
        };
        self.operands(&mut inst, &[register], &sources)?;
        inst.simm16 = inst.opcode.info().immediate.map_or(0, |_| simm16 as u16);
        Ok(inst)
    }

    fn short_vector(&self, word: Word) -> Result<Inst, DecodeError> {
        let (mut inst, mut result) = match word.field(25, 6) {
            0x3f => (self.start(Format::Vop1, word.field(9, 8))?, word.vgpr(17)),
            0x3e => (self.start(Format::Vopc, word.field(17, 8))?, VCC),
            code => (self.start(Format::Vop2, code)?, word.vgpr(17)),
        };
        let info = inst.opcode.info();
        let reserved = |field| DecodeError::Reserved { opcode: inst.opcode, field };
        let mut sources = [word.field(0, 9), word.vgpr(9), VCC];
        if info.sources().get(1).is_some_and(|ty| ty.is_literal()) {
            sources[2] = sources[1];
        }
        if sources[0] == SDWA_CODE {
            let extra = self.word(1)?;
            let select = |lowest| Select::NAMED.get(extra.field(lowest, 3) as usize).ok_or(reserved("selector"));
            let mut sdwa = Sdwa::default();
            sources[0] = extra.vgpr(0);
            for (index, lowest) in [16, 24].into_iter().enumerate().take(info.sources().len()) {
                sdwa.src_sel[index] = select(lowest)?.1;
                sdwa.sext |= u8::from(extra.flag(lowest + 3)) << index;
                inst.neg |= u8::from(extra.flag(lowest + 4)) << index;
                inst.abs |= u8::from(extra.flag(lowest + 5)) << index;
                if extra.flag(lowest + 7) {
                    sources[index] &= 0xff;
                }
            }
            if info.format != Format::Vopc {
                sdwa.dst_sel = select(8)?.1;
                sdwa.dst_unused = Unused::NAMED.get(extra.field(11, 2) as usize).ok_or(reserved("dst_unused"))?.1;
                inst.clamp = extra.flag(13);
                inst.omod = OMODS[extra.field(14, 2) as usize];
            } else if extra.flag(15) {
                result = extra.field(8, 7);
            }
            inst.form = Form::Sdwa(sdwa);
        } else if sources[0] == DPP_CODE {
            let extra = self.word(1)?;
            sources[0] = extra.vgpr(0);
            inst.neg = u8::from(extra.flag(20)) | u8::from(extra.flag(22)) << 1;
            inst.abs = u8::from(extra.flag(21)) | u8::from(extra.flag(23)) << 1;
            inst.form = Form::Dpp(Dpp {
                control: DppControl::from_code(extra.field(8, 9)).ok_or(reserved("DPP control"))?,
                row_mask: extra.field(28, 4) as u8,
                bank_mask: extra.field(24, 4) as u8,
                bound_ctrl: extra.flag(19),
            });
        }
        self.operands(&mut inst, &[result, VCC], &sources)?;
        Ok(inst)
    }

    /// The fields that VOP3 and VOP3P share.
    fn three_sources(&self, inst: &mut Inst, first: Word, second: Word) -> Result<(), DecodeError> {
        inst.clamp = first.flag(15);
        inst.neg = second.field(29, 3) as u8;
        self.operands(inst, &[first.vgpr(0), first.field(8, 7)], &[0, 9, 18].map(|lowest| second.field(lowest, 9)))
    }

    fn vop3(&self, first: Word, second: Word) -> Result<Inst, DecodeError> {
        let code = first.field(16, 10);
        let mut inst = self.start(Format::Vop3, code).or_else(|unknown| {
            let &(format, base) = VOP3_BASES.iter().rfind(|(_, base)| u32::from(*base) <= code).ok_or(unknown)?;
            let short = self.start(format, code - u32::from(base)).map_err(|_| unknown)?;
            Ok::<_, DecodeError>(Inst { form: Form::Vop3, ..short })
        })?;
        self.three_sources(&mut inst, first, second)?;
        inst.omod = OMODS[second.field(27, 2) as usize];
        if inst.results().len() < 2 {
            inst.abs = first.field(8, 3) as u8;
            inst.op_sel = first.field(11, 4) as u8;
        }
        Ok(inst)
    }

    fn vop3p(&self, first: Word, second: Word) -> Result<Inst, DecodeError> {
        let mut inst = self.start(Format::Vop3p, first.field(16, 7))?;
        self.three_sources(&mut inst, first, second)?;
        let sources = (1 << inst.sources().len()) - 1;
        *(if inst.opcode.info().is_packed() { &mut inst.neg_hi } else { &mut inst.abs }) = first.field(8, 3) as u8;
        inst.op_sel = first.field(11, 3) as u8 & sources;
        inst.op_sel_hi = (second.field(27, 2) | first.field(14, 1) << 2) as u8 & sources;
        Ok(inst)
    }

    /// Fills in the operands of a memory instruction whose modifiers are already set.
    fn memory_operands(&self, mut inst: Inst, fields: MemoryFields) -> Result<Inst, DecodeError> {
        let info = inst.opcode.info();
        if let [ty] = *info.results()
            && (inst.glc || !info.returns_with_glc())
        {
            inst.dst[0] = self.operand(fields.result, ty)?;
        }
        let mut data = fields.data.into_iter();
        for (index, &ty) in info.sources().iter().enumerate() {
            let code = match ty {
                Type::Address => None,
                Type::Base | Type::Resource => fields.base,
                Type::Offset => fields.offset,
                _ => data.next(),
            };
            inst.src[index] = code.map_or(Ok(Operand::Off), |code| self.operand(code, ty))?;
        }
        if let Some(index) = info.sources().iter().position(|&ty| ty == Type::Address)
            && inst.address_dwords() > 0
        {
            inst.src[index] = Operand::register(Register(fields.address as u16), inst.address_dwords());
        }
        Ok(inst)
    }

    fn smem(&self, first: Word, second: Word) -> Result<Inst, DecodeError> {
        let mut inst = self.start(Format::Smem, first.field(18, 8))?;
        let (has_immediate, has_high_register) = (first.flag(17), first.flag(14));
        inst.glc = first.flag(16);
        inst.offset = if has_immediate { second.signed_field(21) } else { 0 };
        inst.offen = has_immediate && has_high_register && inst.offset == 0;
        let offset = match (has_high_register, has_immediate) {
            (true, _) => Some(second.field(25, 7)),
            (false, false) => Some(second.field(0, 7)),
            (false, true) => None,
        };
        let (data, base) = (first.field(6, 7), Some(first.field(0, 6) * 2));
        self.memory_operands(inst, MemoryFields { result: data, data: [data, 0], address: 0, base, offset })
    }

    fn ds(&self, first: Word, second: Word) -> Result<Inst, DecodeError> {
        let mut inst = self.start(Format::Ds, first.field(17, 8))?;
        inst.gds = first.flag(16);
        (inst.offset, inst.offset1) = match inst.opcode.info().has(Flags::TWO_ADDRESSES) {
            true => (first.field(0, 8) as i32, first.field(8, 8) as u8),
            false => (first.field(0, 16) as i32, 0),
        };
        let [address, data0, data1, result] = [0, 8, 16, 24].map(|lowest| second.vgpr(lowest));
        self.memory_operands(inst, MemoryFields { result, data: [data0, data1], address, base: None, offset: None })
    }

    fn mubuf(&self, first: Word, second: Word) -> Result<Inst, DecodeError> {
        if first.flag(16) || second.flag(23) {
            return Err(DecodeError::Unsupported { what: "buffer instructions with `lds` or `tfe`", size: 8 });
        }
        let mut inst = self.start(Format::Mubuf, first.field(18, 7))?;
        inst.offset = first.field(0, 12) as i32;
        [inst.offen, inst.idxen, inst.glc, inst.slc] = [12, 13, 14, 17].map(|position| first.flag(position));
        let (address, data) = (second.vgpr(0), second.vgpr(8));
        let (base, offset) = (Some(second.field(16, 5) * 4), Some(second.field(24, 8)));
        self.memory_operands(inst, MemoryFields { result: data, data: [data, 0], address, base, offset })
    }

    fn flat(&self, first: Word, second: Word) -> Result<Inst, DecodeError> {
        if first.flag(13) {
            return Err(DecodeError::Unsupported { what: "global and scratch loads with `lds`", size: 8 });
        }
        let formats = [Format::Flat, Format::Scratch, Format::Global];
        let format = *formats.get(first.field(14, 2) as usize).ok_or(DecodeError::UnknownFormat(first.0))?;
        let mut inst = self.start(format, first.field(18, 7))?;
        inst.offset = first.signed_field(13);
        [inst.glc, inst.slc] = [first.flag(16), first.flag(17)];
        let scalar = Some(second.field(16, 7)).filter(|&code| code != NO_SCALAR_ADDRESS);
        let [address, data, result] = [0, 8, 24].map(|lowest| second.vgpr(lowest));
        self.memory_operands(inst, MemoryFields { result, data: [data, 0], address, base: scalar, offset: scalar })
    }
}

/// The register fields of a memory instruction, as source codes.
struct MemoryFields {
    result: u32,
    data: [u32; 2],
    address: u32,
    base: Option<u32>,
    offset: Option<u32>,
}
