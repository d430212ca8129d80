//! The rules that an instruction must meet to have an encoding.

use crate::dialect::Dialect;
use crate::operand::READ_ONLY;
use crate::{Flags, Form, Format, Immediate, Info, Inst, Omod, Opcode, Operand, Register, Type};
use std::fmt;

/// The part of an instruction that a rule is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Whole,
    Result(usize),
    Source(usize),
    Modifier(&'static str),
}

/// A rule that an instruction breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Illegal {
    pub opcode: Opcode,
    pub place: Place,
    pub rule: Rule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rule {
    #[error("does not exist on this processor")]
    Missing,
    #[error("has no {0} form")]
    NoSuchForm(&'static str),
    #[error("must be {0}")]
    MustBe(&'static str),
    #[error("must be {} bits wide", 32 * u32::from(*.0))]
    Width(u8),
    #[error("must start at a register whose number is a multiple of {0}")]
    Alignment(u16),
    #[error("names a register that does not exist")]
    NoSuchRegister,
    #[error("is a literal, for which this encoding has no room")]
    Literal,
    #[error("is a second literal, and an instruction has room for one")]
    SecondLiteral,
    #[error("is one scalar value too many for the constant bus")]
    ConstantBus,
    #[error("must be from {0} to {1}")]
    Range(i32, i32),
    #[error("is not allowed here")]
    NotAllowed,
}

impl fmt::Display for Illegal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Illegal { opcode, place, rule } = self;
        match place {
            Place::Whole => write!(f, "{opcode} {rule}"),
            Place::Result(0) => write!(f, "the result of {opcode} {rule}"),
            Place::Result(_) => write!(f, "the second result of {opcode} {rule}"),
            Place::Source(index) => write!(f, "source {index} of {opcode} {rule}"),
            Place::Modifier(name) => write!(f, "`{name}` on {opcode} {rule}"),
        }
    }
}

/// What may stand in an operand's place.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Off,
    Vgpr,
    Sgpr,
    SgprOrOff,
    /// An SGPR, a read-only value or a constant.
    Scalar,
    Any,
    Vcc,
    Literal,
}

pub(crate) fn check(dialect: Dialect, inst: &Inst) -> Result<(), Illegal> {
    let info = inst.opcode.info();
    let at = |place| move |rule| Illegal { opcode: inst.opcode, place, rule };
    check_form(inst, info).map_err(at(Place::Whole))?;
    for (index, &operand) in inst.dst.iter().enumerate() {
        let (class, dwords) = match info.results().get(index) {
            Some(&ty) => (result_class(inst, info, ty), ty.dwords(dialect.wave_size)),
            None => (Class::Off, 0),
        };
        check_operand(operand, class, dwords).map_err(at(Place::Result(index)))?;
    }
    for (index, &operand) in inst.src.iter().enumerate() {
        let (class, dwords) = match info.sources().get(index) {
            Some(Type::Address) if inst.address_dwords() > 0 => (Class::Vgpr, inst.address_dwords()),
            Some(Type::Address) | None => (Class::Off, 0),
            Some(&ty) => (source_class(inst, info, ty, index), ty.dwords(dialect.wave_size)),
        };
        check_operand(operand, class, dwords).map_err(at(Place::Source(index)))?;
        if let Operand::Literal(word) = operand {
            if !inst.is_one_word() {
                return Err(at(Place::Source(index))(Rule::Literal));
            }
            if inst.literal() != Some(word) {
                return Err(at(Place::Source(index))(Rule::SecondLiteral));
            }
        }
    }
    if info.returns_in_data() && inst.glc && inst.dst[0].registers().start != inst.src[0].registers().start {
        return Err(at(Place::Result(0))(Rule::MustBe("the start of the data")));
    }
    if info.format.is_vector_alu() {
        check_constant_bus(dialect, inst, info).map_err(|index| at(Place::Source(index))(Rule::ConstantBus))?;
    }
    check_modifiers(inst, info).map_err(|(name, rule)| at(Place::Modifier(name))(rule))
}

fn check_form(inst: &Inst, info: &Info) -> Result<(), Rule> {
    match inst.form {
        Form::Vop3 if !info.has_vop3_form() && !matches!(info.format, Format::Vop3 | Format::Vop3p) => {
            Err(Rule::NoSuchForm("VOP3"))
        }
        Form::Sdwa(_) if !info.has_sdwa_form() => Err(Rule::NoSuchForm("SDWA")),
        Form::Dpp(_) if !info.has_dpp_form() => Err(Rule::NoSuchForm("DPP")),
        _ => Ok(()),
    }
}

fn result_class(inst: &Inst, info: &Info, ty: Type) -> Class {
    let is_sdwa_compare = info.format == Format::Vopc && matches!(inst.form, Form::Sdwa(_));
    match ty {
        _ if info.returns_with_glc() && !inst.glc => Class::Off,
        Type::Mask if !inst.is_vop3() && !is_sdwa_compare => Class::Vcc,
        Type::Mask | Type::Scalar32 => Class::Sgpr,
        _ if info.format.is_scalar_alu() || info.format == Format::Smem => Class::Sgpr,
        _ => Class::Vgpr,
    }
}

fn source_class(inst: &Inst, info: &Info, ty: Type, index: usize) -> Class {
    match (info.format, ty) {
        (_, Type::Literal16 | Type::Literal32) => Class::Literal,
        (Format::Mubuf, Type::Offset) | (_, Type::Scalar32) => Class::Scalar,
        (_, Type::Offset) | (Format::Global, Type::Base) => Class::SgprOrOff,
        (Format::Smem | Format::Sopk, _) | (_, Type::Resource) => Class::Sgpr,
        (format, _) if format.is_scalar_alu() => Class::Scalar,
        (format, _) if !format.is_vector_alu() => Class::Vgpr,
        (_, Type::Vector32 | Type::B128) => Class::Vgpr,
        (_, Type::Mask) if inst.is_vop3() => Class::Sgpr,
        (_, Type::Mask) => Class::Vcc,
        (format, _) => match inst.form {
            Form::Base if format.is_short_vector() && index > 0 => Class::Vgpr,
            Form::Dpp(_) => Class::Vgpr,
            _ => Class::Any,
        },
    }
}

fn check_operand(operand: Operand, class: Class, dwords: u8) -> Result<(), Rule> {
    let is_sgpr = matches!(operand, Operand::Register { first, .. } if first.0 < 128);
    let (fits, wanted) = match class {
        Class::Off => (operand == Operand::Off, "off"),
        Class::Vgpr => (operand.is_vector(), "a VGPR"),
        Class::Sgpr => (is_sgpr, "an SGPR"),
        Class::SgprOrOff => (is_sgpr || operand == Operand::Off, "an SGPR or off"),
        Class::Scalar => (operand != Operand::Off && !operand.is_vector(), "an SGPR or a constant"),
        Class::Any => (operand != Operand::Off, "a register or a constant"),
        Class::Vcc => (operand.registers().start == Register::VCC.0, "vcc"),
        Class::Literal => (matches!(operand, Operand::Literal(_)), "a literal"),
    };
    if !fits {
        return Err(Rule::MustBe(wanted));
    }
    let Operand::Register { first, count } = operand else { return Ok(()) };
    if first.is_read_only() {
        return if READ_ONLY.iter().any(|named| named.1 == first) { Ok(()) } else { Err(Rule::NoSuchRegister) };
    }
    if count != dwords {
        return Err(Rule::Width(dwords));
    }
    let alignment = if first.is_vector() { 1 } else { u16::from(count).next_power_of_two().min(4) };
    if !first.0.is_multiple_of(alignment) {
        return Err(Rule::Alignment(alignment));
    }
    // A tuple cannot run from one kind of register into the next.
    let end_of_kind = match first.0 {
        0..102 => 102,
        108..124 => 124,
        124 | 125 => 125,
        256.. => 512,
        pair => (pair | 1) + 1,
    };
    if operand.registers().end > end_of_kind { Err(Rule::NoSuchRegister) } else { Ok(()) }
}

/// Fails with the index of the first source that does not fit.
fn check_constant_bus(dialect: Dialect, inst: &Inst, info: &Info) -> Result<(), usize> {
    let mut values = [Operand::Off; 5];
    let mut count = 0;
    if info.has(Flags::READS_VCC) {
        (values[0], count) = (Operand::VCC, 1);
    }
    // Masks come last, and it is the other operand that can be changed.
    for (index, &operand) in inst.src.iter().enumerate().rev() {
        let is_lane_in_m0 = inst.opcode == Opcode::v_writelane_b32 && operand == Operand::M0;
        let is_scalar = operand.is_scalar_register() || matches!(operand, Operand::Literal(_));
        if is_scalar && !is_lane_in_m0 && !values[..count].contains(&operand) {
            values[count] = operand;
            count += 1;
            if count > dialect.constant_bus {
                return Err(index);
            }
        }
    }
    Ok(())
}

fn check_modifiers(inst: &Inst, info: &Info) -> Result<(), (&'static str, Rule)> {
    let format = info.format;
    let is_long = format.is_vector_alu() && (inst.form != Form::Base || !format.is_short_vector());
    let negatable = if is_long { info.negatable_sources() } else { 0 };
    let sources = (1 << info.sources().len()) - 1;
    let only_if = |allowed: bool, bits: u8| if allowed { bits } else { 0 };
    let forbid = |name, broken: bool| if broken { Err((name, Rule::NotAllowed)) } else { Ok(()) };

    // The carry of a VOP3 instruction takes the place of its `abs` bits.
    let has_abs = !(info.is_packed() || inst.is_vop3() && info.results().len() == 2);
    forbid("neg", inst.neg & !negatable != 0)?;
    forbid("abs", inst.abs & !only_if(has_abs, negatable) != 0)?;
    forbid("neg_hi", inst.neg_hi & !only_if(info.is_packed(), sources) != 0)?;
    let halves = only_if(format == Format::Vop3p, sources);
    forbid("op_sel", inst.op_sel & !(halves | only_if(info.has(Flags::OP_SEL), sources | 8)) != 0)?;
    forbid("op_sel_hi", inst.op_sel_hi & !halves != 0)?;
    let takes_clamp = || match inst.form {
        Form::Sdwa(_) => format != Format::Vopc,
        Form::Dpp(_) => false,
        _ => is_long && info.takes_clamp(),
    };
    forbid("clamp", inst.clamp && !takes_clamp())?;
    forbid("omod", inst.omod != Omod::None && !(is_long && info.takes_omod() && !matches!(inst.form, Form::Dpp(_))))?;
    match inst.form {
        Form::Sdwa(sdwa) => forbid("sext", sdwa.sext & !(sources & 3 & !negatable) != 0)?,
        Form::Dpp(dpp) if dpp.control.code().is_none() => return Err(("row shift", Rule::Range(1, 15))),
        Form::Dpp(dpp) if dpp.row_mask > 15 => return Err(("row_mask", Rule::Range(0, 15))),
        Form::Dpp(dpp) if dpp.bank_mask > 15 => return Err(("bank_mask", Rule::Range(0, 15))),
        _ => {}
    }

    forbid("simm16", inst.simm16 != 0 && info.immediate.is_none())?;
    if info.immediate == Some(Immediate::IndexMode) && inst.simm16 > 15 {
        return Err(("gpr_idx", Rule::Range(0, 15)));
    }
    let is_buffer = format == Format::Mubuf && info.access.is_some();
    forbid("glc", inst.glc && (info.access.is_none() || format == Format::Ds))?;
    forbid("slc", inst.slc && !info.counts_in_vm())?;
    forbid("offen", inst.offen && !is_buffer && format != Format::Smem)?;
    forbid("idxen", inst.idxen && !is_buffer)?;
    forbid("gds", inst.gds && format != Format::Ds)?;
    forbid("offset1", inst.offset1 != 0 && !info.has(Flags::TWO_ADDRESSES))?;
    match info.offset_range() {
        range if range.contains(&inst.offset) => Ok(()),
        range if *range.end() == 0 => forbid("offset", true),
        range => Err(("offset", Rule::Range(*range.start(), *range.end()))),
    }
}

impl Info {
    /// The values that [`Inst::offset`] can take.
    pub fn offset_range(&self) -> std::ops::RangeInclusive<i32> {
        match self.format {
            Format::Ds if self.has(Flags::TWO_ADDRESSES) => 0..=0xff,
            Format::Ds => 0..=0xffff,
            _ if self.sources().is_empty() => 0..=0,
            Format::Smem if self.sources().contains(&Type::Resource) => 0..=0xf_ffff,
            Format::Smem => -0x10_0000..=0xf_ffff,
            Format::Mubuf | Format::Flat => 0..=0xfff,
            Format::Global | Format::Scratch => -0x1000..=0xfff,
            _ => 0..=0,
        }
    }
}
