//! Comments: from `;` or `//` to the end of the line, a line that starts with `#`, and `/* */`.

use std::borrow::Cow;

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
    let mut in_string = false;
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
            '"' => in_string = !in_string,
            '\\' if in_string && rest[1..].starts_with(['"', '\\']) => length = 2,
            _ if in_string => {}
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
