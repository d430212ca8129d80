//! Instructions as text, in LLVM's syntax.

use crate::immediate::{INDEXED_OPERANDS, MESSAGES};
use crate::operand::{NAMED_PAIRS, READ_ONLY};
use crate::{
    DppControl, Flags, Form, Format, Generation, HardwareField, Immediate, Inline, Inst, Omod, Opcode, Operand,
    Processor, Register, Select, Swizzle, Type, Unused, WaitCount,
};
use std::fmt::{self, Display, Formatter, Write};

impl Inst {
    /// The instruction as llvm-objdump prints it.
    pub fn display(&self, processor: Processor) -> impl Display {
        fmt::from_fn(move |f| Printer::new(f, self, processor, None).instruction())
    }

    /// The same, with `symbol` in place of the branch offset or the literal.
    pub fn display_with_symbol(&self, processor: Processor, symbol: impl Display) -> impl Display {
        fmt::from_fn(move |f| Printer::new(f, self, processor, Some(&symbol)).instruction())
    }
}

impl Operand {
    /// The operand as it is written where a value of type `ty` is wanted.
    pub fn display(self, ty: Type) -> impl Display {
        fmt::from_fn(move |f| match self {
            Operand::Off => f.write_str("off"),
            Operand::Register { first, count } => write_registers(f, first, count),
            Operand::Inline(inline) => match inline.float_text(ty) {
                Some(text) => f.write_str(text),
                None => write!(f, "{}", inline.bits(ty) as i64),
            },
            Operand::Literal(word) => write!(f, "{word:#x}"),
        })
    }
}

impl Display for Register {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_registers(f, *self, 1)
    }
}

fn name_of<T: PartialEq>(names: &[(&'static str, T)], value: T) -> Option<&'static str> {
    names.iter().find(|named| named.1 == value).map(|named| named.0)
}

fn write_registers(f: &mut Formatter<'_>, first: Register, count: u8) -> fmt::Result {
    if let Some(name) = name_of(&READ_ONLY, first) {
        return write!(f, "src_{name}");
    }
    if let Some(name) = name_of(&NAMED_PAIRS, Register(first.0 & !1)) {
        return write!(f, "{name}{}", if count > 1 { "" } else { ["_lo", "_hi"][usize::from(first.0 & 1)] });
    }
    let (prefix, index) = match first {
        Register::M0 => return f.write_str("m0"),
        _ if first.is_vector() => ("v", first.index()),
        _ if (Register::TTMP0..Register::M0).contains(&first) => ("ttmp", first.0 - Register::TTMP0.0),
        _ => ("s", first.0),
    };
    match count {
        0 | 1 => write!(f, "{prefix}{index}"),
        _ => write!(f, "{prefix}[{index}:{}]", u32::from(index) + u32::from(count) - 1),
    }
}

struct Printer<'a, 'f> {
    f: &'a mut Formatter<'f>,
    inst: &'a Inst,
    generation: Generation,
    symbol: Option<&'a dyn Display>,
    separator: &'static str,
}

impl<'a, 'f> Printer<'a, 'f> {
    fn new(f: &'a mut Formatter<'f>, inst: &'a Inst, processor: Processor, symbol: Option<&'a dyn Display>) -> Self {
        Printer { f, inst, generation: processor.generation(), symbol, separator: " " }
    }

    fn separate(&mut self) -> fmt::Result {
        self.f.write_str(std::mem::replace(&mut self.separator, ", "))
    }

    fn instruction(&mut self) -> fmt::Result {
        let inst = self.inst;
        let info = inst.opcode.info();
        let suffix = match inst.form {
            _ if !info.has_vop3_form() || info.sources().is_empty() => "",
            Form::Base => "_e32",
            Form::Vop3 => "_e64",
            Form::Sdwa(_) => "_sdwa",
            Form::Dpp(_) => "_dpp",
        };
        write!(self.f, "{}{suffix}", info.name)?;
        for (&operand, &ty) in inst.dst.iter().zip(info.results()) {
            if operand != Operand::Off && !info.returns_in_data() {
                self.separate()?;
                operand.display(ty).fmt(self.f)?;
            }
        }
        let immediate_first = info.immediate == Some(Immediate::HardwareRegister);
        if immediate_first {
            self.immediate()?;
        }
        for (index, &ty) in info.sources().iter().enumerate() {
            self.separate()?;
            self.source(index, ty)?;
        }
        if !immediate_first {
            self.immediate()?;
        }
        if info.format.is_vector_alu() { self.vector_modifiers() } else { self.memory_modifiers() }
    }

    fn source(&mut self, index: usize, ty: Type) -> fmt::Result {
        let (inst, info) = (self.inst, self.inst.opcode.info());
        let mut operand = inst.src[index];
        match (operand, self.symbol) {
            (Operand::Literal(_), Some(symbol)) => return symbol.fmt(self.f),
            (Operand::Off, _) if info.format == Format::Smem => return self.signed_hex(inst.offset),
            // LLVM prints a literal by its value, so one that could have been inline looks as if it were.
            (Operand::Literal(word), _) if !(ty.is_literal() && info.format.is_vector_alu()) => {
                let bits = if ty == Type::F64 { u64::from(word) << 32 } else { word.into() };
                let inline = Inline::from_bits(bits, if matches!(ty, Type::B16) { Type::B32 } else { ty });
                operand = inline.map_or(operand, Operand::Inline);
            }
            _ => {}
        }
        let has = |bits: u8| bits >> index & 1 != 0;
        let text = operand.display(ty);
        match (has(inst.neg) && !info.is_packed(), has(inst.abs)) {
            _ if matches!(inst.form, Form::Sdwa(sdwa) if has(sdwa.sext)) => write!(self.f, "sext({text})"),
            (false, false) => text.fmt(self.f),
            (false, true) => write!(self.f, "|{text}|"),
            (true, true) => write!(self.f, "-|{text}|"),
            (true, false) if operand.registers().is_empty() => write!(self.f, "neg({text})"),
            (true, false) => write!(self.f, "-{text}"),
        }
    }

    fn signed_hex(&mut self, value: i32) -> fmt::Result {
        write!(self.f, "{}{:#x}", if value < 0 { "-" } else { "" }, value.unsigned_abs())
    }

    fn immediate(&mut self) -> fmt::Result {
        let bits = self.inst.simm16;
        let immediate = match self.inst.opcode.info().immediate {
            Some(Immediate::OptionalNumber) if bits == 0 => return Ok(()),
            Some(immediate) => immediate,
            None => return Ok(()),
        };
        self.separate()?;
        match immediate {
            Immediate::Branch => self.symbol.unwrap_or(&bits).fmt(self.f),
            Immediate::OptionalNumber => write!(self.f, "{bits}"),
            Immediate::Number if bits <= 64 => write!(self.f, "{bits}"),
            Immediate::Number | Immediate::Hex => write!(self.f, "{bits:#x}"),
            Immediate::WaitCount => self.wait_count(),
            Immediate::HardwareRegister => {
                let HardwareField { register, offset, width } = HardwareField::from_simm16(bits);
                match name_of(&HardwareField::NAMED, register) {
                    Some(name) => write!(self.f, "hwreg({name}")?,
                    None => write!(self.f, "hwreg({register}")?,
                }
                if (offset, width) == (0, 32) { self.f.write_char(')') } else { write!(self.f, ", {offset}, {width})") }
            }
            Immediate::Message => match name_of(&MESSAGES, bits) {
                Some(name) => write!(self.f, "sendmsg({name})"),
                None => write!(self.f, "{bits}"),
            },
            Immediate::IndexMode => {
                let names = INDEXED_OPERANDS.iter().filter(|named| bits & named.1 != 0).map(|named| named.0);
                write!(self.f, "gpr_idx({})", names.collect::<Vec<_>>().join(","))
            }
        }
    }

    fn wait_count(&mut self) -> fmt::Result {
        let count = WaitCount::from_simm16(self.generation, self.inst.simm16);
        let count = if count == WaitCount::NONE { WaitCount::limits(self.generation) } else { count };
        let mut space = "";
        for (name, value) in [("vmcnt", count.vm), ("expcnt", count.exp), ("lgkmcnt", count.lgkm)] {
            if value != u8::MAX {
                write!(self.f, "{}{name}({value})", std::mem::replace(&mut space, " "))?;
            }
        }
        Ok(())
    }

    fn word(&mut self, set: bool, word: &str) -> fmt::Result {
        if set { write!(self.f, " {word}") } else { Ok(()) }
    }

    /// Writes `name:[1,0]`, unless the bits are the default ones.
    fn bit_list(&mut self, name: &str, bits: u8, default: u8) -> fmt::Result {
        if bits == default {
            return Ok(());
        }
        let info = self.inst.opcode.info();
        write!(self.f, " {name}:")?;
        for index in (0..info.sources().len()).chain(info.has(Flags::OP_SEL).then_some(3)) {
            write!(self.f, "{}{}", if index == 0 { '[' } else { ',' }, bits >> index & 1)?;
        }
        self.f.write_char(']')
    }

    fn vector_modifiers(&mut self) -> fmt::Result {
        let (inst, info) = (self.inst, self.inst.opcode.info());
        self.bit_list("op_sel", inst.op_sel, 0)?;
        self.bit_list("op_sel_hi", inst.op_sel_hi, Inst::new(inst.opcode, &[], &[]).op_sel_hi)?;
        if info.is_packed() {
            self.bit_list("neg_lo", inst.neg, 0)?;
            self.bit_list("neg_hi", inst.neg_hi, 0)?;
        }
        self.word(inst.clamp, "clamp")?;
        self.word(inst.omod != Omod::None, ["", "mul:2", "mul:4", "div:2"][inst.omod as usize])?;
        let select = |select: Select| Select::NAMED[select as usize].0;
        match inst.form {
            Form::Base | Form::Vop3 => Ok(()),
            Form::Sdwa(sdwa) => {
                if info.format != Format::Vopc {
                    let unused = Unused::NAMED[sdwa.dst_unused as usize].0;
                    write!(self.f, " dst_sel:{} dst_unused:{unused}", select(sdwa.dst_sel))?;
                }
                let mut sources = sdwa.src_sel.into_iter().enumerate().take(info.sources().len());
                sources.try_for_each(|(index, part)| write!(self.f, " src{index}_sel:{}", select(part)))
            }
            Form::Dpp(dpp) => {
                self.dpp_control(dpp.control)?;
                write!(self.f, " row_mask:{:#x} bank_mask:{:#x}", dpp.row_mask, dpp.bank_mask)?;
                self.word(dpp.bound_ctrl, "bound_ctrl:1")
            }
        }
    }

    fn dpp_control(&mut self, control: DppControl) -> fmt::Result {
        match control {
            DppControl::QuadPerm(lanes) => write!(self.f, " quad_perm:[{}]", quad(lanes)),
            DppControl::RowShl(lanes) => write!(self.f, " row_shl:{lanes}"),
            DppControl::RowShr(lanes) => write!(self.f, " row_shr:{lanes}"),
            DppControl::RowRor(lanes) => write!(self.f, " row_ror:{lanes}"),
            _ => DppControl::FIXED.iter().filter(|fixed| fixed.0 == control).try_for_each(|(_, name, argument, _)| {
                write!(self.f, " {name}")?;
                argument.map_or(Ok(()), |argument| write!(self.f, ":{argument}"))
            }),
        }
    }

    fn memory_modifiers(&mut self) -> fmt::Result {
        let (inst, info) = (self.inst, self.inst.opcode.info());
        if info.format == Format::Smem {
            if inst.source_of_type(Type::Offset) != Operand::Off && (inst.offset != 0 || inst.offen) {
                self.f.write_str(" offset:")?;
                self.signed_hex(inst.offset)?;
            }
            return self.word(inst.glc, "glc");
        }
        self.word(inst.idxen, "idxen")?;
        self.word(inst.offen, "offen")?;
        match Swizzle::from_offset(inst.offset as u16) {
            _ if inst.offset == 0 => {}
            Some(swizzle) if inst.opcode == Opcode::ds_swizzle_b32 => self.swizzle(swizzle)?,
            _ if info.has(Flags::TWO_ADDRESSES) => write!(self.f, " offset0:{}", inst.offset)?,
            _ => write!(self.f, " offset:{}", inst.offset)?,
        }
        if inst.offset1 != 0 {
            write!(self.f, " offset1:{}", inst.offset1)?;
        }
        self.word(inst.glc, "glc")?;
        self.word(inst.slc, "slc")?;
        self.word(inst.gds, "gds")
    }

    fn swizzle(&mut self, swizzle: Swizzle) -> fmt::Result {
        self.f.write_str(" offset:swizzle(")?;
        match swizzle {
            Swizzle::Quad(lanes) => write!(self.f, "QUAD_PERM,{})", quad(lanes)),
            Swizzle::Masks { and: 31, or: 0, xor } if xor.is_power_of_two() => write!(self.f, "SWAP,{xor})"),
            Swizzle::Masks { and: 31, or: 0, xor: xor @ 1.. } if (xor + 1).is_power_of_two() => {
                write!(self.f, "REVERSE,{})", xor + 1)
            }
            Swizzle::Masks { and: and @ ..31, or, xor: 0 } if (32 - and).is_power_of_two() && or < 32 - and => {
                write!(self.f, "BROADCAST,{},{or})", 32 - and)
            }
            Swizzle::Masks { and, or, xor } => {
                // Each bit of the lane number is set to 0 or 1, preserved or inverted.
                let (of_zero, of_ones) = (or ^ xor, (and | or) ^ xor);
                let letter =
                    |bit: u8| ['0', 'p', 'i', '1'][usize::from((of_zero >> bit & 1) << 1 | of_ones >> bit & 1)];
                write!(self.f, "BITMASK_PERM,\"{}\")", (0..5).rev().map(letter).collect::<String>())
            }
        }
    }
}

fn quad(lanes: u8) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{},{},{},{}", lanes & 3, lanes >> 2 & 3, lanes >> 4 & 3, lanes >> 6))
}
