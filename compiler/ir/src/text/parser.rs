//! Reads IR text as LLVM 6 to 22 print it.
//!
//! This checks the grammar and that each name is defined once and used at its type.
//! [`verify`](crate::verify) checks the rest.

use logos::{Lexer, Logos};
use rustc_hash::FxHashMap;

use super::lexer::{Token, unescape_text};
use super::names::{Forward, Scope, Spelling};
use crate::error::{LocatedError, Result, invalid};
use crate::{Attributes, Global, Location, Module, Node, Sources, Space, Type, limits};

/// Messages call the text `name`.
pub fn parse(name: &str, text: &str) -> std::result::Result<Module, Box<LocatedError>> {
    let mut parser = Parser::new(name, text);
    match parser.whole_text() {
        Ok(()) => Ok(parser.complete()),
        Err(error) => Err(parser.module.sources.locate(*error)),
    }
}

pub(super) struct Parser<'a> {
    pub lexer: Lexer<'a, Token>,
    pub token: Token,
    pub module: Module,
    /// What the text's address spaces 0 to 5 mean: LLVM 6 numbered them differently.
    pub first_spaces: [Space; 6],
    pub nesting: u32,
    pub skips_bodies: bool,
    /// See `Parameter::pointee`; set by the last typed pointer.
    pub pointee: Option<(Type, Type)>,
    pub types: FxHashMap<Spelling<'a>, Forward<Type>>,
    pub globals: FxHashMap<Spelling<'a>, Forward<Global>>,
    /// Each use of a global's address, to check its address space in the end.
    pub addresses: Vec<(Global, Type, Location)>,
    pub nodes: FxHashMap<u32, Forward<Node>>,
    pub groups: FxHashMap<u32, Attributes>,
    pub scope: Scope<'a>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(name: &str, text: &'a str) -> Self {
        let mut parser = Parser {
            lexer: Token::lexer(text),
            token: Token::End,
            module: Module::new(Sources::of_text(name, text)),
            first_spaces: [0, 1, 2, 3, 4, 5].map(Space),
            nesting: 0,
            skips_bodies: false,
            pointee: None,
            types: FxHashMap::default(),
            globals: FxHashMap::default(),
            addresses: Vec::new(),
            nodes: FxHashMap::default(),
            groups: FxHashMap::default(),
            scope: Scope::new(Type::VOID),
        };
        parser.advance();
        parser
    }

    fn whole_text(&mut self) -> Result<()> {
        if self.lexer.source().len() > limits::TEXT_BYTES {
            return invalid(
                Location::default(),
                format!(
                    "the file is larger than the limit of {} bytes",
                    limits::TEXT_BYTES
                ),
            );
        }
        if self.token == Token::End {
            return invalid(Location::default(), "the file is empty: it holds no IR");
        }
        while self.token != Token::End {
            self.top_level_entity()?;
        }
        self.check_names()
    }

    pub(super) fn text(&self) -> &'a str {
        self.lexer.slice()
    }

    pub(super) fn location(&self) -> Location {
        Location(self.lexer.span().start as u32)
    }

    /// Moves past the current token and returns its text.
    pub(super) fn advance(&mut self) -> &'a str {
        let text = self.text();
        self.token = self
            .lexer
            .next()
            .map_or(Token::End, |token| token.unwrap_or(Token::Stray));
        text
    }

    pub(super) fn peek(&self) -> Token {
        self.lexer
            .clone()
            .next()
            .and_then(|token| token.ok())
            .unwrap_or(Token::End)
    }

    #[cold]
    pub(super) fn expected<T>(&self, what: &str) -> Result<T> {
        if self.token == Token::End {
            let end = self.lexer.source().trim_end().len();
            return invalid(
                Location(end as u32),
                format!("expected {what}, but the file ends here; is it truncated?"),
            );
        }
        let found: String = self.text().chars().take(40).collect();
        invalid(self.location(), format!("expected {what}, found `{found}`"))
    }

    pub(super) fn take(&mut self, token: Token, what: &str) -> Result<&'a str> {
        if self.token == token {
            Ok(self.advance())
        } else {
            self.expected(what)
        }
    }

    pub(super) fn at(&self, mark: u8) -> bool {
        self.token == Token::Mark(mark)
    }

    pub(super) fn eat(&mut self, mark: u8) -> bool {
        self.at(mark) && !self.advance().is_empty()
    }

    pub(super) fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) {
            Ok(())
        } else {
            self.expected(&format!("`{}`", char::from(mark)))
        }
    }

    /// The current token if it is a word, else "".
    pub(super) fn word(&self) -> &'a str {
        if self.token == Token::Word {
            self.text()
        } else {
            ""
        }
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.word() == word && !self.advance().is_empty()
    }

    pub(super) fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) {
            Ok(())
        } else {
            self.expected(&format!("`{word}`"))
        }
    }

    pub(super) fn eat_keyword<T>(&mut self, lookup: fn(&str) -> Option<T>) -> Option<T> {
        let keyword = lookup(self.word())?;
        self.advance();
        Some(keyword)
    }

    pub(super) fn keyword<T>(&mut self, lookup: fn(&str) -> Option<T>, what: &str) -> Result<T> {
        self.eat_keyword(lookup)
            .map_or_else(|| self.expected(what), Ok)
    }

    /// An integer, or the number after `#` or `!`.
    pub(super) fn number<T: std::str::FromStr>(&mut self, token: Token) -> Result<T> {
        match self.text().trim_start_matches(['#', '!']).parse() {
            Ok(number) if self.token == token => {
                self.advance();
                Ok(number)
            }
            _ => self.expected("a number in range"),
        }
    }

    pub(super) fn string(&mut self) -> Result<String> {
        Ok(unescape_text(
            self.take(Token::String, "a quoted string")?
                .trim_matches('"'),
        ))
    }

    /// Takes a local, a global or a label.
    pub(super) fn name(&mut self) -> Spelling<'a> {
        let is_label = self.token == Token::Label;
        let text = self.advance();
        let text = if is_label {
            &text[..text.len() - 1]
        } else {
            &text[1..]
        };
        match text.as_bytes()[0] {
            b'"' => Spelling::Text(text.trim_matches('"')),
            b'0'..=b'9' => text.parse().map_or(Spelling::Text(text), Spelling::Number),
            _ => Spelling::Text(text),
        }
    }

    /// Reads items with commas between them, and the mark that closes the list.
    pub(super) fn list<T>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(b',') {
                return self.expected(&format!("`,` or `{}`", char::from(close)));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Passes over `( ... )`, if that comes next.
    pub(super) fn skip_parenthesised(&mut self) -> Result<()> {
        let mut depth = u32::from(self.eat(b'('));
        while depth > 0 {
            match self.token {
                Token::Mark(b'(') => depth += 1,
                Token::Mark(b')') => depth -= 1,
                Token::End => return self.expected("`)`"),
                _ => {}
            }
            self.advance();
        }
        Ok(())
    }

    /// Runs `parse` one level deeper, which keeps hostile nesting from overflowing the stack.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == limits::NESTING {
            return invalid(
                self.location(),
                format!("this is nested more than {} levels deep", limits::NESTING),
            );
        }
        self.nesting += 1;
        let result = parse(self);
        self.nesting -= 1;
        result
    }

    pub(super) fn show(&self, ty: Type) -> String {
        self.module.types.display(ty).to_string()
    }
}
