//! Micro-ops that access memory.
//!
//! Every kind of address comes down to a host pointer and a 32-bit offset for each lane. `spaces`
//! finds those and checks them, and `transfer` moves the data. The commonest patterns of addresses
//! have shortcuts.

mod atomic;
mod buffer;
mod runs;
mod scalar;
mod shortcuts;
mod spaces;
mod transfer;
mod vector;

pub use buffer::{descriptor, descriptor_at, element_format, is_scratch};
pub use vector::check_lds_limit;

use super::op::Routine;
use crate::uop::{Addressing, MemoryOp};

pub fn routine(
    MemoryOp {
        addressing,
        transfer,
        ..
    }: &MemoryOp,
    is_observed: bool,
) -> Routine {
    let has_shortcut = transfer.is_of_words() && !is_observed;
    match addressing {
        Addressing::Lds if has_shortcut => shortcuts::LDS,
        Addressing::Lds => vector::LDS,
        Addressing::Global | Addressing::Flat if has_shortcut => shortcuts::FLAT,
        Addressing::Global | Addressing::Flat => vector::FLAT,
        Addressing::GlobalFromBase if has_shortcut => shortcuts::GLOBAL_FROM_BASE,
        Addressing::GlobalFromBase => vector::GLOBAL_FROM_BASE,
        Addressing::Scratch => vector::SCRATCH,
        Addressing::Buffer(_) => buffer::BUFFER,
        Addressing::IndexedBuffer(_) => buffer::INDEXED_BUFFER,
        Addressing::FormattedBuffer { .. } => buffer::FORMATTED_BUFFER,
        Addressing::ScalarFromBase if has_shortcut && !transfer.writes() => {
            scalar::load_shortcut(transfer.words)
        }
        Addressing::ScalarFromBase => scalar::FROM_BASE,
        Addressing::ScalarFromBuffer => scalar::FROM_BUFFER,
    }
}
