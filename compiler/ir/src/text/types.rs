//! Types, with typed or opaque pointers.

use super::lexer::Token;
use super::names::{Forward, Spelling};
use super::parser::Parser;
use crate::error::{Result, invalid, unsupported};
use crate::{Float, Kind, Location, Space, Type};

impl<'a> Parser<'a> {
    pub(super) fn intern(&mut self, kind: Kind) -> Type {
        self.module.types.intern(kind)
    }

    pub(super) fn at_type(&self) -> bool {
        match self.token {
            Token::IntType | Token::Local | Token::Mark(b'<' | b'[' | b'{') => true,
            _ => {
                self.word() == "ptr"
                    || simple_type(self.word()).is_some()
                    || is_exotic_type(self.word())
            }
        }
    }

    pub(super) fn ty(&mut self) -> Result<Type> {
        let mut ty = if self.token == Token::IntType {
            self.base_type()?
        } else {
            self.nested(Self::base_type)?
        };
        let mut innermost = None;
        // Only a pointer to a function ends a chain of parameter lists, so at most one is open.
        let mut is_function = false;
        loop {
            if self.at(b'*') || self.word() == "addrspace" {
                let space = self.address_space()?;
                self.expect(b'*')?;
                self.pointee = Some((ty, *innermost.get_or_insert(ty)));
                ty = self.intern(Kind::Pointer(space));
                is_function = false;
            } else if !is_function && self.eat(b'(') {
                let mut variadic = false;
                let parameters = self.list(b')', |parser| {
                    variadic = parser.token == Token::Ellipsis && !parser.advance().is_empty();
                    if variadic {
                        Ok(None)
                    } else {
                        parser.nested(Self::ty).map(Some)
                    }
                })?;
                let parameters = parameters.into_iter().flatten().collect();
                ty = self.intern(Kind::Function {
                    result: ty,
                    parameters,
                    variadic,
                });
                is_function = true;
            } else {
                return Ok(ty);
            }
        }
    }

    fn base_type(&mut self) -> Result<Type> {
        let location = self.location();
        let token = self.token;
        let kind = match token {
            Token::IntType => match &self.advance()[1..] {
                "32" => return Ok(Type::I32),
                "64" => return Ok(Type::I64),
                digits => return self.module.integer_type(digits.parse().ok(), location),
            },
            Token::Local => {
                let name = self.name();
                return Ok(self.named_type(name, location).id);
            }
            Token::Mark(b'[') => {
                self.advance();
                let (length, element) = self.sequence(b']')?;
                Kind::Array(element, length)
            }
            Token::Mark(b'<') if self.peek() != Token::Mark(b'{') => {
                self.advance();
                let (length, element) = self.sequence(b'>')?;
                return self.module.vector_type(element, length, location);
            }
            Token::Mark(b'<' | b'{') => self.struct_body()?,
            _ if self.eat_word("ptr") => Kind::Pointer(self.address_space()?),
            _ if self.eat_word("target") => return self.target_type(location),
            _ if is_exotic_type(self.word()) => {
                return unsupported(location, format!("the type `{}`", self.word()));
            }
            _ => self.keyword(simple_type, "a type")?,
        };
        Ok(self.intern(kind))
    }

    /// The rest of `target("amdgcn.named.barrier", 0)`, the only such type that AMDGPU has.
    fn target_type(&mut self, location: Location) -> Result<Type> {
        self.expect(b'(')?;
        let name = self.string()?;
        if name != "amdgcn.named.barrier" {
            return unsupported(location, format!("the type `target({name:?})`"));
        }
        self.expect(b',')?;
        self.number::<u32>(Token::Integer)?;
        self.expect(b')')?;
        Ok(self.module.types.named_barrier())
    }

    fn sequence(&mut self, close: u8) -> Result<(u64, Type)> {
        let length = self.number(Token::Integer)?;
        self.expect_word("x")?;
        let element = self.ty()?;
        self.expect(close)?;
        Ok((length, element))
    }

    fn struct_body(&mut self) -> Result<Kind> {
        let packed = self.eat(b'<');
        self.expect(b'{')?;
        let fields = self.list(b'}', Self::ty)?;
        if packed {
            self.expect(b'>')?;
        }
        Ok(Kind::Struct { fields, packed })
    }

    /// An optional `addrspace(N)`.
    pub(super) fn address_space(&mut self) -> Result<Space> {
        let mut number = 0;
        if self.eat_word("addrspace") {
            self.expect(b'(')?;
            number = self.number(Token::Integer)?;
            self.expect(b')')?;
        }
        Ok(self.space_numbered(number))
    }

    pub(super) fn space_numbered(&self, number: u32) -> Space {
        self.first_spaces
            .get(number as usize)
            .copied()
            .unwrap_or(Space(number))
    }

    fn named_type(&mut self, name: Spelling<'a>, location: Location) -> &mut Forward<Type> {
        let declare = || Forward {
            id: self.module.types.declare_named(name.into()),
            undefined_at: Some(location),
        };
        self.types.entry(name).or_insert_with(declare)
    }

    /// `%name = type ...`
    pub(super) fn type_definition(&mut self) -> Result<()> {
        let location = self.location();
        let name = self.name();
        self.expect(b'=')?;
        self.expect_word("type")?;
        let is_struct = self.at(b'{')
            || self.at(b'<') && self.peek() == Token::Mark(b'{')
            || self.word() == "opaque";
        if !is_struct {
            let other_name = Forward {
                id: self.ty()?,
                undefined_at: None,
            };
            return match self.types.insert(name, other_name) {
                None => Ok(()),
                Some(_) => invalid(
                    location,
                    format!("%{name} is no struct, so it must be defined once, before its uses"),
                ),
            };
        }
        let entry = self.named_type(name, location);
        let ty = entry.id;
        if entry.undefined_at.take().is_none() {
            return invalid(location, format!("the type %{name} is defined twice"));
        }
        if !self.eat_word("opaque") {
            let body = self.struct_body()?;
            self.module.types.define_named(ty, body);
        }
        Ok(())
    }
}

fn simple_type(word: &str) -> Option<Kind> {
    Some(match word {
        "void" => Kind::Void,
        "half" => Kind::Float(Float::Half),
        "bfloat" => Kind::Float(Float::Brain),
        "float" => Kind::Float(Float::Single),
        "double" => Kind::Float(Float::Double),
        "label" => Kind::Other("label"),
        "metadata" => Kind::Other("metadata"),
        "token" => Kind::Other("token"),
        _ => return None,
    })
}

fn is_exotic_type(word: &str) -> bool {
    matches!(
        word,
        "fp128" | "x86_fp80" | "ppc_fp128" | "x86_mmx" | "x86_amx" | "target"
    )
}
