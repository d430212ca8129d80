//! Instructions as text, in LLVM's syntax.

use crate::bits::{bit_if, bits, has_bit};
use crate::immediate::{
    DELAY_FIELDS, INDEXED_OPERANDS, LaterSwizzle, SCOPES, dependencies, messages, temporal_hints,
};
use crate::operand::READ_ONLY;
use crate::{
    BufferFormat, Dialect, DppControl, Flags, Form, Format, Generation, HardwareField, Immediate,
    Info, Inline, Inst,
};
use crate::{
    InstructionSet, Omod, Opcode, Operand, Register, Select, Swizzle, Type, Unused, WaitCount,
};
use std::fmt::{self, Display, Formatter, Write};

impl Inst {
    /// The instruction as llvm-objdump prints it.
    pub fn display(&self, dialect: impl Into<Dialect>) -> impl Display {
        let dialect = dialect.into();
        fmt::from_fn(move |f| Printer::new(f, self, dialect, None).instruction())
    }

    /// The same, with `symbol` in place of the branch offset or the literal.
    pub fn display_with_symbol(
        &self,
        dialect: impl Into<Dialect>,
        symbol: impl Display,
    ) -> impl Display {
        let dialect = dialect.into();
        fmt::from_fn(move |f| Printer::new(f, self, dialect, Some(&symbol)).instruction())
    }
}

impl Operand {
    /// The operand as it is written where a value of type `ty` is wanted.
    pub fn display(self, ty: Type) -> impl Display {
        self.display_in(InstructionSet::Gfx1030, ty)
    }

    /// The same, with the names that `set` has for the special registers.
    pub(crate) fn display_in(self, set: InstructionSet, ty: Type) -> impl Display {
        fmt::from_fn(move |f| match self {
            Operand::Off => f.write_str("off"),
            Operand::Register { first, count } => write_registers(f, set, first, count),
            Operand::Inline(inline) => match inline.float_text(ty) {
                Some(text) => f.write_str(text),
                None => f.write_str(itoa::Buffer::new().format(inline.bits(ty) as i64)),
            },
            Operand::Literal(word) => write!(f, "{word:#x}"),
        })
    }
}

impl Display for Register {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_registers(f, InstructionSet::Gfx1030, *self, 1)
    }
}

fn name_of<T: PartialEq>(names: &[(&'static str, T)], value: T) -> Option<&'static str> {
    names
        .iter()
        .find(|named| named.1 == value)
        .map(|named| named.0)
}

fn write_registers(
    f: &mut Formatter<'_>,
    set: InstructionSet,
    first: Register,
    count: u8,
) -> fmt::Result {
    // Nearly all are these, and need no search.
    if first.is_vector() || first < Register::FLAT_SCRATCH {
        let prefix = match first {
            _ if first.is_accumulator() => "a",
            _ if first.is_vector() => "v",
            _ => "s",
        };
        return write_numbered(f, prefix, first.index(), count);
    }
    if let Some(name) = name_of(&READ_ONLY, first) {
        return write!(f, "src_{name}");
    }
    if let Some((name, pair)) = set.named_pairs().find(|&(_, pair)| pair == first.pair()) {
        return write!(
            f,
            "{name}{}",
            if count > 1 {
                ""
            } else if first == pair {
                "_lo"
            } else {
                "_hi"
            }
        );
    }
    let (prefix, index) = match first {
        Register::M0 => return f.write_str("m0"),
        Register::NULL => return f.write_str("null"),
        _ => {
            let file = set
                .files()
                .into_iter()
                .filter(|file| file.1 <= first)
                .max_by_key(|file| file.1);
            file.map_or(("s", first.0), |(prefix, start, _)| {
                (prefix, first.0 - start.0)
            })
        }
    };
    write_numbered(f, prefix, index, count)
}

/// Nearly every operand of a listing comes here, so it avoids the cost of `write!`.
fn write_numbered(f: &mut Formatter<'_>, prefix: &str, index: u16, count: u8) -> fmt::Result {
    let mut digits = itoa::Buffer::new();
    f.write_str(prefix)?;
    if count <= 1 {
        return f.write_str(digits.format(index));
    }
    f.write_char('[')?;
    f.write_str(digits.format(index))?;
    f.write_char(':')?;
    f.write_str(digits.format(u32::from(index) + u32::from(count) - 1))?;
    f.write_char(']')
}

fn write_if_any(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    if text.is_empty() {
        Ok(())
    } else {
        f.write_str(text)
    }
}

struct Printer<'a, 'f> {
    f: &'a mut Formatter<'f>,
    inst: &'a Inst,
    dialect: Dialect,
    info: &'static Info,
    /// The processor's, even where it has the operation only in pairs.
    set: InstructionSet,
    generation: Generation,
    symbol: Option<&'a dyn Display>,
    separator: &'static str,
}

impl<'a, 'f> Printer<'a, 'f> {
    fn new(
        f: &'a mut Formatter<'f>,
        inst: &'a Inst,
        dialect: Dialect,
        symbol: Option<&'a dyn Display>,
    ) -> Self {
        let info = dialect.info_or_general(inst.opcode);
        Printer {
            f,
            inst,
            dialect,
            info,
            set: dialect.set().unwrap_or(info.set),
            generation: dialect.generation(),
            symbol,
            separator: " ",
        }
    }

    fn separate(&mut self) -> fmt::Result {
        self.f
            .write_str(std::mem::replace(&mut self.separator, ", "))
    }

    fn instruction(&mut self) -> fmt::Result {
        let Some(parts) = self.inst.parts() else {
            return self.single();
        };
        for (part, before) in parts.iter().zip(["", " :: "]) {
            let mut printer = Printer::new(self.f, part, self.dialect, self.symbol);
            let name = printer.info.name.replace("dot2c", "dot2acc");
            write!(printer.f, "{before}v_dual{}", &name[1..])?;
            printer.results()?;
            for (index, &ty) in printer
                .info
                .sources()
                .iter()
                .enumerate()
                .filter(|(_, ty)| **ty != Type::Mask)
            {
                printer
                    .separate()
                    .and_then(|()| printer.source(index, ty))?;
            }
        }
        Ok(())
    }

    /// `.l` or `.h`, where an operand is half a VGPR. The result is number 3.
    fn half(&self, index: usize, operand: Operand) -> &'static str {
        let is_half = operand.is_vector() && self.info.names_half_register(index);
        if !is_half {
            ""
        } else if self.inst.selects_high_half(index) {
            ".h"
        } else {
            ".l"
        }
    }

    fn results(&mut self) -> fmt::Result {
        for (&operand, &ty) in self.inst.dst.iter().zip(self.info.results()) {
            if operand != Operand::Off && !self.info.returns_in_data() {
                self.separate()?;
                operand.display_in(self.set, ty).fmt(self.f)?;
                write_if_any(self.f, self.half(3, operand))?;
            }
        }
        Ok(())
    }

    fn single(&mut self) -> fmt::Result {
        let inst = self.inst;
        let info = self.info;
        let suffix = match inst.form {
            Form::Dpp(_) if inst.is_vop3(info) => "_e64_dpp",
            Form::Dpp(_) if info.format == Format::Vopc => "",
            Form::Sdwa(_) if info.format == Format::Vopc && self.generation == Generation::Gfx8 => {
                ""
            }
            Form::Dpp(_) if info.has(Flags::ONE_FORM) => "_dpp",
            _ if !info.has_vop3_form() || info.sources().is_empty() => "",
            Form::Base | Form::Dual(_) => "_e32",
            Form::Vop3 => "_e64",
            Form::Sdwa(_) => "_sdwa",
            Form::Dpp(_) => "_dpp",
        };
        self.f.write_str(info.name)?;
        write_if_any(self.f, suffix)?;
        self.results()?;
        let immediate_first = info.immediate.is_some_and(Immediate::comes_first);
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
        if info.format.is_vector_alu() {
            self.vector_modifiers()
        } else {
            self.memory_modifiers()
        }
    }

    fn source(&mut self, index: usize, ty: Type) -> fmt::Result {
        let inst = self.inst;
        let info = self.info;
        let mut operand = inst.src[index];
        match (operand, self.symbol) {
            _ if ty == Type::Offset && info.immediate == Some(Immediate::PrefetchLength) => {
                self.signed_hex(inst.offset)?;
                let register = if operand == Operand::Off {
                    Operand::NULL
                } else {
                    operand
                };
                return write!(self.f, ", {}", register.display_in(info.set, ty));
            }
            (Operand::Literal(_), Some(symbol)) => return symbol.fmt(self.f),
            (Operand::Off, _) if info.format == Format::Smem => {
                if inst.offset == 0
                    && matches!(self.generation, Generation::Gfx10 | Generation::Gfx11)
                {
                    return self.f.write_str("null");
                }
                return self.signed_hex(
                    inst.offset
                        / if self.generation < Generation::Gfx8 {
                            4
                        } else {
                            1
                        },
                );
            }
            // LLVM prints a literal by its value, so one that could have been inline looks as if it
            // were.
            (Operand::Literal(word), _) if !(ty.is_literal() && info.format != Format::Sopk) => {
                let bits = if ty == Type::F64 {
                    u64::from(word) << 32
                } else {
                    word.into()
                };
                let inline = Inline::from_bits(
                    bits,
                    if matches!(ty, Type::B16) {
                        Type::B32
                    } else {
                        ty
                    },
                );
                operand = inline
                    .filter(|&inline| self.dialect.has_inline(inline))
                    .map_or(operand, Operand::Inline);
            }
            _ => {}
        }
        let has = |bits: u8| has_bit(bits, index);
        let half = self.half(index, operand);
        let set = self.set;
        let text = fmt::from_fn(|f| {
            operand.display_in(set, ty).fmt(f)?;
            write_if_any(f, half)
        });
        match (has(inst.neg) && !info.is_packed(), has(inst.abs)) {
            _ if matches!(inst.form, Form::Sdwa(sdwa) if has(sdwa.sext)) => {
                write!(self.f, "sext({text})")
            }
            (false, false) => text.fmt(self.f),
            (false, true) => write!(self.f, "|{text}|"),
            (true, true) => write!(self.f, "-|{text}|"),
            (true, false) if !matches!(operand, Operand::Register { .. }) => {
                write!(self.f, "neg({text})")
            }
            (true, false) => write!(self.f, "-{text}"),
        }
    }

    fn signed_hex(&mut self, value: i32) -> fmt::Result {
        write!(
            self.f,
            "{}{:#x}",
            if value < 0 { "-" } else { "" },
            value.unsigned_abs()
        )
    }

    fn immediate(&mut self) -> fmt::Result {
        let bits = self.inst.simm16;
        let immediate = match self.info.immediate {
            Some(Immediate::OptionalNumber) if bits == 0 => return Ok(()),
            Some(immediate) => immediate,
            None => return Ok(()),
        };
        self.separate()?;
        match immediate {
            Immediate::Branch => self.symbol.unwrap_or(&bits).fmt(self.f),
            Immediate::OptionalNumber => write!(self.f, "{bits}"),
            Immediate::Number | Immediate::Probe | Immediate::PrefetchLength if bits <= 64 => {
                write!(self.f, "{bits}")
            }
            Immediate::SignedNumber if (-16..=64).contains(&(bits as i16)) => {
                write!(self.f, "{}", bits as i16)
            }
            Immediate::Number
            | Immediate::Probe
            | Immediate::PrefetchLength
            | Immediate::SignedNumber
            | Immediate::Hex => {
                write!(self.f, "{bits:#x}")
            }
            Immediate::Delay => self.delay(),
            Immediate::Dependencies => self.dependencies(),
            Immediate::WaitCount => self.wait_count(),
            Immediate::HardwareRegister => {
                let HardwareField {
                    register,
                    offset,
                    width,
                } = HardwareField::from_simm16(bits);
                match name_of(&HardwareField::names(self.info.set), register) {
                    Some(name) => write!(self.f, "hwreg({name}")?,
                    None => write!(self.f, "hwreg({register}")?,
                }
                if (offset, width) == (0, 32) {
                    self.f.write_char(')')
                } else {
                    write!(self.f, ", {offset}, {width})")
                }
            }
            Immediate::Message => match name_of(&messages(self.info.set), bits) {
                Some(name) => write!(self.f, "sendmsg({name})"),
                None => write!(self.f, "{bits}"),
            },
            Immediate::IndexMode => {
                let names = INDEXED_OPERANDS
                    .iter()
                    .filter(|named| bits & named.1 != 0)
                    .map(|named| named.0);
                write!(self.f, "gpr_idx({})", names.collect::<Vec<_>>().join(","))
            }
        }
    }

    fn wait_count(&mut self) -> fmt::Result {
        let count = WaitCount::from_simm16(self.generation, self.inst.simm16);
        let count = if count == WaitCount::NONE {
            WaitCount::limits(self.generation)
        } else {
            count
        };
        let mut space = "";
        for (name, value) in [
            ("vmcnt", count.vm),
            ("expcnt", count.exp),
            ("lgkmcnt", count.lgkm),
        ] {
            if value != u8::MAX {
                write!(
                    self.f,
                    "{}{name}({value})",
                    std::mem::replace(&mut space, " ")
                )?;
            }
        }
        Ok(())
    }

    fn delay(&mut self) -> fmt::Result {
        let bits = self.inst.simm16;
        let fields = DELAY_FIELDS.iter().map(|&(name, lowest, width, values)| {
            (name, bits >> lowest & ((1 << width) - 1), values)
        });
        let named = |(name, value, values): (_, u16, &[&str])| {
            Some(format!("{name}({})", values.get(usize::from(value))?))
        };
        match fields
            .filter(|field| field.1 != 0)
            .map(named)
            .collect::<Option<Vec<_>>>()
        {
            Some(parts) if !parts.is_empty() && bits < 1 << 11 => {
                self.f.write_str(&parts.join(" | "))
            }
            _ => write!(self.f, "{bits}"),
        }
    }

    fn dependencies(&mut self) -> fmt::Result {
        let bits = self.inst.simm16;
        let fields = dependencies(self.info.set);
        let mask = |&(_, lowest, width): &(_, u16, u16)| ((1 << width) - 1) << lowest;
        let all: u16 = fields.iter().map(mask).sum();
        if bits & !all != 0 {
            return write!(self.f, "{bits:#x}");
        }
        let waits = fields
            .iter()
            .filter(|field| bits == all || bits & mask(field) != mask(field));
        let parts: Vec<_> = waits
            .map(|field| format!("{}({})", field.0, (bits & mask(field)) >> field.1))
            .collect();
        self.f.write_str(&parts.join(" "))
    }

    fn word(&mut self, set: bool, word: &str) -> fmt::Result {
        if set {
            write!(self.f, " {word}")
        } else {
            Ok(())
        }
    }

    /// Writes `name:[1,0]`, unless the bits are the default ones.
    fn bit_list(&mut self, name: &str, bits: u8, default: u8) -> fmt::Result {
        if bits == default {
            return Ok(());
        }
        let info = self.info;
        write!(self.f, " {name}:")?;
        let is_vop3 = info.format != Format::Vop3p && info.format != Format::Mfma;
        let is_permute = info.op_sel_operands() == 3;
        let sources = if is_vop3 && is_permute && info.half_registers() == 0 {
            2
        } else if info.converts_to_byte() || info.is_scaled_mfma() {
            3
        } else {
            info.sources().len()
        };
        let is_bare_compare = info.format == Format::Vopc
            && (info.results().is_empty() || matches!(self.inst.form, Form::Dpp(_)));
        let has_result = is_vop3 && !(is_permute && info.half_registers() == 0) && !is_bare_compare;
        for index in (0..sources)
            .chain(info.accumulates_in_half().then_some(3))
            .chain(has_result.then_some(3))
        {
            write!(
                self.f,
                "{}{}",
                if index == 0 { '[' } else { ',' },
                bit_if(has_bit(bits, index), 0)
            )?;
        }
        self.f.write_char(']')
    }

    /// `op_sel` and `op_sel_hi`, or the modifiers that stand for their bits.
    fn op_sel(&mut self) -> fmt::Result {
        let inst = self.inst;
        let info = self.info;
        match inst.truth_table {
            0 => {}
            table @ ..=10 => write!(self.f, " bitop3:{table}")?,
            table => write!(self.f, " bitop3:{table:#x}")?,
        }
        if inst.op_sel != 0 && inst.is_vop3(info) {
            if info.swaps_lanes() {
                self.word(has_bit(inst.op_sel, 1), "bound_ctrl:1")?;
                self.word(has_bit(inst.op_sel, 0), "fi:1")?;
            } else if info.is_sparse() {
                write!(self.f, " index_key:{}", inst.op_sel)?;
            } else if info.byte_sel_bits() != 0 {
                write!(
                    self.f,
                    " byte_sel:{}",
                    inst.source_part(info) | inst.result_part(info)
                )?;
            } else {
                self.bit_list("op_sel", inst.op_sel, 0)?;
            }
        }
        let unwritten = if info.is_scaled_mfma() {
            u8::MAX
        } else {
            Inst::new(inst.opcode, &[], &[]).op_sel_hi
        };
        self.bit_list("op_sel_hi", inst.op_sel_hi, unwritten)
    }

    fn vector_modifiers(&mut self) -> fmt::Result {
        let inst = self.inst;
        let info = self.info;
        self.op_sel()?;
        for (name, value) in ["cbsz", "abid", "blgp"]
            .into_iter()
            .zip(inst.broadcast)
            .filter(|field| field.1 != 0)
        {
            match name {
                "blgp" if info.has(Flags::NEGATES_WITH_BLGP) => self.bit_list("neg", value, 0)?,
                _ => write!(self.f, " {name}:{value}")?,
            }
        }
        if info.is_packed() {
            self.bit_list("neg_lo", inst.neg, 0)?;
            self.bit_list("neg_hi", inst.neg_hi, 0)?;
        }
        self.word(inst.clamp, "clamp")?;
        self.word(
            inst.omod != Omod::None,
            ["", "mul:2", "mul:4", "div:2"][inst.omod as usize],
        )?;
        let select = |select: Select| Select::NAMED[select as usize].0;
        match inst.form {
            Form::Base | Form::Vop3 | Form::Dual(_) => Ok(()),
            Form::Sdwa(sdwa) => {
                if info.format != Format::Vopc && !info.selects_only_source() {
                    let unused = Unused::NAMED[sdwa.dst_unused as usize].0;
                    write!(
                        self.f,
                        " dst_sel:{} dst_unused:{unused}",
                        select(sdwa.dst_sel)
                    )?;
                }
                let mut sources = sdwa
                    .src_sel
                    .into_iter()
                    .enumerate()
                    .take(info.sources().len());
                sources.try_for_each(|(index, part)| {
                    write!(self.f, " src{index}_sel:{}", select(part))
                })
            }
            Form::Dpp(dpp) => {
                self.dpp_control(dpp.control)?;
                if !matches!(dpp.control, DppControl::Eight(_)) {
                    write!(
                        self.f,
                        " row_mask:{:#x} bank_mask:{:#x}",
                        dpp.row_mask, dpp.bank_mask
                    )?;
                }
                self.word(dpp.bound_ctrl, "bound_ctrl:1")
                    .and_then(|()| self.word(dpp.fetch_inactive, "fi:1"))
            }
        }
    }

    fn dpp_control(&mut self, control: DppControl) -> fmt::Result {
        match control {
            DppControl::QuadPerm(lanes) => write!(self.f, " quad_perm:[{}]", quad(lanes)),
            DppControl::RowShl(lanes) => write!(self.f, " row_shl:{lanes}"),
            DppControl::RowShr(lanes) => write!(self.f, " row_shr:{lanes}"),
            DppControl::RowRor(lanes) => write!(self.f, " row_ror:{lanes}"),
            DppControl::RowShare(lane) if self.generation == Generation::Gfx9 => {
                write!(self.f, " row_newbcast:{lane}")
            }
            DppControl::RowShare(lane) => write!(self.f, " row_share:{lane}"),
            DppControl::RowXmask(mask) => write!(self.f, " row_xmask:{mask}"),
            DppControl::Eight([low, middle, high]) => {
                let lanes = (0..8).map(|lane| {
                    bits(3 * lane, 3)
                        .get(u32::from_le_bytes([low, middle, high, 0]).into())
                        .to_string()
                });
                write!(self.f, " dpp8:[{}]", lanes.collect::<Vec<_>>().join(","))
            }
            _ => DppControl::FIXED
                .iter()
                .filter(|fixed| fixed.0 == control)
                .try_for_each(|(_, name, argument, _)| {
                    write!(self.f, " {name}")?;
                    argument.map_or(Ok(()), |argument| write!(self.f, ":{argument}"))
                }),
        }
    }

    fn memory_modifiers(&mut self) -> fmt::Result {
        let inst = self.inst;
        let info = self.info;
        if info.format == Format::Smem {
            if inst.source_of_type(Type::Offset) != Operand::Off
                && info.immediate != Some(Immediate::PrefetchLength)
                && (inst.offset != 0 || inst.offen || self.generation == Generation::Gfx12)
            {
                self.f.write_str(" offset:")?;
                self.signed_hex(inst.offset)?;
            }
            return self.cache_policy();
        }
        if info.format == Format::TypedBuffer && inst.format != BufferFormat::DEFAULT_CODE {
            self.buffer_format()?;
        }
        self.word(inst.idxen, "idxen")?;
        self.word(inst.offen, "offen")?;
        self.word(inst.addr64, "addr64")?;
        match Swizzle::from_offset(inst.offset as u16) {
            _ if inst.offset == 0 => {}
            Some(swizzle) if inst.opcode == Opcode::ds_swizzle_b32 => self.swizzle(swizzle)?,
            None if inst.opcode == Opcode::ds_swizzle_b32
                && self.generation >= Generation::Gfx9
                && let Some(pattern) = LaterSwizzle::from_offset(inst.offset as u16) =>
            {
                match pattern {
                    LaterSwizzle::Fft(mask) => write!(self.f, " offset:swizzle(FFT,{mask})")?,
                    LaterSwizzle::Rotate { direction, lanes } => {
                        write!(self.f, " offset:swizzle(ROTATE,{direction},{lanes})")?
                    }
                }
            }
            _ if info.has(Flags::TWO_ADDRESSES) => write!(self.f, " offset0:{}", inst.offset)?,
            _ => write!(self.f, " offset:{}", inst.offset)?,
        }
        if inst.offset1 != 0 {
            write!(self.f, " offset1:{}", inst.offset1)?;
        }
        self.word(info.has(Flags::FROM_LDS), "lds")?;
        self.cache_policy()?;
        self.word(info.has(Flags::TO_LDS) && info.has_lds_bit(), "lds")?;
        self.word(inst.tfe, "tfe")?;
        self.word(inst.gds, "gds")
    }

    fn buffer_format(&mut self) -> fmt::Result {
        let Some(format) = BufferFormat::from_code(self.generation, self.inst.format) else {
            return write!(self.f, " format:{}", self.inst.format);
        };
        if self.generation >= Generation::Gfx10 {
            return write!(self.f, " format:[{}]", format.unified_name());
        }
        let names =
            |format: BufferFormat| [format.data_name(), format.number_name(self.generation)];
        let defaults = names(BufferFormat::DEFAULT);
        let changed: Vec<_> = names(format)
            .into_iter()
            .filter(|name| !defaults.contains(name))
            .collect();
        write!(self.f, " format:[{}]", changed.join(","))
    }

    fn cache_policy(&mut self) -> fmt::Result {
        let inst = self.inst;
        let info = self.info;
        if self.generation < Generation::Gfx12 {
            let is_renamed = info.set.is_from_cdna3() && info.format != Format::Smem;
            let names = if is_renamed {
                ["sc0", "nt", "dlc", "sc1"]
            } else {
                ["glc", "slc", "dlc", "scc"]
            };
            return [inst.glc, inst.slc, inst.dlc, inst.scc]
                .into_iter()
                .zip(names)
                .try_for_each(|(set, name)| self.word(set, name));
        }
        let hint = usize::from(bit_if(inst.glc, 0) | bit_if(inst.slc, 1) | bit_if(inst.dlc, 2));
        match temporal_hints(info.access, inst.scope) {
            _ if hint == 0 => {}
            (_, names) if names[hint].is_empty() => write!(self.f, " th:{hint:#x}")?,
            (prefix, names) => write!(self.f, " th:{prefix}{}", names[hint])?,
        }
        if inst.scope == 0 {
            Ok(())
        } else {
            write!(self.f, " scope:{}", SCOPES[usize::from(inst.scope) % 4])
        }
    }

    fn swizzle(&mut self, swizzle: Swizzle) -> fmt::Result {
        self.f.write_str(" offset:swizzle(")?;
        match swizzle {
            Swizzle::Quad(lanes) => write!(self.f, "QUAD_PERM,{})", quad(lanes)),
            Swizzle::Masks {
                and: 31,
                or: 0,
                xor,
            } if xor.is_power_of_two() => write!(self.f, "SWAP,{xor})"),
            Swizzle::Masks {
                and: 31,
                or: 0,
                xor: xor @ 1..,
            } if (xor + 1).is_power_of_two() => {
                write!(self.f, "REVERSE,{})", xor + 1)
            }
            Swizzle::Masks {
                and: and @ ..31,
                or,
                xor: 0,
            } if (32 - and).is_power_of_two() && or < 32 - and => {
                write!(self.f, "BROADCAST,{},{or})", 32 - and)
            }
            Swizzle::Masks { and, or, xor } => {
                // Each bit of the lane number is set to 0 or 1, preserved or inverted.
                let of_zero = or ^ xor;
                let of_ones = (and | or) ^ xor;
                let letter = |bit| match (has_bit(of_zero, bit), has_bit(of_ones, bit)) {
                    (false, false) => '0',
                    (false, true) => 'p',
                    (true, false) => 'i',
                    (true, true) => '1',
                };
                write!(
                    self.f,
                    "BITMASK_PERM,\"{}\")",
                    (0..5).rev().map(letter).collect::<String>()
                )
            }
        }
    }
}

fn quad(lanes: u8) -> impl Display {
    let [a, b, c, d] = [0, 1, 2, 3].map(|lane| bits(2 * lane, 2).get(lanes.into()));
    fmt::from_fn(move |f| write!(f, "{a},{b},{c},{d}"))
}
