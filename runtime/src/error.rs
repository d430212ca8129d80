use std::fmt;

use wavekit_isa::TargetError;
use wavekit_loader::{LaunchError, LoadError, NoSuchKernel};

/// What can go wrong between opening a device and reading a result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("unknown device `{0}`; devices look like emu, emu:gfx900 or hip:0")]
    UnknownDevice(String),
    #[error("there is no GPU: {0}")]
    NoGpu(String),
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
    Load {
        file: String,
        #[doc(hidden)]
        error: LoadError,
    },
    #[error("{file}: {error}")]
    #[non_exhaustive]
    NoKernel {
        file: String,
        #[doc(hidden)]
        error: NoSuchKernel,
    },
    #[error("{file}: there is no variable `{name}`")]
    #[non_exhaustive]
    NoVariable { file: String, name: String },
    #[error("cannot launch `{kernel}`: {error}")]
    #[non_exhaustive]
    Launch {
        kernel: String,
        #[doc(hidden)]
        error: LaunchError,
    },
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
    #[error("{bytes} bytes are not a whole number of elements of {element} bytes")]
    #[non_exhaustive]
    ElementSize { bytes: usize, element: usize },
    #[error("a buffer of {length} elements cannot take {given}")]
    #[non_exhaustive]
    Length { length: usize, given: usize },
    #[error("{start}..{end} is not within a buffer of {length} elements")]
    #[non_exhaustive]
    Range { start: usize, end: usize, length: usize },
    #[error("cannot launch `{kernel}`: the stream belongs to another device")]
    #[non_exhaustive]
    ForeignStream { kernel: String },
    #[error("{0} belongs to another device")]
    OtherDevice(&'static str),
    #[error("the two buffers of a copy overlap")]
    Overlap,
    #[error("cannot launch `{kernel}` on {device}: {reason}")]
    #[non_exhaustive]
    BeyondDevice { kernel: String, device: String, reason: String },
    /// A function of HIP failed with this `hipError_t`.
    #[error("{call} failed with error {code}: {words}")]
    #[non_exhaustive]
    Hip { call: &'static str, code: u32, words: String },
    /// Something that was submitted to a stream failed.
    #[error(transparent)]
    Stream(std::sync::Arc<Error>),
    #[error("a launch on a stream panicked, which is a bug in wavekit")]
    Panicked,
    #[error("kernel `{kernel}` uses {service}, which the emulator does not support")]
    #[non_exhaustive]
    Unsupported { kernel: String, service: String },
    #[error("cannot print the output of kernel `{kernel}`: {reason}")]
    #[non_exhaustive]
    Printf { kernel: String, reason: String },
}

impl Error {
    pub(crate) fn into_shared(self) -> std::sync::Arc<Error> {
        if let Error::Stream(shared) = self { shared } else { self.into() }
    }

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
