//! What the passes report, before it is tied to a file name and a line.

use crate::{Diagnostic, Error};

/// Something wrong with the input, at a byte offset of its text.
#[derive(Debug)]
pub(crate) struct Problem {
    pub offset: u32,
    pub message: String,
    /// The input is valid IR, which the other back end may well compile.
    pub is_unsupported: bool,
}

pub(crate) type Result<T> = std::result::Result<T, Box<Problem>>;

impl Problem {
    /// Ties it to the text that its offset counts in, which messages call `name`.
    pub fn in_text(self, name: &str, text: &str) -> Error {
        let diagnostic = Diagnostic::at(name, text, self.offset as usize, self.message);
        Error::from(if self.is_unsupported { diagnostic.with_help("try `--backend llvm`") } else { diagnostic })
    }
}

#[cold]
pub(crate) fn invalid<T>(offset: u32, message: impl Into<String>) -> Result<T> {
    Err(Box::new(Problem { offset, message: message.into(), is_unsupported: false }))
}

#[cold]
pub(crate) fn unsupported<T>(offset: u32, construct: impl std::fmt::Display) -> Result<T> {
    let message = format!("the native back end does not support {construct}");
    Err(Box::new(Problem { offset, message, is_unsupported: true }))
}
