//! Follows preprocessed text through its files, and notes each `#pragma pop_macro` that it passes.
//!
//! The preprocessor obeys those without a trace in its output, so they are looked up in the files.

use std::collections::BTreeSet;
use std::path::Path;

use super::tokens::{Token, directives, words};

/// The flags of a line marker.
const ENTERS: &[u8] = b"1";
const RETURNS: &[u8] = b"2";

#[derive(Default)]
pub struct Places {
    /// The innermost is last.
    files: Vec<File>,
    /// The line of the text after the latest line marker, and the number that it gave that line.
    marker: (usize, usize),
    /// The macros that may have been restored since they were last defined or undefined.
    pub restored: BTreeSet<Vec<u8>>,
}

struct File {
    name: String,
    /// The line and the macro of each that is still to come, the last first.
    pops: Vec<(usize, Vec<u8>)>,
}

impl Places {
    pub fn file(&self) -> &str {
        self.files.last().map_or("", |file| &file.name)
    }

    /// Moves on to a directive, and returns its line in its file.
    pub fn reach(&mut self, directive: &Token) -> usize {
        let line = self.marker.1 + (directive.line - self.marker.0);
        self.pass_to(line);
        line
    }

    /// Takes one such as `# 7 "name.h" 1`, which gives the next line this number.
    pub fn obey_marker(&mut self, marker: &Token, number: usize) {
        self.marker = (marker.line + 1, number);
        let quote = |&byte: &u8| byte == b'"';
        let Some((open, close)) = (marker.text.iter().position(quote))
            .zip(marker.text.iter().rposition(quote))
            .filter(|(open, close)| open < close)
        else {
            return;
        };
        let name = unescaped(&marker.text[open + 1..close]);
        match words(&marker.text[close..]).next() {
            Some(RETURNS) => {
                self.pass_to(usize::MAX);
                self.files.pop();
            }
            Some(ENTERS) => self.files.push(File::read(name)),
            _ if name != self.file() => {
                self.pass_to(usize::MAX);
                self.files.pop();
                self.files.push(File::read(name));
            }
            _ => {}
        }
    }

    fn pass_to(&mut self, line: usize) {
        let Some(file) = self.files.last_mut() else {
            return;
        };
        while let Some((_, name)) = file.pops.pop_if(|(at, _)| *at < line) {
            self.restored.insert(name);
        }
    }
}

impl File {
    /// Some names, such as `<built-in>`, are no file's.
    fn read(name: String) -> File {
        let path = Some(Path::new(&name)).filter(|path| path.is_file());
        let text = path
            .and_then(|path| std::fs::read(path).ok())
            .unwrap_or_default();
        let mut pops = Vec::new();
        if memchr::memmem::find(&text, b"pop_macro").is_some() {
            for directive in directives(&text) {
                if let [b"pragma", b"pop_macro", name, ..] =
                    Vec::from_iter(words(directive.text))[..]
                {
                    pops.push((directive.line, name.to_vec()));
                }
            }
        }
        pops.reverse();
        File { name, pops }
    }
}

/// clang puts a backslash before a quote or a backslash, and writes other than ASCII in octal.
fn unescaped(mut text: &[u8]) -> String {
    let mut bytes = Vec::new();
    loop {
        let (byte, rest) = match *text {
            [
                b'\\',
                a @ b'0'..=b'3',
                b @ b'0'..=b'7',
                c @ b'0'..=b'7',
                ref rest @ ..,
            ] => ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), rest),
            [b'\\', byte, ref rest @ ..] | [byte, ref rest @ ..] => (byte, rest),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        text = rest;
    }
}
