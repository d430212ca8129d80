use std::fmt;

use wavekit_formats::FormatError;
use wavekit_ir::Place;
use wavekit_ir::error::LocatedError;

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A fault at a place in a source.
    #[error(transparent)]
    Source(Box<Diagnostic>),
    /// A fault of a source as a whole.
    #[error(transparent)]
    Input(#[from] crate::SourceError),
    /// Options that do not go together, or ask for what we cannot do.
    #[error("{0}")]
    Unsupported(String),
    /// No clang and device libraries suit the job.
    #[error("{0}")]
    Toolchain(String),
    /// A launch from the device, of a kernel that this source does not define.
    #[error("{0}")]
    KernelElsewhere(String),
    #[error(
        "{clang} could not compile {name} for {}\n{}",
        target.map_or("the host".to_owned(), |target| target.to_string()),
        output.trim_end()
    )]
    Clang {
        clang: String,
        name: String,
        target: Option<wavekit_isa::Target>,
        output: String,
    },
    #[error(transparent)]
    Format(#[from] FormatError),
}

/// A message with the place in a source that it is about. It displays with that line, and a mark
/// beneath the place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[warn(missing_docs)]
pub struct Diagnostic {
    /// The name of the source, or a description of the IR that clang made of it.
    pub file: String,
    /// The number of the line, from 1.
    pub line: usize,
    /// The place in that line, in characters from 1.
    pub column: usize,
    /// The whole line, without its end.
    pub line_text: String,
    /// What is wrong. The wording may change between releases.
    pub message: String,
    /// What to try instead, if anything is known.
    pub help: Option<String>,
}

impl Diagnostic {
    /// A message about the byte at `offset` of `text`, or about its end.
    #[doc(hidden)]
    pub fn at(file: &str, text: &str, offset: usize, message: impl Into<String>) -> Diagnostic {
        let before = &text[..text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Diagnostic {
            file: file.to_string(),
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
            line_text: text[line_start..]
                .lines()
                .next()
                .unwrap_or_default()
                .to_string(),
            message: message.into(),
            help: None,
        }
    }

    #[doc(hidden)]
    pub fn with_help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic {
            help: Some(help.into()),
            ..self
        }
    }
}

#[doc(hidden)]
impl From<Box<LocatedError>> for Error {
    fn from(error: Box<LocatedError>) -> Error {
        let LocatedError {
            file,
            place,
            message,
            is_unsupported,
        } = *error;
        let help = is_unsupported.then(|| "try `--backend llvm`".to_owned());
        let message = match place {
            Place::Text { text, offset } => {
                return Diagnostic {
                    help,
                    ..Diagnostic::at(&file, &text, offset, message)
                }
                .into();
            }
            Place::Symbol(name) => format!("in `{name}`: {message}"),
            Place::File => message,
        };
        let help = help
            .map(|help| format!("\nhelp: {help}"))
            .unwrap_or_default();
        crate::SourceError {
            name: file,
            message: message + &help,
        }
        .into()
    }
}

#[doc(hidden)]
impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error::Source(Box::new(diagnostic))
    }
}

impl std::error::Error for Diagnostic {}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A line of IR can be megabytes long.
        const CONTEXT: usize = 100;
        let skipped = self.column.saturating_sub(1 + CONTEXT);
        let mut characters = self
            .line_text
            .chars()
            .skip(skipped)
            .map(|c| if c.is_control() { ' ' } else { c });
        let shown: String = characters.by_ref().take(2 * CONTEXT).collect();
        let ellipsis = |cut| if cut { "..." } else { "" };
        let before = ellipsis(skipped > 0);
        let after = ellipsis(characters.next().is_some());
        let gutter = " ".repeat(self.line.to_string().len());

        writeln!(
            f,
            "{}:{}:{}: {}",
            self.file, self.line, self.column, self.message
        )?;
        writeln!(f, " {} | {before}{shown}{after}", self.line)?;
        write!(
            f,
            " {gutter} | {:>1$}",
            '^',
            before.len() + self.column - skipped
        )?;
        match &self.help {
            Some(help) => write!(f, "\n {gutter} = help: {help}"),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_caret_counts_characters() {
        let text = "first\r\n\té = bad\r\nlast";
        let diagnostic =
            Diagnostic::at("k.ll", text, text.find("bad").unwrap(), "no good").with_help("mend it");
        assert_eq!(
            diagnostic.to_string(),
            "k.ll:2:6: no good\n 2 |  é = bad\n   |      ^\n   = help: mend it"
        );
    }

    #[test]
    fn long_lines_are_cut_around_the_place() {
        let text = format!("{0}X{0}", "-".repeat(5000));
        let shown = Diagnostic::at("k.ll", &text, 5000, "here").to_string();
        let lines: Vec<&str> = shown.lines().collect();
        assert!(shown.len() < 400);
        assert_eq!(lines[1].find('X'), lines[2].find('^'));
    }
}
