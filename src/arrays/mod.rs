//! Arrays whose type is known only at run time, and kernel arguments from text, as `wavekit run`
//! takes them.
//!
//! ```
//! use wavekit::arrays::{Array, ElementType};
//!
//! # fn main() -> Result<(), wavekit::arrays::Error> {
//! let array = Array::parse(ElementType::F32, "1, 2.5, -3")?;
//! let file = array.to_npy();
//! assert_eq!(Array::from_npy(&file)?.to_string(), "1 2.5 -3");
//! # Ok(())
//! # }
//! ```

mod argument;
mod array;
mod element;
mod error;
mod notation;
mod npy;

pub use argument::{Argument, DeviceArray};
pub use array::Array;
pub use element::{Element, ElementType};
pub use error::Error;
pub use notation::Notation;
