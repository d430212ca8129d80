//! Puts trimmed members back into a static library. No symbol changes, so its index needs only new
//! offsets.

use std::collections::HashMap;

use wavekit_formats::{FormatError, Pieces, archive};

use super::Edits;
use crate::error::Cause;

const HEADER_SIZE: usize = 60;
/// Where a member's header has its size, in decimal.
const SIZE_FIELD: std::ops::Range<usize> = 48..58;

pub(super) fn rewrite<'a>(file: &'a [u8], edits: Edits<'_, 'a>) -> Result<Pieces<'a>, Cause> {
    let members = archive::members(file)?;
    let Some(first) = members.first() else {
        return Ok(Pieces::of(file));
    };
    // The index and the long names come first, and keep their size.
    let mut front = file[..first.offset as usize - HEADER_SIZE].to_vec();
    let mut body = Pieces::default();
    let mut new_offsets = HashMap::new();
    let mut list = edits.list.into_iter().peekable();
    for member in &members {
        let base = member.offset;
        let end = member.offset + member.bytes.len() as u64;
        let mut header = file[base as usize - HEADER_SIZE..base as usize].to_vec();
        if !header.ends_with(b"`\n") {
            return Err(Cause::Layout(
                "it is an archive in BSD's format, with names before the contents".to_string(),
            ));
        }
        let own =
            std::iter::from_fn(|| list.next_if(|(container, _)| container.offset < end)).collect();
        let contents = super::rewrite(member.bytes, Edits { base, list: own })?;
        header.splice(SIZE_FIELD, format!("{:<10}", contents.size()).into_bytes());
        new_offsets.insert(base - HEADER_SIZE as u64, front.len() as u64 + body.size());
        body.push(header);
        body.append(contents);
        body.push(&b"\n"[..(body.size() % 2) as usize]);
    }

    let index_start = archive::MAGIC.len() + HEADER_SIZE;
    let width = match &front[archive::MAGIC.len()..] {
        [b'/', b' ', ..] => 4,
        name if name.starts_with(b"/SYM64/") => 8,
        [] | [b'/', b'/', ..] => 0,
        _ => {
            return Err(Cause::Layout(
                "its index is not in GNU's format".to_string(),
            ));
        }
    };
    if width > 0 {
        let number = |bytes: &[u8]| {
            bytes
                .iter()
                .fold(0, |number, &byte| number << 8 | u64::from(byte))
        };
        let mut words = front[index_start..].chunks_exact_mut(width);
        let count = words.next().map_or(0, |word| number(word));
        for word in words.take(count as usize) {
            let lost = || {
                FormatError::damaged(
                    index_start as u64,
                    "the index names a member that is not there",
                )
            };
            let offset = new_offsets.get(&number(word)).ok_or_else(lost)?;
            word.copy_from_slice(&offset.to_be_bytes()[8 - width..]);
        }
    }
    let mut whole = Pieces::of(front);
    whole.append(body);
    Ok(whole)
}
