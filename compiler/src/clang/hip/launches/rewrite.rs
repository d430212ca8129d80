//! Wraps each launch of a preprocessed source in a lambda that clang's check of device code misses.
//!
//! It need not know which launches are the host's, since those mean the same when they are wrapped.
//! What it cannot make sense of it leaves for clang to report. No line moves.

use std::collections::BTreeSet;
use std::ops::Range;

use super::tokens::{Token, tokens};

/// A kernel's name on a line where its address is taken.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    pub line: usize,
    pub name: String,
}

/// Words that can stand before an expression.
const KEYWORDS: [&str; 6] = ["return", "else", "do", "case", "co_return", "throw"];
/// Words whose parentheses can.
const CONDITIONS: [&str; 6] = ["if", "while", "for", "switch", "constexpr", "__attribute__"];

const BEFORE_LAUNCH: &str = " ::__wavekit::hide([&](::__wavekit::Hidden){";
/// It puts the file and the line in the IR, for messages.
const PLACE: &str = "(void)__builtin_annotation(0,\"launch\");";
const AFTER_LAUNCH: &str = ";/*launch*/})";

/// In a lambda these would be the lambda's name, so it is given references to them.
const FUNCTION_NAMES: [&str; 3] = ["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"];
const OUTER: &str = "__wavekit_outer";
const BEFORE_NAMES: &str = " ({\
    __attribute__((unused)) auto &__wavekit_outer__func__=__func__;\
    __attribute__((unused)) auto &__wavekit_outer__FUNCTION__=__FUNCTION__;\
    __attribute__((unused)) auto &__wavekit_outer__PRETTY_FUNCTION__=__PRETTY_FUNCTION__;";
const AFTER_NAMES: &str = ";/*names*/})";

pub fn rewrite(text: &[u8], addresses: &BTreeSet<Mention>, is_for_device: bool) -> Vec<u8> {
    let tokens = tokens(text);
    let code = Code::new(&tokens);
    let mut insertions: Vec<(usize, Vec<u8>)> = Vec::new();
    let mut wrap = |range: Range<usize>, before: &[&[u8]], after: &str| {
        insertions.push((tokens[range.start].start, before.concat()));
        insertions.push((tokens[range.end - 1].range().end, after.into()));
    };

    let mut is_in_launch = vec![false; tokens.len()];
    for launch in (0..tokens.len()).filter_map(|index| code.launch_at(index)) {
        is_in_launch[launch.clone()].fill(true);
        let place = if is_for_device { PLACE } else { "" };
        let names = code.function_names_in(launch.clone());
        let (open, close) = if names.is_empty() {
            ("", "")
        } else {
            (BEFORE_NAMES, AFTER_NAMES)
        };
        let before = [open, BEFORE_LAUNCH, place].map(str::as_bytes);
        wrap(launch, &before, &[AFTER_LAUNCH, close].concat());
        for name in names {
            wrap(name..name + 1, &[OUTER.as_bytes()], "");
        }
    }
    let lines: BTreeSet<usize> = addresses.iter().map(|mention| mention.line).collect();
    for (index, token) in tokens.iter().enumerate() {
        let mention = || Mention {
            line: token.line,
            name: String::from_utf8_lossy(token.text).into_owned(),
        };
        if !is_in_launch[index]
            && lines.contains(&token.line)
            && addresses.contains(&mention())
            && let Some(name) = code.name_at(index)
        {
            let spelling = code.on_one_line(name.clone());
            let before = [
                b" ::__wavekit::kernel([](::__wavekit::Hidden,auto __how)->decltype(__how.take(",
                &spelling[..],
                b")){return __how.take(",
            ];
            wrap(name, &before, ");})");
        }
    }

    insertions.sort_by_key(|&(offset, _)| offset);
    let mut rewritten = Vec::with_capacity(text.len());
    let mut copied = 0;
    for (offset, insertion) in insertions {
        rewritten.extend(&text[copied..offset]);
        rewritten.extend(insertion);
        copied = offset;
    }
    rewritten.extend(&text[copied..]);
    rewritten
}

/// clang's messages, as if it had read the launches unwrapped. The columns of such lines are wrong, so
/// they are left out, and so are the marks beneath.
pub fn without_wrapping(messages: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    let mut is_beneath = false;
    for line in messages.lines() {
        if is_beneath && line.trim_start().starts_with('|') {
            continue;
        }
        is_beneath = line.contains(BEFORE_LAUNCH) || line.contains(AFTER_LAUNCH);
        if is_beneath
            && let Some(heading) = lines.last_mut()
            && let Some((place, message)) = heading.split_once(": ")
            && let Some((place, _column)) = place.rsplit_once(':')
        {
            *heading = format!("{place}: {message}");
        }
        let parts = [
            BEFORE_NAMES,
            BEFORE_LAUNCH,
            PLACE,
            OUTER,
            AFTER_LAUNCH,
            AFTER_NAMES,
        ];
        lines.push(
            parts
                .iter()
                .fold(line.to_owned(), |line, part| line.replace(part, "")),
        );
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// Places and ranges here count tokens.
struct Code<'a> {
    tokens: &'a [Token<'a>],
    /// For each bracket but an angle one, the other of its pair.
    partners: Vec<Option<usize>>,
}

impl<'a> Code<'a> {
    fn new(tokens: &'a [Token<'a>]) -> Code<'a> {
        let mut partners = vec![None; tokens.len()];
        let mut open = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            if token.is_any(&["(", "[", "{"]) {
                open.push(index);
            } else if token.is_any(&[")", "]", "}"])
                && let Some(opening) = open.pop()
            {
                partners[opening] = Some(index);
                partners[index] = Some(opening);
            }
        }
        Code { tokens, partners }
    }

    fn is(&self, index: usize, text: &str) -> bool {
        self.tokens.get(index).is_some_and(|token| token.is(text))
    }

    fn before(&self, index: usize) -> Option<&Token<'a>> {
        self.tokens.get(index.checked_sub(1)?)
    }

    /// The whole launch, if its `<<<` is here.
    fn launch_at(&self, index: usize) -> Option<Range<usize>> {
        if !self.is(index, "<<<") || self.before(index)?.is("operator") {
            return None;
        }
        Some(self.operand_start(index)?..self.launch_end(index)?)
    }

    /// Those in the body of a lambda are its own.
    fn function_names_in(&self, launch: Range<usize>) -> Vec<usize> {
        let opens_body = |index: usize| {
            let is_after = |token: &Token| token.is_any(&["]", ")", "mutable", "noexcept"]);
            self.is(index, "{") && self.before(index).is_some_and(is_after)
        };
        let next = |&index: &usize| {
            Some(
                self.partners[index]
                    .filter(|_| opens_body(index))
                    .unwrap_or(index)
                    + 1,
            )
            .filter(|&next| next < launch.end)
        };
        let outside_bodies = std::iter::successors(Some(launch.start), next);
        outside_bodies
            .filter(|&index| self.tokens[index].is_any(&FUNCTION_NAMES))
            .collect()
    }

    /// The configuration may itself hold `f<A<B<C>>>(x)`, so the last `>>>(` is the one.
    fn launch_end(&self, chevrons: usize) -> Option<usize> {
        let mut end = None;
        for index in self.level_after(chevrons) {
            if self.is(index, "(") && (1..=3).all(|back| self.is(index - back, ">")) {
                end = Some(self.partners[index]? + 1);
            }
        }
        end
    }

    /// The tokens after this one, without those inside brackets, to the end of the statement or the
    /// next launch.
    fn level_after(&self, index: usize) -> impl Iterator<Item = usize> {
        let next = |&index: &usize| Some(self.partners.get(index)?.unwrap_or(index) + 1);
        let goes_on = |&index: &usize| {
            (self.tokens.get(index))
                .is_some_and(|token| !token.is_any(&[")", "]", "}", ";", "<<<"]))
        };
        std::iter::successors(Some(index + 1), next).take_while(goes_on)
    }

    /// Where the postfix expression begins that ends before `end`.
    fn operand_start(&self, end: usize) -> Option<usize> {
        let mut start = self.part_start(end)?;
        loop {
            let is_name = self.tokens[start].is_word();
            start = match self.before(start) {
                Some(token) if is_name && token.is("template") => start - 1,
                Some(token) if is_name && token.is_any(&[".", "->"]) => {
                    self.part_start(start - 1)?
                }
                Some(token) if is_name && token.is("::") => {
                    self.part_start(start - 1).unwrap_or(start - 1)
                }
                _ if is_name || self.is(start, "::") => return Some(start),
                // Brackets apply to what is before them, if anything is.
                _ => match self.part_start(start) {
                    Some(earlier) => earlier,
                    None => return Some(start),
                },
            };
        }
    }

    /// Where the name or the pair of brackets begins that ends before `end`, if it can be part of an
    /// expression.
    fn part_start(&self, end: usize) -> Option<usize> {
        let last = self.before(end)?;
        if last.is_word() {
            return (!last.is_any(&KEYWORDS) && !last.is_any(&CONDITIONS)).then_some(end - 1);
        }
        if last.is(">") {
            return self.angle_start(end - 1);
        }
        let start = self.partners[end - 1].filter(|_| last.is_any(&[")", "]"]))?;
        let is_condition = self
            .before(start)
            .is_some_and(|word| word.is_any(&CONDITIONS));
        let is_attribute = last.is("]") && self.is(start + 1, "[");
        (!is_condition && !is_attribute).then_some(start)
    }

    fn angle_start(&self, mut index: usize) -> Option<usize> {
        let mut depth = 0;
        loop {
            match self.tokens[index].text {
                b">" if !self.is(index + 1, "=") => depth += 1,
                b"<" if depth == 1 => return Some(index),
                b"<" => depth -= 1,
                b")" | b"]" | b"}" => index = self.partners[index]?,
                b"(" | b"[" | b"{" | b";" | b"<<<" => return None,
                _ => {}
            }
            index = index.checked_sub(1)?;
        }
    }

    /// The word here with its qualifiers and its template's arguments, unless it is being declared
    /// or called, or is a member.
    fn name_at(&self, index: usize) -> Option<Range<usize>> {
        let mut end = index + 1;
        if self.is(end, "<") {
            let closes =
                |&close: &usize| self.is(close, ">") && self.angle_start(close) == Some(end);
            end = self.level_after(end).find(closes)? + 1;
        }
        let is_other = self.is(end, "(") || self.before(index)?.is_any(&[".", "->"]);
        Some(self.operand_start(index + 1)?..end).filter(|_| !is_other)
    }

    fn on_one_line(&self, range: Range<usize>) -> Vec<u8> {
        let mut text = Vec::new();
        let mut end = None;
        for token in &self.tokens[range] {
            text.extend((end != Some(token.start)).then_some(b' '));
            text.extend(token.text);
            end = Some(token.range().end);
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With what is wrapped between ‹ and ›.
    fn marked(text: &str) -> String {
        let rewritten = rewrite(text.as_bytes(), &BTreeSet::new(), false);
        let rewritten = String::from_utf8(rewritten).unwrap();
        rewritten
            .replace(BEFORE_LAUNCH, "‹")
            .replace(AFTER_LAUNCH, "›")
    }

    #[test]
    fn the_whole_of_a_launch_is_found() {
        for expected in [
            "{ ‹k<<<1, 2>>>(x)›; }",
            "if (a) ‹(k<int, 2>)<<<1, n >> 2>>>(x)›; else ‹::n::k<<<1, 1>>>()›;",
            "for (;;) ‹::k<A<B<1>>, (2 > 1)><<<f<A<B<C>>>(1), N<T>>>>(f<A<B<C>>>(2))›;",
            "return ‹T::template k<U><<<1,\n# 7 \"a.h\"\n1>>>(\")\", ')', 1'000)›;",
            "case 1: ‹table[i].get(2)->k<<<1, 1>>>()›, ‹(*p)<<<1, 1>>>()›;",
            "if constexpr (a) [[likely]] ‹static_cast<K *>(p)<<<1, 1>>>([=] { ‹j<<<1, 1>>>()› ; })›;",
            "friend S &operator<<<T>(S &, A<B<C<T>>>(x));",
            "puts(\"k<<<1, 1>>>()\"); puts(R\"x()\" k<<<1, 1>>>())x\");",
            "k<<<1, 1>>>; <<<1, 1>>>(); k<<<1, 1>>>(",
        ] {
            assert_eq!(marked(&expected.replace(['‹', '›'], "")), expected);
        }
    }
}
