//! Parts of files and fields of records.

use std::borrow::Cow;
use std::fmt::Display;

use crate::FormatError;

/// The `size` bytes at `offset`, which the file calls `what`.
pub fn slice(
    bytes: &[u8],
    offset: u64,
    size: u64,
    what: impl Display,
) -> Result<&[u8], FormatError> {
    let end = u128::from(offset) + u128::from(size);
    if end > bytes.len() as u128 {
        return Err(FormatError::Truncated {
            what: what.to_string(),
            end,
            size: bytes.len(),
        });
    }
    Ok(&bytes[offset as usize..end as usize])
}

/// The `N` bytes at `offset` of a record whose size is known.
pub fn field<const N: usize>(record: &[u8], offset: usize) -> [u8; N] {
    std::array::from_fn(|index| record[offset + index])
}

/// The little-endian 64-bit number at `offset` of a record whose size is known.
pub fn word(record: &[u8], offset: usize) -> u64 {
    u64::from_le_bytes(field(record, offset))
}

/// A record with each value at its offset, and zeros elsewhere.
pub fn assemble<const SIZE: usize>(fields: &[(usize, &[u8])]) -> [u8; SIZE] {
    let mut bytes = [0; SIZE];
    for (offset, value) in fields {
        bytes[*offset..][..value.len()].copy_from_slice(value);
    }
    bytes
}

/// [`String::from_utf8_lossy`], which is slow to find that text is valid.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}
