//! Buffer instructions (MUBUF), which reach memory through a descriptor with a range.
//!
//! What is out of that range reads as 0 and is not written. Hand-written kernels rely on this to switch lanes off and to
//! read past the edge of a matrix, so the range check follows the hardware's to the byte.

use super::{Outcome, Transfer, global, offsets, scratch, skip};
use crate::lanes::{Row, keep_lanes};
use crate::memory::SCRATCH_BASE;
use crate::op::{Op, Routine, plain, vectorised};
use crate::watch::Space;
use crate::wave::{Group, Wave};
use wavekit_isa::Generation;

// In both, the sources are the vector address, the descriptor and the scalar offset. `parameter` is the immediate one.

/// The vector address is an offset.
pub const BUFFER: Routine = vectorised!(|wave, op, group| {
    let resource = Resource::read(wave, op.src[1].index);
    let offsets = offsets(wave, op, 0);
    let outcome = if resource.is_scratch() {
        scratch(wave, &op.transfer, group, resource.base() + u64::from(wave.read32(&op.src[2])), &offsets, wave.exec())
    } else {
        access(wave, op, group, None, &offsets)
    };
    group.finish(outcome)
});

/// The vector address is an index and then an offset.
pub const INDEXED_BUFFER: Routine = plain!(|wave, op, group| {
    let [indices, offsets] = *wave.read_rows(&op.src[0]);
    let offsets = Row::from_fn(|lane| offsets[lane].wrapping_add(op.parameter as u32));
    let outcome = access(wave, op, group, Some(&indices), &offsets);
    group.finish(outcome)
});

/// A buffer descriptor.
#[derive(Clone, Copy)]
pub struct Resource(pub [u32; 4]);

/// A field of a descriptor.
#[derive(Clone, Copy)]
struct Field {
    word: usize,
    shift: u32,
    bits: u32,
}

const BASE_HIGH: Field = Field { word: 1, shift: 0, bits: 16 };
const STRIDE: Field = Field { word: 1, shift: 16, bits: 14 };
const SWIZZLE: Field = Field { word: 1, shift: 31, bits: 1 };
const SWIZZLE_FROM_GFX11: Field = Field { word: 1, shift: 30, bits: 2 };
const DATA_FORMAT: Field = Field { word: 3, shift: 15, bits: 4 };
const FORMAT_OF_GFX10: Field = Field { word: 3, shift: 12, bits: 7 };
const FORMAT_FROM_GFX11: Field = Field { word: 3, shift: 12, bits: 6 };
const ELEMENT_SIZE_BEFORE_GFX9: Field = Field { word: 3, shift: 19, bits: 2 };
const INDEX_STRIDE: Field = Field { word: 3, shift: 21, bits: 2 };
const ADD_TID: Field = Field { word: 3, shift: 23, bits: 1 };
const OOB_SELECT: Field = Field { word: 3, shift: 28, bits: 2 };

/// What an access must stay below. `None` is no limit.
#[derive(Clone, Copy)]
struct Limits {
    index: Option<u32>,
    /// For its last byte.
    offset: Option<u32>,
}

impl Limits {
    const NONE: Limits = Limits { index: None, offset: None };
    const EMPTY: Limits = Limits { index: None, offset: Some(0) };
}

impl Resource {
    const INDEX_STRIDE_64: u32 = 3 << INDEX_STRIDE.shift;
    /// Plain 32-bit words, in their own order.
    const WORD_FORMAT: u32 = 0x2_4fac;

    /// What a kernel is given for its scratch, before it adds its wave's offset.
    pub const SCRATCH: Resource = Resource([
        SCRATCH_BASE as u32,
        (SCRATCH_BASE >> 32) as u32 | 1 << SWIZZLE.shift,
        u32::MAX,
        1 << ADD_TID.shift | Resource::INDEX_STRIDE_64 | Resource::WORD_FORMAT,
    ]);

    #[inline(always)]
    pub(super) fn read(wave: &Wave, first: u16) -> Resource {
        Resource(bytemuck::cast([wave.pair(first), wave.pair(first + 2)]))
    }

    #[inline(always)]
    fn get(self, field: Field) -> u32 {
        self.0[field.word] >> field.shift & ((1 << field.bits) - 1)
    }

    #[inline(always)]
    fn is_scratch(self) -> bool {
        self.0[1..] == Resource::SCRATCH.0[1..]
    }

    #[inline(always)]
    pub(super) fn base(self) -> u64 {
        u64::from(self.get(BASE_HIGH)) << 32 | u64::from(self.0[0])
    }

    pub(super) fn stride(self) -> u32 {
        self.get(STRIDE)
    }

    pub(super) fn records(self) -> u32 {
        self.0[2]
    }

    /// Whether each lane's number is added to its index.
    fn adds_lane(self) -> bool {
        self.get(ADD_TID) != 0
    }

    /// The bytes of one record that lie together, if the records are interleaved.
    fn swizzle_element(self, generation: Generation) -> Option<u32> {
        let (field, size) = match generation {
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => {
                (SWIZZLE, 2 << self.get(ELEMENT_SIZE_BEFORE_GFX9))
            }
            Generation::Gfx9 | Generation::Gfx10 => (SWIZZLE, 4),
            Generation::Gfx11 | Generation::Gfx12 => (SWIZZLE_FROM_GFX11, 2 << self.get(SWIZZLE_FROM_GFX11)),
        };
        (self.get(field) != 0).then_some(size)
    }

    /// A descriptor with the format 0 stands for no buffer at all.
    fn limits(self, generation: Generation, is_indexed: bool, scalar_offset: u32) -> Limits {
        let records = self.records();
        let stride = self.stride();
        let remaining = records.saturating_sub(scalar_offset);
        let raw = Limits { index: None, offset: Some(remaining) };
        let by_index = Limits { index: Some(records), offset: None };
        let format = match generation {
            Generation::Gfx10 => FORMAT_OF_GFX10,
            Generation::Gfx11 | Generation::Gfx12 => FORMAT_FROM_GFX11,
            // These have no field that chooses the check.
            _ if self.adds_lane() && !is_indexed => return Limits::NONE,
            _ if self.get(DATA_FORMAT) == 0 && !self.adds_lane() => return Limits::EMPTY,
            _ => return if is_indexed && stride != 0 { by_index } else { raw },
        };
        const STRUCTURED: u32 = 0;
        const INDEX_ONLY: u32 = 1;
        const ANY_RECORDS: u32 = 2;
        let is_swizzled = stride != 0 && self.swizzle_element(generation).is_some();
        match self.get(OOB_SELECT) {
            _ if self.get(format) == 0 => Limits::EMPTY,
            STRUCTURED if stride == 0 && generation == Generation::Gfx10 => {
                Limits { index: None, offset: Some(records) }
            }
            STRUCTURED => Limits { index: Some(records), offset: Some(stride) },
            INDEX_ONLY => by_index,
            ANY_RECORDS if records == 0 => Limits::EMPTY,
            ANY_RECORDS => Limits::NONE,
            _ if is_swizzled => Limits { index: Some(remaining), offset: Some(stride) },
            _ => raw,
        }
    }

    /// The distance from the base to byte `offset` of record `index`.
    #[inline(always)]
    fn place(self, swizzle_element: Option<u32>, index: u32, offset: u32) -> u32 {
        let Some(element) = swizzle_element else { return index.wrapping_mul(self.stride()).wrapping_add(offset) };
        let interleaved = 8 << self.get(INDEX_STRIDE);
        let block = (index / interleaved).wrapping_mul(self.stride()).wrapping_add(offset - offset % element);
        block.wrapping_mul(interleaved).wrapping_add(index % interleaved * element + offset % element)
    }
}

/// Accesses any buffer but scratch.
#[inline(never)]
fn access(wave: &mut Wave, op: &Op, group: &mut Group, indices: Option<&Row>, offsets: &Row) -> Outcome {
    let generation = op.origin.dialect.generation();
    let resource = Resource::read(wave, op.src[1].index);
    let scalar_offset = wave.read32(&op.src[2]);
    let base = resource.base() + u64::from(scalar_offset);
    let limits = resource.limits(generation, indices.is_some(), scalar_offset);
    let swizzle_element = resource.swizzle_element(generation);
    let mut indices = indices.copied().unwrap_or(Row::splat(0));
    if resource.adds_lane() {
        indices = Row::from_fn(|lane| indices[lane].wrapping_add(lane as u32));
    }

    let active = wave.exec();
    let has_record = limits.index.map_or(active, |limit| keep_lanes(active, |lane| indices[lane] < limit));
    // The size comes off the limit, since adding it to an offset near 2^32 would wrap round into the range.
    let holding = |size: u32| match limits.offset.map(|limit| limit.checked_sub(size)) {
        None => has_record,
        Some(None) => 0,
        Some(Some(last)) => keep_lanes(has_record, |lane| offsets[lane] <= last),
    };
    let mut transfer_part = |skipped: u32, part: &Transfer, inside: u64| {
        let place = |lane: usize| resource.place(swizzle_element, indices[lane], offsets[lane].wrapping_add(skipped));
        let places = Row::from_fn(place);
        global(wave, op, part, group, base, &places, inside)?;
        skip(wave, part, group, Space::Nowhere, &places, active & !inside);
        Ok(())
    };

    // Each word is checked by itself. But the checks tell padding from data by what is moved with it, so an access
    // stays whole where it can.
    let whole = holding(op.transfer.size());
    if swizzle_element.is_none() && (whole == active || whole == holding(1)) {
        return transfer_part(0, &op.transfer, whole);
    }
    op.transfer.pieces().try_for_each(|(skipped, word)| transfer_part(skipped, &word, holding(skipped + word.size())))
}
