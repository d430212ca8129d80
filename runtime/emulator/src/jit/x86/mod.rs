//! All that knows x86 instructions by name.
//!
//! [`Integer`], [`Vector`] and [`Mask`] are values whose operations add nodes to a trace, and hide
//! what AVX2 and AVX-512 do differently. [`assemble`] makes machine code of the nodes.

mod allocate;
mod emit;
mod float;
mod gather;
mod integer;
mod mask;
mod vector;

pub use allocate::assemble;
pub use float::{Doubles, FloatRelation, Floats, Rounding};
pub use integer::Integer;
pub use mask::Mask;
pub use vector::{Pick, Vector};
