//! Runs a [`MatrixProduct`](crate::uop::MatrixProduct).
//!
//! `plain` says what a product is, an element at a time. `tiled` gives the same on a CPU that has
//! wide vectors.

mod plain;
#[cfg(target_arch = "x86_64")]
mod tiled;
#[cfg(target_arch = "x86_64")]
mod units;

use crate::execute::op::Routine;

pub const PRODUCT: Routine = cfg_select! {
    target_arch = "x86_64" => Routine { baseline: plain::PRODUCT.baseline, avx2: tiled::avx2, avx512: tiled::avx512 },
    _ => plain::PRODUCT,
};
