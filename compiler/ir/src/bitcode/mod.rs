//! IR as bitcode, as LLVM 15 to 22 write it.
//!
//! Bitcode is a tree of blocks, each a list of records, and a record is a code and some numbers.
//! `stream` reads that much. Types, values and metadata are numbered in the order of their records,
//! and other records refer to them by number.
//!
//! A [`File`] holds those tables, and where each function's body lies. A `Reader` then builds a
//! module of all its symbols, or of just those that some names lead to. So a kernel that calls one
//! function of a large library pays for that one alone.

mod attributes;
mod codes;
mod file;
mod reader;
mod stream;
mod tables;
mod types;

pub use file::File;

use crate::Location;
use crate::error::{CompileError, Result};

trait OrDamaged<T> {
    /// For what every well-formed file has. `what` names the part, as in "a type".
    fn or_damaged(self, what: &str, location: Location) -> Result<T>;
}

impl<T> OrDamaged<T> for Option<T> {
    #[inline]
    fn or_damaged(self, what: &str, location: Location) -> Result<T> {
        self.ok_or_else(|| damaged(what, location))
    }
}

/// It may also be from an LLVM that is too old or too new, which clang may know.
#[cold]
fn damaged(what: &str, location: Location) -> Box<CompileError> {
    let message =
        format!("cannot read {what}; the bitcode is damaged, or is not from LLVM 15 to 22");
    Box::new(CompileError {
        location,
        message,
        is_unsupported: true,
    })
}

/// A record's fields as text, one byte in each.
fn text_of(fields: &[u64]) -> String {
    String::from_utf8_lossy(&bytes_of(fields)).into_owned()
}

fn bytes_of(fields: &[u64]) -> Vec<u8> {
    fields.iter().map(|&field| field as u8).collect()
}

/// The sign is in the lowest bit, which leaves 1 for the most negative number.
fn signed(field: u64) -> i64 {
    let magnitude = (field >> 1) as i64;
    match field {
        1 => i64::MIN,
        _ if field % 2 == 1 => -magnitude,
        _ => magnitude,
    }
}

/// The field is one more than the logarithm, or 0 for none.
fn alignment(field: u64) -> Option<u32> {
    Some(crate::builder::kept_alignment(
        1 << field.checked_sub(1)?.min(32),
    ))
}
