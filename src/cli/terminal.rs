//! Results go to standard output and everything else to standard error.

use std::borrow::Cow;
use std::io::{self, BufWriter, StdoutLock, Write};

use anyhow::Result;

pub type Out = BufWriter<StdoutLock<'static>>;

pub fn print(write: impl FnOnce(&mut Out) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out)?;
    Ok(out.flush()?)
}

pub fn note(message: &str) {
    for line in message.lines() {
        // If standard error is gone there is nowhere left to say so.
        _ = writeln!(io::stderr(), "{}", harmless(line));
    }
}

pub fn warning(message: &str) {
    note(&format!("warning: {message}"));
}

pub fn report(error: &anyhow::Error) {
    note(&format!("error: {error:#}"));
}

/// Names come from files, and must not be able to drive the terminal.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let is_harmful = |character: char| character.is_control() && character != '\t';
    if !text.contains(is_harmful) {
        return text.into();
    }
    text.chars().map(|c| if is_harmful(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}
