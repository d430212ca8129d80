//! What can go wrong.

use std::fmt;

use wavekit_emulator::Checks;
use wavekit_isa::TargetError;
use wavekit_loader::{LaunchError, LoadError, NoSuchKernel};
use wavekit_report::{Finding, demangled, shortened};

/// A kernel that is wrong throughout would bury the first findings, which matter most.
const SHOWN_FINDINGS: usize = 20;

/// What can go wrong between opening a device and reading a result.
///
/// The messages, and the fields that hold text for people, may be worded differently in another
/// release.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The name is not one that [`Device::open`](crate::Device::open) takes.
    #[error("unknown device `{name}`; devices look like emu, emu:gfx900 or hip:0")]
    #[non_exhaustive]
    UnknownDevice {
        /// As it was given.
        name: String,
    },
    /// There is no HIP runtime, or it finds no GPU.
    #[error("there is no GPU: {reason}")]
    #[non_exhaustive]
    NoGpu {
        /// What is missing.
        reason: String,
    },
    /// The device is not there, has been lost, or cannot do what was asked of it.
    #[error("cannot use {name}: {reason}")]
    #[non_exhaustive]
    NoDevice {
        /// What the message calls the device.
        name: String,
        /// Why not.
        reason: String,
    },
    /// The target in a device's name is not known.
    #[error(transparent)]
    Target(#[from] TargetError),
    /// A file cannot be read.
    #[error("{file}: {error}")]
    #[non_exhaustive]
    Io {
        /// Its name.
        file: String,
        /// What the system said.
        error: std::io::Error,
    },
    /// A file is damaged, is not linked, or has no code for the device.
    #[error("{file}: {error}")]
    #[non_exhaustive]
    Load {
        /// Its name.
        file: String,
        #[doc(hidden)]
        error: LoadError,
    },
    /// A file has no kernel of that name.
    #[error("{file}: {error}")]
    #[non_exhaustive]
    NoKernel {
        /// The file's name.
        file: String,
        #[doc(hidden)]
        error: NoSuchKernel,
    },
    /// A module has no variable of that name.
    #[error("{file}: there is no variable `{name}`")]
    #[non_exhaustive]
    NoVariable {
        /// The name of the module's file.
        file: String,
        /// The name that was asked for.
        name: String,
    },
    /// The kernel does not take this grid or these arguments. Nothing has run.
    #[error("cannot launch `{kernel}`: {error}")]
    #[non_exhaustive]
    Launch {
        /// Its name, not demangled.
        kernel: String,
        #[doc(hidden)]
        error: LaunchError,
    },
    /// The kernel needs more than the device gives. Nothing has run.
    #[error("cannot launch `{kernel}` on {device}: {reason}")]
    #[non_exhaustive]
    BeyondDevice {
        /// Its name, not demangled.
        kernel: String,
        /// The name that opens the device.
        device: String,
        /// The need and the limit.
        reason: String,
    },
    /// A buffer, stream or event was used with those of another device.
    #[error("{what} belongs to another device")]
    #[non_exhaustive]
    OtherDevice {
        /// Which it was.
        what: String,
    },
    /// [`LaunchOptions::queue_size`](crate::LaunchOptions::queue_size) is out of range.
    #[error("the queue size is {size}, and must be from 1 to {limit}", limit = crate::options::MAX_QUEUE_SIZE)]
    #[non_exhaustive]
    QueueSize {
        /// As it was given.
        size: u32,
    },
    /// A kernel began to run and went wrong.
    #[error(transparent)]
    Fault(Box<Fault>),
    /// A kernel asked the host for something that the emulator lacks.
    #[error("kernel `{kernel}` uses {service}, which the emulator does not support")]
    #[non_exhaustive]
    Unsupported {
        /// Its name, not demangled.
        kernel: String,
        /// What it asked for.
        service: String,
    },
    /// A kernel has run, but what it printed cannot be read.
    #[error("cannot print the output of kernel `{kernel}`: {reason}")]
    #[non_exhaustive]
    Printf {
        /// Its name, not demangled.
        kernel: String,
        /// What is wrong with its records.
        reason: String,
    },
    /// The device has no room for a buffer, a module or a queue.
    #[error("cannot allocate {size} bytes on the device: {reason}")]
    #[non_exhaustive]
    OutOfMemory {
        /// The bytes that were asked for.
        size: usize,
        /// What the device said.
        reason: String,
    },
    /// The host was to read or write what is not device memory.
    #[error("the {size} bytes at {address:#x} are not device memory")]
    #[non_exhaustive]
    BadAddress {
        /// As the device counts.
        address: u64,
        /// In bytes.
        size: usize,
    },
    /// A variable's size is not a multiple of that of the elements that were asked for.
    #[error("{bytes} bytes are not a whole number of elements of {element} bytes")]
    #[non_exhaustive]
    ElementSize {
        /// The variable's size.
        bytes: usize,
        /// One element's size.
        element: usize,
    },
    /// The two sides of a read, write or copy differ in length.
    #[error("a buffer of {length} elements cannot take {given}")]
    #[non_exhaustive]
    Length {
        /// The elements of the buffer, or in a copy of the one that is written.
        length: usize,
        /// The elements of the other side.
        given: usize,
    },
    /// A view would reach outside its buffer.
    #[error("{start}..{end} is not within a buffer of {length} elements")]
    #[non_exhaustive]
    Range {
        /// The view's first element.
        start: usize,
        /// The one after its last.
        end: usize,
        /// The elements of the buffer.
        length: usize,
    },
    /// The two buffers of a copy share memory.
    #[error("the two buffers of a copy overlap")]
    #[non_exhaustive]
    Overlap {},
    /// A function of HIP failed.
    #[error("{call} failed with error {code}: {reason}")]
    #[non_exhaustive]
    Hip {
        /// The function's name.
        call: &'static str,
        /// The `hipError_t`.
        code: u32,
        /// What HIP says of that.
        reason: String,
    },
    /// Something that was submitted to a stream failed in this way. All who wait for it share the
    /// error.
    #[error(transparent)]
    Stream(std::sync::Arc<Error>),
    /// Work on a stream panicked, which is a bug in wavekit.
    #[error("a launch on a stream panicked, which is a bug in wavekit")]
    #[non_exhaustive]
    Panicked {},
}

/// The message, which is what `main` then shows if it returns this.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error {
    pub(crate) fn into_shared(self) -> std::sync::Arc<Error> {
        if let Error::Stream(shared) = self {
            shared
        } else {
            self.into()
        }
    }

    pub(crate) fn load(file: &str, error: impl Into<LoadError>) -> Error {
        match error.into() {
            LoadError::NoKernel(error) => Error::NoKernel {
                file: file.to_string(),
                error,
            },
            error => Error::Load {
                file: file.to_string(),
                error,
            },
        }
    }
}

/// A kernel began to run and went wrong: it faulted, trapped, failed a check or was stopped.
#[derive(Clone, Debug)]
pub struct Fault {
    pub(crate) kernel: String,
    pub(crate) description: String,
    pub(crate) notes: Vec<String>,
    pub(crate) findings: Vec<Finding>,
}

impl Fault {
    pub(crate) fn new(kernel: &wavekit_loader::Kernel, description: String) -> Fault {
        Fault {
            kernel: demangled(&kernel.metadata.name).into(),
            description,
            notes: Vec::new(),
            findings: Vec::new(),
        }
    }

    /// Fails if there are any. They are not those of one launch.
    pub(crate) fn of_findings(findings: Vec<Finding>) -> Result<(), Error> {
        let Some(first) = findings.first() else {
            return Ok(());
        };
        Err(Error::Fault(Box::new(Fault {
            kernel: first.kernel().to_owned(),
            description: Fault::describe(&findings),
            notes: Vec::new(),
            findings,
        })))
    }

    pub(crate) fn describe(findings: &[Finding]) -> String {
        let failed: Checks = findings.iter().map(Finding::check).collect();
        format!("the checks found mistakes: {failed}")
    }

    /// The kernel's name, demangled. It is empty if two copies race.
    pub fn kernel(&self) -> &str {
        &self.kernel
    }

    /// What happened and where, for people to read.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// What the checks found, in the order in which it first happened.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

impl std::error::Error for Fault {}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.kernel.is_empty() {
            write!(f, "kernel `{}`: ", shortened(&self.kernel))?;
        }
        f.write_str(&self.description)?;
        self.notes
            .iter()
            .try_for_each(|note| write!(f, "\n  note: {note}"))?;
        self.findings
            .iter()
            .take(SHOWN_FINDINGS)
            .try_for_each(|finding| write!(f, "\n\n{finding}"))?;
        match self.findings.len().saturating_sub(SHOWN_FINDINGS) {
            0 => Ok(()),
            more => write!(f, "\n\nand {more} more"),
        }
    }
}
