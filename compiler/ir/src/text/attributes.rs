//! Attributes of functions, calls and parameters.

use super::lexer::Token;
use super::parser::Parser;
use crate::error::{Result, invalid, unsupported};
use crate::{Attributes, ParameterAttributes, Type};

/// Hints on a parameter or result that change nothing here.
const PARAMETER_HINTS: &str = "allocalign allocptr captures dead_on_return dead_on_unwind dereferenceable \
    dereferenceable_or_null elementtype immarg initializes nest nocapture noext nofpclass nofree nonnull noundef \
    range readnone returned sret writable";

/// Keywords that may stand on a function or call outside an attribute group.
const FUNCTION_KEYWORDS: &str = "alignstack allockind allocsize alwaysinline argmemonly builtin cold convergent \
    disable_sanitizer_instrumentation hot inaccessiblemem_or_argmemonly inaccessiblememonly inlinehint jumptable \
    memory minsize mustprogress naked nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource \
    noduplicate nofree noimplicitfloat noinline nomerge nonlazybind noprofile norecurse noredzone noreturn nosync \
    nounwind null_pointer_is_valid optdebug optnone optsize readnone readonly returns_twice speculatable ssp sspreq \
    sspstrong strictfp uwtable vscale_range willreturn writeonly";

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
                word if !self.at_type() && is_among(word, PARAMETER_HINTS) => {}
                _ => return Ok(attributes),
            }
            self.advance();
            self.skip_parenthesised()?;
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
        if self.eat(b'=') {
            self.advance();
        } else if !self.at(b'(') || !is_among(word, FUNCTION_KEYWORDS) {
            attributes.entries.push((word.to_owned(), None));
        }
        self.skip_parenthesised()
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
