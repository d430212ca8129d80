//! Which bits of a wave's registers come from memory that was never written.
//!
//! Each register has a *shadow*, in which such bits are *marked*. When an instruction reads marked
//! bits, which bits of its result must be marked? Marking them all would raise false alarms, since
//! code often loads more than it needs and masks the rest off. A rule for each of a thousand
//! instructions would be a second emulator.
//!
//! So the instruction is simply tried, with several values in place of the marked bits. The bits of
//! its results that then differ are those that depend on them. With `?` for a marked byte:
//!
//! ```text
//! v_and_b32 v1, 0xffff, v0     v0 = ?? ?? ?? 12
//!     tried with 00 00 00 12   v1 = 00 00 00 12
//!     tried with ff ff ff 12   v1 = 00 00 ff 12
//!     and so                   v1 = 00 00 ?? 12
//! ```
//!
//! A marked bit thus always has a witness, and there are no false alarms. A dependence that none of
//! the values shows is missed.

use super::facts::{Comparand, Effect, InstFacts};
use super::finding::Place;
use crate::execute::Op;
use crate::launch::{Instruction, WaveContext};
use crate::state::row::{HALF, LANES, Row, for_halves};
use crate::state::{Location, NAMED_SCALARS, Wave};
use crate::uop::{Operation, VectorOp};
use arrayvec::ArrayVec;
use wavekit_isa::Register;

/// The scalar registers that code can name, and SCC after them.
const SCALARS: usize = NAMED_SCALARS + 1;
type Scalars = [u32; SCALARS];

/// What is put in place of the marked bits.
#[derive(Clone, Copy, PartialEq)]
enum Trial {
    Pattern(u32),
    /// A different value for each register, since `x - y` is 0 for every pattern.
    Distinct,
    /// Likewise, except for what makes the two sides of a comparison equal.
    Equal,
}

/// The patterns are the extremes of signed and unsigned numbers of any width, a NaN, and a float
/// of modest size.
const TRIALS: [Trial; 7] = [
    Trial::Pattern(0),
    Trial::Pattern(u32::MAX),
    Trial::Pattern(0x7f7f_7f7f),
    Trial::Pattern(0x8080_8080),
    Trial::Pattern(0x4141_4141),
    Trial::Distinct,
    Trial::Equal,
];

impl Trial {
    /// For the register in this slot.
    fn value(self, slot: usize) -> u32 {
        const SCRAMBLER: u32 = 0x9e37_79b1;
        match self {
            Trial::Pattern(pattern) => pattern,
            Trial::Distinct | Trial::Equal => (slot as u32 + 1).wrapping_mul(SCRAMBLER),
        }
    }
}

/// What is wrong with marked bits.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Flaw {
    #[default]
    Unwritten,
    /// They lay past the end of a buffer.
    Outside,
    /// Their load raced with a store.
    Raced,
    /// They were read from a lane that took no part in a shuffle.
    Inactive,
}

/// The last bytes of a load in some of its lanes, which another check wants marked.
#[derive(Clone, Copy, Default)]
pub struct Flawed {
    pub flaw: Flaw,
    pub bytes: u32,
    pub lanes: u64,
}

/// The load or the shuffle that brought marked bits into the registers.
#[derive(Clone, Copy)]
pub struct Cause {
    pub pc: u64,
    pub item: u32,
    pub place: Option<Place>,
    pub flaw: Flaw,
    /// They have been through arithmetic since, and so are no padding.
    pub is_computed: bool,
}

pub struct Shadow {
    rows: Vec<Row>,
    scalars: Scalars,
    /// By slot. A register without one has no marked bit.
    causes: Vec<Option<Cause>>,
    /// How many have one.
    marked_registers: usize,
}

/// Numbers the scalars, and then the rows.
fn slot(location: Location) -> usize {
    match location {
        Location::Scalar(index) => index.into(),
        Location::Row(index) => SCALARS + usize::from(index),
    }
}

fn row_index(location: &Location) -> Option<usize> {
    if let Location::Row(index) = *location {
        Some(index.into())
    } else {
        None
    }
}

/// `real`, with `value` in its `marked` bits.
fn substitute(real: u32, marked: u32, value: u32) -> u32 {
    real & !marked | value & marked
}

/// All scalars and some rows of a wave.
#[derive(Clone)]
struct Snapshot {
    scalars: Scalars,
    rows: Vec<(usize, Row)>,
}

impl Snapshot {
    fn take(wave: &mut Wave, rows: impl Iterator<Item = usize>) -> Snapshot {
        let mut scalars = [if wave.scc { 1 } else { 0 }; SCALARS];
        scalars[..NAMED_SCALARS].copy_from_slice(&wave.scalars()[..NAMED_SCALARS]);
        Snapshot {
            scalars,
            rows: rows.map(|index| (index, wave.rows[index])).collect(),
        }
    }

    fn restore(&self, wave: &mut Wave) {
        set_scalars(wave, &self.scalars);
        for &(index, row) in &self.rows {
            wave.rows[index] = row;
        }
    }

    /// Sets the bits in which the other two differ. All three have the same rows.
    fn add_differences(&mut self, a: &Snapshot, b: &Snapshot, wave_size: usize) {
        for index in 0..SCALARS {
            self.scalars[index] |= a.scalars[index] ^ b.scalars[index];
        }
        for (((_, differences), (_, a)), (_, b)) in self.rows.iter_mut().zip(&a.rows).zip(&b.rows) {
            for lane in 0..wave_size {
                differences[lane] |= a[lane] ^ b[lane];
            }
        }
    }
}

fn set_scalars(wave: &mut Wave, scalars: &Scalars) {
    let [named @ .., scc] = scalars;
    wave.scalars()[..NAMED_SCALARS].copy_from_slice(named);
    wave.scc = scc % 2 == 1;
}

impl Shadow {
    pub fn new(rows: usize) -> Shadow {
        Shadow {
            rows: vec![Row::splat(0); rows],
            scalars: [0; SCALARS],
            causes: vec![None; SCALARS + rows],
            marked_registers: 0,
        }
    }

    pub fn is_clean(&self) -> bool {
        self.marked_registers == 0
    }

    #[inline]
    pub fn is_marked(&self, location: Location) -> bool {
        self.causes[slot(location)].is_some()
    }

    pub fn cause(&self, location: Location) -> Option<Cause> {
        self.causes[slot(location)]
    }

    /// The marked bits. A scalar has the same in every lane.
    pub fn bits(&self, location: Location, lane: usize) -> u32 {
        match location {
            Location::Scalar(index) => self.scalars[usize::from(index)],
            Location::Row(index) => self.rows[usize::from(index)][lane],
        }
    }

    pub fn set_bits(&mut self, location: Location, lane: usize, bits: u32) {
        match location {
            Location::Scalar(index) => self.scalars[usize::from(index)] = bits,
            Location::Row(index) => self.rows[usize::from(index)][lane] = bits,
        }
    }

    /// Call it when a register's marks have changed. Without a new cause, they keep the old one.
    pub fn update_cause(&mut self, location: Location, cause: Option<Cause>) {
        let is_marked = match location {
            Location::Scalar(_) => self.bits(location, 0) != 0,
            Location::Row(index) => {
                self.rows[usize::from(index)]
                    .iter()
                    .fold(0, |all, bits| all | bits)
                    != 0
            }
        };
        let known = &mut self.causes[slot(location)];
        let new = cause.or(*known).filter(|_| is_marked);
        match (std::mem::replace(known, new), new) {
            (None, Some(_)) => self.marked_registers += 1,
            (Some(_), None) => self.marked_registers -= 1,
            _ => {}
        }
    }

    pub fn clear(&mut self, location: Location) {
        self.clear_lanes(location, u64::MAX);
    }

    pub fn clear_lanes(&mut self, location: Location, lanes: u64) {
        if !self.is_marked(location) {
            return;
        }
        match location {
            Location::Scalar(index) => self.scalars[usize::from(index)] = 0,
            Location::Row(index) => for_halves(lanes, |half, active| {
                self.rows[usize::from(index)].write_half(half, &[0; HALF], active)
            }),
        }
        self.update_cause(location, None);
    }

    pub fn clear_all(&mut self) {
        let scalars = (0..SCALARS as u16).map(Location::Scalar);
        let mut locations = scalars.chain((0..self.rows.len() as u16).map(Location::Row));
        while !self.is_clean()
            && let Some(location) = locations.next()
        {
            self.clear(location);
        }
    }

    /// Marks the results of an instruction that has not run yet, and leaves the wave as it was. If
    /// the instruction will make EXEC depend on marked bits, gives their cause and those lanes.
    pub fn propagate(
        &mut self,
        context: &mut WaveContext,
        instruction: &Instruction<InstFacts>,
    ) -> Option<(Cause, u64)> {
        let facts = instruction.facts;
        let cause = self.cause_of_result(facts);
        if cause.is_none()
            && facts
                .writes
                .iter()
                .all(|&location| self.cause(location).is_none())
        {
            return None;
        }
        // A clock would seem to depend on anything.
        if facts.reads.is_empty()
            && facts
                .writes
                .iter()
                .all(|location| matches!(location, Location::Scalar(_)))
        {
            facts
                .writes
                .iter()
                .for_each(|&location| self.clear(location));
            return None;
        }
        let trials = match cause {
            // Only the result was marked. Zeros and ones show which of its bits are left alone.
            None => &TRIALS[..2],
            Some(_) if facts.compared.is_empty() => &TRIALS[..TRIALS.len() - 1],
            Some(_) => &TRIALS,
        };
        let mut differences = self.run_trials(context, instruction, trials);

        // EXEC is never marked: that is reported at once, as a branch.
        let exec = usize::from(Register::EXEC.0);
        let [low, high] = [exec, exec + 1]
            .map(|index| u64::from(std::mem::take(&mut differences.scalars[index])));
        let uncertain_lanes = (high << 32 | low) & context.wave.all_lanes;
        self.scalars = differences.scalars;
        for (index, bits) in differences.rows {
            self.rows[index] = bits;
        }
        facts
            .writes
            .iter()
            .for_each(|&location| self.update_cause(location, cause));
        cause
            .filter(|_| uncertain_lanes != 0)
            .map(|cause| (cause, uncertain_lanes))
    }

    /// Marks the results of an op that has carried the data of an access from its first source. It
    /// runs again for each trial, and what then differs is marked.
    pub fn carry(&mut self, context: &mut WaveContext, op: &Op) {
        const MOST_WORDS: usize = 4;
        let WaveContext { wave, group, .. } = context;
        let rows_from = |first: u16, words: usize| {
            usize::from(first)..(usize::from(first) + words).min(self.rows.len())
        };
        let results = rows_from(op.dst, op.operation.carried_words().into());
        let sources = rows_from(
            op.src[0].index,
            if op.src[0].is_constant() {
                0
            } else {
                MOST_WORDS
            },
        );
        let cause = sources
            .clone()
            .find_map(|row| self.cause(Location::Row(row as u16)));
        let real: ArrayVec<_, { 2 * MOST_WORDS }> = results
            .clone()
            .chain(sources)
            .map(|row| (row, wave.rows[row]))
            .collect();
        let mut differences = [Row::splat(0); MOST_WORDS];
        // Zeros and ones show where bits move to. A conversion may give the same for both.
        let converts = matches!(
            op.operation,
            Operation::Vector(VectorOp::Pack(_) | VectorOp::Unpack(_))
        );
        for trial in if converts { &TRIALS[..] } else { &TRIALS[..2] } {
            for (row, values) in &real {
                let marked = &self.rows[*row];
                wave.rows[*row] =
                    Row::from_fn(|lane| substitute(values[lane], marked[lane], trial.value(*row)));
            }
            op.run(wave, group);
            for (bits, (row, values)) in differences.iter_mut().zip(&real[..results.len()]) {
                *bits = Row::from_fn(|lane| bits[lane] | values[lane] ^ wave.rows[*row][lane]);
            }
        }
        for (row, bits) in results.zip(differences) {
            self.rows[row] = bits;
            self.update_cause(Location::Row(row as u16), cause);
        }
        for (row, values) in real {
            wave.rows[row] = values;
        }
    }

    /// That of the first source that has one.
    fn cause_of_result(&self, facts: &InstFacts) -> Option<Cause> {
        let mut causes = facts
            .reads
            .iter()
            .filter_map(|&location| self.cause(location));
        let first = causes.next()?;
        let is_computed = first.is_computed
            || facts.effect == Effect::Computes
            || causes.any(|cause| cause.is_computed);
        Some(Cause {
            is_computed,
            ..first
        })
    }

    /// Gives the bits that differed between the trials, in all scalars and in the rows of the
    /// result.
    fn run_trials(
        &self,
        context: &mut WaveContext,
        instruction: &Instruction<InstFacts>,
        trials: &[Trial],
    ) -> Snapshot {
        let WaveContext { wave, group, .. } = context;
        let facts = instruction.facts;
        let written = || facts.writes.iter().filter_map(row_index);
        let marked_sources = facts
            .reads
            .iter()
            .filter(|&&location| self.cause(location).is_some());
        let real = Snapshot::take(wave, written().chain(marked_sources.filter_map(row_index)));
        let mut differences = Snapshot {
            scalars: [0; SCALARS],
            rows: written().map(|index| (index, Row::splat(0))).collect(),
        };
        let mut first_results = None;
        for &trial in trials {
            let mut scalars: Scalars = std::array::from_fn(|index| {
                substitute(real.scalars[index], self.scalars[index], trial.value(index))
            });
            for &(index, ref row) in &real.rows {
                let marked = &self.rows[index];
                let value = trial.value(SCALARS + index);
                wave.rows[index] = Row::from_fn(|lane| substitute(row[lane], marked[lane], value));
            }
            if trial == Trial::Equal {
                self.make_equal(wave, &mut scalars, facts);
            }
            set_scalars(wave, &scalars);
            for op in instruction.ops {
                op.run(wave, group);
            }
            let results = Snapshot::take(wave, written());
            match &first_results {
                Some(first) => differences.add_differences(&results, first, wave.size()),
                None => first_results = Some(results),
            }
        }
        real.restore(wave);
        differences
    }

    /// Gives the marked bits on one side of a comparison the values of the other side.
    fn make_equal(&self, wave: &mut Wave, scalars: &mut Scalars, facts: &InstFacts) {
        for &(location, other) in facts
            .compared
            .iter()
            .filter(|(location, _)| self.cause(*location).is_some())
        {
            for lane in 0..LANES {
                let value = match other {
                    Comparand::Constant(value) => value,
                    Comparand::Register(Location::Scalar(index)) => scalars[usize::from(index)],
                    Comparand::Register(Location::Row(index)) => {
                        wave.rows[usize::from(index)][lane]
                    }
                };
                let word = match location {
                    Location::Scalar(index) => &mut scalars[usize::from(index)],
                    Location::Row(index) => &mut wave.rows[usize::from(index)][lane],
                };
                *word = substitute(*word, self.bits(location, lane), value);
            }
        }
    }
}
