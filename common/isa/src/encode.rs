//! Instructions to machine words.

use crate::bits::{bits, has_bit};
use crate::dialect::{DPP_CODE, DPP8_CODE, DPP8_INACTIVE_CODE, LITERAL_CODE, SDWA_CODE, renumber};
use crate::info::VARIANT;
use crate::layout::{self, Layout, NO_SCALAR_ADDRESS, Vop3Layout};
use crate::legal::{self, Illegal};
use crate::{
    Dialect, Dpp, DppControl, Flags, Form, Format, Generation, Info, Inst, InstructionSet, Operand,
    Register,
};
use crate::{Opcode, Sdwa, Type, UnknownInstructionSet, Unused, dual};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EncodeError {
    #[error(transparent)]
    Processor(#[from] UnknownInstructionSet),
    #[error(transparent)]
    Illegal(#[from] Illegal),
}

/// The words of one instruction. A literal is the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoded {
    words: [u32; Encoded::MOST_WORDS],
    count: u8,
}

impl Encoded {
    pub const MOST_WORDS: usize = 4;

    fn of(words: &[u32]) -> Encoded {
        words.iter().fold(
            Encoded {
                words: [0; Encoded::MOST_WORDS],
                count: 0,
            },
            |encoded, &word| encoded.and(Some(word)),
        )
    }

    fn and(mut self, word: Option<u32>) -> Encoded {
        if let Some(word) = word {
            self.words[usize::from(self.count)] = word;
            self.count += 1;
        }
        self
    }

    pub fn words(&self) -> &[u32] {
        &self.words[..usize::from(self.count)]
    }

    pub fn write_to(&self, bytes: &mut Vec<u8>) {
        for word in self.words() {
            bytes.extend_from_slice(&word.to_le_bytes());
        }
    }
}

/// Encodes `inst` in the form that it names, or says which rule it breaks.
pub fn encode(dialect: impl Into<Dialect>, inst: &Inst) -> Result<Encoded, EncodeError> {
    encode_in(dialect.into(), inst)
}

fn encode_in(dialect: Dialect, inst: &Inst) -> Result<Encoded, EncodeError> {
    dialect.set()?;
    let info = legal::check(dialect, inst)?;
    let encoder = Encoder {
        inst,
        info,
        generation: dialect.generation(),
    };
    let encoded = match (info.format, inst.parts()) {
        (_, Some(parts)) => encoder.dual(parts),
        (format, _) if format.is_scalar_alu() => Encoded::of(&[encoder.scalar()]),
        (Format::Vop3p, _) => encoder.vop3p(),
        _ if info.is_scaled_mfma() => encoder.scaled_mfma(),
        (Format::Mfma, _) => encoder.mfma(),
        _ if inst.is_vop3(info) => encoder.vop3(),
        (format, _) if format.is_short_vector() => encoder.short_vector(),
        _ => encoder.memory(),
    };
    Ok(encoded.and(inst.literal()))
}

fn flag(set: bool, position: u32) -> u32 {
    if set { 1 << position } else { 0 }
}

fn bit(bits: u8, index: usize) -> u32 {
    flag(has_bit(bits, index), 0)
}

struct Encoder<'a> {
    inst: &'a Inst,
    info: &'a Info,
    generation: Generation,
}

impl Encoder<'_> {
    /// An operand in a nine-bit source field.
    fn source(&self, operand: Operand) -> u32 {
        match operand {
            Operand::Off => 0,
            Operand::Register { first, .. } if first.is_vector() => {
                Register::vgpr(first.index()).0.into()
            }
            Operand::Register { first, .. } => renumber(self.generation, first.0.into()),
            Operand::Inline(inline) => inline.code().into(),
            Operand::Literal(_) => LITERAL_CODE,
        }
    }

    /// An operand in a field that holds only scalar or only vector operands.
    fn byte(&self, operand: Operand) -> u32 {
        self.source(operand) % u32::from(Register::V0.0)
    }

    fn code(&self) -> u32 {
        self.info.code.into()
    }

    fn scalar(&self) -> u32 {
        let code = self.code();
        let dst = self.byte(self.inst.dst[0]);
        let simm16 = u32::from(self.inst.simm16);
        let [src0, src1] = self.inst.fields().map(|operand| self.byte(operand));
        match self.info.format {
            Format::Sop2 => 0b10 << 30 | code << 23 | dst << 16 | src1 << 8 | src0,
            Format::Sopk => 0b1011 << 28 | code << 23 | (dst | src0) << 16 | simm16,
            Format::Sop1 => 0x17d << 23 | dst << 16 | code << 8 | src0 | simm16,
            Format::Sopc => 0x17e << 23 | code << 16 | (src1 | simm16) << 8 | src0,
            _ => 0x17f << 23 | code << 16 | simm16,
        }
    }

    fn short_vector(&self) -> Encoded {
        let inst = self.inst;
        let code = self.code();
        let [src0, src1] = self.inst.fields();
        // The top bit of a register's number chooses its half.
        let half = |index: usize| bit(inst.op_sel, index) << 7;
        let second = if inst.src[1] == src1 { 1 } else { 2 };
        let dst = self.byte(inst.dst[0]) | half(3);
        let src1 = self.byte(src1) | half(second);
        let word = match self.info.format {
            Format::Vop1 => 0x3f << 25 | dst << 17 | code << 9,
            Format::Vopc => 0x3e << 25 | code << 17 | src1 << 9,
            _ => code << 25 | dst << 17 | src1 << 9,
        };
        match inst.form {
            Form::Sdwa(selects) => Encoded::of(&[word | SDWA_CODE, self.sdwa(selects)]),
            Form::Dpp(dpp) => {
                let modifiers = bit(inst.neg, 0)
                    | bit(inst.abs, 0) << 1
                    | bit(inst.neg, 1) << 2
                    | bit(inst.abs, 1) << 3;
                let (marker, lanes) = self.dpp(dpp);
                Encoded::of(&[word | marker, lanes | half(0) | modifiers << 20])
            }
            _ => Encoded::of(&[word | self.source(src0) | half(0)]),
        }
    }

    fn sdwa(&self, sdwa: Sdwa) -> u32 {
        let inst = self.inst;
        let result = match self.info.format {
            Format::Vopc
                if inst.dst[0].registers().start == Register::VCC.0
                    || inst.dst[0] == Operand::Off =>
            {
                0
            }
            Format::Vopc => 0x80 | self.byte(inst.dst[0]),
            _ => {
                let unused = if self.info.selects_only_source() {
                    Unused::Pad
                } else {
                    sdwa.dst_unused
                };
                sdwa.dst_sel as u32
                    | (unused as u32) << 3
                    | flag(inst.clamp, 5)
                    | (inst.omod as u32) << 6
            }
        };
        let source = |index: usize| match inst.src[index] {
            Operand::Off => 0,
            operand => {
                let modifiers = bit(sdwa.sext, index) << 3
                    | bit(inst.neg, index) << 4
                    | bit(inst.abs, index) << 5;
                sdwa.src_sel[index] as u32 | modifiers | flag(!operand.is_vector(), 7)
            }
        };
        self.byte(inst.src[0]) | result << 8 | source(0) << 16 | source(1) << 24
    }

    /// What stands in the first source's field, and the word that follows.
    fn dpp(&self, dpp: Dpp) -> (u32, u32) {
        let source = self.byte(self.inst.src[0]);
        if let DppControl::Eight([low, middle, high]) = dpp.control {
            let marker = if dpp.fetch_inactive {
                DPP8_INACTIVE_CODE
            } else {
                DPP8_CODE
            };
            return (
                marker,
                u32::from_le_bytes([source as u8, low, middle, high]),
            );
        }
        let control = dpp.control.code().expect("the control was checked");
        let masks = u32::from(dpp.bank_mask) | u32::from(dpp.row_mask) << 4;
        (
            DPP_CODE,
            source
                | control << 8
                | flag(dpp.fetch_inactive, 18)
                | flag(dpp.bound_ctrl, 19)
                | masks << 24,
        )
    }

    /// `high` is the top five bits of the second word.
    fn three_sources(&self, first: u32, high: u32) -> Encoded {
        let [src0, src1, src2, ..] = self.inst.src.map(|operand| self.source(operand));
        let (src0, lanes) = match self.inst.form {
            Form::Dpp(dpp) => (self.dpp(dpp).0, Some(self.dpp(dpp).1)),
            _ => (src0, None),
        };
        Encoded::of(&[first, src0 | src1 << 9 | src2 << 18 | high << 27]).and(lanes)
    }

    fn vop3(&self) -> Encoded {
        let inst = self.inst;
        let layout = Vop3Layout::of(self.generation);
        let base = layout
            .bases
            .iter()
            .find(|(format, _)| *format == self.info.format)
            .map_or(0, |base| base.1);
        let fields = layout.opcode.put(self.info.code + base)
            | layout.clamp.put(inst.clamp)
            | layout.op_sel.put(inst.op_sel);
        let writes_only_exec = self.info.format == Format::Vopc && self.info.results().is_empty();
        let dst = if writes_only_exec {
            Register::EXEC.0.into()
        } else {
            self.byte(inst.dst[0])
        };
        let first = layout.prefix
            | fields as u32
            | (self.byte(inst.dst[1]) | u32::from(inst.abs)) << 8
            | dst;
        let mut encoded = self.three_sources(first, inst.omod as u32 | u32::from(inst.neg) << 2);
        let mut table = inst.truth_table;
        for part in layout::TRUTH_TABLE {
            encoded.words[0] |= part.put(table) as u32;
            encoded.words[1] |= (part.put(table) >> 32) as u32;
            table >>= part.width();
        }
        encoded
    }

    fn vop3p(&self) -> Encoded {
        let inst = self.inst;
        // LLVM sets the `op_sel_hi` bits that have no meaning.
        let op_sel_hi = inst.op_sel_hi | !self.info.op_sel_hi_sources();
        // The third source's bit is in the first word, and the others are in the second.
        let middle = u32::from(inst.neg_hi | inst.abs)
            | u32::from(inst.op_sel) << 3
            | flag(has_bit(op_sel_hi, 2), 6);
        let last = bits(0, 2).get(op_sel_hi.into()) | u32::from(inst.neg) << 2;
        let first = Vop3Layout::of(self.generation).packed_prefix
            | self.code() << 16
            | flag(inst.clamp, 15)
            | middle << 8;
        self.three_sources(first | self.byte(inst.dst[0]), last)
    }

    /// The words of `v_mfma_ld_scale_b32`, and then an MFMA whose `abid` says to use the scales.
    fn scaled_mfma(&self) -> Encoded {
        let inst = self.inst;
        let load = Opcode::v_mfma_ld_scale_b32.info().encoding(self.info.set);
        let code = u32::from(load.expect("a scaled MFMA comes with it").code);
        let [first, second, ..] = self.mfma().words;
        Encoded::of(&[
            Vop3Layout::of(self.generation).packed_prefix
                | code << 16
                | u32::from(inst.op_sel) << 11,
            self.source(inst.src[3])
                | self.source(inst.src[4]) << 9
                | u32::from(inst.op_sel_hi) << 27,
            first | 1 << 11,
            second,
        ])
    }

    fn mfma(&self) -> Encoded {
        let inst = self.inst;
        let [cbsz, abid, blgp] = self.inst.broadcast.map(u32::from);
        let in_accumulators = flag(
            inst.dst[0].is_accumulator() && self.info.set.has_unified_registers(),
            15,
        );
        let code = u32::from(self.info.code % VARIANT);
        let first = Vop3Layout::of(self.generation).packed_prefix | code << 16 | in_accumulators;
        let files = flag(inst.src[0].is_accumulator(), 0) | flag(inst.src[1].is_accumulator(), 1);
        self.three_sources(
            first | abid << 11 | cbsz << 8 | self.byte(inst.dst[0]),
            files | blgp << 2,
        )
    }

    fn dual(&self, parts: [Inst; 2]) -> Encoded {
        let [[x_code, x_sources, x_dst], [y_code, y_sources, y_dst]] = parts.map(|part| {
            let [src0, src1] = part.fields();
            let code = dual::code(part.opcode).expect("the pair was checked");
            [
                code,
                self.source(src0) | self.byte(src1) << 9,
                self.byte(part.dst[0]),
            ]
        });
        Encoded::of(&[
            0x32 << 26 | x_code << 22 | y_code << 17 | x_sources,
            x_dst << 24 | (y_dst >> 1) << 17 | y_sources,
        ])
    }

    fn memory(&self) -> Encoded {
        let inst = self.inst;
        let info = self.info;
        let layout = Layout::of(self.info.set, self.info.format);
        let [address, base, resource, offset] =
            [Type::Address, Type::Base, Type::Resource, Type::Offset]
                .map(|ty| inst.source_of_type(ty));
        let null = self.byte(Operand::register(Register::NULL, 1));
        let [data0, data1] = inst.data();
        let is_segmented = matches!(info.format, Format::Flat | Format::Scratch | Format::Global);
        let scratch_offset = if is_segmented { offset } else { Operand::Off };
        let scalar_address = match [base, resource, scratch_offset]
            .into_iter()
            .find(|&operand| operand != Operand::Off)
        {
            Some(operand) => self.byte(operand) / layout.base_unit,
            None if !is_segmented
                || (self.generation < Generation::Gfx10 && info.format == Format::Flat) =>
            {
                0
            }
            None if self.generation < Generation::Gfx10 => NO_SCALAR_ADDRESS,
            None if info.set == InstructionSet::Gfx1030
                && info.format == Format::Scratch
                && address == Operand::Off =>
            {
                NO_SCALAR_ADDRESS
            }
            None => null,
        };
        let lacks_offset =
            info.format == Format::Smem && offset == Operand::Off && !info.sources().is_empty();
        let mut words = layout.prefix
            | layout.put_code(info.code)
            | layout.tfe.put(inst.tfe)
            | layout.format.put(inst.format)
            | layout::scalar_memory_immediate(info.immediate).put(inst.simm16)
            | layout
                .offset
                .put(inst.offset as u32 | u32::from(inst.offset1) << 8)
            | layout.address.put(self.byte(address))
            | layout.has_address.put(address != Operand::Off)
            | layout.result.put(self.byte(inst.dst[0]))
            | layout.data[0].put(self.byte(data0))
            | layout.data[1].put(self.byte(data1))
            | layout.accumulators.put(
                [inst.dst[0], data0, address]
                    .iter()
                    .any(|operand| operand.is_accumulator()),
            )
            | layout.base.put(scalar_address)
            | layout.scalar_offset.put(if lacks_offset {
                null
            } else {
                self.byte(offset)
            })
            | layout.scope.put(inst.scope)
            | layout.gds.put(inst.gds || info.has(Flags::GDS));
        let flags = [
            inst.glc,
            inst.slc,
            inst.dlc,
            inst.scc,
            inst.offen,
            inst.idxen,
            inst.addr64,
        ];
        let fields = [
            layout.glc,
            layout.slc,
            layout.dlc,
            layout.scc,
            layout.offen,
            layout.idxen,
            layout.addr64,
        ];
        words |= fields
            .into_iter()
            .zip(flags)
            .fold(0, |bits, (field, is_set)| bits | field.put(is_set));
        if info.format == Format::Smem && !info.sources().is_empty() {
            words |= self.early_scalar_offset(offset);
        }
        Encoded::of(&[0, 32, 64].map(|lowest| (words >> lowest) as u32)[..inst.size_of(info) / 4])
    }

    /// Before GFX10 one field holds either a register or a number.
    fn early_scalar_offset(&self, register: Operand) -> u128 {
        let number = self.inst.offset as u32;
        let code = self.byte(register);
        let [first, second] = match (self.generation, register) {
            (Generation::Gfx6 | Generation::Gfx7, Operand::Off) if number < 1024 => {
                [1 << 8 | number >> 2, 0]
            }
            (Generation::Gfx6 | Generation::Gfx7, Operand::Off) => [LITERAL_CODE, number >> 2],
            (Generation::Gfx6 | Generation::Gfx7, _) => [code, 0],
            (Generation::Gfx8 | Generation::Gfx9, Operand::Off) => [1 << 17, number & 0x1f_ffff],
            (Generation::Gfx8 | Generation::Gfx9, _) if number == 0 && !self.inst.offen => {
                [0, code]
            }
            (Generation::Gfx8 | Generation::Gfx9, _) => {
                [1 << 17 | 1 << 14, code << 25 | number & 0x1f_ffff]
            }
            _ => [0, 0],
        };
        u128::from(second) << 32 | u128::from(first)
    }
}
