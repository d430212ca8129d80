//! Results go to standard output and everything else to standard error.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use wavekit::binaries::Binary;
pub use wavekit_report::{escape_controls, escape_json_controls};

pub type Out = BufWriter<StdoutLock<'static>>;

/// A reader that leaves, as `head` does, ends the writing but not the command, which may have files
/// to write or a failure to report.
pub fn print(write: impl FnOnce(&mut Out) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| Ok(out.flush()?)) {
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|io| io.kind() == ErrorKind::BrokenPipe) =>
        {
            Ok(())
        }
        result => result,
    }
}

pub fn note(message: &str) {
    for line in message.lines() {
        // If standard error is gone there is nowhere left to say so.
        _ = writeln!(io::stderr(), "{}", escape_controls(line));
    }
}

pub fn warning(message: &str) {
    note(&format!("warning: {message}"));
}

pub fn report(error: &anyhow::Error) {
    note(&format!("error: {error:#}"));
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A number of bytes, in powers of 1000.
pub struct Size(pub u64);

impl Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self.0 as f64 {
            ..1e3 => format!("{} B", self.0),
            bytes @ ..999.95e3 => format!("{:.1} kB", bytes / 1e3),
            bytes @ ..999.95e6 => format!("{:.1} MB", bytes / 1e6),
            bytes => format!("{:.2} GB", bytes / 1e9),
        })
    }
}

/// Runs a job on a binary. If it takes long and standard error is a terminal, a bar shows how far
/// it is.
pub fn with_progress<T>(verb: &'static str, binary: &Binary, job: impl FnOnce() -> T) -> T {
    const INTERVAL: Duration = Duration::from_millis(300);
    const STEPS: u64 = 1000;
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {elapsed}");
    let style = style.expect("the template is valid");
    let (running, has_ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let bar = ProgressBar::with_draw_target(Some(STEPS), ProgressDrawTarget::hidden());
            let bar = bar.with_message(verb).with_style(style);
            while has_ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if bar.is_hidden() {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                }
                bar.set_position((binary.progress() * STEPS as f64) as u64);
            }
            bar.finish_and_clear();
        });
        let _running = running;
        job()
    })
}
