//! LLVM IR for AMD GPUs: a [`Module`], and the ways to get one, join two and write one.
//!
//! ```text
//! .ll ── text::parse ────┐                        ┌─ Display, text::rewrite ── .ll
//!                        ├─ builder ── Module ────┤
//! .bc ── bitcode::File ──┘               └─ link  └─ verify
//! ```
//!
//! A module owns all that it holds. Both readers fill it through [`FunctionBuilder`] and the
//! methods in `builder`, so the text and the bitcode of one program give the same module. The crate
//! knows AMDGPU's address spaces, and no processor.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![forbid(unsafe_code)]

pub mod bitcode;
mod builder;
mod data_layout;
pub mod error;
pub mod graph;
mod instruction;
pub mod limits;
mod link;
mod location;
mod module;
pub mod text;
mod types;
mod verify;

pub use builder::FunctionBuilder;
pub use data_layout::DataLayout;
pub use instruction::*;
pub use link::Selection;
pub use location::{Location, Place, Source, Sources};
pub use module::*;
pub use types::*;
pub use verify::verify;
