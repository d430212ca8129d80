//! Machine words to instructions.
//!
//! The top bits of the first word choose the format, and the format says where the opcode is. The
//! table then gives the row, whose types say how to read each operand's field. On GFX9:
//!
//! ```text
//! 0x02000501 = 0 | 000001 | 00000000 | 00000010 | 100000001
//!             VOP2  opcode   result     source 1   source 0      v_add_f32 v0, v1, v2
//! ```

use crate::bits::bit_if;
use crate::dialect::{DPP_CODE, DPP8_CODE, DPP8_INACTIVE_CODE, LITERAL_CODE, SDWA_CODE, renumber};
use crate::info::VARIANT;
use crate::layout::{self, FLAT_FORMATS, Layout, NO_SCALAR_ADDRESS, Vop3Layout};
use crate::legal::{self, Illegal};
use crate::{
    Dialect, Dpp, DppControl, Flags, Form, Format, Generation, Info, Inline, Inst, InstructionSet,
    Omod,
};
use crate::{Opcode, Operand, Register, Sdwa, Select, Type, UnknownInstructionSet, Unused, dual};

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
    /// It is known by its name and size alone.
    #[error("{name} is not supported")]
    Unsupported { name: &'static str, size: usize },
    #[error("{opcode} has a reserved value in its {field}")]
    Reserved { opcode: Opcode, field: &'static str },
    #[error(transparent)]
    Illegal(#[from] Illegal),
}

/// Decodes the instruction at the start of `bytes`, and gives its size in bytes.
///
/// Whatever decodes also encodes: an instruction that breaks a rule, such as that of the constant
/// bus, is an error.
pub fn decode(dialect: impl Into<Dialect>, bytes: &[u8]) -> Result<(Inst, usize), DecodeError> {
    decode_in(dialect.into(), bytes)
}

/// How many bytes lead past what [`decode`] refuses: a whole instruction if its opcode is known,
/// and otherwise one word.
pub fn undecoded_size(dialect: Dialect, bytes: &[u8]) -> usize {
    let size = Decoder::new(dialect, bytes).and_then(|decoder| {
        let inst = decoder.instruction()?;
        Ok(decoder.size(&inst, dialect.info_or_general(inst.opcode)))
    });
    match size {
        Ok(size) | Err(DecodeError::Unsupported { size, .. }) => size,
        Err(_) => 4,
    }
}

/// The fields as they are, whether or not they make a legal instruction.
pub(crate) fn decode_unchecked(dialect: Dialect, bytes: &[u8]) -> Decoded {
    Decoder::new(dialect, bytes)?.instruction()
}

/// What a source code other than that of a literal stands for.
#[inline]
pub(crate) fn short_operand(generation: Generation, code: u32, dwords: u8) -> Operand {
    match Inline::from_code(code as u16) {
        Some(inline) => Operand::Inline(inline),
        None => Operand::register(Register(renumber(generation, code) as u16), dwords),
    }
}

fn decode_in(dialect: Dialect, bytes: &[u8]) -> Result<(Inst, usize), DecodeError> {
    let decoder = Decoder::new(dialect, bytes)?;
    let inst = decoder.instruction()?;
    match legal::check(dialect, &inst) {
        Ok(info) => Ok((inst, decoder.size(&inst, info))),
        Err(_) if decoder.reads_lds_directly(&inst) => Err(DecodeError::Unsupported {
            name: "lds_direct",
            size: undecoded_size(dialect, bytes),
        }),
        Err(illegal) => Err(illegal.into()),
    }
}

#[derive(Clone, Copy)]
struct Word(u32);

impl Word {
    fn field(self, lowest: u32, width: u32) -> u32 {
        self.0 >> lowest & ((1 << width) - 1)
    }

    fn flag(self, position: u32) -> bool {
        self.field(position, 1) != 0
    }

    /// An eight-bit VGPR number, as a source code.
    fn vgpr(self, lowest: u32) -> u32 {
        self.field(lowest, 8) + V0
    }
}

const VCC: u32 = Register::VCC.0 as u32;
const V0: u32 = Register::V0.0 as u32;
/// What makes the code of a VGPR that of an AGPR.
const TO_ACCUMULATOR: u32 = Register::A0.0 as u32 - V0;
const OMODS: [Omod; 4] = [Omod::None, Omod::Mul2, Omod::Mul4, Omod::Div2];

type Decoded<T = Inst> = Result<T, DecodeError>;

struct Decoder<'a> {
    dialect: Dialect,
    set: InstructionSet,
    generation: Generation,
    bytes: &'a [u8],
}

impl<'a> Decoder<'a> {
    #[inline]
    fn new(dialect: Dialect, bytes: &'a [u8]) -> Decoded<Decoder<'a>> {
        Ok(Decoder {
            dialect,
            set: dialect.set()?,
            generation: dialect.generation(),
            bytes,
        })
    }

    fn size(&self, inst: &Inst, info: &Info) -> usize {
        if self.has_offset_literal() {
            8
        } else {
            inst.size_of(info)
        }
    }

    /// Up to GFX10, a vector instruction's first source can be a word of LDS.
    fn reads_lds_directly(&self, inst: &Inst) -> bool {
        const LDS_DIRECT: Register = Register(254);
        self.generation < Generation::Gfx11
            && inst.opcode.info().format.is_vector_alu()
            && matches!(
                inst.src[0],
                Operand::Register {
                    first: LDS_DIRECT,
                    ..
                }
            )
    }

    #[inline]
    fn word(&self, index: usize) -> Decoded<Word> {
        let truncated = DecodeError::Truncated {
            needed: 4 * index + 4,
            left: self.bytes.len(),
        };
        Ok(Word(u32::from_le_bytes(
            *self.bytes.as_chunks().0.get(index).ok_or(truncated)?,
        )))
    }

    /// `size` is that of the instruction if it is one that is known only by name.
    #[inline(always)]
    fn start(&self, format: Format, code: u32, size: usize) -> Decoded<(Inst, &'static Info)> {
        let code = code as u16;
        let (opcode, info) = Opcode::from_code(self.set, format, code)
            .ok_or(DecodeError::UnknownOpcode { format, code })?;
        match info.has(Flags::OPAQUE) {
            true => Err(DecodeError::Unsupported {
                name: info.name,
                size,
            }),
            false => Ok((Inst::new(opcode, &[], &[]), info)),
        }
    }

    /// `words` come before any literal.
    #[inline(always)]
    fn operand(&self, code: u32, ty: Type, words: usize) -> Decoded<Operand> {
        let code = if ty == Type::Accumulator && (V0..2 * V0).contains(&code) {
            code + TO_ACCUMULATOR
        } else {
            code
        };
        if code == LITERAL_CODE || ty.is_literal() {
            return Ok(Operand::Literal(self.word(words)?.0));
        }
        let dwords = ty.dwords(self.dialect.wave_size);
        Ok(short_operand(self.generation, code, dwords))
    }

    /// Fills in as many operands as the operation has from these source codes. Literals that it
    /// always has take none.
    #[inline(always)]
    fn operands(
        &self,
        inst: &mut Inst,
        info: &Info,
        results: &[u32],
        sources: &[u32],
        words: usize,
    ) -> Decoded<()> {
        for (index, (&ty, &code)) in info.results().iter().zip(results).enumerate() {
            let is_scalar = matches!(ty, Type::Mask | Type::Scalar32);
            inst.dst[index] = self.operand(if is_scalar { code % V0 } else { code }, ty, words)?;
        }
        let mut codes = sources.iter().copied();
        for (index, &ty) in info.sources().iter().enumerate() {
            let code = if ty.is_literal() { None } else { codes.next() };
            inst.src[index] = self.operand(code.unwrap_or(0), ty, words)?;
        }
        Ok(())
    }

    fn instruction(&self) -> Decoded {
        use Generation::*;
        let word = self.word(0)?;
        let generation = self.generation;
        let named =
            |format, code, words: usize| self.start(format, code, 4 * words).map(|(inst, _)| inst);
        match (word.field(26, 6), generation) {
            (0x00..0x20, _) => self.short_vector(word),
            (0x20..0x30, _) => self.scalar(word),
            (0x30 | 0x31, Gfx6 | Gfx7) | (0x30, Gfx8 | Gfx9) | (0x3d, Gfx10 | Gfx11 | Gfx12) => {
                self.memory(Format::Smem)
            }
            (0x32, Gfx11 | Gfx12) => self.dual(word, self.word(1)?),
            (0x34, Gfx9) if word.field(23, 3) == 7 => self.vop3p(word, self.word(1)?),
            (0x33, Gfx10 | Gfx11 | Gfx12) if word.field(24, 2) == 0 => {
                self.vop3p(word, self.word(1)?)
            }
            (0x34, Gfx6 | Gfx7 | Gfx8 | Gfx9) | (0x35, Gfx10 | Gfx11 | Gfx12) => {
                self.vop3(word, self.word(1)?)
            }
            (0x36, _) => self.memory(Format::Ds),
            (0x37, Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11) | (0x3b, Gfx12) => {
                let format =
                    FLAT_FORMATS.get(layout::segment(generation).get(word.0.into()) as usize);
                self.memory(*format.ok_or(DecodeError::UnknownFormat(word.0))?)
            }
            (0x31, Gfx12) if layout::GFX12_TYPED.is_set(word.0.into()) => {
                self.memory(Format::TypedBuffer)
            }
            (0x3a, Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11) => self.memory(Format::TypedBuffer),
            (0x31, Gfx12) | (0x38, Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11) => {
                self.memory(Format::Mubuf)
            }

            (0x31, Gfx8 | Gfx9) | (0x3e, Gfx6 | Gfx7 | Gfx10 | Gfx11 | Gfx12) => {
                named(Format::Export, 0, 2)
            }
            (0x35, Gfx8 | Gfx9) | (0x32, Gfx6 | Gfx7 | Gfx10) => {
                named(Format::Interpolation, word.field(16, 2), 1)
            }
            (0x33, Gfx11 | Gfx12) if word.field(24, 2) == 1 => {
                named(Format::Interpolation, word.field(16, 7), 2)
            }
            (0x33, Gfx11 | Gfx12) if word.field(24, 2) == 2 => {
                named(Format::Parameter, word.field(20, 2), 1)
            }
            (0x3c, Gfx6 | Gfx7 | Gfx8 | Gfx9) => named(Format::Image, word.field(18, 7), 2),
            // These may list their address registers in further words.
            (0x3c, Gfx10) => named(
                Format::Image,
                word.field(18, 7) | word.field(0, 1) << 7,
                2 + word.field(1, 2) as usize,
            ),
            (0x3c, Gfx11) => named(
                Format::Image,
                word.field(18, 8),
                2 + word.field(0, 1) as usize,
            ),
            (0x34 | 0x39, Gfx12) => named(Format::Image, word.field(14, 8), 3),
            _ => Err(DecodeError::UnknownFormat(word.0)),
        }
    }

    fn scalar(&self, word: Word) -> Decoded {
        let register = word.field(16, 7);
        let src0 = word.field(0, 8);
        let src1 = word.field(8, 8);
        let (format, code, sources, simm16) = match word.field(23, 7) {
            0x7f => (Format::Sopp, register, [0, 0], word.0),
            0x7e => (Format::Sopc, register, [src0, src1], src1),
            0x7d => (Format::Sop1, src1, [src0, 0], src0),
            code @ 0x60.. => (Format::Sopk, code - 0x60, [register, 0], word.0),
            code => (Format::Sop2, code, [src0, src1], 0),
        };
        let (mut inst, info) = self.start(format, code, 4)?;
        self.operands(&mut inst, info, &[register], &sources, 1)?;
        inst.simm16 = info.immediate.map_or(0, |_| simm16 as u16);
        Ok(inst)
    }

    fn short_vector(&self, word: Word) -> Decoded {
        let (format, code, mut result) = match word.field(25, 6) {
            0x3f => (Format::Vop1, word.field(9, 8), word.vgpr(17)),
            0x3e => (Format::Vopc, word.field(17, 8), VCC),
            code => (Format::Vop2, code, word.vgpr(17)),
        };
        let (mut inst, info) = self.start(format, code, 4)?;
        let mut sources = [word.field(0, 9), word.vgpr(9), VCC];
        if info.sources().get(1) == Some(&Type::Scalar32) {
            sources[1] -= V0;
        }
        if sources[0] == SDWA_CODE {
            self.sdwa(&mut inst, info, self.word(1)?, &mut sources, &mut result)?;
        } else if let Some(dpp) = self.dpp(inst.opcode, &mut sources[0], 1)? {
            if let (false, extra) = (matches!(dpp.control, DppControl::Eight(_)), self.word(1)?) {
                inst.neg = bit_if(extra.flag(20), 0) | bit_if(extra.flag(22), 1);
                inst.abs = bit_if(extra.flag(21), 0) | bit_if(extra.flag(23), 1);
            }
            inst.form = Form::Dpp(dpp);
        }
        self.operands(&mut inst, info, &[result, VCC], &sources, 1)?;
        if info.half_registers() == 0 {
            return Ok(inst);
        }
        // The top bit of a register's number chooses its half.
        for (index, operand) in inst.src[..3]
            .iter_mut()
            .chain(&mut inst.dst[..1])
            .enumerate()
        {
            if let Operand::Register { first, .. } = operand
                && info.names_half_register(index)
                && *first >= Register::vgpr(128)
            {
                first.0 -= 128;
                inst.op_sel |= 1 << index;
            }
        }
        Ok(inst)
    }

    fn sdwa(
        &self,
        inst: &mut Inst,
        info: &Info,
        extra: Word,
        sources: &mut [u32],
        result: &mut u32,
    ) -> Decoded<()> {
        let opcode = inst.opcode;
        let reserved = |field| DecodeError::Reserved { opcode, field };
        let select = |lowest| {
            Select::NAMED
                .get(extra.field(lowest, 3) as usize)
                .ok_or(reserved("selector"))
        };
        let mut sdwa = Sdwa::default();
        sources[0] = extra.vgpr(0);
        for (index, lowest) in [16, 24].into_iter().enumerate().take(info.sources().len()) {
            sdwa.src_sel[index] = select(lowest)?.1;
            sdwa.sext |= bit_if(extra.flag(lowest + 3), index);
            inst.neg |= bit_if(extra.flag(lowest + 4), index);
            inst.abs |= bit_if(extra.flag(lowest + 5), index);
            if extra.flag(lowest + 7) {
                sources[index] &= 0xff;
            }
        }
        if info.format != Format::Vopc {
            if !info.selects_only_source() {
                sdwa.dst_sel = select(8)?.1;
                sdwa.dst_unused = Unused::NAMED
                    .get(extra.field(11, 2) as usize)
                    .ok_or(reserved("dst_unused"))?
                    .1;
            }
            inst.clamp = extra.flag(13);
            inst.omod = OMODS[extra.field(14, 2) as usize];
        } else if extra.flag(15) {
            *result = extra.field(8, 7);
        }
        inst.form = Form::Sdwa(sdwa);
        Ok(())
    }

    /// If the first source says that the word at `index` is one of DPP, reads that and the real
    /// source.
    #[inline(always)]
    fn dpp(&self, opcode: Opcode, source: &mut u32, index: usize) -> Decoded<Option<Dpp>> {
        if !matches!(*source, DPP_CODE | DPP8_CODE | DPP8_INACTIVE_CODE) {
            return Ok(None);
        }
        let extra = self.word(index)?;
        let [_, lanes @ ..] = extra.0.to_le_bytes();
        Ok(Some(match std::mem::replace(source, extra.vgpr(0)) {
            DPP_CODE => Dpp {
                control: DppControl::from_code(extra.field(8, 9)).ok_or(DecodeError::Reserved {
                    opcode,
                    field: "DPP control",
                })?,
                row_mask: extra.field(28, 4) as u8,
                bank_mask: extra.field(24, 4) as u8,
                bound_ctrl: extra.flag(19),
                fetch_inactive: extra.flag(18),
                is_vop3: false,
            },
            marker => Dpp {
                fetch_inactive: marker == DPP8_INACTIVE_CODE,
                ..Dpp::new(DppControl::Eight(lanes))
            },
        }))
    }

    /// The fields that VOP3 and VOP3P share.
    fn three_sources(
        &self,
        inst: &mut Inst,
        info: &Info,
        first: Word,
        second: Word,
    ) -> Decoded<()> {
        let mut sources = [0, 9, 18].map(|lowest| second.field(lowest, 9));
        if let Some(dpp) = self.dpp(inst.opcode, &mut sources[0], 2)? {
            inst.form = Form::Dpp(Dpp {
                is_vop3: info.format.is_short_vector(),
                ..dpp
            });
        }
        inst.neg = second.field(29, 3) as u8;
        self.operands(inst, info, &[first.vgpr(0), first.field(8, 7)], &sources, 2)
    }

    fn vop3(&self, first: Word, second: Word) -> Decoded {
        let layout = Vop3Layout::of(self.generation);
        let bits = u128::from(first.0);
        let code = layout.opcode.get(bits);
        let (mut inst, info) = match self.start(Format::Vop3, code, 8) {
            Err(unknown @ DecodeError::UnknownOpcode { .. }) => {
                let &(format, base) = layout
                    .bases
                    .iter()
                    .rfind(|(_, base)| u32::from(*base) <= code)
                    .ok_or(unknown)?;
                let (short, info) = self
                    .start(format, code - u32::from(base), 8)
                    .map_err(|_| unknown)?;
                (
                    Inst {
                        form: Form::Vop3,
                        ..short
                    },
                    info,
                )
            }
            started => started?,
        };
        self.three_sources(&mut inst, info, first, second)?;
        inst.omod = OMODS[second.field(27, 2) as usize];
        // A second result takes the place of these, and before GFX8 that of `clamp` too.
        let has_carry = info.results().len() == 2;
        inst.clamp =
            layout.clamp.is_set(bits) && !(has_carry && self.generation < Generation::Gfx8);
        if !has_carry {
            inst.abs = first.field(8, 3) as u8;
            inst.op_sel = layout.op_sel.get(bits) as u8;
        }
        if info.accumulates_in_half() {
            inst.op_sel &= !4;
        }
        if info.has(Flags::TRUTH_TABLE) {
            let words = u128::from(second.0) << 32 | bits;
            let parts = layout::TRUTH_TABLE.iter().rev();
            inst.truth_table =
                parts.fold(0, |table, part| table << part.width() | part.get(words)) as u8;
            (inst.neg, inst.abs, inst.omod) = (0, 0, Omod::None);
        }
        Ok(inst)
    }

    fn vop3p(&self, first: Word, second: Word) -> Decoded {
        let (mut inst, info) = match self.start(Format::Mfma, first.field(16, 7), 8) {
            Err(DecodeError::UnknownOpcode { .. }) => {
                self.start(Format::Vop3p, first.field(16, 7), 8)?
            }
            started => return self.mfma(started?, first, second),
        };
        if inst.opcode == Opcode::v_mfma_ld_scale_b32
            && let Some(scaled) = self.scaled_mfma(first, second)?
        {
            return Ok(scaled);
        }
        self.three_sources(&mut inst, info, first, second)?;
        inst.clamp = first.flag(15);
        *(if info.is_packed() {
            &mut inst.neg_hi
        } else {
            &mut inst.abs
        }) = first.field(8, 3) as u8;
        inst.op_sel = first.field(11, 3) as u8 & info.op_sel_operands();
        inst.op_sel_hi =
            (second.field(27, 2) | first.field(14, 1) << 2) as u8 & info.op_sel_hi_sources();
        Ok(inst)
    }

    /// The whole instruction, if the words that load scales have their MFMA after them.
    fn scaled_mfma(&self, first: Word, second: Word) -> Decoded<Option<Inst>> {
        // By itself, the instruction has the unused bit of `op_sel_hi` set.
        if first.flag(14) && self.word(3).is_err() {
            return Ok(None);
        }
        let fourth = self.word(3)?;
        let third = self.word(2)?;
        let uses_scales = third.field(23, 9) == first.field(23, 9) && third.flag(11);
        let (true, Ok(started)) = (
            uses_scales,
            self.start(Format::Mfma, third.field(16, 7) + u32::from(VARIANT), 16),
        ) else {
            return Ok(None);
        };
        let mut inst = self.mfma(started, third, fourth)?;
        inst.broadcast[1] = 0;
        inst.src[3] = self.operand(second.field(0, 9), Type::B32, 4)?;
        inst.src[4] = self.operand(second.field(9, 9), Type::B32, 4)?;
        inst.op_sel = first.field(11, 2) as u8;
        inst.op_sel_hi = second.field(27, 2) as u8;
        Ok(Some(inst))
    }

    fn mfma(&self, (mut inst, info): (Inst, &Info), first: Word, second: Word) -> Decoded {
        let in_file = |code: u32, is_accumulator: bool| {
            code + if is_accumulator && code >= V0 {
                TO_ACCUMULATOR
            } else {
                0
            }
        };
        let sums = first.flag(15) || !self.set.has_unified_registers();
        let sources = [
            (0, second.flag(27)),
            (9, second.flag(28)),
            (18, sums && !info.is_sparse()),
        ];
        let sources = sources
            .map(|(lowest, is_accumulator)| in_file(second.field(lowest, 9), is_accumulator));
        self.operands(
            &mut inst,
            info,
            &[in_file(first.vgpr(0), sums)],
            &sources,
            2,
        )?;
        inst.broadcast =
            [first.field(8, 3), first.field(11, 4), second.field(29, 3)].map(|field| field as u8);
        for index in 0..2 {
            if let Operand::Register { first, .. } = inst.src[index] {
                inst.src[index] = Operand::register(
                    first,
                    inst.source_dwords(info, index, self.dialect.wave_size),
                );
            }
        }
        Ok(inst)
    }

    fn dual(&self, first: Word, second: Word) -> Decoded {
        let part = |code: u32, result: u32, word: Word| {
            let opcode = dual::operation(code).ok_or(DecodeError::UnknownFormat(first.0))?;
            let mut inst = Inst::new(opcode, &[], &[]);
            self.operands(
                &mut inst,
                opcode.info(),
                &[V0 + result],
                &[word.field(0, 9), word.vgpr(9), VCC],
                2,
            )
            .map(|()| inst)
        };
        // One result is even and the other odd.
        let x_result = second.field(24, 8);
        let y_result = 2 * second.field(17, 7) + (1 - second.field(24, 1));
        let x = part(first.field(22, 4), x_result, first)?;
        let y = part(first.field(17, 5), y_result, second)?;
        Inst::dual(x, y).ok_or(DecodeError::Reserved {
            opcode: x.opcode,
            field: "second operation",
        })
    }

    fn memory(&self, format: Format) -> Decoded {
        let layout = Layout::of(self.set, format);
        let words = (0..layout.words).rev().try_fold(0, |bits, index| {
            self.word(index).map(|word| bits << 32 | u128::from(word.0))
        })?;
        let (mut inst, info) = self.start(format, layout.code(words), 4 * layout.words)?;
        inst.tfe = layout.tfe.is_set(words);
        inst.format = layout.format.get(words) as u8;
        inst.simm16 = layout::scalar_memory_immediate(info.immediate).get(words) as u16;
        let flags = [
            layout.glc,
            layout.slc,
            layout.dlc,
            layout.scc,
            layout.offen,
            layout.idxen,
            layout.addr64,
            layout.gds,
        ];
        [
            inst.glc,
            inst.slc,
            inst.dlc,
            inst.scc,
            inst.offen,
            inst.idxen,
            inst.addr64,
            inst.gds,
        ] = flags.map(|field| field.is_set(words));
        inst.scope = layout.scope.get(words) as u8;
        inst.offset = match (info.has(Flags::TWO_ADDRESSES), *info.offset_range().start()) {
            (true, _) => {
                let [offset0, offset1, ..] = layout.offset.get(words).to_le_bytes();
                inst.offset1 = offset1;
                offset0.into()
            }
            (_, 0) => layout.offset.get(words) as i32,
            _ => layout.offset.get_signed(words),
        };

        let null = renumber(self.generation, Register::NULL.0.into());
        let mut base = Some(layout.base.get(words) * layout.base_unit);
        let mut offset = Some(layout.scalar_offset.get(words));
        let mut has_address = true;
        match format {
            Format::Smem if self.generation < Generation::Gfx10 => {
                offset = self.early_scalar_offset(&mut inst, words)?
            }
            Format::Smem => offset = offset.filter(|&code| code != null),
            Format::Mubuf | Format::TypedBuffer => {
                has_address = inst.offen || inst.idxen || inst.addr64
            }
            Format::Ds => {}
            _ => {
                let is_none = |code: u32| {
                    code == NO_SCALAR_ADDRESS
                        || (self.generation >= Generation::Gfx10 && code == null)
                };
                has_address = match (format, layout.has_address.exists(), self.generation) {
                    (Format::Scratch, true, _) => layout.has_address.is_set(words),
                    (Format::Scratch, _, Generation::Gfx10) => base == Some(null),
                    (Format::Scratch, ..) => base.is_some_and(is_none),
                    _ => true,
                };
                base = base.filter(|&code| !is_none(code));
                offset = base;
            }
        }

        let file = if format == Format::Smem {
            0
        } else {
            V0 + layout.accumulators.get(words) * TO_ACCUMULATOR
        };
        if let [ty] = *info.results()
            && (inst.glc || !info.returns_with_glc())
        {
            inst.dst[0] = self.operand(file + layout.result.get(words), ty, 0)?;
            if let (true, Operand::Register { first, .. }) = (inst.tfe, inst.dst[0]) {
                inst.dst[0] =
                    Operand::register(first, inst.result_dwords(info, 0, self.dialect.wave_size));
            }
        }
        let mut data = layout.data.into_iter().map(|field| file + field.get(words));
        for (index, &ty) in info.sources().iter().enumerate() {
            let code = match ty {
                Type::Address => None,
                Type::Base | Type::Resource => base,
                Type::Offset => offset,
                _ => data.next(),
            };
            inst.src[index] = code.map_or(Ok(Operand::Off), |code| self.operand(code, ty, 0))?;
        }
        if let Some(index) = info
            .sources()
            .iter()
            .position(|&ty| ty == Type::Address)
            .filter(|_| has_address)
        {
            let file = if info.has(Flags::GDS) { file } else { V0 };
            inst.src[index] = Operand::register(
                Register((file + layout.address.get(words)) as u16),
                inst.address_dwords(),
            );
        }
        Ok(inst)
    }

    /// Before GFX10 one field holds either a register or a number. Gives the register's code.
    fn early_scalar_offset(&self, inst: &mut Inst, words: u128) -> Decoded<Option<u32>> {
        let first = Word(words as u32);
        let second = Word((words >> 32) as u32);
        if self.generation < Generation::Gfx8 {
            let number = if self.has_offset_literal() {
                Some(self.word(1)?.0)
            } else {
                first.flag(8).then(|| first.field(0, 8))
            };
            inst.offset = number.unwrap_or(0).saturating_mul(4) as i32;
            return Ok(number.is_none().then(|| first.field(0, 8)));
        }
        let has_number = first.flag(17);
        let has_high_register = first.flag(14);
        inst.offset = if has_number {
            (second.0 << 11) as i32 >> 11
        } else {
            0
        };
        inst.offen = has_number && has_high_register && inst.offset == 0;
        Ok(if has_high_register {
            Some(second.field(25, 7))
        } else {
            (!has_number).then(|| second.field(0, 7))
        })
    }

    /// GFX7 may put a scalar load's offset in a word of its own, even one that would have fitted.
    fn has_offset_literal(&self) -> bool {
        self.generation == Generation::Gfx7
            && self
                .word(0)
                .is_ok_and(|word| word.field(27, 5) == 0x18 && word.field(0, 9) == LITERAL_CODE)
    }
}
