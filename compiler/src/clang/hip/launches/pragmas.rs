//! Gives pragmas their macros again in preprocessed text.
//!
//! The preprocessor leaves `#pragma unroll N` as it is, for the compiler to expand. So it is asked to
//! keep the definitions too. Left in place they would expand the other text a second time, so each
//! pragma gets those that it may need, for its own line alone.

use std::collections::{BTreeMap, BTreeSet};

use super::places::Places;
use super::tokens::{directives, words};
use crate::Error;

/// Makes the preprocessor write each `#define` and `#undef`.
pub const KEEP_DEFINITIONS: &str = "-dD";

/// The line that defines each, by its name.
type Macros<'a> = BTreeMap<&'a [u8], &'a [u8]>;

pub fn with_their_macros(text: &[u8]) -> Result<Vec<u8>, Error> {
    let mut macros = Macros::new();
    let mut ever_defined = BTreeSet::new();
    let mut places = Places::default();
    let mut result = Vec::with_capacity(text.len());
    let mut copied = 0;
    for directive in directives(text) {
        result.extend(&text[copied..directive.start]);
        copied = directive.range().end;
        let mut parts = words(directive.text);
        match (parts.next().unwrap_or_default(), parts.next()) {
            (kind @ (b"define" | b"undef"), Some(name)) => {
                places.reach(&directive);
                places.restored.remove(name);
                macros.remove(name);
                if kind == b"define" {
                    macros.insert(name, directive.text);
                    ever_defined.insert(name);
                }
            }
            (b"pragma", _) => {
                let line = places.reach(&directive);
                let names = macros_needed(directive.text, &macros);
                let lines = names
                    .iter()
                    .map(|name| macros[name])
                    .chain([directive.text]);
                let is_unknown =
                    |word: &&[u8]| places.restored.contains(*word) && ever_defined.contains(word);
                if let Some(name) = lines.flat_map(words).find(is_unknown) {
                    return Err(Error::Unsupported(format!(
                        "{}:{line}: in a source that launches from the device, a pragma cannot use `{}` after `pop_macro` has restored it; define it again",
                        places.file(),
                        String::from_utf8_lossy(name)
                    )));
                }
                write_pragma(&mut result, directive.text, line, &names, &macros);
            }
            (first, _) => {
                if let Ok(number) = String::from_utf8_lossy(first).parse() {
                    places.obey_marker(&directive, number);
                }
                result.extend(directive.text);
            }
        }
    }
    result.extend(&text[copied..]);
    Ok(result)
}

fn write_pragma(
    result: &mut Vec<u8>,
    pragma: &[u8],
    line: usize,
    names: &BTreeSet<&[u8]>,
    macros: &Macros,
) {
    if names.is_empty() {
        return result.extend(pragma);
    }
    for name in names {
        result.extend([macros[name], b"\n"].concat());
    }
    result.extend(format!("#line {line}\n").bytes());
    result.extend(pragma);
    for name in names {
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
