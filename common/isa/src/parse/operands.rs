//! Registers, constants and immediates.

use std::borrow::Cow;

use super::Parser;
use crate::immediate::{
    DELAY_FIELDS, INDEXED_OPERANDS, MESSAGE_OPERATIONS, dependencies, messages,
    messages_with_operations,
};
use crate::operand::{READ_ONLY, value_width};
use crate::syntax::{Expression, ParseError, Step};
use crate::{
    Format, Generation, HardwareField, Immediate, Inline, Inst, InstructionSet, Operand, Place,
    Register, Type, WaitCount,
};

impl Parser<'_> {
    /// Takes the comma before any operand but the first, and notes where the operand starts.
    fn begin_operand(&mut self, place: Place) -> Result<(), ParseError> {
        if self.cursor.at_end() {
            return Err(self.cursor.expected("another operand"));
        }
        if self.places.len() > 1 {
            self.cursor.eat(",");
        }
        self.places.push((place, self.cursor.at()));
        Ok(())
    }

    pub(super) fn result(&mut self, index: usize) -> Result<Operand, ParseError> {
        self.begin_operand(Place::Result(index))?;
        let register = self.register_or_half(
            Inst::RESULT,
            self.info.results()[index].dwords(self.dialect.wave_size),
        )?;
        register.ok_or_else(|| self.cursor.expected("a register"))
    }

    /// The last operand of SMEM: an SGPR, a number, or nothing.
    pub(super) fn scalar_offset(&mut self, index: usize) -> Result<Operand, ParseError> {
        if !self.cursor.rest().starts_with(',') {
            return Ok(Operand::Off);
        }
        self.begin_operand(Place::Source(index))?;
        if let Some(register) = self.register(1)? {
            return Ok(if register.is_null() {
                Operand::Off
            } else {
                register
            });
        }
        self.inst.offset = match self.info.generation() < Generation::Gfx8 {
            true => 4 * self.integer(0..=i64::from(self.info.offset_range().end() / 4))? as i32,
            false => self.offset()?,
        };
        Ok(Operand::Off)
    }

    /// A prefetch has a number, and then an SGPR or `null`.
    pub(super) fn prefetch_offsets(&mut self, index: usize) -> Result<Operand, ParseError> {
        self.begin_operand(Place::Modifier("offset"))?;
        self.inst.offset = self.offset()?;
        let register = self.source(index, Type::Offset)?;
        Ok(if register.is_null() {
            Operand::Off
        } else {
            register
        })
    }

    pub(super) fn source(&mut self, index: usize, ty: Type) -> Result<Operand, ParseError> {
        self.begin_operand(Place::Source(index))?;
        let mut closers = Vec::new();
        if self.cursor.eat_call("sext") {
            self.sdwa().sext |= 1 << index;
            closers.push(")");
        }
        if self.cursor.eat_call("neg") {
            self.inst.neg |= 1 << index;
            closers.push(")");
        } else if self.eat_negation()? {
            self.inst.neg |= 1 << index;
        }
        let in_bars = self.cursor.eat("|");
        if in_bars || self.cursor.eat_call("abs") {
            self.inst.abs |= 1 << index;
            closers.push(if in_bars { "|" } else { ")" });
        }
        let operand = match self.register_or_half(index, ty.dwords(self.dialect.wave_size))? {
            // From GFX11 on that is how an access says that it has no scalar address.
            Some(register)
                if register.is_null()
                    && self.info.format.is_vector_memory()
                    && !self.info.format.is_buffer()
                    && self.set.generation() >= Generation::Gfx11 =>
            {
                Operand::Off
            }
            Some(register) => register,
            None => {
                let start = self.cursor.at();
                let is_literal = self.cursor.eat_call("lit");
                closers.extend(is_literal.then_some(")"));
                let value = if in_bars && !is_literal {
                    self.scope.term(&mut self.cursor)?
                } else {
                    self.scope.expression(&mut self.cursor)?
                };
                self.constant(value, ty, is_literal)
                    .map_err(|message| ParseError::new(start, message))?
            }
        };
        closers
            .into_iter()
            .rev()
            .try_for_each(|closer| self.cursor.expect(closer))?;
        Ok(operand)
    }

    pub(super) fn register_follows(&mut self) -> bool {
        let start = self.cursor;
        let follows = matches!(self.register(1), Ok(Some(_)));
        self.cursor = start;
        follows
    }

    /// Takes a `-` that is a modifier, and leaves one that belongs to a number.
    fn eat_negation(&mut self) -> Result<bool, ParseError> {
        let start = self.cursor;
        if !self.cursor.eat("-") {
            return Ok(false);
        }
        let after = self.cursor;
        let is_modifier = self.cursor.eat("|")
            || self.cursor.eat_call("abs")
            || self.half().is_some()
            || self.register(1)?.is_some();
        self.cursor = if is_modifier { after } else { start };
        Ok(is_modifier)
    }

    /// The register that comes next and whether it is its high half, if it is written as `v1.l` or
    /// `v1.h`.
    fn half(&self) -> Option<(u8, bool)> {
        let (number, half) = self.cursor.peek_word().strip_prefix('v')?.split_once('.')?;
        Some((number.parse().ok()?, half == "h")).filter(|_| matches!(half, "l" | "h"))
    }

    /// `index` is the operand's bit in `op_sel`.
    fn register_or_half(
        &mut self,
        index: usize,
        dwords: u8,
    ) -> Result<Option<Operand>, ParseError> {
        let Some((number, is_high)) = self.half() else {
            return self.register(dwords);
        };
        if !self.info.names_half_register(index) {
            return Err(self.cursor.expected("a whole register"));
        }
        self.cursor.word();
        if is_high {
            self.inst.op_sel |= 1 << index;
        }
        Ok(Some(Operand::vgpr(number.into(), 1)))
    }

    /// A register or `off`, if one is next. A read-only value gets the width `dwords`.
    fn register(&mut self, dwords: u8) -> Result<Option<Operand>, ParseError> {
        let before = self.cursor;
        let start = before.at();
        if self.cursor.eat("[") {
            return self.register_list(start).map(Some);
        }
        let word = self.cursor.word();
        if let Some(operand) = named_register(self.set, word, dwords) {
            return Ok(Some(operand));
        }
        if matches!(word, "lds_direct" | "src_lds_direct") {
            return Err(ParseError::new(
                start,
                format!("the register `{word}` is not supported"),
            ));
        }
        // `acc0` is `a0`.
        let word = word
            .strip_prefix("acc")
            .map_or(word.into(), |rest| Cow::from(format!("a{rest}")));
        for (prefix, base, size) in self.set.files().into_iter().filter(|file| file.2 > 0) {
            let (first, last) = match word.strip_prefix(prefix) {
                Some("") if self.cursor.eat("[") => {
                    let first = self.integer(0..=i64::MAX)?;
                    let last = if self.cursor.eat(":") {
                        self.integer(first..=i64::MAX)?
                    } else {
                        first
                    };
                    self.cursor.expect("]")?;
                    (first, last)
                }
                Some(digits)
                    if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) =>
                {
                    let index = digits.parse().unwrap_or(i64::MAX);
                    (index, index)
                }
                _ => continue,
            };
            if last >= size.into() {
                return Err(ParseError::new(
                    start,
                    format!("the last register is {prefix}{}", size - 1),
                ));
            }
            return Ok(Some(Operand::register(
                Register(base.0 + first as u16),
                (last - first + 1).min(255) as u8,
            )));
        }
        self.cursor = before;
        Ok(None)
    }

    /// The rest of `[s0, s1]`.
    fn register_list(&mut self, start: usize) -> Result<Operand, ParseError> {
        let mut all: Option<std::ops::Range<u16>> = None;
        loop {
            let next = if self.cursor.rest().starts_with('[') {
                None
            } else {
                self.register(1)?
            };
            let next = next
                .ok_or_else(|| self.cursor.expected("a register"))?
                .registers();
            if next.len() != 1 || all.as_ref().is_some_and(|all| all.end != next.start) {
                return Err(ParseError::new(
                    start,
                    "a list must hold single registers that follow each other",
                ));
            }
            let range = all.insert(all.as_ref().map_or(next.start, |all| all.start)..next.end);
            if !self.cursor.eat(",") {
                self.cursor.expect("]")?;
                return Ok(Operand::register(
                    Register(range.start),
                    range.len().min(255) as u8,
                ));
            }
        }
    }

    /// With `is_literal`, even one that could be inline becomes a literal.
    fn constant(
        &mut self,
        expression: Expression,
        ty: Type,
        is_literal: bool,
    ) -> Result<Operand, String> {
        // As in LLVM, some of the scalar unit's halves are words when they are written as integers.
        let is_word = ty == Type::F16
            && matches!(self.info.format, Format::Sop1 | Format::Sopc)
            && expression.as_integer().is_some();
        let ty = if is_word { Type::B32 } else { ty };
        let width = value_width(ty);
        let dialect = self.dialect;
        let inline = |bits, ty: Type| {
            Inline::from_bits(bits, ty)
                .filter(|&inline| !is_literal && !ty.is_literal() && dialect.has_inline(inline))
                .map(Operand::Inline)
        };
        match expression.steps[..] {
            [Step::Integer(value)] => {
                let literal_width = width.min(32);
                let fits = (-1 << (literal_width - 1)..1 << literal_width).contains(&value);
                let literal = Operand::Literal(value as u32 & u32::MAX >> (32 - literal_width));
                // As in LLVM, 0xffff is not -1 to a 16-bit integer operand.
                let inline = inline(value as u64, if ty == Type::B16 { Type::B32 } else { ty });
                let operand = if width == 64 || ty == Type::B16 && value == value as u32 as i64 {
                    inline.or(fits.then_some(literal))
                } else {
                    fits.then(|| inline.unwrap_or(literal))
                };
                operand.ok_or_else(|| {
                    format!("{value:#x} does not fit in a {literal_width}-bit literal")
                })
            }
            [Step::Float(value)] if width == 64 => match inline(value.to_bits(), ty) {
                Some(inline) => Ok(inline),
                None if ty == Type::F64 && value.to_bits() as u32 == 0 => {
                    Ok(Operand::Literal((value.to_bits() >> 32) as u32))
                }
                None if ty == Type::F64 => Err(format!(
                    "a literal holds only the high half of an f64, and {value:?} needs both"
                )),
                None => Err(format!("a 64-bit integer operand cannot hold {value:?}")),
            },
            [Step::Float(value)] => {
                let single = value as f32;
                let (bits, overflows) = match ty {
                    Type::BF16 | Type::PackedBF16 => {
                        let nearest = crate::syntax::nearest_bfloat(value);
                        (u32::from(nearest.to_bits()), nearest.is_infinite())
                    }
                    Type::F16 | Type::Literal16 | Type::PackedF16 | Type::SplatF16 => {
                        let nearest = crate::syntax::nearest_half(value);
                        (u32::from(nearest.to_bits()), nearest.is_infinite())
                    }
                    // As in LLVM, that includes a 16-bit integer operand, which reads the low half.
                    _ => (single.to_bits(), single.is_infinite()),
                };
                let inline = match ty {
                    Type::B16 => inline(single.to_bits().into(), Type::B32),
                    // This constant is cut off in bf16, so rounding its printed value would miss
                    // it.
                    Type::BF16 | Type::PackedBF16
                        if Some(value) == Inline::TURNS_PER_RADIAN.printed_value() =>
                    {
                        Some(Operand::Inline(Inline::TURNS_PER_RADIAN))
                    }
                    _ => inline(bits.into(), ty),
                };
                if overflows {
                    Err(format!("{value:?} is too large"))
                } else {
                    Ok(inline.unwrap_or(Operand::Literal(bits)))
                }
            }
            _ => self.symbolic_literal(expression, ty),
        }
    }

    fn symbolic_literal(&mut self, expression: Expression, ty: Type) -> Result<Operand, String> {
        if self.symbol.as_ref().is_some_and(|other| {
            other.steps != expression.steps || other.suffix != expression.suffix
        }) {
            return Err("an instruction has room for one symbol".to_owned());
        }
        if let Some(name) = expression.symbols().next().filter(|_| ty.is_addressing()) {
            return Err(format!("`{name}` is not a register"));
        }
        self.symbol = Some(expression);
        Ok(Operand::Literal(0))
    }

    pub(super) fn immediate(&mut self) -> Result<(), ParseError> {
        let immediate = match self.info.immediate {
            Some(Immediate::OptionalNumber) if self.cursor.at_end() => return Ok(()),
            Some(immediate) => immediate,
            None => return Ok(()),
        };
        self.begin_operand(Place::Modifier("gpr_idx"))?;
        let start = self.cursor.at();
        let call = self.cursor.peek_call();
        let is_call_with = |part| call.is_some_and(|name| name.contains(part));
        self.inst.simm16 = match immediate {
            Immediate::Branch => {
                let target = self.scope.expression(&mut self.cursor)?;
                match target.as_integer() {
                    Some(words @ -0x8000..=0xffff) => words as u16,
                    None if target.symbols().next().is_some() && target.suffix.is_none() => {
                        self.symbol = Some(target);
                        0
                    }
                    _ => {
                        return Err(ParseError::new(
                            start,
                            "expected a label or a 16-bit offset",
                        ));
                    }
                }
            }
            Immediate::WaitCount if is_call_with("cnt") => self.wait_count()?,
            Immediate::Delay if is_call_with("inst") => self.delay()?,
            Immediate::Dependencies if is_call_with("depctr") => self.dependencies()?,
            Immediate::HardwareRegister if self.cursor.eat_call("hwreg") => {
                self.hardware_field()?
            }
            Immediate::HardwareRegister if self.cursor.eat("{") => self.named_hardware_field()?,
            Immediate::Message if self.cursor.eat_call("sendmsg") => self.message()?,
            Immediate::IndexMode if self.cursor.eat_call("gpr_idx") => {
                let mut bits = 0;
                while !self.cursor.eat(")") {
                    bits |= self.cursor.named(&INDEXED_OPERANDS)?;
                    self.cursor.eat(",");
                }
                bits
            }
            // LLVM keeps the bits that fit.
            Immediate::PrefetchLength => {
                crate::bits::bits(0, 5).get(self.integer(0..=255)? as u128) as u16
            }
            _ => self.integer(-0x8000..=0xffff)? as u16,
        };
        Ok(())
    }

    fn wait_count(&mut self) -> Result<u16, ParseError> {
        let limits = WaitCount::limits(self.info.generation());
        let mut counts = [limits.vm, limits.exp, limits.lgkm];
        while !self.cursor.at_end() {
            let saturating =
                self.cursor
                    .eat_named(&[("vmcnt_sat", 0), ("expcnt_sat", 1), ("lgkmcnt_sat", 2)]);
            let index = saturating.map_or_else(
                || {
                    self.cursor
                        .named(&[("vmcnt", 0), ("expcnt", 1), ("lgkmcnt", 2)])
                },
                Ok,
            )?;
            let limit = i64::from([limits.vm, limits.exp, limits.lgkm][index]);
            self.cursor.expect("(")?;
            counts[index] = self
                .integer(0..=saturating.map_or(limit, |_| i64::MAX))?
                .min(limit) as u8;
            self.cursor.expect(")")?;
            if !self.cursor.eat("&") {
                self.cursor.eat(",");
            }
        }
        let [vm, exp, lgkm] = counts;
        Ok(WaitCount { vm, exp, lgkm }.to_simm16(self.info.generation()))
    }

    fn delay(&mut self) -> Result<u16, ParseError> {
        let mut bits = 0;
        loop {
            let (lowest, values) = self
                .cursor
                .named(&DELAY_FIELDS.map(|(name, lowest, _, values)| (name, (lowest, values))))?;
            self.cursor.expect("(")?;
            bits |= self
                .cursor
                .named(&values.iter().copied().zip(0u16..).collect::<Vec<_>>())?
                << lowest;
            self.cursor.expect(")")?;
            if !self.cursor.eat("|") {
                return Ok(bits);
            }
        }
    }

    fn dependencies(&mut self) -> Result<u16, ParseError> {
        let field = |&(name, lowest, width): &(_, u16, u16)| (name, (lowest, (1u16 << width) - 1));
        let fields: Vec<_> = dependencies(self.set).iter().map(field).collect();
        let mut bits: u16 = fields
            .iter()
            .map(|(_, (lowest, most))| most << lowest)
            .sum();
        while !self.cursor.at_end() {
            let (lowest, most) = self.cursor.named(&fields)?;
            self.cursor.expect("(")?;
            bits = bits & !(most << lowest) | (self.integer(0..=most.into())? as u16) << lowest;
            self.cursor.expect(")")?;
            _ = self.cursor.eat("&") || self.cursor.eat(",");
        }
        Ok(bits)
    }

    fn hardware_register(&mut self) -> Result<u8, ParseError> {
        match HardwareField::register_named(self.set, self.cursor.peek_word()) {
            Some(register) => {
                self.cursor.word();
                Ok(register)
            }
            None => Ok(self.integer(0..=63)? as u8),
        }
    }

    /// The rest of `{id: 1, offset: 4, size: 2}`.
    fn named_hardware_field(&mut self) -> Result<u16, ParseError> {
        let mut field = HardwareField {
            register: 0,
            offset: 0,
            width: 32,
        };
        while !self.cursor.eat("}") {
            let name = self
                .cursor
                .named(&["id", "offset", "size"].map(|name| (name, name)))?;
            self.cursor.expect(":")?;
            match name {
                "id" => field.register = self.hardware_register()?,
                "offset" => field.offset = self.integer(0..=31)? as u8,
                _ => field.width = self.integer(1..=32)? as u8,
            }
            self.cursor.eat(",");
        }
        Ok(field.to_simm16())
    }

    fn hardware_field(&mut self) -> Result<u16, ParseError> {
        let register = self.hardware_register()?;
        let mut field = HardwareField {
            register,
            offset: 0,
            width: 32,
        };
        if self.cursor.eat(",") {
            field.offset = self.integer(0..=31)? as u8;
            self.cursor.expect(",")?;
            field.width = self.integer(1..=32)? as u8;
        }
        self.cursor.expect(")")?;
        Ok(field.to_simm16())
    }

    fn message(&mut self) -> Result<u16, ParseError> {
        let names = [messages(self.set), messages_with_operations(self.set)].concat();
        let last = if self.set.generation() < Generation::Gfx11 {
            15
        } else {
            255
        };
        let mut bits = match self.cursor.eat_named(&names) {
            Some(message) => message,
            None => self.integer(0..=last)? as u16,
        };
        // The operation and the stream.
        for (lowest, limit, names) in [(4, 7, &MESSAGE_OPERATIONS[..]), (8, 3, &[])] {
            if self.cursor.eat(",") {
                bits |= match self.cursor.eat_named(names) {
                    Some(operation) => operation,
                    None => self.integer(0..=limit)? as u16,
                } << lowest;
            }
        }
        self.cursor.expect(")")?;
        Ok(bits)
    }
}

fn named_register(set: InstructionSet, word: &str, dwords: u8) -> Option<Operand> {
    let find = |names: &[(&str, Register)], word: &str| {
        names
            .iter()
            .find(|named| named.0 == word)
            .map(|named| named.1)
    };
    let pair = |word: &str| {
        set.named_pairs()
            .find(|named| named.0 == word)
            .map(|named| named.1)
    };
    let half = |suffix: &str, index: u16| {
        word.strip_suffix(suffix)
            .and_then(pair)
            .map(|pair| Operand::sgpr(pair.0 + index, 1))
    };
    match word {
        "off" => Some(Operand::Off),
        "null" => Some(Operand::register(Register::NULL, dwords)),
        "m0" => Some(Operand::M0),
        _ => (pair(word).map(|pair| Operand::register(pair, 2)))
            .or_else(|| half("_lo", 0))
            .or_else(|| half("_hi", 1))
            .or_else(|| {
                Some(Operand::register(
                    find(&READ_ONLY, word.strip_prefix("src_").unwrap_or(word))?,
                    dwords,
                ))
            }),
    }
}
