//! Metadata whose kernels' arguments stay encoded.
//!
//! The arguments are nine tenths of a note, and neither linking nor a table of kernels looks at
//! them. So they are cut out before the note is parsed, and put back after it is written.

use rmp::Marker;
use serde::Deserialize;

use super::{Argument, Metadata, note};
use crate::FormatError;
use crate::elf_file::Elf;

#[derive(Clone, Debug, Default)]
pub struct Outline<'a> {
    /// Its kernels have no arguments. Any that one is given take the place of its packed ones.
    pub metadata: Metadata,
    /// Those of each kernel.
    pub arguments: Vec<PackedArguments<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct PackedArguments<'a>(&'a [u8]);

const NO_ARGUMENTS: PackedArguments = PackedArguments(&[Marker::FixArray(0).to_u8()]);

impl PackedArguments<'_> {
    pub fn unpack(self) -> Result<Vec<Argument>, FormatError> {
        Vec::deserialize(&mut super::deserializer(self.0))
            .map_err(|error| FormatError::Metadata(error.to_string()))
    }
}

impl<'a> Outline<'a> {
    /// All of a file's notes as one.
    pub fn of(file: &Elf<'a>) -> Result<Outline<'a>, FormatError> {
        let mut merged = Outline::default();
        for section in file.sections.iter() {
            for bytes in note::notes(file, section)? {
                let first = merged.arguments.len();
                let bare = replace_arguments(bytes, |kernel, packed| {
                    merged.arguments.resize(first + kernel, NO_ARGUMENTS);
                    merged.arguments.push(PackedArguments(packed));
                    NO_ARGUMENTS.0
                });
                let unreadable = || {
                    FormatError::Metadata("it is not a map that has a list of kernels".to_string())
                };
                let metadata = bare
                    .ok_or_else(unreadable)
                    .and_then(|bare| Metadata::from_msgpack(&bare));
                merged
                    .metadata
                    .append(metadata.map_err(|error| note::locate(file, bytes, error))?);
                merged
                    .arguments
                    .resize(merged.metadata.kernels.len(), NO_ARGUMENTS);
            }
        }
        Ok(merged)
    }

    pub fn to_msgpack(&self) -> Vec<u8> {
        let note = self.metadata.to_msgpack();
        let is_given = |kernel: usize| !self.metadata.kernels[kernel].args.is_empty();
        replace_arguments(&note, |kernel, given| {
            if is_given(kernel) {
                given
            } else {
                self.arguments[kernel].0
            }
        })
        .expect("it was just written")
    }
}

/// A copy of a note with other bytes for each kernel's `.args`. `None` where it is not shaped like
/// a note.
fn replace_arguments<'n, 'r>(
    note: &'n [u8],
    mut replace: impl FnMut(usize, &'n [u8]) -> &'r [u8],
) -> Option<Vec<u8>> {
    let mut rest = note;
    let mut copy = Vec::new();
    let mut uncopied = note;
    for _ in 0..rmp::decode::read_map_len(&mut rest).ok()? {
        if take_value(&mut rest)? != b"\xaeamdhsa.kernels" {
            take_value(&mut rest)?;
            continue;
        }
        for kernel in 0..rmp::decode::read_array_len(&mut rest).ok()? as usize {
            for _ in 0..rmp::decode::read_map_len(&mut rest).ok()? {
                let key = take_value(&mut rest)?;
                let value = take_value(&mut rest)?;
                if key == b"\xa5.args" {
                    copy.extend(&uncopied[..uncopied.len() - rest.len() - value.len()]);
                    copy.extend(replace(kernel, value));
                    uncopied = rest;
                }
            }
        }
    }
    copy.extend(uncopied);
    Some(copy)
}

/// Takes one value, with all that it holds, off the front.
fn take_value<'n>(rest: &mut &'n [u8]) -> Option<&'n [u8]> {
    let mut end = 0;
    let mut pending = 1usize;
    while pending > 0 {
        let marker = Marker::from_u8(*rest.get(end)?);
        let length = |width: usize| {
            Some(
                rest.get(end + 1..end + 1 + width)?
                    .iter()
                    .fold(0, |n, &byte| n << 8 | usize::from(byte)),
            )
        };
        let (bytes, values) = match marker {
            Marker::FixPos(_) | Marker::FixNeg(_) | Marker::Null | Marker::True | Marker::False => {
                (0, 0)
            }
            Marker::FixStr(length) => (length.into(), 0),
            Marker::FixArray(count) => (0, count.into()),
            Marker::FixMap(count) => (0, 2 * usize::from(count)),
            Marker::U8 | Marker::I8 => (1, 0),
            Marker::U16 | Marker::I16 => (2, 0),
            Marker::U32 | Marker::I32 | Marker::F32 => (4, 0),
            Marker::U64 | Marker::I64 | Marker::F64 => (8, 0),
            Marker::Str8 | Marker::Bin8 => (1 + length(1)?, 0),
            Marker::Str16 | Marker::Bin16 => (2 + length(2)?, 0),
            Marker::Str32 | Marker::Bin32 => (4 + length(4)?, 0),
            Marker::Array16 => (2, length(2)?),
            Marker::Array32 => (4, length(4)?),
            Marker::Map16 => (2, 2 * length(2)?),
            Marker::Map32 => (4, 2 * length(4)?),
            // No metadata has extension types.
            _ => return None,
        };
        end += 1 + bytes;
        pending = pending.saturating_add(values) - 1;
    }
    rest.split_off(..end)
}
