//! The tokens of LLVM IR text.

use logos::Logos;

#[derive(Logos, Clone, Copy, PartialEq, Eq, Debug)]
#[logos(skip r"[ \t\r\n\x0c\u{feff}]+")]
#[logos(skip(r";[^\r\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub(super) enum Token {
    #[regex(r"[a-zA-Z_][a-zA-Z0-9_.]*")]
    Word,
    #[regex(r"i[0-9]+", priority = 10)]
    IntType,
    #[regex(r#"%([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Local,
    #[regex(r#"@([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Global,
    #[regex(r#"\$([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Comdat,
    #[regex(r#"([-a-zA-Z$._0-9]+|"[^"]*"):"#)]
    Label,
    #[regex(r"![-a-zA-Z$._][-a-zA-Z$._0-9\\]*")]
    MetadataName,
    #[regex(r"![0-9]+")]
    MetadataNumber,
    #[regex(r"#[0-9]+")]
    AttributeGroup,
    #[regex(r"#dbg_[a-z_]+")]
    DebugRecord,
    #[regex(r"\^[0-9]+")]
    Summary,
    #[regex(r"-?[0-9]+")]
    #[regex(r"[us]0x[0-9a-fA-F]+", priority = 10)]
    Integer,
    #[regex(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")]
    #[regex(r"0x[HRKLM]?[0-9a-fA-F]+")]
    #[regex(r"f0x[0-9a-fA-F]+", priority = 10)]
    #[regex(r"[-+]?0x[0-9a-fA-F]+\.[0-9a-fA-F]*[pP][-+]?[0-9]+")]
    #[regex(r"[-+](inf|qnan|s?nan\(0x[0-9a-fA-F]+\))")]
    Float,
    #[regex(r#""[^"]*""#)]
    String,
    #[regex(r#"c"[^"]*""#)]
    Bytes,
    #[token("...")]
    Ellipsis,
    #[regex(r"[=,*!|:(){}\[\]<>]", |lexer| lexer.slice().as_bytes()[0])]
    Mark(u8),
    /// Text that is no token.
    Stray,
    End,
}

/// The bytes that a quoted string stands for: `\\` and `\XX` are its only escapes.
pub(super) fn unescape(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let [first, ..] = rest {
        let digit = |index: usize| char::from(*rest.get(index)?).to_digit(16);
        let (byte, length) = match rest {
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', ..] => digit(1)
                .zip(digit(2))
                .map_or((b'\\', 1), |(high, low)| ((high * 16 + low) as u8, 3)),
            _ => (*first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}

pub(super) fn unescape_text(text: &str) -> String {
    String::from_utf8_lossy(&unescape(text)).into_owned()
}
