//! The arguments of a macro, and how they are put into its body.
//!
//! Both work on text, and know nothing of what it means. A space ends an argument as a comma does,
//! except in parentheses or beside an operator:
//!
//! ```text
//! load v0 4 + 4, (a, b)      three arguments: `v0`, `4+4` and `(a, b)`
//! ```

use wavekit_isa::syntax::{Cursor, is_name_character, read_string};

use super::{Result, problem};

const OPERATORS: [char; 13] = [
    '+', '-', '~', '/', '*', '=', '|', '^', '&', '!', '<', '>', '.',
];

/// Takes one argument, without the quotes of any string in it.
pub fn argument(line: &mut Cursor) -> Result<String> {
    let mut value = String::new();
    let mut rest = line.rest();
    let mut depth = 0usize;
    let at = |rest: &str| line.at() + line.rest().len() - rest.len();
    while let Some(first) = rest.chars().next() {
        if first == '"' {
            let (_, length) = read_string(rest).or_else(|(_, cause)| problem(at(rest), cause))?;
            value.push_str(&rest[1..length - 1]);
            rest = &rest[length..];
            continue;
        }
        if depth == 0 && first.is_whitespace() {
            rest = rest.trim_start();
            if starts_with_operator(rest)
                || value.ends_with(|last| last != '.' && OPERATORS.contains(&last))
            {
                continue;
            }
            break;
        }
        match first {
            ',' if depth == 0 => break,
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        value.push(first);
        rest = &rest[first.len_utf8()..];
    }
    if depth > 0 {
        return problem(line.at(), "a parenthesis in this argument never closes");
    }
    line.take(line.rest().len() - rest.len());
    Ok(value)
}

fn starts_with_operator(text: &str) -> bool {
    let is_name = text
        .strip_prefix('.')
        .is_some_and(|rest| rest.starts_with(is_name_character));
    text.starts_with(OPERATORS) && !is_name
}

/// The rest of `<text>`, in which `!` makes the next character an ordinary one.
pub fn bracketed(line: &mut Cursor) -> Option<String> {
    let mut value = String::new();
    let mut characters = line.rest().strip_prefix('<')?.chars();
    loop {
        match characters.next()? {
            '>' => break,
            '!' => value.push(characters.next()?),
            other => value.push(other),
        }
    }
    line.take(line.rest().len() - characters.as_str().len());
    Some(value)
}

/// What stands for the names in a body.
pub struct Substitution<'a> {
    pub values: &'a [(&'a str, &'a str)],
    /// For `\@`: how many macros have been used before. A plain repeat leaves it alone.
    pub all_uses: Option<u64>,
    /// For `\+`: how often this body has been.
    pub own_uses: u64,
    /// After `.altmacro` a name needs no backslash, and `&` can end it.
    pub is_alternate: bool,
}

impl Substitution<'_> {
    /// `None` if the result would be longer than `room`.
    pub fn apply(&self, mut body: &str, room: usize) -> Option<String> {
        let mut text = String::with_capacity(body.len());
        let is_special =
            |character| character == '\\' || (self.is_alternate && is_name_character(character));
        while let Some(position) = body.find(is_special) {
            text.push_str(&body[..position]);
            body = self.replace_first(&body[position..], &mut text);
            if text.len() > room {
                return None;
            }
        }
        Some(text + body)
    }

    /// Adds what the start of `body` stands for, and gives the rest.
    fn replace_first<'b>(&self, body: &'b str, text: &mut String) -> &'b str {
        let counters = [("\\@", self.all_uses), ("\\+", Some(self.own_uses))];
        for (spelling, count) in counters {
            if let (Some(rest), Some(count)) = (body.strip_prefix(spelling), count) {
                text.push_str(&count.to_string());
                return rest;
            }
        }
        if let Some(rest) = body.strip_prefix("\\()") {
            return rest;
        }
        let named = body.strip_prefix('\\').unwrap_or(body);
        let rest = named.trim_start_matches(is_name_character);
        let name = &named[..named.len() - rest.len()];
        let Some((_, value)) = self.values.iter().find(|(parameter, _)| *parameter == name) else {
            text.push_str(&body[..body.len() - rest.len()]);
            return rest;
        };
        text.push_str(value);
        rest.strip_prefix('&')
            .filter(|_| self.is_alternate)
            .unwrap_or(rest)
    }
}
