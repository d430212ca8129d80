use std::fmt;

/// Why an array or an argument cannot be made. The message says what is wrong.
pub struct Error(String);

impl Error {
    pub(super) fn new(message: impl fmt::Display) -> Error {
        Error(message.to_string())
    }

    pub(super) fn in_file(self, name: &str) -> Error {
        Error(format!("{name}: {self}"))
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Error {
        Error::new(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The message, which is what `main` then shows if it returns this.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
