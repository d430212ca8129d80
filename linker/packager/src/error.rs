use std::fmt;

use wavekit_formats::FormatError;
use wavekit_formats::fat::Label;
use wavekit_isa::TargetError;
use wavekit_loader::{LoadError, NoSuchKernel};

/// Why a job on a binary failed. The message names the place and the cause, but not the file.
#[derive(thiserror::Error)]
#[error(transparent)]
pub struct Error(#[from] Cause);

impl Error {
    /// What is wrong with the file's structure, if that is the cause.
    #[doc(hidden)]
    pub fn format_error(&self) -> Option<&FormatError> {
        if let Cause::Format(error) = &self.0 {
            Some(error)
        } else {
            None
        }
    }
}

/// The message, which is what `main` then shows if it returns this.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[doc(hidden)]
impl From<FormatError> for Error {
    fn from(error: FormatError) -> Error {
        Error(Cause::Format(error))
    }
}

impl From<TargetError> for Error {
    fn from(error: TargetError) -> Error {
        Error(Cause::Target(error))
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    NoKernel(#[from] NoSuchKernel),
    #[error("there is no device code in it")]
    NoDeviceCode,
    #[error("it has no code for any AMD GPU")]
    NoAmdCode,
    #[error("there is no code for {wanted}; the file has {has}")]
    NoCodeFor { wanted: String, has: String },
    #[error("{0}")]
    CannotDisassemble(String),
    #[error(
        "{} would be left without code, having only {has}; add a target, or pass --allow-empty",
        if *others == 0 { first.clone() } else { format!("{first} and {others} more") }
    )]
    LeftEmpty {
        first: String,
        others: usize,
        has: String,
    },
    #[error("it is a bare code object for {0}, and would be left without code")]
    OnlyCode(Label),
    #[error(
        "only a bundle can be compressed, and it is a bare code object; `wavekit bundle --compress` makes one"
    )]
    NotABundle,
    #[error("it is not one plain bundle")]
    NotOnePlainBundle,
    #[error("it cannot be trimmed: {0}")]
    Layout(String),
}

/// For messages.
pub(crate) fn list<'l>(labels: impl IntoIterator<Item = &'l Label>) -> String {
    labels
        .into_iter()
        .map(Label::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}
