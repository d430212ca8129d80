//! Offload bundles, the fat binaries that hold a code object for each of several targets.

use wavekit_isa::{Target, TargetError};

use crate::FormatError;
use crate::error::{field, slice};

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";

/// HIP wants an empty host entry first, and does not mind which host it names.
const HOST_ID: &str = "host-x86_64-unknown-linux--";

/// Payloads start on a page. HIP also reads no more than one page of the table.
const PAGE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// Such as `hipv4-amdgcn-amd-amdhsa--gfx906:xnack-`.
    pub id: &'a str,
    pub bytes: &'a [u8],
}

impl<'a> Entry<'a> {
    /// The target as the id spells it, or `None` where the entry is for the host or another kind of device.
    pub fn target_id(&self) -> Option<&'a str> {
        let (_offload_kind, rest) = self.id.split_once("-amdgcn-amd-amdhsa-")?;
        Some(rest.strip_prefix('-').or(rest.strip_prefix("unknown-")).unwrap_or(rest))
    }

    pub fn target(&self) -> Option<Result<Target, TargetError>> {
        self.target_id().map(str::parse)
    }
}

/// Whether the bytes begin as a bundle does, even one that is cut short or compressed.
pub fn is_bundle(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(MAGIC.len())];
    (!start.is_empty() && MAGIC.starts_with(start)) || bytes.starts_with(COMPRESSED_MAGIC)
}

/// Lists the entries without touching their payloads.
pub fn read(bytes: &[u8]) -> Result<Vec<Entry<'_>>, FormatError> {
    if bytes.starts_with(COMPRESSED_MAGIC) {
        return Err(FormatError::Unsupported("a compressed bundle".to_string()));
    }
    let header = slice(bytes, 0, 32, "the bundle's header")?;
    if !header.starts_with(MAGIC) {
        return Err(FormatError::Foreign("it does not begin as a bundle does"));
    }
    let mut entries = Vec::new();
    let mut position = header.len() as u64;
    for index in 0..u64::from_le_bytes(field(header, 24)) {
        let record = slice(bytes, position, 24, "the bundle's table")?;
        let [offset, size, id_size] = [0, 8, 16].map(|offset| u64::from_le_bytes(field(record, offset)));
        let id = slice(bytes, position + 24, id_size, "the bundle's table")?;
        let id = str::from_utf8(id).map_err(|_| FormatError::Damaged(format!("entry {index}'s id is not text")))?;
        entries.push(Entry { id, bytes: slice(bytes, offset, size, format_args!("entry `{}`", id.escape_debug()))? });
        position += 24 + id_size;
    }
    Ok(entries)
}

/// Bundles code objects. HIP takes the first that fits, so the more particular ones are put first.
pub fn write(code_objects: &[(Target, &[u8])]) -> Result<Vec<u8>, FormatError> {
    let mut code_objects = code_objects.to_vec();
    code_objects.sort_by_key(|(target, _)| {
        (target.processor().is_generic(), std::cmp::Reverse(target.stated_settings().count()))
    });
    let devices = code_objects.iter().map(|(target, bytes)| (format!("hipv4-{}", target.with_triple()), *bytes));
    let entries: Vec<(String, &[u8])> = [(HOST_ID.to_string(), &[][..])].into_iter().chain(devices).collect();

    let mut bundle = [MAGIC, &(entries.len() as u64).to_le_bytes()].concat();
    let mut offset = PAGE;
    for (id, payload) in &entries {
        bundle.extend([offset, payload.len(), id.len()].map(|word| (word as u64).to_le_bytes()).as_flattened());
        bundle.extend(id.as_bytes());
        offset = (offset + payload.len()).next_multiple_of(PAGE);
    }
    if bundle.len() > PAGE {
        let count = code_objects.len();
        return Err(FormatError::Unsupported(format!("a bundle of {count} targets, whose table HIP cannot read,")));
    }
    bundle.reserve(offset);
    for (_, payload) in entries {
        bundle.resize(bundle.len().next_multiple_of(PAGE), 0);
        bundle.extend(payload);
    }
    Ok(bundle)
}
