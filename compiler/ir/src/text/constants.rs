//! Operands and constants.

use smallvec::{SmallVec, smallvec};

use super::floats::float_bits;
use super::lexer::{Token, unescape};
use super::parser::Parser;
use crate::error::{Result, invalid, unsupported};
use crate::{Constant, ConstantKind, Kind, Type, Value};

impl Parser<'_> {
    pub(super) fn typed_value(&mut self) -> Result<(Type, Value)> {
        let ty = self.ty()?;
        Ok((ty, self.value(ty)?))
    }

    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        // Operands within a constant expression are constants too.
        if self.token == Token::Local && self.nesting == 0 {
            return self.use_local(ty).map(Value::Local);
        }
        self.constant(ty).map(Value::Constant)
    }

    pub(super) fn typed_constant(&mut self) -> Result<Constant> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Result<Constant> {
        let location = self.location();
        let kind = match (self.token, self.module.types.kind(ty)) {
            (Token::Integer, &Kind::Int(bits)) => {
                let words = integer_words(self.advance(), bits);
                if let [word] = words[..] {
                    return Ok(self.module.scalar(ty, word));
                }
                ConstantKind::Bits(words)
            }
            (Token::Float, &Kind::Float(float)) => {
                let Some(bits) = float_bits(self.advance(), float) else {
                    return invalid(
                        location,
                        format!("this number is not exactly a `{}`", self.show(ty)),
                    );
                };
                return Ok(self.module.scalar(ty, bits));
            }
            (Token::Global, Kind::Pointer(_)) => {
                let global = self.use_global();
                self.addresses.push((global, ty, location));
                ConstantKind::Address(global)
            }
            (Token::Bytes, &Kind::Array(Type::I8, length)) => {
                let bytes = unescape(self.advance()[1..].trim_matches('"'));
                if bytes.len() as u64 != length {
                    return invalid(
                        location,
                        format!(
                            "the string has {} bytes, but its type has {length}",
                            bytes.len()
                        ),
                    );
                }
                ConstantKind::Bytes(bytes)
            }
            (Token::Mark(b'['), Kind::Array(..)) => self.members(ty, b"[", b"]")?,
            (Token::Mark(b'<'), Kind::Vector(..)) => self.members(ty, b"<", b">")?,
            (Token::Mark(b'<'), Kind::Struct { packed: true, .. }) => {
                self.members(ty, b"<{", b"}>")?
            }
            (Token::Mark(b'{'), Kind::Struct { packed: false, .. }) => {
                self.members(ty, b"{", b"}")?
            }
            (Token::Word, _) => return self.nested(|parser| parser.named_constant(ty)),
            _ => return self.expected(&format!("a value of type `{}`", self.show(ty))),
        };
        Ok(self.module.add_constant(ty, kind))
    }

    fn named_constant(&mut self, ty: Type) -> Result<Constant> {
        let location = self.location();
        let kind = match (self.word(), self.module.types.kind(ty)) {
            ("true" | "false", Kind::Int(1)) => {
                let is_true = self.advance() == "true";
                return Ok(self.module.scalar(ty, is_true.into()));
            }
            ("null", Kind::Pointer(_)) | ("zeroinitializer", _) | ("none", Kind::Other(_)) => {
                self.advance();
                ConstantKind::Zero
            }
            ("undef" | "poison", _) => {
                self.advance();
                ConstantKind::Undefined
            }
            ("splat", &Kind::Vector(element, length)) => {
                self.advance();
                self.expect(b'(')?;
                let member = self.member(Some(element))?;
                self.expect(b')')?;
                ConstantKind::Aggregate(vec![member; length as usize])
            }
            (word @ ("blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth"), _) => {
                return unsupported(location, format!("`{word}`"));
            }
            _ => {
                let Some(expression) = self.pure_operation(true)? else {
                    return self.expected(&format!("a value of type `{}`", self.show(ty)));
                };
                if expression.ty != ty {
                    return self
                        .module
                        .mismatch(location, "the expression", expression.ty, ty);
                }
                ConstantKind::Expression(Box::new(expression))
            }
        };
        Ok(self.module.add_constant(ty, kind))
    }

    fn members(&mut self, ty: Type, open: &[u8], close: &[u8]) -> Result<ConstantKind> {
        let location = self.location();
        open.iter().try_for_each(|&mark| self.expect(mark))?;
        let mut index = 0;
        let members = self.list(close[0], |parser| {
            index += 1;
            parser.nested(|parser| parser.member(parser.module.types.member(ty, index - 1)))
        })?;
        close[1..].iter().try_for_each(|&mark| self.expect(mark))?;
        let wanted = self.module.types.member_count(ty);
        if index != wanted {
            return invalid(
                location,
                format!(
                    "`{}` has {wanted} members, but {index} are given",
                    self.show(ty)
                ),
            );
        }
        Ok(ConstantKind::Aggregate(members))
    }

    fn member(&mut self, wanted: Option<Type>) -> Result<Constant> {
        let location = self.location();
        let ty = self.ty()?;
        match wanted {
            Some(wanted) if wanted != ty => {
                self.module.mismatch(location, "this member", ty, wanted)
            }
            _ => self.constant(ty),
        }
    }
}

/// An integer literal in two's complement, cut to `bits` as LLVM does.
fn integer_words(text: &str, bits: u32) -> SmallVec<[u64; 1]> {
    let (digits, radix) = text
        .split_once("0x")
        .map_or((text.trim_start_matches('-'), 10), |(_, hex)| (hex, 16));
    let mut words: SmallVec<[u64; 1]> = smallvec![0; bits.div_ceil(64) as usize];
    for digit in digits.chars().filter_map(|digit| digit.to_digit(radix)) {
        let mut carry = u64::from(digit);
        for word in &mut words {
            (*word, carry) = word.carrying_mul(radix.into(), carry);
        }
    }
    if text.starts_with('-') {
        let mut carry = true;
        for word in &mut words {
            (*word, carry) = (!*word).overflowing_add(carry.into());
        }
    }
    words[(bits as usize - 1) / 64] &= u64::MAX >> (bits.wrapping_neg() % 64);
    words
}
