//! The files and records of AMD's GPU ABI, read and written: code objects, metadata, descriptors
//! and bundles.
//!
//! Readers borrow from their input and trust nothing in it. Nothing here knows about devices.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![forbid(unsafe_code)]

pub mod archive;
mod bytes;
pub mod code_object;
pub mod demangle;
pub mod descriptor;
pub mod elf_file;
pub mod elf_writer;
mod error;
pub mod fat;
mod float;
pub mod interface;
pub mod launch_list;
pub mod metadata;
mod number;
pub mod object;
pub mod packet;
mod pieces;
pub mod printf;
pub mod queue;

pub use code_object::CodeObject;
pub use descriptor::KernelDescriptor;
pub use error::{At, FormatError};
pub use float::{FloatFormat, block_scale};
pub use metadata::Metadata;
pub use number::NumberType;
pub use object::Object;
pub use packet::DispatchPacket;
pub use pieces::Pieces;

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde")
}

/// The major version of the newest clang that signed this IR, bitcode, `.comment` section or
/// `--version` text.
pub fn signing_clang(bytes: &[u8]) -> Option<u32> {
    let text = bytes::text(bytes);
    text.split("clang version ")
        .skip(1)
        .filter_map(|rest| rest.split('.').next()?.parse().ok())
        .max()
}
