use wavekit_isa::TargetError;

/// What is wrong with a file. The caller adds its name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    #[error("the file is empty")]
    Empty,
    #[error("the file is truncated: {what} would end at byte {end}, but there are only {size}")]
    Truncated { what: String, end: u128, size: usize },
    #[error("not a code object: {0}")]
    Foreign(&'static str),
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error("bad metadata: {0}")]
    Metadata(String),
    #[error("the file is damaged: {0}")]
    Damaged(String),
}

impl From<::object::read::Error> for FormatError {
    fn from(error: ::object::read::Error) -> FormatError {
        FormatError::Damaged(error.to_string())
    }
}

/// The `size` bytes at `offset`, which the file calls `what`.
pub(crate) fn slice(bytes: &[u8], offset: u64, size: u64, what: impl std::fmt::Display) -> Result<&[u8], FormatError> {
    let end = u128::from(offset) + u128::from(size);
    if end > bytes.len() as u128 {
        return Err(FormatError::Truncated { what: what.to_string(), end, size: bytes.len() });
    }
    Ok(&bytes[offset as usize..end as usize])
}

/// The `N` bytes at `offset` of a record whose size is known.
pub(crate) fn field<const N: usize>(record: &[u8], offset: usize) -> [u8; N] {
    std::array::from_fn(|index| record[offset + index])
}
