//! The words of one line of assembly, from which the comments have been removed.

use std::borrow::Cow;

use super::{is_name_character, read_string};

/// What is wrong with some assembly, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ParseError {
    /// In bytes, from the start of the whole text.
    pub offset: usize,
    pub message: String,
}

impl ParseError {
    pub fn new(offset: usize, message: impl Into<String>) -> ParseError {
        ParseError {
            offset,
            message: message.into(),
        }
    }
}

/// A place in a line. To look ahead, copy it.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    /// Never starts with a space.
    rest: &'a str,
    /// The offset of the line's end in the whole text.
    end: usize,
}

impl<'a> Cursor<'a> {
    /// At the first word of a line that lies `offset` bytes into the whole text.
    pub fn new(line: &'a str, offset: usize) -> Self {
        Cursor {
            rest: line.trim(),
            end: offset + line.trim_end().len(),
        }
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    /// The offset in the whole text.
    pub fn at(&self) -> usize {
        self.end - self.rest.len()
    }

    pub fn at_end(&self) -> bool {
        self.rest.is_empty()
    }

    /// Takes so many bytes, and steps over the space after them.
    pub fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    pub fn take_rest(&mut self) -> &'a str {
        self.take(self.rest.len())
    }

    pub fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(
            self.rest
                .find(|character| !is_wanted(character))
                .unwrap_or(self.rest.len()),
        )
    }

    pub fn expected(&self, what: &str) -> ParseError {
        let found = match (self.peek_word(), self.rest().chars().next()) {
            (_, None) => "the end of the line".to_owned(),
            ("", Some(c)) => format!("`{}`", c.escape_debug()),
            (name, _) => format!("`{name}`"),
        };
        ParseError::new(self.at(), format!("expected {what}, found {found}"))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.rest.starts_with(token);
        if is_next {
            self.take(token.len());
        }
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Result<(), ParseError> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{token}`")))
        }
    }

    pub fn expect_end(&self) -> Result<(), ParseError> {
        if self.at_end() {
            Ok(())
        } else {
            Err(self.expected("the end of the line"))
        }
    }

    pub fn peek_word(&self) -> &'a str {
        let mut ahead = *self;
        ahead.word()
    }

    /// A run of the characters that a name can have without quotes. It may be empty.
    pub fn word(&mut self) -> &'a str {
        self.take_while(is_name_character)
    }

    /// A word, or any text in quotes.
    pub fn name(&mut self) -> Result<Cow<'a, str>, ParseError> {
        self.name_of(is_name_character)
    }

    /// Like [`Cursor::name`], with other characters allowed outside quotes.
    pub fn name_of(&mut self, is_part: impl Fn(char) -> bool) -> Result<Cow<'a, str>, ParseError> {
        let start = *self;
        let name: Cow<str> = if self.rest.starts_with('"') {
            self.quoted()?.into()
        } else {
            self.take_while(is_part).into()
        };
        if name.is_empty() || name.contains('\0') {
            Err(start.expected("a name"))
        } else {
            Ok(name)
        }
    }

    /// Takes `name(`.
    pub fn eat_call(&mut self, name: &str) -> bool {
        let mut ahead = *self;
        let is_next = ahead.word() == name && ahead.eat("(");
        if is_next {
            *self = ahead;
        }
        is_next
    }

    /// The name before `(`, if those are next.
    pub fn peek_call(&self) -> Option<&'a str> {
        let mut ahead = *self;
        let name = ahead.word();
        ahead.eat("(").then_some(name)
    }

    /// Takes one of `names`, if it is next.
    pub fn eat_named<T: Copy>(&mut self, names: &[(&str, T)]) -> Option<T> {
        let &(name, value) = names.iter().find(|named| named.0 == self.peek_word())?;
        self.take(name.len());
        Some(value)
    }

    pub fn named<T: Copy>(&mut self, names: &[(&str, T)]) -> Result<T, ParseError> {
        let list = || {
            names
                .iter()
                .map(|named| named.0)
                .collect::<Vec<_>>()
                .join(", ")
        };
        self.eat_named(names)
            .ok_or_else(|| self.expected(&format!("one of {}", list())))
    }

    /// Bytes in quotes, with C's escapes.
    pub fn string(&mut self) -> Result<Vec<u8>, ParseError> {
        let (bytes, length) = read_string(self.rest)
            .map_err(|(offset, message)| ParseError::new(self.at() + offset, message))?;
        self.take(length);
        Ok(bytes)
    }

    /// Such a string, as text.
    pub fn quoted(&mut self) -> Result<String, ParseError> {
        Ok(String::from_utf8_lossy(&self.string()?).into_owned())
    }
}
