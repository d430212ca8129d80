//! clang's plain offload bundle: a table of ids, offsets and sizes, and then the payloads.

use wavekit_isa::Target;

use super::Record;
use crate::bytes::{slice, word};
use crate::{FormatError, Pieces};

/// It also begins the name of each section of a host object that is itself a bundle.
pub const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// HIP wants an empty host entry first, and does not mind which host it names.
const HOST_ID: &str = "host-x86_64-unknown-linux--";

/// Payloads start on a page. HIP also reads no more than one page of the table.
pub const PAGE: u64 = 4096;

const HEADER_SIZE: u64 = 32;
const RECORD_SIZE: u64 = 24;

/// Entries may share their bytes, so the file's size does not bound the work that they make.
pub(super) const MAX_ENTRIES: u64 = 1024;

/// The entries of the bundle that `bytes` begin with, and where it ends. No payload is touched.
pub(super) fn read(bytes: &[u8]) -> Result<(Vec<Record>, usize), FormatError> {
    let header = slice(bytes, 0, HEADER_SIZE, "the bundle's header")?;
    if !header.starts_with(MAGIC) {
        return Err(FormatError::damaged(0, "a bundle should begin"));
    }
    let count = word(header, MAGIC.len());
    if count > MAX_ENTRIES {
        let claim =
            format_args!("the bundle claims {count} entries, and the limit is {MAX_ENTRIES}");
        return Err(FormatError::damaged(MAGIC.len() as u64, claim));
    }
    let mut records = Vec::new();
    let mut position = HEADER_SIZE;
    for index in 0..count {
        let record = slice(bytes, position, RECORD_SIZE, "the bundle's table")?;
        let [offset, size, id_size] = [0, 8, 16].map(|offset| word(record, offset));
        position += RECORD_SIZE;
        let id = str::from_utf8(slice(bytes, position, id_size, "the bundle's table")?).map_err(
            |_| {
                FormatError::damaged(
                    position,
                    format_args!("the id of entry {index} is not text"),
                )
            },
        )?;
        slice(
            bytes,
            offset,
            size,
            format_args!("entry `{}`", id.escape_debug()),
        )?;
        records.push(Record::new(
            id.to_string(),
            offset as usize..(offset + size) as usize,
        ));
        position += id_size;
    }
    let end = records
        .iter()
        .map(|record| record.range.end)
        .fold(position as usize, usize::max);
    Ok((records, end))
}

/// The bytes that the header and the table take.
pub fn table_size<'a>(ids: impl Iterator<Item = &'a str>) -> u64 {
    HEADER_SIZE + ids.map(|id| RECORD_SIZE + id.len() as u64).sum::<u64>()
}

/// A bundle of these ids and payloads, in this order.
pub fn assemble<'a>(entries: Vec<(&str, Pieces<'a>)>, align: u64) -> Pieces<'a> {
    let mut table = [MAGIC, &(entries.len() as u64).to_le_bytes()].concat();
    let mut end = table_size(entries.iter().map(|(id, _)| *id));
    for (id, payload) in &entries {
        let offset = end.next_multiple_of(align);
        table.extend(
            [offset, payload.size(), id.len() as u64]
                .map(u64::to_le_bytes)
                .as_flattened(),
        );
        table.extend(id.as_bytes());
        end = offset + payload.size();
    }
    let mut bundle = Pieces::of(table);
    for (_, payload) in entries {
        bundle.align(align);
        bundle.append(payload);
    }
    bundle
}

/// Bundles code objects. HIP takes the first that fits, so the more particular ones are put first.
pub fn write<'a>(code_objects: &[(Target, &'a [u8])]) -> Result<Pieces<'a>, FormatError> {
    let mut code_objects = code_objects.to_vec();
    code_objects.sort_by_key(|(target, _)| {
        (
            target.processor().is_generic(),
            std::cmp::Reverse(target.stated_settings().count()),
        )
    });
    let devices = code_objects
        .iter()
        .map(|(target, bytes)| (format!("hipv4-{}", target.with_triple()), *bytes));
    let entries: Vec<(String, &[u8])> = [(HOST_ID.to_string(), &[][..])]
        .into_iter()
        .chain(devices)
        .collect();
    if table_size(entries.iter().map(|(id, _)| id.as_str())) > PAGE {
        let count = code_objects.len();
        return Err(FormatError::Unsupported(format!(
            "a bundle of {count} targets, whose table HIP cannot read,"
        )));
    }
    Ok(assemble(
        entries
            .iter()
            .map(|(id, bytes)| (id.as_str(), Pieces::of(*bytes)))
            .collect(),
        PAGE,
    ))
}
