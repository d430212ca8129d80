//! The words of one line.

use std::borrow::Cow;

use wavekit_isa::syntax::{is_name_character, read_string};

use super::{Result, problem};

/// The line up to its comment, with block comments blanked so that everything keeps its place.
/// `open` is where a block comment began that has not ended yet.
pub fn without_comments<'t>(line: &'t str, start: usize, open: &mut Option<usize>) -> Cow<'t, str> {
    if open.is_none() && line.trim_start().starts_with('#') {
        return "".into();
    }
    if open.is_none() && !line.contains(['/', '"']) {
        return line.split(';').next().unwrap_or_default().into();
    }
    let mut code = String::new();
    let (mut in_string, mut rest) = (false, line);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        let mut is_comment = open.is_some();
        match first {
            '*' if is_comment && rest.starts_with("*/") => (*open, length) = (None, 2),
            _ if is_comment => {}
            '"' => in_string = !in_string,
            '\\' if in_string && rest[1..].starts_with(['"', '\\']) => length = 2,
            _ if in_string => {}
            '/' if rest.starts_with("/*") => (*open, length, is_comment) = (Some(start + code.len()), 2, true),
            _ if first == ';' || rest.starts_with("//") => break,
            _ => {}
        }
        code.push_str(if is_comment { &"    "[..length] } else { &rest[..length] });
        rest = &rest[length..];
    }
    code.into()
}

#[derive(Clone)]
pub struct Line<'t> {
    /// Never starts or ends with a space.
    rest: &'t str,
    /// The offset of its end in the file.
    end: usize,
}

impl<'t> Line<'t> {
    pub fn new(text: &'t str, start: usize) -> Line<'t> {
        Line { rest: text.trim(), end: start + text.trim_end().len() }
    }

    pub fn rest(&self) -> &'t str {
        self.rest
    }

    pub fn at(&self) -> usize {
        self.end - self.rest.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn take(&mut self, length: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'t str {
        self.take(self.rest.find(|character| !wanted(character)).unwrap_or(self.rest.len()))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.rest.starts_with(token) && !self.take(token.len()).is_empty()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { self.expected("the end of the line") }
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        problem(self.at(), format!("expected {what}"))
    }

    /// A word, a number, or any text in quotes.
    pub fn name(&mut self) -> Result<Cow<'t, str>> {
        self.name_of(is_name_character)
    }

    pub fn section_name(&mut self) -> Result<Cow<'t, str>> {
        self.name_of(|character| character != ',' && !character.is_whitespace())
    }

    fn name_of(&mut self, is_part: impl Fn(char) -> bool) -> Result<Cow<'t, str>> {
        let at = self.at();
        let name: Cow<str> = match self.rest.starts_with('"') {
            true => self.text()?.into(),
            false => self.take_while(is_part).into(),
        };
        if name.is_empty() || name.contains('\0') { problem(at, "expected a name") } else { Ok(name) }
    }

    pub fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.string()?).into_owned())
    }

    /// Bytes in quotes, with C's escapes.
    pub fn string(&mut self) -> Result<Vec<u8>> {
        let (bytes, length) = read_string(self.rest).or_else(|(at, message)| problem(self.at() + at, message))?;
        self.take(length);
        Ok(bytes)
    }
}
