//! Static libraries, as `ar` writes them.

use std::borrow::Cow;

use object::read::archive::ArchiveFile;

use crate::bytes::slice;
use crate::{At, FormatError};

pub const MAGIC: &[u8] = b"!<arch>\n";
pub(crate) const THIN_MAGIC: &[u8] = b"!<thin>\n";

pub struct Member<'a> {
    pub name: Cow<'a, str>,
    /// Where its contents begin.
    pub offset: u64,
    pub bytes: &'a [u8],
}

/// Without the index and the table of long names.
pub fn members(bytes: &[u8]) -> Result<Vec<Member<'_>>, FormatError> {
    if bytes.starts_with(THIN_MAGIC) {
        return Err(FormatError::Unsupported(
            "a thin archive, which only names its members,".to_string(),
        ));
    }
    let mut position = MAGIC.len() as u64;
    let mut members = Vec::new();
    for member in ArchiveFile::parse(bytes).at(position)?.members() {
        let member = member.at(position)?;
        let name = String::from_utf8_lossy(member.name());
        let (offset, size) = member.file_range();
        members.push(Member {
            bytes: slice(bytes, offset, size, format_args!("member `{name}`"))?,
            name,
            offset,
        });
        position = (offset + size).next_multiple_of(2);
    }
    Ok(members)
}
