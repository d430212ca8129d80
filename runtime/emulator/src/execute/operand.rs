//! The sources of an op, in the form that is quickest to read.

use crate::state::row::Row;
use crate::state::{Wave, ZERO_SCALAR};
use std::cell::Cell;
use std::sync::Arc;

/// The op's function knows whether to read it as a scalar or as rows.
///
/// A scalar is read without a branch, as `scalars[index] | value`. So a constant names the register
/// that is always 0, and a register has the value 0.
pub struct Operand {
    /// A scalar register or a row.
    pub index: u16,
    pub value: u64,
    pub rows: Rows,
}

/// Where a vector operand has its lanes: a row of low words, then one of high words.
pub enum Rows {
    /// In the wave, from `index` on.
    Registers,
    Constant(Arc<[Row; 2]>),
    /// Only for functions that are made of [`lane_loop`](super::lanes::lane_loop).
    Broadcast(Box<Broadcast>),
}

impl Operand {
    pub const fn register(index: u16) -> Operand {
        Operand {
            index,
            value: 0,
            rows: Rows::Registers,
        }
    }

    pub const fn constant(value: u64) -> Operand {
        Operand {
            index: ZERO_SCALAR,
            value,
            rows: Rows::Registers,
        }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.rows, Rows::Constant(_))
    }
}

/// A scalar register's value in every lane. Most are arguments or a group's id, which wave after
/// wave has alike, so the rows are kept for the next.
pub struct Broadcast {
    register: u16,
    is_pair: bool,
    value: Cell<u64>,
    rows: Cell<[Row; 2]>,
}

impl Broadcast {
    pub fn new(register: u16, is_pair: bool) -> Broadcast {
        Broadcast {
            register,
            is_pair,
            value: Cell::new(0),
            rows: Cell::new([Row::splat(0); 2]),
        }
    }

    /// The rows hold this wave's value until the next call.
    #[inline(always)]
    fn rows_for(&self, wave: &Wave) -> *const [Row; 2] {
        let value = if self.is_pair {
            wave.pair(self.register)
        } else {
            wave.scalar(self.register).into()
        };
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

impl Wave {
    #[inline(always)]
    pub(super) fn read32(&self, source: &Operand) -> u32 {
        self.scalar(source.index) | source.value as u32
    }

    #[inline(always)]
    pub(super) fn read64(&self, source: &Operand) -> u64 {
        self.pair(source.index) | source.value
    }

    /// A source with a bit for each lane.
    #[inline(always)]
    pub(super) fn read_mask(&self, source: &Operand) -> u64 {
        if self.is_wave64() {
            self.read64(source)
        } else {
            self.read32(source).into()
        }
    }

    /// A vector source, with the row after it.
    #[inline(always)]
    pub(super) fn read_rows<'a>(&'a self, source: &'a Operand) -> &'a [Row; 2] {
        match &source.rows {
            Rows::Constant(constant) => constant,
            Rows::Registers => {
                let first = usize::from(source.index);
                self.rows[first..first + 2]
                    .as_array()
                    .expect("it is two rows")
            }
            Rows::Broadcast(_) => unreachable!("only loops over lanes are given one"),
        }
    }

    /// Up to 32 bits of one lane of a vector source, which may have any number of rows. They are
    /// the low bits of the result, and the others mean nothing.
    #[inline(always)]
    pub(super) fn read_bits(&self, source: &Operand, lane: usize, first_bit: usize) -> u32 {
        let word = first_bit / 32;
        let pair = match &source.rows {
            Rows::Registers => {
                let row =
                    |word: usize| u64::from(self.rows[usize::from(source.index) + word][lane]);
                row(word + 1) << 32 | row(word)
            }
            _ => source.value.unbounded_shr(32 * word as u32),
        };
        (pair >> (first_bit % 32)) as u32
    }

    /// As [`read_rows`](Self::read_rows), for a source that may be the result too.
    #[inline(always)]
    pub(super) fn source_rows(&self, source: &Operand) -> *const [Row; 2] {
        match &source.rows {
            Rows::Registers => {
                assert!(usize::from(source.index) + 1 < self.rows.len());
                self.rows.as_ptr().wrapping_add(source.index.into()).cast()
            }
            Rows::Constant(constant) => &raw const **constant,
            Rows::Broadcast(broadcast) => broadcast.rows_for(self),
        }
    }

    /// Writing through this leaves what [`source_rows`](Self::source_rows) gave valid.
    #[inline(always)]
    pub(super) fn result_rows(&mut self, index: u16) -> *mut [Row; 2] {
        assert!(usize::from(index) + 1 < self.rows.len());
        self.rows.as_mut_ptr().wrapping_add(index.into()).cast()
    }
}
