//! How a linker keeps the `printf` formats of several objects apart.

/// A local word of data in the objects of wavekit's compilers, which holds 1. Their code adds it to
/// ids that count from 0, so a linker can move an object's ids by raising it. In LLVM's objects the
/// ids are constants in the code.
pub const FIRST_ID_SYMBOL: &str = "wavekit.printf.first_id";
