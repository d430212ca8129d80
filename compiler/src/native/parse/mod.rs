//! Reads IR text as LLVM 6 to 22 print it.
//!
//! This checks the grammar and that each name is defined once and used at its type. `ir::verify` checks the rest.

mod attributes;
mod constants;
mod function;
mod globals;
mod instructions;
mod lexer;
mod library;
mod metadata;
mod outline;
mod types;

use logos::{Lexer, Logos};
use rustc_hash::FxHashMap;

use self::lexer::{Token, unescape_text};
pub(crate) use self::library::link_library;
pub(crate) use self::outline::outline;
use crate::native::ir::{Attributes, Constant, Global, Module, Name, Node, Space, Type};
use crate::native::limits;
use crate::native::problem::{Result, invalid};

pub(crate) fn parse(text: &str) -> Result<Module<'_>> {
    if text.len() > limits::TEXT_BYTES {
        return invalid(0, format!("the file is larger than the limit of {} bytes", limits::TEXT_BYTES));
    }
    parse_into(Module::new(), text, None)
}

/// Adds what `text` defines to `module`, under names of its own. `place` stands for every offset in a library's text.
pub(crate) fn parse_into<'a>(module: Module<'a>, text: &'a str, place: Option<u32>) -> Result<Module<'a>> {
    let mut parser = Parser::new(module, text, place);
    if parser.token == Token::End {
        return invalid(0, "the file is empty: it holds no IR");
    }
    while parser.token != Token::End {
        parser.top_level_entity()?;
    }
    parser.finish()
}

/// Something that may be used before it is defined.
#[derive(Clone, Copy)]
struct Forward<T> {
    id: T,
    /// Where it was first used, until it is defined.
    undefined_at: Option<u32>,
}

/// Fails at the first use of a name that was never defined.
fn check_defined<K: std::fmt::Display, T>(names: &FxHashMap<K, Forward<T>>, what: &str) -> Result<()> {
    let uses = names.iter().filter_map(|(name, entry)| Some((entry.undefined_at?, name)));
    match uses.min_by_key(|&(offset, _)| offset) {
        Some((offset, name)) => invalid(offset, format!("{what}{name} is used but never defined")),
        None => Ok(()),
    }
}

struct Parser<'a> {
    lexer: Lexer<'a, Token>,
    token: Token,
    module: Module<'a>,
    place: Option<u32>,
    /// What the text's address spaces 0 to 5 mean: LLVM 6 numbered them differently.
    first_spaces: [Space; 6],
    nesting: u32,
    skips_bodies: bool,
    /// See `Parameter::pointee`; set by the last typed pointer.
    pointee: Option<(Type, Type)>,
    types: FxHashMap<Name<'a>, Forward<Type>>,
    globals: FxHashMap<Name<'a>, Forward<Global>>,
    /// Each use of a global's address, to check its address space in the end.
    addresses: Vec<(Global, Type, u32)>,
    nodes: FxHashMap<u32, Forward<Node>>,
    scalars: FxHashMap<(Type, u64), Constant>,
    groups: FxHashMap<u32, Attributes>,
    scope: function::Scope<'a>,
}

impl<'a> Parser<'a> {
    fn new(module: Module<'a>, text: &'a str, place: Option<u32>) -> Self {
        let mut parser = Parser {
            lexer: Token::lexer(text),
            token: Token::End,
            module,
            place,
            first_spaces: [0, 1, 2, 3, 4, 5].map(Space),
            nesting: 0,
            skips_bodies: false,
            pointee: None,
            types: FxHashMap::default(),
            globals: FxHashMap::default(),
            addresses: Vec::new(),
            nodes: FxHashMap::default(),
            scalars: FxHashMap::default(),
            groups: FxHashMap::default(),
            scope: function::Scope::default(),
        };
        parser.advance();
        parser
    }

    fn text(&self) -> &'a str {
        self.lexer.slice()
    }

    fn offset(&self) -> u32 {
        self.place.unwrap_or(self.lexer.span().start as u32)
    }

    /// Moves past the current token and returns its text.
    fn advance(&mut self) -> &'a str {
        let text = self.text();
        self.token = self.lexer.next().map_or(Token::End, |token| token.unwrap_or(Token::Stray));
        text
    }

    fn peek(&self) -> Token {
        self.lexer.clone().next().and_then(|token| token.ok()).unwrap_or(Token::End)
    }

    #[cold]
    fn expected<T>(&self, what: &str) -> Result<T> {
        if self.token == Token::End {
            let end = self.lexer.source().trim_end().len();
            return invalid(end as u32, format!("expected {what}, but the file ends here; is it truncated?"));
        }
        let found: String = self.text().chars().take(40).collect();
        invalid(self.offset(), format!("expected {what}, found `{found}`"))
    }

    fn take(&mut self, token: Token, what: &str) -> Result<&'a str> {
        if self.token == token { Ok(self.advance()) } else { self.expected(what) }
    }

    fn at(&self, mark: u8) -> bool {
        self.token == Token::Mark(mark)
    }

    fn eat(&mut self, mark: u8) -> bool {
        self.at(mark) && !self.advance().is_empty()
    }

    fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { self.expected(&format!("`{}`", char::from(mark))) }
    }

    /// The current token if it is a word, else "".
    fn word(&self) -> &'a str {
        if self.token == Token::Word { self.text() } else { "" }
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.word() == word && !self.advance().is_empty()
    }

    fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    fn eat_keyword<T>(&mut self, lookup: fn(&str) -> Option<T>) -> Option<T> {
        let keyword = lookup(self.word())?;
        self.advance();
        Some(keyword)
    }

    fn keyword<T>(&mut self, lookup: fn(&str) -> Option<T>, what: &str) -> Result<T> {
        self.eat_keyword(lookup).map_or_else(|| self.expected(what), Ok)
    }

    /// An integer, or the number after `#` or `!`.
    fn number<T: std::str::FromStr>(&mut self, token: Token) -> Result<T> {
        match self.text().trim_start_matches(['#', '!']).parse() {
            Ok(number) if self.token == token => {
                self.advance();
                Ok(number)
            }
            _ => self.expected("a number in range"),
        }
    }

    fn string(&mut self) -> Result<String> {
        Ok(unescape_text(self.take(Token::String, "a quoted string")?.trim_matches('"')))
    }

    /// Takes a local, a global or a label.
    fn name(&mut self) -> Name<'a> {
        let is_label = self.token == Token::Label;
        let text = self.advance();
        let text = if is_label { &text[..text.len() - 1] } else { &text[1..] };
        match text.as_bytes()[0] {
            b'"' => Name::Text(text.trim_matches('"')),
            b'0'..=b'9' => text.parse().map_or(Name::Text(text), Name::Number),
            _ => Name::Text(text),
        }
    }

    /// Reads items with commas between them, and the mark that closes the list.
    fn list<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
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
    fn skip_parenthesised(&mut self) -> Result<()> {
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
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == limits::NESTING {
            return invalid(self.offset(), format!("this is nested more than {} levels deep", limits::NESTING));
        }
        self.nesting += 1;
        let result = parse(self);
        self.nesting -= 1;
        result
    }

    fn show(&self, ty: Type) -> String {
        self.module.types.display(ty).to_string()
    }
}
