//! Words, numbers and expressions.

use super::{ParseError, SymbolKind, SymbolRef};
use crate::syntax;
use std::ops::RangeInclusive;

/// Deeper nesting than anyone writes, and shallow enough for the stack.
const MAX_DEPTH: u32 = 100;

pub(super) enum Value {
    Integer(i64),
    Float(f64),
    Symbol(SymbolRef),
}

pub(super) struct Cursor<'a> {
    text: &'a str,
    /// Always at the start of a token, or at the end.
    pub position: usize,
    constants: &'a dyn Fn(&str) -> Option<i64>,
    depth: u32,
}

/// Binary operators with their precedence, which is GNU as's and not C's.
const OPERATORS: [(&str, u8); 10] =
    [("*", 3), ("/", 3), ("%", 3), ("<<", 3), (">>", 3), ("&", 2), ("|", 2), ("^", 2), ("+", 1), ("-", 1)];

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, constants: &'a dyn Fn(&str) -> Option<i64>) -> Self {
        let mut cursor = Cursor { text, position: 0, constants, depth: 0 };
        cursor.advance(0);
        cursor
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    pub fn at_end(&self) -> bool {
        self.rest().is_empty()
    }

    /// Steps over `bytes`, then over space and comments.
    pub fn advance(&mut self, bytes: usize) {
        let mut rest = self.rest()[bytes..].trim_start();
        while let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            rest = after.trim_start();
        }
        let is_comment = rest.starts_with(';') || rest.starts_with("//");
        self.position = self.text.len() - if is_comment { 0 } else { rest.len() };
    }

    pub fn error_at(&self, position: usize, message: impl Into<String>) -> ParseError {
        ParseError { column: self.text[..position].chars().count() + 1, message: message.into() }
    }

    pub fn expected(&self, what: &str) -> ParseError {
        let found = match (self.peek_name(), self.rest().chars().next()) {
            (_, None) => "the end of the line".to_owned(),
            ("", Some(c)) => format!("`{}`", c.escape_debug()),
            (name, _) => format!("`{name}`"),
        };
        self.error_at(self.position, format!("expected {what}, found {found}"))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<(), ParseError> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn peek_name(&self) -> &'a str {
        let rest = self.rest();
        &rest[..rest.find(|c| !syntax::is_name_character(c)).unwrap_or(rest.len())]
    }

    pub fn name(&mut self) -> &'a str {
        let name = self.peek_name();
        self.advance(name.len());
        name
    }

    /// Takes `name(`.
    pub fn eat_call(&mut self, name: &str) -> bool {
        let start = self.position;
        let found = self.name() == name && self.eat("(");
        if !found {
            self.position = start;
        }
        found
    }

    /// Takes one of `names`, if it is next.
    pub fn eat_named<T: Copy>(&mut self, names: &[(&str, T)]) -> Option<T> {
        let &(name, value) = names.iter().find(|named| named.0 == self.peek_name())?;
        self.advance(name.len());
        Some(value)
    }

    pub fn named<T: Copy>(&mut self, names: &[(&str, T)]) -> Result<T, ParseError> {
        let list = || names.iter().map(|named| named.0).collect::<Vec<_>>().join(", ");
        self.eat_named(names).ok_or_else(|| self.expected(&format!("one of {}", list())))
    }

    pub fn quoted(&mut self) -> Result<String, ParseError> {
        let (bytes, length) =
            syntax::read_string(self.rest()).map_err(|(at, message)| self.error_at(self.position + at, message))?;
        self.advance(length);
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn integer(&mut self, range: RangeInclusive<i64>) -> Result<i64, ParseError> {
        let start = self.position;
        match self.expression()? {
            Value::Integer(value) if range.contains(&value) => Ok(value),
            Value::Symbol(symbol) => Err(self.error_at(start, format!("`{}` is not a known constant", symbol.name))),
            _ => Err(self.error_at(start, format!("expected an integer from {} to {}", range.start(), range.end()))),
        }
    }

    pub fn expression(&mut self) -> Result<Value, ParseError> {
        self.binary(1)
    }

    fn binary(&mut self, least_precedence: u8) -> Result<Value, ParseError> {
        let mut left = self.unary()?;
        while let Some(&(operator, precedence)) = OPERATORS.iter().find(|entry| self.rest().starts_with(entry.0))
            && precedence >= least_precedence
        {
            let position = self.position;
            self.advance(operator.len());
            let right = self.binary(precedence + 1)?;
            left = apply(operator, left, right).map_err(|message| self.error_at(position, message))?;
        }
        Ok(left)
    }

    pub fn unary(&mut self) -> Result<Value, ParseError> {
        if self.depth == MAX_DEPTH {
            return Err(self.error_at(self.position, format!("an expression may be nested {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let start = self.position;
        let value = if self.eat("(") {
            let value = self.expression()?;
            self.expect(")")?;
            value
        } else if let Some(operator) = ["-", "~", "+"].into_iter().find(|operator| self.eat(operator)) {
            match (operator, self.unary()?) {
                ("+", value) => value,
                ("-", Value::Integer(value)) => Value::Integer(value.wrapping_neg()),
                ("-", Value::Float(value)) => Value::Float(-value),
                ("~", Value::Integer(value)) => Value::Integer(!value),
                _ => return Err(self.error_at(start, format!("`{operator}` needs an integer"))),
            }
        } else {
            self.primary()?
        };
        self.depth -= 1;
        Ok(value)
    }

    fn primary(&mut self) -> Result<Value, ParseError> {
        let word = self.peek_name();
        let is_number = word.strip_prefix('.').unwrap_or(word).starts_with(|first: char| first.is_ascii_digit());
        if is_number && syntax::numeric_label_in(word).is_none() {
            return self.number();
        }
        let name = match word {
            "" if self.rest().starts_with('"') => self.quoted()?,
            "" => return Err(self.expected("an operand")),
            _ => self.name().to_owned(),
        };
        if !self.rest().starts_with('@')
            && let Some(value) = (self.constants)(&name)
        {
            return Ok(Value::Integer(value));
        }
        let mut kind = SymbolKind::Plain;
        if self.rest().starts_with('@') {
            let rest = self.rest();
            let found = SymbolKind::SUFFIXES.iter().find(|suffix| rest.starts_with(suffix.0));
            let &(suffix, named) =
                found.ok_or_else(|| self.expected("@abs32, @rel32 or @gotpcrel32, then @lo or @hi"))?;
            self.advance(suffix.len());
            kind = named;
        }
        Ok(Value::Symbol(SymbolRef { name, kind, addend: 0 }))
    }

    fn number(&mut self) -> Result<Value, ParseError> {
        let (start, rest) = (self.position, self.rest());
        let mut word = self.peek_name();
        let is_hexadecimal = word.starts_with("0x") || word.starts_with("0X");
        let value = if !is_hexadecimal && word.contains(['.', 'e', 'E']) {
            if word.ends_with(['e', 'E']) && rest[word.len()..].starts_with(['+', '-']) {
                word = &rest[..word.len() + 1 + rest[word.len() + 1..].bytes().take_while(u8::is_ascii_digit).count()];
            }
            word.parse().ok().map(Value::Float)
        } else {
            syntax::integer(word).map(Value::Integer)
        };
        self.advance(word.len());
        value.ok_or_else(|| self.error_at(start, format!("`{word}` is not a number that fits in 64 bits")))
    }
}

fn apply(operator: &str, left: Value, right: Value) -> Result<Value, String> {
    let (left, right) = match (operator, left, right) {
        (_, Value::Integer(left), Value::Integer(right)) => (left, right),
        ("+", Value::Symbol(symbol), Value::Integer(more)) | ("+", Value::Integer(more), Value::Symbol(symbol)) => {
            return Ok(Value::Symbol(SymbolRef { addend: symbol.addend.wrapping_add(more), ..symbol }));
        }
        ("-", Value::Symbol(symbol), Value::Integer(less)) => {
            return Ok(Value::Symbol(SymbolRef { addend: symbol.addend.wrapping_sub(less), ..symbol }));
        }
        (_, Value::Symbol(symbol), _) | (_, _, Value::Symbol(symbol)) => {
            return Err(format!("`{}` is not a known constant, so only a number can be added to it", symbol.name));
        }
        _ => return Err(format!("`{operator}` needs integers")),
    };
    let shift = u32::try_from(right).unwrap_or(u32::MAX);
    Ok(Value::Integer(match operator {
        "/" | "%" if right == 0 => return Err("division by zero".to_owned()),
        "*" => left.wrapping_mul(right),
        "/" => left.wrapping_div(right),
        "%" => left.wrapping_rem(right),
        "<<" => left.unbounded_shl(shift),
        ">>" => (left as u64).unbounded_shr(shift) as i64,
        "&" => left & right,
        "|" => left | right,
        "^" => left ^ right,
        "+" => left.wrapping_add(right),
        _ => left.wrapping_sub(right),
    }))
}
