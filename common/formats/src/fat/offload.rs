//! Offload binaries, in which clang's newer driver carries one image each from the compiler to the
//! linker.

use std::ffi::CStr;

use super::Record;
use crate::bytes::{field, slice, word};
use crate::{FormatError, Pieces};

pub(super) const MAGIC: &[u8] = &[0x10, 0xff, 0x10, 0xad];
pub const ALIGN: u64 = 8;

const HEADER_SIZE: u64 = 32;
const TOTAL_AT: usize = 8;
const ENTRY_AT: usize = 16;
const ENTRY_SIZE: u64 = 40;
const IMAGE_SIZE_IN_ENTRY: usize = 32;

/// Real ones have a triple, an architecture and perhaps some features.
const MAX_STRINGS: u64 = 256;

/// The image of the binary that `bytes` begin with, under an id such as a bundle would give it, and
/// where it ends.
pub(super) fn read(bytes: &[u8]) -> Result<(Record, usize), FormatError> {
    let header = slice(bytes, 0, HEADER_SIZE, "the offload binary's header")?;
    let version = u32::from_le_bytes(field(header, 4));
    if version != 1 {
        return Err(FormatError::Unsupported(format!(
            "offload binary v{version}, as byte 4 has it,"
        )));
    }
    let bytes = slice(bytes, 0, word(header, TOTAL_AT), "the offload binary")?;
    let entry_offset = word(header, ENTRY_AT);
    let entry = slice(
        bytes,
        entry_offset,
        ENTRY_SIZE,
        "the offload binary's entry",
    )?;
    let [strings, count, offset, size] =
        [8, 16, 24, IMAGE_SIZE_IN_ENTRY].map(|offset| word(entry, offset));
    if count > MAX_STRINGS {
        return Err(FormatError::damaged(
            entry_offset + 16,
            format_args!("the entry claims {count} strings"),
        ));
    }
    slice(bytes, offset, size, "the offload binary's image")?;
    let head = &bytes[..offset as usize];
    let range = offset as usize..(offset + size) as usize;
    if entry_offset < HEADER_SIZE || entry_offset + ENTRY_SIZE > offset {
        return Err(FormatError::damaged(
            ENTRY_AT as u64,
            "the entry is not between the header and the image",
        ));
    }

    let text = |at: u64| {
        let text = head
            .get(at as usize..)
            .and_then(|rest| CStr::from_bytes_until_nul(rest).ok()?.to_str().ok());
        text.ok_or_else(|| FormatError::damaged(at, "the offload binary should have a string"))
    };
    let mut triple = "";
    let mut arch = "";
    for pair in slice(head, strings, count * 16, "the offload binary's strings")?.chunks(16) {
        match text(word(pair, 0))? {
            "triple" => triple = text(word(pair, 8))?,
            "arch" => arch = text(word(pair, 8))?,
            _ => {}
        }
    }
    let kind = match u16::from_le_bytes(field(entry, 2)) {
        1 => "openmp",
        2 => "cuda",
        // The number changed after LLVM 19.
        3 | 4 => "hip",
        _ => "offload",
    };
    Ok((
        Record {
            id: format!("{kind}-{triple}--{arch}"),
            range,
            head_size: head.len(),
        },
        bytes.len(),
    ))
}

/// An offload binary around another image. `head` is all that came before the old one.
pub fn with_image<'a>(head: &[u8], image: Pieces<'a>) -> Pieces<'a> {
    let mut head = head.to_vec();
    let total = (head.len() as u64 + image.size()).next_multiple_of(ALIGN);
    for (at, value) in [
        (TOTAL_AT, total),
        (
            word(&head, ENTRY_AT) as usize + IMAGE_SIZE_IN_ENTRY,
            image.size(),
        ),
    ] {
        head[at..at + 8].copy_from_slice(&value.to_le_bytes());
    }
    let mut binary = Pieces::of(head);
    binary.append(image);
    binary.pad_to(total);
    binary
}
