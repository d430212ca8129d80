//! The sizes past which input is refused. `docs/limits.md` lists them.

/// Loops within loops, and places where lanes wait at once. Each holds a mask, and time grows with
/// their number.
pub(crate) const CONTROL_NESTING: usize = 1024;
/// Bytes of a module's initialised variables.
pub(crate) const DATA_BYTES: u64 = 1 << 30;
/// A function's alignment, in bytes.
pub(crate) const FUNCTION_ALIGN: u64 = 1 << 16;
/// Bytes of one work-item's frame: the scratch size field holds 8,191 KiB for a wave of 64.
pub(crate) const FRAME_BYTES: u64 = 8191 * 1024 / 64;
/// Bytes of a kernel's explicit arguments.
pub(crate) const ARGUMENT_BYTES: u64 = 1 << 19;
