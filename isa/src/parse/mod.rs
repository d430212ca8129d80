//! Reads one instruction in LLVM's syntax.

mod cursor;
mod modifiers;
mod operands;

use crate::dialect::Dialect;
use crate::{EncodeError, Form, Format, Immediate, Inst, Opcode, Operand, Place, Processor, Sdwa, Type, encode};
use cursor::Cursor;
pub(crate) use cursor::is_name_char;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ParseError {
    /// In characters, from 1.
    pub column: usize,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parsed {
    pub inst: Inst,
    /// What belongs in the branch offset or in the literal, either of which is left 0.
    pub symbol: Option<SymbolRef>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SymbolRef {
    pub name: String,
    pub kind: SymbolKind,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// The target of a branch.
    Branch,
    /// A literal without a suffix.
    Plain,
    Abs32Lo,
    Abs32Hi,
    Rel32Lo,
    Rel32Hi,
    GotPcRel32Lo,
    GotPcRel32Hi,
}

impl SymbolKind {
    const SUFFIXES: [(&str, SymbolKind); 6] = [
        ("@abs32@lo", SymbolKind::Abs32Lo),
        ("@abs32@hi", SymbolKind::Abs32Hi),
        ("@rel32@lo", SymbolKind::Rel32Lo),
        ("@rel32@hi", SymbolKind::Rel32Hi),
        ("@gotpcrel32@lo", SymbolKind::GotPcRel32Lo),
        ("@gotpcrel32@hi", SymbolKind::GotPcRel32Hi),
    ];
}

impl fmt::Display for SymbolRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = SymbolKind::SUFFIXES.iter().find(|suffix| suffix.1 == self.kind).map_or("", |suffix| suffix.0);
        let quote = if self.name.chars().all(is_name_char) { "" } else { "\"" };
        write!(f, "{quote}{}{quote}{suffix}", self.name)?;
        if self.addend == 0 { Ok(()) } else { write!(f, "{:+}", self.addend) }
    }
}

/// Reads one instruction, which may end in a comment. Without a suffix, it gets the shortest form that fits.
pub fn parse(processor: Processor, statement: &str) -> Result<Parsed, ParseError> {
    parse_with(processor, statement, &|_| None)
}

/// As [`parse`], where `constants` gives the values of names such as those of `.set`.
pub fn parse_with(
    processor: Processor,
    statement: &str,
    constants: &dyn Fn(&str) -> Option<i64>,
) -> Result<Parsed, ParseError> {
    let mut cursor = Cursor::new(statement, constants);
    let start = cursor.position;
    let dialect = Dialect::of(processor).map_err(|error| cursor.error_at(start, error.to_string()))?;
    let (opcode, suffix) = mnemonic(&mut cursor)?;
    let inst = Inst::new(opcode, &[], &[]);
    let places = vec![(Place::Whole, start)];
    let mut parser = Parser { cursor, dialect, inst, suffix, symbol: None, places };
    if suffix == "_sdwa" {
        parser.inst.form = Form::Sdwa(Sdwa::default());
    }
    parser.operands()?;
    parser.modifiers()?;
    parser.finish(processor)
}

fn mnemonic(cursor: &mut Cursor) -> Result<(Opcode, &'static str), ParseError> {
    let start = cursor.position;
    if cursor.peek_name().is_empty() {
        return Err(cursor.expected("an instruction"));
    }
    let word = cursor.name().to_ascii_lowercase();
    let suffix = ["_e32", "_e64", "_sdwa", "_dpp"].into_iter().find(|suffix| word.ends_with(suffix)).unwrap_or("");
    let name = &word[..word.len() - suffix.len()];
    let opcode = Opcode::from_name(name).ok_or_else(|| {
        let candidates = Opcode::ALL.iter().filter(|opcode| opcode.name().len().abs_diff(name.len()) <= 2);
        let nearest = candidates.map(|opcode| (strsim::osa_distance(name, opcode.name()), opcode)).min();
        let hint = nearest.filter(|near| near.0 <= 2).map(|near| format!("; did you mean `{}`?", near.1));
        cursor.error_at(start, format!("unknown instruction `{word}`{}", hint.unwrap_or_default()))
    })?;
    Ok((opcode, suffix))
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    dialect: Dialect,
    inst: Inst,
    suffix: &'static str,
    symbol: Option<SymbolRef>,
    /// Where each part was written, to point at the one that breaks a rule.
    places: Vec<(Place, usize)>,
}

impl Parser<'_> {
    fn operands(&mut self) -> Result<(), ParseError> {
        let info = self.inst.opcode.info();
        let written = self.count_operands();
        let all = info.results().len() + info.sources().len();
        // The one-word forms may leave out their `vcc`, and atomics the result that they do not return.
        let masks = info.results().iter().chain(info.sources()).filter(|&&ty| ty == Type::Mask).count();
        let implies_vcc = info.format.is_short_vector() && written + masks == all;
        let omits_result = info.returns_in_data() || (info.returns_with_glc() && written < all);

        for (index, &ty) in info.results().iter().enumerate().filter(|_| !omits_result) {
            self.inst.dst[index] = if ty == Type::Mask && implies_vcc { Operand::VCC } else { self.result(index)? };
        }
        let immediate_first = info.immediate == Some(Immediate::HardwareRegister);
        if immediate_first {
            self.immediate()?;
        }
        for (index, &ty) in info.sources().iter().enumerate() {
            self.inst.src[index] = match ty {
                Type::Mask if implies_vcc => Operand::VCC,
                Type::Offset if info.format == Format::Smem => self.scalar_offset(index)?,
                _ => self.source(index, ty)?,
            };
        }
        if !immediate_first {
            self.immediate()?;
        }
        Ok(())
    }

    /// One more than the commas outside brackets.
    fn count_operands(&mut self) -> usize {
        let start = self.cursor.position;
        let (mut count, mut depth) = (1, 0);
        while let Some(c) = self.cursor.rest().chars().next() {
            match c {
                '[' | '(' => depth += 1,
                ']' | ')' => depth -= 1,
                ',' if depth == 0 => count += 1,
                _ => {}
            }
            self.cursor.advance(c.len_utf8());
        }
        self.cursor.position = start;
        count
    }

    fn finish(mut self, processor: Processor) -> Result<Parsed, ParseError> {
        let info = self.inst.opcode.info();
        if let (true, Operand::Register { first, .. }) = (info.returns_in_data() && self.inst.glc, self.inst.src[0]) {
            self.inst.dst[0] = Operand::register(first, info.results()[0].dwords(self.dialect.wave_size));
        }
        let conflict = match (self.suffix, self.inst.form) {
            ("", _) | ("_sdwa", Form::Sdwa(_)) | ("_dpp", Form::Dpp(_)) => None,
            ("_dpp", Form::Base) => Some("a DPP instruction needs a control such as `row_shr:1`".to_owned()),
            ("_e32", Form::Base) if matches!(info.format, Format::Vop3 | Format::Vop3p) => {
                Some(format!("{} has no one-word form", info.name))
            }
            ("_e32" | "_e64", Form::Base) => None,
            (suffix, _) => Some(format!("the modifiers do not go with `{suffix}`")),
        };
        if let Some(message) = conflict {
            return Err(self.cursor.error_at(self.places[0].1, message));
        }
        if self.inst.form == Form::Base && !matches!(info.format, Format::Vop3 | Format::Vop3p) {
            let short = self.with_modifiers_folded();
            let fits = encode(processor, &short).is_ok();
            let may_widen = self.suffix.is_empty() && info.has_vop3_form();
            // With a literal VOP3 is no help, and the short form's complaint is the useful one.
            if self.suffix == "_e64" || (may_widen && !fits && short.literal().is_none()) {
                self.inst.form = Form::Vop3;
            } else {
                self.inst = short;
            }
        }
        match encode(processor, &self.inst) {
            Ok(_) => Ok(Parsed { inst: self.inst, symbol: self.symbol }),
            Err(error) => {
                let is_at = |place| matches!(error, EncodeError::Illegal(illegal) if illegal.place == place);
                let (_, position) = self.places.iter().find(|entry| is_at(entry.0)).unwrap_or(&self.places[0]);
                Err(self.cursor.error_at(*position, error.to_string()))
            }
        }
    }

    /// The one-word forms have no `neg` or `abs`, but on a constant these can be applied here.
    fn with_modifiers_folded(&self) -> Inst {
        let mut inst = self.inst;
        let Some(&ty) = inst.opcode.info().sources().first() else { return inst };
        if let Some(bits) = inst.src[0].constant_bits(ty)
            && (inst.neg | inst.abs) & 1 != 0
            && ty.is_float()
            && self.symbol.is_none()
        {
            let sign = 1 << (crate::operand::value_width(ty) - 1);
            let bits = (bits & !(sign * u64::from(inst.abs & 1))) ^ (sign * u64::from(inst.neg & 1));
            if let Some(constant) = Operand::constant(bits, ty) {
                inst.src[0] = constant;
                inst.neg &= !1;
                inst.abs &= !1;
            }
        }
        inst
    }
}
