//! What is wrong with a module, and where.

use crate::{Location, Place, Sources};

/// Something wrong with the input. [`Sources::locate`](crate::Sources::locate) ties it to a file
/// and a line.
#[derive(Debug)]
pub struct CompileError {
    pub location: Location,
    pub message: String,
    /// The input is valid IR, which LLVM may well compile.
    pub is_unsupported: bool,
}

/// A [`CompileError`] that needs its module no longer.
#[derive(Debug)]
pub struct LocatedError {
    /// The name of the source.
    pub file: String,
    pub place: Place,
    pub message: String,
    pub is_unsupported: bool,
}

impl Sources {
    pub fn locate(&self, error: CompileError) -> Box<LocatedError> {
        let source = self.containing(error.location);
        Box::new(LocatedError {
            file: source.name.clone(),
            place: source.place(error.location),
            message: error.message,
            is_unsupported: error.is_unsupported,
        })
    }
}

pub type Result<T> = std::result::Result<T, Box<CompileError>>;

#[cold]
pub fn invalid<T>(location: Location, message: impl Into<String>) -> Result<T> {
    Err(Box::new(CompileError {
        location,
        message: message.into(),
        is_unsupported: false,
    }))
}

#[cold]
pub fn unsupported<T>(location: Location, construct: impl std::fmt::Display) -> Result<T> {
    let message = format!("the native back end does not support {construct}");
    Err(Box::new(CompileError {
        location,
        message,
        is_unsupported: true,
    }))
}
