//! Where in its sources each part of a module came from.
//!
//! Every instruction has a location, so that is a single number. Each source takes a range of those
//! numbers: a text one for each of its bytes, and bitcode one for each of its symbols and
//! instructions.

use std::sync::{Arc, OnceLock};

/// A position in a module's [`Sources`]. The default is the start of the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location(pub(crate) u32);

/// What a message can show of a location.
#[derive(Clone, Debug)]
pub enum Place {
    /// A byte of a text.
    Text { text: Arc<str>, offset: usize },
    /// Within this function or variable of some bitcode.
    Symbol(String),
    /// The file as a whole.
    File,
}

#[derive(Clone)]
pub struct Source {
    /// What messages call it.
    pub name: String,
    start: u32,
    size: u32,
    contents: Contents,
}

#[derive(Clone)]
enum Contents {
    Text {
        text: Arc<str>,
        line_starts: OnceLock<Vec<u32>>,
    },
    /// The offset at which each symbol's part begins, in rising order.
    Bitcode(Vec<(u32, String)>),
}

#[derive(Clone)]
pub struct Sources(Vec<Source>);

impl Source {
    /// From 1, the column in bytes. Bitcode has neither.
    pub fn line_and_column(&self, location: Location) -> Option<(u32, u32)> {
        let Contents::Text { text, line_starts } = &self.contents else {
            return None;
        };
        let line_starts = line_starts.get_or_init(|| {
            let after_newlines = text
                .match_indices('\n')
                .map(|(newline, _)| newline as u32 + 1);
            std::iter::once(0).chain(after_newlines).collect()
        });
        let offset = location.0 - self.start;
        let line = line_starts.partition_point(|&start| start <= offset);
        Some((line as u32, offset - line_starts[line - 1] + 1))
    }

    pub(crate) fn place(&self, location: Location) -> Place {
        let offset = location.0 - self.start;
        match &self.contents {
            Contents::Text { text, .. } => Place::Text {
                text: text.clone(),
                offset: offset as usize,
            },
            Contents::Bitcode(symbols) => {
                match symbols[..symbols.partition_point(|(start, _)| *start <= offset)] {
                    [.., (_, ref name)] if !name.is_empty() => Place::Symbol(name.clone()),
                    _ => Place::File,
                }
            }
        }
    }
}

impl Sources {
    /// Its locations are the offsets of its bytes, and one for its end.
    pub(crate) fn of_text(name: &str, text: &str) -> Sources {
        let size = (text.len() as u32).saturating_add(1);
        let contents = Contents::Text {
            text: text.into(),
            line_starts: OnceLock::new(),
        };
        Sources(vec![Source {
            name: name.to_owned(),
            start: 0,
            size,
            contents,
        }])
    }

    /// It has just the default location so far.
    pub(crate) fn of_bitcode(name: &str) -> Sources {
        Sources(vec![Source {
            name: name.to_owned(),
            start: 0,
            size: 1,
            contents: Contents::Bitcode(Vec::new()),
        }])
    }

    /// A new location in the bitcode that is being read.
    pub(crate) fn next_in_bitcode(&mut self) -> Location {
        let source = &mut self.0[0];
        source.size = source.size.saturating_add(1);
        Location(source.size - 1)
    }

    /// Like [`Sources::next_in_bitcode`], for the start of a symbol's part.
    pub(crate) fn enter_symbol(&mut self, name: &str) -> Location {
        let location = self.next_in_bitcode();
        if let Contents::Bitcode(symbols) = &mut self.0[0].contents {
            symbols.push((location.0, name.to_owned()));
        }
        location
    }

    /// Adds another module's sources. Returns what to add to its locations, or None if there are no
    /// numbers left.
    pub(crate) fn append(&mut self, other: &Sources) -> Option<u32> {
        let shift = self.end();
        shift.checked_add(other.end())?;
        self.0.extend(other.0.iter().map(|source| Source {
            start: source.start + shift,
            ..source.clone()
        }));
        Some(shift)
    }

    fn end(&self) -> u32 {
        self.0.last().map_or(0, |last| last.start + last.size)
    }

    /// The text that the module was first read from, unless that was bitcode.
    pub(crate) fn first_text(&self) -> Option<&str> {
        if let Contents::Text { text, .. } = &self.0[0].contents {
            Some(text)
        } else {
            None
        }
    }

    pub fn containing(&self, location: Location) -> &Source {
        &self.0[self.0.partition_point(|source| source.start <= location.0) - 1]
    }
}
