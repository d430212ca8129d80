//! Instructions to machine words.

use crate::dialect::{DPP_CODE, Dialect, LITERAL_CODE, NO_SCALAR_ADDRESS, SDWA_CODE, VOP3_BASES};
use crate::legal::{self, Illegal, Place, Rule};
use crate::{Dpp, Flags, Form, Format, Immediate, Inst, Operand, Processor, Sdwa, Type, UnknownInstructionSet};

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
    words: [u32; 3],
    count: u8,
}

impl Encoded {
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
pub fn encode(processor: Processor, inst: &Inst) -> Result<Encoded, EncodeError> {
    let dialect = Dialect::of(processor)?;
    let info = inst.opcode.info();
    let missing = Illegal { opcode: inst.opcode, place: Place::Whole, rule: Rule::Missing };
    let code = u32::from(info.code(dialect.generation).ok_or(missing)?);
    legal::check(dialect, inst)?;

    let [dst, src0, src1] = [byte(inst.dst[0]), byte(inst.src[0]), byte(inst.src[1])];
    let simm16 = u32::from(inst.simm16);
    let (first, second) = match info.format {
        Format::Sop2 => (0b10 << 30 | code << 23 | dst << 16 | src1 << 8 | src0, None),
        Format::Sopk => {
            let register = if inst.literal().is_some() { 0 } else { dst | src0 };
            (0b1011 << 28 | code << 23 | register << 16 | simm16, None)
        }
        Format::Sop1 => (0x17d << 23 | dst << 16 | code << 8 | src0, None),
        Format::Sopc => {
            let src1 = if info.immediate == Some(Immediate::IndexMode) { simm16 } else { src1 };
            (0x17e << 23 | code << 16 | src1 << 8 | src0, None)
        }
        Format::Sopp => (0x17f << 23 | code << 16 | simm16, None),
        Format::Vop3p => pair(vop3p(inst, code)),
        _ if inst.is_vop3() => pair(vop3(inst, code)),
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 => short_vector(inst, code),
        Format::Smem => pair(smem(inst, code)),
        Format::Ds => pair(ds(inst, code)),
        Format::Mubuf => pair(mubuf(inst, code)),
        Format::Flat => pair(flat(inst, code, 0)),
        Format::Scratch => pair(flat(inst, code, 1)),
        Format::Global => pair(flat(inst, code, 2)),
    };
    let mut encoded = Encoded { words: [first, 0, 0], count: 1 };
    for word in second.into_iter().chain(inst.literal()) {
        encoded.words[usize::from(encoded.count)] = word;
        encoded.count += 1;
    }
    Ok(encoded)
}

fn pair([first, second]: [u32; 2]) -> (u32, Option<u32>) {
    (first, Some(second))
}

/// An operand in a nine-bit source field.
fn source(operand: Operand) -> u32 {
    match operand {
        Operand::Off => 0,
        Operand::Register { first, .. } => first.0.into(),
        Operand::Inline(inline) => inline.code().into(),
        Operand::Literal(_) => LITERAL_CODE,
    }
}

/// An operand in a field that holds only scalar or only vector operands.
fn byte(operand: Operand) -> u32 {
    source(operand) & 0xff
}

fn flag(set: bool, position: u32) -> u32 {
    u32::from(set) << position
}

fn bit(bits: u8, index: usize) -> u32 {
    u32::from(bits >> index & 1)
}

fn short_vector(inst: &Inst, code: u32) -> (u32, Option<u32>) {
    let info = inst.opcode.info();
    let src1 = if info.sources().get(1).is_some_and(|ty| ty.is_literal()) { inst.src[2] } else { inst.src[1] };
    let word = match info.format {
        Format::Vop1 => 0x3f << 25 | byte(inst.dst[0]) << 17 | code << 9,
        Format::Vopc => 0x3e << 25 | code << 17 | byte(src1) << 9,
        _ => code << 25 | byte(inst.dst[0]) << 17 | byte(src1) << 9,
    };
    match inst.form {
        Form::Sdwa(selects) => (word | SDWA_CODE, Some(sdwa(inst, selects))),
        Form::Dpp(lanes) => (word | DPP_CODE, Some(dpp(inst, lanes))),
        Form::Base | Form::Vop3 => (word | source(inst.src[0]), None),
    }
}

fn sdwa(inst: &Inst, sdwa: Sdwa) -> u32 {
    let result = match inst.opcode.info().format {
        Format::Vopc if inst.dst[0] == Operand::VCC => 0,
        Format::Vopc => 0x80 | byte(inst.dst[0]),
        _ => sdwa.dst_sel as u32 | (sdwa.dst_unused as u32) << 3 | flag(inst.clamp, 5) | (inst.omod as u32) << 6,
    };
    let source = |index: usize| match inst.src[index] {
        Operand::Off => 0,
        operand => {
            let modifiers = bit(sdwa.sext, index) << 3 | bit(inst.neg, index) << 4 | bit(inst.abs, index) << 5;
            sdwa.src_sel[index] as u32 | modifiers | flag(!operand.is_vector(), 7)
        }
    };
    byte(inst.src[0]) | result << 8 | source(0) << 16 | source(1) << 24
}

fn dpp(inst: &Inst, dpp: Dpp) -> u32 {
    let control = dpp.control.code().expect("the control was checked");
    let modifiers = bit(inst.neg, 0) | bit(inst.abs, 0) << 1 | bit(inst.neg, 1) << 2 | bit(inst.abs, 1) << 3;
    let masks = u32::from(dpp.bank_mask) | u32::from(dpp.row_mask) << 4;
    byte(inst.src[0]) | control << 8 | flag(dpp.bound_ctrl, 19) | modifiers << 20 | masks << 24
}

fn three_sources(inst: &Inst) -> u32 {
    source(inst.src[0]) | source(inst.src[1]) << 9 | source(inst.src[2]) << 18 | u32::from(inst.neg) << 29
}

fn vop3(inst: &Inst, code: u32) -> [u32; 2] {
    let base = VOP3_BASES.iter().find(|(format, _)| *format == inst.opcode.info().format).map_or(0, |base| base.1);
    let middle = byte(inst.dst[1]) | u32::from(inst.abs) | u32::from(inst.op_sel) << 3;
    let first = 0x34 << 26 | (code + u32::from(base)) << 16 | flag(inst.clamp, 15) | middle << 8 | byte(inst.dst[0]);
    [first, three_sources(inst) | (inst.omod as u32) << 27]
}

fn vop3p(inst: &Inst, code: u32) -> [u32; 2] {
    // LLVM sets the `op_sel_hi` bit of a missing third source.
    let op_sel_hi = u32::from(inst.op_sel_hi) | flag(inst.src[2] == Operand::Off, 2);
    let middle = u32::from(inst.neg_hi | inst.abs) | u32::from(inst.op_sel) << 3 | (op_sel_hi >> 2) << 6;
    let first = 0x1a7 << 23 | code << 16 | flag(inst.clamp, 15) | middle << 8 | byte(inst.dst[0]);
    [first, three_sources(inst) | (op_sel_hi & 3) << 27]
}

/// The field that holds a load's result or a store's data.
fn data_field(inst: &Inst) -> u32 {
    byte(inst.dst[0]) | byte(inst.data()[0])
}

fn smem(inst: &Inst, code: u32) -> [u32; 2] {
    let base = byte(inst.source_of_type(Type::Base)) | byte(inst.source_of_type(Type::Resource));
    let offset = inst.offset as u32 & 0x1f_ffff;
    let (has_immediate, has_both, second) = match inst.source_of_type(Type::Offset) {
        Operand::Off => (!inst.sources().is_empty(), false, offset),
        register if offset == 0 && !inst.offen => (false, false, byte(register)),
        register => (true, true, byte(register) << 25 | offset),
    };
    let flags = flag(has_immediate, 17) | flag(inst.glc, 16) | flag(has_both, 14);
    [0x30 << 26 | code << 18 | flags | data_field(inst) << 6 | base >> 1, second]
}

fn ds(inst: &Inst, code: u32) -> [u32; 2] {
    let [data0, data1] = inst.data().map(byte);
    let gds = inst.gds || inst.opcode.info().has(Flags::GDS);
    let first = 0x36 << 26 | code << 17 | flag(gds, 16) | u32::from(inst.offset1) << 8 | inst.offset as u32;
    [first, byte(inst.source_of_type(Type::Address)) | data0 << 8 | data1 << 16 | byte(inst.dst[0]) << 24]
}

fn mubuf(inst: &Inst, code: u32) -> [u32; 2] {
    let [address, resource, offset] =
        [Type::Address, Type::Resource, Type::Offset].map(|ty| byte(inst.source_of_type(ty)));
    let flags = flag(inst.slc, 17) | flag(inst.glc, 14) | flag(inst.idxen, 13) | flag(inst.offen, 12);
    let second = address | data_field(inst) << 8 | (resource >> 2) << 16 | offset << 24;
    [0x38 << 26 | code << 18 | flags | inst.offset as u32, second]
}

fn flat(inst: &Inst, code: u32, segment: u32) -> [u32; 2] {
    let scalar = match inst.sources().last() {
        _ if segment == 0 => 0,
        Some(&register @ Operand::Register { .. }) => byte(register),
        _ => NO_SCALAR_ADDRESS,
    };
    let flags = flag(inst.slc, 17) | flag(inst.glc, 16) | segment << 14;
    let second = byte(inst.src[0]) | byte(inst.data()[0]) << 8 | scalar << 16 | byte(inst.dst[0]) << 24;
    [0x37 << 26 | code << 18 | flags | inst.offset as u32 & 0x1fff, second]
}
