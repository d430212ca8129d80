//! The rules that an instruction must meet to have an encoding.

mod modifiers;

use crate::layout::Layout;
use crate::operand::READ_ONLY;
use crate::{
    Access, Dialect, Element, Features, Flags, Form, Format, Generation, Info, Inst, InstructionSet,
};
use crate::{Opcode, Operand, Register, Type};
use modifiers::{check_other_modifiers, check_vector_modifiers};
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
    #[error("is not supported")]
    Opaque,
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
        let Illegal {
            opcode,
            place,
            rule,
        } = self;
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
    Agpr,
    /// A VGPR or an AGPR.
    Vector,
    /// That or an inline constant.
    VectorOrInline,
    VgprOrInline,
    Sgpr,
    SgprOrOff,
    /// An SGPR, a read-only value or a constant.
    Scalar,
    Any,
    Vcc,
    Literal,
}

/// Gives the operation as the processor has it.
pub(crate) fn check(dialect: Dialect, inst: &Inst) -> Result<&'static Info, Illegal> {
    if let Some(parts) = inst.parts() {
        return check_pair(dialect, parts).map(|()| dialect.info_or_general(inst.opcode));
    }
    let missing = Illegal {
        opcode: inst.opcode,
        place: Place::Whole,
        rule: Rule::Missing,
    };
    let info = dialect.info(inst.opcode).ok_or(missing)?;
    check_single(dialect, inst, info).map(|()| info)
}

fn check_single(dialect: Dialect, inst: &Inst, info: &Info) -> Result<(), Illegal> {
    let at = |place| {
        move |rule| Illegal {
            opcode: inst.opcode,
            place,
            rule,
        }
    };
    check_form(inst, info).map_err(at(Place::Whole))?;
    for (index, &operand) in inst.dst.iter().enumerate() {
        let checked = match info.results().get(index) {
            Some(&ty) => {
                let dwords = inst.result_dwords(info, index, dialect.wave_size);
                check_operand(dialect, info, operand, result_class(inst, info, ty), dwords)
            }
            None => check_unused(operand),
        };
        checked.map_err(at(Place::Result(index)))?;
    }
    for (index, &operand) in inst.src.iter().enumerate() {
        let Some(&ty) = info.sources().get(index) else {
            check_unused(operand).map_err(at(Place::Source(index)))?;
            continue;
        };
        let class = match ty {
            Type::Address => address_class(inst, info),
            _ => source_class(inst, info, ty, index),
        };
        let dwords = inst.source_dwords(info, index, dialect.wave_size);
        check_operand(dialect, info, operand, class, dwords).map_err(at(Place::Source(index)))?;
        if let Operand::Literal(word) = operand {
            let is_plain_vop3 = inst.is_vop3(info) && !matches!(inst.form, Form::Dpp(_));
            let is_lane =
                index == 1 && info.sources()[1] == Type::Scalar32 && info.sources().len() == 2;
            if is_lane
                || !(inst.is_one_word(info)
                    || is_plain_vop3 && info.generation() >= Generation::Gfx10)
            {
                return Err(at(Place::Source(index))(Rule::Literal));
            }
            if inst.literal() != Some(word) {
                return Err(at(Place::Source(index))(Rule::SecondLiteral));
            }
        }
    }
    if info.returns_in_data()
        && inst.glc
        && inst.dst[0].registers().start != inst.src[0].registers().start
    {
        return Err(at(Place::Result(0))(Rule::MustBe("the start of the data")));
    }
    if mixes_files(inst, info) {
        return Err(at(Place::Whole)(Rule::MustBe(
            "given either VGPRs or AGPRs for its data",
        )));
    }
    if info.format.is_vector_alu() {
        check_constant_bus(dialect, inst, info)
            .map_err(|index| at(Place::Source(index))(Rule::ConstantBus))?;
        check_vector_modifiers(dialect, inst, info)
            .map_err(|(name, rule)| at(Place::Modifier(name))(rule))?;
    }
    check_other_modifiers(inst, info).map_err(|(name, rule)| at(Place::Modifier(name))(rule))
}

/// One bit says whether all the data of an MFMA or a memory instruction are in AGPRs.
fn mixes_files(inst: &Inst, info: &Info) -> bool {
    let [data0, data1] = match info.format {
        Format::Mfma => [inst.addend(info), Operand::Off],
        format if format.is_vector_alu() || format.is_scalar_alu() => return false,
        _ => inst.data(),
    };
    let mut together = [inst.dst[0], data0, data1]
        .into_iter()
        .filter(|operand| operand.is_vector());
    together
        .next()
        .is_some_and(|first| together.any(|other| other.is_accumulator() != first.is_accumulator()))
}

/// The two operations share the register file's ports, the constant bus and one literal.
fn check_pair(dialect: Dialect, [x, y]: [Inst; 2]) -> Result<(), Illegal> {
    let refuse = |place, rule| {
        Err(Illegal {
            opcode: y.opcode,
            place,
            rule,
        })
    };
    if dialect.generation() < Generation::Gfx11 || dialect.wave_size != 32 {
        return refuse(Place::Whole, Rule::NoSuchForm("dual"));
    }
    for part in [&x, &y] {
        match (dialect.info(part.opcode), dialect.set()) {
            (Some(info), _) => check_single(dialect, part, info)?,
            // Some dot products exist only in pairs.
            (None, Ok(set)) => check_single(
                dialect,
                part,
                &Info {
                    set,
                    ..part.opcode.info().clone()
                },
            )?,
            (None, Err(_)) => return refuse(Place::Whole, Rule::Missing),
        }
    }
    let bank = |operand: Operand, banks: u16| {
        operand
            .is_vector()
            .then(|| operand.registers().start % banks)
    };
    let clash =
        |[a, b]: [Operand; 2], banks| bank(a, banks).is_some() && bank(a, banks) == bank(b, banks);
    if clash([x.dst[0], y.dst[0]], 2) {
        return refuse(
            Place::Result(0),
            Rule::MustBe("odd if the other is even, and even if that is odd"),
        );
    }
    // In GFX12 the second of two moves reads through another port.
    let are_moves =
        dialect.generation() == Generation::Gfx12 && [x.opcode, y.opcode] == [Opcode::v_mov_b32; 2];
    let is_shared = |index: usize| {
        dialect.processor.has(Features::VOPD_SHARED_SOURCE) && x.src[index] == y.src[index]
    };
    let conflicts =
        |&index: &usize| !are_moves && !is_shared(index) && clash([x.src[index], y.src[index]], 4);
    if let Some(index) = (0..2).find(conflicts) {
        return refuse(
            Place::Source(index),
            Rule::MustBe("in another of the four banks than the other operation's"),
        );
    }
    // The addends come through a port of their own, which has two banks.
    let addends = [x, y].map(|part| {
        if part.opcode.info().has(Flags::READS_RESULT) {
            part.dst[0]
        } else {
            part.src[2]
        }
    });
    if clash(addends, 2)
        && !(dialect.processor.has(Features::VOPD_SHARED_SOURCE) && addends[0] == addends[1])
    {
        return refuse(
            Place::Whole,
            Rule::MustBe("given an odd addend if the other's is even, and an even one if not"),
        );
    }
    if x.literal()
        .zip(y.literal())
        .is_some_and(|(first, second)| first != second)
    {
        return refuse(Place::Whole, Rule::SecondLiteral);
    }
    let sources = [x.src, y.src];
    let sources = sources.as_flattened();
    let is_new = |&(index, &operand): &(usize, &Operand)| {
        uses_constant_bus(operand) && !sources[..index].contains(&operand)
    };
    if sources.iter().enumerate().filter(is_new).count() > 2 {
        refuse(Place::Whole, Rule::ConstantBus)
    } else {
        Ok(())
    }
}

fn check_form(inst: &Inst, info: &Info) -> Result<(), Rule> {
    match inst.form {
        _ if info.has(Flags::OPAQUE) => Err(Rule::Opaque),
        Form::Vop3
            if !info.format.is_vector_alu()
                || (info.format.is_short_vector() && !info.has_vop3_form()) =>
        {
            Err(Rule::NoSuchForm("VOP3"))
        }
        Form::Sdwa(_) if !info.has_sdwa_form() => Err(Rule::NoSuchForm("SDWA")),
        Form::Dpp(dpp) if !info.has_dpp_form(dpp.is_vop3) => Err(Rule::NoSuchForm("DPP")),
        _ => Ok(()),
    }
}

fn data_class(info: &Info) -> Class {
    if info.set.has_unified_registers() {
        Class::Vector
    } else {
        Class::Vgpr
    }
}

fn result_class(inst: &Inst, info: &Info, ty: Type) -> Class {
    let is_sdwa = matches!(inst.form, Form::Sdwa(_)) && info.generation() > Generation::Gfx8;
    match ty {
        _ if info.returns_with_glc() && !inst.glc => Class::Off,
        Type::Mask if !(inst.is_vop3(info) || is_sdwa && info.format == Format::Vopc) => Class::Vcc,
        Type::Mask | Type::Scalar32 => Class::Sgpr,
        Type::Accumulator => Class::Agpr,
        _ if info.format.is_scalar_alu() || info.format == Format::Smem => Class::Sgpr,
        _ if info.format == Format::Mfma && !info.set.has_unified_registers() => Class::Agpr,
        _ if info.format == Format::Mfma || !info.format.is_vector_alu() => data_class(info),
        _ => Class::Vgpr,
    }
}

/// At first a scratch access had either a vector or a scalar address. Later it could have neither,
/// and then both.
fn address_class(inst: &Inst, info: &Info) -> Class {
    let has_scalar = inst.source_of_type(Type::Offset) != Operand::Off;
    let is_free = Layout::of(info.set, info.format).has_address.exists()
        || (info.set == InstructionSet::Gfx1030 && !has_scalar);
    match info.format {
        Format::Scratch if is_free && inst.source_of_type(Type::Address) == Operand::Off => {
            Class::Off
        }
        Format::Scratch if !is_free && has_scalar => Class::Off,
        // The global wave sync has its data in this place.
        _ if info.has(Flags::GDS) && info.results().is_empty() => data_class(info),
        _ if inst.address_dwords() == 0 => Class::Off,
        _ => Class::Vgpr,
    }
}

fn source_class(inst: &Inst, info: &Info, ty: Type, index: usize) -> Class {
    match (info.format, ty) {
        (_, Type::Literal16 | Type::Literal32) => Class::Literal,
        (Format::Mubuf | Format::TypedBuffer, Type::Offset)
            if info.generation() == Generation::Gfx12 =>
        {
            Class::Sgpr
        }
        (Format::Mubuf | Format::TypedBuffer, Type::Offset) | (_, Type::Scalar32) => Class::Scalar,
        (_, Type::Offset) | (Format::Global, Type::Base) => Class::SgprOrOff,
        (Format::Smem | Format::Sopk, _) | (_, Type::Resource) => Class::Sgpr,
        (format, _) if format.is_scalar_alu() || info.has(Flags::SCALAR_SOURCES) => Class::Scalar,
        (format, _) if !format.is_vector_alu() => data_class(info),
        (Format::Mfma, _) if index < 2 => Class::Vector,
        (_, Type::Vector32) => Class::Vgpr,
        (Format::Mfma, _) if index > 2 => Class::VgprOrInline,
        (Format::Mfma, _) if info.set == InstructionSet::Gfx908 => Class::Agpr,
        (Format::Mfma, _) => Class::VectorOrInline,
        _ if inst.opcode == Opcode::v_accvgpr_write_b32 && info.set == InstructionSet::Gfx908 => {
            Class::VgprOrInline
        }
        _ if info.has(Flags::MATRIX) => [Class::Vgpr, Class::Vgpr, Class::VgprOrInline][index],
        (_, Type::Accumulator) => Class::Agpr,
        (_, Type::B128) => Class::Vgpr,
        _ if info.conversion.is_some() && ty.dwords(32) > 1 => Class::Vgpr,
        (_, Type::Mask) if inst.is_vop3(info) => Class::Sgpr,
        (_, Type::Mask) => Class::Vcc,
        _ if inst.opcode == Opcode::v_swap_b16 => Class::Vgpr,
        _ => match inst.form {
            Form::Base if !inst.is_vop3(info) && index > 0 => Class::Vgpr,
            Form::Sdwa(_) if info.generation() == Generation::Gfx8 => Class::Vgpr,
            Form::Dpp(_) if index == 0 || !inst.is_vop3(info) => Class::Vgpr,
            Form::Dpp(_) if index == 1 && info.set == InstructionSet::Gfx1100 => Class::Vgpr,
            _ => Class::Any,
        },
    }
}

fn check_unused(operand: Operand) -> Result<(), Rule> {
    match operand {
        Operand::Off => Ok(()),
        _ => Err(Rule::MustBe("off")),
    }
}

/// Most operands are a single VGPR or SGPR, which needs no alignment and is sure to exist.
#[inline]
fn check_operand(
    dialect: Dialect,
    info: &Info,
    operand: Operand,
    class: Class,
    dwords: u8,
) -> Result<(), Rule> {
    if let (Operand::Register { first, count: 1 }, 1) = (operand, dwords) {
        let is_vgpr = first.is_vector() && !first.is_accumulator();
        let is_sgpr = first.0 < info.set.sgprs();
        if is_vgpr && matches!(class, Class::Any | Class::Vgpr | Class::Vector)
            || is_sgpr && matches!(class, Class::Any | Class::Sgpr | Class::Scalar)
        {
            return Ok(());
        }
    }
    check_any_operand(dialect, info, operand, class, dwords)
}

fn check_any_operand(
    dialect: Dialect,
    info: &Info,
    operand: Operand,
    class: Class,
    dwords: u8,
) -> Result<(), Rule> {
    let is_sgpr = matches!(operand, Operand::Register { first, .. } if first.0 < 128);
    let is_vgpr = operand.is_vector() && !operand.is_accumulator();
    let (fits, wanted) = match class {
        Class::Off => return check_unused(operand),
        Class::Vgpr => (is_vgpr, "a VGPR"),
        Class::Agpr => (operand.is_accumulator(), "an AGPR"),
        Class::Vector => (operand.is_vector(), "a VGPR or an AGPR"),
        Class::VectorOrInline => (
            operand.is_vector() || matches!(operand, Operand::Inline(_)),
            "a vector register or inline",
        ),
        Class::VgprOrInline => (
            is_vgpr || matches!(operand, Operand::Inline(_)),
            "a VGPR or inline",
        ),
        Class::Sgpr => (is_sgpr, "an SGPR"),
        Class::SgprOrOff => (
            is_sgpr && !operand.is_null() || operand == Operand::Off,
            "an SGPR or off",
        ),
        Class::Scalar => (
            operand != Operand::Off && !operand.is_vector(),
            "an SGPR or a constant",
        ),
        Class::Any => (
            operand != Operand::Off && !operand.is_accumulator(),
            "a register or a constant",
        ),
        Class::Vcc => (operand.registers().start == Register::VCC.0, "vcc"),
        Class::Literal => (matches!(operand, Operand::Literal(_)), "a literal"),
    };
    let set = info.set;
    let exists = |exists: bool| {
        if exists {
            Ok(())
        } else {
            Err(Rule::NoSuchRegister)
        }
    };
    let (first, count) = match operand {
        _ if !fits => return Err(Rule::MustBe(wanted)),
        Operand::Inline(inline) if !dialect.has_inline(inline) => {
            return Err(Rule::MustBe("a literal on this processor"));
        }
        Operand::Register {
            first: Register::NULL,
            ..
        } => return exists(set.generation() >= Generation::Gfx10),
        Operand::Register { first, .. } if first.is_read_only() => {
            return exists(READ_ONLY.iter().any(|named| named.1 == first));
        }
        Operand::Register { first, count } => (first, count),
        _ => return Ok(()),
    };
    if count != dwords {
        return Err(Rule::Width(dwords));
    }
    let is_free_triple =
        count == 3 && matches!(info.access, Some(Access::Load(Element::Transposed(_))));
    let most = if !first.is_vector() {
        4
    } else if set.has_unified_registers() && !is_free_triple {
        2
    } else {
        1
    };
    let alignment = u16::from(count).next_power_of_two().min(most);
    if !first.0.is_multiple_of(alignment) {
        return Err(Rule::Alignment(alignment));
    }
    // A tuple cannot run from one kind of register into the next.
    let holds =
        |start: Register, size: u16| first >= start && operand.registers().end <= start.0 + size;
    let in_file = set
        .files()
        .into_iter()
        .any(|(_, start, size)| holds(start, size));
    exists(in_file || holds(Register::M0, 1) || set.named_pairs().any(|(_, start)| holds(start, 2)))
}

fn uses_constant_bus(operand: Operand) -> bool {
    operand.is_scalar_register() && !operand.is_null() || matches!(operand, Operand::Literal(_))
}

/// Fails with the index of the first source that does not fit.
fn check_constant_bus(dialect: Dialect, inst: &Inst, info: &Info) -> Result<(), usize> {
    let mut values = [Operand::Off; Inst::MOST_SOURCES + 1];
    let mut count = 0;
    if info.has(Flags::READS_VCC | Flags::READS_M0) {
        values[0] = if info.has(Flags::READS_M0) {
            Operand::M0
        } else {
            dialect.vcc()
        };
        count = 1;
    }
    // Masks come last, and it is the other operand that can be changed.
    for (index, &operand) in inst.src.iter().enumerate().rev() {
        if !uses_constant_bus(operand) {
            continue;
        }
        let is_lane_in_m0 = inst.opcode == Opcode::v_writelane_b32 && operand == Operand::M0;
        // A literal takes a place for each width that it is read at.
        let is_wide = info
            .sources()
            .get(index)
            .is_some_and(|ty| ty.dwords(32) == 2);
        let operand = match operand {
            Operand::Literal(_) => Operand::Literal(is_wide.into()),
            Operand::Register { first, .. } if first.is_read_only() => Operand::register(first, 1),
            _ => operand,
        };
        if !is_lane_in_m0 && !values[..count].contains(&operand) {
            values[count] = operand;
            count += 1;
            if count > info.constant_bus() {
                return Err(index);
            }
        }
    }
    Ok(())
}
