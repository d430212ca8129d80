//! The sizes past which IR is refused. `docs/limits.md` lists them.

/// Bytes of text.
pub const TEXT_BYTES: usize = 1 << 30;
/// Types within types, constants within constants, metadata within metadata.
pub const NESTING: u32 = 128;
/// Bits of an integer type.
pub const INTEGER_BITS: u32 = 4096;
/// Scalars in one value: the elements of a vector, or the leaves of an aggregate that is loaded or
/// passed whole.
pub const SCALARS_IN_VALUE: u64 = 4096;
