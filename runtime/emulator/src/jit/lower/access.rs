//! Loads and stores whose addresses have a [`Pattern`].
//!
//! Guards make sure that a wave's addresses have the pattern, and that every byte that the code
//! touches lies in memory that the kernel may use. Those alone keep it from the host's.

use super::Lowering;
use super::pattern::{Pattern, Windows};
use crate::execute::{descriptor_at, is_scratch};
use crate::jit::context::Context;
use crate::jit::entry::{Lanes, Speculation};
use crate::jit::ir::{Comparison, Kind};
use crate::jit::x86::{Integer, Vector};
use crate::memory::{self, Range, View};
use crate::state::row::Row;
use crate::state::{FlatScratch, Location, Wave};
use crate::uop::{Addressing, MemoryOp, Source, Transfer};
use std::mem::offset_of;
use wavekit_isa::{Access, BufferDescriptor, Element, Processor};

/// Bytes from an access to the one that is prefetched. Later waves mostly go on where this one
/// ends.
const AHEAD: u32 = 2048;
const CACHE_LINE: usize = 64;

/// What a lane's 32-bit offset counts from.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    /// The instruction's own offset is added first, modulo 2^32.
    Lds,
    Device(Integer<'a>),
    /// The address has a high word too, which all lanes must share.
    HighWords,
    /// As in LDS. The offsets must stay below `limit` less `skipped`.
    Buffer {
        base: Integer<'a>,
        limit: Integer<'a>,
        skipped: Integer<'a>,
    },
}

/// The fields of a [`Range`].
pub(super) struct HintedRange<'a> {
    pub start: Integer<'a>,
    pub size: Integer<'a>,
    pub host: Integer<'a>,
}

impl<'a> Lowering<'a> {
    pub(super) fn access(&mut self, op: &MemoryOp, sources: &[Source], wave: &Wave) -> Option<()> {
        use Element::*;
        let (Access::Load(Dwords | U8 | I8 | U16 | I16) | Access::Store(Dwords | U8 | U16)) =
            op.transfer.access
        else {
            return None;
        };
        let immediate = i64::from(op.offset) as u64;
        let origin = match op.addressing {
            Addressing::ScalarFromBase => return self.load_scalars(op, sources),
            Addressing::Scratch => {
                let FlatScratch::Address(pair) = wave.flat_scratch else {
                    return None;
                };
                let frame = self.registers.uniform(&Source::scalar(pair), Kind::B64);
                let more = self.registers.uniform(&sources[1], Kind::B32) + immediate;
                return self.access_scratch(op, &sources[0], frame, more, wave);
            }
            Addressing::Buffer(processor) => {
                let Source::Register(Location::Scalar(first)) = sources[1] else {
                    return None;
                };
                let descriptor = descriptor_at(wave, first);
                let (base, limit) = self.guard_descriptor(first, descriptor)?;
                let skipped = self.registers.uniform(&sources[2], Kind::B32).wide();
                let base = base + skipped;
                if is_scratch(descriptor) {
                    self.guard(limit.equals(descriptor.records().into()))?;
                    let more = self.builder.constant(Kind::B32, immediate);
                    return self.access_scratch(op, &sources[0], base, more, wave);
                }
                is_plain(descriptor, processor).then_some(())?;
                Origin::Buffer {
                    base,
                    limit,
                    skipped,
                }
            }
            Addressing::Lds => Origin::Lds,
            Addressing::GlobalFromBase => {
                Origin::Device(self.registers.uniform(&sources[1], Kind::B64) + immediate)
            }
            // The apertures lie in no range, and so fail its guard.
            Addressing::Global | Addressing::Flat => Origin::HighWords,
            _ => return None,
        };
        match self.plan(op, &sources[0], wave) {
            Some((pattern, windows)) => {
                self.access_runs(op, &sources[0], origin, &pattern, &windows)
            }
            None => self.access_scattered(op, &sources[0], origin),
        }
    }

    /// The pattern of this wave's access, and the windows of each chunk.
    fn plan(
        &self,
        op: &MemoryOp,
        address: &Source,
        wave: &Wave,
    ) -> Option<(Pattern, Vec<Windows>)> {
        (self.site.speculation == Speculation::Patterns).then_some(())?;
        let pattern = self.pattern(op, &sample(wave, address)?, wave)?;
        let chunks = pattern.distances[..wave.size()].chunks(self.builder.extension.lanes());
        let windows = chunks.map(|distances| Windows::cover(distances, &op.transfer));
        let windows = windows.collect::<Option<_>>()?;
        Some((pattern, windows))
    }

    fn access_runs(
        &mut self,
        op: &MemoryOp,
        address: &Source,
        mut origin: Origin<'a>,
        pattern: &Pattern,
        windows: &[Windows],
    ) -> Option<()> {
        let transfer = &op.transfer;
        let lanes = self.builder.extension.lanes();
        let offsets = self.whole_row(address, 0);
        let (lowest, mut strays) = self.match_pattern(&offsets, pattern);
        if let Origin::HighWords = origin {
            let base;
            (base, strays) = self.common_high_word(op, address, strays);
            origin = Origin::Device(base);
        }
        self.guard_zero(strays)?;

        let runs = lowest
            .into_iter()
            .zip(windows.chunks(pattern.run_lanes / lanes));
        let hosts = runs.map(|(lowest, windows)| {
            let bytes = windows
                .iter()
                .map(|windows| reach(windows, transfer, lanes))
                .max()?;
            let host = self.locate(op, origin, lowest, bytes)?;
            if !matches!(origin, Origin::Lds) && pattern.step.is_some_and(|step| step > 0) {
                for line in (0..bytes)
                    .step_by(CACHE_LINE)
                    .take(4 * usize::from(transfer.words))
                {
                    host.prefetch((AHEAD + line) as i32);
                }
            }
            Some(host)
        });
        let hosts: Vec<Integer> = hosts.collect::<Option<_>>()?;
        for (chunk, windows) in windows.iter().enumerate() {
            let host = hosts[chunk * lanes / pattern.run_lanes];
            match transfer.access {
                Access::Load(element) => self.load_chunk(transfer, element, chunk, host, windows),
                _ => self.store_chunk(transfer, chunk, host, windows),
            }
        }
        Some(())
    }

    /// That of this wave, if there is code for it.
    fn pattern(&self, op: &MemoryOp, offsets: &Row, wave: &Wave) -> Option<Pattern> {
        let transfer = &op.transfer;
        let size = transfer.size();
        let usual_step = if transfer.writes() { size } else { 0 };
        let even = Pattern::even(offsets, wave.exec(), wave.size(), usual_step);
        let is_dense = |pattern: &Pattern| pattern.step == Some(size);
        match (self.registers.lanes, transfer.writes()) {
            (Lanes::Some, true) => even.filter(|even| size == 4 && is_dense(even)),
            (Lanes::Some, false) => even,
            (Lanes::All, true) if size < 4 => even.filter(is_dense),
            (Lanes::All, _) => even.or_else(|| {
                // The rows of a matrix in device memory are as far apart as an argument says.
                let run_lanes = match op.addressing {
                    Addressing::Lds => wave.size(),
                    _ => self.builder.extension.lanes(),
                };
                Pattern::in_runs(&offsets[..wave.size()], run_lanes)
            }),
        }
    }

    /// The lowest offset of each run, and a vector that is 0 if the active lanes have the pattern.
    pub(super) fn match_pattern(
        &mut self,
        offsets: &[Vector<'a>],
        pattern: &Pattern,
    ) -> (Vec<Integer<'a>>, Vector<'a>) {
        let builder = self.builder;
        let lanes = builder.extension.lanes();
        let mut lowest = Vec::new();
        let mut strays = builder.table(|_| 0);
        for (run, offsets) in offsets.chunks(pattern.run_lanes / lanes).enumerate() {
            let distances = &pattern.distances[run * pattern.run_lanes..];
            let first = self.in_first_active_lane(offsets);
            let lane_0 = match (self.registers.lanes, pattern.step) {
                (Lanes::Some, Some(step @ 1..)) => {
                    first - first.like(step.into()).times(self.first_active_lane())
                }
                _ => first,
            };
            let everywhere = match self.registers.lanes {
                Lanes::All => offsets[0].splat_first(),
                Lanes::Some => lane_0.splat(),
            };
            for (place, &offsets) in offsets.iter().enumerate() {
                let from_lane_0 =
                    |lane: usize| distances[place * lanes + lane].wrapping_sub(distances[0]);
                let expected = everywhere + builder.table(from_lane_0);
                strays = self.add_strays(
                    strays,
                    run * pattern.run_lanes / lanes + place,
                    offsets,
                    expected,
                );
            }
            lowest.push(lane_0 - u64::from(distances[0]));
        }
        (lowest, strays)
    }

    /// The origin of the low words, and `strays` with the lanes whose high word is another.
    pub(super) fn common_high_word(
        &mut self,
        op: &MemoryOp,
        address: &Source,
        mut strays: Vector<'a>,
    ) -> (Integer<'a>, Vector<'a>) {
        let highs = self.whole_row(address, 1);
        let high = self.in_first_active_lane(&highs);
        let expected = match self.registers.lanes {
            Lanes::All => highs[0].splat_first(),
            Lanes::Some => high.splat(),
        };
        for (chunk, high) in highs.into_iter().enumerate() {
            strays = self.add_strays(strays, chunk, high, expected);
        }
        ((high.wide() << 32) + i64::from(op.offset) as u64, strays)
    }

    fn add_strays(
        &mut self,
        strays: Vector<'a>,
        chunk: usize,
        found: Vector<'a>,
        expected: Vector<'a>,
    ) -> Vector<'a> {
        if found.value == expected.value {
            return strays;
        }
        let more = strays.or_difference(found, expected);
        let active = self.registers.active(chunk);
        active.map_or(more, |active| active.select(more, strays))
    }

    pub(super) fn guard_zero(&mut self, strays: Vector) -> Option<()> {
        match strays.as_constant() {
            Some(0) => Some(()),
            _ => self.guard(strays.is_zero()),
        }
    }

    pub(super) fn guard_at_most(&mut self, value: Integer, limit: Integer) -> Option<()> {
        self.guard(value.is(Comparison::BelowOrEqual, limit))
    }

    /// Where so many bytes from this offset are on the host.
    fn locate(
        &mut self,
        op: &MemoryOp,
        origin: Origin<'a>,
        offset: Integer<'a>,
        bytes: u32,
    ) -> Option<Integer<'a>> {
        let builder = self.builder;
        let with_immediate = (offset + i64::from(op.offset) as u64).wide();
        let end = with_immediate + u64::from(bytes);
        let address = match origin {
            Origin::Lds => {
                self.guard_at_most(end, builder.context(offset_of!(Context, lds_bytes)))?;
                return Some(builder.context(offset_of!(Context, lds)) + with_immediate);
            }
            Origin::HighWords => unreachable!("the high word has become the base"),
            Origin::Device(base) => {
                self.guard_at_most(offset, offset.like((u32::MAX - (bytes - 1)).into()))?;
                base + offset.wide()
            }
            Origin::Buffer {
                base,
                limit,
                skipped,
            } => {
                self.guard_at_most(end + skipped, limit.wide())?;
                base + with_immediate
            }
        };
        self.locate_in_range(address, bytes, op.transfer.writes())
    }

    /// Only in the range that the instruction used last.
    fn locate_in_range(
        &mut self,
        address: Integer<'a>,
        bytes: u32,
        is_write: bool,
    ) -> Option<Integer<'a>> {
        let range = self.hinted_range(is_write)?;
        let offset = address - range.start;
        self.guard_at_most(offset, range.size)?;
        self.guard_at_most(offset + u64::from(bytes), range.size)?;
        Some(range.host + offset)
    }

    /// The range that the instruction used last, which must allow the access.
    pub(super) fn hinted_range(&mut self, is_write: bool) -> Option<HintedRange<'a>> {
        let hints = self.builder.context(offset_of!(Context, hints));
        let hint = View::slot(self.site.pc) * size_of::<Range>();
        let field = |kind: Kind, offset: usize| hints.load(kind, (hint + offset) as i32);
        if is_write {
            let access = field(Kind::B32, offset_of!(Range, access));
            self.guard(access.equals(memory::Access::ReadWrite as u64))?;
        }
        Some(HintedRange {
            start: field(Kind::B64, offset_of!(Range, start)),
            size: field(Kind::B64, offset_of!(Range, size)),
            host: field(Kind::B64, offset_of!(Range, host)),
        })
    }

    fn load_chunk(
        &mut self,
        transfer: &Transfer,
        element: Element,
        chunk: usize,
        host: Integer<'a>,
        windows: &Windows,
    ) {
        let builder = self.builder;
        let vectors = Vec::from_iter(
            windows
                .starts
                .iter()
                .map(|&start| host.load_vector(start as i32)),
        );
        for word in 0..usize::from(transfer.words) {
            let words = match windows.shared_place(word) {
                Some(place) => host.load_splat((place / 4 * 4) as i32),
                None => builder.shuffle(&vectors, |lane| windows.pick_for_lane(word, lane)),
            };
            let shifts = builder.table(|lane| windows.place(word, lane) % 4 * 8);
            let value = extended(element, words.shift_right(shifts));
            self.registers
                .set_row((transfer.first_register() + word) as u16, chunk, value);
        }
    }

    fn store_chunk(
        &mut self,
        transfer: &Transfer,
        chunk: usize,
        host: Integer<'a>,
        windows: &Windows,
    ) {
        let builder = self.builder;
        let rows = (transfer.data[0]..).take(transfer.words.into());
        let words = Vec::from_iter(rows.map(|row| self.registers.row(row, chunk)));
        if let bytes @ ..4 = transfer.size() {
            return words[0].store_packed(bytes as usize, host, windows.place(0, 0) as i32);
        }
        for &start in &windows.starts {
            let pick = |element: usize| windows.pick_for_window(start, element);
            let has_gaps = (0..builder.extension.lanes()).any(|element| pick(element).is_none());
            let lanes = match has_gaps {
                true => Some(builder.lanes_where(|element| pick(element).is_some())),
                false => self.registers.active(chunk),
            };
            builder
                .shuffle(&words, pick)
                .store(host, start as i32, lanes);
        }
    }

    fn load_scalars(&mut self, op: &MemoryOp, sources: &[Source]) -> Option<()> {
        let transfer = &op.transfer;
        let first = transfer.result.filter(|_| transfer.is_of_words())?;
        let base = self.registers.uniform(&sources[0], Kind::B64);
        let offset =
            self.registers.uniform(&sources[1], Kind::B32).wide() + i64::from(op.offset) as u64;
        // The hardware ignores the bits that would misalign it.
        let host = self.locate_in_range((base + offset) & !3, transfer.size(), false)?;
        // Another thread may store the two words of a pair at once.
        for (index, offset) in (first..).step_by(2).zip((0..transfer.size()).step_by(8)) {
            if offset + 4 == transfer.size() {
                self.registers
                    .set_scalar(index, host.load(Kind::B32, offset as i32));
            } else {
                for (index, word) in (index..).zip(host.load(Kind::B64, offset as i32).split()) {
                    self.registers.set_scalar(index, word);
                }
            }
        }
        Some(())
    }

    /// Makes sure that the descriptor differs from `sample` only in its base and its count of
    /// records, and gives those.
    fn guard_descriptor(
        &mut self,
        first: u16,
        sample: BufferDescriptor,
    ) -> Option<(Integer<'a>, Integer<'a>)> {
        const BASE_HIGH_BITS: u32 = 16;
        let [low, high, records, flags] =
            [0, 1, 2, 3].map(|word| self.registers.scalar(first + word));
        self.guard((high >> BASE_HIGH_BITS).equals((sample.0[1] >> BASE_HIGH_BITS).into()))?;
        self.guard(flags.equals(sample.0[3].into()))?;
        Some((Integer::join([low, high & 0xffff]), records))
    }
}

/// What a load gives, from the word that starts with its element.
pub(super) fn extended(element: Element, word: Vector) -> Vector {
    match element {
        Element::U8 => word & 0xff,
        Element::I8 => word.sign_extended(8),
        Element::U16 => word & 0xffff,
        Element::I16 => word.sign_extended(16),
        _ => word,
    }
}

/// The low words of the addresses in the wave that is recorded.
pub(super) fn sample(wave: &Wave, address: &Source) -> Option<Row> {
    match address {
        Source::Register(Location::Row(row)) => Some(wave.rows[usize::from(*row)]),
        Source::Constant(value) => Some(Row::splat(*value as u32)),
        _ => None,
    }
}

/// The bytes from the run's lowest address to the last that the code for a chunk touches.
fn reach(windows: &Windows, transfer: &Transfer, lanes: usize) -> u32 {
    let words = 0..usize::from(transfer.words);
    let is_shared = words
        .clone()
        .all(|word| windows.shared_place(word).is_some());
    let places = words.flat_map(|word| (0..lanes).map(move |lane| windows.place(word, lane)));
    match places.max() {
        Some(last) if transfer.writes() => last + transfer.size().min(4),
        Some(last) if is_shared => last / 4 * 4 + 4,
        _ => windows.end(),
    }
}

/// Whether it is a row of bytes that ends after its count of records, less the scalar offset.
fn is_plain(descriptor: BufferDescriptor, processor: Processor) -> bool {
    const RECORDS: u32 = 100;
    const SKIPPED: u32 = 1;
    let [low, high, _, flags] = descriptor.0;
    let limits = BufferDescriptor([low, high, RECORDS, flags]).limits(processor, false, SKIPPED);
    descriptor.swizzle_element(processor).is_none()
        && !descriptor.adds_lane()
        && descriptor.stride() == 0
        && limits.index.is_none()
        && limits.offset == Some(RECORDS - SKIPPED)
}
