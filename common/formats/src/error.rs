use std::fmt::Display;

use wavekit_isa::TargetError;

/// What is wrong with a file. The caller adds its name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    #[error("the file is empty")]
    Empty,
    #[error("the file is truncated: {what} would end at byte {end}, but there are only {size}")]
    Truncated {
        what: String,
        end: u128,
        size: usize,
    },
    #[error("not a code object: {0}")]
    Foreign(&'static str),
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error("bad metadata: {0}")]
    Metadata(String),
    #[error("the file is damaged: {0}")]
    Damaged(String),
    /// The offsets in `error` count from the start of that part.
    #[error("{error} (in {part})")]
    Within {
        part: String,
        error: Box<FormatError>,
    },
}

impl FormatError {
    pub fn damaged(offset: u64, what: impl Display) -> FormatError {
        FormatError::Damaged(format!("at byte {offset}, {what}"))
    }

    #[must_use]
    pub fn within(self, part: impl Display) -> FormatError {
        FormatError::Within {
            part: part.to_string(),
            error: Box::new(self),
        }
    }
}

/// Gives a place to the errors of the `object` crate, which have none.
pub trait At<T> {
    fn at(self, offset: u64) -> Result<T, FormatError>;
}

impl<T> At<T> for ::object::read::Result<T> {
    fn at(self, offset: u64) -> Result<T, FormatError> {
        self.map_err(|error| {
            FormatError::damaged(offset, error.to_string().replacen("Invalid", "invalid", 1))
        })
    }
}
