//! Attributes of functions, calls and parameters.

use super::lexer::Token;
use super::parser::Parser;
use crate::error::{Result, invalid, unsupported};
use crate::{Attributes, Binary, Cast, FloatBinary, ParameterAttributes, Type};

/// The words that can start a constant, beside the operations.
const VALUE_WORDS: &str = "true false null none undef poison zeroinitializer splat blockaddress \
    dso_local_equivalent no_cfi ptrauth getelementptr icmp fcmp select fneg extractelement insertelement \
    shufflevector extractvalue insertvalue";

/// Where the attributes of a value stand, which decides what follows them.
#[derive(Clone, Copy)]
pub(super) enum Position {
    /// Before the type.
    Result,
    /// After the type, in a function's header.
    Parameter,
    /// Between the type and the value, in a call.
    Argument,
}

/// Keywords that may stand on a function or call outside an attribute group.
const FUNCTION_KEYWORDS: &str = "alignstack allockind allocsize alwaysinline argmemonly builtin cold convergent \
    disable_sanitizer_instrumentation hot inaccessiblemem_or_argmemonly inaccessiblememonly inlinehint jumptable \
    memory minsize mustprogress naked nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource \
    noduplicate nofree noimplicitfloat noinline nomerge nonlazybind noprofile norecurse noredzone noreturn nosync \
    nounwind null_pointer_is_valid optdebug optforfuzzing optnone optsize readnone readonly returns_twice safestack \
    sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_thread \
    sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_type shadowcallstack \
    skipprofile speculatable speculative_load_hardening ssp sspreq sspstrong strictfp uwtable vscale_range \
    willreturn writeonly denormal_fpenv flatten noipa nooutline nosanitize_bounds nosanitize_coverage";

fn is_among(word: &str, words: &str) -> bool {
    !word.is_empty()
        && words
            .as_bytes()
            .split(|&byte| byte == b' ')
            .any(|known| known == word.as_bytes())
}

impl Parser<'_> {
    /// `pointee` is what a typed pointer points to, which LLVM before 9 left out of `byval`.
    pub(super) fn parameter_attributes(
        &mut self,
        position: Position,
        pointee: Option<Type>,
    ) -> Result<ParameterAttributes> {
        let mut attributes = ParameterAttributes::default();
        loop {
            let location = self.location();
            match self.word() {
                "" if self.token == Token::String => {
                    self.string_attribute()?;
                    continue;
                }
                "align" => {
                    attributes.align = Some(self.alignment()?);
                    continue;
                }
                word @ ("byval" | "byref") => {
                    self.advance();
                    let mut ty = pointee;
                    if self.eat(b'(') {
                        ty = Some(self.ty()?);
                        self.expect(b')')?;
                    } else if ty.is_none() {
                        return invalid(
                            location,
                            format!("`{word}` on an opaque pointer needs a type: `{word}(TYPE)`"),
                        );
                    }
                    *(if word == "byval" {
                        &mut attributes.by_value
                    } else {
                        &mut attributes.by_reference
                    }) = ty;
                    continue;
                }
                "" | "ptr" | "float" | "double" | "void" => return Ok(attributes),
                "noundef" | "nocapture" => {}
                word if attributes.add_keyword(word, location)? => {}
                _ if self.at_hint(position) => {}
                _ => return Ok(attributes),
            }
            self.advance();
            self.skip_parenthesised()?;
        }
    }

    /// Whether this word is an attribute that changes nothing here. Those that say how a value is
    /// passed are known, so any other is a promise or a hint, from whichever LLVM.
    fn at_hint(&self, position: Position) -> bool {
        let word = self.word();
        match position {
            Position::Result => {
                let precedes_name = matches!(self.peek(), Token::Global | Token::Mark(b'*'));
                !self.at_type() && word != "addrspace" && !precedes_name
            }
            Position::Parameter => !self.at_type(),
            Position::Argument => {
                let is_operation = Cast::from_keyword(word).is_some()
                    || Binary::from_keyword(word).is_some()
                    || FloatBinary::from_keyword(word).is_some();
                let ends_argument = matches!(self.peek(), Token::Mark(b',' | b')'));
                !(self.at_type() || is_operation || ends_argument || is_among(word, VALUE_WORDS))
            }
        }
    }

    /// `align N` or `align(N)`.
    pub(super) fn alignment(&mut self) -> Result<u32> {
        self.expect_word("align")?;
        let location = self.location();
        let is_parenthesised = self.eat(b'(');
        let align: u64 = self.number(Token::Integer)?;
        if is_parenthesised {
            self.expect(b')')?;
        }
        if !align.is_power_of_two() {
            return invalid(
                location,
                format!("the alignment {align} is not a power of two"),
            );
        }
        Ok(crate::builder::kept_alignment(align))
    }

    fn string_attribute(&mut self) -> Result<(String, Option<String>)> {
        Ok((
            self.string()?,
            Some(if self.eat(b'=') {
                self.string()?
            } else {
                String::new()
            }),
        ))
    }

    /// Reads one attribute into `attributes`, if one comes next.
    pub(super) fn function_attribute(&mut self, attributes: &mut Attributes) -> Result<bool> {
        match self.token {
            Token::AttributeGroup => attributes.groups.push(self.number(Token::AttributeGroup)?),
            Token::String => attributes.entries.push(self.string_attribute()?),
            Token::Word if is_among(self.text(), FUNCTION_KEYWORDS) => {
                self.keyword_attribute(attributes)?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Keywords with an argument, such as `memory(none)`, are hints and are dropped. One that is
    /// not known may be more.
    fn keyword_attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        let word = self.advance();
        if word == "denormal_fpenv" {
            return self.denormal_modes(attributes);
        } else if self.eat(b'=') {
            self.advance();
        } else if !self.at(b'(') || !is_among(word, FUNCTION_KEYWORDS) {
            attributes.entries.push((word.to_owned(), None));
        }
        self.skip_parenthesised()
    }

    /// The rest of `denormal_fpenv(ieee, float: preservesign|ieee)`, as the string attributes that
    /// said the same before LLVM 23.
    fn denormal_modes(&mut self, attributes: &mut Attributes) -> Result<()> {
        let older_name = |mode: &str| match mode {
            "ieee" => Some("ieee"),
            "preservesign" => Some("preserve-sign"),
            "positivezero" => Some("positive-zero"),
            "dynamic" => Some("dynamic"),
            _ => None,
        };
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let key = if parser.text() == "float:" {
                parser.advance();
                "denormal-fp-math-f32"
            } else {
                "denormal-fp-math"
            };
            let results = parser.keyword(older_name, "a denormal mode")?;
            let inputs = if parser.eat(b'|') {
                parser.keyword(older_name, "a denormal mode")?
            } else {
                results
            };
            attributes.set(key, &format!("{results},{inputs}"));
            Ok(())
        })
        .map(drop)
    }

    /// `attributes #N = { ... }`
    pub(super) fn attribute_group(&mut self) -> Result<()> {
        let number = self.number(Token::AttributeGroup)?;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let mut attributes = Attributes::default();
        while !self.eat(b'}') {
            match self.token {
                Token::String => attributes.entries.push(self.string_attribute()?),
                Token::Word => self.keyword_attribute(&mut attributes)?,
                _ => return self.expected("an attribute or `}`"),
            }
        }
        self.groups
            .entry(number)
            .or_default()
            .entries
            .append(&mut attributes.entries);
        Ok(())
    }

    /// An optional calling convention. True for a kernel's.
    pub(super) fn calling_convention(&mut self) -> Result<bool> {
        match self.word() {
            "amdgpu_kernel" | "spir_kernel" => Ok(!self.advance().is_empty()),
            "ccc" | "fastcc" | "coldcc" | "spir_func" => Ok(self.advance().is_empty()),
            word if word.starts_with("amdgpu_")
                || word.starts_with("ptx_")
                || word.ends_with("cc") =>
            {
                unsupported(self.location(), format!("the calling convention `{word}`"))
            }
            _ => Ok(false),
        }
    }
}
