//! Every text that the assembler has read, and the way back from a place in one to a line of a file.
//!
//! Included files and expanded macros are laid end to end after the first file, so that one number
//! can name a place in any of them. An expansion has the same lines as the body that it was made
//! from, and that is how a message finds the line that its reader wrote.

use std::path::PathBuf;
use std::rc::Rc;

use super::{ParseError, Result, problem};

/// The most text that macros, repeats and included files may add up to.
pub const MAX_ADDED_TEXT: usize = 256 << 20;
/// What each of them counts for beyond its bytes, so that empty ones cannot go on for ever.
const OVERHEAD: usize = 64;
/// How many uses of macros a message names.
const USES_SHOWN: usize = 4;

/// Something to say about a place in a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}:{column}: {message}")]
pub struct Message {
    pub file: String,
    /// From 1.
    pub line: usize,
    /// In characters of `line_text`, from 1.
    pub column: usize,
    /// The line as the assembler saw it, with the arguments of any macro filled in.
    pub line_text: String,
    pub message: String,
}

pub enum Origin {
    File {
        name: String,
        /// Where the files that it includes are looked for first.
        folder: Option<PathBuf>,
    },
    /// Of the body that starts at `body`. A repeat has no name.
    Expansion { name: Option<Rc<str>>, body: usize },
}

struct Text {
    start: usize,
    text: Rc<str>,
    origin: Origin,
    /// The directive or the use of a macro that brought it in.
    caller: Option<usize>,
}

#[derive(Default)]
pub struct Texts {
    texts: Vec<Text>,
    added: usize,
}

impl Texts {
    /// Gives the place of its first byte.
    pub fn add(&mut self, text: Rc<str>, origin: Origin, caller: Option<usize>) -> usize {
        // The gap keeps the end of one text apart from the start of the next.
        let start = self
            .texts
            .last()
            .map_or(0, |last| last.start + last.text.len() + 1);
        self.texts.push(Text {
            start,
            text,
            origin,
            caller,
        });
        start
    }

    /// The bytes that may still be added.
    pub fn room(&self) -> usize {
        MAX_ADDED_TEXT - self.added
    }

    /// Counts `times` readings of so many bytes against the limit.
    pub fn charge(&mut self, bytes: usize, times: usize, at: usize) -> Result<()> {
        let size = bytes.saturating_add(OVERHEAD).saturating_mul(times);
        if size > self.room() {
            return too_much_text(at);
        }
        self.added += size;
        Ok(())
    }

    fn containing(&self, at: usize) -> &Text {
        &self.texts[self.texts.partition_point(|text| text.start <= at) - 1]
    }

    /// The file that the line at `at` was written in, and the line's number.
    fn written(&self, mut at: usize) -> (&str, usize) {
        let mut line = 1;
        loop {
            let text = self.containing(at);
            line += text.before(at).matches('\n').count();
            match &text.origin {
                Origin::File { name, .. } => return (name, line),
                Origin::Expansion { body, .. } => at = *body,
            }
        }
    }

    pub fn folder_of(&self, mut at: usize) -> Option<&PathBuf> {
        loop {
            match &self.containing(at).origin {
                Origin::File { folder, .. } => return folder.as_ref(),
                Origin::Expansion { body, .. } => at = *body,
            }
        }
    }

    /// The place in the first text that led to `at`.
    pub fn outermost(&self, at: usize) -> usize {
        let callers = std::iter::successors(Some(at), |&at| self.containing(at).caller);
        callers.last().unwrap_or(at)
    }

    pub fn explain(&self, error: ParseError) -> Message {
        let text = self.containing(error.offset);
        let before = text.before(error.offset);
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let (file, line) = self.written(error.offset);
        let uses = self.uses_behind(text);
        Message {
            file: file.to_owned(),
            line,
            column: before[line_start..].chars().count() + 1,
            line_text: text.text[line_start..]
                .lines()
                .next()
                .unwrap_or_default()
                .to_owned(),
            message: if uses.is_empty() {
                error.message
            } else {
                format!("{} ({})", error.message, uses.join("; "))
            },
        }
    }

    /// From the innermost out.
    fn uses_behind(&self, text: &Text) -> Vec<String> {
        let chain = std::iter::successors(Some(text), |text| Some(self.containing(text.caller?)));
        let describe = |text: &Text| {
            let (file, line) = self.written(text.caller?);
            match &text.origin {
                Origin::File { .. } => Some(format!("included at {file}:{line}")),
                Origin::Expansion { name, .. } => Some(format!(
                    "in the macro `{}`, used at {file}:{line}",
                    name.as_ref()?
                )),
            }
        };
        let mut uses: Vec<String> = chain.filter_map(describe).collect();
        if uses.len() > USES_SHOWN {
            let outermost = uses.len() - 1;
            uses.splice(USES_SHOWN - 1..outermost, ["...".to_owned()]);
        }
        uses
    }
}

impl Text {
    fn before(&self, at: usize) -> &str {
        &self.text[..self.text.floor_char_boundary(at - self.start)]
    }
}

pub fn too_much_text<T>(at: usize) -> Result<T> {
    let most = MAX_ADDED_TEXT >> 20;
    problem(
        at,
        format!("macros, repeats and included files may add up to {most} MiB of text"),
    )
}
