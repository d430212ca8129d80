//! Metadata whose kernels' arguments stay encoded.
//!
//! The arguments are nine tenths of a note, and neither linking nor a table of kernels looks at
//! them. So they are cut out before the note is parsed, and put back as each kernel is
//! written.

use std::ops::Range;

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

/// Each as it is encoded.
const KERNELS_KEY: &[u8] = b"\xaeamdhsa.kernels";
const ARGUMENTS_KEY: &[u8] = b"\xa5.args";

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
                let bare = cut_out_arguments(bytes, |kernel, packed| {
                    merged.arguments.resize(first + kernel, NO_ARGUMENTS);
                    merged.arguments.push(PackedArguments(packed));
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

    /// What the note has before and after its kernels.
    pub fn around_kernels(&self) -> (Vec<u8>, Vec<u8>) {
        let Metadata {
            kernels,
            printf,
            target,
            version,
            other,
        } = &self.metadata;
        let without_kernels = Metadata {
            kernels: Vec::new(),
            printf: printf.clone(),
            target: target.clone(),
            version: *version,
            other: other.clone(),
        };
        let note = without_kernels.to_msgpack();
        let list = find_value(&note, KERNELS_KEY).expect("it was just written");
        let mut before = note[..list.start].to_vec();
        rmp::encode::write_array_len(&mut before, kernels.len() as u32).expect("a Vec can grow");
        (before, note[list.end..].to_vec())
    }

    pub fn encode_kernel(&self, index: usize) -> EncodedKernel<'a> {
        /// Enough for a kernel without arguments whose name is not long.
        const USUAL_SIZE: usize = 512;
        let kernel = &self.metadata.kernels[index];
        let mut bytes = Vec::with_capacity(USUAL_SIZE);
        rmp_serde::encode::write_named(&mut bytes, kernel)
            .expect("every field has a MessagePack form");
        let (gap, arguments) = match kernel.args.is_empty() {
            true => (
                find_value(&bytes, ARGUMENTS_KEY).expect("it was just written"),
                self.arguments[index].0,
            ),
            false => (0..0, &[][..]),
        };
        EncodedKernel {
            bytes,
            gap,
            arguments,
        }
    }
}

/// One kernel of a note, which still borrows its arguments.
pub struct EncodedKernel<'a> {
    bytes: Vec<u8>,
    /// The bytes whose place the arguments take.
    gap: Range<usize>,
    arguments: &'a [u8],
}

impl EncodedKernel<'_> {
    pub fn parts(&self) -> [&[u8]; 3] {
        [
            &self.bytes[..self.gap.start],
            self.arguments,
            &self.bytes[self.gap.end..],
        ]
    }
}

/// Where the value of a key lies in an encoded map.
fn find_value(map: &[u8], key: &[u8]) -> Option<Range<usize>> {
    let mut rest = map;
    for _ in 0..rmp::decode::read_map_len(&mut rest).ok()? {
        let is_wanted = take_value(&mut rest)? == key;
        let start = map.len() - rest.len();
        let value = take_value(&mut rest)?;
        if is_wanted {
            return Some(start..start + value.len());
        }
    }
    None
}

/// A copy of a note in which no kernel has arguments. Those go to `keep`, with the kernel's index.
/// `None` where it is not shaped like a note.
fn cut_out_arguments<'n>(note: &'n [u8], mut keep: impl FnMut(usize, &'n [u8])) -> Option<Vec<u8>> {
    let mut rest = note;
    let mut copy = Vec::new();
    let mut uncopied = note;
    for _ in 0..rmp::decode::read_map_len(&mut rest).ok()? {
        if take_value(&mut rest)? != KERNELS_KEY {
            take_value(&mut rest)?;
            continue;
        }
        for kernel in 0..rmp::decode::read_array_len(&mut rest).ok()? as usize {
            for _ in 0..rmp::decode::read_map_len(&mut rest).ok()? {
                let key = take_value(&mut rest)?;
                let value = take_value(&mut rest)?;
                if key == ARGUMENTS_KEY {
                    copy.extend(&uncopied[..uncopied.len() - rest.len() - value.len()]);
                    copy.extend(NO_ARGUMENTS.0);
                    keep(kernel, value);
                    uncopied = rest;
                }
            }
        }
    }
    copy.extend(uncopied);
    Some(copy)
}

/// Takes one value, with all that it holds, off the front.
#[inline]
fn take_value<'n>(rest: &mut &'n [u8]) -> Option<&'n [u8]> {
    /// How many lengths a marker can hold by itself.
    const SHORT_STRINGS: u8 = 32;
    let mut end = 0;
    let mut pending = 1usize;
    while pending > 0 {
        let byte = *rest.get(end)?;
        // Most values are short strings, which are passed sooner without the table below.
        if let Some(length @ ..SHORT_STRINGS) = byte.checked_sub(Marker::FixStr(0).to_u8()) {
            end += 1 + usize::from(length);
            pending -= 1;
            continue;
        }
        let marker = Marker::from_u8(byte);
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
