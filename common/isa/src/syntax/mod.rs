//! Names, numbers, strings and expressions, as both instructions and directives spell them.

mod cursor;
mod expression;
mod functions;
mod symbol;

use std::borrow::Cow;

pub use cursor::{Cursor, ParseError};
pub use expression::{Expression, Operator, Scope, Step};
pub use functions::{Function, predefined_constants};
pub use symbol::{SymbolKind, SymbolRef};

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '$')
}

/// Such a label may be defined many times.
pub fn is_numeric_label(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

/// The label in `1b` or `1f`, which stand for the nearest `1:` before and after.
pub fn numeric_label_in(reference: &str) -> Option<&str> {
    reference
        .strip_suffix(['b', 'f'])
        .filter(|label| is_numeric_label(label))
}

/// Up to 64 bits, in decimal or after `0x`, `0b` or `0`.
pub fn integer(word: &str) -> Option<i64> {
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', ..] => (word, 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix)
        .ok()
        .map(|value| value as i64)
}

/// A symbol's or section's name, in quotes if it needs them.
pub fn spell_name(name: &str) -> Cow<'_, str> {
    let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(is_name_character);
    if is_plain {
        name.into()
    } else {
        spell_string(name).into()
    }
}

pub fn spell_string(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n")
    )
}

/// The bytes of the string that opens `text`, with C's escapes, and how much of the text it takes.
/// An error has the offset of its cause.
pub fn read_string(text: &str) -> Result<(Vec<u8>, usize), (usize, &'static str)> {
    let mut rest = text
        .as_bytes()
        .strip_prefix(b"\"")
        .ok_or((0, "expected a string"))?;
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match rest {
            [] => return Err((0, "this string never ends")),
            [b'"', after @ ..] => return Ok((bytes, text.len() - after.len())),
            [b'\\', escape @ ..] => match unescape(escape) {
                Some((byte, length)) => (byte, length + 1),
                None => return Err((text.len() - rest.len(), "unknown escape")),
            },
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// The byte that the text after a backslash stands for, and how much text that takes.
fn unescape(text: &[u8]) -> Option<(u8, usize)> {
    let number = |skipped: usize, most: usize, radix: u32| {
        let digits: Vec<u32> = text[skipped..]
            .iter()
            .take(most)
            .map_while(|&digit| char::from(digit).to_digit(radix))
            .collect();
        let value = digits
            .iter()
            .copied()
            .reduce(|value, digit| value * radix + digit)?;
        Some((u8::try_from(value).ok()?, skipped + digits.len()))
    };
    match text.first()? {
        b'0'..=b'7' => number(0, 3, 8),
        b'x' | b'X' => number(1, 2, 16),
        letter => b"bfnrt\"\\"
            .iter()
            .position(|known| known == letter)
            .map(|index| (b"\x08\x0c\n\r\t\"\\"[index], 1)),
    }
}

pub(crate) fn nearest_half(value: f64) -> half::f16 {
    half::f16::from_f32(round_to_odd(value))
}

pub(crate) fn nearest_bfloat(value: f64) -> half::bf16 {
    half::bf16::from_f32(round_to_odd(value))
}

/// `f16::from_f64` rounds twice. An f32 whose last bit says whether anything was cut off keeps the
/// second rounding right.
fn round_to_odd(value: f64) -> f32 {
    const CUT: u64 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1;
    let sticky = if value.to_bits() & CUT == 0 {
        0
    } else {
        CUT + 1
    };
    f64::from_bits(value.to_bits() & !CUT | sticky) as f32
}
