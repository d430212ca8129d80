//! Splits preprocessed C++ into tokens, as finely as finding a launch needs.

use std::ops::Range;

pub struct Token<'a> {
    pub text: &'a [u8],
    pub start: usize,
    /// From 1, in the text itself rather than by its line markers.
    pub line: usize,
}

/// Every other punctuator is taken a character at a time. So `>>` is two tokens, as a template's
/// arguments need.
const LONG_PUNCTUATORS: [&str; 6] = ["<<<", "<<", "<=", "::", "->", "..."];

const RAW_PREFIXES: [&str; 5] = ["R", "LR", "uR", "UR", "u8R"];

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    /// An identifier or a keyword.
    pub fn is_word(&self) -> bool {
        is_word_byte(self.text[0]) && !self.text[0].is_ascii_digit() && !self.text.ends_with(b"\"")
    }

    fn is_directive(&self) -> bool {
        self.text[0] == b'#'
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// Line markers and pragmas are left out. Text that is not C++ gives some tokens or other.
pub fn tokens(text: &[u8]) -> Vec<Token<'_>> {
    let mut tokens = tokens_and_directives(text);
    tokens.retain(|token| !token.is_directive());
    tokens
}

/// Each is one token, to the end of its line.
pub fn directives(text: &[u8]) -> impl Iterator<Item = Token<'_>> {
    tokens_and_directives(text)
        .into_iter()
        .filter(Token::is_directive)
}

/// The names and numbers of a directive, also those in its strings.
pub fn words(directive: &[u8]) -> impl Iterator<Item = &[u8]> {
    directive
        .split(|&byte| !is_word_byte(byte))
        .filter(|word| !word.is_empty())
}

fn tokens_and_directives(text: &[u8]) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    let mut line = 1;
    while let rest @ [first, ..] = &text[start..] {
        let (length, is_token) = match rest {
            _ if first.is_ascii_whitespace() => (1, false),
            [b'#', ..] | [b'/', b'/', ..] => (
                memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                *first == b'#',
            ),
            [b'/', b'*', inside @ ..] => (2 + length_through(inside, b"*/"), false),
            [b'"' | b'\'', ..] => (literal_length(rest), true),
            _ if first.is_ascii_digit() => (number_length(rest), true),
            _ if is_word_byte(*first) => (word_length(rest), true),
            _ => {
                let long = LONG_PUNCTUATORS
                    .iter()
                    .find(|long| rest.starts_with(long.as_bytes()));
                (long.map_or(1, |long| long.len()), true)
            }
        };
        let text = &rest[..length];
        if is_token {
            tokens.push(Token { text, start, line });
        }
        line += text.iter().filter(|&&byte| byte == b'\n').count();
        start += length;
    }
    tokens
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// Up to the end of the first `end`, or else of the text.
fn length_through(text: &[u8], end: &[u8]) -> usize {
    memchr::memmem::find(text, end).map_or(text.len(), |found| found + end.len())
}

fn literal_length(text: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = text.get(length) {
        length += if byte == b'\\' { 2 } else { 1 };
        if byte == text[0] || byte == b'\n' {
            break;
        }
    }
    length.min(text.len())
}

/// A quote in a number only groups its digits.
fn number_length(text: &[u8]) -> usize {
    let is_part = |&&byte: &&u8| is_word_byte(byte) || matches!(byte, b'.' | b'\'');
    text.iter().take_while(is_part).count()
}

/// With the raw string that it begins, if it does.
fn word_length(text: &[u8]) -> usize {
    const LONGEST_DELIMITER: usize = 16;
    let length = text.iter().take_while(|&&byte| is_word_byte(byte)).count();
    let (word, rest) = text.split_at(length);
    if RAW_PREFIXES.iter().any(|prefix| word == prefix.as_bytes())
        && let [b'"', inside @ ..] = rest
        && let Some(open) = inside
            .iter()
            .take(LONGEST_DELIMITER + 1)
            .position(|&byte| byte == b'(')
    {
        let end = [b")", &inside[..open], b"\""].concat();
        return length + 1 + length_through(inside, &end);
    }
    length
}
