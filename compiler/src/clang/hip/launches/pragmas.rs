//! Gives pragmas their macros again in preprocessed text.
//!
//! The preprocessor leaves `#pragma unroll N` as it is, for the compiler to expand. So it is asked to
//! keep the definitions too. Left in place they would expand the other text a second time, so each
//! pragma gets those that it may need, for its own line alone.

use std::collections::{BTreeMap, BTreeSet};

use super::tokens::{directives, words};

/// Makes the preprocessor write each `#define` and `#undef`.
pub const KEEP_DEFINITIONS: &str = "-dD";

/// The line that defines each, by its name.
type Macros<'a> = BTreeMap<&'a [u8], &'a [u8]>;

pub fn with_their_macros(text: &[u8]) -> Vec<u8> {
    let mut macros = Macros::new();
    // The line of the text after the latest line marker, and the number that it gave that line.
    let mut marker = (1, 1);
    let mut result = Vec::with_capacity(text.len());
    let mut copied = 0;
    for directive in directives(text) {
        result.extend(&text[copied..directive.start]);
        copied = directive.range().end;
        let mut words = words(directive.text);
        match (words.next().unwrap_or_default(), words.next()) {
            (b"define", Some(name)) => _ = macros.insert(name, directive.text),
            (b"undef", Some(name)) => _ = macros.remove(name),
            (b"pragma", _) => {
                let line = marker.1 + (directive.line - marker.0);
                write_pragma(&mut result, directive.text, line, &macros);
            }
            (first, _) => {
                if let Ok(number) = String::from_utf8_lossy(first).parse() {
                    marker = (directive.line + 1, number);
                }
                result.extend(directive.text);
            }
        }
    }
    result.extend(&text[copied..]);
    result
}

fn write_pragma(result: &mut Vec<u8>, pragma: &[u8], line: usize, macros: &Macros) {
    let names = macros_needed(pragma, macros);
    if names.is_empty() {
        return result.extend(pragma);
    }
    for name in &names {
        result.extend([macros[name], b"\n"].concat());
    }
    result.extend(format!("#line {line}\n").bytes());
    result.extend(pragma);
    for name in &names {
        result.extend([b"\n#undef ", *name].concat());
    }
    result.extend(format!("\n#line {}", line + 1).bytes());
}

/// All that the expansion of a pragma could come to.
fn macros_needed<'a>(pragma: &'a [u8], macros: &Macros<'a>) -> BTreeSet<&'a [u8]> {
    let follow = |may_paste: bool| {
        let mut needed = BTreeSet::new();
        let mut unread = vec![pragma];
        while let Some(line) = unread.pop() {
            for word in words(line).skip(1) {
                // A name that `##` makes begins with one of the words.
                let is_meant = |name: &[u8]| name == word || may_paste && name.starts_with(word);
                for (&name, &definition) in
                    macros.range(word..).take_while(|(name, _)| is_meant(name))
                {
                    if needed.insert(name) {
                        unread.push(definition);
                    }
                }
            }
        }
        needed
    };
    let needed = follow(false);
    let pastes = |name: &&[u8]| memchr::memmem::find(macros[name], b"##").is_some();
    if needed.iter().any(pastes) {
        follow(true)
    } else {
        needed
    }
}
