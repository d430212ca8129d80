//! Makes the names of C++ templates short enough to read.

use std::borrow::Cow;

/// In characters.
const LONGEST: usize = 120;
const ELLIPSIS: &str = "...";

/// A demangled name, with `...` for its most deeply nested arguments if it is long.
pub fn shortened(name: &str) -> Cow<'_, str> {
    const DEEPEST_SHOWN: usize = 3;
    let fits = |text: &str| text.chars().count() <= LONGEST;
    if fits(name) {
        return name.into();
    }
    let mut attempts = (0..=DEEPEST_SHOWN).rev().map(|depth| elided(name, depth));
    if let Some(short) = attempts.find(|attempt| fits(attempt)) {
        return short.into();
    }
    // Generated names, such as those of matrix products, differ at both ends.
    let characters = Vec::from_iter(elided(name, 0).chars());
    let kept = (LONGEST - ELLIPSIS.len()) / 2;
    let [start, end] = [0, characters.len() - kept]
        .map(|first| String::from_iter(&characters[first..first + kept]));
    format!("{start}{ELLIPSIS}{end}").into()
}

/// A demangled name without its template arguments and parameters.
pub(crate) fn without_arguments(name: &str) -> String {
    let mut bare = elided(name, 0);
    for list in ["<...>", "(...)", "()"] {
        bare = bare.replace(list, "");
    }
    bare
}

/// The name with `...` for what lies within more than `shown` pairs of brackets.
fn elided(name: &str, shown: usize) -> String {
    const ANONYMOUS: &str = "(anonymous namespace)";
    let mut text = String::new();
    let mut depth = 0usize;
    let mut rest = name;
    while let Some(character) = rest.chars().next() {
        let piece = match rest.starts_with(ANONYMOUS) {
            true => ANONYMOUS,
            false => &rest[..character.len_utf8()],
        };
        rest = &rest[piece.len()..];
        if matches!(piece, ">" | ")") {
            depth = depth.saturating_sub(1);
        }
        if depth <= shown {
            text += piece;
        } else if !text.ends_with(ELLIPSIS) {
            text += ELLIPSIS;
        }
        if matches!(piece, "<" | "(") {
            depth += 1;
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inner_arguments_go_first() {
        let inner = "long_name, ".repeat(40);
        let name = format!("lib::sort<config<{inner}>, float>(pair<{inner}>*, int)");
        assert_eq!(
            shortened(&name),
            "lib::sort<config<...>, float>(pair<...>*, int)"
        );
        assert_eq!(shortened(&format!("f<{inner}>()")), "f<...>()");
        assert_eq!(shortened("f<g<int>>(int)"), "f<g<int>>(int)");
    }

    #[test]
    fn a_flat_name_loses_its_middle() {
        let short = shortened(&format!("first{}last", "é".repeat(500))).into_owned();
        assert!(short.starts_with("firsté") && short.ends_with("élast"));
        assert!(short.contains(ELLIPSIS) && short.chars().count() <= LONGEST);
    }

    #[test]
    fn the_bare_name_keeps_its_namespaces() {
        assert_eq!(
            without_arguments("a::(anonymous namespace)::k<b<int> >(float*)"),
            "a::(anonymous namespace)::k"
        );
    }
}
