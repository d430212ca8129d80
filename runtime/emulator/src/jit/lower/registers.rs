//! The wave's registers as a trace sees them.
//!
//! A register that has been read or written is not read again, since its value is known. After a
//! write under a partial EXEC, that value holds only for the active lanes. Those are all that an
//! instruction needs, unless it crosses lanes or EXEC has changed.

use crate::jit::builder::Builder;
use crate::jit::entry::Lanes;
use crate::jit::ir::{Kind, Node, Slot, Test, Value, Write};
use crate::jit::x86::{Integer, Mask, Vector};
use crate::state::row::HALF;
use crate::state::{HIDDEN_FLAT_SCRATCH, Location, SINK_SCALAR, TEMPORARY_ROWS, TEMPORARY_SCALARS};
use crate::uop::{Flag, Source};
use rustc_hash::FxHashMap;
use wavekit_isa::Register;

const EXEC: u16 = Register::EXEC.0;

#[derive(Clone, Copy)]
struct Known {
    value: Value,
    is_of_all_lanes: bool,
}

pub struct Registers<'a> {
    builder: &'a Builder,
    pub wave_size: usize,
    pub lanes: Lanes,
    pub has_exec_changed: bool,
    /// Whether the current instruction has written more than temporaries.
    pub has_written: bool,
    known: FxHashMap<Slot, Known>,
    /// The chunks that a word with a bit for each lane was made of. They hold for active lanes.
    masks: FxHashMap<(Value, usize), Mask<'a>>,
    /// The writes to temporaries, which only a call needs.
    temporaries: Vec<Write>,
}

fn is_temporary(slot: Slot) -> bool {
    match slot {
        Slot::Scalar(index) => {
            (TEMPORARY_SCALARS..HIDDEN_FLAT_SCRATCH).contains(&index) || index & !1 == SINK_SCALAR
        }
        Slot::Scc => false,
        Slot::Chunk { row, .. } => row < TEMPORARY_ROWS,
    }
}

impl<'a> Registers<'a> {
    pub fn new(builder: &'a Builder, wave_size: usize, lanes: Lanes) -> Registers<'a> {
        let mut registers = Registers {
            builder,
            wave_size,
            lanes,
            has_exec_changed: false,
            has_written: false,
            known: FxHashMap::default(),
            masks: FxHashMap::default(),
            temporaries: Vec::new(),
        };
        if lanes == Lanes::All {
            registers.assume_all_lanes();
        }
        registers
    }

    /// Of a row.
    pub fn chunks(&self) -> usize {
        self.wave_size / self.builder.extension.lanes()
    }

    /// The words of a mask.
    fn halves(&self) -> u16 {
        (self.wave_size / HALF) as u16
    }

    pub fn start_instruction(&mut self, crosses_lanes: bool) {
        self.has_written = false;
        self.temporaries.clear();
        if crosses_lanes {
            self.forget_active_lanes();
        }
    }

    pub fn assume_all_lanes(&mut self) {
        self.lanes = Lanes::All;
        let known = Known {
            value: self.builder.constant(Kind::B32, u64::MAX).value,
            is_of_all_lanes: true,
        };
        for half in 0..self.halves() {
            self.known.insert(Slot::Scalar(EXEC + half), known);
        }
    }

    fn forget_active_lanes(&mut self) {
        if self.lanes == Lanes::Some {
            self.known.retain(|_, known| known.is_of_all_lanes);
        }
        self.masks.clear();
    }

    fn change_exec(&mut self) {
        self.forget_active_lanes();
        self.lanes = Lanes::Some;
        self.has_exec_changed = true;
    }

    /// After a call.
    pub fn forget(&mut self, may_have_written_exec: bool) {
        self.known.clear();
        self.masks.clear();
        if may_have_written_exec {
            self.change_exec();
        } else if self.lanes == Lanes::All {
            self.assume_all_lanes();
        }
    }

    pub fn write_temporaries(&mut self) {
        for write in self.temporaries.drain(..) {
            self.builder.push(Node::Write(write));
        }
    }

    fn read(&mut self, slot: Slot, kind: Kind) -> Value {
        if !is_temporary(slot) {
            self.builder.push(Node::Use(slot));
        }
        self.value_of(slot, kind)
    }

    fn value_of(&mut self, slot: Slot, kind: Kind) -> Value {
        let read = || Known {
            value: self.builder.fresh(kind, Node::Read(slot)),
            is_of_all_lanes: true,
        };
        self.known.entry(slot).or_insert_with(read).value
    }

    fn write(&mut self, slot: Slot, value: Value, mask: Option<Mask>) {
        let known = Known {
            value,
            is_of_all_lanes: mask.is_none(),
        };
        self.known.insert(slot, known);
        let mask = mask.map(|mask| mask.value);
        let write = Write { slot, value, mask };
        if is_temporary(slot) {
            self.temporaries.push(write);
        } else {
            self.has_written = true;
            self.builder.push(Node::Write(write));
        }
    }

    pub fn scc(&mut self) -> Integer<'a> {
        self.builder.integer(self.read(Slot::Scc, Kind::B32))
    }

    /// It must be 0 or 1.
    pub fn set_scc(&mut self, value: Integer) {
        self.write(Slot::Scc, value.value, None);
    }

    pub fn flag(&mut self, flag: Flag) -> Test {
        match flag {
            Flag::Scc => self.scc().is_set(),
            Flag::VccIsZero => self.mask_bits(&Source::scalar(Register::VCC.0)).equals(0),
            Flag::ExecIsZero => self.exec().equals(0),
        }
    }

    pub fn scalar(&mut self, index: u16) -> Integer<'a> {
        self.builder
            .integer(self.read(Slot::Scalar(index), Kind::B32))
    }

    /// A source of 32 or 64 bits that is the same for all lanes.
    pub fn uniform(&mut self, source: &Source, kind: Kind) -> Integer<'a> {
        match (source, kind) {
            (&Source::Constant(value), _) => self.builder.constant(kind, value),
            (Source::Register(location), Kind::B32) => self.scalar(location.index()),
            (Source::Register(location), _) => {
                Integer::join([0, 1].map(|word| self.scalar(location.index() & !1 | word)))
            }
            _ => unreachable!("only a vector source is a splat or a table"),
        }
    }

    /// Writes one register or a pair, as wide as the value is.
    pub fn set_scalar(&mut self, index: u16, value: Integer<'a>) {
        if value.bits() == 64 {
            for (index, word) in (index & !1..).zip(value.split()) {
                self.set_scalar(index, word);
            }
            return;
        }
        if (EXEC..EXEC + self.halves()).contains(&index) {
            self.change_exec();
        }
        self.write(Slot::Scalar(index), value.value, None);
    }

    /// A bit for each lane.
    pub fn mask_bits(&mut self, source: &Source) -> Integer<'a> {
        self.uniform(
            source,
            if self.halves() == 2 {
                Kind::B64
            } else {
                Kind::B32
            },
        )
    }

    pub fn exec(&mut self) -> Integer<'a> {
        self.mask_bits(&Source::scalar(EXEC))
    }

    /// The word of a mask that has this chunk, and the chunk's number in it.
    fn place_in_mask(&self, chunk: usize) -> (u16, usize) {
        let in_word = HALF / self.builder.extension.lanes();
        ((chunk / in_word) as u16, chunk % in_word)
    }

    /// `None` if all lanes are.
    pub fn active(&mut self, chunk: usize) -> Option<Mask<'a>> {
        let (half, chunk) = self.place_in_mask(chunk);
        (self.lanes == Lanes::Some).then(|| {
            let word = self.value_of(Slot::Scalar(EXEC + half), Kind::B32);
            self.builder.integer(word).lanes(chunk)
        })
    }

    pub fn mask(&mut self, source: &Source, chunk: usize) -> Mask<'a> {
        let (half, chunk) = self.place_in_mask(chunk);
        let bits = self.mask_bits(source);
        let word = match bits.bits() {
            64 => bits.split()[usize::from(half)],
            _ => bits,
        };
        let known = self.masks.get(&(word.value, chunk)).copied();
        known.unwrap_or_else(|| word.lanes(chunk))
    }

    /// Inactive lanes get 0.
    pub fn set_mask(&mut self, index: u16, chunks: &[Mask<'a>], is_negated: bool) {
        let first = if self.halves() == 2 {
            index & !1
        } else {
            index
        };
        let halves = chunks.chunks(chunks.len() / usize::from(self.halves()));
        let words = (EXEC..).zip(halves).map(|(exec, chunks)| {
            let bits = Mask::word(chunks);
            let word = if is_negated { !bits } else { bits } & self.scalar(exec);
            for (number, &chunk) in chunks.iter().enumerate() {
                let chunk = if is_negated { !chunk } else { chunk };
                self.masks.insert((word.value, number), chunk);
            }
            word
        });
        for (index, word) in (first..).zip(Vec::from_iter(words)) {
            self.set_scalar(index, word);
        }
    }

    pub fn row(&mut self, row: u16, chunk: usize) -> Vector<'a> {
        let slot = Slot::Chunk {
            row,
            chunk: chunk as u8,
        };
        self.builder
            .vector(self.read(slot, self.builder.extension.kind()))
    }

    /// The low word of a vector source at 0, or its high one at 1.
    pub fn word(&mut self, source: &Source, word: u16, chunk: usize) -> Vector<'a> {
        let builder = self.builder;
        match *source {
            Source::Register(Location::Row(row)) => self.row(row + word, chunk),
            Source::Splat { is_pair: false, .. } if word > 0 => builder.table(|_| 0),
            Source::Register(Location::Scalar(scalar)) | Source::Splat { scalar, .. } => {
                self.scalar(scalar + word).splat()
            }
            Source::Constant(value) => builder.table(|_| (value >> (32 * word)) as u32),
            Source::Table(ref row) => {
                builder.table(|lane| row[chunk * builder.extension.lanes() + lane])
            }
        }
    }

    /// Writes the active lanes of a register, or all lanes of a temporary.
    pub fn set_row(&mut self, row: u16, chunk: usize, value: Vector) {
        let mask = self.active(chunk).filter(|_| row >= TEMPORARY_ROWS);
        self.set_lanes(row, chunk, value, mask);
    }

    pub fn set_lanes(&mut self, row: u16, chunk: usize, value: Vector, mask: Option<Mask>) {
        let chunk = chunk as u8;
        self.write(Slot::Chunk { row, chunk }, value.value, mask);
    }
}
