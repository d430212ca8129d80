//! Memory instructions.
//!
//! Every kind of address comes down to a host pointer and a 32-bit offset for each lane. One vectorised comparison
//! shows which lanes lie in the same range as the first; those are moved together, and any others go round again.

pub mod atomic;
mod buffer;
pub mod runs;
pub mod scalar;
mod transfer;

pub use buffer::{BUFFER, INDEXED_BUFFER, Resource};
pub use transfer::Transfer;

use crate::lanes::{LANES, Row, Uniform, keep_lanes, lanes, lanes_of};
use crate::memory::Range;
use crate::op::{Flow, Op, Routine, plain, vectorised};
use crate::watch::{Space, Touch};
use crate::wave::{Group, JUNK, LaneFault, Wave};
use crate::{Access, FaultKind, LDS_APERTURE, SCRATCH_APERTURE};
use wavekit_isa::Register;

type Outcome = Result<(), LaneFault>;

/// Bytes between a work-item's successive words in scratch.
const SCRATCH_STRIDE: u32 = 4 * LANES as u32;

// In all of these the first source is the vector address, and `parameter` the instruction's offset.

/// The second source is the base of the 32-bit offsets.
pub const GLOBAL_FROM_BASE: Routine = vectorised!(|wave, op, group| {
    let (base, offsets) = (wave.read64(&op.src[1]).wrapping_add(op.parameter), wave.read_rows(&op.src[0])[0]);
    let outcome = global(wave, op, &op.transfer, group, base, &offsets, wave.exec());
    group.finish(outcome)
});

/// For GLOBAL and FLAT. The second source is not 0 if the apertures apply.
pub const FLAT: Routine = vectorised!(|wave, op, group| {
    let mut left = wave.exec();
    while left != 0 {
        let [low, high] = wave.read_rows(&op.src[0]);
        let segment = high[left.trailing_zeros() as usize % LANES];
        let (offsets, lanes) = (*low, keep_lanes(left, |lane| high[lane] == segment));
        let base = u64::from(segment) << 32;
        let outcome = if op.src[1].value != 0 && matches!(base, LDS_APERTURE | SCRATCH_APERTURE) {
            aperture(wave, op, group, base, &offsets, lanes)
        } else {
            global(wave, op, &op.transfer, group, base.wrapping_add(op.parameter), &offsets, lanes)
        };
        if outcome.is_err() {
            return group.finish(outcome);
        }
        left &= !lanes;
    }
    Flow::Next
});

pub const LDS: Routine = vectorised!(|wave, op, group| {
    let offsets = offsets(wave, op, 0);
    let outcome = lds(wave, &op.transfer, group, &offsets, wave.exec());
    group.finish(outcome)
});

/// Before GFX9, M0 limits LDS addresses. The first source is the address, and `parameter` the offset.
pub const CHECK_LDS_LIMIT: Routine = plain!(|wave, op, group| {
    let (offsets, limit, lanes) = (offsets(wave, op, 0), wave.scalar(Register::M0.0), wave.exec());
    match lanes & !keep_lanes(lanes, |lane| offsets[lane] < limit || offsets[lane] as usize >= 4 * group.lds.len()) {
        0 => Flow::Next,
        bad => group.finish(fault(bad, |lane| FaultKind::BeyondM0 { offset: offsets[lane], limit })),
    }
});

/// For MUBUF with `addr64`: makes a flat address of the vector one, the descriptor's base and the scalar offset.
pub const ADD_BASE: Routine = lanes!(|address: u64, resource: Uniform<u64>, offset: Uniform<u32>| {
    address.wrapping_add(resource.0 & ((1 << 48) - 1)).wrapping_add(offset.0.into())
});

/// The second source is a scalar offset.
pub const SCRATCH: Routine = plain!(|wave, op, group| {
    let offsets = offsets(wave, op, wave.read32(&op.src[1]));
    let outcome = scratch(wave, &op.transfer, group, wave.flat_scratch_base(), &offsets, wave.exec());
    group.finish(outcome)
});

#[inline(always)]
fn offsets(wave: &Wave, op: &Op, more: u32) -> Row {
    let (addresses, more) = (&wave.read_rows(&op.src[0])[0], more.wrapping_add(op.parameter as u32));
    Row::from_fn(|lane| addresses[lane].wrapping_add(more))
}

#[cold]
fn fault(lanes: u64, kind: impl FnOnce(usize) -> FaultKind) -> Outcome {
    let lane = lanes.trailing_zeros() as usize;
    Err(LaneFault { kind: Box::new(kind(lane)), lane })
}

#[inline(always)]
fn global(
    wave: &mut Wave,
    op: &Op,
    transfer: &Transfer,
    group: &mut Group,
    base: u64,
    offsets: &Row,
    mut left: u64,
) -> Outcome {
    let span = transfer.span();
    while left != 0 {
        let lane = left.trailing_zeros() as usize % LANES;
        let address = base.wrapping_add(offsets[lane].into());
        let found = group.view.find(op.origin.pc, address, span, transfer.writes());
        let range = found.map_err(|kind| LaneFault { kind, lane })?;
        let room = |bytes: u64| bytes.min(1 << 30) as u32;
        let least = offsets[lane].saturating_sub(room(address - range.start));
        let most = offsets[lane].saturating_add(room(range.start + range.size - u64::from(span) - address));
        let lanes = keep_lanes(left, |lane| offsets[lane].wrapping_sub(least) <= most.wrapping_sub(least));
        // SAFETY: these lanes lie whole in a range that its owner keeps valid.
        unsafe {
            if let Some(touches) = &mut group.touches {
                touches.push(
                    Touch::new(device(range), transfer, base, offsets, lanes).compared(&wave.rows, range.host(base)),
                );
            }
            transfer.run(wave, range.host(base), offsets, lanes, true)?;
        }
        left &= !lanes;
    }
    Ok(())
}

fn device(range: Range) -> Space {
    Space::Device { range: range.start, is_writable: range.access == Access::ReadWrite }
}

/// The lanes among `lanes` for which `span` bytes at their offset do not fit in `words`.
#[inline(always)]
fn outside(words: &[u32], span: u32, offsets: &Row, lanes: u64) -> u64 {
    let end = (size_of_val(words) as u32 + 1).saturating_sub(span);
    lanes & !keep_lanes(lanes, |lane| offsets[lane] < end)
}

/// Lanes that are out of range read 0 and write nothing.
#[inline(always)]
fn skip(wave: &mut Wave, transfer: &Transfer, group: &mut Group, space: Space, offsets: &Row, lanes: u64) {
    if lanes != 0 {
        transfer.clear_results(wave, lanes);
        if let Some(touches) = &mut group.touches {
            touches.push(Touch::new(space, transfer, 0, offsets, lanes));
        }
    }
}

#[inline(always)]
fn lds(wave: &mut Wave, transfer: &Transfer, group: &mut Group, offsets: &Row, lanes: u64) -> Outcome {
    if outside(&group.lds, transfer.span(), offsets, lanes) != 0 {
        return lds_out_of_range(wave, transfer, group, offsets, lanes);
    }
    let host = group.lds.as_mut_ptr().cast();
    // SAFETY: every lane's span lies in the LDS.
    unsafe {
        if let Some(touches) = &mut group.touches {
            touches.push(Touch::new(Space::Lds, transfer, 0, offsets, lanes).compared(&wave.rows, host));
        }
        transfer.run(wave, host, offsets, lanes, false)
    }
}

/// The hardware forgives an offset beyond the group's LDS, and rocBLAS clears registers by reading from one.
#[inline(never)]
fn lds_out_of_range(wave: &mut Wave, transfer: &Transfer, group: &mut Group, offsets: &Row, lanes: u64) -> Outcome {
    // Word by word, since the two addresses of a `ds_read2` may be one transfer.
    for (skipped, word) in transfer.pieces() {
        let offsets = Row::from_fn(|lane| offsets[lane].wrapping_add(skipped));
        let beyond = outside(&group.lds, word.span(), &offsets, lanes);
        lds(wave, &word, group, &offsets, lanes & !beyond)?;
        skip(wave, &word, group, Space::BeyondLds, &offsets, beyond);
    }
    Ok(())
}

/// A flat access to LDS or to private memory.
#[inline(never)]
fn aperture(wave: &mut Wave, op: &Op, group: &mut Group, aperture: u64, offsets: &Row, lanes: u64) -> Outcome {
    let transfer = &op.transfer;
    let offsets = Row::from_fn(|lane| offsets[lane].wrapping_add(op.parameter as u32));
    if aperture == SCRATCH_APERTURE {
        if transfer.is_atomic() && transfer.words > 1 {
            return fault(lanes, |_| FaultKind::WidePrivateAtomic);
        }
        return scratch(wave, transfer, group, wave.flat_scratch_base(), &offsets, lanes);
    }
    let limit = size_of_val(&group.lds[..]) as u32;
    match outside(&group.lds, transfer.span(), &offsets, lanes) {
        0 => lds(wave, transfer, group, &offsets, lanes),
        bad => fault(bad, |lane| FaultKind::OutsideLds { offset: offsets[lane], limit, is_write: transfer.writes() }),
    }
}

/// Where a lane's byte at `offset` lies, from the start of a frame.
#[inline(always)]
fn swizzled(offset: u32, lane: usize) -> u32 {
    (offset / 4).wrapping_mul(SCRATCH_STRIDE) | (lane as u32) << 2 | (offset % 4)
}

/// Accesses private memory at `offsets` from the frame at the device address `base`.
#[inline(always)]
fn scratch(wave: &mut Wave, transfer: &Transfer, group: &mut Group, base: u64, offsets: &Row, lanes: u64) -> Outcome {
    if lanes == 0 {
        return Ok(());
    }
    // Code counts a frame's place for as many lanes as its wave has, and we keep room for 64.
    let Ok(frame) = u32::try_from(base.wrapping_sub(wave.scratch_address).saturating_mul((LANES / wave.size()) as u64))
    else {
        return fault(lanes, |_| FaultKind::BadScratchBase { base });
    };
    if let Some(touches) = &mut group.touches {
        touches.push(watch_scratch(wave, transfer, frame, offsets, lanes));
    }
    let size = transfer.size();
    let crossing = lanes & !keep_lanes(lanes, |lane| offsets[lane] % 4 + size.min(4) <= 4);
    let places = Row::from_fn(|lane| swizzled(offsets[lane], lane).wrapping_add(frame));
    let strided = Transfer { stride: SCRATCH_STRIDE, ..*transfer };
    match outside(&wave.scratch, strided.span(), &places, lanes) {
        _ if crossing != 0 || transfer.is_atomic() => scratch_by_bytes(wave, transfer, frame, offsets, lanes),
        0 => {
            let host = wave.scratch.as_mut_ptr().cast();
            // SAFETY: every lane's span lies in the scratch, which a transfer reaches in no other way.
            unsafe { strided.run(wave, host, &places, lanes, false) }
        }
        bad => outside_scratch(wave, transfer, frame, offsets, bad),
    }
}

/// Also fills the scratch with junk as far as the access reaches. Most of a large stack is never reached.
#[cold]
fn watch_scratch(wave: &mut Wave, transfer: &Transfer, frame: u32, offsets: &Row, lanes: u64) -> Touch {
    let offsets = Row::from_fn(|lane| offsets[lane].wrapping_add(frame / LANES as u32));
    let end = lanes_of(lanes).map(|lane| offsets[lane] as usize + transfer.size() as usize).max().unwrap_or(0);
    let end = (end.div_ceil(4) * LANES).clamp(wave.junked_scratch, wave.scratch.len());
    wave.scratch[std::mem::replace(&mut wave.junked_scratch, end)..end].fill(JUNK);
    Touch::new(Space::Private, transfer, 0, &offsets, lanes)
}

#[cold]
fn outside_scratch(wave: &Wave, transfer: &Transfer, frame: u32, offsets: &Row, lanes: u64) -> Outcome {
    let (limit, is_write) = ((4 * wave.scratch.len() / LANES) as u32, transfer.writes());
    let offset = |lane: usize| offsets[lane].wrapping_add(frame / LANES as u32);
    fault(lanes, |lane| FaultKind::OutsideScratch { offset: offset(lane), limit, is_write })
}

/// For values whose bytes are not next to each other in scratch: each is gathered, accessed and put back.
#[inline(never)]
fn scratch_by_bytes(wave: &mut Wave, transfer: &Transfer, frame: u32, offsets: &Row, lanes: u64) -> Outcome {
    for lane in lanes_of(lanes) {
        let place = |byte: u32| swizzled(offsets[lane].wrapping_add(byte), lane).wrapping_add(frame) as usize;
        let places = (0..transfer.size()).map(place);
        if places.clone().any(|place| place >= 4 * wave.scratch.len()) {
            return outside_scratch(wave, transfer, frame, offsets, 1 << lane);
        }
        let mut value = [0u64; 2];
        for (byte, place) in bytemuck::bytes_of_mut(&mut value).iter_mut().zip(places.clone()) {
            *byte = bytemuck::cast_slice(&wave.scratch)[place];
        }
        // SAFETY: a transfer of consecutive words spans at most these 16 bytes.
        unsafe { transfer.run(wave, value.as_mut_ptr().cast(), &Row::splat(0), 1 << lane, false)? };
        for (&byte, place) in bytemuck::bytes_of(&value).iter().zip(places) {
            bytemuck::cast_slice_mut(&mut wave.scratch)[place] = byte;
        }
    }
    Ok(())
}
