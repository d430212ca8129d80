//! What the arithmetic instructions compute.

pub mod compare;
pub mod cross_lane;
pub mod division;
pub mod dot;
pub mod float;
pub mod integer;
pub mod matrix;
pub mod modifiers;
pub mod real;
pub mod rounding;
pub mod scalar;
