//! Reads one instruction in LLVM's syntax.

mod cursor;
mod modifiers;
mod operands;

use crate::{
    Dialect, Dpp, EncodeError, Form, Format, Immediate, Info, Inst, InstructionSet, Opcode, Operand, Place, Sdwa,
};
use crate::{Type, encode, syntax};
use cursor::Cursor;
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
        let is_label = self.kind == SymbolKind::Branch && syntax::numeric_label_in(&self.name).is_some();
        write!(f, "{}{suffix}", if is_label { self.name.as_str().into() } else { syntax::spell_name(&self.name) })?;
        if self.addend == 0 { Ok(()) } else { write!(f, "{:+}", self.addend) }
    }
}

/// Reads one instruction, which may end in a comment. Without a suffix, it gets the shortest form that fits.
pub fn parse(dialect: impl Into<Dialect>, statement: &str) -> Result<Parsed, ParseError> {
    parse_with(dialect.into(), statement, &|_| None)
}

/// As [`parse`], where `constants` gives the values of names such as those of `.set`.
pub fn parse_with(
    dialect: impl Into<Dialect>,
    statement: &str,
    constants: &dyn Fn(&str) -> Option<i64>,
) -> Result<Parsed, ParseError> {
    let (dialect, cursor) = (dialect.into(), Cursor::new(statement, constants));
    let (start, is_pair) = (cursor.position, cursor.peek_name().to_ascii_lowercase().starts_with(DUAL));
    let mut parser = Parser::new(cursor, dialect, is_pair)?;
    parser.operands()?;
    if !is_pair {
        parser.modifiers()?;
        return parser.finish();
    }
    parser.cursor.expect("::")?;
    let (first, symbol) = (parser.inst, parser.symbol);
    let mut parser = Parser { symbol, ..Parser::new(parser.cursor, dialect, true)? };
    parser.operands()?;
    if !parser.cursor.at_end() {
        return Err(parser.cursor.expected("the end of the line"));
    }
    let pair = Inst::dual(first, parser.inst);
    parser.inst = pair.ok_or_else(|| parser.cursor.error_at(start, "these two cannot be issued together"))?;
    parser.finish()
}

const DUAL: &str = "v_dual_";

fn mnemonic(cursor: &mut Cursor, set: InstructionSet, is_in_pair: bool) -> Result<(Opcode, &'static str), ParseError> {
    let start = cursor.position;
    if cursor.peek_name().is_empty() {
        return Err(cursor.expected("an instruction"));
    }
    let word = cursor.name().to_ascii_lowercase();
    let suffixes = ["_e32", "_e64", "_sdwa", "_e64_dpp", "_dpp"];
    let suffix = suffixes.into_iter().find(|suffix| word.ends_with(suffix)).unwrap_or("");
    let name = &word[..word.len() - suffix.len()];
    let name = &if is_in_pair { name.replacen(DUAL, "v_", 1).replace("dot2acc", "dot2c") } else { name.to_owned() };
    let opcode = Opcode::from_name_in(set, name).ok_or_else(|| {
        let names =
            Opcode::ALL.iter().filter_map(|opcode| Some(opcode.info().encoding(set)?.name.unwrap_or(opcode.name())));
        let candidates = names.filter(|known| known.len().abs_diff(name.len()) <= 2);
        let nearest = candidates.map(|known| (strsim::osa_distance(name, known), known)).min_by_key(|near| near.0);
        let hint = nearest.filter(|near| near.0 <= 2).map(|near| format!("; did you mean `{}`?", near.1));
        cursor.error_at(start, format!("unknown instruction `{word}`{}", hint.unwrap_or_default()))
    })?;
    Ok((opcode, suffix))
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    dialect: Dialect,
    info: &'static Info,
    is_in_pair: bool,
    inst: Inst,
    suffix: &'static str,
    symbol: Option<SymbolRef>,
    /// Where each part was written, to point at the one that breaks a rule.
    places: Vec<(Place, usize)>,
}

impl<'a> Parser<'a> {
    /// Reads the mnemonic.
    fn new(mut cursor: Cursor<'a>, dialect: Dialect, is_in_pair: bool) -> Result<Parser<'a>, ParseError> {
        let start = cursor.position;
        let set = dialect.set().map_err(|error| cursor.error_at(start, error.to_string()))?;
        let (opcode, suffix) = mnemonic(&mut cursor, set, is_in_pair)?;
        let (mut inst, info) = (Inst::new(opcode, &[], &[]), dialect.info_or_general(opcode));
        if !is_in_pair && (!dialect.has(opcode) || info.has(crate::Flags::OPAQUE)) {
            let refusal = encode(dialect, &inst).err().map(|error| error.to_string());
            return Err(cursor.error_at(start, refusal.unwrap_or_default()));
        }
        if suffix == "_sdwa" {
            inst.form = Form::Sdwa(Sdwa::default());
        }
        Ok(Parser {
            cursor,
            dialect,
            info,
            is_in_pair,
            inst,
            suffix,
            symbol: None,
            places: vec![(Place::Whole, start)],
        })
    }

    fn operands(&mut self) -> Result<(), ParseError> {
        let info = self.info;
        let written = self.count_operands();
        let all = info.results().len() + info.sources().len();
        // The one-word forms may leave out their `vcc`, and atomics the result that they do not return.
        let masks = info.results().iter().chain(info.sources()).filter(|&&ty| ty == Type::Mask).count();
        let implies_vcc = self.is_in_pair || (info.format.is_short_vector() && written + masks == all);
        let omits_result = info.returns_in_data() || (info.returns_with_glc() && written < all);

        for (index, &ty) in info.results().iter().enumerate().filter(|_| !omits_result) {
            self.inst.dst[index] =
                if ty == Type::Mask && implies_vcc { self.dialect.vcc() } else { self.result(index)? };
        }
        let immediate_first = info.immediate == Some(Immediate::HardwareRegister);
        if immediate_first {
            self.immediate()?;
        }
        for (index, &ty) in info.sources().iter().enumerate() {
            self.inst.src[index] = match ty {
                Type::Mask if implies_vcc => self.dialect.vcc(),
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

    fn finish(mut self) -> Result<Parsed, ParseError> {
        let info = self.info;
        if let (true, Operand::Register { first, .. }) = (info.returns_in_data() && self.inst.glc, self.inst.src[0]) {
            self.inst.dst[0] = Operand::register(first, info.results()[0].dwords(self.dialect.wave_size));
        }
        let conflict = match (self.suffix, self.inst.form) {
            ("", _) | ("_sdwa", Form::Sdwa(_)) | ("_dpp" | "_e64_dpp", Form::Dpp(_)) => None,
            ("_dpp" | "_e64_dpp", Form::Base) => {
                Some("a DPP instruction needs a control such as `row_shr:1`".to_owned())
            }
            ("_e32", Form::Base) if self.inst.is_vop3(info) => Some(format!("{} has no one-word form", info.name)),
            ("_e32" | "_e64", Form::Base) => None,
            (suffix, _) => Some(format!("the modifiers do not go with `{suffix}`")),
        };
        if let Some(message) = conflict {
            return Err(self.cursor.error_at(self.places[0].1, message));
        }
        if let Form::Dpp(dpp) = self.inst.form
            && info.format.is_short_vector()
            && info.has_dpp_form(true)
            && (self.suffix == "_e64_dpp" || encode(self.dialect, &self.inst).is_err())
        {
            self.inst.form = Form::Dpp(Dpp { is_vop3: true, ..dpp });
        }
        if self.inst.form == Form::Base && !self.inst.is_vop3(info) {
            let short = self.with_modifiers_folded();
            let fits = encode(self.dialect, &short).is_ok();
            let may_widen = self.suffix.is_empty() && info.has_vop3_form();
            // Where VOP3 takes no literal it is no help, and the short form's complaint is the useful one.
            let may_help = short.literal().is_none() || info.generation() >= crate::Generation::Gfx10;
            if self.suffix == "_e64" || (may_widen && !fits && may_help) {
                self.inst.form = Form::Vop3;
            } else {
                self.inst = short;
            }
        }
        match encode(self.dialect, &self.inst) {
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
        let Some(&ty) = self.info.sources().first() else { return inst };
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
