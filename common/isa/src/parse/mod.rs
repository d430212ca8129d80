//! Reads one instruction in LLVM's syntax.

mod modifiers;
mod operands;

use std::ops::RangeInclusive;

use crate::info::VARIANT;
use crate::syntax::{Cursor, Expression, ParseError, Scope};
use crate::{
    Dialect, Dpp, EncodeError, Form, Format, Immediate, Info, Inst, InstructionSet, Opcode,
    Operand, Place, Sdwa, Type, encode,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Parsed {
    pub inst: Inst,
    /// An expression with symbols, for the branch offset or the literal. That field is left 0.
    pub symbol: Option<Expression>,
}

/// Reads one instruction. Without a suffix, it gets the shortest form that fits.
pub fn parse(dialect: impl Into<Dialect>, statement: &str) -> Result<Parsed, ParseError> {
    parse_with(dialect.into(), Cursor::new(statement, 0), &|_| None)
}

/// As [`parse`], for the rest of a line. `constants` gives the values of names such as those of
/// `.set`.
pub fn parse_with(
    dialect: Dialect,
    cursor: Cursor,
    constants: &dyn Fn(&str) -> Option<i64>,
) -> Result<Parsed, ParseError> {
    let scope = Scope {
        processor: dialect.processor,
        constants,
    };
    let is_pair = cursor.peek_word().to_ascii_lowercase().starts_with(DUAL);
    let mut first = Parser::new(cursor, scope, dialect, is_pair)?;
    first.operands()?;
    if !is_pair {
        first.modifiers()?;
        return first.finish();
    }
    first.cursor.expect("::")?;
    let mut second = Parser {
        symbol: first.symbol,
        ..Parser::new(first.cursor, scope, dialect, true)?
    };
    second.operands()?;
    second.cursor.expect_end()?;
    let pair = Inst::dual(first.inst, second.inst);
    second.inst =
        pair.ok_or_else(|| ParseError::new(cursor.at(), "these two cannot be issued together"))?;
    second.finish()
}

const DUAL: &str = "v_dual_";

fn mnemonic(
    cursor: &mut Cursor,
    set: InstructionSet,
    is_in_pair: bool,
) -> Result<(Opcode, &'static str), ParseError> {
    let start = cursor.at();
    if cursor.peek_word().is_empty() {
        return Err(cursor.expected("an instruction"));
    }
    let word = cursor.word().to_ascii_lowercase();
    let suffixes = ["_e32", "_e64", "_sdwa", "_e64_dpp", "_dpp"];
    let suffix = suffixes
        .into_iter()
        .find(|suffix| word.ends_with(suffix))
        .unwrap_or("");
    let name = &word[..word.len() - suffix.len()];
    let name = &if is_in_pair {
        name.replacen(DUAL, "v_", 1).replace("dot2acc", "dot2c")
    } else {
        name.to_owned()
    };
    let opcode = Opcode::from_name_in(set, name).ok_or_else(|| {
        let names = Opcode::ALL
            .iter()
            .filter_map(|opcode| Some(opcode.info().encoding(set)?.name.unwrap_or(opcode.name())));
        let candidates = names.filter(|known| known.len().abs_diff(name.len()) <= 2);
        let nearest = candidates
            .map(|known| (strsim::osa_distance(name, known), known))
            .min_by_key(|near| near.0);
        let hint = nearest
            .filter(|near| near.0 <= 2)
            .map(|near| format!("; did you mean `{}`?", near.1));
        ParseError::new(
            start,
            format!("unknown instruction `{word}`{}", hint.unwrap_or_default()),
        )
    })?;
    Ok((opcode, suffix))
}

/// The operation that a load becomes, if `lds` is among the words that follow.
fn with_lds_bit(opcode: Opcode, set: InstructionSet, cursor: Cursor) -> Option<Opcode> {
    let info = opcode
        .info_in(set)
        .filter(|info| info.format.is_vector_memory())?;
    cursor
        .rest()
        .split([' ', '\t', ','])
        .find(|&word| word == "lds")?;
    Opcode::from_code(set, info.format, info.code + VARIANT).map(|(opcode, _)| opcode)
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    scope: Scope<'a>,
    dialect: Dialect,
    set: InstructionSet,
    info: &'static Info,
    is_in_pair: bool,
    inst: Inst,
    suffix: &'static str,
    /// Whether a modifier was written that only the VOP3 form has, even with its usual value.
    needs_vop3: bool,
    /// Whether the `vcc` that it reads was left out.
    omits_mask: bool,
    symbol: Option<Expression>,
    /// Where each part was written, to point at the one that breaks a rule.
    places: Vec<(Place, usize)>,
}

impl<'a> Parser<'a> {
    /// Reads the mnemonic.
    fn new(
        mut cursor: Cursor<'a>,
        scope: Scope<'a>,
        dialect: Dialect,
        is_in_pair: bool,
    ) -> Result<Parser<'a>, ParseError> {
        let start = cursor.at();
        let set = dialect
            .set()
            .map_err(|error| ParseError::new(start, error.to_string()))?;
        let (opcode, suffix) = mnemonic(&mut cursor, set, is_in_pair)?;
        let opcode = with_lds_bit(opcode, set, cursor).unwrap_or(opcode);
        let mut inst = Inst::new(opcode, &[], &[]);
        let info = dialect.info_or_general(opcode);
        if !is_in_pair && (!dialect.has(opcode) || info.has(crate::Flags::OPAQUE)) {
            let refusal = encode(dialect, &inst).err().map(|error| error.to_string());
            return Err(ParseError::new(start, refusal.unwrap_or_default()));
        }
        if suffix == "_sdwa" {
            inst.form = Form::Sdwa(Sdwa::default());
        }
        Ok(Parser {
            cursor,
            scope,
            dialect,
            set,
            info,
            is_in_pair,
            inst,
            suffix,
            needs_vop3: false,
            omits_mask: false,
            symbol: None,
            places: vec![(Place::Whole, start)],
        })
    }

    fn operands(&mut self) -> Result<(), ParseError> {
        let info = self.info;
        let written = self.count_operands();
        let all = info.results().len() + info.sources().len();
        // The one-word forms may leave out their `vcc`, and atomics the result that they do not
        // return.
        let masks = info
            .results()
            .iter()
            .chain(info.sources())
            .filter(|&&ty| ty == Type::Mask)
            .count();
        let implies_vcc =
            self.is_in_pair || (info.format.is_short_vector() && written + masks == all);
        let omits_result = info.returns_in_data() || (info.returns_with_glc() && written < all);

        for (index, &ty) in info.results().iter().enumerate().filter(|_| !omits_result) {
            self.inst.dst[index] = if ty == Type::Mask && implies_vcc {
                self.dialect.vcc()
            } else {
                self.result(index)?
            };
        }
        let immediate_first = info.immediate.is_some_and(Immediate::comes_first);
        if immediate_first {
            self.immediate()?;
        }
        for (index, &ty) in info.sources().iter().enumerate() {
            self.inst.src[index] = match ty {
                // Commas are optional, so the count may have missed it.
                Type::Mask if implies_vcc && !self.register_follows() => {
                    self.omits_mask = true;
                    self.dialect.vcc()
                }
                Type::Offset if info.immediate == Some(Immediate::PrefetchLength) => {
                    self.prefetch_offsets(index)?
                }
                Type::Offset if info.format == Format::TypedBuffer => {
                    self.early_buffer_format()?;
                    self.source(index, ty)?
                }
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
    fn count_operands(&self) -> usize {
        let mut count = 1;
        let mut depth = 0;
        for character in self.cursor.rest().chars() {
            match character {
                '[' | '(' => depth += 1,
                ']' | ')' => depth -= 1,
                ',' if depth == 0 => count += 1,
                _ => {}
            }
        }
        count
    }

    /// An expression whose value must be known here.
    fn integer(&mut self, range: RangeInclusive<i64>) -> Result<i64, ParseError> {
        let expression = self.scope.expression(&mut self.cursor)?;
        let message = match (expression.as_integer(), expression.symbols().next()) {
            (Some(value), _) if range.contains(&value) => return Ok(value),
            (_, Some(name)) => format!("`{name}` is not a known constant"),
            _ => format!(
                "expected an integer from {} to {}",
                range.start(),
                range.end()
            ),
        };
        Err(ParseError::new(expression.at, message))
    }

    fn finish(mut self) -> Result<Parsed, ParseError> {
        let info = self.info;
        if let (true, Operand::Register { first, .. }) =
            (info.returns_in_data() && self.inst.glc, self.inst.src[0])
        {
            self.inst.dst[0] =
                Operand::register(first, info.results()[0].dwords(self.dialect.wave_size));
        }
        let conflict = match (self.suffix, self.inst.form) {
            ("", _) | ("_sdwa", Form::Sdwa(_)) | ("_dpp" | "_e64_dpp", Form::Dpp(_)) => None,
            ("_dpp" | "_e64_dpp", Form::Base) => {
                Some("a DPP instruction needs a control such as `row_shr:1`".to_owned())
            }
            ("_e32", Form::Base) if self.inst.is_vop3(info) => {
                Some(format!("{} has no one-word form", info.name))
            }
            ("_e32" | "_e64", Form::Base) => None,
            (suffix, _) => Some(format!("the modifiers do not go with `{suffix}`")),
        };
        if let Some(message) = conflict {
            return Err(ParseError::new(self.places[0].1, message));
        }
        if let Form::Dpp(dpp) = self.inst.form
            && info.format.is_short_vector()
            && info.has_dpp_form(true)
            && (self.suffix == "_e64_dpp"
                || self.needs_vop3
                || encode(self.dialect, &self.inst).is_err())
        {
            self.inst.form = Form::Dpp(Dpp {
                is_vop3: true,
                ..dpp
            });
        }
        if self.inst.form == Form::Base && !self.inst.is_vop3(info) {
            let short = self.with_modifiers_folded();
            let fits = encode(self.dialect, &short).is_ok();
            let may_widen = self.suffix.is_empty() && info.has_vop3_form();
            // Where VOP3 takes no literal it is no help, and the short form's complaint is the
            // useful one.
            let may_help =
                short.literal().is_none() || info.generation() >= crate::Generation::Gfx10;
            let as_sdwa = Inst {
                form: Form::Sdwa(Sdwa::default()),
                ..self.inst
            };
            // From GFX10 on, LLVM's SDWA form can do without the mask, and its VOP3 form cannot.
            let prefers_sdwa = self.omits_mask && info.generation() >= crate::Generation::Gfx10;
            if may_widen && !fits && prefers_sdwa && encode(self.dialect, &as_sdwa).is_ok() {
                self.inst = as_sdwa;
            } else if self.suffix == "_e64"
                || (may_widen && (self.needs_vop3 || (!fits && may_help)))
            {
                self.inst.form = Form::Vop3;
            } else {
                self.inst = short;
            }
        }
        match encode(self.dialect, &self.inst) {
            Ok(_) => Ok(Parsed {
                inst: self.inst,
                symbol: self.symbol,
            }),
            Err(error) => {
                let is_at = |place| matches!(error, EncodeError::Illegal(illegal) if illegal.place == place);
                let (_, position) = self
                    .places
                    .iter()
                    .find(|entry| is_at(entry.0))
                    .unwrap_or(&self.places[0]);
                Err(ParseError::new(*position, error.to_string()))
            }
        }
    }

    /// The one-word forms have no `neg` or `abs`, but on a constant these can be applied here.
    fn with_modifiers_folded(&self) -> Inst {
        const FIRST_SOURCE: u8 = 1;
        let mut inst = self.inst;
        let Some(&ty) = self.info.sources().first() else {
            return inst;
        };
        if let Some(bits) = inst.src[0].constant_bits(ty)
            && (inst.neg | inst.abs) & FIRST_SOURCE != 0
            && ty.is_float()
            && self.symbol.is_none()
        {
            let sign = 1 << (crate::operand::value_width(ty) - 1);
            let bits = if inst.abs & FIRST_SOURCE != 0 {
                bits & !sign
            } else {
                bits
            };
            let bits = if inst.neg & FIRST_SOURCE != 0 {
                bits ^ sign
            } else {
                bits
            };
            if let Some(constant) = Operand::constant(bits, ty) {
                inst.src[0] = constant;
                inst.neg &= !FIRST_SOURCE;
                inst.abs &= !FIRST_SOURCE;
            }
        }
        inst
    }
}
