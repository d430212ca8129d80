//! The state of a wave, and what its work-group shares.

use crate::lanes::{LANES, Row, for_halves};
use crate::memory::{SCRATCH_BASE, View};
use crate::mode::Mode;
use crate::op::{Flow, Rows, Source};
use crate::watch::Touch;
use crate::{FaultKind, Interrupts};
use wavekit_isa::Register;

/// Rows before the first VGPR, which hold values between the ops of one instruction.
pub const TEMPORARY_ROWS: u16 = 24;
/// Scalar registers beyond those that code can name: four pairs with the same purpose, and one that is always 0.
pub const TEMPORARY_SCALARS: u16 = 128;
pub const ZERO_SCALAR: u16 = 254;
/// Takes what is written to NULL.
pub const SINK_SCALAR: u16 = 232;
/// The pair that holds the base of flat scratch, where code cannot name that.
pub const HIDDEN_FLAT_SCRATCH: u16 = 230;

/// What is found where nothing was written: a NaN, a huge count and a bad address.
pub const JUNK: u32 = 0xffba_d000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum State {
    Ready,
    AtBarrier,
    #[default]
    Ended,
}

/// Where a wave keeps the base of its flat scratch.
#[derive(Clone, Copy)]
pub enum FlatScratch {
    /// This scalar pair holds the address.
    Address(u16),
    /// Before GFX9, this register holds the distance from the start of all scratch, in units of 256 bytes.
    Offset(u16),
}

/// The scalars come first, so that groups of them do not cross lines of the CPU's cache.
#[repr(C, align(64))]
pub struct Wave {
    /// Stored as pairs, so that a mask is written and read in one access.
    pairs: [u64; 128],
    /// The temporaries, the VGPRs, and one more so that every register is the start of a pair.
    pub rows: Vec<Row>,
    /// The lanes that it has. A wave of 32 leaves the upper half of every row unused.
    pub all_lanes: u64,
    pub scc: bool,
    pub mode: Mode,
    /// Only up to date where an op sets it to jump there.
    pub pc: u64,
    /// The op to go on with.
    pub next_op: usize,
    pub state: State,
    /// What its last op said, until the worker has followed that.
    pub flow: Flow,
    /// Private memory as the hardware lays it out: a row for each of a work-item's words.
    pub scratch: Vec<u32>,
    pub scratch_address: u64,
    pub flat_scratch: FlatScratch,
    /// How many words of the scratch have been filled with junk since a watched wave began.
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
            state: State::default(),
            flow: Flow::Next,
            scratch: Vec::new(),
            scratch_address: 0,
            flat_scratch: FlatScratch::Address(HIDDEN_FLAT_SCRATCH),
            junked_scratch: 0,
        }
    }
}

impl Wave {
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
    pub fn is_wide(&self) -> bool {
        self.all_lanes == u64::MAX
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        if self.is_wide() { LANES } else { LANES / 2 }
    }

    /// A source with a bit for each lane.
    #[inline(always)]
    pub fn read_mask(&self, source: &Source) -> u64 {
        if self.is_wide() { self.read64(source) } else { self.read32(source).into() }
    }

    #[inline(always)]
    pub fn set_mask(&mut self, index: u16, mask: u64) {
        if self.is_wide() { self.set_pair(index, mask) } else { self.set_scalar(index, mask as u32) }
    }

    #[inline(always)]
    pub fn flat_scratch_base(&self) -> u64 {
        match self.flat_scratch {
            FlatScratch::Address(pair) => self.pair(pair),
            FlatScratch::Offset(register) => SCRATCH_BASE + (u64::from(self.scalar(register)) << 8),
        }
    }

    /// Lane 0 if none is active.
    #[inline(always)]
    pub fn first_active_lane(&self) -> usize {
        self.exec().trailing_zeros() as usize % LANES
    }

    /// A scalar source. A constant names the register that is always 0, and a register has the constant 0.
    #[inline(always)]
    pub fn read32(&self, source: &Source) -> u32 {
        self.scalar(source.index) | source.value as u32
    }

    #[inline(always)]
    pub fn read64(&self, source: &Source) -> u64 {
        self.pair(source.index) | source.value
    }

    /// A vector source, with the row after it.
    #[inline(always)]
    pub fn read_rows<'a>(&'a self, source: &'a Source) -> &'a [Row; 2] {
        match &source.rows {
            Rows::Constant(constant) => constant,
            Rows::Registers => {
                self.rows[usize::from(source.index)..usize::from(source.index) + 2].as_array().expect("it is two rows")
            }
            Rows::Broadcast(_) => unreachable!("only loops over lanes are given one"),
        }
    }

    /// As [`read_rows`](Self::read_rows), for a source that may be the result too.
    #[inline(always)]
    pub fn source_rows(&self, source: &Source) -> *const [Row; 2] {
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
    pub fn result_rows(&mut self, index: u16) -> *mut [Row; 2] {
        assert!(usize::from(index) + 1 < self.rows.len());
        self.rows.as_mut_ptr().wrapping_add(index.into()).cast()
    }

    /// Writes the active lanes of a row.
    #[inline(always)]
    pub fn write_row(&mut self, index: u16, values: &Row) {
        let lanes = if index < TEMPORARY_ROWS { self.all_lanes } else { self.exec() };
        for_halves(lanes, |half, active| self.rows[usize::from(index)].write_half(half, values.half(half), active));
    }
}

pub struct Group {
    pub lds: Vec<u32>,
    pub view: View,
    /// Set by an op that returns [`Flow::Fault`].
    pub fault: Option<LaneFault>,
    pub interrupts: Option<Interrupts>,
    /// What the last op reached, while there are checks to hear of it.
    pub touches: Option<Vec<Touch>>,
}

pub struct LaneFault {
    pub kind: Box<FaultKind>,
    pub lane: usize,
}

impl Group {
    #[cold]
    pub fn fail(&mut self, lane: usize, kind: impl Into<Box<FaultKind>>) -> Flow {
        self.fault = Some(LaneFault { kind: kind.into(), lane });
        Flow::Fault
    }

    #[inline(always)]
    pub fn finish(&mut self, result: Result<(), LaneFault>) -> Flow {
        match result {
            Ok(()) => Flow::Next,
            Err(fault) => self.fail(fault.lane, fault.kind),
        }
    }
}
