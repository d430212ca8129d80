//! Buffer instructions (MUBUF and MTBUF), which reach memory through a descriptor with a range.
//!
//! What is out of that range reads as 0 and is not written. Hand-written kernels rely on this to
//! switch lanes off and to read past the edge of a matrix, so the range check follows the
//! hardware's to the byte.

use super::spaces::{global, scratch, skip};
use super::transfer::Outcome;
use super::vector::offsets;
use crate::execute::group::Group;
use crate::execute::memory_access::Space;
use crate::execute::op::{Op, Routine, baseline, vectorised, wrong_operation};
use crate::memory::SCRATCH_BASE;
use crate::state::row::{Row, keep_lanes};
use crate::state::{Flow, Wave};
use crate::uop::{Addressing, Formatting, MemoryOp, Transfer};
use wavekit_isa::{Access, BufferDescriptor, BufferFormat, Element};

pub const BUFFER: Routine = vectorised!(|wave, op, group| {
    let MemoryOp {
        offset, transfer, ..
    } = op.memory();
    let descriptor = descriptor(wave, op, 1);
    let offsets = offsets(wave, op, *offset as u32);
    let outcome = if is_scratch(descriptor) {
        scratch(
            wave,
            transfer,
            group,
            descriptor.base() + u64::from(wave.read32(&op.src[2])),
            &offsets,
            wave.exec(),
        )
    } else {
        access(wave, op, transfer, group, None, &offsets)
    };
    group.finish(outcome)
});

pub const INDEXED_BUFFER: Routine = baseline!(|wave, op, group| {
    let outcome = indexed(wave, op, &op.memory().transfer, group);
    group.finish(outcome)
});

pub const FORMATTED_BUFFER: Routine = baseline!(|wave, op, group| {
    let MemoryOp {
        addressing,
        offset,
        transfer,
    } = op.memory();
    let Addressing::FormattedBuffer {
        formatting,
        is_indexed,
    } = *addressing
    else {
        wrong_operation()
    };
    let format = element_format(formatting, descriptor(wave, op, 1));
    let (element, words) = match format.map_or(0, BufferFormat::size) {
        0 => return Flow::Next,
        1 => (Element::U8, 1),
        2 => (Element::U16, 1),
        size => (Element::Dwords, size as u8 / 4),
    };
    let kind = if transfer.writes() {
        Access::Store
    } else {
        Access::Load
    };
    let transfer = Transfer {
        access: kind(element),
        words,
        ..*transfer
    };
    let outcome = if is_indexed {
        indexed(wave, op, &transfer, group)
    } else {
        let offsets = offsets(wave, op, *offset as u32);
        access(wave, op, &transfer, group, None, &offsets)
    };
    group.finish(outcome)
});

pub fn element_format(
    formatting: Formatting,
    descriptor: BufferDescriptor,
) -> Option<BufferFormat> {
    formatting
        .typed
        .or_else(|| descriptor.format(formatting.processor))
}

fn indexed(wave: &mut Wave, op: &Op, transfer: &Transfer, group: &mut Group) -> Outcome {
    let [indices, offsets] = *wave.read_rows(&op.src[0]);
    let offsets = Row::from_fn(|lane| offsets[lane].wrapping_add_signed(op.memory().offset));
    access(wave, op, transfer, group, Some(&indices), &offsets)
}

/// The descriptor in the op's source at `position`.
#[inline(always)]
pub fn descriptor(wave: &Wave, op: &Op, position: usize) -> BufferDescriptor {
    descriptor_at(wave, op.src[position].index)
}

#[inline(always)]
pub fn descriptor_at(wave: &Wave, first: u16) -> BufferDescriptor {
    BufferDescriptor(bytemuck::cast([wave.pair(first), wave.pair(first + 2)]))
}

/// Whether it is the one that a kernel is given for its scratch, but for the wave's offset.
#[inline(always)]
pub fn is_scratch(descriptor: BufferDescriptor) -> bool {
    descriptor.0[1..] == BufferDescriptor::for_scratch(SCRATCH_BASE).0[1..]
}

/// Accesses any buffer but scratch.
#[inline(never)]
fn access(
    wave: &mut Wave,
    op: &Op,
    transfer: &Transfer,
    group: &mut Group,
    indices: Option<&Row>,
    offsets: &Row,
) -> Outcome {
    let (processor, is_all_or_nothing) = match op.memory().addressing {
        Addressing::Buffer(processor) | Addressing::IndexedBuffer(processor) => (processor, false),
        Addressing::FormattedBuffer { formatting, .. } => (formatting.processor, true),
        _ => wrong_operation(),
    };
    let descriptor = descriptor(wave, op, 1);
    let scalar_offset = wave.read32(&op.src[2]);
    let base = descriptor.base() + u64::from(scalar_offset);
    let limits = descriptor.limits(processor, indices.is_some(), scalar_offset);
    let swizzle_element = descriptor.swizzle_element(processor);
    let mut indices = indices.copied().unwrap_or(Row::splat(0));
    if descriptor.adds_lane() {
        indices = Row::from_fn(|lane| indices[lane].wrapping_add(lane as u32));
    }

    let active = wave.exec();
    let has_record = limits.index.map_or(active, |limit| {
        keep_lanes(active, |lane| indices[lane] < limit)
    });
    // The size comes off the limit, since adding it to an offset near 2^32 would wrap round into
    // the range.
    let holding = |size: u32| match limits.offset.map(|limit| limit.checked_sub(size)) {
        None => has_record,
        Some(None) => 0,
        Some(Some(last)) => keep_lanes(has_record, |lane| offsets[lane] <= last),
    };
    let range = match limits.index {
        Some(records) => records.saturating_mul(descriptor.stride()),
        None => limits.offset.unwrap_or(u32::MAX),
    };
    let mut transfer_part = |skipped: u32, part: &Transfer, inside: u64| {
        let place = |lane: usize| {
            descriptor.place(
                swizzle_element,
                indices[lane],
                offsets[lane].wrapping_add(skipped),
            )
        };
        let places = Row::from_fn(place);
        global(wave, op.pc, part, group, base, &places, inside)?;
        skip(
            wave,
            part,
            group,
            Space::Nowhere { range },
            base,
            &places,
            active & !inside,
        );
        Ok(())
    };

    // Each word is checked by itself. But the checks tell padding from data by what is moved with
    // it, so an access stays whole where it can.
    let whole = holding(transfer.size());
    if swizzle_element.is_none() && (is_all_or_nothing || whole == active || whole == holding(1)) {
        return transfer_part(0, transfer, whole);
    }
    transfer.pieces().try_for_each(|(skipped, word)| {
        let inside = if is_all_or_nothing {
            whole
        } else {
            holding(skipped + word.size())
        };
        transfer_part(skipped, &word, inside)
    })
}
