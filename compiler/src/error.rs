use std::fmt;

use wavekit_formats::FormatError;

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A fault at a place in a source.
    #[error(transparent)]
    Source(Box<Diagnostic>),
    /// A fault of a source as a whole.
    #[error("{name}: {message}")]
    Input { name: String, message: String },
    /// Options that do not go together, or ask for what we cannot do.
    #[error("{0}")]
    Unsupported(String),
    /// No clang and device libraries suit the job.
    #[error("{0}")]
    Toolchain(String),
    #[error("{clang} could not compile {name} for {target}\n{}", output.trim_end())]
    Clang { clang: String, name: String, target: wavekit_isa::Target, output: String },
    #[error(transparent)]
    Format(#[from] FormatError),
}

/// A message with the place that it is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    pub file: String,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    pub line_text: String,
    pub message: String,
    pub help: Option<String>,
}

impl Diagnostic {
    /// A message about the byte at `offset` of `text`, or about its end.
    pub fn at(file: &str, text: &str, offset: usize, message: impl Into<String>) -> Diagnostic {
        let before = &text[..text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Diagnostic {
            file: file.to_string(),
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
            line_text: text[line_start..].lines().next().unwrap_or_default().to_string(),
            message: message.into(),
            help: None,
        }
    }

    pub fn with_help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic { help: Some(help.into()), ..self }
    }
}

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
        let skipped = (self.column - 1).saturating_sub(CONTEXT);
        let mut characters = self.line_text.chars().skip(skipped).map(|c| if c.is_control() { ' ' } else { c });
        let shown: String = characters.by_ref().take(2 * CONTEXT).collect();
        let ellipsis = |cut| if cut { "..." } else { "" };
        let (before, after) = (ellipsis(skipped > 0), ellipsis(characters.next().is_some()));
        let gutter = " ".repeat(self.line.to_string().len());

        writeln!(f, "{}:{}:{}: {}", self.file, self.line, self.column, self.message)?;
        writeln!(f, " {} | {before}{shown}{after}", self.line)?;
        write!(f, " {gutter} | {:>1$}", '^', before.len() + self.column - skipped)?;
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
        let diagnostic = Diagnostic::at("k.ll", text, text.find("bad").unwrap(), "no good").with_help("mend it");
        assert_eq!(diagnostic.to_string(), "k.ll:2:6: no good\n 2 |  é = bad\n   |      ^\n   = help: mend it");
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
