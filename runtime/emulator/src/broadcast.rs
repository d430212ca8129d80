//! A scalar register as the operand of a vector instruction.

use crate::lanes::Row;
use crate::wave::Wave;
use std::cell::Cell;

/// The register's value in every lane. Most are arguments or a group's id, which wave after wave has alike, so the rows
/// are kept for the next.
#[derive(Clone)]
pub struct Broadcast {
    register: u16,
    is_pair: bool,
    value: Cell<u64>,
    rows: Cell<[Row; 2]>,
}

impl Broadcast {
    pub fn new(register: u16, is_pair: bool) -> Broadcast {
        Broadcast { register, is_pair, value: Cell::new(0), rows: Cell::new([Row::splat(0); 2]) }
    }

    /// The rows hold this wave's value until the next call.
    #[inline(always)]
    pub fn rows_for(&self, wave: &Wave) -> *const [Row; 2] {
        let value = if self.is_pair { wave.pair(self.register) } else { wave.scalar(self.register).into() };
        if self.value.get() != value {
            std::hint::cold_path();
            self.value.set(value);
            let [low, high] = self.rows.as_array_of_cells();
            low.set(Row::splat(value as u32));
            if self.is_pair {
                high.set(Row::splat((value >> 32) as u32));
            }
        }
        self.rows.as_ptr()
    }
}
