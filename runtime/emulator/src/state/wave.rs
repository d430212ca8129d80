//! The state of one wave.
//!
//! Registers are kept in two arrays, which also have room for the temporaries that carry values
//! between the micro-ops of one instruction:
//!
//! ```text
//! rows      t0 .. t23 | v0 .. | a0 .. | one spare
//! scalars   s0 .. exec_hi (as code numbers them) | temporaries | hidden ones, sink, zero
//! ```

use super::Mode;
use super::row::{LANES, Row, first_lane, for_halves};
use crate::memory::SCRATCH_BASE;
use std::mem::offset_of;
use wavekit_isa::{Operand, Register};

/// The rows before the first VGPR.
pub const TEMPORARY_ROWS: u16 = 24;
/// The scalar registers that code can name.
pub const NAMED_SCALARS: usize = 128;
/// The first of the temporary scalars.
pub const TEMPORARY_SCALARS: u16 = NAMED_SCALARS as u16;
/// The pair that holds the base of flat scratch, where code cannot name that.
pub const HIDDEN_FLAT_SCRATCH: u16 = 230;
/// Takes what is written to NULL.
pub const SINK_SCALAR: u16 = 232;
/// The wave's number within its group.
pub const WAVE_NUMBER: u16 = 234;
/// A pair that is always 0.
pub const ZERO_SCALAR: u16 = 254;

/// What is found where nothing was written: a NaN, a huge count and a bad address.
pub const JUNK: u32 = 0xffba_d000;

/// Where a wave keeps a register or a temporary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Scalar(u16),
    Row(u16),
}

impl Location {
    /// Of an operand's first register. An AGPR must have been renumbered as the VGPR that holds it.
    pub fn of(operand: Operand) -> Location {
        match operand {
            Operand::Register { first, .. } if first.is_vector() => {
                Location::Row(first.0 - Register::V0.0 + TEMPORARY_ROWS)
            }
            _ if operand.is_null() || operand == Operand::Off => Location::Scalar(SINK_SCALAR),
            _ => Location::Scalar(operand.registers().start),
        }
    }

    /// Its place in the rows or in the scalars.
    pub fn index(self) -> u16 {
        let (Location::Scalar(index) | Location::Row(index)) = self;
        index
    }

    /// The one so many words further on.
    pub fn plus(self, words: u16) -> Location {
        match self {
            Location::Scalar(index) => Location::Scalar(index + words),
            Location::Row(index) => Location::Row(index + words),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    Ready,
    AtBarrier,
    #[default]
    Ended,
}

/// Where a wave goes after a micro-op.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Flow {
    #[default]
    Next,
    /// To the micro-op's target, under the same mode.
    Jump,
    /// To the wave's `pc`, under whatever its mode now is.
    JumpToPc,
    /// As `Jump`, after giving the other waves a turn.
    Yield,
    /// As `Jump`, once all waves have arrived.
    Barrier,
    End,
    Fault,
}

/// Where a wave keeps the base of its flat scratch.
#[derive(Clone, Copy)]
pub enum FlatScratch {
    /// This scalar pair holds the address.
    Address(u16),
    /// This register holds the distance from the start of all scratch, in units of 256 bytes.
    Offset(u16),
}

/// The scalars come first, so that groups of them do not cross lines of the CPU's cache.
#[repr(C, align(64))]
pub struct Wave {
    /// Stored as pairs, so that a mask is written and read in one access.
    pairs: [u64; 128],
    /// The last one is spare, so that every register is the start of a pair.
    pub rows: Vec<Row>,
    /// The lanes that it has. A wave of 32 leaves the upper half of every row unused.
    pub all_lanes: u64,
    pub scc: bool,
    pub mode: Mode,
    /// Only up to date after a micro-op that gives [`Flow::JumpToPc`].
    pub pc: u64,
    /// Where it goes on, in its worker's translated code.
    pub next_op: usize,
    pub status: Status,
    /// What its last micro-op gave, until the worker has followed that.
    pub flow: Flow,
    /// Private memory as the hardware lays it out: a row for each of a work-item's words.
    pub scratch: Vec<u32>,
    pub scratch_address: u64,
    pub flat_scratch: FlatScratch,
    /// How many words of the scratch need no more filling with junk.
    pub junked_scratch: usize,
}

impl Default for Wave {
    fn default() -> Wave {
        Wave {
            rows: Vec::new(),
            pairs: [0; 128],
            all_lanes: u64::MAX,
            scc: false,
            mode: Mode::default(),
            pc: 0,
            next_op: 0,
            status: Status::default(),
            flow: Flow::Next,
            scratch: Vec::new(),
            scratch_address: 0,
            flat_scratch: FlatScratch::Address(HIDDEN_FLAT_SCRATCH),
            junked_scratch: 0,
        }
    }
}

// There are 256 scalars, so that an index that is cut to a byte needs no check of its bounds.
impl Wave {
    /// The scalars and the rows.
    pub fn registers(&self) -> (&[u64], &[Row]) {
        (&self.pairs, &self.rows)
    }

    /// Where a wave has this scalar, in bytes.
    pub fn scalar_offset(index: u16) -> usize {
        offset_of!(Wave, pairs) + 4 * usize::from(index as u8)
    }

    #[inline(always)]
    pub fn scalars(&mut self) -> &mut [u32; 256] {
        bytemuck::cast_mut(&mut self.pairs)
    }

    #[inline(always)]
    pub fn scalar(&self, index: u16) -> u32 {
        bytemuck::cast_ref::<_, [u32; 256]>(&self.pairs)[usize::from(index as u8)]
    }

    #[inline(always)]
    pub fn set_scalar(&mut self, index: u16, value: u32) {
        self.scalars()[usize::from(index as u8)] = value;
    }

    #[inline(always)]
    pub fn pair(&self, index: u16) -> u64 {
        self.pairs[usize::from(index as u8 / 2)]
    }

    #[inline(always)]
    pub fn set_pair(&mut self, index: u16, value: u64) {
        self.pairs[usize::from(index as u8 / 2)] = value;
    }

    #[inline(always)]
    pub fn exec(&self) -> u64 {
        self.pair(Register::EXEC.0) & self.all_lanes
    }

    #[inline(always)]
    pub fn vcc(&self) -> u64 {
        self.pair(Register::VCC.0) & self.all_lanes
    }

    #[inline(always)]
    pub fn m0(&self) -> u32 {
        self.scalar(Register::M0.0)
    }

    #[inline(always)]
    pub fn is_wave64(&self) -> bool {
        self.all_lanes == u64::MAX
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        if self.is_wave64() { LANES } else { LANES / 2 }
    }

    #[inline(always)]
    pub fn set_mask(&mut self, index: u16, mask: u64) {
        if self.is_wave64() {
            self.set_pair(index, mask)
        } else {
            self.set_scalar(index, mask as u32)
        }
    }

    #[inline(always)]
    pub fn flat_scratch_base(&self) -> u64 {
        match self.flat_scratch {
            FlatScratch::Address(pair) => self.pair(pair),
            FlatScratch::Offset(register) => SCRATCH_BASE + 256 * u64::from(self.scalar(register)),
        }
    }

    /// Takes the status that this flow gives it. Says whether its turn can go on.
    #[inline(always)]
    pub fn follow(&mut self, flow: Flow) -> bool {
        match flow {
            Flow::Barrier => self.status = Status::AtBarrier,
            Flow::End => self.status = Status::Ended,
            _ => {}
        }
        matches!(flow, Flow::Next | Flow::Jump | Flow::JumpToPc)
    }

    /// Lane 0 if none is active.
    #[inline(always)]
    pub fn first_active_lane(&self) -> usize {
        first_lane(self.exec())
    }

    /// As [`write_row`](Self::write_row), from `first` on.
    #[inline(always)]
    pub fn write_rows(&mut self, first: u16, rows: &[Row]) {
        for (index, row) in (first..).zip(rows) {
            self.write_row(index, row);
        }
    }

    /// Writes the active lanes of a register, or all lanes of a temporary.
    #[inline(always)]
    pub fn write_row(&mut self, index: u16, values: &Row) {
        let lanes = if index < TEMPORARY_ROWS {
            self.all_lanes
        } else {
            self.exec()
        };
        for_halves(lanes, |half, active| {
            self.rows[usize::from(index)].write_half(half, values.half(half), active)
        });
    }
}
