//! Which bits of a wave's registers come from memory that was never written.
//!
//! No instruction has a rule of its own for that. One that meets such bits is tried with several values in their place,
//! and the bits of its results that then differ are those that depend on them. So a marked bit always has a witness:
//! `x & 0`, or a select that passes `x` over, marks nothing. A dependence that none of the values shows is missed.

use super::notes::{Comparand, Effect, Notes};
use crate::Place;
use crate::lanes::{LANES, Row};
use crate::op::Op;
use crate::wave::{Group, Wave};
use wavekit_isa::Register;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cell {
    Scalar(u16),
    Row(u16),
}

/// The scalar registers that code can name, and SCC after them.
const SCALARS: usize = 129;
pub const SCC: Cell = Cell::Scalar(128);

/// The extremes of signed and unsigned numbers of any width, a NaN, and a float of modest size.
const PATTERNS: [u32; 5] = [0, u32::MAX, 0x7f7f_7f7f, 0x8080_8080, 0x4141_4141];

/// The load that brought unwritten bits into the registers.
#[derive(Clone, Copy)]
pub struct Cause {
    pub pc: u64,
    pub item: u32,
    pub place: Place,
    /// They lay past the end of a buffer.
    pub is_outside: bool,
    /// They have been through arithmetic since, and so are no padding.
    pub is_computed: bool,
}

pub struct Shadow {
    pub rows: Vec<Row>,
    pub scalars: [u32; SCALARS],
    /// Of the scalars, then of the rows. A register without one has no marked bit.
    causes: Vec<Option<Cause>>,
    /// How many have one.
    marked: usize,
}

fn slot(cell: Cell) -> usize {
    match cell {
        Cell::Scalar(index) => index.into(),
        Cell::Row(index) => SCALARS + usize::from(index),
    }
}

fn scalars_of(wave: &mut Wave) -> [u32; SCALARS] {
    let mut scalars = [wave.scc.into(); SCALARS];
    scalars[..128].copy_from_slice(&wave.scalars()[..128]);
    scalars
}

fn set_scalars(wave: &mut Wave, scalars: &[u32; SCALARS]) {
    wave.scalars()[..128].copy_from_slice(&scalars[..128]);
    wave.scc = scalars[128] & 1 != 0;
}

impl Shadow {
    pub fn new(rows: usize) -> Shadow {
        Shadow { rows: vec![Row::splat(0); rows], scalars: [0; SCALARS], causes: vec![None; SCALARS + rows], marked: 0 }
    }

    pub fn is_clean(&self) -> bool {
        self.marked == 0
    }

    pub fn cause(&self, cell: Cell) -> Option<Cause> {
        self.causes[slot(cell)]
    }

    /// A scalar has the same in every lane.
    pub fn bits(&self, cell: Cell, lane: usize) -> u32 {
        match cell {
            Cell::Scalar(index) => self.scalars[usize::from(index)],
            Cell::Row(index) => self.rows[usize::from(index)][lane],
        }
    }

    pub fn set_bits(&mut self, cell: Cell, lane: usize, bits: u32) {
        match cell {
            Cell::Scalar(index) => self.scalars[usize::from(index)] = bits,
            Cell::Row(index) => self.rows[usize::from(index)][lane] = bits,
        }
    }

    /// Call it when the cell's bits have changed. Without a new cause, marked bits keep the old one.
    pub fn settle(&mut self, cell: Cell, cause: Option<Cause>) {
        let is_marked = match cell {
            Cell::Scalar(_) => self.bits(cell, 0) != 0,
            Cell::Row(index) => self.rows[usize::from(index)].iter().fold(0, |all, bits| all | bits) != 0,
        };
        let known = &mut self.causes[slot(cell)];
        self.marked -= usize::from(known.is_some());
        *known = cause.or(*known).filter(|_| is_marked);
        self.marked += usize::from(known.is_some());
    }

    pub fn clear(&mut self, cell: Cell) {
        (0..LANES).for_each(|lane| self.set_bits(cell, lane, 0));
        self.settle(cell, None);
    }

    /// Marks the results of an instruction that has not run yet, and leaves the wave as it was. If the instruction will
    /// make EXEC depend on unwritten bits, gives their cause and the lanes.
    pub fn predict(&mut self, wave: &mut Wave, group: &mut Group, notes: &Notes, body: &[Op]) -> Option<(Cause, u64)> {
        let mut causes = notes.reads.iter().filter_map(|&cell| self.cause(cell));
        let cause = causes.next().map(|first| Cause {
            is_computed: first.is_computed || notes.effect == Effect::Computes || causes.any(|cause| cause.is_computed),
            ..first
        });
        if cause.is_none() && notes.writes.iter().all(|&cell| self.cause(cell).is_none()) {
            return None;
        }
        // A clock would seem to depend on anything.
        if notes.reads.is_empty() && notes.writes.iter().all(|cell| matches!(cell, Cell::Scalar(_))) {
            notes.writes.iter().for_each(|&cell| self.clear(cell));
            return None;
        }

        let row_of = |cell: &Cell| if let Cell::Row(index) = *cell { Some(usize::from(index)) } else { None };
        let written = Vec::from_iter(notes.writes.iter().filter_map(row_of));
        let marked = notes.reads.iter().filter(|&&cell| self.cause(cell).is_some()).filter_map(row_of);
        let rows = Vec::from_iter(written.iter().copied().chain(marked).map(|index| (index, wave.rows[index])));
        let scalars = scalars_of(wave);
        // After the patterns come different values for each register, and then those that make a comparison equal.
        let trials = if cause.is_none() { 2 } else { PATTERNS.len() + 1 + usize::from(!notes.compared.is_empty()) };
        let (mut first, mut differences) = (None, ([0; SCALARS], vec![Row::splat(0); written.len()]));
        for trial in 0..trials {
            let value =
                |slot: usize| PATTERNS.get(trial).copied().unwrap_or((slot as u32 + 1).wrapping_mul(0x9e37_79b1));
            let mut tried: [u32; SCALARS] =
                std::array::from_fn(|index| scalars[index] & !self.scalars[index] | value(index) & self.scalars[index]);
            for (index, real) in &rows {
                let (bits, value) = (&self.rows[*index], value(SCALARS + index));
                wave.rows[*index] = Row::from_fn(|lane| real[lane] & !bits[lane] | value & bits[lane]);
            }
            if trial > PATTERNS.len() {
                self.make_equal(wave, &mut tried, notes);
            }
            set_scalars(wave, &tried);
            body.iter().for_each(|op| _ = op.run(wave, group));
            let results = (scalars_of(wave), Vec::from_iter(written.iter().map(|&index| wave.rows[index])));
            let first = first.get_or_insert_with(|| results.clone());
            (0..SCALARS).for_each(|index| differences.0[index] |= results.0[index] ^ first.0[index]);
            for ((difference, now), first) in differences.1.iter_mut().zip(&results.1).zip(&first.1) {
                (0..wave.size()).for_each(|lane| difference[lane] |= now[lane] ^ first[lane]);
            }
        }
        set_scalars(wave, &scalars);
        rows.into_iter().for_each(|(index, real)| wave.rows[index] = real);

        let exec = usize::from(Register::EXEC.0);
        let [low, high] = [exec, exec + 1].map(|index| u64::from(std::mem::take(&mut differences.0[index])));
        self.scalars = differences.0;
        written.into_iter().zip(differences.1).for_each(|(index, bits)| self.rows[index] = bits);
        notes.writes.iter().for_each(|&cell| self.settle(cell, cause));
        cause.zip(Some((high << 32 | low) & wave.all_lanes).filter(|&lanes| lanes != 0))
    }

    fn make_equal(&self, wave: &mut Wave, scalars: &mut [u32; SCALARS], notes: &Notes) {
        for &(cell, other) in notes.compared.iter().filter(|(cell, _)| self.cause(*cell).is_some()) {
            for lane in 0..LANES {
                let value = match other {
                    Comparand::Constant(value) => value,
                    Comparand::Register(Cell::Scalar(index)) => scalars[usize::from(index)],
                    Comparand::Register(Cell::Row(index)) => wave.rows[usize::from(index)][lane],
                };
                let word = match cell {
                    Cell::Scalar(index) => &mut scalars[usize::from(index)],
                    Cell::Row(index) => &mut wave.rows[usize::from(index)][lane],
                };
                *word ^= (*word ^ value) & self.bits(cell, lane);
            }
        }
    }
}
