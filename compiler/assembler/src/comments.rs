//! Comments: from `;` or `//` to the end of the line, a line that starts with `#`, and `/* */`.

use std::borrow::Cow;

/// The lines of one text, without their comments.
pub struct Lines<'t> {
    rest: &'t str,
    /// The place of the next line.
    pub at: usize,
    /// Where a block comment began that has not ended yet.
    pub open_comment: Option<usize>,
}

impl<'t> Lines<'t> {
    pub fn new(text: &'t str, at: usize) -> Lines<'t> {
        Lines {
            rest: text,
            at,
            open_comment: None,
        }
    }
}

impl<'t> Iterator for Lines<'t> {
    /// A line and its place.
    type Item = (Cow<'t, str>, usize);

    fn next(&mut self) -> Option<Self::Item> {
        let whole = self.rest.split_inclusive('\n').next()?;
        let start = self.at;
        self.rest = &self.rest[whole.len()..];
        self.at += whole.len();
        let line = whole.trim_end_matches(['\r', '\n']);
        Some((without_comments(line, start, &mut self.open_comment), start))
    }
}

/// The line up to its comment, with block comments blanked so that everything keeps its place.
/// `open` is where a block comment began that has not ended yet.
fn without_comments<'t>(line: &'t str, start: usize, open: &mut Option<usize>) -> Cow<'t, str> {
    if open.is_none() && line.trim_start().starts_with('#') {
        return "".into();
    }
    if open.is_none() && !line.contains(['/', '"', '\'']) {
        return line.split(';').next().unwrap_or_default().into();
    }
    let mut code = String::new();
    let mut open_quote = None;
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        let mut is_comment = open.is_some();
        match first {
            '*' if is_comment && rest.starts_with("*/") => {
                *open = None;
                length = 2;
            }
            _ if is_comment => {}
            _ if open_quote == Some(first) => open_quote = None,
            '\\' if open_quote.is_some() && rest[1..].starts_with(['"', '\\']) => length = 2,
            _ if open_quote.is_some() => {}
            '"' | '\'' => open_quote = Some(first),
            '/' if rest.starts_with("/*") => {
                *open = Some(start + code.len());
                length = 2;
                is_comment = true;
            }
            _ if first == ';' || rest.starts_with("//") => break,
            _ => {}
        }
        code.push_str(if is_comment {
            &"    "[..length]
        } else {
            &rest[..length]
        });
        rest = &rest[length..];
    }
    code.into()
}
