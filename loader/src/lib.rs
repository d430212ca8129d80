//! From a file to what a device needs: the right code object, relocated, and a checked launch with
//! its arguments.
//!
//! Nothing here knows which device will run the code. It is given a target and addresses, and
//! returns bytes.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

mod arguments;
mod choose;
mod defects;
mod error;
mod file;
mod grid;
mod parameter;
mod program;
mod signature;

pub use arguments::{Argument, Environment, LdsArgument, MAX_ARGUMENT_BYTES, Prepared};
pub use choose::{Candidate, best_entry, candidates, choose, choose_with_kernel};
pub use defects::{Defect, defects};
pub use error::{LaunchError, LoadError, NoSuchKernel};
pub use file::FileBytes;
pub use grid::Grid;
pub use parameter::ArgumentType;
pub use program::{Children, Image, Kernel, NamedRange, Program};
