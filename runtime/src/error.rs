use std::fmt;

use wavekit_isa::TargetError;
use wavekit_loader::{LaunchError, LoadError, NoSuchKernel};

/// What can go wrong between opening a device and reading a result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("unknown device `{0}`; devices look like emu, emu:gfx900 or hip:0")]
    UnknownDevice(String),
    #[error("cannot use {name}: {reason}")]
    #[non_exhaustive]
    NoDevice { name: String, reason: String },
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error("{file}: {error}")]
    #[non_exhaustive]
    Io { file: String, error: std::io::Error },
    #[error("{file}: {error}")]
    #[non_exhaustive]
    Load { file: String, error: LoadError },
    #[error("{file}: {error}")]
    #[non_exhaustive]
    NoKernel { file: String, error: NoSuchKernel },
    #[error("{file}: there is no variable `{name}`")]
    #[non_exhaustive]
    NoVariable { file: String, name: String },
    #[error("cannot launch `{kernel}`: {error}")]
    #[non_exhaustive]
    Launch { kernel: String, error: LaunchError },
    #[error("cannot launch `{kernel}`: argument {index} is a buffer of another device")]
    #[non_exhaustive]
    ForeignBuffer { kernel: String, index: usize },
    #[error("the queue size is {0}, and must be from 1 to {limit}", limit = crate::enqueue::MAX_QUEUE_SIZE)]
    QueueSize(u32),
    #[error(transparent)]
    Fault(Box<Fault>),
    #[error("cannot allocate {size} bytes on the device: {reason}")]
    #[non_exhaustive]
    OutOfMemory { size: usize, reason: String },
    #[error("the {size} bytes at {address:#x} are not device memory")]
    #[non_exhaustive]
    BadAddress { address: u64, size: usize },
    #[error("a buffer of {buffer} bytes cannot {action} of {given} bytes")]
    #[non_exhaustive]
    Size { buffer: usize, action: &'static str, given: usize },
}

impl Error {
    pub(crate) fn load(file: &str, error: impl Into<LoadError>) -> Error {
        Error::Load { file: file.to_string(), error: error.into() }
    }
}

/// A kernel began to run and did not finish: it faulted, trapped, failed a check or was stopped.
#[derive(Clone, Debug)]
pub struct Fault {
    pub(crate) kernel: String,
    pub(crate) description: String,
    pub(crate) notes: Vec<String>,
}

impl std::error::Error for Fault {}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel `{}`: {}", self.kernel, self.description)?;
        self.notes.iter().try_for_each(|note| write!(f, "\n  note: {note}"))
    }
}
