//! The sizes past which input is refused. `docs/limits.md` lists them.

/// Bytes of IR text.
pub(crate) const TEXT_BYTES: usize = 1 << 30;
/// Types within types, constants within constants, metadata within metadata.
pub(crate) const NESTING: u32 = 128;
/// Loops within loops, and places where lanes wait at once. Each holds a mask, and time grows with their number.
pub(crate) const CONTROL_NESTING: usize = 1024;
/// Bits of an integer type.
pub(crate) const INTEGER_BITS: u32 = 4096;
/// Scalars in one value: the elements of a vector, or the leaves of an aggregate that is loaded or passed whole.
pub(crate) const SCALARS_IN_VALUE: u64 = 4096;
/// Bytes of a module's initialised variables.
pub(crate) const DATA_BYTES: u64 = 1 << 30;
/// A function's alignment, in bytes.
pub(crate) const FUNCTION_ALIGN: u64 = 1 << 16;
/// Bytes of one work-item's frame: the scratch size field holds 8,191 KiB for a wave of 64.
pub(crate) const FRAME_BYTES: u64 = 8191 * 1024 / 64;
/// Bytes of a kernel's explicit arguments.
pub(crate) const ARGUMENT_BYTES: u64 = 1 << 19;
